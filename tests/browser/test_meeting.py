"""An hour in a lab meeting."""

import io
import re
import shlex
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

import codecurve
from browser.labs import LAB, downloaded, downloaded_table, headline, see, stored
from builders import tones
from codecurve.cli import app
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.simulation import many_codes, simulate
from codecurve.study.editing import rename_code
from codecurve.study.library import Library
from tests.support.driving import choose, nudge, settle


def test_from_a_deep_link_on_a_cold_server_to_a_curves_csv(serve, visit, tmp_path):
    server = serve(makes_demos=True)
    (file := tmp_path / "ours.csv").write_bytes(csv_bytes(long_table(simulate(LAB).study)))
    page = visit(f"{server.url}/data?data=Import")
    settle(page)
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("codes, 750 sentences")).to_be_visible()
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
    server.stop()

    serve(port=server.port)
    again = visit(page.url)
    assert headline(again) == expected.attrs["headline"]
    expect(again.get_by_role("radio", name="All together")).to_be_checked()
    assert downloaded_table(again)["f1"].tolist() == pytest.approx(expected["f1"].tolist())
    assert b"<svg" in downloaded(again, "SVG")
    assert downloaded(again, "PNG").startswith(b"\x89PNG")

    again.get_by_role("link", name="Plan").click()
    expect(again.locator(".cc-headline")).to_have_text(codecurve.plan(study, margin=2, learner="svm").attrs["headline"])
    expect(again).to_have_url(re.compile("study=lab"))

    # The page that was open throughout goes on following the study.
    Library().edit("lab", lambda now: rename_code(now, "Code 1", "Fairness"))
    expect(page.locator("svg.marks")).to_contain_text("Fairness")


def test_a_link_to_what_is_gone_says_so(server, visit):
    stored()
    page = visit(f"{server.url}/agreement?study=deleted")
    expect(page.get_by_role("alert")).to_contain_text('There is no study "deleted" any more')
    expect(page.locator(".cc-headline")).to_have_count(0)
    page.goto(f"{server.url}/prevalence?study=lab&rounds=99&by=outlet")
    expect(page.locator(".cc-warning")).to_contain_text(['Rounds: "99"', 'Compare by: "outlet"'])


def test_the_overview_fills_in_and_leads_to_each_view(server, visit):
    study = stored()
    page = visit(f"{server.url}/?study=lab")
    expect(page.locator(".cc-grid tbody tr")).to_have_count(3)
    expect(page.get_by_text("computing…")).to_have_count(0)
    expect(page.get_by_text("Simulated data", exact=True).first).to_be_visible()
    assert downloaded_table(page)["f1"].tolist() == pytest.approx(codecurve.overview(study)["f1"].tolist())
    page.locator(".cc-grid tbody tr").nth(1).get_by_role("link").nth(5).click()
    expect(page).to_have_url(re.compile(r"curves.*codes=Code\+2"))
    assert headline(page) == codecurve.curve(study).attrs["headline"]


def test_the_command_that_a_page_shows_gives_the_table_that_it_shows(server, visit):
    stored()
    page = visit(f"{server.url}/curves?study=lab&curve_table=Enough+documents")
    settle(page)
    commands = page.locator("code").all_text_contents()
    (command,) = [command for command in commands if command.startswith("codecurve curve")]
    printed = CliRunner().invoke(app, shlex.split(command)[1:]).stdout_bytes
    assert pd.read_csv(io.BytesIO(printed)).equals(downloaded_table(page))
    assert "--table summary" in command


@pytest.mark.parametrize(
    ("view", "query"),
    [
        ("Per+round", "round=1"),
        ("Per+pair+of+coders", r"between=Coder\+A&between=Coder\+B"),
        ("Per+attribute", "attribute=year&value=2001"),
    ],
)
def test_a_cell_of_the_heat_map_opens_its_disagreements_and_back_returns_to_it(server, visit, view, query):
    stored()
    page = visit(address := f"{server.url}/agreement?study=lab&agreement={view}&threshold=0.5")
    settle(page)
    cells = page.locator("g.mark-rect.role-mark path")
    cells.first.click(force=True)
    expect(page.get_by_text("Does Code 1 apply?")).to_be_visible()
    expect(page).to_have_url(re.compile(f"adjudicate.*{query}"))
    settle(page)
    page.go_back()
    expect(page.get_by_role("radio", name=view.replace("+", " "))).to_be_checked()
    expect(cells.first).to_be_visible()
    settle(page)
    assert parse_qs(urlsplit(page.url).query) == parse_qs(urlsplit(address).query)

    page.get_by_role("link", name="Prevalence").click()
    see(page, "is the commonest code")
    page.go_back()
    expect(page.get_by_role("radio", name=view.replace("+", " "))).to_be_checked()
    settle(page)
    cells.first.click(force=True)
    expect(page.get_by_text("Does Code 1 apply?")).to_be_visible()


def test_a_variables_cell_opens_that_variables_questions(server, visit):
    Library().create(tones())
    page = visit(f"{server.url}/agreement?study=tones&agreement=Per+round")
    settle(page)
    page.locator('g.mark-rect.role-mark path[aria-label*="(Tone)"]').first.click(force=True)
    expect(page.get_by_text("2 of 2 disagreements left")).to_be_visible()
    expect(page.locator(".cc-title")).to_have_text(["Which Tone?"])


def test_a_tooltip_names_the_cell_under_it_in_a_chart_that_is_scaled_to_fit(server, visit):
    stored(codes=many_codes(40))
    page = visit(f"{server.url}/prevalence?study=lab&prevalence=Codes+together")
    settle(page)
    page.locator("g.mark-rect.role-mark path").nth(38).hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(re.compile(r"Code 1\D+Code 40"))
