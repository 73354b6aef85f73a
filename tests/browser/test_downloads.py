"""A click gives the file that was on the screen, whatever else is going on."""

import io
from http.client import IncompleteRead
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest
from playwright.sync_api import expect

from browser.labs import download, downloaded_table, stored
from tests.support.driving import nudge, settle


def test_a_click_that_arrives_after_redraws_gives_what_was_shown(server, visit):
    stored()
    page = visit(f"{server.url}/plan?study=lab&goal=Classifier&hourly_cost=25")
    settle(page)
    address = download(page, "Download CSV").url
    shown = downloaded_table(page)
    for cost in 26, 27, 28:
        nudge(page, "Hourly cost")
        expect(page.locator(".cc-headline")).to_contain_text(f"costing {int(shown['hours'][0] * cost + 0.5)}")
        settle(page)
    settle(visit(f"{server.url}/agreement?study=lab"))

    assert pd.read_csv(io.BytesIO(page.request.get(address).body())).equals(shown)
    assert not downloaded_table(page).equals(shown)
    assert page.request.get(f"{server.url}/download/unknown").status == 404


def test_a_file_keeps_a_japanese_name_and_opens_no_tab(server, visit):
    stored(name='社説 "2010"')
    page, tabs = visit(f"{server.url}/agreement?study=社説 %222010%22"), []
    page.on("popup", lambda tab: tabs.append(tab))
    settle(page)
    assert download(page, "SVG").suggested_filename == "社説-2010-simulated-agreement.svg"
    assert not tabs


@pytest.mark.faults
def test_a_file_that_cannot_be_made_fails_and_is_not_saved_empty(server, visit):
    stored()
    logged = len(server.log())
    page = visit(f"{server.url}/data?study=lab&data=Export")
    settle(page)
    address = page.get_by_role("link", name="Backup").evaluate("link => link.href")
    (server.home / "studies" / "lab.duckdb").write_bytes(b"no longer a study")
    with pytest.raises(IncompleteRead):
        build_opener(ProxyHandler({})).open(address).read()
    assert "damaged" in server.log()[logged:]


def test_no_toolbar_covers_a_button_and_nothing_empty_is_offered(server, visit):
    stored(uncoded=0)
    page = visit(f"{server.url}/autocode?study=lab")
    expect(page.get_by_role("link", name="Download CSV")).to_be_visible()
    settle(page)
    expect(page.get_by_role("button", name="Download the machine codes")).to_be_disabled()
    table = page.get_by_test_id("stDataFrame")
    table.hover()
    button, toolbar = page.get_by_role("link", name="Download CSV"), table.get_by_test_id("stElementToolbar")
    assert button.bounding_box()["x"] + button.bounding_box()["width"] < toolbar.bounding_box()["x"]
