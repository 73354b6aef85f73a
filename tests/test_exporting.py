import csv
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecurve.cells import fold, tidy
from codecurve.errors import CodecurveError
from codecurve.exporting import batch_workbook, csv_bytes, long_table, study_workbook
from codecurve.importing.files import File
from codecurve.study.adjudication import decide, retract
from codecurve.study.model import Study
from codecurve.study.terms import join_codes, table
from importing.helpers import imported, judged, planned, text_file

PLAIN = (
    "document,sentence,round,coder,text,codes,year\r\n"
    "ed-01,1,2,ann,Safety must come before cost.,Safety;Wealth,2011\r\n"
    "ed-01,1,2,adjudicated,Safety must come before cost.,Safety,2011\r\n"
    "ed-01,2,2,ann,The plant opened in 1971.,,2011\r\n"
    "ed-90,1,,,Nobody has coded this yet.,,2016\r\n"
)


def test_a_plain_study_exports_as_the_plain_long_format():
    assert csv_bytes(long_table(imported(text_file("a.csv", PLAIN))), bom=False).decode() == PLAIN


def test_text_stays_text_and_numbers_stay_numbers():
    frame = pd.DataFrame(
        {"=code": ["=1+1", "-安全", "'@a", None], "f1": [-0.03, np.nan, 1, 2], "mixed": ["+a", -1, "\tb", "c"]}
    )
    data = csv_bytes(frame.assign(kind=pd.Categorical(["@x"] * 4)))
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["'=code", "f1", "mixed", "kind"],
        ["'=1+1", "-0.03", "'+a", "'@x"],
        ["'-安全", "", "-1", "'@x"],
        ["''@a", "1.0", "'\tb", "'@x"],
        ["", "2.0", "c", "'@x"],
    ]


def test_a_workbook_holds_no_formula_and_rounds_no_id():
    study = imported(text_file("a.csv", "sentence,coder,text,codes\n1396726460237373441,ann,=1+1,A\n"))
    row = openpyxl.load_workbook(io.BytesIO(study_workbook(study)))["readings"][2]
    assert [(row[i].value, row[i].data_type) for i in (1, 4)] == [("1396726460237373441", "s"), ("=1+1", "s")]


AWKWARD = ["=1+1", "-1", "+a", "@b", "'=c", "NA", "007", "a;b", 'a "b"', "a, b", "a", "b", "none", "安全", "text"]
names = st.sampled_from(AWKWARD) | st.text("abÉ=-';,\"| 語", min_size=1, max_size=4).map(tidy).filter(bool)
texts = st.just("") | names | st.text("ab=\n\t,\"' 語😀", max_size=8).map(str.strip)


@st.composite
def studies(draw):
    def some(strategy, most):
        return draw(st.lists(strategy, min_size=1, max_size=most, unique_by=fold))

    def column(strategy, length):
        return [draw(strategy) for _ in range(length)]

    codes, coders, rounds = some(names, 5), some(names, 3), some(st.sampled_from(["", "1", "2", "10", "pilot"]), 2)
    kinds = {
        name: draw(st.sampled_from(["any", "any", "one", "ordered"])) for name in some(st.just("codes") | names, 2)
    }
    variables = column(st.sampled_from(list(kinds)), len(codes))
    book = {"code": codes, "variable": variables, "kind": [kinds[name] for name in variables]}
    book |= {"definition": column(texts, len(codes)), "difficulty": column(texts, len(codes))}
    book |= {"first_round": column(st.sampled_from(["", "", "2"]), len(codes))}
    ids = some(names, 4)
    documents = column(st.sampled_from(["", "d1", "=d2"]), len(ids))
    random = [bool(len(document or name) % 2) for document, name in zip(documents, ids, strict=True)]

    def applied(variable):
        own = [code for code, its in zip(codes, variables, strict=True) if its == variable]
        chosen = [code for code in own if draw(st.booleans())]
        return join_codes(chosen if kinds[variable] == "any" else chosen[:1])

    keys = st.tuples(st.integers(0, len(ids) - 1), *map(st.sampled_from, (variables, rounds, [*coders, "adjudicated"])))
    rows = [(*key, applied(key[1]), draw(texts)) for key in draw(st.lists(keys, max_size=10, unique=True))]
    rows = table("readings", pd.DataFrame(rows, columns=["sentence", "variable", "round", "coder", "codes", "note"]))
    agreed = rows["coder"] == "adjudicated"
    study = Study(
        "drawn",
        sentences=table(
            "sentences", {"document": documents, "name": ids, "text": column(texts, len(ids)), "random": random}
        ),
        attributes=pd.DataFrame({name: [draw(names), *column(texts, len(ids) - 1)] for name in some(names, 2)}),
        codebook=table("codebook", book),
        coders=table("coders", {"coder": coders, "kind": column(st.sampled_from(["human", "machine"]), len(coders))}),
        readings=table("readings", rows[~agreed]),
        adjudications=table("adjudications", rows[agreed]),
    )
    for code in draw(st.lists(st.sampled_from(codes), max_size=2, unique=True)):
        if kinds[variables[codes.index(code)]] == "any":
            study = decide(study, 0, code, draw(st.booleans()), seen=len(study.adjudications), note=draw(texts))
    if len(study.decisions) and draw(st.booleans()):
        study = retract(study, study.decisions["sentence"].iloc[0], study.decisions.index[0])
    return study


def content(study):
    coders = study.coders[study.coders["coder"].isin(study.readings["coder"])]
    decisions = study.decisions.sort_values("sentence", kind="stable")
    in_order = [study.sentences, study.attributes, study.codebook, decisions]
    return [frame.to_dict("records") for frame in in_order], [
        set(map(tuple, f.to_numpy())) for f in (coders, study.readings)
    ]


@settings(max_examples=20)
@given(studies())
def test_export_then_import_loses_nothing(study):
    files = File("a.csv", csv_bytes(long_table(study))), File("b.csv", csv_bytes(study.codebook))
    assert content(imported(*files)) == content(study)
    assert planned(*files, into=study, language="none")[1].changes_nothing


@settings(max_examples=20)
@given(studies())
def test_nor_does_a_workbook(study):
    assert content(imported(File("a.xlsx", study_workbook(study)))) == content(study)


@pytest.fixture
def lab():
    book = "code,variable,kind,last_round\nA,values,any,\ntext,values,any,\nOld,values,any,1\n"
    book += "good,tone,one,\nbad,tone,one,\n"
    rows = "".join(f"d{i // 2},{i},,,=Sentence {i}.,\n" for i in range(6))
    return imported(
        text_file("book.csv", book), text_file("a.csv", "document,sentence,round,coder,text,codes\n" + rows)
    )


def filled(study, *marks):
    book, data = openpyxl.load_workbook(io.BytesIO(batch_workbook(study, range(4), "ann", "2"))), io.BytesIO()
    header = [cell.value for cell in book["coding"][1]]
    assert header[5:] == ["A", "code: text", "good", "bad", "none", "random"]
    for row, columns in enumerate(marks, 2):
        for column in columns:
            book["coding"].cell(row, header.index(column) + 1, "x")
    book.save(data)
    return File("renamed by the coder.xlsx", data.getvalue())


def test_a_filled_batch_imports_with_no_mapping(lab):
    file = filled(lab, ["code: text", "bad"], ["none"], [], ["A"])
    edited = replace(lab, codebook=lab.codebook.assign(definition="Written after the batch went out."))
    study = imported(file, into=edited)
    assert judged(study) == {("0", "ann"): "-A +bad -good +text", ("1", "ann"): "-A -text", ("3", "ann"): "+A -text"}
    assert (study.rounds, study.sentences["random"].tolist()) == (["2"], [True] * 4 + [False] * 2)
    assert study.codebook.equals(edited.codebook)


@pytest.mark.parametrize(("marks", "cause"), [(["good", "bad"], "exactly one"), (["A", "none"], 'both "none" and')])
def test_a_batch_filled_against_itself_is_refused(lab, marks, cause):
    with pytest.raises(CodecurveError, match=f"row 2.*{cause}"):
        planned(filled(lab, marks), into=lab)
