"""Reads zip archives within the limits on size, entry count and nesting depth."""

import contextlib
import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from featurebook.limits import MB, Limits
from featurebook.submissions.file_status import FileStatus
from featurebook.submissions.notebook_reader import (
    CLEAR_OUTPUTS,
    SAVE_AGAIN,
    InvalidSubmissionError,
)
from featurebook.submissions.submitted_files import (
    SubmittedFile,
    has_gradable_extension,
    is_checkpoint_path,
    is_system_path,
    is_zip_path,
)

MAX_MEMBER_NAME_LENGTH = 1000
UTF8_FLAG = 0x800
ZIP_SIGNATURE = b"PK"


def open_zip(name: str, source: str | io.BytesIO) -> zipfile.ZipFile:
    """Open a zip, or raise `InvalidSubmissionError` with `name` in its message."""
    try:
        archive = zipfile.ZipFile(source)
    except Exception:  # zipfile raises many unrelated exception types for a damaged archive.
        raise InvalidSubmissionError(
            f"{name} is a damaged zip, or was cut off. Make or download it again."
        ) from None
    if any(len(path) > MAX_MEMBER_NAME_LENGTH for path in archive.namelist()):
        archive.close()
        raise InvalidSubmissionError(
            f"{name} holds a name past the limit of {MAX_MEMBER_NAME_LENGTH} characters. "
            f"{SAVE_AGAIN}"
        )
    return archive


def list_zip_members(archive: zipfile.ZipFile) -> list[SubmittedFile]:
    """List the files in `archive`, named by their path in it. Extraction is lazy."""
    return [
        SubmittedFile(name, member.file_size, partial(_extract_member, archive, member))
        for member in archive.infolist()
        if not (name := _decode_member_name(member)).endswith("/")
    ]


class ArchiveWalker:
    """Expands the zips of one attempt, which share the limits on size and entry count.

    With `checkpoints` it yields only Jupyter's checkpoints. Otherwise it omits them.
    """

    def __init__(self, limits: Limits, *, checkpoints: bool) -> None:
        self._limits = limits
        self._checkpoints = checkpoints
        self._unpacked_size = 0
        self._entry_count = 0

    def walk_file(
        self, file: SubmittedFile, depth: int = 0
    ) -> Iterator[tuple[SubmittedFile, bytes | InvalidSubmissionError]]:
        """Yield `file`, or each notebook and script in it, with its content or the read error."""
        if not self._is_included(file.name):
            return
        try:
            content = self._read_file(file)
            if not content.startswith(ZIP_SIGNATURE):
                yield file, content
                return
            members = self._list_gradable_members(file, content, depth)
        except InvalidSubmissionError as error:
            yield file, error
            return
        for member in members:
            yield from self.walk_file(member, depth + 1)

    def _is_included(self, name: str) -> bool:
        return is_checkpoint_path(name) == self._checkpoints or is_zip_path(name)

    def _read_file(self, file: SubmittedFile) -> bytes:
        limit = self._limits.file_mb
        if file.size > limit * MB:
            raise InvalidSubmissionError(
                f"{file.name} is larger than the limit of {limit} MB. {CLEAR_OUTPUTS}"
            )
        return file.read()

    def _list_gradable_members(
        self, file: SubmittedFile, content: bytes, depth: int
    ) -> list[SubmittedFile]:
        limits = self._limits
        archive = open_zip(file.name, io.BytesIO(content))
        members = [
            replace(member, name=f"{file.name}/{member.name}", upload_order=file.upload_order)
            for member in list_zip_members(archive)
            if has_gradable_extension(member.name)
            and self._is_included(member.name)
            and not is_system_path(member.name)
        ]
        self._unpacked_size += sum(member.size for member in members)
        self._entry_count += len(archive.infolist())
        if (
            depth >= limits.zip_depth
            or self._unpacked_size > limits.zip_mb * MB
            or self._entry_count > limits.zip_files
        ):
            raise InvalidSubmissionError(
                f"{file.name} is past the limit for a zip: {limits.zip_mb} MB unpacked, "
                f"{limits.zip_files} files, {limits.zip_depth} zips deep. Hand in only the .ipynb."
            )
        if not members:
            raise InvalidSubmissionError(
                f"{file.name} holds no notebook. {SAVE_AGAIN}", FileStatus.NO_ANSWERS
            )
        return members


def _decode_member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & UTF8_FLAG:  # Many programs write UTF-8 without setting the flag.
        with contextlib.suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _extract_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        # zipfile bounds the decompressed size of a read only for these two methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except Exception:
        raise InvalidSubmissionError(
            f"{member.filename} cannot be unzipped: it is damaged, has a password, or is "
            f"compressed in an unusual way. {SAVE_AGAIN}"
        ) from None
