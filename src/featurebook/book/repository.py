"""The course's public Git repository, which contains the published site."""

import re
from dataclasses import dataclass

from featurebook.course.layout import Course

# GitHub Pages serves this branch, which never contains a course's sources.
PAGES_BRANCH = "gh-pages"
GITHUB_HOST = "github.com"

# Matches https://host/path, ssh://git@host:22/path and the scp-like git@host:path.
_REMOTE_URL_PATTERN = re.compile(
    r"(?:(?P<scheme>https|ssh)://)?(?:[^@/]+@)?(?P<host>[\w-]+\.[\w.-]+)"
    r"(?(scheme)(?P<port>:\d+)?/|[:/]/?)(?P<path>.+?)(?:\.git)?/?"
)
# GitHub's host for SSH connections on port 443.
_GITHUB_SSH_HOST = "ssh.github.com"


@dataclass(frozen=True)
class HostedRepository:
    """A repository on a Git hosting service."""

    host: str
    path: str
    """The repository's path on `host`, such as `owner/name`."""

    @property
    def https_url(self) -> str:
        return f"https://{self.host}/{self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def get_remote_url(course: Course) -> str:
    """Return `course.public_repository` from `_config.yml`, or an empty string if it is unset."""
    return str(course.config.get("public_repository") or "")


def parse_remote_url(remote_url: str) -> HostedRepository | None:
    """Parse an HTTPS or SSH remote URL. Return None for any other remote, such as a local path."""
    match = _REMOTE_URL_PATTERN.fullmatch(remote_url)
    if not match:
        return None
    host = GITHUB_HOST if match["host"] == _GITHUB_SSH_HOST else match["host"]
    if match["scheme"] == "https" and match["port"]:
        host += match["port"]
    return HostedRepository(host=host, path=match["path"])
