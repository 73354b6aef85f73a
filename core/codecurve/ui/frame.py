"""What surrounds every page: the sidebar, the title, the marks on the data, and errors in plain words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from codecurve.access.sharing import VIEW, Keys
from codecurve.analyses.study_steps import before_coding
from codecurve.basics import paths
from codecurve.basics.errors import NeedsDownload, NotEnoughData
from codecurve.experiments.base import Pending
from codecurve.ui import clicks, learners, links, pulse, session, sidebar, steps, text
from codecurve.ui.gate import LINKED_HEADER

_STYLE = Path(__file__).with_name("style.css")
_WORK_WITHOUT_CODING = "Data", "Batches", "Judge machines"
_FAULT = "Something went wrong on this page. Your data is unchanged. The details are in the server's terminal."


def show(page: StreamlitPage) -> None:
    visitor = session.visitor()
    visitor.begin(session.library())
    session.renew_notices(keep=pulse.was_unasked())
    st.html(_STYLE)
    with st.sidebar:
        problem = sidebar.show()
    _put_view_secret_in_address()
    with st.container(horizontal=True, vertical_alignment="center", key="title"):
        _title(page.title)
        progress = st.container()
    notices = st.empty()
    body = st.container()
    with body, part():
        if problem:
            text.alert(problem, "error")
        if not problem or page.title == "Data":
            _run(page)
    if messages := session.notices():
        with notices.container():
            for message in messages:
                text.alert(*message)
    visitor.end()
    with progress:
        pulse.show(visitor)
    clicks.watch()


@contextmanager
def part() -> Iterator[None]:
    """A page, or a part of one that the rest can do without. What keeps it from being shown is said in its place."""
    with _surviving(), session.reporting_errors(), _offering_steps(top=st.container()):
        yield


def _run(page: StreamlitPage) -> None:
    """Until something is coded, most pages have nothing to show but the step that leads there."""
    study = session.study_or_none()
    step = before_coding(study) if study else None
    if not step or page.title in _WORK_WITHOUT_CODING:
        page.run()
        return
    if page.title == "Overview":
        steps.show_milestones(step.milestone)
    else:
        text.alert("Nothing is coded yet, so this page has nothing to show.")
    steps.show([step])


def report_fault(error: Exception) -> bool:
    """Stand in for the traceback of an error that we did not foresee."""
    st.error(_FAULT)
    return True


@contextmanager
def _surviving() -> Iterator[None]:
    """A page that has nothing to show yet, or has failed, must still follow the study."""
    try:
        yield
    except Pending:
        pass
    except Exception as error:
        logging.getLogger(__name__).exception("A page failed")
        report_fault(error)


@contextmanager
def _offering_steps(top: DeltaGenerator) -> Iterator[None]:
    """A page that the study cannot feed offers the step that would feed it."""
    try:
        yield
    except NeedsDownload as error:
        with top:
            learners.offer_download(session.study(), error)
    except NotEnoughData as error:
        with top:
            text.alert(str(error))
            steps.offer_remedy(error)


def _put_view_secret_in_address() -> None:
    """A copied address then lets others view this study, and nothing more."""
    study = session.study_or_none()
    if study and st.context.headers.get(LINKED_HEADER) == "yes":
        with suppress(OSError):  # a read-only home cannot keep a new secret
            st.query_params["key"] = Keys(paths.home()).secret(VIEW, study.name)
    elif "key" in st.query_params:
        del st.query_params["key"]


def _shows_other_files() -> bool:
    """The marks are the current study's, and would seem to be about the files for a new one."""
    from codecurve.ui.data import importer  # it loads every reader, which no other page needs

    return importer.is_starting_a_study()


def _title(title: str) -> None:
    study = session.study_or_none()
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.title(title, anchor=False, width="content")
        if title == "Data" and _shows_other_files():
            return
        if study and study.settings.simulated:
            st.badge("Simulated data", color="orange", help="Made by codecurve's simulator. No person coded it.")
        if study and study.settings.frozen:
            st.badge("Frozen copy", color="blue", help="It cannot change, so its links and numbers hold.")
        elif study and not session.can_edit():
            st.badge("View only", color="gray")
        is_on_demo = not study or study.settings.simulated
        if title == "Overview" and is_on_demo and session.library().can_manage:
            links.button("Start your own study", "data", is_main=False)
