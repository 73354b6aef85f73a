"""Code the rest by machine, and see for which codes that is fit to use."""

import streamlit as st

from codecurve.analyses.autocode import Autocode
from codecurve.charts import results as charts
from codecurve.outputs.exporting import csv_pieces
from codecurve.ui import controls, glossary, links, results, sampling, session, text

study = session.study()
top = st.container()
actions = st.container(horizontal=True, vertical_alignment="center")
with st.expander("More settings"):
    threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
    bar = controls.lab_setting("Also require an F1 of", "bar", "f1_bar")
result = results.answer(top, Autocode(**session.training(), bar=bar, threshold=threshold))
by_classifier = result.table[result.table["coder"] == result.table["coder"].iat[0]]
is_fit = by_classifier["fit_to_use"].any()
has_no_codes = next(result.output()).empty
with actions:
    if not is_fit and not has_no_codes:
        links.button("See the corrected prevalences", "prevalence", prevalence="Whole corpus")
    about = "A row for every sentence and code that no human has judged, with its probability and its text."
    results.download(
        "Download the machine codes" if is_fit or has_no_codes else "Download the machine codes anyway",
        lambda: csv_pieces(result.output()),
        "machine-codes.csv",
        disabled=has_no_codes,
        type="primary" if is_fit else "secondary",
        help=about,
    )
    if st.button("See it beside the humans"):
        links.switch("judge", bar=st.query_params.get("bar"))

sampling.offer_draw_after_choosing(study)
glossary.explain("The classifier", "Fit to use", "F1", "(micro)", "(macro)")
results.chart("autocode", charts.autocode, result)
text.small("For how common a code is, do not count these codes: Prevalence → Whole corpus corrects for their errors.")

tables = {"quality": "Quality per code", "doubts": "Hand codes that the classifier most doubts"}
shown = controls.choice("Table", "autocode_table", tables, label_visibility="collapsed")
coder = ["coder"] if result.table["coder"].nunique() > 1 else []
quality = ["code", *coder, "fit_to_use", "why_not", "kappa", "human_kappa", "precision", "recall", "f1", "words"]
columns = quality if shown == "quality" else []
results.table(result.tables[shown], f"autocode-{shown}", tables[shown], columns)
results.method(result)
