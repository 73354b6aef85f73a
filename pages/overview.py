"""Where does each code stand, and what should we do next?"""

from functools import partial

import streamlit as st

from codecurve.analyses.overview import Overview
from codecurve.experiments.runner import Runner
from codecurve.learning.kinds import ENCODER
from codecurve.outputs.exporting import csv_bytes
from codecurve.reporting import report_html
from codecurve.ui import batches, computing, controls, learners, methods, results, sampling, session, text
from codecurve.ui.overview import grid_html

study = session.study()
top = st.container(key="answer")
grid, classifier = st.container(), st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
    overview = Overview(**session.training(), threshold=threshold)
    result = overview.gather(study, partial(computing.result, previews=False))
    unfinished = "waiting" in result.tables
    results.download("Download CSV", lambda: csv_bytes(result.table), "overview.csv", disabled=unfinished)
    about = "One HTML file with every table, chart and method. It opens offline and prints well."
    results.download(
        "Download the report",
        lambda: report_html(study, overview, Runner(may_download=False)),
        "report.html",
        help=about,
        disabled=unfinished,
    )

with top:
    text.headline(result.headline)
    batches.offer_planned(result)
with grid:
    st.html(grid_html(result, threshold))
saving = None
with classifier:
    sampling.offer_draw_after_choosing(study)
    if result.table["f1"].notna().any():
        learners.offer_encoder(study)
    if learners.in_use(study) == ENCODER and not unfinished:
        saving = learners.show_saving(session.training())
text.small(
    "Click any cell for the page behind it. Reliability is agreement beyond chance: 1 is perfect. F1 runs from 0 to 1; "
    "where humans can be compared, the classifier and a second human are scored against the same coder."
)
results.method(result, saving)
methods.show(overview)
