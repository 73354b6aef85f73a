"""Experiments in the background. Everyone who asks for the same one shares a single computation."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field

from codecurve.experiments.base import Arrays, Cancelled, Experiment, Progress
from codecurve.experiments.cache import Cache
from codecurve.study.labels import Coding

_AT_ONCE = 4
_FINISHED_KEPT = 6  # so that a result still arrives where the cache cannot be written


@dataclass(eq=False)
class Job:
    title: str
    watchers: set[Hashable] = field(default_factory=set)
    share: float = 0.0
    preview: Arrays | None = None
    result: Arrays | None = None
    error: Exception | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    visible: threading.Event = field(default_factory=threading.Event)  # there is something to draw
    finished: threading.Event = field(default_factory=threading.Event)


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def __contains__(self, key: str) -> bool:
        return key in self._jobs

    def watch(self, key: str, watcher: Hashable, experiment: Experiment, coded: Coding) -> Job:
        """Join the job for `key`, starting it if nobody has."""
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = Job(experiment.title)
                threading.Thread(target=self._run, args=(key, job, experiment, coded), daemon=True).start()
            if job.error:  # it is reported once, and the next request tries again
                del self._jobs[key]
            job.watchers.add(watcher)
            return job

    def leave(self, key: str, watcher: Hashable) -> None:
        """Stop waiting. The job itself stops only when its last watcher has left."""
        with self._lock:
            if job := self._jobs.get(key):
                job.watchers.discard(watcher)
                if not job.watchers and not job.finished.is_set():
                    self._jobs.pop(key).cancelled.set()

    def _run(self, key: str, job: Job, experiment: Experiment, coded: Coding) -> None:
        def report(share: float) -> None:
            job.share = share

        def preview(arrays: Arrays) -> None:
            job.preview = arrays
            job.visible.set()

        try:
            with self._turns:
                if not job.cancelled.is_set():
                    job.result = experiment.run(coded, Progress(report, preview, job.cancelled))
                    Cache().put(key, job.result)
        except Cancelled:
            pass
        except Exception as error:  # raised again for whoever is watching
            job.error = error
        with self._lock:
            job.finished.set()
            job.visible.set()
            for old in [key for key, other in self._jobs.items() if other.finished.is_set()][:-_FINISHED_KEPT]:
                del self._jobs[old]
