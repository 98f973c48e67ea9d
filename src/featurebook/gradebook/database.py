"""The SQLite connection: creation, validation and transactions."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from featurebook.errors import UserError

SCHEMA_VERSION = 3  # Versions 1 and 2 were JSON files.
LOCK_TIMEOUT_SECONDS = 120


class Gradebook:
    """A connection to one gradebook. It uses a rollback journal, as WAL fails on network drives."""

    def __init__(self, path: Path | None, *, create: bool = False) -> None:
        """Open the database at `path`, or one in memory if `path` is None."""
        self.path = path
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}" if path else ":memory:"
        with self._translate_errors():
            self._connection = sqlite3.connect(
                uri, uri=True, isolation_level=None, timeout=LOCK_TIMEOUT_SECONDS
            )
            self._connection.row_factory = sqlite3.Row
            try:
                self._connection.execute("PRAGMA foreign_keys = ON")
                if create:
                    self._create_schema()
                self._require_current_version()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Close the connection, rolling back any open transaction."""
        self._connection.close()

    def check_integrity(self) -> None:
        """Read every page of the database, and raise `UserError` if one is damaged."""
        [(check_result,)] = self.query("PRAGMA quick_check(1)")
        if check_result != "ok":
            raise self._build_corruption_error(check_result)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock, and commit unless the block raises. Nested calls are merged."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise

    def query(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        """Run a statement, and return its rows."""
        with self._translate_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def execute(self, sql: str, *parameters: object) -> int:
        """Run a statement, and return the id of the row that it inserted, if any."""
        with self._translate_errors():
            return self._connection.execute(sql, parameters).lastrowid or 0

    def insert(self, table: str, *, on_conflict: str = "ABORT", **values: Any) -> int:
        """Insert a row into `table` with the column values in `values`, and return its id."""
        columns, placeholders = ", ".join(values), ", ".join("?" * len(values))
        sql = f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({placeholders})"
        return self.execute(sql, *values.values())

    def update(self, table: str, row_id: int, **values: Any) -> None:
        """Set the columns in `values` on row `row_id` of `table`."""
        assignments = ", ".join(f"{column} = ?" for column in values)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", *values.values(), row_id)

    def get_setting(self, key: str, default: str = "") -> str:
        """Return a value from the `setting` table."""
        rows = self.query("SELECT value FROM setting WHERE key = ?", key)
        return str(rows[0]["value"]) if rows else default

    def set_setting(self, key: str, value: str) -> None:
        """Store a value in the `setting` table."""
        if self.get_setting(key) != value:
            self.insert("setting", on_conflict="REPLACE", key=key, value=value)

    def _create_schema(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        self._connection.executescript(
            f"BEGIN; {schema} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
        )

    def _require_current_version(self) -> None:
        [(version,)] = self.query("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise UserError(
                f"{self.path} has format version {version}, and this featurebook reads version "
                f"{SCHEMA_VERSION}. Upgrade featurebook. Nothing was changed."
            )
        if version != SCHEMA_VERSION:
            raise self._build_corruption_error("it is empty, or is not a gradebook")

    def _build_corruption_error(self, cause: object) -> UserError:
        return UserError(
            f"{self.path} is damaged: {cause}. Restore it from a backup, or grade the submissions "
            "into a new --out directory and copy the rows of adjustments.csv there."
        )

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise UserError(
                f"Cannot use {self.path}: {error}. What was saved is kept. Fix the cause, and run "
                "the same command to continue."
            ) from error
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._build_corruption_error(error) from error
