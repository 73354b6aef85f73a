"""How many documents must we code before a classifier can do the rest?"""

from typing import Any

import streamlit as st

from codecurve.analyses.base import MACRO, MICRO
from codecurve.analyses.curve import Curve
from codecurve.analyses.forecast import Forecast
from codecurve.charts import results as charts
from codecurve.charts.curves import MEASURES
from codecurve.ui import computing, controls, glossary, learners, results, sampling, session, text

study = session.study()
top = st.container()
left, middle, right = st.columns(3, gap="medium")
with left:
    share = controls.slider("Enough: share of the best F1", Curve, "share", 0.5, 1.0, 0.01, format="percent")
with middle:
    target = controls.slider("Target F1", Forecast, "target", 0.05, 1.0, 0.01, value=0.7)
with right:
    repeats = controls.slider("Repeats", Curve, "repeats", 1, 50)

with st.container(horizontal=True, vertical_alignment="center"):
    views = {"each": "Each code", "together": "All together", "runs": "Single runs"}
    view = controls.choice("Show", "curves", views, label_visibility="collapsed")
    with st.popover("More settings"):
        codes = results.codes_to_draw(MACRO, MICRO)
        measure = controls.choice("Measure", "measure", MEASURES)
        c = controls.steps("C", Curve, "c", ["usual", 0.01, 0.03, 0.1, 0.2, 0.3, 1.0, 3.0, 10.0], value="usual")
        paper_filter = controls.toggle("Paper 1's sentence filter", Curve, "paper_filter")
    paper = {"learner": "svm", "share": 0.9, "repeats": 10, "c": "usual", "paper_filter": True, "measure": "F1"}
    source = "Paper 1 is Ishita et al. (2015), *Learning curves for automating content analysis*."
    controls.preset("Use paper 1's settings", paper, help=source)

design: dict[str, Any] = session.training() | {
    "repeats": repeats,
    "c": None if c == "usual" else c,
    "paper_filter": paper_filter,
}
result = results.answer(top, Curve(**design, share=share))
forecast = saving = None
with st.container(), session.reporting_errors():  # above the chart, to be in sight of the target's slider
    if forecast := computing.result_if_ready(Forecast(**design, target=target)):
        text.plain(forecast.headline)
sampling.offer_draw_after_choosing(study, "The curve is of random coding, so it leaves out chosen sentences.")
glossary.explain("The classifier", "F1", "Paper 1")
each_run = view == "runs" and measure == "f1"
ahead = None if each_run else forecast
results.chart(
    "learning-curves", charts.curve, result, ahead, codes, each_run, measure=measure, together=view == "together"
)
results.mention_hidden_codes(codes)
glossary.explain("(macro)", "(micro)")
with st.container(), session.reporting_errors():
    saving = learners.show_saving(design)
    learners.offer_encoder(study)

tables = {"": "Every point", "shares": "Share of the best", "summary": "Enough documents", "runs": "Every run"}
tables |= {"forecast": "Forecast", "check": "Forecast check"}
titles = {
    "shares": "F1 and its share of the reference (paper 1's Tables IV and V)",
    "check": "The first part of the curve, against the rest",
}
shown = controls.choice("Table", "curve_table", tables, label_visibility="collapsed")
frames = {"": result.table, **result.tables} | ({"forecast": forecast.table, **forecast.tables} if forecast else {})
if shown in frames:
    results.table(frames[shown], f"curve-{shown}" if shown else "curve", titles.get(shown, tables[shown]))
results.method(result, forecast, saving)
