"""The record of a study: keyed rows that are only ever added to. Every row belongs to a change.

A change is taken back by one more line in the log, which leaves every other row as it is. The store keeps these same
tables on disk, and `views` reads them as they stand.
"""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array

NONE = -1  # stands for an id where there is none, since a null says "as before"
IMPORT, DECISION, EDIT, BATCH, RUN, START = "import", "decision", "edit", "batch", "run", "start"
_MOST_CHUNKS = 64
_ID, _IDS, _TEXT, _FLAG, _SHARE = pa.int32(), pa.list_(pa.int32()), pa.large_string(), pa.bool_(), pa.float64()

RowsByTable = dict[str, pa.Table]
Derived = TypeVar("Derived")


@dataclass(frozen=True)
class TableSpec:
    schema: pa.Schema
    key: tuple[str, ...]
    # Whether its rows are versions of a thing, each with only the values that its change set.
    versioned: bool = False
    # Whether it can hold millions of rows. An index on those would triple the time to store them.
    bulk: bool = False


def _table(key: str, /, *, versioned: bool = False, bulk: bool = False, **columns: pa.DataType) -> TableSpec:
    return TableSpec(pa.schema({"change": _ID, **columns}), tuple(key.split()), versioned, bulk)


TABLES = {
    # A change's first line says what it was. Later ones take it back, or put it back.
    "log": _table("step", step=_ID, token=_TEXT, time=_TEXT, stands=_FLAG, kind=_TEXT, what=_TEXT),
    # `items` repeats a list for the views, since DuckDB in R must download an extension to read JSON.
    "settings": _table("setting change", versioned=True, setting=_TEXT, json=_TEXT, items=pa.list_(_TEXT)),
    "sentences": _table("sentence", bulk=True, sentence=_ID, document=_TEXT, name=_TEXT, text=_TEXT),
    # A later change that holds the sentence too, with the text if it had none.
    "mentions": _table("sentence change", bulk=True, sentence=_ID, text=_TEXT),
    "random_marks": _table("sentence change", bulk=True, sentence=_ID, random=_FLAG),
    "attributes": _table("attribute change", versioned=True, attribute=_ID, name=_TEXT, type=_TEXT),
    "attribute_values": _table("attribute sentence change", bulk=True, attribute=_ID, sentence=_ID, value=_TEXT),
    "variables": _table(
        "variable change", versioned=True, variable=_ID, name=_TEXT, kind=_TEXT, within=_ID, unit=_TEXT
    ),
    "codes": _table(
        "code change",
        versioned=True,
        code=_ID,
        name=_TEXT,
        variable=_ID,
        position=_ID,
        difficulty=_TEXT,
        first_round=_TEXT,
        last_round=_TEXT,
        merged_into=_ID,
        removed=_FLAG,
    ),
    "definitions": _table("code change", versioned=True, code=_ID, definition=_TEXT, examples=_TEXT, exclusions=_TEXT),
    "coders": _table(
        "coder change",
        versioned=True,
        coder=_ID,
        name=_TEXT,
        kind=_TEXT,
        left_out=_FLAG,
        merged_into=_ID,
        model=_TEXT,
        prompt=_TEXT,
        settings=_TEXT,
    ),
    # What was asked: a variable with the codes that it had then, or only some of them. Readings therefore keep their
    # meaning when codes are moved or merged. `absorbed` are the codes that had been merged into those.
    "questions": _table("question", question=_ID, variable=_ID, whole=_FLAG, codes=_IDS, absorbed=_IDS),
    # A code that was added to a question: answers from before this change count as no for it.
    "looked_for": _table("question code change", question=_ID, code=_ID),
    "answers": _table("answer", bulk=True, answer=_ID, codes=_IDS),
    # A change that says again what an earlier one said keeps that one's `since`, and so overrules nothing.
    "readings": _table(
        "sentence question coder round change",
        bulk=True,
        sentence=_ID,
        question=_ID,
        coder=_ID,
        round=_TEXT,
        answer=_ID,
        note=_TEXT,
        since=_ID,
    ),
    "probabilities": _table(
        "sentence code coder change", bulk=True, sentence=_ID, code=_ID, coder=_ID, probability=_SHARE
    ),
    "decisions": _table(
        "decision change",
        bulk=True,
        decision=_ID,
        sentence=_ID,
        question=_ID,
        round=_TEXT,
        answer=_ID,
        note=_TEXT,
        time=_TEXT,
        since=_ID,
    ),
    "reopenings": _table("decision code change", bulk=True, decision=_ID, code=_ID),
    "batches": _table(
        "batch change",
        versioned=True,
        batch=_ID,
        key=_TEXT,
        chosen=_TEXT,
        unit=_TEXT,
        round=_TEXT,
        seed=pa.int64(),
        about=_TEXT,
        withdrawn=_FLAG,
    ),
    # Runs of sentences that a draw speaks for: those that it could have drawn, and those passed over as coded or out.
    "frames": _table("batch first", bulk=True, batch=_ID, first=_ID, last=_ID, drawable=_FLAG),
    "assignments": _table(
        "batch sentence coder", bulk=True, batch=_ID, sentence=_ID, coder=_ID, place=_ID, probability=_SHARE
    ),
}


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def derived(*tables: str) -> Callable[[Callable[["Record"], Derived]], Callable[["Record"], Derived]]:
    """Compute something of a record once, and keep it until these tables grow or a change is taken or put back."""

    def keeping(compute: Callable[["Record"], Derived]) -> Callable[["Record"], Derived]:
        @wraps(compute)
        def kept(record: "Record") -> Derived:
            if (compute, tables) not in record.kept:
                record.kept[compute, tables] = compute(record)
            return record.kept[compute, tables]

        return kept

    return keeping


@dataclass(frozen=True, eq=False)
class Record:
    tables: RowsByTable = field(default_factory=lambda: {name: TABLES[name].schema.empty_table() for name in TABLES})
    # Whether there are rows of a change that is still under way, and so is not in the log.
    under_way: bool = False
    kept: dict[tuple[object, tuple[str, ...]], Any] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> pa.Table:
        return self.tables[name]

    def column(self, table: str, name: str) -> Array:
        return self.tables[table][name].to_numpy()

    @property
    def next_change(self) -> int:
        """The number of the change that is under way, or else of the next one."""
        return len(_stands(self)) - 1

    @property
    def stands(self) -> Array:
        """For each change's number, whether it stands."""
        return _stands(self)

    def change_with(self, token: str) -> int | None:
        """The change that the log's line with this token is about."""
        line = pc.index(self.tables["log"]["token"], token).as_py()
        return self.tables["log"]["change"][line].as_py() if line >= 0 else None

    def token_of(self, change: int) -> str:
        """That of the line which made it."""
        return self.tables["log"]["token"][pc.index(self.tables["log"]["change"], change).as_py()].as_py()

    def next_id(self, table: str) -> int:
        return pc.max(self.tables[table][TABLES[table].key[0]]).as_py() + 1 if len(self.tables[table]) else 0

    def standing(self, table: str, sentences: Array | None = None) -> pa.Table:
        """The rows whose change stands, or only those among them about these sentences (by id)."""
        rows = self.tables[table]
        if sentences is not None:
            rows = rows.take(np.flatnonzero(np.isin(rows["sentence"].to_numpy(), sentences)))
        return rows if self.stands.all() else rows.filter(self.stands[rows["change"].to_numpy()])

    def current(self, table: str) -> dict[Any, dict[str, Any]]:
        """Each thing of a versioned table, by its id: its first values, overlaid by those of every standing change.

        `stands` says whether it has such a change, and `change` is the one that made it.
        """
        things: dict[Any, dict[str, Any]] = {}
        for row in self.tables[table].to_pylist():
            thing = things.setdefault(row[TABLES[table].key[0]], row | {"stands": False})
            if self.stands[row.pop("change")]:
                thing |= {name: value for name, value in row.items() if value is not None} | {"stands": True}
        return things

    def adding(self, table: str, **columns: Any) -> "Record":
        """Add rows to the change that is under way. A lone value fills its column, and an absent column is null."""
        rows = rows_of(table, {"change": self.next_change, **columns})
        return self._with({table: _joined(self.tables[table], rows)}, under_way=True) if len(rows) else self

    def setting(self, table: str, versions: list[dict[str, Any]]) -> "Record":
        """Set values of things in a versioned table, as part of the change that is under way."""
        if not versions:
            return self
        held = self.tables[table]
        name = TABLES[table].key[0]
        earlier = int((held["change"].to_numpy() < self.next_change).sum())
        merged: dict[Any, dict[str, Any]] = {}
        for version in [*held.slice(earlier).to_pylist(), *versions]:
            merged.setdefault(version[name], {"change": self.next_change}).update(version)
        rows = pa.Table.from_pylist(list(merged.values()), TABLES[table].schema)
        return self._with({table: _joined(held.slice(0, earlier), rows)}, under_way=True)

    def logging(
        self, change: Any, stands: Any, kind: Any = None, what: Any = None, time: Any = None, token: str = ""
    ) -> "Record":
        """Add lines to the log, which ends the change that is under way."""
        steps = len(self.tables["log"]) + np.arange(np.size(change))
        line = {"change": change, "stands": stands, "kind": kind, "what": what}
        line |= {"step": steps, "token": token or secrets.token_hex(8), "time": now() if time is None else time}
        return self.extended({"log": rows_of("log", line)})

    def extended(self, rows: RowsByTable) -> "Record":
        """With the rows of whole changes, as the store reads them."""
        reverses = "log" in rows and rows["log"]["kind"].null_count > 0
        grown = {name: _joined(self.tables[name], new) for name, new in rows.items()}
        return Record(self.tables | grown) if reverses else self._with(grown, under_way=False)

    def since(self, earlier: "Record") -> RowsByTable:
        """The rows that have been added to an earlier state of this record."""
        added = {name: rows.slice(len(earlier[name])) for name, rows in self.tables.items()}
        return {name: rows for name, rows in added.items() if len(rows)}

    def _with(self, grown: RowsByTable, under_way: bool) -> "Record":
        kept = {key: value for key, value in list(self.kept.items()) if grown.keys().isdisjoint(key[1])}
        return Record(self.tables | grown, under_way, kept)


def rows_of(table: str, columns: Mapping[str, Any]) -> pa.Table:
    def is_lone(value: Any) -> bool:
        return value is None or np.isscalar(value)

    schema = TABLES[table].schema
    length = max(len(value) for value in columns.values() if not is_lone(value))

    def filled(value: Any, kind: pa.DataType) -> Any:
        if is_lone(value):
            return pa.repeat(pa.scalar(value, kind), length)
        return value if isinstance(value, pa.Array | pa.ChunkedArray) else pa.array(_plain(value), kind)

    return pa.table([filled(columns.get(column.name), column.type) for column in schema], schema=schema)


def _plain(values: Any) -> Any:
    return values.array if isinstance(values, pd.Series) and values.dtype == "str" else values


def _joined(held: pa.Table, rows: pa.Table) -> pa.Table:
    if not len(held):
        return rows
    joined = pa.concat_tables([held, rows])
    return joined.combine_chunks() if joined["change"].num_chunks > _MOST_CHUNKS else joined


@derived("log")
def _stands(record: Record) -> Array:
    change = record.column("log", "change")
    stands = np.ones(change.max(initial=0) + 2, bool)
    stands[change] = record.column("log", "stands")  # of a change's lines, the last holds
    return stands
