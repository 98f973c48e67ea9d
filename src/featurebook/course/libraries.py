"""The libraries that a course adds to those in the student runtimes.

Running this module prints the libraries as a requirements file, for `make install`.
"""

import re
import sys

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from featurebook.course.layout import Course, find_course
from featurebook.course.settings import read_settings
from featurebook.errors import UserError

# A regular expression, because `ast` cannot parse a cell that contains IPython magics.
IMPORT_PATTERN = re.compile(r"^\s*(?:import (\w+)|from (\w+)[\w.]* import )", re.MULTILINE)


def read_course_requirements(course: Course) -> list[str]:
    """Return the `libraries` setting as lines of a requirements file, pip's options included."""
    lines = list(read_settings(course).libraries)
    for line in lines:
        if not line.startswith("-"):
            get_library_name(line)
    return lines


def find_imported_modules(code: str) -> list[str]:
    """Return the top-level modules that `code` imports, excluding the standard library."""
    modules = {imported or source for imported, source in IMPORT_PATTERN.findall(code)}
    return sorted(modules - sys.stdlib_module_names)


def get_library_name(requirement: str) -> str:
    """Return the canonical name in `requirement`. Raise `UserError` if it is invalid."""
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:
        raise UserError(
            f"Invalid requirement {requirement!r} in `libraries`. Write it as pip does, such as "
            "xgboost==3.0.0."
        ) from None


if __name__ == "__main__":
    print(*read_course_requirements(find_course()), sep="\n")
