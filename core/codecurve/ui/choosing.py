"""On the Batches page: a batch that the classifier is choosing, and what the earlier ones gained."""

from contextlib import suppress

import streamlit as st

from codecurve.analyses.evidence import Correcting
from codecurve.analyses.gains import Gains
from codecurve.analyses.guiding import guide_for
from codecurve.coding.drawing import Guide, Request
from codecurve.errors import CodecurveError, NeedsDownload, NotEnoughData
from codecurve.experiments.base import Arrays, Experiment, Pending
from codecurve.study.labels import Coding, coding
from codecurve.study.model import Study
from codecurve.ui import computing, learners, results, session, text

_ASKED = "_choosing"


def start(study: Study, request: Request, machine: str = "") -> None:
    st.session_state[_ASKED] = study.name, request, machine


def is_under_way(study: Study) -> bool:
    return st.session_state.get(_ASKED, ("",))[0] == study.name


def finish(study: Study) -> tuple[Request, Guide | None] | None:
    """The request and what the machine says about it, once and only when it has."""
    _, request, machine = st.session_state[_ASKED]

    def fit(experiment: Experiment, coded: Coding) -> Arrays:
        if experiment in session.visitor().cancelled:
            raise NotEnoughData("You cancelled the choice, so nothing was drawn.")
        return computing.arrays(experiment, coded)

    try:
        guide = guide_for(study, request, Correcting(**session.training(), machine=machine), fit)
    except Pending:
        text.plain("The classifier is choosing the sentences. Keep this page open until the batch is drawn.")
        return None
    except NeedsDownload as error:
        learners.offer_download(study, error)
        return None
    except CodecurveError as error:
        session.flash(str(error), "warning")
        del st.session_state[_ASKED]
        st.rerun()
    del st.session_state[_ASKED]
    return request, guide


def show_gains(study: Study) -> None:
    if not coding(study).chosen.any():
        return
    with session.reporting_errors(), suppress(NotEnoughData, NeedsDownload):
        if gains := computing.result_if_ready(Gains(**session.training())):
            text.headline(gains.headline)
            results.table(gains.table, "gains", "What each batch gained")
            results.method(gains)
