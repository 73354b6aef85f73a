"""The first rows of the sheets, and what kind of values each column holds."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from codecurve.cells import each, fold
from codecurve.importing import words
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.layout.reading import listed_codes
from codecurve.importing.readers.sheets import Sheet

_ROWS, _VALUES = 20_000, 500
_MOST_CATEGORIES, _MOST_CODES = 60, 300
_THINGS = "review|sentence|sent|doc|document|tweet|post|comment|article|item|unit|user|category|text|message|case"
_ID = re.compile(rf"(?i:(^|[\s_.-]|{_THINGS})(id|no|nr|number|index|key))\.?$|\wId$|[^\WA-Z]ID$|番号$|编号$")
_TOTAL = re.compile(r"(?<![^\W_])(totals?|sum|合計|合计|总计)(?![^\W_])", re.IGNORECASE)


def names_an_id(header: str) -> bool:
    return bool(_ID.search(header))


def is_prose(cells: pd.Series) -> bool:
    cells = cells[cells != ""].head(_VALUES)
    # Several words, or several characters of a script that is written without spaces.
    wordy = cells.str.contains(r"\S+\s+\S+\s+\S|\pL.*\s.*[.!?]$|[。！？]$|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{5}")
    return len(cells) > 0 and bool(wordy.mean() >= 0.5)


def separator_in(cells: pd.Series, known_codes: Collection[str] = ()) -> str:
    """A comma separates codes only if what stands around it is also used without it."""
    values = set(cells.unique()[:_VALUES].tolist()) - set(known_codes)
    if any(";" in value for value in values):
        return ";"
    alone = {fold(value) for value in (*values, *known_codes)}
    for separator in "|；,，、":
        lists = [set(map(fold, listed_codes(value, separator))) for value in values if separator in value]
        if lists and 2 * sum(len(items) > 1 and bool(alone & items) for items in lists) > len(lists):
            return separator
    return ";"


class Sample:
    def __init__(self, sheets: Sequence[Sheet], mapping: Mapping) -> None:
        spelling: dict[str, str] = {}
        heads = [s.rows.head(_ROWS).rename(columns=lambda name: spelling.setdefault(fold(name), name)) for s in sheets]
        self.sheets, self._missing = sheets, {fold(word) for word in (*words.NOT_READ, *mapping.missing)}
        self._keeps_nines = mapping.nines == "category"
        # Indexed by the sheet's number. A cell is null where its sheet lacks the column.
        self.rows = pd.concat(heads, keys=range(len(heads))).reset_index(level=1, drop=True)
        self.columns: list[str] = list(self.rows)
        self._values: dict[str, pd.Series] = {}

    def filled(self, column: str) -> pd.Series:
        cells = self.rows[column].dropna()
        return cells[cells != ""]

    def values(self, column: str) -> pd.Series:
        """A column with one spelling for each value, and blank where it is missing."""
        if column not in self._values:
            cells = each(self.rows[column].fillna(""), lambda cell: words.value_of(fold(cell)))
            nines = set() if self._keeps_nines else words.nines(set(cells.unique()[:_VALUES]))
            self._values[column] = cells.mask(cells.isin(self._missing | nines), "")
        return self._values[column]

    def vocabulary(self, column: str) -> set[str]:
        cells = self.values(column).drop_duplicates().head(_VALUES)
        separator = separator_in(cells)
        return {code for cell in cells for code in listed_codes(cell, separator)}

    def is_numbered(self, column: str) -> bool:
        return all(words.is_number(value) or value == "x" for value in self.vocabulary(column))

    def is_mark(self, column: str) -> bool:
        """A typing slip among the marks should be reported, not turn the column into something else."""
        return self.is_mostly_marks(column, 0.95) and not (self.values(column) == "2").any()  # 0, 1, 2 is a scale

    def is_mostly_marks(self, column: str, share: float = 0.9) -> bool:
        counts = self.values(column).value_counts().drop("", errors="ignore")
        marks = sum(times for value, times in counts.items() if words.mark_of(str(value)) is not None)
        return bool(marks >= share * counts.sum())

    def could_be_coding(self, column: str) -> bool:
        cells = self.filled(column)
        if names_an_id(column) or cells.str.match(r"\d+[-/.]\d+[-/.]\d+").any():
            return False
        if _TOTAL.search(column) and self.is_numbered(column) and not self.is_mark(column):
            return False
        if words.is_about_coding(column) and not (len(cells) and self.is_mark(column)):
            return False
        if (distinct := cells.nunique()) <= _MOST_CATEGORIES or words.plain(column) in words.HEADERS["codes"]:
            return True
        # Many different cells may still be lists of a few codes.
        return cells.str.contains("[;；|,，、]").any() and len(self.vocabulary(column)) < min(_MOST_CODES, distinct / 2)
