"""The words and the tables that all parts of a study share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array
from codecurve.conventions.wording import join_list, split_list

ADJUDICATED = "adjudicated"
DEFAULT_VARIABLE = "codes"
HUMAN, MACHINE = "human", "machine"
ANY, ONE, ORDERED = "any", "one", "ordered"
TEXT, NUMBER, DATE = "text", "number", "date"
# How a batch was chosen. A declared one was drawn outside codecurve, and the lab has said from what.
RANDOM, DECLARED, MATCHING, AGAIN = "random", "declared", "matching", "again"
UNCERTAIN, LIKELY = "uncertain", "likely"
WEIGHTED = "weighted"  # at random, and the likelier the less sure a machine is
DRAWN = RANDOM, WEIGHTED
SAMPLES = *DRAWN, DECLARED
CHOSEN = MATCHING, UNCERTAIN, LIKELY  # these train a classifier, and are never a sample
DOCUMENTS, SENTENCES = "documents", "sentences"

# The tables in which a study is read and written, with each column's value when not given. No cell is ever null.
COLUMNS: dict[str, dict[str, Any]] = {
    # A sentence's number is its row. With no document name it is a document of its own.
    # `random` is a file's word that its document was drawn at random, with nothing to say from what.
    "sentences": {"document": "", "name": "", "text": "", "random": False},
    # Row order is the order of the codes, and of an ordered variable's categories. Names are unique in a study.
    "codebook": {
        "code": "",
        "variable": DEFAULT_VARIABLE,
        "kind": ANY,
        "definition": "",
        "difficulty": "",
        "first_round": "",
        "last_round": "",
        "within": "",
        "examples": "",
        "exclusions": "",
    },
    "coders": {"coder": "", "kind": HUMAN, "left_out": False},
    # One row per sentence, variable, round and coder. `codes` applied, and `unread` are the variable's codes that
    # were not judged; join_codes writes both. `since` is the change that first said so, or 0 for the one under way.
    "readings": {
        "sentence": 0,
        "variable": DEFAULT_VARIABLE,
        "round": "",
        "coder": "",
        "codes": "",
        "unread": "",
        "note": "",
        "since": 0,
    },
    # `decides` names one code, or is empty for the whole variable. `time` is when it was made in the app.
    "decisions": {
        "sentence": 0,
        "variable": DEFAULT_VARIABLE,
        "round": "",
        "decides": "",
        "codes": "",
        "unread": "",
        "note": "",
        "time": "",
        "since": 0,
    },
}
WORDING = ["definition", "examples", "exclusions"]
_DTYPES: dict[type, Any] = {str: pd.api.types.pandas_dtype("str"), int: "int64", bool: "bool"}


def table(name: str, columns: Mapping[str, Any] | pd.DataFrame | None = None) -> pd.DataFrame:
    """One of a study's tables, with its absent columns filled in and every column in its proper type."""
    return filled(COLUMNS[name], columns)


def filled(defaults: Mapping[str, Any], columns: Mapping[str, Any] | pd.DataFrame | None) -> pd.DataFrame:
    given = columns if isinstance(columns, pd.DataFrame) else pd.DataFrame(columns)
    repeated = cache(lambda text: pa.repeat(pa.scalar(text, pa.large_string()), len(given)))  # blank columns share one

    def column(name: str, value: Any) -> Any:
        if name in given:
            return given[name].array.astype(_DTYPES[type(value)], copy=False)
        return pd.array(repeated(value), _DTYPES[str]) if isinstance(value, str) else np.full(len(given), value)

    return pd.DataFrame({name: column(name, value) for name, value in defaults.items()}, copy=False)


def bare(code: str) -> str:
    """A category without its variable in front: `tone: -1` is `-1`."""
    return code.rpartition(": ")[2]


def join_codes(codes: Iterable[str]) -> str:
    """Write codes in one cell: `Safety;Wealth`. A name that holds a semicolon or a quote is quoted."""
    return join_list(codes, ";")


def split_codes(cell: str) -> list[str]:
    return split_list(cell, ";")


def cells_of(marks: Array, codes: Sequence[str]) -> pd.Series:
    """For each row of marks[row, code], the cell that lists its codes."""
    row, column = np.nonzero(marks)
    quoted = pa.array([join_codes([code]) for code in codes], pa.large_string())
    lists = pa.LargeListArray.from_arrays(np.searchsorted(row, np.arange(len(marks) + 1)), quoted.take(column))
    return pd.Series(pc.binary_join(lists, pa.scalar(";", pa.large_string())), dtype="str")


def natural_order(name: str) -> list[Any]:
    """A sort key that puts round 2 before round 10."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def in_force(codebook: pd.DataFrame, round: str) -> Array:
    """Which codes were looked for in a round."""
    now = natural_order(round)
    spans = zip(codebook["first_round"].tolist(), codebook["last_round"].tolist(), strict=True)
    return np.array(
        [
            (not first or natural_order(first) <= now) and (not last or now <= natural_order(last))
            for first, last in spans
        ],
        bool,
    )


@dataclass(frozen=True)
class Settings:
    language: str = "none"  # an ISO 639-1 code, or "none" for plain words
    simulated: bool = False
    credit: str = ""  # who made a public corpus, and its licence
    frozen: bool = False
    left_out_rounds: tuple[str, ...] = ()
    reliability_threshold: float = 0.667
    f1_bar: float = 0.0  # an F1 that a machine must reach to be fit to use, besides matching the humans
    mapping: str = ""  # the last import's mapping, as JSON
    learner: str = "recommended"
    margin: float = 2.0  # in points: how closely the lab wants each prevalence
    lone_sentence_cost: float = 1.5  # how many times longer a sentence takes by itself than in its document


def wording_of(entry: dict[Any, Any]) -> list[str]:
    """What a row of the codebook says of its code, as lines for a coder to read."""
    leads = {"definition": "", "examples": "Examples: ", "exclusions": "Not: "}
    return [lead + entry[name] for name, lead in leads.items() if entry[name]]
