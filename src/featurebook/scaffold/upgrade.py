"""Merges the running featurebook's course files into an instructor's course.

Each file is replaced atomically, and the vendored wheel, which is the merge base, is replaced
last. An interrupted upgrade therefore loses no data, and the next run completes it.
"""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import filelock
from packaging.version import Version

from featurebook.course.layout import Course, read_yaml
from featurebook.digest import compute_digest
from featurebook.errors import UserError
from featurebook.file_io import write_file_atomically
from featurebook.migrations.course import (
    V0_1_ARCHIVE_NAME,
    V0_1_VERSION,
    map_v0_1_heading_references,
    migrate_heading_references,
    migrate_questions_source,
    read_v0_1_files,
    read_v0_1_libraries,
)
from featurebook.scaffold.merge import (
    CONFLICT_END_MARKER,
    FileChange,
    MergeAction,
    merge_file,
    normalize_newlines,
)
from featurebook.scaffold.settings_file import SETTINGS_PATH, upgrade_settings
from featurebook.scaffold.wheel import VENDOR_REQUIREMENTS_PATH, Wheel, build_running_wheel

VENDORED_WHEEL_GLOB = "vendor/featurebook-*.whl"
DIFF_PATH = "vendor/last-upgrade.diff"
PREVIOUS_BUILD_IDS_PATH = "vendor/earlier-builds.txt"
# Lists a digest of each file merged by an unfinished run. Merging twice could duplicate lines.
JOURNAL_PATH = "vendor/unfinished-upgrade"
# The lock file is under _build, which Git ignores.
LOCK_PATH = "_build/upgrade.lock"


@dataclass(frozen=True)
class UpgradeResult:
    """The outcome of an upgrade. Paths are relative to the course root."""

    old_version: str
    new_wheel: Wheel
    is_new_build: bool
    changes: dict[str, FileChange]
    conflicted_paths: list[str]


def upgrade_course(course: Course) -> UpgradeResult:
    """Upgrade `course` in place to the running featurebook's build."""
    root = course.root
    with _lock_course(root):
        new_wheel = build_running_wheel()
        old_wheel = _read_vendored_wheel(root, new_wheel)
        v0_1_archive = new_wheel.read_tool_file(V0_1_ARCHIVE_NAME)
        base_files = old_wheel.read_course_files() if old_wheel else read_v0_1_files(v0_1_archive)
        upstream_files = new_wheel.read_course_files()
        migrated_libraries = read_v0_1_libraries(root, v0_1_archive)
        changes = _compute_changes(root, base_files, upstream_files, migrated_libraries)
        changes |= _migrate_assignment_files(root, changes, upstream_files)
        is_new_build = old_wheel is None or old_wheel.build_id != new_wheel.build_id

        # An interrupted run has already written the complete diff.
        if (is_new_build or changes) and not (root / JOURNAL_PATH).exists():
            _write_diff(root, changes)
        _write_journal(root, changes, upstream_files)
        _apply_changes(root, changes)
        _write_vendored_wheel(root, old_wheel, new_wheel)
        (root / JOURNAL_PATH).unlink()

        return UpgradeResult(
            old_version=old_wheel.version if old_wheel else V0_1_VERSION,
            new_wheel=new_wheel,
            is_new_build=is_new_build,
            changes=changes,
            conflicted_paths=[
                path
                for path in sorted(upstream_files)
                if CONFLICT_END_MARKER in (_read_optional_file(root / path) or b"")
            ],
        )


@contextlib.contextmanager
def _lock_course(root: Path) -> Iterator[None]:
    lock = filelock.FileLock(root / LOCK_PATH)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise UserError(
            f"Another `featurebook upgrade` is running in {root}. Wait for it to finish."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _read_vendored_wheel(root: Path, new_wheel: Wheel) -> Wheel | None:
    """Return the wheel that is the merge base, or None for a 0.1 course. Reject a downgrade."""
    wheels = [
        Wheel(file_name=path.name, content=path.read_bytes())
        for path in root.glob(VENDORED_WHEEL_GLOB)
    ]
    wheels.sort(key=lambda wheel: Version(wheel.version))  # Interruption can leave two wheels.
    if not wheels:
        if (root / VENDOR_REQUIREMENTS_PATH).exists() and not (root / JOURNAL_PATH).exists():
            raise UserError(
                f"The wheel named in {VENDOR_REQUIREMENTS_PATH} is missing. `upgrade` needs it as "
                "the merge base. Restore it from a backup of the course."
            )
        return None
    is_previous_build = new_wheel.build_id in _read_previous_build_ids(root)
    if is_previous_build or Version(new_wheel.version) < Version(wheels[-1].version):
        raise UserError(
            f"This featurebook ({new_wheel.version}, build {new_wheel.build_id}) is older than "
            f"vendor/{wheels[-1].file_name}, so nothing was changed. Run `make install` to use the "
            "course's version, or run `upgrade` from a newer one."
        )
    return wheels[0]


def _compute_changes(
    root: Path,
    base_files: dict[str, bytes],
    upstream_files: dict[str, bytes],
    migrated_libraries: list[str],
) -> dict[str, FileChange]:
    journal_digests = (_read_optional_file(root / JOURNAL_PATH) or b"").decode().split()
    base_directories = {Path(path).parent for path in base_files}
    deleted_directories = {path for path in base_directories if not (root / path).exists()}
    changes = {}
    for path in sorted({*base_files, *upstream_files}):
        base, upstream = base_files.get(path), upstream_files.get(path)
        local = _read_optional_file(root / path)
        if path == SETTINGS_PATH:
            change = _merge_settings(
                root, base_files[path], upstream_files[path], migrated_libraries
            )
        elif local is not None and compute_digest(upstream or b"", local) in journal_digests:
            change = FileChange(MergeAction.MERGED, before=local, after=local)
        elif base is None and Path(path).parent in deleted_directories:
            change = FileChange(MergeAction.KEPT_DELETED, before=None, after=None)
        else:
            change = merge_file(base=base, local=local, upstream=upstream)
        if change:
            changes[path] = change
    return changes


def _migrate_assignment_files(
    root: Path, changes: dict[str, FileChange], upstream_files: dict[str, bytes]
) -> dict[str, FileChange]:
    """Return changes that migrate the customized assignment files, as they are after `changes`."""
    lessons = {path.stem: path.read_bytes() for path in root.glob("chapters/*.md")}
    heading_references = map_v0_1_heading_references(lessons)
    file_paths = [*root.glob("autograder/*/questions.py"), *root.glob("autograder/*/mistakes.yml")]
    migrations = {}
    for file_path in sorted(file_paths):
        path = file_path.relative_to(root).as_posix()
        local = file_path.read_bytes()
        change = changes.get(path, FileChange(MergeAction.MIGRATED, before=local, after=local))
        if change.after is None or change.after == upstream_files.get(path):
            continue
        migrated = migrate_heading_references(change.after, heading_references)
        if file_path.suffix == ".py":
            migrated = migrate_questions_source(migrated)
        if migrated != change.after:
            migrations[path] = replace(change, after=migrated)
    return migrations


def _merge_settings(
    root: Path, base: bytes, upstream: bytes, migrated_libraries: list[str]
) -> FileChange | None:
    read_yaml(root / SETTINGS_PATH)  # Raises UserError for a missing, undecodable or invalid file.
    local = (root / SETTINGS_PATH).read_bytes()
    local_text = normalize_newlines(local).decode()
    merged_text = upgrade_settings(
        local=local_text,
        base=normalize_newlines(base).decode(),
        upstream=normalize_newlines(upstream).decode(),
        libraries=migrated_libraries,
    )
    if merged_text == local_text:
        return None
    return FileChange(MergeAction.MERGED, before=local, after=merged_text.encode())


def _write_diff(root: Path, changes: dict[str, FileChange]) -> None:
    diff_lines = (line for path, change in changes.items() for line in change.compute_diff(path))
    _write_course_file(root, DIFF_PATH, b"".join(diff_lines))


def _write_journal(
    root: Path, changes: dict[str, FileChange], upstream_files: dict[str, bytes]
) -> None:
    digests = [
        compute_digest(upstream_files[path], change.after or b"")
        for path, change in changes.items()
        if change.action is MergeAction.MERGED
    ]
    _write_course_file(root, JOURNAL_PATH, "\n".join(digests).encode())


def _apply_changes(root: Path, changes: dict[str, FileChange]) -> None:
    for path, change in changes.items():
        if change.after is not None:
            _write_course_file(root, path, change.after)
    # Removals come last, because a repeated run derives the settings from a removed file.
    for path, change in changes.items():
        if change.action is MergeAction.REMOVED:
            _remove_course_file(root, path)


def _write_vendored_wheel(root: Path, old_wheel: Wheel | None, new_wheel: Wheel) -> None:
    if old_wheel and old_wheel.build_id == new_wheel.build_id:
        new_wheel = old_wheel  # The zip bytes can differ, which would change the course's history.
    elif old_wheel:
        build_ids = sorted({*_read_previous_build_ids(root), old_wheel.build_id})
        _write_course_file(root, PREVIOUS_BUILD_IDS_PATH, "\n".join([*build_ids, ""]).encode())
    for path, content in new_wheel.build_vendor_files().items():
        _write_course_file(root, path, content)
    for wheel_path in list(root.glob(VENDORED_WHEEL_GLOB)):
        if wheel_path.name != new_wheel.file_name:
            wheel_path.unlink()


def _read_previous_build_ids(root: Path) -> list[str]:
    return (_read_optional_file(root / PREVIOUS_BUILD_IDS_PATH) or b"").decode().split()


def _read_optional_file(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _write_course_file(root: Path, relative_path: str, content: bytes) -> None:
    write_file_atomically((root / relative_path).resolve(), content, sync=True)


def _remove_course_file(root: Path, relative_path: str) -> None:
    """Delete the file, and each parent directory that then contains only `__pycache__`."""
    (root / relative_path).unlink()
    for directory in Path(relative_path).parents[:-1]:
        shutil.rmtree(root / directory / "__pycache__", ignore_errors=True)
        with contextlib.suppress(OSError):
            (root / directory).rmdir()
