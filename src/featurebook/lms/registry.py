"""Discovers the adapters in this package, and parses exports with the matching adapter."""

import codecs
import importlib
import pkgutil
from dataclasses import replace
from functools import cache

from featurebook import lms
from featurebook.errors import UserError
from featurebook.lms.adapter import LmsAdapter
from featurebook.lms.csv_io import iterate_tables
from featurebook.lms.models import LmsGradebookExport

LOCAL_FILES = "files"  # The `source` value of files that are not from an LMS download.


@cache
def get_adapters() -> dict[str, LmsAdapter]:
    """Return the `ADAPTER` of each module in this package, by source name."""
    names = sorted(module.name for module in pkgutil.iter_modules(lms.__path__))
    modules = (importlib.import_module(f"{lms.__name__}.{name}") for name in names)
    return {m.ADAPTER.name: m.ADAPTER for m in modules if hasattr(m, "ADAPTER")}


def parse_export(content: bytes, file_name: str) -> LmsGradebookExport:
    """Parse any LMS's gradebook export, or raise `UserError` with `file_name` in its message."""
    if content.startswith(b"PK\3\4"):
        raise UserError(
            f"{file_name} is a zip or an Excel workbook. --gradebook takes the exported CSV file, "
            "as in `featurebook grade submissions.zip --gradebook export.csv`."
        )
    for table in iterate_tables(content):
        width = len(table.header)
        for row in table.rows.values():
            row.extend([""] * (width - len(row)))
        for adapter in get_adapters().values():
            if export := adapter.read_export(table):
                return replace(export, has_bom=content.startswith(codecs.BOM_UTF8))
    raise UserError(
        f"{file_name} is not a complete gradebook export or grading worksheet. Export it again, "
        "or if you need to edit it, save it as CSV UTF-8."
    )
