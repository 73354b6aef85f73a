"""A study as a value: a few tables that are replaced, never changed in place."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from codecurve.arrays import Array, digest
from codecurve.wording import join_list, split_list

ADJUDICATED = "adjudicated"
DEFAULT_VARIABLE = "codes"
HUMAN, MACHINE = "human", "machine"
ANY, ONE, ORDERED = "any", "one", "ordered"

# Each table's columns and their values when not given. No cell is ever null.
COLUMNS: dict[str, dict[str, Any]] = {
    # A sentence's number is its row. With no document name it is a document of its own.
    # `random` says that its document was drawn at random for coding.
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
    },
    "coders": {"coder": "", "kind": HUMAN, "left_out": False},
    # One row per sentence, variable, round and coder. `codes` is written by join_codes.
    "readings": {"sentence": 0, "variable": DEFAULT_VARIABLE, "round": "", "coder": "", "codes": "", "note": ""},
    # Append-only, and a decision's number is its row. `decides` names one code, or is empty for the whole
    # variable. A row that `retracts` another (by number; else -1) takes it back and decides nothing.
    "adjudications": {
        "sentence": 0,
        "variable": DEFAULT_VARIABLE,
        "round": "",
        "decides": "",
        "codes": "",
        "note": "",
        "time": "",
        "retracts": -1,
    },
}
_DTYPES: dict[type, Any] = {str: "str", int: "int64", bool: "bool"}


def table(name: str, columns: Mapping[str, Any] | pd.DataFrame | None = None) -> pd.DataFrame:
    """One of a study's tables, with its absent columns filled in and every column in its proper type."""
    given = pd.DataFrame(columns).reset_index(drop=True)
    defaults = COLUMNS[name]
    filled = given.assign(**{column: value for column, value in defaults.items() if column not in given})
    return filled[list(defaults)].astype({column: _DTYPES[type(value)] for column, value in defaults.items()})


def join_codes(codes: Iterable[str]) -> str:
    """Write codes in one cell: `Safety;Wealth`. A name that holds a semicolon or a quote is quoted."""
    return join_list(codes, ";")


def split_codes(cell: str) -> list[str]:
    return split_list(cell, ";")


def natural_order(name: str) -> list[Any]:
    """A sort key that puts round 2 before round 10."""
    return [int(part) if i % 2 else part.casefold() for i, part in enumerate(re.split(r"([0-9]{1,18})", name))]


@dataclass(frozen=True)
class Settings:
    language: str = "none"  # an ISO 639-1 code, or "none" for plain words
    simulated: bool = False
    credit: str = ""  # who made a public corpus, and its licence
    frozen: bool = False
    left_out_rounds: tuple[str, ...] = ()
    reliability_threshold: float = 0.667
    f1_bar: float = 0.5  # the least F1 at which the lab would use machine codes
    mapping: str = ""  # the last import's mapping, as JSON


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    settings: Settings = field(default_factory=Settings)
    sentences: pd.DataFrame = field(default_factory=lambda: table("sentences"))
    # A text column per attribute and a row per sentence, "" where it has none.
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    codebook: pd.DataFrame = field(default_factory=lambda: table("codebook"))
    coders: pd.DataFrame = field(default_factory=lambda: table("coders"))
    readings: pd.DataFrame = field(default_factory=lambda: table("readings"))
    adjudications: pd.DataFrame = field(default_factory=lambda: table("adjudications"))

    def __repr__(self) -> str:
        return f"<Study {self.name!r}: {len(self.sentences):,} sentences, {len(self.codebook)} codes>"

    def with_settings(self, **changes: Any) -> "Study":
        return replace(self, settings=replace(self.settings, **changes))

    @cached_property
    def codes(self) -> list[str]:
        return self.codebook["code"].tolist()

    @cached_property
    def rounds(self) -> list[str]:
        """Every round in order. Readings with no round come first, under the name ""."""
        return sorted({*self.readings["round"].unique(), *self.decisions["round"].unique()}, key=natural_order)

    def coders_of_kind(self, kind: str) -> list[str]:
        return self.coders.loc[self.coders["kind"] == kind, "coder"].tolist()

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """The adjudications that have not been taken back, oldest first, indexed by their numbers."""
        rows = self.adjudications
        return rows[(rows["retracts"] < 0) & ~rows.index.isin(rows["retracts"])]

    @cached_property
    def document(self) -> Array:
        """Each sentence's document, numbered in order of first appearance."""
        names = self.sentences["document"]
        named = pd.factorize(names)[0]
        return pd.factorize(np.where(names == "", -1 - np.arange(len(names)), named))[0]

    @cached_property
    def previous(self) -> Array:
        """The number of the sentence before each one in its document, or -1."""
        order = np.argsort(self.document, kind="stable")
        follows = np.flatnonzero(np.diff(self.document[order]) == 0)
        previous = np.full(len(order), -1)
        previous[order[follows + 1]] = order[follows]
        return previous

    @cached_property
    def corpus_fingerprint(self) -> str:
        return digest(self.document, self.sentences["text"])

    @cached_property
    def memo(self) -> dict[object, Any]:
        """Values derived from this study, which live exactly as long as it does."""
        return {}
