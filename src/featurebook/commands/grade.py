"""`featurebook grade`."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from featurebook.commands import CONTAINER_HELP, DIRECTORY_PATH, TRUST_HELP, format_examples
from featurebook.errors import UserError


@click.command(
    epilog=format_examples(
        "featurebook grade submissions.zip --gradebook export.csv --out graded",
        "featurebook grade notebooks/ --source files --out graded",
        "featurebook grade --out graded",
    )
)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=DIRECTORY_PATH, required=True, help="The output directory.")
@click.option("--assignment", metavar="NAME", help="Reject submissions for any other assignment.")
@click.option(
    "--source",
    metavar="NAME",
    help="What PATHS are, such as canvas, moodle, gradescope or files.  [default: detected]",
)
@click.option(
    "--zip-contents",
    type=click.Choice(["submission", "class"]),
    help="Whether a zip of several notebooks is one student's or a class's.",
)
@click.option("--latest", is_flag=True, help="Treat PATHS as the newest download.")
@click.option("--remove", metavar="SUBMISSION", multiple=True, help="Take one out of the class.")
@click.option(
    "--gradebook",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Canvas gradebook or Moodle worksheet (CSV) to fill in a copy of.",
)
@click.option("--column", metavar="HEADING", help="The gradebook's column for this assignment.")
@click.option("--uploaded", is_flag=True, help="Replace scores from any earlier gradebook.csv.")
@click.option("--overwrite", is_flag=True, help="Replace scores that others put in that column.")
@click.option("--jobs", type=click.IntRange(1), help="Parallel jobs.  [default: one for each core]")
@click.option("--container", is_flag=True, help=CONTAINER_HELP)
@click.option("--trust", is_flag=True, help=TRUST_HELP)
def grade(paths: Sequence[Path], out: Path, container: bool, trust: bool, **options: Any) -> None:
    """Grade notebooks, directories, zips or an LMS download.

    They join the class that is already in --out. Run the same command again to resume after an
    interruption, or after correcting a test. With no PATHS, it only applies adjustments.csv and
    the options.
    """
    if options["column"] and not options["gradebook"]:
        raise click.UsageError("--column needs --gradebook.")
    with contextlib.ExitStack() as stack:
        if paths:
            from featurebook.container import open_grader
            from featurebook.course.layout import find_course

            course = find_course()
            if options["assignment"]:
                course.require_assignment(options["assignment"])
            private_paths = [course.root, *paths, out, *filter(None, [options["gradebook"]])]
            grader_context = open_grader(
                course, trust=trust, container=container, private=private_paths
            )
            grader = stack.enter_context(grader_context)
        # Imported last, so that the import overlaps with sandbox startup.
        from featurebook.class_grading import GradeOptions, grade_class, update_class

        settings = GradeOptions(out=out, paths=paths, **options)
        outcome = grade_class(settings, course, grader) if paths else update_class(settings)
    click.echo(outcome.output)
    if outcome.error:
        raise UserError(outcome.error)
