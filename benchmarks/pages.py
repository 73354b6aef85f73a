"""How long people wait in the browser."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from unittest import mock

from playwright.sync_api import Browser, Page

from benchmarks.timing import Rows, fresh_home
from codecurve.simulation import simulate
from codecurve.study.library import Library
from tests.support.driving import Server, chromium, open_page, settle
from tests.support.studies import sized

# Resolves, with the milliseconds since the last key or click, at the first frame in which `selector` has changed.
_WATCH = """selector => {
    const read = () => [...document.querySelectorAll(selector)].map(e => e.outerHTML).join()
    const before = read()
    let began
    for (const kind of ['keydown', 'click'])
        addEventListener(kind, () => began ??= performance.now(), {capture: true, once: true})
    window.waited = new Promise((done, fail) => {
        setTimeout(fail, 60_000, new Error(`No change in ${selector}`))
        const look = () => read() && read() !== before ? done(performance.now() - began) : requestAnimationFrame(look)
        look()
    })
}"""
_LINES = "g.mark-line.role-mark path"
_COMMANDS = "[data-testid=stCode]"  # the last thing on a page, which names its settings
_CHART = "svg.marks g.role-mark"
# What each page is waited for: its chart, or else its main part.
_PAGES = {
    "Overview": ".cc-grid",
    "Batches": ".cc-headline",
    "Adjudicate": ".cc-card",
    "Agreement": _CHART,
    "Prevalence": _CHART,
    "Compare groups": _CHART,
    "Learning curves": _CHART,
    "Adjudication advantage": _CHART,
    "Plan": _CHART,
    "Auto-code": _CHART,
    "Judge machines": _CHART,
}
_DOTS = "g.mark-symbol.role-mark path"


def wait_for_change(page: Page, selector: str, act: Callable[[], None]) -> float:
    """Seconds from the key or click to the frame that shows its effect, by the browser's own clock."""
    page.evaluate(_WATCH, selector)
    act()
    return page.evaluate("window.waited") / 1000


def slide(page: Page, slider: str, selector: str, key: str = "ArrowRight") -> float:
    return wait_for_change(page, selector, lambda: page.get_by_role("slider", name=slider).press(key))


def follow(deciding: Page, following: Page) -> float:
    """Seconds from a key on one page until another shows a result of the changed study."""
    settle(following)
    fingerprint = following.get_by_text("Data fingerprint").text_content()
    began = time.perf_counter()
    deciding.keyboard.press("y")
    following.wait_for_function("old => !document.body.textContent.includes(old)", arg=fingerprint)
    return time.perf_counter() - began


def go(page: Page, title: str) -> float:
    """Seconds to a page, by way of Data, which has none of the parts that are waited for."""
    links = page.get_by_test_id("stSidebarNav")
    links.get_by_role("link", name="Data", exact=True).click()
    page.locator("input[type=file]").wait_for(state="attached")
    rest(page)
    return wait_for_change(page, _PAGES[title], links.get_by_role("link", name=title, exact=True).click)


def rest(page: Page) -> None:
    settle(page)
    page.wait_for_timeout(400)


def median(page: Page, measure: Callable[[], float]) -> float:
    waits = []
    for _ in range(5):
        rest(page)
        waits.append(measure())
    return statistics.median(waits)


def first_advantage(browser: Browser, server: Server, study: str) -> float:
    """To the provisional table of a study on which nothing has been trained."""
    page = open_page(browser, f"{server.url}/agreement?study={study}")
    rest(page)
    waited = go(page, "Adjudication advantage")
    settle(page)
    page.context.close()
    return waited


def interactions(browser: Browser, server: Server) -> dict[str, float]:
    """The median of five of each, on the study "lab"."""
    page = open_page(browser, f"{server.url}/curves?study=lab")

    def sliding(slider: str, selector: str, key: str = "ArrowRight") -> float:
        return median(page, partial(slide, page, slider, selector, key))

    found = {"First curve after a slider moves": sliding("Repeats", _LINES, "ArrowLeft")}
    found["A cached curve"] = sliding("Repeats", _LINES)
    go(page, "Adjudication advantage")
    found["The discussion-cost slider"] = sliding("Cost of discussing", _DOTS)
    go(page, "Plan")
    found["A cost slider of the plan"] = sliding("Seconds per sentence", _CHART)
    go(page, "Judge machines")
    page.get_by_text("More settings").click()
    keys = cycle(["ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight"])
    found["The slider for epsilon"] = median(page, lambda: slide(page, "Epsilon", _COMMANDS, next(keys)))
    for title in _PAGES:
        go(page, title)
        found[f"To {title}, cached"] = median(page, partial(go, page, title))
    go(page, "Adjudicate")
    decide = partial(page.keyboard.press, "y")
    found["The next question after a decision"] = median(page, partial(wait_for_change, page, ".cc-card", decide))
    found["The same decision, saved"] = median(page, partial(wait_for_change, page, ".cc-headline", decide))
    other = open_page(browser, f"{server.url}/prevalence?study=lab")
    found["Another person's page follows it"] = median(page, partial(follow, page, other))
    other.context.close()
    page.context.close()
    return found


def crowd(browser: Browser, server: Server) -> dict[str, float]:
    """Eight people move a cached slider, each every four seconds or so, while a ninth runs a long experiment."""
    pages = [open_page(browser, f"{server.url}/plan?study=lab") for _ in range(8)]
    for page in pages:
        settle(page)
    busy = open_page(browser, f"{server.url}/advantage?study=lab&shuffles=300&seed=1&folds=true")
    busy.get_by_role("button", name="Cancel").wait_for()
    waits: list[float] = []
    for _ in range(4):
        for page in pages:
            page.evaluate(_WATCH, _CHART)
            page.get_by_role("slider", name="Seconds per sentence").press("ArrowRight")
            time.sleep(0.4)
        waits += [page.evaluate("window.waited") / 1000 for page in pages]
    busy.get_by_role("button", name="Cancel").click(timeout=10_000)  # so it was running throughout
    if "Traceback" in server.log():
        raise RuntimeError(server.log())
    return {"Eight people during an experiment: median": statistics.median(waits), "The same: slowest": max(waits)}


def first_visit(browser: Browser) -> float:
    """From starting the server, with no demo and no compiled solver, until the overview is complete."""
    with fresh_home() as home, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(home.parent)):
        began = time.perf_counter()
        with Server(home) as server:
            page = open_page(browser, server.url)
            page.wait_for_function(
                "document.querySelector('.cc-grid') && !document.body.innerText.includes('computing…')"
            )
            return time.perf_counter() - began


def waits() -> Rows:
    with chromium() as browser, fresh_home() as home:
        found = {"A first visit to the demo": first_visit(browser)}
        browser.contexts[0].close()
        lab = replace(sized(10_000), left_open=40, outlets=("East", "West"), machine=1.0)
        studies = {"lab": lab, "rounds": lab, "folds": replace(lab, rounds=1)}
        for seed, (name, recipe) in enumerate(studies.items()):
            Library(home).create(simulate(replace(recipe, name=name), seed).study)
        with Server(home) as server:
            found |= interactions(browser, server)
            found["A first advantage table"] = first_advantage(browser, server, "rounds")
            found["The same, with no rounds"] = first_advantage(browser, server, "folds")
            found |= crowd(browser, server)
    return ({"Wait": name, "Seconds": f"{taken:.2f}"} for name, taken in found.items())
