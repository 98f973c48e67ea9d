"""`featurebook upgrade`."""

import click

from featurebook.commands import format_examples
from featurebook.errors import UserError


@click.command(
    epilog=format_examples("cd my-course && ../featurebook/.venv/bin/featurebook upgrade")
)
def upgrade() -> None:
    """Upgrade this course to the running featurebook's version, keeping your changes."""
    from featurebook.course.layout import find_course
    from featurebook.scaffold.summary import format_upgrade_summary
    from featurebook.scaffold.upgrade import upgrade_course

    course = find_course()
    if course.is_fallback or course.is_installed:
        raise UserError(
            "The working directory is not in a course. Change to the directory that "
            "`featurebook init` created."
        )
    if (course.root / "src" / "featurebook" / "scaffold").is_dir():
        raise UserError(f"{course.root} is featurebook's source tree. Update it with `git pull`.")
    result = upgrade_course(course)
    click.echo(format_upgrade_summary(result))
    if result.conflicted_paths:
        heading = (
            "These files have merge conflicts. In each, choose between the two versions of the "
            "lines from <<<<<<< to >>>>>>>, and delete the conflict markers."
        )
        raise UserError("\n  ".join([heading, *result.conflicted_paths]))
