"""Coding as crowd platforms export it, and as research data sets are published."""

import json

import pytest

from codecurve.basics.errors import CodecurveError
from importing.any_layout import TEXTS
from importing.helpers import csv_file, imported, json_lines, judged, nominal_alpha, planned, text_file
from importing.test_structures import chosen, question, topic, truth, wide

ROWS, CODERS = range(36), ("Ann", "Bo")


def as_raters(names):
    return {(TEXTS[i], name): chosen(topic(i, coder)) for i in ROWS for name, coder in names.items()}


def test_a_crowd_platforms_own_columns_and_rejected_work():
    header = [
        "HITId",
        "AssignmentId",
        "WorkerId",
        "AssignmentStatus",
        "AcceptTime",
        "_missed",
        "Input.text",
        "Answer.t",
    ]
    work = [(i, coder, "Approved") for i in ROWS for coder in CODERS] + [(0, "Cheat", "Rejected")]
    rows = [
        [f"H{i}", f"A{n}", coder, status, f"Tue Mar 03 17:{n % 60:02}:{i:02} PST 2020", "true" * (n % 5 == 0), TEXTS[i]]
        for n, (i, coder, status) in enumerate(work)
    ]
    study, receipt = planned(
        csv_file("a.csv", [header, *([*row, topic(*own[:2])] for row, own in zip(rows, work, strict=True))])
    )
    assert (judged(study, "text"), receipt.unanswered) == (truth(ROWS), [])
    assert '1 row with "rejected" under "AssignmentStatus" (row 74)' in receipt.sources[0]


@pytest.mark.parametrize("joined", ["#".join, ", ".join, list])
def test_every_raters_label_in_one_cell(joined):
    labels = [[topic(i, "Ann"), topic(i, "Bo"), topic(i, "Ann")] for i in ROWS]
    rows = [{"text": TEXTS[i], "votes": joined(labels[i]), "goldstandard1": labels[i][0]} for i in ROWS]
    found = judged(imported(json_lines("a.jsonl", rows), referee="coder"), "text")
    assert found == as_raters({"rater 1": "Ann", "rater 2": "Bo", "rater 3": "Ann", "adjudicated": "Ann"})


def test_json_keyed_by_id_with_the_readings_inside():
    def item(i):
        return {"text": TEXTS[i], "annotators": [{"annotator_id": c, "label": topic(i, c)} for c in CODERS]}

    assert judged(imported(text_file("a.json", json.dumps({f"k{i}": item(i) for i in ROWS}))), "text") == truth(ROWS)


def test_json_with_a_column_for_each_key():
    columns = {"text": dict(enumerate(TEXTS))} | {c: {i: topic(i, c) for i in ROWS} for c in CODERS}
    assert judged(imported(text_file("a.json", json.dumps(columns))), "text") == truth(ROWS)


def test_nested_coding_that_is_not_read_is_named():
    file = json_lines("a.jsonl", [{"text": TEXTS[i], "label_votes": {topic(i, "Ann"): ["w1"]}} for i in ROWS])
    assert "holds nested JSON" in question(file).text


def test_a_column_and_its_copy_are_no_two_coders():
    file = csv_file("a.csv", [["text", "genre", "genre"], *([TEXTS[i], *[topic(i, "Ann")] * 2] for i in ROWS)])
    assert question(file).field == "coders"


def test_a_coders_file_and_its_copy_are_no_two_coders():
    rows = [["id", "Code"], *([i, topic(i, "Ann")] for i in range(60))]
    assert question(csv_file("Ann.csv", rows), csv_file("Kopie.csv", rows)).field == "referee"


@pytest.mark.parametrize("header", [("why_1", "why_2", "why_sub1", "why_sub2"), ("A1", "B1", "A2", "B2")])
def test_headers_are_cut_where_the_coders_agree(header):
    marks = [[int(topic(i, coder) == code) for code in ("cost", "safety") for coder in CODERS] for i in ROWS]
    study = imported(csv_file("a.csv", [["id", *header], *([i, *marks[i]] for i in ROWS)]))
    assert (len(study.coders), study.codes) == (2, ["why", "why_sub"] if "why_1" in header else ["1", "2"])


def test_each_coders_remarks_are_no_variable():
    remarks = ["unsure", "hard", "", "irony", ""]
    rows = [[TEXTS[i], topic(i, "Ann"), topic(i, "Bo"), remarks[i % 5], remarks[(i + 1) % 5]] for i in ROWS]
    file = csv_file("a.csv", [["text", "topic_1", "topic_2", "obs_1", "obs_2"], *rows])
    assert [asked.about for asked in planned(file, blank="no")[1].unanswered] == ["obs_1", "obs_2"]
    assert judged(imported(file, columns={"obs_1": "ignore", "obs_2": "ignore"}), "text") == as_raters(
        {"topic_1": "Ann", "topic_2": "Bo"}
    )


def test_which_of_several_texts_was_coded():
    rows = [[TEXTS[i], f"{TEXTS[-i]} It really does.", topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    file = csv_file("a.csv", [["headline", "reply", *CODERS], *rows])
    assert list(question(file).options) == ["headline", "reply"]
    assert judged(imported(file, text="headline"), "text") == truth(ROWS)


def test_an_id_that_starts_again_inside_a_sheet_gives_way_to_the_text():
    rows = [[f"s{i % 12}", i // 12, TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    assert judged(imported(csv_file("a.csv", [["sent_id", "batch", "text", *CODERS], *rows])), "text") == truth(ROWS)


def test_a_number_that_is_part_of_the_id():
    file = csv_file(
        "a.csv", [["coder", "id", "sample", "Code"], *([c, i // 2, i % 2, topic(i, c)] for i in ROWS for c in CODERS)]
    )
    assert question(file).about == "sample"
    assert judged(imported(file, columns={"sample": "sentence"}))["1/1", "Bo"] == chosen(topic(3, "Bo"))


def test_a_line_break_in_a_categorys_name():
    rows = [[i, *(topic(i, coder).replace("cost", "cost of\nliving") for coder in CODERS)] for i in ROWS]
    assert imported(csv_file("a.csv", [["id", *CODERS], *rows])).codes == ["access", "cost of living", "safety"]


def test_a_variable_that_its_readers_always_agree_on_among_others_like_it():
    rows = [[i, c, topic(i, c), topic(i // 9, "Ann"), topic(i + 1, c)] for i in ROWS for c in CODERS]
    study = imported(csv_file("a.csv", [["id", "coder", "first", "rare", "last"], *rows]))
    assert study.codebook["variable"].unique().tolist() == ["first", "rare", "last"]


def test_lists_beside_other_coding_are_variables_of_their_own():
    def file(*header):
        rows = [
            [i, c, f"{topic(i, c)};other", f"{topic(i + 1, c)};other", int(topic(i, c) == "cost")]
            for i in ROWS
            for c in CODERS
        ]
        return csv_file("a.csv", [["id", "coder", *header], *rows])

    assert {"causes: other", "cures: other", "Urgent"} <= set(imported(file("causes", "cures", "Urgent")).codes)
    study = imported(file("causes", "notes", "Urgent"))
    assert judged(study)["0", "Bo"] == "+Urgent -access +cost +other -safety"


def test_numbered_questions_are_no_slots_of_one_list():
    rows = [[i, c, topic(i, c), topic(i, c).upper()[::-1]] for i in ROWS for c in CODERS]
    study = imported(csv_file("a.csv", [["id", "coder", "Q1", "Q2"], *rows]))
    assert study.codebook["variable"].unique().tolist() == ["Q1", "Q2"]


def test_a_forms_own_id_gives_way_to_that_of_the_item():
    cases = [(i, c) for c in CODERS for i in ROWS]
    rows = [[f"R_{n}", f"{c}@example.org", f"F{i:03}", topic(i, c)] for n, (i, c) in enumerate(cases)]
    file = csv_file("a.csv", [["Response ID", "Recipient", "Folio", "Code"], *rows])
    assert question(file).about == "Folio"
    assert judged(imported(file, columns={"Folio": "sentence"}))["F003", "Bo@example.org"] == chosen(topic(3, "Bo"))


def test_double_entry_in_redcap():
    ends = {"--1": "Ann", "--2": "Bo", "": "Ann"}
    rows = [[f"{i:03}{end}", TEXTS[i], topic(i, coder)] for i in ROWS for end, coder in ends.items()]
    found = judged(imported(csv_file("a.csv", [["record_id", "text", "theme"], *rows])), "text")
    assert found == as_raters({"1": "Ann", "2": "Bo", "adjudicated": "Ann"})


def test_headers_in_camel_case_with_a_coder_of_another_kind():
    names = {"Coder1": "Ann", "Coder2": "Bo", "Chat": "Ann"}
    header = [f"{variable}{name}" for variable in ("mainTopic", "severity") for name in names]
    rows = [[i, *(topic(i + more, coder) for more in (0, 1) for coder in names.values())] for i in ROWS]
    _, receipt = planned(csv_file("a.csv", [["id", *header], *rows]))
    assert receipt.summary.startswith("3 coders (Chat, Coder1, Coder2), 6 codes")


def test_each_pairs_workbook_has_its_own_agreed_column():
    def file(one, other, rows):
        cells = [[i, topic(i, "Ann"), topic(i, "Bo"), topic(i, "Ann")] for i in rows]
        return csv_file(f"{one}{other}.csv", [["id", one, other, f"{one}_{other}_resolved"], *cells])

    study = imported(file("RK", "TC", range(18)), file("KJ", "RP", range(18, 36)))
    assert (len(study.coders), len(study.decisions)) == (4, 36)


def test_a_legend_below_the_header_can_be_skipped():
    rows = [["id", "coder", "Cost"], ["1-36", "A or B", "0 = no, 1 = yes"]]
    file = csv_file("a.csv", rows + [[i, c, int(topic(i, c) == "cost")] for i in ROWS for c in CODERS])
    assert "skip" in question(file).options
    study = imported(file, values={"0 = no, 1 = yes": "skip"})
    assert (len(study.coders), len(study.sentences)) == (2, 36)


def test_an_id_that_names_a_kind_of_row_is_not_the_sentences():
    rows = [[f"rule{i % 4}", topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    assert len(imported(csv_file("a.csv", [["rule_id", "rater 1", "rater 2"], *rows])).sentences) == 36


def test_coding_with_a_category_and_a_meaning_is_no_codebook():
    rows = [[topic(i, "Ann").upper(), TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    file = csv_file("a.csv", [["category", "meaning", "rater 1", "rater 2"], *rows])
    assert planned(file)[1].summary.startswith("2 coders (rater 1, rater 2), 3 codes, 36 sentences")


def test_a_document_column_of_any_name_is_filled_down_once_it_is_chosen():
    rows = [[f"10.1/{i // 9}" * (i % 9 == 0), TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    study = imported(csv_file("a.csv", [["doi", "text", *CODERS], *rows]), columns={"doi": "document"})
    assert study.sentences["document"].value_counts().tolist() == [9] * 4


@pytest.mark.parametrize("key", ["id", "text"])
def test_raters_with_a_row_each_and_no_name(key):
    rows = [[i if key == "id" else TEXTS[i], topic(i, coder)] for i in range(36) for coder in ("Ann", "Bo")]
    file = csv_file("a.csv", [[key, "label"], *rows])
    assert list(question(file).options) == ["rows", "files"]
    study = imported(file, coders="rows")
    assert (len(study.sentences), study.coders["coder"].tolist()) == (36, ["rater 1", "rater 2"])
    assert nominal_alpha(study, "label") == nominal_alpha(imported(csv_file("a.csv", wide(range(36)))), "label")


def test_a_coders_number_under_the_header_id_is_asked_about():
    rows = [[n, i, TEXTS[i], topic(i, coder)] for i in range(36) for n, coder in ((118, "Ann"), (124, "Bo"))]
    file = csv_file("a.csv", [["id", "tweet.id", "text", "label"], *rows])
    assert question(file).about == "id"
    study = imported(file, columns={"id": "coder"}, rename_coders={"118": "Ann", "124": "Bo"})
    assert judged(study, "text") == truth(range(36))


def test_of_two_ids_the_one_that_stays_is_the_documents():
    rows = [[i // 12, i % 12, TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for i in range(36)]
    study = imported(csv_file("a.csv", [["transcript_id", "utterance_id", "text", "Ann", "Bo"], *rows]))
    assert study.sentences["document"].unique().tolist() == ["0", "1", "2"]


def test_a_column_that_is_part_of_the_id_in_some_rows_is_asked_about():
    units = [(i, "tax") for i in range(36)] + [(i, "farms") for i in range(10)]
    rows = [[i, coder, issue, topic(i + len(issue), coder)] for i, issue in units for coder in ("Ann", "Bo")]
    file = csv_file("a.csv", [["unit_id", "coder", "issue", "frame"], *rows])
    assert question(file).about == "issue"
    assert len(imported(file, columns={"issue": "sentence"}).sentences) == 46


def test_means_beside_the_ratings_are_no_coding():
    def cells(i, coder):
        first, second = 1 + i % 3 + (coder == "Bo" and i % 5 == 0), 1 + i // 3 % 3
        return [first, second, (first + second) / 2]

    header = [f"{coder} {name}" for coder in ("Ann", "Bo") for name in ("clarity", "warmth", "average")]
    file = csv_file("a.csv", [["id", *header], *([i, *cells(i, "Ann"), *cells(i, "Bo")] for i in range(36))])
    assert imported(file).codebook["variable"].unique().tolist() == ["clarity", "warmth"]


def test_one_choice_with_blanks_that_are_unread_is_one_variable():
    rows = wide()
    rows[1][2] = ""
    assert imported(csv_file("a.csv", rows), blank="unread").codebook["kind"].unique().tolist() == ["one"]


def test_nested_records_are_never_taken_for_codes():
    file = json_lines("a.jsonl", [{"text": TEXTS[i], "answers": [{"one": {"tone": i % 2}}] * 2} for i in range(12)])
    assert list(question(file).options) == ["attributes", "ignore"]
    with pytest.raises(CodecurveError, match="nested JSON"):
        planned(file, columns={"answers": "coding"})


def test_a_column_with_no_header_is_no_code():
    rows = [[TEXTS[i], i % 2, int(i % 3 == 0), 1] for i in range(12)]
    assert imported(csv_file("Ann.csv", [["text", "cost", "safety", ""], *rows])).codes == ["cost", "safety"]
