"""The parts of the Compare groups page."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from codecurve.analyses import predictors
from codecurve.analyses.base import Result
from codecurve.analyses.compare import LINEAR, LOGISTIC, Compare
from codecurve.analyses.data_table import DOCUMENT, SENTENCE, scripts
from codecurve.analyses.groups import MOST_GROUPS
from codecurve.analyses.outcomes import NO_SAMPLE, SAMPLED
from codecurve.conventions.wording import split_list
from codecurve.outputs.exporting import csv_pieces
from codecurve.study.view import Study
from codecurve.ui import computing, controls, glossary, learners, results, sampling, text

_TREND, _CUT, _BINS = "Trend", "Before and after", "Bins"
_SHOWN = ["code", "group", "difference", "low", "high", "verdict", "adjusted_p", "prevalence", "baseline_prevalence"]


def controls_for(study: Study, row: DeltaGenerator) -> dict[str, Any]:
    """What to compare by, and what to hold fixed. A choice that belongs to one attribute is kept under its name."""
    first = Compare().attribute(study)
    names = [first, *(str(name) for name in study.attributes if name != first)]
    with row:
        by = controls.select("Compare by", "groups", names, width=180)
        settings = {"by": by}
        line = predictors.predictor(study, by)
        if line.is_line:
            settings |= _along(line)
        compared = Compare(**settings).compared(study)
        if not compared.is_line and not line.is_line:
            baseline = controls.select("Baseline", f"baseline of {by}", list(compared.levels), "The first", width=200)
            settings["baseline"] = baseline or ""
        if len(names) > 1:
            fixed = controls.several("Hold fixed", "control", names, "Nothing", width=200)
            settings["control"] = tuple(name for name in fixed if name != by)
    return settings


def _along(line: predictors.Predictor) -> dict[str, Any]:
    shape = controls.choice("As", "shape", {name: name for name in (_TREND, _CUT, _BINS)})
    if shape == _CUT:
        middle = line.levels[len(line.levels) // 2]
        why = "The first value of the later group. For more groups, give several with commas between."
        typed = st.text_input(
            "Cut at", key=f"cut of {line.name}", placeholder=middle, help=why, width=120, bind="query-params"
        )
        return {"cut": tuple(filter(None, map(str.strip, split_list(typed)))) or (middle,)}
    if shape == _BINS:
        calendar = {"By year": predictors.YEAR, "By month": predictors.MONTH} if line.is_date else {}
        each = {"Each value": predictors.EACH} if len(line.levels) <= MOST_GROUPS else {}
        options = {f"{bins} bins": str(bins) for bins in (3, 4, 5, 6, 8, 10)} | calendar | each
        return {"bins": options[controls.select("How many", f"bins of {line.name}", list(options), width=150)]}
    return {}


def further_controls(study: Study, in_sight: DeltaGenerator) -> dict[str, Any]:
    with (folded := st.container(horizontal=True, vertical_alignment="bottom")):
        sample = sampling.sample_control()
    machine = learners.machine_control_in(study, in_sight, folded)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = controls.choice("Regression", "model", {LINEAR: "Linear", LOGISTIC: "Logistic"})
        fixed_effects = controls.toggle("A term for each year or number held fixed", Compare, "fixed_effects")
    return {"sample": sample, "machine": machine, "model": model, "fixed_effects": fixed_effects}


def offer_draws(result: Result) -> None:
    table = result.table
    if (table["basis"] == NO_SAMPLE).any() or ((table["basis"] == SAMPLED) & table["low"].isna()).any():
        sampling.offer_random_draw()
    elif ((table["basis"] == SAMPLED) & (table["sentences"] < table["of_sentences"])).any():
        sampling.offer_the_rest()


def show_tables(compare: Compare, result: Result) -> None:
    views = {"": "Differences", "regression": "Regression", "data": "Data for R or Python"}
    view = controls.choice("Table", "compare_table", views, label_visibility="collapsed")
    if not view:
        results.table(result.table, "differences", "Differences", _SHOWN)
        glossary.explain("Adjusted p")
    elif view == "regression":
        results.table(result.tables[view], view, f"{compare.model.capitalize()} regression")
        text.small("Coefficients are log odds." if compare.model == LOGISTIC else "A coefficient of 0.01 is 1 point.")
    else:
        _show_data(compare, result)


def _show_data(compare: Compare, result: Result) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        per = controls.choice("A row per", "per", {SENTENCE: "Sentence", DOCUMENT: "Document"})
        own = computing.result(replace(compare, per=per)) if per != compare.per else result
        file = results.download("Download the data", lambda: csv_pieces(own.output("data")), "data.csv", type="primary")
    text.small(
        "It has attributes, hand labels, machine probabilities, probabilities of being drawn, and corrected values. "
        "Those are shifted for this comparison, so download it again for another.",
        "These lines give our coefficients. Their errors are plain clustered ones, which are too small with few coded "
        "documents: publish the intervals from this page.",
    )
    attributes = dict.fromkeys([compare.by, *compare.control])
    for language, script in scripts(attributes, per, compare.model == LOGISTIC, file).items():
        st.subheader(language, anchor=False)
        st.code(script, language.lower())
    st.code(own.analysis.command_line(result.study.name, "data"), "bash", wrap_lines=True)
