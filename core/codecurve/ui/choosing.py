"""On the Batches page: a batch that the classifier is choosing, and what the earlier ones gained."""

from contextlib import suppress

import streamlit as st

from codecurve.analyses.evidence import Correcting
from codecurve.analyses.gains import Gains
from codecurve.analyses.guiding import guide_for
from codecurve.analyses.plan import Plan
from codecurve.basics.errors import CodecurveError, NeedsDownload, NotEnoughData
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import Guide
from codecurve.experiments.base import Pending
from codecurve.stats import margins
from codecurve.study.labels import hand_labels
from codecurve.study.view import Study
from codecurve.ui import computing, learners, results, session, text

_ASKED = "_choosing"


def start(study: Study, request: DrawRequest, machine: str = "") -> None:
    st.session_state[_ASKED] = study.name, request, machine


def cheapest_way(study: Study, machine: str) -> str | None:
    """None while the classifier is at work. One that must first be downloaded, or lacks its labels, has no say."""
    try:
        return Plan(**session.training(), machine=machine).cheapest_way(study, computing.unless_cancelled)
    except CodecurveError:
        return margins.DOCUMENTS
    except Pending:
        return None


def is_under_way(study: Study) -> bool:
    return st.session_state.get(_ASKED, ("",))[0] == study.name


def finish(study: Study) -> tuple[DrawRequest, Guide | None] | None:
    """The request and what the machine says about it, once and only when it has."""
    _, request, machine = st.session_state[_ASKED]
    try:
        settings = Correcting(**session.training(), machine=machine)
        guide = guide_for(study, request, settings, computing.unless_cancelled)
    except Pending:
        text.plain("The classifier is reading the sentences. Keep this page open until the batch is drawn.")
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
    if not hand_labels(study).chosen.any():
        return
    with session.reporting_errors(), suppress(NotEnoughData, NeedsDownload):
        if gains := computing.result_if_ready(Gains(**session.training())):
            text.headline(gains.headline)
            results.table(gains.table, "gains", "What each batch gained")
            results.method(gains)
