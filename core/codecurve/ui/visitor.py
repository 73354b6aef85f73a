"""One open tab: what it shows, the experiments that it waits for, and whether it needs drawing again."""

import secrets
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from codecurve.analyses.base import Analysis, Result
from codecurve.basics.errors import NotAllowed
from codecurve.experiments.base import Arrays, Experiment
from codecurve.experiments.jobs import Job, Jobs
from codecurve.machines.run import Run as ModelRun
from codecurve.study.labels import HandLabels
from codecurve.study.library import Library
from codecurve.study.view import Study

# Long enough for a reloaded page to take over its experiments.
GRACE_SECONDS = 4.0
_SHARPER_EVERY_SECONDS = 2.0
_RUNS_OF_DOWNLOADS = 8

_jobs = Jobs()


@dataclass(eq=False)
class PageRun:
    """One drawing of a page."""

    number: int = 0
    library: Library | None = None
    began: float = field(default_factory=time.monotonic)
    study_name: str | None = None
    stamp: object = None  # of the library, from just before the study was opened
    results: dict[Analysis, Result] = field(default_factory=dict)  # those that are complete
    tables: list[pd.DataFrame] = field(default_factory=list)
    files: list[object] = field(default_factory=list)
    waits_for: set[Job] = field(default_factory=set)
    previews: dict[Job, Arrays | None] = field(default_factory=dict)  # None: the first is still to come
    refused: set[Experiment] = field(default_factory=set)  # needed, but cancelled
    follows: ModelRun | None = None  # it shows this one's progress, and has no say in how long that lives
    is_old: bool = False  # it shows a result of the study as it was

    def stamp_now(self) -> object:
        """Changes with the study, and with the list of studies."""
        if self.library is None:
            return None
        names = self.library.names()
        return names, self.study_name in names and self.library.stamp(self.study_name or "")

    def has_news(self) -> bool:
        sharper = [drawn for job, drawn in self.previews.items() if job.preview is not drawn]
        is_time = None in sharper or time.monotonic() - self.began > _SHARPER_EVERY_SECONDS
        ends = [job.finished for job in self.waits_for] + ([self.follows.finished] if self.follows else [])
        return any(end.is_set() for end in ends) or (bool(sharper) and is_time)


@dataclass(eq=False)
class Visitor:
    token: str = field(default_factory=secrets.token_urlsafe)
    study: Study | None = None
    run: PageRun = field(default_factory=PageRun)  # the latest, which may be under way
    shown: PageRun = field(default_factory=PageRun)  # the latest that ended
    files: deque[list[object]] = field(default_factory=lambda: deque(maxlen=_RUNS_OF_DOWNLOADS))
    jobs: dict[str, Job] = field(default_factory=dict)
    cancelled: set[Experiment] = field(default_factory=set)
    wants_redraw: bool = False
    connections: int = 0
    last_seen: float = field(default_factory=time.monotonic)

    @property
    def is_present(self) -> bool:
        return self.connections > 0 or time.monotonic() - self.last_seen < GRACE_SECONDS

    def act(self) -> None:
        """A click's own run will follow. A redraw for the change that it makes would cut its work short."""
        self.run = PageRun(self.run.number)

    def begin(self, library: Library) -> None:
        self.run = PageRun(self.run.number + 1, library)
        self.wants_redraw = False

    def end(self) -> None:
        """Let go of what the page no longer needs."""
        if self.run.study_name != self.shown.study_name:
            self.files.clear()
        self.shown = self.run
        self.last_seen = time.monotonic()
        self.files.append(self.run.files)
        self._leave([job for job in list(self.jobs.values()) if job not in self.run.waits_for])
        self.cancelled &= self.run.refused | {job.experiment for job in self.run.waits_for}

    def join(self, key: str, experiment: Experiment, coded: HandLabels) -> Job:
        self.last_seen = time.monotonic()
        job = self.jobs.get(key)
        if job is None or job.cancelled.is_set():
            job = self.jobs[key] = _jobs.join(key, self, experiment, coded)
        return job

    def cancel(self) -> None:
        jobs = list(self.jobs.values())
        self.cancelled |= {job.experiment for job in jobs}
        self._leave(jobs)
        self.wants_redraw = True

    def cancel_model(self) -> None:
        if self.shown.follows and self.shown.library:
            with suppress(NotAllowed):  # a viewer has no such button
                self.shown.follows.cancel(self.shown.library)

    def resume(self) -> None:
        self.cancelled = set()
        self.wants_redraw = True

    def depart(self) -> None:
        """Streamlit keeps a closed tab's session for minutes, which must not keep its study in memory."""
        if not self.is_present:
            self._leave(list(self.jobs.values()))
            self.files.clear()
            self.study, self.wants_redraw = None, True
            self.run = self.shown = PageRun(self.run.number)

    def _leave(self, jobs: list[Job]) -> None:
        for job in jobs:
            self.jobs.pop(job.key, None)
            _jobs.leave(job, self)
