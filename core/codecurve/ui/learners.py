"""The study's classifier on the pages: keeping one, the offer of the encoder, and its download."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from codecurve.analyses.base import Result, Trained
from codecurve.analyses.evidence import NO_MACHINE
from codecurve.analyses.saving import Saving
from codecurve.basics.errors import CodecurveError, NeedsDownload, NotEnoughData
from codecurve.experiments.base import Pending
from codecurve.experiments.fetching import FetchExperiment
from codecurve.learning.encoder.models import model_for
from codecurve.learning.kinds import ENCODER, RECOMMENDED, kind_of, lacks_only_the_encoder
from codecurve.study.editing import change_setting
from codecurve.study.labels import hand_labels
from codecurve.study.terms import MACHINE
from codecurve.study.view import Study
from codecurve.ui import computing, controls, glossary, session, text

_FETCHING = "_fetching"


@dataclass(frozen=True)
class _Fetching:
    study: str
    key: str
    then_keep: bool


def in_use(study: Study) -> str:
    return Trained(**session.training()).learner_name(study)


def features_control(study: Study, learner: str) -> str:
    """The machine coder that the classifier learns with. The papers' learners read the text alone."""
    machines = study.coders_of_kind(MACHINE)
    if not machines or not kind_of(learner).takes_features:
        return ""
    why = "The classifier adds this machine coder's labels to the text, as far as they help on your hand coding."
    return controls.select("With the labels of", "features", machines, "No machine", help=why) or ""


def machine_control(study: Study, **more: Any) -> str:
    machines = list(dict.fromkeys([*study.coders_of_kind(MACHINE), NO_MACHINE]))
    why = "What speaks for the uncoded sentences. The sample corrects it, or with none speaks by itself."
    return controls.select("Machine", "machine", machines, "The classifier", help=why, **more) or ""


def machine_control_in(study: Study, in_sight: DeltaGenerator, folded: DeltaGenerator) -> str:
    """With a machine coder to choose, figures can differ from page to page, so the choice must be seen."""
    with in_sight if study.coders_of_kind(MACHINE) else folded:
        return machine_control(study, width=200)


def offer_to_keep(study: Study, tried: str | None) -> None:
    """The encoder has its own offer until it is on this machine, which says its size."""
    if tried and tried != study.settings.learner and session.can_edit():
        with suppress(CodecurveError):
            if not (kind_of(tried).encodes and model_for(study.settings.language).needs_download()):
                st.button("Keep for this study", key="keep-learner", on_click=_keep, args=(tried,))


def show_saving(design: dict[str, Any]) -> Result | None:
    """What our learner in use gained on this study's own data. Returns that result, once it is there."""
    if not kind_of(in_use(session.study())).improves_on or not computing.is_final():
        return None
    with suppress(NotEnoughData):
        if saving := computing.result_if_ready(Saving(**design)):
            text.plain(saving.headline)
            if "svm_f1" in saving.table:
                glossary.explain("svm")
            return saving
    return None


def offer_encoder(study: Study) -> None:
    if not lacks_only_the_encoder(in_use(study)) or not session.can_edit() or _FETCHING in st.session_state:
        return
    with session.reporting_errors(), st.container(horizontal=True, vertical_alignment="center"):
        model = model_for(study.settings.language)
        st.button("Use the encoder", on_click=_fetch, args=(study, True))
        download = f" It is a download of {model.megabytes} MB, once." if model.needs_download() else ""
        about = "The encoder is a pretrained model, with which the classifier often needs several times less coding."
        text.small(f"{about}{download} No text leaves this machine.")


def offer_download(study: Study, error: NeedsDownload) -> None:
    """In place of a result that needs the encoder."""
    if _FETCHING in st.session_state:
        text.plain("The answer will appear when the encoder has been downloaded.")
        return
    may_download = session.library().can_edit(study.name)
    text.alert(f"{error} {'No text leaves this machine.' if may_download else 'An editor can start that.'}")
    with st.container(horizontal=True):
        if may_download:
            st.button("Download the encoder", type="primary", on_click=_fetch, args=(study, False))
        controls.preset(f"Show {RECOMMENDED} instead", {"learner": RECOMMENDED})


def follow_download(study: Study) -> None:
    """Call it on every page. The study takes up the encoder only once that is here, so a failure changes nothing."""
    asked = st.session_state.get(_FETCHING)
    if asked is None:
        return
    try:
        experiment = FetchExperiment(**Trained(learner=ENCODER).training(study))
        if asked.study != study.name or experiment in session.visitor().cancelled:
            del st.session_state[_FETCHING]
            return
        computing.awaited(asked.key, experiment, hand_labels(study))
        if asked.then_keep:
            _keep(ENCODER)
    except Pending:
        return
    except CodecurveError as error:
        session.flash(str(error), "error")
    del st.session_state[_FETCHING]
    st.rerun()


def _fetch(study: Study, then_keep: bool) -> None:
    if session.library().can_edit(study.name):
        st.session_state[_FETCHING] = _Fetching(study.name, secrets.token_hex(16), then_keep)


def _keep(learner: str) -> None:
    if session.edit(partial(change_setting, name="learner", value=learner), f"This study now uses {learner}."):
        st.session_state["learner"] = None
