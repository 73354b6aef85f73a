"""History: every change in plain words, and taking one back or putting it back."""

from functools import partial

import pandas as pd
import streamlit as st

from codecurve.conventions.wording import count
from codecurve.study import history
from codecurve.study.record import DECISION
from codecurve.study.view import Study
from codecurve.ui import clicks, controls, results, session, text

_OFFERED = 2000
_KINDS = {"all": "Every change", "others": "All but decisions"}
_TURNS = {False: "Take it back", True: "Put it back"}


def show() -> None:
    study = session.study()
    if history.has_former_coder_names(study) and not session.library().can_edit(study.name):
        text.alert("The history holds names that the coders no longer have, so it needs the edit link.")
        return
    changes = history.history(study)[::-1]
    gone = int((changes["taken_back"] != "").sum())
    taken_back = f", of which {gone:,} taken back" if gone else ""
    text.headline(f"{count(len(changes), 'change')}{taken_back}.")
    if controls.choice("Which", "changes", _KINDS, label_visibility="collapsed") == "others":
        changes = changes[changes["kind"] != DECISION]
    if session.can_edit() and len(changes):
        _choose(study, changes.head(_OFFERED).set_index("change"))
    times = {name: changes[name].str.replace("T", " ").str[:16] for name in ("time", "taken_back")}
    results.table(
        changes.assign(**times)[["change", "time", "taken_back", "what"]],
        "history",
        "Changes, newest first (times in UTC)",
    )


def turn(change: int, put_back: bool) -> Study | None:
    verb, did = (history.put_back, "Put back") if put_back else (history.take_back, "Took back")
    done = f"{did} change {change}: {history.described(session.study(), change)}."
    return session.edit(partial(verb, change=change), done)


def _choose(study: Study, offered: pd.DataFrame) -> None:
    key = "-".join(["data-change", *(clicks.key_for(label, study.name) for label in _TURNS.values())])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Take a change back, or put it back",
            offered.index.tolist(),
            None,
            format_func=lambda change: f"{change}. {offered.at[change, 'what']}",
            placeholder="Choose a change",
            key=key,
        )
        if chosen is not None:
            put_back = bool(offered.at[chosen, "taken_back"])

            def act() -> object:
                return st.session_state[key] is not None and turn(st.session_state[key], put_back)

            clicks.once(_TURNS[put_back], act, study.name, type="primary")
    text.small("All other changes stay. A sentence or a code remains while one of them refers to it.")
