"""REFI-QDA projects."""

import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.study.labels import hand_labels
from importing.helpers import imported, judged, planned, qdpx, selection

CODES = (
    '<Code guid="A" name="Safety"><Description>Freedom from harm.</Description></Code><Code guid="B" name="Wealth"/>'
)


def source(name, *selections, path="one.txt"):
    return (
        f'<TextSource guid="{name}" name="{name}" plainTextPath="internal://{path}">{"".join(selections)}</TextSource>'
    )


@pytest.mark.parametrize(("utf16", "crlf"), [(False, 2), (True, 2), (False, 1), (True, 1)])
def test_offsets_are_counted_as_the_tool_counted_them(utf16, crlf):
    text = "Smiles😀faces😀grins😀galore.\r\n" * 4 + "Safety matters most.\r\nMoney matters somewhat."
    start = text.index("Safety") + 12 * utf16 - 4 * (2 - crlf)
    texts = {"sources/ONE.TXT": "\ufeff" + text}
    study, receipt = planned(qdpx(source("a", selection(start, start + 14, "a", "U1")), CODES, texts))
    assert receipt.quotes == [{"document": "a", "coder": "ann", "code": "Safety", "passage": "Safety matters"}]
    assert [who for who, labels in judged(study, "text").items() if "+" in labels] == [("Safety matters most.", "ann")]
    assert study.codebook["definition"].tolist() == ["Freedom from harm.", ""]


def test_copies_of_a_document_are_merged_and_readers_can_be_corrected():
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


def test_codes_of_one_name_are_kept_apart():
    codes = '<Code guid="1" name="Risk"><Code guid="2" name="Other"/></Code>'
    codes += '<Code guid="3" name="Gain"><Code guid="4" name="other"/></Code>'
    study = imported(qdpx(source("a", selection(0, 2, "4", "U1")), codes, {"one.txt": "Be safe."}))
    assert judged(study)["1", "ann"] == "-Gain +Gain > other -Risk -Risk > Other"


def test_without_its_texts_names_them():
    with pytest.raises(CodecurveError, match=r'"Interview 4" \(one.txt\)'):
        planned(qdpx(source("Interview 4"), CODES))


TEXT = "Be safe. Money talks."


def whole(code, user):
    return f'<Coding creatingUser="{user}"><CodeRef targetGUID="{code}"/></Coding>'


def transcript(*codings):
    points = '<SyncPoint guid="p" position="9" timeStamp="5"/><SyncPoint guid="q" position="21" timeStamp="8"/>'
    passage = f'<TranscriptSelection fromSyncPoint="p" toSyncPoint="q">{"".join(codings)}</TranscriptSelection>'
    held = f'<Transcript plainTextPath="internal://one.txt">{points}{passage}</Transcript>'
    return f'<AudioSource guid="t" name="Talk">{held}</AudioSource>'


def test_a_transcript_is_a_document():
    study = imported(qdpx(transcript(whole("B", "U1")), CODES, {"one.txt": TEXT}))
    assert judged(study, "text") == {("Be safe.", "ann"): "-Safety -Wealth", ("Money talks.", "ann"): "-Safety +Wealth"}


def test_codings_by_nobody_make_no_coder_beside_named_ones():
    study, receipt = planned(qdpx(transcript(whole("B", "U1"), whole("A", "")), CODES, {"one.txt": TEXT}))
    assert study.coders["coder"].tolist() == ["ann"]
    assert "skipped 1 coding" in " ".join(receipt.notes)


def test_respondents_who_gave_the_same_answer_stay_apart():
    sources = "".join(source(f"R{i}", selection(0, 3, "A", user)) for i, user in enumerate(["U1", "U1", "U2"]))
    study = imported(qdpx(sources, CODES, {"one.txt": "Yes."}))
    assert study.sentences["document"].tolist() == ["R0", "R1", "R2"]


def test_long_copies_are_merged_whatever_their_names():
    sources = source("Ann's", selection(0, 2, "A", "U1")) + source("Bo's", selection(0, 2, "A", "U2"))
    study = imported(qdpx(sources, CODES, {"one.txt": "Be safe. " * 30}))
    assert (len(study.sentences), len(study.readings)) == (30, 60)


def test_doubled_returns_count_as_one_line_end():
    lines = [f"Line {i} says a thing." for i in range(10, 50)]
    file = qdpx(source("a", selection(22 * 23, 22 * 23 + 21, "A", "U1")), CODES, {"one.txt": "\r\r\n".join(lines)})
    assert planned(file)[1].quotes[0]["passage"] == lines[23]


def test_a_folder_is_no_code():
    codes = f'<Code guid="F" name="Values" isCodable="false">{CODES}</Code>'
    assert imported(qdpx(source("a", selection(0, 2, "A", "U1")), codes, {"one.txt": TEXT})).codes == [
        "Safety",
        "Wealth",
    ]


@pytest.mark.parametrize("on_text", [whole("A", "U1"), ""])
def test_a_passage_of_a_pdf_is_one_coding(on_text):
    passage = f'<PlainTextSelection guid="s" startPosition="0" endPosition="8">{on_text}</PlainTextSelection>'
    area = f'<PDFSelection guid="s">{whole("A", "U1")}</PDFSelection>'
    pdf = f'<PDFSource name="a">{area}<Representation plainTextPath="one.txt">{passage}</Representation></PDFSource>'
    study, receipt = planned(qdpx(pdf, CODES, {"one.txt": TEXT}))
    assert judged(study)["1", "ann"] == "+Safety -Wealth"
    assert receipt.sources[0].endswith(" 1 coding.") and "skipped" not in " ".join(receipt.notes)


def test_a_code_on_a_whole_document_is_judged_once():
    texts = {"one.txt": f"{TEXT} So it goes."}
    study = imported(qdpx(source("a", selection(9, 14, "B", "U1"), whole("A", "U1")), CODES, texts))
    assert judged(study) == {("1", "ann"): "+Safety -Wealth", ("2", "ann"): "+Wealth", ("3", "ann"): "-Wealth"}
    assert hand_labels(study).of_documents.tolist() == [True, False]
    assert judged(imported(qdpx(source("a", whole("A", "U1")), CODES, texts))) == {("a", "ann"): "+Safety -Wealth"}


def test_a_passage_beyond_the_text_is_refused():
    with pytest.raises(CodecurveError, match='beyond the end of "a"'):
        planned(qdpx(source("a", selection(90, 99, "A", "U1")), CODES, {"one.txt": TEXT}))


def test_a_source_has_the_attributes_of_its_case():
    value = '<VariableValue><VariableRef targetGUID="v"/><TextValue>north</TextValue></VariableValue>'
    # The helper puts this within <Sources>.
    rest = f'</Sources><Variables><Variable guid="v" name="region"/></Variables><Cases><Case guid="c">{value}'
    rest += '<SourceRef targetGUID="a"/></Case></Cases><Sources>'
    study = imported(qdpx(source("a") + rest, CODES, {"one.txt": TEXT}))
    assert study.attributes["region"].tolist() == ["north", "north"]
