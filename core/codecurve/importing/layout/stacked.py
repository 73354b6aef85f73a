"""Guess the coding of sheets in which each row is one coder's."""

import re
from collections import defaultdict

import numpy as np

from codecurve.conventions.cells import NONE_COLUMN, fold
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import READ_TWICE, Candidates, Roles, are_slots
from codecurve.importing.layout.excerpt import Column, Excerpt
from codecurve.importing.likeness import differing
from codecurve.importing.merging.stages import parent_of

_ROWS_EACH = 5


def coders_in_rows(found: Candidates) -> Roles:
    excerpt, mapping = found.excerpt, found.mapping
    none = next((column for column in found.free if fold(column.name) == NONE_COLUMN), None)
    if mapping.coder and none and excerpt.named("random"):  # a workbook that codecurve made
        start, end = map(excerpt.columns.index, (*excerpt.named(mapping.text or mapping.coder), none))
        codes = excerpt.columns[start + 1 : end]
        return {"none": none.name, **found.forms([[column] for column in codes], marks=codes)}
    personal = [column for column in found.free if _is_about_coder(found, column)]
    options = [
        column for column in found.options if column in found.stated or not (column.is_dated or column in personal)
    ]
    agreed = found.agreed([column for column in options if column.is_mark or not lexicon.agreed_rank(column.name)])
    slots = _slots([column for column in options if column.name != agreed])
    options = [column for column in options if column.name != agreed and column not in slots]

    marks = _marks(options)
    chosen = _varying(found, options) + [column for column in options if lexicon.role_of(column.name) == "codes"]
    formless = [*found.free, *excerpt.named(*mapping.coding)]
    quoting = [column for column in formless if column not in slots and _quotes_the_text(found, column)]
    if len(quoting) == 1 and quoting[0] in found.free and (chosen or slots or any(column.counts for column in marks)):
        quoting = []  # beside other coding, one such column holds its evidence
    chosen += quoting
    if not chosen and not slots:
        chosen = _by_form_and_place(found, options, marks)
    chosen = _with_neighbours(excerpt, chosen + found.stated, options, marks + quoting)

    none = none if none in chosen and len(chosen) > 1 else None
    roles = found.forms([[column] for column in chosen if column not in (none, *slots)], slots, quoting)
    lists = [column.name for column in excerpt.named(*roles["lists"]) if column not in (*slots, *found.stated)]
    return roles | {
        "none": none.name if none else "",
        "agreed": agreed,
        "headers": {name: ("", name) for name in lists if len(lists) > 1},  # each is a variable of its own
        "values": mapping.values | {f"{column.name}: *": "yes" for column in quoting},
        "ignore": [*mapping.ignore, *(column.name for column in personal)],
    }


def _slots(options: list[Column]) -> list[Column]:
    families = defaultdict(list)
    for column in options:
        families[lexicon.plain(column.name).rstrip("0123456789")].append(column)
    return [column for family in families.values() if len(family) > 1 and are_slots(family) for column in family]


def _marks(options: list[Column]) -> list[Column]:
    """An empty column is a code that nobody applied only where a blank is the way to say no."""
    marks = [column for column in options if column.is_mark and not re.fullmatch(r"(column )?[\d.,]+", column.name)]
    noes = _has_noes(marks)
    return [
        column
        for column in marks
        if column.counts or not (noes or lexicon.plain(column.name).rstrip("s") in lexicon.KNOWN_HEADERS)
    ]


def _has_noes(marks: list[Column]) -> bool:
    return any(lexicon.mark_of(value) is False for column in marks for value in column.counts)


def _varying(found: Candidates, options: list[Column]) -> list[Column]:
    """A fact differs between readers too, where a row has a slip, but far more rarely than the coding does."""
    times = {column: found.varies(column) for column in options}
    read_twice = int((np.bincount(found.sentence) > 1).sum())
    slips = min(max(1, read_twice // 500), max(times.values(), default=0) // 3) if read_twice >= READ_TWICE else 0
    return [
        column
        for column in options
        if times[column] > slips or (times[column] and (column.is_mark or column.is_numbered))
    ]


def _by_form_and_place(found: Candidates, options: list[Column], marks: list[Column]) -> list[Column]:
    """Where no readers differ: the marks, or else what comes after the coder's name."""
    excerpt = found.excerpt
    coder = found.excerpt.named(found.mapping.coder)
    if any(column.counts for column in marks) and (len(marks) > 1 or coder or len(excerpt.sheets) > 1):
        return marks
    after = excerpt.columns[excerpt.columns.index(coder[0]) :] if coder else []
    return [column for column in options if column in after and not lexicon.names_a_fact(column.name)]


def _with_neighbours(
    excerpt: Excerpt, chosen: list[Column], options: list[Column], marks: list[Column]
) -> list[Column]:
    """Coders may well agree throughout on a rare code. It shows by standing with the others, and looking like them."""
    run = dict(zip(excerpt.columns, np.cumsum([column not in marks for column in excerpt.columns]), strict=True))
    if runs := {run[column] for column in chosen if column in marks}:
        crosses = [] if _has_noes(marks) else [column for column in marks if column.counts and column.blanks]
        chosen = [*chosen, *crosses, *(column for column in marks if run[column] in runs)]
    places = list(map(excerpt.columns.index, chosen)) or [0]
    used = {value for column in chosen for value in column.counts}
    between = [column for column in excerpt.columns[min(places) : max(places)] if column in options]
    chosen += [column for column in between if column.counts and used.issuperset(column.counts)]
    if ticked := [column for column in chosen if column in marks]:  # a later stage is filled in just where one is
        labels = np.column_stack(
            [np.isin(column.values, list(filter(lexicon.mark_of, column.counts))) for column in ticked]
        )
        chosen += [
            column for column in options if column not in chosen and parent_of(column.values != "", labels) is not None
        ]
    return [column for column in excerpt.columns if column in chosen]


def _is_about_coder(found: Candidates, column: Column) -> bool:
    """Such as their age: it differs between coders, and never for one."""
    coders = found.excerpt.groups(found.mapping.coder)
    enough = len(coders) >= _ROWS_EACH * (coders.max() + 1) and not column.blanks
    return bool(coders.max() and enough and column.distinct > 1 and not differing(coders, column.numbers))


def _quotes_the_text(found: Candidates, column: Column) -> bool:
    """Some coders mark a code by pasting the words that show it."""
    texts = [text.cells[column.filled.index[:50]] for text in found.excerpt.named(found.mapping.text)]
    if not texts or not column.blanks or 2 * column.distinct < len(column.filled) or column.is_mark:
        return False
    inside = [fold(cell) in fold(text) for cell, text in zip(column.filled, texts[0], strict=False)]
    return bool(np.mean(inside) > 0.7 and column.filled.str.contains(" ").mean() > 0.5)
