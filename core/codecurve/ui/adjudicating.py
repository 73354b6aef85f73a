"""One disagreement on the screen, and the buttons that settle it.

The question stays put until this person moves on, even if someone else settles it. A click can then never land
on a sentence that they have not read.
"""

from html import escape

import numpy as np
import streamlit as st

from codecurve.analyses.disagreements import Queue, question_codes
from codecurve.arrays import MISSING, Array
from codecurve.study.adjudication import decide, retract
from codecurve.study.coding import Coding
from codecurve.study.model import ANY, Study
from codecurve.ui import session, text

_CONTEXT = 2


def restart() -> None:
    _go_to(None)


def show(coded: Coding, found: Queue, only_open: bool) -> None:
    places = [
        f"{sentence}-{code}"
        for sentence, code in zip(coded.sentences[found.sentence].tolist(), found.code.tolist(), strict=True)
    ]
    wanted = np.flatnonzero(found.open | (not only_open))
    at = _current(coded.study, places, wanted)
    if at is not None:
        decided = {place for place, _, _ in _mine()}  # Back also leads to what this person has just settled
        later = np.r_[wanted[wanted > at], wanted[wanted < at]]
        earlier = np.union1d(wanted[wanted < at], [i for i in range(at) if places[i] in decided]).astype(int)[::-1]
        following, previous = (places[others[0]] if len(others) else None for others in (later, earlier))
        with st.container(border=True):
            _question(coded, found, at, places[at], following)
    with st.container(horizontal=True):
        if at is not None:
            st.button("Back", shortcut="Left", on_click=_go_to, args=(previous,), disabled=previous is None)
            st.button("Skip", shortcut="Right", on_click=_go_to, args=(following,), disabled=following is None)
        if session.can_edit():
            st.button("Undo my last decision", shortcut="U", on_click=_undo, disabled=not _mine())


def _current(study: Study, places: list[str], wanted: Array) -> int | None:
    """The place in the queue that this person is at. It is kept in the address, with what they had seen by then."""
    state = st.session_state
    name, place, seen = state.get("_at", (study.name, st.query_params.get("at"), None))
    if name != study.name or place not in places:
        if "_at" not in state and place:
            text.alert("The disagreement that this link names is no longer in the queue.", "warning")
        place, seen = places[wanted[0]] if len(wanted) else None, None
    state["_at"] = study.name, place, len(study.adjudications) if seen is None else seen
    if place is None:
        st.query_params.pop("at", None)
        return None
    st.query_params["at"] = place
    return places.index(place)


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
    rows = found.readings.take(found.readings.sentence == row)
    choices = [(coded.coders[coder], labels) for coder, labels in zip(rows.coder, rows.labels[:, codes], strict=True)]
    if settled := (coded.adjudicated[row, codes] != MISSING).all():
        choices.append(("Decided", coded.adjudicated[row, codes]))
    chips = [
        f'<div class="{"cc-info" if yes_or_no and labels[0] == 1 else ""}">{escape(who)}: '
        f"<b>{escape(answer(labels))}</b></div>"
        for who, labels in choices
        if labels.max() != MISSING
    ]
    st.html(f'<div class="cc-choices">{"".join(chips)}</div>')
    decisions = study.decisions[
        (study.decisions["sentence"] == sentence) & study.decisions["decides"].isin(["", names[0]])
    ]
    if settled:
        text.small(*(f"Note: {note}" for note in decisions["note"].tail(1) if note))
    if not session.can_edit():
        return

    options = [("Yes", "Y", names[0], True), ("No", "N", names[0], False)]
    if not yes_or_no:
        options = [(f"Choose {i}", str(i) if i < 10 else "", name, True) for i, name in enumerate(names, 1)]
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, key, code, applies in options:
            decision = place, following, sentence, code, applies
            st.button(label, f"{label}-{place}", type="primary", shortcut=key or None, on_click=_decide, args=decision)
        st.text_input("Note", key=f"note-{place}", placeholder="Note (optional)", label_visibility="collapsed")
        # An imported decision may cover several codes, so only one that answers just this question is taken back.
        own = decisions[(decisions["variable"] == entries["variable"].iloc[0])].tail(1)
        if settled and len(own) and (own["decides"].iloc[0] or not yes_or_no):
            st.button("Reopen", f"reopen-{place}", on_click=_take_back, args=(place, sentence, int(own.index[0])))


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


def _mine() -> list[tuple[str, int, int]]:
    """This person's decisions on the current study, as (place, sentence, number)."""
    return st.session_state.setdefault("_decided", {}).setdefault(session.study().name, [])


def _decide(place: str, following: str | None, sentence: int, code: str, applies: bool) -> None:
    _, showing, seen = st.session_state["_at"]
    if showing != place:  # a second click, on a question that has gone from the screen
        return
    note = st.session_state.get(f"note-{place}", "")
    changed = session.edit(lambda study: decide(study, sentence, code, applies, seen=seen, note=note))
    if changed:
        _mine().append((place, sentence, len(changed.adjudications) - 1))
    _go_to(following if changed else place)


def _take_back(place: str, sentence: int, number: int) -> None:
    session.edit(lambda study: retract(study, sentence, number))
    _go_to(place)


def _undo() -> None:
    if _mine():
        _take_back(*_mine().pop())
