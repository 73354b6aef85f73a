"""Sentences that a classifier chooses teach it most, and pass for no sample."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import codecurve
from codecurve.analyses.base import MACRO, Trained
from codecurve.analyses.gains import _headline
from codecurve.basics.errors import CodecurveError, NeedsSample
from codecurve.coding import samples
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import Guide, draw
from codecurve.experiments.choosing import ChoiceExperiment
from codecurve.experiments.runner import Runner
from codecurve.learning.picking import pick
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.stats.thresholds import best_cut
from codecurve.study import editing, history
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels
from coding.labs import drawn, uncoded
from nans import assert_same
from tests.support.choosing import Trial
from tests.support.labs import World, exported

RARE = Recipe("rare", many_codes(2), documents=300, sentences=20).with_every_code(
    prevalence=0.04, miss=0, false_alarm=0
)


@pytest.fixture(scope="module")
def trial():
    return Trial.of(simulate(RARE).study, "recommended", 0)


@pytest.fixture(scope="module")
def pilot(trial):
    return trial.at_random(125)


@pytest.fixture(scope="module")
def chosen(trial, pilot):
    return after_three_batches(trial, pilot)


def after_three_batches(trial, study):
    for size in 50, 75, 150:
        study = trial.world.coded(study, sentences=size, choose="uncertain")
    return study


def choice(study, learner="", **request):
    experiment = ChoiceExperiment(
        **Trained(learner=learner).training(study), request=DrawRequest(coders=("a",), **request)
    )
    return study.numbers(Runner(cache=False)(experiment, hand_labels(study))["ids"])


def test_codes_take_turns_by_their_shares_and_pass_over_near_copies():
    texts = pd.Series(["the tax will rise soon", "The tax will rise, SOON now!", "old text here", "b", "c", "d", "?"])
    wanted = np.array([[9, 8, 7, 6, 5, 4, 9.5], [0, 0, 0, 1, 2, 3, 0]]).T
    coded = pd.Series(["Old text here."])
    assert pick(texts, wanted, np.array([1, 0.01]), 3, coded).tolist() == [0, 3, 4]
    assert pick(texts, wanted, np.array([1, 0.9]), 9, coded).tolist() == [0, 5, 3, 4]


def test_the_cut_is_near_the_best_though_only_hard_cases_are_labelled():
    rng = np.random.default_rng(0)
    scores = rng.normal(-1, 0.5, 20_000)
    truth = rng.random(len(scores)) < 1 / (1 + np.exp(-8 * scores))
    labels = np.where((abs(scores) < 0.3) | (np.arange(len(scores)) < 125), truth, -1)

    def f1(cut):
        return 2 * (truth & (scores > cut)).sum() / (truth.sum() + (scores > cut).sum())

    best = max(map(f1, np.linspace(-1, 1, 200)))
    assert f1(best_cut(scores, labels, np.ones(len(scores)))) > best - 0.01
    assert f1(np.quantile(scores, 1 - labels[labels >= 0].mean())) < best - 0.2  # at the training rate


def test_chosen_sentences_teach_more_than_random_ones_and_need_no_true_rate(trial, chosen):
    f1, at_true_rate = trial.unseen_f1(chosen)
    assert f1 > trial.unseen_f1(trial.at_random(400))[0] + 0.05
    assert f1 > at_true_rate - 0.02


@pytest.mark.parametrize("learner", ["encoder", "svm", "nb"])
def test_every_learner_finds_more_of_a_rare_code_than_chance(learner, trial, chosen, tiny_encoder):
    left = np.delete(trial.world.agreed[: trial.seen, 0], hand_labels(chosen).sentences).mean()
    found = choice(chosen, learner, sentences=30, choose="likely", codes=(chosen.codes[0],))
    assert trial.world.agreed[found, 0].mean() > 2 * left


def test_a_hunt_starts_from_the_definition_and_examples():
    study = uncoded(documents=range(30))
    book = study.codebook.assign(definition=["", "", "", "A levy."], examples=["", "", "", "More on tax"])
    study = editing.revise_codebook(study, book)
    found = choice(study, sentences=3, choose="likely")
    assert study.sentences["text"].take(found).str.contains("tax").tolist() == [True] * 3
    with pytest.raises(CodecurveError, match="definition or example to start from for Relevant"):
        choice(study, sentences=3, choose="likely", codes=("Relevant",))
    with pytest.raises(CodecurveError, match="drawn at random"):
        choice(study, sentences=3, choose="uncertain")
    with pytest.raises(CodecurveError, match="single sentences"):
        DrawRequest(documents=3, choose="uncertain")


def test_what_someone_else_dealt_in_the_meantime_is_not_dealt_again():
    study = drawn(uncoded(), sentences=20)
    out = batches(study)[0].sentences
    free = np.setdiff1d(np.arange(48), out)[[5, 2]]
    again = draw(study, DrawRequest(sentences=3, choose="likely"), Guide(study.ids[[free[0], out[0], free[1]]]))
    assert batches(again)[-1].sentences.tolist() == free.tolist()


def test_they_move_no_curve_or_prevalence_and_test_no_classifier(pilot, chosen):
    undefined = "human_f1", "precision", "share_of_reference"  # with one coder, and before any code is predicted
    for analysis, settings in (codecurve.prevalence, {}), (codecurve.curve, {"repeats": 1}):
        assert_same(analysis(chosen, **settings), analysis(pilot, **settings), undefined)
    assert codecurve.autocode(chosen, table="quality")["sentences"][0] == 125
    assert samples.is_outgrown(hand_labels(chosen))
    assert hand_labels(exported(chosen)).chosen.sum() == 275


def test_with_nothing_but_chosen_sentences_the_figures_ask_for_a_draw(chosen):
    for analysis in codecurve.prevalence, codecurve.estimate, codecurve.curve, partial(codecurve.plan, goal="f1"):
        with pytest.raises(NeedsSample, match="takes a random draw"):
            analysis(chosen, rounds=[2, 3])
    quality = codecurve.autocode(chosen, rounds=[2, 3], table="quality")
    assert quality["f1"].isna().all()
    assert "Draw some at random" in quality.attrs["headline"]


@pytest.mark.parametrize("size", [{"sentences": 600}, {"documents": 30}])
def test_a_later_draw_gets_back_the_chosen_sentences_that_it_lacks(size, trial, chosen):
    truth, shares = trial.world.agreed[: trial.seen].mean(), []
    for seed in range(6):
        coded = hand_labels(trial.world.coded(chosen, **size, seed=seed))
        labels = coded.reference().mean(1)
        shares.append([labels[samples.as_if_random(coded)].mean(), labels[coded.typical].mean()])
    whole, without = np.mean(shares, 0)
    assert whole == pytest.approx(truth, rel=0.15)
    assert without < 0.7 * truth


def test_after_a_draw_the_promise_and_the_intervals_hold(trial, chosen):
    found = pd.DataFrame([trial.after_a_draw(chosen, 600, seed) for seed in range(3)]).mean()
    assert found["promised"] == pytest.approx(found["measured"], abs=0.05)
    assert found["held"] > 0.8


def test_a_batchs_gain_is_near_what_unseen_text_shows():
    errors = []
    for seed in range(3):  # a pilot has five positives, so one lab's error is about 0.06
        trial = Trial.of(simulate(RARE).study, "recommended", seed)
        pilot = trial.at_random(125)
        chosen = after_three_batches(trial, pilot)
        gained = trial.unseen_f1(chosen)[0] - trial.unseen_f1(pilot)[0]
        errors.append(codecurve.gains(chosen)["f1_gain"].sum() - gained)
    assert abs(np.mean(errors)) <= 0.075


def test_each_chosen_batch_has_a_gain(chosen):
    gains = codecurve.gains(chosen)
    assert gains[["batch", "sentences", "coded_in_all"]].to_numpy().tolist() == [
        [2, 50, 175],
        [3, 75, 250],
        [4, 150, 400],
    ]
    per_code = codecurve.gains(chosen, table="codes")
    assert per_code["f1_gain"][per_code["code"] == MACRO].tolist() == gains["f1_gain"].tolist()


@pytest.mark.parametrize(
    ("f1", "sizes", "verdict"),
    [
        ([0.3, 0.4], [125, 156], "too early"),
        ([0.3, 0.5, 0.51, 0.53], [125, 400, 500, 625], "still pays: the last 225 sentences"),
        ([0.3, 0.5, 0.49, 0.505], [125, 400, 500, 625], "stopped paying"),
    ],
)
def test_the_verdict_waits_until_the_coding_has_grown_by_half(f1, sizes, verdict):
    assert verdict in _headline(np.array(f1), np.array(sizes))


def test_the_overview_goes_by_what_choosing_gains(chosen):
    lately = codecurve.gains(chosen, table="lately")["gain_per_doubling"]
    assert lately.iloc[-1] == pytest.approx(codecurve.gains(chosen)["f1_gain"].iloc[-1] / np.log2(400 / 250))
    assert codecurve.overview(chosen)["gain_per_doubling"].tolist() == lately[:-1].tolist()


def test_a_staged_code_is_chosen_for_and_applied_within_its_parent():
    world = World.of(simulate(replace(RARE, documents=60).with_every_code(prevalence=0.15)).study).staged()
    study = world.coded(world.coded(world.blank(), sentences=125), sentences=60, choose="uncertain")
    applied = codecurve.autocode(study)["applied"].to_numpy().reshape(-1, len(study.codes))
    assert 0 < applied[:, 1].sum() <= applied[:, 0].sum()
    assert not (applied[:, 1:].any(1) & ~applied[:, 0]).any()
    assert codecurve.gains(study)["f1_gain"].notna().all()


def test_a_chosen_batch_that_is_taken_back_but_coded_stays_chosen(trial, pilot):
    hunted = trial.world.coded(pilot, sentences=50, choose="likely")
    undone = history.take_back(hunted, batches(hunted)[-1].change)
    for study in undone, exported(undone):
        assert codecurve.prevalence(study)["prevalence"].equals(codecurve.prevalence(pilot)["prevalence"])
    never_sent = drawn(pilot, sentences=50, matching="a")
    assert len(batches(history.take_back(never_sent, batches(never_sent)[-1].change))) == 1


def test_every_view_of_prevalence_has_what_a_later_draw_lacks_or_says_so(trial, chosen):
    study = trial.world.coded(chosen, sentences=1300)
    overall = codecurve.prevalence(study).set_index("code")["prevalence"]["(any code)"]
    for by in "round", "coder":
        rows = codecurve.prevalence(study, by=by).query("code == '(any code)' and of_sentences > 500")
        assert rows["prevalence"].mean() == pytest.approx(overall, rel=0.1)
    assert "too low" not in codecurve.prevalence(study).attrs["headline"]
    assert "passed over 275 chosen sentences" in codecurve.prevalence(study, rounds=[1, 5]).attrs["headline"]
    assert "too early" in codecurve.gains(trial.world.coded(study, sentences=30, choose="uncertain")).attrs["headline"]


def test_decisions_on_chosen_sentences_set_no_rate_and_their_readings_give_no_reliability():
    world = World.of(simulate(Recipe("lab", many_codes(2), documents=20, sentences=20)).study, two_coders=True)
    pilot = world.coded(world.blank(), sentences=200)
    hunted = world.coded(pilot, sentences=100, twice=100, choose="uncertain")
    settled = replace(world, agreed=world.said[0] | world.said[1]).adjudicated(hunted, 1, 0)
    assert len(settled.decisions)
    assert codecurve.prevalence(settled)["prevalence"].equals(codecurve.prevalence(pilot)["prevalence"])
    everything = world.coded(settled, sentences=400 - len(hand_labels(settled)))
    assert "no reliability to publish" in codecurve.agreement(everything).attrs["headline"]
    with pytest.raises(NeedsSample):
        codecurve.advantage(everything)


def test_a_pipeline_with_tied_scores_says_yes_no_more_often_than_it_should(trial, chosen):
    tree = make_pipeline(CountVectorizer(), DecisionTreeClassifier(max_depth=3, random_state=0))
    assert codecurve.autocode(chosen, learner=tree)["applied"].mean() < 2 * trial.world.agreed.mean()
