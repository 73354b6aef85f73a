"""Results for a page, without making it wait: experiments run in the background while the page shows what it has."""

import threading
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import streamlit as st

from codecurve import memory
from codecurve.analyses.base import Analysis, Result
from codecurve.errors import CodecurveError
from codecurve.experiments.base import Arrays, Experiment, Pending
from codecurve.experiments.cache import Cache, key_of
from codecurve.experiments.jobs import Job, Jobs
from codecurve.study.labels import Coding
from codecurve.study.model import Study
from codecurve.ui import session, text

_FIRST_PICTURE_SECONDS = 0.7
_REDRAW_SECONDS = 2.0
_KEPT = 48

_jobs = Jobs()
# The state of a study on which each experiment last finished, so that an edit leaves its result on the screen.
_last_states: OrderedDict[tuple[object, ...], Study] = OrderedDict()
_lock = threading.Lock()


class _OutOfDate(Pending):
    def __init__(self, earlier: Study) -> None:
        self.earlier = earlier


@dataclass
class _Visitor:
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    by_page: dict[str, set[str]] = field(default_factory=dict)  # the jobs that each page last waited for
    cancelled: set[str] = field(default_factory=set)
    refresh: bool = False
    # This run of the page:
    page: str = ""
    running: dict[str, Job] = field(default_factory=dict)
    drawn: dict[str, Arrays | None] = field(default_factory=dict)  # the previews that it shows
    stopped: set[str] = field(default_factory=set)
    stale: bool = False
    rough: bool = False
    deadline: float = 0.0


def result(analysis: Analysis, previews: bool = True) -> Result:
    """The analysis of the current study. Raises Pending while there is nothing to show."""
    try:
        return _run(analysis, session.study(), previews, may_start=True)
    except _OutOfDate as outdated:
        _visitor().stale = True
        return _run(analysis, outdated.earlier, previews, may_start=False)


def result_if_ready(analysis: Analysis) -> Result | None:
    with suppress(Pending):
        return result(analysis, previews=False)
    return None


def is_final() -> bool:
    """Whether all results so far on this page are complete and current, and so fit to download."""
    return not (_visitor().rough or _visitor().stale)


def status() -> None:
    """Reserve this place in the page for the progress bar."""
    st.session_state["_status"] = st.empty()


@contextmanager
def watched(page: str) -> Iterator[None]:
    """Run a page, then show how its experiments are doing and let go of those that it no longer wants."""
    kept = _visitor()
    deadline = time.monotonic() + _FIRST_PICTURE_SECONDS
    visitor = st.session_state["_visitor"] = _Visitor(
        kept.name, kept.by_page, kept.cancelled, kept.refresh, page, deadline=deadline
    )
    status()
    with suppress(Pending):
        yield
    visitor.refresh &= bool(visitor.running)  # one experiment's result may be what starts the next
    unwanted, visitor.by_page[page] = visitor.by_page.get(page, set()), set(visitor.running)
    for key in unwanted.difference(*visitor.by_page.values()):
        _jobs.leave(key, visitor.name)
    if visitor.running or visitor.stale or visitor.stopped:
        with st.session_state["_status"].container():
            _show_status(visitor)


def _visitor() -> _Visitor:
    return st.session_state.setdefault("_visitor", _Visitor())


def _run(analysis: Analysis, study: Study, previews: bool, may_start: bool) -> Result:
    visitor, results = _visitor(), memory.recall((Result, study), dict, study)
    if found := results.get(analysis):
        return found
    complete = True

    def fit(experiment: Experiment, coded: Coding) -> Arrays:
        nonlocal complete
        key, history = (
            key_of(experiment, coded),
            (session.library().home, study.name, analysis.rounds, analysis.coders, experiment),
        )
        arrays = Cache().get(key)
        if arrays is None:
            earlier = _last_states.get(history, study)
            if may_start and earlier is not study and key not in _jobs and not visitor.refresh:
                with suppress(CodecurveError):
                    if key_of(experiment, analysis.coding(earlier)) != key:
                        raise _OutOfDate(earlier)
            job = _join(visitor, key, experiment, coded, previews)
            if (arrays := job.result) is None:
                visitor.running[key], complete = job, False
                if previews and visitor.drawn.setdefault(key, job.preview):
                    visitor.rough = True
                    return visitor.drawn[key] or {}
                raise Pending
        if may_start:
            with _lock:
                _last_states[history] = study
                _last_states.move_to_end(history)
                if len(_last_states) > _KEPT:
                    _last_states.popitem(last=False)
        return arrays

    found = analysis.run(study, fit)
    if complete:
        if len(results) >= _KEPT:
            results.clear()
        results[analysis] = found
    return found


def _join(visitor: _Visitor, key: str, experiment: Experiment, coded: Coding, wait: bool) -> Job:
    if key in visitor.cancelled and not visitor.refresh:
        visitor.stopped.add(key)
        raise Pending
    visitor.cancelled.discard(key)
    job = _jobs.watch(key, visitor.name, experiment, coded)
    if wait:
        job.visible.wait(max(0, visitor.deadline - time.monotonic()))
    if job.error:
        raise job.error
    return job


def _show_status(visitor: _Visitor) -> None:
    if visitor.stale or visitor.stopped:
        with st.container(horizontal=True, vertical_alignment="center"):
            outdated = "Out of date: the study has changed since this was computed."
            text.alert(outdated if visitor.stale else "You cancelled this experiment.", "warning")
            st.button("Run it again", type="primary", on_click=lambda: setattr(_visitor(), "refresh", True))
    if visitor.running:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container():  # a fragment's rerun may drop its unsent output, which must not shift the button
                _progress(visitor, time.monotonic())
            # Outside the fragment, whose own reruns would swallow a click.
            st.button("Cancel", on_click=_cancel, help="Anyone else waiting for the same experiment still gets it.")


def _cancel() -> None:
    visitor = _visitor()
    # A run that this click cut short has not listed its jobs yet, so add those that the page last waited for.
    for key in set(visitor.running).union(visitor.by_page.get(visitor.page, ())):
        visitor.cancelled.add(key)
        _jobs.leave(key, visitor.name)
    visitor.refresh = False


@st.fragment(run_every=0.3)
def _progress(visitor: _Visitor, drawn_at: float) -> None:
    jobs, waited = visitor.running, time.monotonic() - drawn_at
    sharper = [drawn for key, drawn in visitor.drawn.items() if jobs[key].preview is not drawn]
    due = (
        any(job.finished.is_set() for job in jobs.values()) or None in sharper or (sharper and waited > _REDRAW_SECONDS)
    )
    if due and waited > 0.1:  # not on the page's own run, which must finish
        st.rerun()
    share = sum(job.share for job in jobs.values()) / len(jobs)
    st.progress(share, f"Computing: {', '.join(sorted({job.title.lower() for job in jobs.values()}))} ({share:.0%})")
