"""Sentences: search the texts, and see who gave which codes. Only one page of rows is ever built."""

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.arrays import Array
from codecurve.cells import header_for
from codecurve.study.model import ADJUDICATED, Study, split_codes
from codecurve.ui import controls, session, text
from codecurve.ui.data import common
from codecurve.wording import count

_PAGE = 100
_WHICH = {"all": "All", "coded": "Coded", "uncoded": "Uncoded"}


def show() -> None:
    study = session.study()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Search", key="search", bind="query-params", placeholder="Words, or a document's name")
        code = controls.select("With the code", "with", study.codes, "Any")
        which = controls.choice("Which", "which", _WHICH, label_visibility="collapsed")
        page = st.number_input("Page", 1, key="page", bind="query-params", width=130)
    found = np.flatnonzero(_matching(study, words.strip()) & _chosen(study, code, which))
    first = min(page - 1, max(len(found) - 1, 0) // _PAGE) * _PAGE
    with top:
        of_all = "" if len(found) == len(study.sentences) else f"{len(found):,} of "
        text.headline(f"{of_all}{count(len(study.sentences), 'sentence')}.")
    if len(shown := found[first : first + _PAGE]):
        common.rows(_rows(study, shown), most=5, row_height=76)
        text.small(f"Rows {first + 1:,} to {first + len(shown):,}. Double-click a cell to read all of it.")


def _matching(study: Study, words: str) -> Array:
    if not words:
        return np.ones(len(study.sentences), bool)
    last, found = study.memo.get(_matching, ("", None))
    if last != words:  # turning a page does not search again
        rows = study.sentences
        found = rows["text"].str.contains(words, case=False, regex=False) | (rows["document"] == words)
        study.memo[_matching] = words, (found := (found | (rows["name"] == words)).to_numpy())
    return found


def _chosen(study: Study, code: str | None, which: str) -> Array:
    coded, carries = np.zeros((2, len(study.sentences)), bool)
    for rows in study.readings, study.decisions:
        coded[rows["sentence"]] = True
        if code:
            cells = [cell for cell in rows["codes"].unique() if code in split_codes(cell)]
            carries[rows["sentence"][rows["codes"].isin(cells)]] = True
    return (carries | (not code)) & ((which == "all") | (coded == (which == "coded")))


def _rows(study: Study, numbers: Array) -> pd.DataFrame:
    readings, decisions = (rows[rows["sentence"].isin(numbers)] for rows in (study.readings, study.decisions))
    said: dict[int, dict[str, list[str]]] = {number: {} for number in numbers}
    labels = pd.concat([readings.assign(decides=""), decisions.assign(coder=ADJUDICATED)])
    recoded = labels.groupby("sentence")["round"].transform("nunique") > 1
    for (sentence, coder, round, decides, cell), again in zip(
        labels[["sentence", "coder", "round", "decides", "codes"]].to_numpy(), recoded, strict=True
    ):
        who = f"{coder} (round {round})" if again and round else coder
        said[sentence].setdefault(who, []).extend(split_codes(cell) or [f"not {decides}"] * bool(decides))
    codes = [" | ".join(f"{who}: {', '.join(own) or 'no code'}" for who, own in said[n].items()) for n in numbers]
    table = study.sentences.take(numbers).drop(columns="random").rename(columns={"name": "sentence"})
    attributes = study.attributes.rename(columns=lambda name: header_for("attribute", name)).reindex(numbers)
    table = table.assign(codes=codes).join(attributes)
    return table.loc[:, (table != "").any()]
