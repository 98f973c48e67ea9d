"""Lists the paths that student code can read: a runtime's files and `SYSTEM_PATHS`."""

from pathlib import Path

from featurebook.sandbox.runtimes import Runtime

SYSTEM_PATHS = (
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share/fonts", "/usr/share/zoneinfo"),
    *("/bin", "/lib", "/lib64", "/etc/ld.so.cache"),
)


def list_readable_paths(runtime: Runtime) -> list[Path]:
    """Return the files and directories that a worker on `runtime` may read."""
    # Allow only subdirectories of `prefix`: a wheel installs the course's tests in `prefix/share`.
    prefix = runtime.interpreter.prefix
    paths = [
        *map(Path, SYSTEM_PATHS),
        *(prefix / name for name in ("bin", "lib", "lib64", "share/zoneinfo")),
        runtime.package_directory,
        runtime.virtual_environment,
    ]
    return [path for path in dict.fromkeys(paths) if path.exists()]
