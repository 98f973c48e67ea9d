"""Pushes only the built site to the course's public repository."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from featurebook.book.build import build_site
from featurebook.book.repository import GITHUB_HOST, PAGES_BRANCH, get_remote_url, parse_remote_url
from featurebook.course.layout import Course
from featurebook.course.settings import read_settings
from featurebook.errors import UserError

# A shorter seed, such as 2027, is likely to occur on the site by chance.
MIN_DETECTABLE_SEED_LENGTH = 8
# The commits are generated, so they need no user identity or signing key.
GIT_CONFIG_OPTIONS = (
    *("-c", "user.name=featurebook"),
    *("-c", "user.email="),
    *("-c", "commit.gpgsign=false"),
    *("-c", "core.autocrlf=false"),
)


def publish_site(course: Course, *, use_https: bool = False) -> bool:
    """Build the site and push it as one commit. Return False if the site was unchanged.

    With `use_https`, an SSH `public_repository` is replaced by its HTTPS equivalent.
    """
    remote_url = _resolve_push_url(course, use_https=use_https)
    _require_public_site_url(course)
    # A separate repository, so that no commit of the private course can become a parent.
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_tree = Path(temporary_directory)
        _run_git(work_tree, "init")
        _fetch_published_history(work_tree, remote_url)
        _copy_site(build_site(course, course.root), work_tree)
        _run_git(work_tree, "add", "--all", "--force")
        if not _run_git(work_tree, "status", "--porcelain"):
            return False
        _reject_private_content(course, work_tree)
        _run_git(work_tree, "commit", "--message", "Publish the site")
        _run_git(work_tree, "push", "--", remote_url, f"HEAD:refs/heads/{PAGES_BRANCH}")
    return True


def _resolve_push_url(course: Course, *, use_https: bool) -> str:
    remote_url = get_remote_url(course)
    if not remote_url:
        raise UserError(
            "`public_repository` is not set. Create an empty public repository, and add its URL "
            "to _config.yml:\ncourse:\n  public_repository: https://github.com/OWNER/NAME"
        )
    if (course.root / remote_url).exists():
        return str((course.root / remote_url).resolve())
    if use_https and (repository := parse_remote_url(remote_url)):
        return repository.https_url
    return remote_url


def _require_public_site_url(course: Course) -> None:
    if not course.is_unpublished:
        return
    suggested_url = "the site's public URL"
    repository = parse_remote_url(get_remote_url(course))
    if repository and repository.host == GITHUB_HOST:
        owner = repository.path.partition("/")[0]
        suggested_url = f"https://{owner}.github.io/{repository.name}/"
    raise UserError(
        f"The notebooks would link to {course.base_url}, which only this computer can open. "
        f"Set `url` under `course` in _config.yml to {suggested_url} and try again."
    )


def _fetch_published_history(work_tree: Path, remote_url: str) -> None:
    """Point HEAD at the last published commit, since nbgitpuller needs an unrewritten history."""
    if not _run_git(work_tree, "ls-remote", "--heads", "--", remote_url):
        return
    refspec = "refs/heads/*:refs/remotes/public/*"
    _run_git(work_tree, "fetch", "--depth=1", "--", remote_url, refspec)
    for ref in _run_git(work_tree, "for-each-ref", "--format=%(refname)", "refs/remotes").split():
        if _run_git(work_tree, "ls-tree", ref, "autograder"):
            raise UserError(
                f"{remote_url} contains a course's autograder directory, so it must stay private. "
                "Create a second, empty repository, and set `public_repository` in _config.yml "
                "to its URL."
            )
        if ref == f"refs/remotes/public/{PAGES_BRANCH}":
            _run_git(work_tree, "update-ref", "HEAD", ref)


def _copy_site(site_directory: Path, work_tree: Path) -> None:
    ignore = shutil.ignore_patterns(".git")
    shutil.copytree(site_directory, work_tree, ignore=ignore, dirs_exist_ok=True)
    # Binder reads environment.yml from the repository root.
    shutil.copy(work_tree / "downloads/environment.yml", work_tree)
    # Without this file, GitHub Pages omits directories such as _static.
    (work_tree / ".nojekyll").touch()


def _reject_private_content(course: Course, work_tree: Path) -> None:
    """Raise UserError if a staged file is a copy of an autograder file or contains the seed.

    A download link in a page, or `html_extra_path`, can copy any file into the site.
    """
    private_paths_by_content = {
        path.read_bytes().strip(): path.relative_to(course.root)
        for path in (course.root / "autograder").rglob("*")
        if path.is_file()
    }
    seed = read_settings(course).seed
    for staged_path in _run_git(work_tree, "ls-files", "-z").split("\0")[:-1]:
        content = (work_tree / staged_path).read_bytes().strip()
        if content and content in private_paths_by_content:
            description = f"a copy of {private_paths_by_content[content]}"
        elif _has_seed_token(content, seed):
            description = "the private seed"
        else:
            continue
        raise UserError(
            f"Nothing was published: the site's {staged_path} contains {description}. Remove the "
            "link or setting that adds it, delete _build and try again."
        )


def _has_seed_token(content: bytes, seed: str) -> bool:
    # The substring test is a fast path that skips the regular expression for most files.
    if len(seed) < MIN_DETECTABLE_SEED_LENGTH or seed.encode() not in content:
        return False
    return bool(re.search(rb"(?<![\w.])%b(?!\w)" % re.escape(seed.encode()), content))


def _run_git(work_tree: Path, *arguments: str) -> str:
    command = ["git", *GIT_CONFIG_OPTIONS, *arguments]
    try:
        process = subprocess.run(command, cwd=work_tree, capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise UserError("`publish` requires Git. Install it and try again.") from None
    if process.returncode:
        raise UserError(
            f"Nothing was published: `git {arguments[0]}` failed. Check that the repository "
            f"exists and that you can push to it.\n{process.stderr.strip()}"
        )
    return process.stdout
