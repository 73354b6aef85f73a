"""On the Batches page: a batch that the classifier is choosing, and what the earlier ones gained."""

from contextlib import suppress

import streamlit as st

from codecurve.analyses.base import Trained
from codecurve.analyses.gains import Gains
from codecurve.arrays import Array
from codecurve.coding.drawing import Request
from codecurve.errors import CodecurveError, NeedsDownload, NotEnoughData
from codecurve.experiments.base import Pending
from codecurve.experiments.choosing import ChoiceExperiment
from codecurve.study.labels import coding
from codecurve.study.model import Study
from codecurve.ui import computing, learners, results, session, text

_ASKED = "_choosing"


def start(study: Study, request: Request) -> None:
    st.session_state[_ASKED] = study.name, request


def is_under_way(study: Study) -> bool:
    return st.session_state.get(_ASKED, ("",))[0] == study.name


def finish(study: Study) -> tuple[Request, Array] | None:
    """The request and the ids of its sentences, once and only when they have been chosen."""
    request = st.session_state[_ASKED][1]
    try:
        experiment = ChoiceExperiment(**Trained(**session.training()).training(study), request=request)
        if experiment in session.visitor().cancelled:
            raise NotEnoughData("You cancelled the choice, so nothing was drawn.")
        picked = computing.arrays(experiment, coding(study))["ids"]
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
    return request, picked


def show_gains(study: Study) -> None:
    if not coding(study).chosen.any():
        return
    with session.reporting_errors(), suppress(NotEnoughData, NeedsDownload):
        if gains := computing.result_if_ready(Gains(**session.training())):
            text.headline(gains.headline)
            results.table(gains.table, "gains", "What each batch gained")
            results.method(gains)
