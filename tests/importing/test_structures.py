"""What sheets, names and ids mean: guessed where the files show it, asked where they do not, and always stateable."""

import io

import openpyxl
import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.files import File
from importing.any_layout import TEXTS
from importing.helpers import archive, asked, csv_file, imported, judged, planned, text_file, workbook

TOPICS = ["cost", "safety", "access"]
ROWS = range(12)


def topic(i, coder):
    """Bo differs from Ann on every fourth sentence."""
    return TOPICS[(i + (coder == "Bo" and i % 4 == 3)) % 3]


def chosen(code):
    return " ".join(("+" if name == code else "-") + name for name in sorted(TOPICS))


def truth(rows=ROWS):
    return {(TEXTS[i], coder): chosen(topic(i, coder)) for i in rows for coder in ("Ann", "Bo")}


def wide(rows=ROWS, first_id=1, header=("id", "text", "Ann", "Bo")):
    return [list(header), *([n, TEXTS[i], topic(i, "Ann"), topic(i, "Bo")] for n, i in enumerate(rows, first_id))]


def own(coder, rows=ROWS, first_id=1, header=("id", "text", "Code")):
    return [list(header), *([n, TEXTS[i], topic(i, coder)] for n, i in enumerate(rows, first_id))]


def question(*files, **options):
    (only,) = planned(*files, **options)[1].unanswered
    return only


def test_sheets_of_tallies_are_skipped_and_named():
    stats = [["Project", "Rounded", "Samples"], *([f"p{i}", i % 3, i % 3] for i in range(10))]
    blocks = [
        ["All", "", "", "Primary", ""],
        ["", "count", "", "", "count"],
        *([code, 4, "", code, 4] for code in TOPICS),
    ]
    study, receipt = planned(workbook("a.xlsx", stats=stats, Ann=own("Ann"), Bo=own("Bo"), tally=blocks))
    assert (judged(study, "text"), receipt.unanswered) == (truth(), [])
    assert [note.split('"')[1] for note in receipt.notes if note.startswith("Skipped")] == ["stats", "tally"]


def test_a_large_sheet_is_not_skipped_unasked():
    other = [["Fall", "Thema"], *([f"x{i}", TOPICS[i % 3]] for i in range(30))]
    file = workbook("a.xlsx", coding=wide(range(36)), other=other)
    assert (question(file).field, question(file).about) == ("sheets", "a.xlsx/other")
    assert judged(imported(file, sheets={"other": {"role": "skip"}}), "text") == truth(range(36))


def test_a_sheet_per_code_with_an_agreed_label_that_repeats_its_name():
    def sheet(code):
        marks = [["x" * (topic(i, coder) == code) for coder in ("Ann", "Bo")] for i in ROWS]
        return [["Text", "Ann", "Bo", "Gold"], *([TEXTS[i], *marks[i], code.upper() * bool(marks[i][0])] for i in ROWS)]

    study = imported(workbook("a.xlsx", **{code: sheet(code) for code in TOPICS}), blank="no", blank_agreed="no")
    found = judged(study, "text")
    assert found.items() >= truth().items()
    assert found[TEXTS[3], "adjudicated"] == "+cost -safety"


def test_sheets_named_for_a_question_and_a_coder():
    sheets = {f"Q{q} ({c})": own(c, range(12 * q, 12 * q + 12)) for q in (1, 2) for c in ("Ann", "Bo")}
    study = imported(workbook("a.xlsx", **sheets))
    assert judged(study, "text") == truth(range(12, 36))
    assert study.attributes["question"].value_counts().to_dict() == {"Q1": 12, "Q2": 12}


@pytest.mark.parametrize("name", ["{} week {}", "{}_r{}", "{}_第{}回", "round {1} - {0}"])
def test_files_named_for_a_coder_and_a_round(name):
    def file(coder, week):
        return csv_file(name.format(coder, week) + ".csv", own(coder, range(12 * week, 12 * week + 12), 12 * week))

    together = imported(*(file(coder, week) for coder in ("Ann", "Bo") for week in (1, 2)))
    in_turn = imported(file("Bo", 2), into=imported(file("Ann", 2), into=imported(file("Ann", 1), file("Bo", 1))))
    for study in together, in_turn:
        assert (judged(study, "text"), study.rounds) == (truth(range(12, 36)), ["1", "2"])


def test_files_named_r1_and_r2_are_two_raters():
    study = imported(csv_file("tweets_R1.csv", own("Ann")), csv_file("tweets_R2.csv", own("Bo")))
    assert (study.coders["coder"].tolist(), study.rounds) == (["tweets_R1", "tweets_R2"], [""])


def test_a_folder_per_coder():
    file = archive("a.zip", {f"all/{coder}/coding.csv": csv_file("", own(coder)).data for coder in ("Ann", "Bo")})
    assert judged(imported(file), "text") == truth()


def test_sheets_that_repeat_the_coding_are_asked_about():
    later = [[*row[:3], row[2]] for row in wide(range(24))[1:]]
    file = workbook("a.xlsx", before=wide(range(24)), after=[wide()[0], *later])
    assert (question(file).field, question(file).about) == ("names", "sheet")
    study = imported(file, names={"sheet": "round"})
    assert (study.rounds, len(study.readings)) == (["after", "before"], 96)


def test_the_mapping_states_what_no_name_shows():
    titled = [["id", "text", "of the study", "Transport"], *own("Ann", header=("k", "w", "c"))]
    file = workbook("a.xlsx", one=titled, two=own("Bo", header=("k", "w", "d")), three=own("Ann"))
    sheets = {"one": {"coder": "Ann", "header": "2"}, "two": {"coder": "Bo", "round": "7"}, "three": {"role": "skip"}}
    study = imported(file, sheets=sheets, same={"d": "c"}, columns={"c": "coding", "k": "sentence"})
    assert (judged(study, "text"), study.rounds) == (truth(), ["", "7"])


def test_a_table_with_a_column_per_sentence_can_be_transposed():
    rows = [["coder", *(f"u{i}" for i in ROWS)], *([c, *(topic(i, c) for i in ROWS)] for c in ("Ann", "Bo"))]
    found = judged(imported(csv_file("a.csv", rows), sheets={"a.csv": {"transpose": "yes"}}))
    assert found == {(f"u{i}", coder): chosen(topic(i, coder)) for i in ROWS for coder in ("Ann", "Bo")}


def test_a_survey_export_has_three_rows_of_headers():
    header = [
        ["StartDate", "ResponseId", "Q1", "Q2", "Q3"],
        ["Start Date", "Response ID", "Coder name", "Item id", "Topic?"],
    ]
    header.append([f'{{"ImportId":"{name}"}}' for name in header[0]])
    rows = [[f"2025-03-01 10:{i:02}:00", f"R_{c}{i}", c, i, topic(i, c)] for c in ("Ann", "Bo") for i in ROWS]
    assert judged(imported(csv_file("a.csv", [*header, *rows]))) == {
        (str(i), coder): chosen(topic(i, coder)) for i in ROWS for coder in ("Ann", "Bo")
    }


def test_a_row_per_item_and_variable_with_a_column_per_coder():
    rows = [
        row
        for i in ROWS
        for row in ([i, "topic", topic(i, "Ann"), topic(i, "Bo")], [i, "tone", *["ok", "bad"][i % 2 :][:1] * 2])
    ]
    study = imported(csv_file("a.csv", [["item_id", "field", "ann@example.org", "bo@example.org"], *rows]))
    assert (len(study.coders), study.codebook["variable"].unique().tolist()) == (2, ["topic", "tone"])
    assert judged(study)["3", "bo@example.org"] == "-access +bad -cost -ok +safety"


def test_a_column_under_two_names():
    second = wide(range(12, 24), 13, ("ID", "sentence", "Ann", "Bo"))
    assert judged(imported(workbook("a.xlsx", first=wide(), second=second)), "text") == truth(range(24))


@pytest.mark.parametrize("keys", [("Qnum", "Qnum"), ("Fall", "Fall"), ("tweet_id", "ID")])
@pytest.mark.parametrize("together", [True, False])
def test_texts_are_joined_to_their_codes(keys, together):
    texts = csv_file("texts.csv", [[keys[0], "text"], *(row[:2] for row in wide()[1:])])
    codes = csv_file("codes.csv", [[keys[1], "Ann", "Bo"], *([row[0], *row[2:]] for row in reversed(wide()[1:]))])
    study = imported(texts, codes) if together else imported(codes, into=imported(texts))
    assert (judged(study, "text"), len(study.sentences)) == (truth(), 12)


def test_codes_with_no_text_beside_texts_with_no_codes_are_asked_about():
    texts = csv_file("texts.csv", [["text"], *([TEXTS[i]] for i in ROWS)])
    codes = csv_file("codes.csv", [row[2:] for row in wide()])
    assert list(question(texts, codes).options) == ["apart", "position"]
    assert judged(imported(texts, codes, join="position"), "text") == truth()
    assert len(imported(texts, codes, join="apart").sentences) == 24
    assert asked(codes, into=imported(texts)) == asked(texts, into=imported(codes)) == ["join"]


def test_ids_that_start_again():
    first, second = csv_file("a.csv", wide()), csv_file("b.csv", wide(range(12, 24)))
    study = imported(first, second)
    assert judged(study, "text") == truth(range(24))
    assert "b.csv, row 2" in question(second, into=imported(first)).text
    for ids in "restart", "text":
        assert judged(imported(second, into=imported(first), ids=ids), "text") == truth(range(24))
    assert asked(first, into=study) == ["ids"]
    assert planned(first, into=study, ids="text")[1].new_sentences == 0


def test_one_id_with_two_texts_is_asked_about():
    file = text_file("a.csv", "sentence,coder,text,codes\n1,ann,One.,A\n1,bo,Two.,A\n")
    assert 'row 3: the sentence "1" reads "Two."' in question(file).text
    assert [len(imported(file, ids=ids).sentences) for ids in ("run-on", "text")] == [1, 2]


@pytest.mark.parametrize("header", ["id,coder,Safety", "sentence,coder,codes"])
@pytest.mark.parametrize("together", [True, False])
def test_rounds_with_no_text_may_share_their_ids_or_their_sentences(header, together):
    def file(round):
        cells = [
            str(int(i % (round + 2) == 0)) if "Safety" in header else "Safety" * (i % (round + 2) == 0)
            for i in range(60)
        ]
        rows = "".join(f"{i},ann,{cell},{round}\n" for i, cell in enumerate(cells))
        return text_file("coding.csv", f"{header},round\n{rows}")

    files, into = ([file(1), file(2)], None) if together else ([file(2)], imported(file(1)))
    assert "the same sentences, or new ones?" in question(*files, into=into).text
    assert [len(imported(*files, into=into, ids=ids).sentences) for ids in ("run-on", "restart")] == [60, 120]


def test_coders_who_share_only_their_texts_are_asked_about():
    files = csv_file("Ann.csv", own("Ann")), csv_file("Bo.csv", own("Bo", first_id=101))
    assert '"Ann" and "Bo" share no sentence' in question(*files).text
    assert judged(imported(*files, ids="text"), "text") == truth()


def test_bad_rows_are_skipped_counted_and_listed():
    rows = [["id", "text", "coder", "Code"], *([i, TEXTS[i], c, topic(i, c)] for c in ("Ann", "Bo") for i in ROWS)]
    rows += [["", "", "Bo", "cost"], [12, TEXTS[12], "", "cost"], [13, "Oh", "no", "Bo", "cost"]]
    study, receipt = planned(csv_file("a.csv", rows))
    assert (judged(study, "text"), receipt.unanswered) == (truth(), [])
    assert receipt.summary == "2 coders (Ann, Bo), 3 codes, 12 sentences, 12 read by both, 3 bad rows skipped"
    assert all(f"(row {row})" in receipt.sources[0] for row in (26, 27, 28))


def test_a_row_that_is_too_wide_is_found_far_down():
    rows = "".join(f"{i},ann,One.,A\n" for i in range(100))
    _, receipt = planned(text_file("a.csv", f"sentence,coder,text,codes\n{rows}100,ann,One, two.,A\n"))
    assert (receipt.sentences, "more cells than the header (row 102)" in receipt.sources[0]) == (100, True)


def test_formulas_with_no_saved_values_are_named():
    file = workbook("a.xlsx", coding=[[*wide()[0], "Cy"], *([*row, f"=C{n}"] for n, row in enumerate(wide()[1:], 2))])
    assert openpyxl.load_workbook(io.BytesIO(file.data), data_only=True).active["E2"].value is None
    with pytest.raises(CodecurveError, match='"Cy" holds formulas with no saved values'):
        planned(file)
    assert judged(imported(File("a.xlsx", file.data), columns={"Cy": "ignore"}), "text") == truth()


def test_a_column_that_once_stood_for_another_leaves_the_long_format_alone():
    second = wide(range(12, 24), 13, ("id", "sentence", "Ann", "Bo"))
    study = imported(workbook("a.xlsx", first=wide(), second=second))
    later = imported(csv_file("b.csv", [["sentence", "coder", "text", "codes"], ["x1", "Ann", "", "cost"]]), into=study)
    assert later.sentences.iloc[-1][["name", "text"]].tolist() == ["x1", ""]


def test_the_receipt_names_a_sheet_that_the_mapping_has_and_the_files_lack():
    _, receipt = planned(workbook("a.xlsx", only=wide()), sheets={"tally": {"role": "skip"}})
    assert "The mapping's tally had no effect. The sheets are a.xlsx." in receipt.lines
