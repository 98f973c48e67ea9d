"""`featurebook publish`."""

import click

from featurebook.commands import format_examples
from featurebook.errors import UserError


@click.command(epilog=format_examples("featurebook publish"))
@click.option(
    "--https",
    "use_https",
    is_flag=True,
    help="Push over HTTPS even if `public_repository` is an SSH URL. For token authentication.",
)
def publish(use_https: bool) -> None:
    """Build the site and push only the site to the course's public repository.

    Set `url` and `public_repository` under `course` in _config.yml first.
    """
    from featurebook.book.publishing import publish_site
    from featurebook.course.layout import find_course

    course = find_course()
    if course.is_fallback:
        raise UserError("Run `publish` in a course directory. `featurebook init` creates one.")
    if publish_site(course, use_https=use_https):
        click.echo(f"Published {course.base_url}")
    else:
        click.echo(f"Nothing has changed at {course.base_url}")
