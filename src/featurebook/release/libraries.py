"""Maps the modules that a notebook imports to requirements that pip can install."""

from functools import cache
from importlib.metadata import packages_distributions, version

from featurebook.course.layout import Course
from featurebook.course.libraries import (
    find_imported_modules,
    get_library_name,
    read_course_requirements,
)

_get_distributions_by_module = cache(packages_distributions)


def find_imported_libraries(code: str) -> dict[str, str]:
    """Return the library of each module that `code` imports, such as scikit-learn for sklearn."""
    distributions = _get_distributions_by_module()
    return {
        module: distributions.get(module, [module])[0] for module in find_imported_modules(code)
    }


def get_requirement(course: Course, library: str) -> str:
    """Return the course's requirement line for `library`, or else the unpinned `library`."""
    lines = [*read_course_requirements(course), f"otter-grader=={version('otter-grader')}"]
    pinned = {get_library_name(line): line for line in reversed(lines) if not line.startswith("-")}
    return pinned.get(get_library_name(library), library)
