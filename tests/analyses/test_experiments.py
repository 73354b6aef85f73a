"""Curves, the advantage and plans, on simulated studies whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import codecurve
from codecurve.analyses import code_steps
from codecurve.analyses.advantage import Advantage, _verdicts
from codecurve.analyses.reliability_first import CHECK, REVISE
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.experiments.arms import ArmsExperiment, gap_by_budget
from codecurve.experiments.base import Progress
from codecurve.simulation import simulate
from codecurve.stats.paired import Replicates
from codecurve.study.labels import hand_labels
from tests.support import intervals
from tests.support.studies import DOUBLE_WINS, LAB, SINGLE_WINS, rebuilt

SMALL = replace(LAB, documents=24, sentences=20)
MADE = simulate(SMALL)
PIPELINE = make_pipeline(CountVectorizer(binary=True), MultinomialNB())


def pool_of(study, **options):
    return ArmsExperiment(learner="svm", language="en", c=1, seed=0, **options).pool(hand_labels(study))


def test_the_curve_at_its_full_size_is_the_protocol_done_by_hand():
    texts, odd, truth = MADE.study.sentences["text"], MADE.study.document % 2 == 1, MADE.truth[:, 0]
    predicted = np.zeros(len(truth), bool)
    for half in odd, ~odd:
        predicted[~half] = PIPELINE.fit(texts[half], truth[half]).predict(texts[~half])
    table = codecurve.curve(MADE.study, learner=PIPELINE, sizes=[12], repeats=1)
    assert table["documents"].unique().tolist() == [12, 23]
    assert table["f1"][0] == pytest.approx(f1_score(truth, predicted))
    assert table["always_yes"][0] == pytest.approx(2 * truth.mean() / (1 + truth.mean()))


def test_a_pipeline_that_fails_on_small_sizes_is_counted():
    fussy = make_pipeline(CountVectorizer(min_df=25), MultinomialNB())
    assert "failed" in " ".join(codecurve.curve(MADE.study, learner=fussy, sizes=[1, 12], repeats=1).attrs["notes"])


@pytest.mark.parametrize("learner", ["svm", "nb", "recommended"])
def test_labels_that_are_noise_cannot_be_learnt(learner):
    shuffled = MADE.study.decisions.assign(codes=np.random.default_rng(0).choice(["Code 1", ""], len(MADE.truth)))
    study = rebuilt(MADE.study, decisions=shuffled.astype({"codes": "str"}))
    assert (
        codecurve.curve(study, learner=learner, repeats=2).query("code == 'Code 1'")["precision"].tail(5).max() < 0.58
    )
    assert not codecurve.autocode(study, learner=learner, table="quality", bar=0)["fit_to_use"][0]


def test_enough_documents_is_where_the_share_holds_from():
    table = codecurve.curve(MADE.study, share=0.8).query("code == '(macro)'")
    enough = codecurve.curve(MADE.study, share=0.8, table="summary")["enough_documents"].iloc[-1]
    short = table[table["share_of_reference"] < 0.8]["documents"].max()
    assert enough == table["documents"][table["documents"] > short].min()
    assert ((table["low"] < table["f1"]) & (table["f1"] < table["high"])).all()


@pytest.mark.parametrize(
    ("analyse", "settings", "message"),
    [
        (codecurve.curve, {"sizes": [13]}, "from 1 to 12"),
        (codecurve.curve, {"sizes": ["ten"]}, "whole numbers"),
        (codecurve.curve, {"learner": "bert"}, "recommended, encoder, svm, nb"),
        (codecurve.curve, {"repeats": 0}, "from 1 to 200"),
        (codecurve.curve, {"language": "english"}, "two-letter"),
        (codecurve.forecast, {"documents": 97}, "4 times"),
        (codecurve.advantage, {"train_rounds": [2], "test_rounds": [2]}, "both"),
        (codecurve.plan, {"codes": ["nope"]}, 'no code "nope"'),
        (codecurve.estimate, {"by": "year"}, 'no attribute "year"'),
    ],
)
def test_bad_settings_name_the_fix(analyse, settings, message):
    with pytest.raises(CodecurveError, match=message):
        analyse(MADE.study, **settings)


def test_a_forecast_stays_silent_on_a_sparse_code_and_open_ended_on_a_far_target():
    study = simulate(replace(SMALL, codes=(SMALL.codes[0], replace(SMALL.codes[1], prevalence=0.02)))).study
    common, sparse = codecurve.forecast(study, target=0.999)[:2].itertuples()
    assert common.documents == 48
    assert common.low < common.f1 < common.high
    assert pd.isna(common.needed_most)
    assert np.isnan(sparse.f1)
    assert "under 30" in sparse.note


def test_no_saving_is_claimed_over_an_svm_that_loses_to_always_yes():
    row = codecurve.saving(simulate(SMALL.with_every_code(clarity=0, prevalence=0.4)).study).iloc[0]
    assert row["svm_f1"] < row["always_yes"]
    assert np.isnan(row["times_fewer"])


def test_the_split_skips_the_first_round_and_evaluates_on_the_last():
    study = simulate(LAB).study
    (train, test), pool = pool_of(study).splits[0], pool_of(study)
    assert (set(pool.round[train]), set(pool.round[test]), pool.cost(0)) == ({1, 2, 3, 4}, {5}, 2)
    assert pool.cost(3) == pytest.approx(2 + 3 * hand_labels(study).disputed.any(1)[pool.training].mean())
    chosen = pool_of(study, test_rounds=("3",), train_rounds=("1", "6"))
    assert [set(chosen.round[part]) for part in chosen.splits[0]] == [{0, 5}, {2}]
    folds = pool_of(MADE.study).splits
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(24))
    assert not any(set(train) & set(test) for train, test in folds)


def test_unadjudicated_work_gives_a_vote_or_no_verdict():
    unsettled = replace(LAB, adjudicated=False, has_documents=False, documents=20)
    assert pool_of(simulate(replace(unsettled, coders=3, readers=3)).study).vote
    table = codecurve.advantage(simulate(unsettled).study, repeats=10)
    assert set(table["verdict"]) == {"unclear"}
    assert "the easy ones" in table.attrs["headline"]
    with pytest.raises(NotEnoughData, match="adjudicate at least 20"):
        codecurve.advantage(simulate(replace(SMALL, adjudicated=False)).study)


@pytest.mark.parametrize(
    ("recipe", "verdict", "strategies"),
    [(SINGLE_WINS, "hybrid", {"single"}), (DOUBLE_WINS, "adjudicated", {"double-no-meeting", "double-adjudicated"})],
)
def test_a_true_difference_is_found_and_planned_for(recipe, verdict, strategies):
    study = simulate(replace(recipe, codes=recipe.codes[:2], documents=90)).study
    table = codecurve.advantage(study, learner="svm", repeats=20)
    assert set(table["verdict"]) == {verdict}
    dearer = codecurve.advantage(study, learner="svm", repeats=20, discussion_cost=4)
    assert (dearer["net_advantage"] < table["net_advantage"]).all()
    plan = codecurve.plan(study, learner="svm", hours=20, minutes_per_disagreement=0.1)
    assert plan["strategy"][plan["recommended"]].item() in strategies
    assert plan.set_index("strategy")["new_documents"]["single"] == pytest.approx(20 * 180 / 30, rel=0.05)


@pytest.mark.parametrize("options", [{"metric": "equal-rates"}, {"metric": "average-precision", "full_shuffle": True}])
def test_the_threshold_free_controls_remove_an_advantage_that_is_only_a_threshold(options):
    timid = replace(LAB, documents=60).with_every_code(prevalence=0.3, miss=0.5, false_alarm=0, misled=1)
    plain, controlled = (
        codecurve.advantage(simulate(timid).study, learner="svm", repeats=10, **o) for o in ({}, options)
    )
    assert controlled["net_advantage"].mean() < plain["net_advantage"].mean() - 0.05


def test_shuffling_stops_once_it_is_a_small_part_of_the_error():
    as_needed = ArmsExperiment(learner="nb", language="en", c=1, seed=0)
    assert [own.shuffled for own in as_needed.checkpoints(pool_of(simulate(LAB).study))] == [100]
    coded = hand_labels(simulate(replace(LAB, documents=160)).study)
    found = as_needed.run(coded, Progress(threads=1))
    shuffles = len(found["hybrid.runs"])
    assert 20 <= shuffles < 100
    for same in as_needed, replace(as_needed, repeats=shuffles):
        again = same.run(coded, Progress(threads=3))
        assert all(np.array_equal(found[name], again[name]) for name in found)
    everything = replace(as_needed, repeats=100).run(coded, Progress())
    assert len(everything["hybrid.runs"]) == 100
    early, late = (gap_by_budget(own, 2).mean_over_sizes() for own in (found, everything))
    assert early.estimate == pytest.approx(late.estimate, abs=0.01)
    assert (early.error / late.error).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("folds", [False, True])
def test_a_preview_comes_before_any_verdict(folds):
    previews, study = [], simulate(replace(LAB, documents=160)).study
    analysis = Advantage(learner="nb", repeats=10, folds=folds)
    analysis.run(study, lambda experiment, coded: experiment.run(coded, Progress(preview=previews.append)))
    assert [preview["hybrid.runs"].shape for preview in previews[:2]] == [(1, 5, 4), (1, 20, 4)]
    for preview in previews:
        table = analysis.run(study, lambda *_, preview=preview: preview).table
        assert table["net_advantage"].notna().all()
        assert set(table["note"]) == {"no verdict: the shuffles are still running"}


@pytest.mark.parametrize("folds", [False, True])
def test_no_true_difference_rarely_names_a_winner(folds):
    found = intervals.false_winners(folds, studies=15, repeats=20)
    assert len(found) == 15 * 4 and abs(found["truth"].iloc[0]) < 0.01
    assert found["winner"].mean() <= 0.1


@pytest.mark.parametrize(
    ("noise", "verdict", "note"),
    [(0.001, "crossover", "hybrid is better at first"), (0.5, "unclear", "cross, within noise")],
)
def test_a_crossover_needs_both_ends_clear_of_noise(noise, verdict, note):
    budgets = np.arange(100, 2001, 100)
    curves = (budgets[:, None] - 1050) / 10_000 + np.array([-noise, 0, noise])[:, None, None]
    gap = Replicates(curves, curves, curves, curves)
    found = _verdicts(gap, gap.weighted(np.full((1, 20), 0.05)), budgets, np.array([50]), "")
    assert (found["verdict"][0], found["note"][0]) == (verdict, note)
    assert found["crosses_at"][0] == pytest.approx(1050 if verdict == "crossover" else np.nan, nan_ok=True)


def test_a_lab_with_one_coder_gets_a_plan_and_is_told_what_is_missing():
    plan = codecurve.plan(simulate(replace(SMALL, double_coded=0, adjudicated=False)).study, hours=5)
    assert plan["strategy"].tolist() == ["single"]
    assert plan["reliability_check"][0] > 0
    assert "No sentence was read by two coders" in " ".join(plan.attrs["notes"])


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ({}, code_steps.AUTOMATE),
        ({"reliability": 0.4, "high": 0.5}, REVISE),
        ({"reliability": 0.6, "high": 0.7}, CHECK),
        ({"reliability": np.nan, "high": np.nan}, CHECK),
        ({"gain_per_doubling": 0.05}, code_steps.MORE),
        ({"gain_per_doubling": np.nan}, code_steps.SPARSE),
        ({"fit_to_use": False}, code_steps.BY_HAND),
        ({"fit_to_use": np.nan}, code_steps.UNTESTED),
    ],
)
def test_the_overviews_rules(changes, step):
    good = {"reliability": 0.8, "low": 0.7, "high": 0.9, "f1": 0.7, "gain_per_doubling": 0.01, "fit_to_use": True}
    assert code_steps.next_step(pd.Series(good | changes), 0.667, ready=True) == step


@pytest.mark.parametrize("learner", ["recommended", "svm", "nb"])
def test_a_code_alone_scores_as_it_does_among_others(learner):
    study = MADE.study
    alone = rebuilt(
        study,
        codebook=study.codebook[:1],
        **{
            name: rows.assign(codes=rows["codes"].str.contains("Code 1").map({True: "Code 1", False: ""}))
            for name, rows in [("readings", study.readings), ("decisions", study.decisions)]
        },
    )
    for analyse, options, column in [
        (codecurve.curve, {}, "f1"),
        (codecurve.autocode, {"table": "quality"}, "f1"),
        (codecurve.advantage, {"repeats": 10, "folds": True, "metric": "equal-rates"}, "net_advantage"),
    ]:
        one, several = (analyse(s, learner=learner, **options).query("code == 'Code 1'") for s in (alone, study))
        assert one[column].tolist() == pytest.approx(several[column].tolist(), abs=0.03)


@pytest.mark.parametrize("scope", [{}, {"rounds": ["1", "2"]}])
def test_a_plan_counts_as_uncoded_only_what_nobody_has_read(scope):
    plan = codecurve.plan(simulate(replace(SMALL, rounds=3, uncoded=4)).study, learner="nb", **scope)
    assert "The study has 4 documents left to draw, so this needs more texts." in plan.attrs["notes"]


def test_a_plan_spends_no_hours_that_the_forecast_cannot_speak_for():
    plan = codecurve.plan(MADE.study, hours=1000).set_index("strategy")
    assert plan["hours"].tolist() == pytest.approx([3 * 480 * 20 / 3600] * len(plan))
    assert plan["new_documents"]["single"] == 3 * 24
    assert "rest of your 1000 hours" in plan.attrs["headline"]


def test_a_plan_states_its_costs_its_codes_and_that_they_need_revising():
    plan = codecurve.plan(MADE.study.with_settings(reliability_threshold=1), codes=["Code 1"], hourly_cost=31)
    assert f"mean F1 over 1 of {len(MADE.study.codes)} codes" in plan.attrs["headline"]
    assert plan.attrs["headline"].endswith("But first revise Code 1: the coders disagree.")
    assert "20 seconds per sentence, 2 minutes per disagreement, and 31 per hour" in " ".join(plan.attrs["notes"])
    assert "revise" not in codecurve.plan(MADE.study.with_settings(reliability_threshold=0)).attrs["headline"]


def test_a_sentence_cannot_take_both_coders_categories():
    study = simulate(replace(DOUBLE_WINS, codes=DOUBLE_WINS.codes[:1], documents=40)).study

    def either_or(rows):
        return rows.assign(codes=rows["codes"].replace("", "Other"))

    book = pd.concat([study.codebook, study.codebook.assign(code="Other")], ignore_index=True)
    tables = {"readings": either_or(study.readings), "decisions": either_or(study.decisions)}
    free, one = (
        set(codecurve.plan(rebuilt(study, codebook=book.assign(kind=kind), **tables), learner="nb")["strategy"])
        for kind in ("any", "one")
    )
    assert free - one == {"double-no-meeting"}
