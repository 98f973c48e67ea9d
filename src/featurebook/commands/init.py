"""`featurebook init`."""

from pathlib import Path

import click

from featurebook.commands import DIRECTORY_PATH, format_examples


@click.command(epilog=format_examples("featurebook init my-course"))
@click.argument("directory", type=DIRECTORY_PATH)
def init(directory: Path) -> None:
    """Create an editable copy of the course, with its own hidden test cases."""
    from featurebook.scaffold.new_course import create_course

    create_course(directory)
    click.echo(f"Created {directory}. Keep it private, and see {directory / 'README.md'}.")
