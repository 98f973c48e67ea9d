"""Builds and reads the featurebook wheel that a course keeps in `vendor/`."""

import io
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import tomllib
from hatchling.builders.wheel import WheelBuilder

from featurebook.course.layout import get_bundled_course
from featurebook.digest import compute_digest
from featurebook.errors import UserError

PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The destinations of pyproject.toml's `shared-data`, relative to the installation prefix.
COURSE_DATA_DIRECTORY = "share/featurebook"
TOOL_DATA_DIRECTORY = "share/featurebook-tool"
VENDOR_REQUIREMENTS_PATH = "vendor/requirements.txt"
BUILD_ID_LENGTH = 12


@dataclass(frozen=True)
class Wheel:
    """One build of featurebook, including the course files that its `init` writes."""

    file_name: str
    content: bytes

    @property
    def version(self) -> str:
        return self.file_name.split("-")[1]

    @cached_property
    def build_id(self) -> str:
        """A machine-independent digest that distinguishes wheels with the same version."""
        files = self._read_files(f"featurebook-{self.version}.data/")
        files |= self._read_files("featurebook/")
        paths_and_contents = (part for entry in sorted(files.items()) for part in entry)
        return compute_digest(*paths_and_contents)[:BUILD_ID_LENGTH]

    def read_course_files(self) -> dict[str, bytes]:
        """Return the files of a new course, by relative path."""
        return self._read_shared_data(COURSE_DATA_DIRECTORY)

    def read_tool_file(self, file_name: str) -> bytes:
        """Return a file that is installed with the tool and is not part of a course."""
        return self._read_shared_data(TOOL_DATA_DIRECTORY)[file_name]

    def build_vendor_files(self) -> dict[str, bytes]:
        """Return the `vendor/` files from which a course installs exactly this build."""
        wheel_path = f"vendor/{self.file_name}"
        header = f"# Build {self.build_id}. `featurebook upgrade` replaces this file.\n"
        lock_content = self.read_tool_file("requirements.lock")
        return {
            VENDOR_REQUIREMENTS_PATH: f"{header}./{wheel_path}\n".encode() + lock_content,
            wheel_path: self.content,
        }

    def _read_shared_data(self, directory: str) -> dict[str, bytes]:
        return self._read_files(f"featurebook-{self.version}.data/data/{directory}/")

    def _read_files(self, prefix: str) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                names = [name for name in archive.namelist() if name.startswith(prefix)]
                return {name.removeprefix(prefix): archive.read(name) for name in names}
        except zipfile.BadZipFile as error:
            raise UserError(
                f"vendor/{self.file_name} is corrupt. Restore it from a backup."
            ) from error


def build_running_wheel() -> Wheel:
    """Build a wheel of the running featurebook, from a checkout or from an installation."""
    course = get_bundled_course()
    with tempfile.TemporaryDirectory() as build_directory:
        source_directory = course.root
        if course.is_installed:
            source_directory = Path(build_directory, "source")
            _reconstruct_source_tree(course.root.parents[1], source_directory)
        builder = WheelBuilder(str(source_directory))
        wheel_path = Path(next(builder.build(directory=build_directory, versions=["standard"])))
        return Wheel(file_name=wheel_path.name, content=wheel_path.read_bytes())


def _reconstruct_source_tree(installation_prefix: Path, source_directory: Path) -> None:
    """Copy an installed wheel's files to the source paths that its pyproject.toml names."""
    pyproject_path = installation_prefix / TOOL_DATA_DIRECTORY / "pyproject.toml"
    pyproject = tomllib.loads(pyproject_path.read_text(encoding="utf-8"))
    shared_data = pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-data"]
    shutil.copytree(PACKAGE_DIRECTORY, source_directory / "src" / "featurebook")
    for source_path, installed_path in shared_data.items():
        origin, destination = installation_prefix / installed_path, source_directory / source_path
        destination.parent.mkdir(parents=True, exist_ok=True)
        if origin.is_dir():
            shutil.copytree(origin, destination)
        else:
            shutil.copy(origin, destination)
