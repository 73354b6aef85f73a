"""How passages become sentences, doccano's exports, and those that are refused by name."""

import json

import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.projects import sentences_of
from importing.helpers import archive, asked, csv_file, imported, json_lines, judged, planned, text_file


@pytest.mark.parametrize(
    ("start", "end", "sentences"),
    [(2, 4, [0]), (9, 21, [1]), (0, 27, [0, 1, 2]), (8, 13, [0, 1]), (3, 23, [0, 1]), (10, 11, [])],
)
def test_a_passage_codes_the_sentences_that_it_is_mostly_in_or_mostly_covers(start, end, sentences):
    assert sentences_of([(0, 10), (11, 21), (22, 32)], start, end) == sentences


def test_doccano_asks_whether_an_empty_label_was_read():
    def own(*labels):
        return "\n".join(json.dumps({"id": i, "text": f"Text {i}.", "label": own}) for i, own in enumerate(labels))

    file = archive("export.zip", {"ann.jsonl": own(["A"], []), "bo.jsonl": own([], ["A"])})
    assert asked(file) == ["blank"]
    assert judged(imported(file, blank="unread")) == {("0", "ann"): "+A", ("1", "bo"): "+A"}
    assert judged(imported(file, blank="no"))["1", "ann"] == "-A"


@pytest.mark.parametrize(
    "labels", [{"label": [[9, 14, "A"]]}, {"entities": [{"start_offset": 9, "end_offset": 14, "label": "A"}]}]
)
def test_doccano_spans(labels):
    study = imported(json_lines("ann.jsonl", [{"id": 1, "text": "Be safe. Money talks.", **labels}]), coder_name="bo")
    assert judged(study, "text") == {("Be safe.", "bo"): "-A", ("Money talks.", "bo"): "+A"}


def test_a_null_text_is_no_text():
    file = json_lines("ann.jsonl", [{"id": 1, "text": None, "label": ["A"]}])
    assert imported(file).sentences["text"].tolist() == [""]


def examples(*labels):
    return "\n".join(json.dumps({"id": i, "text": "Be safe. Money talks.", **own}) for i, own in enumerate(labels))


def test_a_doccano_member_who_labelled_nothing_is_no_coder():
    file = archive("a.zip", {"admin.jsonl": examples({"label": []}), "bo.jsonl": examples({"label": [[9, 14, "A"]]})})
    study = imported(file, blank="no")
    assert (judged(study), len(study.sentences)) == ({("1", "bo"): "-A", ("2", "bo"): "+A"}, 2)


def test_doccano_files_of_one_name_are_named_by_their_folders():
    file = archive("a.zip", {f"{coder}/all.jsonl": examples({"label": [coder[0]]}) for coder in ("ann", "bo")})
    assert judged(imported(file)) == {("0", "ann"): "+a -b", ("0", "bo"): "-a +b"}


@pytest.mark.parametrize(("name", "coder"), [("round 2 ann", "ann"), ("final", "adjudicated")])
def test_a_doccano_category_beside_passages_is_judged_once(name, coder):
    file = text_file(f"{name}.jsonl", examples({"cats": ["A"], "entities": [[9, 14, "B"]]}))
    assert judged(imported(file)) == {("1", coder): "+A -B", ("2", coder): "+B"}


def test_doccanos_csv_parts_labels_by_a_hash():
    file = text_file("ann.csv", "id,text,label,Comments\n1,One.,A#B,\n2,Two.,B,\n")
    assert judged(imported(file)) == {("1", "ann"): "+A +B", ("2", "ann"): "-A +B"}


REFUSED = [
    ("Argilla", json_lines("a.json", [{"fields": {"text": "A."}, "responses": {"topic": [{"value": "A"}]}}])),
    ("Argilla", json_lines("a.jsonl", [{"text": "A.", "topic.responses": ["A"], "topic.responses.users": ["u"]}])),
    ("Argilla", text_file("a.csv", "text,topic.responses,topic.responses.users\nA.,['A'],['u']\n")),
    ("Potato", json_lines("a.jsonl", [{"id": 1, "label_annotations": {}, "span_annotations": {}}])),
    ("Potato", json_lines("user_state.json", [{"user_id": "ann", "instance_id_to_label_to_value": {}}])),
    ("Potato", text_file("a.csv", "user,instance_id,displayed_text,topic:::A\nann,1,A.,true\n")),
    ("brat", archive("a.zip", {"ann/a.txt": "Be safe.", "ann/a.ann": "T1\tA 0 2\tBe"})),
    ("WebAnno", text_file("a.tsv", "#FORMAT=WebAnno TSV 3.3\n\n#Text=Be\n1-1\t0-2\tBe\t_\n")),
    ("INCEpTION", text_file("a.csv", "Type,Collection,Document,Layer,Feature,Position,ann\nSpan,p,a,L,f,0-2,A\n")),
    ("doccano", json_lines("a.jsonl", [{"text": "A.", "annotations": [{"label": 3}], "annotation_approver": None}])),
]


@pytest.mark.parametrize(("tool", "file"), REFUSED)
def test_other_exports_are_refused_by_name(tool, file):
    with pytest.raises(CodecurveError, match=f'{tool}.*"text", "coder" and "codes"'):
        planned(file)


def test_the_table_that_a_refusal_asks_for_is_read():
    file = csv_file("a.csv", [["text", "coder", "codes"], ["One.", "ann", "A;B"], ["One.", "bo", ""]])
    assert judged(imported(file), "text") == {("One.", "ann"): "+A +B", ("One.", "bo"): "-A -B"}
