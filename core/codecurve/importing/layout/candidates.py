"""The columns that may hold coding, how they behave, and what form their codes have."""

import re
from collections.abc import Collection
from typing import Any

import pandas as pd

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.excerpt import Column, Excerpt
from codecurve.importing.layout.lists import listed_codes, separator_in, unwrapped
from codecurve.importing.likeness import agreement
from codecurve.importing.mapping import Mapping

READ_TWICE = 8  # fewer sentences than this show nothing of how a column behaves
Roles = dict[str, Any]  # fields of a mapping


class Candidates:
    def __init__(self, excerpt: Excerpt, mapping: Mapping, known_codes: Collection[str]) -> None:
        self.excerpt = excerpt
        self.mapping = mapping
        self.known_codes = known_codes
        self.sentence = excerpt.sentences(mapping)
        self.free = excerpt.free(mapping)
        self.stated = excerpt.named(*mapping.coding_columns, *mapping.coding)
        possible = [column for column in self.free if excerpt.may_be_coded(column) and column.could_be_coding]
        self.options = [column for column in excerpt.columns if column in self.stated or column in possible]

    def varies(self, column: Column) -> int:
        """In how many sentences the rows differ here, as coders do and as facts about the sentence do not."""
        return column.differing(self.sentence)

    def agreement(self, column: Column) -> float:
        return agreement(self.sentence[column.present], column.values[column.present])

    def agreed(self, coding: list[Column]) -> str:
        """A column named "consensus" may be a code like any other. An agreed label repeats the coders' values."""
        values = {value for column in coding for value in (*column.vocabulary, fold(column.name))}
        crosses = len(values - {fold(column.name) for column in coding}) == 1
        found = [column for column in self.options if column not in coding and (column.vocabulary & values or crosses)]
        names = [column.name for column in found if lexicon.agreed_rank(column.name)]
        return max(names, key=lexicon.agreed_rank, default="")

    def forms(
        self, groups: list[list[Column]], slots: Collection[Column] = (), marks: Collection[Column] = ()
    ) -> Roles:
        """Sort groups of columns, each of one variable or one code, into lists, categories and marks."""
        forms = ["marks" if group[0] in marks else self._form(group, len(groups) == 1) for group in groups]
        numbered = sum(form == "categories" and group[0].is_numbered for form, group in zip(forms, groups, strict=True))
        scales = numbered >= forms.count("marks")
        found: dict[str, list[Column]] = {"lists": list(slots), "categories": [], "marks": []}
        for form, group in zip(forms, groups, strict=True):
            # Among mostly numbered categories, a column that happens to hold only 0 and 1 is one more of them.
            is_scale = form == "marks" and scales and any("0" in column.counts for column in group)
            found["categories" if is_scale else form] += group
        roles: Roles = {form: [column.name for column in columns] for form, columns in found.items()}
        if found["lists"]:
            roles["separator"] = separator_in(pd.concat([column.filled for column in found["lists"]]), self.known_codes)
        return roles

    def _form(self, columns: list[Column], alone: bool) -> str:
        if lexicon.plain(columns[0].name) in ("codes", "labels", "tags", "themes"):
            return "lists"
        if any(fold(code).startswith(f"{fold(columns[0].name)}: ") for code in self.known_codes):
            return "categories"
        if all(column.is_mark for column in columns):
            return "marks"
        cells = unwrapped(pd.concat([column.filled for column in columns]))
        separator = separator_in(cells, self.known_codes)
        if any(len(listed_codes(cell, separator)) > 1 or cell.startswith("[") for cell in cells.unique()):
            return "lists"
        # A blank among named codes may mean that none applies, which only a list can say.
        may_be_none = (
            alone and any(column.blanks for column in columns) and not all(column.is_numbered for column in columns)
        )
        return "lists" if may_be_none and not self.mapping.variable and self.mapping.blank != "unread" else "categories"


def alike_columns(columns: list[Column]) -> list[list[Column]]:
    """The groups of columns that draw on the same values, the largest first."""

    def alike(one: set[str], other: set[str]) -> bool:
        return 2 * len(one & other) >= min(len(one), len(other)) > 0

    groups = {tuple(column for column in columns if alike(column.vocabulary, own.vocabulary)): None for own in columns}
    return sorted(map(list, filter(None, groups)), key=len, reverse=True)


def are_slots(columns: list[Column]) -> bool:
    """Numbered columns of one name and one list of codes, in which a row hardly ever says the same thing twice."""
    names = {re.sub(r"\d+", "", lexicon.plain(column.name)) for column in columns}
    if len(names) > 1 or all(column.is_mark for column in columns):
        return False
    if not lexicon.is_slot(columns[0].name) and len(alike_columns(columns[:2])) > 1:  # such as Q1 and Q2
        return False
    return bool(((columns[0].values == columns[1].values) & (columns[0].values != "")).mean() < 0.02)
