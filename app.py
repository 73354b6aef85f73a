"""codecurve's app: its pages, behind the access gate. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from codecurve.ui import adjudicating, downloads, frame, pulse
from codecurve.ui.gate import Gate
from codecurve.ui.startup import lifespan

# Each section's pages, by the name of their script, which is also their address.
SECTIONS = {
    "": {"overview": "Overview"},
    "Code": {"data": "Data", "batches": "Batches", "adjudicate": "Adjudicate"},
    "Measure": {"agreement": "Agreement", "prevalence": "Prevalence", "compare": "Compare groups"},
    "Decide": {"curves": "Learning curves", "advantage": "Adjudication advantage", "plan": "Plan"},
    "Machines": {"autocode": "Auto-code", "judge": "Judge machines"},
}


def main() -> None:
    folder = Path(__file__).resolve().with_name("pages")
    sections = {
        section: [st.Page(folder / f"{name}.py", title=title) for name, title in pages.items()]
        for section, pages in SECTIONS.items()
    }
    page = st.navigation(sections, expanded=True)
    # An emoji is drawn by the browser, where a Material icon, here or on a page, would be fetched from another site.
    st.set_page_config(page_title=f"{page.title} · codecurve", page_icon="📈", layout="wide")
    frame.show(page)


# Unlike a plain script, an App runs `main` and the gate for a deep link too.
app = st.App(
    main,
    routes=[adjudicating.ROUTE, downloads.ROUTE, pulse.ROUTE],
    middleware=[Middleware(Gate)],
    lifespan=lifespan,
    on_script_error=frame.report_fault,
)
