"""Renders a student's feedback as a self-contained HTML page, with no scripts."""

from featurebook.gradebook.scorecard import Scorecard
from featurebook.gradebook.scoring import Grade
from featurebook.grading.results import GradingResults
from featurebook.templating import render_template


def render_grade_feedback(grade: Grade) -> str:
    """Render the feedback for a grade, with its adjustments."""
    name = grade.name if grade.members else ""
    return render_template("feedback.html", scorecard=grade.scorecard, name=name)


def render_results_feedback(results: GradingResults) -> str:
    """Render the feedback for results that are in no gradebook, as on the Submit page."""
    return render_template("feedback.html", scorecard=Scorecard.from_results(results), name="")
