import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from codecurve.basics.errors import CodecurveError
from codecurve.learning.features import Sentences, WordsAndLetters
from codecurve.learning.words import passes_paper_filter, stems, words


def stemmed(text, language):
    found = stems(words(pd.Series([text]), language), language)
    return found.vocabulary.take(found.ids).to_pylist()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The Generously  running dogs, aren't they?", ["gener", "run", "dog", "aren"]),
        ("none", "The running dogs", ["the", "running", "dogs"]),
        ("de", "Die Häuser", ["die", "haus"]),
        ("xx", "No stemmer", ["no", "stemmer"]),
        ("none", "हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("ja", "原発の安全を、守る。", ["原発", "の", "安全", "を", "守る"]),
        ("zh", "我们需要安全。", ["我们", "需要", "安全"]),
        ("en", "", []),
    ],
)
def test_words_by_language(language, text, expected):
    assert stemmed(text, language) == expected


@pytest.mark.parametrize(
    ("language", "module", "extra"), [("ja", "sudachipy", "japanese"), ("zh", "rjieba", "chinese")]
)
def test_a_missing_tokeniser_names_its_extra(language, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CodecurveError, match=rf"\[{extra}\]"):
        stemmed("安全", language)
    assert WordsAndLetters.fit(Sentences(pd.Series(["安全第一"] * 3), np.zeros(3, bool)), language)[1].nnz


def test_paper_1s_filter():
    texts = pd.Series(["Safety first", "It is what it is", "word " * 40, "word " * 41])
    assert passes_paper_filter(texts, "en").tolist() == [True, False, True, False]


def test_tf_idf_is_scikit_learns_where_no_gram_is_rare():
    texts = ["Is it safe, is it sound?", "The plant is safe!", "Costs rose by 5% in the end end end"] * 3
    fitted, rows = WordsAndLetters.fit(Sentences(pd.Series(texts), np.zeros(9, bool)), "en")
    edges = np.cumsum([0, len(fitted.words.hashes), len(fitted.letters.hashes)])
    theirs = [{"ngram_range": (1, 2), "token_pattern": r"\w+|[?!%]"}, {"analyzer": "char_wb", "ngram_range": (3, 5)}]
    for start, end, options in zip(edges, edges[1:], theirs, strict=False):
        ours, expected = (
            rows[:, start:end].toarray(),
            TfidfVectorizer(sublinear_tf=True, **options).fit_transform(texts),
        )
        ours /= np.linalg.norm(ours, axis=1, keepdims=True)
        assert ours @ ours.T == pytest.approx((expected @ expected.T).toarray(), abs=1e-5)


def test_neighbours_lend_their_words_only_within_a_document():
    texts = pd.Series(["safe plant", "high cost", "safe plant", "high cost"])
    fitted, rows = WordsAndLetters.fit(Sentences(texts, np.array([False, True, False, False])), "en")
    assert (rows[:, -len(fitted.words.hashes) :].sum(1) > 0).tolist() == [True, True, False, False]
