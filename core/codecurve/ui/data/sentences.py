"""Sentences: search the texts, and see who gave which codes. The study's SQL views give one page of rows at a time."""

from typing import Any

import pandas as pd
import streamlit as st

from codecurve.cells import header_for
from codecurve.coding import search
from codecurve.study.model import Study
from codecurve.study.terms import ADJUDICATED
from codecurve.ui import controls, session, text
from codecurve.ui.data import common
from codecurve.wording import count

_PAGE = 100
_WHICH = {"all": "All", "coded": "Coded", "uncoded": "Uncoded"}
_CODED = "sentence_id IN (SELECT sentence_id FROM read_by)"
_LABELS = f"""
    SELECT sentence_id, coder, round, code, label, 0 AS decision FROM readings
    UNION ALL SELECT sentence_id, '{ADJUDICATED}', round, code, label, decision FROM decisions"""


def show() -> None:
    study = session.study()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input("Search", key="search", bind="query-params", placeholder="Words, or a document's name")
        code = controls.select("With the code", "with", study.codes, "Any")
        which = controls.choice("Which", "which", _WHICH, label_visibility="collapsed")
        page = st.number_input("Page", 1, key="page", bind="query-params", width=130)
    found = _matching(study, words.strip(), code, which)
    first = min(page - 1, max(len(found) - 1, 0) // _PAGE) * _PAGE
    with top:
        of_all = "" if len(found) == len(study.ids) else f"{len(found):,} of "
        text.headline(f"{of_all}{count(len(study.ids), 'sentence')}.")
    if len(shown := found[first : first + _PAGE].tolist()):
        common.rows(_rows(study, shown), most=5, row_height=76)
        text.small(f"Rows {first + 1:,} to {first + len(shown):,}. Double-click a cell to read all of it.")


def _matching(study: Study, *asked: Any) -> pd.Series:
    """The ids of the sentences. Turning a page does not search again."""
    last, found = study.memo.get(_matching, (None, None))
    if last != asked:
        words, code, which = asked
        conditions, values = [{"all": "true", "coded": _CODED, "uncoded": f"NOT {_CODED}"}[which]], []
        if words:
            wanted = search.alternatives(words)
            in_text = [" AND ".join(["contains(lower(text), ?)"] * len(own)) for own in wanted]
            conditions.append(f"({' OR '.join([*in_text, '? IN (document, sentence)'])})")
            values += [*(word for own in wanted for word in own), words]
        if code:
            conditions.append(f"sentence_id IN (SELECT sentence_id FROM ({_LABELS}) WHERE code = ? AND label = 1)")
            values.append(code)
        sql = f"SELECT sentence_id FROM sentences WHERE {' AND '.join(conditions)} ORDER BY 1"
        study.memo[_matching] = asked, (found := session.query(sql, values)["sentence_id"])
    return found


def _rows(study: Study, ids: list[int]) -> pd.DataFrame:
    these = f"sentence_id IN ({', '.join(map(str, ids))})"
    labels = session.query(
        f"FROM ({_LABELS}) WHERE {these} ORDER BY coder = '{ADJUDICATED}', coder, round, decision, code"
    )
    labels = labels.drop_duplicates(["sentence_id", "coder", "round", "code"], keep="last")
    recoded = labels.groupby("sentence_id")["round"].transform("nunique") > 1
    who = labels["coder"].mask(recoded & (labels["round"] != ""), labels["coder"] + " (round " + labels["round"] + ")")
    said: dict[int, dict[str, list[str]]] = {id: {} for id in ids}
    lone = (labels["coder"] == ADJUDICATED) & (labels.groupby("decision")["code"].transform("size") == 1)
    for id, name, code, label, alone in zip(
        labels["sentence_id"], who, labels["code"], labels["label"], lone, strict=True
    ):
        said[id].setdefault(name, []).extend([code] if label else [f"not {code}"] * alone)
    codes = [" | ".join(f"{name}: {', '.join(own) or 'no code'}" for name, own in said[id].items()) for id in ids]
    table = session.query(f"FROM sentences WHERE {these} ORDER BY 1").set_index("sentence_id").assign(codes=codes)
    attributes = session.query(f"FROM attributes WHERE {these}").pivot(
        index="sentence_id", columns="attribute", values="value"
    )
    attributes = attributes.reindex(columns=list(study.attribute_types)).rename(
        columns=lambda name: header_for("attribute", name)
    )
    table = table.join(attributes).fillna("")
    return table.loc[:, (table != "").any()]
