"""How should we spend the next hours of coding?"""

from typing import Any

import streamlit as st

from codecurve.analyses.plan import F1, MARGIN, Plan
from codecurve.charts import results as charts
from codecurve.coding.eligible import free_sentences
from codecurve.ui import batches, controls, glossary, learners, results, sampling, session, text

HOURS = [1, 2, 5, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 500, 1000, 2000]
GOALS = {MARGIN: "Margin", "hours": "Hours", F1: "Classifier"}

study = session.study()
top = st.container()
if "hours" in st.query_params and "goal" not in st.query_params:  # a link from when F1 was the only goal
    st.session_state.setdefault("goal", GOALS[F1])

settings: dict[str, Any] = {}
with (row := st.container(horizontal=True, vertical_alignment="bottom", gap="small")):
    why = "The cheapest way to a margin, the narrowest margin for your hours, or the best F1 for them."
    goal = controls.choice("Plan for", "goal", GOALS, help=why) if free_sentences(study).any() else F1
    if goal == MARGIN:
        settings["margin"] = controls.lab_setting("Within how many points", "margin", "margin", 0.1, 25.0, 0.5)
    else:
        settings["hours"] = float(controls.steps("Hours available", Plan, "hours", HOURS, value=40, width=220))
    by = controls.select("In each", "each", list(study.attributes), "The whole corpus", width=180) if goal != F1 else ""

left, middle, right = st.columns(3, gap="medium")
with left:
    seconds = controls.slider("Seconds per sentence", Plan, "seconds_per_sentence", 2.0, 180.0, 1.0, format="%g")
with middle:
    minutes = controls.slider(
        "Minutes per disagreement", Plan, "minutes_per_disagreement", 0.0, 15.0, 0.25, format="%g"
    )
with right:
    cost = controls.slider("Hourly cost", Plan, "hourly_cost", 0.0, 200.0, 1.0, format="%g")

lone = None
machine = ""
with st.expander("More settings"), (folded := st.container(horizontal=True, vertical_alignment="bottom")):
    codes = controls.several("Codes that matter", "matter", study.codes, "All")
    if goal != F1:
        lone = controls.lab_setting("Times longer for a lone sentence", "lone", "lone_sentence_cost", 1.0, 20.0, 0.25)
        machine = learners.machine_control_in(study, row, folded)

plan = Plan(
    **session.training(),
    **settings,
    goal=F1 if goal == F1 else MARGIN,
    by=by or "",
    codes=codes,
    seconds_per_sentence=seconds,
    minutes_per_disagreement=minutes,
    hourly_cost=cost,
    lone_sentence_cost=lone,
    machine=machine,
)
result = results.answer(top, plan)
with top:
    if goal != F1:
        sampling.ask_about_marks(study)
    elif not free_sentences(study).any():
        text.small("No sentence is left to draw, so there is no margin to plan for. This plan is for texts to come.")
    batches.offer_planned(result, machine)
if goal == F1:
    glossary.explain("The classifier", "F1")
else:
    glossary.explain("The margin", "A point", "Weighted sentences")
results.chart("plan", charts.plan, result)
if goal == F1:
    shown = ["description", "recommended", "f1", "low", "high", "new_documents", "coded_twice", "second_coded"]
    results.table(result.table, "plan", "Strategies", shown)
else:
    shown = [
        "description",
        "recommended",
        "hours",
        "margin",
        "new_documents",
        "new_sentences",
        "sentences_twice",
        "cost",
    ]
    results.table(result.table, "plan", "Ways", shown)
    results.table(result.tables["codes"], "plan-codes", "Each code's margin")
results.method(result)
