"""Ask about values that pass for coding, or for missing, and may mean something else."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from codecurve.conventions.cells import fold
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.layout.checks.seen import Seen
from codecurve.importing.layout.excerpt import FEW, Column
from codecurve.importing.layout.labels import MARK_ANSWERS
from codecurve.importing.likeness import CODERS_AGREE, agreement, differing
from codecurve.importing.mapping import Mapping
from codecurve.study.terms import bare


def meanings(seen: Seen) -> None:
    used = {value for column in seen.coding for value in (*column.vocabulary, fold(column.name))}
    if seen.mapping.lists:
        used |= lexicon.NOTHING
    marks = seen.excerpt.named(*seen.mapping.marks)
    if ticks := used.intersection(lexicon.TICKS.split()):
        for column, cross in ((column, cross) for column in marks for cross in "x×✗✘" if cross in column.counts):
            _ask(seen, column, cross, cross, f'stands beside the mark "{min(ticks)}"', ("no", "yes"))
    if seen.coding and not marks:
        for column in seen.excerpt.named(seen.mapping.agreed):
            for value in [value for value in column.vocabulary - used if column.counts.get(value, 0) > 1][:FEW]:
                _ask(
                    seen,
                    column,
                    value,
                    f"{column.name}: {value}",
                    "is a value that no coder uses",
                    ("unread", "category"),
                )
    for column in seen.excerpt.named(*seen.mapping.categories):
        given = sum(column.counts.values())
        worded = [value for value in column.counts if not lexicon.is_number(value)]
        if np.isin(column.values, worded).sum() < max(2, 0.05 * given) < given:
            for value in worded[:FEW]:
                # Coders may have a word for "cannot tell". One that stands in a single row is likelier a legend.
                rows = np.any([other.values == value for other in seen.coding], axis=0)
                is_stray = len(np.unique(seen.sentence[rows])) == 1
                _ask(seen, column, value, value, "stands among numbers", ("category", "unread", "skip"), is_stray)
    for group in seen.by_variable(seen.excerpt.named(*seen.mapping.categories, *seen.mapping.lists)):
        _missing_or_chosen(seen, group)


def _missing_or_chosen(seen: Seen, group: list[Column]) -> None:
    """Readers agree on a category such as "n/a", though not always. On what they left unread they do not."""
    if "missing" in seen.mapping.stated:
        return
    cells = np.concatenate([column.cells.to_numpy() for column in group])
    unread = (cells != "") & (np.concatenate([column.values for column in group]) == "")
    if unread.sum() < 2 * FEW:
        return
    word = cells[unread][0]
    given = cells != ""
    # R writes NA wherever a later variable did not apply, and readers agree on that too.
    if word == "NA" and len(seen.by_variable(seen.coding)) > 1:
        return
    sentence = np.tile(np.arange(len(seen.sentence)) if seen.is_wide else seen.sentence, len(group))[given]
    is_listed = fold(word) in (fold(bare(code)) for code in seen.study.codes)
    if lexicon.is_number(word) or is_listed or differing(sentence, unread[given]) < 2:
        return
    if agreement(sentence, unread[given]) > CODERS_AGREE:
        column = next(column for column in group if (column.cells == word).any())
        question = (
            f'Under "{column.name}", {seen.excerpt.example(column, (column.cells == word).to_numpy())} is chosen '
            "by a sentence's readers alike, as a category would be. What does it mean?"
        )
        seen.receipt.ask_about("values", word, question, {name: MARK_ANSWERS[name] for name in ("unread", "category")})


def _ask(
    seen: Seen, column: Column, value: str, key: str, why: str, answers: Collection[str], required: bool = True
) -> None:
    question = (
        f'Under "{column.name}", {seen.excerpt.example(column, column.values == value)} {why}. What does it mean?'
    )
    seen.receipt.ask_about("values", key, question, {answer: MARK_ANSWERS[answer] for answer in answers}, required)


def without_nines(seen: Seen) -> Mapping:
    """Statistics packages write 9, 99 or -9 for a missing value, and codebooks use the same for "other"."""
    mapping = seen.mapping
    columns = seen.excerpt.named(*seen.mapping.categories, *seen.mapping.marks)
    cells = {cell for sheet in seen.excerpt.sheets for column in columns for cell in sheet[column.name].unique()}
    settled = {*mapping.missing, *map(bare, seen.study.codes)}
    nines = sorted(lexicon.nines(set(map(lexicon.value_of, cells))) - settled)
    if not nines:
        return mapping
    column = max(columns, key=lambda column: column.cells.isin(nines).any())
    answer = seen.receipt.ask(
        "nines",
        f'The coding holds {listed(nines)}, apart from its other values: under "{column.name}", '
        f"{seen.excerpt.example(column, column.cells.isin(nines).to_numpy())}. What does that mean?",
        unread="Missing: the coder did not read it",
        category="A category like the others",
    )
    return replace(mapping, missing=(*mapping.missing, *nines)) if answer == "unread" else mapping
