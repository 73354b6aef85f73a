import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import cohen_kappa_score, f1_score
from sklearn.naive_bayes import BernoulliNB

import codecurve
from codecurve.basics.errors import CodecurveError
from codecurve.basics.paths import DATA
from codecurve.simulation import Code, Recipe, many_codes, recipe, simulate
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels

SMALL = Recipe("small", many_codes(3), documents=12, sentences=10)
LARGE = Recipe("large", (Code("a", prevalence=0.3),), documents=3000, sentences=20)


def large(**changes):
    """The truth, and both coders' labels, for one code on 60,000 sentences."""
    simulation = simulate(replace(LARGE, rounds=3).with_every_code(**changes), text=False)
    first, second = hand_labels(simulation.study).latest.labels.reshape(-1, 2).T == 1
    return simulation.truth[:, 0], first, second


def words(texts):
    return set(" ".join(texts).lower().split())


def test_a_seed_gives_one_study_and_says_that_it_is_simulated():
    first, again, other = (simulate(SMALL, seed).study for seed in (1, 1, 2))
    assert first.sentences.equals(again.sentences) and first.readings.equals(again.readings)
    assert not first.sentences.equals(other.sentences) and not first.readings.equals(other.readings)
    assert first.settings.simulated and first.settings.language == "en"


def test_leaving_out_the_text_changes_nothing_else():
    full, bare = simulate(SMALL), simulate(SMALL, text=False)
    assert (bare.study.sentences["text"] == "").all()
    assert bare.study.readings.equals(full.study.readings)
    assert np.array_equal(bare.truth, full.truth)


def test_only_the_coded_documents_are_read_and_declared_a_draw():
    simulation = simulate(replace(SMALL, uncoded=5, rounds=4, random=True))
    coded = hand_labels(simulation.study)
    assert simulation.truth.shape == (170, 3)
    assert (coded.documents, coded.rounds) == (12, ["1", "2", "3", "4"])
    assert np.bincount(coded.round).tolist() == [30] * 4
    assert np.array_equal(np.sort(batches(simulation.study)[0].sentences), coded.sentences)


def test_only_double_coded_sentences_are_adjudicated_and_they_get_the_truth():
    simulation = simulate(replace(SMALL, double_coded=5, adjudicated=True))
    coded = hand_labels(simulation.study)
    twice = coded.readers[:, 0] == 2
    assert twice.sum() == 50
    assert np.array_equal(coded.adjudicated, np.where(twice[:, None], simulation.truth, -1))


def test_disagreements_are_left_open_in_the_first_round_only():
    coded = hand_labels(simulate(replace(SMALL, sentences=40, rounds=3, adjudicated=True, left_open=7)).study)
    assert coded.round[coded.open.any(1)].tolist() == [0] * 7


@pytest.mark.parametrize(("coders", "readers"), [(1, 2), (4, 2), (5, 5), (30, 3)])
def test_every_coder_takes_an_equal_turn(coders, readers):
    coded = hand_labels(simulate(replace(SMALL, documents=60, coders=coders, readers=readers), text=False).study)
    team = min(coders, readers)
    assert (coded.readers == team).all()
    assert np.bincount(coded.latest.coder).tolist() == [600 * team // coders] * coders


def test_without_documents_each_sentence_stands_alone():
    study = simulate(replace(SMALL, has_documents=False, double_coded=3, uncoded=1)).study
    assert (study.sentences["document"] == "").all() and study.sentences["name"].is_unique
    assert (len(study.sentences), hand_labels(study).documents) == (130, 120)
    assert (hand_labels(study).readers[:, 0] == 2).sum() == 30


def test_faultless_coders_give_the_truth_for_any_number_of_codes():
    simulation = simulate(replace(SMALL, codes=many_codes(70)).with_every_code(miss=0, false_alarm=0))
    assert np.array_equal(hand_labels(simulation.study).agreed, simulation.truth)


@pytest.mark.parametrize(("miss", "clarity"), [(0.1, 0.85), (0.6, 0.85), (0.2, 0), (0.2, 1)])
def test_prevalence_and_error_rates_are_those_of_the_recipe(miss, clarity):
    truth, labels, _ = large(miss=miss, clarity=clarity, false_alarm=0.05, theme="any")
    assert truth.mean() == pytest.approx(0.3, abs=0.01)
    assert 1 - labels[truth].mean() == pytest.approx(miss, abs=0.015)
    assert labels[~truth].mean() == pytest.approx(0.05, abs=0.005)


def test_misleading_words_make_coders_slip_together():
    for misled, low, high in (1, 0.03, 0.05), (8, 0.08, 0.11):
        truth, first, second = large(miss=0.2, misled=misled)
        assert low < (~first & ~second)[truth].mean() < high


def test_each_coder_has_a_blind_spot_of_their_own():
    truth, first, second = large(miss=0, false_alarm=0, blind_spot=0.4)
    assert [first[truth].mean(), second[truth].mean()] == pytest.approx([0.6, 0.6], abs=0.015)
    assert np.array_equal(first | second, truth)


def test_practice_raises_agreement():
    _, first, second = large(miss=0.3, practice=0.5)
    early, middle, late = map(cohen_kappa_score, np.split(first, 3), np.split(second, 3))
    assert early + 0.05 < middle < late - 0.05


@pytest.mark.parametrize(("clustering", "low", "high"), [(0, 0.9, 1.1), (0.5, 2.5, 4)])
def test_codes_cluster_within_documents(clustering, low, high):
    truth, _, _ = large(clustering=clustering)
    assert low < truth.reshape(-1, 20).sum(1).var() / (20 * 0.3 * 0.7) < high


def test_prevalence_follows_year_outlet_and_theme():
    codes = Code("rising", trend=1), Code("slanted", slant=-1), Code("a", theme="t"), Code("b", theme="t")
    simulation = simulate(replace(LARGE, codes=codes, years=(1, 2, 3), outlets=("x", "y")), text=False)
    truth, attributes = pd.DataFrame(simulation.truth, columns=simulation.study.codes), simulation.study.attributes
    assert truth["rising"].groupby(attributes["year"]).mean().diff().iloc[1:].min() > 0.08
    assert truth["slanted"].groupby(attributes["outlet"]).mean().diff().iloc[1:].max() < -0.15
    assert truth["a"].corr(truth["b"]) > 0.1 > abs(truth["a"].corr(truth["rising"]))
    assert truth.mean().tolist() == pytest.approx([0.2] * 4, abs=0.01)


def test_codes_with_no_written_phrases_can_be_learned_across_seeds():
    train, test = (simulate(Recipe("many", many_codes(60), documents=200), seed) for seed in (0, 1))
    vectoriser = CountVectorizer(binary=True, min_df=2)
    x, test_x = vectoriser.fit_transform(train.study.sentences["text"]), test.study.sentences["text"]
    for code in 0, 10, 30:
        predicted = BernoulliNB(alpha=0.1).fit(x, train.truth[:, code]).predict(vectoriser.transform(test_x))
        assert 0.4 < f1_score(test.truth[:, code], predicted) < 0.95


@pytest.mark.parametrize("learner", ["svm", "recommended"])
@pytest.mark.parametrize(
    ("changes", "sign"),
    [
        ({"prevalence": 0.08, "focus": 0, "miss": 0.05, "false_alarm": 0.002}, -1),
        ({"prevalence": 0.35, "focus": 1.5, "blind_spot": 0.45}, 1),
    ],
    ids=["single coding", "adjudication"],
)
def test_a_recipe_can_make_either_strategy_win(changes, sign, learner):
    lab = Recipe("lab", many_codes(2), documents=120, rounds=6, adjudicated=True).with_every_code(**changes)
    table = codecurve.advantage(simulate(lab).study, learner=learner, repeats=10)
    assert (sign * table["net_advantage"] > 0.05).all()


@pytest.mark.parametrize("name", ["testimony", "editorials"])
def test_text_is_whole_varied_sentences_with_a_growing_vocabulary(name):
    texts = simulate(replace(recipe(name), documents=1000, uncoded=0, sentences=40)).study.sentences["text"]
    assert texts.str.fullmatch(r"[A-Z][^{}]+[.?]").all()
    assert 17 < texts.str.count(" ").mean() + 1 < 23
    assert texts.duplicated().mean() < 0.02
    assert len(words(texts)) > 2.5 * len(words(texts[:4000]))


@pytest.mark.parametrize("name", ["testimony", "editorials"])
def test_every_demo_code_has_written_phrases_and_a_definition(name):
    phrases = tomllib.loads((DATA / "phrases" / f"{name}.toml").read_text(encoding="utf-8"))
    assert all(code.definition and code.name in phrases["codes"] for code in recipe(name).codes)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: recipe("sermons"), "editorials, testimony"),
        (lambda: Code("a", prevalence=30), 'prevalence of "a" is 30'),
        (lambda: replace(SMALL, documents=0), "documents = 0"),
        (lambda: replace(SMALL, codes=(Code("a"), Code("a"))), "its own name"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(make, message):
    with pytest.raises(CodecurveError, match=message):
        make()
