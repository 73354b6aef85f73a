"""Open pages follow the study, and experiments follow the pages."""

import re
from dataclasses import replace

import psutil
import pytest
from playwright.sync_api import expect

import codecurve
from browser.labs import LAB, downloaded_table, headline, pick, stored
from codecurve.simulation import many_codes, simulate
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.library import Library
from tests.support.driving import settle

LONG = {"documents": 120, "sentences": 120}  # its experiments outlast a test
# Keeps all that the pulse has said, and every place that a slider has had meanwhile.
WITNESS = """() => {
    window.said = new Set(), window.places = new Set();
    new MutationObserver(() => {
        said.add(document.querySelector(".cc-pulse")?.innerText.split("\\n")[0]);
        places.add(document.querySelector('[data-testid="stSlider"]')?.getBoundingClientRect().top);
    }).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


def change_a_label():
    def flip(study):
        return decide(study, 300, "Code 1", "Code 1" not in study.decisions.set_index("sentence")["codes"][300])

    Library().edit("lab", flip)


def share_done(page):
    return page.get_by_role("progressbar").evaluate("bar => bar.value")


def wait_until_idle(server):
    """An experiment that went on would keep the server's cores busy for many minutes."""
    process = psutil.Process(server.process.pid)
    assert any(process.cpu_percent(1) < 8 for _ in range(60))


def test_a_finished_page_marks_its_result_as_old_and_recomputes_unasked(server, visit):
    stored(seed=11)
    page = visit(f"{server.url}/advantage?study=lab")
    settle(page)
    before = downloaded_table(page)
    page.evaluate(WITNESS)
    change_a_label()
    page.wait_for_function("said.has('Out of date: the study has changed.')")
    settle(page)
    after = downloaded_table(page)["net_advantage"].tolist()
    assert after == pytest.approx(codecurve.advantage("lab")["net_advantage"].tolist())
    assert (before["net_advantage"] != after).any()
    assert page.evaluate("places.size") == 1


def test_an_edit_during_an_experiment_gives_the_edited_studys_result(server, visit):
    stored(seed=12)
    editing_too = visit(f"{server.url}/adjudicate?study=lab")
    left = int(headline(editing_too).split()[0])
    watching = visit(f"{server.url}/advantage?study=lab&shuffles=300")
    watching.wait_for_function("document.querySelector('progress:not([hidden])')")
    editing_too.keyboard.type("yy")
    expect(editing_too.locator(".cc-headline")).to_contain_text(f"{left - 2} of")
    expected = codecurve.agreement("lab").attrs["fingerprint"]
    expect(watching.get_by_text(f"Data fingerprint {expected}")).to_be_attached()
    settle(watching)
    found = codecurve.advantage("lab", repeats=300)["net_advantage"].tolist()
    assert downloaded_table(watching)["net_advantage"].tolist() == pytest.approx(found)


def test_a_page_follows_new_names_and_another_study_under_the_old_name(server, visit):
    stored()
    page = visit(f"{server.url}/agreement?study=lab&coders=Coder+A&coders=Coder+B")
    before = headline(page)
    Library().edit("lab", lambda study: editing.rename_coder(study, "Coder A", "Ann"))
    expect(page).to_have_url(re.compile(r"coders=Ann&coders=Coder\+B"))
    assert headline(page) == before

    page.get_by_role("link", name="Learning curves").click()
    settle(page)
    Library().edit("lab", lambda study: editing.rename_code(study, "Code 1", "Fairness"))
    page.get_by_role("button", name="More settings").click()
    expect(page.locator("svg.marks")).to_contain_text("Fairness")
    pick(page, "Codes to draw", "Fairness")
    expect(page.locator("svg.marks")).not_to_contain_text("Code 2")

    Library().delete("lab")
    Library().create(other := simulate(replace(LAB, codes=many_codes(2)), seed=5).study)
    expect(page.get_by_text('Coders: "Ann" no longer exists')).to_be_visible()
    expected = codecurve.curve(other, coders=["Coder B"])
    expect(page.locator(".cc-headline")).to_have_text(expected.attrs["headline"])


def test_an_experiment_goes_on_while_anyone_waits_and_then_stops(server, visit):
    stored(**LONG)
    one, other = (visit(f"{server.url}/advantage?study=lab&shuffles=300") for _ in range(2))
    expect(other.get_by_role("button", name="Cancel")).to_be_visible()
    one.get_by_role("button", name="Cancel").click()
    expect(one.get_by_text("You cancelled")).to_be_visible()

    other.evaluate(WITNESS)
    goal = share_done(other) + 0.02  # a stopped job would still finish the units that it had begun
    other.wait_for_function(f"document.querySelector('progress').value > {goal}")
    assert all(words.startswith("Computing") for words in other.evaluate("[...said]"))

    other.reload()
    other.get_by_role("button", name="Cancel").click()
    wait_until_idle(server)
    one.get_by_role("button", name="Start it again").click()
    expect(one.get_by_role("progressbar")).to_be_visible()
    one.close()
    wait_until_idle(server)
