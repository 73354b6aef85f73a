"""Any input gives a study or a message that names the cause."""

import contextlib
import io
import json
import random

import docx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecurve import importing
from codecurve.basics.errors import CodecurveError
from codecurve.importing.merging import naming
from codecurve.importing.readers import files
from codecurve.importing.readers.files import File
from codecurve.study.labels import hand_labels
from importing.helpers import archive, csv_file, imported, json_lines, planned, qdpx, selection, text_file, workbook

HEADER = "sentence,coder,text,codes\n"
BOOK = workbook("a.xlsx", coding=[["id", "coder", "A", "B"], [1, "ann", 1, 0], [1, "bo", 0, 0]])
REFUSED = {
    "is empty": text_file("a.csv", "\n"),
    "no rows below its header": text_file("a.csv", HEADER),
    "is binary": File("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256))),
    "cut off: its last row, 3": text_file("a.csv", HEADER + "1,ann,One.,A\n2,ann,Tw"),
    "quotation mark in row 3": text_file("a.csv", HEADER + '1,ann,One.,A\n2,ann,"Two, and'),
    r"1 row with more cells than the header .row 2": text_file("a.csv", HEADER + "1,ann,One, two.,A\n2,ann,Two.,A\n"),
    r"with codes and no coder .row 2": text_file("a.csv", HEADER + "1,,One.,A\n"),
    r"with neither an id nor a text .row 3": text_file("a.csv", HEADER + "1,ann,One.,A\n,ann,,A\n"),
    "no column for the sentence's id or text": text_file("a.csv", "coder,codes\nann,A\n"),
    "no column of codes": text_file("a.csv", "sentence,coder,text\n1,ann,One.\n"),
    "spreadsheet has rounded": text_file("a.csv", HEADER + "1.39673E+18,ann,One.,A\n"),
    "formula's error": text_file("a.csv", "id,coder,tone\n1,ann,2\n1,bo,#REF!\n"),
    "transpose the table": text_file("a.csv", "coder,u1,u2,u3\nann,1,2,3\nbo,1,2,2\n"),
    "is no coder_kind": text_file("a.csv", "sentence,coder,codes,coder_kind\n1,ann,A,robot\n"),
    'defines "a" a second time': text_file("a.csv", "code,definition\nA,One\na,Two\n"),
    "only the coded passages.*qdpx": text_file("a.csv", "id,document,tag,content\n1,a.txt,Safety,Be safe.\n"),
    "a.xlsx cannot be read": File("a.xlsx", BOOK.data[:-200]),
    "a.parquet cannot be read": text_file("a.parquet", "not Parquet"),
    "a.jsonl cannot be read as JSON": text_file("a.jsonl", '{"id": 1}\n{"id": '),
    "a.pdf cannot be read": text_file("a.pdf", "%PDF-1.4 and no more"),
    "XML entities": qdpx("&a;", "", prologue='<!DOCTYPE Project [<!ENTITY a "text">]>'),
    "over the limit of 2,000": text_file("a.csv", HEADER + "".join(f"{i},ann,,c{i}\n" for i in range(2001))),
    "over the limit of 5,000": text_file("a.csv", HEADER + "".join(f"1,c{i},,A\n" for i in range(5001))),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(cause):
    with pytest.raises(CodecurveError, match=cause):
        planned(REFUSED[cause])


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ({"coder": "who"}, 'a column "who", which the files lack'),
        ({"colour": "red"}, 'no field "colour"'),
        ({"blank": "maybe"}, '"unread" or "no"'),
        ({"lists": [1]}, "names in quotation marks"),
    ],
)
def test_a_bad_mapping_is_refused(mapping, cause):
    with pytest.raises(CodecurveError, match=cause):
        planned(text_file("a.csv", HEADER + "1,ann,One.,A\n"), **mapping)


def test_two_codes_of_an_exactly_one_variable_are_refused():
    book = text_file("book.csv", "code,variable,kind\ngood,tone,one\nbad,tone,one\n")
    with pytest.raises(CodecurveError, match=r'row 2 has "good;bad", but "tone" takes exactly one'):
        planned(book, text_file("a.csv", HEADER + "1,ann,One.,good;bad\n"))


@pytest.mark.parametrize(("what", "row"), [("hand-coded sentences", "{},ann,,A\n"), ("uncoded sentences", "{},,,\n")])
def test_the_limits_on_sentences_count_what_the_study_has_too(monkeypatch, what, row):
    monkeypatch.setitem(naming.LIMITS, what, 1)
    study = imported(text_file("a.csv", HEADER + row.format(1)))
    with pytest.raises(CodecurveError, match=f"2 {what}, over the limit"):
        planned(text_file("b.csv", HEADER + row.format(2)), into=study)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(files.LARGEST_FILE + 1)
    with pytest.raises(CodecurveError, match="over the limit of 500 MB"):
        importing.read(tmp_path / "huge.csv")


@pytest.mark.parametrize("name", ["a.zip", "a.qdpx", "a.xlsx", "a.docx"])
def test_an_archive_that_unpacks_too_far_is_refused_unpacked(monkeypatch, name):
    monkeypatch.setattr(files, "LARGEST_UNPACKED", 1000)
    with pytest.raises(CodecurveError, match="over the limit of 2 GB"):
        planned(archive(name, {"a.csv": "0" * 1001}))


def survives(*sources, **options):
    """A refusal is fine. A study must be one that the analyses can read. Says whether there was one."""
    with contextlib.suppress(CodecurveError):
        study, _ = planned(*sources, **options)
        assert hand_labels(study).latest.labels.shape[1] == len(set(study.codes))
        assert not study.sentences.duplicated(["document", "name"]).any()
        assert not study.readings.duplicated(["sentence", "variable", "round", "coder"]).any()
        return True
    return False


HEADERS = "document sentence id round coder text codes code1 code2 variable decides coder_kind final none random A B"
HEADERS += " ann_A ann_B bo_A bo_B coder1 coder2 code definition kind doc_id"
CELLS = [
    "",
    " ",
    "0",
    "1",
    "2",
    "x",
    "NA",
    "A",
    "a;B",
    'A"',
    "ann",
    "adjudicated",
    "One two three.",
    "['A']",
    "=1",
    "\x1f",
]


@settings(max_examples=80)
@given(st.data())
def test_fuzzed_tables(data):
    def table(name):
        header = data.draw(st.lists(st.sampled_from(["", *HEADERS.split()]), min_size=1, max_size=7, unique=True))
        row = st.lists(st.sampled_from(CELLS), min_size=len(header), max_size=len(header))
        return csv_file(name, [header, *data.draw(st.lists(row, min_size=1, max_size=5))])

    survives(*map(table, data.draw(st.sampled_from([["ann.csv"], ["ann.csv", "bo.csv"]]))))


def _saved(write):
    write(data := io.BytesIO())
    return data.getvalue()


SPAN = {
    "type": "labels",
    "from_name": "l",
    "to_name": "text",
    "value": {"start": 0, "end": 3, "text": "One", "labels": ["A"]},
}
EXPORTS = [
    [{"id": 1, "data": {"text": "One. Two."}, "annotations": [{"completed_by": 1, "result": [SPAN]}]}],
    [{"_input_hash": 1, "text": "One.", "answer": "accept", "options": [{"id": 1, "text": "A"}], "accept": [1]}],
    [{"_input_hash": 1, "text": "One.", "answer": "accept", "spans": [{"start": 0, "end": 3, "label": "A"}]}],
    [{"id": 1, "text": "One. Two.", "label": [[0, 3, "A"]]}],
]


def _mutations(value):
    """The value with each of its parts in turn removed, or replaced by one of another type."""
    yield from (None, "", -5, [[]], {}, 10**30)
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        without = value.copy()
        del without[key]
        yield without
        for part in _mutations(value[key]):
            changed = value.copy()
            changed[key] = part
            yield changed


@pytest.mark.parametrize("export", EXPORTS)
def test_fuzzed_json(export):
    changes = random.Random(0).sample(list(_mutations(export)), 25)
    assert {survives(text_file("ann.json", json.dumps(changed))) for changed in changes} == {True, False}


def _damaged(data, seed):
    chance, data = random.Random(seed), bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 9])] = chance.choice([b"", b'"', b"\n", b"9", chance.randbytes(1)])
    return bytes(data[: chance.choice([None, None, len(data) // 2])])


def test_damaged_bytes():
    word = docx.Document()
    word.add_paragraph("One. Two.")
    whole = [
        BOOK,
        text_file("a.csv", HEADER + '1,ann,"One, two.",A;B\n1,bo,"One, two.",\n'),
        json_lines("a.jsonl", EXPORTS[1]),
        File("a.docx", _saved(word.save)),
        File("a.parquet", _saved(pd.DataFrame({"sentence": [1], "coder": ["ann"], "codes": ["A"]}).to_parquet)),
    ]
    source = (
        f'<TextSource name="a"><PlainTextContent>One. Two.</PlainTextContent>{selection(0, 3, "C", "U1")}</TextSource>'
    )
    xml = qdpx(source, '<Code guid="C" name="A"/>').archive().read("Project.qde")
    damaged = [File(file.name, _damaged(file.data, seed)) for file in whole for seed in range(15)]
    damaged += [archive("a.qdpx", {"a.qde": _damaged(xml, seed)}) for seed in range(15)]
    assert set(map(survives, damaged)) == {True, False}
