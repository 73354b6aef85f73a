"""Paper 1's experiment: train on more and more of one half of the documents, predict the other half, and swap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from codecurve.basics.arrays import Array, sum_by
from codecurve.basics.errors import CodecurveError, NeedsSample
from codecurve.experiments.base import Arrays, Experiment, LabelledSentences, Progress, Task, deal_folds
from codecurve.experiments.blocks import blocks_of
from codecurve.learning.kinds import kind_of
from codecurve.stats.intervals import jackknife_groups
from codecurve.study import stages
from codecurve.study.labels import HandLabels

_EVERY_SIZE_UP_TO = 60
_LEAVE_ONE_OUT_UP_TO = 120


@dataclass(frozen=True, kw_only=True)
class CurveExperiment(Experiment):
    """Gives, with (hits, predicted) on the axis before the codes:

    sizes [size]; positives [group, code]; by_run [run, size, 2, code]; by_group [group, size, 2, code], averaged
    over the runs; degenerate, the fits with one class and those that failed; and for the reference point its
    reference_size and its out-of-fold decisions [sentence, code].
    """

    title = "Learning curves"

    repeats: int = 10
    sizes: tuple[int, ...] = ()
    reference: bool = True

    def training_sizes(self, sample: LabelledSentences) -> Array:
        half = sample.documents // 2
        if half < 2:
            raise NeedsSample(
                f"A learning curve needs at least 4 coded documents with text, and there are {sample.documents}."
            )
        if self.sizes:
            sizes = sorted(set(self.sizes) - {self._reference_size(sample)} or {half})
            if sizes[0] < 1 or sizes[-1] > half:
                raise CodecurveError(f"Sizes must be from 1 to {half}, which is half of the coded documents.")
            return np.array(sizes)
        if half <= _EVERY_SIZE_UP_TO:
            return np.arange(1, half + 1)
        smallest = max(1, min(10 * sample.documents // len(sample.rows), half // 10))  # about ten sentences
        return np.unique(np.geomspace(smallest, half, 25).round().astype(int))

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        from codecurve.experiments.units import curve_half, held_out_scores, pool_folds
        from codecurve.learning.learners import POOLING

        sample = self.sample(coded)
        sizes = self.training_sizes(sample)
        if progress.preview and len(sizes) > 8:
            early = replace(self, repeats=1, sizes=tuple(sizes[[0, 1, 3, 5, 8]]), reference=False)
            progress.preview(early.run(coded, replace(progress.part(0, 0), preview=None)))

        learner = self.prepare(sample, progress)
        labels, truth = self.labels(coded)[sample.rows], coded.for_testing(self.seed)[sample.rows]
        group, groups = jackknife_groups(sample.document)
        blocks = blocks_of(coded.parents)
        halves = [
            partial(
                curve_half,
                learner=learner.for_codes(block.codes),
                labels=labels[:, block.codes],
                truth=truth[:, block.codes],
                parents=block.parents,
                document=sample.document,
                sizes=sizes,
                group=group,
            )
            for block in blocks
        ]
        tasks: list[Task] = [partial(half, order=order) for order in self._orders(sample.documents) for half in halves]
        folds = self._folds(sample) if self.reference else np.zeros(0, int)
        tests = [np.flatnonzero(folds[sample.document] == fold) for fold in np.unique(folds)]
        tasks += [partial(held_out_scores, learner.converged(POOLING), labels, test) for test in tests]

        results = progress.each(tasks)
        found = {"sizes": sizes, "positives": sum_by(group, truth == 1, groups), "degenerate": np.zeros(2, int)}
        runs, total = [], np.zeros((groups, len(sizes), 2, labels.shape[1]))
        for _ in range(self.repeats):
            counts = np.zeros((2, *total.shape))
            for half, block in product(counts, blocks):
                half[..., block.codes], degenerate = next(results)
                found["degenerate"] = found["degenerate"] + degenerate
            runs.append(counts.sum((0, 1)))
            total += counts.sum(0)
            found |= {"by_run": np.array(runs), "by_group": (total / len(runs)).astype(np.float32)}
            if progress.preview:
                progress.preview(dict(found))
        if scores := list(results):
            pooled, thresholds = pool_folds(learner, labels, coded.parents, tests, scores)
            decisions = stages.of_all(pooled > thresholds, coded.parents)
            found |= {"decisions": decisions, "reference_size": np.array(self._reference_size(sample))}
        return found

    def _orders(self, documents: int) -> Iterator[Array]:
        """For each repeat, the even documents and then the odd ones, in the order that they are learnt.

        Each order is random, but five in a row are rotations of one another. Every document then comes early about
        equally often, which steadies the mean.
        """
        for repeat in range(self.repeats):
            rng = np.random.default_rng([self.seed, repeat // 5])
            for half in 0, 1:
                order = rng.permutation(np.arange(half, documents, 2))
                yield np.roll(order, len(order) * repeat // 5)

    def _folds(self, sample: LabelledSentences) -> Array:
        # A threshold set by rate needs more than one document's scores, and gains nothing from so many fits.
        one_each = sample.documents <= _LEAVE_ONE_OUT_UP_TO and not kind_of(self.learner).by_rate
        return deal_folds(sample.documents, sample.documents if one_each else 10, self.seed)

    def _reference_size(self, sample: LabelledSentences) -> int:
        return round(sample.documents * (1 - 1 / len(np.unique(self._folds(sample)))))
