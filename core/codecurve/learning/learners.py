"""The learners. Each is prepared on a set of sentences, and then trains on any of its rows."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from codecurve import memory
from codecurve.arrays import MISSING, Array
from codecurve.learning import LANES, blocks, solver
from codecurve.learning.features import BinaryWords, Sentences, Vectoriser, WordsAndLetters

Scorer = Callable[[Sentences], Array]
_vectorising = threading.Lock()


class Learner(ABC):
    # Whether to predict the training rate of positives, in place of whatever scores above 0.
    by_rate = False

    def grow(self, rows: Array, labels: Array, sizes: Array, test: Array) -> Array:
        """scores[step, test row, lane], trained on the first sizes[step] of `rows`, for at most LANES codes.

        A training set with one class predicts that class. A fit that failed scores NaN.
        """
        counts = class_counts(labels, sizes)
        scores = self._grow(rows, labels, sizes, test, counts)
        for step, lane in np.argwhere(counts.min(1)[:, : labels.shape[1]] == 0):
            scores[step, :, lane] = 1 if counts[step, 1, lane] else -1
        return scores

    def converged(self) -> "Learner":
        """This learner with a tight tolerance, for the few fits whose own decisions are kept."""
        return self

    @abstractmethod
    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array: ...

    @abstractmethod
    def train(self, rows: Array, labels: Array) -> Any:
        """A model of every code in `labels`, for `scorer`."""

    @abstractmethod
    def score_rows(self, model: Any, rows: Array) -> Array:
        """scores[row, code] for sentences that the learner was prepared on."""

    @abstractmethod
    def scorer(self, models: list[Any]) -> Scorer:
        """A function from new sentences to scores[sentence, code], with the models' codes side by side."""


@dataclass(frozen=True)
class Linear(Learner):
    """The three built-in learners, which differ in their features and their loss."""

    name: str
    c: float
    vectoriser: Vectoriser
    x: sp.csr_array
    # The largest gradient left. One fit's F1 then differs from the converged solution's by about 0.003, either way.
    tolerance: float = 0.25

    @property
    def by_rate(self) -> bool:  # type: ignore[override]
        return self.name == "recommended"

    def train(self, rows: Array, labels: Array) -> Array:
        everything, nothing = np.array([len(rows)]), rows[:0]
        parts = [labels[:, block] for block in blocks(labels.shape[1])]
        fits = [self._fit(rows, part, everything, nothing, class_counts(part, everything)) for part in parts]
        weights = np.hstack([weights for _, weights in fits])[:, : labels.shape[1]]
        one_class = ~(labels == 0).any(0) | ~(labels == 1).any(0)
        weights[:, one_class] = 0
        weights[-1, one_class] = np.where((labels == 1).any(0), 1, -1)[one_class]
        return weights

    def converged(self) -> "Linear":
        return replace(self, tolerance=0.05)

    def score_rows(self, model: Array, rows: Array) -> Array:
        return self.x[rows] @ model[:-1] + model[-1]

    def scorer(self, models: list[Array]) -> Scorer:
        return partial(_linear_scores, self.vectoriser, np.ascontiguousarray(np.hstack(models)))

    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array:
        return self._fit(rows, labels, sizes, test, counts)[0]

    def _fit(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> tuple[Array, Array]:
        # The kernels are compiled for one set of types, and Dask hands over read-only arrays.
        x = tuple(
            np.require(a, kind, ["C", "W"])
            for a, kind in [(self.x.indptr, "i4"), (self.x.indices, "i4"), (self.x.data, "f4")]
        )
        rows, sizes, test = (np.require(a, "i8", ["C", "W"]) for a in (rows, sizes, test))
        weights, scores = _aligned_zeros(self.x.shape[1] + 1), np.empty((len(sizes), len(test), LANES), np.float32)
        problem = x, rows, signs(labels), sizes, test, weights, scores
        if self.name == "nb":
            solver.grow_bayes(*problem)
        elif self.name == "svm":
            solver.grow_svm(*problem, np.zeros(counts.shape, np.float32), self.c, self.tolerance)
        else:  # each class has half of the total weight; the smooth loss is as close at a wider tolerance
            ridge = counts.clip(1) / counts.sum(1, keepdims=True).clip(1) / self.c
            solver.grow_svm(*problem, ridge.astype(np.float32), np.inf, 2.5 * self.tolerance)
        return scores, weights


def _linear_scores(vectoriser: Vectoriser, weights: Array, sentences: Sentences) -> Array:
    return vectoriser.transform(sentences) @ weights[:-1] + weights[-1]


@dataclass(frozen=True)
class Pipeline(Learner):
    """Any scikit-learn classifier of raw text, fitted afresh for every code and size."""

    pipeline: Any
    texts: Array

    def train(self, rows: Array, labels: Array) -> list[Any]:
        return [self._fit(rows, column) for column in labels.T]

    def score_rows(self, model: list[Any], rows: Array) -> Array:
        return np.column_stack([_score(fitted, self.texts[rows].tolist()) if len(rows) else [] for fitted in model])

    def scorer(self, models: list[list[Any]]) -> Scorer:
        return lambda new: np.column_stack([_score(fitted, new.texts.tolist()) for fitted in chain(*models)])

    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array:
        scores = np.full((len(sizes), len(test), LANES), np.nan, np.float32)
        for step, lane in np.argwhere(counts.min(1) > 0):
            try:
                model = self._fit(rows[: sizes[step]], labels[: sizes[step], lane])
                scores[step, :, lane] = _score(model, self.texts[test].tolist())
            except ValueError:  # such as an empty vocabulary; only a small training set has that excuse
                if step == len(sizes) - 1:
                    raise
        return scores

    def _fit(self, rows: Array, labels: Array) -> Any:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier

        read = labels != MISSING
        model = clone(self.pipeline) if len(set(labels[read])) > 1 else DummyClassifier()
        return model.fit(self.texts[rows[read]].tolist(), labels[read]) if read.any() else model.fit([""], [0])


def _score(model: Any, texts: list[str]) -> Array:
    """The model's own ranking, moved to the side of 0 that its `predict` chooses."""
    if hasattr(model, "decision_function"):
        scores = model.decision_function(texts)
    else:
        scores = model.predict_proba(texts)[:, -1] - 0.5 if hasattr(model, "predict_proba") else np.zeros(len(texts))
    return np.where(model.predict(texts) == 1, np.maximum(scores, 1e-6), np.minimum(scores, 0))


def prepare(learner: Any, sentences: Sentences, language: str, c: float) -> Learner:
    if not isinstance(learner, str):
        texts = sentences.texts.to_numpy(object)
        return Pipeline(learner, texts if sentences.wanted is None else texts[sentences.wanted])
    kind = WordsAndLetters if learner == "recommended" else BinaryWords
    with _vectorising:  # experiments that start together wait for one set of features, and share it
        features = memory.recall((kind, sentences, language), partial(_vectorise, kind, sentences, language))
    return Linear(learner, c, *features)


def _vectorise(kind: Any, sentences: Sentences, language: str) -> tuple[Vectoriser, sp.csr_array]:
    vectoriser, x = kind.fit(sentences, language)
    return vectoriser, x if sentences.wanted is None else x[sentences.wanted]


def signs(labels: Array) -> Array:
    """[row, lane]: +1 for yes, -1 for no, and 0 for a missing label or a spare lane."""
    padded = np.zeros((len(labels), LANES), np.float32)
    padded[:, : labels.shape[1]] = (labels == 1).view(np.int8) - (labels == 0).view(np.int8)
    return padded


def class_counts(labels: Array, sizes: Array) -> Array:
    """[step, (no, yes), lane]: the labels among the first sizes[step] rows."""
    running = np.zeros((len(labels) + 1, 2, LANES), np.int32)
    running[1:, 0, : labels.shape[1]], running[1:, 1, : labels.shape[1]] = labels == 0, labels == 1
    return running.cumsum(0, dtype=np.int32)[sizes]


def _aligned_zeros(rows: int) -> Array:
    """[rows, LANES] zeros, placed so that no row straddles two cache lines."""
    spare = np.zeros((rows + 1) * LANES, np.float32)
    start = -spare.ctypes.data % (4 * LANES) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)
