"""How long it takes to judge three machine coders and the classifier, through each interface."""

from functools import partial

import numpy as np
import pandas as pd

import codecurve
from benchmarks.timing import Rows, fresh_home, process, seconds
from codecurve import demos
from codecurve.simulation import simulate
from codecurve.study.record import IMPORT
from codecurve.study.terms import MACHINE, cells_of, table
from codecurve.study.view import Study
from codecurve.study.writing import with_coders, with_readings
from tests.support.driving import Server, chromium, open_page, settle
from tests.support.studies import sized

_ERRORS = {"good": 0.01, "fair": 0.03, "poor": 0.1}


def judging() -> Rows:
    for sentences, codes in (1000, 6), (10_000, 6), (10_000, 60), (100_000, 6):
        with fresh_home() as home:
            demos.library().create(_with_machines(sentences, codes))
            codecurve.autocode("lab", table="quality")  # the classifier's time is Auto-code's
            times = {
                "Python": seconds(partial(codecurve.judge, "lab")),
                "Command": process("-m", "codecurve", "judge", "lab")[0],
            }
            with Server(home) as server, chromium() as browser:
                settle(page := open_page(browser, f"{server.url}/agreement?study=lab"))
                page.get_by_role("link", name="Judge machines").click()
                times["Page"] = seconds(partial(settle, page))
                page.get_by_text("More settings").click()
                settle(page)
                page.get_by_role("slider").first.press("ArrowRight")
                times["Slider"] = seconds(partial(settle, page))
        yield {"Sentences": f"{sentences:,}", "Codes": codes} | {name: f"{own:.2f}" for name, own in times.items()}


def _with_machines(sentences: int, codes: int) -> Study:
    made, random = simulate(sized(sentences, codes, True)), np.random.default_rng(0)
    study = with_coders(made.study, pd.DataFrame({"coder": list(_ERRORS), "kind": MACHINE}))
    for name, errors in _ERRORS.items():
        cells = cells_of((made.truth == 1) ^ (random.random(made.truth.shape) < errors), study.codes)
        study = with_readings(study, table("readings", {"sentence": cells.index, "coder": name, "codes": cells}))
    return study.closed(IMPORT, "Simulated machines")
