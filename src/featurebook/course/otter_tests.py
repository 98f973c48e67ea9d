"""Renders a question as an otter exception-style test file."""

from featurebook.checks.json_codec import dumps
from featurebook.checks.model import Question
from featurebook.templating import render_template


def render_otter_test(question: Question, package: str) -> str:
    """Return the source of a test file that imports `featurebook.checks` under the name `package`.

    The source is ASCII, because otter reads it in the locale's encoding.
    """
    return render_template(
        "test_file.py.jinja", question=question, package=package, data=dumps(question)
    )
