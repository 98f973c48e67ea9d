"""Runs notebook cells in a worker, using an empty assignment by default."""

import contextlib

from featurebook.grading.answer_resolution import AnswerResolver
from featurebook.grading.assignment import Assignment
from featurebook.grading.notebook_run import RunConfig
from featurebook.limits import Limits
from featurebook.submissions.notebook_parser import AssignmentManifest, ParsedNotebook

EMPTY_ASSIGNMENT = Assignment("any", "Any", [], {}, {}, [], inspects_figures=False)


@contextlib.contextmanager
def run_cells(runner, *cells, assignment=EMPTY_ASSIGNMENT, runtime="colab"):
    """Run `cells`, and yield the resolver and the failures reported in student feedback."""
    notebook = ParsedNotebook(AssignmentManifest("any", [], []), "hw.ipynb", list(cells))
    config = RunConfig(runner, runtime, notebook, assignment, Limits(case_seconds=10))
    with contextlib.closing(AnswerResolver(config)) as resolver:
        yield resolver, resolver.run_notebook()
