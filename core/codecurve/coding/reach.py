"""How far a machine coder has read, and whether that is as far in the hand coding as in the rest.

A language model reads the hand-coded sentences first. Until it has read the others too, its errors in a sample are not
those of the corpus, and neither an interval nor an F1 may rest on them.
"""

from dataclasses import dataclass

import numpy as np

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array, first_seen, ratio
from codecurve.coding import samples
from codecurve.conventions.wording import count
from codecurve.study import machines, origins
from codecurve.study.labels import HandLabels
from codecurve.study.view import Study

_HARMLESS = 0.25  # over the root of the sample's size: a gap that cannot move a share by much of its standard error
_BY_CHANCE = 2  # standard errors


@dataclass(frozen=True, eq=False)
class Reach:
    name: str
    labels: Array  # [sentence of the study, code]
    quoted: Array  # the hand-coded sentences that its prompt quotes, which have no labels
    by_hand: Array  # whether a human has coded each sentence
    rest: Array  # or else it is there for a machine to read

    @property
    def unread(self) -> int:
        return int((self.rest & (self.labels == MISSING).all(1)).sum())

    def described(self) -> str:
        is_read = (self.labels != MISSING).any(1)
        is_read[self.quoted] = True
        parts = []
        for noun, own in ("hand-coded sentence", self.by_hand), ("uncoded sentence", self.rest):
            read = is_read[own].sum()
            if read < own.sum():
                some = f"{read:,}" if read else "none"
                parts.append(f"{some} of the {count(own.sum(), noun)}")
        return f"{self.name} has read {' and '.join(parts) or 'some codes on only a part of the sentences'}."

    def up_to_its_stop(self) -> Array:
        """Its labels, without those of the hand-coded sentences that lie beyond the last other one that it read."""
        labels = self.labels.copy()
        for own in labels.T:
            stop = np.flatnonzero(self.rest & (own != MISSING)).max(initial=-1) + 1
            if self.rest.any() and (not stop or 2 * self.rest[stop:].sum() > len(own) - stop):
                own[stop:] = MISSING
        return labels

    def is_uneven(self, coded: HandLabels, labels: Array, group: Array | None = None) -> Array:
        """[group, code]: whether other shares of the hand coding and of the rest have a label, beyond chance."""
        group = np.zeros(len(labels), np.intp) if group is None else group
        groups = int(group.max()) + 1
        own = group[coded.sentences]
        weights = np.where(np.isin(coded.sentences, self.quoted), 0, samples.weights(coded))
        total = np.bincount(own, weights, groups)
        size = ratio(total**2, np.bincount(own, weights**2, groups))
        piece, first = first_seen(coded.document * groups + own)
        of_rest = group[self.rest]
        found = []
        for read in labels.T != MISSING:
            outside = ratio(np.bincount(of_rest, read[self.rest], groups), np.bincount(of_rest, minlength=groups))
            inside = ratio(np.bincount(own, weights * read[coded.sentences], groups), total)
            # A machine may refuse a whole document, so the chance is that of documents where that is more.
            moves = np.bincount(piece, weights * (read[coded.sentences] - inside[own]))
            by_document = ratio(np.bincount(own[first], moves**2, groups), total**2)
            error = np.sqrt(np.fmax(by_document, outside * (1 - outside) / size))
            found.append(abs(inside - outside) > _HARMLESS / np.sqrt(size) + _BY_CHANCE * error)
        return np.column_stack(found)


def reach(study: Study, name: str) -> Reach:
    def make() -> Reach:
        labels = machines.unprompted_labels(study, name)
        has_text = (study.sentences["text"] != "").to_numpy()
        by_hand = origins.hand_coded(study)
        rest = ~by_hand & has_text if has_text.any() else ~by_hand
        return Reach(name, labels, machines.examples(study, name), by_hand, rest)

    return memory.recall((Reach, study, name), make, study)
