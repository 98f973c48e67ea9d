"""Gradescope: Export Submissions. The format is unpublished, and follows public parsers."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import yaml

from featurebook.errors import UserError
from featurebook.lms.adapter import DownloadContext, LmsAdapter
from featurebook.lms.models import Download, DownloadedAttempt, Submitter
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.submitted_files import FilesByPath, get_base_name, get_directory

METADATA_FILE = "submission_metadata.yml"
SUBMISSION_DIRECTORY = re.compile(r"submission_([0-9]{1,18})")


class GradescopeAdapter(LmsAdapter):
    """The Gradescope adapter. An export contains the active submissions and `METADATA_FILE`."""

    name = "gradescope"
    title = "Gradescope"
    has_stable_content = True

    def find_download_roots(self, files: FilesByPath) -> dict[str, str]:
        roots: dict[str, str] = {}
        metadata_paths = (path for path in files if get_base_name(path) == METADATA_FILE)
        for metadata_path in sorted(metadata_paths, key=len):
            if metadata_path in roots:  # A student submitted a file of that name.
                continue
            root = get_directory(metadata_path)
            roots[metadata_path] = root
            roots |= {path: root for path in files if _split_path(path, root)}
        return roots

    def read_download(self, root: str, files: FilesByPath, context: DownloadContext) -> Download:
        """Parse an export. Its `sequence` is the highest submission id, as ids are monotonic."""
        grouped: dict[str, FilesByPath] = defaultdict(dict)
        for path, file in files.items():
            if parts := _split_path(path, root):
                directory, name = parts
                grouped[directory][path] = replace(file, name=name)
        metadata_path = f"{root}/{METADATA_FILE}" if root else METADATA_FILE
        try:
            # Remove YAML document markers, which an export can contain after any entry.
            text = re.sub(rb"(?m)^(\.\.\.|---)[ \r]*$", b"", files[metadata_path].read())
            # Load ids as strings, preserving leading zeros.
            entries = yaml.load(text, yaml.CBaseLoader) or {}
            attempts = [
                _build_attempt(directory, grouped[directory], entries.get(directory) or {})
                for directory in sorted(grouped, key=lambda name: (len(name), name))
            ]
            ids = [int(id_) for attempt in attempts for id_ in attempt.lms_submission_ids]
        except (
            yaml.YAMLError,
            AttributeError,
            TypeError,
            ValueError,
            InvalidSubmissionError,
        ) as error:
            raise UserError(
                f"{metadata_path} is damaged. Export the submissions again. {error}"
            ) from None
        return Download(self.name, root, attempts, sequence=max(ids, default=0))


def _split_path(path: str, root: str) -> tuple[str, str] | None:
    """Return the submission's directory and the path within it, if `path` is in the export."""
    prefix = f"{root}/" if root else ""
    directory, _, name = path.removeprefix(prefix).partition("/")
    if path.startswith(prefix) and name and SUBMISSION_DIRECTORY.fullmatch(directory):
        return directory, name
    return None


def _build_attempt(directory: str, files: FilesByPath, entry: Any) -> DownloadedAttempt:
    submitters = []
    for index, person in enumerate(entry.get(":submitters") or [{":name": directory}]):
        email, sis_id = str(person.get(":email", "")), str(person.get(":sid", ""))
        submitter = Submitter(
            lms_user_id=email or sis_id or f"{directory}/{index}",
            name=str(person.get(":name", "")),
            student_id=sis_id,
            sis_id=sis_id,
            email=email,
        )
        submitters.append(submitter)
    history_ids = [str(old[":id"]) for old in entry.get(":history") or () if ":id" in old]
    ids = (directory.removeprefix("submission_"), *history_ids)
    return DownloadedAttempt(files, tuple(submitters), lms_submission_ids=ids)


ADAPTER = GradescopeAdapter()
