"""Code the rest by machine, and see for which codes that is fit to use."""

import streamlit as st

from codecurve.analyses.autocode import Autocode
from codecurve.charts import results as charts
from codecurve.exporting import csv_pieces
from codecurve.ui import controls, results, sampling, session, text

study = session.study()
top = st.container()
left, right = st.columns(2, gap="medium", vertical_alignment="bottom")
with left:
    bar = controls.lab_setting("Least F1 fit to use", "bar", "f1_bar")
result = results.answer(top, Autocode(**session.training(), bar=bar))
with right:
    about = "A row for every sentence and code that no human has judged, with its probability and its text."
    results.download(
        "Download the machine codes",
        lambda: csv_pieces(result.output()),
        "machine-codes.csv",
        disabled=next(result.output()).empty,
        type="primary",
        help=about,
    )

sampling.offer_draw_after_choosing(study)
results.chart("autocode", charts.autocode, result)
text.small("For how common a code is, do not count these codes: Prevalence → Whole corpus corrects for their errors.")

tables = {"quality": "Quality per code", "doubts": "Hand codes that the classifier most doubts"}
shown = controls.choice("Table", "autocode_table", tables, label_visibility="collapsed")
quality = [
    "code",
    *["coder"] * (result.table["coder"].nunique() > 1),
    "fit_to_use",
    "precision",
    "recall",
    "f1",
    "human_f1",
]
columns = [*quality, "machine_f1_same_test", "words", "why_not"] if shown == "quality" else []
results.table(result.tables[shown], f"autocode-{shown}", tables[shown], columns)
results.method(result)
