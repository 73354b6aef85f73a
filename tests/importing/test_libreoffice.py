"""One lab's workbook, as the real LibreOffice saves it in each format."""

import shutil
import subprocess
from datetime import date

import openpyxl
import pytest

from codecurve.importing.readers.files import File
from importing.helpers import imported, judged

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")

CODES = ["Sécurité", "Cost", "自由"]
INTERVIEWS = {"Mayor": date(2024, 3, 4), "Pêcheur": date(2024, 11, 25)}  # with three sentences each
TEXTS = {
    101: "Safety must come before cost, he said.",
    102: "La sécurité n’a pas de prix ; c’est sûr.",
    103: "原発は安全ではないと住民は言う。",
    20240001: 'They said "no", and we all left early.',
    20240002: "The bill rose by 5%\nand nobody was told.",
    123456789012: "Ελευθερία is what we ask for 🙂 today.",
}
MARKS = {"Ann": ["110", "100", "101", "000", "010", "001"], "Zoë": ["100", "100", "001", "000", "110", "001"]}

# One start of the program saves all formats. The last filter writes each sheet as UTF-8, with its cells as shown.
MACRO = """<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
script:language="StarBasic">
Sub Save(folder)
    Dim options(1) As New com.sun.star.beans.PropertyValue
    options(0).Name = "FilterName" : options(1).Name = "FilterOptions"
    book = StarDesktop.loadComponentFromURL(folder + "/source.xlsx", "_blank", 0, Array())
    book.calculateAll()
    endings = Array("xlsx", "xls", "ods", "csv")
    filters = Array("Calc MS Excel 2007 XML", "MS Excel 97", "calc8", "Text - txt - csv (StarCalc)")
    For i = 0 To 3
        options(0).Value = filters(i)
        options(1).Value = IIf(i = 3, "44,34,76,1,,0,false,true,true,false,false,-1", "")
        book.storeToURL(folder + "/coding." + endings(i), options())
    Next
    book.close(True)
    StarDesktop.terminate()
End Sub
</script:module>"""


def lab_workbook():
    book = openpyxl.Workbook()
    book.remove(book.active)
    for coder, marks in MARKS.items():
        sheet = book.create_sheet(coder)
        sheet.append(["Energy interviews – coding sheet"])
        sheet.merge_cells("A1:H1")
        sheet.append([])
        sheet.append(["document", "id", "date", "text", *CODES, "total"])
        for i, (number, text) in enumerate(TEXTS.items()):
            row, (document, day) = i + 4, list(INTERVIEWS.items())[i // 3]
            if coder != "Ann":  # the second sheet looks up the first one's sentences
                number, text = f"=Ann!B{row}", f"=Ann!D{row}"
            sheet.append([document, number, day, text, *map(int, marks[i]), f"=SUM(E{row}:G{row})"])
            sheet[f"C{row}"].number_format = "dd/mm/yyyy"
        sheet.merge_cells("A4:A6")
        sheet.merge_cells("A7:A9")
    return book


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    lab_workbook().save(folder / "source.xlsx")
    office = ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=120)
    (folder / "profile/user/basic/Standard/Module1.xba").write_text(MACRO)
    subprocess.run([*office, f'macro:///Standard.Module1.Save("{folder.as_uri()}")'], check=True, timeout=120)
    return folder


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods", "csv"])
def test_each_format_reads_as_what_was_typed(saved, ending):
    study = imported(*map(File.at, sorted(saved.glob(f"coding*.{ending}"))))
    documents = [name for name in INTERVIEWS for _ in range(3)]
    assert study.sentences[["document", "name", "text"]].to_numpy().tolist() == [
        [document, str(number), text] for document, (number, text) in zip(documents, TEXTS.items(), strict=True)
    ]
    assert judged(study) == {
        (str(number), coder): " ".join("-+"[int(mark)] + code for code, mark in sorted(zip(CODES, row, strict=True)))
        for coder, rows in MARKS.items()
        for number, row in zip(TEXTS, rows, strict=True)
    }
    assert study.attributes["date"].tolist() == [INTERVIEWS[name].isoformat() for name in documents]
