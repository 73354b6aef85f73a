"""A variable that applies only within a code, from the file to every figure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

import codecurve
from codecurve.coding.disagreements import queue
from codecurve.simulation import simulate
from codecurve.study.adjudication import decide
from codecurve.study.labels import hand_labels
from importing.helpers import asked, imported, text_file
from tests.support.studies import LAB

MADE = simulate(replace(LAB, documents=100, sentences=12).with_every_code(prevalence=0.4, clarity=0.9))
RELEVANT, HARSH = MADE.truth[:, 0], MADE.truth[:, 1]
CODED = np.isin(MADE.study.document, np.random.default_rng(0).permutation(100)[:50])
TEXTS = MADE.study.sentences[["document", "name", "text"]].rename(columns={"name": "sentence"})
FILES = [
    text_file("texts.csv", TEXTS.to_csv(index=False)),
    text_file(
        "coding.csv",
        TEXTS.assign(coder="ann", Relevant=RELEVANT * 1, Tone=np.where(RELEVANT, np.where(HARSH, "harsh", "mild"), ""))[
            CODED
        ].to_csv(index=False),
    ),
]


@pytest.fixture(scope="module")
def staged():
    return imported(*FILES, within="yes")


def test_the_importer_asks_about_a_variable_that_is_filled_in_only_within_a_code(staged):
    assert asked(*FILES) == ["within"]
    assert staged.codebook.set_index("code")["within"].to_dict() == {
        "Relevant": "",
        "harsh": "Relevant",
        "mild": "Relevant",
    }


def test_its_prevalence_is_of_all_sentences_with_that_of_the_parent_beside_it(staged):
    row = codecurve.prevalence(staged).set_index("code").loc["harsh"]
    assert row["prevalence"] == pytest.approx((RELEVANT & HARSH)[CODED].mean())
    assert row["within_parent"] == pytest.approx(HARSH[CODED & RELEVANT].mean())
    row = codecurve.estimate(staged, sample="random").set_index("code").loc["harsh"]
    assert row["low"] < (RELEVANT & HARSH).mean() < row["high"] < HARSH[RELEVANT].mean()


@pytest.mark.parametrize("learner", ["recommended", "nb"])
def test_it_is_applied_only_within_its_parent_and_scored_end_to_end(staged, learner):
    codes = codecurve.autocode(staged, learner=learner)
    applied = {code: rows["applied"].to_numpy(bool) for code, rows in codes.groupby("code")}
    assert not ((applied["harsh"] | applied["mild"]) & ~applied["Relevant"]).any()
    measured = f1_score((RELEVANT & HARSH)[~CODED], applied["harsh"])
    promised = codecurve.autocode(staged, learner=learner, table="quality").set_index("code").loc["harsh"]
    assert (promised["f1"], promised["sentences"]) == (pytest.approx(measured, abs=0.1), CODED.sum())
    curve = codecurve.curve(staged, learner=learner, repeats=2, table="summary").set_index("code").loc["harsh"]
    share = (RELEVANT & HARSH)[CODED].mean()
    assert curve["always_yes"] == pytest.approx(2 * share / (1 + share))


def test_with_no_parent_declared_it_is_never_extended_to_all_sentences():
    study = imported(*FILES, within="no")
    found = codecurve.estimate(study, sample="random").set_index("code")
    assert found["prevalence"].isna().to_dict() == {"Relevant": False, "harsh": True, "mild": True}
    assert set(codecurve.autocode(study)["code"]) == {"Relevant"}


def three_stages(*pairs):
    book = "code,variable,within\nTopic,first,\nValue,second,Topic\nSafety,third,Value\n"
    rows = [(n, coder, codes) for n, pair in enumerate(pairs) for coder, codes in zip(("ann", "bo"), pair, strict=True)]
    coding = pd.DataFrame(rows, columns=["sentence", "coder", "codes"]).to_csv(index=False)
    return imported(text_file("book.csv", book), text_file("coding.csv", coding))


ALL, VALUE = "Topic;Value;Safety", "Topic;Value"


def test_agreement_is_on_the_sentences_where_both_coders_found_the_parent():
    both = [(ALL, ALL), (ALL, VALUE), (VALUE, VALUE), (VALUE, VALUE), (ALL, ALL)]
    study = three_stages(*both, (ALL, "Topic"), (ALL, ""), ("", ""), ("Safety", "Safety"))
    found = codecurve.agreement(study).set_index("code")
    assert found["sentences"][:3].tolist() == [9, 6, 5]
    assert found["kappa"]["Safety"] == pytest.approx(cohen_kappa_score([1, 1, 0, 0, 1], [1, 0, 0, 0, 1]))


def test_a_parent_is_settled_first_and_a_no_closes_what_lies_within_it():
    study = three_stages((ALL, ""), (ALL, VALUE))

    def still_open(study):
        found = queue(hand_labels(study))
        return [
            (row, study.codes[code])
            for row, code in zip(found.sentence[found.open], found.code[found.open], strict=True)
        ]

    assert still_open(study) == [(0, "Topic"), (1, "Safety")]
    ruled_out = decide(decide(study, 0, "Topic", False), 1, "Topic", False)
    assert (still_open(ruled_out), hand_labels(ruled_out).agreed.tolist()) == ([], [[0, 0, 0]] * 2)
    assert hand_labels(decide(study, 0, "Topic", True)).reference()[0].tolist() == [1, 1, 1]
