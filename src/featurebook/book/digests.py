"""Computes digests of the site's inputs. An output is rebuilt when its digest changes."""

import json
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from featurebook.course.layout import Course, read_yaml
from featurebook.digest import compute_digest

PACKAGE_DIRECTORY = Path(__file__).parent.parent


def compute_execution_digest(course: Course) -> str:
    """Digest the packages, data files and scripts that a cell's output can depend on."""
    installed_packages = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    input_paths = set(_list_files(course.root / "data", course.root / "chapters"))
    input_paths -= set(_list_files(course.root / "chapters/practice"))
    executor_paths = ("book/execution.py", "book/templates/view-3d.html")
    return compute_digest(
        *sorted(package.name for package in installed_packages),
        _digest_files(path for path in input_paths if path.suffix != ".md"),
        _digest_files(PACKAGE_DIRECTORY / path for path in executor_paths),
    )


def compute_shared_digest(course: Course) -> str:
    """Digest the inputs that all pages share: configuration, data and featurebook itself."""
    config_paths = [course.root / name for name in ("_config.yml", "_toc.yml", "_static")]
    config_paths += course.root.glob("autograder/*.*")
    file_digest = _digest_files(_list_files(PACKAGE_DIRECTORY, *config_paths))
    return compute_digest(compute_execution_digest(course), file_digest)


def compute_page_digest(course: Course, page: str) -> str:
    """Digest a page's source, its drills or tests, and the headings that those files link to."""
    is_assignment = page.startswith("exercises/")
    paths = _list_files(course.root / f"{page}.md")
    if is_assignment:
        paths += _list_files(course.root / "autograder" / Path(page).name)
    source = b"".join(path.read_bytes() for path in paths if path.suffix != ".csv")
    if b"{drill}" in source or b"{explorer}" in source:
        paths += _list_files(course.root / "chapters/practice")
    linked_headings = [
        f"{other_page}#{anchor} {title}"
        for other_page in _list_pages(course)
        for anchor, title in course.read_headings(other_page).items()
        if f"#{anchor}".encode() in source
    ]
    titles_digest = compute_titles_digest(course) if is_assignment else ""
    return compute_digest(_digest_files(paths), *linked_headings, titles_digest)


def compute_titles_digest(course: Course) -> str:
    """Digest the page titles, which appear in the navigation and in assignments' hints."""
    titles = {
        page: next(iter(course.read_headings(page).values()), "") for page in _list_pages(course)
    }
    return compute_digest(json.dumps(titles))


def compute_site_digest(course: Course) -> str:
    """Digest all site inputs except the dependencies that Sphinx discovers during a build."""
    paths = _list_files(course.root / "autograder", course.root / "chapters/practice")
    paths += [course.root / f"{page}.md" for page in _list_pages(course)]
    return compute_digest(compute_shared_digest(course), _digest_files(paths))


def get_stamp_path(site_directory: Path) -> Path:
    """Return the file in which a successful build records its input digests."""
    return site_directory.with_suffix(".digest")


def write_stamp(site_directory: Path, site_digest: str, dependency_paths: list[str]) -> None:
    """Record a successful build's digests. `dependency_paths` are inputs that Sphinx discovered."""
    stamp = {
        "site_digest": site_digest,
        "dependency_paths": dependency_paths,
        "dependency_digest": _digest_dependencies(dependency_paths),
    }
    get_stamp_path(site_directory).write_text(json.dumps(stamp))


def is_site_current(course: Course, site_directory: Path) -> bool:
    """Return whether the built site exists and none of its inputs has changed."""
    try:
        stamp = json.loads(get_stamp_path(site_directory).read_text())
    except (OSError, ValueError):
        return False
    return (
        isinstance(stamp, dict)
        and (site_directory / "index.html").exists()
        and stamp["site_digest"] == compute_site_digest(course)
        and stamp["dependency_digest"] == _digest_dependencies(stamp["dependency_paths"])
    )


def _list_pages(course: Course) -> list[str]:
    """Return the name, such as `chapters/rmse`, of every file in `include_patterns`."""
    patterns = read_yaml(course.root / "_config.yml")["sphinx"]["config"]["include_patterns"]
    paths = (path for pattern in patterns for path in course.root.glob(pattern))
    return sorted(path.relative_to(course.root).as_posix().removesuffix(".md") for path in paths)


def _digest_dependencies(dependency_paths: list[str]) -> str:
    return _digest_files(_list_files(*map(Path, dependency_paths)))


def _digest_files(paths: Iterable[Path]) -> str:
    # Hashes content, because an unzipped or restored file can have an mtime before the last build.
    return compute_digest(
        *(f"{path.resolve()} {compute_digest(path.read_bytes())}" for path in sorted(paths))
    )


def _list_files(*roots: Path) -> list[Path]:
    """List the files in `roots` recursively, excluding dotfiles and `__pycache__`."""
    return [
        path
        for root in roots
        for path in [root, *root.rglob("*")]
        if path.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts)
    ]
