"""An hour in a lab meeting."""

import re

import pytest
from playwright.sync_api import expect

import codecurve
from benchmarks.driving import choose, nudge, settle
from browser.labs import LAB, downloaded, downloaded_table, headline, stored
from codecurve.exporting import csv_bytes, long_table
from codecurve.simulation import many_codes, simulate
from codecurve.study.adjudication import decide
from codecurve.study.library import Library


def test_from_a_deep_link_on_a_cold_server_to_a_curves_csv(server, visit, tmp_path):
    (file := tmp_path / "ours.csv").write_bytes(csv_bytes(long_table(simulate(LAB).study)))
    page = visit(f"{server.url}/data?data=Import")
    settle(page)
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Found 750 sentences")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Import files").click()
    expect(page.get_by_text('into "ours"')).to_be_visible()
    settle(page)
    page.get_by_role("link", name="Learning curves").click()
    expect(page.locator(".cc-headline")).to_have_text(codecurve.curve(file).attrs["headline"])
    settle(page)
    nudge(page, "Repeats", "ArrowLeft")
    expect(page.get_by_text("averaged over 9 repeats")).to_be_attached()
    settle(page)
    assert downloaded_table(page)["f1"].tolist() == pytest.approx(codecurve.curve(file, repeats=9)["f1"].tolist())


def test_a_link_reproduces_a_view_in_a_fresh_browser_after_a_restart(serve, visit):
    stored(name="another")
    study, server = stored(), serve()
    page = visit(f"{server.url}/curves")
    for change, written in [
        (lambda: choose(page, "Study", "lab"), "study=lab"),
        (lambda: page.get_by_role("button", name="Use paper 1's settings").click(), "learner=svm"),
        (lambda: nudge(page, "Repeats", "ArrowLeft"), "repeats=9"),
        (lambda: page.get_by_role("radio", name="All together").click(), "together"),
    ]:
        settle(page)
        change()
        expect(page).to_have_url(re.compile(written))
    expected = codecurve.curve(study, learner="svm", repeats=9, paper_filter=True)
    expect(page.locator(".cc-headline")).to_have_text(expected.attrs["headline"])
    address = page.url.removeprefix(server.url)
    page.close()
    server.stop()

    again = visit(serve().url + address)
    assert headline(again) == expected.attrs["headline"]
    expect(again.get_by_role("radio", name="All together")).to_be_checked()
    assert downloaded_table(again)["f1"].tolist() == pytest.approx(expected["f1"].tolist())
    assert b"<svg" in downloaded(again, "SVG")
    assert downloaded(again, "PNG").startswith(b"\x89PNG")

    again.get_by_role("link", name="Plan").click()
    expect(again.locator(".cc-headline")).to_have_text(codecurve.plan(study, learner="svm").attrs["headline"])
    expect(again).to_have_url(re.compile("study=lab"))


def test_a_link_to_what_is_gone_says_so(server, visit):
    stored()
    page = visit(f"{server.url}/agreement?study=deleted")
    expect(page.get_by_role("alert")).to_contain_text('There is no study "deleted" any more')
    expect(page.locator(".cc-headline")).to_have_count(0)
    page.goto(f"{server.url}/prevalence?study=lab&rounds=99&by=outlet")
    expect(page.locator(".cc-warning")).to_contain_text('Rounds: "99"; Compare by: "outlet"')


def test_the_overview_fills_in_leads_to_each_view_and_marks_what_is_out_of_date(server, visit):
    study = stored()
    page = visit(f"{server.url}/?study=lab")
    expect(page.locator(".cc-grid tbody tr")).to_have_count(3)
    expect(page.get_by_text("computing…")).to_have_count(0)
    expect(page.get_by_text("Simulated data", exact=True).first).to_be_visible()
    assert downloaded_table(page)["f1"].tolist() == pytest.approx(codecurve.overview(study)["f1"].tolist())
    page.locator(".cc-grid tbody tr").nth(1).get_by_role("link").nth(4).click()
    expect(page).to_have_url(re.compile(r"curves.*codes=Code\+2"))
    before = headline(page)

    Library().edit(
        "lab",
        lambda study: decide(
            study, 300, "Code 1", "Code 1" not in study.decisions.set_index("sentence")["codes"][300], seen=10**6
        ),
    )
    page.reload()
    expect(page.get_by_text("Out of date")).to_be_visible()
    assert headline(page) == before
    expect(page.get_by_role("button", name="Download CSV")).to_be_disabled()
    page.get_by_role("button", name="Run it again").click()
    expect(page.get_by_text("Out of date")).to_have_count(0)
    settle(page)
    assert downloaded_table(page)["f1"].tolist() == pytest.approx(codecurve.curve("lab")["f1"].tolist())


def test_one_persons_cancel_does_not_stop_anothers(server, visit):
    stored(documents=120, sentences=300)  # long enough to outlast the test
    one, other = (visit(f"{server.url}/advantage?study=lab&shuffles=300") for _ in range(2))
    expect(other.get_by_role("button", name="Cancel")).to_be_visible()
    one.get_by_role("button", name="Cancel").click()
    expect(one.get_by_text("You cancelled")).to_be_visible()

    def share_done():
        return int(re.search(r"(\d+)%", other.get_by_text("Computing:").inner_text())[1])

    # A stopped job would still finish the units that it had begun, which are a percent or two.
    goal = share_done() + 5
    while share_done() < goal:
        other.wait_for_timeout(200)
    expect(other.get_by_text("You cancelled")).to_have_count(0)


def test_two_people_adjudicate_the_same_sentence(server, visit):
    study = stored()
    one, other = (visit(f"{server.url}/adjudicate?study=lab") for _ in range(2))
    start = int(headline(one).split()[0])
    sentence = one.locator("mark").inner_text()
    expect(other.locator("mark")).to_have_text(sentence)

    one.get_by_placeholder("Note (optional)").fill("clear case")
    one.get_by_role("button", name="Yes").click()
    expect(one.locator(".cc-headline").first).to_contain_text(f"{start - 1} of")
    settle(other)
    other.keyboard.press("n")
    expect(other.get_by_role("alert")).to_contain_text("Someone else decided this sentence first")
    expect(other.locator(".cc-choices")).to_contain_text("Decided: Yes")
    made = Library().open("lab").decisions[len(study.decisions) :]
    assert made["note"].tolist() == ["clear case"]
    assert made["codes"].tolist() == made["decides"].tolist()

    settle(one)
    one.get_by_role("button", name="Back").click()
    expect(one.get_by_text("Note: clear case")).to_be_visible()
    one.get_by_role("button", name="Undo my last decision").click()
    expect(one.locator(".cc-headline").first).to_contain_text(f"{start} of")
    expect(one.locator("mark")).to_have_text(sentence)
    assert codecurve.agreement("lab").equals(codecurve.agreement(study))


@pytest.mark.parametrize(
    ("view", "query"), [("Per+round", "round=1"), ("Per+pair+of+coders", r"between=Coder\+A&between=Coder\+B")]
)
def test_a_cell_of_the_heat_map_opens_its_disagreements(server, visit, view, query):
    stored()
    page = visit(f"{server.url}/agreement?study=lab&agreement={view}")
    settle(page)
    page.locator("g.mark-rect.role-mark path").first.click(force=True)
    expect(page.get_by_text("Does Code 1 apply?")).to_be_visible()
    expect(page).to_have_url(re.compile(f"adjudicate.*{query}"))


def test_a_tooltip_names_the_cell_under_it_in_a_chart_that_is_scaled_to_fit(server, visit):
    stored(codes=many_codes(50))
    page = visit(f"{server.url}/prevalence?study=lab&prevalence=Codes+together")
    settle(page)
    page.locator("g.mark-rect.role-mark path").nth(48).hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(re.compile(r"Code 1\D+Code 50"))
