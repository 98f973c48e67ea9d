"""`featurebook exam`, in a small course with trivial drills."""

import re
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from featurebook.cli import main
from featurebook.course.layout import Course
from featurebook.course.practice_functions import draw_published_problems, load_practice_function
from featurebook.release.practice import format_rounded

DRILLS = '''
from fractions import Fraction

from featurebook.release.practice import Blank, Problem


def third(rng):
    """Take a third."""
    n, person = rng.randrange(1, 120, 3), rng.choice(["Ann", "Bo", "Cy"])
    blank = Blank("Share", Fraction(n, 3), {"That trebles it.": 3 * n})
    return Problem(f"{person} shares {n} by three, so $s<n$.", [blank], f"Divide {n} by three.")


def add(rng):
    """Add."""
    a, b = rng.randint(1, 30), rng.randint(1, 30)
    return Problem(f"Add {a} and {b}.", [Blank("Sum", a + b)], "Count on.")


def negate(rng):
    """Negate."""
    n = rng.randint(1, 999)
    return Problem(f"Negate {n}.", [Blank("Result", -n)], "Change the sign.")
'''
BANK = '''
from featurebook.exams.judgement import Criterion, JudgementQuestion, Plot


def trend(rng):
    """Read a trend."""
    slope = rng.choice([-1, 1])
    return JudgementQuestion(
        lesson="adding.md",
        question="Does the line rise or fall?",
        answers=["It rises" if slope > 0 else "It falls"],
        rubric=[Criterion("Names the direction."), Criterion("Cites two points.", 1.5)],
        plot=Plot("A line.", lambda figure: figure.add_subplot().plot([0, slope])),
    )
'''
TOC = """
format: jb-book
root: index
parts:
  - caption: Ann's sums
    chapters: [{file: chapters/sharing, sections: [{file: chapters/adding.md}]}]
  - caption: Signs
    chapters: [{glob: chapters/sign*}]
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    files = {
        "_config.yml": "title: Sums",
        "_toc.yml": TOC,
        "autograder/settings.yml": "seed: 918273645\ncourse_id: test",
        "chapters/practice/drills.py": DRILLS,
        "chapters/sharing.md": "# Sharing\n\n:::{drill} third\n:::\n",
        "chapters/adding.md": "# Adding\n\n````{tip}\n```{drill} add\n```\n````\n",
        "chapters/signs.md": "# Signs\n\n:::{drill} negate\n:::\n\n:::{drill} add\n:::\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write_bank(course, text=BANK, file_name="line_plots.py"):
    path = course / "autograder/exam_bank" / file_name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


def run_exam(*arguments, out="out", expect_failure=False):
    result = CliRunner().invoke(main, ["exam", "--out", out, *map(str, arguments)])
    assert bool(result.exit_code) == expect_failure, result.output
    return result.output


def parse_html(path):
    return BeautifulSoup(path.read_text(encoding="utf-8").partition("<script>")[0], "html.parser")


def read_questions(course, version=1):
    page = parse_html(course / f"out/papers/paper-{version}.html")
    return [question.text for question in page.select("h2 + p")]


def parse_numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def read_output_files(course):
    return {path: path.read_bytes() for path in (course / "out").rglob("*") if path.is_file()}


def test_key_matches_paper_and_paper_contains_no_answers(course):
    run_exam("--versions", 2)
    for version in (1, 2):
        paper, key = (parse_html(course / f"out/{k}s/{k}-{version}.html") for k in ("paper", "key"))
        [n], [a, b], [m] = map(parse_numbers, read_questions(course, version))
        answers = [answer.text for answer in key.select("header b")]
        assert answers == [f"{n}/3 ≈ {n / 3:.2f}", str(a + b), f"−{m}"]
        assert paper.select_one("header p").text == key.select_one("header p").text
        for secret in (f"Divide {n}", f"{n}/3", "trebles", "Take a third"):
            assert secret in key.text and secret not in str(paper)
        assert r"\(s<n\)" in paper.text
    assert not any(b"918273645" in content for content in read_output_files(course).values())


def test_problems_are_unpublished_and_answers_distinct_despite_wording(course):
    run_exam("--versions", 12)
    thirds, sums, _ = zip(
        *(read_questions(course, version) for version in range(1, 13)), strict=True
    )
    published = draw_published_problems(
        "third", load_practice_function("drill", "third", Course(course))[1]
    )
    generated = {parse_numbers(question)[0] for question in thirds}
    assert len(generated) == 12
    assert generated.isdisjoint(parse_numbers(problem.question)[0] for problem in published)
    assert len({sum(parse_numbers(question)) for question in sums}) == 12


def test_problems_depend_only_on_seed_and_title(course):
    run_exam()
    original_questions = read_questions(course)
    run_exam("--versions", 3, "--topic", "Signs")
    assert sorted(read_questions(course)) == original_questions[1:]
    run_exam("--title", "Resit <b>")
    assert set(read_questions(course)[1:]).isdisjoint(original_questions)
    assert "Resit <b>" in parse_html(course / "out/papers/paper-1.html").h1.text
    (course / "autograder/settings.yml").write_text("seed: another\ncourse_id: test")
    run_exam()
    assert set(read_questions(course)[1:]).isdisjoint(original_questions)


@pytest.mark.parametrize(
    ("topics", "drills"),
    [
        (["anns-sums"], "third, add"),
        (["SIGNS"], "negate, add"),
        (["chapters/adding.md"], "add"),
        (["negate", "sharing", "third"], "third, negate"),
    ],
)
def test_topic_selects_part_lesson_or_drill(course, topics, drills):
    assert f"Questions: {drills}." in run_exam(*(f"--topic={topic}" for topic in topics))
    assert len(read_questions(course)) == len(drills.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--topic", "calculus"],
            r"(?s)'calculus' is not a question.*Ann's sums +sharing.md +third",
        ),
        (["--versions", 40], r"`third` has unpublished problems for only \d+ of the 40 versions"),
        (["--versions", 0], "not in the range"),
        (["--out", "_build/html/exam"], "published with the site"),
    ],
)
def test_invalid_arguments_are_reported_and_nothing_is_written(course, arguments, message):
    assert re.search(message, run_exam(*arguments, expect_failure=True))
    assert not list(course.rglob("*.html"))


def test_list_topics_prints_table(course):
    result = CliRunner().invoke(main, ["exam", "--list-topics"])
    assert result.output.splitlines()[-2].split() == ["Signs", "signs.md", "negate", "calculation"]


def test_drill_exception_is_reported_with_line_number(course):
    (course / "chapters/practice/drills.py").write_text(DRILLS.replace("a + b", "a + c"))
    assert "drills.py, line 17. NameError" in run_exam(expect_failure=True)


def test_rerun_deletes_only_generated_files(course):
    run_exam("--versions", 3)
    keys = course / "out/keys"
    (keys / "notes.html").write_text("mine")
    (keys / "key-3.html").rename(keys / "last-year.html")
    run_exam("--versions", 1)
    names = {path.name for path in read_output_files(course)}
    assert names == {"paper-1.html", "key-1.html", "notes.html", "last-year.html"}


@pytest.mark.parametrize("change", [lambda old: b"mine", lambda old: old + b"<p>Good luck"])
def test_modified_or_unrecognized_file_is_not_overwritten(course, change):
    run_exam("--versions", 2)
    key = course / "out/keys/key-2.html"
    key.write_bytes(change(key.read_bytes()))
    before = read_output_files(course)
    message = run_exam("--versions", 2, "--title", "Final", expect_failure=True)
    assert "key-2.html would be overwritten" in message
    assert read_output_files(course) == before


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Fraction(33, 40)", "33/40 ≈ 0.83"),
        ("Fraction(-1, 8)", "−1/8 ≈ −0.13"),
        ("1 - 7 / 40", "≈ 0.83"),
        ("1.005", "≈ 1.01"),
        ("0.1 + 0.2", "0.3"),
        ("-0.001", "≈ 0.00"),
        ("-0.0", "0"),
    ],
)
def test_key_rounds_half_up(course, answer, expected):
    (course / "chapters/practice/drills.py").write_text(DRILLS.replace(", -n)", f", {answer})"))
    run_exam("--topic", "negate")
    assert parse_html(course / "out/keys/key-1.html").select_one("header b").text == expected


def test_format_rounded_matches_decimal_module():
    rng = Random(0)
    for _ in range(2000):
        value, places = Decimal(rng.randint(-(10**5), 10**5)) / 2000, rng.randint(0, 3)
        rounded = value.quantize(Decimal(10) ** -places, ROUND_HALF_UP) + 0
        expected = str(rounded).replace("-", "−")
        assert format_rounded(Fraction(value), places) == expected
        assert format_rounded(float(value), places) == expected


def test_versions_share_one_wording_until_it_is_exhausted(course):
    assert "Warning" not in run_exam("--versions", 12)
    assert len({read_questions(course, version)[0].split()[0] for version in range(1, 13)}) == 1
    drills = DRILLS.replace('"Negate {n}."', '"Negate {n}, {chr(65 + n % 26) * (1 + n // 260)}."')
    (course / "chapters/practice/drills.py").write_text(drills)
    output = run_exam("--versions", 12, "--topic", "negate")
    assert "`negate` changes its wording or its kinds of numbers after version 10" in output
    assert len({read_questions(course, version)[0] for version in range(1, 13)}) == 12


def test_constant_answer_is_reported(course):
    (course / "chapters/practice/drills.py").write_text(DRILLS.replace(", -n)", ", 7)"))
    assert "`negate` has an answer that is the same on every version" in run_exam("--versions", 2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "Time allowed: 15 minutes Permitted aids: A calculator. No notes"),
        (["--minutes", 50, "--aids", "<b>Notes"], "50 minutes Permitted aids: <b>Notes"),
    ],
)
def test_cover_shows_time_and_aids(course, arguments, expected):
    write_bank(course)
    run_exam(*arguments)
    cover = parse_html(course / "out/papers/paper-1.html").select_one(".cover")
    assert expected in " ".join(cover.text.split())


def test_default_paper_includes_bank_and_only_key_has_rubric(course):
    write_bank(course)
    assert "Questions: third, add, trend, negate. Points: 5.5." in run_exam("--versions", 2)
    answers, plots = set(), set()
    for version in (1, 2):
        paper, key = (parse_html(course / f"out/{k}s/{k}-{version}.html") for k in ("paper", "key"))
        answer = key.select("header b")[2].text
        for secret in (answer, "Cites two points", "Read a trend"):
            assert secret in key.text and secret not in str(paper)
        assert paper.figure.svg == key.figure.svg
        answers.add(answer)
        plots.add(str(paper.figure.svg))
    assert len(answers) == len(plots) == 2


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["--kind", "calculation"], "third, add, negate"),
        (["--kind", "judgement"], "trend"),
        (["--topic", "adding.md"], "add, trend"),
        (["--topic", "line-plots", "--topic", "third"], "third, trend"),
    ],
)
def test_kind_and_topic_select_bank_questions(course, arguments, names):
    write_bank(course)
    assert f"Questions: {names}." in run_exam(*arguments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rng.choice", "rng.chose", "line 7. AttributeError"),
        ("def trend(rng):", "def trend(rng)", "line 5"),
        ("import Criterion,", "import Criterium,", "line 2. ImportError"),
        ("1.5", "-1", "line 8. ValueError: A rubric item needs"),
        ('Criterion("Names the direction.")', '"Text"', "line 8. ValueError: rubric must be"),
        ('lesson="adding.md",', "", "line 8. TypeError"),
        ("add_subplot", "add_plot", "line 13. AttributeError"),
        ("return Judge", "Judge", "line 5: `trend` must return a JudgementQuestion"),
        ("trend(rng)", "trend()", "line 5: `trend` must take one argument"),
        ('"""Read a trend."""', "", "line 5: `trend` needs a docstring"),
    ],
)
def test_bank_error_is_reported_with_file_and_line(course, old, new, message):
    write_bank(course, BANK.replace(old, new))
    assert f"line_plots.py, {message}" in run_exam(expect_failure=True)
    assert not (course / "out").exists()


def test_guide_example_generates_parallel_versions(course):
    guide = (Path(__file__).parents[2] / "docs/guides/exams.md").read_text("utf-8")
    example = re.search(r"(?s)```python\n(.*?)```", guide)[1]
    write_bank(course, example.replace("residuals.md", "adding.md"))
    output = run_exam("--topic", "group-residuals", "--versions", 2)
    assert output.startswith("Questions: group-residuals. Points: 3.")


def test_duplicate_bank_name_is_rejected(course):
    write_bank(course)
    write_bank(course, file_name="mine.py")
    assert "mine.py, line 5: `trend` is already defined in" in run_exam(expect_failure=True)


def test_bank_question_for_absent_lesson_is_omitted_with_warning(course):
    write_bank(course, BANK.replace("adding.md", "dropped.md"))
    output = run_exam()
    assert "line_plots.py, line 5: `trend` is omitted, because its lesson 'dropped.md'" in output
    assert "Questions: third, add, negate." in output
