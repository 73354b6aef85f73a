"""Showing text literally. Streamlit's own labels, captions and alerts read Markdown, so users' text comes here."""

import re
from html import escape
from typing import Literal

import streamlit as st

Tone = Literal["info", "success", "warning", "error"]
# A full stop and a space, unless they follow a short form such as "U.S.", "vs." or "Dr.".
_SENTENCE_END = re.compile(r"(?<!\.\w\.)(?<!\bvs\.)(?<!\b[A-Z][a-z]\.)(?<=\.)(?= )")


def headline(text: str) -> None:
    """The first sentence is the answer, and is large. Any others stand under it."""
    answer, *rest = map(escape, _SENTENCE_END.split(text, maxsplit=1))
    under = f' <span class="cc-more">{rest[0].lstrip()}</span>' if rest else ""
    st.html(f'<p class="cc-headline">{answer}{under}</p>')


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
