"""One module for each subcommand, and the option types and help text that they share.

Commands import their implementation inside the function, so that `--help` starts quickly.
"""

from pathlib import Path

import click

DIRECTORY_PATH = click.Path(file_okay=False, path_type=Path)
TRUST_HELP = "Run notebooks without a sandbox. Use only for trusted code, such as your own."
CONTAINER_HELP = "Run notebooks in Docker or Podman.  [default: if no other sandbox is available]"


def format_examples(*command_lines: str) -> str:
    """Return a click `epilog` that lists example command lines."""
    heading = "Example:" if len(command_lines) == 1 else "Examples:"
    # click does not rewrap a paragraph that starts with \b.
    return "\n  ".join([f"\b\n{heading}", *command_lines])
