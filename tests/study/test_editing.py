import re

import pytest

from builders import study_of
from codecurve.basics.errors import CodecurveError
from codecurve.study import editing
from codecurve.study.adjudication import decide, reopen
from codecurve.study.labels import hand_labels
from importing.helpers import judged
from tests.support.studies import rebuilt


@pytest.fixture
def study():
    return study_of(
        [
            ("d1", "1", "1", "ann", "A;C"),
            ("d1", "1", "1", "bo", "B"),
            ("d1", "2", "1", "ann", "A"),
            ("d1", "2", "1", "bo", ""),
            ("d1", "2", "1", "adjudicated", "A;C"),
            ("d2", "3", "2", "Ann B", "B"),
        ]
    )


def regrouped(study, variables, **columns):
    return editing.set_codebook(study, study.codebook.assign(variable=variables, **columns))


def test_renaming_a_code_keeps_its_labels(study):
    renamed = editing.rename_code(decide(study, 0, "A", True), "A", "a; first")
    assert renamed.codes == ["a; first", "B", "C"]
    assert (judged(renamed)["1", "ann"], judged(renamed)["1", "adjudicated"]) == ("-B +C +a; first", "+a; first")


def test_an_edited_codebook_renames_reorders_and_adds(study):
    edited = study.codebook.assign(code=["First", "B", "C"]).reindex([2, 0, 1, 3])
    edited.loc[3, ["code", "first_round"]] = "D", "2"
    revised = editing.revise_codebook(study, edited)
    assert revised.codes == ["C", "First", "B", "D"]
    assert (judged(revised)["1", "ann"], judged(revised)["3", "Ann B"]) == ("-B +C +First", "+B -C -D -First")
    with pytest.raises(CodecurveError, match="which is taken"):
        editing.revise_codebook(study, study.codebook.assign(code=["B", "A", "C"]))


def test_merged_codes_apply_wherever_either_did(study):
    merged = judged(editing.rename_code(study, "A", "b"))
    assert (merged["1", "ann"], merged["1", "bo"], merged["2", "adjudicated"]) == ("+B +C", "+B -C", "+B +C")


@pytest.mark.parametrize(
    ("decided", "expected"), [({"A": False}, None), ({"B": True, "A": False}, "+B"), ({"A": False, "B": False}, "-B")]
)
def test_a_no_to_one_of_two_merged_codes_is_not_a_no_to_both(study, decided, expected):
    for code, applies in decided.items():
        study = decide(study, 0, code, applies)
    assert judged(editing.rename_code(study, "A", "B")).get(("1", "adjudicated")) == expected


def test_coders_merge_unless_they_contradict_each_other(study):
    merged = editing.rename_coder(study, "Ann B", "ANN")
    assert (merged.coders["coder"].tolist(), judged(merged)["3", "ann"]) == (["ann", "bo"], "-A +B -C")
    with pytest.raises(CodecurveError, match="differ in 2 readings"):
        editing.rename_coder(study, "bo", "ann")
    with pytest.raises(CodecurveError, match="stands for the agreed label"):
        editing.rename_coder(study, "bo", "Adjudicated")


def test_machines_and_left_out_coders_and_rounds_leave_the_coding(study):
    assert hand_labels(editing.mark_machines(study, ["bo"])).coders == ["ann", "Ann B"]
    assert hand_labels(editing.leave_out(study, ["ann"], ["2"])).coders == ["bo"]


def test_labels_follow_codes_into_other_variables_and_back(study):
    study = decide(decide(study, 0, "C", True), 0, "B", False)
    study = reopen(decide(study, 0, "A", True), 0, "A")
    apart = regrouped(study, ["x", "x", "y"])
    assert judged(apart) == judged(regrouped(apart, ["p", "q", "q"])) == judged(regrouped(apart, "z")) == judged(study)


def test_joining_variables_turns_nothing_that_was_not_read_into_a_no(study):
    apart = regrouped(study, ["x", "x", "y"])
    partly = rebuilt(apart, readings=apart.readings[1:])
    assert judged(regrouped(partly, "z")) == judged(partly) != judged(study)


def test_merging_a_later_code_into_an_older_one_loses_no_reading_and_no_definition():
    book = {"code": ["old", "late"], "definition": ["The first.", "The second."], "first_round": ["", "2"]}
    rows = [("d", 1, 1, "a", "old"), ("d", 2, 1, "a", ""), ("e", 3, 2, "a", "late"), ("e", 4, 2, "a", "")]
    for old, new in ("late", "old"), ("old", "late"):
        merged = editing.rename_code(study_of(rows, codebook=book), old, new)
        assert hand_labels(merged).reference().ravel().tolist() == [1, 0, 1, 0]
        assert {"The first.", "The second."} <= set(re.findall(r"The \w+\.", merged.codebook["definition"][0]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda book: book[1:], '"A" is in use'),
        (lambda book: book.assign(code=["A", "B", "a"]), 'the code "a" twice'),
        (lambda book: book.assign(kind="one"), "cannot take exactly one code"),
        (lambda book: book.assign(kind=["one", "any", "any"]), "differ in kind"),
        (lambda book: book.assign(first_round="10", last_round="2"), "after its last"),
    ],
)
def test_a_codebook_that_contradicts_the_coding_is_refused(study, change, cause):
    with pytest.raises(CodecurveError, match=cause):
        editing.set_codebook(study, change(study.codebook))
