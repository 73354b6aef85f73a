"""A guess that the coders' agreement does not bear out is asked about, and the answer gives the true study."""

import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.importing.mapping import with_answer
from importing.any_layout import TEXTS
from importing.helpers import csv_file, imported, judged, planned, text_file, workbook
from importing.test_doubts import stacked
from importing.test_structures import chosen, question, topic, truth

ROWS, NUMBERS = range(36), {"Ann": "7", "Bo": "8"}
BY_NUMBER = {(str(i), number): chosen(topic(i, coder)) for i in ROWS for coder, number in NUMBERS.items()}


def test_coders_and_sentences_that_are_both_numbered_are_not_swapped():
    rows = [[coder, i, topic(i, "Bo" if coder % 2 else "Ann")] for coder in range(12) for i in ROWS]
    file = csv_file("a.csv", [["physician_id", "question", "decision"], *rows])
    assert question(file).about == "question"
    study = imported(file, columns={"question": "sentence"})
    assert (len(study.coders), judged(study)["3", "1"]) == (12, chosen(topic(3, "Bo")))


def test_a_sentences_numbered_coders_are_not_taken_for_a_documents_sentences():
    rows = [[number, i, topic(i, coder)] for coder, number in NUMBERS.items() for i in ROWS]
    file = csv_file("a.csv", [["team_id", "post_id", "label"], *rows])
    assert question(file).about == "team_id"
    assert judged(imported(file, columns={"team_id": "coder"})) == BY_NUMBER
    assert judged(imported(csv_file("a.csv", [["user_id", "post_id", "label"], *rows]))) == BY_NUMBER


def test_a_survey_with_a_row_for_each_coder():
    header = ["StartDate", "Status", "Progress", "Finished", "ResponseId", "Language", *(f"S{i}" for i in ROWS)]
    rows = [
        [f"2024-01-0{n}", "Done", 100, "TRUE", coder, "EN", *(topic(i, coder) for i in ROWS)]
        for n, coder in enumerate(NUMBERS, 1)
    ]
    file = csv_file("a.csv", [header, *rows])
    assert list(question(file).options) == ["coding", "transposed"]
    study = imported(file, **with_answer({}, "sheets", "a.csv", "transposed"))
    assert judged(study) == {(f"S{i}", coder): chosen(topic(i, coder)) for i in ROWS for coder in NUMBERS}


def test_a_counter_of_the_rows_is_no_variable():
    file = stacked(ROWS, annotation=lambda i, coder: 2 * i + (coder == "Bo"), Verdict=topic)
    assert question(file).about == "annotation"


def test_numbered_facts_are_not_taken_for_slots_of_codes():
    file = stacked(ROWS, e1=lambda i, _: 10 + i % 5, e2=lambda i, _: 10 + (i + 1) % 5, Verdict=topic)
    assert [doubt.about for doubt in planned(file)[1].unanswered] == ["e1", "e2"]


def test_headers_are_cut_where_they_give_the_fewest_coders():
    header = [f"{name}_{coder}" for name in ("topic", "pro_rest", "anti_rest") for coder in NUMBERS]
    cells = (lambda i, c: topic(i, c), lambda i, c: int(topic(i, c) == "cost"), lambda i, c: i % 2)
    rows = [[i, *(cell(i, coder) for cell in cells for coder in NUMBERS)] for i in ROWS]
    assert imported(csv_file("a.csv", [["id", *header], *rows])).coders["coder"].tolist() == ["Ann", "Bo"]


def test_an_id_under_the_name_of_a_text_joins_the_texts():
    rows = [[number, i, topic(i, coder)] for coder, number in NUMBERS.items() for i in ROWS]
    texts = csv_file("texts.csv", [["id", "text"], *([i, TEXTS[i]] for i in ROWS)])
    study = imported(csv_file("a.csv", [["worker", "comment", "answer"], *rows]), texts)
    assert (judged(study), set(study.sentences["text"])) == (BY_NUMBER, set(TEXTS[:36]))


def test_an_agreed_label_finds_its_variable_by_its_values():
    header = ["text", "topic_Ann", "topic_Bo", "mood_Ann", "mood_Bo", "verdict"]
    rows = [[TEXTS[i], topic(i, "Ann"), topic(i, "Bo"), *[["calm", "angry"][i % 2]] * 2, topic(i, "Ann")] for i in ROWS]
    study = imported(csv_file("a.csv", [header, *rows]), agreed="verdict")
    assert (len(study.codes), set(study.decisions["variable"])) == (5, {"topic"})
    twins = [[*row[:3], topic(i // 3, "Ann"), topic(i // 3, "Bo"), row[-1]] for i, row in enumerate(rows)]
    with pytest.raises(CodecurveError, match="may be the agreed label of mood and topic"):
        planned(csv_file("a.csv", [header, *twins]), agreed="verdict")


def test_a_quotation_mark_in_an_unquoted_file_swallows_no_rows():
    texts = ['"It opens late,” she said.', "Fares rose again.", 'They call it "a start"', "Nobody came at all."]
    file = text_file("a.tsv", "text\tAnn\tBo\n" + "".join(f"{text}\tcost\tsafety\n" for text in texts))
    assert imported(file).sentences["text"].tolist() == texts


def test_headings_between_the_rows_are_no_sentences():
    rows = [[f"s{i}", TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for i in range(12)]
    file = csv_file("a.csv", [["id", "text", "Ann", "Bo"], *rows[:6], ["Second interview", "", "", ""], *rows[6:]])
    assert len(imported(file, blank="no").sentences) == 12


def test_a_title_as_wide_as_its_table():
    def file(coder):
        rows = ([TEXTS[i], topic(i, coder)] for i in range(12))
        return csv_file(f"{coder}.csv", [["Project", "Transport"], [], ["Äußerung", "Code"], *rows])

    assert judged(imported(file("Ann"), file("Bo")), "text") == truth()


def test_each_coders_slots_beside_their_marks():
    header = [f"{coder} {name}" for coder in NUMBERS for name in ("code1", "code2", "urgent")]
    rows = [[i, *(cell for c in NUMBERS for cell in (topic(i, c), "jobs" * (i % 2), int(i % 5 == 0)))] for i in ROWS]
    study = imported(csv_file("a.csv", [["id", *header], *rows]))
    assert judged(study)["5", "Ann"] == "+access -cost +jobs -safety +urgent"


def test_coding_under_the_name_of_an_id_is_asked_about():
    file = stacked(ROWS, topic_number=lambda i, coder: len(topic(i, coder)) + (topic(i, coder) == "access"))
    assert question(file).about == "topic_number"
    assert len(imported(file, columns={"topic_number": "coding"}).codes) == 3


def test_unnamed_raters_are_asked_about_though_the_headers_seem_to_name_coders():
    header = ["title", "blame_perp", "blame_victim", "age_perp", "age_victim"]
    rows = [[TEXTS[i], *[topic(i, c)] * 2, *["old" if i % 2 else "young"] * 2] for i in ROWS for c in NUMBERS]
    assert list(question(csv_file("a.csv", [header, *rows])).options) == ["rows", "headers"]


def test_a_sheet_without_the_column_of_coders_is_no_coder_unasked():
    rows = [[i, coder, topic(i, coder)] for i in ROWS for coder in NUMBERS]
    register = [["id", "text", "label"], *([i, TEXTS[i], "cost"] for i in ROWS)]
    file = workbook("a.xlsx", coding=[["id", "coder", "label"], *rows], register=register)
    assert question(file).about == "a.xlsx/register"
    assert judged(imported(file, sheets={"register": {"role": "texts"}}), "text") == truth(ROWS)


def two_variables(i, coder):
    return [topic(i, coder), ["calm", "angry"][(i // 3 + (coder == "Bo" and i % 9 == 0)) % 2]]


@pytest.mark.parametrize(("role", "coders", "decisions"), [("coding", 3, 0), ("agreed", 2, 72)])
def test_columns_with_no_coder_in_their_headers_follow_one_answer(role, coders, decisions):
    header = [name + suffix for suffix in ("", "_Ann", "_Bo") for name in ("frame", "mood")]
    rows = [
        [*two_variables(i, "Bo" if i % 8 == 3 else "Ann"), *two_variables(i, "Ann"), *two_variables(i, "Bo")]
        for i in ROWS
    ]
    study = imported(csv_file("a.csv", [header, *rows]), columns={"frame": role}, referee="coder")
    assert (len(study.coders), len(study.decisions), len(study.codes)) == (coders, decisions, 5)


def test_a_block_of_headers_that_is_repeated_for_the_second_coder():
    rows = [[TEXTS[i], *two_variables(i, "Ann"), *two_variables(i, "Bo")] for i in ROWS]
    study = imported(csv_file("a.csv", [["text", "frame", "mood", "frame", "mood"], *rows]))
    assert judged(study)["s4", "2"] == "-access +angry -calm -cost +safety"


def test_a_row_for_each_coder_and_variable_under_any_headers():
    rows = [[i, c, name, two_variables(i, c)[n]] for i in ROWS for c in NUMBERS for n, name in enumerate("FM")]
    file = csv_file("a.csv", [["art_id", "who", "asked", "annotation"], *rows])
    assert question(file).about == "asked"
    assert judged(imported(file, columns={"asked": "variable"}))["3", "Bo"] == "-access +angry -calm -cost +safety"


def test_one_coders_habitual_misspelling_is_asked_about():
    file = stacked(ROWS, Verdict=lambda i, c: "saftey" if c == "Bo" and i in (1, 4, 10) else topic(i, c))
    assert list(question(file).options) == ["safety", "saftey"]


def test_a_column_with_no_header_is_no_code_unasked():
    def file(coder):
        rows = ([TEXTS[i], *("x" * (topic(i, coder) == code) for code in ("cost", "safety", "access"))] for i in ROWS)
        return csv_file(f"{coder}.csv", [["text", "cost", "safety", ""], *rows])

    assert question(file("Ann"), file("Bo")).about == "column 4"


def test_a_user_who_read_each_sentence_in_two_phases_is_its_coder():
    rows = [[number, i, phase, topic(i, coder)] for phase in (1, 2) for coder, number in NUMBERS.items() for i in ROWS]
    file = csv_file("a.csv", [["User", "item_id", "Phase", "Frame"], *rows])
    assert question(file).about == "Phase"
    study = imported(file, columns={"Phase": "round"}, ids="run-on")
    assert (judged(study), study.rounds) == (BY_NUMBER, ["1", "2"])


def test_sheets_in_other_orders_are_not_paired_by_position():
    def sheet(coder, order):
        return [["term", "verdict"], *([f"term{chr(97 + i % 26) * (1 + i // 26)}", topic(i, coder)] for i in order)]

    file = workbook("a.xlsx", Ann=sheet("Ann", [*ROWS, 0]), Bo=sheet("Bo", ROWS[::-1]))
    assert "sentence" in question(file).options
    assert judged(imported(file, columns={"term": "sentence"}))["termd", "Bo"] == chosen(topic(3, "Bo"))


def test_a_count_that_coders_make_is_not_dropped_unasked():
    file = stacked(ROWS, Verdict=topic, N_Total=lambda i, coder: 100 + i + 50 * (coder == "Bo" and i % 5 == 0))
    assert question(file).about == "N_Total"


def test_rows_that_are_skipped_raise_no_questions():
    rows = [[i, coder, 1 + (i + (coder == "Bo" and i % 5 == 0)) % 3] for i in ROWS for coder in NUMBERS]
    study = imported(csv_file("a.csv", [["id", "coder", "tone"], ["", "", "1 low, 3 high"], *rows]))
    assert study.codes == ["tone: 1", "tone: 2", "tone: 3"]


def test_a_column_that_tells_apart_two_sentences_of_one_number_joins_the_id():
    units = [(i, "ab"[i % 2], i) for i in ROWS] + [(0, "b", 1)]
    rows = [[n, repo, coder, topic(i, coder)] for n, repo, i in units for coder in ("Ann", "Bo")]
    file = csv_file("a.csv", [["issue_num", "repo", "who", "label"], *rows])
    assert len(imported(file, columns={"repo": "sentence"}).sentences) == 37


def test_coders_remarks_are_not_taken_for_the_text_unasked():
    rows = [[i, coder, topic(i, coder), TEXTS[(i + 7 * (coder == "Bo")) % 36]] for i in ROWS for coder in NUMBERS]
    file = csv_file("a.csv", [["essay_number", "participant_id", "grade", "comments"], *rows])
    assert list(question(file).options) == ["text", "note"]
    assert judged(imported(file, columns={"comments": "note"}))["3", "Bo"] == chosen(topic(3, "Bo"))


@pytest.mark.parametrize("columns", [{}, {"cost": "coding", "safety": "coding"}])
def test_many_quotations_under_a_code_are_its_marks(columns):
    def file(coder):
        rows = ([TEXTS[i], *(TEXTS[i][:-1] * (topic(i, coder) == code) for code in ("cost", "safety"))] for i in ROWS)
        return csv_file(f"{coder}.csv", [["text", "cost", "safety"], *rows])

    assert imported(file("Ann"), file("Bo"), blank="no", columns=columns).codes == ["cost", "safety"]


def test_of_two_columns_that_are_said_to_be_the_agreed_label_neither_is_dropped_unasked():
    header = ["frame_Ann", "mood_Ann", "frame_Bo", "mood_Bo", "first", "second"]
    rows = [[*two_variables(i, "Ann"), *two_variables(i, "Bo"), *two_variables(i, "Ann")] for i in ROWS]
    file = csv_file("a.csv", [header, *rows])
    assert question(file, columns={"first": "agreed", "second": "agreed"}).about == "first"


def test_coders_who_word_their_headers_differently():
    def file(coder, *names):
        rows = ([TEXTS[i], *(int(topic(i, coder) == code) for code in ("cost", "safety", "access"))] for i in ROWS)
        return csv_file(f"{coder}.csv", [["text", "cost", *names], *rows])

    files = file("Ann", "safety", "access"), file("Bo", "danger", "access (parent code)")
    assert [doubt.about for doubt in planned(*files)[1].unanswered] == ["danger", "access (parent code)"]
    same = {"danger": "safety", "access (parent code)": "access"}
    assert judged(imported(*files, same=same), "text") == truth(ROWS)


def test_a_column_that_only_says_who_was_to_read_the_row():
    rows = [[TEXTS[i], "both" if i % 2 else "all", topic(i, "Ann"), topic(i, "Bo")] for i in ROWS]
    file = csv_file("a.csv", [["text", "Coder", "Ann", "Bo"], *rows])
    assert list(question(file).options) == ["headers", "column"]
    assert judged(imported(file, coders="headers"), "text") == truth(ROWS)


def test_an_agreed_yes_or_no_settles_the_code_in_its_header():
    def file(header):
        marks = {code: lambda i, c, code=code: int(topic(i, c) == code) for code in ("cost", "safety")}
        return stacked(ROWS, **marks, **{header: lambda i, _: ["no", "yes"][topic(i, "Ann") == "cost"]})

    assert judged(imported(file("cost_gold"), agreed="cost_gold"))["s1", "adjudicated"].startswith("+cost")
    with pytest.raises(CodecurveError, match="not to which code"):
        planned(file("verdict"), agreed="verdict")
