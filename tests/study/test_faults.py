"""Crashes, a full disk and rival writers, all in real processes."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from builders import study_of
from codecurve.experiments.cache import Cache
from codecurve.study.adjudication import decide
from codecurve.study.library import Library

PRELUDE = """
import itertools, resource, sys, numpy as np
from pathlib import Path
from codecurve import importing
from codecurve.experiments.cache import Cache
from codecurve.study.adjudication import decide
from codecurve.study.library import Library

def adjudicate(i):
    Library().edit("small", lambda study: decide(study, 0, "x", True, note=str(i)))

def import_more(i):
    path = Path(sys.argv[1]) / "more.csv"
    path.write_text("document,sentence,coder,codes\\n" + "".join(f"new{i},{n},a,x\\n" for n in range(2000)))
    importing.add(Library(), "small", importing.open_paths([path], {}), {}, "none")

def cache(i):
    Cache().put(str(i), {"values": np.full(2_000_000, i)})
"""
# How many whole steps a study or cache shows. A half-written step makes it a fraction, or raises.
STEPS = {
    "adjudicate": lambda study: len(study.decisions),
    "import_more": lambda study: (len(study.readings) + len(study.sentences) - 3) / 4000,
    "cache": lambda _: sum(np.mean(Cache().get(p.stem)["values"] == int(p.stem)) for p in Cache().folder.glob("*.npz")),
}


@pytest.fixture
def library():
    made = Library()
    made.create(study_of([("d", 1, "", "a", "x"), ("d", 1, "", "b", "")]))
    return made


def start(code, tmp_path):
    command = [sys.executable, "-c", PRELUDE + code, tmp_path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("work", STEPS)
def test_kill_9_loses_no_commit_and_leaves_nothing_half_written(library, work, tmp_path):
    done = 0
    for moment in 0.3, 0.6, 0.8, 0.9:  # as a share of a step, whose writing comes last
        with start(f"for i in itertools.count({done}): {work}(i); print(i, flush=True)", tmp_path) as process:
            process.stdout.readline()
            began = time.monotonic()
            acknowledged = int(process.stdout.readline())
            time.sleep(moment * (time.monotonic() - began))
            process.kill()
            acknowledged = max([acknowledged, *map(int, process.stdout)]) + 1
        found = STEPS[work](library.open("small"))
        assert found in (acknowledged, acknowledged + 1)
        done = int(found)


@pytest.mark.parametrize(("work", "room"), [("adjudicate", 100), ("import_more", 60_000), ("cache", 60_000)])
def test_a_full_disk_changes_nothing(library, work, room, tmp_path, home):
    # A limit on file size makes writes fail partway, as a full disk does.
    _, errors = start(f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); {work}(0)", tmp_path).communicate()
    assert errors == "" if work == "cache" else "could not be saved, and the study is as it was" in errors
    assert STEPS[work](library.open("small")) == 0
    assert not list(home.rglob("*.draft"))
    start(f"{work}(0)", tmp_path).communicate()
    assert STEPS[work](library.open("small")) == 1


def test_threads_and_processes_write_and_back_up_at_once(library, tmp_path):
    rivals = [start(f"for i in range(6): {work}(i)", tmp_path) for work in ("adjudicate", "import_more")]

    def use(i):
        time.sleep(i / 8)
        library.edit("small", lambda study: decide(study, 0, "x", False))
        library.back_up("small", tmp_path / f"backup{i}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(use, range(12)))
    assert [rival.communicate()[1] for rival in rivals] == ["", ""]
    study = library.open("small")
    assert (len(study.decisions), STEPS["import_more"](study)) == (18, 6)
    library.restore(tmp_path / "backup8", "copy")
    assert STEPS["import_more"](library.open("copy")) % 1 == 0
