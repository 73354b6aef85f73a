"""Each code's hand values, for one coding or for several rounds' side by side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from codecurve.basics.arrays import MISSING, Array
from codecurve.stats.hand_values import HandValues, hand_values, of_all_sentences
from codecurve.study import stages
from codecurve.study.labels import HandLabels, any_code

AGREED, READINGS, PARTLY = "agreed labels", "mean of coders", "partly adjudicated"
_DESCRIPTIONS = {AGREED: "the agreed labels", READINGS: "the mean of each sentence's human readings"}


def source(coded: HandLabels) -> str:
    if ((coded.agreed != MISSING) | (coded.readers == 0)).all():
        return AGREED
    return READINGS if (coded.adjudicated == MISSING).all() else PARTLY


def described(coded: HandLabels) -> str:
    """What the hand values are, to go in a sentence."""
    return _DESCRIPTIONS.get(source(coded)) or f"the agreed labels ({without_agreed_label(coded)})"


def without_agreed_label(coded: HandLabels) -> str:
    """How a partly adjudicated study counts the rest. It speaks only of the cases that the study has."""
    is_settled = (coded.adjudicated != MISSING) & (coded.readers >= 2)
    if not is_settled[coded.stands_for > 0].any() and not _setting([coded]).adjudicating:
        return "a sentence with none counts as the mean of its readings"
    lacking = coded.agreed == MISSING
    cases = {
        "open disagreements count as the settled ones went": coded.disputed,
        "sentences read once are adjusted for what adjudication changed in those read twice": coded.readers == 1,
    }
    return "; ".join(words for words, where in cases.items() if (lacking & where).any())


def per_code(codings: Sequence[HandLabels]) -> Iterator[HandValues]:
    """For each code in turn, among all sentences. The codings' sentences follow one another."""
    yes, readers, decided = (
        np.asfortranarray(np.concatenate([getattr(coded, name) for coded in codings]))  # to be read by column
        for name in ("yes", "readers", "adjudicated")
    )
    setting = _setting(codings)
    for code in range(yes.shape[1]):
        line = stages.lineage(codings[0].parents, code)
        found, *later = (hand_values(yes[:, i], readers[:, i], decided[:, i], *setting) for i in line)
        for within in later:
            found = of_all_sentences(found, within)
        yield found


def of_any_code(codings: Sequence[HandLabels]) -> HandValues | None:
    parts = []
    for coded in codings:
        said = any_code(coded, coded.latest.labels)
        if said is None:
            return None
        counts = (coded.latest.per_sentence(marks, len(coded)) for marks in (said == 1, said != MISSING))
        decided = np.where((coded.adjudicated != MISSING).any(1), agreed_with_any(coded)[:, -1], MISSING)
        parts.append((*counts, decided))
    yes, readers, decided = map(np.concatenate, zip(*parts, strict=True))
    return hand_values(yes, readers, decided, *_setting(codings))


def with_any(coded: HandLabels, labels: Array, open_questions: Array | None = None) -> Array:
    """labels[row, code], with a last column for any code at all where the study has such a row."""
    found = any_code(coded, labels, open_questions)
    return labels if found is None else np.column_stack([labels, found])


def agreed_with_any(coded: HandLabels) -> Array:
    return with_any(coded, coded.agreed, (coded.agreed == MISSING) & (coded.readers > 0))


class _Setting(NamedTuple):
    document: Array
    adjudicating: bool
    weights: Array  # what each sentence weighs in the rates of adjudication


def _setting(codings: Sequence[HandLabels]) -> _Setting:
    document = np.concatenate([coded.study.document[coded.sentences] for coded in codings])
    adjudicating = any((coded.disputed & (coded.adjudicated != MISSING))[~coded.chosen].any() for coded in codings)
    return _Setting(document, adjudicating, np.concatenate([coded.stands_for for coded in codings]))
