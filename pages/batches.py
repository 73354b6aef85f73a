"""How a lab's work goes out and comes back."""

import streamlit as st

from codecurve.basics.errors import NotEnoughData
from codecurve.coding import progress
from codecurve.ui import batches, glossary, session, text

study = session.study()
if not len(study.ids):
    raise NotEnoughData("There is nothing to draw from yet.")
text.headline(progress.summary(study))
glossary.explain("A batch")
batches.show_outdated(study)
# What is out comes first. With nothing out, the visitor has come to draw.
is_out = progress.held(study).any()
first, second = st.container(), st.container()
with first if is_out else second:
    batches.show_batches(study)
if session.can_edit():
    with second if is_out else first:
        batches.show_drawing(study)
