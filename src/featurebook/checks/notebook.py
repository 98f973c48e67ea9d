"""Creates otter's `grader` in a student's notebook, and formats its results."""

import html
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from .model import TestCaseResult
from .runner import LATEST_RESULTS, TestCaseFailure
from .variants import load_student_parameters


def set_up(directory: Path) -> tuple[Path, Any, Any]:
    """Return a notebook's `DATA`, `grader` and `my_numbers`, given its unpacked files."""
    import otter
    from IPython.core.getipython import get_ipython

    # Otter reads any notebook or configuration file in the working directory.
    working_directory = Path.cwd()
    os.chdir(directory)
    try:
        grader = otter.Notebook(tests_dir=str(directory / "tests"))
    finally:
        os.chdir(working_directory)

    shell: Any = get_ipython()
    if shell is not None:
        formatters = shell.display_formatter.formatters
        for result_type in (otter.test_files.TestFile, otter.test_files.GradingResults):
            formatters["text/plain"].for_type(result_type, _print_result)
            formatters["text/html"].for_type(result_type, _format_html)
    data_directory = directory / "data"
    return data_directory, grader, partial(load_student_parameters, data_directory)


def _print_result(result: Any, printer: Any, _is_cycle: bool) -> None:
    printer.text(_format_text(result))


def _format_text(result: Any) -> str:
    """Format the result of `grader.check` (one test file) or `grader.check_all` (several)."""
    test_files = list(result.results.values()) if hasattr(result, "results") else [result]
    # Otter sorts by name, which puts q10 before q2.
    test_files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(9), file.name))
    return "\n".join(
        _format_test_file(test_file, verbose=len(test_files) == 1) for test_file in test_files
    )


def _format_html(result: Any) -> str:
    text = html.escape(_format_text(result))
    text = re.sub(r"(?m)^[✓✗].*", r"<strong>\g<0></strong>", text)
    text = re.sub(r"Reread: (.*)\n(http\S+)", r'Reread: <a href="\2" target="_blank">\1</a>', text)
    return f'<pre style="white-space: pre-wrap; word-break: normal">{text}</pre>'


def _format_test_file(test_file: Any, *, verbose: bool) -> str:
    results = [
        LATEST_RESULTS.get((test_file.name, index), TestCaseResult(case.passed, case.message))
        for index, case in enumerate(test_file.test_case_results)
    ]
    failures = [result for result in results if not result.passed]
    passed_count = len(results) - len(failures)
    summary = f"{test_file.name}: {passed_count} of {len(results)} public checks passed"
    is_format_check = results[0].is_format_check
    if failures:
        if not is_format_check:  # Show one failed call, preferably one with a known mistake.
            failures = [max(failures, key=lambda failure: bool(failure.mistake))]
        return "\n".join([f"✗ {summary}", *(str(TestCaseFailure(failure)) for failure in failures)])
    if not verbose:
        return f"✓ {summary} (form only)" if is_format_check else f"✓ {summary}"
    if is_format_check:
        remark = "The form is right. Whether the answer is right is decided after you submit."
    else:
        remark = results[0].message or "Hidden cases try other inputs when you submit."
    return f"✓ {summary}\n{remark}"
