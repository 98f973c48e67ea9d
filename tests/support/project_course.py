"""A course with scored and written questions, and a helper that replicates graded submissions."""

from dataclasses import replace
from itertools import cycle

from featurebook.gradebook.autograding import save_results
from featurebook.gradebook.lms_columns import save_columns
from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.gradebook.snapshot import SnapshotLoader
from featurebook.gradebook.submission_rows import (
    insert_attempt,
    insert_import,
    insert_member,
    insert_submission,
)
from featurebook.lms.csv_io import format_csv
from featurebook.lms.models import DownloadedAttempt, Submitter
from featurebook.lms.registry import parse_export

QUESTIONS = """
from featurebook.authoring import Criterion, Function, Hidden, Rung, Scored, Written

def questions(rng):
    hidden = [Hidden("Large", [{"x": 7919}], "Try a large one.", 2)]
    rubric = [Criterion("Says what was tried"), Criterion("Gives a reason"), Criterion("Is clear")]
    rungs, calls = [Rung(8), Rung(4)], {"public": {"x": 1}, "hidden": {"x": 10}}
    return [
        Function("q1", "Triple", "sums", "triple", [{"x": 4}], hidden),
        Scored("q2", "Guess", "sums", "guess", measure="miss", label="error", rungs=rungs,
               too_good=0, **calls),
        Written("q3", "Your choices", "sums", "essay", rubric),
        Written("q4", "A plot", "sums", "plot", [Criterion("Has labels", 2)], figure=True),
    ]
"""
ANSWERS = {
    "q1": "def triple(x): return 3 * x",
    "q2": "def guess(x): return [[x + 1]]",
    "q3": "essay = 'I tried adding one, because it was the simplest thing that could work.'",
    "q4": "from matplotlib.figure import Figure\nplot = Figure()\nplot.subplots().plot([1, 3, 2])",
}
PROJECT_FILES = {
    "exercises/project.md": "# The project",
    "autograder/settings.yml": "seed: 1\ncourse_id: test",
    "autograder/project/questions.py": QUESTIONS,
    "autograder/project/judging.py": "def miss(guess, x): return abs(float(guess(x)[0, 0]) - x)",
    "autograder/project/solution.py": "".join(f"# %% {q}\n{a}\n" for q, a in ANSWERS.items()),
    "autograder/project/mistakes.yml": "",
}


def enlarge_class(out, student_count):
    """Copy a Canvas class's submissions and results under new ids, up to `student_count`."""
    directory = OutputDirectory(out)
    with directory.open_database() as gradebook, gradebook.transaction():
        snapshot = SnapshotLoader(directory).load_snapshot(gradebook)
        [(assignment, lms_column)] = snapshot.lms_columns.items()
        rows = [lms_column.export.header, *lms_column.export.rows]
        import_id = insert_import(gradebook, "canvas", assignment, "", "", 0).id
        numbers = range(len(snapshot.submissions), student_count)
        for number, original in zip(numbers, cycle(snapshot.submissions)):
            name, user_id = f"Copied Student {number:04}", str(700_000 + number)
            rows.append([name, user_id, *[""] * (len(rows[0]) - 2)])
            files = [
                replace(file, path=f"copied_{user_id}_{user_id}_{file.name}")
                for file in original.attempts[0].files
            ]
            submission_id = insert_submission(gradebook, "canvas", assignment, name, user_id)
            submitter = Submitter(user_id, name, student_id=user_id)
            insert_member(gradebook, import_id, submission_id, "canvas", submitter)
            insert_attempt(gradebook, submission_id, import_id, DownloadedAttempt({}), files)
            results = (replace(original.results[0], path=files[0].path),)
            save_results(gradebook, replace(original, id=submission_id, results=results))
        content = format_csv(rows).encode()
        export, sha256 = parse_export(content, ""), directory.store_copy(content)
        save_columns(gradebook, [replace(lms_column, export=export, export_sha256=sha256)])
