import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import average_precision_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from builders import study_of
from codecurve.experiments.base import in_context
from codecurve.learning.learners import class_counts, prepare
from codecurve.learning.scoring import average_precision, tally, thresholds_at_rate
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.labels import hand_labels

MADE = simulate(Recipe("small", many_codes(3), documents=30))
SENTENCES = in_context(MADE.study, np.arange(len(MADE.truth)))
ROWS, TEST, SIZES = np.arange(600), np.arange(600, 800), np.array([100, 300, 600])


def scikit_learn(name, c, x, y, test_x):
    if name == "nb":
        seen = np.unique(x.indices)
        return np.diff(MultinomialNB().fit(x[:, seen], y).predict_joint_log_proba(test_x[:, seen]))[:, 0]
    options = {"loss": "hinge"} if name == "svm" else {"class_weight": "balanced"}
    return LinearSVC(C=c, tol=1e-7, max_iter=10**6, **options).fit(x, y).decision_function(test_x)


@pytest.mark.parametrize(
    ("name", "c"), [("svm", 1.0), ("svm", 0.01), ("recommended", 0.2), ("recommended", 5.0), ("nb", 1.0)]
)
def test_every_step_scores_as_scikit_learn_does(name, c):
    learner, labels = prepare(name, SENTENCES, "en", c), MADE.truth[ROWS].astype(np.int8)
    labels[::7, 1] = -1
    exact = replace(learner, tolerance=1e-4).grow(ROWS, labels, SIZES, TEST)
    usual = learner.grow(ROWS, labels, SIZES, TEST)
    for step, size in enumerate(SIZES):
        for code, column in enumerate(labels[:size].T):
            read = np.flatnonzero(column >= 0)
            expected = scikit_learn(name, c, learner.x.sparse[read], column[read], learner.x.sparse[TEST])
            assert exact[step, :, code] == pytest.approx(expected, abs=0.01)
            assert np.corrcoef(usual[step, :, code], expected)[0, 1] > 0.98


def test_a_dense_part_and_soft_labels_score_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(len(MADE.truth), 15)) + MADE.truth[:, :1]
    learner = replace(prepare("encoder", replace(SENTENCES, vectors=vectors), "en", 0.2), tolerance=1e-4)
    soft = np.where(rng.random((600, 3)) < 0.3, rng.random((600, 3)), MADE.truth[ROWS]).astype(np.float32)
    soft[::7, 1] = -1
    scores, x = learner.grow(ROWS, soft, SIZES, TEST), sp.hstack([learner.x.sparse, learner.x.dense], format="csr")
    for step, size in enumerate(SIZES):
        for code, column in enumerate(soft[:size].T):
            read = np.flatnonzero(column >= 0)
            weights = np.concatenate([side * len(read) / (2 * side.sum()) for side in (column[read], 1 - column[read])])
            model = LinearSVC(C=0.2, tol=1e-7).fit(x[np.tile(read, 2)], np.repeat([1, 0], len(read)), weights)
            assert scores[step, :, code] == pytest.approx(model.decision_function(x[TEST]), abs=0.01)
    assert learner.score_rows(learner.train(ROWS, soft), TEST) == pytest.approx(scores[-1, :, :3], abs=0.01)


def test_a_soft_label_is_half_the_reference_and_half_the_coders_share():
    said = {"all": "xxx", "most": "xx ", "one": "x  ", "none": "   ", "settled": "x  x", "overruled": "   x"}
    coders = "a", "b", "c", "adjudicated"
    rows = [
        ("d", name, 1, who, code.strip()) for name, own in said.items() for who, code in zip(coders, own, strict=False)
    ]
    coded = hand_labels(study_of(rows))
    assert coded.softened(0)[:, 0] == pytest.approx([1, 5 / 6, 1 / 6, 0, 2 / 3, 1 / 2], abs=0.002)
    assert class_counts(coded.softened(0), np.array([6]))[0, :, 0].tolist() == [2, 4]


@pytest.mark.parametrize("name", ["svm", "nb", "recommended"])
def test_one_class_predicts_that_class(name):
    learner, labels = prepare(name, SENTENCES, "en", 1.0), np.tile(np.int8([0, 1, -1]), (600, 1))
    scores = learner.grow(ROWS, labels, SIZES, TEST)
    says_yes = scores > thresholds_at_rate(scores, class_counts(labels, SIZES))[:, None]
    assert (says_yes[..., :3] == [False, True, False]).all()
    assert ((learner.scorer([learner.train(ROWS, labels)])(SENTENCES) > 0) == [False, True, False]).all()


@pytest.mark.parametrize("name", ["svm", "nb", "recommended"])
def test_a_trained_model_scores_new_text_as_it_scores_its_own_rows(name):
    learner, labels = prepare(name, SENTENCES, "en", 1.0), np.tile(MADE.truth[ROWS], 4).astype(np.int8)
    model = learner.train(ROWS, labels)
    assert model.shape[1] == 12
    assert learner.scorer([model])(SENTENCES)[TEST] == pytest.approx(learner.score_rows(model, TEST), abs=1e-4)


def test_thresholds_say_yes_at_the_smoothed_training_rate():
    scores = np.random.default_rng(0).normal(size=(1, 1000, 8)).astype(np.float32)
    counts = class_counts(np.int8([[1]] * 9 + [[0]] * 89), np.array([98]))
    assert (scores > thresholds_at_rate(scores, counts))[0, :, 0].sum() == 100


def test_counts_and_average_precision_by_group():
    rng = np.random.default_rng(0)
    scores, truth = rng.integers(-3, 4, (2, 90, 8)).astype(np.float32), rng.integers(-1, 2, (90, 2)).astype(np.int8)
    group = np.arange(90) % 3
    counts, areas = tally(scores, np.zeros((2, 8)), truth, group, 3), average_precision(scores, truth, group, 3)
    y, s = truth[:, 1], scores[1, :, 1]
    assert counts[2, 1, :, 1].tolist() == [((s > 0) & (group == 2) & read).sum() for read in (y == 1, y >= 0)]
    for slot, kept in enumerate([y >= 0, (y >= 0) & (group != 0)]):
        assert areas[slot, 1, 1] == pytest.approx(average_precision_score(y[kept], s[kept]))


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_the_solver_works_where_its_compile_cache_cannot_be_written(fault, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
    if fault == "no folder":  # its only place to write lies beneath a file
        (tmp_path / "file").touch()
        environment |= {
            "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
            "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        }
        prelude = ""
    code = prelude + "from codecurve.experiments.units import warm_up; warm_up(); print('trained')"
    run = subprocess.run([sys.executable, "-B", "-c", code], env=environment, capture_output=True, text=True)
    assert run.stdout == "trained\n", run.stderr
    assert not list(tmp_path.rglob("*.nbc"))
