"""The learners. Each is prepared on a set of sentences, and then trains on any of its rows.

Labels are [row, code]: 0, 1 or MISSING. A soft one lies between 0 and 1, and is above a half where the label is yes.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array
from codecurve.learning import LANES, blocks, solver
from codecurve.learning.features import Sentences
from codecurve.learning.kinds import BAYES, HINGE, Kind, kind_of
from codecurve.learning.lanes import in_lanes
from codecurve.learning.rows import Reader, Rows

Scorer = Callable[[Sentences], Array]
POOLING = 0.1  # a tolerance at which several fits' scores can share one threshold
_vectorising = threading.Lock()


class Learner(ABC):
    # Whether to predict the training rate of positives, in place of whatever scores above 0.
    by_rate = False

    def grow(self, rows: Array, labels: Array, sizes: Array, test: Array) -> Array:
        """scores[step, test row, code], trained on the first sizes[step] of `rows`, for at most LANES codes.

        A training set with one class predicts that class. A fit that failed scores NaN.
        """
        counts = class_counts(labels, sizes)
        scores = self._grow(rows, labels, sizes, test, counts)
        for step, code in np.argwhere(counts.min(1) == 0):
            scores[step, :, code] = 1 if counts[step, 1, code] else -1
        return scores

    def converged(self, tolerance: float = 0.05) -> "Learner":
        """This learner with a tight tolerance, for fits whose decisions are kept, or whose scores are pooled.

        At the usual one, all of a fit's scores may be a little high or low, which a threshold by rate does not mind.
        """
        return self

    def for_codes(self, codes: Array | slice) -> "Learner":
        """This learner, for labels that hold only these of the codes."""
        return self

    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array:
        raise NotImplementedError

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
    """The built-in learners, which differ in their features and their loss."""

    kind: Kind
    c: float
    reader: Reader
    x: Rows
    # The largest gradient left. One fit's F1 then differs from the converged solution's by about 0.005, either way.
    tolerance: float = 0.25

    @property
    def by_rate(self) -> bool:  # type: ignore[override]
        return self.kind.by_rate

    def train(self, rows: Array, labels: Array) -> Array:
        everything, nothing = np.array([len(rows)]), rows[:0]
        parts = [labels[:, block] for block in blocks(labels.shape[1])]
        fits = [self._fit(rows, part, everything, nothing) for part in parts]
        weights = np.hstack([weights for _, weights in fits])
        has_no, has_yes = classes(labels).sum(0) > 0
        one_class = ~has_no | ~has_yes
        weights[:, one_class] = 0
        weights[-1, one_class] = np.where(has_yes, 1, -1)[one_class]
        return weights

    def converged(self, tolerance: float = 0.05) -> "Linear":
        return replace(self, tolerance=tolerance)

    def score_rows(self, model: Array, rows: Array) -> Array:
        return self.x.take(rows).scores(model)

    def scorer(self, models: list[Array]) -> Scorer:
        return partial(_linear_scores, self.reader, np.ascontiguousarray(np.hstack(models)))

    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array:
        return self._fit(rows, labels, sizes, test)[0]

    def _fit(self, rows: Array, labels: Array, sizes: Array, test: Array) -> tuple[Array, Array]:
        """scores[step, test row, code], and the last step's weights[feature, code]."""
        source, signed = _cases(labels)
        sizes = source.searchsorted(sizes)
        weights = _aligned_zeros(self.x.width + 1)
        scores = np.empty((len(sizes), len(test), LANES), np.float32)
        problem = self._matrix(), _as("i8", rows[source]), signed, _as("i8", sizes), _as("i8", test), weights, scores
        if self.kind.loss == BAYES:
            solver.grow_bayes(*problem)
        elif self.kind.loss == HINGE:
            solver.grow_svm(*problem, np.zeros((len(sizes), 2, LANES), np.float32), self.c, self.tolerance)
        else:  # each class has half of the total weight; the smooth loss is as close at a wider tolerance
            totals = _totals(np.stack([-signed, signed], 1).clip(0), sizes)
            ridge = totals.clip(1) / totals.sum(1, keepdims=True).clip(1) / self.c
            solver.grow_svm(*problem, ridge.astype(np.float32), np.inf, 2.5 * self.tolerance)
        codes = labels.shape[1]
        return scores[..., :codes], weights[:, :codes]

    def _matrix(self) -> solver.Matrix:
        sparse = self.x.sparse
        return _as("i4", sparse.indptr), _as("i4", sparse.indices), _as("f4", sparse.data), _as("f4", self.x.dense)


def _as(kind: str, array: Array) -> Array:
    """The kernels are compiled for one set of types, and Dask hands over read-only arrays."""
    return np.require(array, kind, ["C", "W"])


def _cases(labels: Array) -> tuple[Array, Array]:
    """The row of each case for the solver, and its signs. A soft label p is a yes of weight p and a no of 1 - p."""
    signed = in_lanes(labels.clip(0) - (labels == 0))
    is_soft = (signed > 0) & (signed < 1)
    if not is_soft.any():
        return np.arange(len(labels)), signed
    twice = is_soft.any(1)
    source = np.repeat(np.arange(len(labels)), np.where(twice, 2, 1))
    cases = signed[source]
    is_second = np.diff(source, prepend=-1) == 0
    cases[is_second] = np.where(is_soft, signed - 1, 0)[twice]
    return source, cases


def _linear_scores(reader: Reader, weights: Array, sentences: Sentences) -> Array:
    return reader.transform(sentences).scores(weights)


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
        return lambda new: np.column_stack([_score(fitted, new.wanted_texts.tolist()) for fitted in chain(*models)])

    def _grow(self, rows: Array, labels: Array, sizes: Array, test: Array, counts: Array) -> Array:
        scores = np.full((len(sizes), len(test), labels.shape[1]), np.nan, np.float32)
        for step, code in np.argwhere(counts.min(1) > 0):
            try:
                model = self._fit(rows[: sizes[step]], labels[: sizes[step], code])
                scores[step, :, code] = _score(model, self.texts[test].tolist())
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
    return np.where(model.predict(texts) == 1, np.maximum(scores, 1e-6), np.minimum(scores, 0)).astype(np.float32)


def prepare(learner: Any, sentences: Sentences, language: str, c: float) -> Learner:
    if not isinstance(learner, str):
        return Pipeline(learner, sentences.wanted_texts.to_numpy(object))
    kind = kind_of(learner)
    design: tuple[Any, ...] = kind.words, sentences, language
    with _vectorising:  # experiments that start together wait for one set of features, and share it
        features = memory.recall(design, partial(Reader.fit, *design))
    return Linear(kind, c, *features)


def classes(labels: Array) -> Array:
    """[row, (no, yes), code]"""
    yes = 2 * labels > 1
    return np.stack([(labels >= 0) & ~yes, yes], 1)


def class_counts(labels: Array, sizes: Array) -> Array:
    """[step, (no, yes), code]: the labels among the first sizes[step] rows."""
    return _totals(classes(labels), sizes).astype(np.int32)


def _totals(values: Array, sizes: Array) -> Array:
    """The sums of the first sizes[step] rows."""
    running = np.zeros((len(values) + 1, *values.shape[1:]), np.float32)
    np.cumsum(values, 0, out=running[1:])
    return running[sizes]


def _aligned_zeros(rows: int) -> Array:
    """[rows, LANES] zeros, placed so that no row straddles two cache lines."""
    spare = np.zeros((rows + 1) * LANES, np.float32)
    start = -spare.ctypes.data % (4 * LANES) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)
