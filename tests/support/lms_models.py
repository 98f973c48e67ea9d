"""Minimal models of upload handling in Canvas and Moodle, based on their source code.

Canvas (instructure/canvas-lms): lib/gradebook_importer.rb, lib/gradebook_exporter.rb, and the
assignment model's infer_comment_context_from_filename.
Moodle (moodle/moodle, mod/assign/feedback): offline/importgradeslib.php, offline/locallib.php and
file/importziplib.php.
"""

import csv
import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from small_course import build_zip


def format_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def read_zip_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@dataclass
class Canvas:
    students: list[int]
    points: dict[str, float]  # Maximum points by column heading.
    scores: dict[tuple[int, str], str] = field(default_factory=dict)
    current_files: dict[int, dict[int, tuple]] = field(
        default_factory=dict
    )  # Keyed by user id, then by attachment id.
    comments: dict[int, list[tuple]] = field(default_factory=dict)
    last_attachment_id: int = 9000

    def submit_files(self, user, files):
        self.current_files[user] = dict(enumerate(files.items(), self.last_attachment_id + 1))
        self.last_attachment_id += len(files)

    def build_download(self):
        return build_zip(
            {
                f"student{chr(97 + user % 26)}_{user}_{number}_{name}": content
                for user, files in self.current_files.items()
                for number, (name, content) in files.items()
            }
        )

    def build_export(self):
        rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *self.points]]
        rows.append(["    Points Possible", *[""] * 4, *(f"{p:.2f}" for p in self.points.values())])
        for user in self.students:
            scores = (self.scores.get((user, heading), "") for heading in self.points)
            rows.append([f"Student, {user}", user, f"s{user}", f"u{user}", "A", *scores])
        return format_csv(rows)

    def import_grades(self, path):
        """Overwrite scores with the CSV cells at `path`, including blanks. Keep unlisted rows."""
        header, *rows = csv.reader(io.StringIO(Path(path).read_text("utf-8-sig")))
        assert "Student" in header[0] and "ID" in header[1] and header[4] == "Section"
        assert set(header[5:]) <= self.points.keys(), "An unknown heading makes a new assignment."
        for row in rows:
            for heading, cell in zip(header[5:], row[5:], strict=True):
                if "Points Possible" in row[0]:
                    self.points[heading] = float(cell)
                else:
                    self.scores[int(row[1]), heading] = cell

    def get_column(self, heading):
        return [self.scores.get((user, heading), "") for user in self.students]

    def upload_feedback(self, path):
        """Attach each zip member as a comment, named after its file in the current attempt."""
        for name, content in read_zip_members(path).items():
            user, number = [int(part) for part in name.split("_") if part.isdigit()][:2]
            self.comments.setdefault(user, []).append(
                (self.current_files[user][number][0], content)
            )


@dataclass
class Moodle:
    students: list[int]
    max_grade: float = 100
    grades: dict[int, float] = field(default_factory=dict)
    # The modification time of each user's grade record.
    modified: dict[int, int] = field(default_factory=dict)
    files: dict[int, dict[str, bytes]] = field(default_factory=dict)
    clock: int = 1000

    def build_download(self, notebooks):
        return build_zip(
            {f"S {n}_{n}_assignsubmission_file/hw.ipynb": w for n, w in notebooks.items()}
        )

    def build_worksheet(self):
        rows = [["Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)"]]
        for n in self.students:
            grade = f"{self.grades[n]:.2f}" if n in self.grades else ""
            rows.append(
                [f"Participant {n}", f"S {n}", grade, self.max_grade, self.modified.get(n, "-")]
            )
        return "\ufeff" + format_csv(rows)

    def set_grade(self, user, grade):
        self.clock += 100
        self.grades[user], self.modified[user] = grade, self.clock

    def upload_grades(self, path, *, allow_newer=False):
        """Import grades, skipping blanks, out-of-range values and records newer than their row."""
        for row in csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))):
            user = int(row["Identifier"].removeprefix("Participant "))
            last_modified = int(re.sub(r"\D", "0", row["Last modified (grade)"]))
            is_stale = self.modified.get(user, 0) > last_modified + 60 and not allow_newer
            if row["Grade"] and not is_stale and 0 <= float(row["Grade"]) <= self.max_grade:
                self.set_grade(user, float(row["Grade"]))

    def upload_feedback(self, path):
        """Import the feedback zip at `path`, creating a grade record for each user without one."""
        for name, content in read_zip_members(path).items():
            directory, _, file = name.partition("/")
            _, user, *plugin = directory.split("_", 4)
            assert plugin[:2] == ["assignsubmission", "file"]
            self.files.setdefault(int(user), {})[file] = content
            self.modified.setdefault(int(user), self.clock)


def build_gradescope_files(*submissions):
    """Return an export's files. Each submission is `(id, notebook, "member names", *history)`."""
    files, metadata = {}, ""
    for submission_id, notebook, names, *history_ids in submissions:
        files[f"submission_{submission_id}/hw.ipynb"] = notebook
        metadata += f"submission_{submission_id}:\n  :submitters:\n"
        for name in names.split():
            metadata += f"  - :name: {name}\n    :sid: {name}\n    :email: {name}@example.edu\n"
        metadata += "  :history:\n" + "".join(f"  - :id: {id_}\n" for id_ in history_ids)
    return files | {"submission_metadata.yml": metadata}


def write_dated_zip(path, files, day):
    """Write `files` to a zip at `path`, dated January `day`, and return the path."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2025, 1, day, 9, 0, 0)), content)
    return path
