"""Coders: who read what, and who and what counts in the analyses."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.errors import NotEnoughData
from codecurve.study import editing
from codecurve.study.model import ADJUDICATED, HUMAN, MACHINE, Study, natural_order
from codecurve.ui import controls, results, session, text
from codecurve.ui.data import common
from codecurve.wording import count, listed


def show() -> None:
    study = session.study()
    if study.readings.empty and study.decisions.empty:
        raise NotEnoughData("Nobody has coded anything in this study yet. Import the coders' files.")
    read = _read(study)
    humans = study.coders_of_kind(HUMAN)
    readers = read[read["coder"].isin(humans)].groupby("sentence")["coder"].nunique()
    text.headline(
        f"{count(len(humans), 'human coder')} read {count(len(readers), 'sentence')}, "
        f"{(readers > 1).sum():,} of them twice or more."
    )
    _scope(study)
    views = {"round": "By round", **({"document": "By document"} if (study.sentences["document"] != "").any() else {})}
    by = controls.choice("Who read what", "read", views, label_visibility="collapsed")
    results.table(_by_round(study, read) if by == "round" else _by_document(study, read), "readers", "Who read what")


def _read(study: Study) -> pd.DataFrame:
    rows = pd.concat([study.readings, study.decisions.assign(coder=ADJUDICATED)])[["coder", "round", "sentence"]]
    return rows.drop_duplicates().assign(document=lambda rows: study.document[rows["sentence"]])


def _by_round(study: Study, read: pd.DataFrame) -> pd.DataFrame:
    table = read.groupby(["coder", "round"]).agg(sentences=("sentence", "size"), documents=("document", "nunique"))
    table = table.loc[
        sorted(table.index, key=lambda key: (key[0] == ADJUDICATED, *map(natural_order, key)))
    ].reset_index()
    table.insert(1, "kind", table["coder"].map(study.coders.set_index("coder")["kind"]).fillna("agreed label"))
    return table


def _by_document(study: Study, read: pd.DataFrame) -> pd.DataFrame:
    table = read.groupby(["document", "round", "coder"])["sentence"].agg(read="size", first="min").reset_index()
    about = study.sentences.take(table.pop("first")).reset_index(drop=True)
    return table.assign(
        sentences=np.bincount(study.document)[table["document"]],
        document=about["document"].mask(about["document"] == "", about["name"]),
        random=about["random"].map({True: "yes", False: ""}),
    )


def _scope(study: Study) -> None:
    names, machines = study.coders["coder"].tolist(), study.coders_of_kind(MACHINE)
    coders, rounds = study.coders["coder"][study.coders["left_out"]].tolist(), list(study.settings.left_out_rounds)
    place = st.empty()  # always there, so that the expander below stays open when this line appears
    if left_out := [*coders, *(f"round {name}" for name in rounds)]:
        with place:
            text.small(f"Left out of the analyses, unless the sidebar asks for them: {listed(left_out, 8)}.")
    if not session.can_edit():
        return
    with st.expander("Rename coders, mark machines, leave out a pilot round"):
        common.renaming("coder", names, _rename)
        choose = partial(common.mirror, st.multiselect, placeholder="None")
        with st.container(horizontal=True):
            choose(
                "Machines",
                machines,
                lambda chosen: session.edit(partial(editing.mark_machines, machines=chosen)),
                options=names,
                help="They never count toward agreement or the reference labels.",
            )
            choose(
                "Coders left out",
                coders,
                lambda chosen: session.edit(partial(editing.leave_out, coders=chosen, rounds=rounds)),
                options=names,
            )
            choose(
                "Rounds left out",
                rounds,
                lambda chosen: session.edit(partial(editing.leave_out, coders=coders, rounds=chosen)),
                options=study.rounds,
                format_func=lambda name: name or "(no round)",
            )


def _rename(old: str, new: str) -> None:
    session.edit(partial(editing.rename_coder, old=old, new=new), f'"{old}" is now "{new.strip()}".')
