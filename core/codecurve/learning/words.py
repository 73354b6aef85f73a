"""Cutting text into words, for any language. Work is done once per distinct piece of text, not per occurrence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from codecurve.basics import paths
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError

UNSPACED_LANGUAGES = ("ja", "zh")
# Marks (\pM) belong to words: Devanagari and Arabic write vowels with them.
_NOT_WORD = r"[^\pL\pM\pN_]+"
# Snowball knows these languages by other codes. English takes Porter's original stemmer, as paper 1 did.
_STEMMERS = {"en": "porter", "nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}


@dataclass(frozen=True)
class Tokens:
    """Rows of tokens in order: row i is `vocabulary[ids[offsets[i]:offsets[i + 1]]]`."""

    offsets: Array
    ids: Array
    vocabulary: pa.Array

    @classmethod
    def of(cls, rows: pa.Array) -> "Tokens":
        """From an Arrow array of lists of text. Empty tokens are dropped."""
        flat = rows.flatten()
        real = pc.not_equal(flat, "").to_numpy(zero_copy_only=False)
        encoded = flat.filter(real).dictionary_encode()
        return cls(_offsets(real)[rows.offsets.to_numpy()], encoded.indices.to_numpy(), encoded.dictionary)

    def expand(self, parts: "Tokens") -> "Tokens":
        """Replace each token by its row of `parts`, which has one per entry of the vocabulary."""
        lengths = np.diff(parts.offsets)[self.ids]
        ends = _offsets(lengths)
        places = np.arange(ends[-1]) + np.repeat(parts.offsets[self.ids] - ends[:-1], lengths)
        return Tokens(ends[self.offsets], parts.ids[places], parts.vocabulary)

    def matrix(self) -> sp.csr_array:
        """[row, token] ones. A repeated token is stored again, so products with this matrix count it again."""
        shape = len(self.offsets) - 1, len(self.vocabulary)
        ones = np.ones(len(self.ids), np.float32)
        return sp.csr_array((ones, self.ids.astype(np.int32), self.offsets.astype(np.int32)), shape)


def chunks(texts: pd.Series) -> Tokens:
    """What stands between spaces, in lower case."""
    column = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    return Tokens.of(pc.utf8_split_whitespace(pc.utf8_lower(column)))


def split(pieces: pa.Array, separators: str = _NOT_WORD, alone: str = "") -> Tokens:
    """Cut each piece at `separators`; a match of `alone` is a token by itself."""
    pieces = pc.replace_substring_regex(pc.utf8_normalize(pieces, "NFKC"), separators, " ")
    if alone:
        pieces = pc.replace_substring_regex(pieces, alone, r" \0 ")
    return Tokens.of(pc.utf8_split_whitespace(pieces))


def words(texts: pd.Series, language: str) -> Tokens:
    """Every word of each text: morphemes for Japanese and Chinese, with no punctuation."""
    pieces = chunks(texts)
    found = pieces.expand(split(pieces.vocabulary))
    return _mapped(found, _segmenter(language)) if language in UNSPACED_LANGUAGES else found


def rough_words(texts: pd.Series) -> Tokens:
    """Words to show to people, with no tokeniser: text without spaces is cut into short runs of one script."""
    pieces = chunks(texts)
    return pieces.expand(split(pieces.vocabulary, alone=r"\p{Han}{1,2}|[\p{Katakana}ー]+|\p{Hiragana}+"))


def stems(found: Tokens, language: str) -> Tokens:
    """The papers' features: stems where the language has a stemmer, and for English no SMART stop words."""
    import Stemmer

    try:
        stem = Stemmer.Stemmer(_STEMMERS.get(language, language)).stemWord
    except KeyError:
        return found
    stop = _stop_words() if language == "en" else frozenset()
    return _mapped(found, lambda word: [] if word in stop else [stem(word)])


def passes_paper_filter(texts: pd.Series, language: str) -> Array:
    """Paper 1 kept sentences of at most 40 words with at least one that is not a stop word."""
    found = words(texts, language)
    return (np.diff(found.offsets) <= 40) & (np.diff(stems(found, language).offsets) > 0)


def _mapped(tokens: Tokens, parts_of: Callable[[str], list[str]]) -> Tokens:
    parts = [parts_of(token) for token in tokens.vocabulary.to_pylist()]
    return tokens.expand(Tokens.of(pa.array(parts, pa.list_(pa.string()))))


def _offsets(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)])


@cache
def _stop_words() -> frozenset[str]:
    return frozenset((paths.DATA / "smart-stop-list.txt").read_text(encoding="utf-8").splitlines()[1:])


def _segmenter(language: str) -> Callable[[str], list[str]]:
    try:
        if language == "zh":
            import rjieba

            return rjieba.cut
        import sudachipy

        tokenizer = sudachipy.Dictionary(dict="small").tokenizer()
    except ImportError as error:
        extra = {"ja": "japanese", "zh": "chinese"}[language]
        raise CodecurveError(
            f"The svm and nb learners need a tokeniser for {extra.title()}. Install codecurve's extra [{extra}] "
            f'(in its folder: pip install ".[{extra}]"), or use the recommended learner, which needs none.'
        ) from error
    longest = 4000  # Sudachi refuses long input
    return lambda text: [
        m.surface() for i in range(0, len(text), longest) for m in tokenizer.tokenize(text[i : i + longest])
    ]
