"""Train on all that is hand-coded, check it by cross-validation, and score the rest of the corpus."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array, digest
from codecurve.basics.errors import NeedsSample
from codecurve.experiments.base import Arrays, Experiment, LabelledSentences, Progress, deal_folds
from codecurve.learning.features import Sentences
from codecurve.learning.words import rough_words
from codecurve.stats.calibration import fit_sigmoids
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels
from codecurve.study.training import training, twins_among

if TYPE_CHECKING:
    from codecurve.experiments.units import Classifier

FOLDS = 5
_AT_ONCE = 10_000
_MOST_UNCODED = 10_000  # that a threshold is set on
_ENOUGH_TO_PLAN = 3000
_WORDS_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class CheckedExperiment(Experiment):
    """One that learns from every hand-coded sentence, and holds out folds of documents."""

    learns_from_chosen = True

    def data_fingerprint(self, coded: HandLabels) -> str:
        return digest(training(coded).fingerprint, coded.sentences, coded.study.corpus_fingerprint)

    def sample(self, coded: HandLabels) -> LabelledSentences:
        sample = super().sample(coded)
        if sample.documents < FOLDS:
            raise NeedsSample(f"Checking a classifier takes {FOLDS} coded documents, and there are {sample.documents}.")
        if self.speaks_for_the_rest(coded):
            self.require_the_rest_read(coded)
        return sample

    def speaks_for_the_rest(self, coded: HandLabels) -> bool:
        return True

    def tests(self, sample: LabelledSentences, folds: int = FOLDS) -> list[Array]:
        fold = deal_folds(sample.documents, folds, self.seed)[sample.document]
        return [np.flatnonzero(fold == i) for i in range(folds)]

    def uncoded_part(self, coded: HandLabels) -> tuple[Array, float]:
        """Some uncoded sentences to stand for the corpus that was chosen from, and for how many each stands.

        Text that was imported after all that is coded takes no part, so it moves no threshold.
        """
        uncoded = (coded.study.sentences["text"] != "").to_numpy()[: coded.sentences.max() + 1].copy()
        uncoded[coded.sentences] = False
        numbers = np.flatnonzero(uncoded)
        some = np.sort(np.random.default_rng(self.seed).permutation(numbers)[:_MOST_UNCODED])
        return some, len(numbers) / max(len(some), 1)


@dataclass(frozen=True, kw_only=True)
class AutocodeExperiment(CheckedExperiment):
    """Gives, for the hand-coded sample, out-of-fold `probability` and `decisions` [row, code], and `words` [code].

    For the study's `rest` (sentence numbers) it gives the final model's `rest_probability` and `rest_decisions`,
    and `rest_expected`, which is out of fold too: from the model that was trained without the sentence's document.
    Any other would know its neighbours' labels, and so err differently than on the sample that is to correct it.
    """

    title = "Auto-coding"

    most_of_the_rest: int | None = None  # to code only a random part of it

    def in_short(self) -> "AutocodeExperiment":
        """For what needs no figure for every sentence, as it takes long to encode a large corpus.

        It also tests a machine's labels as features before the machine has read the rest. Otherwise it is better to
        share the whole experiment.
        """
        return replace(self, most_of_the_rest=_ENOUGH_TO_PLAN) if self.encoder or self.features else self

    def speaks_for_the_rest(self, coded: HandLabels) -> bool:
        """After choosing, even the thresholds are set on uncoded sentences."""
        return self.most_of_the_rest is None or not coded.typical.all()

    def folds(self, coded: HandLabels) -> int:
        """Each hard sentence teaches something of its own, so to hold out a fifth of them would understate F1."""
        return FOLDS if coded.plain.all() else min(2 * FOLDS, self.sample(coded).documents)

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        rest = _rest(coded, self.seed)
        if self.most_of_the_rest is not None:
            luck = np.random.default_rng(self.seed).random(len(coded.study.ids))[rest]
            rest = rest[np.sort(np.argsort(luck)[: self.most_of_the_rest])]
        self.encode(coded.study, np.union1d(self.sample(coded).numbers, rest), progress)
        weight = 4 * len(coded) / (4 * len(coded) + len(rest))  # training's share of the work
        classifier, found = self._train(coded, progress.part(0, weight))
        return found | self._code(coded, classifier, rest, progress.part(weight, 1))

    def _train(self, coded: HandLabels, progress: Progress) -> tuple["Classifier", Arrays]:
        from codecurve.experiments.units import Classifier, cuts_for_corpus, pool_folds, train_without

        sample = self.sample(coded)
        learner, tests = self.prepare(sample, progress).converged(), self.tests(sample, self.folds(coded))
        labels, hard = self.labels(coded)[sample.rows], coded.for_training(self.seed)[sample.rows]
        tasks = [partial(train_without, learner, labels, test) for test in [np.zeros(0, int), *tests]]
        models, held_out = zip(*progress.each(tasks), strict=True)
        final, weights = learner.scorer([models[0]]), sample.weights
        scores, thresholds = pool_folds(learner, hard, coded.parents, tests, list(held_out[1:]), weights)
        if not coded.typical.all():
            others, weight = self.uncoded_part(coded)
            self.encode(coded.study, others, progress)
            uncoded = final(self.sentences(coded.study, others)) if len(others) else scores[:0]
            thresholds = cuts_for_corpus(scores, hard, uncoded, weight, coded.parents)
        exclusive = list(exclusive_variables(coded.study).values())
        sigmoids, unknown = fit_sigmoids(scores, hard, weights=weights), np.full_like(hard, MISSING)
        classifier = Classifier(learner.scorer(list(models)), thresholds, sigmoids, exclusive, coded.parents)
        return classifier, {
            "probability": classifier.probabilities(scores, unknown),
            "decisions": classifier.decide(scores, unknown),
            "words": _heaviest_words(final, sample.texts, hard),
        }

    def _code(self, coded: HandLabels, classifier: "Classifier", rest: Array, progress: Progress) -> Arrays:
        from codecurve.experiments.units import code_sentences

        shape, starts = (len(rest), len(coded.codes)), range(0, len(rest), _AT_ONCE)
        kept = np.empty(shape, np.uint16), np.empty(shape, bool), np.empty(shape, np.uint16)
        by_hand = np.pad(coded.reference(self.seed), ((0, 1), (0, 0)), constant_values=MISSING)  # for the uncoded
        row_of = pd.Index(coded.sentences).get_indexer(rest)
        fold = self._folds_of(coded, rest)
        pieces = [slice(start, start + _AT_ONCE) for start in starts]
        tasks = (
            partial(
                code_sentences,
                classifier,
                self.sentences(coded.study, rest[piece]),
                by_hand[row_of[piece]],
                fold[piece],
            )
            for piece in pieces
        )
        for parts, piece in zip(progress.each(tasks, len(pieces)), pieces, strict=True):
            for whole, part in zip(kept, parts, strict=True):
                whole[piece] = part
        return {"rest": rest} | dict(zip(["rest_probability", "rest_decisions", "rest_expected"], kept, strict=True))

    def _folds_of(self, coded: HandLabels, rest: Array) -> Array:
        """The fold that holds out each sentence's document, or -1 if none of it is coded."""
        sample = self.sample(coded)
        twins = twins_among(coded.study, np.append(sample.numbers, rest))
        fold = np.full(twins.max() + 1, -1)
        for number, test in enumerate(self.tests(sample, self.folds(coded))):
            fold[twins[test]] = number
        return fold[twins[len(sample.rows) :]]


def _rest(coded: HandLabels, seed: int) -> Array:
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
