"""What an open tab is told, and what it lets go of."""

import weakref
from dataclasses import replace

from streamlit.testing.v1 import AppTest

from builders import tones
from codecurve.basics import memory
from codecurve.experiments.curve import CurveExperiment
from codecurve.experiments.jobs import Job
from codecurve.study.library import Library
from codecurve.ui import pulse
from codecurve.ui.visitor import Visitor


def drawn(*jobs):
    visitor = Visitor()
    visitor.begin(Library())
    visitor.run.waits_for = set(jobs)
    visitor.end()
    return visitor


def test_a_page_says_that_it_is_queued_only_while_none_of_its_jobs_runs():
    queued, other = (Job(key, CurveExperiment, is_queued=True) for key in "ab")
    assert pulse._status(drawn(queued, other), has_changed=False)["doing"].startswith("Queued")
    assert pulse._status(drawn(queued, replace(other, is_queued=False)), False)["doing"].startswith("Computing")


def test_a_closed_tab_keeps_no_study_and_is_drawn_anew_if_it_returns():
    visitor = drawn()
    visitor.study = tones()
    visitor.shown.files.append(visitor.study)
    study = weakref.ref(visitor.study)
    memory.clear()
    visitor.depart()
    assert study() is not None

    visitor.last_seen -= 60
    visitor.depart()
    assert study() is None
    assert pulse._status(visitor, has_changed=False)["redraw"]


def test_no_redraw_is_asked_for_while_a_click_is_at_work():
    def page():
        import streamlit as st

        from codecurve.ui import clicks, pulse, session

        def act():
            st.session_state["during"] = pulse._status(session.visitor(), has_changed=True)["redraw"]

        session.visitor().begin(None)
        clicks.once("Delete", act)
        session.visitor().end()
        st.session_state["after"] = pulse._status(session.visitor(), has_changed=True)["redraw"]

    state = AppTest.from_function(page, default_timeout=60).run().button[0].click().run().session_state
    assert (state["during"], state["after"]) == (False, True)
