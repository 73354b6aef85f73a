"""A click can end a run at any point, and must act on the study that its page showed, or on none."""

from dataclasses import replace

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from builders import tones
from codecurve.study.library import Library
from codecurve.ui import session


def page(then):
    from functools import partial

    from codecurve.study.editing import change_setting
    from codecurve.ui import clicks, session

    session.open_study("tones")
    clicks.once("Save", partial(session.edit, partial(change_setting, name="language", value="fi")))
    then()


@pytest.fixture
def changed_by_a_click(monkeypatch):
    monkeypatch.setattr(session, "library", Library)
    for name in "tones", "other":
        Library().create(replace(tones(), name=name))

    def click(then):
        assert not AppTest.from_function(page, args=(then,), default_timeout=60).run().button[0].click().run().exception
        return [name for name in Library().names() if Library().open(name).settings.language == "fi"]

    return click


def test_a_run_that_ends_while_it_opens_the_study_leaves_it_to_the_click(changed_by_a_click, monkeypatch):
    def end_while_opening():
        with monkeypatch.context() as patch:
            patch.setattr(session, "library", st.stop)
            session.open_study("tones")

    assert changed_by_a_click(end_while_opening) == ["tones"]


def test_a_button_of_the_study_that_was_just_left_changes_nothing(changed_by_a_click):
    assert changed_by_a_click(lambda: session.open_study("other")) == []
