"""Both papers' experiments, from text to table, against the same protocols in plain scikit-learn."""

import re
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
import Stemmer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

import codecurve
from codecurve.basics.paths import DATA
from codecurve.simulation import many_codes, simulate
from codecurve.study.labels import hand_labels
from tests.support.studies import LAB

# With a round for each document, the order of training is fixed, and only who begins is left to chance.
DOCUMENTS = 24
RECIPE = replace(LAB, codes=many_codes(2), documents=DOCUMENTS, rounds=DOCUMENTS)
MADE = simulate(RECIPE.with_every_code(miss=0.35))
STUDY, TRUTH, TEXTS = MADE.study, MADE.truth.astype(bool), MADE.study.sentences["text"]
ODD = STUDY.document % 2 == 1


@pytest.fixture(scope="module")
def stems():
    stop, stemmer = set((DATA / "smart-stop-list.txt").read_text().split()), Stemmer.Stemmer("porter")

    def analyse(text):
        return stemmer.stemWords([word for word in re.findall(r"\w+", text.lower()) if word not in stop])

    return CountVectorizer(analyzer=analyse, binary=True, dtype=float).fit_transform(TEXTS)


def svm(x, y, new):
    return LinearSVC(loss="hinge", max_iter=10**5, random_state=0).fit(x, y).predict(new)


def nb(x, y, new):
    seen = np.unique(x.indices)
    return MultinomialNB().fit(x[:, seen], y).predict(new[:, seen])


def balanced_svm(x, y, new):
    scores = LinearSVC(C=0.2, class_weight="balanced").fit(x, y).decision_function(new)
    return scores > np.quantile(scores, 1 - y.mean())


def predicted(learn, x, labels, new):
    return np.column_stack([learn(x, y, new) if np.ptp(y * 1) else np.full(new.shape[0], y[0]) for y in labels.T])


def f1(says_yes, truth):
    return 2 * (says_yes & truth).sum(0) / (says_yes.sum(0) + truth.sum(0))


def held_out_f1(learn, x, tests):
    says_yes = np.zeros_like(TRUTH)
    for test in tests:
        says_yes[test] = predicted(learn, x[~test], TRUTH[~test], x[test])
    return f1(says_yes, TRUTH)


def our_curve(learner):
    table = codecurve.curve(STUDY, learner=learner, sizes=[DOCUMENTS // 2], repeats=1)
    return table.pivot(index="documents", columns="code", values="f1")[STUDY.codes]


@pytest.mark.parametrize("learn", [svm, nb])
def test_a_curve_at_half_of_the_documents_and_at_all_but_one(learn, stems):
    each = [STUDY.document == document for document in range(DOCUMENTS)]
    at_half, at_all_but_one = our_curve(learn.__name__).to_numpy()
    # With so few documents our solver, which stops sooner, is allowed what it is on the real corpora.
    assert at_half == pytest.approx(held_out_f1(learn, stems, [ODD, ~ODD]), abs=0.02)
    assert at_all_but_one == pytest.approx(held_out_f1(learn, stems, each), abs=0.01)


def test_recommended_is_close_to_its_plain_counterpart():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2, token_pattern=r"\w+|[?!%]")
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, min_df=3)
    x = sp.hstack([words.fit_transform(TEXTS), letters.fit_transform(TEXTS)], format="csr") * 0.5**0.5
    # Ours also reads a sentence's neighbours, so the two are not the same model.
    expected = held_out_f1(balanced_svm, x, [ODD, ~ODD])
    assert our_curve("recommended").to_numpy()[0] == pytest.approx(expected, abs=0.03)


def test_the_net_advantage(stems):
    train, test = np.flatnonzero(STUDY.document < 16), STUDY.document >= 16
    said = hand_labels(STUDY).latest.labels.reshape(len(TRUTH), 2, -1) == 1  # [sentence, coder, code]
    budgets = len(train) * np.arange(1, 21) // 20

    def mean_f1(labels, sizes):
        return np.mean([f1(predicted(svm, stems[:n], labels[:n], stems[test]), TRUTH[test]) for n in sizes], 0)

    # The coders take documents in turn, and either may begin.
    hybrid = [mean_f1(said[train, (STUDY.document[train] + first) % 2], budgets) for first in (0, 1)]
    expected = mean_f1(TRUTH, budgets // 2) - np.mean(hybrid, 0)
    rounds = {"train_rounds": STUDY.rounds[:16], "test_rounds": STUDY.rounds[16:]}
    found = codecurve.advantage(STUDY, learner="svm", repeats=400, **rounds)
    assert found["net_advantage"].to_numpy() == pytest.approx(expected, abs=0.01)
    assert np.abs(expected).max() > 0.03, "an advantage of zero must not pass"


def test_a_saving_is_read_off_the_two_curves(stems):
    row = codecurve.saving(STUDY, repeats=2).iloc[0]
    assert row["svm_f1"] == pytest.approx(held_out_f1(svm, stems, [ODD, ~ODD]).mean(), abs=0.01)
    curve = codecurve.curve(STUDY, repeats=2).query("code == '(macro)'")
    reached = curve["documents"][curve["f1"] >= row["svm_f1"]].min()
    assert reached - 1 < row["documents_needed"] <= reached
    assert row["times_fewer"] == pytest.approx(DOCUMENTS / 2 / row["documents_needed"])
