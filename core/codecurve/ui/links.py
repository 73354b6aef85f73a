"""Addresses of other views, which keep the study and the sidebar's choices."""

import json
from typing import Any
from urllib.parse import urlencode

import streamlit as st

_CARRIED = ("study", "learner", "features", "rounds", "coders", "seed", "threshold", "key")


def address(page: str, **controls: Any) -> str:
    carried = {name: st.query_params.get_all(name) for name in _CARRIED} | {"study": st.session_state["study"]}
    given = {name: value for name, value in (carried | controls).items() if value}
    path = "./" if page == "overview" else page  # the first page has no name in the address
    return f"{path}?{urlencode(given, doseq=True)}"


def switch(page: str, **controls: Any) -> None:
    """Go there as by the browser's own history. `st.switch_page` would spoil the address that Back returns to."""
    target = json.dumps(address(page, **controls))
    script = f"history.pushState({{}}, '', {target}); dispatchEvent(new PopStateEvent('popstate'))"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def button(label: str, page: str, is_main: bool = True, disabled: bool = False, **controls: Any) -> None:
    if st.button(label, type="primary" if is_main else "secondary", disabled=disabled):
        switch(page, **controls)
