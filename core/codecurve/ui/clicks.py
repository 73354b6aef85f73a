"""Buttons that act once, on what their user saw and typed, although the page may be drawn again at any time.

A click can arrive together with the last thing typed, so an action reads its fields when it runs. A button is never
disabled by what a field holds.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from codecurve.basics.arrays import digest
from codecurve.ui import session

_component = st.components.v2.component("clicks", js=Path(__file__).with_name("clicks.js").read_text("utf-8"))


def once(label: str, action: Callable[[], object], *about: object, submits: bool = False, **look: Any) -> None:
    """`about` names what the button acts on: a click never reaches a button that is about something else.

    `action` returns something true if it did its work. The button is then spent, and a fresh one takes its place.
    """
    key = key_for(label, *about)
    study = session.study_name()

    def click() -> None:
        session.visitor().act()
        if (key, study) == (key_for(label, *about), session.study_name()) and action():
            _spent()[digest(label, *about)] += 1

    (st.form_submit_button if submits else st.button)(label, key=f"once-{key}", on_click=click, **look)


def key_for(label: str, *about: object) -> str:
    """Changes when that button has acted, so fields whose keys hold it are emptied then, and only then."""
    name = digest(label, *about)
    return f"{name}-{_spent()[name]}"


def when_idle(action: Callable[[], object]) -> None:
    """Act as soon as the visitor has no cell of a grid open. Drawing the grid afresh would close it."""
    st.session_state["_when_idle"] = action


def watch() -> None:
    """Call it when the page has been drawn."""
    action = st.session_state.pop("_when_idle", None)
    # The number makes the browser ask again if its request was overtaken.
    st.session_state["_idle_asked"] = asked = st.session_state.get("_idle_asked", 0) + bool(action)
    data = {"behind": action and asked}
    _component(key="clicks", data=data, on_idle_change=action or (lambda: None))


def _spent() -> Counter[str]:
    return st.session_state.setdefault("_spent", Counter())
