"""Reads CSV files with encoding and delimiter detection, and escapes formulas for output."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bs4 import UnicodeDammit

DELIMITERS = ",;\t"
MAX_TITLE_ROWS = 20
# A formula can start after a semicolon too, since many locales split cells there.
CELL_START = r"(^|[;\t\r\n])"
FORMULA_START = r"""(?=[\s"']*[=+\-@])"""
UNESCAPED_FORMULA = re.compile(CELL_START + FORMULA_START)
ESCAPED_FORMULA = re.compile(f"{CELL_START}'{FORMULA_START}")


@dataclass(frozen=True)
class CsvTable:
    """A header and the non-blank rows below it, by 1-based row number."""

    header: list[str]
    rows: dict[int, list[str]]
    delimiter: str


def iterate_tables(content: bytes) -> Iterator[CsvTable]:
    """Yield a candidate table for each delimiter and header row, for the caller to validate."""
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # Moodle fields can be long.
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        try:
            rows = [(number, row) for number, row in enumerate(reader, 1) if "".join(row).strip()]
        except csv.Error:
            continue
        for index, (_, header) in enumerate(rows[:MAX_TITLE_ROWS]):
            yield CsvTable(header, dict(rows[index + 1 :]), delimiter)


def format_csv(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """Return `rows` as CSV text."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def escape_formula(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could start a formula."""
    return UNESCAPED_FORMULA.sub(r"\1'", text)


def unescape_formula(cell: str) -> str:
    """Reverse `escape_formula`."""
    return ESCAPED_FORMULA.sub(r"\1", cell)


def normalize_id(text: str) -> str:
    """Return `text` case-folded, without the leading zeros or `.0` that spreadsheets alter."""
    return re.sub(r"^0+(?=.)|[.,]0+$", "", text.strip()).casefold()
