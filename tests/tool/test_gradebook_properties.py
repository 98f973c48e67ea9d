"""Random sequences of real commands give the grades and uploads that a reference model predicts.

GRADEBOOK_SEEDS and GRADEBOOK_STEPS lengthen the search. A failure prints the steps that led to it.
"""

import csv
import itertools
import os
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from gradebook_model import DAMAGED, ModelAdjustment, ModelAssignment, ModelSubmission
from lms_models import Canvas, build_gradescope_files
from small_course import build_notebook, build_zip, read_csv_rows, replace_in_file, write_files

from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.manual_grading.routes import create_app
from featurebook.manual_grading.service import ManualGradingService

SEED_COUNT = int(os.environ.get("GRADEBOOK_SEEDS", 1))
STEP_COUNT = int(os.environ.get("GRADEBOOK_STEPS", 50))
# SIS ids. The Canvas user id is the SIS id without the `s` prefix.
STUDENTS = ["s101", "s102", "s103", "s104", "s105"]
FUNCTIONS = {"doubling": "double", "halving": "half"}
COLUMNS = {"doubling": "Week 1 (1)", "halving": "Week 2 (2)"}
COLUMN_POINTS = 100
MANUAL_LMS_SCORE = "0.37"  # A score that no adjustment can produce.
CSV_PATH = Path("out/adjustments.csv")


@dataclass
class LmsSubmission:
    """The current LMS state of a submission, and the corresponding `ModelSubmission`."""

    members: list[str]
    ids: list[int] = field(default_factory=list)  # Attempt ids, newest first.
    answers: object = None
    model: ModelSubmission = field(default_factory=ModelSubmission)


class Scenario:
    """Each `step_` method changes the LMS or runs a command, and updates the model to match."""

    def __init__(self, grade, source, seed):
        self.grade, self.source, self.rng = grade, source, random.Random(seed)
        self.counter = itertools.count(1000)
        self.models = {
            "doubling": ModelAssignment({"q1": 2, "q2": 2}, {"q1": "2 * x", "q2": "20"}),
            "halving": ModelAssignment({"q1": 2, "q3": 5}, {"q1": "x / 2", "q3": "5"}),
        }
        self.lms = {name: [] for name in self.models}
        # The path and files of each download, by assignment name.
        self.downloads = {name: [] for name in self.models}
        self.canvas = Canvas(
            [int(s[1:]) for s in STUDENTS], dict.fromkeys(COLUMNS.values(), COLUMN_POINTS)
        )
        self.exported_cells = {}
        self.open_spreadsheet = None
        self.service = ManualGradingService(OutputDirectory(Path("out").resolve()))
        self.client = create_app(self.service, token=None).test_client()
        self.start_assignment("doubling")

    @property
    def started_assignments(self):
        return [name for name in self.models if self.downloads[name]]

    def run_grade(self, *arguments):
        if self.source == "canvas" and arguments and arguments[0].endswith(".zip"):
            arguments = (*arguments, "--source", "canvas")
        run = self.grade(*arguments)
        assert run.exit_code == 0, run.output

    def export_gradebook(self):
        write_files(".", {"export.csv": self.canvas.build_export()})
        self.exported_cells = dict(self.canvas.scores)
        return "--gradebook", "export.csv"

    def start_assignment(self, name):
        self.submit_answers(name, STUDENTS[0], dict(self.models[name].correct_answers))
        self.step_import(name, *self.export_gradebook(), "--column", COLUMNS[name], "--uploaded")

    def submit_answers(self, name, student, answers):
        submission = next((s for s in self.lms[name] if student in s.members), None)
        if not submission:
            self.lms[name].append(submission := LmsSubmission([student]))
        submission.ids.insert(0, next(self.counter))
        submission.answers = answers

    def build_download(self, name):
        def format_notebook(answers):
            if answers == DAMAGED:
                return '{"cells": ['
            body, value = answers.values()
            function = FUNCTIONS[name]
            return build_notebook(f"def {function}(x): return {body}", f"{function}_ten = {value}")

        submissions = [(s, format_notebook(s.answers)) for s in self.lms[name]]
        if self.source == "canvas":
            return {f"x_{s.members[0][1:]}_{s.ids[0]}_hw.ipynb": text for s, text in submissions}
        return build_gradescope_files(
            *((s.ids[0], text, " ".join(s.members), *s.ids[1:]) for s, text in submissions)
        )

    def step_submit(self, name):
        (first, body), (second, _) = self.models[name].correct_answers.items()
        answers = {
            first: self.rng.choice([body, "0", "-1"]),
            second: self.rng.choice(["20", "5", "7"]),
        }
        self.submit_answers(
            name, self.rng.choice(STUDENTS), DAMAGED if self.rng.random() < 0.2 else answers
        )
        if self.rng.random() < 0.7:
            self.step_import(name)

    def step_import(self, name, *options):
        files, path = self.build_download(name), f"download-{next(self.counter)}.zip"
        write_files(".", {path: build_zip(files)})
        if files in [old_files for _, old_files in self.downloads[name]]:
            options = (*options, "--latest")
        self.downloads[name].append((path, files))
        self.run_grade(
            path, *options, *([] if self.has_readable_file(name) else ["--assignment", name])
        )
        model = self.models[name]
        for submission in model.submissions:
            submission.former_members.update(submission.members)
            submission.members = []
        for submission in self.lms[name]:
            if submission.model not in model.submissions:
                model.submissions.append(submission.model)
            submission.model.members = list(submission.members)
            submission.model.attempts.append(submission.answers)

    def has_readable_file(self, name):
        return any(submission.answers != DAMAGED for submission in self.lms[name])

    def step_import_old_download(self, name):
        path, files = self.rng.choice(self.downloads[name])
        # An identical later download, imported with --latest, supersedes this download.
        if [old_files for _, old_files in self.downloads[name]].count(files) == 1:
            self.run_grade(path, "--assignment", name)

    def step_regroup(self, name):
        if self.source != "gradescope":
            return
        self.step_import(name)
        student, target = self.rng.choice(STUDENTS[1:]), self.rng.choice(self.lms[name])
        current = next((s for s in self.lms[name] if student in s.members), None)
        if current and len(current.members) > 1:
            current.members.remove(student)
        elif current is not target:
            target.members.append(student)
            if current:
                self.lms[name].remove(current)
                target.ids += current.ids
        self.step_import(name)

    def step_correct_test(self, name):
        model = self.models[name]
        question = list(model.max_scores)[1]
        if self.rng.random() < 0.5:
            old, new = model.correct_answers[question], self.rng.choice(["20", "5", "7"])
            replace_in_file(f"autograder/{name}/solution.py", f"_ten = {old}", f"_ten = {new}")
            model.correct_answers[question] = new
        else:
            old, new = model.max_scores[question], self.rng.choice([0, 1, 2, 5])
            replace_in_file(f"autograder/{name}/questions.py", f"points={old}", f"points={new}")
            model.max_scores[question] = new
        self.step_import(name)

    def step_start_second_assignment(self, _):
        if "halving" not in self.started_assignments:
            self.start_assignment("halving")

    def edit_csv(self, edit_rows):
        with CSV_PATH.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            headings, rows = reader.fieldnames, list(reader)
        rows = edit_rows(rows)
        self.rng.shuffle(rows)
        with CSV_PATH.open("w", newline="") as file:
            writer = csv.DictWriter(file, headings)
            writer.writeheader()
            writer.writerows(rows)
        self.open_spreadsheet = None

    def update_row(self, adjustment, **cells):
        self.edit_csv(
            lambda rows: [r | cells if has_tag(r["reason"], adjustment) else r for r in rows]
        )

    def find_grade(self, name, student):
        with self.service.open_session() as session:
            return next(
                grade
                for grade in session.grades.values()
                for member in grade.members
                if grade.assignment == name and member.display_id.endswith(student[1:])
            )

    def post_form(self, url, selector, **fields):
        form = BeautifulSoup(self.client.get(url).text, "html.parser").select_one(selector)
        hidden = {field["name"]: field["value"] for field in form.select("[type=hidden]")}
        assert self.client.post(url, data=hidden | fields).status_code == 303

    def step_adjust(self, name):
        model, student = self.models[name], self.rng.choice(STUDENTS)
        subject = self.rng.choice([*model.max_scores, "total", "total", "override"])
        points = self.rng.choice([-3, -1, 0.5, 1] if subject == "total" else [0, 0.5, 1, 3])
        submission, label = model.find_submission(student), student[1:]
        is_group = bool(submission) and len(submission.members) > 1
        owner = student
        if subject == "total" and self.rng.random() < 0.25:
            owner = label = "*"
        elif is_group and self.rng.random() < 0.6:
            owner, label = submission, self.find_grade(name, student).submission.slug
        elif submission and not is_group and subject in model.max_scores:
            owner = submission
        existing = [] if subject == "total" else model.list_adjustments(student, subject)
        existing = [a for a in existing if not is_group or a.owner == owner][-1:]
        adjustment = ModelAdjustment(
            f"r{next(self.counter)}", owner, subject, points, model.get_basis(student, subject)
        )
        if not is_group and owner != "*" and self.rng.random() < 0.5:
            url = f"/student/{self.find_grade(name, student).url_key}"
            self.post_form(
                url, f"#form-{subject}", points=points, reason=adjustment.tag, extra_credit=""
            )
            for previous in existing:
                adjustment.owner = previous.owner
                model.adjustments.remove(previous)
            model.adjustments.append(adjustment)
        elif not existing:
            row = {"student": label, "question": subject, "points": points}
            self.edit_csv(
                lambda rows: [*rows, row | {"reason": adjustment.tag, "assignment": name}]
            )
            model.adjustments.append(adjustment)
        elif existing[0].points != points and existing[0] is model.find_adjustment(
            student, subject
        ):
            self.update_row(existing[0], points=points)
            existing[0].points, existing[0].basis = points, adjustment.basis
        self.run_grade()

    def step_undo(self, name):
        if not (adjustments := self.models[name].adjustments):
            return
        adjustment = adjustments.pop(self.rng.randrange(len(adjustments)))
        if self.rng.random() < 0.5:
            self.edit_csv(lambda rows: [r for r in rows if not has_tag(r["reason"], adjustment)])
        else:
            with self.service.open_session() as session:
                [saved] = [a for a in session.adjustments.values() if has_tag(a.reason, adjustment)]
            assert self.client.post("/", data={"undo": saved.id}).status_code == 303
        self.run_grade()

    def step_edit_reason(self, name):
        if adjustments := self.models[name].adjustments:
            adjustment = self.rng.choice(adjustments)
            self.update_row(adjustment, reason=adjustment.tag + "." * self.rng.randint(1, 9))
            self.run_grade()

    def step_confirm(self, name):
        model = self.models[name]
        for student, subject in itertools.product(STUDENTS, [*model.max_scores, "override"]):
            adjustment = model.find_adjustment(student, subject)
            if adjustment and model.is_stale(student, adjustment):
                self.update_row(adjustment, confirm="yes")
                adjustment.basis = model.get_basis(student, subject)
                self.run_grade()
                return

    def step_save_open_spreadsheet(self, _):
        """Save an outdated copy of the CSV. Later changes from the web pages must be preserved."""
        if self.open_spreadsheet:
            CSV_PATH.write_bytes(self.open_spreadsheet + b"\r\n")
            self.run_grade()
        self.open_spreadsheet = CSV_PATH.read_bytes()

    def step_upload_and_export(self, _):
        self.canvas.import_grades("out/gradebook.csv")
        self.run_grade(*self.export_gradebook(), "--assignment", self.started_assignments[-1])

    def step_enter_score_in_lms(self, name):
        self.canvas.scores[self.rng.choice(self.canvas.students), COLUMNS[name]] = self.rng.choice(
            [MANUAL_LMS_SCORE, "EX"]
        )
        self.run_grade(*self.export_gradebook(), "--assignment", name)

    def assert_matches_model(self):
        rows = read_csv_rows("out/grades.csv")
        actual = sorted(
            (r["assignment"], r["student_id"][-3:], r["score"] or r["status"]) for r in rows
        )
        uploaded = {row["ID"]: row for row in read_csv_rows("out/gradebook.csv")}
        expected = []
        for name, student in itertools.product(self.started_assignments, STUDENTS):
            model, user_id = self.models[name], student[1:]
            result = model.compute_grade(student)
            cell = self.exported_cells.get((int(user_id), COLUMNS[name]), "")
            if not isinstance(result, str):
                if cell not in (MANUAL_LMS_SCORE, "EX"):
                    cell = f"{result / model.max_score * COLUMN_POINTS:.2f}"
                result = f"{result:g}"
            if result != "missing":
                expected.append((name, user_id, result))
            assert uploaded.get(user_id, {}).get(COLUMNS[name], "") == cell, (name, student)
        assert actual == expected


def has_tag(reason, adjustment):
    return re.fullmatch(rf"{adjustment.tag}\.*", reason)


STEP_WEIGHTS = {
    Scenario.step_submit: 6,
    Scenario.step_adjust: 7,
    Scenario.step_regroup: 3,
    Scenario.step_correct_test: 2,
    Scenario.step_undo: 2,
    Scenario.step_confirm: 2,
    Scenario.step_save_open_spreadsheet: 3,
    Scenario.step_upload_and_export: 2,
    Scenario.step_import: 1,
    Scenario.step_import_old_download: 1,
    Scenario.step_edit_reason: 1,
    Scenario.step_enter_score_in_lms: 1,
    Scenario.step_start_second_assignment: 1,
}


@pytest.mark.parametrize("source", ["canvas", "gradescope"])
@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_exports_match_reference_model(grade, source, seed):
    scenario = Scenario(grade, source, seed)
    for step in scenario.rng.choices([*STEP_WEIGHTS], [*STEP_WEIGHTS.values()], k=STEP_COUNT):
        assignment = scenario.rng.choice(scenario.started_assignments)
        print(step.__name__, assignment)
        step(scenario, assignment)
        scenario.assert_matches_model()
