"""History: every change in plain words, and taking one back or putting it back."""

from functools import partial

import streamlit as st

from codecurve.study import history
from codecurve.study.record import DECISION
from codecurve.ui import controls, results, session, text
from codecurve.ui.data import common
from codecurve.wording import count

_OFFERED = 2000
_KINDS = {"all": "Every change", "others": "All but decisions"}


def show() -> None:
    study = session.study()
    changes = history.history(study)[::-1]
    gone = int((changes["taken_back"] != "").sum())
    text.headline(f"{count(len(changes), 'change')}{f', of which {gone:,} taken back' * bool(gone)}.")
    if controls.choice("Which", "changes", _KINDS, label_visibility="collapsed") == "others":
        changes = changes[changes["kind"] != DECISION]
    if session.can_edit() and len(changes):
        offered = changes.head(_OFFERED).set_index("change")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox(
                "Take a change back, or put it back",
                offered.index.tolist(),
                None,
                format_func=lambda change: f"{change}. {offered.at[change, 'what']}",
                placeholder="Choose a change",
                key=f"data-change-{study.name}-{len(study.record['log'])}",
            )
            if chosen is not None:
                turn_button(chosen, put_back=bool(offered.at[chosen, "taken_back"]), type="primary")
        text.small("All other changes stay. A sentence or a code remains while one of them refers to it.")
    times = {name: changes[name].str.replace("T", " ").str[:16] for name in ("time", "taken_back")}
    results.table(
        changes.assign(**times)[["change", "time", "taken_back", "what"]],
        "history",
        "Changes, newest first (times in UTC)",
    )


def turn_button(change: int, put_back: bool, label: str = "", **look: object) -> None:
    turn, verb = (history.put_back, "Put back") if put_back else (history.take_back, "Took back")
    done = f"{verb} change {change}: {history.described(session.study(), change)}."
    label = label or ("Put it back" if put_back else "Take it back")
    common.button(label, session.edit, partial(turn, change=change), done, key=f"data-turn-{change}-{put_back}", **look)
