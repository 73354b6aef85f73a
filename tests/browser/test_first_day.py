"""From a folder of documents and a codebook to a published difference, by the overview's buttons alone."""

import io
import re
import zipfile

import openpyxl
from playwright.sync_api import expect

from browser.labs import downloaded, downloaded_table, headline, name_coders, pick, press, see, stored
from codecurve.demos import practice
from codecurve.study.batches import batches
from codecurve.study.editing import change_setting
from codecurve.study.library import Library
from codecurve.study.terms import split_codes


def upload(page, files):
    uploads = [{"name": name, "mimeType": "application/octet-stream", "buffer": own} for name, own in files.items()]
    page.locator("input[type=file]").set_input_files(uploads)
    see(page, "Found ")


def filled_in(workbook, coding):
    book, saved = openpyxl.load_workbook(io.BytesIO(workbook)), io.BytesIO()
    header, *rows = book["coding"].rows
    for row in rows:
        cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
        for code in split_codes(coding[cells["coder"].value, cells["text"].value]) or ["none"]:
            cells[code].value = "x"
    book.save(saved)
    return saved.getvalue()


def have_it_coded(page):
    """The batch that has just been drawn goes out, and comes back."""
    study = Library().open("documents")
    coding = practice.coded(study, batches(study)[-1]).set_index(["coder", "text"])["codes"].to_dict()
    sent = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download the workbooks")))
    press(page, "Import coded workbooks", "Drop in the workbooks")
    upload(page, {name: filled_in(sent.read(name), coding) for name in sent.namelist()})
    press(page, "Import files", 'into "documents"')


def milestone(page):
    return page.locator(".cc-milestones [aria-current]").inner_text()


def test_a_new_lab_is_led_from_its_documents_to_its_claim(server, visit):
    page = visit(f"{server.url}/?study=demo-coverage&learner=nb")
    page.get_by_role("button", name="Start your own study").click()
    see(page, "to start a study of your own")
    see(page, "Simulated data")
    upload(page, practice.files())
    expect(page.get_by_text("Simulated data", exact=True)).to_have_count(0)
    see(page, "is one coder's codes for one sentence")
    press(page, "Import files", 'into "documents"')
    press(page, "See the next step", "Have two coders read a pilot")
    assert milestone(page) == "Pilot"

    press(page, "Draw the pilot", "Name your coders")
    name_coders(page, "ann", "bo")
    press(page, "Draw the batch", "Batch 1 is out")
    # The quickest classifier and a wider margin, only to keep this short.
    Library().edit("documents", lambda study: change_setting(change_setting(study, "learner", "nb"), "margin", 3))
    have_it_coded(page)

    press(page, "See the next step", "disagreements between the coders")
    see(page, "See the agreement")
    waiting = int(re.search(r"\d+", headline(page))[0])
    press(page, "Adjudicate them", f"{waiting} of {waiting} disagreements left")
    for _ in range(waiting):
        page.keyboard.press("n")
    see(page, "Nothing is left to settle")

    press(page, "See the next step", "should put every code within")
    while milestone(page) == "Code enough":  # a plan is a forecast, so it may take a small batch more
        press(page, "Draw this batch", "Check the batch below")
        press(page, "Draw the batch", "readings to come")
        have_it_coded(page)
        press(page, "See the next step", "Make the claim")

    assert headline(page).startswith("Compare your groups on every code")
    for words in "Freeze a copy", "Prevalence → Whole corpus", "is a percentage point":
        see(page, words)
    press(page, "Compare the groups", "Differences")
    pick(page, "Compare by", "outlet")
    see(page, "points more common where outlet is")
    verdicts = downloaded_table(page).set_index("code")["verdict"]
    assert verdicts[verdicts != "unclear"].to_dict() == {"Wealth": "higher"}  # as the recipe has it
    page.get_by_text("Methods section for a paper").click()
    see(page, "Differences by “outlet” were estimated")


def test_a_study_with_a_machine_coder_shows_which_machine_each_page_uses(server, visit):
    name = stored(machine=1.0).name
    page = visit(f"{server.url}/?study={name}&learner=nb")
    expect(page.get_by_role("columnheader", name=re.compile(r"Corpus margin, points\s*with \w"))).to_be_visible()
    for view in "compare?", "plan?", "prevalence?prevalence=Whole+corpus&":
        page.goto(f"{server.url}/{view}study={name}&learner=nb")
        expect(page.get_by_role("combobox", name="Machine")).to_be_visible()


def test_auto_code_does_not_lead_with_codes_that_are_not_fit_to_use(server, visit):
    page = visit(f"{server.url}/autocode?study={stored().name}&learner=nb&bar=1")
    see(page, "Download the machine codes anyway")
    press(page, "See the corrected prevalences", "Prevalence in the whole corpus")
