"""Builds submissions by modifying a solution notebook, and copies the course for grading."""

import copy
import io
import json
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import yaml

from featurebook.course.layout import Course
from featurebook.course.sources import read_sources
from featurebook.release.notebooks import build_download_json, fill_answers

ROOT = Path(__file__).parents[2]
FEATUREBOOK = Path(sys.executable).with_name("featurebook")
NAME = "least-squares"


@cache
def _load_handout(name):
    return json.loads(build_download_json(Course(ROOT), f"exercises/{name}"))


@cache
def get_sources(name=NAME):
    return read_sources(Course(ROOT), name)


def build_handout(name=NAME):
    return copy.deepcopy(_load_handout(name))


def build_solution(name=NAME, **answers):
    return fill_answers(_load_handout(name), get_sources(name).solution | answers)


def build_with_mistake(mistake_id):
    mistake = next(m for m in get_sources().mistakes if m.id == mistake_id)
    return build_solution(**{mistake.question: get_sources().build_answer_cell(mistake)})


def build_code_cell(source):
    cell = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}
    return cell | {"id": "added", "source": source}


def find_cell_index(notebook, tag):
    return next(i for i, c in enumerate(notebook["cells"]) if tag in c["metadata"].get("tags", []))


def build_with_cells(*cells, before="q2", **answers):
    notebook = build_solution(**answers)
    at = find_cell_index(notebook, before)
    notebook["cells"][at:at] = map(build_code_cell, cells)
    return notebook


def to_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=1, ensure_ascii=False)
    return content.encode() if isinstance(content, str) else content


def zip_files(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, to_bytes(content))
    return buffer.getvalue()


def copy_course(target, **limits):
    for name in ("autograder", "chapters", "data", "exercises"):
        shutil.copytree(ROOT / name, target / name)
    for name in ("_config.yml", "_toc.yml", "index.md", "submit.md"):
        shutil.copy(ROOT / name, target)
    settings = target / "autograder" / "settings.yml"
    settings.write_text(yaml.safe_dump(yaml.safe_load(settings.read_text()) | {"limits": limits}))
    return Course(target)


def run_featurebook(*arguments, launcher=(), **options):
    command = [*launcher, FEATUREBOOK, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def get_failed_question_ids(result):
    """Return the ids of the questions whose `score` is below `max_score`."""
    assert result.status == "graded", result.reason
    return {question.id for question in result.questions if question.score < question.max_score}
