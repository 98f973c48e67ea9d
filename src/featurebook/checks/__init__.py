"""Compares a student's answer with the expected value, and diagnoses a wrong answer.

Every handout embeds a copy of this package under another name. It therefore uses relative imports,
depends only on NumPy and pandas, and runs on Python 3.10 and later with pandas 2.2 and later.
"""

from .json_codec import loads
from .runner import run_test_case

__all__ = ["loads", "run_test_case"]  # The API that generated otter test files call.
