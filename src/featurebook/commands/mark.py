"""`featurebook mark`."""

from pathlib import Path

import click

from featurebook.commands import DIRECTORY_PATH, format_examples


@click.command(epilog=format_examples("featurebook mark --out graded"))
@click.option("--out", type=DIRECTORY_PATH, required=True, help="The output directory of `grade`.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the pages in your browser.")
@click.option(
    "--token/--no-token",
    default=True,
    help="Require the token in the printed link. Without it, any user of this machine has access.",
)
def mark(out: Path, port: int, browser: bool, token: bool) -> None:
    """Grade written answers and settle regrades in a browser, on this machine only."""
    from featurebook.manual_grading.server import serve_manual_grading

    serve_manual_grading(out, port, open_browser=browser, use_token=token)
