"""The Data page, as a lab uses it."""

import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from browser.labs import downloaded, part, pick, press, see
from codecurve import demos
from codecurve.study.library import Library
from importing.helpers import imported, judged, nominal_alpha, text_file

LONG = """document,sentence,round,coder,text,codes
d,1,1,ann,=安全が第一だ。,**安全**
d,1,1,bo,=安全が第一だ。,
d,2,2,ann,次の文。,B
"""


@pytest.fixture
def library():
    """A home whose demos were deleted long ago."""
    studies = Library()
    for name in demos.RECIPES:
        demos._receipt(studies, name).parent.mkdir(parents=True, exist_ok=True)
        demos._receipt(studies, name).touch()
    return studies


@pytest.fixture
def lab(library):
    library.add("lab", lambda empty: imported(text_file("a.csv", LONG), into=empty, language="ja"))
    return library


def upload(page, **files):
    payloads = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()} for name, text in files.items()
    ]
    page.locator("input[type=file]").set_input_files(payloads)


def test_a_first_import_is_corrected_and_the_next_takes_one_click(library, server, visit):
    page = visit(f"{server.url}/data")
    upload(page, ann="id,text,Safety,Wealth\n1,Be safe.,x,\n2,It opened.,,\n3,Pay more.,,x,\n4,Oh, no,,x")
    see(page, "row 5 has more cells")
    page.reload()
    upload(page, pilot="nr,wie,text,Safety,Wealth\n1,a,Be safe.,x,\n1,b,Be safe.,x,x\n2,a,It opened.,,\n")
    see(page, "Found 2 sentences")
    page.get_by_text("Correct the columns").click()
    pick(page, "Where the coders are named", "In a column")
    pick(page, re.compile(r"(^|\. )Coder$"), "wie")
    see(page, "What does a blank mean?")
    expect(page.get_by_role("button", name="Import files")).to_be_disabled()
    page.get_by_text("The coder read it, and the code does not apply").click()
    see(page, "2 coders, 2 codes and 3 readings")
    page.get_by_text("Rename or merge coders and codes").click()
    pick(page, "Rename or merge a coder", "a")
    page.get_by_label("The coder's new name").fill("ann")
    press(page, "Rename coder", "Coders: ann and b.")
    press(page, "Import files", 'into "pilot"')
    first = {("1", "ann"): "+Safety -Wealth", ("1", "b"): "+Safety +Wealth", ("2", "ann"): "-Safety -Wealth"}
    assert judged(library.open("pilot")) == first

    upload(page, more="nr,wie,text,Safety,Wealth\n3,a,Prices rose.,,\n")
    see(page, "Found 1 sentence")
    press(page, "Import files", "Imported 1 sentence")
    second = first | {("3", "ann"): "-Safety -Wealth"}
    assert judged(library.open("pilot")) == second

    upload(page, again="nr,wie,text,Safety,Wealth\n3,a,Prices rose.,,x\n")
    see(page, "conflict with the study in 1 label")
    page.get_by_text("Replace it with the files").click()
    press(page, "Import files", "Replaced: 1 label")
    expect(page.get_by_role("button", name="Undo the last import")).to_be_visible()
    assert judged(library.open("pilot"))["3", "ann"] == "-Safety +Wealth"
    press(page, "Undo the last import", "Took back change 3: Imported again.csv")
    assert judged(library.open("pilot")) == second


def test_a_study_is_browsed_edited_exported_frozen_and_recovered(lab, server, visit):
    page = visit(f"{server.url}/data?data=Sentences&search=安全")
    see(page, "1 of 2 sentences")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("ann: **安全** | bo: no code")
    page.goto(f"{server.url}/data?data=Sentences&with=B")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("次の文。")
    see(page, "1 of 2 sentences")

    part(page, "Codebook", "2 codes in 1 variable")
    grid = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    grid.dblclick(position={"x": 350, "y": 52})
    page.locator("#portal textarea").fill("Freedom from harm")
    page.keyboard.press("Enter")
    press(page, "Save the codebook", "Saved.")
    pick(page, "Rename or merge a code", "B")
    page.get_by_label("The code's new name").fill("![x](x.png)")
    press(page, "Rename code", '"B" is now "![x](x.png)"')
    book = lab.open("lab").codebook
    assert book[["code", "definition"]].to_numpy().tolist() == [["**安全**", "Freedom from harm"], ["![x](x.png)", ""]]

    part(page, "Coders", "2 human coders read 2 sentences, 1 of them twice")
    page.get_by_text("Rename coders, mark machines").click()
    pick(page, "Machines", "bo")
    see(page, "1 human coder read")
    pick(page, "Rounds left out", "1")
    see(page, "unless the sidebar asks for them: round 1")

    part(page, "History", "5 changes.")
    pick(page, "Take a change back, or put it back", "2. Edited the codebook: changed the definition of **安全**")
    press(page, "Take it back", "5 changes, of which 1 taken back.")
    assert lab.open("lab").codebook[["code", "definition"]].to_numpy().tolist() == [
        ["**安全**", ""],
        ["![x](x.png)", ""],
    ]
    pick(page, "Take a change back, or put it back", "2. Edited the codebook: changed the definition of **安全**")
    press(page, "Put it back", "5 changes.")

    part(page, "Export", "Take everything")
    assert "d,1,1,bo,'=安全が第一だ。,,machine" in downloaded(page, "Readings as CSV").decode("utf-8-sig")
    assert openpyxl.load_workbook(io.BytesIO(downloaded(page, "Workbook"))).sheetnames == ["readings", "codebook"]
    (backup := lab.home / "backup.duckdb").write_bytes(downloaded(page, "Backup"))
    lab.restore(backup, "restored")
    assert lab.open("restored").codebook.equals(book)

    part(page, "Study", '"lab" has 2 sentences in 1 document')
    page.get_by_text("Coded outside any batch: 1 document").click()
    press(page, "Mark 1 document as drawn at random", "Marked 1 document.")
    page.get_by_text("Rename", exact=True).click()
    page.get_by_label("New name").fill("main")
    press(page, "Rename the study", '"main" has 2 sentences')
    page.get_by_text("Delete", exact=True).click()
    press(page, "Move the study to the trash", '"main" is in the trash')
    press(page, "Recover", '"main" is back')
    page.get_by_text("Freeze a copy for a paper").click()
    page.get_by_label("The frozen copy's name").fill("paper")
    press(page, "Freeze a copy", '"paper" has 2 sentences')
    part(page, "Codebook", "2 codes")
    expect(page.get_by_role("button", name="Save the codebook")).to_have_count(0)
    assert lab.names() == ["main", "paper", "restored"]


def test_a_viewer_can_browse_and_export_but_not_change(lab, serve, visit):
    server = serve("--share")
    page = visit(f"{server.url}/data?{server.link('View').partition('?')[2]}")
    see(page, "importing needs the edit link")
    for name, words in ("Codebook", "2 codes"), ("Coders", "2 human coders"), ("Study", "has 2 sentences"):
        part(page, name, words)
        expect(page.get_by_test_id("stMain").get_by_text(re.compile("Save|Rename|Delete"))).to_have_count(0)
    part(page, "Export", "Take everything")
    assert "安全" in downloaded(page, "Codebook as CSV").decode()


def test_real_spreadsheets_import_as_they_are(shared, library, server, visit):
    found = {
        "app-emotions/*": "200 sentences, 199 documents, 5 coders, 10 codes, 2 rounds and 600 readings",
        "ecosent.csv": "492 sentences, 26 coders",
        "sentimp-uk.csv": "500 sentences, 3 coders, 4 codes, 1,500 readings and 480 agreed labels",
        "sight.csv": "289 sentences",
        "fbposts.csv": "45 sentences, 6 coders",
        "k-alpha.csv": "12 sentences, 4 coders",
    }
    page = visit(f"{server.url}/data")
    for pattern, summary in found.items():
        page.locator("input[type=file]").set_input_files(sorted((shared / "imports").glob(pattern)))
        if library.names():
            expect(page.get_by_role("combobox", name="Where to")).to_be_visible()
            pick(page, "Where to", "Start a new study")
            expect(page.get_by_label("The new study's name")).to_be_visible()  # it moves the button
        see(page, f"Found {summary}")
        if pattern == "sight.csv":
            page.get_by_text("The coder did not read it").click()
        press(page, "Import files", f"Imported {summary}")
    known = {"sentimp-uk": ("label", 0.6238), "fbposts": ("pop_elite", 0.3391), "k-alpha": ("label", 0.7434)}
    for name, (variable, alpha) in known.items():
        assert nominal_alpha(library.open(name), variable) == pytest.approx(alpha, abs=5e-5)
    assert library.open("sight").coders_of_kind("human") == ["H1", "H2"]
