"""From a machine's verdict to the sentences behind it, and to the reading that would settle it."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import codecurve
from browser.labs import downloaded_table, headline, pick, press, see, stored
from codecurve.study.library import Library
from codecurve.study.record import IMPORT
from codecurve.study.terms import table
from codecurve.study.writing import with_coders, with_readings

NAME = "<b>robot</b> *one*"


def with_machine(study):
    """It copies a coder, but for every tenth sentence."""
    copied = study.readings.drop_duplicates("sentence")
    copied = copied.assign(coder=NAME, codes=np.where(copied["sentence"] % 10, copied["codes"], "Code 1"), since=0)
    study = with_coders(study, pd.DataFrame({"coder": [NAME], "kind": "machine"}))
    return with_readings(study, table("readings", copied)).closed(IMPORT, "Simulated")


def test_a_verdict_leads_to_its_sentences_and_to_more_reading(server, visit):
    stored(documents=8, rounds=1)
    study = Library().edit("lab", with_machine)
    page = visit(f"{server.url}/judge?study=lab&threshold=0.1")
    expected = codecurve.judge(study, threshold=0.1)
    see(page, "The best of 2 machines")
    assert headline(page) == expected.attrs["headline"]
    assert downloaded_table(page)["low"].tolist() == pytest.approx(expected["low"].tolist())

    label = page.locator(".st-key-chart-judge").get_by_text(f"Code 1 · {NAME}", exact=True)
    label.scroll_into_view_if_needed()
    box = label.bounding_box()
    page.mouse.click(box["x"] + box["width"] + 100, box["y"] + box["height"] / 2)
    alone = codecurve.judge(study, machine=NAME, table="differences").query("code == 'Code 1'")
    see(page, f"{NAME} stands alone on Code 1 in {len(alone)} sentences")
    expect(page.locator(".st-key-differences")).to_contain_text(alone["text"].iat[0])

    pick(page, "Errors by", "year")
    see(page, "No value of year stands out")
    page.goto(f"{server.url}/judge?study=lab&threshold=0.1")
    see(page, "The best of 2 machines")
    press(page, "Send more to two coders", "can be drawn")
    assert "twice=" in page.url
