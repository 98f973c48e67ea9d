"""`featurebook publish` against a local bare repository, and the notebook launch links."""

import os
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
import yaml
from published import extract_all_text
from submission_builders import ROOT, get_sources, run_featurebook
from tiny_book import create_tiny_course, edit_course_file, write_course_file

from featurebook.book.launch_links import build_launch_links
from featurebook.book.publishing import publish_site
from featurebook.course.compiler import build_questions
from featurebook.course.layout import Course
from featurebook.course.settings import read_settings

SITE_URL = "https://example.edu/course/"
WORKFLOW = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())
# The first major version of each action whose action.yml, or nested action, uses Node 24.
FIRST_NODE_24_VERSIONS = {
    "actions/checkout": 5,
    "actions/setup-python": 6,
    "actions/configure-pages": 6,
    "actions/upload-pages-artifact": 5,
    "actions/deploy-pages": 5,
}


def run_git(directory, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.edu"]
    return subprocess.check_output(["git", "-C", directory, *identity, *arguments])


def commit_all_files(directory):
    run_git(directory, "init", "--quiet")
    run_git(directory, "add", ".")
    run_git(directory, "commit", "--quiet", "--message", "A private history")


def read_all_objects(repository):
    """Return the content of every Git object, reachable or not."""
    listing = run_git(repository, "cat-file", "--batch-all-objects", "--batch-check").decode()
    objects = (line.split() for line in listing.splitlines())
    return [run_git(repository, "cat-file", kind, object_id) for object_id, kind, _ in objects]


def configure_publishing(course, remote_url, site_url=SITE_URL):
    old_setting = "  url: http://127.0.0.1:8000/"
    new_settings = f"  url: {site_url}\n  public_repository: {remote_url}"
    edit_course_file(course, "_config.yml", old_setting, new_settings)


def get_workflow_steps():
    return [step for job in WORKFLOW["jobs"].values() for step in job["steps"]]


@pytest.fixture
def remote(tmp_path):
    run_git(tmp_path, "init", "--quiet", "--bare", "public.git")
    return tmp_path / "public.git"


def test_commits_contain_no_solution_hidden_case_test_row_or_seed(site, remote):
    course = Course(ROOT)
    # Update the config in memory, because editing _config.yml would invalidate the built site.
    course.config.update(url=SITE_URL, public_repository=str(remote))
    assert publish_site(course)

    published = run_git(remote, "ls-tree", "-r", "--name-only", "gh-pages").decode().splitlines()
    built = [path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()]
    assert sorted(published) == sorted([*built, ".nojekyll", "environment.yml"])
    text = extract_all_text(read_all_objects(remote))
    lines = set(text.splitlines())
    training_rows, test_rows = (
        (ROOT / name).read_text().splitlines()[1:]
        for name in ("data/bikeshare.csv", "autograder/bikeshare/held_back.csv")
    )
    assert lines.issuperset(training_rows), "The setup cell payloads were not extracted."
    assert lines.isdisjoint(test_rows)
    secrets = {read_settings(course).seed, *(row[:11] for row in test_rows)}
    for assignment in map(get_sources, course.assignments):
        answers = "\n".join(assignment.solution.values())
        secrets |= set(re.findall(r"(?m)^q\d\w* = [^(\[{\n]+$|(?<=^    )return .{25,}", answers))
        for question in build_questions(course, assignment):
            secrets |= {case.hint for case in question.cases if case.hidden and case.hint}
    assert [secret for secret in secrets if secret in text] == []


def test_each_change_adds_one_commit_and_private_content_is_rejected(tmp_path, remote):
    course = create_tiny_course(tmp_path)
    configure_publishing(course, "../public.git")
    edit_course_file(course, "_toc.yml", "- file: chapters/two\n", "")
    commit_all_files(course.root)

    def assert_publish_result(message, commit_count):
        process = run_featurebook("publish", cwd=course.root)
        assert message in process.stdout + process.stderr
        assert run_git(remote, "log", "--all", "--format=%s").count(b"\n") == commit_count

    assert_publish_result(f"Published {SITE_URL}", commit_count=1)
    assert_publish_result("Nothing has changed", commit_count=1)
    write_course_file(course, "_build/html/notes.txt", "answer = 1")
    assert_publish_result("a copy of autograder", commit_count=1)
    write_course_file(course, "_build/html/notes.txt", "a private phrase")
    assert_publish_result("private seed", commit_count=1)
    write_course_file(course, "_build/html/notes.txt", "Week 2")
    assert_publish_result("Published", commit_count=2)
    small_objects = [content for content in read_all_objects(remote) if len(content) < 500]
    assert not re.search("private|answer = 1", extract_all_text(small_objects))


def test_workflow_pushes_ssh_repository_over_https(tmp_path, remote):
    course = create_tiny_course(tmp_path)
    configure_publishing(course, "git@github.com:owner/public.git")
    write_course_file(course, "_toc.yml", "format: jb-book\nroot: index\n")
    (course.root / ".venv").symlink_to(sys.prefix)
    (step,) = [step for step in get_workflow_steps() if "gh auth" in step.get("run", "")]
    # The mock `gh` maps only HTTPS URLs to the local remote, because the real `gh` authenticates
    # only HTTPS. GIT_ALLOW_PROTOCOL prevents any network connection.
    mock_gh = f"gh() {{ git config --global url.{tmp_path}/.insteadOf https://github.com/owner/; }}"
    environment = os.environ | {
        "GH_TOKEN": "unused",
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
    }
    command = ["bash", "-ec", f"{mock_gh}\n{step['run']}"]
    subprocess.run(command, cwd=course.root, env=environment, check=True)
    assert b"index.html" in run_git(remote, "ls-tree", "gh-pages")


def test_workflow_actions_run_on_node_24():
    for step in get_workflow_steps():
        if "uses" in step:
            action, major_version = step["uses"].split("@v")
            assert int(major_version) >= FIRST_NODE_24_VERSIONS[action], action


@pytest.mark.parametrize(
    ("remote_url", "site_url", "message"),
    [
        ("", SITE_URL, "public_repository: https://github.com/OWNER/NAME"),
        ("../public.git", "http://localhost:8000/", "Set `url` under `course`"),
        ("../missing.git", SITE_URL, "Check that the repository exists"),
        (".", SITE_URL, "must stay private"),
    ],
)
def test_invalid_setting_is_reported_before_building(tmp_path, remote_url, site_url, message):
    course = create_tiny_course(tmp_path)
    configure_publishing(course, remote_url, site_url)
    commit_all_files(course.root)
    process = run_featurebook("publish", cwd=course.root)
    assert process.returncode == 1
    assert message in process.stderr
    assert not (course.root / "_build").exists()


@pytest.mark.parametrize(
    "remote_url",
    [
        "https://github.com/ann/stats",
        "https://github.com/ann/stats.git/",
        "git@github.com:ann/stats.git",
        "ssh://git@github.com/ann/stats.git",
        "ssh://git@ssh.github.com:443/ann/stats.git",
    ],
)
def test_launch_links_match_jupyter_book_theme_formats(tmp_path, remote_url):
    course = create_tiny_course(tmp_path)
    configure_publishing(course, remote_url)
    edit_course_file(course, "_config.yml", "# launch_buttons:", "launch_buttons:")
    edit_course_file(course, "_config.yml", "#   jupyterhub", "  jupyterhub")
    edit_course_file(course, "_config.yml", "#   binderhub", "  binderhub")
    links = build_launch_links(course, "downloads/a.ipynb")
    assert {service: unquote(link) for service, link in links.items()} == {
        "Colab": "https://colab.research.google.com/github/ann/stats/blob/gh-pages/downloads/a.ipynb",
        "JupyterHub": "https://hub.example.edu/hub/user-redirect/git-pull"
        "?repo=https://github.com/ann/stats&urlpath=lab/tree/stats/downloads/a.ipynb&branch=gh-pages",
        "Binder": "https://mybinder.org/v2/gh/ann/stats/gh-pages?urlpath=lab/tree/downloads/a.ipynb",
    }
