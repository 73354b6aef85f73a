"""Showing text literally. Streamlit's own labels, captions and alerts read Markdown, so users' text comes here."""

from html import escape
from typing import Literal

import streamlit as st

Tone = Literal["info", "success", "warning", "error"]


def headline(text: str) -> None:
    st.html(f'<p class="cc-headline">{escape(text)}</p>')


def plain(text: str) -> None:
    st.html(f'<p class="cc-plain">{escape(text)}</p>')


def small(*lines: str) -> None:
    if lines:
        st.html("".join(f'<p class="cc-small">{escape(line)}</p>' for line in lines))


def quotations(lead: str, quoted: list[tuple[str, str]]) -> None:
    """Sentences, each with a line about it."""
    items = (f'<li>{escape(text)}<p class="cc-small">{escape(about)}</p></li>' for text, about in quoted)
    st.html(f'<p class="cc-plain"><b>{escape(lead)}</b></p><ul>{"".join(items)}</ul>')


def alert(text: str, kind: Tone = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="cc-alert cc-{kind}" role="{role}">{escape(text)}</div>')
