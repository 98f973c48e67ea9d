"""Draws the per-student variants of an assignment from its `versions.py`."""

import json
import runpy
import zlib

import numpy as np

from featurebook.checks.model import Parameters
from featurebook.checks.variants import VARIANTS_FILE
from featurebook.course.layout import Course
from featurebook.course.settings import read_settings
from featurebook.errors import UserError, wrap_author_errors

# Issued handouts depend on this count and on the order of the draws, so neither may change.
DRAWN_VARIANT_COUNT = 40
MAX_DRAWS = 2000


def draw_variants(course: Course, assignment: str) -> list[Parameters]:
    """Return the parameters of each variant, `BOOK` first, or [] without a `versions.py`."""
    path = course.root / "autograder" / assignment / "versions.py"
    if not path.is_file():
        return []
    rng = create_random_state(read_settings(course).course_id, assignment)
    with wrap_author_errors(path):
        module = runpy.run_path(str(path))
        encoded_variants = [json.dumps(module["BOOK"])]
        for _ in range(MAX_DRAWS):
            encoded = json.dumps(module["draw"](rng), default=lambda value: value.tolist())
            if encoded not in encoded_variants:
                encoded_variants.append(encoded)
            if len(encoded_variants) > DRAWN_VARIANT_COUNT:
                return list(map(json.loads, encoded_variants))
    raise UserError(
        f"{path} draws fewer than {DRAWN_VARIANT_COUNT} different variants. Widen the ranges in "
        "draw()."
    )


def create_random_state(seed: str, assignment: str) -> np.random.RandomState:
    """Return a seeded generator. Unlike `default_rng`, it is stable across NumPy versions."""
    return np.random.RandomState(zlib.crc32(f"{seed}/{assignment}".encode()))


def collect_data_files(course: Course, code: str, variants: list[Parameters]) -> dict[str, str]:
    """Return, by file name, the text of the files in a notebook's `DATA` directory."""
    files = course.read_data_files(code)
    if variants:
        files[VARIANTS_FILE] = json.dumps(variants)
    return files
