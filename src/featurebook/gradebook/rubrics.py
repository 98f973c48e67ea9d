"""The rubrics of written questions, including item points edited in the web UI."""

from collections import defaultdict
from collections.abc import Sequence

from featurebook.checks.model import Criterion
from featurebook.gradebook.database import Gradebook
from featurebook.gradebook.scorecard import PRECISION
from featurebook.gradebook.scoring import Grade

Rubrics = dict[tuple[str, str], list[Criterion]]  # By assignment and question id.


def load_rubrics(gradebook: Gradebook, grades: Sequence[Grade]) -> Rubrics:
    """Return the rubric of each written question with a nonzero `max_score`."""
    items: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for grade in grades:
        for question in grade.result.results.questions:
            if question.writing and question.max_score:
                points = {item.text: item.points for item in question.writing.rubric}
                items[grade.assignment, question.id].update(points)
    for row in gradebook.query("SELECT * FROM rubric_item"):
        points = items.get((row["assignment"], row["question_id"]), {})
        if row["text"] in points:
            points[row["text"]] = row["points"]
    return {key: [Criterion(*item) for item in points.items()] for key, points in items.items()}


def save_rubric_item(
    gradebook: Gradebook, assignment: str, question_id: str, item: Criterion
) -> None:
    """Store the points of rubric `item`, for use in subsequent manual scores."""
    gradebook.insert(
        "rubric_item",
        on_conflict="REPLACE",
        assignment=assignment,
        question_id=question_id,
        text=item.text,
        points=item.points,
    )


def describe_rubric_mismatch(rubric: Sequence[Criterion], max_score: float) -> str:
    """Return a warning if the positive items do not sum to `max_score`, or an empty string."""
    item_sum = round(sum(max(item.points, 0) for item in rubric), PRECISION)
    if not rubric or item_sum == max_score:
        return ""
    return f"The rubric's items sum to {item_sum:g}, and the question is out of {max_score:g}."
