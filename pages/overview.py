"""Where does the study stand between its first pilot and its claim, and what should we do next?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from codecurve.analyses.overview import Overview
from codecurve.analyses.reliability import order_warning
from codecurve.analyses.report import Report
from codecurve.experiments.runner import Runner
from codecurve.learning.kinds import ENCODER
from codecurve.outputs.exporting import csv_bytes
from codecurve.reporting import report_html
from codecurve.ui import computing, controls, glossary, learners, methods, results, sampling, session, steps, text
from codecurve.ui.overview import grid_html

study = session.study()
top = st.container()
downloads = st.container(horizontal=True)
classifier = st.container()
with st.expander("More settings"):
    threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
overview = Overview(**session.training(), threshold=threshold)
result = overview.gather(study, partial(computing.result, previews=False))
report = replace(Report(**overview.shared(Overview)), machine=result.machine)
unfinished = "waiting" in result.tables

with top:
    steps.show_milestones(result.steps[0].milestone)
    with st.container(key="answer"):
        steps.show(result.steps, result.machine, order_warning(study))
    st.html(grid_html(result, threshold))
    margin = ["The margin", "A point"] if "margin" in result.table else []
    fitness = ["Fit to use"] if "fit_machine" in result.table else []
    glossary.explain("Reliability", "Prevalence", *margin)
    glossary.explain("The classifier", "F1", "Code once or twice?", *fitness)
    text.small(
        "The gain from doubling is what twice as much hand coding should add. Click any cell for the page behind it."
    )
with downloads:
    results.download("Download CSV", lambda: csv_bytes(result.table), "overview.csv", disabled=unfinished)
    results.download(
        "Download the report",
        lambda: report_html(study, report, Runner(may_download=False)),
        "report.html",
        help="One HTML file with every table, chart and method. It opens offline and prints well.",
        disabled=unfinished,
    )
saving = None
with classifier:
    sampling.offer_draw_after_choosing(study)
    if result.table["f1"].notna().any():
        learners.offer_encoder(study)
    if learners.in_use(study) == ENCODER and not unfinished:
        saving = learners.show_saving(session.training())
results.method(result, saving)
methods.show(report)
