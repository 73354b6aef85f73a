import re
from dataclasses import replace

import altair as alt
import pytest
from streamlit.testing.v1 import AppTest

import codecurve
from codecurve import __version__
from codecurve.analyses.advantage import Advantage
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Autocode
from codecurve.analyses.curve import Curve
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.plan import Plan
from codecurve.analyses.prevalence import Prevalence
from codecurve.charts import results as charts
from codecurve.charts.style import PALETTE, svg
from codecurve.experiments.runner import Runner
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.labels import hand_labels
from codecurve.study.training import training

LAB = Recipe(
    "lab", many_codes(3), documents=24, uncoded=9, sentences=15, rounds=2, adjudicated=True, years=(2001, 2002)
)
STUDY = simulate(LAB).study
VIEWS = [
    (Agreement(), lambda result: charts.agreement(result, 0.667)),
    (Agreement(by="round"), lambda result: charts.agreement(result, 0.667)),
    (Agreement(by="document"), lambda result: charts.agreement(result, 0.667)),
    (Agreement(by="coder"), charts.coders),
    (Prevalence(), charts.prevalence),
    (Prevalence(by="coder"), charts.prevalence),
    (Prevalence(together=True), charts.prevalence),
    (Curve(), lambda result: charts.curve(result, Forecast().run(STUDY, Runner()))),
    (Curve(), lambda result: charts.curve(result, runs=True)),
    (Curve(), lambda result: charts.curve(result, measure="recall", together=True)),
    (Advantage(repeats=10), charts.advantage),
    (Advantage(repeats=10), charts.arms),
    (Plan(learner="nb"), charts.plan),
    (Autocode(), charts.autocode),
    (Estimate(), charts.estimate),
    (Estimate(by="year", sample="random"), charts.estimate),
]


@pytest.mark.parametrize(("analysis", "draw"), VIEWS)
def test_every_chart_is_valid_has_tooltips_and_draws(analysis, draw):
    chart = draw(analysis.run(STUDY, Runner()))
    assert "'tooltip'" in str(chart.to_dict(validate=True))
    assert ("Code once" if isinstance(analysis, Plan) else "Code 3") in svg(chart)


def test_a_code_keeps_its_colour_when_drawn_alone():
    drawn = svg(charts.curve(Curve().run(STUDY, Runner()), codes=["Code 3"]))
    assert [colour in drawn for colour in PALETTE[:3]] == [False, False, True]


def test_a_file_that_is_made_while_a_page_draws_its_chart_keeps_its_data_to_itself(monkeypatch):
    def page(result):
        import streamlit as st

        from codecurve.charts import results as charts
        from codecurve.ui import results, session

        session.visitor().study, st.session_state["_study"] = result.study, ("lab", "")
        results.chart("curve", charts.curve, result)

    other, to_dict, meanwhile = charts.prevalence(Prevalence().run(STUDY, Runner())), alt.FacetChart.to_dict, []

    def interrupted(chart, *args, **options):
        meanwhile.append(svg(other))
        return to_dict(chart, *args, **options)

    result = Curve().run(STUDY, Runner())
    monkeypatch.setattr(alt.FacetChart, "to_dict", interrupted)
    drawn = AppTest.from_function(page, args=(result,), default_timeout=60).run()
    assert len(drawn.get("vega_lite_chart")[0].proto.datasets) == 1
    assert meanwhile == [svg(other)]


def test_the_report_stands_alone_and_has_what_a_paper_needs(tmp_path):
    report = codecurve.report(STUDY, tmp_path / "report.html", seed=7, by="year").read_text(encoding="utf-8")
    assert report.count("<svg") == 11
    assert not re.search(r"<script|<link|src=|url\((?!#)", report)
    methods, kappa = report.partition('id="methods"')[2], codecurve.agreement(STUDY)["kappa"][0]
    for fact in (
        f"(Cohen, 1960) was {kappa:.2f}",
        "24 documents",
        "seed: 7",
        training(hand_labels(STUDY)).fingerprint[:12],
        __version__,
        "Simulated",
    ):
        assert fact in methods


def test_the_report_says_what_a_study_cannot_feed(tmp_path):
    bare = simulate(replace(LAB, double_coded=0, adjudicated=False), text=False).study
    report = codecurve.report(bare, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "No sentence was read by two coders" in report
    assert "needs the text" in report
