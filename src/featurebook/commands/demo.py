"""`featurebook demo`."""

import shlex
from pathlib import Path

import click

from featurebook.commands import DIRECTORY_PATH, format_examples
from featurebook.commands.grade import grade


@click.command(epilog=format_examples("featurebook demo --out demo --assignment galton"))
@click.option(
    "--out", type=DIRECTORY_PATH, required=True, help="Where to write the class and its grades."
)
@click.option("--students", type=click.IntRange(1), default=40, show_default=True)
@click.option(
    "--assignment", metavar="NAME", help="[default: the first by name with no written answers]"
)
@click.option("--accidents/--no-accidents", default=True, help="Late, damaged and missing work.")
@click.option("--no-grade", is_flag=True, help="Only generate the class.")
@click.pass_context
def demo(
    context: click.Context,
    out: Path,
    students: int,
    assignment: str | None,
    accidents: bool,
    no_grade: bool,
) -> None:
    """Generate a synthetic class as a Canvas download, and grade it."""
    from featurebook.course.layout import find_course
    from featurebook.demo import choose_default_assignment, write_synthetic_class
    from featurebook.sandbox.runners import get_isolation_error

    course = find_course()
    name = course.require_assignment(assignment or choose_default_assignment(course))
    files = write_synthetic_class(course, name, out, students, with_accidents=accidents)
    results = out / "synthetic-results"
    command = ["grade", files.download, "--gradebook", files.gradebook, "--out", results]
    click.echo(f"Made a class of {students}. Its expected scores are in {files.expected_scores}.")
    click.echo(f"To grade it: featurebook {shlex.join(map(str, command))}")
    if not no_grade:
        context.invoke(
            grade,
            paths=[files.download],
            out=results,
            source="canvas",
            gradebook=files.gradebook,
            trust=bool(get_isolation_error()),  # The submissions contain only course code.
        )
