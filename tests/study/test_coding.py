import numpy as np
import pytest

from builders import study_of
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study.adjudication import decide, reopen
from codecurve.study.labels import hand_labels

ONE_OF = {"code": ["x", "y", "z"], "kind": "one"}


def test_unread_is_missing_and_read_is_no():
    coded = hand_labels(
        study_of([("d", 1, "", "a", "x"), ("d", 1, "", "b", ""), ("d", 2, "", "a", ""), ("d", 3, "", "", "")])
    )
    assert (coded.yes.tolist(), coded.readers.tolist()) == ([[1], [0]], [[2], [1]])


def test_recoding_replaces_a_reading_everywhere_but_in_its_round():
    coded = hand_labels(study_of([("d", 1, 10, "a", ""), ("d", 1, 2, "a", "x"), ("d", 1, 2, "b", "x")]))
    assert coded.rounds == ["2", "10"]
    assert coded.latest.labels.tolist() == [[0], [1]]
    assert coded.by_round.take(coded.by_round.round == 0).labels.tolist() == [[1], [1]]


def test_a_code_is_missing_outside_its_rounds():
    rows = [("d", n, n, coder, "") for n in (1, 2, 10) for coder in ("a", "adjudicated")]
    coded = hand_labels(
        study_of(rows, codebook={"code": ["new", "old"], "first_round": ["2", ""], "last_round": ["", "2"]})
    )
    assert coded.reference().tolist() == [[-1, 0], [0, 0], [0, -1]]


def test_machines_count_for_nothing():
    coded = hand_labels(
        study_of([("d", 1, "", "a", ""), ("d", 1, "", "llm", "x"), ("d", 2, "", "llm", "x")], machines=["llm"])
    )
    assert (coded.coders, coded.reference().tolist()) == (["a"], [[0]])


def test_the_reference_is_the_decision_then_the_majority():
    votes = [("d", n, "", coder, codes) for n in (1, 2) for coder, codes in (("a", "x"), ("b", "x"), ("c", ""))]
    assert hand_labels(study_of([*votes, ("d", 2, "", "adjudicated", "")])).reference().tolist() == [[1], [0]]


def test_a_tie_goes_to_one_coder_per_document():
    coded = hand_labels(
        study_of([(d, n, "", *said) for d in range(40) for n in range(3) for said in (("a", "x"), ("b", "y"))])
    )
    labels = coded.reference(seed=0).reshape(40, 3, 2)
    assert (labels == labels[:, :1]).all()
    assert (labels.sum(2) == 1).all()
    assert 10 < labels[:, 0, 0].sum() < 30
    assert (coded.reference(seed=1) != coded.reference(seed=0)).any()


def test_exactly_one_category_wins_even_without_a_majority():
    rows = [(d, 1, "", coder, code) for d in range(30) for coder, code in zip("abcde", "xxyyz", strict=True)]
    labels = hand_labels(study_of(rows, codebook=ONE_OF)).reference()
    assert (labels.sum(1) == 1).all()
    assert labels.any(0).tolist() == [True, True, False]


def test_scope():
    rows = [("d", 1, "pilot", "a", "x"), ("e", 1, 2, "a", ""), ("e", 1, 2, "b", "x"), ("e", 1, "", "adjudicated", "x")]
    study = study_of(rows).with_settings(left_out_rounds=("pilot",))
    assert hand_labels(study).reference().tolist() == [[1]]
    assert hand_labels(study, rounds=("pilot",)).sentences.tolist() == [0]
    assert hand_labels(study, coders=("a",)).reference().tolist() == [[0]]
    with pytest.raises(CodecurveError, match=r'no round "9". It has: 2, pilot'):
        hand_labels(study, rounds=("9",))


def test_documents_come_in_coding_order_with_their_sentences_together():
    coded = hand_labels(study_of([("late", 1, 2, "a", "x"), ("early", 1, 1, "a", ""), ("late", 2, 2, "a", "")]))
    assert (coded.sentences.tolist(), coded.document.tolist()) == ([1, 0, 2], [0, 1, 1])


def test_a_decision_touches_no_reading_and_can_be_reopened():
    study = study_of([("d", 1, 1, "a", "x;y"), ("d", 1, 1, "b", "")])
    decided = decide(study, 0, "x", True, note="clear")
    assert hand_labels(decided).agreed.tolist() == [[1, -1]]
    assert decided.readings.equals(study.readings)
    undone = reopen(decide(decided, 0, "x", False), 0, "x")
    assert (len(undone.decisions), hand_labels(undone).open.tolist()) == (0, [[True, True]])
    with pytest.raises(Conflict):
        reopen(undone, 0, "x")


@pytest.mark.parametrize(
    ("later", "agreed", "old", "is_open"),
    [(("x", "x"), 1, 0, True), (("", "x"), -1, 0, True), (("", ""), 0, -1, False)],
)
def test_a_decision_returns_to_the_queue_when_a_later_reading_contradicts_it(later, agreed, old, is_open):
    rows = [("d", 1, 1, "a", "x"), ("d", 1, 1, "b", ""), ("d", 1, 1, "adjudicated", "")]
    study = study_of(rows + [("d", 1, 2, coder, codes) for coder, codes in zip("ab", later, strict=True)])
    coded = hand_labels(study)
    assert (coded.agreed.item(), coded.contradicted.item(), coded.open.item()) == (agreed, old, is_open)
    assert hand_labels(study, rounds=("1",)).agreed.item() == 0
    again = hand_labels(decide(study, 0, "x", False))
    assert (again.agreed.item(), again.open.item()) == (0, False)


def test_choosing_a_category_settles_its_whole_variable():
    study = study_of([("d", 1, 1, "a", "x"), ("d", 1, 1, "b", "y")], codebook=ONE_OF)
    assert np.array_equal(hand_labels(decide(study, 0, "z", True)).agreed, [[0, 0, 1]])
