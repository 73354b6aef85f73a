"""One study in one DuckDB file. This is the only module that writes SQL.

A connection locks out every other process, so each call opens the file briefly. The Library serialises the calls.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from codecurve.errors import CodecurveError
from codecurve.study.model import COLUMNS, Settings, Study, table

# Step i takes a file from format i to format i + 1, in one transaction. Never edit a released step.
MIGRATIONS = [
    """
    CREATE TABLE format (version INTEGER NOT NULL);
    INSERT INTO format VALUES (0);
    CREATE TABLE revisions (part TEXT NOT NULL, revision TEXT NOT NULL);
    CREATE TABLE settings (json TEXT NOT NULL);
    CREATE TABLE sentences (number BIGINT, document TEXT, name TEXT, text TEXT, random BOOLEAN);
    CREATE TABLE attributes (number BIGINT, name TEXT, sentence BIGINT, value TEXT);
    CREATE TABLE codebook (number BIGINT, code TEXT, variable TEXT, kind TEXT, definition TEXT, difficulty TEXT,
                           first_round TEXT, last_round TEXT);
    CREATE TABLE coders (number BIGINT, coder TEXT, kind TEXT, left_out BOOLEAN);
    CREATE TABLE readings (number BIGINT, sentence BIGINT, variable TEXT, round TEXT, coder TEXT, codes TEXT,
                           note TEXT);
    CREATE TABLE adjudications (number BIGINT, sentence BIGINT, variable TEXT, round TEXT, decides TEXT, codes TEXT,
                                note TEXT, time TEXT, retracts BIGINT);
    """,
]
FORMAT = len(MIGRATIONS)
PARTS = ("settings", "attributes", *COLUMNS)
# The schema that holds a copy of every part as it was before the last import.
_UNDO = "before_import"
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}

Connection = duckdb.DuckDBPyConnection


def load(path: Path, name: str, known: Study | None = None) -> Study:
    """Read a study. The parts of `known` that are still current are not read again."""
    with _connect(path) as db:
        outdated = _version(db, path) < FORMAT
        if not outdated:
            revisions = dict(db.execute("SELECT part, revision FROM revisions").fetchall())
            known = known or Study(name)
            stale = [part for part in PARTS if known.memo.get("revisions", {}).get(part) != revisions[part]]
            study = replace(known, **{part: _read(db, "main", part) for part in stale}) if stale else known
            study.memo["revisions"] = revisions
            return study
    with _connect(path, write=True) as db:
        _migrate(db, _version(db, path))
    return load(path, name)


def create(path: Path, study: Study, undo_point: Study | None = None) -> None:
    """Write a new file, which appears whole or not at all."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with _connect(draft, write=True) as db:
            _migrate(db, 0)
            if undo_point is not None:
                for part in PARTS:
                    _write(db, part, None, undo_point)
                _keep_undo_point(db, study)
            for part in PARTS:
                _write(db, part, None, study)
            db.execute("CHECKPOINT")
        log_of(path).unlink(missing_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        log_of(draft).unlink(missing_ok=True)


def save(path: Path, old: Study, new: Study, *, undo_point: bool | None = None) -> None:
    """Store what differs, in one transaction. `undo_point` keeps `old` for undo (True) or drops it (False)."""
    with _connect(path, write=True) as db:
        db.begin()
        if undo_point is not None:
            db.execute(f"DROP SCHEMA IF EXISTS {_UNDO} CASCADE")
        if undo_point:
            _keep_undo_point(db, new)
        for part in differ(old, new):
            _write(db, part, old, new)
        db.commit()


def differ(old: Study, new: Study) -> list[str]:
    """The parts in which two states of a study differ."""
    pairs = {part: (getattr(old, part), getattr(new, part)) for part in PARTS}
    return [part for part, (a, b) in pairs.items() if not (a is b or (a == b if part == "settings" else a.equals(b)))]


def has_undo_point(path: Path) -> bool:
    with _connect(path) as db:
        return bool(db.execute("FROM duckdb_schemas() WHERE schema_name = ?", [_UNDO]).fetchall())


def load_undo_point(path: Path, name: str) -> tuple[Study, int]:
    """The study before its last import, and how many adjudications it had just after."""
    with _connect(path) as db:
        before = replace(Study(name), **{part: _read(db, _UNDO, part) for part in PARTS})
        return before, db.execute(f"SELECT adjudications FROM {_UNDO}.imported").fetchall()[0][0]


def log_of(path: Path) -> Path:
    """The write-ahead log that a crash may leave. It holds committed changes, and belongs with its file."""
    return path.with_name(path.name + ".wal")


@contextmanager
def _connect(path: Path, write: bool = False) -> Iterator[Connection]:
    try:
        with duckdb.connect(path, read_only=not write, config=_CONFIG) as db:
            yield db
    except (duckdb.Error, KeyError, IndexError, TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        if "set lock" in cause:
            raise CodecurveError(f"Another program has {path.name} open. Close it there and try again.") from error
        if write:
            raise CodecurveError(f"The change could not be saved, and the study is as it was. {cause}") from error
        raise CodecurveError(
            f"{path.name} is damaged or is not a study, and was left untouched. Restore it from a backup. ({cause})"
        ) from error


def _version(db: Connection, path: Path) -> int:
    version = db.execute("SELECT version FROM format").fetchall()[0][0]
    if version > FORMAT:
        raise CodecurveError(
            f"{path.name} was saved by a newer codecurve (format {version}; this one reads up to {FORMAT}), "
            "and was left untouched. Upgrade codecurve to open it."
        )
    return version


def _migrate(db: Connection, version: int) -> None:
    for reached, step in enumerate(MIGRATIONS[version:], version + 1):
        db.execute(f"BEGIN; {step}; UPDATE format SET version = {reached}; COMMIT")


def _keep_undo_point(db: Connection, imported: Study) -> None:
    db.execute(f"CREATE SCHEMA {_UNDO}")
    db.execute(f"CREATE TABLE {_UNDO}.imported AS SELECT {len(imported.adjudications)} AS adjudications")
    for part in PARTS:
        db.execute(f"CREATE TABLE {_UNDO}.{part} AS FROM main.{part}")


def _read(db: Connection, schema: str, part: str) -> Any:
    if part == "settings":
        stored = json.loads(db.execute(f"SELECT json FROM {schema}.settings").fetchall()[0][0])
        return Settings(**stored | {name: tuple(value) for name, value in stored.items() if isinstance(value, list)})
    rows = db.sql(f"FROM {schema}.{part}").to_arrow_table().to_pandas()
    if not rows["number"].is_monotonic_increasing:
        rows = rows.sort_values("number")
    if part == "attributes":
        columns = rows.groupby("name", sort=False)["value"]
        return pd.DataFrame({name: values.reset_index(drop=True) for name, values in columns})
    return table(part, rows)


def _write(db: Connection, part: str, old: Study | None, new: Study) -> None:
    if part == "settings":
        db.execute("DELETE FROM settings; INSERT INTO settings VALUES (?)", [json.dumps(asdict(new.settings))])
    else:
        rows, before = _rows(new, part), None if old is None else _rows(old, part)
        kept = len(before) if before is not None and rows.iloc[: len(before)].equals(before) else 0
        db.execute(f"DELETE FROM {part} WHERE number >= ?", [kept])
        if len(rows) > kept:
            db.register("incoming", _arrow(rows.iloc[kept:], first_number=kept))
            db.execute(f"INSERT INTO {part} BY NAME FROM incoming")
    db.execute("DELETE FROM revisions WHERE part = ?", [part])
    db.execute("INSERT INTO revisions VALUES (?, ?)", [part, uuid.uuid4().hex])


def _rows(study: Study, part: str) -> pd.DataFrame:
    if part != "attributes":
        return table(part, getattr(study, part))
    columns = [
        pd.DataFrame({"name": name, "sentence": values.index, "value": values})
        for name, values in study.attributes.items()
    ]
    return pd.concat(columns, ignore_index=True) if columns else pd.DataFrame()


def _arrow(rows: pd.DataFrame, first_number: int) -> pa.Table:
    # DuckDB reads Arrow text in place, where it would copy a data frame's string by string.
    return pa.Table.from_pandas(rows.assign(number=first_number + np.arange(len(rows))), preserve_index=False)
