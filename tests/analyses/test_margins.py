"""A plan for a margin: against the textbook, against what its batch then gives, and beside the overview."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import codecurve
from codecurve.analyses import code_steps, overview
from codecurve.analyses.plan import Plan
from codecurve.basics.errors import NotEnoughData
from codecurve.cli import app
from codecurve.coding.drawing import draw
from codecurve.experiments.runner import Runner
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.batches import batches
from codecurve.study.editing import change_setting
from codecurve.study.library import Library
from tests.support.labs import World

WORLD = World.of(simulate(Recipe("lab", many_codes(2), documents=200, sentences=20)).study)
WORLD = replace(WORLD, attributes=pd.DataFrame({"year": 2001 + np.arange(len(WORLD.agreed)) // 1700}))
PILOT = WORLD.coded(WORLD.blank(), sentences=300, twice=150)


def picked(table):
    return table[table["recommended"]].iloc[0]


def test_with_no_machine_it_is_the_textbooks_sample_size():
    silent = replace(WORLD, sentences=WORLD.sentences.assign(text=""))
    study = silent.coded(silent.blank(), sentences=300, twice=300)
    share = codecurve.prevalence(study)["prevalence"][0]
    unlimited = 1.96**2 * share * (1 - share) / 0.02**2
    needed = unlimited / (1 + unlimited / len(study.ids)) - 300
    row = codecurve.plan(study, margin=2).set_index("strategy").loc["random-sentences"]
    assert row["new_sentences"] == pytest.approx(needed, rel=0.08)
    assert row["hours"] == pytest.approx(row["new_sentences"] * 1.5 * 20 / 3600)


def test_the_batch_gives_the_margin_that_was_promised_in_four_cases_of_five():
    questions = [
        {"margin": 2, "lone_sentence_cost": 8},
        {"margin": 2, "lone_sentence_cost": 1},
        {"margin": 4, "by": "year"},
        {"goal": "margin", "hours": 6},
        {"margin": 3},
    ]
    ways, ratios = set(), []
    for seed in 1, 2, 3:
        pilot = WORLD.coded(WORLD.blank(), sentences=300, twice=150, seed=seed)
        for settings in questions:
            plan = Plan(**settings).run(pilot, Runner())
            pick, [request] = picked(plan.table), plan.requests
            assert pick["margin"] <= settings.get("margin", 100) / 100 and pick["hours"] <= settings.get("hours", 100)
            given = codecurve.estimate(WORLD.carried_out(pilot, request), by=plan.analysis.by)
            ways.add(pick["strategy"])
            ratios.append(pick["margin"] / ((given["high"] - given["low"]).max() / 2))
    assert len(ways) == 3
    assert np.mean(abs(np.array(ratios) - 1) <= 0.2) >= 0.8, ratios


def test_its_command_draws_its_batch_with_the_second_readings():
    Library().create(study := WORLD.coded(WORLD.blank(), sentences=300))
    plan = codecurve.plan(study, margin=4, by="year")
    _, *options = shlex.split(plan.attrs["notes"][-1].removeprefix("On the command line, deal it with ")[:-1])
    assert CliRunner().invoke(app, ["draw", study.name, *options]).exit_code == 0
    readers = batches(Library().open(study.name))[-1].dealt.groupby("sentence").size()
    assert [len(readers), (readers == 2).sum()] == picked(plan)[["new_sentences", "sentences_twice"]].tolist()
    assert (readers == 2).sum() >= 100


@pytest.mark.parametrize(
    ("settings", "words"), [({"margin": 0.2}, "is the cheapest way"), ({"goal": "margin"}, "fits in your 40 hours")]
)
def test_it_says_when_to_code_everything(settings, words):
    plan = Plan(**settings).run(PILOT, Runner())
    assert plan.headline.startswith("Code everything by hand") and words in plan.headline
    finished = WORLD.carried_out(PILOT, *plan.requests)
    assert set(codecurve.estimate(finished)["basis"]) == {"all hand-coded"}
    with pytest.raises(NotEnoughData, match="Every sentence is hand-coded"):
        codecurve.plan(finished, margin=2)


def test_hours_alone_give_both_answers():
    plan = codecurve.plan(PILOT, hours=3, repeats=2)
    assert plan["f1"].notna().all() and plan["margin"].between(0.01, 0.05).all()
    assert plan.attrs["headline"].startswith(codecurve.plan(PILOT, hours=3, goal="margin").attrs["headline"])


@pytest.mark.parametrize(("margin", "step"), [(2, code_steps.SAMPLE), (8, code_steps.REPORT)])
def test_the_overview_says_what_the_plan_says(margin, step):
    def only_autocoding(experiment, coded):
        if experiment.title != "Auto-coding":
            raise NotEnoughData("Not needed here.")
        return Runner()(experiment, coded)

    study = change_setting(PILOT, "margin", margin)
    found, plan = overview.Overview().run(study, only_autocoding), Plan(margin=margin).run(study, Runner())
    assert found.requests == plan.requests and (found.headline == plan.headline or not plan.requests)
    assert set(found.table["next_step"]) == {step}
    estimate = codecurve.estimate(study)
    assert found.table["margin"].tolist() == pytest.approx(((estimate["high"] - estimate["low"]) / 2).tolist())


@pytest.mark.parametrize(("margin", "from_the_rest"), [(2.2, True), (0.8, False)])
def test_after_more_text_is_imported_it_keeps_its_promise(margin, from_the_rest):
    world = replace(WORLD, attributes=None)
    study = world.grown(world.coded(world.blank(2600), sentences=1000, twice=200))
    plan = Plan(margin=margin, lone_sentence_cost=1).run(study, Runner())
    assert plan.requests[0].rest == from_the_rest
    given = codecurve.estimate(world.carried_out(study, *plan.requests))
    assert set(given["basis"]) == {"random sample"}
    assert (given["high"] - given["low"]).max() / 2 == pytest.approx(margin / 100, rel=0.15)


def test_with_a_batch_out_it_says_to_wait():
    study = draw(PILOT, *Plan(margin=2).run(PILOT, Runner()).requests)
    out = len(batches(study)[-1].sentences)
    assert codecurve.plan(study, margin=2).attrs["headline"].startswith(f"Wait for the {out:,} sentences")


@pytest.mark.parametrize(("times_too_wide", "aim"), [(1.001, 0.95), (1.4, 0.95), (1.6, 1)])
def test_a_top_up_aims_inside_the_target_and_promises_its_forecast(times_too_wide, aim):
    study = change_setting(PILOT, "learner", "nb")
    target = codecurve.plan(study, margin=50)["margin_now"][0] / times_too_wide
    table = codecurve.plan(study, margin=100 * target)
    promised = table.set_index("strategy")["margin"]["random-sentences"]
    assert 0.98 * aim * target < promised <= aim * target
    assert picked(table)["margin"] <= aim * target
    assert not picked(codecurve.plan(study, margin=100.1 * target * times_too_wide))["new_sentences"]
