"""Crashes, a full disk and rival writers, all in real processes."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from builders import study_of
from codecurve.experiments.cache import Cache
from codecurve.study.adjudication import decide
from codecurve.study.library import Library
from study.writers import Writer, adjudicate, cache, import_more

# How many whole steps a study or cache shows. A half-written step makes it a fraction, or raises.
STEPS = {
    adjudicate: lambda study: len(study.decisions),
    import_more: lambda study: (len(study.readings) + len(study.sentences) - 3) / 4000,
    cache: lambda _: sum(np.mean(Cache().get(p.stem)["values"] == int(p.stem)) for p in Cache().folder.glob("*.npz")),
}


@pytest.fixture
def library():
    made = Library()
    made.create(study_of([("d", 1, "", "a", "x"), ("d", 1, "", "b", "")]))
    return made


@pytest.mark.parametrize("work", STEPS)
def test_kill_9_loses_no_commit_and_leaves_nothing_half_written(library, work):
    done = 0
    for moment in 0.3, 0.6, 0.8, 0.9:  # as a share of a step, whose writing comes last
        writer = Writer(work, range(done, 10**6))
        writer.next_report()
        began = time.monotonic()
        acknowledged = writer.next_report()
        time.sleep(moment * (time.monotonic() - began))
        writer.kill()
        acknowledged = max([acknowledged, *writer.reports()]) + 1
        found = STEPS[work](library.open("small"))
        assert found in (acknowledged, acknowledged + 1)
        done = int(found)


@pytest.mark.parametrize(("work", "room"), [(adjudicate, 100), (import_more, 60_000), (cache, 60_000)])
def test_a_full_disk_changes_nothing(library, work, room, home):
    (report,) = Writer(work, [0], room).reports()
    assert report == 0 if work is cache else "could not be saved, and the study is as it was" in report
    assert STEPS[work](library.open("small")) == 0
    assert not list(home.rglob("*.draft"))
    assert Writer(work, [0]).reports() == [0]
    assert STEPS[work](library.open("small")) == 1


def test_threads_and_processes_write_and_back_up_at_once(library, tmp_path):
    rivals = [Writer(work, range(6)) for work in (adjudicate, import_more)]

    def use(i):
        time.sleep(i / 8)
        library.edit("small", lambda study: decide(study, 0, "x", False))
        library.back_up("small", tmp_path / f"backup{i}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(use, range(12)))
    assert [rival.reports() for rival in rivals] == [list(range(6))] * 2
    study = library.open("small")
    assert (len(study.decisions), STEPS[import_more](study)) == (18, 6)
    library.restore(tmp_path / "backup8", "copy")
    assert STEPS[import_more](library.open("copy")) % 1 == 0
