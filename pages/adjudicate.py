"""The queue of disagreements."""

import streamlit as st

from codecurve.analyses.base import Analysis
from codecurve.coding.disagreements import confusions, queue, remaining
from codecurve.errors import NotEnoughData
from codecurve.ui import adjudicating, controls, results, session, text
from codecurve.wording import count

coded = Analysis(**session.scope()).coding(session.study())
if not (coded.readers >= 2).any() and not coded.questions.any():
    raise NotEnoughData(
        "No sentence was read by two coders, so there is nothing to adjudicate. Import a second coder's codes."
    )

top = st.container()
restart = {"on_change": adjudicating.restart}
with st.container(horizontal=True, vertical_alignment="bottom"):
    code = controls.select("Code", "code", coded.codes, "Every code", **restart)
    round_name = controls.select("Round", "round", [name for name in coded.rounds if name], "Every round", **restart)
    between = controls.several("Coders", "between", coded.coders, "Everyone", **restart)
    only_open = controls.choice("Status", "status", {True: "Open", False: "All"}, **restart)

found = queue(
    coded,
    coded.codes.index(code) if code else None,
    coded.rounds.index(round_name) if round_name else None,
    tuple(coded.coders.index(coder) for coder in between),
)
left = int(found.open.sum())
with top:
    of_all = count(len(found.open), "disagreement")
    text.headline(f"{left:,} of {of_all} left to settle." if left else f"Nothing is left to settle here, of {of_all}.")
adjudicating.show(coded, found, only_open)

views = {"": "Hide tables", "left": "What is left", "confused": "Which codes are confused"}
view = controls.choice("Tables", "adjudicate", views, label_visibility="collapsed")
if view == "left":
    results.table(remaining(coded), "disagreements", "Disagreements per code")
elif view == "confused":
    results.table(confusions(coded, found.readings), "confusions", "One coder chose this code, and another that one")
text.small("A decision never changes what the coders read, or their reliability.")
