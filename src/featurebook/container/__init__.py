"""Opens a course's grader: on this machine if it can sandbox code, and otherwise in a container."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from featurebook.course.layout import Course
from featurebook.course.libraries import read_course_requirements
from featurebook.errors import UserError
from featurebook.sandbox.runners import get_isolation_error, open_runner

if TYPE_CHECKING:
    from featurebook.grading.grader import Grader


@contextlib.contextmanager
def open_grader(
    course: Course,
    *,
    trust: bool = False,
    container: bool = False,
    private: Iterable[Path] = (),
    eager: bool = False,
) -> Iterator["Grader"]:
    """Yield the grader for `course`. `private` and `eager` are passed to `open_runner`."""
    if trust and container:
        raise UserError("--trust runs code with no isolation. Give that or --container, not both.")
    isolation_error = None if trust or container else get_isolation_error()
    if container or isolation_error:
        from featurebook.container.image import build_image, find_container_engine
        from featurebook.container.remote import ContainerClient, ContainerGrader

        engine = find_container_engine(isolation_error)
        image = build_image(engine, course)
        with contextlib.closing(ContainerClient(engine, image, eager)) as client:
            yield ContainerGrader(course, client)
        return
    libraries = read_course_requirements(course)
    with open_runner(trust=trust, private=private, eager=eager, libraries=libraries) as runner:
        # Deferred so that this slow import runs concurrently with the zygote's imports.
        from featurebook.course.assignments import create_course_grader

        yield create_course_grader(course, runner)
