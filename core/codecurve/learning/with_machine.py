"""One of our learners together with a machine coder, whose label for each code is added to that code's score.

As columns beside the words, labels would be learnt from too few cases: noise would cost much, and a good machine would
do better by itself.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from codecurve.basics.arrays import Array, first_seen
from codecurve.learning import blocks, label_weights
from codecurve.learning.features import Sentences
from codecurve.learning.learners import Learner, Scorer

_FOLDS = 4


@dataclass(frozen=True)
class Paired(Learner):
    """It sets its own threshold, from folds within the training rows, so it says yes wherever it scores above 0."""

    text: Learner
    said: Array  # [row, code]: the machine's labels
    document: Array  # [row]
    weights: Array  # [row]: how many sentences each stands for

    def for_codes(self, codes: Array | slice) -> "Paired":
        return replace(self, said=self.said[:, codes])

    def converged(self, tolerance: float = 0.05) -> "Paired":
        return replace(self, text=self.text.converged(tolerance))

    def grow(self, rows: Array, labels: Array, sizes: Array, test: Array) -> Array:
        scores = self.text.grow(rows, labels, sizes, test)
        for own, added in zip(scores, self._additions(rows, labels, sizes), strict=True):
            own += _looked_up(added, self.said[test])
        return scores

    def train(self, rows: Array, labels: Array) -> tuple[Any, Array]:
        parts, everything = blocks(labels.shape[1]), np.array([len(rows)])
        added = [self.for_codes(part)._additions(rows, labels[:, part], everything)[0] for part in parts]
        return self.text.train(rows, labels), np.hstack(added)

    def score_rows(self, model: tuple[Any, Array], rows: Array) -> Array:
        return self.text.score_rows(model[0], rows) + _looked_up(model[1], self.said[rows])

    def scorer(self, models: list[tuple[Any, Array]]) -> Scorer:
        return partial(_scores, self.text.scorer([text for text, _ in models]), [added for _, added in models])

    def _additions(self, rows: Array, labels: Array, sizes: Array) -> list[Array]:
        """For each size, [the machine's label, code]."""
        rows, labels = rows[: sizes[-1]], labels[: sizes[-1]]
        unit = first_seen(self.document[rows])[0]
        if unit[: sizes[0]].max() < 2:  # too few documents to hold one out, so these are dealt by sentence
            unit = np.where(unit < 2, np.arange(len(rows)), unit)
        scores = np.zeros((len(sizes), *labels.shape), np.float32)
        for fold in range(_FOLDS):
            inside, outside = np.flatnonzero(unit % _FOLDS != fold), np.flatnonzero(unit % _FOLDS == fold)
            if len(inside) and len(outside):
                steps = inside.searchsorted(sizes)
                scores[:, outside] = self.text.grow(rows[inside], labels[inside], steps, rows[outside])
        said, weights = self.said[rows], self.weights[rows]

        def at(size: int, own: Array) -> Array:
            each_code = zip(own[:size].T, said[:size].T, labels[:size].T, strict=True)
            return np.column_stack([label_weights.fit(*columns, weights[:size]) for columns in each_code])

        return [at(size, own).astype(np.float32) for size, own in zip(sizes, scores, strict=True)]


def _looked_up(added: Array, said: Array) -> Array:
    return added[said, np.arange(said.shape[1])]


def _scores(text: Scorer, added: list[Array], sentences: Sentences) -> Array:
    """Sentences that come without labels are ranked by their text alone."""
    scores, said = text(sentences), sentences.labels
    return scores if said is None else scores + np.hstack([_looked_up(own, said) for own in added])
