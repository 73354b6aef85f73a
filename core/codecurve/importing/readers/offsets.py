"""Tools count the characters of a text in different ways. Find the way that fits, and convert to Python's."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from codecurve.conventions.cells import tidy


@dataclass(frozen=True)
class Counting:
    utf16: bool = False  # an emoji counts as two
    crlf: int = 2  # what a Windows line end counts as

    def indices(self, text: str, offsets: Iterable[int]) -> list[int]:
        """Python's index for each offset. One past the end of the text gives more than its length."""
        is_astral = np.frombuffer(text.encode("utf-32-le"), np.uint32) > 0xFFFF
        widths = np.where(is_astral, 2 if self.utf16 else 1, 1)
        if self.crlf == 1:
            for found in re.finditer("\r\r?(?=\n)", text):  # QualCoder may double the return
                widths[found.start() : found.end()] = 0
        return np.searchsorted(np.append(0, np.cumsum(widths)), np.array(list(offsets), np.int64)).tolist()


COUNTINGS = (Counting(), Counting(utf16=True), Counting(crlf=1), Counting(utf16=True, crlf=1))


def best_counting(texts: list[tuple[str, list[int]]], expected: Counting) -> Counting:
    """The counting that puts most offsets between words: `expected`, unless another does better."""

    def fit(counting: Counting) -> int:
        return sum(_is_a_break(text, i) for text, offsets in texts for i in counting.indices(text, offsets))

    return max([expected, *COUNTINGS], key=fit)


def place_of(text: str, start: int, end: int, quote: str | None) -> list[int] | None:
    """Where a quoted passage really stands, if anywhere."""
    if quote is None or text[start:end] == quote:
        return [start, end]
    quote = quote.replace("\\n", "\n")
    for counting in COUNTINGS:
        span = counting.indices(text, [start, end])
        if tidy(text[slice(*span)]) == tidy(quote):
            return span
    places = [list(found.span()) for found in re.finditer(r"\s+".join(map(re.escape, quote.split())), text)]
    return min(places, key=lambda span: abs(span[0] - start), default=None)


def _is_a_break(text: str, index: int) -> bool:
    around = text[index - 1 : index + 1]
    if index in (0, len(text)):
        return True
    return len(around) == 2 and any(unicodedata.category(character)[0] in "ZPC" for character in around)
