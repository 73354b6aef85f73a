"""Any change can be taken back and put back, and all others stay."""

import contextlib
from itertools import pairwise

import pytest
from hypothesis import given, settings

from builders import contents, from_disk
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.history import history, last_import, last_taken_back, put_back, take_back
from codecurve.study.library import Library
from codecurve.study.record import Record
from importing.helpers import imported, judged, text_file
from study.edits import lives

HEADER = "document,sentence,round,coder,text,codes\n"
FIRST = text_file("first.csv", HEADER + "d,1,1,ann,One.,A\nd,1,1,bo,One.,\nd,2,1,ann,Two.,B\n")
THIRD = text_file("round 3.csv", HEADER + "e,3,3,ann,Three.,A\ne,3,3,cy,Three.,\ne,4,3,cy,Four.,B\n")


def defined(study, definition):
    return editing.revise_codebook(study, study.codebook.assign(definition=definition))


def test_every_change_is_told_in_plain_words():
    study = editing.rename_code(defined(imported(FIRST), ["Apples.", ""]), "B", "Pears")
    study = take_back(decide(study, 0, "A", False), 2)
    assert history(study)["what"].tolist() == [
        "Imported first.csv: 2 coders (ann, bo), 2 codes, 2 sentences, 1 read by both",
        "Edited the codebook: changed the definition of A",
        'Renamed the code "B" to "Pears"',
        'Decided that "A" does not apply to sentence 1 of d',
    ]
    assert (history(study)["taken_back"] != "").tolist() == [False, True, False, False]


def test_undoing_an_import_keeps_the_definitions_written_since_and_can_be_redone():
    study = imported(FIRST, into=defined(imported(FIRST), ["Apples.", "Pears."]))
    undone = take_back(study, last_import(study))
    assert (len(undone.readings), undone.codebook["definition"].tolist()) == (0, ["Apples.", "Pears."])
    assert contents(put_back(undone, last_taken_back(undone))) == contents(study)


def test_undoing_a_round_keeps_a_later_renaming_and_decision():
    study = decide(editing.rename_code(imported(THIRD, into=imported(FIRST)), "A", "Apples"), 0, "Apples", True)
    undone = take_back(study, last_import(study))
    assert (undone.rounds, undone.coders["coder"].tolist(), len(undone.ids)) == (["1"], ["ann", "bo"], 2)
    assert judged(undone)["1", "adjudicated"] == "+Apples"


def test_a_sentence_and_a_code_remain_while_a_standing_change_refers_to_them():
    study = decide(imported(THIRD, into=imported(FIRST)), 2, "A", True)
    assert take_back(study, 2).sentences["text"].tolist() == ["One.", "Two.", "Three."]
    assert take_back(take_back(study, 2), 3).sentences["text"].tolist() == ["One.", "Two."]
    without_first = take_back(study, 1)
    assert judged(without_first) == {who: labels for who, labels in judged(study).items() if who[0] in "34"}


def test_a_file_that_was_taken_back_can_be_imported_again_and_put_back():
    study = imported(THIRD, into=imported(FIRST))
    again = imported(THIRD, into=take_back(study, 2))
    for each in again, put_back(again, 2), take_back(put_back(again, 2), 3):
        assert contents(each)[1] == contents(study)[1]


def test_taking_back_a_correction_brings_back_what_it_replaced():
    study = imported(FIRST)
    corrected = imported(text_file("fix.csv", HEADER + "d,1,1,bo,One.,B\n"), into=study, conflicts="replace")
    assert judged(take_back(corrected, 2)) == judged(study) != judged(corrected)


def test_what_cannot_be_taken_back_says_why():
    study = editing.rename_code(editing.rename_code(imported(FIRST), "A", "C"), "B", "A")
    with pytest.raises(Conflict, match='the code "A" twice'):
        take_back(study, 2)
    with pytest.raises(Conflict, match="stands already"):
        put_back(study, 2)
    with pytest.raises(CodecurveError, match="no change 9"):
        take_back(study, 9)


@given(lives())
def test_taking_back_gives_the_study_before_and_putting_back_restores_everything(states):
    """One test, since living a life takes longer than checking it."""
    for before, after in pairwise(states):
        if after.record.next_change > before.record.next_change:
            assert contents(take_back(after, before.record.next_change)) == contents(before)

    study, whole = states[-1], contents(states[-1])
    assert contents(study.holding(Record(study.record.tables))) == whole  # nothing that was kept is stale
    for change in history(study).query("taken_back == ''")["change"]:
        with contextlib.suppress(Conflict):
            assert contents(put_back(take_back(study, change), change)) == whole


@settings(max_examples=8)
@given(states=lives())
def test_the_file_holds_what_was_done_step_by_step(states, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("home"))
    for state in states:
        library.add("lab", lambda _, state=state: state)
    assert contents(from_disk(library, "lab")) == contents(states[-1])
