import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import codecurve
from codecurve.conventions.cells import fold, tidy
from codecurve.importing.readers.files import File
from codecurve.outputs.exporting import csv_bytes, long_table, study_workbook
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.history import take_back
from codecurve.study.record import START
from codecurve.study.terms import join_codes, table
from codecurve.study.writing import assembled
from importing.helpers import imported, planned, text_file
from nans import assert_same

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
    study = assembled(
        "drawn",
        sentences=table(
            "sentences", {"document": documents, "name": ids, "text": column(texts, len(ids)), "random": random}
        ),
        attributes=pd.DataFrame({name: [draw(names), *column(texts, len(ids) - 1)] for name in some(names, 2)}),
        codebook=table("codebook", book),
        coders=table("coders", {"coder": coders, "kind": column(st.sampled_from(["human", "machine"]), len(coders))}),
        readings=table("readings", rows[~agreed]),
        decisions=table("decisions", rows[agreed]),
    ).closed(START, "Drawn")
    for code in draw(st.lists(st.sampled_from(codes), max_size=2, unique=True)):
        if kinds[variables[codes.index(code)]] == "any":
            study = decide(study, 0, code, draw(st.booleans()), note=draw(texts))
    if study.record.next_change > 2 and draw(st.booleans()):
        study = take_back(study, 2)
    return study


def content(study):
    coders = study.coders[study.coders["coder"].isin(study.readings["coder"])]
    decisions = study.decisions.drop(columns="since").sort_values("sentence", kind="stable")
    in_order = [study.sentences, study.attributes, study.codebook, decisions]
    return [frame.to_dict("records") for frame in in_order], [
        set(map(tuple, f.to_numpy())) for f in (coders, study.readings.drop(columns="since"))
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


ROUNDS = "sentence,round,coder,codes\n" + "".join(
    f"{n},{1 + n // 6},{coder},{codes}\n"
    for n, pair in enumerate([("A", ""), ("", "A"), ("A", "A"), ("", "")] * 2 + [("A;B", "B"), ("B", ""), ("", "")])
    for coder, codes in zip(("ann", "bo", "cy"), (*pair, "A"), strict=True)
)


@pytest.mark.parametrize(
    "exported",
    [lambda study: File("a.csv", csv_bytes(long_table(study))), lambda study: File("a.xlsx", study_workbook(study))],
    ids=["the readings alone", "a workbook"],
)
@pytest.mark.parametrize(
    "change",
    [
        lambda study: editing.leave_out(study, [], ["1"]),
        lambda study: editing.leave_out(study, ["cy"], []),
        lambda study: editing.revise_codebook(study, study.codebook.assign(first_round=["", "2"])),
        lambda study: editing.revise_codebook(study, study.codebook.assign(variable=["a", "b"], within=["", "A"])),
    ],
    ids=["a round left out", "a coder left out", "a code that began in round 2", "a staged code"],
)
def test_an_export_gives_the_same_figures(change, exported):
    plain = imported(text_file("a.csv", ROUNDS))
    study = change(plain)
    kappas = ["kappa", "weighted_kappa"]  # these are for exactly two coders
    assert not codecurve.agreement(study).drop(columns=kappas).equals(codecurve.agreement(plain).drop(columns=kappas))
    for analyse in codecurve.agreement, codecurve.prevalence:
        assert_same(analyse(imported(exported(study))), analyse(study), undefined=[*kappas, "within_parent"])
