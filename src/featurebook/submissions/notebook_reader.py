"""Reads the cells out of a notebook or a script."""

import codecs
import json
import re
from dataclasses import dataclass
from itertools import islice

from featurebook.limits import MB, Limits
from featurebook.submissions.definitions import MAX_PARSED_LENGTH
from featurebook.submissions.file_status import FileStatus
from featurebook.submissions.large_json import JsonTooComplexError, read_keys
from featurebook.submissions.saved_outputs import SavedOutputs, read_saved_outputs

SAVE_AGAIN = "In JupyterLab, save, choose File > Download, and hand in that .ipynb file."
CLEAR_OUTPUTS = (
    "In JupyterLab, choose Edit > Clear Outputs of All Cells, save, and hand in only the .ipynb."
)
NOTEBOOK_KEYS = {"worksheets", "cells", "cell_type", "source", "input"}
MAX_TEXT_CELLS = 200  # The number of non-code cells that are searched for misplaced answers.
# Matches the cell delimiters in a script exported by JupyterLab or VS Code.
CELL_MARKER = re.compile(r"^# In\[.*\n|^# ?%%(?!\w).*\n", re.MULTILINE)
# Colab's export turns the whole of a cell such as `%%time` into comments.
COLAB_MAGIC = re.compile(r"^# Commented out IPython magic.*\n(# %%\w.*\n(?:#.*\n?)*)", re.MULTILINE)
# A string to skip, or a blank line before a new top-level statement and its comments.
STRING_OR_PARAGRAPH_BREAK = re.compile(
    r"""(\"{3}|'{3})[\s\S]*?(?:\1|\Z)"""
    r"""|(\n\n)(?=(?:#.*\n)*(?!(?:else|elif|except|finally)\b)(?:[A-Za-z_@%!]|\"{3}))"""
)


class InvalidSubmissionError(Exception):
    """The file cannot be graded. The message tells the student why and what to do."""

    def __init__(
        self, message: str, file_status: FileStatus = FileStatus.UNREADABLE, course: str = ""
    ) -> None:
        super().__init__(message)
        self.file_status = file_status
        self.course = course  # Set only if another course issued the notebook.


@dataclass(frozen=True)
class NotebookContents:
    """The contents of a notebook or a script."""

    code: list[str]
    text_cells: list[tuple[int, str, str]]  # The 1-based index, type and text of each cell.
    saved_outputs: SavedOutputs


def read_cells(name: str, content: bytes, limits: Limits) -> NotebookContents:
    """Parse the file `name`. Raises `InvalidSubmissionError` if it is invalid or too large."""
    content = content.removeprefix(codecs.BOM_UTF8)
    if content.startswith(b"%PDF"):
        raise InvalidSubmissionError(f"{name} is a PDF, which cannot be run. {SAVE_AGAIN}")
    is_script = bool(re.search(r"\.py(\.txt)?$", name, re.IGNORECASE))
    # Decode only the first `limits.code_mb` MB. A larger notebook is streamed from its bytes.
    head = content[: limits.code_mb * MB + 1]
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        raise InvalidSubmissionError(
            f"{name} is not UTF-8 text, as a notebook is. {SAVE_AGAIN}"
        ) from None
    first_character = text.lstrip()[:1]
    if not first_character:
        file_status = FileStatus.NO_ANSWERS if is_script else FileStatus.UNREADABLE
        raise InvalidSubmissionError(f"{name} is empty. {SAVE_AGAIN}", file_status)
    if first_character == "<":
        raise InvalidSubmissionError(f"{name} is a web page, not a notebook. {SAVE_AGAIN}")
    if first_character == "{":
        cells = _parse_notebook_cells(name, text if len(head) == len(content) else content)
    elif not is_script:
        raise InvalidSubmissionError(f"{name} is not a notebook. {SAVE_AGAIN}")
    elif len(content) > limits.code_mb * MB:
        raise _create_code_limit_error(name, limits)
    else:
        cells = [("code", cell) for cell in _split_script(_normalize_newlines(text))]
    code = [text for cell_type, text in cells if cell_type == "code"]
    if len(code) > limits.cells or sum(map(len, code)) > limits.code_mb * MB:
        raise _create_code_limit_error(name, limits)
    text_cells = (
        (cell_number, "raw" if cell_type == "raw" else "Markdown", _normalize_newlines(text))
        for cell_number, (cell_type, text) in enumerate(cells, 1)
        if cell_type != "code" and len(text) <= MAX_PARSED_LENGTH
    )
    code = [_normalize_newlines(text.encode(errors="replace").decode()) for text in code]
    return NotebookContents(
        code, list(islice(text_cells, MAX_TEXT_CELLS)), read_saved_outputs(content)
    )


def _create_code_limit_error(name: str, limits: Limits) -> InvalidSubmissionError:
    return InvalidSubmissionError(
        f"{name} is past the limit of {limits.cells} code cells or {limits.code_mb} MB of "
        "code. Delete the cells that your answers do not need, and hand it in again."
    )


def _parse_notebook_cells(name: str, source: str | bytes) -> list[tuple[object, str]]:
    try:
        if isinstance(source, str):
            notebook = json.loads(source, strict=False)
        else:
            notebook = read_keys(source, NOTEBOOK_KEYS)
        # nbformat 3 has worksheets, and calls code `input`.
        worksheets = [notebook] if "cells" in notebook else notebook["worksheets"]
        return [
            (cell.get("cell_type"), _join_lines(cell.get("source") or cell.get("input") or ""))
            for worksheet in worksheets
            for cell in worksheet["cells"]
        ]
    except JsonTooComplexError:
        raise InvalidSubmissionError(f"{name} holds too much to read. {CLEAR_OUTPUTS}") from None
    except (ValueError, RecursionError):
        raise InvalidSubmissionError(f"{name} is damaged or was cut off. {SAVE_AGAIN}") from None
    except (KeyError, TypeError, AttributeError):
        raise InvalidSubmissionError(f"{name} is JSON, but not a notebook. {SAVE_AGAIN}") from None


def _join_lines(lines: str | list[str]) -> str:
    return lines if isinstance(lines, str) else "".join(lines)


def _split_script(text: str) -> list[str]:
    """Split a script at its cell markers or, as Colab's export has none, at its paragraphs."""
    if not CELL_MARKER.search(text):
        text = COLAB_MAGIC.sub(lambda match: re.sub(r"(?m)^# ?", "", match[1]), text)
        text = STRING_OR_PARAGRAPH_BREAK.sub(
            lambda match: "\n# %%\n" if match[2] else match[0], text
        )
    return [cell.strip("\n") for cell in CELL_MARKER.split(text) if cell.strip()]


def _normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
