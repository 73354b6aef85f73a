"""Rows of labels, one for each reading, and how a sentence's rows are combined."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array
from codecurve.study import stages


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows of labels sorted by sentence. `sentence`, `coder` and `round` are positions in the lists of HandLabels."""

    sentence: Array
    coder: Array
    round: Array
    labels: Array  # [row, code]; missing where the code was not read, and where this coder said no to its parent
    overall: Array  # the same among all sentences: no where this coder said no to its parent

    def take(self, rows: Array) -> "Readings":
        labels = self.labels[rows]
        overall = labels if self.overall is self.labels else self.overall[rows]
        return Readings(self.sentence[rows], self.coder[rows], self.round[rows], labels, overall)

    def per_sentence(self, values: Array, sentences: int, combine: np.ufunc = np.add) -> Array:
        """Combine each sentence's rows of `values`; 0 for a sentence that has none."""
        combined = np.zeros((sentences, *values.shape[1:]), np.int16)
        for rows in _turns(self.sentence):
            own = combined[self.sentence[rows]]
            combined[self.sentence[rows]] = combine(own, values[rows], out=own, casting="unsafe")
        return combined


def within_stages(rows: Readings, parents: Array) -> Readings:
    """Where a coder said no to the parent, the child is not applicable: neither a no nor unread."""
    return replace(
        rows, labels=stages.within_parents(rows.labels, parents), overall=stages.of_all(rows.labels, parents)
    )


def last_words(rows: Readings, parents: Array) -> Readings:
    """Each coder's last word on each code. A no to a parent ends what they had said within it."""
    ends = np.ones(len(rows.sentence), bool)
    ends[:-1] = (np.diff(rows.sentence) != 0) | (np.diff(rows.coder) != 0)
    marked = within_stages(rows, parents)
    if ends.all():
        return marked
    outside = np.int8(2)
    labels = np.where(marked.labels != marked.overall, outside, marked.labels)
    reader = np.cumsum(ends) - ends  # the same for a coder's rows on one sentence
    labels = last_known(reader, labels, int(ends.sum()))
    labels[labels == outside] = MISSING
    return within_stages(Readings(rows.sentence[ends], rows.coder[ends], rows.round[ends], labels, labels), parents)


def last_known(target: Array, labels: Array, targets: int) -> Array:
    """[target, code]: the last label that is not missing among each target's rows."""
    merged = np.full((targets, labels.shape[1]), MISSING, np.int8)
    for rows in _turns(target):
        own = labels[rows]
        merged[target[rows]] = np.where(own != MISSING, own, merged[target[rows]])
    return merged


def _turns(target: Array) -> list[Array]:
    """The first row of every target, then the second of those that have one, and so on."""
    turn = pd.Series(target).groupby(target).cumcount().to_numpy()
    return np.split(np.argsort(turn, kind="stable"), np.bincount(turn).cumsum()[:-1])
