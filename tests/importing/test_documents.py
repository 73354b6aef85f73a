"""Uncoded documents."""

import io

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.files import File
from importing.helpers import (
    imported,
    planned,
    text_file,
)

LINES = ["A heading", "The plant opened in 1971, and since that year it has given work to", "Fukui. It is safe."]


def word_file():
    document, data = docx.Document(), io.BytesIO()
    document.add_heading(LINES[0])
    document.add_paragraph(" ".join(LINES[1:]))
    document.save(data)
    return File("report.docx", data.getvalue())


def pdf_file(lines=LINES):
    writer, data, content = pypdf.PdfWriter(), io.BytesIO(), DecodedStreamObject()
    page = writer.add_blank_page(600, 800)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F1"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content.set_data(f"BT /F1 10 Tf 50 700 Td {' '.join(f'({line}) Tj 0 -14 Td' for line in lines)} ET".encode())
    page.replace_contents(content)
    writer.write(data)
    return File("report.pdf", data.getvalue())


@pytest.mark.parametrize("file", [word_file, pdf_file, lambda: text_file("report.txt", "{}\r\n{} {}".format(*LINES))])
def test_documents_are_split_into_sentences(file):
    study = imported(file())
    assert study.sentences[["document", "name", "text"]].to_numpy().tolist() == [
        ["report", "1", "A heading"],
        ["report", "2", f"{LINES[1]} Fukui."],
        ["report", "3", "It is safe."],
    ]


def test_a_word_file_reads_as_with_its_tracked_changes_accepted():
    document, data = docx.Document(), io.BytesIO()
    paragraph = document.add_table(1, 2).cell(0, 0).merge(document.tables[0].cell(0, 1)).paragraphs[0]
    for words, change in ("We ", "smartTag"), ("do not ", "ins"), ("all ", "del"), ("agree.", "moveTo"):
        tracked = docx.oxml.OxmlElement(f"w:{change}")
        tracked.append(paragraph.add_run(words).element)
        paragraph._p.append(tracked)
    document.save(data)
    assert imported(File("a.docx", data.getvalue())).sentences["text"].tolist() == ["We do not agree."]


def test_narrow_prose_is_joined_but_a_line_for_each_remark_is_not():
    prose = imported(text_file("a.txt", "The plant opened\nin 1971. It gave work\nto the town."))
    assert prose.sentences["text"].tolist() == ["The plant opened in 1971.", "It gave work to the town."]
    assert len(imported(text_file("a.txt", "so good\nnot for me\nwould buy again")).sentences) == 3


def test_a_scan_is_refused():
    with pytest.raises(CodecurveError, match="OCR"):
        planned(pdf_file([]))


def test_text_wrapped_at_a_fixed_width_is_joined():
    study = imported(text_file("a.txt", "\n".join([LINES[1], LINES[1].lower(), LINES[2]])))
    assert len(study.sentences) == 2


def test_a_table_of_japanese_documents_is_split_and_keeps_its_attributes():
    table = "document,year,text\na,2011,原発は安全ではない。見直すべきだ。\nb,2012,電気代が上がる。\n"
    study = imported(text_file("a.csv", table), language=None)
    assert study.sentences["text"].tolist() == ["原発は安全ではない。", "見直すべきだ。", "電気代が上がる。"]
    assert (study.attributes["year"].tolist(), study.settings.language) == (["2011", "2011", "2012"], "ja")
    assert len(imported(text_file("a.csv", table), split=False).sentences) == 2
