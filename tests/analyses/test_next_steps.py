"""A study in any state has one next step, and is never told to report what its intervals do not support."""

import re
from dataclasses import replace

import pandas as pd
import pytest

from codecurve import reporting
from codecurve.analyses import code_steps
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.overview import Overview
from codecurve.analyses.plan import Plan
from codecurve.analyses.reliability_first import CONFIRM
from codecurve.analyses.report import Report
from codecurve.analyses.study_steps import Action, Milestone, before_coding
from codecurve.basics.errors import NotEnoughData
from codecurve.coding.draw_request import READ_ONCE, DrawRequest
from codecurve.coding.drawing import draw
from codecurve.experiments.runner import Runner
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.simulation.studies import MACHINE_CODER
from codecurve.study import writing
from codecurve.study.editing import change_setting, revise_codebook
from codecurve.study.record import IMPORT
from codecurve.study.view import Study

LAB = Recipe(
    "lab", many_codes(2), documents=30, uncoded=70, sentences=15, years=(2001, 2002), random=True, adjudicated=True
).with_every_code(miss=0.03, false_alarm=0.01)


def made(margin=10, recipe=LAB, **changes):
    return change_setting(simulate(replace(recipe, **changes)).study, "margin", margin)


def part_of(study, *tables, **others):
    kept = {name: getattr(study, name) for name in ("sentences", *tables)}
    return writing.assembled("lab", study.settings, **kept, **others).closed(IMPORT, "Imported")


def only_autocoding(experiment, coded):
    if experiment.title != "Auto-coding":
        raise NotEnoughData("Not needed here.")
    return Runner()(experiment, coded)


def overview(study, **settings):
    return Overview(learner="nb", **settings).run(study, only_autocoding)


def actions(study, **settings):
    return [step.action for step in overview(study, **settings).steps]


def test_before_any_coding():
    world = made()
    assert before_coding(Study("empty")).action == Action.IMPORT_DOCUMENTS
    assert before_coding(part_of(world)).action == Action.IMPORT_CODEBOOK
    pilot = before_coding(study := part_of(world, "codebook"))
    assert (pilot.milestone, pilot.request) == (Milestone.PILOT, DrawRequest(documents=20))
    out = before_coding(draw(study, replace(pilot.request, coders=("ann", "bo"))))
    assert (out.milestone, out.action) == (Milestone.PILOT, Action.IMPORT_WORKBOOKS)
    assert before_coding(world) is None


def test_a_pilot_of_long_documents_is_one_of_sentences():
    assert before_coding(part_of(made(sentences=200, uncoded=0), "codebook")).request == DrawRequest(sentences=300)


def test_weak_agreement_leads_to_a_new_definition_and_then_to_new_sentences():
    weak = made(recipe=LAB.with_every_code(miss=0.4, false_alarm=0.2), rounds=1)
    assert actions(weak) == [Action.DISCUSS]
    weak = revise_codebook(weak, weak.codebook.assign(definition="This."))
    revised = revise_codebook(weak, weak.codebook.assign(exclusions="Not this."))
    assert overview(revised).requests == [DrawRequest(again="all")]
    better = made(rounds=1).readings.assign(round="2", since=0)
    step = overview(writing.with_readings(revised, better).closed(IMPORT, "Coded again")).steps
    (afresh,) = [own for own in step if own.request]
    assert afresh.milestone == Milestone.AGREEMENT and afresh.request.twice and not afresh.request.again


def test_what_was_read_once_goes_to_a_second_coder():
    (step,) = overview(made(double_coded=0)).steps
    assert (step.milestone, step.request.again) == (Milestone.AGREEMENT, READ_ONCE)


def test_ties_are_settled_first_and_a_majority_can_stand():
    assert actions(made(adjudicated=False)) == [Action.ADJUDICATE, Action.COMPARE]
    assert actions(made(adjudicated=False, coders=3, readers=3)) == [Action.COMPARE]


def test_a_batch_that_is_out_is_waited_for():
    assert actions(draw(made(margin=1), DrawRequest(documents=5))) == [Action.IMPORT_WORKBOOKS]


def test_the_claim_waits_for_the_margin_and_needs_no_groups():
    assert actions(made(margin=1)) == [Action.DRAW]
    assert actions(made(years=())) == [Action.REPORT]
    assert actions(made(uncoded=0)) == [Action.COMPARE]


def test_a_code_is_not_reported_while_its_interval_reaches_under_the_threshold():
    study = made()
    table = overview(study).table
    found = overview(study, threshold=(table["low"].max() + table["reliability"].min()) / 2)
    assert table["low"].max() < table["reliability"].min()
    assert set(found.table["next_step"]) == {CONFIRM}
    assert [step.action for step in found.steps] == [Action.DRAW] and found.requests[0].twice


def test_the_plan_needs_no_more_coding_only_when_the_overview_says_to_report():
    study = made()
    table = overview(study).table
    in_the_interval = (table["low"].max() + table["reliability"].min()) / 2
    for threshold, is_done in (table["low"].min() - 0.01, True), (in_the_interval, False):
        plan = Plan(learner="nb", margin=10, threshold=threshold).run(study, only_autocoding)
        assert (actions(study, threshold=threshold) == [Action.COMPARE]) == is_done
        assert plan.headline.startswith("No more coding is needed: the coding") == is_done
        assert ("have two coders read more" in plan.headline) != is_done


def report_and_its_analyses(study, monkeypatch, **settings):
    analyses = []

    def result_of(analysis):
        analyses.append(analysis)
        return analysis.run(study, only_autocoding)

    monkeypatch.setattr(reporting, "_results", lambda *_: result_of)
    monkeypatch.setattr(reporting, "svg", lambda chart: "")
    return reporting.report_html(study, Report(learner="nb", **settings), only_autocoding), analyses


def test_a_report_rests_on_the_overviews_machine_throughout(monkeypatch):
    study = made(machine=0.3)
    unnamed, analyses = report_and_its_analyses(study, monkeypatch)
    assert {own.machine for own in analyses if isinstance(own, Overview | Plan | Estimate)} == {MACHINE_CODER}
    as_the_page_asks, _ = report_and_its_analyses(study, monkeypatch, machine=overview(study).machine)
    assert unnamed == as_the_page_asks


def test_a_report_that_is_to_use_no_machine_uses_none_for_its_margins(monkeypatch):
    study = made(machine=0.3)
    html, analyses = report_and_its_analyses(study, monkeypatch, machine="none")
    assert {own.machine for own in analyses if isinstance(own, Overview | Plan | Estimate)} == {"none"}
    assert "The margins are from the sample alone" in html
    assert overview(study, machine="none").table["margin"].gt(overview(study).table["margin"]).all()


def test_the_headline_of_the_whole_corpus_is_one_sentence_with_three_numbers():
    found = Estimate(machine="none").run(made(), only_autocoding)
    top = found.table.loc[found.table["prevalence"].idxmax()]
    numbers = re.findall(r"\d[\d.,]*\d", found.headline.removeprefix(top["code"]))
    assert numbers == [f"{100 * top[column]:.1f}" for column in ("prevalence", "low", "high")]
    assert ". " not in found.headline


def test_a_machine_that_is_fit_narrows_the_margins_once_it_has_read_the_rest():
    study = made(margin=1, machine=0.3)
    with_it, without = overview(study), overview(made(margin=1))
    assert with_it.machine == MACHINE_CODER
    assert with_it.table["margin"].lt(without.table["margin"]).all()

    readings = study.readings.assign(since=0)
    on_coded = readings[readings["sentence"] < 30 * 15]
    unfinished = overview(
        part_of(study, "codebook", "coders", readings=on_coded, decisions=study.decisions.assign(since=0))
    )
    assert (unfinished.steps[0].action, unfinished.machine) == (Action.RUN_MACHINE, "")


@pytest.mark.parametrize(("low", "step"), [(0.7, code_steps.REPORT), (0.6, CONFIRM), (None, CONFIRM)])
def test_reporting_takes_the_whole_interval(low, step):
    code = pd.Series({"reliability": 0.8, "low": low, "high": 0.9, "margin": 0.01}, dtype=float)
    assert code_steps.next_step(code, 0.667, ready=True, margin=0.02) == step
