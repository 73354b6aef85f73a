"""The methods section for a paper, folded away until someone wants it."""

from pathlib import Path

import streamlit as st

from codecurve.analyses.base import Analysis, Result, Trained
from codecurve.basics import memory
from codecurve.experiments.base import Pending
from codecurve.reporting.methods import Methods, methods_section
from codecurve.reporting.word import word_bytes
from codecurve.ui import computing, results, session, text

_copy_button = st.components.v2.component(
    "copying",
    html='<button type="button" class="cc-button" aria-live="polite"></button>',
    js=Path(__file__).with_name("copying.js").read_text("utf-8"),
    isolate_styles=False,
)


def show(analysis: Trained) -> None:
    """`analysis` is the page's overview or comparison. Nothing is computed while the section is folded."""
    fold = st.expander("Methods section for a paper", key="methods-section", on_change="rerun")
    if not fold.open:
        return
    study = session.study()
    with fold, session.reporting_errors():
        try:
            found = memory.recall((Methods, analysis, study), lambda: methods_section(study, analysis, _current), study)
        except Pending:
            text.plain("The text will appear here once the classifier has been tested.")
            return
        references = list(map(str, found.references))
        text.plain(found.paragraph)
        text.small(*references)
        with st.container(horizontal=True, vertical_alignment="center"):
            whole = "\n\n".join([found.paragraph, *references])
            _copy_button(key="copy-methods", data={"text": whole}, width="content")
            results.download("Download as Word", lambda: word_bytes(found), "methods.docx")
        text.small("The Word file also has the tables that the text points to. Add how the corpus was collected.")


def _current(analysis: Analysis) -> Result:
    """A page may show an earlier result while it waits, but one text must not mix two states of a study."""
    result = computing.result(analysis, previews=False)
    if result.study.token != session.study().token:
        raise Pending
    return result
