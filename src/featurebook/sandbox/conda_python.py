"""Installs Python from conda-forge: `python conda_python.py VERSION PREFIX`.

It runs as a script so that rattler's threads never start in the grader's process.
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler


async def install_python(version: str, prefix: str) -> None:
    """Install the newest release of Python `version`, such as 3.13, into `prefix`."""
    records = await rattler.solve(
        ["conda-forge"], [f"python={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache_directory:
        await rattler.install(records, prefix, cache_dir=Path(cache_directory))


if __name__ == "__main__":
    try:
        asyncio.run(install_python(*sys.argv[1:]))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # Rattler's threads can crash an interpreter that is shutting down.
