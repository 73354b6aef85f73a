"""A small stored study, and ways to run a model on it."""

import time

import codecurve
from builders import study_of
from codecurve.machines import run
from codecurve.machines.proposal import prepare
from codecurve.machines.request import RunRequest
from codecurve.study.counted import machine_labels
from codecurve.study.library import Library

BOOK = {"code": ["Cost", "Safety"], "definition": ["About money.", "About harm."]}


def text(number):
    return f"Sentence {number} is on {['Cost', 'Safety', 'nothing'][number % 3]}."


def stored(coded=6, uncoded=3, twice=(), name="lab", codebook=BOOK):
    """In documents of three. Sentences name Cost, Safety and nothing in turn."""
    rows = [
        (f"d{number // 3}", text(number), "1", coder, ["Cost", "Safety", ""][number % 3] * bool(coder))
        for number in range(coded + uncoded)
        for coder in ([""] if number >= coded else ["a", "b"] if number in twice else ["a"])
    ]
    Library().create(study := study_of(rows, name, codebook))
    return study


def coded_by(model="m", study="lab", **settings):
    return codecurve.llm(study, model=model, yes=True, **settings)


def started(study="lab", **settings):
    return run.start(prepare(Library(), study, RunRequest(**{"model": "m"} | settings)))


def ended(running):
    assert running.finished.wait(60)
    return running.receipt


def labels(coder="m", study="lab"):
    return machine_labels(Library().open(study), coder).tolist()


def truth(read, of=None):
    return [[[1, 0], [0, 1], [0, 0]][number % 3] if number < read else [-1, -1] for number in range(of or read)]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
