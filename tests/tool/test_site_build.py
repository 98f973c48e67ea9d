"""Incremental builds of a small course, through the function that `featurebook serve` calls."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from contextlib import nullcontext
from textwrap import indent
from types import SimpleNamespace

import pytest
from published import extract_all_text
from submission_builders import FEATUREBOOK, copy_course, get_sources
from tiny_book import create_tiny_course, edit_course_file, read_utf8, write_course_file

from featurebook.book import digests
from featurebook.book.build import build_site
from featurebook.book.downloads import store_page_notebook
from featurebook.errors import UserError

IMAGES = """\
![A pear](../img/p.png)

<img src="../img/p.png" alt="A pear">

```{figure} ../img/p.png
A caption.
```"""


def read_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


@pytest.fixture
def course(tmp_path):
    return create_tiny_course(tmp_path)


def test_every_input_change_updates_pages_and_downloads(course, tmp_path, monkeypatch, capsys):
    # The build must not depend on PATH or on the user's own `python3` kernel.
    kernel = tmp_path / "jupyter/kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text(json.dumps({"argv": [shutil.which("false")], "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    output_directory = tmp_path / "out"
    edit_course_file(
        course,
        "_config.yml",
        "    html_use_index",
        "    html_extra_path: [extra]\n    html_use_index",
    )
    edit_course_file(course, "chapters/two.md", "# Second lesson", f"# Second lesson\n\n{IMAGES}")
    edit_course_file(
        course,
        "chapters/one.md",
        "# First lesson",
        "# First lesson\n\n## Pat's notes\n[Here](../n.txt)",
    )
    write_course_file(course, "extra/more/syllabus.html", "Week 1")
    write_course_file(course, "img/p.png", "pear")
    write_course_file(course, "n.txt", "Some notes")

    before = read_modification_times(course.root)
    site_directory = build_site(course, output_directory)
    progress = capsys.readouterr().err
    for phase in ("Executing lessons", "Reading sources", "Writing output"):
        assert re.search(f"{phase} +100%", progress), progress
    lesson_path, download_path = (
        site_directory / "chapters/one.html",
        site_directory / "downloads/chapters/one.ipynb",
    )
    assert f"green apples from {sys.prefix}" in read_utf8(lesson_path)
    assert read_modification_times(course.root) == before
    assert (
        read_utf8(site_directory / "downloads/chapters/two.ipynb").count("png;base64,cGVhcg==") == 3
    )
    assert read_utf8(site_directory / "chapters/two.html").count('src="../_images/p.png"') == 3
    assert (
        read_utf8(site_directory / re.search(r"_downloads/[^)]+", read_utf8(download_path))[0])
        == "Some notes"
    )
    assert 'id="pats-notes"' in read_utf8(lesson_path) and 'id="pat-s-notes"' in read_utf8(
        lesson_path
    )

    built_times = read_modification_times(output_directory)
    assert build_site(course, output_directory) == site_directory
    assert read_modification_times(output_directory) == built_times
    for name in ("extra/more/syllabus.html", "img/p.png", "autograder/quiz/solution.py"):
        text = read_utf8(course.root / name)
        write_course_file(course, name, "Edited")
        assert not digests.is_site_current(course, site_directory), name
        write_course_file(course, name, text)

    edit_course_file(course, "chapters/one.md", "[plain]", "[renamed]")
    edit_course_file(course, "chapters/one.md", "First lesson", "Opening lesson")
    build_site(course, output_directory)
    assert "tag_renamed" in read_utf8(lesson_path)
    assert "Opening lesson" in read_utf8(download_path)
    assert "Opening lesson" in read_utf8(site_directory / "chapters/two.html"), "The menu is stale."

    old_download = read_utf8(download_path)
    write_course_file(course, "data/fruit.csv", "pears")
    edit_course_file(course, "_toc.yml", "- file: chapters/two\n", "")
    build_site(course, output_directory)
    assert "green pears" in read_utf8(lesson_path)
    assert read_utf8(download_path) != old_download
    assert not [*site_directory.rglob("two.*"), *site_directory.rglob("p.png")]
    assert read_utf8(site_directory / "more/syllabus.html") == "Week 1"
    assert "Second lesson" not in read_utf8(site_directory / "_static/search-index.js") + read_utf8(
        lesson_path
    )
    with zipfile.ZipFile(site_directory / "downloads/featurebook-notebooks.zip") as archive:
        assert not [name for name in archive.namelist() if "two" in name]

    write_course_file(course, "chapters/_style.py", 'COLOR = "ripe"')
    build_site(course, output_directory)
    assert "ripe pears" in read_utf8(lesson_path)
    assert "ripe" in extract_all_text([download_path.read_bytes()])


def test_failing_lesson_stops_build_and_is_named(course, tmp_path):
    edit_course_file(course, "chapters/two.md", "print(COLOR", "print(FLAVOR")
    with pytest.raises(UserError, match=r"(?s)two\.md.*name 'FLAVOR' is not defined") as error_info:
        build_site(course, tmp_path / "out")
    assert 'File "' not in str(error_info.value)  # Sphinx's traceback is removed.


def test_broken_hint_link_is_last_line_of_error_output(tmp_path):
    course = copy_course(tmp_path)
    write_course_file(
        course, "_toc.yml", "format: jb-book\nroot: index\nchapters:\n- file: exercises/galton"
    )
    write_course_file(course, "index.md", "# Welcome")
    edit_course_file(course, "chapters/rmse.md", "\n## ", "\n## New ")
    command = [FEATUREBOOK.with_name("jupyter-book"), "build", tmp_path]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    assert re.match(r"galton q\d.*'rmse#", process.stderr.splitlines()[-1])


@pytest.mark.parametrize(
    ("body", "is_answer"),
    [
        ("    return float(np.linalg.norm(y - y_hat)) / len(y) ** 0.5", True),
        ("    ...\n" + indent(get_sources("galton").solution["q2"], "# "), True),
        ("    errors = y - y_hat\n    ...", False),
    ],
    ids=["another right answer", "the solution in comments", "starter code"],
)
def test_rejects_answer_left_in_stub(tmp_path, body, is_answer):
    course = copy_course(tmp_path)
    stub = '"""Return the root mean squared error."""\n'
    edit_course_file(course, "exercises/galton.md", f"{stub}    ...", stub + body)
    sphinx = SimpleNamespace(
        srcdir=tmp_path,
        config=SimpleNamespace(root_doc="index"),
        env=SimpleNamespace(metadata=defaultdict(dict)),
    )
    with pytest.raises(SystemExit, match="holds the answer to q2,") if is_answer else nullcontext():
        store_page_notebook(
            sphinx, "exercises/galton", [read_utf8(tmp_path / "exercises/galton.md")]
        )
    assert bool(sphinx.env.metadata) != is_answer


@pytest.mark.parametrize(
    ("name", "outdated_pages", "reexecutes_lessons"),
    [
        ("_config.yml", {"chapters/one", "chapters/two", "exercises/quiz"}, False),
        ("../tool/release/notebooks.py", {"chapters/one", "chapters/two", "exercises/quiz"}, False),
        ("autograder/quiz/solution.py", {"exercises/quiz"}, False),
        ("chapters/practice/drills.py", {"chapters/two"}, False),
        ("data/fruit.csv", {"chapters/one", "chapters/two", "exercises/quiz"}, True),
    ],
)
def test_edit_invalidates_only_dependent_outputs(
    course, tmp_path, monkeypatch, name, outdated_pages, reexecutes_lessons
):
    shutil.copytree(digests.PACKAGE_DIRECTORY, tmp_path / "tool")
    monkeypatch.setattr(digests, "PACKAGE_DIRECTORY", tmp_path / "tool")
    write_course_file(course, "exercises/quiz.md", "# Quiz")
    write_course_file(course, "chapters/two.md", ":::{drill} sums\n:::")
    write_course_file(course, "chapters/practice/drills.py", "")

    def compute_digests():
        pages = ["chapters/one", "chapters/two", "exercises/quiz"]
        page_digests = {
            (p, digests.compute_page_digest(course, p), digests.compute_shared_digest(course))
            for p in pages
        }
        return (
            page_digests,
            digests.compute_execution_digest(course),
            digests.compute_site_digest(course),
        )

    pages, execution_digest, site_digest = compute_digests()
    write_course_file(course, name, read_utf8(course.root / name) + "\n# Edited.\n")
    after = compute_digests()
    assert {page for page, *_ in pages - after[0]} == outdated_pages
    assert (after[1] != execution_digest, after[2] != site_digest) == (reexecutes_lessons, True)


def test_renamed_heading_invalidates_only_linking_pages(course):
    edit_course_file(
        course, "chapters/one.md", "# First lesson", "# First lesson\n## Pears\n## Plums"
    )
    write_course_file(course, "exercises/quiz.md", "# Quiz")
    write_course_file(course, "autograder/quiz/mistakes.yml", "- lesson: one#pears")
    write_course_file(course, "chapters/two.md", "# Two\n[](one.md#plums)")
    pages = ["exercises/quiz", "chapters/two"]
    for heading, linking_page in [
        ("Pears", pages[0]),
        ("Plums", pages[1]),
        ("First lesson", pages[0]),
    ]:
        before = {page: digests.compute_page_digest(course, page) for page in pages}
        edit_course_file(course, "chapters/one.md", heading, f"Ripe {heading}")
        assert [p for p in pages if digests.compute_page_digest(course, p) != before[p]] == [
            linking_page
        ]


def test_build_module_imports_no_heavy_dependency():
    code = "import sys, featurebook.book.build; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sphinx", "pandas", "numpy", "nbformat"} & set(modules)
