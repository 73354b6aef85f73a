"""What a search means: every word must occur, in any order and however it is printed. A comma parts alternatives.

Folding a million texts would take many seconds. So a word becomes a pattern that lists each way to write each of its
letters, and only the few texts that cannot be matched letter by letter are folded.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from unicodedata import category, normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array
from codecurve.conventions.letters import as_typed

_ALIKE = {"'": "‘’‚‛‹›′ʼ´`", '"': "“”„‟«»″", "-": "‐‑‒–—―−﹘", "~": "〜", ",": "、､", "i": "İı"}
_PLAIN = {character: plain for plain, alike in _ALIKE.items() for character in alike}
# Joiners, marks of direction, variation selectors, and the vowels that Hebrew and Arabic mostly leave out.
_IGNORED = "\u200b-\u200f\u202a-\u202e\u2060\ufeff\ufe00-\ufe0f\u05b0-\u05bc\u05c1\u05c2\u0640\u064b-\u0652"
_REPLACED = re.compile(f"[{''.join(_PLAIN)}{_IGNORED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_WORD = 200  # a pattern has a limit to its size


def alternatives(search: str) -> list[list[str]]:
    """People put quotation marks around a phrase, and do not expect them in the text."""
    return [words for part in _fold(search).replace('"', " ").split(",") if (words := part.split())]


def matches(texts: pd.Series, search: str) -> Array:
    return _found(texts, [list(map(_pattern, words)) for words in alternatives(search)])


def is_name(names: pd.Series, search: str) -> Array:
    """Which names are the whole of what was typed."""
    return _found(names, [[f"^{_pattern(_fold(search))}$"]]) & (names != "").to_numpy()


def _found(texts: pd.Series, wanted: list[list[str]]) -> Array:
    written = pa.chunked_array(pa.array(texts, pa.large_string()))
    irregular = _holding(written, _irregular())
    folded = pa.chunked_array([map(_fold, written.filter(irregular).to_pylist())], pa.large_string())
    found = _holding_all_of_any(written, wanted)
    found[irregular] = _holding_all_of_any(folded, wanted)
    return found


def _holding_all_of_any(texts: pa.ChunkedArray, wanted: list[list[str]]) -> Array:
    found = np.zeros(len(texts), bool)
    for patterns in wanted:
        rows = np.arange(len(texts))
        left = texts
        for pattern in sorted(patterns, key=len, reverse=True):
            held = _holding(left, pattern)
            rows = rows[held]
            left = left.filter(held)
        found[rows] = True
    return found


def _holding(texts: pa.ChunkedArray, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).to_numpy()


def _fold(text: str) -> str:
    plain = _REPLACED.sub(lambda found: _PLAIN.get(found[0], ""), as_typed(text))
    return normalize("NFC", normalize("NFKC", plain).casefold())


def _pattern(word: str) -> str:
    pattern = ""
    for before, letter, after in zip(" " + word, word[:_LONGEST_WORD], word[1:] + " ", strict=False):
        pattern += _one_of([letter, *_spellings().get(letter, ())])
        if letter == "-" and before.isalpha() and after.isalpha():
            pattern += "?"  # at the end of a printed line, a word's own hyphen is lost
        elif _UNSPACED.match(letter):
            pattern += r"\s*"  # and a wrap can leave a space in Japanese or Chinese
    return pattern


def _one_of(characters: Iterable[str]) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in characters) + "]"


@cache
def _folds() -> dict[str, str]:
    """Each character that is not just itself, and what it folds to."""
    found = {}
    for character in map(chr, range(0x20000)):
        if category(character) not in ("Cn", "Co", "Cs"):
            folded = _fold(character)
            if folded != character or normalize("NFD", character) != character:
                found[character] = folded
    return found


@cache
def _spellings() -> dict[str, list[str]]:
    """The characters that a typed one finds. Without an accent it finds any, since capitals and haste drop them."""
    spellings = defaultdict(list)
    for character, folded in _folds().items():
        if len(folded) == 1:
            for typed in {folded, _ACCENTS.sub("", normalize("NFD", folded))}:
                spellings[typed].append(character)
    return spellings


@cache
def _irregular() -> str:
    """A character that stands for several or for none, or that joins the one before it."""
    joining = {part for folded in _folds().values() if len(folded) == 1 for part in normalize("NFD", folded)[1:]}
    uneven = {character for character, folded in _folds().items() if len(folded) != 1 or folded in joining}
    return _one_of(joining | uneven)
