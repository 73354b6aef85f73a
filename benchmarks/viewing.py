"""The server's memory as one large study after another is viewed."""

from dataclasses import replace

import psutil

from benchmarks.timing import Rows
from codecurve.basics import memory, paths
from codecurve.simulation import simulate
from codecurve.study.library import Library
from tests.support.driving import Server, chromium, open_page, settle
from tests.support.studies import sized

_STUDIES = 10


def viewing() -> Rows:
    study = simulate(replace(sized(10_000), uncoded=9_900)).study
    for number in range(_STUDIES):
        Library().create(replace(study, name=f"lab-{number}"))
        memory.clear()
    row: dict[str, object] = {"Studies viewed": "GB"}
    with chromium() as browser, Server(paths.home()) as server:
        page = open_page(browser, f"{server.url}/data")
        for number in range(_STUDIES):
            for path in "agreement?", "adjudicate?status=All&", "data?data=Sentences&", "batches?":
                page.goto(f"{server.url}/{path}study=lab-{number}")
                settle(page)
            row[str(number + 1)] = f"{psutil.Process(server.process.pid).memory_info().rss / 1e9:.2f}"
    yield row
