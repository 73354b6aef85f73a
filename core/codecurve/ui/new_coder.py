"""The fields that describe a new language-model coder: its model, name, prompt and settings."""

from typing import Any

import streamlit as st

from codecurve.basics.arrays import digest
from codecurve.machines import prompt
from codecurve.machines.form import form_of
from codecurve.machines.recipe import ModelRecipe
from codecurve.machines.request import RANGES, RunRequest
from codecurve.study.view import Study
from codecurve.ui import text

_SETTINGS = {
    "neighbours": ("Sentences of context", 1, "On each side, within the document. They are sent too."),
    "temperature": ("Temperature", 0.1, "At 0 the answers vary least."),
    "max_tokens": ("Longest answer, in tokens", 500, "A model's hidden reasoning counts too."),
    "parallel": ("Most requests at once", 1, "A run uses fewer while the server is slow or busy."),
    "timeout": ("Time-out, in seconds", 30.0, "How long to wait for one answer."),
}
PACE = "parallel", "timeout"  # these make no difference to the answers
_KEPT: dict[str, Any] = {"persist_state": "session"}
_GIVEN = "given"  # the instructions that the codebook gave when the prompt was last drawn


def form(study: Study) -> RunRequest:
    state = st.session_state
    key = _keys(study.name)
    asked = form_of(study)
    given = prompt.instructions(study, asked)
    if state.get(key["prompt"]) in (None, state.get(key[_GIVEN])):  # until it is edited, it follows the codebook
        state[key["prompt"]] = given
    state[key[_GIVEN]] = given
    with st.container(horizontal=True):
        model = st.text_input("Model", key=key["model"], placeholder="Its name on the server", **_KEPT)
        name = st.text_input("The coder's name", key=key["name"], placeholder="The model's", **_KEPT)
    with st.expander("Read or edit the prompt"):
        edited = st.text_area("Prompt", key=key["prompt"], height=320, label_visibility="collapsed", **_KEPT)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Back to the codebook's", on_click=state.update, args=({key["prompt"]: given},))
            text.small("A hand-coded sentence that the prompt quotes is left out when this coder is judged.")
        text.plain("Every prompt ends with this, and each sentence follows in a message of its own.")
        st.code(prompt.ending(asked), language=None, wrap_lines=True)
    own = edited if edited.strip() else None
    return RunRequest(model=model.strip(), name=name, prompt=own, **settings(study, tuple(_SETTINGS)))


def settings(study: Study, names: tuple[str, ...]) -> dict[str, Any]:
    found = {}
    key = _keys(study.name)
    with st.expander("Settings"), st.container(horizontal=True, vertical_alignment="bottom"):
        for name in names:
            label, step, why = _SETTINGS[name]
            st.session_state.setdefault(key[name], getattr(RunRequest, name))
            least, most = map(type(step), RANGES[name])
            found[name] = st.number_input(
                label,
                least,
                most,
                step=step,
                format="%g" if isinstance(step, float) else None,
                key=key[name],
                help=why,
                **_KEPT,
            )
    return found


def show_prompt(study: Study) -> None:
    asked = form_of(study)
    with st.expander("The prompt that it would get"):
        st.code(prompt.whole(prompt.instructions(study, asked), asked), language=None, wrap_lines=True, height=320)


def fill_from(study: str, recipe: ModelRecipe) -> None:
    values = {"name": "", "prompt": prompt.without_ending(recipe.prompt, recipe.form)}
    own = {name: getattr(recipe, name) for name in ("model", "neighbours", "max_tokens")}
    own["temperature"] = float(recipe.temperature)
    st.session_state.update({_keys(study)[name]: value for name, value in (values | own).items()})


def _keys(study: str) -> dict[str, str]:
    """Each study has its own fields, so that one's prompt is never offered for another."""
    return {name: f"llm-{name}-{digest(study)}" for name in ("model", "name", "prompt", _GIVEN, *_SETTINGS)}
