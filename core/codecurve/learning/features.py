"""Sentences as sparse rows. A vectoriser is fitted on text alone, and never sees a label."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from codecurve.basics.arrays import Array
from codecurve.learning.words import UNSPACED_LANGUAGES, Tokens, chunks, split, stems, words

_LENGTH_POWER = 0.35
_CONTEXT_WEIGHT = 0.3
_ROWS_AT_ONCE = 12_000
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Sentences:
    texts: pd.Series
    follows: Array  # whether each comes straight after the one above it, in the same document
    wanted: Array | None = None  # the rows to read, if the others are there only as their neighbours
    vectors: Array | None = None  # [wanted row, dimension], for a learner that has a dense part
    labels: Array | None = None  # [wanted row, code]: a machine coder's, for a learner that takes them as features

    @property
    def wanted_texts(self) -> pd.Series:
        return self.texts if self.wanted is None else self.texts.take(self.wanted)


class Vectoriser(Protocol):
    def transform(self, sentences: Sentences) -> sp.csr_array: ...


@dataclass(frozen=True)
class BinaryWords:
    """The papers' features: which word stems a sentence has."""

    language: str
    vocabulary: pa.Array

    @classmethod
    def fit(cls, sentences: Sentences, language: str) -> tuple["BinaryWords", sp.csr_array]:
        found = stems(words(sentences.texts, language), language)
        return cls(language, found.vocabulary), _binary(found.matrix())

    def transform(self, sentences: Sentences) -> sp.csr_array:
        found = stems(words(sentences.texts, self.language), self.language)
        columns = pc.index_in(found.vocabulary, self.vocabulary).fill_null(-1).to_numpy()
        return _binary(found.matrix() @ _selector(columns, len(self.vocabulary)))


@dataclass(frozen=True)
class _Grams:
    counts: sp.csr_array  # [sentence, gram]
    hashes: Array  # each gram is known by 64 bits


@dataclass(frozen=True)
class _Tfidf:
    hashes: pd.Index
    idf: Array  # one per hash, and last that of any gram too rare to keep

    @classmethod
    def fit(cls, grams: _Grams, least: int) -> "_Tfidf":
        counts = grams.counts
        frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        # Commonest first, so that the weights used most share the processor's cache.
        kept = np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency >= least)]
        idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.append(frequency[kept], least)))
        return cls(pd.Index(grams.hashes[kept]), idf.astype(np.float32))

    def transform(self, grams: _Grams) -> sp.csr_array:
        """Unknown grams count towards a row's length, so new text scores on the same scale as held-out text."""
        counts, columns = grams.counts, self.hashes.get_indexer(grams.hashes)
        values = (1 + np.log(counts.data)) * self.idf[columns][counts.indices]
        rows = _unit_rows(sp.csr_array((values, counts.indices, counts.indptr), counts.shape))
        return rows @ _selector(columns, len(self.hashes))


@dataclass(frozen=True)
class WordsAndLetters:
    """The recommended features: TF-IDF of word 1-2-grams and of letter n-grams, and the neighbours' words."""

    language: str
    words: _Tfidf
    letters: _Tfidf
    usual_length: float

    @classmethod
    def fit(cls, sentences: Sentences, language: str) -> tuple["WordsAndLetters", sp.csr_array]:
        word_grams, letter_grams = _grams(sentences.texts, language)
        usual_length = max(float(np.median(np.diff(word_grams.counts.indptr))), 1)
        fitted = cls(language, _Tfidf.fit(word_grams, 2), _Tfidf.fit(letter_grams, 3), usual_length)
        return fitted, fitted._rows(word_grams, letter_grams, sentences.follows)

    def transform(self, sentences: Sentences) -> sp.csr_array:
        return self._rows(*_grams(sentences.texts, self.language), sentences.follows)

    def _rows(self, word_grams: _Grams, letter_grams: _Grams, follows: Array) -> sp.csr_array:
        word_rows = self.words.transform(word_grams)
        before = _selector(np.where(follows, np.arange(len(follows)) - 1, -1), len(follows))
        context = (before + before.T) @ word_rows * np.float32(_CONTEXT_WEIGHT)
        # Unit length makes a short sentence's few words shout; this gives long ones back some of their weight.
        scale = 0.5**0.5 * (np.diff(word_grams.counts.indptr) / self.usual_length) ** _LENGTH_POWER
        word_rows, parts = _scaled(word_rows, scale), []
        for start in range(0, max(len(follows), 1), _ROWS_AT_ONCE):  # letters are most of the memory
            part = slice(start, start + _ROWS_AT_ONCE)
            letter_rows = self.letters.transform(_Grams(letter_grams.counts[part], letter_grams.hashes))
            parts.append(sp.hstack([word_rows[part], _scaled(letter_rows, scale[part]), context[part]], format="csr"))
        return sp.vstack(parts, format="csr") if len(parts) > 1 else parts[0]


def _grams(texts: pd.Series, language: str) -> tuple[_Grams, _Grams]:
    pieces = chunks(texts)
    # In scripts without spaces each character counts as a word, so no tokeniser is needed.
    alone = r"[?!%\p{Han}\p{Hiragana}\p{Katakana}]"
    found = pieces.expand(split(pieces.vocabulary, r"[^\pL\pM\pN_?!%]+", alone))
    return _word_grams(found), _letter_grams(pieces, (1, 3) if language in UNSPACED_LANGUAGES else (3, 5))


def _word_grams(found: Tokens) -> _Grams:
    single = pd.util.hash_array(found.vocabulary.to_numpy(zero_copy_only=False))[found.ids]
    row = np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))
    pair = single * _MIX + np.roll(single, -1)
    real = np.column_stack([np.ones(len(row), bool), np.diff(row, append=-1) == 0])
    occurrences, hashes = _by_row(row, np.column_stack([single, pair]), real, len(found.offsets) - 1)
    return _Grams(occurrences @ _selector(np.arange(len(hashes)), len(hashes)), hashes)  # the product adds up repeats


def _letter_grams(pieces: Tokens, lengths: tuple[int, int]) -> _Grams:
    """Letter n-grams never cross a space, so they are found once per distinct chunk."""
    padded = [f" {piece} " for piece in pc.utf8_normalize(pieces.vocabulary, "NFKC").to_pylist()]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    piece = np.repeat(np.arange(len(padded)), [len(text) for text in padded])
    room = np.searchsorted(piece, piece, "right") - np.arange(len(piece))
    hashes, running = [], np.ones(len(letters), np.uint64)
    for extra in range(lengths[1]):
        running = running * _MIX + np.roll(letters, -extra)
        hashes.append(running)
    real = room[:, None] >= np.arange(lengths[0], lengths[1] + 1)
    spelling, distinct = _by_row(piece, np.column_stack(hashes[lengths[0] - 1 :]), real, len(padded))
    return _Grams(pieces.matrix() @ spelling, distinct)


def _by_row(row: Array, hashes: Array, real: Array, rows: int) -> tuple[sp.csr_array, Array]:
    """Gather the `real` entries of hashes[position, n] by each position's row."""
    ids, distinct = pd.factorize(hashes[real])
    offsets = np.concatenate([[0], np.bincount(row, real.sum(1), rows).cumsum()])
    return Tokens(offsets, ids, distinct).matrix(), distinct


def _selector(columns: Array, width: int) -> sp.csr_array:
    """The matrix that sends row i to `columns[i]`, or nowhere if that is negative."""
    kept = columns >= 0
    return Tokens(np.concatenate([[0], kept.cumsum()]), columns[kept], range(width)).matrix()


def _binary(counts: sp.csr_array) -> sp.csr_array:
    counts.sum_duplicates()
    counts.data[:] = 1
    return counts


def _unit_rows(rows: sp.csr_array) -> sp.csr_array:
    squares = sp.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape) @ np.ones(rows.shape[1], np.float32)
    return _scaled(rows, 1 / np.sqrt(squares.clip(1e-12)))


def _scaled(rows: sp.csr_array, factors: Array) -> sp.csr_array:
    rows.data *= np.repeat(factors.astype(np.float32), np.diff(rows.indptr))
    return rows
