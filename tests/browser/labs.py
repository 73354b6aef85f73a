"""Small simulated studies for the browser, and ways to read a page."""

import io
import re
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.library import Library
from tests.support.driving import settle

LAB = Recipe(
    "lab",
    many_codes(3),
    documents=30,
    uncoded=20,
    sentences=15,
    rounds=3,
    adjudicated=True,
    left_open=6,
    years=(2001, 2002),
    random=True,
)


def stored(seed=0, **changes):
    study = simulate(replace(LAB, **changes), seed).study
    Library().create(study)
    return study


def headline(page):
    settle(page)
    expect(page.locator(".cc-headline").first).to_be_visible()
    return page.locator(".cc-headline").first.inner_text()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).first.click()
    return started.value


def downloaded(page, label):
    return download(page, label).path().read_bytes()


def downloaded_table(page):
    return pd.read_csv(io.BytesIO(downloaded(page, "Download CSV")))


def press(page, button, outcome):
    settle(page)
    page.get_by_role("button", name=button).click()
    see(page, outcome)


def name_coders(page, *names):
    for name in names:
        page.get_by_role("combobox", name="Coders").last.fill(name)
        page.get_by_role("option", name=f"Add: {name}").click()
        expect(page).to_have_url(re.compile(f"team={name}"))
    page.keyboard.press("Escape")


def see(page, words):
    expect(page.get_by_text(words).first).to_be_visible()
    settle(page)


def part(page, name, words):
    page.get_by_role("radio", name=name, exact=True).click()
    see(page, words)


def pick(page, label, option):
    settle(page)
    box = page.get_by_role("combobox", name=label).first
    box.scroll_into_view_if_needed()  # scrolling later would close the list
    page.wait_for_function("document.getAnimations().every(animation => animation.playState != 'running')")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    box.blur()
