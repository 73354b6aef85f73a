"""Do our coders agree, and where don't they?"""

import streamlit as st

from codecurve.analyses.agreement import Agreement
from codecurve.charts import results as charts
from codecurve.ui import adjudicating, controls, links, results, session, text

study = session.study()
top = st.container()
views = {"": "Per code", "round": "Per round", "pair": "Per pair of coders"}
with st.container(horizontal=True, vertical_alignment="bottom"):
    by = controls.choice("Show", "agreement", views, label_visibility="collapsed")
    threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
result = results.answer(top, Agreement(**session.scope(), by=by, threshold=threshold))

if by:
    text.small("Click a cell to read its disagreements. Grey is undefined, as when nobody applied the code.")
clicked = results.chart(f"agreement{by and '-by-'}{by}", charts.agreement, result, threshold, select=by and "cell")
if clicked:
    cell = clicked[0]
    pairs = ((one, other) for one in study.coders["coder"] for other in study.coders["coder"])
    links.switch(
        "adjudicate",
        code=cell["code"] if cell["code"] in adjudicating.code_groups(study) else None,
        round=cell.get("round") if cell.get("round") in study.rounds else None,
        between=next((pair for pair in pairs if " & ".join(pair) == cell.get("pair")), None),
        status="All",
    )

if by == "round":
    results.table(result.tables["heat-map"], "agreement-table-3", "Reliability per round (paper 2's Table 3)")
columns = ["code", by, "sentences", "kappa", "weighted_kappa", "alpha", "low", "high", "applied", "disagreements"]
others = ["positive_agreement", "percent_agreement", "scott_fleiss", "brennan_prediger", "gwet_ac1", "note"]
results.table(result.table, "agreement", "Every coefficient", columns + others)
results.method(result)
