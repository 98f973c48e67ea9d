"""The resource limits of a submission, which `autograder/settings.yml` can change."""

from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """Resource limits. `*_seconds` count CPU and sleep time, but not scheduler wait time."""

    cell_seconds: float = 20
    case_seconds: float = 2
    submission_seconds: float = 240
    memory_mb: int = 400
    reply_mb: int = 32
    scratch_mb: int = 100
    scratch_files: int = 2000
    processes: int = 32
    file_mb: int = 50
    code_mb: int = 2
    cells: int = 1000
    zip_mb: int = 200
    zip_files: int = 20_000
    zip_depth: int = 3
