"""What people add to a spreadsheet, or leave out, does not change what is read."""

from itertools import compress

import pytest

from codecurve.basics.errors import CodecurveError
from importing.helpers import csv_file, imported, json_lines, judged, text_file

CODES = ["Safety", "Wealth", "Nature"]
# document, sentence, text, coder, marks
ROWS = [
    (f"d{i // 8}", i % 8 + 1, f"This is sentence number {i}.", coder, [(i + 3 * turn) >> bit & 1 for bit in range(3)])
    for i in range(24)
    for turn, coder in enumerate(["ann", "bo"])
]


def plain(header=("document", "sentence", "text", "coder"), extra=(), cells=lambda marks: ()):
    return csv_file("a.csv", [[*header, *CODES, *extra], *([*row[:4], *row[4], *cells(row[4])] for row in ROWS)])


def read(file, **options):
    study = imported(file, **options)
    return judged(study, "text"), study.sentences["document"].tolist()


def test_a_column_of_totals_is_not_coding():
    assert read(plain(extra=["Total"], cells=lambda marks: [sum(marks)])) == read(plain())


def test_one_scale_beside_marks_leaves_them_marks():
    study = imported(plain(extra=["Sure"], cells=lambda marks: [2 + sum(marks)]))
    assert study.codebook.set_index("code")["kind"][CODES].tolist() == ["any"] * 3


@pytest.mark.parametrize(
    "header",
    [
        ("記事ID", "文番号", "本文", "コーダー"),
        ("文章编号", "句子编号", "句子", "编码员"),
        ("Article", "Sent #", "Sentence", "Rater"),
    ],
)
def test_ids_by_other_names(header):
    assert read(plain(header)) == read(plain())


@pytest.mark.parametrize("separator", "、，；")
def test_east_asian_separators(separator):
    rows = [[*row[:4], separator.join(compress(CODES, row[4])) or "无"] for row in ROWS]
    assert read(csv_file("a.csv", [["文档", "编号", "句子", "编码员", "编码"], *rows])) == read(plain())


def test_a_document_named_only_on_its_first_row_and_coders_in_brackets():
    header = ["Article", "Sentence no", "Text", *(f"{code} ({coder})" for coder in ("ann", "bo") for code in CODES)]
    rows = [[a[0] * (a[1] == 1), *a[1:3], *a[4], *a[4]] for a in ROWS[::2]]
    same = [["document", "sentence", "text", "coder", *CODES]]
    same += [[*a[:3], coder, *a[4]] for a in ROWS[::2] for coder in ("ann", "bo")]
    assert read(csv_file("a.csv", [header, *rows])) == read(csv_file("a.csv", same))


def test_an_unknown_answer_in_prodigy_is_refused():
    with pytest.raises(CodecurveError, match="maybe is no answer"):
        imported(json_lines("a.jsonl", [{"_input_hash": 1, "text": "A.", "label": "X", "answer": "maybe"}]))


def test_a_wide_semicolon_inside_a_codes_name_separates_nothing():
    rows = [["sentence", "coder", "codes"], [1, "ann", "安全；环境"], [2, "ann", "经济"]]
    assert imported(csv_file("a.csv", rows)).codes == ["安全；环境", "经济"]


@pytest.mark.parametrize("separator", ",;\t")
def test_two_headers_that_together_name_a_text_are_two_columns(separator):
    rows = "".join(f'{number}{separator}"One, and {number}."\n' for number in range(100, 110))
    sentences = imported(text_file("two.csv", f"sentence{separator}text\n{rows}")).sentences
    assert sentences[["name", "text"]].iloc[0].tolist() == ["100", "One, and 100."]
