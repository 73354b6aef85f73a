"""Label Studio's exports."""

import json

import pytest

from codecurve.analyses.agreement import Agreement
from codecurve.analyses.prevalence import Prevalence
from codecurve.basics.arrays import MISSING
from codecurve.basics.errors import CodecurveError
from codecurve.study.labels import hand_labels
from importing.helpers import csv_file, imported, judged, planned, text_file


def label_studio(text, *annotations):
    return text_file("export.json", json.dumps([{"id": 7, "data": {"body": text}, "annotations": annotations}]))


def annotation(user, *results, **more):
    return {"completed_by": user, "result": [{"to_name": "text", **result} for result in results], **more}


def choice(*choices):
    return {"type": "choices", "from_name": "topic", "value": {"choices": choices}}


def test_each_coders_latest_counts_and_an_empty_submission_is_a_reading():
    file = label_studio(
        "One thing. Another thing.",
        annotation(1, choice("B"), updated_at="2024-02-02"),
        annotation(1, choice("A"), updated_at="2024-01-01"),
        annotation({"id": 2, "email": "bo"}, choice("A", "B")),
        annotation(3),
        annotation(4, choice("A"), was_cancelled=True),
    )
    study, receipt = planned(file)
    assert judged(study) == {("7", "1"): "-A +B", ("7", "bo"): "+A +B", ("7", "3"): "-A -B"}
    assert receipt.sources == ["export.json: 1 task, 3 readings out of 5 annotations."]


def test_spans_are_checked_against_their_text():
    def span(quote):
        value = {"start": 18, "end": 20, "text": quote, "labels": ["A"]}
        return label_studio(
            "Hi😀😀😀😀😀😀😀. Go on. Stop there.", annotation(1, {"type": "labels", "from_name": "l", "value": value})
        )

    assert [who[0] for who, labels in judged(imported(span("Go")), "text").items() if labels == "+A"] == ["Go on."]
    assert judged(imported(span("Go"), split=False)) == {("7", "1"): "+A"}
    with pytest.raises(CodecurveError, match="is not in the task's text"):
        planned(span("Absent"))


def export(*tasks):
    return text_file("export.json", json.dumps([{"id": i, **task} for i, task in enumerate(tasks, 1)]))


def task(data, *annotations, **more):
    return {"data": data, "annotations": annotations, **more}


def passage(**value):
    return {"type": "labels", "from_name": "ner", "value": {"start": 0, "end": 3, "labels": ["place"], **value}}


def test_a_code_on_a_whole_task_is_judged_once():
    texts = [" ".join(f"The bus {i} is late." for i in range(length)) for length in (8, 1, 1, 1, 1, 1)]
    tasks = [
        task({"text": text}, *(annotation(user, choice(own), passage()) for user, own in enumerate(pair, 1)))
        for text, pair in zip(texts, ["AB", "AA", "AA", "BB", "BB", "BB"], strict=True)
    ]
    study = imported(export(*tasks))
    assert len(study.sentences) == 13
    # Of 12 values, 5 are A and 7 are B, and one pair differs.
    alpha = Agreement().run(study, None).table.set_index("code")["alpha"]
    assert alpha["A"] == alpha["(topic)"] == pytest.approx(1 - 11 * 2 / (2 * 5 * 7))
    shares = Prevalence().run(study, None).table.set_index("code")["prevalence"]
    assert shares[["A", "place"]].tolist() == pytest.approx([5 / 12, 6 / 13])
    # It says nothing of the first sentence itself, to a classifier or beside that sentence's codes.
    assert (hand_labels(study).for_training(0) == MISSING).all(0).tolist() == [True, True, False]
    assert "place" not in Prevalence(together=True).run(study, None).table["with_code"].tolist()


def test_a_code_on_a_whole_task_gives_no_sentence_any_code():
    study = imported(
        label_studio("The bus. It is late. It is full.", annotation(1, choice("A", "B"), passage(start=9, end=12)))
    )
    assert Prevalence().run(study, None).table["prevalence"].iloc[-1] == pytest.approx(1 / 3)


def test_all_tasks_have_their_text_under_one_key():
    texts = ["Good!", "This is the worst that the council has ever done."]
    tasks = [
        task({"tweet": text, "url": "https://example.org/" + "x" * 50}, annotation(1, choice("A"))) for text in texts
    ]
    assert imported(export(*tasks)).sentences["text"].tolist() == texts


def test_links_are_no_text():
    data = {"text": "/data/upload/1/one.txt", "title": "A title that is longer than the link"}
    with pytest.raises(CodecurveError, match="links, not text"):
        planned(export(task(data, annotation(1, passage()))))
    assert imported(export(task(data, annotation(1, choice("A"))))).sentences["text"].tolist() == [""]


@pytest.mark.parametrize(("body", "start"), [("<p>The bus.</p>", "/p[1]/text()[1]"), ([{"text": "The bus."}], "0")])
def test_passages_in_html_or_paragraphs_are_refused(body, start):
    with pytest.raises(CodecurveError, match="HTML, paragraphs"):
        planned(label_studio(body, annotation(1, passage(start=start, end=start, startOffset=0, endOffset=3))))


def test_ground_truth_is_the_agreed_label_and_predictions_are_a_machine():
    a, b = annotation(1, choice("A")), annotation(2, choice("B"))
    gold = {user: annotation(user, choice("B"), ground_truth=True, updated_at="2025") for user in (1, 3)}
    study = imported(
        export(
            task({"text": "One."}, a, b, gold[1], predictions=[{"model_version": "m1", "result": a["result"]}]),
            task({"text": "Two."}, gold[1], b, predictions=[12]),
            task({"text": "Three."}, a, gold[3]),
        )
    )
    assert {who for who, labels in judged(study).items() if "+A" in labels} == {("1", "1"), ("3", "1")}
    assert {("1", "adjudicated"), ("2", "adjudicated"), ("2", "1"), ("3", "adjudicated")} < set(judged(study))
    assert (study.coders_of_kind("human"), study.coders_of_kind("machine")) == (["1", "2"], ["m1"])


def test_deleted_users_keep_their_readings():
    study = imported(label_studio("One.", annotation(None, choice("A")), annotation(None, choice("B"))))
    assert judged(study) == {("7", "deleted user 1"): "+A -B", ("7", "deleted user 2"): "-A +B"}


def test_the_csv_has_several_choices_as_json():
    rows = [["annotation_id", "annotator", "id", "lead_time", "outlet", "text", "tone", "topic"]]
    rows += [[1, 1, 1, 2.5, "Sun", "The first.", "good", json.dumps({"choices": ["A", "B"]})]]
    rows += [[2, 2, 1, 3.5, "Sun", "The first.", "bad", "A"], [3, 1, 2, 2.5, "Sun", "The second.", "bad", ""]]
    rows += [[4, 2, 2, 3.5, "Sun", "The second.", "bad", "B"], ["", "", 3, "", "Post", "The third.", "", ""]]
    study = imported(csv_file("export.csv", rows))
    assert judged(study) == {
        ("1", "1"): "+A +B -bad +good",
        ("1", "2"): "+A -B +bad -good",
        ("2", "1"): "-A -B +bad -good",
        ("2", "2"): "-A +B +bad -good",
    }
    assert (len(study.sentences), sorted(study.attributes)) == (3, ["lead_time", "outlet"])
    header = [name.replace("_", " ").title() for name in rows[0]]
    saved_again = [[row[0], row[1] and float(row[1]), *row[2:]] for row in rows[1:]]
    assert judged(imported(csv_file("export.csv", [header, *saved_again]))) == judged(study)
    with pytest.raises(CodecurveError, match='row 7: "Total" is no id'):
        planned(csv_file("export.csv", [*rows, ["", "", "Total", 12, "", "", "", "four"]]))


def test_a_csv_of_single_choices_is_read_if_it_shows_which_column_they_are_in():
    def file(*topics, coders=2):
        rows = [[i, i % coders, i // coders, i + 0.5, f"Text {i // coders}.", topic] for i, topic in enumerate(topics)]
        return csv_file("a.csv", [["annotation_id", "annotator", "id", "lead_time", "text", "topic"], *rows])

    assert imported(file(*"ABBB")).codes == imported(file(*"AABB", coders=1)).codes == ["A", "B"]
    with pytest.raises(CodecurveError, match="Export as JSON"):
        planned(file(*"AABB"))
