"""The visitor and the study that they are looking at. The sidebar sets these before a page runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from codecurve import demos
from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.study.library import Library
from codecurve.study.model import Study
from codecurve.ui import text
from codecurve.ui.gate import access_of


def library() -> Library:
    """The studies, as far as the gate said that this visitor may open and edit them."""
    return demos.library(access_of(st.context.headers))


def study_or_none() -> Study | None:
    if "_study" not in st.session_state:  # a page was run by itself, with no gate in front of it
        st.error("Start codecurve with `streamlit run app.py`.")
        st.stop()
    return st.session_state["_study"]


def study() -> Study:
    if (found := study_or_none()) is None:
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


def flash(message: str, kind: str = "success") -> None:
    """Show a message once, at the top of the page, on the next run."""
    st.session_state["_flash"] = message, kind


def edit(change: Callable[[Study], Study], done: str = "") -> Study | None:
    """Change the current study, from a callback. A refusal is flashed, and gives None."""
    try:
        changed = library().edit(study().name, change)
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
