"""The fields that describe a new language-model coder: its model, name, prompt and settings."""

from typing import Any

import streamlit as st

from codecurve.arrays import digest
from codecurve.machines import prompt
from codecurve.machines.form import form_of
from codecurve.machines.recipe import Recipe
from codecurve.machines.request import RANGES, Request
from codecurve.study.model import Study
from codecurve.ui import text

_SETTINGS = {
    "neighbours": ("Sentences of context", "On each side, within the document. They are sent too."),
    "temperature": ("Temperature", "At 0 the answers vary least."),
    "max_tokens": ("Longest answer, in tokens", "A model's hidden reasoning counts too."),
    "parallel": ("Most requests at once", "A run uses fewer while the server is slow or busy."),
    "timeout": ("Time-out, in seconds", "How long to wait for one answer."),
}
_GIVEN = "given"  # the instructions that the codebook gave when the prompt was last drawn


def form(study: Study) -> Request:
    state, key, asked = st.session_state, _keys(study.name), form_of(study)
    given = prompt.instructions(study, asked)
    if state.get(key["prompt"]) in (None, state.get(key[_GIVEN])):  # until it is edited, it follows the codebook
        state[key["prompt"]] = given
    state[key[_GIVEN]] = given
    kept: dict[str, Any] = {"persist_state": "session"}
    with st.container(horizontal=True):
        model = st.text_input("Model", key=key["model"], placeholder="Its name on the server", **kept)
        name = st.text_input("The coder's name", key=key["name"], placeholder="The model's", **kept)
    with st.expander("Read or edit the prompt"):
        edited = st.text_area("Prompt", key=key["prompt"], height=320, label_visibility="collapsed", **kept)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Back to the codebook's", on_click=state.update, args=({key["prompt"]: given},))
            text.small("A hand-coded sentence that the prompt quotes is left out when this coder is judged.")
        text.plain("Every prompt ends with this, and each sentence follows in a message of its own.")
        st.code(prompt.ending(asked), language=None, wrap_lines=True)
    settings = {}
    with st.expander("Settings"), st.container(horizontal=True):
        for setting, (label, why) in _SETTINGS.items():
            kind = type(state.setdefault(key[setting], getattr(Request, setting)))
            least, most = map(kind, RANGES[setting])
            settings[setting] = st.number_input(label, least, most, key=key[setting], help=why, **kept)
    return Request(model=model.strip(), name=name, prompt=edited if edited.strip() else None, **settings)


def show_prompt(study: Study) -> None:
    asked = form_of(study)
    with st.expander("The prompt that it would get"):
        st.code(prompt.whole(prompt.instructions(study, asked), asked), language=None, wrap_lines=True, height=320)


def fill_from(study: str, recipe: Recipe) -> None:
    values = {"name": "", "prompt": prompt.without_ending(recipe.prompt, recipe.form)}
    own = {name: getattr(recipe, name) for name in ("model", "neighbours", "max_tokens")}
    own["temperature"] = float(recipe.temperature)
    st.session_state.update({_keys(study)[name]: value for name, value in (values | own).items()})


def _keys(study: str) -> dict[str, str]:
    """Each study has its own fields, so that one's prompt is never offered for another."""
    return {name: f"llm-{name}-{digest(study)}" for name in ("model", "name", "prompt", _GIVEN, *_SETTINGS)}
