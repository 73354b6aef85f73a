"""Ask what headers and the names of sheets stand for."""

from itertools import combinations

import numpy as np

from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import alike_columns
from codecurve.importing.layout.checks.seen import Seen
from codecurve.importing.layout.excerpt import ENOUGH, FEW, never_together
from codecurve.importing.likeness import CHANCE, differing, together
from codecurve.study.terms import ADJUDICATED

_SURELY_CODERS = 0.35
_CODER_ANSWERS = {"headers": "Yes: the headers name the coders", "files": "No: no header names a coder"}
_NAME_ANSWERS = {
    "code": "The code or variable that it is about",
    "round": "A round: the sentences were coded again",
    "coder": "Another coder",
    "question": "Other sentences, whose ids start again",
    "nothing": "Nothing: they are the same coding",
}


def of_headers(seen: Seen) -> None:
    """Columns that hold the same values may be coders, codes or facts. How far they agree does not always tell."""
    mapping, excerpt = seen.mapping, seen.excerpt
    if (seen.read_twice() and not seen.is_wide) or not all(sheet.header for sheet in excerpt.sheets):
        return
    if seen.is_wide and mapping.headers:
        _coders_in_headers(seen)
    group = next(iter(alike_columns(seen.coding or seen.left)), [])
    if mapping.headers:
        group = [
            column
            for column in group
            if mapping.headers.get(column.name, "")[1:] == mapping.headers.get(group[0].name, "")[1:]
        ]
    if len(group) < 2 or any(lexicon.names_a_coder(column.name) for column in group):
        return
    if seen.is_wide and len(excerpt.sheets) > 1 and never_together(group):
        return  # each has a sheet of their own
    alike = max(map(excerpt.side_by_side, combinations(group[:FEW], 2) if seen.is_wide else [group]))
    rows = len(excerpt.sheet)
    if mapping.coder:  # which may only say who was to read the row
        in_doubt = rows >= ENOUGH and alike > _SURELY_CODERS and not mapping.states_role_of(mapping.coder)
    elif not seen.is_wide:
        are_numbered = len({column.name.rstrip("0123456789") for column in group}) == 1
        in_doubt = (rows >= ENOUGH and alike > CHANCE) or (not seen.coding and (are_numbered or not mapping.text))
    elif group[0].is_mark and not mapping.headers:  # two codes go together too, and in a few rows by chance
        in_doubt = alike < max(_SURELY_CODERS, 2.5 / rows**0.5)
    else:
        in_doubt = rows >= ENOUGH and not CHANCE < alike < 0.999
    if in_doubt:
        seen.receipt.ask_about(
            "coders",
            "",
            f"{listed([column.name for column in group], 6)} hold the same values, such as "
            f"{excerpt.example(group[0])}. Is each of these columns a coder's?",
            {"headers": _CODER_ANSWERS["headers"], "column": f"No: {mapping.coder} does"}
            if mapping.coder
            else _CODER_ANSWERS,
        )


def _coders_in_headers(seen: Seen) -> None:
    """Headers that share words may be cut into coders and codes by mistake. Those coders then agree on nothing."""
    groups = [group for group in seen.by_variable(seen.coding) if not never_together(group)]
    names = [parts[0] for parts in seen.mapping.headers.values() if parts and parts[0] != ADJUDICATED]
    if len(seen.excerpt.sheet) < ENOUGH or any(map(lexicon.names_a_coder, names)):
        return
    if groups and max(map(seen.agreement, groups)) <= CHANCE:
        sheet = next(sheet for sheet in seen.excerpt.sheets if sheet.has(seen.coding[0].name))
        seen.receipt.ask_about(
            "coders",
            "",
            f"Headers of {sheet}, such as {listed([column.name for column in seen.coding], 4)}, "
            f"seem to name the coders {listed(list(dict.fromkeys(names)), 6)}, who hardly agree. Are they coders?",
            _CODER_ANSWERS,
        )


def of_sheets_with_no_coder(seen: Seen) -> None:
    """Where a column names the coders, a sheet without it is seldom one more coder's."""
    if not seen.mapping.coder or seen.mapping.coder_name:
        return
    for sheet in seen.excerpt.sheets:
        name = seen.mapping.sheets.get(sheet.path, {}).get("coder", "")
        is_known = name in (ADJUDICATED, *seen.study.coders["coder"]) or lexicon.names_a_coder(name)
        if name and not sheet.has(seen.mapping.coder) and not is_known and not lexicon.names_a_machine(name):
            question = f'{sheet} has {listed(list(sheet.rows))}, but no "{seen.mapping.coder}". What does it hold?'
            options = {"texts": "Texts, or facts about them", "coding": f"The coding of {name}", "skip": "Skip it"}
            seen.receipt.ask_about("sheets", sheet.path, question, options)


def of_sheets(seen: Seen) -> None:
    """Sheets in which one coder says different things of the same sentences."""
    excerpt, mapping = seen.excerpt, seen.mapping
    about = [
        {**mapping.sheets.get(sheet.path, {}), "has": [sheet.has(column.name) for column in seen.coding]}
        for sheet in excerpt.sheets
    ]
    same = together(seen.sentence, excerpt.groups(mapping.coder), excerpt.by_sheet(list(map(str, about))))
    labels = excerpt.labels(seen.coding)
    if mapping.repeats or differing(same, labels) - differing(together(same, excerpt.sheet), labels) < FEW:
        return
    most = np.bincount(same[np.unique(together(same, excerpt.sheet), return_index=True)[1]]).argmax()
    one, other = (excerpt.sheets[i] for i in np.unique(excerpt.sheet[same == most])[:2])
    if one.name != other.name:
        source = "sheet"
    elif one.file != other.file:
        source = "file"
    else:
        source = "folder"
    question = f"{one} and {other} have the same sentences and coder. What does a {source}'s name stand for?"
    seen.receipt.ask_about("names", source, question, _NAME_ANSWERS)
