"""Small simulated studies for the browser, and ways to read a page."""

import io
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from benchmarks.driving import settle
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.library import Library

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


def stored(**changes):
    study = simulate(replace(LAB, **changes)).study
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
