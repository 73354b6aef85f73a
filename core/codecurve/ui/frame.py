"""What surrounds every page: the sidebar, the title, the marks on the data, and errors in plain words."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from codecurve import paths
from codecurve.sharing import VIEW, Keys
from codecurve.ui import computing, downloads, links, session, sidebar, text
from codecurve.ui.gate import LINKED_HEADER

_STYLE = Path(__file__).with_name("style.css")


def show(page: StreamlitPage) -> None:
    st.html(_STYLE)
    with st.sidebar:
        problem = sidebar.show()
        st.html(downloads.IN_PLACE, unsafe_allow_javascript=True)
    if (study := session.study_or_none()) and st.context.headers.get(LINKED_HEADER) == "yes":
        st.query_params["key"] = Keys(paths.home()).secret(VIEW, study.name)
    _title(page.title)
    notices = st.empty()
    body = st.container()
    with computing.watched(page.url_path), body, session.reporting_errors():
        if problem:
            text.alert(problem, "error")
        if not problem or page.title == "Data":
            page.run()
    if not problem and page.title not in ("Data", "Batches"):
        _offer_pilot(body)
    messages = [st.session_state.pop("_flash")] if "_flash" in st.session_state else []
    if gone := st.session_state.pop("_gone", None):
        messages.append(
            (
                f"This link names something that no longer exists ({'; '.join(gone)}), so the default is shown.",
                "warning",
            )
        )
    if messages:
        with notices.container():
            for message in messages:
                text.alert(*message)


def report_fault(error: Exception) -> bool:
    """Stand in for the traceback of an error that we did not foresee."""
    st.error("Something went wrong on this page. Your data is unchanged. The details are in the server's terminal.")
    return True


def _offer_pilot(place: DeltaGenerator) -> None:
    study = session.study_or_none()
    is_uncoded = study and len(study.ids) and not study.rounds
    if is_uncoded and session.can_edit() and place.button("Go to Batches", type="primary"):
        links.switch("batches")


def _title(title: str) -> None:
    study = session.study_or_none()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False, width="content")
        if study and study.settings.simulated:
            st.badge("Simulated data", color="orange", help="Made by codecurve's simulator. No person coded it.")
        if study and study.settings.frozen:
            st.badge("Frozen copy", color="blue", help="It cannot change, so its links and numbers hold.")
        if study and not session.library().can_edit(study.name):
            st.badge("View only", color="gray")
