"""The same coding, laid out in the ways that labs lay it out, is the same study."""

import io

import pandas as pd
import pytest

from codecurve.importing.readers.files import File
from importing.helpers import asked, csv_file, imported, json_lines, judged, planned, text_file, workbook

TEXTS = {
    "1": "Safety must come before cost.",
    "2": "The plant opened in 1971.",
    "3": "Jobs depend on the plant.",
    "4": "Nobody was hurt that day.",
    "5": "Prices will rise next year.",
}
CODES = ["Safety", "Wealth"]
CODED = {
    "ann": {"1": ["Safety", "Wealth"], "2": [], "3": ["Wealth"], "4": ["Safety"], "5": ["Wealth"]},
    "bo": {"1": ["Safety"], "2": [], "3": ["Wealth"], "4": ["Safety"], "5": ["Wealth"]},
}
EXPECTED = {
    (name, coder): " ".join(("+" if code in codes else "-") + code for code in CODES)
    for coder, own in CODED.items()
    for name, codes in own.items()
}
LONG = [["sentence", "coder", "text", "codes"]] + [
    [name, coder, TEXTS[name], ";".join(CODED[coder][name])] for name in TEXTS for coder in CODED
]


def marks(coder, name, yes=1, no=0):
    return [yes if code in CODED[coder][name] else no for code in CODES]


def own_sheet(coder, **spelling):
    return [["id", "text", *CODES]] + [[name, TEXTS[name], *marks(coder, name, **spelling)] for name in TEXTS]


def slots(coder, name):
    return [*CODED[coder][name], "", ""][:2]


def test_the_long_format_needs_no_mapping():
    study = imported(
        text_file(
            "long.csv",
            "document,sentence,round,coder,text,codes,year\n"
            "ed-01,1,10,ann,Safety first.,Wealth;Safety,2011\n"
            "ed-01,1,2,bo,Safety first.,Safety,2011\n"
            "ed-01,1,10,adjudicated,Safety first.,Safety,2011\n"
            "ed-01,007,2,ann,NA,,2011\n"
            "ed-90,1,,,Nobody has coded this yet.,,2016\n",
        )
    )
    assert study.sentences[["document", "name", "text"]].to_numpy().tolist() == [
        ["ed-01", "1", "Safety first."],
        ["ed-01", "007", "NA"],
        ["ed-90", "1", "Nobody has coded this yet."],
    ]
    assert study.readings["codes"].tolist() == ["Safety;Wealth", "Safety", ""]
    assert study.decisions[["sentence", "codes"]].to_numpy().tolist() == [[0, "Safety"]]
    assert (study.rounds, study.attributes["year"].tolist()) == (["2", "10"], ["2011", "2011", "2016"])


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("yes", "no"), (True, False), ("1.0", "0.0"), ("Y", "n")])
def test_a_file_per_coder_and_a_column_per_code(yes, no):
    study = imported(*(csv_file(f"round 3 {coder}.csv", own_sheet(coder, yes=yes, no=no)) for coder in CODED))
    assert (judged(study), study.rounds) == (EXPECTED, ["3"])


def test_a_sheet_per_coder_beside_a_sheet_of_instructions():
    notes = [["How to code"], ["Read each sentence twice."]]
    study, receipt = planned(workbook("coding.xlsx", about=notes, **{coder: own_sheet(coder) for coder in CODED}))
    assert judged(study) == EXPECTED
    assert any("Skipped" in note and "about" in note for note in receipt.notes)


@pytest.mark.parametrize("separator", [";", ", ", " | ", "\n"])
def test_a_column_per_coder_with_lists(separator):
    rows = [["id", "text", *CODED]] + [[n, TEXTS[n], *(separator.join(CODED[c][n]) for c in CODED)] for n in TEXTS]
    assert asked(csv_file("wide.csv", rows)) == ["blank"]
    assert judged(imported(csv_file("wide.csv", rows), blank="no")) == EXPECTED
    unread = {who: labels for who, labels in EXPECTED.items() if who[0] != "2"}
    assert judged(imported(csv_file("wide.csv", rows), blank="unread")) == unread


def test_numbered_slots_are_one_list():
    rows = [["id", "coder", "code1", "code2"]] + [[n, c, *slots(c, n)] for c in CODED for n in TEXTS]
    assert judged(imported(csv_file("slots.csv", rows), blank="no")) == EXPECTED


def test_a_row_per_code_with_its_value():
    rows = [[n, c, code, mark] for c in CODED for n in TEXTS for code, mark in zip(CODES, marks(c, n), strict=True)]
    assert judged(imported(csv_file("tidy.csv", [["id", "coder", "code", "value"], *rows]))) == EXPECTED


def test_a_column_per_coder_in_several_rounds():
    first, second = "id,ann,bo\n1,tax,tax\n2,work,tax\n", "id,ann,bo\n1,tax,work\n"
    study = imported(text_file("round 1.csv", first), text_file("round 2.csv", second))
    assert (study.rounds, len(study.readings), judged(study)["1", "bo"]) == (["1", "2"], 6, "-tax +work")


def test_numbered_slots_for_each_coder():
    header = ["id", "ann_code1", "ann_code2", "bo_code1", "bo_code2"]
    rows = [header] + [[n, *slots("ann", n), *slots("bo", n)] for n in TEXTS]
    assert judged(imported(csv_file("slots.csv", rows), blank="no")) == EXPECTED


@pytest.mark.parametrize("pattern", ["{coder}_{code}", "{code} - {coder}", "annotator.{coder}.{code}"])
def test_a_column_per_coder_and_code(pattern):
    header = ["id", *(pattern.format(coder=coder, code=code) for coder in CODED for code in CODES)]
    rows = [header] + [[name, *marks("ann", name), *marks("bo", name)] for name in TEXTS]
    assert judged(imported(csv_file("grid.csv", rows))) == EXPECTED


def test_headers_that_only_end_alike_are_not_coders():
    header = ["id", "video_name", "list_name", *(f"{coder}_{code}" for coder in CODED for code in CODES)]
    rows = [header] + [[n, f"video {n}", f"list {n}", *marks("ann", n), *marks("bo", n)] for n in TEXTS]
    assert judged(imported(csv_file("grid.csv", rows))) == EXPECTED


def test_texts_pair_up_though_another_program_changed_their_spaces_accents_and_quotes():
    rows = [["coder", "text", "codes"], ["ann", "It's a café.", "A"], ["bo", "It’s\xa0a  cafe\u0301.", "A"]]
    assert len(imported(csv_file("a.csv", rows)).sentences) == 1


def test_numbers_are_one_name_however_a_program_wrote_them():
    study = imported(text_file("a.csv", "id,coder,tone\n7,ann,2\n7.0,bo,2.0\n7e+00,cy,2e+00\n７,di,3\n"))
    assert (study.sentences["name"].tolist(), study.codes) == (["7"], ["tone: 2", "tone: 3"])


def test_names_that_look_alike_are_pointed_out():
    _, receipt = planned(text_file("a.csv", "sentence,coder,codes\n1,ann,Social order\n1,bo,social_order\n"))
    assert any("look alike" in note and "social_order" in note for note in receipt.notes)


def test_two_rows_of_headers():
    rows = [["", "", "ann", "", "bo", ""], ["id", "text", *CODES, *CODES]]
    rows += [[name, TEXTS[name], *marks("ann", name), *marks("bo", name)] for name in TEXTS]
    assert judged(imported(workbook("grid.xlsx", coding=rows))) == EXPECTED


def test_a_blank_beside_crosses_is_a_no_but_a_row_of_blanks_is_asked_about():
    files = [csv_file(f"{coder}.csv", own_sheet(coder, yes="x", no="")) for coder in CODED]
    assert asked(*files) == ["blank"]
    assert judged(imported(*files, blank="no")) == EXPECTED
    assert judged(imported(*files, blank="unread")) == {who: v for who, v in EXPECTED.items() if who[0] != "2"}


def test_a_single_unread_cell_is_missing_for_that_code_alone():
    file = text_file("marks.csv", "id,coder,A,B,C\n1,ann,1,,0\n1,bo,0,1,0\n2,ann,0,1,NA\n2,bo,1,0,1\n")
    assert asked(file) == ["blank"]
    assert judged(imported(file, blank="unread")) == {
        ("1", "ann"): "+A -C",
        ("1", "bo"): "-A +B -C",
        ("2", "ann"): "-A +B",
        ("2", "bo"): "+A -B +C",
    }
    assert judged(imported(file, blank="no"))["1", "ann"] == "+A -B -C"


def test_a_code_that_the_coders_always_agree_on_is_still_a_code():
    file = text_file("marks.csv", "id,coder,Never,A,Same\n1,ann,0,1,1\n1,bo,0,0,1\n2,ann,0,0,0\n2,bo,0,0,0\n")
    assert imported(file).codes == ["Never", "A", "Same"]


def test_codes_may_be_named_like_other_columns():
    rows = "id,Conflict,Consensus,Worker,comments\n1,1,0,0,\n2,0,1,1,\n3,0,0,1,\n4,1,1,0,\n"
    study = imported(text_file("ann final.csv", rows))
    assert (study.codes, study.coders["coder"].tolist()) == (["Conflict", "Consensus", "Worker"], ["ann final"])


def test_a_single_code_with_a_column_per_coder():
    study = imported(text_file("a.csv", "id,coder1,coder2,final\n1,1,0,0\n2,1,1,\n"))
    assert (judged(study)["1", "adjudicated"], judged(study)["2", "coder2"], len(study.decisions)) == (
        "-label",
        "+label",
        1,
    )


def test_a_category_per_variable():
    file = text_file(
        "vars.csv", "ID;Codeur;tone;topic;year\n1;6;1;work;2011\n1;9;-1;tax;2011\n2;6; ;tax;2012\n2;9;0;tax;2012\n"
    )
    study = imported(file)
    assert study.codebook[["code", "variable", "kind"]].to_numpy().tolist() == [
        *([f"tone: {value}", "tone", "one"] for value in (-1, 0, 1)),
        *([value, "topic", "one"] for value in ("tax", "work")),
    ]
    assert judged(study)["2", "6"] == "+tax -work"
    assert list(study.attributes) == ["year"]


def test_categories_that_two_variables_share_are_named_for_their_variable_in_every_import():
    header = "id,coder,tone,stance\n"
    first = imported(text_file("a.csv", header + "1,ann,good,other\n1,bo,other,for\n"))
    second = imported(text_file("b.csv", header + "2,ann,good,against\n2,bo,bad,for\n"), into=first)
    assert sorted(second.codes) == [
        *("stance: against", "stance: for", "stance: other"),
        *("tone: bad", "tone: good", "tone: other"),
    ]


def test_bare_ratings_have_no_header():
    study = imported(text_file("bare.csv", "1,1,NA\n1,1,1\n2,,2\n"))
    assert (len(study.sentences), len(study.coders), len(study.readings)) == (3, 3, 7)
    assert study.codes == ["label: 1", "label: 2"]


def test_a_final_label_where_the_coders_differed_leaves_the_rest_agreed():
    rows = "id,coder1,coder2,final\n1,pos,pos,\n2,pos,neg,neg\n3,neg,pos,\n"
    study = imported(text_file("final.csv", rows))
    assert study.decisions[["sentence", "codes"]].to_numpy().tolist() == [[1, "neg"]]


def test_a_blank_agreed_list_is_asked_about_only_where_the_coders_differ():
    header = "id,coder1,coder2,agreed\n1,A;B,A;B,\n2,A,B,A;B\n"
    assert imported(text_file("a.csv", header)).decisions["sentence"].tolist() == [1]
    file = text_file("a.csv", header + "3,A,B,\n")
    assert asked(file) == ["blank_agreed"]
    assert ("3", "adjudicated") not in judged(imported(file, blank_agreed="open"))
    assert judged(imported(file, blank_agreed="no"))["3", "adjudicated"] == "-A -B"


def test_the_agreed_label_in_its_own_file():
    files = [csv_file(f"{coder}.csv", own_sheet(coder)) for coder in CODED]
    final = csv_file("final.csv", [["id", *CODES], ["1", 1, 0]])
    assert judged(imported(*files, final)) == EXPECTED | {("1", "adjudicated"): "+Safety -Wealth"}


@pytest.mark.parametrize("together", [True, False])
def test_text_in_its_own_file_joined_on_two_columns(together):
    codes = text_file("codes.csv", "doc_id,sent_id,coder,codes\nb,1,ann,A\na,2,ann,\n")
    texts = text_file("texts.csv", "doc_id,sent_id,text\na,1,First of a.\na,2,Second of a.\nb,1,First of b.\n")
    study = imported(codes, texts) if together else imported(texts, into=imported(codes))
    assert judged(study, "text") == {("First of b.", "ann"): "+A", ("Second of a.", "ann"): "-A"}
    assert len(study.sentences) == 3


def test_codes_that_name_no_document_find_their_sentences():
    texts = text_file("texts.csv", "document,sentence,text\na,a1,First of a.\nb,b1,First of b.\n")
    study = imported(text_file("codes.csv", "sentence,coder,codes\nb1,ann,A\n"), into=imported(texts))
    assert (judged(study, "text"), len(study.sentences)) == ({("First of b.", "ann"): "+A"}, 2)


def test_repeated_text_is_never_merged():
    rows = "coder,text,codes\nann,Yes.,A\nbo,Yes.,A\nann,Why?,\nann,Yes.,B\nbo,Yes.,A\nadjudicated,Yes.,B\n"
    study = imported(text_file("no ids.csv", rows))
    assert study.sentences["text"].tolist() == ["Yes.", "Why?", "Yes."]
    assert judged(study)["s3", "adjudicated"] == "-A +B"


def test_ids_that_slip_give_way_to_the_text():
    def sheet(last):
        rows = [[f"r{i}", 0, f"Review number {i} says this.", i % 2, 0] for i in range(50)]
        return [["reviewId", "sentenceId", "sentence", *CODES], *rows, ["r0", 0, "It also says that.", last, 1]]

    study = imported(csv_file("ann.csv", sheet(0)), csv_file("bo.csv", sheet(1)))
    assert (len(study.sentences), len(study.readings), study.document.max()) == (51, 102, 49)


def test_language_models_are_taken_for_machines():
    study = imported(text_file("a.csv", "id,coder1,coder2,gpt-4o\n1,pos,pos,neg\n2,neg,pos,neg\n"))
    assert study.coders_of_kind("machine") == ["gpt-4o"]


def test_a_mapping_overrules_the_guess_and_renames():
    file = text_file("odd.csv", "nr,wie,wat\n1,A.,veilig\n1,ann2,rijk\n1,AI,rijk\n")
    names = {"rename_coders": {"A.": "ann"}, "rename_codes": {"veilig": "Safety", "rijk": "Wealth"}}
    study = imported(file, sentence="nr", coder="wie", lists=["wat"], machines=["AI"], **names)
    assert judged(study) == {("1", "ann"): "+Safety -Wealth", ("1", "ann2"): "-Safety +Wealth"}


def _frame_file(name, write):
    data = io.BytesIO()
    write(pd.DataFrame(LONG[1:], columns=LONG[0]).astype({"sentence": int}), data)
    return File(name, data.getvalue())


SAVED_AS = {
    "semicolons": lambda: csv_file("a.csv", LONG, delimiter=";"),
    "tabs": lambda: csv_file("a.tsv", LONG, delimiter="\t", lineterminator="\n"),
    "bars": lambda: csv_file("a.csv", LONG, delimiter="|"),
    "old Mac line ends": lambda: csv_file("a.csv", LONG, lineterminator="\r"),
    "a byte-order mark": lambda: csv_file("a.csv", LONG, "utf-8-sig"),
    "Excel's Unicode text": lambda: csv_file("a.txt", LONG, "utf-16", delimiter="\t"),
    "a title": lambda: csv_file("a.csv", [["Coding, spring term"], ["Saved", "2024-05-01"], [], *LONG]),
    "empty rows": lambda: csv_file("a.csv", [[], *LONG[:3], [], ["", "", "", ""], *LONG[3:], []]),
    "the header again": lambda: csv_file("a.csv", [*LONG[:3], LONG[0], *LONG[3:]]),
    "stray spaces": lambda: csv_file("a.csv", [[f" {cell}\xa0" for cell in row] for row in LONG]),
    "capital headers": lambda: csv_file("a.csv", [[cell.upper() for cell in LONG[0]], *LONG[1:]]),
    "other capitals": lambda: csv_file("a.csv", [*LONG[:-1], ["5", "BO", TEXTS["5"], "wealth "]]),
    "xlsx": lambda: workbook("a.xlsx", coding=[["Title"], [], LONG[0], *([int(n), *rest] for n, *rest in LONG[1:])]),
    "ods": lambda: _frame_file("a.ods", lambda frame, data: frame.to_excel(data, index=False, engine="odf")),
    "Parquet": lambda: _frame_file("a.parquet", lambda frame, data: frame.to_parquet(data)),
    "JSON Lines": lambda: json_lines(
        "a.jsonl",
        [{"sentence": int(n), "coder": c, "text": TEXTS[n], "codes": CODED[c][n]} for n in TEXTS for c in CODED],
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_however_it_was_saved(way):
    study = imported(SAVED_AS[way]())
    assert (judged(study), study.sentences["text"].tolist()) == (EXPECTED, list(TEXTS.values()))


@pytest.mark.parametrize(
    ("encoding", "language", "text", "code"),
    [
        ("cp1252", "fr", "La sécurité doit passer avant le coût, c’est sûr.", "Sécurité"),
        ("cp932", "ja", "原子力発電所の安全性を最優先すべきだ。", "安全"),
        ("utf-16", "zh", "我们认为核电站的安全必须放在第一位。", "安全"),
    ],
)
def test_other_encodings_and_languages(encoding, language, text, code):
    study = imported(csv_file("a.csv", [["coder", "text", "codes"], ["ann", text, code]], encoding), language=None)
    assert (study.sentences["text"].tolist(), study.codes, study.settings.language) == ([text], [code], language)


def test_the_receipt_says_what_was_read():
    rows = [["Title"], [*LONG[0], "minutes"], *([*row, i] for i, row in enumerate(LONG[1:]))]
    _, receipt = planned(csv_file("a.csv", rows))
    assert receipt.summary == "2 coders (ann, bo), 2 codes, 5 sentences, 5 read by both"
    assert receipt.sources == ["a.csv: 10 rows. Skipped 1 row above the table."]
    assert any('differ in "minutes" (5 sentences)' in note for note in receipt.notes)
    assert receipt.preview.iloc[2].tolist() == ["2", "ann", "(no code)", TEXTS["2"]]
