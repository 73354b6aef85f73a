"""The choices that hold on every page: the study, its scope and the classifier."""

from contextlib import suppress
from typing import Any

import streamlit as st

from codecurve.basics.errors import CodecurveError
from codecurve.learning.kinds import KINDS
from codecurve.study.terms import HUMAN
from codecurve.study.view import Study
from codecurve.ui import controls, learners, session

_LEARNER_HELP = (
    "**recommended** counts words and letters. **encoder** adds a pretrained model, and needs less coding still. "
    "**svm** (a support vector machine) and **nb** (naive Bayes) are those of Ishita et al. (2015, 2020)."
)


def show() -> str:
    """Draw the sidebar and record its choices for the page. Returns why there is no study, if one was asked for."""
    problem = _open(_chosen_study())
    if study := session.study_or_none():
        learners.follow_download(study)
        kept = study.settings.learner
        learner = controls.select("Classifier", "learner", list(KINDS), f"The study's: {kept}", help=_LEARNER_HELP)
        learners.offer_to_keep(study, learner)
        with st.expander("Scope and training"):
            st.session_state["_scope"] = _scope(study)
            seed = st.number_input("Seed", 0, 2**31, key="seed", bind="query-params", help="Fixes every random choice.")
            features = learners.features_control(study, learner or kept)
        st.session_state["_training"] = {"learner": learner or "", "features": features, "seed": seed}
    return problem


def _chosen_study() -> str | None:
    names = session.library().names()
    state = st.session_state
    # The lab's own studies come before the demos.
    first = min(names, key=lambda name: name.startswith("demo-"), default=None)
    if "_select" in state:
        state["study"] = state["_select"] or first
        controls.forget_choices()
        del state["_select"]  # last, since a click can end a run at any use of the session
    if new_name := _new_name(names):
        state["_formerly"] = {new_name: state["study"]}
        state["study"] = new_name
    state["_names"] = names
    wanted = state.get("study") or st.query_params.get("study") or first
    # A name that is gone stays among the options, or the address would change to another study's.
    options = names if wanted in (*names, None) else [wanted, *names]
    # Setting it tells the browser, whose own value may have crossed with ours.
    if wanted and (state.get("study") is None or wanted != state.get("_wanted")):
        state["study"] = state["_wanted"] = wanted
    return st.selectbox("Study", options, None, key="study", bind="query-params", on_change=controls.forget_choices)


def _new_name(names: list[str]) -> str | None:
    """If the study that this page showed has just been renamed."""
    name, token = st.session_state.get("_study") or (None, "")
    if name is None or name in names or name != st.session_state.get("study"):
        return None
    for other in set(names) - set(st.session_state["_names"]):
        with suppress(CodecurveError):
            if session.library().open(other).follows(token):
                session.flash(f'"{name}" is now called "{other}".', "info")
                return other
    return None


def _open(name: str | None) -> str:
    """Returns why it could not be opened, in the same words whether it is gone or is not this visitor's to see."""
    library = session.library()
    try:
        session.open_study(name)
    except CodecurveError as error:
        if name in library.names():
            return str(error)
        if library.access.everything:
            return f'There is no study "{name}" any more. It may have been renamed or deleted. Choose another.'
        return f'Your link opens no study "{name}". Choose one in the sidebar, or ask for a link.'
    if name is None and not library.can_manage:
        return "No study is shared here yet."
    return ""


def _scope(study: Study) -> dict[str, Any]:
    rounds = [name for name in study.rounds if name]
    return {
        "rounds": controls.several("Rounds", "rounds", rounds, "All but those left out"),
        "coders": controls.several("Coders", "coders", study.coders_of_kind(HUMAN), "All but those left out"),
    }
