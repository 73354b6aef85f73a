"""Guess which columns hold the coding, whose it is, and in what form."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from codecurve.cells import NONE_COLUMN, fold
from codecurve.importing import words
from codecurve.importing.layout.headers import coder_and_name
from codecurve.importing.layout.identity import stacking
from codecurve.importing.layout.lists import listed_codes, separator_in, unwrapped
from codecurve.importing.layout.mapping import CODING_FIELDS, Mapping
from codecurve.importing.layout.sample import CODERS_AGREE, Column, Sample, agreement, differing
from codecurve.importing.merging.stages import parent_of

_ROWS_EACH, _READ_TWICE = 5, 8


def guess_coding(sample: Sample, mapping: Mapping, known_codes: Collection[str]) -> Mapping:
    stack, named = stacking(sample, mapping), [c for c in sample.free(mapping) if words.role_of(c.name) == "codes"]
    if (
        named
        and not stack
        and not mapping.coder
        and (who := stacking(sample, mapping.updated({"variable": named[0].name})))
    ):
        mapping, stack = mapping.updated({"coder": who.name}), named[0]  # a row for each coder and code
    guess = _Guess(sample, mapping.updated({"variable": stack.name}) if stack else mapping, known_codes)
    roles = guess.wide() if not stack or len(sample.sheet) >= _READ_TWICE or mapping.coders == "headers" else {}
    if stack and words.plain(stack.name) in words.HEADERS["codes"]:  # a row for each code, perhaps with its value
        values = [column for column in guess.options if words.plain(column.name) in words.HEADERS["value"]]
        roles = {"variable": stack.name, **guess.forms([values[:1]])} if values else guess.forms([], [stack])
    elif stack:
        # Rows that say the same of a sentence are coders' or rounds'. Others answer different questions.
        across = _Guess(sample, mapping, known_codes)
        alike = any(across.varies(column) and across.agreement(column) > CODERS_AGREE for column in guess.options)
        has_coders = roles or mapping.coder or mapping.coders != "column" or len(sample.sheets) > 1
        role = "coder" if not has_coders else "round" if alike and not mapping.round else "variable"
        if role not in mapping.stated and not getattr(mapping, role):
            mapping = mapping.updated({role: stack.name})
        guess = _Guess(sample, mapping, known_codes)
    roles = roles or guess.own_columns()
    # What is stated or saved stands, and a mapping that lists its coding lists all of it.
    for form in CODING_FIELDS:
        found = [name for name in roles[form] if mapping.roles.get(fold(name), "coding") == "coding"]
        roles[form] = [*getattr(mapping, form), *found * mapping.stated.isdisjoint(CODING_FIELDS)]
    roles["headers"] = roles.get("headers", {}) | mapping.headers
    settled = {name for name in ("agreed", "none", "separator") if getattr(mapping, name) != getattr(Mapping, name)}
    return mapping.updated({name: roles[name] for name in roles.keys() - settled - (mapping.stated - {*CODING_FIELDS})})


class _Guess:
    def __init__(self, sample: Sample, mapping: Mapping, known_codes: Collection[str]) -> None:
        self.sample, self.mapping, self.known_codes = sample, mapping, known_codes
        self.sentence, self.free = sample.sentences(mapping), sample.free(mapping)
        self.stated = sample.named(*mapping.coding_columns, *mapping.coding)
        self.options = [c for c in sample.columns if c in self.stated or (c in self.free and c.could_be_coding)]

    def varies(self, column: Column) -> int:
        """In how many sentences the rows differ here, as coders do and as facts about the sentence do not."""
        return differing(self.sentence[column.present], column.values[column.present])

    def agreement(self, column: Column) -> float:
        return agreement(self.sentence[column.present], column.values[column.present])

    def wide(self) -> dict[str, Any]:
        """The roles, if the coders stand side by side in the columns."""
        sample, mapping = self.sample, self.mapping
        surely = mapping.coders == "headers"
        if not surely and (mapping.coder or "coders" in mapping.stated):
            return {}
        options = [column for column in self.options if not words.is_worked_out(column.name) or column in self.stated]
        if grid := coder_and_name(sample, options):
            by_name: dict[str, list[Column]] = {}
            all_marks = all(column.is_mark for column in grid)
            for column, (_, name) in grid.items():
                by_name.setdefault("" if words.is_slot(name) and not all_marks else fold(name), []).append(column)
            if surely or self._are_coders(list(by_name.values()), least=-1):
                slots = by_name.pop("", [])
                headers = {c.name: (coder, "" if c in slots else name) for c, (coder, name) in grid.items()}
                rest = [[column] for column in self.stated if column not in grid]
                return {"coders": "headers", "headers": headers, **self.forms([*by_name.values(), *rest], slots)}
        others = [column for column in options if not words.agreed_rank(column.name) or column in self.stated]
        columns = self._coder_columns(others)
        if surely and not columns:
            columns = next((group for group in alike_columns(others) if len(group) > 1), others)
        if not columns:
            return {}
        columns = [column for column in options if column in columns or column in self.stated]
        return {"coders": "headers", "agreed": self._agreed(columns), **self.forms([columns])}

    def _are_coders(self, groups: list[list[Column]], least: float) -> bool:
        """Coders' columns agree with each other, and better than one column does from sheet to sheet."""
        across = np.mean([self.sample.side_by_side(group) for group in groups])
        between = [self.agreement(column) for group in groups for column in group if self.varies(column)]
        return bool(across > least and across > np.mean(between or [-1]))

    def _coder_columns(self, options: list[Column]) -> list[Column]:
        """Columns that are named as coders, or that hold the same values and agree as coders do."""
        named = [column for column in options if words.names_a_coder(column.name)]
        if len(named) > 1 and (groups := [group for group in alike_columns(named) if len(group) > 1]):
            named = [column for column in named if column in groups[0] or not column.counts]
        if len(named) > 1:
            return [column for column in options if column in named or words.names_a_machine(column.name)]
        for group in alike_columns([column for column in options if not words.names_a_fact(column.name)]):
            worded = not any(column.is_numbered or column.is_mark or column.is_dated for column in group)
            by_file = any(map(self.varies, group))
            least = -1 if worded and not by_file else CODERS_AGREE
            # Files of one coder each may well name the one column of codes differently.
            beside = np.sum([column.present for column in group], 0).max() > 1 or not any(
                words.role_of(c.name) for c in group
            )
            if len(group) > 1 and beside and not _are_slots(group) and self._are_coders([group], least):
                return group
        return []

    def _agreed(self, coding: list[Column]) -> str:
        """A column named "consensus" may be a code like any other. An agreed label repeats the coders' values."""
        values = {value for column in coding for value in (*column.vocabulary, fold(column.name))}
        crosses = len(values - {fold(column.name) for column in coding}) == 1
        found = [c for c in self.options if c not in coding and (c.vocabulary & values or crosses)]
        return max(
            (column.name for column in found if words.agreed_rank(column.name)), key=words.agreed_rank, default=""
        )

    def own_columns(self) -> dict[str, Any]:
        """The roles, where each row is one coder's."""
        sample, mapping = self.sample, self.mapping
        none = next((column for column in self.free if fold(column.name) == NONE_COLUMN), None)
        if mapping.coder and none and sample.named("random"):  # a workbook that codecurve made
            start, end = (sample.columns.index(c) for c in (*sample.named(mapping.text or mapping.coder), none))
            return {
                "none": none.name,
                **self.forms([[column] for column in sample.columns[start + 1 : end]], marks=True),
            }
        personal = [column for column in self.free if self._is_about_coder(column)]
        options = [c for c in self.options if c in self.stated or not (c.is_dated or c in personal)]
        agreed = self._agreed([column for column in options if not words.agreed_rank(column.name) or column.is_mark])
        options = [column for column in options if column.name != agreed]
        stems = {column: re.sub(r"\d+$", "", words.plain(column.name)) for column in options}
        families = ([column for column in options if stems[column] == stem] for stem in dict.fromkeys(stems.values()))
        slots = [column for family in families if len(family) > 1 and _are_slots(family) for column in family]
        options = [column for column in options if column not in slots]
        quoting = [column for column in self.free if column not in slots and self._quotes_the_text(column)]
        marks = [column for column in options if column.is_mark and not words.is_number(column.name)]
        # An empty column is a code that nobody applied only where a blank is the way to say no.
        noes = any(words.mark_of(value) is False for column in marks for value in column.counts)
        marks = [c for c in marks if c.counts or not (noes or words.plain(c.name).rstrip("s") in words.KNOWN_HEADERS)]
        chosen = self._varying(options) + [c for c in options if words.plain(c.name) in words.HEADERS["codes"]]
        if len(quoting) > 1 or not (chosen or slots or any(column.counts for column in marks)):
            marks, chosen = marks + quoting, chosen + quoting
        if not chosen and not slots and (len(marks) > 1 or mapping.coder or len(sample.sheets) > 1):
            chosen = marks * any(column.counts for column in marks)
        if not chosen and not slots and mapping.coder:
            after = sample.columns[sample.columns.index(sample.named(mapping.coder)[0]) :]
            chosen = [column for column in options if column in after and not words.names_a_fact(column.name)]
        chosen += self.stated
        # Coders may well agree throughout on a rare code, so the marks beside chosen ones are codes, as are crosses.
        run = dict(zip(sample.columns, np.cumsum([column not in marks for column in sample.columns]), strict=True))
        runs = {run[column] for column in chosen if column in marks}
        chosen += [c for c in marks if run[c] in runs or (runs and c.counts and c.blanks and not noes)]
        places = [sample.columns.index(column) for column in chosen] or [0]
        used = {value for column in chosen for value in column.counts}
        chosen += [
            c for c in sample.columns[min(places) : max(places)] if c in options and set() < set(c.counts) <= used
        ]
        if ticked := [column for column in chosen if column in marks]:  # a later stage is filled in just where one is
            labels = np.column_stack([np.isin(c.values, list(filter(words.mark_of, c.counts))) for c in ticked])
            chosen += [c for c in options if c not in chosen and parent_of(c.values != "", labels) is not None]
        none = none if none in chosen and len(set(chosen)) > 1 else None
        quoting = [column for column in quoting if column in chosen]
        roles = self.forms([[c] for c in sample.columns if c in chosen and c not in (none, *slots)], slots, quoting)
        values = mapping.values | {f"{column.name}: *": "yes" for column in quoting}
        questions = [c.name for c in sample.named(*roles["lists"]) if c not in slots and c not in self.stated]
        roles["headers"] = {
            name: ("", name) for name in questions if questions[1:] or roles["marks"]
        }  # each a variable
        ignore = [*mapping.ignore, *(column.name for column in personal)]
        return roles | {"none": none.name if none else "", "agreed": agreed, "values": values, "ignore": ignore}

    def _varying(self, options: list[Column]) -> list[Column]:
        """A fact differs between readers too, where a row has a slip, but far more rarely than the coding does."""
        times = {column: self.varies(column) for column in options}
        read_twice = int((np.bincount(self.sentence) > 1).sum())
        slips = min(max(1, read_twice // 500), max(times.values(), default=0) // 3) * (read_twice >= _READ_TWICE)
        return [c for c in options if times[c] > slips or (times[c] and (c.is_mark or c.is_numbered))]

    def _is_about_coder(self, column: Column) -> bool:
        """Such as their age: it differs between coders, and never for one."""
        coders = self.sample.groups(self.mapping.coder)
        enough = len(coders) >= _ROWS_EACH * (coders.max() + 1) and not column.blanks
        return bool(coders.max() and enough and column.distinct > 1 and not differing(coders, column.numbers))

    def _quotes_the_text(self, column: Column) -> bool:
        """Some coders mark a code by pasting the words that show it."""
        texts = [text.cells[column.filled.index[:50]] for text in self.sample.named(self.mapping.text)]
        if not texts or not column.blanks or 2 * column.distinct < len(column.filled) or column.is_mark:
            return False
        inside = [fold(cell) in fold(text) for cell, text in zip(column.filled, texts[0], strict=False)]
        return bool(np.mean(inside) > 0.7 and column.filled.str.contains(" ").mean() > 0.5)

    def forms(
        self, groups: list[list[Column]], slots: Collection[Column] = (), marks: Collection[Column] | bool = ()
    ) -> dict[str, Any]:
        """Sort groups of columns, each of one variable or one code, into lists, categories and marks."""
        forms = ["marks" if marks is True or g[0] in (marks or ()) else self._form(g, len(groups) == 1) for g in groups]
        numbered = sum(form == "categories" and g[0].is_numbered for form, g in zip(forms, groups, strict=True))
        scales = numbered >= forms.count("marks")
        found: dict[str, list[Column]] = {"lists": list(slots), "categories": [], "marks": []}
        for form, group in zip(forms, groups, strict=True):
            # Among mostly numbered categories, a column that happens to hold only 0 and 1 is one more of them.
            is_scale = form == "marks" and scales and any("0" in column.counts for column in group)
            found["categories" if is_scale else form] += group
        roles: dict[str, Any] = {form: [column.name for column in columns] for form, columns in found.items()}
        if found["lists"]:
            roles["separator"] = separator_in(pd.concat([c.filled for c in found["lists"]]), self.known_codes)
        return roles

    def _form(self, columns: list[Column], alone: bool) -> str:
        if words.plain(columns[0].name) in ("codes", "labels", "tags", "themes"):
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
        may_be_none = alone and any(c.blanks for c in columns) and not all(c.is_numbered for c in columns)
        return "lists" if may_be_none and not self.mapping.variable else "categories"


def alike_columns(columns: list[Column]) -> list[list[Column]]:
    """The groups of columns that draw on the same values, the largest first."""

    def alike(one: set[str], other: set[str]) -> bool:
        return 2 * len(one & other) >= min(len(one), len(other)) > 0

    groups = {tuple(c for c in columns if alike(c.vocabulary, own.vocabulary)): None for own in columns}
    return sorted(map(list, filter(None, groups)), key=len, reverse=True)


def _are_slots(columns: list[Column]) -> bool:
    """Numbered columns of one name and one list of codes, in which a row hardly ever says the same thing twice."""
    names = {re.sub(r"\d+", "", words.plain(column.name)) for column in columns}
    if len(names) > 1 or all(column.is_mark for column in columns):
        return False
    if not words.is_slot(columns[0].name) and len(alike_columns(columns[:2])) > 1:  # such as Q1 and Q2
        return False
    return bool(((columns[0].values == columns[1].values) & (columns[0].values != "")).mean() < 0.02)
