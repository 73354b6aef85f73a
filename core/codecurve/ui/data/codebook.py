"""Codebook: read and edit the codes, their definitions and their variables."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.arrays import digest
from codecurve.coding import revisions
from codecurve.errors import Conflict
from codecurve.study import editing
from codecurve.study.model import Study
from codecurve.study.terms import ANY, DEFAULT_VARIABLE, ONE, ORDERED
from codecurve.ui import results, session, text
from codecurve.ui.data import common
from codecurve.wording import count, listed

_KINDS: dict[Any, str] = {ANY: "any of several", ONE: "exactly one", ORDERED: "exactly one, ordered"}


def show() -> None:
    study = session.study()
    book = study.codebook
    text.headline(f"{count(len(book), 'code')} in {count(book['variable'].nunique(), 'variable')}.")
    table = book.assign(order=book.index + 1.0)
    options: dict[str, Any] = {"hide_index": True, "column_config": _columns(study.codes), "placeholder": ""}
    options["column_order"] = list(options["column_config"])
    if not session.can_edit():
        st.dataframe(table, **options)
        _earlier_wording(study)
        return
    text.small("Double-click a cell to edit it, or add a code in the last row. A codebook can also be imported.")
    key = f"data-codebook-{digest(study.name, book.to_numpy().tolist())}"
    edited = st.data_editor(table, num_rows="dynamic", key=key, **options)
    edited = _with_row_identity(edited, len(book), st.session_state[key]["deleted_rows"])
    unchanged = edited.astype(object).equals(table.astype(object))
    ready = not unchanged and _new_codes_are_settled(study, edited)
    save = partial(_save, seen=book, edited=edited.sort_values("order", kind="stable").drop(columns="order"))
    common.button("Save the codebook", session.edit, save, "Saved.", type="primary", disabled=not ready)
    common.renaming("code", study.codes, _rename)
    _earlier_wording(study)


def _earlier_wording(study: Study) -> None:
    for line in revisions.summary(study):
        text.alert(f"{line} The Batches page can send them out again.", "warning")
    versions = revisions.versions(study)
    if len(changed := versions[versions["code"].duplicated(keep=False)]):
        results.table(changed.sort_values("code", kind="stable"), "definitions", "Definitions that have changed")


def _columns(codes: list[str]) -> dict[str, Any]:
    column = st.column_config.TextColumn
    return {
        "order": st.column_config.NumberColumn(
            "Order", format="%g", width=75, help="To put it between 2 and 3, type 2.5."
        ),
        "code": column("Code"),
        "definition": column("Definition", width=300),
        "variable": column("Variable", default=DEFAULT_VARIABLE, help="Codes that a coder judges together."),
        "kind": st.column_config.SelectboxColumn(
            "A sentence takes", options=list(_KINDS), format_func=_KINDS.__getitem__, default=ANY, required=True
        ),
        "within": st.column_config.SelectboxColumn(
            "Only within", options=["", *codes], help="The code that must apply before this variable is judged."
        ),
        "examples": column("Examples"),
        "exclusions": column("Exclusions", help="What looks like it, but does not count."),
        "difficulty": column("Difficulty", help="Your own rating, such as easy or hard."),
        "first_round": column("First round", help="Before it, the code is missing, not a no."),
        "last_round": column("Last round", help="After it, the code is missing, not a no."),
    }


def _with_row_identity(edited: pd.DataFrame, known: int, deleted: list[int]) -> pd.DataFrame:
    """The editor may give a new row a deleted one's number, which would pass for a renaming."""
    kept = [row for row in range(known) if row not in deleted]
    return edited.set_axis([*kept, *range(known, known + len(edited) - len(kept))])


def _new_codes_are_settled(study: Study, edited: pd.DataFrame) -> bool:
    new = edited.loc[edited.index >= len(study.codebook)].fillna({"code": "", "first_round": ""})
    if new.empty:
        return True
    late = new["code"][(new["first_round"] == "") & new["variable"].isin(study.readings["variable"].unique())]
    if not (names := list(filter(None, late))):
        return True
    text.alert(f"Did the coding so far look for {listed(names)}? If not, give it a first round.", "warning")
    return st.checkbox("It did, and never found it: earlier readings count as no")


def _save(study: Study, seen: pd.DataFrame, edited: pd.DataFrame) -> Study:
    if not study.codebook.equals(seen):
        raise Conflict("Someone else changed the codebook first. Theirs is shown below; make your change again.")
    return editing.revise_codebook(study, edited)


def _rename(old: str, new: str) -> None:
    session.edit(partial(editing.rename_code, old=old, new=new), f'"{old}" is now "{new.strip()}".')
