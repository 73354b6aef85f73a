"""Dates, the order of categories, and a codebook that comes with the coding."""

from datetime import datetime

import krippendorff
import pytest
from sklearn.metrics import cohen_kappa_score

from codecurve.analyses.agreement import Agreement
from codecurve.analyses.prevalence import Prevalence
from codecurve.study.editing import rename_code, revise_codebook
from importing.helpers import asked, csv_file, imported, judged, planned, text_file, workbook


def dated(name, *dates, file=csv_file):
    rows = [
        ["document", "sentence", "coder", "codes", "date"],
        *([name, i, "ann", "A", d] for i, d in enumerate(dates)),
    ]
    return csv_file(f"{name}.csv", rows) if file is csv_file else workbook(f"{name}.xlsx", Sheet=rows)


def dates_of(study):
    return study.attributes["date"].tolist()


def test_each_file_shows_the_order_of_its_own_dates():
    study = imported(dated("uk", "28/11/2022", "05/12/2022"), dated("us", "11/28/2022 2:05 PM", "05/12/2022"))
    assert dates_of(study) == ["2022-11-28", "2022-12-05", "2022-11-28 14:05", "2022-05-12"]
    assert dates_of(imported(dated("a", "28/11/2022"), dated("b", "05/12/2022"))) == ["2022-11-28", "2022-12-05"]
    assert asked(dated("uk", "28/11/2022"), dated("us", "11/28/2022"), dated("b", "05/12/2022")) == ["dates"]


def test_a_date_that_reads_two_ways_is_asked_about_once():
    file = dated("a", "01/01/2024", "01/02/2024")
    (question,) = planned(file)[1].unanswered
    assert 'a.csv, row 3 has "01/02/2024" under "date"' in question.text
    assert "1 February 2024" in question.options["day-first"]
    assert dates_of(imported(file, dates="day-first")) == ["2024-01-01", "2024-02-01"]
    assert dates_of(imported(file, dates="text"))[1] == "01/02/2024"
    study = imported(file, dates="month-first")
    assert dates_of(study) == ["2024-01-01", "2024-01-02"]
    again = planned(file, into=study)[1]
    assert again.changes_nothing and not again.unanswered
    assert dates_of(imported(file, into=study, dates="day-first", conflicts="replace"))[1] == "2024-02-01"
    assert dates_of(imported(file, into=imported(file, dates="text"), dates="day-first"))[1] == "2024-02-01"


def test_one_date_in_two_imports_is_one_group():
    study = imported(dated("a", datetime(2022, 11, 28), datetime(2022, 11, 28, 9, 30), file=workbook))
    study = imported(dated("b", "28/11/2022", "02/02/2022"), into=study)
    table = Prevalence(by="date").run(study, None).table.query("code == 'A'")
    assert table[["date", "sentences"]].to_numpy().tolist() == [["2022-02-02", 1], ["2022-11-28", 3]]


def ratings(pairs, start=0):
    rows = [
        [start + i, coder, value]
        for i, pair in enumerate(pairs)
        for coder, value in zip(("ann", "bo"), pair, strict=True)
    ]
    return csv_file(f"from-{start}.csv", [["id", "coder", "level"], *rows])


def scale(*codes):
    return csv_file("book.csv", [["code", "variable", "kind"], *([code, "level", "ordered"] for code in codes)])


def ordinal_alpha(study):
    return Agreement().run(study, None).table.set_index("code").at["(level)", "alpha"]


def by_the_package(pairs, order):
    ranks = [[order.index(value) for value in own] for own in zip(*pairs, strict=True)]
    return pytest.approx(krippendorff.alpha(ranks, level_of_measurement="ordinal"))


WORDS = [("low", "low"), ("low", "medium"), ("medium", "high"), ("high", "high"), ("medium", "medium")] * 3


def test_a_late_category_takes_its_place():
    first, second = [(1, 1), (2, 1), (4, 5), (5, 5), (2, 4)] * 2, [(3, 3), (3, 4), (2, 3), (5, 5)]
    study = imported(scale(*(f"level: {n}" for n in (5, 4, 2, 1))), ratings(first))
    study = imported(ratings(second, 100), into=study)
    assert study.codes == [f"level: {n}" for n in (5, 4, 3, 2, 1)]
    assert ordinal_alpha(study) == by_the_package(first + second, [1, 2, 3, 4, 5])
    assert imported(scale("low", "high"), ratings(WORDS)).codes == ["low", "medium", "high"]
    assert asked(ratings([("low", "lukewarm")] * 2, 100), into=imported(scale("low", "high"), ratings(WORDS))) == [
        "order"
    ]


def test_a_doubtful_order_is_asked_about():
    files = scale("high", "low", "medium"), ratings(WORDS)
    (question,) = planned(*files)[1].unanswered
    assert "high < low < medium" in question.text and "low < medium < high" in question.options["usual"]
    assert ordinal_alpha(imported(*files, order="usual")) == by_the_package(WORDS, ["low", "medium", "high"])
    assert ordinal_alpha(imported(*files, order="listed")) == by_the_package(WORDS, ["high", "low", "medium"])
    assert set(imported(*files, order="none").codebook["kind"]) == {"one"}
    assert list(planned(scale("hoch", "mittel", "tief"))[1].unanswered[0].options) == ["listed", "none"]
    assert asked(scale("1", "10", "2")) == ["order"]


@pytest.mark.parametrize(
    "codes", [("high", "medium", "low"), ("negative", "neutral", "positive"), ("0", "1", "2", "NA")]
)
def test_an_order_that_the_names_bear_out_is_not(codes):
    assert imported(scale(*codes)).codes == list(codes)


def test_a_sheet_with_one_variable_orders_it():
    study = imported(
        text_file("a.csv", "code,variable,kind\nhigh,level,one\nlow,level,one\nX,other,any\nmedium,level,one")
    )
    assert imported(scale("low", "medium", "high"), into=study).codes == ["low", "medium", "X", "high"]


MARKS = {"ann": "1101001010", "bo": "1001001110"}


def coded(round, *codes, only=MARKS, **definitions):
    """A workbook per coder, with a sheet that defines the codes if any definition is given."""
    book = {"Codebook": [["Code", "Definition"], *([code, definitions.get(code, "")] for code in codes)]}
    return [
        workbook(
            f"{coder} round {round}.xlsx",
            Coding=[
                ["ID", "Text", *codes],
                *(
                    [100 * round + i, f"Text {round} {i}.", *(int(MARKS[coder][i - n]) for n in range(len(codes)))]
                    for i in range(10)
                ),
            ],
            **(book if definitions else {}),
        )
        for coder in only
    ]


@pytest.fixture(scope="module")
def round_1():
    return imported(*coded(1, "Safety", "Wealth", Safety="Harm.", Wealth="Money."))


def kappa(study, code):
    return Agreement().run(study, None).table.set_index("code").loc[code, ["sentences", "kappa"]].tolist()


def test_a_code_that_a_codebook_brings_is_asked_about(round_1):
    files = coded(2, "Safety", "Wealth", "Freedom", Freedom="Choice.")
    assert asked(*files, into=round_1) == ["new_codes"]
    study = imported(*files, into=round_1, new_codes="new")
    assert kappa(study, "Freedom") == [10, pytest.approx(cohen_kappa_score(*map(list, MARKS.values())))]
    assert study.codebook["first_round"].tolist() == ["", "", "2"]
    assert study.codebook["definition"].tolist() == ["Harm.", "Money.", "Choice."]
    assert kappa(imported(*files, into=round_1, new_codes="looked-for"), "Freedom")[0] == 20


def test_so_is_one_in_a_codebook_on_its_own(round_1):
    book = text_file("book.csv", "code,definition\nFreedom,Choice.")
    assert asked(book, into=round_1) == ["new_codes"]
    study = imported(book, into=round_1, new_codes="new")
    assert judged(study) == judged(round_1)
    assert kappa(imported(*coded(1, "Safety", "Wealth", "Freedom"), into=study), "Freedom")[0] == 10


def test_wording_is_not_replaced_unasked_nor_erased(round_1):
    def wording(*files, into, **answers):
        return imported(*files, into=into, **answers).codebook["definition"].tolist()

    revision = text_file("book.csv", "code,definition\nSafety,Bodily harm.\nWealth,")
    revised, stale = imported(revision, into=round_1), coded(2, "Safety", "Wealth", Safety="Harm.")
    assert revised.codebook["definition"].tolist() == ["Bodily harm.", "Money."]
    assert asked(*stale, into=revised) == ["definitions"]
    assert wording(*stale, into=revised, definitions="keep") == ["Bodily harm.", "Money."]
    assert wording(*stale, into=revised, definitions="replace") == ["Harm.", "Money."]
    edited = revise_codebook(round_1, round_1.codebook.assign(definition=["Any harm.", "Money."]))
    assert asked(revision, into=edited) == ["definitions"]


def test_two_spellings_with_no_reader_in_common_merge_into_one_code():
    ann = imported(*coded(1, "Safety", "Wealth", "Nature", only=["ann"]))
    apart = imported(*coded(1, "Saftee", "Wealth", "Nature", only=["bo"]), into=ann, new_codes="new")
    merged = rename_code(apart, "Saftee", "Safety")
    assert judged(merged) == judged(imported(*coded(1, "Safety", "Wealth", "Nature")))
    assert kappa(merged, "Safety") == [10, pytest.approx(cohen_kappa_score(*map(list, MARKS.values())))]
    later = imported(*coded(2, "Saftee", "Wealth", "Nature"), into=merged)
    assert kappa(later, "Safety")[0] == 20
