"""Codebook: read and edit the codes, their definitions and their variables."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.basics.arrays import digest
from codecurve.coding import revisions
from codecurve.conventions.wording import count, listed
from codecurve.study import editing, scales
from codecurve.study.drafts import CodebookDraft
from codecurve.study.terms import ANY, DEFAULT_VARIABLE, ONE, ORDERED, WORDING
from codecurve.study.view import Study
from codecurve.ui import clicks, links, results, session, text
from codecurve.ui.data import common

_KINDS: dict[Any, str] = {ANY: "any of several", ONE: "exactly one", ORDERED: "exactly one, ordered"}


@dataclass
class _Grid:
    """One grid on the screen. Given another table it would drop its edits, so it keeps the one that it began with."""

    token: str  # of the study
    draft: CodebookDraft
    table: pd.DataFrame
    key: str
    is_drawn: bool = False
    is_done: bool = False  # a new grid may take its place

    def take_edits(self) -> None:
        edits = st.session_state[self.key]
        table = self.table
        rows = table.to_dict("records")
        for row, cells in edits["edited_rows"].items():
            rows[int(row)] |= cells
        kept = {id: rows[row] for row, id in enumerate(table.index) if row not in edits["deleted_rows"]}
        added = [row for row in edits["added_rows"] if any(map(row.get, ["code", *WORDING]))]
        kept |= {min([0, *table.index]) - n: row for n, row in enumerate(added, 1)}
        edited = pd.DataFrame(list(kept.values()), pd.Index(list(kept), dtype=int), table.columns).astype(table.dtypes)
        self.draft = replace(self.draft, edited=edited.fillna(dict.fromkeys(table.columns.drop("order"), "")))

    def finish(self) -> None:
        self.is_done = True

    def put_in_order(self, codes: list[str]) -> None:
        self.draft = self.draft.with_order(codes)
        self.is_done = True
        st.session_state[_confirmed(codes)] = True

    def discard(self) -> bool:
        self.draft = CodebookDraft(self.draft.base, self.draft.base)
        self.is_done = True
        return True


def show() -> None:
    study = session.study()
    book = study.codebook
    text.headline(f"{count(len(book), 'code')} in {count(book['variable'].nunique(), 'variable')}.")
    if session.can_edit():
        _editor(study)
    else:
        st.dataframe(book.assign(order=book.index + 1.0), **_look(study.codes))
    _earlier_wording(study)


def _editor(study: Study) -> None:
    grid = _grid(study)
    text.small("Double-click a cell to edit it, or add a code in the last row. A codebook can also be imported.")
    look = _look(grid.draft.base["code"].tolist())
    is_new = not grid.is_drawn
    st.data_editor(
        grid.table.reset_index(drop=True), num_rows="dynamic", key=grid.key, on_change=grid.take_edits, **look
    )
    if is_new and any(st.session_state[grid.key].values()):  # edits that the browser kept through a restart
        grid.take_edits()
    draft, grid.is_drawn = grid.draft, True
    with st.container(horizontal=True, vertical_alignment="center"):
        clicks.once("Save the codebook", partial(_save, study.name), study.name, draft.clashes, type="primary")
        if draft.has_edits:
            clicks.once("Discard my edits", grid.discard, grid.key)
            text.small("Not saved yet.")
    with st.container():
        if draft.clashes:
            kept = "Your version is in the table. Saving it replaces theirs."
            text.alert("\n".join(["While you were editing:", *draft.clashes, kept]), "warning")
        if late := _late_codes(study, draft):
            text.alert(f"Did the coding so far look for {listed(late)}? If not, give it a first round.", "warning")
            label = "It did, and never found it: earlier readings count as no"
            st.checkbox(label, key=_looked_for(late), persist_state="session")
        _orders(grid)
    common.renaming("code", study.codes, partial(_rename, study.name), study.name)
    if draft.is_behind(study):
        clicks.when_idle(grid.finish)


def _orders(grid: _Grid) -> None:
    """Each ordered variable's order, which its reliability depends on. A new one is to be confirmed."""
    unsure = grid.draft.to_confirm
    for variable, codes in scales.scales(grid.draft.book).items():
        order = f"The order of {variable} is {scales.written(codes)}."
        usual = scales.usual_order(codes)
        is_odd = scales.is_against_names(codes)
        if variable not in unsure and not is_odd:
            text.small(order)
            continue
        suggestion = f" The names suggest {scales.written(usual)}." if usual and is_odd else ""
        text.alert(f"{order}{suggestion} To change it, type other numbers under Order.", "warning")
        with st.container(horizontal=True, vertical_alignment="center"):
            if usual and is_odd:
                clicks.once("Use the suggested order", partial(grid.put_in_order, usual), grid.key, variable)
            if variable in unsure:
                st.checkbox("The order is right", key=_confirmed(codes), persist_state="session")


def _confirmed(codes: list[str]) -> str:
    return f"data-order-{digest(session.study().name, codes)}"


def _grids() -> dict[str, _Grid]:
    """By the study's name. They outlast a visit to another tab, page or study."""
    return st.session_state.setdefault("data-codebooks", {})


def _grid(study: Study) -> _Grid:
    grids = _grids()
    for name in grids.keys() - set(session.library().names()):  # the study may have been renamed
        if study.follows(grids[name].token):
            grids.setdefault(study.name, grids.pop(name))
    grid = grids.get(study.name)
    if grid and not study.follows(grid.token):
        if grid.draft.has_edits:
            session.flash(f'Another study has taken the name "{study.name}", so your edits were dropped.', "warning")
        grid = None
    if not grid or grid.is_done or grid.key not in st.session_state:
        draft = grid.draft.following(study) if grid else CodebookDraft.of(study)
        # A fresh key, but the same one in a session that begins after a restart.
        made = st.session_state.setdefault("data-grids", Counter())
        name = digest(study.name, draft.edited.to_csv())
        made[name] += 1
        grid = grids[study.name] = _Grid(study.token, draft, draft.edited, f"data-codebook-{name}-{made[name]}")
    return grid


def _save(name: str) -> bool:
    grid = _grids()[name]
    late = _late_codes(session.study(), grid.draft)
    to_answer = [_looked_for(late)] if late else []
    to_answer += map(_confirmed, grid.draft.to_confirm.values())
    if not grid.draft.has_edits:
        session.flash("There are no edits to save.", "info")
    elif not all(map(st.session_state.get, to_answer)):
        session.flash("Not saved yet. First answer the question below the table.", "warning")
    elif session.edit(grid.draft.saved, "Saved."):
        return grid.discard()
    else:
        grid.finish()
    return False


def _rename(name: str, old: str, new: str) -> Study | None:
    _grids()[name].finish()
    return session.edit(partial(editing.rename_code, old=old, new=new), f'"{old}" is now "{new.strip()}".')


def _late_codes(study: Study, draft: CodebookDraft) -> list[str]:
    """The new codes that earlier readings would count as no to."""
    new = draft.new
    if new.empty:
        return []
    late = (new["first_round"] == "") & new["variable"].isin(study.readings["variable"].unique())
    return list(filter(None, new["code"][late]))


def _looked_for(codes: list[str]) -> str:
    return f"data-looked-for-{digest(session.study().name, codes)}"


def _earlier_wording(study: Study) -> None:
    for line in revisions.summary(study):
        text.alert(f"{line} The Batches page can send them out again.", "warning")
        links.button("See the next step", "overview", is_main=False)
    versions = revisions.versions(study)
    changed = versions[versions["code"].duplicated(keep=False)]
    if len(changed):
        results.table(changed.sort_values("code", kind="stable"), "definitions", "Definitions that have changed")


def _look(codes: list[str]) -> dict[str, Any]:
    column = st.column_config.TextColumn
    columns = {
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
    return {"hide_index": True, "column_config": columns, "column_order": list(columns), "placeholder": ""}
