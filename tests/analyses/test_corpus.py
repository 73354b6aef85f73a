"""Auto-coding and the whole-corpus estimate."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

import codecurve
from codecurve.experiments import autocoding
from codecurve.simulation import simulate
from codecurve.study import writing
from codecurve.study.record import IMPORT
from codecurve.study.terms import join_codes
from nans import assert_same
from tests.support import intervals
from tests.support.studies import LAB, coded_only, rebuilt

MADE = simulate(replace(LAB, documents=40, uncoded=80, sentences=20, years=(2001, 2002), random=True))
STUDY = MADE.study
UNCODED = np.setdiff1d(np.arange(len(MADE.truth)), STUDY.readings["sentence"])


def with_machine(study, labels):
    cells = [join_codes(np.array(study.codes)[row]) for row in labels]
    study = writing.with_coders(study, pd.DataFrame({"coder": ["llm"], "kind": "machine"}))
    readings = pd.DataFrame({"sentence": np.arange(len(labels)), "coder": "llm", "codes": cells})
    return writing.with_readings(study, readings).closed(IMPORT, "A machine's labels")


@pytest.mark.parametrize(
    "learner",
    ["recommended", "svm", make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))],
    ids=lambda learner: str(learner)[:8],
)
def test_only_uncoded_sentences_are_coded_and_about_as_well_as_promised(learner):
    codes, promised = (codecurve.autocode(STUDY, learner=learner, table=name) for name in ("", "quality"))
    assert len(codes) == 4 * len(UNCODED)
    truth = MADE.truth[UNCODED]
    assert f1_score(truth, codes["applied"].to_numpy().reshape(-1, 4), average="macro") == pytest.approx(
        promised["f1"].iloc[-1], abs=0.06
    )
    tenths = codes.assign(truth=truth.ravel()).groupby(pd.qcut(codes["probability"], 10, duplicates="drop"))
    assert abs(tenths["probability"].mean() - tenths["truth"].mean()).mean() < 0.05


def test_a_document_gets_the_same_codes_alone_as_in_a_batch(monkeypatch):
    monkeypatch.setattr(autocoding, "_AT_ONCE", 37)  # so that batches cut through documents
    together = codecurve.autocode(STUDY, cache=False)
    name = together["document"].iloc[400]
    others = STUDY.sentences.index.isin(UNCODED) & (STUDY.sentences["document"] != name)
    alone = codecurve.autocode(
        rebuilt(STUDY, sentences=STUDY.sentences.assign(text=STUDY.sentences["text"].mask(others, "")))
    )
    assert alone.equals(together[together["document"] == name].reset_index(drop=True))


def test_a_planted_mistake_is_doubted_and_a_planted_word_weighs_most():
    planted = STUDY.sentences["text"].mask(MADE.truth[:, 0], STUDY.sentences["text"] + " zebra")
    decisions = STUDY.decisions.copy()
    slip = decisions.index[decisions["codes"] == "Code 1"][3]
    decisions.loc[slip, "codes"] = ""
    study = rebuilt(STUDY, sentences=STUDY.sentences.assign(text=planted), decisions=decisions)
    assert codecurve.autocode(study, table="quality")["words"][0].startswith("zebra")
    assert (
        codecurve.autocode(study, learner="svm", table="doubts").query("code == 'Code 1'")["text"].iloc[0]
        == planted[decisions["sentence"][slip]]
    )


def test_the_labs_bar_is_a_further_condition():
    settings = {"table": "quality", "coders": STUDY.coders["coder"][0], "threshold": 0.2}
    plain = codecurve.autocode(STUDY, **settings)
    assert plain["fit_to_use"].all()
    assert set(codecurve.autocode(STUDY.with_settings(f1_bar=0.99), **settings)["why_not"][:-2]) == {"below 0.99"}
    f1 = plain.set_index("code")["f1"][STUDY.codes]
    found = codecurve.autocode(STUDY, bar=f1.max() - 1e-9, **settings)
    assert f"for 1 of {len(f1)} codes, going by the hand labels alone. Keep coding" in found.attrs["headline"]


def test_a_corpus_that_is_all_coded_is_not_told_to_draw_more():
    study = simulate(replace(LAB, documents=10, adjudicated=True, left_open=3, random=False)).study
    unread = study.decisions["sentence"].iloc[0]
    found = codecurve.estimate(rebuilt(study, readings=study.readings[study.readings["sentence"] != unread]))
    assert set(found["basis"]) == {"all hand-coded"}
    assert "draw" not in " ".join(found.attrs["notes"])


def test_an_imported_machine_is_scored_and_corrected_but_never_trained_on():
    eager = MADE.truth | (np.random.default_rng(0).random(MADE.truth.shape) < 0.1)
    study, coded = with_machine(STUDY, eager), STUDY.readings["sentence"].unique()
    quality = codecurve.autocode(study, table="quality")
    assert quality.query("coder == 'llm'")["f1"].iloc[0] == pytest.approx(
        f1_score(MADE.truth[coded, 0], eager[coded, 0])
    )
    assert codecurve.autocode(study).equals(codecurve.autocode(STUDY))
    found, truth = codecurve.estimate(study, machine="llm"), MADE.truth.mean(0)
    assert (found["raw_count"] > found["high"]).all()
    assert found["prevalence"].to_numpy() == pytest.approx(truth, abs=0.02)
    assert (found["high"] - found["low"] < found["hand_high"] - found["hand_low"]).all()


def test_intervals_by_year_cover_the_truth():
    found = intervals.by_year(studies=6)
    assert len(found) >= 0.95 * 6 * 6 * found["code"].nunique()  # few of the six years lack an interval
    assert found["held"].mean() >= 0.9


def test_no_confidence_is_claimed_unless_the_sample_was_random():
    unmarked = rebuilt(STUDY)
    for found in codecurve.estimate(unmarked), codecurve.estimate(STUDY, sample="other"):
        assert found[["low", "high", "hand_low"]].isna().all(axis=None)
        assert found[["prevalence", "adjusted_count"]].notna().all(axis=None)
    assert_same(codecurve.estimate(unmarked, sample="random"), codecurve.estimate(STUDY), ["adjusted_count"])


@pytest.mark.parametrize("drawn_first", [0, 20, 40])
def test_documents_picked_for_a_code_do_not_bias_the_estimate(drawn_first):
    made = simulate(replace(LAB, documents=200, sentences=15).with_every_code(clustering=1, clarity=0.3))
    richness, order = np.bincount(made.study.document, made.truth[:, 0]), np.random.default_rng(0).permutation(200)
    first, rest = order[:drawn_first], order[drawn_first:]
    picked = rest[np.argsort(-richness[rest])[:50]]
    last = rest[~np.isin(rest, picked)][: 40 - drawn_first]
    study = coded_only(made.study, np.r_[first, picked, last])
    round = np.select([np.isin(study.document, first), np.isin(study.document, picked)], ["1", "2"], "3")
    study = rebuilt(
        study,
        sentences=study.sentences.assign(random=np.isin(study.document, np.r_[first, last])),
        readings=study.readings.assign(round=round[study.readings["sentence"]]),
        decisions=study.decisions.assign(round=round[study.decisions["sentence"]]),
    )
    row = codecurve.estimate(study, sample="random").iloc[0]
    assert row["random_documents"] == 40
    assert row["low"] < made.truth[:, 0].mean() < row["high"] < codecurve.prevalence(study)["prevalence"][0]


def test_a_small_group_has_no_interval_and_a_census_has_no_error():
    few = STUDY.attributes.assign(
        year=np.where(np.isin(STUDY.document, [0, 1, 2, 3, *STUDY.document[UNCODED[:99]]]), "few", "many")
    )
    found = codecurve.estimate(rebuilt(STUDY, attributes=few), by="year", sample="random").set_index("year")
    assert found["low"]["few"].isna().all()
    assert found["low"]["many"].notna().all()
    whole = simulate(replace(LAB, documents=10))
    for column in "prevalence", "low", "high":
        assert codecurve.estimate(whole.study)[column].to_numpy() == pytest.approx(whole.truth.mean(0))


def test_machine_codes_can_be_matched_to_a_file_that_had_no_ids(tmp_path):
    texts = STUDY.sentences["text"][:300].tolist()
    texts[250] = texts[220]
    coded = [i % 3 > 0 and i < 200 for i in range(300)]
    rows = pd.DataFrame({"text": texts, "coder": np.where(coded, "ann", ""), "codes": ""})
    rows.loc[rows.index[coded][::2], "codes"] = "a"
    rows.to_csv(file := tmp_path / "no-ids.csv", index=False)
    codes = codecurve.autocode(file, learner="nb")
    assert codes["text"].tolist() == rows["text"][rows["coder"] == ""].tolist()
    assert codes["sentence"].tolist() == [f"s{row + 1}" for row in rows.index[rows["coder"] == ""]]
    assert "s12 is the 12th sentence" in " ".join(codes.attrs["notes"])
    assert codecurve.autocode(file, learner="nb", ids_only=True).equals(codes.drop(columns="text"))
