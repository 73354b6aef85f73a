"""The units of work. Each is a pure function of its arguments, so it may run on any thread or machine.

Importing this module loads numba, so experiments import it only when they run.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array
from codecurve.experiments.base import SCALE, in_turn
from codecurve.learning import blocks
from codecurve.learning.features import Sentences
from codecurve.learning.learners import Learner, Scorer, class_counts, classes, prepare
from codecurve.learning.scoring import tally, thresholds_at_rate
from codecurve.stats.calibration import probabilities
from codecurve.stats.thresholds import best_cut
from codecurve.study import stages

_COPIES = 8


def curve_half(
    learner: Learner,
    labels: Array,
    truth: Array,
    parents: Array,
    document: Array,
    order: Array,
    sizes: Array,
    group: Array,
) -> tuple[Array, Array]:
    """Train on `order`, one half's documents, and count on the other half. Also count the degenerate fits."""
    rows, ends = in_turn(document, order[: sizes[-1]])
    test = np.flatnonzero(document % 2 != order[0] % 2)
    steps = ends[sizes - 1]
    scores, counts = learner.grow(rows, labels[rows], steps, test), class_counts(labels[rows], steps)
    degenerate = np.array([(counts.min(1) == 0).sum(), np.isnan(scores[:, 0]).sum()])
    cuts = thresholds_for(scores, counts, learner.by_rate, parents)
    return tally(scores, cuts, truth[test], group[test], group.max() + 1), degenerate


def held_out_scores(learner: Learner, labels: Array, test: Array) -> Array:
    """scores[test row, code] from training on all other rows."""
    rows, codes = np.delete(np.arange(len(labels)), test), labels.shape[1]
    everything = np.array([len(rows)])
    parts = [learner.for_codes(part).grow(rows, labels[rows, part], everything, test)[0] for part in blocks(codes)]
    return np.hstack(parts)


def pool_folds(
    learner: Learner,
    labels: Array,
    parents: Array,
    tests: list[Array],
    scores: list[Array],
    weights: Array | None = None,
) -> tuple[Array, Array]:
    """Every row's out-of-fold scores, and one threshold per code for all of them."""
    pooled, rows = in_row_order(tests, scores), np.arange(len(labels))
    if weights is not None and (weights != 1).any():  # a row is repeated in proportion to its weight
        rows = weights.cumsum().searchsorted(np.arange(0, weights.sum() - 1e-6, 1 / _COPIES))
    return pooled, thresholds_for(pooled[None, rows], classes(labels[rows]).sum(0)[None], learner.by_rate, parents)[0]


def in_row_order(tests: list[Array], scores: list[Array]) -> Array:
    return np.concatenate(scores)[np.argsort(np.concatenate(tests))].astype(np.float32)


def cuts_for_corpus(scores: Array, labels: Array, uncoded: Array, weight: float, parents: Array) -> Array:
    """A threshold per code, from a chosen sample's out-of-fold scores and the final model's on `uncoded` sentences.

    Each of those stands for `weight` sentences. A staged code's is set among the sentences that get its parent.
    """
    scores, hard = np.vstack([scores, uncoded]), np.vstack([labels, np.full(uncoded.shape, MISSING)])
    weights = np.append(np.ones(len(labels)), np.full(len(uncoded), weight))
    cuts, says_yes = np.zeros(len(parents), np.float32), np.ones((len(scores), len(parents) + 1), bool)
    for code in [*np.flatnonzero(parents < 0), *stages.children(parents)]:
        inside = says_yes[:, parents[code]]  # the last column is for codes with no parent
        counts = inside | (hard[:, code] != MISSING)
        cuts[code] = best_cut(scores[counts, code], hard[counts, code], (weights * inside)[counts])
        says_yes[:, code] = inside & (scores[:, code] > cuts[code])
    return cuts


def train_without(learner: Learner, labels: Array, test: Array) -> tuple[Any, Array]:
    """A model trained on all rows but `test`, and its scores[test row, code]."""
    rows = np.delete(np.arange(len(labels)), test)
    model = learner.train(rows, labels[rows])
    return model, learner.score_rows(model, test)


@dataclass(frozen=True)
class Classifier:
    """A trained classifier. All of it is fixed beforehand, so no sentence's codes depend on the rest of a batch."""

    score: Scorer  # the final model's codes, then each fold's
    thresholds: Array
    sigmoids: Array
    exclusive: list[Array]  # the columns of each exactly-one variable
    parents: Array

    def decide(self, scores: Array, by_hand: Array) -> Array:
        """[sentence, code]. A staged code is applied only where its parent is, by hand if a human has judged that."""
        margins = scores - self.thresholds
        decisions = margins > 0
        for columns in self.exclusive:
            decisions[:, columns] = margins[:, columns].argmax(1)[:, None] == np.arange(len(columns))
        return self._staged(decisions, by_hand)

    def probabilities(self, scores: Array, by_hand: Array) -> Array:
        return self._staged(probabilities(scores, self.sigmoids), by_hand)

    def _staged(self, values: Array, by_hand: Array) -> Array:
        for code in stages.children(self.parents):
            parent = self.parents[code]
            values[:, code] *= np.where(by_hand[:, parent] == MISSING, values[:, parent], by_hand[:, parent] == 1)
        return values


def code_sentences(
    classifier: Classifier, sentences: Sentences, by_hand: Array, fold: Array
) -> tuple[Array, Array, Array]:
    """The final model's probabilities and decisions, and the probability from each sentence's `fold`, or for -1 their
    mean.
    """
    scores = classifier.score(sentences).reshape(len(by_hand), -1, len(classifier.thresholds))
    final, *folds = (classifier.probabilities(own, by_hand) * SCALE for own in scores.transpose(1, 0, 2))
    held_out = np.array([*folds, np.mean(folds, 0)])[fold, np.arange(len(fold))]
    return final.round(), classifier.decide(scores[:, 0], by_hand), held_out.round()


def thresholds_for(scores: Array, counts: Array, by_rate: bool, parents: Array) -> Array:
    """[step, code]. A staged code is ruled out, in `scores` itself, wherever its parent is not predicted."""
    cuts = thresholds_at_rate(scores, counts) if by_rate else np.zeros((len(scores), scores.shape[2]), np.float32)
    for code in stages.children(parents):
        for step, own in enumerate(scores):
            inside = own[:, parents[code]] > cuts[step, parents[code]]
            if by_rate and inside.any():
                among_those = thresholds_at_rate(own[None, inside, code, None], counts[None, step, :, code, None])
                cuts[step, code] = among_those.item()
            own[~inside, code] = -np.inf
    return cuts


def warm_up() -> None:
    """Compile the kernels that most experiments use, or load them from disk."""
    learner = prepare("svm", Sentences(pd.Series(["yes", "no"]), np.zeros(2, bool)), "none", 1.0)
    both = np.arange(2)
    labels = np.array([[1], [0]], np.int8)
    curve_half(learner, labels, labels, np.array([-1]), both, both[:1], both[1:], both)
