"""A workbook is coded with nothing else open, and imports again with no question."""

import io
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.coding import progress
from codecurve.coding.workbooks import workbook, workbooks
from codecurve.importing.readers.files import File
from codecurve.study import editing
from codecurve.study.batches import batches
from coding.labs import drawn, uncoded
from importing.helpers import imported, judged, planned

TONE = "tone (choose one)"
MARKS = [{"Relevant": "x", TONE: "007"}, {"none": "x"}, {"code: text": "X", "note": "unsure"}]
READ = ["+007 +Relevant -good -text", "-Relevant -text", "-Relevant +text"]
MODULE = """<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
    script:language="StarBasic"><![CDATA[{}]]></script:module>"""


@pytest.fixture(scope="module")
def study():
    return drawn(uncoded(), sentences=9)


def opened(study):
    return openpyxl.load_workbook(io.BytesIO(workbook(study, batches(study)[0], "ann")))


def columns(sheet):
    return {header: list(cells) for header, *cells in sheet.iter_cols(values_only=True)}


def filled(study, marks=MARKS):
    book, data = opened(study), io.BytesIO()
    headers = list(columns(book["coding"]))
    for row, own in enumerate(marks, 2):
        for header, value in own.items():
            book["coding"].cell(row, headers.index(header) + 1, value)
    book.save(data)
    return File("renamed by the coder.xlsx", data.getvalue())


def assert_read(study, file):
    changed, receipt = planned(file, into=study)
    assert (receipt.unanswered, receipt.open) == ([], [])
    top = progress.to_code(study, batches(study)[0]).query("coder == 'ann'")["text"][:3]
    assert judged(changed, "text") == {(text, "ann"): labels for text, labels in zip(top, READ, strict=True)}
    assert progress.progress(changed)["read"].tolist() == [3, 0]
    assert changed.codebook.equals(study.codebook) and changed.attributes.equals(study.attributes)
    assert "unsure" in set(changed.readings["note"])


def test_it_holds_all_that_a_coder_needs(study):
    book = opened(study)
    sheet, cells = book["coding"], columns(book["coding"])
    dealt = progress.to_code(study, batches(study)[0]).query("coder == 'ann'")
    assert cells["text"] == dealt["text"].tolist() != sorted(cells["text"])
    texts = study.sentences.set_index(["document", "name"])["text"]
    for side, step in ("before", -1), ("after", 1):
        shown = zip(cells["document"], cells["sentence"], cells[side], strict=True)
        assert all(text == texts.get((document, str(int(name) + step))) for document, name, text in shown)
    assert sheet.freeze_panes == "A2"
    assert all(sheet.row_dimensions[row].height for row in range(2, 11))
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} <= {"s", "n"}

    header = {cell.value: cell for cell in sheet[1]}
    assert "About the plant.\nExamples: The reactor stopped.\nNot: Other plants." in header["Relevant"].comment.text
    (rule,) = [own for own in sheet.data_validations.dataValidation if f"{header[TONE].column_letter}2" in own.sqref]
    name, span = rule.formula1.split("!")
    assert [cell.value for (cell,) in book[name.strip("'")][span.replace("$", "")]] == ["good", "007"]
    assert len(zipfile.ZipFile(io.BytesIO(workbooks(study, batches(study)[0]))).namelist()) == 2


def test_a_part_filled_one_imports_and_does_not_bring_back_its_old_codebook(study):
    assert_read(editing.revise_codebook(study, study.codebook.assign(definition="Written since.")), filled(study))


def test_empty_rows_between_coded_ones_are_unread_unless_the_lab_says_otherwise(study):
    file = filled(study, [MARKS[0], {}, {"note": "cannot tell"}, MARKS[2]])
    changed, receipt = planned(file, into=study)
    assert (receipt.unanswered, [question.field for question in receipt.open]) == ([], ["blank"])
    assert '"cannot tell" (row 4)' in " ".join(receipt.notes)
    assert sorted(judged(changed, "text").values()) == [READ[0], READ[2]]
    assert sorted(judged(imported(file, into=changed, blank="no"), "text").values()) == sorted(READ)


def test_the_receipt_says_what_was_cleared_or_never_dealt(study):
    _, receipt = planned(filled(study, MARKS[:1]), into=imported(filled(study), into=study))
    assert "keeps its earlier reading for 2 empty rows" in " ".join(receipt.notes)
    _, receipt = planned(filled(study), into=drawn(uncoded(), sentences=1, seed=1))
    assert "did not deal" in " ".join(receipt.notes)


def test_a_row_of_totals_is_skipped(study):
    assert_read(study, filled(study, [*MARKS, *[{}] * 7, {"text": "So far", "Relevant": 1, "none": 1}]))


def test_it_imports_again_when_more_is_filled_or_names_have_changed(study):
    partly = imported(filled(study, MARKS[:1]), into=study)
    assert judged(imported(filled(study), into=partly)) == judged(imported(filled(study), into=study))
    renamed = editing.rename_coder(editing.rename_code(study, "Relevant", "On topic"), "ann", "Ann B")
    assert "+007 +On topic -good -text" in judged(imported(filled(study), into=renamed)).values()
    assert progress.progress(imported(filled(study), into=renamed))["read"].tolist() == [3, 0]


@pytest.mark.parametrize(
    ("marks", "cause"),
    [({"Relevant": "x", TONE: "god"}, "not a choice"), ({"Relevant": "x", "none": "x"}, 'both "none" and')],
)
def test_one_filled_against_itself_is_refused(study, marks, cause):
    with pytest.raises(CodecurveError, match=f"row 2.*{cause}"):
        planned(filled(study, [marks]), into=study)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_one_that_was_filled_sorted_filtered_and_saved_by_libreoffice(study, tmp_path):
    (tmp_path / "batch.xlsx").write_bytes(workbook(study, batches(study)[0], "ann"))
    office = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=120)
    macro = Path(__file__).with_name("coder.bas").read_text(encoding="utf-8")
    (tmp_path / "profile/user/basic/Standard/Module1.xba").write_text(MODULE.format(macro))
    subprocess.run([*office, f'macro:///Standard.Module1.Code("{tmp_path.as_uri()}")'], check=True, timeout=120)

    sheet = openpyxl.load_workbook(tmp_path / "coded.xlsx")["coding"]
    assert columns(sheet)["order"] == list(range(9, 0, -1))
    assert sum(row.hidden for row in sheet.row_dimensions.values()) == 8
    for name in "coded.xlsx", "coded.ods", "coded.csv":
        assert_read(study, File(name, (tmp_path / name).read_bytes()))
