"""Choose the sentences to code next: those that a classifier is least sure of, or those likely to have a rare code."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array, digest, ratio
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import choosable, next_round
from codecurve.conventions.wording import listed
from codecurve.experiments.base import Arrays, Experiment, Progress
from codecurve.learning.features import Sentences, WordsAndLetters
from codecurve.learning.picking import pick
from codecurve.study import stages
from codecurve.study.labels import HandLabels
from codecurve.study.terms import LIKELY, in_force
from codecurve.study.training import training
from codecurve.study.view import Study

MOST_CANDIDATES = 30_000
_WORDING_IS_WORTH = 3  # positive sentences
# A code gets picks in inverse proportion to its positives plus this. A rare one has the most to gain.
_EVENNESS = 5


@dataclass(frozen=True, kw_only=True)
class ChoiceExperiment(Experiment):
    """Gives `ids`, those of the sentences to deal, the most wanted first."""

    title = "Choosing sentences"
    learns_from_chosen = True

    request: DrawRequest

    def data_fingerprint(self, coded: HandLabels) -> str:
        study = coded.study
        held = study.corpus_fingerprint, study.ids, self.candidates(study), self.codes(coded)
        return digest(training(coded).fingerprint, coded.sentences, *held, _wordings(study))

    def candidates(self, study: Study) -> Array:
        """Of a large corpus, much the same random part each time, so that little of it has to be encoded anew."""
        numbers = np.flatnonzero(choosable(study, self.request))
        luck = np.random.default_rng(self.seed).random(len(study.ids))[numbers]
        return np.sort(numbers[np.argsort(luck)[:MOST_CANDIDATES]])

    def codes(self, coded: HandLabels) -> Array:
        """The positions of the codes to choose for."""
        study, named = coded.study, self.request.codes
        positives = (coded.for_training(self.seed) == 1).sum(0)
        has_a_start = (positives > 0) | np.array([bool(own) for own in _wordings(study)], bool)
        in_use = in_force(study.codebook, next_round(study)) & ~coded.of_documents
        wanted = np.isin(study.codes, named) if named else in_use
        if self.request.choose != LIKELY:
            if not positives.any():
                raise NotEnoughData(
                    "A classifier has nothing to be unsure of until it has examples. Start with about 125 sentences "
                    "drawn at random, or hunt for a code by its definition."
                )
            return np.flatnonzero(wanted)
        if not (wanted & has_a_start).any() or (named and not has_a_start[wanted].all()):
            lacking = listed(np.array(study.codes, object)[wanted & ~has_a_start].tolist()) or "any code"
            raise CodecurveError(
                f"There is no coded sentence, definition or example to start from for {lacking}. Write one in the "
                "codebook, or search for its words."
            )
        able = np.flatnonzero(wanted & has_a_start)
        return able if named else able[[positives[able].argmin()]]

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        study, numbers, codes = coded.study, self.candidates(coded.study), self.codes(coded)
        texts, positives = study.sentences["text"].take(numbers), (coded.for_training(self.seed) == 1).sum(0)[codes]
        scores = self._scores(coded, numbers, progress)[:, codes] if positives.any() else np.zeros((1, len(codes)))
        progress.report(0.6)

        is_hunt, wordings = self.request.choose == LIKELY, _wordings(study)
        # With neither a positive nor a wording, a code has only luck to go by.
        wanted = np.random.default_rng([self.seed, len(coded)]).random((len(numbers), len(codes)))
        wanted = np.where(positives > 0, _standardised(scores) if is_hunt else -abs(scores), wanted)
        worded = [i for i, code in enumerate(codes) if wordings[code] and (is_hunt or not positives[i])]
        if worded:
            likeness = self._likeness(texts, [wordings[codes[i]] for i in worded])
            wanted[:, worded] = positives[worded] * wanted[:, worded] + _WORDING_IS_WORTH * _standardised(likeness)
        shares = 1 / (positives + _EVENNESS)
        picked = pick(texts, wanted, shares, self.request.sentences or 0, coded.texts)
        if not len(picked):
            raise NotEnoughData("All that is left are near-copies of coded sentences, which would teach little.")
        return {"ids": study.ids[numbers[picked]]}

    def _scores(self, coded: HandLabels, numbers: Array, progress: Progress) -> Array:
        """[sentence, code]. A staged code is no likelier than its parent."""
        sample = self.sample(coded)
        self.require_the_rest_read(coded)
        self.encode(coded.study, np.append(sample.numbers, numbers), progress)
        learner, labels = self.prepare(sample, progress).converged(), self.labels(coded)[sample.rows]
        [model] = progress.part(0, 0).each([partial(learner.train, np.arange(len(labels)), labels)])
        scores = learner.scorer([model])(self.sentences(coded.study, numbers))
        for code in stages.children(coded.parents):
            scores[:, code] = np.minimum(scores[:, code], scores[:, coded.parents[code]])
        return scores

    def _likeness(self, texts: pd.Series, wordings: list[list[str]]) -> Array:
        """[text, wording], by words and letters. By the encoder's vectors, a short definition is like any heading."""
        lines = pd.Series([line for own in wordings for line in own], dtype="str")
        vectoriser, rows = WordsAndLetters.fit(Sentences(texts, np.zeros(len(texts), bool)), self.language)
        sought = vectoriser.transform(Sentences(lines, np.zeros(len(lines), bool)))
        return np.add.reduceat((rows @ sought.T).toarray(), np.cumsum([0, *map(len, wordings[:-1])]), 1)


def _wordings(study: Study) -> list[list[str]]:
    """For each code, its definition and each line of its examples."""
    both = study.codebook["definition"].str.replace("\n", " ") + "\n" + study.codebook["examples"]
    return [[line.strip() for line in own.splitlines() if line.strip()] for own in both]


def _standardised(values: Array) -> Array:
    return np.nan_to_num(ratio(values - values.mean(0), values.std(0)))
