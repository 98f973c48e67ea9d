"""Installs a vendored featurebook wheel, and creates courses with earlier releases."""

import os
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from submission_builders import ROOT

V0_1_ARCHIVE = ROOT / "src/featurebook/migrations/course-0.1.0.tar.xz"
# Built by `featurebook init` at commit 1da50cc.
V0_2_WHEEL = ROOT / "tests/stored/featurebook-0.2.2-py3-none-any.whl"


@dataclass(frozen=True)
class Installation:
    """An installed wheel. Calling it runs its `featurebook` command."""

    prefix: Path
    packages: Path

    def __call__(self, *arguments, **options):
        environment = os.environ | {"PYTHONPATH": str(self.packages)}
        command = [sys.executable, "-m", "featurebook", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def install_wheel(wheel_path, prefix):
    flags = ["--no-deps", "--no-index", "--no-compile", "--ignore-installed", "--prefix", prefix]
    command = [sys.executable, "-m", "pip", "install", *flags, wheel_path]
    subprocess.run(command, check=True, capture_output=True)
    (site_packages,) = prefix.glob("lib*/python*/site-packages")
    return Installation(prefix=prefix, packages=site_packages)


def install_course_wheel(course_root, prefix):
    (wheel_path,) = course_root.glob("vendor/*.whl")
    return install_wheel(wheel_path, prefix)


def create_v0_1_course(course_root):
    """Run featurebook 0.1's own `init`, from the archive of that release."""
    source_root = course_root.with_name(f"{course_root.name}-source")
    with tarfile.open(V0_1_ARCHIVE) as archive:
        archive.extractall(source_root, filter="data")
    script = "from featurebook.cli import main; main()"
    environment = os.environ | {"PYTHONPATH": str(source_root / "src")}
    command = [sys.executable, "-c", script, "init", course_root]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert (course_root / "src/featurebook/scaffold.py").is_file()
    return course_root


def read_files(directory):
    """Return every file's content by relative path, except generated caches and build output."""
    relative_paths = (path.relative_to(directory) for path in sorted(directory.rglob("*")))
    return {
        path.as_posix(): (directory / path).read_bytes()
        for path in relative_paths
        if (directory / path).is_file() and {"__pycache__", "_build"}.isdisjoint(path.parts)
    }


def write_wheel(directory, name, version, requires=()):
    """Write a wheel whose one module sets `VERSION`."""
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    with zipfile.ZipFile(directory / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version!r}")
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
