"""Formats the summary that `featurebook upgrade` prints."""

from collections import Counter

from featurebook.scaffold.merge import FileChange, MergeAction
from featurebook.scaffold.upgrade import DIFF_PATH, UpgradeResult

# Above this many removals in a top-level directory, the summary prints a count instead of paths.
MAX_LISTED_REMOVALS = 5


def format_upgrade_summary(result: UpgradeResult) -> str:
    """Return the changed files grouped by action, followed by the next steps."""
    wheel = result.new_wheel
    new_version = f"featurebook {wheel.version} (build {wheel.build_id})"
    if not result.is_new_build and not result.changes:
        return f"The course is already at {new_version}."
    sections = []
    for action in MergeAction:
        changes = {path: item for path, item in result.changes.items() if item.action is action}
        if action is MergeAction.REMOVED:
            lines = _format_removed_paths(list(changes))
        else:
            lines = [_format_change(path, change) for path, change in changes.items()]
        if lines:
            sections.append("\n  ".join([f"{action.value}:", *lines]))
    closing_lines = [f"Upgraded the course from {result.old_version} to {new_version}."]
    if result.changes:
        closing_lines.append(f"Every changed line is in {DIFF_PATH}.")
    closing_lines.append(
        "Run `make install` to use that version, then `featurebook release --out release` to "
        "verify the assignments."
    )
    return "\n\n".join([*sections, "\n".join(closing_lines)])


def _format_removed_paths(paths: list[str]) -> list[str]:
    directory_counts = Counter(path.split("/")[0] for path in paths)
    lines = [path for path in paths if directory_counts[path.split("/")[0]] <= MAX_LISTED_REMOVALS]
    for directory, file_count in directory_counts.items():
        if file_count > MAX_LISTED_REMOVALS:
            lines.append(f"{file_count} files in {directory}/")
    return lines


def _format_change(path: str, change: FileChange) -> str:
    hunk_lines = change.compute_diff(path)[2:]  # Skips the --- and +++ header.
    if not hunk_lines:
        return path
    prefix_counts = Counter(line[:1] for line in hunk_lines)
    return f"{path}  (+{prefix_counts[b'+']} -{prefix_counts[b'-']} lines)"
