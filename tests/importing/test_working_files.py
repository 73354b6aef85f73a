"""A lab's working files hold more than coding: checks, comments, templates and stand-ins. None may pass for it."""

import io
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

from codecurve.importing.readers.files import File
from importing.helpers import asked, imported, judged, planned, text_file, workbook


def simulated(seed=0, size=200):
    """Three coders who each get 88% of a yes/no code right, and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < 0.35
    coders = {name: (truth ^ (rng.random(size) < 0.12)).astype(int) for name in ("ann", "bo", "cy")}
    texts = [f"This is sentence number {i}." for i in range(size)]
    return pd.DataFrame({"id": range(1, size + 1), "text": texts, **coders, "truth": truth.astype(int)})


LAB = simulated()
WIDE = LAB[["id", "text", "ann", "bo"]]
SAME = (LAB["ann"] == LAB["bo"]).astype(int)
SETTLED = LAB["ann"].where(SAME == 1, LAB["truth"])
LONG = WIDE.melt(["id", "text"], var_name="coder", value_name="Safety")


def saved(frame, name="coding.csv"):
    return text_file(name, frame.to_csv(index=False))


@cache
def expected(file):
    """How a plain file is read. Many cases are compared with the same one."""
    return judged(imported(file))


def rows(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def own(values):
    return LAB[["id", "text"]].assign(Safety=values, Wealth=list(values)[::-1])


def sheets(**more):
    coded = {"ann": own(LAB["ann"]), "bo": own(LAB["bo"])} | more
    return workbook("coding.xlsx", **{name: rows(frame) for name, frame in coded.items()})


SHEETS = sheets()


@pytest.mark.parametrize("header", ["diff", "Disagreement", "agree?", "match", "Coder 1 notes"])
def test_a_check_or_a_comment_beside_the_coders_is_an_attribute(header):
    values = SAME.map({0: "unsure", 1: ""}) if "notes" in header else SAME if "?" in header else 1 - SAME
    plain = WIDE.rename(columns={"ann": "Coder 1", "bo": "Coder 2"}) if "notes" in header else WIDE
    study = imported(saved(plain.assign(**{header: values})))
    assert (judged(study), list(study.attributes)) == (expected(saved(plain)), [header])


@pytest.mark.parametrize(("header", "values"), [("agreed", SAME), ("resolved", 1 - SAME), ("Abweichung", 1 - SAME)])
def test_a_column_that_says_whether_the_coders_agreed_is_asked_about(header, values):
    file = saved(WIDE.assign(**{header: values}))
    assert asked(file) == ["checks"]
    assert judged(imported(file, checks="skip")) == expected(saved(WIDE))
    assert len(judged(imported(file, checks="keep"))) == 3 * len(LAB)


def test_so_is_a_template_or_a_comparison_among_the_sheets_and_the_answer_is_remembered():
    file = sheets(Template=own(0 * SAME), Comparison=own(SAME))
    assert asked(file) == ["checks"]
    study = imported(file, checks="skip")
    assert judged(study) == expected(SHEETS)
    assert imported(file, into=study, round_name="2").coders["coder"].tolist() == ["ann", "bo"]


def test_a_skipped_agreed_label_does_not_skip_a_later_real_one():
    study = imported(saved(WIDE.assign(agreed=SAME)), checks="skip")
    assert len(imported(saved(WIDE.assign(agreed=SETTLED)), into=study).decisions) == len(LAB)


@pytest.mark.parametrize("values", [SETTLED, SETTLED.where(SAME == 0).astype("Int64")])
def test_an_agreed_label_under_any_name_is_asked_about(values):
    coders = WIDE.rename(columns={"ann": "coder 1", "bo": "coder 2"})
    file, options = saved(coders.assign(**{"coder 3": values})), {"blank": "unread"}
    assert asked(file, **options) == ["referee"]
    agreed = judged(imported(saved(coders.assign(final=values)), blank_agreed="open"))
    assert judged(imported(file, referee="agreed", **options)) == agreed
    assert len(imported(file, referee="coder", **options).coders) == 3


def test_so_it_is_among_so_many_variables_that_only_some_sentences_are_looked_at():
    lab, tones = simulated(size=1100), np.array(["calm", "angry"])
    settled = lab["ann"].where(lab["ann"] == lab["bo"], lab["truth"])

    def file(third):
        answers = {"ann": lab["ann"], "bo": lab["bo"], "cy": third}
        coded = [
            pd.DataFrame({f"Tone {i}": np.roll(tones[own], i) for i in range(100)}).assign(id=lab["id"], coder=coder)
            for coder, own in answers.items()
        ]
        return saved(lab[["id", "text"]].merge(pd.concat(coded)))

    assert (asked(file(settled)), asked(file(lab["cy"]))) == (["referee"], [])


def test_a_copy_of_a_coders_sheet_is_asked_about_even_in_a_later_import():
    study, copy = imported(sheets()), saved(own(LAB["ann"]), "ann old.csv")
    assert asked(copy, into=study, coders="files") == ["referee"]
    assert judged(imported(copy, into=study, coders="files", referee="skip")) == judged(study)


@pytest.mark.parametrize("seed", range(20))
def test_real_coders_and_a_real_agreed_label_are_not_doubted(seed):
    assert asked(saved(simulated(seed, size=20 + 15 * seed).rename(columns={"truth": "final"}))) == []


def test_a_hidden_sheet_is_skipped_and_named():
    book, data = openpyxl.load_workbook(io.BytesIO(sheets(old=own(LAB["cy"])).data)), io.BytesIO()
    book["old"].sheet_state = "hidden"
    book.save(data)
    study, receipt = planned(File("coding.xlsx", data.getvalue()))
    assert judged(study) == expected(SHEETS)
    assert any('"old"' in note and "hidden" in note for note in receipt.notes)


@pytest.mark.parametrize("stand_in", [9, 99, -9, -99])
@pytest.mark.parametrize("scale", [1, 3])
def test_a_number_that_may_stand_for_missing_is_asked_about(stand_in, scale):
    values = LONG["Safety"] * (1 + LONG["id"] % scale)
    file, clean = (saved(LONG.assign(Safety=values.mask(LONG.index % 9 == 0, cell))) for cell in (stand_in, "NA"))
    assert asked(file) == ["nines"]
    unread, study = imported(file, nines="unread"), imported(file, nines="category")
    assert judged(unread) == expected(clean)
    assert f"Safety: {stand_in}" in study.codes
    assert asked(file, into=study) == asked(file, into=unread) == []


def test_a_nine_at_the_end_of_a_scale_is_a_category():
    assert len(imported(saved(LONG.assign(Safety=LONG.index % 9 + 1))).codes) == 9


@pytest.mark.parametrize("mark", [", ", "/", " + ", " & "])
@pytest.mark.parametrize("others", [";", None])
def test_codes_that_are_joined_in_another_way_do_not_become_a_new_code(mark, others):
    def file(ann, bo):
        both = LONG["coder"].map({"ann": ann, "bo": bo})
        cells = pd.Series(np.where(LONG["Safety"], "Safety", "Wealth")).mask(LONG["id"] < 9, "Safety" + both + "Wealth")
        return saved(LONG.drop(columns="Safety").assign(topic=cells))

    joined = file(others or mark, mark)
    questions = [] if (mark, others) == (", ", None) else ["joined"]
    assert asked(joined) == questions
    assert judged(imported(joined, joined="split")) == expected(file(";", ";"))
    assert len(imported(joined, joined="keep").codes) == 2 + len(questions)


@pytest.mark.parametrize("header", ["comments", "confidence", "redcap_repeat_instance", "Time (seconds)"])
def test_what_a_coder_says_about_their_coding_is_no_code(header):
    values = LONG.index % 7 if header != "comments" else np.where(LONG.index % 7, "", "unsure")
    assert imported(saved(LONG.assign(**{header: values}))).codes == ["Safety"]


def test_an_attribute_beside_the_coders_leaves_them_coders():
    file = saved(WIDE.assign(outlet=np.where(LAB["id"] % 3, "Times", "Post")))
    assert judged(imported(file)) == expected(saved(WIDE))
    three = LAB.drop(columns="truth").assign(di=LAB["truth"] ^ (LAB["id"] % 9 == 0))
    assert asked(saved(three.assign(has_photo=LAB["id"] % 2))) == ["checks"]


@pytest.mark.parametrize("header", ["Nr.", "case", "#", "HITId", "Fall"])
def test_files_in_another_order_are_paired_by_whatever_identifies_their_rows(header):
    ann, bo = (own(LAB[coder]).drop(columns="text").rename(columns={"id": header}) for coder in ("ann", "bo"))
    study = imported(saved(ann, "ann.csv"), saved(bo.sample(frac=1, random_state=0), "bo.csv"))
    assert judged(study) == expected(SHEETS)


@pytest.mark.parametrize("together", [True, False])
def test_an_id_is_the_same_after_a_spreadsheet_drops_its_zeros(together):
    ann = saved(own(LAB["ann"]).assign(id=LAB["id"].map("{:03}".format), document="07"), "ann.csv")
    bo = saved(own(LAB["bo"]).assign(document=7), "bo.csv")
    study = imported(ann, bo) if together else imported(bo, into=imported(ann))
    assert (len(study.sentences), study.sentences.at[0, "name"], len(study.readings)) == (200, "001", 400)


def test_ids_that_one_file_tells_apart_by_their_zeros_stay_apart():
    assert len(imported(text_file("a.csv", "sentence,coder,codes\n01,ann,A\n1,ann,B\n")).sentences) == 2


def test_an_id_pairs_repeated_texts_but_a_row_number_does_not():
    repeats = "id,text,coder,codes\n1,I agree.,ann,A\n2,I agree.,ann,B\n2,I agree.,bo,B\n1,I agree.,bo,A\n"
    assert judged(imported(text_file("a.csv", repeats)))["1", "bo"] == "+A -B"
    for file in LONG, LONG.rename(columns={"Safety": "codes"}):
        assert len(imported(saved(file.assign(id=LONG.index))).sentences) == len(LAB)


@pytest.mark.parametrize("header", ["Codierer/in", "annotateur", "担当者", "Your name"])
def test_the_coders_column_in_other_words(header):
    assert judged(imported(saved(LONG.rename(columns={"coder": header})))) == expected(saved(LONG))


def test_the_coders_column_is_found_under_any_name():
    assert judged(imported(saved(LONG.rename(columns={"coder": "wie"})))) == expected(saved(LONG))


@pytest.mark.parametrize("columns", [["id", "text"], ["id"], ["text"]])
def test_a_sheet_for_each_document(columns):
    parts = {f"Interview {i + 1}": WIDE[50 * i : 50 * i + 50].assign(id=range(50)) for i in range(4)}
    file = workbook("a.xlsx", **{name: rows(part[[*columns, "ann", "bo"]]) for name, part in parts.items()})
    study = imported(file)
    assert (study.coders["coder"].tolist(), len(study.sentences), study.document.max()) == (["ann", "bo"], 200, 3)


def test_a_workbook_for_each_coder_with_a_sheet_for_each_document():
    books = [workbook(f"{c}.xlsx", doc1=rows(own(LAB[c])), doc2=rows(own(LAB[c]))) for c in ("ann", "bo")]
    study = imported(*books)
    assert (study.coders["coder"].tolist(), len(study.sentences), len(study.readings)) == (["ann", "bo"], 400, 800)


@pytest.mark.parametrize("header", ["Uncertainty", "Treason", "Keynote"])
def test_a_variable_that_only_ends_like_a_comment_is_coding(header):
    assert f"{header}: 2" in imported(saved(LONG.assign(**{header: (LONG["id"] + (LONG.index < 20)) % 3}))).codes


@pytest.mark.parametrize("missing", ["99", "99.0"])
def test_a_missing_number_in_a_list_is_not_read_however_it_is_written(missing):
    study = imported(text_file("a.csv", "id,annotator,labels\n1,ann,A\n1,bo,99.0\n"), missing=[missing])
    assert judged(study) == {("1", "ann"): "+A"}
