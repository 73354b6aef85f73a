"""Ask about a variable that was filled in exactly where another code is yes."""

import numpy as np

from codecurve.basics.arrays import MISSING, Array
from codecurve.conventions.wording import count, listed
from codecurve.importing.receipt import Receipt
from codecurve.study import answers
from codecurve.study.editing import set_codebook
from codecurve.study.labels import hand_labels
from codecurve.study.origins import hand_coded
from codecurve.study.stages import within_parents
from codecurve.study.view import Study

_LEAST_CASES = 5
# Coders leave a cell blank now and then, and more rarely fill in one too many.
_BLANK_INSIDE, _FILLED_OUTSIDE = 0.1, 0.02


def with_stages(before: Study, study: Study, receipt: Receipt) -> Study:
    """It is asked with a variable's first readings, and must be answered if there is uncoded text to extend it to."""
    book = study.codebook
    unstaged = book["variable"][book["within"] == ""].unique()
    if book["variable"].nunique() < 2:
        return study
    new = unstaged.tolist() if receipt.mapping.within else _first_read(before, study, set(unstaged))
    if not new:
        return study
    labels = hand_labels(study, tuple(study.rounds)).latest.labels
    parents = {}
    for variable in new:
        own = (book["variable"] == variable).to_numpy()
        filled = (labels[:, own] != MISSING).any(1)
        if filled.all():
            continue
        parent = parent_of(filled, np.where(own, np.int8(MISSING), labels))
        if parent is not None:
            parents[variable] = study.codes[parent]
    if not parents:
        return study
    found = [f'"{variable}" is filled in only where "{parent}" applies' for variable, parent in parents.items()]
    receipt.ask(
        "within",
        f"{listed(found, 6)}. Is that a stage of the coding?",
        required=not hand_coded(study).all(),
        yes="It does not apply elsewhere, so its share of all sentences is known",
        no="It was just not read elsewhere, and gets no figure for the whole corpus",
    )
    within = book["variable"].map(parents).fillna(book["within"])
    return set_codebook(study, book.assign(within=within)) if receipt.mapping.within == "yes" else study


def parent_of(filled: Array, labels: Array) -> int | None:
    """The column of labels[row, code] that is a yes in just the rows that are `filled`, if any is."""
    inside = (labels[filled] == 1).sum(0)
    yes = (labels == 1).sum(0)
    outside = (labels[~filled] == 0).sum(0)
    fits = (inside >= (1 - _BLANK_INSIDE) * yes) & (inside >= (1 - _FILLED_OUTSIDE) * filled.sum())
    fits &= np.minimum(inside, outside) >= _LEAST_CASES
    return int(np.where(fits, 2 * inside - yes, -1).argmax()) if fits.any() else None


def note_strays(study: Study, sentences: Array, receipt: Receipt) -> None:
    """Say how many staged codes on these sentences do not count, because their coder said no to the parent."""
    if (study.parents >= 0).any():
        labels = answers.readings(study.record, sentences=study.ids[sentences]).labels
        if strays := int(((labels == 1) & (within_parents(labels, study.parents) == MISSING)).any(1).sum()):
            receipt.note(
                f"In {count(strays, 'reading')} a code was given although its parent was not. It does not count."
            )


def _first_read(before: Study, study: Study, variables: set[str]) -> list[str]:
    def questions(own: Study) -> set[int]:
        return set(own.record.standing("readings")["question"].unique().to_pylist())

    asked_before = questions(before)
    if asked_before == questions(study):
        return []
    known = set(before.readings["variable"].unique()) if asked_before else set()
    return [name for name in study.codebook["variable"].unique() if name in variables - known]
