"""What a plan promises can be drawn, and what it cannot plan for it names."""

from dataclasses import replace

import numpy as np
import pytest

import codecurve
from codecurve.analyses.plan_for_f1 import batches_for
from codecurve.basics.errors import NotEnoughData
from codecurve.coding.drawing import draw
from codecurve.simulation import simulate
from codecurve.stats.strategies import SECOND
from codecurve.study.batches import batches
from tests.support.studies import LAB, read_once, rebuilt

RECIPE = replace(LAB, documents=30, sentences=20, uncoded=12, rounds=1)
STUDY = simulate(replace(RECIPE, codes=(*RECIPE.codes[:2], replace(RECIPE.codes[2], prevalence=0.01)))).study
QUICK = {"learner": "nb", "repeats": 2, "goal": "f1"}


def final_labels_only():
    return rebuilt(STUDY, readings=STUDY.readings[:0], coders=STUDY.coders[:0])


def one_coder():
    own = STUDY.readings[STUDY.readings["coder"] == STUDY.coders["coder"][0]]
    return rebuilt(STUDY, readings=own, coders=STUDY.coders[:1], decisions=STUDY.decisions[:0])


@pytest.mark.parametrize(("lab", "advice"), [(final_labels_only, "two coders"), (one_coder, "a second coder")])
def test_a_lab_without_two_coders_is_told_to_name_them_and_gets_what_was_promised(lab, advice):
    study = lab()
    plan = codecurve.plan(study, hours=1, **QUICK)
    new, twice = plan[["new_documents", "coded_twice"]].iloc[0]
    assert plan.attrs["headline"].startswith(f"Code {new} more documents once each, with a second coder on {twice} of")
    assert "That is 1 hour, " in plan.attrs["headline"]
    assert plan.attrs["headline"].endswith(f"Name {advice} when you draw the batch.")
    assert f"draw --documents {new} --twice {twice}." in plan.attrs["notes"][-1]
    [request] = batches_for(study, plan)
    readers = batches(draw(study, replace(request, coders=("ann", "bo"))))[-1].dealt.groupby("place")["coder"].nunique()
    assert (len(readers), (readers == 2).sum()) == (new, twice)


def test_a_batch_is_no_larger_than_what_is_left():
    plan = codecurve.plan(study := one_coder(), **QUICK)
    [request] = batches_for(study, plan)
    assert plan["new_documents"][0] > request.documents == 12
    assert 0 < request.twice < 12


def test_a_plan_to_second_code_deals_that_first():
    study = read_once(STUDY, np.arange(22, 30))
    plan = codecurve.plan(study, hours=3, **QUICK)
    second, new = batches_for(study, plan.assign(recommended=plan["strategy"] == SECOND))
    dealt = batches(draw(study, second))[-1].dealt
    assert set(study.document[dealt["sentence"]]) == set(range(22, 30))
    assert dealt.merge(study.readings, on=["sentence", "coder"]).empty
    assert new.twice == new.documents


def test_a_code_that_is_too_rare_is_named():
    study = one_coder()
    plan = codecurve.plan(study, codes=["Code 1", "Code 3"], **QUICK)
    assert "Too rare to plan for: Code 3." in plan.attrs["headline"]
    assert any(note.startswith("Left out: Code 3.") for note in codecurve.plan(study, **QUICK).attrs["notes"])
    with pytest.raises(NotEnoughData, match=r"Too rare to plan for: Code 3\. .* 30 positives"):
        codecurve.plan(study, codes="Code 3", **QUICK)
