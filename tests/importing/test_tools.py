"""Other tools' exports, and uncoded documents."""

import io
import json

import docx
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from codecurve.errors import CodecurveError
from codecurve.importing.readers.files import File
from codecurve.importing.readers.projects import sentences_of
from importing.helpers import archive, asked, imported, json_lines, judged, planned, qdpx, selection, text_file

CODES = (
    '<Code guid="A" name="Safety"><Description>Freedom from harm.</Description></Code><Code guid="B" name="Wealth"/>'
)


def source(name, *selections, path="one.txt"):
    return (
        f'<TextSource guid="{name}" name="{name}" plainTextPath="internal://{path}">{"".join(selections)}</TextSource>'
    )


@pytest.mark.parametrize(
    ("start", "end", "sentences"),
    [(2, 4, [0]), (9, 21, [1]), (0, 27, [0, 1, 2]), (8, 13, [0, 1]), (3, 23, [0, 1]), (10, 11, [])],
)
def test_a_passage_codes_the_sentences_that_it_is_mostly_in_or_mostly_covers(start, end, sentences):
    assert sentences_of([(0, 10), (11, 21), (22, 32)], start, end) == sentences


@pytest.mark.parametrize(("utf16", "crlf"), [(False, 2), (True, 2), (False, 1), (True, 1)])
def test_qdpx_offsets_are_counted_as_the_tool_counted_them(utf16, crlf):
    text = "Smiles😀faces😀grins😀galore.\r\n" * 4 + "Safety matters most.\r\nMoney matters somewhat."
    start = text.index("Safety") + 12 * utf16 - 4 * (2 - crlf)
    texts = {"sources/ONE.TXT": "\ufeff" + text}
    study, receipt = planned(qdpx(source("a", selection(start, start + 14, "a", "U1")), CODES, texts))
    assert receipt.quotes == [{"document": "a", "coder": "ann", "code": "Safety", "passage": "Safety matters"}]
    assert [who for who, labels in judged(study, "text").items() if "+" in labels] == [("Safety matters most.", "ann")]
    assert study.codebook["definition"].tolist() == ["Freedom from harm.", ""]


def test_qdpx_copies_of_a_document_are_merged_and_readers_can_be_corrected():
    sources = source("a", selection(0, 4, "A", "U1")) + source("a copy", selection(9, 14, "B", "U2"), path="two.txt")
    sources += source("b", selection(0, 4, "A", "U1"), path="three.txt")
    texts = {"Sources/one.txt": "Be safe. Money talks.", "Sources/two.txt": "Be safe. Money talks."}
    file = qdpx(sources, CODES, texts | {"Sources/three.txt": "Take care."})
    study, receipt = planned(file)
    assert judged(study, "text") == {
        ("Be safe.", "ann"): "+Safety -Wealth",
        ("Be safe.", "bo"): "-Safety -Wealth",
        ("Money talks.", "ann"): "-Safety -Wealth",
        ("Money talks.", "bo"): "-Safety +Wealth",
        ("Take care.", "ann"): "+Safety -Wealth",
    }
    assert receipt.read_by == {"ann": ("a", "b"), "bo": ("a",)}
    assert judged(imported(file, read_by={"bo": ["a", "b"]}), "text")["Take care.", "bo"] == "-Safety -Wealth"


def test_qdpx_codes_of_one_name_are_kept_apart():
    codes = '<Code guid="1" name="Risk"><Code guid="2" name="Other"/></Code>'
    codes += '<Code guid="3" name="Gain"><Code guid="4" name="other"/></Code>'
    study = imported(qdpx(source("a", selection(0, 2, "4", "U1")), codes, {"one.txt": "Be safe."}))
    assert judged(study)["1", "ann"] == "-Gain +Gain > other -Risk -Risk > Other"


def test_qdpx_without_its_texts_names_them():
    with pytest.raises(CodecurveError, match=r'"Interview 4" \(one.txt\)'):
        planned(qdpx(source("Interview 4"), CODES))


def label_studio(text, *annotations):
    return text_file("export.json", json.dumps([{"id": 7, "data": {"body": text}, "annotations": annotations}]))


def annotation(user, *results, **more):
    return {"completed_by": user, "result": [{"to_name": "text", **result} for result in results], **more}


def choice(*choices):
    return {"type": "choices", "from_name": "topic", "value": {"choices": choices}}


def test_label_studio_takes_each_coders_latest_and_an_empty_submission_is_a_reading():
    file = label_studio(
        "One thing. Another thing.",
        annotation(1, choice("B"), updated_at="2024-02-02"),
        annotation(1, choice("A"), updated_at="2024-01-01"),
        annotation({"id": 2, "email": "bo"}, choice("A", "B")),
        annotation(3),
        annotation(4, choice("A"), was_cancelled=True),
    )
    study, receipt = planned(file)
    assert judged(study) == {("7", "1"): "-A +B", ("7", "bo"): "+A +B", ("7", "3"): "-A -B"}
    assert receipt.sources == ["export.json: 1 task, 3 readings out of 5 annotations."]


def test_label_studio_spans_are_checked_against_their_text():
    def span(quote):
        value = {"start": 18, "end": 20, "text": quote, "labels": ["A"]}
        return label_studio(
            "😀😀😀😀😀😀😀😀. Go on. Stop there.", annotation(1, {"type": "labels", "from_name": "l", "value": value})
        )

    assert [who[0] for who, labels in judged(imported(span("Go")), "text").items() if labels == "+A"] == ["Go on."]
    assert judged(imported(span("Go"), split=False)) == {("7", "1"): "+A"}
    with pytest.raises(CodecurveError, match="is not in the task's text"):
        planned(span("Absent"))


def prodigy(*answers):
    rows = [
        {"_input_hash": n, "text": f"Text {n}.", "_session_id": who, "answer": a, **more} for n, who, a, more in answers
    ]
    return json_lines("prodigy.jsonl", rows)


def test_prodigy_rejects_are_no_in_a_yes_no_task():
    a, b = {"label": "A"}, {"label": "B"}
    file = prodigy(
        (1, "x-ann", "accept", a), (1, "x-bo", "reject", a), (1, "x-bo", "accept", b), (2, "y-ann", "ignore", a)
    )
    assert judged(imported(file)) == {("1", "ann"): "+A", ("1", "bo"): "-A +B"}


def test_prodigy_rejects_are_missing_in_a_choice_task_and_one_person_may_have_two_ids():
    options = [{"id": 0, "text": "good"}, {"id": 1, "text": "bad"}]
    good, bad = ({"options": options, "accept": [chosen]} for chosen in (0, 1))
    file = prodigy((1, "x-ann", "accept", good), (1, "x-bo", "reject", good), (2, "y-ann", "accept", bad))
    assert judged(imported(file)) == {("1", "ann"): "-bad +good", ("2", "ann"): "+bad -good"}


def test_prodigy_accepting_no_option_is_a_no_to_each():
    options = [{"id": "good"}, {"id": "bad"}]
    file = prodigy(
        (1, "ann", "accept", {"options": options, "accept": ["good"]}), (1, "bo", "accept", {"options": options})
    )
    assert judged(imported(file))["1", "bo"] == "-good +no option"


def test_doccano_asks_whether_an_empty_label_was_read():
    def own(*labels):
        return "\n".join(json.dumps({"id": i, "text": f"Text {i}.", "label": own}) for i, own in enumerate(labels))

    file = archive("export.zip", {"ann.jsonl": own(["A"], []), "bo.jsonl": own([], ["A"])})
    assert asked(file) == ["blank"]
    assert judged(imported(file, blank="unread")) == {("0", "ann"): "+A", ("1", "bo"): "+A"}
    assert judged(imported(file, blank="no"))["1", "ann"] == "-A"


@pytest.mark.parametrize(
    "labels", [{"label": [[9, 14, "A"]]}, {"entities": [{"start_offset": 9, "end_offset": 14, "label": "A"}]}]
)
def test_doccano_spans(labels):
    study = imported(json_lines("ann.jsonl", [{"id": 1, "text": "Be safe. Money talks.", **labels}]), coder_name="bo")
    assert judged(study, "text") == {("Be safe.", "bo"): "-A", ("Money talks.", "bo"): "+A"}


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


def test_a_null_text_is_no_text():
    file = json_lines("ann.jsonl", [{"id": 1, "text": None, "label": ["A"]}])
    assert imported(file).sentences["text"].tolist() == [""]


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
