"""Guess the coding of a sheet in which the coders stand side by side, in the columns."""

import numpy as np

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import Candidates, Roles, alike_columns, are_slots
from codecurve.importing.layout.excerpt import Column, never_together
from codecurve.importing.layout.headers import Cut, coder_and_name
from codecurve.importing.likeness import CODERS_AGREE
from codecurve.study.terms import ADJUDICATED

_UNNAMED = "unnamed"


def coders_in_columns(found: Candidates) -> Roles:
    """Nothing, if they do not."""
    mapping = found.mapping
    are_elsewhere = mapping.coder or "coders" in mapping.stated or "coder" in mapping.names.values()
    if mapping.coders != "headers" and are_elsewhere:
        return {}
    options = [column for column in found.options if column in found.stated or not lexicon.is_worked_out(column.name)]
    roles = _with_codes_in_headers(found, options) or _with_one_variable(found, options)
    return roles and roles | {"coders": "headers"}


def _with_codes_in_headers(found: Candidates, options: list[Column]) -> Roles:
    grid = coder_and_name(found.excerpt, options)
    grid |= _with_no_coder(found, grid, options)
    all_marks = all(column.is_mark for column in grid)
    # `topic` beside `tone` is a variable, but `topic` beside `topic 2` is the first slot.
    numbered = {lexicon.plain(name).rstrip("0123456789") for _, name in grid.values() if name[-1:].isdigit()}
    only_slots = all(lexicon.is_slot(name) for _, name in grid.values())
    by_name: dict[str, list[Column]] = {}
    for column, (_, name) in grid.items():
        is_slot = lexicon.is_slot(name) and (only_slots or lexicon.plain(name).rstrip("0123456789") in numbered)
        by_name.setdefault("" if is_slot and not all_marks else fold(name), []).append(column)
    if not grid or not (found.mapping.coders == "headers" or _are_coders(found, list(by_name.values()), least=-1)):
        return {}
    slots = by_name.pop("", [])
    headers = {column.name: (coder, "" if column in slots else name) for column, (coder, name) in grid.items()}
    rest = [[column] for column in found.stated if column not in grid]
    return {"headers": headers, **found.forms([*by_name.values(), *rest], slots)}


def _with_no_coder(found: Candidates, grid: dict[Column, Cut], options: list[Column]) -> dict[Column, Cut]:
    """`tone` beside `tone_ann` and `tone_bo` may be anyone's. What is said of one such column holds for them all."""
    names = {fold(name): name for _, name in grid.values()}
    bare = {column: names[fold(column.name)] for column in options if fold(column.name) in names and column not in grid}
    if fold(found.mapping.agreed) in names:
        return {column: (ADJUDICATED, name) for column, name in bare.items()}
    return {column: (_UNNAMED, name) for column, name in bare.items()} if set(bare) & set(found.stated) else {}


def _with_one_variable(found: Candidates, options: list[Column]) -> Roles:
    others = [column for column in options if column in found.stated or not lexicon.agreed_rank(column.name)]
    columns = _named_as_coders(others) or _agreeing(found, others)
    if not columns and found.mapping.coders == "headers":
        columns = next((group for group in alike_columns(others) if len(group) > 1), others)
    if not columns:
        return {}
    columns = [column for column in options if column in columns or column in found.stated]
    return {"agreed": found.agreed(columns), **found.forms([columns])}


def _named_as_coders(options: list[Column]) -> list[Column]:
    named = [column for column in options if lexicon.names_a_coder(column.name)]
    if groups := [group for group in alike_columns(named) if len(group) > 1]:
        named = [column for column in named if column in groups[0] or not column.counts]
    if len(named) < 2:
        return []
    return [column for column in options if column in named or lexicon.names_a_machine(column.name)]


def _agreeing(found: Candidates, options: list[Column]) -> list[Column]:
    """Columns that hold the same values, and agree as coders do. To share words is evidence enough."""
    for group in alike_columns([column for column in options if not lexicon.names_a_fact(column.name)]):
        worded = not any(column.is_numbered or column.is_mark or column.is_dated for column in group)
        least = -1 if worded and not any(map(found.varies, group)) else CODERS_AGREE
        # Files of one coder each may well name their one column of codes differently.
        is_one = never_together(group) and any(lexicon.role_of(column.name) for column in group)
        if len(group) > 1 and not is_one and not are_slots(group) and _are_coders(found, [group], least):
            return group
    return []


def _are_coders(found: Candidates, groups: list[list[Column]], least: float) -> bool:
    """Coders' columns agree with each other, and better than one column does from sheet to sheet."""
    across = np.mean([found.excerpt.side_by_side(group) for group in groups])
    between = [found.agreement(column) for group in groups for column in group if found.varies(column)]
    return bool(across > least and across > np.mean(between or [-1]))
