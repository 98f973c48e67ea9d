"""`featurebook serve`."""

import click

from featurebook.commands import CONTAINER_HELP, TRUST_HELP, format_examples


@click.command(epilog=format_examples("featurebook serve --port 8080"))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="Loopback port. 0 selects a free one.",
)
@click.option("--trust", is_flag=True, help=TRUST_HELP)
@click.option("--container", is_flag=True, help=CONTAINER_HELP)
def serve(port: int, trust: bool, container: bool) -> None:
    """Build the site and serve it on this machine, with a Submit page that grades."""
    from featurebook.course.layout import find_course
    from featurebook.server import serve_course

    serve_course(find_course(), port=port, trust=trust, container=container)
