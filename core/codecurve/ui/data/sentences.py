"""Sentences: search the texts, and see who gave which codes. The study's SQL views give one page of rows at a time."""

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.basics import memory
from codecurve.basics.arrays import Array
from codecurve.coding import search
from codecurve.conventions.cells import header_for
from codecurve.conventions.wording import count
from codecurve.study.terms import ADJUDICATED, split_codes
from codecurve.study.view import Study
from codecurve.ui import controls, session, text
from codecurve.ui.data import common

_PAGE = 100
_WHICH = {"all": "All", "coded": "Coded", "uncoded": "Uncoded"}
_CODED = "sentence_id IN (SELECT sentence_id FROM read_by)"
_APPLIED = "SELECT sentence_id FROM readings WHERE code = ? AND label = 1"


def show() -> None:
    study = session.study()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Search", key="search", bind="query-params", placeholder="Words, or a document's name")
        code = controls.select("With the code", "with", study.codes, "Any")
        which = controls.choice("Which", "which", _WHICH, label_visibility="collapsed")
        page = st.number_input("Page", 1, key="page", bind="query-params", width=130)
    asked = words.strip(), code, which
    found = memory.recall((_matching, study, asked), lambda: _matching(study, *asked), study)
    first = min(page - 1, max(len(found) - 1, 0) // _PAGE) * _PAGE
    with top:
        of_all = "" if len(found) == len(study.ids) else f"{len(found):,} of "
        text.headline(f"{of_all}{count(len(study.ids), 'sentence')}.")
    shown = found[first : first + _PAGE].tolist()
    if len(shown):
        common.rows(_rows(study, shown), most=5, row_height=76)
        text.small(f"Rows {first + 1:,} to {first + len(shown):,}. Double-click a cell to read all of it.")


def _matching(study: Study, words: str, code: str | None, which: str) -> Array:
    """The ids of the sentences."""
    ids = study.ids
    if words:
        rows = study.sentences
        named = search.is_name(rows["document"], words) | (rows["name"] == words).to_numpy()
        ids = ids[named | search.matches(rows["text"], words)]
    conditions = [{"all": "true", "coded": _CODED, "uncoded": f"NOT {_CODED}"}[which]]
    values = []
    if code:
        conditions.append(f"sentence_id IN ({_APPLIED} UNION {_APPLIED.replace('readings', 'decisions')})")
        values += [code, code]
    sql = f"SELECT sentence_id FROM sentences WHERE {' AND '.join(conditions)}"
    return ids[np.isin(ids, session.query(sql, values)["sentence_id"])]


def _rows(study: Study, ids: list[int]) -> pd.DataFrame:
    these = f"sentence_id IN ({', '.join(map(str, ids))})"
    table = (
        session.query(f"FROM sentences WHERE {these} ORDER BY 1")
        .set_index("sentence_id")
        .assign(codes=_said(study, ids))
    )
    attributes = session.query(f"FROM attributes WHERE {these}").pivot(
        index="sentence_id", columns="attribute", values="value"
    )
    attributes = attributes.reindex(columns=list(study.attribute_types)).rename(
        columns=lambda name: header_for("attribute", name)
    )
    table = table.join(attributes).fillna("")
    return table.loc[:, (table != "").any()]


def _said(study: Study, ids: list[int]) -> list[str]:
    """Who gave each sentence which codes. The views would take longer to plan than the page may take to turn."""
    numbers = study.numbers(np.array(ids))
    decisions = study.decisions_on(numbers).drop_duplicates(["sentence", "variable", "round", "decides"], keep="last")
    rows = pd.concat(
        [study.readings_of(numbers).assign(decides=""), decisions.assign(coder=ADJUDICATED)], ignore_index=True
    )
    recoded = (rows.groupby("sentence")["round"].transform("nunique") > 1) & (rows["round"] != "")
    rows["coder"] = rows["coder"].mask(recoded, rows["coder"] + " (round " + rows["round"] + ")")
    said: dict[int, dict[str, list[str]]] = {number: {} for number in numbers}
    for number, who, cell, decides in rows[["sentence", "coder", "codes", "decides"]].to_numpy():
        ruled_out = [f"not {decides}"] if decides else []
        said[number].setdefault(who, []).extend(split_codes(cell) or ruled_out)
    return [
        " | ".join(f"{who}: {', '.join(own) or 'no code'}" for who, own in said[number].items()) for number in numbers
    ]
