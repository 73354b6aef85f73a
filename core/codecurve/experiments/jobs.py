"""Experiments in the background. Everyone who asks for the same one shares it, and it stops when nobody waits.

Jobs take turns between their units of work. Those that are nearest their end go first.
"""

import heapq
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from codecurve.experiments.base import Arrays, Cancelled, Experiment, Progress
from codecurve.experiments.cache import Cache
from codecurve.experiments.waiting import TimedStep
from codecurve.study.labels import HandLabels

_AT_ONCE = 2  # each uses every core
_PAUSE_SECONDS = 0.1
_LEAST_SHARE = 0.05  # what a job is taken to have done, until it says more


class Owner(Protocol):
    @property
    def is_present(self) -> bool: ...


@dataclass(eq=False)
class Job:
    key: str
    experiment: Experiment
    owners: set[Owner] = field(default_factory=set)
    share: float = 0.0
    preparing: TimedStep = field(default_factory=TimedStep)
    is_queued: bool = False
    started: float = field(default_factory=time.monotonic)  # moved on by the time that it spends queued
    preview: Arrays | None = None
    result: Arrays | None = None
    error: Exception | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    visible: threading.Event = field(default_factory=threading.Event)  # there is something to draw
    finished: threading.Event = field(default_factory=threading.Event)

    def seconds_left(self) -> float:
        return (time.monotonic() - self.started) * (1 - self.share) / max(self.share, _LEAST_SHARE)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def join(self, key: str, owner: Owner, experiment: Experiment, coded: HandLabels) -> Job:
        """Wait for the job with this key, starting it if nobody has."""
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = Job(key, experiment)
                threading.Thread(target=self._run, args=(job, coded), daemon=True).start()
            job.owners.add(owner)
            return job

    def leave(self, job: Job, owner: Owner) -> None:
        with self._lock:
            job.owners.discard(owner)
            self._stop_if_unwanted(job)

    def _stop_if_unwanted(self, job: Job) -> None:
        if self._jobs.get(job.key) is job and not any(owner.is_present for owner in job.owners):
            self._jobs.pop(job.key).cancelled.set()

    def _wait_for_turn(self, job: Job) -> None:
        while True:
            with self._lock:
                self._stop_if_unwanted(job)
                first = heapq.nsmallest(_AT_ONCE, self._jobs.values(), key=Job.seconds_left)
                job.is_queued = job not in first and not job.cancelled.is_set()
            if not job.is_queued:
                return
            paused = time.monotonic()
            job.cancelled.wait(_PAUSE_SECONDS)
            job.started += time.monotonic() - paused

    def _run(self, job: Job, coded: HandLabels) -> None:
        def report(share: float) -> None:
            job.share = share

        def preview(arrays: Arrays) -> None:
            job.preview = arrays
            job.visible.set()

        try:
            # The same job may have ended just before this one was asked for.
            if (result := Cache().get(job.key)) is None:
                wait = partial(self._wait_for_turn, job)
                progress = Progress(report, preview, job.cancelled, wait, preparing=job.preparing.move_to)
                result = job.experiment.run(coded, progress)
                Cache().put(job.key, result)
            job.result = result
        except Cancelled:
            pass
        except Exception as error:  # raised again for whoever is waiting
            job.error = error
        with self._lock:
            if self._jobs.get(job.key) is job:
                del self._jobs[job.key]
            job.owners.clear()
        job.finished.set()
        job.visible.set()
