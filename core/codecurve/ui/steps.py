"""The way from pilot to claim: where the study stands, and the buttons that take its next step."""

from functools import partial
from typing import Any

import streamlit as st

from codecurve.analyses.study_steps import Action, Milestone, Step, before_coding
from codecurve.basics import errors
from codecurve.coding import progress, suggestions
from codecurve.coding.workbooks import workbooks
from codecurve.study.labels import hand_labels
from codecurve.ui import batches, links, results, session, text

_SKIPPED = "_skipped"
_CODEBOOK = {"data": "Codebook"}


def show_milestones(current: Milestone) -> None:
    items, state = [], ' class="cc-done"'
    for milestone in Milestone:
        if milestone == current:
            items.append(f'<li aria-current="step">{milestone}</li>')
            state = ""
        else:
            items.append(f"<li{state}>{milestone}</li>")
    st.html(f'<ol class="cc-milestones" aria-label="From pilot to claim">{"".join(items)}</ol>')


def show(steps: list[Step], machine: str = "", warning: str = "") -> None:
    """The first of the steps, unless this visitor has asked to see a later one."""
    token = session.study().token
    skipped_at, skipped = st.session_state.get(_SKIPPED, ("", 0))
    place = min(skipped, len(steps) - 1) if skipped_at == token else 0
    step = steps[place]
    with st.container(gap="xsmall"):
        text.headline(step.says + warning)
        text.plain(step.why)
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer(step, machine)
        if place + 1 < len(steps):
            _go_to("Skip this for now", token, place + 1)
        if place:
            _go_to("Back to the first step", token, 0)


def _go_to(label: str, token: str, place: int) -> None:
    st.button(label, type="tertiary", on_click=st.session_state.update, args=({_SKIPPED: (token, place)},))


def _offer(step: Step, machine: str) -> None:
    match step.action:
        case Action.IMPORT_DOCUMENTS:
            _edit_button("Import documents", "data")
        case Action.IMPORT_CODEBOOK:
            _edit_button("Import a codebook", "data")
            _edit_button("Type one in", "data", is_main=False, **_CODEBOOK)
        case Action.IMPORT_WORKBOOKS:
            _offer_workbooks()
        case Action.DRAW if step.request:
            batches.offer(
                "Draw the pilot" if step.milestone == Milestone.PILOT else "Draw this batch", step.request, machine
            )
        case Action.DISCUSS:
            links.button("Read the disagreements", "adjudicate", code=step.code, status="All")
            _edit_button("Edit the codebook", "data", is_main=False, **_CODEBOOK)
            # Retraining the coders, or writing a first definition, leaves no trace for the overview to go by.
            _edit_button("Have it coded again", "batches", is_main=False, how=batches.AGAIN)
        case Action.EDIT_CODEBOOK:
            _edit_button("Edit the codebook", "data", **_CODEBOOK)
        case Action.ADJUDICATE:
            links.button("Adjudicate them", "adjudicate")
            links.button("See the agreement", "agreement", is_main=False)
        case Action.RUN_MACHINE:
            _edit_button("Run the machine", "judge")
            _edit_button("Import its labels", "data", is_main=False)
        case Action.COMPARE:
            links.button("Compare the groups", "compare", machine=machine)
            links.button("See the prevalences", "prevalence", is_main=False, prevalence="Whole corpus", machine=machine)
            _offer_to_freeze()
        case Action.REPORT:
            links.button("See the prevalences", "prevalence", prevalence="Whole corpus", machine=machine)
            _edit_button("Import a table of documents", "data", is_main=False)
            _offer_to_freeze()


def offer_remedy(error: errors.NotEnoughData) -> None:
    """The button for what an analysis lacks."""
    study = session.study_or_none()
    if not study:
        return
    if step := before_coding(study):
        show([step])
        return
    match error:
        case errors.NeedsSample() if request := suggestions.random_batch(study):
            batches.offer("Draw a random batch", request)
        case errors.NeedsSecondCoder() if request := suggestions.for_two_coders(hand_labels(study)):
            batches.offer("Draw a batch for a second coder", request)
        case errors.NeedsAdjudication() if hand_labels(study).open.any():
            links.button("Adjudicate", "adjudicate")
        case errors.NeedsAttribute():
            _edit_button("Import a table of documents", "data")
        case _:
            links.button("See the next step", "overview")


def _offer_workbooks() -> None:
    study = session.study()
    out = progress.batches_out(study)
    _edit_button("Import coded workbooks", "data")
    if len(out) == 1:
        results.download("Download the workbooks", partial(workbooks, study, out[0]), f"batch-{out[0].number}.zip")
    links.button("See who holds what", "batches", is_main=False)


def _offer_to_freeze() -> None:
    if session.library().can_manage:
        _edit_button("Freeze a copy", "data", is_main=False, data="Study")


def _edit_button(label: str, page: str, **more: Any) -> None:
    if session.can_edit():
        links.button(label, page, **more)
