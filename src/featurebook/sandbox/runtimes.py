"""Creates the student runtimes on first use: a Python from conda-forge, and libraries by uv.

The cache directory contains three layers, of which courses share the first two:

    python-3.13/             the interpreter, unless the grader's own has that version
    colab-packages-DIGEST/   the libraries of one lock file
    colab-DIGEST/            a virtual environment that adds a course's own libraries
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import platformdirs

from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.sandbox.runtime_locks import (
    RUNTIME_NAMES,
    PythonVersion,
    RuntimeLock,
    get_pinned_versions,
    read_runtime_lock,
)

CACHE_VARIABLE = "FEATUREBOOK_RUNTIMES"
COMPLETION_MARKER = "featurebook-complete"
# Directories excluded from byte-compilation: they are large, and no notebook imports them.
NOT_COMPILED = r"[/\\](tests|debugpy|jedi|sphinx|babel|validators)[/\\]"
FIND_SITE_PACKAGES = "import sysconfig; print(sysconfig.get_path('purelib'))"


@dataclass(frozen=True)
class Interpreter:
    """An installed Python."""

    executable: Path
    prefix: Path
    version: PythonVersion


@dataclass(frozen=True)
class Runtime:
    """An installed runtime."""

    name: str
    interpreter: Interpreter
    package_directory: Path
    virtual_environment: Path

    @property
    def python(self) -> Path:
        name = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        return self.virtual_environment / name

    @property
    def environment_variables(self) -> dict[str, str]:
        """`MPLCONFIGDIR`, which isolates matplotlib's font cache and settings per runtime."""
        return {"MPLCONFIGDIR": str(self.virtual_environment / "matplotlib")}


class RuntimeManager:
    """Installs and locates the runtimes of one course. Safe to share between threads.

    `requirements` are the course's own libraries, as lines of a requirements file.
    """

    def __init__(self, requirements: Sequence[str], names: Sequence[str] = RUNTIME_NAMES) -> None:
        self.requirements, self.names = tuple(requirements), tuple(names)
        default_cache = platformdirs.user_cache_path("featurebook") / "runtimes"
        self._cache = Path(os.environ.get(CACHE_VARIABLE) or default_cache).resolve()
        self._interpreters: dict[PythonVersion, Interpreter] = {}
        self._lock = threading.Lock()

    def get_interpreter(self, name: str) -> Interpreter:
        """Return the interpreter that the lock of `name` pins, falling back to the grader's."""
        version = read_runtime_lock(name).python_version
        with self._lock:
            if version not in self._interpreters:
                self._interpreters[version] = _obtain_interpreter(version, self._cache)
            return self._interpreters[version]

    def get_library_versions(self, name: str) -> dict[str, str]:
        """Return the runtime's pinned versions, without installing its libraries."""
        return get_pinned_versions(name, self.get_interpreter(name).version)

    def compute_fingerprint(self) -> str:
        """Return a digest of the lock files, interpreter versions and course `requirements`."""
        locks = (read_runtime_lock(name).text for name in self.names)
        versions = [self.get_interpreter(name).version for name in self.names]
        return compute_digest(*locks, json.dumps([versions, self.requirements]))

    def is_installed(self, name: str) -> bool:
        return _is_complete(self._resolve_runtime(name).virtual_environment)

    def install_runtime(self, name: str) -> Runtime:
        """Return runtime `name`, installing it if it is missing. Raises `UserError` on failure."""
        runtime, lock = self._resolve_runtime(name), read_runtime_lock(name)
        _ensure_directory(runtime.package_directory, partial(_install_packages, runtime, lock))
        create = partial(_create_virtual_environment, runtime, lock, self.requirements)
        _ensure_directory(runtime.virtual_environment, create)
        return runtime

    def _resolve_runtime(self, name: str) -> Runtime:
        interpreter = self.get_interpreter(name)
        packages_key = compute_digest(read_runtime_lock(name).text, str(interpreter.version))
        key = compute_digest(packages_key, str(interpreter.prefix), *self.requirements)
        return Runtime(
            name=name,
            interpreter=interpreter,
            package_directory=self._cache / f"{name}-packages-{packages_key[:12]}",
            virtual_environment=self._cache / f"{name}-{key[:12]}",
        )


def _obtain_interpreter(version: PythonVersion, cache: Path) -> Interpreter:
    own = Interpreter(Path(sys.executable), Path(sys.base_prefix).resolve(), sys.version_info[:2])
    if own.version == version:
        return own
    label = "{}.{}".format(*version)
    prefix = cache / f"python-{label}"

    def install_python() -> None:
        _report_progress(f"Installing Python {label} for students' notebooks, once.")
        script = Path(__file__).with_name("conda_python.py")
        _run_installer(sys.executable, script, label, prefix)

    try:
        _ensure_directory(prefix, install_python)
    except UserError:
        _report_progress(
            f"Python {label} could not be installed, so notebooks run on Python "
            f"{own.version[0]}.{own.version[1]}. Answers that need newer syntax will need manual "
            "grading. The next run tries again."
        )
        return own
    executable = prefix / ("python.exe" if sys.platform == "win32" else "bin/python")
    return Interpreter(executable, prefix, version)


def _install_packages(runtime: Runtime, lock: RuntimeLock) -> None:
    _report_progress(f"Installing the libraries of the {lock.name} runtime, once.")
    python, target = runtime.interpreter.executable, runtime.package_directory
    _run_uv("pip", "install", "--python", python, "--target", target, "--no-deps", "-r", lock.path)
    _report_progress("Compiling them.")
    _compile_bytecode(python, target)


def _create_virtual_environment(
    runtime: Runtime, lock: RuntimeLock, requirements: Sequence[str]
) -> None:
    directory = runtime.virtual_environment
    _run_uv("venv", "--quiet", "--python", runtime.interpreter.executable, directory)
    if requirements:
        _install_course_libraries(runtime, lock, requirements)
    site_packages = Path(_run_installer(runtime.python, "-c", FIND_SITE_PACKAGES).strip())
    _compile_bytecode(runtime.python, site_packages)
    (site_packages / "featurebook.pth").write_text(
        f"import site; site.addsitedir({str(runtime.package_directory)!a})\n", encoding="ascii"
    )
    # The first import builds the font cache.
    variables = runtime.environment_variables
    _run_installer(runtime.python, "-E", "-c", "import matplotlib.font_manager", **variables)


def _install_course_libraries(
    runtime: Runtime, lock: RuntimeLock, requirements: Sequence[str]
) -> None:
    """Resolve `requirements` against `lock`, and install the added or upgraded packages."""
    _report_progress(f"Adding the course's libraries to the {lock.name} runtime, once.")
    requested = runtime.virtual_environment / "libraries.in"
    resolved = requested.with_suffix(".txt")
    requested.write_text("\n".join(requirements), encoding="utf-8")
    versions = get_pinned_versions(lock.name, runtime.interpreter.version)
    locked = [f"{library}=={version}" for library, version in versions.items()]
    resolved.write_text("\n".join(locked), encoding="utf-8")  # uv reuses pins in its output file.
    options = "--quiet", "--no-header", "--no-annotate", "--emit-index-url", "--emit-find-links"
    _run_uv("pip", "compile", *options, "--python", runtime.python, requested, "-o", resolved)
    lines = resolved.read_text(encoding="utf-8").splitlines()
    resolved.write_text("\n".join(line for line in lines if line not in locked), encoding="utf-8")
    _run_uv("pip", "install", "--quiet", "--python", runtime.python, "--no-deps", "-r", resolved)


def _compile_bytecode(python: Path, directory: Path) -> None:
    """Byte-compile `directory`, ignoring errors. A sandboxed worker cannot cache bytecode."""
    options = "-qq", "-j", "0", "-x", NOT_COMPILED
    subprocess.run([python, "-W", "ignore", "-m", "compileall", *options, directory])


def _is_complete(directory: Path) -> bool:
    return (directory / COMPLETION_MARKER).exists()


def _ensure_directory(directory: Path, create: Callable[[], None]) -> None:
    """Call `create` unless `directory` has `COMPLETION_MARKER`, deleting any partial contents."""
    if _is_complete(directory):
        return
    from filelock import FileLock

    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{directory}.lock"):
            if not _is_complete(directory):
                shutil.rmtree(directory, ignore_errors=True)
                create()
                (directory / COMPLETION_MARKER).touch()
    except OSError as error:
        raise UserError(
            f"Failed to create {directory}: {error}. Set {CACHE_VARIABLE} to a writable directory "
            "with 2 GB free."
        ) from error


def _run_uv(*arguments: str | Path) -> None:
    # A uv.toml or pyproject.toml in the working directory must not change a runtime.
    _run_installer(sys.executable, "-m", "uv", *arguments, "--no-config")


def _run_installer(*command: str | Path, **variables: str) -> str:
    """Run `command` and return its stdout. Its stderr is shown on a TTY, or else on failure."""
    process = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        env=os.environ | {"PYTHONUTF8": "1"} | variables,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        raise UserError(
            f"{process.stderr or ''}Failed to install a student runtime. The first run needs "
            "access to PyPI (set UV_DEFAULT_INDEX to use a mirror). Check that, and `libraries` "
            "in autograder/settings.yml, then run the same command again."
        )
    return process.stdout


def _report_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
