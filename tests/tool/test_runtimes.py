"""Creating the student runtimes, and starting and cleaning up their workers."""

import io
import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from installations import write_wheel
from notebook_sessions import run_cells

from featurebook.errors import UserError
from featurebook.sandbox import runtimes
from featurebook.sandbox.patching import patch_attribute
from featurebook.sandbox.processes import SpawningLauncher
from featurebook.sandbox.runners import Runner, get_isolation_error, open_runner
from featurebook.sandbox.runtime_locks import RUNTIME_NAMES
from featurebook.sandbox.runtimes import CACHE_VARIABLE, RuntimeManager
from featurebook.sandbox.scratch_directories import create_scratch_root

pytestmark = pytest.mark.skipif(get_isolation_error(), reason="This machine has no isolation.")

FIND_MODULES = """import importlib.util
found = [name for name in ("numpy", "flask", "pytest", "json") if importlib.util.find_spec(name)]"""


@pytest.fixture(scope="module")
def runner():
    with open_runner() as runner:
        yield runner


@pytest.fixture
def private_cache(tmp_path, monkeypatch):
    """Use a temporary cache that links only to the installed interpreter and packages."""
    runtime = RuntimeManager(requirements=()).install_runtime("colab")
    for directory in runtime.package_directory.parent.glob("*/"):
        if directory in (runtime.package_directory, runtime.interpreter.prefix):
            (tmp_path / directory.name).symlink_to(directory)
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("name", RUNTIME_NAMES)
def test_worker_has_the_locked_versions(runner, name):
    cell = """import sys, numpy, pandas, sklearn, zoneinfo
zoneinfo.ZoneInfo("America/New_York")
versions = [sys.version_info[:2], numpy.__version__, pandas.__version__, sklearn.__version__]"""
    pins = runner.runtimes.get_library_versions(name)
    expected = [[3, 13], pins["numpy"], pins["pandas"], pins["scikit-learn"]]
    with run_cells(runner, cell, runtime=name) as (resolver, problems):
        assert (problems, resolver.evaluate_answer("versions", None).value) == ([], expected)


@pytest.mark.parametrize(("name", "text_dtype"), [("colab", "object"), ("latest", "str")])
def test_table_argument_has_the_runtimes_own_dtypes(runner, name, text_dtype):
    table = pd.DataFrame(
        {"a": [1, 2], "b": ["x", None], "c": pd.Categorical(["u", "v"]), "d": [True, False]},
        index=["p", "p"],
    )
    cell = """def describe(table):
    table.iloc[0, 0] += 5
    return [*map(str, table.dtypes), *table.index, *table.a, *table.b.isna()]"""
    expected = ["int64", text_dtype, "category", "bool", "p", "p", 6, 2, False, True]
    with run_cells(runner, cell, runtime=name) as (resolver, _):
        assert resolver.evaluate_answer("describe", {"table": table}).value == expected


@pytest.mark.parametrize("mode", ["sandboxed", "trusted", "spawned"])
def test_instructors_libraries_cannot_be_imported(mode, monkeypatch):
    if mode == "spawned":  # Use the launcher for macOS and Windows.
        monkeypatch.setattr(
            Runner, "_create_launcher", lambda _, runtime: SpawningLauncher(runtime)
        )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    with (
        open_runner(trust=mode != "sandboxed") as runner,
        run_cells(runner, FIND_MODULES) as (resolver, _),
    ):
        assert resolver.evaluate_answer("found", None).value == ["numpy", "json"]


def test_course_library_is_added_and_can_override_locked_version(private_cache):
    write_wheel(private_cache, "orchard", "1.0", requires=["tabulate>=99"])
    write_wheel(private_cache, "tabulate", "99.0")
    libraries = ["--no-index", f"--find-links {private_cache}", "orchard==1.0"]
    cell = "import orchard, tabulate\nversions = [orchard.VERSION, tabulate.VERSION]"
    with open_runner(libraries=libraries) as runner, run_cells(runner, cell) as (resolver, _):
        assert resolver.evaluate_answer("versions", None).value == ["1.0", "99.0"]
        assert runner.runtimes.compute_fingerprint() != RuntimeManager(()).compute_fingerprint()


def test_failed_installation_names_the_library_and_is_retried(private_cache):
    manager = RuntimeManager(["--no-index", f"--find-links {private_cache}", "orchard==1.0"])
    with pytest.raises(UserError, match=r"(?s)orchard.*settings\.yml"):
        manager.install_runtime("colab")
    assert not manager.is_installed("colab")
    write_wheel(private_cache, "orchard", "1.0")
    manager.install_runtime("colab")
    assert manager.is_installed("colab")


@pytest.mark.skipif(sys.version_info[:2] == (3, 13), reason="This Python is the runtimes' own.")
def test_unavailable_python_falls_back_to_grader_interpreter(tmp_path, monkeypatch, capsys):
    def raise_install_error(*_command):
        raise UserError("conda-forge is unreachable")

    expected_fingerprint = RuntimeManager(()).compute_fingerprint()
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(runtimes, "_run_installer", raise_install_error)
    manager = RuntimeManager(())
    assert manager.get_interpreter("colab").version == sys.version_info[:2]
    # The changed fingerprint makes a later run regrade.
    assert manager.compute_fingerprint() != expected_fingerprint
    assert "will need manual grading" in capsys.readouterr().err


def test_missing_landlock_is_detected_on_kernel_with_unusual_name(monkeypatch):
    import landlock.plumbing

    monkeypatch.setattr("platform.release", lambda: "6.6.105+")
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    format_error = landlock.plumbing.find_generic_reason_from_platform
    monkeypatch.setattr(landlock, "landlock_abi_version", format_error)
    assert "no Landlock" in get_isolation_error()


def test_patching_a_missing_attribute_raises():
    with pytest.raises(AttributeError):
        patch_attribute(io, "renamed", print)


GRADER_SCRIPT = """import time
from featurebook.sandbox.runners import open_runner
from featurebook.limits import Limits
with open_runner() as runner, runner.start_worker("colab", {}, [], Limits()):
    print(flush=True)
    time.sleep(60)"""


@pytest.mark.parametrize("kills_children", [False, True])
def test_killed_grader_leaves_no_scratch_directory(runner, tmp_path, kills_children):
    runner.runtimes.install_runtime("colab")
    command, env = [sys.executable, "-c", GRADER_SCRIPT], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as grader:
        grader.stdout.readline()
        # The scratch directory of a running grader is not deleted.
        with create_scratch_root(tmp_path):
            assert len(list(tmp_path.iterdir())) == 2
        if kills_children:
            for process in reversed(psutil.Process(grader.pid).children(recursive=True)):
                process.kill()
        grader.kill()
    if kills_children:
        assert list(tmp_path.iterdir())
        with create_scratch_root(tmp_path):
            pass
    deadline = time.monotonic() + 30
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(tmp_path.iterdir())
