import threading
import time
from dataclasses import dataclass, field

import numpy as np
import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.experiments.base import Experiment
from codecurve.experiments.cache import Cache
from codecurve.experiments.jobs import Jobs

PATIENCE = 60


@dataclass(eq=False)
class Tab:
    is_present: bool = True


@dataclass(frozen=True, kw_only=True)
class Held(Experiment):
    """Each of its units waits a moment, until it is released."""

    title = "Held"
    learner: str = ""
    language: str = ""
    c: float = 0
    seed: int = 0
    units: int = 5000
    fails: bool = False
    release: threading.Event = field(default_factory=threading.Event)
    done: list = field(default_factory=list)

    def run(self, coded, progress):
        list(progress.each([lambda: self.done.append(self.release.wait(0.05))] * self.units))
        if self.fails:
            raise CodecurveError("It failed.")
        return {"done": np.ones(1)}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("how", ["cancel", "close"])
@pytest.mark.parametrize("leaving", [1, 2])
def test_owners_share_one_job_which_stops_only_when_all_have_gone(how, leaving):
    jobs, held, tabs = Jobs(), Held(), [Tab(), Tab()]
    job = jobs.join("key", tabs[0], held, None)
    assert jobs.join("key", tabs[1], held, None) is job
    for tab in tabs[:leaving]:
        if how == "cancel":
            jobs.leave(job, tab)
        else:
            tab.is_present = False
    held.release.set()
    assert job.finished.wait(PATIENCE)
    outcome = job.result is not None, len(held.done) == held.units, Cache().get("key") is not None
    assert outcome == (leaving == 1,) * 3
    assert job.error is None


def test_a_short_job_passes_long_ones_which_say_when_they_are_queued():
    jobs, tab, long = Jobs(), Tab(), [Held() for _ in range(5)]
    running = [jobs.join(str(i), tab, held, None) for i, held in enumerate(long)]
    until(lambda: sum(job.is_queued for job in running) >= 3)

    assert jobs.join("short", tab, Held(units=10), None).finished.wait(PATIENCE)
    assert not any(job.finished.is_set() for job in running)
    for held in long:
        held.release.set()
    assert all(job.finished.wait(PATIENCE) and job.result for job in running)


def test_a_queued_job_stops_too_when_its_owner_has_gone():
    jobs, tab = Jobs(), Tab()
    running = [jobs.join(str(i), tab, Held(), None) for i in range(4)]
    until(lambda: any(job.is_queued for job in running))
    tab.is_present = False
    assert all(job.finished.wait(PATIENCE) and job.result is None for job in running)


def test_a_failed_job_is_reported_and_then_tried_again():
    jobs, tab = Jobs(), Tab()
    failed = jobs.join("key", tab, Held(units=1, fails=True), None)
    assert failed.finished.wait(PATIENCE)
    assert str(failed.error) == "It failed."
    again = jobs.join("key", tab, Held(units=1), None)
    assert again.finished.wait(PATIENCE)
    assert again.result
