"""How should we spend the next hours of coding?"""

import streamlit as st

from codecurve.analyses.plan import Plan
from codecurve.analyses.plan_for_f1 import batches_for
from codecurve.charts import results as charts
from codecurve.ui import batches, computing, controls, links, results, session

study = session.study()
top = st.container()
columns = st.columns(4, gap="medium")
with columns[0]:
    hours = controls.steps(
        "Hours available",
        Plan,
        "hours",
        [1, 2, 5, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 500, 1000, 2000],
        value=40,
    )
with columns[1]:
    seconds = controls.slider("Seconds per sentence", Plan, "seconds_per_sentence", 2.0, 180.0, 1.0, format="%g")
with columns[2]:
    minutes = controls.slider(
        "Minutes per disagreement", Plan, "minutes_per_disagreement", 0.0, 15.0, 0.25, format="%g"
    )
with columns[3]:
    cost = controls.slider("Hourly cost", Plan, "hourly_cost", 0.0, 200.0, 1.0, format="%g")
codes = controls.several("Codes that matter", "matter", study.codes, "All with enough examples")

costs = {
    "hours": float(hours),
    "seconds_per_sentence": seconds,
    "minutes_per_disagreement": minutes,
    "hourly_cost": cost,
}
result = results.answer(top, Plan(**session.training(), **costs, codes=codes))
if session.can_edit():
    with st.container(horizontal=True, vertical_alignment="center"):
        requests, is_old = batches_for(study, result.table), not computing.is_final()
        for request, label in zip(requests, ["Draw this batch", "Then draw the new ones"], strict=False):
            if st.button(label, type="primary" if request is requests[0] else "secondary", disabled=is_old):
                links.switch("batches", **batches.controls_for(study, request))
results.chart("plan", charts.plan, result)
shown = ["description", "recommended", "f1", "low", "high", "new_documents", "coded_twice", "second_coded"]
results.table(result.table, "plan", "Strategies", shown)
results.method(result)
