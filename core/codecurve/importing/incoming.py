"""The long table that every reader ends in. It is kept in two parts, so that a text is held once for all coders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array, first_seen
from codecurve.conventions.cells import comparable, each
from codecurve.study.terms import filled, join_codes, split_codes, table

# The variable of columns that are named only for their coders.
UNNAMED_VARIABLE = "label"
# A row of a file. With no `name`, a sentence is its document, text and occurrence. `loose` says that the file has
# no place for a document, so that the name may belong to a sentence in any.
_UNITS = {
    "document": "",
    "name": "",
    "text": "",
    "occurrence": 0,
    "loose": False,
    "random": False,
    "source": "",
    "row": 0,
}
# One coder's labels for a unit. They judge the codes in `covers`; or else `variable`; or else every variable.
# `blank` marks an empty agreed label, which may mean "none" or "not decided". `unread` are codes that they did not
# judge. A label that is `as_dealt` comes from our own workbook, which may lack a code that was added since.
_LABELS = {
    "unit": 0,
    "round": "",
    "coder": "",
    "variable": "",
    "codes": "",
    "covers": "",
    "decides": "",
    "note": "",
    "time": "",
    "blank": False,
    "unread": "",
    "as_dealt": False,
}


def units(columns: Any = None) -> pd.DataFrame:
    return filled(_UNITS, columns)


def labels(columns: Any = None) -> pd.DataFrame:
    return filled(_LABELS, columns)


@dataclass(frozen=True, eq=False)
class Incoming:
    units: pd.DataFrame = field(default_factory=units)
    labels: pd.DataFrame = field(default_factory=labels)
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per unit
    # Codes that the file itself lists, in its order, used or not. A code with no variable of its own has "".
    codes: pd.DataFrame = field(default_factory=lambda: table("codebook"))
    # The variables that take exactly one category.
    exclusive: frozenset[str] = frozenset()
    machines: frozenset[str] = frozenset()
    # From our own export, indexed by unit: the DESIGN_COLUMNS, with the row's variable, coder and round.
    design: pd.DataFrame = field(default_factory=pd.DataFrame)

    def place(self, unit: int) -> str:
        """Where a unit stands in its file, for a message."""
        source, row = self.units.loc[unit, ["source", "row"]]
        return f"{source}, row {row}" if row else str(source)


def text_key(document: pd.Series | str, text: pd.Series) -> pd.Series:
    """What the occurrences of one text in one document share."""
    return document + "\x1f" + comparable(text)


def as_set(cells: pd.Series) -> pd.Series:
    """Cells of codes that are equal whenever they hold the same codes."""
    return each(cells, lambda cell: join_codes(sorted(split_codes(cell))))


def numbered(rows: pd.DataFrame, *columns: str) -> Array:
    """A number per row, which rows that agree in these columns share. It needs far less memory than a `groupby`."""
    number = np.zeros(len(rows), np.int64)
    numbers = 1
    for column in columns:
        which, values = pd.factorize(rows[column])
        if numbers * len(values) >= 2**62:
            number = pd.factorize(number)[0]
            numbers = len(rows)
        number *= len(values)
        number += which
        numbers *= len(values)
    return number


def distinct(rows: pd.DataFrame, *columns: str) -> tuple[Array, pd.DataFrame]:
    """Each row's position among the distinct values of these columns, and the first row with each."""
    case, first = first_seen(numbered(rows, *columns))
    return case, rows[list(columns)].take(first)


def code_uses(labels: pd.DataFrame) -> Counter[tuple[str, str]]:
    """How many rows name each variable and code."""
    uses: Counter[tuple[str, str]] = Counter()
    for column in "codes", "covers", "decides", "unread":
        if not (labels[column] != "").any():
            continue
        case, cases = distinct(labels, "variable", column)
        for (variable, cell), times in zip(cases.to_numpy().tolist(), np.bincount(case).tolist(), strict=True):
            for code in [cell] if column == "decides" and cell else split_codes(cell):
                uses[variable, code] += times
    return uses


def combine(parts: Sequence[Incoming]) -> Incoming:
    if len(parts) <= 1:
        return parts[0] if parts else Incoming()
    starts = np.cumsum([0, *(len(incoming.units) for incoming in parts)])
    shifted = [part.labels.assign(unit=part.labels["unit"] + start) for part, start in zip(parts, starts, strict=False)]
    attributes = [incoming.attributes.reindex(range(len(incoming.units))) for incoming in parts]
    return Incoming(
        pd.concat([incoming.units for incoming in parts], ignore_index=True),
        pd.concat(shifted, ignore_index=True),
        pd.concat(attributes, ignore_index=True).fillna(""),
        pd.concat([incoming.codes for incoming in parts], ignore_index=True),
        frozenset().union(*(incoming.exclusive for incoming in parts)),
        frozenset().union(*(incoming.machines for incoming in parts)),
        pd.concat(
            [part.design.set_axis(part.design.index + start) for part, start in zip(parts, starts, strict=False)]
        ),
    )
