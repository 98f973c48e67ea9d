"""Reads the lock files in `locks/`, each of which defines one student runtime."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LOCK_DIRECTORY = Path(__file__).with_name("locks")
# Oldest first. An old library mostly raises an error on newer code, while a new one can silently
# ignore older code, so a notebook with no record of its versions is tried in this order.
RUNTIME_NAMES = ("colab", "latest")
# Runtimes for the course's solutions and handouts, which target featurebook's library versions.
AUTHORING_RUNTIMES = ("latest",)

PythonVersion = tuple[int, int]


@dataclass(frozen=True)
class RuntimeLock:
    """A Python version and pinned libraries. The file's first line reads `# python==3.13`."""

    name: str
    text: str

    @property
    def path(self) -> Path:
        return LOCK_DIRECTORY / f"{self.name}.txt"

    @property
    def python_version(self) -> PythonVersion:
        major, minor = re.findall(r"\d+", self.text.partition("\n")[0])
        return int(major), int(minor)


@cache
def read_runtime_lock(name: str) -> RuntimeLock:
    """Return the lock of one of `RUNTIME_NAMES`."""
    return RuntimeLock(name, (LOCK_DIRECTORY / f"{name}.txt").read_text(encoding="utf-8"))


@cache
def get_pinned_versions(name: str, python_version: PythonVersion) -> dict[str, str]:
    """Return the version of each library that a runtime has on `python_version`."""
    from packaging.requirements import Requirement

    environment = {"python_full_version": "{}.{}.0".format(*python_version)}
    requirements = map(Requirement, read_runtime_lock(name).text.splitlines()[1:])
    return {
        requirement.name: str(requirement.specifier).removeprefix("==")
        for requirement in requirements
        if not requirement.marker or requirement.marker.evaluate(environment)
    }
