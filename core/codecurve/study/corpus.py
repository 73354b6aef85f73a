"""The sentences of a record as they stand, with their documents and attributes."""

import numpy as np
import pandas as pd
import pyarrow as pa

from codecurve.basics.arrays import Array, digest, positions
from codecurve.study.record import NONE, Record, derived

SENTENCE_TABLES = "sentences", "mentions"
_REFERRING = "mentions", "random_marks", "attribute_values", "readings", "decisions", "assignments"


@derived(*SENTENCE_TABLES)
def ids(record: Record) -> Array:
    """The sentences that a standing change refers to. A sentence's place among them is its number."""
    present = record.stands[record.column("sentences", "change")]
    if not present.all():
        for table in _REFERRING:
            present[record.standing(table)["sentence"].to_numpy()] = True
    return np.flatnonzero(present)


@derived(*SENTENCE_TABLES)
def numbers(record: Record) -> Array:
    """For each id, the sentence's number, or NONE if it is gone."""
    return positions(ids(record), len(record["sentences"]))


@derived(*SENTENCE_TABLES, "random_marks")
def sentences(record: Record) -> pd.DataFrame:
    rows = record["sentences"]
    present = ids(record)
    rows = rows.take(present) if len(present) < len(rows) else rows
    found = {name: pd.Series(rows[name], dtype="str") for name in ("document", "name", "text")}
    given = record.standing("mentions").drop_null()
    if len(given):
        later = _latest(record, given, "text")
        found["text"] = later.where(later != "", found["text"])
    random = np.zeros(len(present), bool)
    marks = record.standing("random_marks")
    random[numbers(record)[marks["sentence"].to_numpy()]] = marks["random"].to_numpy()
    return pd.DataFrame(found | {"random": random}, copy=False)


@derived(*SENTENCE_TABLES, "attributes", "attribute_values")
def attributes(record: Record) -> pd.DataFrame:
    rows = record.standing("attribute_values")
    which = rows["attribute"].to_numpy()
    columns = {
        attribute["name"]: _latest(record, rows.filter(which == id), "value")
        for id, attribute in record.current("attributes").items()
        if attribute["stands"]
    }
    return pd.DataFrame(columns, copy=False)


@derived(*SENTENCE_TABLES)
def document(record: Record) -> Array:
    names = sentences(record)["document"]
    named = pd.factorize(names)[0]
    return pd.factorize(np.where(names == "", -1 - np.arange(len(names)), named))[0]


@derived(*SENTENCE_TABLES)
def previous(record: Record) -> Array:
    order = np.argsort(document(record), kind="stable")
    follows = np.flatnonzero(np.diff(document(record)[order]) == 0)
    found = np.full(len(order), NONE)
    found[order[follows + 1]] = order[follows]
    return found


@derived(*SENTENCE_TABLES)
def following(record: Record) -> Array:
    before = previous(record)
    found = np.full(len(before), NONE)
    found[before[before >= 0]] = np.flatnonzero(before >= 0)
    return found


@derived(*SENTENCE_TABLES)
def fingerprint(record: Record) -> str:
    return digest(document(record), sentences(record)["text"])


def _latest(record: Record, rows: pa.Table, column: str) -> pd.Series:
    """For each sentence, the value in the last of its rows, or "" if it has none."""
    own = numbers(record)[rows["sentence"].to_numpy()]
    values = pd.Series(rows[column], dtype="str")
    if np.array_equal(own, np.arange(len(ids(record)))):
        return values
    last = positions(own, len(ids(record)))
    return pd.Series(values.array.take(last, allow_fill=True, fill_value=""))
