"""Locates a course, reads its files and builds the URLs of its pages."""

import importlib.metadata
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from featurebook.errors import UserError

SAFE_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The C loader is 10x faster.


@dataclass(frozen=True)
class Course:
    """A course directory: `_config.yml`, `chapters/`, `exercises/`, `autograder/` and `data/`."""

    root: Path
    base_url_override: str = ""  # Replaces `course.url` from `_config.yml`.

    @property
    def is_installed(self) -> bool:
        """Whether this is the read-only copy that a wheel installed."""
        return self.root.match("share/featurebook")

    @property
    def is_fallback(self) -> bool:
        """Whether this course is the default because the working directory is outside `root`."""
        return not Path.cwd().is_relative_to(self.root)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The `course` section of `_config.yml`."""
        match read_yaml(self.root / "_config.yml"):
            case {"course": {"url": str(url)} as config} if re.match("https?://", url):
                return dict(config)
        raise UserError(
            f"{self.root / '_config.yml'} needs a `url` under `course`: the site's full URL, "
            "such as https://example.edu/course/."
        )

    @property
    def assignments(self) -> list[str]:
        """The names of the assignments, sorted."""
        return sorted(page.stem for page in self.root.glob("exercises/*.md"))

    def require_assignment(self, assignment: str) -> str:
        """Return `assignment`, or raise `UserError` if the course does not have it."""
        if assignment not in self.assignments:
            names = ", ".join(self.assignments)
            raise UserError(f"There is no assignment '{assignment}'. Choose one of {names}.")
        return assignment

    @property
    def base_url(self) -> str:
        """The site's URL, with a trailing slash."""
        return f"{(self.base_url_override or self.config['url']).rstrip('/')}/"

    @property
    def is_unpublished(self) -> bool:
        """Whether `course.url` in `_config.yml` is a loopback URL."""
        return urlsplit(self.config["url"]).hostname in ("127.0.0.1", "localhost")

    def get_page_url(self, page: str, anchor: str = "") -> str:
        """Return the URL of a page such as `chapters/rmse`, or of its section `anchor`."""
        url = f"{self.base_url}{page}.html"
        return f"{url}#{anchor}" if anchor else url

    def read_data_files(self, code: str) -> dict[str, str]:
        """Return, by file name, the text of each file in `data/` that `code` names in quotes."""
        return {
            path.name: read_text_file(path)
            for path in sorted(self.root.glob("data/*"))
            if f'"{path.name}"' in code or f"'{path.name}'" in code
        }

    def read_headings(self, page: str) -> dict[str, str]:
        """Return a page's headings by MyST slug, starting with its title."""
        from featurebook.course.myst import parse_headings  # Deferred to reduce startup time.

        headings = parse_headings(read_text_file(self.root / f"{page}.md"))
        return {heading.slug: heading.title for heading in headings}


def find_course() -> Course:
    """Return the course that contains the working directory, or else the bundled course."""
    for directory in (Path.cwd(), *Path.cwd().parents):
        if (directory / "_toc.yml").is_file() and (directory / "autograder").is_dir():
            return Course(directory)
    return get_bundled_course()


def get_bundled_course() -> Course:
    """Return the course that ships with featurebook.

    A wheel installs it outside site-packages, which students' code can read.
    """
    checkout = Path(__file__).resolve().parents[3]
    if (checkout / "_toc.yml").is_file():
        return Course(checkout)
    files = importlib.metadata.files("featurebook") or []
    toc = next(file for file in files if file.match("share/featurebook/_toc.yml"))
    return Course(Path(str(toc.locate())).resolve().parent)


def reject_conflict_markers(*paths: Path) -> None:
    """Raise `UserError` if any of `paths` has an unresolved merge conflict."""
    for path in paths:
        if re.search(rb"^<{7} ", path.read_bytes(), re.MULTILINE):
            raise UserError(
                f"{path} still has both versions of some lines, from an upgrade or a merge. "
                "Resolve the conflict, and delete the markers <<<<<<<, ======= and >>>>>>>."
            )


def read_text_file(path: Path) -> str:
    """Return the text of a course file. Raise `UserError` unless it is UTF-8."""
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"Cannot read {path}: line {line_number} is not UTF-8 text (byte "
            f"0x{error.object[error.start]:02x}). Save the file as UTF-8; in Excel, choose "
            '"CSV UTF-8".'
        ) from error


def read_yaml(path: Path) -> Any:
    """Return the contents of a YAML file. Raise `UserError` if it is missing or invalid."""
    try:
        reject_conflict_markers(path)
        return yaml.load(read_text_file(path), SAFE_LOADER)
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {path}: {error}") from error
