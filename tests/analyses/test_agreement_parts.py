"""Agreement by document and by attribute, and without the sentences that were chosen."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import codecurve
from builders import study_of
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.overview import Overview
from codecurve.analyses.reliability_first import CHECK, REVISE, to_settle
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.charts import results as charts
from codecurve.coding.samples import for_reliability
from codecurve.experiments.runner import Runner
from codecurve.outputs.earlier import reason_to_keep
from codecurve.reporting import report_html
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels
from codecurve.ui.adjudicating import Filters
from coding.labs import drawn
from importing.helpers import imported, text_file
from nans import assert_same

VIEWS = ["", "round", "pair", "coder", "document", "year"]
chance = np.random.default_rng(0)
YEAR = 2001 + np.arange(600) // 200
ANN = chance.random(600) < 0.4
BO = ANN ^ (chance.random(600) < np.where(YEAR == 2002, 0.4, 0.05))


@cache
def lab(attribute="year"):
    rows = [
        f"d{i // 20},{i},Text {i}.,{YEAR[i]},{coder},{'x' * yes}\n"
        for coder, said in (("ann", ANN), ("bo", BO))
        for i, yes in enumerate(said.tolist())
    ]
    return imported(text_file("lab.csv", f"document,sentence,text,{attribute},coder,codes\n" + "".join(rows)))


@pytest.mark.parametrize("kind", ["any", "one", "ordered"])
def test_a_documents_row_is_what_that_document_alone_would_give(kind):
    rng, book = np.random.default_rng(1), {"code": list("pqr"), "kind": [kind] * 3}
    teams = {"d1": "ab", "d2": "abc", "d3": "bc"}
    rows = [
        (document, sentence, "", coder, rng.choice(list("pqr")))
        for document, team in teams.items()
        for sentence in range(12)
        for coder in team[: 1 if sentence == 5 else None]
    ]
    found = codecurve.agreement(study_of(rows, codebook=book), by="document")
    for document, own in found.groupby("document"):
        alone = codecurve.agreement(study_of([row for row in rows if row[0] == document], codebook=book))
        columns = [column for column in own if column != "document"]
        # One document gives no interval, three coders no kappa, and a code that nobody applied no coefficient.
        undefined = ["low", "high", "kappa", *(["alpha", "estimate"] if kind == "any" else [])]
        assert own["alpha"].notna().any()
        assert_same(
            own[columns].reset_index(drop=True), alone[columns], undefined, check_dtype=False, check_exact=False
        )


def test_the_most_disputed_document_leads_and_a_lone_sentence_has_no_coefficient():
    ranked = codecurve.agreement(lab(), by="document", table="documents")
    differ = (ANN != BO).reshape(30, 20).sum(1)
    assert ranked["disagreements"].tolist() == sorted(differ, reverse=True)
    assert f"in document d{differ.argmax()}: {differ.max()} disagreements" in ranked.attrs["headline"]

    lone = study_of(
        [("", "s1", "", "a", "x"), ("", "s1", "", "b", "x"), ("", "s2", "", "a", "x"), ("", "s2", "", "b", "")]
    )
    found = codecurve.agreement(lone, by="document")
    assert found["estimate"].isna().all()
    assert "on sentence s2: 1 disagreement" in found.attrs["headline"]


@pytest.mark.parametrize(
    ("header", "by", "column"),
    [
        ("year", "YEAR", "year"),
        ("attribute: coder", "attribute: coder", "by coder"),
        ("attribute: Round", "Round", "Round"),
    ],
)
def test_an_attribute_whatever_it_is_called(header, by, column):
    result = Agreement(by=by).run(lab(header), Runner())
    found = result.table.query("code == 'x'").set_index(column)["kappa"]
    assert found.to_dict() == pytest.approx(
        {str(y): cohen_kappa_score(ANN[y == YEAR], BO[y == YEAR]) for y in set(YEAR)}
    )
    assert " is 2002: kappa" in result.headline
    assert set(charts.agreement(result, 0.667).data["value"]) == {"2001", "2002", "2003"}


def test_our_own_words_come_first_and_an_unknown_one_is_refused():
    study = lab("attribute: coder")
    assert "missed" in codecurve.agreement(study, by="coder")
    assert "document" in codecurve.agreement(study, by="Document")
    with pytest.raises(CodecurveError, match='no attribute "outlet"'):
        codecurve.agreement(study, by="outlet")


def test_the_queue_narrows_to_a_cell():
    def questions(**part):
        return len(Filters((), (), None, None, (), False, **part).apply(lab())[1].sentence)

    assert questions(document="d12") == (ANN != BO)[240:260].sum()
    assert questions(attribute="year", value="2002") == (ANN != BO)[YEAR == 2002].sum()


def read(study, agreeing):
    """The last batch comes back, with the coders alike or at odds on every sentence."""
    batch = batches(study)[-1]
    dealt = batch.dealt
    table = study.sentences.take(dealt["sentence"])[["document", "name"]].rename(columns={"name": "sentence"})
    yes = (dealt["sentence"] % 2 == 0) ^ ((dealt["coder"] == "bo") & (not agreeing))
    table = table.assign(round=batch.round, coder=dealt["coder"].to_numpy(), codes=np.where(yes, "x", ""))
    return imported(text_file("back.csv", table.to_csv(index=False)), into=study)


@pytest.fixture(scope="module")
def hunted():
    rows = [f"d{i // 5},{i},Sentence {i}{' on tax' * (i % 5 == 0)}.,{2001 + i // 50}\n" for i in range(100)]
    study = imported(
        text_file("book.csv", "code,definition\nx,Tax.\n"),
        text_file("texts.csv", "document,sentence,text,year\n" + "".join(rows)),
    )
    return read(drawn(study, sentences=10, matching="tax"), agreeing=False)


@pytest.fixture(scope="module")
def sampled(hunted):
    return read(drawn(hunted, sentences=30, twice=30), agreeing=True)


@pytest.mark.parametrize("by", VIEWS)
def test_chosen_sentences_stand_apart(by, hunted, sampled, tmp_path):
    result = Agreement(by=by).run(sampled, Runner())
    own, apart = (table.query("code == 'x'") for table in (result.table, result.tables["chosen"]))
    readings = 2 if by == "coder" else 1
    put_back = 0 if by else int((for_reliability(hand_labels(sampled)) & hand_labels(sampled).chosen).sum())
    assert (own["sentences"].sum(), apart["sentences"].sum()) == (30 * readings + put_back, 10 * readings)
    assert own["missed" if by == "coder" else "disagreements"].sum() == put_back < 7  # the draw took a third
    assert "In round 1, two coders read only chosen sentences." in result.notes
    for table in result.table, *result.tables.values():
        table.to_csv(path := tmp_path / "earlier.csv", index=False)
        assert reason_to_keep(path, None) == ""

    alone = Agreement(by=by).run(hunted, Runner())
    assert "no reliability to publish" in alone.headline
    assert not alone.table["sentences"].any()
    undefined = ["kappa", "alpha", "estimate", "low", "high"] if by == "document" else ["weighted_kappa"]
    assert_same(alone.tables["chosen"], result.tables["chosen"], undefined)


def no_fitting(experiment, coded):
    raise NotEnoughData("Only reliability is asked for.")


def test_what_rests_on_reliability_leaves_them_out_and_the_queue_does_not(hunted, sampled):
    reliability = Agreement().run(sampled, no_fitting).table["estimate"][0]
    assert Overview().run(sampled, no_fitting).table["reliability"].tolist() == [reliability]
    assert Overview().run(hunted, no_fitting).table["next_step"].tolist() == [CHECK]
    assert to_settle(hand_labels(hunted), ["x"])[REVISE] == []
    assert hand_labels(sampled).open.sum() == 10
    report = report_html(hunted, Overview(), no_fitting)
    assert "Reliability is undefined" in report
    assert "<caption>On chosen sentences" in report
