"""How should we spend the next hours of coding?"""

from contextlib import suppress

import streamlit as st

from codecurve.analyses import batch
from codecurve.analyses.plan import Plan
from codecurve.charts import results as charts
from codecurve.experiments.base import Pending
from codecurve.study.model import HUMAN
from codecurve.ui import controls, results, session, text
from codecurve.wording import count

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
planned = doubled = 0
with st.container(), session.reporting_errors(), suppress(Pending):
    result = results.answer(top, Plan(**session.training(), **costs, codes=codes))
    results.chart("plan", charts.plan, result)
    shown = [
        "description",
        "recommended",
        "f1",
        "low",
        "high",
        "new_documents",
        "second_coded",
        "reliability_check",
    ]
    results.table(result.table, "plan", "Strategies", shown)
    results.method(result)
    pick = result.table[result.table["recommended"]].iloc[0]
    planned, doubled = pick["new_documents"], pick["new_documents"] - pick["coded_once"] + pick["reliability_check"]

st.subheader("The next batch to code", anchor=False)
available = len(batch.drawable_documents(study))
text.small(
    f"Drawn at random from the {count(available, 'document')} that nobody has read. Each coder gets a workbook. They "
    'mark codes, or "none"; a row with no mark counts as unread. Import the workbooks as they are on the Data page.'
)
with st.container(horizontal=True):
    usual = min(planned or 20, available)
    documents = (
        st.number_input("Documents", 1, value=None, placeholder=str(usual), key="batch", bind="query-params") or usual
    )
    usual = min(doubled, documents)
    twice = st.number_input(
        "Of them, for two coders", 0, value=None, placeholder=str(usual), key="twice", bind="query-params"
    )
    humans = study.coders["coder"][(study.coders["kind"] == HUMAN) & ~study.coders["left_out"]].tolist()
    team = st.multiselect(
        "Coders",
        humans,
        key="team",
        accept_new_options=True,
        placeholder="Everyone, or type names",
        bind="query-params",
    )
team = team or humans
drawn = batch.draw(
    study, documents, usual * (len(team) > 1) if twice is None else twice, team, session.training()["seed"]
)
round_name = batch.next_round(study)
results.download("Download the workbooks", lambda: batch.workbooks(study, drawn, round_name), "batch.zip", at_once=True)
