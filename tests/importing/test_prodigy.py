"""Prodigy's exports."""

import pytest

from importing.helpers import (
    imported,
    json_lines,
    judged,
)


def prodigy(*answers):
    rows = [
        {"_input_hash": n, "text": f"Text {n}.", "_session_id": who, "answer": a, **more} for n, who, a, more in answers
    ]
    return json_lines("prodigy.jsonl", rows)


def test_rejects_are_no_in_a_yes_no_task():
    a, b = {"label": "A"}, {"label": "B"}
    file = prodigy(
        (1, "x-ann", "accept", a), (1, "x-bo", "reject", a), (1, "x-bo", "accept", b), (2, "y-ann", "ignore", a)
    )
    assert judged(imported(file)) == {("1", "ann"): "+A", ("1", "bo"): "-A +B"}


def test_rejects_are_missing_in_a_choice_task_and_one_person_may_have_two_ids():
    options = [{"id": 0, "text": "good"}, {"id": 1, "text": "bad"}]
    good, bad = ({"options": options, "accept": [chosen]} for chosen in (0, 1))
    file = prodigy((1, "x-ann", "accept", good), (1, "x-bo", "reject", good), (2, "y-ann", "accept", bad))
    assert judged(imported(file)) == {("1", "ann"): "-bad +good", ("2", "ann"): "+bad -good"}


def test_accepting_no_option_is_a_no_to_each():
    options = [{"id": "good"}, {"id": "bad"}]
    file = prodigy(
        (1, "ann", "accept", {"options": options, "accept": ["good"]}), (1, "bo", "accept", {"options": options})
    )
    assert judged(imported(file))["1", "bo"] == "-good +no option"


def choice(chosen, *names, **more):
    return {"options": [{"id": name} for name in names], "accept": [chosen], **more}


def test_each_set_of_options_is_a_question_in_whichever_file():
    tone = prodigy(
        (1, "ann", "accept", choice("good", "good", "bad")), (1, "bo", "accept", choice("bad", "bad", "good"))
    )
    topic = prodigy((1, "ann", "accept", choice("tax", "tax", "war")), (1, "bo", "accept", choice("war", "tax", "war")))
    assert judged(imported(tone, topic)) == {("1", "ann"): "-bad +good +tax -war", ("1", "bo"): "+bad -good -tax +war"}


def test_a_review_is_the_agreed_label_and_holds_the_readings():
    def version(chosen, *sessions):
        return {
            "_input_hash": 1,
            "text": "Text 1.",
            "answer": "accept",
            "sessions": sessions,
            **choice(chosen, "A", "B"),
        }

    review = choice("B", "A", "B", _view_id="review", versions=[version("A", "x-ann", "x-bo"), version("B", "x-cy")])
    assert judged(imported(prodigy((1, "gold-di", "accept", review)))) == {
        ("1", "ann"): "+A -B",
        ("1", "bo"): "+A -B",
        ("1", "cy"): "-A +B",
        ("1", "adjudicated"): "-A +B",
    }


@pytest.mark.parametrize(("view", "label"), [("blocks", {}), ("choice", {"label": "A"})])
def test_a_patterns_highlight_is_no_passage(view, label):
    answer = choice("A", "A", "B", _view_id=view, spans=[{"start": 0, "end": 4, "pattern": 7, **label}], tokens=[])
    study = imported(prodigy((1, "ann", "accept", answer)))
    assert (judged(study), study.codebook["variable"].tolist()) == ({("1", "ann"): "+A"}, ["choice"])


def test_a_text_that_was_accepted_with_no_span_was_read():
    marked = {"_view_id": "blocks", "tokens": [], "spans": [{"start": 0, "end": 4, "label": "A"}]}
    file = prodigy((1, "ann", "accept", marked), (1, "bo", "accept", {"_view_id": "blocks", "tokens": []}))
    assert judged(imported(file)) == {("1", "ann"): "+A", ("1", "bo"): "-A"}
