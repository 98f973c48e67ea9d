"""Creates a course directory, with the running featurebook pinned in `vendor/`."""

from pathlib import Path

from featurebook.errors import UserError
from featurebook.file_io import write_file_atomically
from featurebook.scaffold.settings_file import SETTINGS_PATH, generate_settings
from featurebook.scaffold.wheel import build_running_wheel

IGNORED_ENTRIES = {".git", ".DS_Store"}


def create_course(directory: Path) -> None:
    """Write a new course into `directory`, which must be absent or empty."""
    if directory.exists() and {path.name for path in directory.iterdir()} - IGNORED_ENTRIES:
        raise UserError(f"{directory} is not empty. Choose a new or empty directory.")
    wheel = build_running_wheel()
    files = wheel.read_course_files() | wheel.build_vendor_files()
    template = files[SETTINGS_PATH].decode()
    files[SETTINGS_PATH] = generate_settings(template, require_student=True).encode()
    for relative_path, content in files.items():
        write_file_atomically(directory / relative_path, content)
