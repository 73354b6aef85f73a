from dataclasses import replace

import pytest

from builders import study_of, tones
from codecurve.coding import screens
from codecurve.coding.disagreements import queue
from codecurve.coding.meeting import DECIDE, REOPEN, UNDO, MeetingAction, act, decided
from codecurve.study import editing
from codecurve.study.labels import hand_labels

STUDY = study_of([("d", 1, 1, "a", "x;y"), ("d", 1, 1, "b", "")])
YES = MeetingAction(DECIDE, "first", STUDY.token, seen="", sentence=0, code=0, note="Clear.")
NO = replace(YES, token="second", applies=False, note="")


def outcome(*actions, study=STUDY):
    study, refusals = act(study, actions)
    return hand_labels(study).agreed[0, 0], list(refusals)


def test_nobody_replaces_reopens_or_undoes_a_decision_that_they_have_not_seen():
    replacing = replace(NO, seen="first")
    assert outcome(YES, NO) == outcome(YES, replace(NO, kind=REOPEN)) == (1, ["second"])
    assert outcome(YES, replacing) == (0, [])
    assert outcome(YES, replacing, replace(YES, kind=UNDO, seen="first")) == (0, ["first"])
    assert outcome(YES, replacing, replace(NO, kind=UNDO, seen="second")) == (1, [])
    assert outcome(YES, replace(NO, code=1)) == (1, [])


def test_an_action_that_is_sent_again_does_nothing():
    actions = [YES, replace(YES, kind=UNDO, seen="first"), NO]
    once, _ = act(STUDY, actions)
    assert act(once, actions) == (once, {})
    assert hand_labels(once).agreed[0, 0] == 0


def test_undoing_a_refused_key_leaves_the_decision_that_stood():
    assert outcome(YES, NO, replace(NO, kind=UNDO, seen="second")) == (1, ["second"])


def test_two_who_agree_do_not_clash_and_no_note_is_lost():
    first, _ = act(STUDY, [YES])
    assert act(first, [replace(NO, applies=True)]) == (first, {})
    both, _ = act(first, [replace(NO, applies=True, note="Also."), replace(NO, token="third", seen="second")])
    assert (found := decided(both, [(0, 0)])[0]).answer == "No"
    assert found.notes == ("Clear.", "Also.")


def test_reopening_sets_aside_every_decision():
    reopen = MeetingAction(REOPEN, "third", STUDY.token, "second", 0, 0)
    assert outcome(YES, replace(NO, seen="first"), reopen) == (-1, [])


def test_a_key_follows_a_renamed_code_but_never_lands_on_another_code_or_study():
    assert outcome(YES, study=editing.rename_code(STUDY, "x", "z")) == (1, [])
    assert outcome(YES, study=editing.rename_code(STUDY, "x", "y")) == (-1, ["first"])
    assert outcome(YES, study=study_of([("d", 1, 1, "a", "x;y"), ("d", 1, 1, "b", "")])) == (-1, ["first"])


def test_a_screen_holds_all_that_its_sentence_needs():
    coded = hand_labels(tones(4))
    near, asked = screens.around(coded, queue(coded), only_open=True, at=2)
    third = near[2]
    assert (third.before, third.text, third.after) == ("Text 1. Text 2.", "Text 3.", "Text 4.")
    assert (near[0].before, near[3].after, third.notes) == ("", "", [("b", "Irony?")])
    assert [(asked[own.code].title, own.choices) for own in third.questions] == [
        ("Does Relevant apply?", [("a", "Yes"), ("b", "Yes"), ("c", "No")]),
        ("Which Tone?", [("a", "calm"), ("b", "angry")]),
        ("Does Cost apply?", [("a", "Yes"), ("b", "No")]),
    ]
    assert (asked[0].about, asked[1].options[0].about, asked[3].within) == (["On the subject."], ["No heat."], [0])


@pytest.mark.parametrize("rounds", [(), ("1",), ("2",)])
def test_deciding_what_is_shown_empties_the_queue_of_any_scope(rounds):
    study = study_of([("d", i, round, coder, "x" * (coder == "a")) for i in (1, 2) for round in "12" for coder in "ab"])
    coded = hand_labels(study, rounds)
    near, _ = screens.around(coded, queue(coded), only_open=True, at=None)
    keys = [replace(YES, token=own.where, study=study.token, sentence=own.sentence, round=own.round) for own in near]
    assert len(keys) == 2
    assert not queue(hand_labels(act(study, keys)[0], rounds)).open.any()
