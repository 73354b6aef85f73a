"""One disagreement on the screen, and the buttons that settle it.

The question stays put until this person moves on, even if someone else settles it. A click can then never land
on a sentence that they have not read.
"""

import re
from dataclasses import dataclass
from html import escape

import numpy as np
import streamlit as st

from codecurve.arrays import MISSING, Array
from codecurve.coding.disagreements import Queue, question_codes
from codecurve.study.adjudication import decide, reopen
from codecurve.study.history import take_back
from codecurve.study.labels import Coding
from codecurve.study.model import Study
from codecurve.study.terms import ANY
from codecurve.ui import session, text

_CONTEXT = 2


@dataclass(frozen=True)
class _Places:
    """The questions of a queue, each named by its sentence's id and its code."""

    sentence: Array
    code: Array

    def __getitem__(self, at: int) -> str:
        return f"{self.sentence[at]}-{self.code[at]}"

    def find(self, place: str | None) -> int | None:
        if not (named := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", place or "")):
            return None
        found = np.flatnonzero((self.sentence == int(named[1])) & (self.code == int(named[2])))
        return int(found[0]) if len(found) else None


def restart() -> None:
    _go_to(None)


def show(coded: Coding, found: Queue, only_open: bool) -> None:
    places = _Places(coded.study.ids[coded.sentences[found.sentence]], found.code)
    wanted = np.flatnonzero(found.open | (not only_open))
    at = _current(coded.study, places, wanted)
    if at is not None:
        # Back also leads to what this person has just settled.
        decided = [i for place, _ in _mine() if (i := places.find(place)) is not None and i < at]
        later = np.r_[wanted[wanted > at], wanted[wanted < at]]
        earlier = np.union1d(wanted[wanted < at], decided).astype(int)[::-1]
        following, previous = (places[others[0]] if len(others) else None for others in (later, earlier))
        with st.container(border=True):
            _question(coded, found, at, places[at], following)
    with st.container(horizontal=True):
        if at is not None:
            st.button("Back", shortcut="Left", on_click=_go_to, args=(previous,), disabled=previous is None)
            st.button("Skip", shortcut="Right", on_click=_go_to, args=(following,), disabled=following is None)
        if session.can_edit():
            st.button("Undo my last decision", shortcut="U", on_click=_undo, disabled=not _mine())


def _current(study: Study, places: _Places, wanted: Array) -> int | None:
    """The place in the queue that this person is at. It is kept in the address, with what they had seen by then."""
    state = st.session_state
    name, place, seen = state.get("_at", (study.name, st.query_params.get("at"), None))
    if name != study.name or places.find(place) is None:
        if "_at" not in state and place:
            text.alert("The disagreement that this link names is no longer in the queue.", "warning")
        place, seen = places[wanted[0]] if len(wanted) else None, None
    state["_at"] = study.name, place, study.record.next_change if seen is None else seen
    if place is None:
        st.query_params.pop("at", None)
        return None
    st.query_params["at"] = place
    return places.find(place)


def _question(coded: Coding, found: Queue, at: int, place: str, following: str | None) -> None:
    study, row = coded.study, found.sentence[at]
    sentence, codes = int(coded.sentences[row]), question_codes(coded, found.code[at])
    entries = study.codebook.iloc[codes]
    yes_or_no = entries["kind"].iloc[0] == ANY
    names = entries["code"].tolist()

    def answer(labels: Array) -> str:
        return ("Yes" if labels[0] == 1 else "No") if yes_or_no else names[int(labels.argmax())]

    _in_context(study, sentence)
    text.headline(f"Does {names[0]} apply?" if yes_or_no else f"Which {entries['variable'].iloc[0]}?")
    for number, (name, definition) in enumerate(zip(names, entries["definition"], strict=True), 1):
        text.small(
            definition or "The codebook has no definition."
            if yes_or_no
            else f"{number}. {name}{definition and ': '}{definition}"
        )
    if within := entries["within"].iloc[0]:
        text.small(f"It is judged only where {within} applies.")
    rows = found.readings.take(found.readings.sentence == row)
    choices = [(coded.coders[coder], labels) for coder, labels in zip(rows.coder, rows.labels[:, codes], strict=True)]
    if settled := (coded.adjudicated[row, codes] != MISSING).all():
        choices.append(("Decided", coded.adjudicated[row, codes]))
    elif unseated := (coded.contradicted[row, codes] != MISSING).any():
        choices.append(("Decided earlier", coded.contradicted[row, codes]))
    chips = [
        f'<div class="{"cc-info" if yes_or_no and labels[0] == 1 else ""}">{escape(who)}: '
        f"<b>{escape(answer(labels))}</b></div>"
        for who, labels in choices
        if labels.max() != MISSING
    ]
    st.html(f'<div class="cc-choices">{"".join(chips)}</div>')
    if settled or unseated:
        decisions = study.decisions_on(np.array([sentence]))
        own = decisions["decides"].isin(["", names[0]]) & (decisions["variable"] == entries["variable"].iloc[0])
        text.small(*(f"Note: {note}" for note in decisions["note"][own].tail(1) if note))
    if not settled and unseated:
        text.small("A later reading differs from that decision, so it is asked again.")
    if not session.can_edit():
        return

    id = int(study.ids[sentence])
    options = [("Yes", "Y", names[0], True), ("No", "N", names[0], False)]
    if not yes_or_no:
        options = [(f"Choose {i}", str(i) if i < 10 else "", name, True) for i, name in enumerate(names, 1)]
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, key, code, applies in options:
            decision = place, following, id, code, applies, coded.rounds[coded.round[row]]
            st.button(label, f"{label}-{place}", type="primary", shortcut=key or None, on_click=_decide, args=decision)
        st.text_input("Note", key=f"note-{place}", placeholder="Note (optional)", label_visibility="collapsed")
        if settled:
            st.button("Reopen", f"reopen-{place}", on_click=_reopen, args=(place, id, names[0]))


def _in_context(study: Study, sentence: int) -> None:
    in_document = np.flatnonzero(study.document == study.document[sentence])
    i, texts = int(np.searchsorted(in_document, sentence)), study.sentences["text"]
    before, after = (
        " ".join(texts.take(part)) for part in (in_document[max(i - _CONTEXT, 0) : i], in_document[i + 1 :][:_CONTEXT])
    )
    where = study.sentences.iloc[sentence]
    text.small(
        f"{where['document'] and 'Document '}{where['document']}{where['document'] and ', '}sentence {where['name']}"
    )
    shown = escape(texts[sentence] or "(no text)")
    st.html(
        f'<p class="cc-sentence"><span>{escape(before)}</span> <mark>{shown}</mark> <span>{escape(after)}</span></p>'
    )


def _go_to(place: str | None) -> None:
    st.session_state["_at"] = session.study().name, place, None


def _mine() -> list[tuple[str, int]]:
    """This person's decisions on the current study, as (place, change)."""
    return st.session_state.setdefault("_decided", {}).setdefault(session.study().name, [])


def _decide(place: str, following: str | None, sentence: int, code: str, applies: bool, round: str) -> None:
    _, showing, seen = st.session_state["_at"]
    if showing != place:  # a second click, on a question that has gone from the screen
        return
    note = st.session_state.get(f"note-{place}", "")
    changed = session.edit(lambda study: decide(study, sentence, code, applies, seen=seen, note=note, round=round))
    if changed:
        _mine().append((place, changed.record.next_change - 1))
    _go_to(following if changed else place)


def _reopen(place: str, sentence: int, code: str) -> None:
    session.edit(lambda study: reopen(study, sentence, code))
    _go_to(place)


def _undo() -> None:
    if _mine():
        place, change = _mine().pop()
        session.edit(lambda study: take_back(study, change))
        _go_to(place)
