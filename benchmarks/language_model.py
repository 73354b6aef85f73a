"""A language model's run, against the tests' stand-in server."""

import os
import runpy
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.timing import Rows, process
from codecurve import demos
from codecurve.simulation import simulate
from tests.support.studies import sized

_SENTENCES = 500
_PREPARING = """from codecurve.machines import proposal, request
from codecurve.study.library import Library
str(proposal.prepare(Library(), "lab", request.RunRequest(model="m", sentences="all")))"""
_SAVING = """from codecurve.machines import coders, proposal, request
from codecurve.study.library import Library
made = proposal.prepare(Library(), "lab", request.RunRequest(model="m", sentences="all"))
outcomes = {sentence: (sentence % 6,) for sentence in made.study.ids.tolist()}
Library().edit("lab", lambda study: coders.with_answers(study, made.coder, outcomes, "6")[0].closed("run", "Ran"))"""


def side_by_side() -> Rows:
    """Whole commands, where every answer takes 200 ms."""
    demos.library().create(simulate(sized(_SENTENCES)).study)
    with _stand_in() as server:
        server.script = lambda asked: time.sleep(0.2)
        command, alone = ("-m", "codecurve", "llm", "lab", "--model", "m", "--yes"), 0.0
        for name, options in {"1": ("--parallel", 1), "8": ("--parallel", 8), "32, the default": ()}.items():
            server.asked.clear()
            taken = process(*command, "--name", name, *options)[0]
            alone = alone or taken
            yield {
                "Requests at once": name,
                "Requests": len(server.asked),
                "Seconds": f"{taken:.1f}",
                "Times quicker": f"{alone / taken:.1f}",
            }


def million() -> Rows:
    """What a run on a million sentences costs besides its requests."""
    demos.library().create(simulate(replace(sized(10_000), uncoded=9_900)).study)
    steps = {
        "Open the study": "from codecurve.study.library import Library; Library().open('lab')",
        "And say what would be sent": _PREPARING,
        "And save a million answers": _SAVING,
    }
    with _stand_in():
        for step, program in steps.items():
            taken, peak = process("-c", program)
            yield {"From the start of Python": step, "Seconds": f"{taken:.1f}", "GB": f"{peak:.2f}"}


@contextmanager
def _stand_in() -> Iterator[Any]:
    # By its path, since another package may have installed a folder named `tests`.
    module = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "stand_in.py"))
    with (
        module["serving"]() as server,
        mock.patch.dict(os.environ, OPENAI_BASE_URL=server.url, OPENAI_API_KEY=module["KEY"]),
    ):
        yield server
