"""Converts command-line paths to `Download` objects, each with one source."""

import contextlib
import io
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from featurebook.errors import UserError
from featurebook.limits import MB
from featurebook.lms.adapter import DownloadContext, LmsAdapter
from featurebook.lms.file_listing import (
    FileListing,
    format_path,
    get_checkpoint_original,
    list_directory,
    list_zip,
)
from featurebook.lms.local_files import find_separate_submissions, group_local_files
from featurebook.lms.models import Download, DownloadedAttempt
from featurebook.lms.registry import LOCAL_FILES, get_adapters
from featurebook.submissions.candidates import CandidateReader
from featurebook.submissions.notebook_reader import InvalidSubmissionError
from featurebook.submissions.selection import select_notebook
from featurebook.submissions.submitted_files import (
    CHECKPOINT_DIRECTORY,
    FilesByPath,
    get_base_name,
    has_gradable_extension,
    is_zip_path,
)

ZipContents = Literal["submission", "class"]
# Parsing stops when the top assignment's attempt count exceeds the next by this margin.
DECISIVE_LEAD = 20


@dataclass(frozen=True)
class InputOptions:
    """The command-line options and stored metadata used to classify inputs."""

    reader: CandidateReader  # Accepts any assignment.
    is_excluded: Callable[[Path], bool]
    assignment: str | None = None
    source: str | None = None
    zip_contents: ZipContents | None = None
    roster_ids: Mapping[str, Collection[str]] = field(default_factory=dict)  # By source.
    recorded_source: str | None = None  # The output directory's source, if it has only one.


@dataclass
class CollectionResult:
    """The downloads in the inputs, and the files that are in none of them."""

    downloads: list[Download] = field(default_factory=list)
    unused_paths: list[str] = field(default_factory=list)
    system_paths: list[str] = field(default_factory=list)


@contextlib.contextmanager
def collect_submissions(paths: Sequence[Path], options: InputOptions) -> Iterator[CollectionResult]:
    """Read `paths` as downloads, whose files stay readable until the block ends.

    Raises `UserError`, naming the disambiguating option, if an input is ambiguous.
    """
    sources = [*get_adapters(), LOCAL_FILES]
    if options.source not in (None, *sources):
        raise UserError(f"Unknown --source '{options.source}'. Choose {', '.join(sources)}.")
    with contextlib.ExitStack() as stack:
        named_paths = {format_path(path) for path in paths}
        collector = _Collector(options, named_paths, stack)
        for listing in _list_inputs(paths, options.is_excluded):
            collector.add_listing(listing, depth=0)
        result = collector.result
        if not result.downloads:
            raise UserError(f"There is no notebook, script or zip in {', '.join(map(str, paths))}.")
        result.downloads = [
            replace(download, assignment=options.assignment or _find_assignment(download, options))
            for download in result.downloads
        ]
        yield result


def _list_inputs(paths: Sequence[Path], is_excluded: Callable[[Path], bool]) -> list[FileListing]:
    """Return a listing per directory in `paths`. File paths are grouped by parent directory."""
    seen: set[Path] = set()

    def is_skipped(path: Path) -> bool:
        is_repeated = path.resolve() in seen
        seen.add(path.resolve())
        return is_repeated or is_excluded(path)

    listings = {
        path: list_directory(path, is_skipped) for path in dict.fromkeys(paths) if path.is_dir()
    }
    for path in paths:
        if path.is_file() and not is_skipped(path):
            listing = listings.setdefault(path.parent, FileListing(format_path(path.parent)))
            listing.add_disk_file(path)
    return list(listings.values())


@dataclass
class _Collector:
    options: InputOptions
    named_paths: Collection[str]
    stack: contextlib.ExitStack
    result: CollectionResult = field(default_factory=CollectionResult)

    def add_listing(self, listing: FileListing, depth: int) -> None:
        """Add the LMS downloads, multi-submission zips and local files in `listing`."""
        downloads = []
        remaining = dict(listing.files)
        found = self._find_downloads(listing)
        self._require_unambiguous_source(listing, found)
        for (adapter, root), files in found.items():
            context = self._get_context(adapter, listing)
            downloads.append(adapter.read_download(root, files, context))
            remaining = {path: file for path, file in remaining.items() if path not in files}
        for path in [path for path in remaining if is_zip_path(path)]:
            with contextlib.ExitStack() as zip_stack:
                members = self._list_zip(listing, path, depth, zip_stack)
                if self._has_multiple_submissions(members, depth + 1):
                    self.stack.push(zip_stack.pop_all())
                    self.add_listing(members, depth + 1)
                    del remaining[path]
        if attempts := group_local_files(remaining, self.options.reader, self.named_paths):
            self._require_local_files_allowed(listing, has_download=bool(downloads))
            downloads.append(Download(LOCAL_FILES, listing.root, attempts))
        used_paths = {path for attempt in attempts for path in attempt.files}
        self.result.unused_paths += listing.skipped_paths
        self.result.unused_paths += [path for path in remaining if path not in used_paths]
        self.result.system_paths += listing.system_paths
        self._attach_checkpoints(listing, [a for download in downloads for a in download.attempts])
        self.result.downloads += [download for download in downloads if download.attempts]

    def _find_downloads(self, listing: FileListing) -> dict[tuple[LmsAdapter, str], FilesByPath]:
        """Group files by adapter and download root. Nested paths are student-controlled."""
        source = self.options.source
        claims = []
        for adapter in get_adapters().values():
            if source in (None, adapter.name):
                grouped: dict[str, FilesByPath] = defaultdict(dict)
                for path, root in adapter.find_download_roots(listing.files).items():
                    grouped[root][path] = listing.files[path]
                claims += [(adapter, root, files) for root, files in grouped.items()]
        # Prefer the outermost root, then the adapter that matches the most files.
        claims.sort(key=lambda claim: (len(claim[1]), -len(claim[2])))
        has_gradable_file = any(map(has_gradable_extension, listing.files))
        downloads = {}
        claimed: set[str] = set()
        for adapter, root, files in claims:
            is_data_file_only = has_gradable_file and not any(map(has_gradable_extension, files))
            if claimed.isdisjoint(files) and not is_data_file_only:
                downloads[adapter, root] = files
                claimed.update(files)
        return downloads

    def _get_context(self, adapter: LmsAdapter, listing: FileListing) -> DownloadContext:
        roster_ids = self.options.roster_ids.get(adapter.name, ())
        return DownloadContext(roster_ids, listing.zip_timestamp)

    def _require_unambiguous_source(
        self, listing: FileListing, found: Mapping[tuple[LmsAdapter, str], FilesByPath]
    ) -> None:
        """Raise `UserError` if an adapter in `found` has only ambiguous downloads."""
        ambiguous: dict[LmsAdapter, str] = {}
        resolved_sources = {self.options.source}
        for (adapter, root), files in found.items():
            context = self._get_context(adapter, listing)
            is_recorded = self.options.recorded_source == adapter.name and not context.roster_ids
            if is_recorded or adapter.is_unambiguous(root, files, context):
                resolved_sources.add(adapter.name)
            else:
                ambiguous[adapter] = min(files)
        for adapter, path in ambiguous.items():
            if adapter.name not in resolved_sources:
                raise UserError(
                    f"{path} could be from a {adapter.title} download, or a file that is only "
                    f"named like one. Nothing was graded. Give --source {adapter.name}, or "
                    f"--source {LOCAL_FILES} to grade each file as its own submission."
                )

    def _require_local_files_allowed(self, listing: FileListing, *, has_download: bool) -> None:
        source = self.options.source
        if source not in (None, LOCAL_FILES) and not has_download and not self.result.downloads:
            raise UserError(
                f"No file in {listing.root} is named as in a {get_adapters()[str(source)].title} "
                "download. Download the submissions again and keep their names, or omit --source."
            )

    def _list_zip(
        self, listing: FileListing, path: str, depth: int, stack: contextlib.ExitStack
    ) -> FileListing:
        if disk_path := listing.disk_paths.get(path):
            return list_zip(path, str(disk_path), stack)
        limits = self.options.reader.limits
        zip_size = sum(file.size for name, file in listing.files.items() if is_zip_path(name))
        if depth < limits.zip_depth and zip_size <= limits.zip_mb * MB:
            with contextlib.suppress(InvalidSubmissionError):
                return list_zip(path, io.BytesIO(listing.files[path].read()), stack)
        return FileListing(path)

    def _has_multiple_submissions(self, members: FileListing, depth: int) -> bool:
        """Return whether the zip listed in `members` contains multiple submissions."""
        if self._has_lms_download(members, depth):
            return True
        options = self.options
        if options.zip_contents == "submission":
            return False
        paths = find_separate_submissions(members.files, options.reader)
        if len(paths) < 2:
            return False
        if options.zip_contents == "class":
            return depth == 1
        if options.source == LOCAL_FILES:
            return members.root in self.named_paths
        raise UserError(
            f"{members.root} holds {get_base_name(paths[0])} and {get_base_name(paths[1])}, which "
            "could be one student's drafts or different students' submissions. Nothing was "
            "graded. Give --zip-contents submission if each zip is one student's, or "
            "--zip-contents class to grade each file in it separately."
        )

    def _has_lms_download(self, members: FileListing, depth: int) -> bool:
        """Return whether the zip listed in `members` is or contains an LMS download."""
        for (adapter, root), files in self._find_downloads(members).items():
            context = self._get_context(adapter, members)
            # A zip with one gradable file is one submission, regardless of the file name.
            is_single = sum(map(has_gradable_extension, members.files)) == 1
            if self.options.source or not is_single or adapter.is_unambiguous(root, files, context):
                return True
        with contextlib.ExitStack() as stack:
            inner_zips = (path for path in members.files if is_zip_path(path) and depth == 1)
            return any(
                self._has_lms_download(self._list_zip(members, path, depth, stack), depth + 1)
                for path in inner_zips
            )

    def _attach_checkpoints(
        self, listing: FileListing, attempts: Sequence[DownloadedAttempt]
    ) -> None:
        files_by_path = {path: attempt.files for attempt in attempts for path in attempt.files}
        for path, checkpoint in listing.checkpoints.items():
            if files := files_by_path.get(get_checkpoint_original(path)):
                files[path] = replace(checkpoint, name=CHECKPOINT_DIRECTORY + checkpoint.name)
            else:
                self.result.system_paths.append(path)


def _find_assignment(download: Download, options: InputOptions) -> str | None:
    """Return the most common assignment in `download`, or None for local files."""
    if download.source == LOCAL_FILES:
        return None
    counts: Counter[str] = Counter()
    lead = 0
    for attempt in download.attempts:
        if notebook := select_notebook([attempt.files], options.reader).notebook:
            counts[notebook.manifest.name] += 1
            highest, second_highest, *_ = *sorted(counts.values(), reverse=True), 0
            lead = highest - second_highest
            if lead == DECISIVE_LEAD:
                break
    if counts and not lead:
        raise UserError(
            f"{download.path or '.'} holds submissions for {' and '.join(sorted(counts))}, with no "
            "majority. Say which one the download is for with --assignment NAME."
        )
    return counts.most_common()[0][0] if counts else None
