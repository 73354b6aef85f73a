"""Files that are added to a study that already has some."""

import pytest

from codecurve import importing
from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.contents import open_files
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.history import last_import, take_back
from codecurve.study.library import Library
from importing.helpers import asked, imported, judged, planned, text_file


def long(*rows):
    return text_file("long.csv", "\n".join(["sentence,round,coder,codes", *rows, ""]))


@pytest.fixture
def study():
    return imported(long("1,1,ann,A", "1,1,bo,B", "1,1,adjudicated,A;B", "2,1,ann,"))


def test_the_same_file_twice_changes_nothing():
    file = text_file("ann round 1.csv", "text,A,B,year\nOne of these here.,1,0,2011\nOne of these here.,0,0,2012\n")
    study = imported(file)
    again, receipt = planned(file, into=study)
    assert again is study
    assert receipt.changes_nothing


def test_recoding_in_a_later_round_adds_a_reading(study):
    later = imported(long("1,2,ANN,b"), into=study)
    assert (len(later.readings), judged(later)["1", "ann"]) == (4, "-A +B")


def test_a_conflict_is_shown_before_it_replaces(study):
    file = long("1,1,ann,B", "1,1,adjudicated,B", "3,1,ann,A")
    _, receipt = planned(file, into=study)
    assert [question.field for question in receipt.unanswered] == ["conflicts"]
    shown = receipt.conflicts[["coder", "in the study", "in the file"]].to_numpy().tolist()
    assert shown == [["ann", "A", "B"], ["adjudicated", "A;B", "B"]]
    assert judged(imported(file, into=study, conflicts="keep")) == judged(study) | {("3", "ann"): "+A -B"}
    replaced = imported(file, into=study, conflicts="replace")
    assert judged(replaced)["1", "ann"] == judged(replaced)["1", "adjudicated"] == "-A +B"
    assert replaced.decisions["codes"].tolist() == ["B"]


def test_an_imported_label_does_not_silently_overrule_a_decision_made_in_the_app():
    study = decide(imported(long("1,1,ann,A", "1,1,bo,B")), 0, "A", False)
    assert asked(long("1,1,adjudicated,A"), into=study) == ["conflicts"]
    assert asked(long("1,1,adjudicated,B"), into=study) == []


@pytest.mark.parametrize("round", ["2", "1"])
def test_a_new_code_is_missing_or_no_in_earlier_readings_as_the_user_says(study, round):
    file = long(f"3,{round},ann,C", f"4,{round},ann,A")
    assert asked(file, into=study) == ["new_codes"]
    new = judged(imported(file, into=study, new_codes="new"))
    assert (new["1", "ann"], new["1", "adjudicated"], new["4", "ann"]) == ("+A -B", "+A +B", "+A -B -C")
    assert judged(imported(file, into=study, new_codes="looked-for"))["1", "ann"] == "+A -B -C"


def test_a_code_whose_column_is_gone_is_missing_and_not_no():
    first = imported(text_file("round 1 ann.csv", "id,A,B,C\n1,1,0,1\n"))
    second = imported(text_file("round 2 ann.csv", "id,A,B\n2,0,1\n"), into=first)
    assert judged(second) == {("1", "ann"): "+A -B +C", ("2", "ann"): "-A +B"}


def test_the_saved_mapping_reads_the_next_round_and_notices_a_new_column():
    roles = {"sentence": "k", "coder": "wie", "marks": ["A", "B"], "blank": "no", "round_name": "1"}
    first = imported(text_file("a.csv", "k,wie,A,B\n1,ann,x,\n2,ann,,\n"), **roles)
    second = imported(text_file("b.csv", "k,wie,A,B\n3,ann,,\n"), into=first)
    assert (judged(second)["3", "ann"], second.rounds) == ("-A -B", ["", "1"])
    third = imported(text_file("c.csv", "k,wie,A,B,C\n4,ann,,,x\n"), into=first, round_name="2", new_codes="new")
    assert judged(third)["4", "ann"] == "-A -B +C"


def test_later_files_follow_a_renaming(study):
    renamed = editing.rename_coder(editing.rename_code(study, "A", "Safety"), "ann", "first")
    later = imported(long("1,1,ann,A", "3,2,ann,A"), into=renamed)
    assert (later.codes, judged(later)["3", "first"]) == (["Safety", "B"], "-B +Safety")


def test_a_machine_may_label_sentences_that_nobody_coded(study):
    later = imported(text_file("llm.csv", "sentence,coder,coder_kind,codes\n9,labeller,machine,A\n"), into=study)
    assert (later.coders_of_kind("machine"), judged(later)) == (["labeller"], judged(study))


def test_a_codebook_defines_orders_and_regroups_codes(study):
    book = text_file("book.csv", "Code,Variable,Definition,Difficulty\nb,Second,Is B.,hard\nA,First,Is A.,easy\n")
    defined = imported(book, into=study)
    assert defined.codebook[["code", "variable", "definition", "difficulty"]].to_numpy().tolist() == [
        ["B", "Second", "Is B.", "hard"],
        ["A", "First", "Is A.", "easy"],
    ]
    assert judged(defined) == judged(study)
    assert judged(imported(long("3,1,ann,A"), into=defined))["3", "ann"] == "+A -B"


def test_one_row_per_code_can_be_combined():
    file = long("1,1,ann,A", "1,1,ann,B", "2,1,ann,A", "2,1,ann,A")
    assert asked(file) == ["repeats"]
    assert judged(imported(file, repeats="combine")) == {("1", "ann"): "+A +B", ("2", "ann"): "+A -B"}
    assert judged(imported(file, repeats="last"))["1", "ann"] == "-A +B"


def test_an_import_is_all_or_nothing_and_can_be_undone():
    library = Library()
    importing.add(library, "lab", open_files([long("1,1,ann,A")]), {}, "en")
    before = judged(library.open("lab"))
    with pytest.raises(CodecurveError, match="--conflicts replace"):
        importing.add(library, "lab", open_files([long("2,1,ann,A"), long("1,1,ann,")]), {}, None)
    assert judged(library.open("lab")) == before
    for _ in range(2):  # the second time changes nothing, so it is not what undo takes back
        importing.add(library, "lab", open_files([long("2,1,ann,A")]), {}, None)
    assert judged(library.edit("lab", lambda study: take_back(study, last_import(study)))) == before
