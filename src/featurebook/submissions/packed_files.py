"""Reads the files that are packed into a handout's set-up cell."""

import base64
import contextlib
import json
import lzma
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from featurebook.checks.variants import VARIANTS_FILE, select_variant
from featurebook.limits import MB

MAX_UNPACKED_BYTES = 32 * MB
# This pattern must keep matching the handouts that earlier releases issued.
PACKED_SETUP_CELL = re.compile(
    r'\A(# @title Set-up(?:.*\n){1,6}?    packed = )"([^"]+)"(?=\n[^\0]*\nif not hasattr)'
)


def strip_packed_files(cells: Iterable[str]) -> list[str]:
    """Return `cells` without the packed files, which are large and which the grader provides."""
    return [
        PACKED_SETUP_CELL.sub(r'\1""', cell) if cell.startswith("# @title") else cell
        for cell in cells
    ]


def read_shown_parameters(cells: Sequence[str], student_id: str) -> dict[str, Any]:
    """Return the untrusted parameters for `student_id` that are packed in the set-up cell."""
    last_match = next(filter(None, map(PACKED_SETUP_CELL.match, reversed(cells))), None)
    match _unpack_variants(last_match[2]) if last_match else None:
        case [_, _, *_] as variants if all(isinstance(variant, dict) for variant in variants):
            return dict(select_variant([*variants], student_id))
    return {}


@lru_cache(4)  # Submissions of one assignment share the same `packed` text.
def _unpack_variants(packed: str) -> object:
    with contextlib.suppress(ValueError, RecursionError, lzma.LZMAError):
        files = lzma.LZMADecompressor(memlimit=MAX_UNPACKED_BYTES).decompress(
            base64.b64decode(packed), MAX_UNPACKED_BYTES
        )
        text = files.partition(f'"data/{VARIANTS_FILE}": '.encode())[2][:MB].decode()
        return json.loads(str(json.JSONDecoder().raw_decode(text)[0]))
    return None
