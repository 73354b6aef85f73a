"""The line from an open page to the server. It carries progress and Cancel, and says when to draw the page again.

It is a WebSocket of our own. Polling by reruns would shift the page, and swallow clicks.
"""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.wording import percent
from codecurve.ui.visitor import GRACE_SECONDS, PageRun, Visitor

_TICK_SECONDS = 0.1
_TICKS_PER_LOOK = 7  # at the study's file
_UNASKED = "_unasked"
_UNKNOWN_TAB = 4404  # the server has restarted, or has forgotten it

_visitors: WeakValueDictionary[str, Visitor] = WeakValueDictionary()
_component = st.components.v2.component(
    "pulse", js=Path(__file__).with_name("pulse.js").read_text("utf-8"), isolate_styles=False
)


def show(visitor: Visitor) -> None:
    """Call it when the page has been drawn."""
    _visitors[visitor.token] = visitor
    data = {"token": visitor.token, "status": _status(visitor, has_changed=False)}
    _component(key="pulse", data=data, on_redraw_change=lambda: st.session_state.update({_UNASKED: True}))


def was_unasked() -> bool:
    """Whether this run is one that the pulse began, and not the visitor."""
    return st.session_state.pop(_UNASKED, False)


def _status(visitor: Visitor, has_changed: bool) -> dict[str, Any]:
    shown = visitor.shown
    jobs = shown.waits_for
    is_old = shown.is_old or (has_changed and bool(shown.results))
    share = sum(job.share for job in jobs) / len(jobs) if jobs else None
    titles = ", ".join(sorted({job.experiment.title.lower() for job in jobs}))
    unfinished = [job for job in jobs if not job.finished.is_set()]
    if unfinished and all(job.is_queued for job in unfinished):
        doing = f"Queued behind shorter experiments ({percent(share or 0, 0)})"
    elif steps := [job.preparing for job in unfinished if job.preparing.title and job.preparing.share < 1]:
        step = min(steps, key=lambda step: step.share)
        doing = str(step)
        share = step.share
    elif jobs:
        doing = f"Computing: {titles} ({percent(share or 0, 0)})"
    else:
        doing = "You cancelled this experiment." if shown.refused else ""
    button = ""
    if jobs:
        button = "cancel"
    elif shown.refused:
        button = "resume"
    return {
        "run": shown.number,
        "doing": doing,
        "share": share and round(share, 2),
        "button": button,
        "model": shown.follows and {"doing": str(shown.follows.progress), "share": shown.follows.progress.share},
        "old": is_old,
        "redraw": visitor.run is shown and (has_changed or visitor.wants_redraw or shown.has_news()),
    }


async def _connect(socket: WebSocket) -> None:
    await socket.accept()
    visitor = _visitors.get(socket.path_params["token"])
    if visitor is None:
        return await socket.close(_UNKNOWN_TAB)
    visitor.wants_redraw |= "again" in socket.query_params  # what it may open can have changed while it was away
    visitor.connections += 1
    telling = asyncio.create_task(_tell(socket, visitor))
    try:
        async for pressed in socket.iter_text():
            {"cancel": visitor.cancel, "cancel-model": visitor.cancel_model}.get(pressed, visitor.resume)()
    finally:
        telling.cancel()
        visitor.connections -= 1
        visitor.last_seen = time.monotonic()
        asyncio.get_running_loop().call_later(GRACE_SECONDS + 1, visitor.depart)


async def _tell(socket: WebSocket, visitor: Visitor) -> None:
    told = None
    changed_run = None
    tick = 0
    with suppress(WebSocketDisconnect, RuntimeError):  # the tab has closed
        while True:
            if tick % _TICKS_PER_LOOK == 0:
                changed_run = await run_in_threadpool(_number_if_changed, visitor.shown)
            status = _status(visitor, has_changed=changed_run == visitor.shown.number)
            if status != told or status["redraw"]:  # a page that is in use puts off a redraw, so say it again
                told = status
                await socket.send_json(told)
            await asyncio.sleep(_TICK_SECONDS)
            tick += 1


def _number_if_changed(run: PageRun) -> int | None:
    with suppress(CodecurveError, OSError):  # busy, or being moved: look again later
        return run.number if run.stamp_now() != run.stamp else None
    return None


ROUTE = WebSocketRoute("/{base:path}pulse/{token}", _connect)
