"""Three-way merge of one course file.

`base` is the file as the previous release wrote it, `local` is the instructor's copy, and
`upstream` is the new release's. None means that the file does not exist.
"""

import difflib
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from featurebook.errors import UserError

# Conflict marker labels for the local, base and upstream versions, in `git merge-file` order.
CONFLICT_LABELS = ("yours", "before the upgrade", "new in featurebook")
CONFLICT_END_MARKER = f"\n>>>>>>> {CONFLICT_LABELS[2]}".encode()
# Matches a diff3 conflict in which upstream only appended comments to locally edited lines.
APPENDED_COMMENTS_CONFLICT = re.compile(
    rb"(?m)^<{7} .*\n(?P<local>(?:(?!\|{7} ).*\n)*)\|{7} .*\n(?P<base>(?:(?!={7}\n).*\n)+)"
    rb"={7}\n(?P=base)(?P<comments>(?: +#.*\n)+)>{7} .*\n"
)
# `git merge-file` exits with the number of conflicts, up to this value.
MAX_CONFLICT_EXIT_CODE = 127


class MergeAction(Enum):
    """The upgrade action for a file. Each value is a heading in the upgrade summary."""

    UPDATED = "Updated"
    ADDED = "Added"
    REMOVED = "Removed, since you had not changed them"
    MERGED = "Merged with your changes"
    MIGRATED = "Rewritten for the new release's API"
    KEPT_DELETED = "Changed in the new release, but skipped, since you had deleted them"
    KEPT_OBSOLETE = "No longer used, but kept, since you had changed them"
    KEPT_BINARY = "Binary files changed on both sides, so yours are kept"


@dataclass(frozen=True)
class FileChange:
    """A file's content before and after an upgrade."""

    action: MergeAction
    before: bytes | None
    after: bytes | None

    def compute_diff(self, path: str) -> list[bytes]:
        """Return unified diff lines, or [] for an added, removed or binary file."""
        if not self.before or not self.after or _is_binary(self.after):
            return []
        before_lines = normalize_newlines(self.before).splitlines(keepends=True)
        after_lines = normalize_newlines(self.after).splitlines(keepends=True)
        label = path.encode()
        return list(
            difflib.diff_bytes(difflib.unified_diff, before_lines, after_lines, label, label)
        )


def merge_file(
    *, base: bytes | None, local: bytes | None, upstream: bytes | None
) -> FileChange | None:
    """Return the change to apply to `local`, or None if there is no change. Ignore line endings."""
    base_text, local_text, upstream_text = (
        None if content is None else normalize_newlines(content)
        for content in (base, local, upstream)
    )
    if upstream_text in (base_text, local_text):
        return None
    if local_text == base_text:
        if upstream is None:
            return FileChange(MergeAction.REMOVED, before=local, after=None)
        action = MergeAction.ADDED if local is None else MergeAction.UPDATED
        return FileChange(action, before=local, after=upstream)
    if local_text is None:
        return FileChange(MergeAction.KEPT_DELETED, before=None, after=None)
    if upstream_text is None:
        return FileChange(MergeAction.KEPT_OBSOLETE, before=local, after=local)
    if any(map(_is_binary, (base_text or b"", local_text, upstream_text))):
        return FileChange(MergeAction.KEPT_BINARY, before=local, after=local)
    merged = _merge_text(local=local_text, base=base_text or b"", upstream=upstream_text)
    if local_text != local:
        merged = merged.replace(b"\n", b"\r\n")
    return FileChange(MergeAction.MERGED, before=local, after=merged)


def normalize_newlines(content: bytes) -> bytes:
    """Convert CRLF line endings to LF."""
    return content.replace(b"\r\n", b"\n")


def _is_binary(content: bytes) -> bool:
    return b"\0" in content


def _merge_text(*, local: bytes, base: bytes, upstream: bytes) -> bytes:
    if not shutil.which("git"):
        raise UserError("Merging your changes requires Git. Install it and run `upgrade` again.")
    with tempfile.TemporaryDirectory() as directory:
        for label, content in zip(CONFLICT_LABELS, (local, base, upstream), strict=True):
            Path(directory, label).write_bytes(content)
        diff3_output = _run_git_merge_file(directory, "--diff3")
        resolved = APPENDED_COMMENTS_CONFLICT.sub(rb"\g<local>\g<comments>", diff3_output)
        if CONFLICT_END_MARKER in resolved:
            return _run_git_merge_file(directory)  # Two-way markers are easier to resolve.
        return resolved


def _run_git_merge_file(directory: str, *options: str) -> bytes:
    command = ["git", "merge-file", "-p", *options, *CONFLICT_LABELS]
    process = subprocess.run(command, cwd=directory, capture_output=True)
    if not 0 <= process.returncode <= MAX_CONFLICT_EXIT_CODE:
        raise UserError(f"`git merge-file` failed: {process.stderr.decode(errors='replace')}")
    return process.stdout
