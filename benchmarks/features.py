"""Every feature, through every interface, on simulated studies of several shapes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import codecurve
from benchmarks.timing import Rows, fresh_home, process, seconds
from codecurve import demos, importing
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.coding.workbooks import workbooks
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.simulation import simulate
from codecurve.study.batches import batches
from tests.support.driving import Server, chromium, open_page, settle
from tests.support.studies import sized

# In this order, each finding in the cache the experiments of those before it, as in a lab meeting.
PAGES = {
    "agreement": "agreement?",
    "prevalence": "prevalence?",
    "curve": "curves?",
    "forecast": "curves?curve_table=Forecast&",
    "advantage": "advantage?",
    "plan": "plan?goal=Classifier&",
    "autocode": "autocode?",
    "estimate": "prevalence?prevalence=Whole+corpus&",
    "compare": "compare?",
    "judge": "judge?",
    "overview": "?",
}
_COUNTING = "agreement", "prevalence"
_PATIENCE_MS = 3_600_000
_DRAWN = 200
Times = dict[str, float]


@dataclass(frozen=True)
class Case:
    sentences: int = 10_000
    documents: bool = True
    codes: int = 6
    learner: str = "recommended"

    def __str__(self) -> str:
        parts = [f"{self.sentences:,}"]
        if not self.documents:
            parts.append("no documents")
        if self.codes != Case.codes:
            parts.append(f"{self.codes} codes")
        if self.learner != Case.learner:
            parts.append(f"`{self.learner}`")
        return ", ".join(parts)


_VARIED = {
    "sentences": (1000, 10_000, 100_000),
    "documents": (True, False),
    "codes": (6, 60),
    "learner": ("recommended", "svm", "nb"),
}


def features(everything: bool = False) -> Rows:
    """The usual case through each interface, and then one change at a time by command. Or else every combination."""
    interfaces = by_python, by_page, by_command
    if everything:
        runs = list(product((Case(*values) for values in product(*_VARIED.values())), interfaces))  # type: ignore[arg-type]
    else:
        changed = (replace(Case(), **{name: value}) for name, values in _VARIED.items() for value in values)  # type: ignore[arg-type]
        runs = [(Case(), interface) for interface in interfaces]
        runs += [(case, by_command) for case in changed if case != Case()]
    for case, interface in runs:
        with fresh_home() as home:
            demos.library()
            study = simulate(replace(sized(case.sentences, case.codes, case.documents), outlets=("East", "West"))).study
            (file := home.parent / "lab.csv").write_bytes(csv_bytes(long_table(study)))
            found = {"GB": None} | interface(file, case.learner)
        cells = {name: "" if value is None else f"{value:.{1 if value >= 1 else 2}f}" for name, value in found.items()}
        yield {"Sentences": case, "By": interface.__name__[3:], **cells}


def _settings(feature: str, learner: str) -> dict[str, str]:
    if feature in _COUNTING:
        return {}
    return {"learner": learner, "by": "outlet"} if feature == "compare" else {"learner": learner}


def by_python(file: Path, learner: str) -> Times:
    codecurve.curve("demo-editorials", learner=learner, repeats=1)  # loads the solver

    def deal() -> bytes:
        study = demos.library().edit("lab", lambda now: draw(now, DrawRequest(sentences=_DRAWN)))
        return workbooks(study, batches(study)[-1])

    works: dict[str, Callable[[], object]] = {
        "import": lambda: importing.add(demos.library(), "lab", importing.open_paths([file], {}), {}, None),
        **{name: partial(getattr(codecurve, name), "lab", **_settings(name, learner)) for name in PAGES},
        "report": lambda: codecurve.report("lab", file.with_suffix(".html"), learner=learner),
        "export": lambda: csv_bytes(long_table(codecurve.open_study("lab"))),
        "draw": deal,
    }
    return {name: seconds(work) for name, work in works.items()}


def by_command(file: Path, learner: str) -> Times:
    options: dict[str, list[object]] = {
        "import": [file],
        **{name: [f"--{key}={value}" for key, value in _settings(name, learner).items()] for name in PAGES},
        "report": ["--learner", learner, "-o", file.with_suffix(".html")],
        "export": [],
        "draw": ["--sentences", _DRAWN, "-o", file.with_suffix(".zip")],
    }
    found = {name: process("-m", "codecurve", name, "lab", *rest) for name, rest in options.items()}
    return {name: taken for name, (taken, _) in found.items()} | {"GB": max(peak for _, peak in found.values())}


def by_page(file: Path, learner: str) -> Times:
    """From opening a link until the page is complete, which includes loading the app in the browser."""
    with Server(file.parent / "home") as server, chromium() as browser:
        page = open_page(browser, f"{server.url}/data")
        page.set_default_timeout(_PATIENCE_MS)

        def visit(view: str) -> None:
            page.goto(f"{server.url}/{view}study=lab&learner={learner}")
            settle(page)

        def upload() -> None:
            page.locator("input[type=file]").set_input_files(file)
            page.get_by_text("Found ").wait_for()
            settle(page)
            page.get_by_role("button", name="Import files").click()
            page.get_by_text('into "lab"').wait_for()

        def download(button: str) -> None:
            with page.expect_download() as started:
                page.get_by_role("link", name=button).click()
            started.value.path()

        def deal() -> None:
            page.get_by_role("button", name="Draw the batch").click()
            download("Download the workbooks")

        settle(page)
        found = {"import": seconds(upload)} | {name: seconds(partial(visit, view)) for name, view in PAGES.items()}
        found["report"] = seconds(partial(download, "Download the report"))
        visit("data?data=Export&")
        found["export"] = seconds(partial(download, "Readings as CSV"))
        visit(f"batches?unit=Sentences&size={_DRAWN}&")
        return found | {"draw": seconds(deal)}
