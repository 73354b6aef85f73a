"""An ordered variable is judged as a whole, wherever reliability is judged."""

from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from codecurve.analyses import overview
from codecurve.analyses.advantage import _mean_agreement
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.reliability_first import CHECK, REVISE, to_settle
from codecurve.charts import results as charts
from codecurve.conventions.wording import figure
from codecurve.reporting import report_html
from codecurve.study.drafts import CodebookDraft
from codecurve.study.editing import revise_codebook
from codecurve.study.labels import hand_labels
from codecurve.study.record import START
from codecurve.study.writing import assembled

STEPS = [f"tone: {step}" for step in range(8)]  # nobody uses the last
_random = np.random.default_rng(0)
ANN = _random.integers(0, 7, 120)
BO = (ANN + _random.integers(-1, 2, 120)).clip(0, 6)
ALPHA = krippendorff.alpha([ANN, BO], level_of_measurement="ordinal")
WEIGHTED = cohen_kappa_score(ANN, BO, labels=range(8), weights="quadratic")


def rated(other=BO, kind="ordered", order=STEPS):
    readings = [
        {"sentence": i, "round": str(1 + i // 60), "coder": coder, "variable": "tone", "codes": STEPS[step]}
        for coder, steps in (("ann", ANN), ("bo", other))
        for i, step in enumerate(steps)
    ]
    return assembled(
        "rated",
        sentences=pd.DataFrame({"name": map(str, range(120))}),
        codebook=pd.DataFrame({"code": order, "variable": "tone", "kind": kind}),
        coders=pd.DataFrame({"coder": ["ann", "bo"]}),
        readings=pd.DataFrame(readings),
    ).closed(START, "Written by hand")


def fit(experiment, coded):
    raise AssertionError("Sentences with no text give nothing to fit.")


@pytest.mark.parametrize(("by", "rows"), [("", slice(None)), ("pair", slice(None)), ("round", slice(60))])
def test_agreement(by, rows):
    result = Agreement(by=by).run(rated(), fit)
    whole = result.table.query("code == '(tone)'").iloc[0]
    assert whole["estimate"] == pytest.approx(krippendorff.alpha([ANN[rows], BO[rows]], level_of_measurement="ordinal"))
    assert whole["weighted_kappa"] == pytest.approx(
        cohen_kappa_score(ANN[rows], BO[rows], labels=range(8), weights="quadratic")
    )
    figures = f"ordinal alpha {figure(ALPHA)}, weighted kappa {figure(WEIGHTED)}"
    assert result.headline == f"The coders reach the threshold of 0.667 on tone ({figures})."
    drawn = charts.agreement(result, 0.667).to_json()
    assert "(tone)" in drawn and "tone: 3" not in drawn


def test_overview_plan_and_advantage():
    study = rated()
    table = overview.Overview().run(study, fit).table
    assert table["reliability"].tolist() == pytest.approx([ALPHA] * 8)
    assert table["weighted_kappa"].tolist() == pytest.approx([WEIGHTED] * 8)
    assert not table["next_step"].isin([REVISE, CHECK]).any()
    assert to_settle(hand_labels(study), STEPS)[REVISE] == []
    first_round = krippendorff.alpha([ANN[:60], BO[:60]], level_of_measurement="ordinal")
    assert _mean_agreement(hand_labels(study), np.arange(60)) == pytest.approx([first_round] * 8)

    guessed = rated(BO[::-1])
    assert overview.Overview().run(guessed, fit).headline.endswith("The coders disagree on tone.")
    assert to_settle(hand_labels(guessed), STEPS[:2])[REVISE] == ["tone"]


def test_report():
    report = report_html(rated(), overview.Overview(), fit)
    assert f"ordinal alpha (Krippendorff, 2019) was {figure(ALPHA)} (95% CI" in report
    assert f"weighted kappa (Cohen, 1968) of {figure(WEIGHTED)}" in report


def test_a_stored_order_that_its_names_contradict_is_pointed_out():
    study = rated(order=[*STEPS[:2], *STEPS[3:], STEPS[2]])
    assert "Check the order of tone (0 < 1 < 3 <" in Agreement().run(study, fit).headline
    assert CodebookDraft.of(study).with_order(STEPS).saved(study).codes == STEPS


def test_marking_one_category_orders_its_variable_once_that_is_confirmed():
    study = rated(kind="one")
    draft = CodebookDraft.of(study)
    draft = replace(draft, edited=draft.edited.assign(kind=["ordered", *["one"] * 7]))
    assert draft.to_confirm == {"tone": STEPS}
    marked = draft.saved(study)
    assert marked.codebook.equals(revise_codebook(study, study.codebook.assign(kind="ordered")).codebook)
    assert CodebookDraft.of(marked).to_confirm == {}
