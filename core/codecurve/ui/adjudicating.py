"""The server's side of the Adjudicate page: it carries out a browser's actions, and sends it the next screens.

A rerun for each key would be too slow to know which question the key was meant for, so the browser draws the screens
(adjudicating.js) and sends what was done to a route of our own.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from codecurve import demos
from codecurve.analyses.agreement_by_document import document_names
from codecurve.analyses.base import ANY_CODE
from codecurve.analyses.groups import has_value
from codecurve.analyses.ratings import among
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.coding import meeting, screens
from codecurve.coding.disagreements import Queue, queue
from codecurve.conventions.wording import count
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.library import Library
from codecurve.study.terms import ANY
from codecurve.study.view import Study
from codecurve.ui import gate, session, text

_SCRIPT = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("desk.js", "adjudicating.js"))
_WAITING = '<div class="cc-waiting" aria-busy="true"></div>'
_component = st.components.v2.component("adjudicating", html=_WAITING, js=_SCRIPT, isolate_styles=False)


@dataclass(frozen=True)
class Filters:
    """The sidebar's scope, and the page's own controls."""

    rounds: Sequence[str]
    coders: Sequence[str]
    code: str | None
    round: str | None
    between: Sequence[str]
    only_open: bool
    # A part of the study, as a cell on the Agreement page names it.
    document: str = ""
    attribute: str = ""
    value: str = ""

    def apply(self, study: Study) -> tuple[HandLabels, Queue]:
        coded = hand_labels(study, tuple(self.rounds), tuple(self.coders))
        groups = code_groups(study)
        known = {*groups, *coded.rounds, *coded.coders}
        if gone := [name for name in (self.code, self.round, *self.between) if name and name not in known]:
            raise CodecurveError(f'"{gone[0]}" has been renamed or removed.')
        codes = groups[self.code] if self.code else None
        round = coded.rounds.index(self.round) if self.round else None
        found = queue(coded, codes, round, tuple(map(coded.coders.index, self.between)))
        if self.document or self.attribute:
            inside = self._part(coded)
            kept = inside[found.sentence]
            found = Queue(found.sentence[kept], found.code[kept], found.open[kept], among(found.readings, inside))
        return coded, found

    def _part(self, coded: HandLabels) -> Array:
        if self.document:
            return (document_names(coded) == self.document).to_numpy()[coded.document]
        return has_value(coded.study, self.attribute, self.value)[coded.sentences]


def code_groups(study: Study) -> dict[str, Array]:
    """What the queue can be narrowed to, named as the rows of agreement are, with the positions of the codes."""
    groups = {code: np.array([place]) for place, code in enumerate(study.codes)}
    free = np.flatnonzero(study.codebook["kind"] == ANY)
    if len(free):
        groups[ANY_CODE] = free
    return groups | {f"({variable})": codes for variable, codes in exclusive_variables(study).items()}


def part_in_address() -> dict[str, str]:
    """The document or the attribute's value that a link narrows the queue to, said with a way out."""
    part = {name: st.query_params.get(name, "") for name in ("document", "attribute", "value")}
    if part["document"] or part["attribute"]:
        where = f"in {part['document']}" if part["document"] else f"where {part['attribute']} is {part['value']}"
        with st.container(horizontal=True, vertical_alignment="center"):
            text.alert(f"Only the disagreements {where}.")
            st.button("Show those elsewhere too", on_click=_forget, args=list(part))
    return part


def _forget(*names: str) -> None:
    for name in names:
        st.query_params.pop(name, None)


def show(filters: Filters) -> None:
    study = session.study()
    data = {"study": study.name, "token": study.token, "filters": asdict(filters), "can_edit": session.can_edit()}
    formerly = st.session_state.get("_formerly", {}).get(study.name)
    _component(key="adjudicating", data=data | {"formerly": formerly})


async def _exchange(request: Request) -> Response:
    library = demos.library(gate.access_of(request.headers))
    try:
        asked = await request.json()
        actions = [meeting.MeetingAction(**action) for action in asked["actions"]]
        filters = Filters(**asked["filters"])
        mine = [(int(sentence), int(code)) for sentence, code in asked["mine"]]
        name = asked["study"]
        shown = asked["token"]
        at = asked["at"]
    except (KeyError, TypeError, ValueError):
        return Response(status_code=400)
    refusals = await run_in_threadpool(_act, library, name, actions) if actions else {}
    try:
        view = await run_in_threadpool(_view, library, name, filters, shown, at, mine)
    except CodecurveError as error:
        return JSONResponse({"refusals": refusals, "error": str(error)})
    return JSONResponse({"refusals": refusals, "view": view})


def _act(library: Library, name: str, actions: list[meeting.MeetingAction]) -> dict[str, str]:
    refusals: dict[str, str] = {}

    def act(study: Study) -> Study:
        study, refused = meeting.act(study, actions)
        refusals.update(refused)
        return study

    try:
        library.edit(name, act)
    except CodecurveError as error:
        return {action.token: str(error) for action in actions}
    return refusals


def _view(
    library: Library, name: str, filters: Filters, shown: str, at: int | None, mine: list[tuple[int, int]]
) -> dict[str, Any]:
    study = library.open(name)
    coded, found = filters.apply(study)
    near, asked = screens.around(coded, found, filters.only_open, at, [sentence for sentence, _ in mine])
    left = int(found.open.sum())
    of_all = count(len(found.open), "disagreement")
    return {
        "token": study.token,
        "is_another_study": not study.follows(shown),
        "headline": f"{left:,} of {of_all} left to settle."
        if left
        else f"Nothing is left to settle here, of {of_all}.",
        "screens": [asdict(screen) for screen in near],
        "asked": {code: asdict(question) for code, question in asked.items()},
        "mine": [asdict(now) for now in meeting.decided(study, mine)],
    }


ROUTE = Route("/{base:path}adjudicating", _exchange, methods=["POST"])
