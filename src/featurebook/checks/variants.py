"""Selects a student's variant of an assignment from their id."""

import json
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any

VARIANTS_FILE = "versions.json"  # In `DATA`: a list with the parameters of each variant.
STUDENT_VARIABLE = "STUDENT"
BOOK_VARIANT = 0  # The index of the variant that has the book's parameters.


def normalize_student_id(student_id: object) -> str:
    """Return the id in lower case without whitespace, or "" unless it is a str or an int."""
    if type(student_id) not in (str, int):
        return ""
    return "".join(str(student_id).casefold().split())


def get_variant_index(student_id: object, variant_count: int) -> int:
    """Return the index of the student's variant. A blank id gives `BOOK_VARIANT`.

    Issued handouts embed this mapping, so it must never change.
    """
    normalized_id = normalize_student_id(student_id)
    if not normalized_id:
        return BOOK_VARIANT
    return 1 + zlib.crc32(normalized_id.encode(errors="replace")) % (variant_count - 1)


def select_variant(variants: list[Any], student_id: object) -> Any:
    """Return the item of `variants` for this student."""
    return variants[get_variant_index(student_id, len(variants))]


def load_student_parameters(data_directory: Path, student_id: object) -> SimpleNamespace:
    """Return the student's parameters. Bound to `data_directory`, this is `my_numbers`."""
    variants = json.loads((data_directory / VARIANTS_FILE).read_text(encoding="utf-8"))
    return SimpleNamespace(**select_variant(variants, student_id))
