"""Controls that live in the address. They follow a renaming, and say so if what they name is gone.

Streamlit leaves defaults out of the address, so a default must never depend on anything that can change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import streamlit as st

from codecurve.analyses.base import Analysis
from codecurve.study.catalogue import former_names
from codecurve.study.editing import change_setting
from codecurve.ui import session

_BOUND: dict[str, Any] = {"bind": "query-params"}


def choice(label: str, key: str, options: Mapping[Any, str], **more: Any) -> Any:
    """A row of our own options, given as value: label. The first is the default."""
    _follow(key, label, list(options.values()))
    values = {text: value for value, text in options.items()}
    return values[
        st.segmented_control(label, list(values), default=next(iter(values)), required=True, key=key, **_BOUND, **more)
    ]


def select(label: str, key: str, options: Sequence[str], placeholder: str | None = None, **more: Any) -> Any:
    """A list that can hold users' text. With a placeholder, the default is None; without, the first option."""
    _follow(key, label, options)
    if placeholder:
        st.session_state.setdefault("_choices", {})[key] = None
    index = None if placeholder else 0
    return st.selectbox(label, options, index, key=key, placeholder=placeholder, **_BOUND, **more)


def several(label: str, key: str, options: Sequence[str], placeholder: str, **more: Any) -> tuple[str, ...]:
    _follow(key, label, options, is_list=True)
    st.session_state.setdefault("_choices", {})[key] = []
    return tuple(st.multiselect(label, options, key=key, placeholder=placeholder, **_BOUND, **more))


def slider(
    label: str, kind: type[Analysis], name: str, low: Any, high: Any, step: Any = None, key: str = "", **more: Any
) -> Any:
    """A slider for one of an analysis's settings, with that setting's default and help."""
    return st.slider(label, low, high, step=step, key=key or name, **_BOUND, **_described(kind, name) | more)


def steps(label: str, kind: type[Analysis], name: str, options: Sequence[Any], key: str = "", **more: Any) -> Any:
    """A slider over uneven steps."""
    return st.select_slider(label, options, key=key or name, **_BOUND, **_described(kind, name) | more)


def toggle(label: str, kind: type[Analysis], name: str) -> bool:
    return st.toggle(label, key=name, **_BOUND, **_described(kind, name))


def lab_setting(label: str, key: str, name: str, low: float = 0.0, high: float = 1.0, step: float = 0.05) -> float:
    """A number that the study keeps. Anyone can try another in their own view, and an editor can keep it."""
    kept = getattr(session.study().settings, name)
    form = "%.3f" if high == 1 else "%g"
    with st.container(horizontal=True, vertical_alignment="bottom", width="stretch" if high == 1 else "content"):
        tried = st.number_input(label, low, high, None, step, form, key, placeholder=f"{kept:g}", width=220, **_BOUND)
        if tried not in (None, kept) and session.can_edit():
            st.button("Keep for this study", key=f"keep-{key}", on_click=_keep, args=(name, tried))
    return kept if tried is None else tried


def preset(label: str, values: Mapping[str, Any], **more: Any) -> None:
    """A button that sets several controls at once."""
    st.button(label, on_click=st.session_state.update, args=(values,), **more)


def forget_choices() -> None:
    """Empty the controls that name a study's codes, rounds or coders, when another study is chosen."""
    for key, empty in st.session_state.get("_choices", {}).items():
        if key in st.session_state:
            st.session_state[key] = empty


def _keep(name: str, value: float) -> None:
    session.edit(lambda study: change_setting(study, name, value))


def _described(kind: type[Analysis], name: str) -> dict[str, Any]:
    setting = next(setting for setting in fields(kind) if setting.name == name)
    return {"value": setting.default, "help": setting.metadata["help"]}


def _follow(key: str, label: str, options: Sequence[str], is_list: bool = False) -> None:
    """Keep a choice with a code or coder that was renamed, and say so if what it names is gone.

    Streamlit would fall back to the default, and so show something other than what was chosen.
    """
    held = st.session_state[key] if key in st.session_state else st.query_params.get_all(key)
    values = list(filter(None, held if isinstance(held, list) else [held]))
    if set(values) <= set(options):
        return
    study = session.study_or_none()
    # A viewer must not learn who is who by trying a coder's former name in the address.
    may_know = study and (key in st.session_state or session.library().can_edit(study.name))
    renamed = {old: new for old, new in former_names(study.record) if new in options} if study and may_know else {}
    followed = list(dict.fromkeys(value if value in options else renamed.get(value, value) for value in values))
    kept = [value for value in followed if value in options]
    if kept:
        st.session_state[key] = kept if is_list else kept[-1]
    if gone := [value for value in followed if value not in options]:
        session.flash(f'{label}: "{gone[0]}" no longer exists, so this view is without it.', "warning")
