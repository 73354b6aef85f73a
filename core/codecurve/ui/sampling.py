"""The question or the draw that would give a figure the sample that it lacks."""

from functools import partial

import numpy as np
import streamlit as st

from codecurve.analyses import estimate
from codecurve.analyses.base import Result
from codecurve.analyses.groups import NO_VALUE
from codecurve.coding import samples
from codecurve.conventions.wording import count, listed
from codecurve.study import origins
from codecurve.study.labels import hand_labels
from codecurve.study.view import Study
from codecurve.ui import batches, clicks, controls, links, session, text

_UNTESTED = "Chosen sentences cannot test the classifier. A random batch after them makes its F1 surer."


def sample_control() -> str:
    answers = {"": "As marked in the study", "random": "At random", "other": "Some other way"}
    why = "Only a random sample supports a confidence interval. The study knows how its own batches were drawn."
    return controls.choice("How were the hand-coded documents chosen?", "sample", answers, help=why)


def ask_about_marks(study: Study) -> None:
    if not session.can_edit():
        return
    marked = origins.marked_random(study)
    if not marked.any():
        return
    documents = count(len(np.unique(study.document[marked])), "document")
    everything = count(len(marked), "sentence")
    text.alert(
        f"Marked as drawn at random: {documents}. Was that draw from all {everything} that the study now holds?",
        "warning",
    )
    with st.container(horizontal=True):
        yes = lambda now: origins.declare(now, origins.marked_random(now)), "The study will remember that."
        clicks.once("Yes, from all of them", partial(session.edit, *yes), study.name)
        no = origins.disown, "They now count as hand-coded, but not as a sample."
        clicks.once("No, more came later", partial(session.edit, *no), study.name)


def offer_random_draw() -> None:
    if session.can_edit() and st.button("Draw a random batch"):
        links.switch("batches")


def offer_the_rest() -> None:
    is_free = estimate.can_draw_the_rest(session.study())
    if session.can_edit() and st.button("Draw from the rest" if is_free else "See what is still out"):
        links.switch("batches", **{"from": batches.REST if is_free else ""})


def offer_draw_after_choosing(study: Study, why: str = _UNTESTED) -> None:
    if samples.is_outgrown(hand_labels(study)):
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_random_draw()
            text.small(why)


def offer_draws(result: Result, by: str) -> None:
    if not session.can_edit():
        return
    whole = result.tables.get("overall", result.table)
    unchecked = estimate.unchecked_groups(result.table) if by else []
    if unchecked:
        text.small(f"Hollow points are unchecked: for {listed(unchecked, 8)} only the machine speaks.")
    with st.container(horizontal=True):
        if whole["basis"].isin([estimate.NO_SAMPLE, estimate.TOO_FEW, estimate.UNCHECKED]).any():
            offer_random_draw()
        elif (whole["basis"] == estimate.PART).any():
            offer_the_rest()
        if unchecked and st.button("Draw some from the first unchecked group"):
            links.switch("batches", **{"from": batches.part_named(by, unchecked[0].replace(NO_VALUE, ""))})
