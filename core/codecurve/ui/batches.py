"""The parts of the Batches page: what is out, and drawing more."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from codecurve.analyses.base import Result
from codecurve.analyses.plan_for_margin import DESCRIPTIONS
from codecurve.basics import memory
from codecurve.basics.errors import CodecurveError
from codecurve.coding import drawing, progress, revisions
from codecurve.coding.dealing import is_first_pilot, working_coders
from codecurve.coding.draw_request import EVERY_ROUND, READ_ONCE, DrawRequest
from codecurve.coding.eligible import units_left
from codecurve.coding.workbooks import workbooks
from codecurve.conventions.wording import count
from codecurve.outputs.exporting import csv_bytes
from codecurve.stats import margins
from codecurve.study import history
from codecurve.study.batches import batches, next_number, withdraw
from codecurve.study.labels import hand_labels
from codecurve.study.terms import DOCUMENTS, LIKELY, RANDOM, SENTENCES, UNCERTAIN, WEIGHTED
from codecurve.study.values import named
from codecurve.study.view import Study
from codecurve.ui import choosing, clicks, controls, learners, links, results, session, text

_BOUND: dict[str, Any] = {"bind": "query-params"}
_USUAL = {DOCUMENTS: 20, SENTENCES: 300}
_MOST_VALUES = 200
REST = "Text that no draw speaks for"
RANDOMLY, SEARCH, HUNT, TEACHING, AGAIN, SECOND = HOW = (
    "At random",
    "Matching a search",
    "Likely to have a code",
    "Most instructive",
    "A round again",
    "For a second coder",
)
_BY_CLASSIFIER = {TEACHING: UNCERTAIN, HUNT: LIKELY}
_FOR_A_PILOT = RANDOMLY, SEARCH, HUNT
_LEAST_CHOSEN = 30
_MOST_HUNTED = 100  # a rare code's likely sentences soon run out
_ABOUT = {
    RANDOMLY: "{left} can be drawn, without what is coded or out. Each list is in random order, so the part that a "
    "coder finishes is a random sample.",
    SEARCH: "A search finds examples of a rare code for the classifier. What it finds never counts as a sample.",
    HUNT: "The classifier hunts for a rare code, from its definition and examples until it has coded ones to go by. "
    "What it finds never counts as a sample.",
    TEACHING: "These are the sentences that the classifier is least sure of, without near-copies. They train it, and "
    "never count as a sample. Start with about 125 random sentences, and end with a random batch.",
    AGAIN: "This sends out what was coded under an older definition or, if nothing was, the whole round. Both "
    "readings are kept, and the later one counts.",
    SECOND: "This draws from what one coder read and nobody has decided, and deals each to another coder.",
}
_WEIGHTED = (
    "A sentence is the likelier to be drawn the less sure the machine is of it. Its probability is kept, and every "
    "figure is weighted by it."
)
_WAYS = {
    "": "Cheapest",
    margins.DOCUMENTS: "Documents",
    margins.SENTENCES: "Sentences",
    margins.WEIGHTED: "Weighted sentences",
}


@dataclass(frozen=True)
class _Kind:
    """What a batch is made of."""

    unit: str
    is_weighted: bool = False
    machine: str = ""
    reason: str = ""  # why, if the page chose it


def show_batches(study: Study) -> None:
    """The buttons for one batch, what the batches gained, and the table of all."""
    if dealt := {f"Batch {batch.number}": batch for batch in batches(study)[::-1] if not batch.is_unassigned}:
        with st.container(horizontal=True, vertical_alignment="center"):
            key = f"batches-shown-{study.name}-{next_number(study)}"
            out = [not own.withdrawn and not progress.is_back(study, own).all() for own in dealt.values()]
            first = out.index(True) if any(out) else 0
            batch = dealt[st.selectbox("Batch", list(dealt), first, key=key, width=130, label_visibility="collapsed")]
            name = f"batch-{batch.number}"
            look = "primary" if any(out) else "secondary"
            results.download("Download the workbooks", partial(workbooks, study, batch), f"{name}.zip", type=look)
            results.download("Download the list", lambda: csv_bytes(progress.to_code(study, batch)), f"{name}.csv")
            if session.can_edit() and not batch.withdrawn and not progress.is_back(study, batch).all():
                done = f"Batch {batch.number} is withdrawn. What had come back stays, and the rest can be dealt again."
                change = partial(withdraw, number=batch.number)
                clicks.once("Withdraw", partial(session.edit, change, done), study.name, batch.number)
            if session.can_edit() and any(out):
                links.button("Import coded workbooks", "data", is_main=False)
        if any(out):
            text.small("Send each coder their workbook. When it comes back, even part-filled, import it.")
    choosing.show_gains(study)
    if batches(study):
        results.table(progress.progress(study), "batches", "Who holds what")


def show_outdated(study: Study) -> None:
    if lines := revisions.summary(study):
        text.alert(" ".join(lines), "warning")
        if session.can_edit() and st.query_params.get("how") != AGAIN:
            controls.preset("Send them out again", {"how": AGAIN, "again": EVERY_ROUND})


def show_drawing(study: Study) -> None:
    pilot = is_first_pilot(study)
    st.subheader("Draw the first pilot" if pilot and not batches(study) else "Draw a batch", anchor=False)
    why = None if pilot else f"**{TEACHING}** picks the sentences that the classifier would learn most from."
    how = controls.choice("Choose", "how", {name: name for name in (_FOR_A_PILOT if pilot else HOW)}, help=why)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = _kind_controls(study, how)
        part = _source_controls(study, how)
    if kind is None:
        text.plain("The classifier is being tested, to see which way is cheapest. Or choose one yourself.")
        return
    if kind.reason:
        text.small(kind.reason)
    if kind.is_weighted:
        with st.container(horizontal=True):
            controls.several("For the codes", "for", study.codes, "All", width=420)
            controls.select("Evenly over", "evenly", list(study.attributes), "Nothing", width=220)
    left = units_left(study, kind.unit, **part)
    size = None if how in (AGAIN, SECOND) else max(min(_usual_size(study, how, kind.unit), left), 1)
    _team_controls(study, how, size)
    if how == RANDOMLY and not left:
        text.alert("Nothing is left to draw here: it is all coded or out. Import more text, or draw in another way.")
        return
    if not choosing.is_under_way(study):
        clicks.once("Draw the batch", partial(_ask, how, kind, size), study.name, type="primary")
    elif chosen := choosing.finish(study):
        _draw(*chosen)
        st.rerun()
    lines = [_ABOUT[how].format(left=count(left, kind.unit.removesuffix("s")))]
    if kind.is_weighted:
        lines.append(_WEIGHTED)
    if not study.codes:
        lines.append("The study has no codebook yet, so coders will have to type their codes.")
    text.small(*lines)


def _kind_controls(study: Study, how: str) -> _Kind | None:
    """None while the cheapest way is being worked out."""
    if how in _BY_CLASSIFIER:
        controls.several("For the codes", "for", study.codes, "The rarest" if how == HUNT else "All", width=420)
        return _Kind(SENTENCES)
    if how != RANDOMLY or is_first_pilot(study):
        return _Kind(controls.choice("Draw", "unit", {DOCUMENTS: "Documents", SENTENCES: "Sentences"}))
    way = controls.choice("Draw", "way", _WAYS)
    reason = ""
    machine = learners.machine_control(study, width=200) if way in ("", margins.WEIGHTED) else ""
    if not way:
        way = choosing.cheapest_way(study, machine)
        if way is None:
            return None
        reason = f"This draws {DESCRIPTIONS[way].lower()}: as far as the coding shows, no way is clearly cheaper."
    return _Kind(DOCUMENTS if way == margins.DOCUMENTS else SENTENCES, way == margins.WEIGHTED, machine, reason)


def _source_controls(study: Study, how: str) -> dict[str, Any]:
    """Returns the settings for the part of the study that a random draw is from."""
    if how == SEARCH:
        why = "Every word must occur. Commas part alternatives: tax cut, levy"
        st.text_input("Words", key="matching", placeholder="Words to search for", help=why, **_BOUND)
    elif how == AGAIN:
        controls.select("Round", "again", [EVERY_ROUND, *filter(None, study.rounds)])
    elif how == RANDOMLY:
        parts = _parts(study)
        return parts.get(controls.select("From", "from", list(parts), "All that is left") or "", {})
    return {}


def _usual_size(study: Study, how: str, unit: str) -> int:
    """The classifier chooses better for what it has just learnt, so its batches are small and grow with the coding."""
    if how not in _BY_CLASSIFIER:
        return _USUAL[unit]
    size = max(len(hand_labels(study)) // 4, _LEAST_CHOSEN)
    return min(size, _MOST_HUNTED) if how == HUNT else size


def _team_controls(study: Study, how: str, size: int | None) -> None:
    humans = working_coders(study)
    is_pilot = is_first_pilot(study)
    everyone = "The one coder" if len(humans) == 1 else f"All {len(humans)}"
    hint = f"{everyone}, or type names" if humans else "Type each name, then Enter"
    by_default = "As before" if how == AGAIN else "0"
    if is_pilot:
        by_default = "Everyone gets all"
    twice = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("How many", 1, value=None, placeholder=str(size or "All"), key="size", width=150, **_BOUND)
        if how != SECOND:
            twice = st.number_input(
                "Of them, for two coders", 0, value=None, placeholder=by_default, key="twice", width=230, **_BOUND
            )
        team = st.multiselect("Coders", humans, key="team", accept_new_options=True, placeholder=hint, **_BOUND)
    if twice and len(team or humans) < 2:
        text.alert("It takes two coders to code something twice. Type their names under Coders.", "warning")
    elif is_pilot and len(team or humans) == 1:
        text.small("Name a second coder too, or the pilot cannot show whether coders agree.")


def offer(label: str, request: DrawRequest, machine: str = "") -> None:
    """A button that leads to this page, filled in for a draw."""
    if session.can_edit():
        is_old = session.visitor().run.is_old  # the size would be an earlier plan's
        links.button(label, "batches", disabled=is_old, **controls_for(session.study(), request, machine))


def offer_planned(result: Result, machine: str = "") -> None:
    """Buttons that lead to this page, filled in with what a result recommends."""
    if not session.can_edit() or not result.requests:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        for request, label in zip(result.requests, ["Draw this batch", "Then draw the new ones"], strict=False):
            kind: Any = "primary" if request is result.requests[0] else "secondary"
            if st.button(label, type=kind, disabled=session.visitor().run.is_old):
                links.switch("batches", **controls_for(result.study, request, machine))


def controls_for(study: Study, request: DrawRequest, machine: str = "") -> dict[str, Any]:
    """The values that fill in the page for a draw. A lone coder is listed, for another to be added."""
    humans = working_coders(study)
    is_weighted = request.choose == WEIGHTED
    is_pilot = is_first_pilot(study)
    plain_way = margins.SENTENCES if request.sentences else margins.DOCUMENTS
    way = margins.WEIGHTED if is_weighted else plain_way
    return {
        "how": request.again and (SECOND if request.again == READ_ONCE else AGAIN),
        "way": not request.again and not is_pilot and _WAYS[way],
        "unit": is_pilot and request.sentences and "Sentences",
        "size": str(request.documents or request.sentences or ""),
        "twice": request.twice and str(request.twice),
        "team": humans if request.twice and len(humans) == 1 else None,
        "from": request.rest and REST,
        "for": request.codes,
        "evenly": request.by,
        "machine": is_weighted and machine,
    }


def part_named(attribute: str, value: str) -> str:
    return f"{attribute} = {value}"


def _parts(study: Study) -> dict[str, dict[str, Any]]:
    """The parts of the study that can be drawn from alone, each with its settings."""
    parts: dict[str, dict[str, Any]] = (
        {REST: {"rest": True}} if any(batch.is_sample for batch in batches(study)) else {}
    )
    return parts | memory.recall((_by_value, study), lambda: _by_value(study), study)


def _by_value(study: Study) -> dict[str, dict[str, Any]]:
    parts: dict[str, dict[str, Any]] = {}
    for name, column in study.attributes.items():
        cells, order = named(str(name), column.drop_duplicates())
        values = cells.unique()
        if len(values) <= _MOST_VALUES:
            parts |= {part_named(str(name), value): {"among": f"{name}={value}"} for value in sorted(values, key=order)}
    return parts


def _ask(how: str, kind: _Kind, usual: int | None) -> object:
    state = st.session_state
    study = session.study()
    if how == SEARCH and not state["matching"].strip():
        session.flash("Type the words to search for.", "warning")
        return None
    settings: dict[str, Any] = {
        kind.unit: state["size"] or usual,
        "twice": state.get("twice"),
        "coders": tuple(state["team"]),
    }
    if how == RANDOMLY:
        settings |= _parts(study).get(state["from"], {})
        if kind.is_weighted:
            settings |= {"choose": WEIGHTED, "codes": tuple(state["for"]), "by": state["evenly"] or ""}
    elif how in _BY_CLASSIFIER:
        settings |= {"choose": _BY_CLASSIFIER[how], "codes": tuple(state["for"])}
    elif how == SECOND:
        settings |= {"again": READ_ONCE, "twice": None}
    else:
        settings |= {"matching": state["matching"]} if how == SEARCH else {"again": state["again"]}
    try:
        request = DrawRequest(**settings, seed=session.training()["seed"])
    except CodecurveError as error:
        session.flash(str(error), "error")
        return None
    if request.choose != RANDOM:
        choosing.start(study, request, kind.machine)
        return True
    return _draw(request)


def _draw(request: DrawRequest, guide: drawing.Guide | None = None) -> Study | None:
    if drawn := session.edit(lambda now: drawing.draw(now, request, guide)):
        session.flash(f"{history.described(drawn, batches(drawn)[-1].change)}.")
    return drawn
