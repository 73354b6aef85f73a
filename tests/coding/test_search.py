"""A search finds what a person types, however the text was printed."""

from unicodedata import normalize

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codecurve.coding import search


def found(typed, *texts):
    return search.matches(pd.Series(texts, dtype="str"), typed).tolist()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("official", "oﬀicial"),
        ("don't", "don’t"),
        ("don't", "don´t"),
        ('"safe"', "„safe“"),
        ("1990-95", "1990–95"),
        ("long-term", "long‑term"),
        ("evacuation", "evac\xaduation"),
        ("wait...", "wait…"),
        ("safe plant", "plant\xa0safe"),
        ("原子力", "原⼦⼒"),
        ("長い住民", "⻑い住⺠"),
        ("ガス", "ｶﾞｽ"),
        ("ガス", normalize("NFD", "ガス")),
        ("co2 削減", "削減　ＣＯ２"),
        ("葛飾", "葛\ufe00飾"),
        ("안전", normalize("NFD", "안전")),
        ("sécurité", normalize("NFD", "SÉCURITÉ")),
        ("STRASSE", "Straße"),
        ("ΚΟΣΤΟΣ", "κοστος"),
        ("istanbul ışık", "İSTANBUL IŞIK"),
        ("безопасность", "БЕЗОПАСНОСТЬ"),
        ("سلام", "ﺳﻼﻡ"),
        ("كتب", "كَتَبَ"),
    ],
)
def test_two_ways_to_write_it_find_each_other(one, other):
    assert found(one, f"So {other} it is", "So it is", "") == [True, False, False]
    assert found(other, f"So {one} it is", "So it is…", "") == [True, False, False]


@pytest.mark.parametrize(
    ("typed", "holds", "lacks"),
    [
        ("cafe", "CAFÉ", "caf"),
        ("año", "AÑO", "ano"),
        ("ΑΣΦΑΛΕΙΑ", "ασφάλεια", "ασφαλής"),
        ("カス", "ｶｽ", "ｶﾞｽ"),
        ("ficial", "oﬃcial", "oﬄcial"),
        ("long-term", "longterm", "long"),
        ("-1", "−1", "1"),
        ("住民の理解", "住民の 理解", "住民の無理解"),
        ('"trust reactor"', "The reactor, I trust", "I trust"),
        ("税、料金 上がる", "上がる料金", "料金"),
        ("a.c (1+1) [x]\\", "a.c (1+1) [x]\\", "abc 11 x"),
    ],
)
def test_what_is_found_and_what_is_not(typed, holds, lacks):
    assert found(typed, holds, lacks) == [True, False]


@given(st.text(st.characters(max_codepoint=0x1FFFF, exclude_categories=["Cs"])))
def test_a_pasted_text_finds_itself(text):
    assert found(text, text) == [bool(search.alternatives(text))]


def test_no_texts_and_an_endless_word():
    assert found("a") == []
    assert found("a" * 50_000, "a" * 50_000, "a") == [True, False]


def test_a_name_is_found_only_as_a_whole():
    names = pd.Series(["Mayor’s talk, 1", "Mayor’s talk, 12", ""], dtype="str")
    assert search.is_name(names, "mayor's talk, 1").tolist() == [True, False, False]
    assert not search.is_name(names, "\u200b").any()
