"""Do the groups differ, and can we publish that?"""

import streamlit as st

from codecurve.analyses.compare import Compare
from codecurve.charts import results as charts
from codecurve.ui import comparing, glossary, methods, results, sampling, session

study = session.study()
top = st.container()
row = st.container(horizontal=True, vertical_alignment="bottom")
settings = comparing.controls_for(study, row)
with st.expander("More settings"):
    settings |= comparing.further_controls(study, row)
    codes = results.codes_to_draw()

compare = Compare(**session.training(), **settings)
result = results.answer(top, compare)
with top:
    sampling.ask_about_marks(study)
comparing.offer_draws(result)
if result.table["difference"].notna().any():
    glossary.explain("A point", "Unclear", *(["Hold fixed"] if "control" in settings else []))
    results.chart("compare", charts.compare, result, codes)
    if result.table["group"].nunique() > 1:
        results.mention_hidden_codes(codes)
comparing.show_tables(compare, result)
results.method(result)
methods.show(compare)
