"""Figures and names read the same wherever they are shown."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

import codecurve
from builders import study_of
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.code_steps import EVERYWHERE
from codecurve.analyses.overview import Overview
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.reliability_first import CHECK
from codecurve.charts import results as charts
from codecurve.charts.style import short_labels, svg
from codecurve.conventions.columns import heading, number_form
from codecurve.conventions.wording import amount, change, count, count_that, figure, percent, reaches, rounds_named
from codecurve.experiments.runner import Runner
from codecurve.ui.overview import grid_html


def two_coders(pairs, rounds=("1",)):
    """From what ann and bo gave each sentence."""
    return study_of(
        [
            (f"d{i % 8}", i, rounds[i % len(rounds)], coder, codes)
            for i, pair in enumerate(pairs)
            for coder, codes in zip(("ann", "bo"), pair, strict=True)
        ]
    )


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (figure(-0.0004, 3), "0.000"),
        (figure(0.145), "0.15"),
        (figure(-0.125), "-0.13"),
        (figure(0.665, 2, 0.667), "0.665"),
        (figure(0.6668, 2, 0.667), "0.6668"),
        (figure(np.float64(0.7), 2, np.float64(0.667)), "0.70"),
        (change(0.0004, 3), "0.000"),
        (change(-0.0004, 3), "0.000"),
        (change(0.0196, 3, 0.02), "+0.0196"),
        (percent(0.4125, 1), "41.3%"),
        (percent(0.125), "13%"),
        (percent(0.996), "99.6%"),
        (percent(0.0002), "0.02%"),
        (percent(1), "100%"),
        (amount(1.0, "hour"), "1 hour"),
        (amount(1.5, "hour"), "1.5 hours"),
        (amount(1e6), "1000000"),
        (count(1.2, "code"), "1 code"),
        (count_that(1, "sentence", "was", "were"), "1 sentence was"),
        (rounds_named(["2"]), "round 2"),
        (rounds_named(["1", ""]), "rounds 1 and (none)"),
        (rounds_named(["Background"]), "round Background"),
        (rounds_named(["pilot", "Round 2"]), "round pilot and Round 2"),
    ],
)
def test_wording(shown, expected):
    assert shown == expected


@given(st.integers(1, 999), st.integers(-600, 600))
def test_a_figure_stands_on_the_side_of_its_verdict(thousandths, off):
    threshold, value = thousandths / 1000, thousandths / 1000 + off / 100_000
    assert (float(figure(value, 2, threshold)) >= threshold) == reaches(value, threshold)


def test_page_report_and_chart_round_alike(tmp_path):
    study = two_coders([("a;b", "a;b")] * 29 + [("a", "a")] * 136 + [("", "")] * 235)  # 41.25% and 7.25%
    result = Prevalence().run(study, Runner())

    def page(frame):
        from codecurve.ui import tables

        tables.show(frame, "prevalence")

    assert AppTest.from_function(page, args=(result.table,)).run().dataframe[0].value["prevalence"].tolist()[:2] == [
        41.3,
        7.3,
    ]
    report = codecurve.report(study, tmp_path / "report.html", learner="nb").read_text(encoding="utf-8")
    assert "<td>41.3%</td>" in report
    assert "<td>7.3%</td>" in report
    assert "in 7.3%" in result.headline
    assert {"41.3%", "7.3%"} <= set(re.findall(r"; prevalence: ([\d.]+%)", svg(charts.prevalence(result))))


def test_a_kappa_just_under_the_threshold_looks_it(monkeypatch):
    monkeypatch.setattr("codecurve.ui.overview.address", lambda page, **controls: page)
    study = two_coders([("a", "a"), ("", "")] * 25 + [("a", ""), ("", "a")] * 5)  # two thirds
    result = Agreement().run(study, Runner())
    assert (
        result.headline
        == "The coders reach the threshold of 0.667 on 0 of 1 code. They agree least on a (kappa 0.6667)."
    )
    assert number_form(result.table, "kappa") == (1, 4, "")
    assert "0.6667 <small>below</small>" in grid_html(Overview(learner="nb").run(study, Runner()), 0.667)


def test_a_round_is_not_called_round_twice():
    study = two_coders([("a", "a"), ("", ""), ("a", "")] * 4, rounds=("1", "Round 2"))
    table = codecurve.agreement(study, by="round", table="heat-map")
    assert [heading(column) for column in table] == ["Code", "Round 1", "Round 2", "Mean"]


def test_more_reading_is_not_advised_for_a_code_on_every_sentence():
    study = two_coders([("all;some", "all;some"), ("all", "all"), ("all;some", "all")] * 4)
    assert codecurve.overview(study, learner="nb")["next_step"].tolist() == [EVERYWHERE, CHECK]


LONG = "Attribution of responsibility for the accident to the"


@pytest.mark.parametrize(
    "names",
    [
        [f"{LONG} government", f"{LONG} operator", LONG, "Short"],
        [f"{LONG} {who}, in statements that were made in {year}" for who in ("state", "firm") for year in (2011, 2012)],
        ["原子力発電所の事故についての責任の帰属に関する記述：" + who for who in ("政府", "電力会社")],
    ],
)
def test_long_names_get_short_labels_of_their_own(names):
    labels = short_labels(names)
    assert len({labels.get(name, name) for name in names}) == len(names)
    assert all(len(labels[name]) <= 48 for name in names if name != "Short")


@pytest.mark.parametrize("analysis", [Prevalence(), Prevalence(by="coder"), Prevalence(together=True)])
def test_a_chart_tells_long_codes_apart(analysis):
    one, other = f"{LONG} government", f"{LONG} operator"
    drawn = svg(charts.prevalence(analysis.run(two_coders([(one, one), (other, f"{one};{other}")] * 4), Runner())))
    labels = pd.Series(re.findall(r">([^<>]*)</text>", drawn))
    assert labels.str.contains("….*government").sum() == labels.str.contains("….*operator").sum() > 0
