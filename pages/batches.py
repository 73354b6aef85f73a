"""How a lab's work goes out and comes back."""

import streamlit as st

from codecurve.basics.errors import NotEnoughData
from codecurve.coding import progress
from codecurve.coding.dealing import is_first_pilot
from codecurve.ui import batches, glossary, session, text

study = session.study()
if not len(study.ids):
    raise NotEnoughData("There is nothing to draw from yet.")
is_out = progress.held(study).any()
instruction = ""
if session.can_edit() and not is_out:
    if is_first_pilot(study):
        instruction = "Name your coders, and draw the pilot. "
    elif "size" in st.query_params or st.query_params.get("how") == batches.AGAIN:
        instruction = "Check the batch below, and draw it. "
    else:
        instruction = "Choose what to draw next. "
text.headline(instruction + progress.summary(study))
glossary.explain("A batch", "A reading")
batches.show_outdated(study)
# What is out comes first. With nothing out, the visitor has come to draw.
first = st.container()
second = st.container()
with first if is_out else second:
    batches.show_batches(study)
if session.can_edit():
    with second if is_out else first:
        batches.show_drawing(study)
