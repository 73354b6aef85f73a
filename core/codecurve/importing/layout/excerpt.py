"""Some sentences' rows from all the sheets, and the few signals that the guess and the check go by."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each, fold, tidy
from codecurve.importing import lexicon
from codecurve.importing.layout.lists import listed_codes, separator_in
from codecurve.importing.likeness import agreement, differing, together
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.sheets import Sheet
from codecurve.study.dates import holds_dates

_ROWS, _VALUES, _SHEETS = 20_000, 500, 8
_MOST_CATEGORIES, _MOST_CODES = 60, 300
FEW, ENOUGH = 5, 30  # fewer cases than the first show nothing, and it takes the second to judge an agreement


class Column:
    def __init__(self, name: str, cells: pd.Series, mapping: Mapping) -> None:
        self.name, self._mapping = name, mapping
        self.present = cells.notna().to_numpy()  # a sheet may lack the column
        self.cells = cells.fillna("")
        self.filled = self.cells[self.cells != ""]

    @cached_property
    def numbers(self) -> Array:
        return pd.factorize(self.cells)[0]

    @cached_property
    def distinct(self) -> int:
        return self.filled.nunique()

    @cached_property
    def values(self) -> Array:
        """With one spelling for each value, and blank where it is missing."""
        nines = lexicon.nines({lexicon.value_of(cell) for cell in self.filled.unique()[:_VALUES].tolist()})
        spelling = {"yes": "1", "no": "0", "unread": "", "skip": ""}

        def value(cell: str) -> str:
            own = lexicon.value_of(fold(cell))
            own = "" if own in nines and self._mapping.nines != "category" else own
            return spelling.get(self._mapping.meaning(self.name, cell), own)

        return each(self.cells, value).to_numpy()

    @cached_property
    def counts(self) -> dict[str, int]:
        return dict(Counter(filter(None, self.values.tolist())).most_common())

    @cached_property
    def vocabulary(self) -> set[str]:
        separator = separator_in(self.filled)
        return {code for cell in list(self.counts)[:_VALUES] for code in listed_codes(cell, separator)}

    @cached_property
    def is_prose(self) -> bool:
        return lexicon.is_prose(self.filled) and not self.is_dated and not self.is_nested

    @cached_property
    def is_nested(self) -> bool:
        return len(self.filled) > 0 and all(cell.startswith(('{"', '"{""')) for cell in self.filled.head(FEW))

    @cached_property
    def is_average(self) -> bool:
        first = self.filled.head(_VALUES).tolist()
        if not all(map(lexicon.is_number, first)):
            return False
        fractions = {cell.replace(",", ".").partition(".")[2].rstrip("0") for cell in first} - {""}
        has_thirds = any(own[:2] in ("33", "66", "67") for own in fractions) and not lexicon.names_a_coder(self.name)
        return bool(fractions) and (lexicon.names_an_average(self.name) or has_thirds)

    @cached_property
    def is_dated(self) -> bool:
        first = self.filled.head(_VALUES)
        if first.empty or first.str.len().max() > 40 or not first.str.contains(r"\d\D+\d").all():
            return False
        return bool(first.str.contains(r"\d:\d\d:\d\d").all() or holds_dates(first))

    @cached_property
    def could_be_text(self) -> bool:
        """A coder's comment is prose too, but most rows have none. Long names of codes repeat."""
        given = int((~self.filled.isin(lexicon.NOT_READ)).sum())
        return bool(20 * self.distinct >= given > self.present.sum() / 2) and self.is_prose

    @cached_property
    def is_numbered(self) -> bool:
        return all(lexicon.is_number(value) or value == "x" for value in self.vocabulary)

    @cached_property
    def is_mark(self) -> bool:
        """A slip or a doubt among the marks should be asked about, and not turn the column into something else."""
        odd = {value: times for value, times in self.counts.items() if lexicon.mark_of(value, self.name) is None}
        if "2" in odd or any(self._mapping.meaning(self.name, value) == "category" for value in list(odd)[:_VALUES]):
            return False  # 0, 1, 2 is a scale
        slips = sum(times for value, times in odd.items() if not lexicon.mark_of(value.strip("?!()[]*.")))
        is_a_lone_slip = slips == 1 and len(self.filled) > 3 and self.blanks > 1
        return slips <= 0.05 * len(self.filled) or is_a_lone_slip

    def differing(self, group: Array) -> int:
        """In how many groups of rows it has more than one value."""
        return differing(group[self.present], self.values[self.present])

    @property
    def blanks(self) -> int:
        return int(self.present.sum()) - len(self.filled)

    @cached_property
    def could_be_coding(self) -> bool:
        if lexicon.names_an_id(self.name) or (lexicon.names_a_fact(self.name) and self.is_dated):
            return False
        if lexicon.is_platforms_own(self.name) or self.is_nested or self.is_average:
            return False
        if fold(self.name).endswith("id") and self.is_numbered and min(map(len, self.counts), default=0) > 2:
            return False
        if lexicon.is_about_coding(self.name):
            return len(self.filled) > 0 and self.is_mark
        if self.distinct > max(FEW, len(self.filled) * 0.6) and self.is_prose and not lexicon.is_slot(self.name):
            return bool(len(self.vocabulary) < self.distinct)  # comments hardly repeat, even in their parts
        if self.distinct <= _MOST_CATEGORIES or lexicon.plain(self.name) in lexicon.HEADERS["codes"]:
            return True
        # Many different cells may still be lists of a few codes, or the numbers of a long list of categories.
        most = min(_MOST_CODES, self.distinct / 2)
        return bool(self.filled.str.contains("[;；|,，、]").any() and len(self.vocabulary) < most)


def never_together(columns: Sequence[Column]) -> bool:
    """Whether no sheet has two of these columns."""
    return bool(np.sum([column.present for column in columns], 0).max() == 1)


class Excerpt:
    def __init__(self, sheets: Sequence[Sheet], mapping: Mapping) -> None:
        spelling: dict[str, str] = {}
        heads = [
            _some(sheet, mapping).rename(columns=lambda name: spelling.setdefault(fold(name), name)) for sheet in sheets
        ]
        rows = pd.concat(heads, ignore_index=True)
        self.sheets = sheets
        self.sheet = np.repeat(np.arange(len(heads)), list(map(len, heads)))
        self.row = np.concatenate([head.index for head in heads])
        self.columns = [Column(name, rows[name], mapping) for name in rows]
        self._by_name = {fold(column.name): column for column in self.columns}

    def named(self, *names: str) -> list[Column]:
        return [self._by_name[fold(name)] for name in names if fold(name) in self._by_name]

    def free(self, mapping: Mapping) -> list[Column]:
        taken = {*mapping.roles, "random"}
        return [column for column in self.columns if fold(column.name) not in taken]

    def may_be_coded(self, column: Column) -> bool:
        """Whether it stands in a sheet that is not said to hold only texts."""
        return any(sheet.role != "texts" and sheet.has(column.name) for sheet in self.sheets)

    def groups(self, *names: str) -> Array:
        """Rows that are alike in these columns share a number."""
        return together(np.zeros(len(self.sheet), int), *(column.numbers for column in self.named(*names)))

    def labels(self, coding: Sequence[Column]) -> Array:
        """Rows that are coded alike in these columns share a number."""
        return together(self.groups(), *(column.values for column in coding))

    def by_sheet(self, values: Collection[str]) -> Array:
        return pd.factorize(np.array(list(values), object))[0][self.sheet]

    def sentences(self, mapping: Mapping) -> Array:
        """Rows share a number if they are about the same sentence, in the same round and for the same variable."""
        ids = () if mapping.ids == "text" else mapping.sentence
        texts = [text.name for text in self.named(mapping.text) if not ids or text.present.all()]
        said = [str([lexicon.in_name(name)[1] for name in (sheet.file, sheet.name)]) for sheet in self.sheets]
        same = together(
            self.groups(mapping.document, mapping.round, mapping.variable, *ids, *texts), self.by_sheet(said)
        )
        if ids or mapping.coders == "rows":
            return same
        reader = together(same, self.sheet, self.groups(mapping.coder))  # for whom a repeat is another sentence
        return together(same, pd.Series(reader).groupby(reader).cumcount().to_numpy())

    def side_by_side(self, columns: Sequence[Column]) -> float:
        """How far these columns agree within a row. Only among nothing but crosses does a blank say something."""
        if not columns:
            return 0.0
        rows = np.tile(np.arange(len(self.sheet)), len(columns))
        values = np.concatenate([column.values for column in columns])
        crosses = len({value for column in columns for value in column.counts}) == 1
        given = np.concatenate([column.present for column in columns]) if crosses else values != ""
        sheet = np.tile(self.sheet, len(columns))
        own = [given & (sheet == number) for number in np.unique(sheet[given])[:_SHEETS]]
        total, cells = 0.0, 0
        for part in own:
            alike = agreement(rows[part], values[part])
            if not np.isnan(alike):
                total += alike * part.sum()
                cells += part.sum()
        return total / max(1, cells)

    def example(self, column: Column, rows: Array | None = None) -> str:
        """`"Post" in a.csv, row 4`: the first of these rows that is filled in."""
        filled = (column.cells != "").to_numpy()
        at = int(np.argmax(filled if rows is None else filled & rows))
        return f'"{tidy(column.cells[at][:60])}" in {self.sheets[self.sheet[at]]}, row {self.row[at]}'


def _some(sheet: Sheet, mapping: Mapping) -> pd.DataFrame:
    """The first rows; or, once it is known what a sentence is, all the rows of the first sentences."""
    key = next(filter(sheet.has, (mapping.text, *mapping.sentence[::-1])), "")
    if len(sheet.rows) <= _ROWS or not key:
        return sheet.rows.head(_ROWS)
    return sheet.rows[sheet[key].isin(sheet[key].head(_ROWS // 10))].head(_ROWS)
