"""Builds the root directory that confines workers when the grader is root and has no Landlock."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from featurebook.digest import compute_digest

CHROOT_CACHE = Path("/var/cache/featurebook")


def create_chroot(readable_paths: list[Path]) -> Path:
    """Return a root directory that contains only hard links to `readable_paths`.

    It is built once for each runtime, since a runtime's paths contain a digest of its libraries.
    """
    root = CHROOT_CACHE / compute_digest(*map(str, readable_paths))[:12]
    if not root.exists():
        CHROOT_CACHE.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CHROOT_CACHE) as temporary_directory:
            new_root = Path(temporary_directory, "root")
            _link_paths(new_root, readable_paths)
            _add_system_directories(new_root)
            with contextlib.suppress(OSError):  # A concurrent grader already created `root`.
                new_root.rename(root)
    return root


def _link_paths(root: Path, paths: list[Path]) -> None:
    def to_chroot_path(path: Path) -> Path:
        return root / path.relative_to("/")

    resolved_paths = {path.resolve() for path in paths}
    for path in resolved_paths:
        if not resolved_paths.intersection(path.parents):
            target = to_chroot_path(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, target, symlinks=True, copy_function=_link_or_copy_file)
            else:
                _link_or_copy_file(str(path), str(target))
    for path in paths:  # Recreate symbolic links such as /lib -> /usr/lib.
        link = to_chroot_path(path)
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(to_chroot_path(path.resolve()), link.parent))


def _add_system_directories(root: Path) -> None:
    (root / "dev").mkdir()
    with contextlib.suppress(PermissionError):  # Only `subprocess.DEVNULL` needs it.
        os.mknod(root / "dev/null", 0o20000, os.makedev(1, 3))
        (root / "dev/null").chmod(0o666)
    for directory, _, _ in os.walk(root):
        Path(directory).chmod(0o755)
    (root / "tmp").mkdir(exist_ok=True)
    (root / "tmp").chmod(0o711)


def _link_or_copy_file(source: str, target: str) -> None:
    """Hard-link `source` if it is world-readable and not world-writable. Otherwise copy it."""
    if Path(source).stat().st_mode & 0o006 == 0o004:
        with contextlib.suppress(OSError):
            return os.link(source, target)
    shutil.copyfile(source, target)
    Path(target).chmod(0o755)
