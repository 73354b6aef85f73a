"""The Data page, as a lab uses it."""

import io
import re

import openpyxl
import pytest
from playwright.sync_api import expect

from browser.labs import downloaded, part, pick, press, see
from codecurve import demos
from codecurve.access.sharing import EDIT, VIEW, Keys
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.history import history
from codecurve.study.library import Library
from importing.helpers import imported, judged, nominal_alpha, text_file
from tests.support.driving import settle

LONG = """document,sentence,round,coder,text,codes
d,1,1,ann,=安全が第一だ。,**安全**
d,1,1,bo,=安全が第一だ。,
d,2,2,ann,次の文。,B
"""
SLOW_LINE = """{
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) { setTimeout(send.bind(this), 400, message.slice()) };
}"""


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


def type_definition(page, row, words):
    """The cell is left open."""
    settle(page)
    grid, cell = page.get_by_test_id("stDataFrame").locator(".dvn-scroller").first, {"x": 350, "y": 52 + 35 * row}
    grid.hover(position=cell)  # it takes no click until it has seen the pointer
    grid.dblclick(position=cell)
    page.locator("#portal textarea").fill(words)


def defined(code, words):
    def change(study):
        book = study.codebook
        return editing.revise_codebook(
            study, book.assign(definition=book["definition"].mask(book["code"] == code, words))
        )

    return change


def definitions(library):
    return library.open("lab").codebook["definition"].tolist()


def click_twice(page, button, outcome):
    """At once, and then again on whatever has taken the button's place."""
    settle(page)
    found = page.get_by_role("button", name=button).first
    found.hover()
    box = found.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.dblclick(*spot)
    see(page, outcome)
    page.mouse.click(*spot)
    settle(page)


def test_a_first_import_is_corrected_and_the_next_takes_one_click(library, server, visit):
    page = visit(f"{server.url}/data")
    upload(page, ann="id,text,Safety,Wealth\n1,Be safe.,x,\n2,Well, yes,,x\n3,Pay more.,,x\n4,Oh, no,,x\n")
    see(page, "2 rows with more cells than the header (row 3 and 5)")
    press(page, "Discard the files", "Or try a public corpus")
    upload(page, pilot="nr,wie,text,Safety,Wealth\n1,a,Be safe.,x,\n1,b,Be safe.,x,x\n2,a,It opened.,,\n")
    see(page, "Found 2 coders (a, b), 2 codes, 2 sentences, 1 read by both.")
    see(page, "What does a blank mean?")
    press(page, "Import files", "Nothing was imported. First answer the question")
    page.get_by_text("The coder read it, and the code does not apply").click()
    see(page, "3 readings")
    page.get_by_text("Rename or merge coders and codes").click()
    pick(page, "Rename or merge a coder", "a")
    page.get_by_label("The coder's new name").fill("ann")
    press(page, "Rename coder", "Coders: ann and b.")
    part(page, "Study", "No study is open")
    part(page, "Import", "Coders: ann and b.")
    page.get_by_label("The new study's name").fill("first")
    press(page, "Import files", 'into "first"')
    first = {("1", "ann"): "+Safety -Wealth", ("1", "b"): "+Safety +Wealth", ("2", "ann"): "-Safety -Wealth"}
    assert judged(library.open("first")) == first

    upload(page, more="nr,wie,text,Safety,Wealth\n3,a,Prices rose.,,\n")
    see(page, "Found 1 coder (ann), 2 codes, 1 sentence")
    page.get_by_text("More: the round").click()
    page.get_by_label("The round, if the files do not say").fill("2")
    page.get_by_role("button", name="Import files").click(delay=300)
    see(page, "Imported 1 coder (ann)")
    assert library.open("first").rounds == ["", "2"]
    second = first | {("3", "ann"): "-Safety -Wealth"}
    assert judged(library.open("first")) == second

    upload(page, again="nr,wie,round,text,Safety,Wealth\n3,a,2,Prices rose.,,x\n")
    see(page, "conflict with the study in 1 label")
    page.get_by_text("Replace it with the files").click()
    see(page, "Replaced: 1 label")
    click_twice(page, "Import files", "Imported again.csv")
    assert judged(library.open("first"))["3", "ann"] == "-Safety +Wealth"
    page.mouse.move(0, 0)
    click_twice(page, "Undo the last import", "Took back change 3: Imported again.csv")
    part(page, "History", "3 changes, of which 1 taken back.")
    assert judged(library.open("first")) == second


def test_a_wrong_guess_is_corrected_in_the_sheet(library, server, visit):
    def set_role(header, role):
        settle(page)
        column = page.locator(".st-key-sheet > div").filter(has=page.get_by_title(header, exact=True))
        column.get_by_role("combobox").click()
        column.get_by_role("combobox").fill(role)
        page.get_by_role("option", name=role, exact=True).click()

    def sheet(header, third):
        rows = [f"{i},Number {i} is here.,{'x' * (i % 2)},{'x' * (i % 3 == third)},{2001 + i % 2}\n" for i in range(6)]
        return f"id,text,{header},<b>Cost</b>,year\n{''.join(rows)}"

    page = visit(f"{server.url}/data")
    upload(page, Ann=sheet("Safety", 0), second=sheet("Saftey", 1))
    see(page, "Found 2 coders (Ann, second), 3 codes, 6 sentences")
    page.get_by_text("Yes, they are one").click()
    see(page, "Found 2 coders (Ann, second), 2 codes")
    page.get_by_text("The coder read it, and the code does not apply").click()
    see(page, "6 read by both")
    set_role("<b>Cost</b>", "Skip")
    see(page, "(Ann, second), 1 code,")
    pick(page, re.compile(r"(^|\. )Sheet$"), "second.csv")
    expect(page.get_by_title("Saftey")).to_be_visible()
    page.get_by_label("Its coder").fill("Bo")
    page.get_by_label("Its coder").press("Enter")
    see(page, "Found 2 coders (Ann, Bo), 1 code, 6 sentences, 6 read by both.")
    expect(page.get_by_role("radio", name="Yes, they are one")).to_be_checked()
    press(page, "Import files", 'into "Ann"')
    marked = {(str(i), coder): "+Safety" if i % 2 else "-Safety" for i in range(6) for coder in ("Ann", "Bo")}
    assert (judged(library.open("Ann")), list(library.open("Ann").attributes)) == (marked, ["year"])


def test_a_click_outlasts_the_rebuilding_of_its_button_but_goes_to_no_other(lab, server, visit):
    def hold(button):
        page.get_by_role("button", name=button).hover()
        page.mouse.down()
        return page.get_by_role("button", name=button).element_handle()

    page = visit(f"{server.url}/data", script=SLOW_LINE)
    upload(page, again=LONG.replace(",B", ",**安全**"))
    see(page, "conflict with the study")
    held = hold("Import files")
    page.get_by_role("radio", name="Replace it with the files").press("Space")
    settle(page)
    assert not held.is_visible()  # its colour has changed
    page.mouse.up()
    see(page, 'into "lab"')
    assert judged(lab.open("lab"))["2", "ann"] == "+**安全** -B"

    page.mouse.move(0, 0)
    hold("Undo the last import")
    page.keyboard.press("Enter")
    see(page, "Put the import back")
    page.mouse.up()
    settle(page)
    assert judged(lab.open("lab"))["2", "ann"] == "-**安全** +B"


def test_nothing_typed_is_lost_to_a_click_a_tab_or_another_editor(lab, server, visit):
    page = visit(f"{server.url}/data?data=Codebook")
    press(page, "Save the codebook", "There are no edits to save.")
    type_definition(page, 0, "Harm")
    page.get_by_role("button", name="Save the codebook").click(delay=300)
    see(page, "Saved.")
    assert definitions(lab) == ["Harm", ""]

    type_definition(page, 0, "Mine")
    lab.edit("lab", lambda study: editing.rename_code(defined("B", "Theirs")(study), "B", "C"))
    lab.edit("lab", lambda study: editing.revise_codebook(study, study.codebook.assign(variable=["codes", "other"])))
    see(page, "2 codes in 2 variables")
    page.keyboard.type(" too")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text("Theirs")
    pick(page, "Rename or merge a code", "C")
    page.get_by_label("The code's new name").fill("D")
    press(page, "Rename code", '"C" is now "D"')
    page.get_by_role("link", name="Batches").click()
    expect(page.get_by_role("heading", name="Batches")).to_be_visible()
    page.get_by_role("link", name="Data").click()
    part(page, "Codebook", "Not saved yet.")
    lab.edit("lab", defined("**安全**", "*Other*"))
    see(page, 'The definition of "**安全**" has been changed to "*Other*".')
    press(page, "Save the codebook", "Saved.")
    assert definitions(lab) == ["Mine too", "Theirs"]

    type_definition(page, 1, "A slip")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Discard my edits").click()
    expect(page.get_by_text("Not saved yet.")).to_have_count(0)
    press(page, "Save the codebook", "There are no edits to save.")

    part(page, "History", "changes.")
    pick(page, "Take a change back, or put it back", "2. Edited the codebook: changed the definition of **安全**")
    changes = len(history(lab.edit("lab", lambda study: decide(study, 0, "**安全**", True))))
    see(page, f"{changes} changes.")
    click_twice(page, "Take it back", "Took back change 2")

    part(page, "Import", "Your files")
    upload(page, more=LONG.replace("d,", "e,").replace("round", "x"))
    page.get_by_text("Rename or merge coders and codes").click()
    pick(page, "Rename or merge a coder", "bo")
    page.get_by_label("The coder's new name").fill("cy")
    page.get_by_text("More: the round").click()
    page.get_by_label("The round, if the files do not say").fill("3")
    lab.freeze("lab", "paper")
    lab.edit("lab", lambda study: editing.change_setting(study, "language", "en"))
    see(page, "Language: en.")
    press(page, "Import files", 'into "lab"')
    assert lab.open("lab").readings.query("round == '3'")["coder"].unique().tolist() == ["ann", "cy"]


def test_an_order_is_shown_and_confirmed_before_it_is_saved(library, server, visit):
    book = text_file("a.csv", "code,variable,kind\nhigh,urgency,one\nlow,urgency,one\nmedium,urgency,one")
    library.add("lab", lambda empty: imported(book, into=empty))
    page = visit(f"{server.url}/data?study=lab&data=Codebook")
    settle(page)
    grid, cell = page.get_by_test_id("stDataFrame").locator(".dvn-scroller").first, {"x": 640, "y": 52}
    grid.hover(position=cell)
    grid.dblclick(position=cell)
    page.locator("#portal").get_by_text("exactly one, ordered").click()
    see(page, "The order of urgency is high < low < medium.")
    press(page, "Save the codebook", "First answer the question")
    press(page, "Use the suggested order", "The order of urgency is low < medium < high.")
    press(page, "Save the codebook", "Saved.")
    saved = library.open("lab").codebook
    assert saved["code"].tolist() == ["low", "medium", "high"] and set(saved["kind"]) == {"ordered"}


def test_a_double_click_acts_once_and_no_study_is_replaced_unasked(lab, server, visit):
    lab.back_up("lab", backup := lab.home.parent / "lab-backup.duckdb")
    for name in "m", "n":
        lab.restore(backup, name)
    page = visit(f"{server.url}/data?data=Study")
    for name in "lab", "m":
        page.get_by_text("Delete", exact=True).click()
        click_twice(page, "Move the study to the trash", f'"{name}" is in the trash')
    assert lab.names() == ["n"]
    page.mouse.move(0, 0)
    click_twice(page, "Recover", '"m" is back')

    page.get_by_text("Rename", exact=True).click()
    page.get_by_label("New name").fill("lab")
    click_twice(page, "Rename the study", '"lab" has 2 sentences')
    assert lab.names() == ["lab", "n"]
    page.get_by_label("That name is taken").fill("old")
    click_twice(page, "Recover", '"old" has 2 sentences')
    page.get_by_text("Freeze a copy for a paper").click()
    page.get_by_label("The frozen copy's name").fill("paper")
    click_twice(page, "Freeze a copy", '"paper" has 2 sentences')
    assert (lab.names(), lab.trash()) == (["lab", "n", "old", "paper"], [])

    page.get_by_text("Restore a backup").click()
    upload(page, notes="no backup")
    press(page, "Restore", "This file is damaged or is not a backup")
    held = []
    page.route("**/upload_file/**", lambda route: held.append(route))
    with page.expect_request("**/upload_file/**"):
        page.locator("input[type=file]").set_input_files(backup)
    see(page, "lab-backup.duckdb")
    for role, name in ("radio", "Export"), ("link", "Plan"), ("button", "Restore"):  # none may overtake the upload
        page.get_by_role(role, name=name, exact=True).click(force=True)
    held[0].continue_()
    part(page, "Export", "Take everything")
    part(page, "Study", "lab-backup.duckdb")
    press(page, "Restore", 'A study named "lab" exists already')
    page.get_by_text("If a study has that name").click()
    click_twice(page, "Restore", '"lab" has 2 sentences')
    assert [name for _, name in lab.trash()] == ["lab"]


def test_a_study_is_browsed_edited_exported_and_frozen(lab, server, visit):
    page = visit(f"{server.url}/data?data=Sentences&search=“安全”")
    see(page, "1 of 2 sentences")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("ann: **安全** | bo: no code")
    page.goto(f"{server.url}/data?data=Sentences&with=B")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("次の文。")
    see(page, "1 of 2 sentences")

    part(page, "Codebook", "2 codes in 1 variable")
    type_definition(page, 0, "Freedom from harm")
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
    page.get_by_text("Coded outside any batch").click()
    press(page, "Mark 1 document as drawn at random", "Marked 1 document.")
    page.get_by_text("Freeze a copy for a paper").click()
    page.get_by_label("The frozen copy's name").fill("paper")
    press(page, "Freeze a copy", '"paper" has 2 sentences')
    part(page, "Codebook", "2 codes")
    expect(page.get_by_role("button", name="Save the codebook")).to_have_count(0)
    assert lab.names() == ["lab", "paper", "restored"]


@pytest.mark.share
def test_a_link_to_a_study_manages_none_and_a_viewers_changes_nothing(lab, server, visit):
    for name in "secret", "secret too":
        lab.freeze("lab", name)
    lab.delete("secret too")
    keys = Keys(lab.home)
    page = visit(f"{server.url}/data?study=lab&key={keys.secret(EDIT, 'lab')}")
    not_theirs = page.get_by_text(re.compile("secret|corpus$|Where to|new study|Rename$|Freeze|Delete|Restore|Trash"))
    see(page, "Undo the last import")
    expect(not_theirs).to_have_count(0)
    upload(page, more=LONG.replace("d,", "e,"))
    see(page, "codes, 2 sentences")
    expect(not_theirs).to_have_count(0)
    part(page, "Study", "Coded outside any batch")
    expect(not_theirs).to_have_count(0)

    page = visit(f"{server.url}/data?study=lab&key={keys.secret(VIEW, 'lab')}")
    see(page, "importing needs the edit link")
    for name, words in ("Codebook", "2 codes"), ("Coders", "2 human coders"), ("Study", "has 2 sentences"):
        part(page, name, words)
        expect(page.get_by_test_id("stMain").get_by_text(re.compile("Save|Rename|Delete"))).to_have_count(0)
    part(page, "Export", "Take everything")
    assert "安全" in downloaded(page, "Codebook as CSV").decode()


def test_real_spreadsheets_import_as_they_are(shared, library, server, visit):
    found = {
        "app-emotions/*": "5 coders (Ann_1, Ann_2, Ann_3, Ann_4, Ann_5), 10 codes, 200 sentences",
        "ecosent.csv": "26 coders",
        "sentimp-uk.csv": "3 coders (label_1, label_2, label_3), 4 codes, 500 sentences, 500 read by two or more, 480",
        "sight.csv": "2 coders (H1, H2), 40 machines, 10 codes, 289 sentences",
        "fbposts.csv": "6 coders",
        "k-alpha.csv": "4 coders",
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


def test_an_unsaved_definition_outlasts_a_restart_and_a_renaming(lab, serve, visit):
    server = serve("--share")
    page = visit(f"{server.url}/data?data=Codebook&key={Keys(lab.home).secret('edit', 'lab')}")
    type_definition(page, 0, "Harm")
    page.keyboard.press("Enter")
    see(page, "Not saved yet.")
    server.stop()
    expect(page.get_by_text("Not connected")).to_be_attached()
    serve("--share", port=server.port)
    see(page, "Reconnected")
    lab.rename("lab", "final")
    see(page, '"lab" is now called "final"')
    press(page, "Save the codebook", "Saved.")
    assert lab.open("final").codebook["definition"].tolist() == ["Harm", ""]


def test_other_sentences_under_other_codes_start_a_new_study(server, lab, visit):
    page = visit(f"{server.url}/data?study=lab")
    settle(page)
    upload(page, other="document,sentence,coder,text,codes\ne,1,cy,Prices rose.,Wealth\ne,2,cy,It rained.,\n")
    see(page, "Found 1 coder")
    expect(page.get_by_role("combobox", name="Where to")).to_have_value("Start a new study")
    pick(page, "Where to", 'Add to "lab"')
    settle(page)
    expect(page.get_by_label("The new study's name")).to_have_count(0)
