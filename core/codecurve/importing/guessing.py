"""Guess a mapping from the sheets' headers and a sample of their rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from codecurve.cells import LONG_COLUMNS, NONE_COLUMN, each, fold
from codecurve.importing import headers, words
from codecurve.importing.layout import listed_codes
from codecurve.importing.mapping import Mapping
from codecurve.importing.sheets import Sheet
from codecurve.study.model import ADJUDICATED

_SAMPLE_ROWS = 3000
_MOST_CATEGORIES = 60
_ID = re.compile(r"(^|[\s_.-])(?i:id|no|nr|number|index|key)$|[a-z](Id|ID)$")
_NOT_READ = {fold(word) for word in words.NOT_READ}


def guess(sheets: Sequence[Sheet], known_codes: Collection[str] = ()) -> Mapping:
    if not sheets:
        return Mapping()
    return _long_format(sheets, known_codes) or _Guess(sheets, known_codes).mapping()


def _long_format(sheets: Sequence[Sheet], known_codes: Collection[str]) -> Mapping | None:
    long = [sheet for sheet in sheets if sheet.has("coder") and sheet.has("codes")]
    found = {fold(header): header for sheet in long for header in sheet.rows if fold(header) in LONG_COLUMNS}
    others = {words.plain(header) for sheet in long for header in sheet.rows}
    # A header such as `doc_id` or `sentence_id` says that this is a lab's own layout after all.
    near = any(role not in found and others & set(words.HEADERS[role]) for role in ("document", "sentence", "round"))
    if not long or near or ("text" not in found and ("sentence" not in found or _is_prose(long[0]["sentence"]))):
        return None
    roles = {
        role: found[role] for role in ("document", "sentence", "text", "round", "variable", "note") if role in found
    }
    separator = _separator(pd.concat([sheet["codes"] for sheet in long]), known_codes)
    return Mapping(missing=(), separator=separator).updated({**roles, "coder": found["coder"], "lists": found["codes"]})


def _separator(cells: pd.Series, known_codes: Collection[str]) -> str:
    """A comma or a bar separates codes only if what stands around it is also used without it."""
    values = set(cells.unique()[:_SAMPLE_ROWS].tolist()) - set(known_codes)
    if any(";" in value for value in values):
        return ";"
    alone = {fold(value) for value in (*values, *known_codes)}
    for separator in "|,":
        lists = [listed_codes(value, separator) for value in values if separator in value]
        lists = [list(map(fold, items)) for items in lists if len(items) > 1]
        if lists and (separator == "|" or 2 * sum(bool(alone & set(items)) for items in lists) > len(lists)):
            return separator
    return ";"


def _is_prose(cells: pd.Series) -> bool:
    cells = cells[cells != ""].head(200)
    # Several words, or several characters of a script that is written without spaces.
    wordy = cells.str.contains(r"\S+\s+\S+\s+\S|\pL\pL\s+\pL.*[.!?]$|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{5}")
    return len(cells) > 0 and bool(wordy.mean() >= 0.5)


class _Guess:
    def __init__(self, sheets: Sequence[Sheet], known_codes: Collection[str]) -> None:
        self.sheets, self.known_codes = sheets, known_codes
        spelling: dict[str, str] = {}
        samples = [
            sheet.rows.head(_SAMPLE_ROWS).rename(columns=lambda name: spelling.setdefault(fold(name), name))
            for sheet in sheets
        ]
        # A cell is null where its sheet lacks the column.
        self.rows = pd.concat(samples, keys=range(len(samples))).reset_index(level=1, drop=True)
        self.free: list[str] = list(self.rows)
        self.roles: dict[str, Any] = {}

    def mapping(self) -> Mapping:
        if not any(sheet.has_header for sheet in self.sheets):
            return self._bare_ratings()
        self.free = [column for column in self.free if fold(column) not in ("random", "column 1")]
        for role in "coder", "round", "document", "note", "variable":
            self._take(role, self._named(role))
        self._take("text", self._text())
        self._take_ids()
        self._take_coding()
        if "column 1" in self.rows:  # the row numbers that pandas and R write
            self.roles["ignore" if self.roles.get("sentence") or self.roles["text"] else "sentence"] = "column 1"
        return Mapping().updated(self.roles)

    def _bare_ratings(self) -> Mapping:
        first = self.rows.iloc[:, 0].dropna()
        # A first column that only counts the rows is their id.
        counts_rows = (
            len(self.free) > 2 and len(first) > 3 and first.is_unique and self._distinct(self.free[1]) < len(first)
        )
        ids = tuple(self.free[:counts_rows])
        return Mapping(sentence=ids, coders="headers", categories=tuple(self.free[counts_rows:]))

    def _take(self, role: str, column: str) -> None:
        self.roles[role] = column
        self.free = [other for other in self.free if other != column]

    def _named(self, role: str) -> str:
        return next((c for name in words.HEADERS[role] for c in self.free if words.plain(c) == name), "")

    def _given(self, column: str) -> pd.Series:
        cells = self.rows[column].dropna()
        return cells[cells != ""]

    def _distinct(self, column: str) -> int:
        return self._given(column).nunique()

    def _text(self) -> str:
        prose = [column for column in self.free if _is_prose(self._given(column))]
        for name in words.HEADERS["text"]:
            for column in self.free:
                if words.plain(column) == name and (column in prose or name == "text"):
                    return column
        prose = [c for c in prose if not headers.is_slot(c) and not words.names_a_coder(c)]
        return max(prose, key=lambda column: self._given(column).drop_duplicates().str.len().sum(), default="")

    def _identifies(self, *columns: str) -> bool:
        keys = [c for c in (*columns, *(self.roles[role] for role in ("document", "coder", "round", "variable"))) if c]
        rows = self.rows[keys].dropna(subset=list(columns)).reset_index()
        if self.roles["text"]:
            named = [c for c in (*columns, self.roles["document"]) if c]
            texts = self.rows[[*named, self.roles["text"]]].dropna().reset_index().drop_duplicates()
            if len(texts):
                return not texts.duplicated(texts.columns[:-1]).any()
        return not rows.duplicated().any()

    def _take_ids(self) -> None:
        named = self._named("sentence")
        ids = [column for column in self.free if _ID.search(column) and column != named]
        ids.sort(key=lambda column: ("sent" not in fold(column), -self._distinct(column)))
        if not named and not ids and self.free and not self.roles["text"] and self.roles["coder"]:
            ids = self.free[:1]
        sentence = named or next(iter(ids), "")
        if not sentence:
            return
        partner = next((c for c in ids if c != sentence and self._identifies(sentence, c)), "")
        if not self._identifies(sentence) and partner and self.roles["document"]:
            self._take("sentence", partner)
            self._take("sentence", sentence)
            self.roles["sentence"] = partner, sentence
        elif not self._identifies(sentence) and partner:
            # Of two ids, the one that starts again and again is the sentence's.
            inner, outer = (sentence, partner) if "sent" in fold(sentence) else (partner, sentence)
            self._take("document", outer)
            self._take("sentence", inner)
        elif named or self._identifies(sentence) or not self.roles["text"]:
            self._take("sentence", sentence)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The columns that have no role yet, with one spelling for each value, and blank where it is missing."""

        def value(cell: str) -> str:
            return "" if fold(cell) in _NOT_READ else words.value_of(fold(cell))

        return pd.DataFrame({c: each(self.rows[c].fillna(""), value) for c in self.free}, self.rows.index)

    def _vocabulary(self, column: str) -> set[str]:
        separator = _separator(self.values[column], ())
        return {code for cell in self.values[column].unique()[:500] for code in listed_codes(cell, separator)}

    def _is_mark(self, column: str) -> bool:
        return all(not cell or words.mark_of(cell) is not None for cell in self.values[column].unique())

    def _is_mostly_mark(self, column: str) -> bool:
        """A typing slip among the marks should be reported, not turn the column into something else."""
        cells = self.values[column][self.values[column] != ""]
        odd = cells[each(cells, lambda cell: words.mark_of(cell) is None, "bool")]
        return len(odd) <= 0.05 * len(cells) and not any(map(words.is_number, odd))

    def _could_be_coding(self, column: str) -> bool:
        distinct, filled = self.values[column].nunique(), (self.values[column] != "").sum()
        is_date = self.values[column].str.match(r"\d+[-/.]\d+[-/.]\d+").any()
        few = distinct <= _MOST_CATEGORIES or len(self._vocabulary(column)) <= min(300, filled / 5)
        return few and not is_date and not _ID.search(column)

    @cached_property
    def sentence_key(self) -> pd.Series:
        ids = self.roles.get("sentence") or self.roles["text"]
        columns = [c for c in (self.roles["document"], *([ids] if isinstance(ids, str) else ids)) if c]
        return self.rows.groupby(columns, dropna=False).ngroup() if ids else self.rows.groupby(level=0).cumcount()

    def _varies(self, column: str) -> bool:
        """Whether rows of the same sentence differ here, as coders do and as facts about the sentence do not."""
        present = self.rows[column].notna().to_numpy()
        versions = pd.DataFrame({"key": self.sentence_key.array, "value": self.values[column].array})[present]
        return bool(versions.drop_duplicates()["key"].duplicated().any())

    def _take_coding(self) -> None:
        options = [column for column in self.values if self._could_be_coding(column)]
        if self.roles["coder"] and NONE_COLUMN in map(fold, options) and "random" in map(fold, self.rows):
            self.roles["none"] = next(column for column in options if fold(column) == NONE_COLUMN)
            self.roles["marks"] = [c for c in self.values if c != self.roles["none"] and self._is_mostly_mark(c)]
            return  # a workbook that codecurve made for a coder
        grid = {} if self.roles["coder"] else headers.coder_and_name(self.values[options])
        if grid and not any(map(self._varies, grid)):
            self._take_grid(grid)
            return
        agreed = max(options, key=words.agreed_rank, default="")
        if words.agreed_rank(agreed):
            self.roles["agreed"] = agreed
            options = [column for column in options if not words.agreed_rank(column)]
        if not self.roles["coder"] and (coders := self._coder_columns(options)):
            self.roles["coders"] = "headers"
            self.roles["machines"] = list(filter(words.names_a_machine, coders))
            self._take_forms([coders], shared=True)
            return
        if not self.roles["coder"]:
            names = {
                (sheet.file, words.coder_and_round(sheet.name)[0])
                for sheet in self.sheets
                if self._codes_in(sheet, options)
            }
            self.roles["coders"] = "sheets" if len(names) > len({file for file, _ in names}) else "files"
        self.roles["machines"] = list(filter(words.names_a_machine, self._coder_names()))
        self._take_own_columns(options)

    def _codes_in(self, sheet: Sheet, options: list[str]) -> bool:
        return any(map(sheet.has, options))

    def _coder_names(self) -> list[str]:
        if self.roles["coder"]:
            return self._given(self.roles["coder"]).unique().tolist()
        names = [sheet.name if self.roles["coders"] == "sheets" else PurePath(sheet.file).stem for sheet in self.sheets]
        return [words.coder_and_round(name)[0] for name in names]

    def _take_grid(self, grid: dict[str, tuple[str, ...]]) -> None:
        by_name: dict[str, list[str]] = {}
        for column, (_, name) in grid.items():
            by_name.setdefault("" if headers.is_slot(name) else fold(name), []).append(column)
        slots = by_name.pop("", [])
        self._take_forms(list(by_name.values()))
        self._take_lists(slots)
        coders = dict.fromkeys(coder for coder, _ in grid.values() if coder != ADJUDICATED)
        self.roles |= {
            "coders": "headers",
            "headers": {column: (coder, "" if column in slots else name) for column, (coder, name) in grid.items()},
            "machines": list(filter(words.names_a_machine, coders)),
        }

    def _coder_columns(self, options: list[str]) -> list[str]:
        """Columns that hold the same kind of values, and either are named as coders or agree as coders do."""
        options = [c for c in options if not self._varies(c) and not re.search("majority|vote|tie", fold(c))]
        if len(named := list(filter(words.names_a_coder, options))) > 1:
            return named + [c for c in options if c not in named and words.names_a_machine(c)]
        vocabulary = {column: self._vocabulary(column) for column in options}
        groups = [
            [c for c in options if 2 * len(vocabulary[c] & own) >= min(len(vocabulary[c]), len(own)) > 0]
            for own in vocabulary.values()
        ]
        for group in sorted(groups, key=len, reverse=True):
            if len(group) > 1 and not self._are_slots(group):
                worded = not any(words.is_number(v) or words.mark_of(v) is not None for v in vocabulary[group[0]])
                if (worded and len(self.sheets) == 1) or headers.mean_agreement(self.values, [group]) > 0.25:
                    return group
        return []

    def _are_slots(self, columns: list[str]) -> bool:
        """Numbered columns in which no row says the same thing twice."""
        if len({re.sub(r"\d+", "", words.plain(column)) for column in columns}) > 1 or all(map(self._is_mark, columns)):
            return False
        first, second = self.values[columns[0]], self.values[columns[1]]
        return bool(((first == second) & (first != "")).mean() < 0.02)

    def _take_own_columns(self, options: list[str]) -> None:
        """The coding columns of a sheet in which each row is one coder's."""
        numbered = [c for c in options if re.search(r"\d$", c) and not words.is_number(c)]
        slots = numbered if len(numbered) > 1 and self._are_slots(numbered) else []
        slots = slots or [c for c in numbered if headers.is_slot(c) and len(numbered) == 1]
        options = [column for column in options if column not in slots]
        varying = list(filter(self._varies, options))
        named = [column for column in options if words.plain(column) in words.HEADERS["codes"]]
        chosen = varying or named[: not slots]
        marks = [c for c in options if self._is_mostly_mark(c) and not words.is_number(c)]
        if not chosen and not slots:
            in_use = any((self.values[column] != "").any() for column in marks)
            chosen = marks if in_use and (len(marks) > 1 or self.roles["coder"] or len(self.sheets) > 1) else []
        if not chosen and not slots and self.roles["coder"]:
            chosen = [c for c in options if list(self.rows).index(c) > list(self.rows).index(self.roles["coder"])]
        if set(chosen) & set(marks):
            # Coders may well agree throughout on a rare code, so the marks beside the others are codes too.
            is_mark = pd.Series(self.rows.columns.isin(marks), self.rows.columns)
            run = (~is_mark).cumsum()[is_mark]
            chosen = [c for c in options if c in chosen or (c in marks and run[c] in set(run[run.index.isin(chosen)]))]
        if none := [column for column in chosen if fold(column) == NONE_COLUMN and len(chosen) > 1]:
            self.roles["none"] = none[0]
        self._take_forms([[column] for column in chosen if column not in none])
        self._take_lists(slots)

    def _take_lists(self, columns: list[str]) -> None:
        if columns:
            self.roles["lists"] = [*self.roles.get("lists", []), *columns]
            cells = pd.concat([self._given(column) for column in self.roles["lists"]])
            self.roles["separator"] = _separator(cells, self.known_codes)

    def _take_forms(self, groups: list[list[str]], shared: bool = False) -> None:
        """Decide for each group of columns, which hold one variable or one code, how its cells are to be read."""
        forms = [self._form(group, shared or len(groups) == 1) for group in groups]
        # Among numbered categories, a column that happens to hold only 0 and 1 is one more of them.
        scales = any(
            form == "categories" and all(map(words.is_number, self._vocabulary(group[0])))
            for form, group in zip(forms, groups, strict=True)
        )
        for form, group in zip(forms, groups, strict=True):
            has_zero = any("0" in self._vocabulary(column) for column in group)
            form = "categories" if form == "marks" and scales and has_zero else form
            if form == "lists":
                self._take_lists(group)
            else:
                self.roles[form] = [*self.roles.get(form, []), *group]

    def _form(self, columns: list[str], alone: bool) -> str:
        if all(map(self._is_mostly_mark, columns)):
            return "marks"
        cells = pd.concat([self.rows[column].dropna() for column in columns])
        separator = _separator(cells, self.known_codes)
        if any(len(listed_codes(cell, separator)) > 1 or cell.startswith("[") for cell in cells.unique()):
            return "lists"
        numbered = all(words.is_number(value) for column in columns for value in self._vocabulary(column) - {"x"})
        plural = words.plain(columns[0]) in ("codes", "labels", "tags", "themes")
        # A blank among named codes may mean that none applies, which only a list can say.
        return "lists" if plural or (alone and not numbered and (cells == "").any()) else "categories"
