"""Finds the modules and data files that were submitted beside a notebook."""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from featurebook.limits import MB, Limits
from featurebook.submissions.archives import list_zip_members, open_zip
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.submitted_files import (
    SubmittedFile,
    get_base_name,
    get_directory,
    is_checkpoint_path,
    is_notebook_path,
    is_system_path,
)

# The suffix that an LMS or browser adds to a duplicate name: `helpers-1.py`, `helpers (1).py`.
REPEAT_SUFFIX = re.compile(r"(-[0-9]{1,3}| ?\([0-9]{1,3}\))(?=\.\w+$)")
IMPORT_LINE = re.compile(r"^[ \t]*(?:import|from|%run|%aimport)[ \t]([^#\n]*)", re.MULTILINE)


def remove_repeat_suffix(path: str) -> str:
    """Return `path` without the number that an LMS or a browser adds to a repeated name."""
    return REPEAT_SUFFIX.sub("", path)


def find_imported_names(cells: Iterable[str]) -> set[str]:
    """Return every identifier in the `import` statements and `%run` lines of `cells`."""
    lines = (line for cell in cells for line in IMPORT_LINE.findall(cell))
    return {word for line in lines for word in re.findall(r"[\w-]+", line)}


def get_module_name(path: str) -> str | None:
    """Return the name by which a script is imported, or None if `path` is not a script."""
    name = remove_repeat_suffix(get_base_name(path))
    return name.removesuffix(".py") if name.endswith(".py") else None


def collect_support_files(
    files: Iterable[SubmittedFile], notebook_name: str, limits: Limits
) -> dict[str, bytes]:
    """Read the other files of an attempt, by path relative to the notebook's directory.

    A file outside that directory is keyed by its base name. Files are read smallest first,
    up to `limits.file_mb` in total and `limits.scratch_files` in number.
    """
    directory = get_directory(notebook_name)
    prefix = f"{directory}/" if directory else ""
    others = [
        file
        for file in _expand_enclosing_zips(files, notebook_name)
        if file.name != notebook_name and _is_support_path(file.name)
    ]
    by_path = {
        get_base_name(file.name): file for file in others if not file.name.startswith(prefix)
    }
    by_path |= {
        file.name.removeprefix(prefix): file for file in others if file.name.startswith(prefix)
    }
    by_path = {remove_repeat_suffix(path): file for path, file in by_path.items()} | by_path

    contents = {}
    remaining_size = limits.file_mb * MB
    smallest_first = sorted(by_path.items(), key=lambda item: (item[1].size, item[0]))
    for path, file in smallest_first[: limits.scratch_files]:
        remaining_size -= file.size
        if remaining_size < 0:
            break
        with contextlib.suppress(InvalidSubmissionError):
            contents[path] = file.read()
    return contents


def _expand_enclosing_zips(
    files: Iterable[SubmittedFile], notebook_name: str
) -> Iterator[SubmittedFile]:
    """Yield `files`, with each zip that contains the notebook replaced by its members."""
    for file in files:
        if not notebook_name.startswith(f"{file.name}/"):
            yield file
            continue
        with contextlib.suppress(InvalidSubmissionError):
            members = list_zip_members(open_zip(file.name, io.BytesIO(file.read())))
            renamed = (replace(member, name=f"{file.name}/{member.name}") for member in members)
            yield from _expand_enclosing_zips(renamed, notebook_name)


def _is_support_path(path: str) -> bool:
    has_unsafe_component = not {"", ".", ".."}.isdisjoint(path.split("/"))
    return not (
        has_unsafe_component
        or is_notebook_path(path)
        or is_system_path(path)
        or is_checkpoint_path(path)
    )
