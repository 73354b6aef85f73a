"""How common is each code: in what was coded by hand, and in the whole corpus?"""

import streamlit as st

from codecurve.analyses.estimate import Estimate
from codecurve.analyses.prevalence import Prevalence
from codecurve.charts import results as charts
from codecurve.ui import controls, glossary, learners, results, sampling, session, text

study = session.study()
top = st.container()
views = {"hand": "Hand-coded", "corpus": "Whole corpus", "together": "Codes together"}
attributes = list(study.attributes)

with (row := st.container(horizontal=True, vertical_alignment="bottom")):
    view = controls.choice("Show", "prevalence", views, label_visibility="collapsed")
    by = ""
    if view == "hand":
        groupings = ["coder", "round"] if any(study.rounds) else ["coder"]
        by = controls.select("Compare by", "by", [*groupings, *attributes], "Nothing") or ""
    elif view == "corpus":
        by = controls.select("Compare by", "trend", attributes, "Nothing") or ""
    codes = results.codes_to_draw() if by else ()

if view == "corpus":
    with st.expander("More settings"), (folded := st.container(horizontal=True, vertical_alignment="bottom")):
        sample = sampling.sample_control()
        machine = learners.machine_control_in(study, row, folded)
    result = results.answer(top, Estimate(**session.training(), sample=sample, by=by, machine=machine))
    with top:
        sampling.ask_about_marks(study)
    glossary.explain("Prevalence", "The estimate")
    results.chart("estimate", charts.estimate, result, codes)
    sampling.offer_draws(result, by)
    # A laptop has no room for all columns, and a number cut off at the edge would be misread. The CSV has them.
    hidden = ["hand_low", "hand_high"]
    if result.table["sentences"].equals(result.table["of_sentences"]):
        hidden += ["of_sentences"] if by else ["sentences", "of_sentences"]
    shown = [*result.table.columns.drop([*hidden, "basis"]), "basis"]
    results.table(result.table, "estimate", "Prevalence in the whole corpus", shown)
else:
    result = results.answer(top, Prevalence(**session.scope(), by=by, together=view == "together"))
    if view == "together":
        text.small("Each row shows the share of a code's sentences that also carry another.")
    else:
        glossary.explain("Prevalence")
    results.chart("prevalence", charts.prevalence, result, codes)
    title = "Codes that occur together" if view == "together" else "Sentences and documents per code"
    results.table(result.table, "prevalence", title)
if by:
    results.mention_hidden_codes(codes)
results.method(result)
