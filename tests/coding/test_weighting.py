"""A weighted draw has the probabilities that it states, and biases no figure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

import codecurve
from codecurve.analyses.evidence import Correcting
from codecurve.basics.errors import CodecurveError
from codecurve.cli import app
from codecurve.coding import samples
from codecurve.coding.draw_request import DrawRequest
from codecurve.experiments.runner import Runner
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.stats import weighting
from codecurve.stats.agreement import coefficients
from codecurve.study import history
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from nans import assert_same
from tests.support.labs import MACHINE_NAME, World, exported

CODES = tuple(replace(code, prevalence=0.06, false_alarm=0.01, clarity=0.95, focus=2) for code in many_codes(1))
WORLD = World.of(simulate(Recipe("lab", CODES, documents=150, sentences=20)).study, two_coders=True)
WORLD = replace(WORLD, attributes=pd.DataFrame({"side": np.where(np.arange(len(WORLD.agreed)) < 400, "few", "many")}))
PILOT = WORLD.coded(WORLD.with_machine(WORLD.blank(), WORLD.said[0] | WORLD.said[1]), sentences=100, twice=100)
WEIGHTED = {"choose": "weighted", "machine": MACHINE_NAME}


def test_each_sentence_is_drawn_as_often_as_its_probability_says():
    weights, group = np.array([50, 1, 2, 3, 4, 1, 2, 9.0]), np.array([0, 1, 0, 1, 0, 1, 0, 1])
    probability = weighting.inclusion(weights, 4, 0 * group)
    assert probability.tolist() == pytest.approx([1, 2 / 13, 4 / 13, 6 / 13, 8 / 13, 2 / 13, 4 / 13, 1])
    rng = np.random.default_rng(0)
    drawn = np.array([weighting.sample(probability, group, rng) for _ in range(4000)])
    assert all(len(set(own)) == 4 for own in drawn)
    assert np.bincount(drawn.ravel()) / 4000 == pytest.approx(probability, abs=0.025)
    # Any top part of the list is a sample too.
    assert np.bincount(drawn[:, 0]) / 4000 == pytest.approx(probability / 4, abs=0.02)


def test_the_weight_is_a_fifth_and_the_rest_by_the_root_of_the_mean_uncertainty():
    first, second = np.array([0.5, 0.1, 0.0]), np.array([0.02, 0.0, 0.01])
    s = np.sqrt(np.array([0.25, 0.09, 0]) / 0.34 + np.array([0.0196, 0, 0.0099]) / 0.0295)
    assert weighting.by_uncertainty([first, second], 3) == pytest.approx(0.2 + 0.8 * s / s.mean())


@pytest.mark.parametrize("ordered", [False, True])
def test_a_weight_of_three_counts_as_three_sentences(ordered):
    rng = np.random.default_rng(0)
    given, weight = (rng.integers(3, size=(60, 1)) + (rng.random((60, 2)) < 0.3)) % 3, rng.integers(1, 4, 60)

    def table(rows, weights=None):
        unit = np.arange(len(rows)).repeat(2)
        return coefficients(unit, np.tile([0, 1], len(rows)), rows.reshape(-1, 1), unit, 3, ordered, weights)

    found, repeated = table(given, weight.repeat(2).astype(float)), table(given.repeat(weight, 0))
    assert found["kappa"][0] == pytest.approx(cohen_kappa_score(*given.T, sample_weight=weight))
    assert found["sentences"][0] == 60
    for name in "alpha", "positive_agreement", "percent_agreement", "scott_fleiss", "gwet_ac1", "weighted_kappa":
        assert found[name] == pytest.approx(repeated[name], nan_ok=name == "weighted_kappa" and not ordered)


def test_two_weighted_draws_one_half_finished_bias_neither_prevalence_nor_agreement():
    rows = []
    for seed in range(24):
        study = WORLD.coded(PILOT, sentences=400, twice=400, seed=seed, **WEIGHTED)
        study = WORLD.coded(study, 0.5, sentences=600, twice=600, seed=seed, **WEIGHTED)
        coded, estimate = hand_labels(study), codecurve.estimate(study, machine=MACHINE_NAME).iloc[0]
        agreement, means = codecurve.agreement(study).iloc[0], coded.yes[:, 0] / 2
        rows.append(
            {
                "unweighted": means.mean(),
                "prevalence": codecurve.prevalence(study)["prevalence"][0],
                "estimate": estimate["prevalence"],
                "held": estimate["low"] <= np.mean(WORLD.said) <= estimate["high"],
                "thinned": means[samples.as_if_random(coded)].mean(),
                "agreement": agreement["percent_agreement"],
                "kappa": agreement["kappa"],
            }
        )
    found = pd.DataFrame(rows).astype(float).mean()
    assert found["unweighted"] > 1.5 * np.mean(WORLD.said)
    assert found[["prevalence", "estimate", "thinned"]].tolist() == pytest.approx([np.mean(WORLD.said)] * 3, rel=0.08)
    assert found["held"] >= 0.9
    assert 1 - found["agreement"] == pytest.approx(np.mean(WORLD.said[0] != WORLD.said[1]), rel=0.15)
    assert found["kappa"] == pytest.approx(cohen_kappa_score(*np.ravel(WORLD.said).reshape(2, -1)), abs=0.025)


def test_the_classifier_is_calibrated_thresholded_and_scored_for_the_corpus():
    study = WORLD.coded(PILOT, sentences=700, by="side", **WEIGHTED)
    quality = codecurve.autocode(study, table="quality").iloc[0]
    share = np.average(hand_labels(study).reference()[:, 0], weights=samples.weights(hand_labels(study)))
    assert quality["always_yes"] == pytest.approx(2 * share / (1 + share))
    assert codecurve.estimate(study)["raw_count"][0] == pytest.approx(WORLD.agreed.mean(), rel=0.3)
    chances = codecurve.compare(study, by="side", table="data")["machine_Code 1"]
    assert chances.mean() == pytest.approx(share, rel=0.15)
    assert hand_labels(study).reference().mean() > 1.5 * share


def test_it_is_spread_evenly_and_survives_an_export():
    study = WORLD.coded(PILOT, sentences=300, twice=50, by="SIDE", **WEIGHTED)
    assert study.attributes["side"].take(batches(study)[-1].sentences).value_counts().tolist() == [150, 150]
    for analysis in codecurve.prevalence, codecurve.agreement, codecurve.estimate:
        assert_same(analysis(exported(study)), analysis(study), undefined=["weighted_kappa", "adjusted_count"])


def test_a_weighted_batch_that_was_taken_back_and_coded_anyway_is_no_sample():
    study = WORLD.coded(PILOT, sentences=300, **WEIGHTED)
    study = history.take_back(study, batches(study)[-1].change)
    assert hand_labels(study).chosen.sum() == 300
    assert codecurve.prevalence(study)["prevalence"][0] == codecurve.prevalence(PILOT)["prevalence"][0]


def test_sentences_are_weighted_by_default_once_a_machine_makes_that_cheaper():
    def drawn(study, *options):
        Library().create(study := replace(study, name=f"lab {len(Library().names())}"))
        done = CliRunner().invoke(app, ["draw", study.name, "--sentences", "20", "--coders", "first", *options])
        assert done.exit_code == 0, done.output
        return batches(Library().open(study.name))[-1].chosen

    trained = WORLD.coded(PILOT, sentences=900)
    shuffled = replace(
        WORLD, sentences=WORLD.sentences.assign(text=np.random.default_rng(0).permutation(WORLD.sentences["text"]))
    )
    assert drawn(trained) == "weighted"
    assert drawn(trained, "--choose", "random") == "random"
    assert drawn(WORLD.blank()) == "random"
    assert drawn(shuffled.coded(shuffled.blank(), sentences=1000)) == "random"


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"documents": 5, "choose": "weighted"}, "Say how many sentences"),
        ({"sentences": 5, "by": "side"}, "Only a weighted draw"),
        ({"sentences": 5, "choose": "weighted", "matching": "tax"}, "no sample"),
        ({"sentences": 5, "choose": "weighted"}, "needs a machine"),
    ],
)
def test_what_cannot_be_weighted_is_refused(request_, message):
    with pytest.raises(CodecurveError, match=message):
        WORLD.carried_out(WORLD.blank(), DrawRequest(**request_))


def test_a_draw_from_one_group_does_not_tilt_hand_coded_prevalence():
    labels = (WORLD.attributes["side"] == "few").to_numpy()[:, None]
    world = replace(WORLD, said=(labels, labels), agreed=labels)
    study = world.coded(world.coded(world.blank(), sentences=600), sentences=200, among="side=few")
    assert hand_labels(study).reference().mean() > 0.3
    assert codecurve.prevalence(study)["prevalence"][0] == pytest.approx(labels.mean(), abs=0.015)


def test_an_uncoded_sentence_is_predicted_without_its_documents_labels():
    """Every document has a word and a label of its own, so nothing can be learnt of one from the others."""
    document = np.arange(1200) // 20
    labels = (document % 4 == 0)[:, None]
    words = ["".join(own) for own in np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (60, 9))]
    sentences = WORLD.sentences[:1200].assign(document=document.astype(str), text=np.array(words)[document])
    world = replace(WORLD, attributes=None, sentences=sentences, said=(labels, labels), agreed=labels)
    coded = hand_labels(world.coded(world.blank(), sentences=400))
    found = Runner()(Correcting().autocoding(coded.study), coded)
    out_of_fold = pd.Series(found["probability"][:, 0]).groupby(document[coded.sentences]).mean()
    assert found["rest_decisions"][labels[found["rest"], 0]].mean() > 0.9
    assert found["rest_expected"][:, 0] / 10_000 == pytest.approx(out_of_fold[document[found["rest"]]].values, abs=1e-3)
