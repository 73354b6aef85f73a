"""The queue of disagreements."""

import streamlit as st

from codecurve.analyses.base import Analysis
from codecurve.basics.errors import NeedsSecondCoder
from codecurve.coding.disagreements import confusions, remaining
from codecurve.ui import adjudicating, controls, glossary, links, results, session, text

study = session.study()
coded = Analysis(**session.scope()).hand_labels(study)
if not (coded.readers >= 2).any() and not coded.questions.any():
    raise NeedsSecondCoder("No sentence was read by two coders, so there is nothing to adjudicate.")

part = adjudicating.part_in_address()
with st.container(horizontal=True, vertical_alignment="bottom"):
    filters = adjudicating.Filters(
        **session.scope(),
        **part,
        code=controls.select("Code", "code", list(adjudicating.code_groups(study)), "Every code"),
        round=controls.select("Round", "round", [name for name in coded.rounds if name], "Every round"),
        between=controls.several("Coders", "between", coded.coders, "Everyone"),
        only_open=controls.choice("Status", "status", {True: "Open", False: "All"}),
    )
adjudicating.show(filters)

views = {"": "Hide tables", "left": "What is left", "confused": "Which codes are confused"}
view = controls.choice("Tables", "adjudicate", views, label_visibility="collapsed")
if view == "left":
    results.table(remaining(coded), "disagreements", "Disagreements per code")
elif view == "confused":
    confused = confusions(coded, filters.apply(study)[1].readings)
    results.table(confused, "confusions", "One coder chose this code, and another that one")
glossary.explain("Adjudicating")
text.small("A decision never changes what the coders read, or their reliability.")
with st.container(horizontal=True):
    links.button("See the next step", "overview", is_main=False)
    if session.can_edit():
        links.button("Edit the codebook", "data", is_main=False, data="Codebook")
