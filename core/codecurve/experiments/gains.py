"""What each batch added to the classifier: it is trained again as it stood after each, and scored on the same text."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from codecurve.basics.arrays import MISSING, Array, digest
from codecurve.basics.errors import NotEnoughData
from codecurve.experiments.autocoding import CheckedExperiment
from codecurve.experiments.base import Arrays, Progress
from codecurve.stats.accuracy import f1
from codecurve.stats.thresholds import chances
from codecurve.study import stages
from codecurve.study.batches import batches
from codecurve.study.labels import HandLabels
from codecurve.study.terms import AGAIN, CHOSEN


@dataclass(frozen=True, kw_only=True)
class GainsExperiment(CheckedExperiment):
    """Gives `f1` [step, code]: before the first chosen batch, and after each of `steps`.

    Where nobody has coded, the latest classifier's probabilities stand in for the labels. So only the differences
    between steps are of use: their level is no F1 to promise.
    """

    title = "What each batch gained"

    def data_fingerprint(self, coded: HandLabels) -> str:
        return digest(super().data_fingerprint(coded), self.steps(coded)[1])

    def steps(self, coded: HandLabels) -> tuple[list[int], Array]:
        """The numbers of the batches with coding, from the first chosen one on, and each sentence's step.

        Step 0 is all that came before them, or in no batch.
        """
        numbers: list[int] = []
        step, is_chosen = np.zeros(len(coded.study.ids), int), np.zeros(len(coded.study.ids), bool)
        is_chosen[coded.sentences] = coded.chosen
        for batch in batches(coded.study):
            if batch.chosen != AGAIN and (numbers or (batch.chosen in CHOSEN and is_chosen[batch.sentences].any())):
                numbers.append(batch.number)
                step[batch.sentences] = len(numbers)
        if not numbers:
            raise NotEnoughData("No chosen batch has come back yet. Draw one with --choose uncertain, and code it.")
        present, step = np.unique(np.append(0, step[coded.sentences]), return_inverse=True)
        return [numbers[i - 1] for i in present[1:]], step[1:]

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        from codecurve.experiments.units import cuts_for_corpus, in_row_order, train_without

        sample, (others, weight) = self.sample(coded), self.uncoded_part(coded)
        self.encode(coded.study, np.append(sample.numbers, others), progress)
        learner, tests = self.prepare(sample, progress).converged(), self.tests(sample)
        step = self.steps(coded)[1][sample.rows]
        labels, hard = self.labels(coded)[sample.rows], coded.for_training(self.seed)[sample.rows]
        known = [step[:, None] <= last for last in range(step.max() + 1)]
        held_out = [np.zeros(0, int), *tests]
        tasks = [
            partial(train_without, learner, np.where(own, labels, MISSING), test) for own in known for test in held_out
        ]
        fits = progress.each(tasks)
        finals, out_of_fold = [], []
        for _ in known:
            models, scores = zip(*islice(fits, len(held_out)), strict=True)
            finals.append(models[0])
            out_of_fold.append(in_row_order(tests, list(scores[1:])))
        next(fits, None)  # lets joblib finish, and a late cancellation surface
        side_by_side = np.zeros((0, len(finals) * hard.shape[1]))
        if len(others):
            side_by_side = learner.scorer(finals)(self.sentences(coded.study, others))
        uncoded = np.split(side_by_side, len(finals), 1)

        expected = np.column_stack(list(map(chances, out_of_fold[-1].T, hard.T, uncoded[-1].T)))
        for code in stages.children(coded.parents):
            expected[:, code] *= expected[:, coded.parents[code]]
        by_hand = coded.for_testing(self.seed)[sample.rows]
        truth = np.vstack([by_hand == 1, expected * (by_hand == 1).any(0)])
        weights = np.vstack([by_hand != MISSING, np.full(expected.shape, weight)])
        found = []
        for own, inside, outside in zip(known, out_of_fold, uncoded, strict=True):
            cuts = cuts_for_corpus(inside, np.where(own, hard, MISSING), outside, weight, coded.parents)
            says_yes = weights * stages.of_all(np.vstack([inside, outside]) > cuts, coded.parents)
            found.append(f1((says_yes * truth).sum(0), says_yes.sum(0), (weights * truth).sum(0)))
        return {"f1": np.array(found)}
