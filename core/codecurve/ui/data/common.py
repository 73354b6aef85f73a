"""Controls that several parts of the Data page use."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.errors import CodecurveError
from codecurve.ui import session

_LANGUAGES = {
    "none": "None: plain words",
    **dict(
        entry.split(":")
        for entry in (
            *("ar:Arabic", "bs:Bosnian", "ca:Catalan", "zh:Chinese", "hr:Croatian", "cs:Czech", "da:Danish"),
            *("nl:Dutch", "en:English", "et:Estonian", "fi:Finnish", "fr:French", "de:German", "el:Greek"),
            *("hi:Hindi", "hu:Hungarian", "id:Indonesian", "it:Italian", "ja:Japanese", "ko:Korean"),
            *("lt:Lithuanian", "no:Norwegian", "fa:Persian", "pl:Polish", "pt:Portuguese", "ro:Romanian"),
            *("ru:Russian", "sr:Serbian", "es:Spanish", "sv:Swedish", "ta:Tamil", "tr:Turkish"),
        )
    ),
}


def mirror(widget: Callable[..., Any], label: str, value: Any, change: Callable[[Any], object], **more: Any) -> None:
    """A control that always shows `value`, which is kept elsewhere, and reports what the user makes of it."""
    key = more.pop("key", f"data-{label}")
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: change(st.session_state[key]), **more)


def language(value: str, change: Callable[[str], object], **more: Any) -> None:
    names = _LANGUAGES | {value: _LANGUAGES.get(value, value)}
    why = "It decides how words are stemmed, and where sentences end."
    mirror(st.selectbox, "Language", value, change, options=list(names), format_func=names.get, help=why, **more)


def renaming(what: str, names: Sequence[str], rename: Callable[[str, str], object]) -> None:
    """A row for renaming one of `names`. Giving it the name of another merges the two."""
    old, new = f"data-old-{what}", f"data-new-{what}"

    def submit() -> None:
        if st.session_state[old] and st.session_state[new].strip():
            rename(st.session_state[old], st.session_state[new])
        else:
            session.flash(f"Choose a {what}, and type its new name.", "warning")

    row = st.form(f"data-rename-{what}", clear_on_submit=True, border=False)
    with row, st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(f"Rename or merge a {what}", names, None, key=old, placeholder=f"Choose a {what}")
        st.text_input(f"The {what}'s new name", key=new, placeholder=f"Another {what}'s name merges the two")
        st.form_submit_button(f"Rename {what}", on_click=submit)


def attempt(action: Callable[[], object], done: str, then_show: str | None = "") -> bool:
    """Act on the library from a callback, and flash the outcome. `then_show` is a study's name, or None for any."""
    try:
        action()
    except CodecurveError as error:
        session.flash(str(error), "error")
        return False
    session.flash(done)
    if then_show != "":
        session.select_study(then_show)
    return True


def button(label: str, action: Callable[..., Any], *args: Any, **more: Any) -> None:
    """A button that acts before the page is drawn again."""
    st.button(label, on_click=action, args=args, **more)


def rows(frame: pd.DataFrame, most: int = 8, row_height: int = 35) -> None:
    """A table of users' text, as tall as `most` rows."""
    config = {"text": st.column_config.TextColumn(width="large"), "codes": st.column_config.TextColumn(width=260)}
    height = min(len(frame), most) * row_height + 38
    st.dataframe(frame, hide_index=True, column_config=config, height=height, row_height=row_height)
