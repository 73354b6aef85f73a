"""Getting a lab's files in, looking at what is there, and getting it out again."""

import streamlit as st

from codecurve.ui import controls, session
from codecurve.ui.data import codebook, coders, export, history, importer, sentences, settings, share

# Only the chosen part runs, so a large study's other parts cost nothing.
PARTS = {
    importer.show: "Import",
    sentences.show: "Sentences",
    codebook.show: "Codebook",
    coders.show: "Coders",
    history.show: "History",
    export.show: "Export",
    share.show: "Share",
    settings.show: "Study",
}

part = controls.choice("Show", "data", PARTS, label_visibility="collapsed")
with st.container(), session.reporting_errors():
    part()
