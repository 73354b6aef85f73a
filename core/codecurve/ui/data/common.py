"""Controls that several parts of the Data page use."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.files import File
from codecurve.ui import clicks, session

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
    state = st.session_state
    name = more.pop("key", f"data-{label}")
    # A value that changed elsewhere gets a new control, or the browser could report the old one as the user's choice.
    versions = state.setdefault("data-versions", {})
    key = f"{name}-{versions.get(name, 0)}"
    if key not in state or state[key] != value:
        versions[name] = versions.get(name, 0) + 1
        key = f"{name}-{versions[name]}"
        state[key] = value
    widget(label, key=key, on_change=lambda: change(state[key]), **more)


def language(value: str, change: Callable[[str], object], **more: Any) -> None:
    names = _LANGUAGES | {value: _LANGUAGES.get(value, value)}
    why = "It decides how words are stemmed, and where sentences end."
    mirror(st.selectbox, "Language", value, change, options=list(names), format_func=names.get, help=why, **more)


def renaming(
    what: str, names: Sequence[str], rename: Callable[[str, str], object], place: str, is_form: bool = True
) -> Callable[[], object]:
    """A row for renaming one of `names`. Giving it the name of another merges the two.

    `rename` returns something true if it worked. The result renames as the row then says, if it is filled in. In a form
    Enter presses the button, but no other button can read the row.
    """
    label = f"Rename {what}"
    state = st.session_state
    old, new = (f"data-{field}-{clicks.key_for(label, place)}" for field in ("old", "new"))

    def is_filled() -> bool:
        return bool(state.get(old) and state.get(new, "").strip())

    def apply() -> object:
        return is_filled() and rename(state[old], state[new])

    def submit() -> object:
        if not is_filled():
            session.flash(f"Choose a {what}, and type its new name.", "warning")
        return apply()

    row = st.form(f"data-rename-{what}", border=False) if is_form else st.container()
    with row, st.container(horizontal=True, vertical_alignment="bottom"):
        choose = f"Choose a {what}"
        merges = f"Another {what}'s name merges the two"
        st.selectbox(f"Rename or merge a {what}", names, None, key=old, placeholder=choose, persist_state="session")
        st.text_input(f"The {what}'s new name", key=new, placeholder=merges, persist_state="session")
        clicks.once(label, submit, place, submits=is_form)
    return apply


def uploader(label: str, take: Callable[[list[File]], object], several: bool, **more: Any) -> None:
    """Hands over what is uploaded, and is empty again. Streamlit would drop the files on a visit to another tab."""
    state = st.session_state
    number = state.setdefault("data-uploads", {}).setdefault(label, 0)
    key = f"data-upload-{label}-{number}"

    def arrive() -> None:
        uploads = state[key] if several else [state[key]]
        if state["data-uploads"][label] == number and any(uploads):
            take([File(upload.name, upload.getvalue()) for upload in uploads])
            state["data-uploads"][label] += 1

    st.file_uploader(label, accept_multiple_files=several, key=key, on_change=arrive, **more)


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


def rows(frame: pd.DataFrame, most: int = 8, row_height: int = 35) -> None:
    """A table of users' text, as tall as `most` rows."""
    config = {"text": st.column_config.TextColumn(width="large"), "codes": st.column_config.TextColumn(width=260)}
    height = min(len(frame), most) * row_height + 38
    st.dataframe(frame, hide_index=True, column_config=config, height=height, row_height=row_height)
