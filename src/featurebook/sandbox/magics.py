"""Replaces IPython's magics and `!` commands with versions for a non-interactive run."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from featurebook.sandbox.patching import do_nothing, patch_attribute

# Magics that install packages, configure display, or need a user or server. None affects an answer.
IGNORED_MAGICS = """
    pip conda mamba uv matplotlib debug pinfo pinfo2 autosave clear less more man store
    load_ext reload_ext
"""
# Shell commands that create files that later cells may read. All other commands are skipped.
FILE_COMMAND = re.compile(
    r"\s*(mkdir|cp|mv|touch|unzip|tar|gzip|gunzip)\b|[^|]*\b(echo|cat|head)\b.*>"
)


def install_magics(shell: Any) -> None:
    """Register the overrides of IPython's magics on `shell`."""

    def run_cell_body(_line: str, cell: str) -> None:
        shell.run_cell(cell)

    def run_timeit(line: str, cell: str | None = None) -> object:
        """Run the timed code once if the `-o` flag requests a result. Otherwise skip it."""
        code = re.sub(r"(?<!\S)-[nr] ?\d+ ", "", line)
        return (
            original_timeit(f"-n1 -r1 {code}", cell) if re.match(r"(-\w+ +)*-q?o", code) else None
        )

    def run_system_command(command: str) -> None:
        if FILE_COMMAND.match(command):
            subprocess.run(shell.var_expand(command, depth=1), shell=True, capture_output=True)

    def write_file_and_reload_modules(line: str, cell: str) -> None:
        original_writefile(line, cell)
        _reload_student_modules()

    def enable_autoreload(_line: str) -> None:
        """Reload after `%%writefile` only. IPython checks every module before each cell."""
        shell.register_magic_function(write_file_and_reload_modules, "cell", "writefile")

    # Load IPython's lazy built-in magics first, so that they cannot overwrite the replacements.
    shell.find_line_magic("time")
    original_writefile, original_timeit = (
        shell.find_cell_magic("writefile"),
        shell.find_cell_magic("timeit"),
    )
    for name in IGNORED_MAGICS.split():
        shell.register_magic_function(do_nothing, "line_cell", name)
    for name in ("time", "prun"):  # Their bodies would count as one statement.
        shell.register_magic_function(run_cell_body, "cell", name)
    shell.register_magic_function(enable_autoreload, "line", "autoreload")
    shell.register_magic_function(run_timeit, "line_cell", "timeit")
    patch_attribute(shell, "system", run_system_command)
    shell.db = {}  # `%cd` would otherwise write its history to a file.


def _reload_student_modules() -> None:
    from IPython.extensions.autoreload import superreload

    for module in list(sys.modules.values()):
        if str(vars(module).get("__file__")).startswith(f"{Path.home()}/"):
            superreload(module)  # type: ignore[no-untyped-call]
