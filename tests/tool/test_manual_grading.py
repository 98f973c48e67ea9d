"""End-to-end tests of manual grading: `featurebook grade`, the web pages and the exports."""

import contextlib
import re
import shutil
import subprocess
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from lms_models import build_gradescope_files
from playwright.sync_api import expect
from project_course import ANSWERS, PROJECT_FILES, enlarge_class
from small_course import (
    DAMAGED,
    build_notebook,
    read_csv_rows,
    read_files,
    replace_in_file,
    write_files,
)
from submission_builders import FEATUREBOOK
from werkzeug.serving import make_server

from featurebook.gradebook.output_directory import OutputDirectory
from featurebook.manual_grading.routes import create_app
from featurebook.manual_grading.service import ManualGradingService

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
TRIED, REASON, CLEAR = "Says what was tried", "Gives a reason", "Is clear"
ESSAY_URL = "/question/project/q3"
COLUMN = "Project (8)"
CSV_PATH = Path("out/adjustments.csv")
QUESTIONS_PATH = "autograder/project/questions.py"


def build_project(**answers):
    return build_notebook(*(ANSWERS | answers).values())


FILES = {
    "ann_101_901_hw.ipynb": build_project(),
    "ann_101_902_draft.ipynb": build_project(q1="def triple(x): return 0", q4=""),
    "ann_101_903_notes.html": MARKUP,
    "bo_102_904_hw.ipynb": build_project(
        q1=f"def triple(x): return 12  # {MARKUP}",
        q2="def guess(x): return [[x + 6]]",
        q3=f"essay = 'Here are some words about it. {MARKUP}'",
    ),
    "cy_103_905_hw.ipynb": build_project(q2="def guess(x): return [[x]]"),
    "di_104_906_hw.ipynb": DAMAGED,
}
EXPORT = "Student,ID,Section,Project (8)\nPoints Possible,,,9\n" + "".join(
    f"{name},{101 + index},S,\n" for index, name in enumerate(["Ann", "Bo", "Cy", "Di", "Ed"])
)


@pytest.fixture(scope="module")
def graded_files():
    return {}


def create_service():
    return ManualGradingService(OutputDirectory(Path("out").resolve()))


@pytest.fixture
def client(grade, graded_files):
    """Return a test client for the grading app, using a per-test copy of the graded class."""
    write_files(".", PROJECT_FILES | {"export.csv": EXPORT})
    write_files("in", FILES)
    if not graded_files:
        run = grade("in", "--gradebook", "export.csv")
        assert run.exit_code == 0, run.output
        graded_files |= read_files("out")
    write_files("out", graded_files)
    return create_app(create_service(), token=None).test_client()


def get_grade_key(student_id):
    with create_service().open_session() as session:
        grades = session.grades.values()
        return next(g.url_key for g in grades if student_id in [m.display_id for m in g.members])


def list_saved_adjustments():
    with create_service().open_session() as session:
        return [
            (a.student_label, a.subject, a.points, a.reason) for a in session.adjustments.values()
        ]


def save_score(client, student_id, question_id="q3", **fields):
    url, key = f"/question/project/{question_id}/scores", get_grade_key(student_id)
    version = client.get(url).json["answers"][key]["version"]
    body = {"key": key, "version": version, "earned": [], "points": None, "reason": ""}
    return client.post(url, json=body | fields).json


def set_item_points(client, item, points):
    return client.post(f"{ESSAY_URL}/scores", json={"rubricItem": item, "points": points}).json


def load_page(client, url):
    return BeautifulSoup(client.get(url).text, "html.parser")


def submit_form(client, url, selector, **fields):
    form = load_page(client, url).select_one(selector)
    hidden = {field["name"]: field["value"] for field in form.select("[type=hidden]")}
    return client.post(url, data=hidden | fields, follow_redirects=True)


def submit_student_form(client, student_id, subject, **fields):
    return submit_form(
        client, f"/student/{get_grade_key(student_id)}", f"#form-{subject}", **fields
    )


def test_pending_score_is_shown_but_not_uploaded(client, grade):
    run = grade()
    expected = {"status": "waiting", "score": "", "q2": "2", "q3": "waiting", "score_so_far": "4"}
    assert run.get_row("101").items() >= expected.items()
    assert run.read_upload(COLUMN) == {}
    assert run.warnings["needs_manual_grade"][0] == "Ann: q3, q4"
    page = run.read_feedback("101")
    assert "4 of 9 points so far" in page and "q3: Your choices not graded yet, out of 3" in page
    assert "✗" not in page and "Hidden case" not in page


def test_feedback_reports_blank_written_answer(client, grade):
    run = grade(write_files("late", {"ed_105_950_hw.ipynb": build_project(q3="essay = ''")}))
    page = run.read_feedback("105")
    assert "Left blank: q3. Needs manual grading: q4." in page and "Your choices blank" in page


def test_measurements_appear_in_feedback_and_report(client, grade):
    run = grade()
    assert "On the hidden data, your error is 6." in run.read_feedback("102")
    rungs = [row.get_text("|", strip=True) for row in run.report.select(".rungs tbody tr")]
    assert rungs == ["Rung 2, at 4|2|0 to 1", "Rung 1, at 8|1|6", "None|0"]
    assert run.warnings["too_good"] == ["Cy: q2: error 0."]


def test_changing_item_points_updates_every_score_with_that_item(client, grade):
    save_score(client, "101", earned=[TRIED, REASON], reason="=Say more")
    save_score(client, "102", earned=[REASON])
    save_score(client, "103", points=2.5)
    save_score(client, "101", "q4", earned=["Has labels"])
    state = set_item_points(client, REASON, "0,5")
    assert state["comments"] == ["=Say more"] and "sum to 2.5" in state["rubricWarning"]
    assert len(grade().warnings["rubric_sum"]) == 1
    assert not set_item_points(client, CLEAR, "1.5")["rubricWarning"]
    save_score(client, "103", earned=[CLEAR])
    run = grade("in")
    assert [row["q3"] for row in run.rows] == ["1.5", "0.5", "1.5", ""]
    assert run.read_upload(COLUMN) == {"101": "7.50"}
    assert (
        f"Earned 1: {TRIED} Earned 0.5: {REASON} Not earned: {CLEAR} =Say more"
        in run.read_feedback("101")
    )
    assert run.warnings.keys().isdisjoint({"stale_adjustment", "rubric_sum"})


def test_comment_alone_is_not_a_score(client, grade):
    save_score(client, "101", reason="Come back to this")
    assert grade().get_row("101")["q3"] == "waiting"
    save_score(client, "101")
    assert list_saved_adjustments() == []


def test_concurrent_saves_are_preserved_and_conflict_is_rejected(client):
    write_files("out", {"adjustments.csv": "student;question;points;reason\n104;override;1,5;Oral"})
    old_version = client.get(f"{ESSAY_URL}/scores").json["answers"][get_grade_key("101")]["version"]
    answers = [(id_, question) for id_ in ("101", "102", "103") for question in ("q3", "q4")]
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(
            lambda a: save_score(client.application.test_client(), *a, points=1), answers
        )
    assert [reply["error"] for reply in replies] == [""] * 6
    reply = save_score(client, "101", points=3, version=old_version)
    assert (
        "changed elsewhere" in reply["error"]
        and reply["answers"][get_grade_key("101")]["points"] == 1
    )
    assert len(list_saved_adjustments()) == 7


def test_outdated_spreadsheet_cannot_delete_or_revert_scores(client, grade):
    save_score(client, "101", points=1)
    save_score(client, "103", points=1)
    grade()
    left_open = CSV_PATH.read_text()
    save_score(client, "101", points=2)
    save_score(client, "102", points=2, reason="Good")
    save_score(client, "103")
    grade()
    CSV_PATH.write_text(f"{left_open}102,total,-1,Late\n")
    assert [row["q3"] for row in grade().rows] == ["2", "2", "waiting", ""]
    assert ("102", "total", -1, "Late") in list_saved_adjustments()
    CSV_PATH.write_text(left_open.replace("101,q3,1", "101,q3,3"))
    assert "was changed in `featurebook mark`" in grade().output
    CSV_PATH.write_text("student,question,points,reason\n")
    assert [row["q3"] for row in grade().rows] == ["2", "2", "waiting", ""]
    CSV_PATH.write_text(re.sub(r"(?m)^101,q3.*\n", "", CSV_PATH.read_text()))
    assert [row["q3"] for row in grade().rows] == ["waiting", "2", "waiting", ""]


def test_resubmitted_answer_needs_manual_grading_again(client, grade):
    save_score(client, "101", earned=[TRIED, REASON, CLEAR])
    save_score(client, "101", "q4", points=2)
    assert grade().read_upload(COLUMN) == {"101": "9.00"}
    run = grade(
        write_files("new", {"ann_101_950_hw.ipynb": build_project(q3="essay = 'No idea.'")})
    )
    assert run.warnings["stale_adjustment"] == ["Ann: q3 3"] and run.read_upload(COLUMN) == {}
    assert (run.get_row("101")["q3"], run.get_row("101")["q4"]) == ("waiting", "2")
    assert "Ann: q3" in load_page(client, "/").select_one("#review").text
    assert not save_score(client, "101", isConfirmation=True)["answers"][get_grade_key("101")][
        "isStale"
    ]
    assert grade().read_upload(COLUMN) == {"101": "9.00"}


def test_reworded_rubric_item_keeps_points(client, grade):
    save_score(client, "101", earned=[TRIED, REASON])
    replace_in_file(QUESTIONS_PATH, REASON, "Gives a good reason")
    assert grade("in").get_row("101")["q3"] == "2"
    save_score(client, "101", earned=[TRIED, REASON], points=2, reason="Well put")
    assert grade().get_row("101")["q3"] == "2"


def test_stale_score_is_confirmed_on_student_page(client, grade):
    save_score(client, "101", points=2)
    replace_in_file(QUESTIONS_PATH, f'Criterion("{CLEAR}")', f'Criterion("{CLEAR}", 0.5)')
    assert grade("in").get_row("101")["q3"] == "waiting"
    submit_form(client, f"/student/{get_grade_key('101')}", "form:has([name=confirm])", confirm="")
    assert grade().get_row("101")["q3"] == "2"


def test_group_is_graded_once_though_a_member_has_own_total(grade):
    write_files(".", PROJECT_FILES)
    grade(write_files("in", build_gradescope_files((100, build_project(), "ann bo"))))
    write_files(
        "out", {"adjustments.csv": "student,question,points,reason\nann,total,-1,\nbo,total,-2,"}
    )
    client = create_app(create_service(), token=None).test_client()
    [key] = client.get(f"{ESSAY_URL}/scores").json["answers"]
    save_score(client, "ann" if key == get_grade_key("ann") else "bo", points=3)
    assert [row["q3"] for row in grade().rows] == ["3", "3"]


def test_evidence_is_shown_to_staff_and_only_reason_to_student(client, grade):
    shutil.rmtree("in")
    code, evidence = load_page(client, f"/student/{get_grade_key('102')}").select(
        "#question-q1 .pair > div"
    )
    assert "return 12" in code.text and "essay" not in code.text
    assert re.search(r"7919.*(23757.*12|12.*23757)", evidence.text, re.DOTALL)
    assert (
        submit_student_form(client, "102", "q1", points="1,5", reason="Nearly").status_code == 200
    )
    assert "not a number" in submit_student_form(client, "102", "q2", points="two").text
    assert "To take points off" in submit_student_form(client, "102", "q2", points="-1").text
    assert list_saved_adjustments() == [("102", "q1", 1.5, "Nearly")]
    assert "Nearly" in grade().read_feedback("102")
    for page in read_files("out/feedback").values():
        assert not re.search(rb"7919|23757|better than expected|same as", page)


def test_totals_accumulate_and_each_has_its_own_undo(client, grade):
    submit_student_form(client, "102", "total", points="-2", reason="Late")
    submit_student_form(client, "102", "total", points="+1", reason="Bonus")
    assert grade().get_row("102")["score_so_far"] == "0"
    url = f"/student/{get_grade_key('102')}"
    buttons = load_page(client, url).select("[name=undo]")
    assert [button["aria-label"] for button in buttons] == ["Undo total -2", "Undo total +1"]
    for _ in range(2):
        assert client.post(url, data={"undo": buttons[0]["value"]}).status_code == 303
    assert list_saved_adjustments() == [("102", "total", 1, "Bonus")]


@pytest.mark.parametrize("subject", ["q1", "total", "override"])
def test_repeated_request_is_saved_once(client, subject):
    url = f"/student/{get_grade_key('102')}"
    version = load_page(client, url).select_one(f"#form-{subject} [name=version]")["value"]
    form = {"subject": subject, "version": version, "points": "1", "reason": "2"}
    assert [client.post(url, data=form).status_code for _ in range(2)] == [303, 303]
    assert client.post(url, data=form | {"points": "2"}).status_code == 409
    assert list_saved_adjustments() == [("102", subject, 1, "2")]


def test_student_without_submission_gets_override_and_class_bonus(client, grade):
    link = load_page(client, "/").find("a", string="Ed")["href"]
    submit_form(client, "/", "#class-form-1", points="1", reason="Typo in q2")
    assert grade().warnings["missing"] == ["Ed (105)"]
    submit_form(client, link, "#form-override", points="7", reason="On paper")
    run = grade()
    assert run.read_upload(COLUMN) == {"105": "8.00"} and run.get_row("104")["status"] == "rejected"
    client.post("/", data={"undo": load_page(client, "/").select_one("[name=undo]")["value"]})
    assert grade().read_upload(COLUMN) == {"105": "7.00"}


def test_other_file_can_be_read_and_chosen(client, grade):
    page = load_page(client, f"/student/{get_grade_key('101')}")
    notes_url = page.find("a", string="notes.html")["href"]
    assert load_page(client, notes_url).pre.text == MARKUP
    with client.get(f"{notes_url}?download") as download:
        assert download.mimetype == "application/octet-stream" and download.text == MARKUP
    for name, score in (("draft", "0"), ("hw", "2")):
        label = page.select_one(f"[name=file][value^={name}]")["value"]
        submit_student_form(client, "101", "file", file=label)
        assert grade().get_row("101")["q1"] == score


def test_names_are_hidden_by_default(client):
    assert not re.search(r"\b(ann|bo|cy|10[123])\b", client.get(ESSAY_URL).text, re.IGNORECASE)
    assert "<bdi>Ann</bdi>" in client.get(f"{ESSAY_URL}?names").text


def test_untrusted_host_and_origin_are_rejected(client):
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    body, headers = {"rubricItem": CLEAR, "points": 9}, {"Origin": "https://other.example"}
    assert client.post(f"{ESSAY_URL}/scores", json=body, headers=headers).status_code == 403


def test_invalid_csv_is_reported_and_left_unchanged(client):
    content = "student,question,points,reason\nnobody,q1,1,"
    CSV_PATH.write_text(content)
    assert "Row 2 (nobody, q1)" in client.get("/").text
    assert "Row 2 (nobody, q1)" in save_score(client, "101", points=1)["exportError"]
    assert CSV_PATH.read_text() == content and list_saved_adjustments() == [("101", "q3", 1, "")]


def test_every_route_requires_token(client):
    client = create_app(create_service(), token="secret").test_client()
    for rule in client.application.url_map.iter_rules():
        url = re.sub("<[^>]*>", "x", rule.rule)
        for method in rule.methods & {"GET", "POST"}:
            assert client.open(f"{url}?token=wröng", method=method).status_code == 403
    response = client.get(f"{ESSAY_URL}?token=secret&names=")
    assert (
        response.location == f"{ESSAY_URL}?names=" and "HttpOnly" in response.headers["Set-Cookie"]
    )
    assert client.get("/").status_code == 200


@pytest.fixture
def server(client):
    """Serve the manual grading app on loopback in a background thread."""
    server = make_server("127.0.0.1", 0, client.application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    server.url = f"http://127.0.0.1:{server.port}"
    yield server
    server.shutdown()
    server.server_close()


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_text("Saved.", timeout=30_000)


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (375, "dark")])
def test_pages_are_accessible_responsive_and_escaped(client, server, browser, width, scheme):
    save_score(client, "101", earned=[TRIED], reason=MARKUP)
    submit_student_form(client, "102", "total", points="-1", reason=MARKUP)
    urls = ["/", f"{ESSAY_URL}#{get_grade_key('102')}", "/question/project/q4"]
    urls += [f"/{read_csv_rows('out/grades.csv')[0]['feedback']}"]
    urls += [f"/student/{get_grade_key(id_)}" for id_ in ("101", "102")]
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        for url in urls:
            page.goto(server.url + url)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.locator("[onerror], script:not([src])").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            audit = Axe().run(page)
            assert not audit.violations_count, audit.generate_report()
    assert not errors


def test_question_page_shows_current_score_after_conflict(client, server, browser):
    with browser.new_page() as page:
        page.goto(f"{server.url}{ESSAY_URL}#{get_grade_key('101')}")
        wait_until_saved(page)
        save_score(client, "101", points=2.5)
        page.keyboard.press("1")
        expect(page.get_by_role("alert")).to_contain_text("was not saved")
        expect(page.locator("#score")).to_have_text("2.5 of 3 points")
        page.keyboard.press("1")
        wait_until_saved(page)
    assert list_saved_adjustments() == [("101", "q3", 1, "")]


def test_full_score_key_is_consistent_after_item_points_change(server, browser):
    with browser.new_page() as page:
        page.goto(server.url + ESSAY_URL)
        page.keyboard.press("f")
        page.locator("#rubric [inputmode]").first.fill("0.5")
        page.keyboard.press("Enter")
        expect(page.locator("#rubric-warning")).to_contain_text("sum to 2.5")
        page.keyboard.press("f")
        wait_until_saved(page)
    assert [points for _, _, points, _ in list_saved_adjustments()] == [2.5, 2.5]


def test_question_page_validates_points_and_keeps_clicked_comment(client, server, browser):
    save_score(client, "103", points=1, reason="Say why")
    with browser.new_page() as page:
        page.goto(f"{server.url}{ESSAY_URL}#{get_grade_key('101')}")
        page.keyboard.type("p45\n")
        expect(page.get_by_role("alert")).to_contain_text("45 is above the maximum of 3")
        page.keyboard.type("p2,5\n")
        page.get_by_role("button", name="Say why").click()
        page.keyboard.press("Enter")
        wait_until_saved(page)
        assert page.url.endswith(get_grade_key("102"))
    assert list_saved_adjustments()[1:] == [("101", "q3", 2.5, "Say why")]


def test_keys_stop_advancing_while_server_is_unreachable(server, browser):
    with browser.new_page() as page:
        page.goto(server.url + ESSAY_URL)
        page.route("**/scores", lambda route: route.abort())
        page.keyboard.press("f")
        expect(page.get_by_role("alert")).to_contain_text("Answer 1 was not saved")
        page.keyboard.type("fj")
        expect(page.locator("article:not([hidden]) h2")).to_have_text("Answer 1 of 3")
        expect(page.locator("#count")).to_have_text("3 of 3 left to grade.")


def test_figure_opens_at_full_size(server, browser):
    with browser.new_page() as page:
        page.goto(f"{server.url}/question/project/q4")
        with page.expect_popup() as popup:
            page.locator("article:not([hidden]) img").click()
        assert popup.value.url.endswith("/q4.png")


def test_student_page_keeps_other_edits_and_saves_double_click_once(server, browser):
    with browser.new_page() as page:
        page.goto(f"{server.url}/student/{get_grade_key('102')}")
        for subject, points in {"q1": "45", "q2": "1,5", "total": "-1"}.items():
            page.locator(f"#form-{subject} [name=points]").fill(points)
            page.locator(f"#form-{subject} [name=reason]").fill("Regraded")
        page.locator("#form-total button").dblclick()
        expect(page.locator("#form-total [role=status]")).to_have_text("Saved.")
        page.locator("#form-q1 button").click()
        expect(page.locator("#form-q1 [role=status]")).to_contain_text("above the maximum of 2")
        page.locator("#form-q2 button").click()
        expect(page.locator("#form-q2 [role=status]")).to_have_text("Saved.")
        page.locator("#form-q1").get_by_label("Extra credit").check()
        page.locator("#form-q1 button").click()
        expect(page.locator("#summary strong")).to_have_text("45.5 of 9")
    assert [row[1:3] for row in list_saved_adjustments()] == [
        ("total", -1),
        ("q2", 1.5),
        ("q1", 45),
    ]


def test_zero_key_keeps_automatic_points(grade, browser):
    replace_in_file(
        "autograder/doubling/questions.py", "[Number(", "[Number('one', 'Again.'), Number("
    )
    replace_in_file(
        "autograder/doubling/solution.py", "double_ten = 20", "double_ten = 20\none = 1"
    )
    cells = "def double(x): return 2 * x", "one = 1\ndouble_ten = 7\n1 / 0\ndouble_ten = 20"
    assert grade(write_files("in", {"a.ipynb": build_notebook(*cells)})).get_scores() == {
        "a.ipynb": "waiting"
    }
    with run_mark_command() as url, browser.new_page() as page:
        page.goto(url)
        page.locator(".queues a").click()
        expect(page.locator("#score")).to_contain_text("The tests gave 1 of 3")
        page.get_by_role("button", name="No more points").click()
        expect(page.locator("#score")).to_have_text("1 of 3 points")
        deadline = time.monotonic() + 60
        while not read_csv_rows("out/grades.csv")[0]["score"] and time.monotonic() < deadline:
            time.sleep(0.1)
    assert read_csv_rows("out/grades.csv")[0]["score"] == "3"


@contextlib.contextmanager
def run_mark_command():
    """Yield the printed link of a `featurebook mark` process, which is killed afterwards."""
    command = [FEATUREBOOK, "mark", "--out", "out", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


def press_tab_until(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}.")


def test_keyboard_scores_for_400_students_persist_after_kill(client, browser, grade):
    enlarge_class(Path("out"), 400)
    with run_mark_command() as url, browser.new_page() as page:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            opener.open(url.partition("?")[0])
        page.goto(url)
        press_tab_until(page, ".queues a")
        page.keyboard.press("Enter")
        expect(page.locator("#count")).to_have_text("300 of 300 left to grade.")
        page.keyboard.type("f0-2s1\ncWhy that?\n3\nqp2.5\n\nq")
        press_tab_until(page, "#rubric [inputmode]")
        page.keyboard.type("0.5\n")
        wait_until_saved(page)
        expect(page.locator("#count")).to_have_text("293 of 300 left to grade.")
        expected = [(points, "") for points in (2.5, 0, 1.5, 1.5, 0.5)]
        expected += [(points, "Why that?") for points in (1, 2.5, None)]
        assert sorted((row[2:] for row in list_saved_adjustments()), key=repr) == sorted(
            ((None if p is None else float(p), reason) for p, reason in expected), key=repr
        )

        page.goto(url)
        press_tab_until(page, "[type=search]")
        page.keyboard.type("bo 102\n")
        expect(page.locator("h1")).to_have_text("Bo")
        press_tab_until(page, "#form-q1 [name=points]")
        for text in ("2", "Regraded"):
            page.keyboard.type(text)
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#form-q1 [role=status]")).to_have_text("Saved.", timeout=30_000)
    run = grade()
    assert len(run.rows) == 400 and run.get_row("102")["q1"] == "2"
    assert sum(row["q3"] not in ("", "waiting") for row in run.rows) == 7
