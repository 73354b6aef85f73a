"""Paper 2's unit of work: one order of the training documents, labelled in each arm's way. It loads numba."""

from dataclasses import dataclass, replace

import numpy as np

from codecurve.basics.arrays import Array, sum_by
from codecurve.experiments.base import in_turn
from codecurve.experiments.blocks import Block
from codecurve.experiments.pool import Pool
from codecurve.experiments.units import thresholds_for
from codecurve.learning.learners import Learner, class_counts
from codecurve.learning.scoring import average_precision, tally
from codecurve.stats.accuracy import f1
from codecurve.stats.intervals import all_and_without_each
from codecurve.study.labels import HandLabels


@dataclass(frozen=True)
class Labelling:
    """The ways to label a pool's rows. Row i was read in `readings[first[i] : first[i] + readers[i]]`."""

    agreed: Array
    truth: Array  # what every arm is scored against
    parents: Array
    readings: Array
    first: Array
    readers: Array

    @classmethod
    def of(cls, coded: HandLabels, rows: Array, seed: int) -> "Labelling":
        """For these positions in the coding."""
        first = np.searchsorted(coded.latest.sentence, rows, "left")
        last = np.searchsorted(coded.latest.sentence, rows, "right")
        return cls(
            agreed=coded.for_training(seed)[rows],
            truth=coded.for_testing(seed)[rows],
            parents=coded.parents,
            readings=coded.latest.labels,
            first=first,
            readers=last - first,
        )

    def for_block(self, block: Block) -> "Labelling":
        return replace(
            self,
            agreed=self.agreed[:, block.codes],
            truth=self.truth[:, block.codes],
            parents=block.parents,
            readings=self.readings[:, block.codes],
        )

    def labels(self, arm: str, rows: Array, turn: Array) -> Array:
        """[row, code]. `turn` rotates through the coders who read each row."""
        if arm in ("adjudicated", "tail"):
            return self.agreed[rows]
        one = self._reading(rows, turn)
        if arm == "hybrid":
            return one
        other = self._reading(rows, turn + 1)
        if arm == "either":
            return np.maximum(one, other)
        # Two coders meet only about what they differ on, and then reach the agreed label.
        return np.where((one == other) & (self.readers[rows, None] > 2), one, self.agreed[rows])

    def _reading(self, rows: Array, turn: Array) -> Array:
        return self.readings[self.first[rows] + turn % self.readers[rows]]


@dataclass(frozen=True)
class _Scored:
    """What one arm said of one split's evaluation rows."""

    test: Array
    scores: Array  # [size, test row, code]
    thresholds: Array  # [size, code]


@dataclass(frozen=True, kw_only=True)
class Shuffler:
    """All that the shuffles of one block of codes have in common."""

    learner: Learner
    labelling: Labelling
    pool: Pool
    group: Array  # each evaluation row's jackknife group
    metric: str
    full_shuffle: bool

    def run(self, sizes: dict[str, Array], seed: int, number: int, resample: bool) -> dict[str, Array]:
        """Each arm's [1 + group, size, code]: the metric on all evaluation documents, then without each group."""
        rng, pool = np.random.default_rng([seed, resample, number]), self.pool
        documents = len(pool.round)
        stage = np.zeros(documents, int) if self.full_shuffle else pool.round
        copies = np.ones(documents, int)
        if resample:
            trained = np.unique(pool.document[pool.training])
            copies = np.bincount(rng.choice(trained, len(trained)), minlength=documents)

        scored: dict[str, list[_Scored]] = {arm: [] for arm in sizes}
        # Each coder starts equally often, which steadies the mean.
        for first_turn, (train, evaluate) in enumerate(pool.splits, number):
            drawn = np.repeat(train, copies[train]) if copies[train].any() else train
            order = drawn[np.lexsort((rng.random(len(drawn)), stage[drawn]))]
            rows, test = in_turn(pool.document, order)[0], in_turn(pool.document, evaluate)[0]
            turn = np.zeros(documents, int)
            turn[order] = np.arange(len(order)) + first_turn
            for arm, steps in sizes.items():
                labels = self.labelling.labels(arm, rows, turn[pool.document[rows]])
                scored[arm].append(self._score(rows, labels, steps.clip(max=len(rows)), test))
        return {arm: self._measure(splits) for arm, splits in scored.items()}

    def _score(self, rows: Array, labels: Array, sizes: Array, test: Array) -> _Scored:
        scores = self.learner.grow(self.pool.rows[rows], labels, sizes, self.pool.rows[test])
        if self.metric == "equal-rates":  # every arm says yes as often as the agreed training labels do
            counts, by_rate = class_counts(self.labelling.agreed[rows], np.full_like(sizes, len(rows))), True
        else:
            counts, by_rate = class_counts(labels, sizes), self.learner.by_rate and self.metric == "f1"
        return _Scored(test, scores, thresholds_for(scores, counts, by_rate, self.labelling.parents))

    def _measure(self, splits: list[_Scored]) -> Array:
        truth, group, groups = self.labelling.truth, self.group, self.group.max() + 1
        everyone = np.concatenate([split.test for split in splits])
        if self.metric == "average-precision":
            scores = np.concatenate([split.scores for split in splits], 1)
            return average_precision(scores, truth[everyone], group[everyone], groups)
        tallies = [tally(own.scores, own.thresholds, truth[own.test], group[own.test], groups) for own in splits]
        counts = all_and_without_each(np.sum(tallies, 0))
        positives = all_and_without_each(sum_by(group[everyone], truth[everyone] == 1, groups))
        return f1(counts[:, :, 0], counts[:, :, 1], positives[:, None])
