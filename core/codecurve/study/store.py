"""One record in one DuckDB file. Rows are inserted, and never updated or deleted.

An open file locks out every other process, so each use of it is brief. The Library makes them take turns.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from codecurve.basics import files, interrupts
from codecurve.basics.errors import CodecurveError
from codecurve.study import format1, sql
from codecurve.study.record import TABLES, Record, RowsByTable

FORMAT = 2
_HEADER_BYTES = 3 * 4096
_OLDEST_READER = "v1.4.0"
_INTERRUPTED = re.compile("Query interrupted|KeyboardInterrupt|INTERRUPT Error")
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}

Connection = duckdb.DuckDBPyConnection
# Starting DuckDB takes twenty times as long as attaching a file to it, so idle engines are kept.
_idle: list[Connection] = []


class Damaged(CodecurveError):
    """The file is at fault, and not the disk or another program."""


@dataclass(frozen=True)
class StudyFile:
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

    def append(self, rows: RowsByTable, saving: str = "") -> None:
        """All of them or none. `saving` is their name in the message for Ctrl-C."""
        self.db.begin()
        for name, new_rows in rows.items():  # noqa: B007, for DuckDB finds the variable by its name
            self.db.execute(f"INSERT INTO record.{name} FROM new_rows")
        with interrupts.held(saving):
            self.db.commit()

    def query(self, text: str, values: Sequence[Any] = ()) -> pa.Table:
        return self.db.sql(text, params=list(values) or None).to_arrow_table()

    def _rows(self, name: str, where: str = "true") -> pa.Table:
        return self.query(f"FROM record.{name} WHERE {where}").cast(TABLES[name].schema)


@contextmanager
def opened(path: Path, write: bool = False, failure: str = "", options: str = "") -> Iterator[StudyFile]:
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
        yield StudyFile(db, path)
    except BaseException as error:
        with interrupts.held():
            db.interrupt()  # after Ctrl-C, DuckDB's own threads are still at work
            db.close()  # which also ends any transaction
        if isinstance(error, duckdb.Error | RuntimeError) and _INTERRUPTED.search(str(error)):
            raise KeyboardInterrupt from None
        if isinstance(error, duckdb.Error):
            raise _explained(error, path, failure) from error
        raise
    with interrupts.held():
        try:
            db.execute("USE memory; DETACH study")
            _idle.append(db)
        except duckdb.Error:  # what was committed is in the write-ahead log, even if it could not be folded in
            db.close()


@contextmanager
def in_memory(record: Record) -> Iterator[StudyFile]:
    """A record with its views, and no file."""
    with opened(Path(":memory:"), write=True, failure="The study could not be queried.") as file:
        _fill(file, record)
        yield file


def read_backup(path: Path) -> Record:
    if not path.is_file():
        raise CodecurveError(f"There is no file {path}.")
    try:
        with opened(path) as file:
            return file.read()
    except Damaged as error:
        raise CodecurveError(
            f"{path.name} is damaged or is not a backup, so nothing was restored. Choose a file that "
            "`codecurve backup` or the Export tab wrote."
        ) from error


@contextmanager
def creating(path: Path, record: Record, failure: str, saving: str = "", for_others: bool = False) -> Iterator[None]:
    """Write a file that appears whole or not at all. The block runs once it is written, just before it appears.

    One `for_others` is slower, and opens in older DuckDBs.
    """
    options = f", STORAGE_VERSION '{_OLDEST_READER}'" if for_others else ""
    with files.explained(failure), files.drafted(path, saving, sole_writer=not for_others) as draft:
        with opened(draft, write=True, failure=failure, options=options) as file:
            _fill(file, record, bind_views=for_others)
            file.db.execute("CHECKPOINT")
        yield
        log_of(path).unlink(missing_ok=True)


def create(path: Path, record: Record, failure: str, saving: str = "") -> None:
    with creating(path, record, failure, saving):
        pass


def migrate(path: Path, record: Record) -> None:
    """Put this record, read from a file of an older format, in that file's place."""
    fold_in_log(path)
    create(path, record, f"{path.name} could not be brought up to this version's format, and is as it was.")


def fold_in_log(path: Path) -> None:
    """Make a file whole by itself, so that a crash cannot part it from its log while it is moved or replaced."""
    if log_of(path).exists():
        with opened(path, write=True) as file:
            file.db.execute("CHECKPOINT")


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def stamp(path: Path) -> object:
    """Changes whenever the file does. DuckDB's headers count its checkpoints, so a coarse clock cannot hide one."""
    log = log_of(path).stat() if log_of(path).exists() else None
    with path.open("rb") as file:
        about = os.fstat(file.fileno())
        content = about.st_ino, about.st_mtime_ns, about.st_size, file.read(_HEADER_BYTES), log and log.st_size
    return content, is_writable(path)  # an older format is migrated as soon as it can be


def log_of(path: Path) -> Path:
    """The write-ahead log that a crash may leave. It holds committed changes, and belongs with its file."""
    return path.with_name(path.name + ".wal")


def _fill(file: StudyFile, record: Record, bind_views: bool = False) -> None:
    file.db.execute(f"BEGIN; {sql.schema(FORMAT, bind_views)}; COMMIT")
    file.append({name: rows for name, rows in record.tables.items() if len(rows)})


def _explained(error: Exception, path: Path, failure: str) -> CodecurveError:
    cause = files.cause(error)
    detail = str(error).splitlines()[0]
    if cause == files.IN_USE:
        return CodecurveError(f"Another program has {path.name} open. Close it there and try again.")
    if cause or failure:
        return CodecurveError(f"{failure or f'{path.name} cannot be opened.'} {cause or f'({detail})'}")
    return Damaged(
        f"{path.name} is damaged or is not a study, and was left untouched. Restore it from a backup. ({detail})"
    )
