"""Do our coders agree, and where don't they?"""

import streamlit as st

from codecurve.analyses.agreement import Agreement
from codecurve.analyses.breakdowns import ATTRIBUTE, CODER, DOCUMENT, PAIR, ROUND, by_attribute
from codecurve.basics.errors import NeedsAttribute
from codecurve.charts import results as charts
from codecurve.ui import agreement, controls, glossary, results, session, text

study = session.study()
top = st.container()
views = {
    "": "Per code",
    ROUND: "Per round",
    PAIR: "Per pair of coders",
    CODER: "Per coder",
    DOCUMENT: "Per document",
    ATTRIBUTE: "Per attribute",
}
with st.container(horizontal=True, vertical_alignment="bottom"):
    view = controls.choice("Show", "agreement", views, label_visibility="collapsed")
    attribute = ""
    if view == ATTRIBUTE:
        if study.attributes.columns.empty:
            raise NeedsAttribute("This study has no attributes. Import a column such as year with the sentences.")
        attribute = controls.select("Attribute", "per", list(study.attributes), width=200)
    threshold = study.settings.reliability_threshold
    if view in ("", ROUND, PAIR):
        with st.popover("More settings"):
            threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
by = by_attribute(attribute) if attribute else view
result = results.answer(top, Agreement(**session.scope(), by=by, threshold=threshold))

if not result.table["sentences"].any():
    agreement.offer_random_draw(study)
elif view == CODER:
    results.chart("agreement-by-coder", charts.coders, result)
    agreement.show_table(result.table, "agreement", "Misses and false alarms")
    agreement.show_examples(result)
else:
    glossary.explain("Reliability", "The threshold")
    if view:
        grey = "" if view == DOCUMENT else " Grey is undefined, as when nobody applied the code."
        text.small(f"Click a cell to read its disagreements.{grey}")
    name = f"agreement-by-{view}" if view else "agreement"
    if clicked := results.chart(name, charts.agreement, result, threshold, select=view and "cell"):
        agreement.open_disagreements(study, clicked[0], attribute)
    if view == ROUND:
        results.table(result.tables["heat-map"], "agreement-table-3", "Reliability per round (paper 2's Table 3)")
        glossary.explain("Paper 2")
    elif view == DOCUMENT:
        results.table(result.tables["documents"], "agreement-documents", "Documents, from the most disputed")
    agreement.show_table(result.table, "agreement", "Every coefficient")
if "chosen" in result.tables:
    agreement.show_table(result.tables["chosen"], "agreement-chosen", "On chosen sentences, which are not typical")
results.method(result)
