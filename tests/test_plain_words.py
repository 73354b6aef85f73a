"""What a new user reads beside a figure is true of their study, and agrees with the other pages."""

import io
from dataclasses import replace
from types import SimpleNamespace

import docx
import numpy as np
import pandas as pd
import pytest

import codecurve
from builders import study_of
from codecurve.analyses import hand_values, judge_summary, saving
from codecurve.analyses.compare import Compare
from codecurve.analyses.plan import Plan
from codecurve.conventions.columns import heading, in_plain_words, meaning, p_values
from codecurve.conventions.wording import figure
from codecurve.experiments.runner import Runner
from codecurve.reporting.methods import methods_section
from codecurve.reporting.word import word_bytes
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.labels import hand_labels
from codecurve.study.terms import ADJUDICATED

LAB = Recipe("lab", many_codes(2), documents=16, uncoded=8, sentences=10, outlets=("A", "B"), random=True)
LAB = replace(LAB, adjudicated=True, double_coded=12).with_every_code(miss=0.03, false_alarm=0.01)
COMPARE = Compare(learner="nb", by="outlet")


@pytest.fixture(scope="module")
def study():
    return simulate(LAB).study


def methods(study, compare=COMPARE):
    return methods_section(study, compare, lambda part: part.run(study, Runner()))


def test_the_word_file_has_the_differences(study):
    found, row = methods(study), COMPARE.run(study, Runner()).table.iloc[0]
    head, first, _ = (
        [cell.text for cell in own.cells] for own in docx.Document(io.BytesIO(word_bytes(found))).tables[4].rows
    )
    difference, low, high = (figure(100 * row[name], 1).replace("-", "−") for name in ("difference", "low", "high"))
    assert head == ["Code", "Group", "Baseline", "Difference", "95% CI", "Adjusted p", "Verdict"]
    assert first == [
        row["code"],
        "B",
        "A",
        difference,
        f"{low} to {high}",
        figure(row["adjusted_p"], 3),
        row["verdict"],
    ]
    assert "Table A5 gives the results" in found.paragraph
    assert str(found.tables).count("sentences read once are adjusted") == 1


def test_an_unfit_machine_is_said_to_leave_corrected_figures_valid(study):
    assert "not fit to use" in (text := methods(study).paragraph) and "valid whatever their quality" in text
    assert "valid whatever" not in methods(study, replace(COMPARE, sample="other")).paragraph
    unfit = pd.DataFrame({"code": study.codes, "fit_to_use": False, "why_not": "worse than the humans"})
    assert "corrected prevalences and comparisons hold" in judge_summary.next_step(study, unfit)
    done = Plan(learner="nb", margin=30, threshold=0.1).run(study, Runner()).headline
    assert done.startswith("No more coding is needed") and done.endswith("even if no machine is fit to use.")


@pytest.mark.parametrize(("is_open", "is_single"), [(True, False), (False, True), (True, True)])
def test_hand_labels_are_described_by_the_cases_that_the_study_has(is_open, is_single):
    rows = [(1, 1, "", "ann", "x"), (1, 1, "", "bo", ""), (1, 1, "", ADJUDICATED, "x")]
    rows += [(2, 2, "", "ann", "x"), (2, 2, "", "bo", "")] * is_open + [(3, 3, "", "ann", "x")] * is_single
    study = study_of(rows)
    for words in hand_values.described(hand_labels(study)), " ".join(codecurve.prevalence(study).attrs["notes"]):
        assert ("open" in words, "read once" in words) == (is_open, is_single)


def test_a_decision_on_a_single_reading_adjusts_nothing_else():
    study = study_of([(1, 1, "", "ann", ""), (1, 1, "", ADJUDICATED, "x"), (2, 2, "", "ann", "x")])
    assert "counts as the mean of its readings" in hand_values.described(hand_labels(study))


def test_a_column_is_headed_by_what_it_holds():
    advantage, agreement = pd.DataFrame(columns=["net_advantage", "kappa"]), pd.DataFrame(columns=["kappa"])
    assert [heading("kappa", table) for table in (advantage, agreement)] == ["Mean training kappa", "Kappa"]
    assert "Agreement page" in meaning("kappa", advantage) and "Agreement page" in meaning("human_kappa", agreement)
    assert "partly coded" in meaning("random_documents", agreement)


def test_no_p_is_shown_as_zero():
    table = pd.DataFrame({"p": [0, 0.0009, 0.001, 0.25, np.nan]})
    assert p_values(table, "p") == ["<0.001", "<0.001", "0.001", "0.250", ""]


def test_the_overviews_verdict_is_in_the_apps_words():
    table = pd.DataFrame({"verdict": ["hybrid", None], "next_step": ""})
    assert in_plain_words(table)["verdict"][0] == "single coding"
    assert in_plain_words(table.assign(verdict=np.nan))["verdict"].isna().all()


@pytest.mark.parametrize(("svm_f1", "is_advised"), [(1.0, True), (0.0, False)])
def test_a_better_svm_is_suggested(study, monkeypatch, svm_f1, is_advised):
    monkeypatch.setattr(saving, "measure", lambda *_: SimpleNamespace(f1=np.array([[svm_f1]])))
    headline = saving.Saving(repeats=1).run(study, Runner()).headline
    assert ("svm may suit this study better" in headline) == is_advised
