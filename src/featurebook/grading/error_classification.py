"""Distinguishes errors in student code from errors caused by a missing library or file."""

import re
from collections.abc import Sequence

# A name that an installed library does not have is a typo or a version difference.
UNKNOWN_LIBRARY_MEMBER = re.compile(r"cannot import name|No module named '\w+\.[\w.]+'$")
# `OSError` subclasses that do not indicate a missing file.
UNRELATED_OS_ERRORS = {"FileExistsError", "IsADirectoryError"}


def is_missing_resource_error(error_types: Sequence[str], message: str) -> bool:
    """Return whether an exception names a library, file, network or magic that is unavailable.

    `error_types` contains the names of the exception's class and base classes.
    """
    if "ImportError" in error_types:
        return not UNKNOWN_LIBRARY_MEMBER.match(message)
    if "OSError" in error_types:
        return UNRELATED_OS_ERRORS.isdisjoint(error_types)
    return "UsageError" in error_types
