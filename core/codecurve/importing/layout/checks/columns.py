"""Ask about columns that look like coding and were dropped, or like none and were kept."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.conventions.wording import count
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import alike_columns
from codecurve.importing.layout.checks.seen import Seen
from codecurve.importing.layout.excerpt import ENOUGH, FEW, Column, never_together
from codecurve.importing.likeness import CHANCE, CODERS_AGREE
from codecurve.study.terms import ADJUDICATED

COLUMN_ANSWERS = {"attributes": "A fact about the sentence", "coding": "Coding", "ignore": "Neither: skip it"}
_CODING_WORD = re.compile(
    r"label|annotat|answers|categor|sentiment|stance|(?<![a-z])(class|codes?|gold|tone|frames?|grade|verdict)(?![a-z])"
)
_MOST_ASKED = 12
_MANY = "hardly any two sentences share a value of it"
# These two are too common in uncoded text and in coding to stop an import.
_LAST = "may be coding, though the rest looks like uncoded text"
_BESIDE = "stands beside the coding, though its readers never differ"


def roles(seen: Seen) -> None:
    mapping = seen.mapping
    reasons = [(column, _why_coding(seen, column)) for column in seen.left if not column.is_dated]
    doubts = [(column, why) for column, why in reasons if why]
    has_coders = seen.is_wide or mapping.coder
    options = dict(COLUMN_ANSWERS)
    if not has_coders:
        options["coder"] = "The coder"
    if not mapping.agreed:
        options["agreed"] = "The agreed label"
    if mapping.sentence and not mapping.text:
        options["sentence"] = "Part of the sentence's id"
    for column, why in [*doubts, *_unlike_coding(seen)][:_MOST_ASKED]:
        # A mapping that lists its coding has said what it wants.
        own = options | ({"marks": "One code, which applies wherever a cell is filled"} if _MANY in why else {})
        _ask(seen, column, why, own, not mapping.lists_its_coding and why not in (_LAST, _BESIDE))
    if not has_coders:
        _nested(seen)


def _nested(seen: Seen) -> None:
    for column in seen.excerpt.columns:
        if not column.is_nested or (seen.mapping.states_role_of(column.name) and column not in seen.coding):
            continue
        why = "holds nested JSON, which is not read. If it is coding, save it with a row for each coder"
        if column in seen.coding:
            raise CodecurveError(f'The column "{column.name}" ({seen.excerpt.example(column)}) {why}.')
        if _CODING_WORD.search(fold(column.name)):
            _ask(seen, column, why, {role: COLUMN_ANSWERS[role] for role in ("attributes", "ignore")}, True)


def _ask(seen: Seen, column: Column, why: str, options: dict[str, str], required: bool) -> None:
    question = f'The column "{column.name}" ({seen.excerpt.example(column)}) {why}. What is it?'
    seen.receipt.ask_about("columns", column.name, question, options, required)


def _why_coding(seen: Seen, column: Column) -> str:
    """The reason to doubt that a column is a mere fact, if there is one."""
    times = column.differing(seen.sentence)
    is_fact = lexicon.names_a_fact(column.name)
    readers_differ = not seen.is_wide and (times >= FEW or (times and seen.coding))
    are_slips = is_fact and times < seen.read_twice() / 10
    if readers_differ and not are_slips:
        return f"differs between the readers of {count(times, 'sentence')}, and was not taken for coding"
    beside_agreed = any(other.present[column.present].all() for other in seen.excerpt.named(seen.mapping.agreed))
    if is_fact or (lexicon.agreed_rank(column.name) and beside_agreed):
        return ""
    if seen.coding and not any(other.present[column.present].any() for other in seen.coding):
        is_doubted = _looks_coded(column) and seen.excerpt.may_be_coded(column)
        return "looks like coding, in a sheet where none was found" if is_doubted else ""
    if seen.is_wide:
        return _why_a_coder(seen, column)
    return _why_by_place(seen, column)


def _looks_coded(column: Column) -> bool:
    return column.is_mark or bool(_CODING_WORD.search(fold(column.name)))


def _why_a_coder(seen: Seen, column: Column) -> str:
    group = next((group for group in alike_columns(seen.left) if column in group), [])
    groups = [group, *([column, own[0]] for own in seen.by_variable(seen.coding)[:_MOST_ASKED])]
    agrees = any(seen.excerpt.side_by_side(own) > CODERS_AGREE for own in groups)
    return "agrees with another column as a coder would, and was not taken for one" if agrees else ""


def _why_by_place(seen: Seen, column: Column) -> str:
    columns = seen.excerpt.columns
    places = list(map(columns.index, seen.coding))
    place = columns.index(column)
    first = min(places, default=len(columns))
    last = max(places, default=-2)
    if seen.read_twice(column) >= ENOUGH:  # which would have shown it
        if first < place < last:
            return "stands among the coding, though its readers never differ"
        return _BESIDE if place in (first - 1, last + 1) else ""
    after_coder = any(columns.index(coder) < place for coder in seen.excerpt.named(seen.mapping.coder))
    leads_up_to_it = after_coder or all(other in seen.left for other in columns[place:first])
    if _looks_coded(column) or place > first or (places and leads_up_to_it and not seen.read_twice(column)):
        return "looks like coding, and was not taken for it"
    if not seen.coding and (seen.mapping.coder or not seen.mapping.text):
        return "may be the coding, of which none was found"
    return _LAST if not seen.coding and column is columns[-1] else ""


def _unlike_coding(seen: Seen) -> Iterator[tuple[Column, str]]:
    """Coders use a code again, and agree on it in part. Comments, counters and facts do not behave so."""
    cases = len(seen.excerpt.sheet) if seen.is_wide else seen.read_twice()
    can_tell = cases >= ENOUGH and seen.best_agreement() > CHANCE
    disputed = [] if seen.is_wide else [column for column in seen.coding if column.differing(seen.sentence)]
    in_dispute = {value for column in disputed for value in column.vocabulary}
    for group in seen.by_variable(seen.coding):
        first = group[0]
        values = len(group[0].vocabulary)
        is_slot = first.name in seen.mapping.lists and first.name[-1].isdigit() and not seen.is_wide
        sentences = len(np.unique(seen.sentence[first.values != ""]))
        if (
            not seen.is_wide
            and re.fullmatch(r"column \d+", first.name)
            and all(sheet.header for sheet in seen.excerpt.sheets)
        ):
            why = "it has no header"
        elif first.is_mark or first.name in seen.mapping.marks or first.distinct < 2:
            continue
        elif can_tell and not is_slot and not seen.agreement(group) > CHANCE / 3:
            why = "a sentence's readers agree on it only by chance"
        elif values > max(2 * FEW if first.is_prose else 4 * FEW, 0.7 * sentences):
            why = _MANY
        elif disputed and min(seen.read_twice(first), sentences) >= ENOUGH and not first.vocabulary <= in_dispute:
            why = "its readers never differ"
        else:
            continue
        yield from (
            (column, f"was taken for coding, but {why}")
            for column in group
            if not seen.mapping.states_role_of(column.name)
        )


def spellings(seen: Seen) -> None:
    """One code or variable under two names, in different sheets or in the study and here."""
    known = [*seen.study.codes, *seen.study.codebook["variable"].unique()]
    if seen.is_wide:
        return
    for place, column in enumerate(seen.coding):
        if fold(column.name) in map(fold, known):
            continue
        apart = [other for other in seen.coding[:place] if never_together([other, column])]
        names = [other.name for other in apart] + [name for name in known if not seen.excerpt.named(name)]
        worded = [other.name for other in apart if not other.is_mark and len(alike_columns([other, column])) == 1]
        other = lexicon.misspelt(column.name, names) or next(iter(worded), "")
        if other:
            seen.receipt.ask_about(
                "same",
                column.name,
                f'"{column.name}" ({seen.excerpt.example(column)}) never stands beside "{other}". Are they one?',
                {other: "Yes, they are one", column.name: "No, they are different"},
            )


def unmatched(seen: Seen) -> None:
    """Two coders of the same sentences have some codes in common, and each has others that the other lacks."""
    coders = {sheet: seen.mapping.sheets.get(sheet.path, {}).get("coder") for sheet in seen.excerpt.sheets}
    sheets = [sheet for sheet, coder in coders.items() if coder not in (None, ADJUDICATED)]
    if not seen.read_twice():
        return
    for sheet in sheets[1:]:
        first = sheets[0]
        theirs = [column.name for column in seen.coding if first.has(column.name) and not sheet.has(column.name)]
        own = [column for column in seen.coding if sheet.has(column.name) and not first.has(column.name)]
        share = any(first.has(column.name) and sheet.has(column.name) for column in seen.coding)
        if not theirs or not share or coders[sheet] == coders[first]:
            continue
        for column in own:
            nearest = get_close_matches(column.name, theirs, len(theirs), 0)
            options = {name: f"It is {name}" for name in nearest} | {column.name: "It is none of them"}
            question = f'"{column.name}" ({seen.excerpt.example(column)}) is not in {first}. Has it another name there?'
            seen.receipt.ask_about("same", column.name, question, options)
