"""How long people wait in the browser."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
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
    window.waited = new Promise(done => {
        const look = () => read() && read() !== before ? done(performance.now() - began) : requestAnimationFrame(look)
        look()
    })
}"""
_LINES = "g.mark-line.role-mark path"
_PICTURE = "svg.marks g.role-mark, .cc-grid, .cc-sentence"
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


def interactions(browser: Browser, server: Server) -> dict[str, float]:
    """The median of five of each, on the study "lab"."""
    page = open_page(browser, f"{server.url}/curves?study=lab")

    def median(measure: Callable[[int], float]) -> float:
        waits = []
        for turn in range(5):
            settle(page)
            page.wait_for_timeout(400)
            waits.append(measure(turn))
        return statistics.median(waits)

    def go(title: str) -> float:
        return wait_for_change(page, _PICTURE, page.get_by_role("link", name=title, exact=True).click)

    found = {"First curve after a slider moves": median(lambda _: slide(page, "Repeats", _LINES, "ArrowLeft"))}
    found["A cached curve"] = median(lambda _: slide(page, "Repeats", _LINES))
    go("Adjudication advantage")
    found["The discussion-cost slider"] = median(lambda _: slide(page, "Cost of discussing", _DOTS))
    go("Plan")
    found["A cost slider of the plan"] = median(lambda _: slide(page, "Seconds per sentence", ".cc-headline"))
    titles = ["Agreement", "Prevalence", "Auto-code", "Learning curves", "Overview"]
    median(lambda turn: go(titles[turn]))
    found["A change of page"] = median(lambda turn: go(titles[turn]))
    go("Adjudicate")
    found["The next sentence after a decision"] = median(
        lambda _: wait_for_change(page, ".cc-card", lambda: page.keyboard.press("y"))
    )
    found["The same decision, saved"] = median(
        lambda _: wait_for_change(page, ".cc-headline", lambda: page.keyboard.press("y"))
    )
    other = open_page(browser, f"{server.url}/prevalence?study=lab")
    found["Another person's page follows it"] = median(lambda _: follow(page, other))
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
            page.evaluate(_WATCH, ".cc-headline")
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
        Library(home).create(simulate(replace(sized(10_000), left_open=40)).study)
        with Server(home) as server:
            found |= interactions(browser, server) | crowd(browser, server)
    return ({"Wait": name, "Seconds": f"{taken:.2f}"} for name, taken in found.items())
