"""Guess which columns hold the coding, whose it is, and in what form."""

import re
from collections.abc import Collection
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from codecurve.cells import NONE_COLUMN, each, fold
from codecurve.importing import words
from codecurve.importing.layout import headers
from codecurve.importing.layout.identity import free_columns
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.layout.reading import listed_codes
from codecurve.importing.layout.sample import Sample, separator_in
from codecurve.importing.merging.stages import parent_of
from codecurve.study.terms import ADJUDICATED

# What a spreadsheet works out from the coders' columns.
_WORKED_OUT = re.compile(r"majority|vote|\btie|^(diff|differ(s|ent|ence)?|(dis)?agree(ment)?|(mis)?match|same)\W*$")


def guess_coding(sample: Sample, mapping: Mapping, known_codes: Collection[str], coders: str) -> Mapping:
    """`coders` says where the coders' names are, or is empty if that is to be guessed too."""
    return mapping.updated(_Guess(sample, mapping, known_codes).roles(coders))


class _Guess:
    def __init__(self, sample: Sample, mapping: Mapping, known_codes: Collection[str]) -> None:
        self.sample, self.mapping, self.known_codes = sample, mapping, known_codes
        rows = sample.rows.rename(columns=fold)
        key = [
            fold(column) for column in (mapping.document, *(mapping.sentence or [mapping.text])) if fold(column) in rows
        ]
        self.sentence = rows.groupby(key, dropna=False).ngroup() if key else rows.groupby(level=0).cumcount()
        # Rows are compared within a round, since coding again also makes a column differ.
        names = [words.coder_and_round(f"{PurePath(sheet.file).stem} {sheet.name}") for sheet in sample.sheets]
        self.one_name = len({coder for coder, _ in names}) == 1
        rounds = rows[fold(mapping.round)] if fold(mapping.round) in rows else rows.index.map(lambda i: names[i][1])
        self.sentence = self.sentence.groupby([self.sentence, rounds], dropna=False).ngroup()
        if not mapping.sentence and not mapping.coder:  # a repeated text is another sentence
            self.sentence = self.sentence * len(rows) + self.sentence.groupby([rows.index, self.sentence]).cumcount()

    def roles(self, coders: str) -> dict[str, Any]:
        sample, mapping = self.sample, self.mapping
        free = free_columns(sample, mapping)
        none = next((column for column in free if fold(column) == NONE_COLUMN), "")
        if mapping.coder and none and "random" in map(fold, sample.columns):  # a workbook that codecurve made
            start, end = (sample.columns.index(column) for column in (mapping.text or mapping.coder, none))
            return {"none": none, "marks": sample.columns[start + 1 : end]}

        options = [*mapping.coding_columns, *filter(sample.could_be_coding, free)]
        options = [column for column in sample.columns if fold(column) in map(fold, options)]
        wide = coders == "headers" or not (coders or mapping.coder)
        if wide and (grid := headers.coder_and_name(sample, options)) and (coders or not any(map(self._varies, grid))):
            return self._from_grid(grid)
        others = [column for column in options if not words.agreed_rank(column)]
        columns = (self._coder_columns(others) or others * bool(coders)) if wide else []
        # A column named "consensus" may be a code like any other. An agreed label repeats the coders' values.
        values = {value for column in columns or others for value in (*sample.vocabulary(column), fold(column))}
        agreed = [
            column
            for column in options
            if column not in others and sample.vocabulary(column) & values and (columns or not sample.is_mark(column))
        ]
        roles: dict[str, Any] = {"agreed": mapping.agreed or max(agreed, key=words.agreed_rank, default="")}
        options = [column for column in options if column not in agreed]
        if columns:
            machines = list(filter(words.names_a_machine, columns))
            return {**roles, "coders": "headers", "machines": machines, **self._forms([columns])}
        roles["coders"] = coders or ("column" if mapping.coder else self._sheets_or_files(options))
        roles["machines"] = list(filter(words.names_a_machine, self._coder_names(roles["coders"])))
        return roles | self._own_columns(options, none)

    def _varies(self, column: str) -> bool:
        """Whether rows of the same sentence differ here, as coders do and as facts about the sentence do not."""
        versions = pd.DataFrame({"sentence": self.sentence.array, "value": self.sample.values(column).array})
        versions = versions[self.sample.rows[column].notna().to_numpy()]
        return bool(versions.drop_duplicates()["sentence"].duplicated().any())

    def _repeats(self) -> bool:
        """Whether coders have several rows for one sentence, and no column of variables explains it."""
        if self.mapping.variable or not self.mapping.sentence:
            return False
        coder = self.sample.rows.rename(columns=fold)[fold(self.mapping.coder)]
        return bool(pd.DataFrame({"sentence": self.sentence.array, "coder": coder.array}).dropna().duplicated().any())

    def _sheets_or_files(self, options: list[str]) -> str:
        coded = [sheet for sheet in self.sample.sheets if any(map(sheet.has, options))]
        named = {(sheet.file, words.coder_and_round(sheet.name)[0]) for sheet in coded}
        return "sheets" if len(named) > len({sheet.file for sheet in coded}) else "files"

    def _coder_names(self, where: str) -> list[str]:
        if where == "column":
            return [name for sheet in self.sample.sheets for name in sheet[self.mapping.coder].unique()[:5000]]
        names = [sheet.name if where == "sheets" else PurePath(sheet.file).stem for sheet in self.sample.sheets]
        return [words.coder_and_round(name)[0] for name in names]

    def _from_grid(self, grid: dict[str, tuple[str, str]]) -> dict[str, Any]:
        by_name: dict[str, list[str]] = {}
        for column, (_, name) in grid.items():
            by_name.setdefault("" if headers.is_slot(name) else fold(name), []).append(column)
        slots = by_name.pop("", [])
        coders = dict.fromkeys(coder for coder, _ in grid.values() if coder != ADJUDICATED)
        return {
            "coders": "headers",
            "headers": {column: (coder, "" if column in slots else name) for column, (coder, name) in grid.items()},
            "machines": list(filter(words.names_a_machine, coders)),
            **self._forms(list(by_name.values()), slots),
        }

    def _coder_columns(self, options: list[str]) -> list[str]:
        """Columns that are named as coders, or that hold the same values and agree as coders do."""
        sample = self.sample
        if len(named := list(filter(words.names_a_coder, options))) > 1:
            return [column for column in options if column in named or words.names_a_machine(column)]
        options = [c for c in options if not self._varies(c) and not _WORKED_OUT.search(fold(c))]
        values = {column: sample.vocabulary(column) for column in options}
        groups = {
            tuple(c for c in options if 2 * len(values[c] & own) >= min(len(values[c]), len(own)) > 0): None
            for own in values.values()
        }
        for group in map(list, sorted(groups, key=len, reverse=True)):
            if len(group) > 1 and not self._are_slots(group):
                worded = not any(sample.is_numbered(column) or sample.is_mark(column) for column in group)
                if (worded and self.one_name) or headers.mean_agreement(sample, [group]) > headers.CODERS_AGREE:
                    return group
        return []

    def _are_slots(self, columns: list[str]) -> bool:
        """Numbered columns of one name, in which a row hardly ever says the same thing twice."""
        names = {re.sub(r"\d+", "", words.plain(column)) for column in columns}
        if len(names) > 1 or all(map(self.sample.is_mark, columns)):
            return False
        first, second = self.sample.values(columns[0]), self.sample.values(columns[min(1, len(columns) - 1)])
        return bool(((first == second) & (first != "")).mean() < 0.02)

    def _own_columns(self, options: list[str], none: str) -> dict[str, Any]:
        """The coding columns of a sheet in which each row is one coder's."""
        sample, by_coder = self.sample, bool(self.mapping.coder)
        numbered = [column for column in options if re.search(r"\D\d+$", column)]
        slots = numbered if len(numbered) > 1 and self._are_slots(numbered) else []
        options = [column for column in options if column not in slots]
        named = [column for column in options if words.plain(column) in words.HEADERS["codes"]]
        if by_coder and named and self._repeats():  # a row for each code, perhaps with its value beside it
            values = [column for column in options if words.plain(column) in words.HEADERS["value"]]
            return {"variable": named[0], **self._forms([values[:1]])} if values else self._forms([], named)
        marks = [column for column in options if sample.is_mostly_marks(column) and not words.is_number(column)]
        # An empty column is a code that nobody applied only where a blank is the way to say no.
        noes = any(words.mark_of(value) is False for column in marks for value in sample.vocabulary(column))
        marks = [
            c for c in marks if len(sample.filled(c)) or not (noes or words.plain(c).rstrip("s") in words.KNOWN_HEADERS)
        ]
        chosen = [c for c in options if self._varies(c) or c in named]
        if not chosen and not slots:
            several = len(marks) > 1 or by_coder or len(sample.sheets) > 1
            chosen = marks if several and any(len(sample.filled(column)) for column in marks) else []
        if not chosen and not slots and by_coder:
            after = list(map(fold, sample.columns)).index(fold(self.mapping.coder))
            chosen = [column for column in options if sample.columns.index(column) > after]
        # Coders may well agree throughout on a rare code, so the marks that stand beside chosen ones are codes too.
        run = pd.Series([column not in marks for column in sample.columns], sample.columns).cumsum()
        runs = {run[column] for column in chosen if column in marks}
        chosen = [column for column in options if column in chosen or (column in marks and run[column] in runs)]
        later = self._later_stages([c for c in options if c not in chosen], [c for c in chosen if c in marks])
        chosen = [column for column in options if column in chosen or column in later]
        none = none if none in chosen and len(chosen) > 1 else ""
        return {"none": none, **self._forms([[column] for column in chosen if column != none], slots)}

    def _later_stages(self, others: list[str], marks: list[str]) -> list[str]:
        """The columns that are filled in just where a code is marked."""
        if not others or not marks:
            return []
        labels = np.column_stack([each(self.sample.values(c), words.mark_of, "object").eq(True) for c in marks])
        return [c for c in others if parent_of((self.sample.values(c) != "").to_numpy(), labels) is not None]

    def _forms(self, groups: list[list[str]], slots: Collection[str] = ()) -> dict[str, Any]:
        """Sort groups of columns, each of one variable or one code, into lists, categories and marks."""
        sample = self.sample
        forms = [self._form(group, alone=len(groups) == 1) for group in groups]
        numbered = sum(form == "categories" and sample.is_numbered(g[0]) for form, g in zip(forms, groups, strict=True))
        scales = numbered >= forms.count("marks")
        roles: dict[str, Any] = {"lists": list(slots), "categories": [], "marks": []}
        for form, group in zip(forms, groups, strict=True):
            # Among mostly numbered categories, a column that happens to hold only 0 and 1 is one more of them.
            is_scale = form == "marks" and scales and any("0" in sample.vocabulary(column) for column in group)
            roles["categories" if is_scale else form] += group
        if roles["lists"]:
            roles["separator"] = separator_in(pd.concat(map(sample.filled, roles["lists"])), self.known_codes)
        return roles

    def _form(self, columns: list[str], alone: bool) -> str:
        name = words.plain(columns[0])
        if name in ("codes", "labels", "tags", "themes"):
            return "lists"
        if all(map(self.sample.is_mark, columns)):
            return "marks"
        cells = pd.concat([self.sample.rows[column].dropna() for column in columns])
        separator = separator_in(cells, self.known_codes)
        if any(len(listed_codes(cell, separator)) > 1 or cell.startswith("[") for cell in cells.unique()):
            return "lists"
        # A blank among named codes may mean that none applies, which only a list can say.
        may_be_none = alone and (cells == "").any() and not all(map(self.sample.is_numbered, columns))
        return "lists" if may_be_none else "categories"
