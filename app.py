"""codecurve's app: its pages, behind the access gate. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from codecurve.ui import adjudicating, downloads, frame, pulse
from codecurve.ui.gate import Gate
from codecurve.ui.startup import lifespan

PAGES = {
    "overview": "Overview",
    "agreement": "Agreement",
    "adjudicate": "Adjudicate",
    "prevalence": "Prevalence",
    "compare": "Compare groups",
    "curves": "Learning curves",
    "advantage": "Adjudication advantage",
    "plan": "Plan",
    "autocode": "Auto-code",
    "judge": "Judge machines",
    "batches": "Batches",
    "data": "Data",
}


def main() -> None:
    folder = Path(__file__).resolve().with_name("pages")
    pages = [st.Page(folder / f"{name}.py", title=title) for name, title in PAGES.items()]
    page = st.navigation(pages)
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
