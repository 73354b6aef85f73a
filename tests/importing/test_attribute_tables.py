"""A table with a row for each document, added to a study that has those documents."""

import pytest

from codecurve import importing
from codecurve.basics.errors import CodecurveError
from codecurve.importing.readers.contents import open_files
from codecurve.study.history import last_import, take_back
from codecurve.study.library import Library
from importing.helpers import asked, csv_file, imported, planned, text_file, workbook


def coded(*documents, text=True):
    """Two sentences for each document."""
    rows = [[d, s, "ann", f"This is part {s} of {d}." * text, "Safety"] for d in documents for s in (1, 2)]
    return csv_file("coded.csv", [["document", "sentence", "coder", "text", "codes"], *rows])


def table(*lines, name="table.csv"):
    return text_file(name, "\n".join(lines) + "\n")


def by_document(study, attribute):
    return study.attributes[attribute].groupby(study.sentences["document"]).agg("|".join).to_dict()


@pytest.fixture(scope="module")
def study():
    return imported(coded("a", "b", "c"))


@pytest.fixture(scope="module")
def lone():
    return imported(table("sentence,coder,codes", "1,ann,Safety", "2,ann,", "3,ann,Safety"))


FACTS = (
    "document,headline,year,outlet,date,left,paywall,score",
    "a,The plant is to close,2011,The Daily Post,28/11/2011,1,yes,0.33",
    "b,Prices rise once more,2012,The Evening Star,01/02/2012,0,no,NA",
    "z,Nobody has coded this,2013,The Daily Post,03/04/2013,1,no,0.5",
)


@pytest.mark.parametrize("text", [True, False])
def test_every_sentence_gets_its_documents_values_and_nothing_else_changes(text):
    before = imported(coded("a", "b", "c", text=text))
    after, receipt = planned(table(*FACTS), into=before)
    assert receipt.open == []
    assert after.sentences.equals(before.sentences) and after.readings.equals(before.readings)
    assert (after.codes, after.coders["coder"].tolist()) == (["Safety"], ["ann"])
    assert list(after.attributes) == FACTS[0].split(",")[1:]
    assert by_document(after, "left") == {"a": "1|1", "b": "0|0", "c": "|"}
    assert after.attributes.loc[2, ["date", "score"]].tolist() == ["2012-02-01", ""]
    assert receipt.summary == "7 attributes of 2 documents"
    assert 'Skipped: 1 row matches no document in table.csv: "z" (row 4).' in receipt.lines
    assert "1 of the study's 3 documents got no values from table.csv: c." in receipt.lines


def test_it_is_one_change_that_is_stored_and_can_be_taken_back(tmp_path):
    library = Library(tmp_path)
    for file in coded("a", "b"), table(*FACTS):
        importing.add(library, "s", open_files([file]), {}, "en")
    assert importing.add(library, "s", open_files([table(*FACTS)]), {}, None).changes_nothing
    stored = library.open("s")
    assert by_document(stored, "year") == {"a": "2011|2011", "b": "2012|2012"}
    undone = take_back(stored, last_import(stored))
    assert (undone.attribute_types, len(undone.ids)) == ({}, 4)


@pytest.mark.parametrize("key", ["doc_id", "ID", "File name", "article", "piece"])
def test_the_key_may_have_any_name_and_place(study, key):
    after = imported(table(f"year,left,{key}", "2012,0,b", "2011,1,a"), into=study)
    assert by_document(after, "year") == {"a": "2011|2011", "b": "2012|2012", "c": "|"}
    assert list(after.attributes) == ["year", "left"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Ed 1", "ED1"), ("12", "12.0"), ("12.0", "12"), ("007", "7"), ("a", "A.txt"), ("a.txt", "a"), ("É", "é")],
)
def test_names_match_whatever_their_spelling(ours, theirs):
    after = imported(table("file,year", f"{theirs},2011"), into=imported(coded(ours, "other")))
    assert by_document(after, "year") == {ours: "2011|2011", "other": "|"}


def test_a_name_that_fits_two_documents_goes_to_neither_unless_it_is_exact():
    before = imported(coded("a.txt", "a.pdf", "b", "B", "1.1", "1 12"))
    after, receipt = planned(table("file,year", "a,2011", "B,2012", "1.10,2013", "11 2,2014"), into=before)
    assert after.sentences["document"][after.attributes["year"] != ""].tolist() == ["B", "B"]
    assert 'Skipped: 1 row matches several documents equally well in table.csv: "a" (row 2).' in receipt.lines


def test_the_table_may_come_with_the_documents():
    texts = [text_file(f"{name}.txt", f"Title of {name} here\n\nIt opens. It ends.") for name in "ab"]
    facts = table("file,title,left", "a.txt,Title of a here,1", "b.txt,Title of b here,0")
    for after in imported(*texts, facts), imported(facts, into=imported(*texts)):
        assert by_document(after, "left") == {"a": "1|1|1", "b": "0|0|0"}
    assert by_document(imported(coded("a", "b"), facts), "left") == {"a": "1|1", "b": "0|0"}


def test_a_workbook_with_row_numbers_and_a_description_is_no_codebook(study):
    rows = [["document", "id", "name", "description", "year"], ["b", 1, "B", "About b", 2012], ["a", 2, "A", "", 2011]]
    before = imported(table("document,sentence,coder,codes", "a,x,ann,Safety", "b,x,ann,"))
    assert by_document(imported(workbook("t.xlsx", t=rows), into=before), "year") == {"a": "2011", "b": "2012"}


def test_repeated_rows_must_agree(study):
    after = imported(table("document,year,left", "a,2011,", "a,2011.0,1"), into=study)
    assert after.attributes.loc[0].tolist() == ["2011", "1"]
    with pytest.raises(CodecurveError, match=r'rows 2 and 4 .* "a", but "year" is "2011" in one and "2013"'):
        planned(table("document,year", "a,2011", "b,2012", "A,2013"), into=study)


def test_later_values_replace_only_when_told_to_and_a_blank_never_does(study):
    before = imported(table("document,year", "a,2011", "b,2012"), into=study)
    later = table("document,Year", "a,2015", "b,", "c,2013")
    kept, receipt = planned(later, into=before)
    assert by_document(kept, "year") == {"a": "2011|2011", "b": "2012|2012", "c": "2013|2013"}
    assert receipt.conflicts.to_numpy().tolist() == [["a", "year", "2011", "2015"]]
    assert [(question.field, question.required) for question in receipt.open] == [("conflicts", False)]
    assert "The study's own values are kept, so nothing changes." in planned(later, into=kept)[1].lines
    replaced = imported(later, into=kept, conflicts="replace")
    assert by_document(replaced, "year") == {"a": "2015|2015", "b": "2012|2012", "c": "2013|2013"}


def test_a_table_that_matches_nothing_is_refused(study, lone):
    with pytest.raises(CodecurveError, match=r'No row .* "document" has "z", where the study has "a", "b" and "c"'):
        planned(table(FACTS[0], FACTS[3]), into=study)
    with pytest.raises(CodecurveError, match="names no documents"):
        planned(table("document,year,left", "a,2011,1"), into=lone)


def test_two_keys_that_contradict_each_other_are_not_chosen_between(study):
    file = table("first,second,year", "a,b,2011", "b,a,2012")
    with pytest.raises(CodecurveError, match="no one column"):
        planned(file, into=study)
    assert by_document(imported(file, into=study, columns={"second": "document"}), "year")["a"] == "2012|2012"


def test_sentences_with_no_documents_are_matched_by_id(lone):
    after = imported(
        table("id,title,year,left,urban", "3.0,A long title here,2013,1,0", "9,And one more,2019,0,1"), into=lone
    )
    assert after.sentences.equals(lone.sentences) and after.codes == ["Safety"]
    assert after.attributes["left"].tolist() == ["", "", "1"]


def test_documents_numbers_are_not_silently_taken_for_sentences(lone):
    assert asked(table("document,year", "1,2011", "2,2012"), into=lone) == ["sheets"]


def test_uncoded_headlines_with_no_id_are_still_new_sentences(study):
    after = imported(table("headline,year", "The plant is to close,2011", "Prices rise once more,2012"), into=study)
    assert after.sentences["text"].tolist()[-2:] == ["The plant is to close", "Prices rise once more"]


def test_texts_still_join_their_sentences(lone):
    after = imported(table("id,post,year", "1,It is safe now.,2011", "4,This one is new.,2012"), into=lone)
    assert after.sentences["text"].tolist() == ["It is safe now.", "", "", "This one is new."]
    assert asked(table("id,headline", "1,It is safe now.", "2,It costs too much."), into=lone) == ["sheets"]


def test_numbers_that_name_both_documents_and_sentences_are_asked_about():
    before = imported(table("document,sentence,coder,codes", "1,1,ann,A", "1,2,ann,", "2,3,ann,A"))
    file = table("id,year", "1,2011", "2,2012")
    assert asked(file, into=before) == ["sheets"]
    for role, years in ("attributes", ["2011", "2011", "2012"]), ("coding", ["2011", "2012", ""]):
        assert imported(file, into=before, sheets={"table.csv": {"role": role}}).attributes["year"].tolist() == years
    by_sentence = imported(table("id,year", "1,2011", "2,2012", "3,2013"), into=before)
    assert by_sentence.attributes["year"].tolist() == ["2011", "2012", "2013"]


@pytest.mark.parametrize(
    "files",
    [
        [table("document,coder,year,Hope", "a,bo,2011,1", "b,bo,2012,0")],
        [table("document,year,Safety,Hope", "a,2011,1,0", "b,2012,0,1", name="bo.csv")],
        [table("document,year,Fear,Hope", "a,2011,1,0", "b,2012,0,1", name="ann.csv")],
        [table("document,year,coder1,coder2", "a,2011,1,1", "b,2012,0,0")],
        [table("document,sentence,year,Fear,Hope", "a,1,2011,1,0", "b,1,2012,0,1")],
        [table("document,year,Fear,Hope", "a,2011,1,0", "b,2012,0,1", name=f"{name}.csv") for name in ("bo", "cy")],
    ],
)
def test_coding_is_read_as_if_it_were_said_to_be_coding(study, files):
    guessed = planned(*files, into=study)[1]
    said = planned(*files, into=study, sheets={file.name: {"role": "coding"} for file in files})[1]
    assert guessed.readings > 0 and guessed.lines == said.lines


def test_nothing_but_marks_may_be_either(study):
    file = table("document,left,urban", "a,1,0", "b,0,0", "c,1,1")
    assert asked(file, into=study) == ["sheets"]
    assert list(imported(file, into=study, sheets={"table.csv": {"role": "attributes"}}).attributes) == [
        "left",
        "urban",
    ]
    assert planned(file, into=study, sheets={"table.csv": {"role": "coding"}})[1].readings > 0


def test_documents_can_be_marked_as_drawn_at_random(study):
    after = imported(table("document,random", "a,yes", "b,"), into=study)
    assert after.sentences["random"].tolist() == [True, True, False, False, False, False]


def test_a_column_with_thirds_is_passed_over_as_a_coder_only_if_it_is_the_average():
    def ratings(*header, last):
        rows = [[i, 1 + i % 3, 1 + i % 3, 1 + i % 3 + (i % 9 == 0), last(i)] for i in range(36)]
        return csv_file("a.csv", [["id", *header], *rows])

    def own(i):
        return 1.33 if i == 3 else 1 + i % 3

    assert len(planned(ratings("rater1", "rater2", "rater3", "rater4", last=own))[1].coders) == 4
    assert [q.about for q in planned(ratings("ann", "bo", "cy", "di", last=own), coders="headers")[1].unanswered] == [
        "di"
    ]
    mean = ratings("ann", "bo", "cy", "overall", last=lambda i: round(1 + i % 3 + (i % 9 == 0) / 3, 2))
    study, receipt = planned(mean, coders="headers")
    assert study.attribute_types == {"overall": "number"} and "overall" not in [q.about for q in receipt.open]


def test_a_table_that_covers_every_document_says_so():
    receipt = planned(table(*FACTS), into=imported(coded("a", "b")))[1]
    assert "Every document of the study got values from table.csv." in receipt.lines
