"""The visitor and the study that they are looking at. The sidebar sets these before a page runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pandas as pd
import streamlit as st

from codecurve import demos
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.study.library import Library
from codecurve.study.view import Study
from codecurve.ui import text
from codecurve.ui.gate import access_of
from codecurve.ui.visitor import Visitor


def library() -> Library:
    """The studies, as far as the gate said that this visitor may open and edit them."""
    return demos.library(access_of(st.context.headers))


def visitor() -> Visitor:
    if "_visitor" not in st.session_state:
        st.session_state["_visitor"] = Visitor()
    return st.session_state["_visitor"]


def open_study(name: str | None) -> None:
    """Make this the current study. If it cannot be opened, there is none.

    The earlier one stays until then: a click can end a run at any use of the session, and needs the study that it saw.
    """
    tab = visitor()
    tab.run.study_name = name
    try:
        tab.run.stamp = tab.run.stamp_now()
        opened = None if name is None else library().open(name)
    except CodecurveError:
        st.session_state["_study"] = None
        tab.study = None
        raise
    st.session_state["_study"] = opened and (name, opened.token)
    tab.study = opened


def study_name() -> str | None:
    return (st.session_state.get("_study") or (None,))[0]


def study_or_none() -> Study | None:
    if "_study" not in st.session_state:  # a page was run by itself, with no gate in front of it
        st.error("Start codecurve with `streamlit run app.py`.")
        st.stop()
    if visitor().study is None and (name := study_name()):  # a click in a tab that had been away
        with suppress(CodecurveError):
            visitor().study = library().open(name)
    return visitor().study


def study() -> Study:
    found = study_or_none()
    if found is None:
        raise NotEnoughData("Choose a study in the sidebar, or import one on the Data page.")
    return found


def can_edit() -> bool:
    """Whether to offer changes to the current study. The library checks again when one is made."""
    current = study_or_none()
    return library().can_edit(current.name) and not current.settings.frozen if current else library().can_manage


def select_study(name: str | None) -> None:
    """Show this study (None: the first) from the next run on."""
    st.session_state["_select"] = name


def scope() -> dict[str, Any]:
    """The sidebar's settings for every analysis."""
    return dict(st.session_state["_scope"])


def training() -> dict[str, Any]:
    """The sidebar's settings for every analysis that trains a classifier."""
    return scope() | st.session_state["_training"]


def query(sql: str, values: Sequence[Any] = ()) -> pd.DataFrame:
    """Ask the current study's SQL views."""
    return library().query(study().name, sql, values)


def flash(message: str, kind: text.Tone = "success") -> None:
    """Show a message at the top of the page, until the visitor does something else."""
    st.session_state.setdefault("_flashed", {})[message] = kind


def renew_notices(keep: bool) -> None:
    if not keep:
        st.session_state["_notices"] = {}


def notices() -> list[tuple[str, text.Tone]]:
    state = st.session_state
    state["_notices"] = state.get("_notices", {}) | state.get("_flashed", {})
    state["_flashed"] = {}
    return list(state["_notices"].items())


def edit(change: Callable[[Study], Study], done: str = "") -> Study | None:
    """Change the current study, from a callback. A refusal is flashed, and gives None."""
    name, token = st.session_state["_study"]
    try:
        changed = library().edit(name, lambda now: change(now.as_seen(token)))
    except CodecurveError as error:
        flash(str(error), "error")
        return None
    if done:
        flash(done)
    return changed


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Show an error meant for users in place, and carry on after the block."""
    try:
        yield
    except CodecurveError as error:
        text.alert(str(error), "info" if isinstance(error, NotEnoughData) else "error")
