"""Picking a varied batch from sentences that each code has ranked."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.sparse as sp

from codecurve.basics.arrays import Array
from codecurve.learning.words import rough_words

_NEAR_COPY = 0.75  # the cosine between two sentences' sets of words


def pick(texts: pd.Series, wanted: Array, shares: Array, size: int, coded: pd.Series) -> Array:
    """The positions of `size` texts, or of as many as are no near-copy of another or of a `coded` one.

    The codes take turns, each as often as its share says, at the text that it most wants by wanted[text, code].
    """
    words = _word_sets(pd.concat([texts, coded], ignore_index=True))
    by_word = words.T.tocsr()
    taken, seen = np.arange(words.shape[0]) >= len(texts), np.zeros(len(texts), bool)

    def fresh(ranked: Array) -> Iterator[int]:
        for row in ranked:
            if not seen[row]:
                seen[row] = True
                own = slice(words.indptr[row], words.indptr[row + 1])
                cosines = words.data[own] @ by_word[words.indices[own]]
                if own.stop > own.start and not (taken & (cosines >= _NEAR_COPY)).any():
                    yield row

    queues = [fresh(ranked) for ranked in np.argsort(-wanted, 0, kind="stable").T]
    turns = np.zeros(len(shares))
    picked: list[int] = []
    while len(picked) < size:
        code = np.argmax(shares / (turns + 0.5))
        if (row := next(queues[code], None)) is None:  # every queue holds every text
            break
        turns[code] += 1
        taken[row] = True
        picked.append(row)
    return np.array(picked, int)


def _word_sets(texts: pd.Series) -> sp.csr_array:
    """[text, word], with rows of length 1."""
    words = rough_words(texts).matrix()
    words.sum_duplicates()
    lengths = np.diff(words.indptr)
    words.data = np.repeat(lengths.clip(1) ** -0.5, lengths)
    return words
