"""Against independent implementations, on the real corpora."""

import numpy as np
import pandas as pd
import pytest

import codecurve
from codecurve.experiments.arms import ArmsExperiment
from codecurve.study.labels import hand_labels
from tests.support.every_analysis import check_every_analysis
from tests.support.studies import coded_only, corpus

pytestmark = pytest.mark.usefixtures("shared")
FINAL_LABELS_ONLY = ["claudette", "disapere-102", "f1000rd"]
WITH_CODERS = ["app-emotions", "disapere", "parlasent-120", "popbert"]


@pytest.mark.parametrize("name", WITH_CODERS)
def test_agreement(name, shared):
    expected = pd.read_csv(shared / "reference" / "agreement-corpora.csv").query("corpus == @name").set_index("code")
    found = codecurve.agreement(corpus(name)).set_index("code").loc[expected.index]
    for column in "sentences", "alpha", "kappa":
        undefined = column == "kappa" and name != "parlasent-120"  # Cohen's is for exactly two coders
        assert found[column].tolist() == pytest.approx(expected[column].tolist(), abs=1e-6, nan_ok=undefined)
    assert found["scott_fleiss"].notna().all()
    if name in ("parlasent-120", "popbert"):  # the reference has it where every sentence has as many readers
        assert found["scott_fleiss"].tolist() == pytest.approx(expected["fleiss"].tolist(), abs=1e-6)


@pytest.mark.parametrize("learner", ["svm", "nb", "recommended"])
def test_curves(learner, shared):
    expected = pd.read_csv(shared / "reference" / f"curve-disapere-102-{learner}.csv").set_index(["documents", "code"])
    found = codecurve.curve(corpus("disapere-102"), learner=learner).set_index(["documents", "code"])
    gap = (found["f1"].loc[expected.index] - expected["f1"]).unstack()
    if learner == "recommended":
        assert gap.mean(axis=1).min() >= -0.01
    else:
        assert gap.loc[10:].abs().max(axis=None) <= 0.02
        assert gap.loc[[51, 101]].abs().max(axis=None) <= 0.005


def test_advantage(shared):
    expected = pd.read_csv(shared / "reference" / "advantage-parlasent-120-svm.csv")
    found = codecurve.advantage(corpus("parlasent-120"), learner="svm")
    assert found["net_advantage"].tolist() == pytest.approx(expected["net_advantage"].tolist(), abs=0.01)


@pytest.mark.parametrize(
    ("name", "documents", "vote"), [("disapere", 59, False), ("app-emotions", 1108, True), ("popbert", 8770, True)]
)
def test_pools(name, documents, vote):
    # Sentences with no document and the same text are one document here.
    pool = ArmsExperiment(learner="svm", language="en", c=1, seed=0).pool(hand_labels(corpus(name)))
    assert (len(pool.round), pool.vote) == (documents, vote)


def test_recommended_saves_two_thirds_of_the_coding_on_the_hardest_corpus():
    assert codecurve.saving(corpus("claudette"), repeats=5)["times_fewer"][0] >= 3


@pytest.mark.parametrize("name", FINAL_LABELS_ONLY + WITH_CODERS)
def test_every_analysis_works_or_says_what_is_missing(name):
    study = corpus(name)
    if name in ("popbert", "claudette"):  # a quarter has the same shape, in a quarter of the time
        study = coded_only(study, np.arange(0, study.document.max(), 4))
    check_every_analysis(study, has_coders=name in WITH_CODERS)
