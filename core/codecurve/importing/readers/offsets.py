"""Tools count the characters of a text in different ways. Find the way that fits, and convert to Python's."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from codecurve.arrays import Array


@dataclass(frozen=True)
class Counting:
    utf16: bool = False  # an emoji counts as two
    crlf: int = 2  # what a Windows line end counts as

    def indices(self, text: str, offsets: Iterable[int]) -> list[int]:
        """Python's index for each offset. One past the end of the text gives more than its length."""
        return np.searchsorted(self._starts(text), np.array(list(offsets), np.int64)).tolist()

    def _starts(self, text: str) -> Array:
        points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        widths = 1 + (self.utf16 & (points > 0xFFFF))
        if self.crlf == 1:
            widths[:-1][(points[:-1] == ord("\r")) & (points[1:] == ord("\n"))] = 0
        return np.concatenate([[0], np.cumsum(widths)])


COUNTINGS = (Counting(), Counting(utf16=True), Counting(crlf=1), Counting(utf16=True, crlf=1))


def best_counting(texts: list[tuple[str, list[int]]], expected: Counting) -> Counting:
    """The counting that puts most offsets between words: `expected`, unless another does better."""

    def fit(counting: Counting) -> int:
        return sum(_is_a_break(text, i) for text, offsets in texts for i in counting.indices(text, offsets))

    return max([expected, *COUNTINGS], key=fit)


def _is_a_break(text: str, index: int) -> bool:
    around = text[index - 1 : index + 1]
    return index in (0, len(text)) or (len(around) == 2 and any(unicodedata.category(c)[0] in "ZPC" for c in around))
