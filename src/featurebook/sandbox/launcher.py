"""Runs a module of this package in a runtime: `python -P launcher.py MODULE ARGUMENTS`.

Putting the package's parent on `sys.path` would expose all of the instructor's site-packages, so
only the package itself is made importable.
"""

import runpy
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["featurebook"] = ModuleType("featurebook")
    package.__path__ = [str(Path(__file__).parents[1])]
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
