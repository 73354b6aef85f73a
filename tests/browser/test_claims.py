"""From a plan to a weighted batch, and from an attribute to a claim with its data."""

import io

import pandas as pd
import pytest

import codecurve
from browser.labs import downloaded, downloaded_table, headline, part, pick, press, see, stored
from codecurve.study.batches import batches
from codecurve.study.library import Library


def test_a_plan_draws_its_batch_and_a_comparison_gives_its_data(server, visit):
    study = stored(uncoded=150, years=(2001, 2002, 2003, 2004), outlets=("Left", "Right"))
    page = visit(f"{server.url}/compare?study=lab&sample=At+random")
    part(page, "Before and after", "2003 to 2004")
    pick(page, "Hold fixed", "outlet")
    see(page, "holding outlet fixed")
    settings = {"by": "year", "cut": 2003, "control": "outlet", "sample": "random"}
    expected = codecurve.compare(study, **settings)
    assert headline(page) == expected.attrs["headline"]
    assert downloaded_table(page)["low"].tolist() == pytest.approx(expected["low"].tolist())
    page.keyboard.press("Escape")
    part(page, "Data for R or Python", "x1_year + x2_outlet")
    data = pd.read_csv(io.BytesIO(downloaded(page, "Download the data")))
    assert data["corrected_Code 1"].tolist() == pytest.approx(
        codecurve.compare(study, table="data", **settings)["corrected_Code 1"].tolist()
    )

    page.goto(f"{server.url}/plan?study=lab&margin=6&each=outlet&lone=1")
    see(page, "by outlet")
    planned = downloaded_table(page)
    press(page, "Draw this batch", "can be drawn")
    part(page, "Weighted sentences", "Its probability is kept")
    press(page, "Draw the batch", "at random by the machine's uncertainty")
    batch = batches(Library().open("lab"))[-1]
    assert (batch.chosen, len(batch.sentences)) == ("weighted", planned.query("recommended")["new_sentences"].item())
