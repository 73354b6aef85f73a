"""Coders: who read what, and who and what counts in the analyses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.basics.errors import NotEnoughData
from codecurve.conventions.wording import count, listed
from codecurve.study import editing
from codecurve.study.terms import ADJUDICATED, HUMAN, MACHINE, natural_order
from codecurve.study.view import Study
from codecurve.ui import controls, results, session, text
from codecurve.ui.data import common

# A sentence with no document is its own.
_DOCUMENT = "(document, if(document = '', sentence_id, -1))"
_READERS = """SELECT count(*) AS read, count(*) FILTER (readers > 1) AS twice
    FROM (SELECT count(DISTINCT coder) AS readers FROM read_by WHERE coder_kind = 'human' GROUP BY sentence_id)"""


def show() -> None:
    study = session.study()
    if not study.rounds:
        raise NotEnoughData("Nobody has coded anything in this study yet. Import the coders' files.")
    read, twice = session.query(_READERS).iloc[0]
    humans = count(len(study.coders_of_kind(HUMAN)), "human coder")
    text.headline(f"{humans} read {count(read, 'sentence')}, {twice:,} of them twice or more.")
    _scope(study)
    views = {"round": "By round", **({"document": "By document"} if (study.sentences["document"] != "").any() else {})}
    by = controls.choice("Who read what", "read", views, label_visibility="collapsed")
    results.table(_by_round() if by == "round" else _by_document(), "readers", "Who read what")


def _by_round() -> pd.DataFrame:
    table = session.query(
        f"""SELECT coder, coder_kind AS kind, round, count(*) AS sentences, count(DISTINCT {_DOCUMENT}) AS documents
        FROM read_by JOIN sentences USING (sentence_id) GROUP BY ALL"""
    )
    keys = [
        (coder == ADJUDICATED, natural_order(coder), natural_order(round))
        for coder, round in table[["coder", "round"]].to_numpy()
    ]
    return table.take(sorted(range(len(table)), key=keys.__getitem__))


def _by_document() -> pd.DataFrame:
    return session.query(
        f"""WITH sized AS (SELECT *, count(*) OVER (PARTITION BY {_DOCUMENT}) AS sentences FROM sentences)
        SELECT if(document = '', sentence, document) AS document, round, coder, count(*) AS read, sentences
        FROM read_by JOIN sized USING (sentence_id) GROUP BY ALL ORDER BY min(sentence_id), round, coder"""
    )


def _scope(study: Study) -> None:
    names = study.coders["coder"].tolist()
    place = st.empty()  # always there, so that the expander below stays open when this line appears
    if left_out := editing.left_out(study):
        with place:
            text.small(f"Left out of the analyses, unless the sidebar asks for them: {listed(left_out, 8)}.")
    if not session.can_edit():
        return
    with st.expander("Rename coders, mark machines, leave out a pilot round"):
        common.renaming("coder", names, _rename, study.name)
        with st.container(horizontal=True):
            why = "They never count toward agreement or the reference labels."
            _choose("Machines", names, _machines, editing.mark_machines, help=why)
            _choose(
                "Coders left out", names, _coders_out, lambda now, out: editing.leave_out(now, out, _rounds_out(now))
            )
            _choose(
                "Rounds left out",
                study.rounds,
                _rounds_out,
                lambda now, out: editing.leave_out(now, _coders_out(now), out),
                format_func=lambda name: name or "(no round)",
            )


def _choose(
    label: str,
    options: list[str],
    read: Callable[[Study], list[str]],
    write: Callable[[Study, set[str]], Study],
    **more: Any,
) -> None:
    """A set that the study keeps. Only what was added or removed is saved, so another's choice is not undone."""
    seen = read(session.study())

    def change(chosen: list[str]) -> None:
        removed = set(seen) - set(chosen)
        added = set(chosen) - set(seen)
        session.edit(lambda now: write(now, set(read(now)) - removed | added))
        seen[:] = chosen  # another choice may come before this control is drawn again

    common.mirror(st.multiselect, label, list(seen), change, options=options, placeholder="None", **more)


def _machines(study: Study) -> list[str]:
    return study.coders_of_kind(MACHINE)


def _coders_out(study: Study) -> list[str]:
    return study.coders["coder"][study.coders["left_out"]].tolist()


def _rounds_out(study: Study) -> list[str]:
    return [name for name in study.rounds if name in study.settings.left_out_rounds]


def _rename(old: str, new: str) -> Study | None:
    return session.edit(partial(editing.rename_coder, old=old, new=new), f'"{old}" is now "{new.strip()}".')
