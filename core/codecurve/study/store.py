"""One record in one DuckDB file. Rows are inserted, and never updated or deleted.

An open file locks out every other process, so each use of it is brief. The Library makes them take turns.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from codecurve.errors import CodecurveError
from codecurve.study import format1, sql
from codecurve.study.record import TABLES, Record, Rows

FORMAT = 2
_HEADER_BYTES = 3 * 4096
_OLDEST_READER = "v1.4.0"
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}

Connection = duckdb.DuckDBPyConnection
# Starting DuckDB takes twenty times as long as attaching a file to it, so idle engines are kept.
_idle: list[Connection] = []


@dataclass(frozen=True)
class File:
    """A study's file while it is open."""

    db: Connection
    path: Path

    @cached_property
    def format(self) -> int:
        version = self.db.execute("SELECT version FROM format").fetchall()[0][0]
        if version > FORMAT:
            raise CodecurveError(
                f"{self.path.name} was saved by a newer codecurve (format {version}; this one reads up to {FORMAT}), "
                "and was left untouched. Upgrade codecurve to open it."
            )
        return version

    def read(self, known: Record | None = None) -> Record:
        """The record, in whatever format. Of a `known` earlier state of it, only what is new is read."""
        if self.format < FORMAT:
            return format1.converted(self.query)
        steps = len(known["log"]) if known else 0
        # Another study may have taken this file's place, so the last step that we know must be there too.
        log = self._rows("log", f"step >= {steps - 1}")
        if not known or not steps or not len(log) or log["token"][0] != known["log"]["token"][-1]:
            return Record({name: self._rows(name) for name in TABLES})
        if len(log) == 1:
            return known
        new = {"log": log.slice(1)}
        if new["log"]["kind"].null_count < len(new["log"]):
            new |= {name: self._rows(name, f"change >= {known.next_change}") for name in TABLES if name != "log"}
        return known.extended({name: rows for name, rows in new.items() if len(rows)})

    def append(self, rows: Rows) -> None:
        """All of them or none."""
        self.db.begin()
        for name, new_rows in rows.items():  # noqa: B007, for DuckDB finds the variable by its name
            self.db.execute(f"INSERT INTO record.{name} FROM new_rows")
        self.db.commit()

    def query(self, text: str, values: Sequence[Any] = ()) -> pa.Table:
        return self.db.sql(text, params=list(values) or None).to_arrow_table()

    def _rows(self, name: str, where: str = "true") -> pa.Table:
        return self.query(f"FROM record.{name} WHERE {where}").cast(TABLES[name].schema)


@contextmanager
def opened(path: Path, write: bool = False, failure: str = "", options: str = "") -> Iterator[File]:
    """`failure` says what it means if DuckDB cannot go on. By default, that the file is damaged."""
    try:
        db = _idle.pop()
    except IndexError:
        db = duckdb.connect(config=_CONFIG)
        db.execute("SET arrow_large_buffer_size = true; SET enable_progress_bar = false")
        # Each use ends in a checkpoint anyway, so a commit makes it at once and does not write everything twice.
        db.execute("SET checkpoint_threshold = '1B'; SET auto_checkpoint_skip_wal_threshold = 0")
    try:
        name = str(path).replace("'", "''")
        db.execute(f"ATTACH '{name}' AS study (TYPE duckdb, READ_ONLY {not write}{options}); USE study")
        yield File(db, path)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        if "set lock" in cause:
            raise CodecurveError(f"Another program has {path.name} open. Close it there and try again.") from error
        damaged = f"{path.name} is damaged or is not a study, and was left untouched. Restore it from a backup."
        raise CodecurveError(f"{failure or damaged} ({cause})") from error
    finally:
        try:
            db.execute("USE memory; DETACH study")
            _idle.append(db)
        except duckdb.Error:  # what was committed is in the write-ahead log, even if it could not be folded in
            db.close()


def create(path: Path, record: Record, failure: str, for_others: bool = False) -> None:
    """Write a new file, which appears whole or not at all. One `for_others` is slower, and opens in older DuckDBs."""
    options = f", STORAGE_VERSION '{_OLDEST_READER}'" if for_others else ""
    draft = path.with_name(f".{path.name}.draft")
    try:
        _remove(draft)  # a crash may have left one
        with opened(draft, write=True, failure=failure, options=options) as file:
            file.db.execute(f"BEGIN; {sql.schema(FORMAT, bind_views=for_others)}; COMMIT")
            file.append({name: rows for name, rows in record.tables.items() if len(rows)})
            file.db.execute("CHECKPOINT")
        log_of(path).unlink(missing_ok=True)
        draft.replace(path)
    finally:
        _remove(draft)


def migrate(path: Path, record: Record) -> None:
    """Put this record, read from a file of an older format, in that file's place."""
    failure = f"{path.name} could not be brought up to this version's format, and is as it was."
    if log_of(path).exists():  # the old file must be whole by itself, for the moment before it is replaced
        with opened(path, write=True, failure=failure) as file:
            file.db.execute("CHECKPOINT")
    create(path, record, failure)


def stamp(path: Path) -> object:
    """Changes whenever the file does. DuckDB's headers count its checkpoints, so a coarse clock cannot hide one."""
    log = log_of(path).stat() if log_of(path).exists() else None
    with path.open("rb") as file:
        about = os.fstat(file.fileno())
        return about.st_ino, about.st_mtime_ns, about.st_size, file.read(_HEADER_BYTES), log and log.st_size


def log_of(path: Path) -> Path:
    """The write-ahead log that a crash may leave. It holds committed changes, and belongs with its file."""
    return path.with_name(path.name + ".wal")


def _remove(path: Path) -> None:
    for part in path, log_of(path):
        with contextlib.suppress(FileNotFoundError):
            part.unlink()
