"""A lab's work goes out and comes back, by the pages alone."""

import io
import zipfile

import numpy as np
import openpyxl
from playwright.sync_api import expect

from browser.labs import downloaded, downloaded_table, headline, name_coders, part, press, see, stored
from codecurve.study import editing
from codecurve.study.batches import batches
from codecurve.study.library import Library
from coding.labs import texts, uncoded
from importing.helpers import imported
from tests.support.driving import nudge
from tests.support.studies import rebuilt


def with_none_ticked(workbook, rows):
    book, data = openpyxl.load_workbook(io.BytesIO(workbook)), io.BytesIO()
    column = [cell.value for cell in book["coding"][1]].index("none") + 1
    for row in range(2, 2 + rows):
        book["coding"].cell(row, column, "x")
    book.save(data)
    return data.getvalue()


def test_a_pilot_goes_out_comes_back_in_part_and_goes_out_again(server, visit):
    Library().create(uncoded())
    page = visit(f"{server.url}/judge?study=test")
    press(page, "Draw the pilot", "Draw the first pilot")
    page.get_by_label("How many").fill("3")
    press(page, "Draw the batch", "Name the coders")
    name_coders(page, "ann", "bo")
    press(page, "Draw the batch", "Drew batch 1: 3 documents at random, for ann and bo.")
    assert headline(page) == "Batch 1 is out: 24 readings to come, from ann and bo."
    files = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download the workbooks")))

    page.goto(f"{server.url}/data?study=test")
    coded = {
        "name": "mine.xlsx",
        "mimeType": "application/zip",
        "buffer": with_none_ticked(files.read(files.namelist()[0]), 5),
    }
    page.locator("input[type=file]").set_input_files([coded])
    see(page, "with 5 of 12 rows coded")
    press(page, "Import files", 'into "test"')

    page.goto(f"{server.url}/batches?study=test")
    assert headline(page).startswith("Batch 1 is out: 19 readings")
    press(page, "Withdraw", "Nothing is out with a coder.")
    assert downloaded_table(page)[["coder", "read", "status"]].to_numpy().tolist() == [
        ["ann", 5, "withdrawn"],
        ["bo", 0, "withdrawn"],
    ]
    Library().edit("test", lambda study: editing.revise_codebook(study, study.codebook.assign(examples="More.")))
    page.reload()
    see(page, "5 sentences (round 1) were coded under an older definition")
    press(page, "Send them out again", "Both readings are kept")
    press(page, "Draw the batch", "Batch 2 is out: 5 readings to come, from ann.")


def test_the_whole_corpus_asks_about_marks_once_and_offers_the_draw_that_it_lacks(server, visit):
    study = stored()
    marked = np.isin(np.arange(len(study.ids)), batches(study)[0].sentences)
    Library().delete("lab")
    Library().create(rebuilt(study, sentences=study.sentences.assign(random=marked)))
    page = visit(f"{server.url}/prevalence?study=lab&prevalence=Whole+corpus")
    assert "no confidence level" in headline(page)
    press(page, "Yes, from all of them", "95% interval")

    Library().edit("lab", lambda now: imported(texts(), into=now, language=None))
    see(page, "that could be drawn")
    assert "of the sentences that could be drawn (interval" in headline(page)
    press(page, "Draw from the rest", "Draw a batch")
    part(page, "Documents", "12 documents can be drawn")
    press(page, "Draw the batch", "12 documents at random from the text that no earlier draw speaks for")
    see(page, "Nothing is left to draw here")
    expect(page.get_by_role("button", name="Draw the batch")).to_have_count(0)


def test_a_target_is_answered_in_sight_and_a_plan_leads_to_its_batch(server, visit):
    stored()
    page = visit(f"{server.url}/curves?study=lab")
    headline(page)
    nudge(page, "Target F1")
    expect(page.get_by_text("A mean F1 of 0.71")).to_be_in_viewport(ratio=1)

    page = visit(f"{server.url}/plan?study=lab&hours=1")
    headline(page)
    pick = downloaded_table(page).query("recommended").iloc[0]
    press(page, "Draw this batch", "Draw a batch")
    press(page, "Draw the batch", f"Drew batch 2: {pick['new_documents']} documents at random")
