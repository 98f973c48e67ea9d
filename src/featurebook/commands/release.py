"""`featurebook release`."""

from pathlib import Path

import click

from featurebook.commands import DIRECTORY_PATH, format_examples
from featurebook.file_io import write_file_atomically


@click.command(
    epilog=format_examples(
        "featurebook release --out release", "featurebook release --out release --assignment galton"
    )
)
@click.option(
    "--out",
    type=DIRECTORY_PATH,
    required=True,
    help="Output directory. Each assignment gets a subdirectory.",
)
@click.option("--assignment", metavar="NAME", help="Release only this assignment.")
def release(out: Path, assignment: str | None) -> None:
    """Verify the assignments, and write their handouts, solutions and autograder.zip."""
    from featurebook.course.layout import find_course, reject_conflict_markers
    from featurebook.course.libraries import read_course_requirements
    from featurebook.sandbox.runners import get_isolation_error, open_runner
    from featurebook.sandbox.runtime_locks import AUTHORING_RUNTIMES

    course = find_course()
    reject_conflict_markers(*course.root.glob("chapters/*.md"), *course.root.glob("data/*.csv"))
    names = [course.require_assignment(assignment)] if assignment else course.assignments
    # Only the instructor's code runs here, so a machine without a sandbox can still release.
    trust = bool(get_isolation_error())
    libraries = read_course_requirements(course)
    with open_runner(trust=trust, libraries=libraries, runtime_names=AUTHORING_RUNTIMES) as runner:
        from featurebook.course.assignments import create_course_grader
        from featurebook.release.bundle import build_release_files

        grader = create_course_grader(course, runner)
        files = {}
        for name in names:
            files.update(build_release_files(course, name, grader))
    for relative_path, content in files.items():
        write_file_atomically(out / relative_path, content)
        click.echo(out / relative_path)
    click.echo(f"Hand out only student/. Its links go to {course.config['url']} (_config.yml).")
