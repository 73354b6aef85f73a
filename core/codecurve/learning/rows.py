"""What a linear learner sees of sentences: their words as a sparse part, and any vectors as a dense part."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from codecurve.basics.arrays import Array
from codecurve.learning.features import BinaryWords, Sentences, Vectoriser, WordsAndLetters

_COMPONENTS = 256
_DENSE_WEIGHT = 0.7  # against the words. At 1 it drowns the few words that give a rare code away


@dataclass(frozen=True)
class Rows:
    sparse: sp.csr_array
    dense: Array  # [row, dimension]; it may have no dimensions

    @property
    def width(self) -> int:
        return self.sparse.shape[1] + self.dense.shape[1]

    def take(self, rows: Array) -> "Rows":
        return Rows(self.sparse[rows], self.dense[rows])

    def scores(self, weights: Array) -> Array:
        """From weights[feature, code], with the sparse features first, then the dense ones, and the bias last."""
        words = self.sparse.shape[1]
        return self.sparse @ weights[:words] + _product(self.dense, weights[words:-1]) + weights[-1]


@dataclass(frozen=True)
class Projection:
    """Standardises each dimension, scales each vector to length 1, and keeps the principal components."""

    mean: Array
    spread: Array
    axes: Array  # [dimension, component]

    @classmethod
    def fit(cls, vectors: Array) -> "Projection":
        mean, spread = vectors.mean(0, dtype=float), vectors.std(0, dtype=float).clip(1e-6)
        rows = _standard_rows(vectors, mean, spread)
        return cls(mean, spread, np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :_COMPONENTS] * _DENSE_WEIGHT)

    def transform(self, vectors: Array) -> Array:
        return _product(_standard_rows(vectors, self.mean, self.spread), self.axes)


@dataclass(frozen=True)
class Reader:
    """Turns sentences into rows. It is fitted on text alone, and stays as it was fitted."""

    words: Vectoriser
    projection: Projection | None

    @classmethod
    def fit(
        cls, words: type[BinaryWords] | type[WordsAndLetters], sentences: Sentences, language: str
    ) -> tuple["Reader", Rows]:
        vectoriser, sparse = words.fit(sentences, language)
        reader = cls(vectoriser, None if sentences.vectors is None else Projection.fit(sentences.vectors))
        return reader, reader._rows(sparse, sentences)

    def transform(self, sentences: Sentences) -> Rows:
        """Sentences that come without vectors are read by their words alone."""
        return self._rows(self.words.transform(sentences), sentences)

    def _rows(self, sparse: sp.csr_array, sentences: Sentences) -> Rows:
        sparse = sparse if sentences.wanted is None else sparse[sentences.wanted]
        if self.projection and sentences.vectors is not None:
            return Rows(sparse, self.projection.transform(sentences.vectors))
        dimensions = self.projection.axes.shape[1] if self.projection else 0
        return Rows(sparse, np.zeros((sparse.shape[0], dimensions), np.float32))


def _standard_rows(vectors: Array, mean: Array, spread: Array) -> Array:
    rows = (vectors - mean) / spread
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    return rows


def _product(rows: Array, matrix: Array) -> Array:
    """In double precision, since BLAS rounds a row differently by how many come with it."""
    return (rows.astype(float, copy=False) @ matrix).astype(np.float32)
