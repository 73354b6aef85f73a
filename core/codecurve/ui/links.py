"""Addresses of other views, which keep the study and the sidebar's choices."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from codecurve import paths

_CARRIED = ("study", "learner", "rounds", "coders", "seed", "threshold", "key")


def address(page: str, **controls: Any) -> str:
    carried = {name: st.query_params.get_all(name) for name in _CARRIED} | {"study": st.session_state["study"]}
    return f"{page}?{urlencode(_given(carried | controls), doseq=True)}"


def switch(page: str, **controls: Any) -> None:
    st.switch_page(paths.APP / "pages" / f"{page}.py", query_params=_given(controls))


def _given(controls: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in controls.items() if value}
