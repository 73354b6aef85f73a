"""Train on all that is hand-coded, check it by cross-validation, and score the rest of the corpus."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from codecurve.arrays import MISSING, Array, digest
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Arrays, Experiment, Progress, Sample, Task, deal_folds, sentences_of
from codecurve.learning.features import Sentences
from codecurve.learning.words import rough_words
from codecurve.stats.calibration import fit_sigmoids
from codecurve.study.labels import Coding, exclusive_variables
from codecurve.study.training import training

FOLDS = 5
SCALE = 10_000  # probabilities are kept as whole ten-thousandths
_AT_ONCE = 10_000
_WORDS_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class AutocodeExperiment(Experiment):
    """Gives, for the hand-coded sample, out-of-fold `probability` and `decisions` [row, code], and `words` [code].

    For the study's `rest` (sentence numbers) it gives the final model's `rest_probability` and `rest_decisions`,
    and `rest_expected`, the mean probability over the folds' models, which is on the out-of-fold scale.
    """

    title = "Auto-coding"

    def data_fingerprint(self, coded: Coding) -> str:
        return digest(training(coded).fingerprint, coded.sentences, coded.study.corpus_fingerprint)

    def sample(self, coded: Coding) -> Sample:
        sample = super().sample(coded)
        if sample.documents < FOLDS:
            raise NotEnoughData(
                f"Checking a classifier takes {FOLDS} coded documents, and there are {sample.documents}."
            )
        return sample

    def run(self, coded: Coding, progress: Progress) -> Arrays:
        from codecurve.experiments.units import Classifier, code_sentences, pool_folds, train_without

        sample = self.sample(coded)
        learner, labels = self.prepare(sample).converged(), coded.for_training(self.seed)[sample.rows]
        fold = deal_folds(sample.documents, FOLDS, self.seed)[sample.document]
        tests = [np.flatnonzero(fold == i) for i in range(FOLDS)]
        rest = _rest(coded, self.seed)
        weight = 4 * len(labels) / (4 * len(labels) + len(rest))  # training's share of the work

        training = replace(progress, report=lambda share: progress.report(share * weight))
        tasks: list[Task] = [(train_without, learner, labels, test) for test in [np.zeros(0, int), *tests]]
        models, held_out = zip(*training.each(tasks), strict=True)
        scores, thresholds = pool_folds(learner, labels, coded.parents, tests, list(held_out[1:]))
        exclusive = list(exclusive_variables(coded.study).values())
        sigmoids, unknown = fit_sigmoids(scores, labels), np.full_like(labels, MISSING)
        classifier = Classifier(learner.scorer(list(models)), thresholds, sigmoids, exclusive, coded.parents)
        found = {
            "probability": classifier.probabilities(scores, unknown),
            "decisions": classifier.decide(scores, unknown),
            "words": _heaviest_words(learner.scorer([models[0]]), sample.texts, labels),
            "rest": rest,
        }

        shape, done = (len(rest), labels.shape[1]), 0
        kept = np.empty(shape, np.uint16), np.empty(shape, bool), np.empty(shape, np.uint16)
        coding = replace(progress, report=lambda share: progress.report(weight + share * (1 - weight)))
        # A piece has one more sentence at each end, so that every sentence is read with its neighbours.
        starts = range(0, len(rest), _AT_ONCE)
        pieces = [rest[max(start - 1, 0) : start + _AT_ONCE + 1] for start in starts]
        by_hand = np.vstack([coded.reference(self.seed), unknown[:1]])  # the last row is for the uncoded
        row_of = pd.Index(coded.sentences).get_indexer
        tasks = [(code_sentences, classifier, sentences_of(coded.study, own), by_hand[row_of(own)]) for own in pieces]
        for parts in coding.each(tasks):
            for whole, part in zip(kept, parts, strict=True):
                whole[done : done + _AT_ONCE] = part[int(done > 0) :][:_AT_ONCE]
            done += _AT_ONCE
        return found | dict(zip(["rest_probability", "rest_decisions", "rest_expected"], kept, strict=True))


def _rest(coded: Coding, seed: int) -> Array:
    """The sentences with text, in order, of every document in which some label is still missing."""
    study = coded.study
    wanted = np.ones(len(study.sentences), bool)
    wanted[coded.sentences] = (coded.reference(seed) == MISSING).any(1)
    numbers = np.flatnonzero(np.isin(study.document, study.document[wanted]) & (study.sentences["text"] != ""))
    return numbers[np.argsort(study.document[numbers], kind="stable")]


def _heaviest_words(score: Any, texts: pd.Series, labels: Array) -> Array:
    """Each code's best-scoring words, each read as a sentence by itself, among those seen with the code thrice."""
    found = rough_words(texts)
    support = found.matrix().T @ (labels == 1).astype(np.float32)
    used = np.flatnonzero((support >= 3).any(1))
    if not len(used):
        return np.full(labels.shape[1], "")
    vocabulary = found.vocabulary.take(used).to_pylist()
    scores = score(Sentences(pd.Series([*vocabulary, ""]), np.zeros(len(used) + 1, bool)))
    gains = np.where(support[used] >= 3, scores[:-1] - scores[-1], 0)
    best = np.argsort(-gains, 0, kind="stable")[:_WORDS_SHOWN]
    return np.array([", ".join(vocabulary[i] for i in top if gains[i, code] > 0) for code, top in enumerate(best.T)])
