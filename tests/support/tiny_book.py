"""A course with two small lessons, whose site builds in seconds."""

import os
from pathlib import Path

from featurebook.course.layout import Course

ROOT = Path(__file__).parents[2]
OLD_MODIFICATION_TIME = 1e9
LESSON_TEMPLATE = """\
---
jupytext: {text_representation: {extension: .md, format_name: myst}}
kernelspec: {display_name: Python 3, language: python, name: python3}
---
# TITLE

```{code-cell} ipython3
:tags: [setup]

from pathlib import Path

DATA = Path("../data")
%run _style.py
```

```{code-cell} ipython3
:tags: [plain]

import sys

print(COLOR, (DATA / "fruit.csv").read_text(), "from", sys.prefix)
```
"""


def write_course_file(course, relative_path, text):
    """Write `text` with an old mtime, like unzip, so the change is detectable only by content."""
    path = course.root / relative_path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    os.utime(path, (OLD_MODIFICATION_TIME, OLD_MODIFICATION_TIME))


def edit_course_file(course, relative_path, old, new):
    text = read_utf8(course.root / relative_path)
    assert old in text
    write_course_file(course, relative_path, text.replace(old, new))


def read_utf8(path):
    return path.read_text(encoding="utf-8")


def create_tiny_course(parent_directory):
    course = Course(parent_directory / "mon cours é")
    toc = "format: jb-book\nroot: index\nchapters:\n- file: chapters/one\n- file: chapters/two\n"
    files = {
        "_config.yml": read_utf8(ROOT / "_config.yml"),
        "_toc.yml": toc,
        "index.md": "# Welcome\n",
        "data/fruit.csv": "apples",
        "autograder/quiz/solution.py": "answer = 1",
        "autograder/settings.yml": "seed: a private phrase\ncourse_id: tiny",
        "chapters/_style.py": 'COLOR = "green"',
        "chapters/one.md": LESSON_TEMPLATE.replace("TITLE", "First lesson"),
        "chapters/two.md": LESSON_TEMPLATE.replace("TITLE", "Second lesson"),
    }
    for relative_path, text in files.items():
        write_course_file(course, relative_path, text)
    return course
