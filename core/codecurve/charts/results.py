"""The chart for each kind of result. Pages and the report both draw through here."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from codecurve.analyses.autocode import CLASSIFIER
from codecurve.analyses.base import MACRO, MICRO, Result
from codecurve.charts import curves, estimates
from codecurve.charts.style import MOST_PANELS, Chart


def agreement(result: Result, threshold: float) -> Chart:
    table = result.table
    title = (
        " or ".join(table["coefficient"].unique())
        .replace("kappa", "Cohen's kappa")
        .replace("alpha", "Krippendorff's alpha")
    )
    details = ["coefficient", "sentences", "disagreements"]
    if "overall" not in result.tables:
        return estimates.intervals(
            table, "estimate", f"{title}, with 95% interval", result.study.codes, rule=threshold, details=details
        )
    by = table.columns[7]
    if by == "round":
        means = result.tables["heat-map"].rename(columns={"mean": "estimate"})[["code", "estimate"]]
        table = pd.concat([table, means.assign(round="(mean)")]).fillna({"note": ""})
        table["marked"] = table["definition_changed"].eq(True)
    short = " or ".join(result.table["coefficient"].unique()).capitalize()
    return estimates.heat_map(
        table,
        by,
        "estimate",
        short,
        "Round" + " (▸ first under a new definition)" * bool(table["marked"].any())
        if by == "round"
        else "Pair of coders",
        ["low", "high", "sentences", "note"],
    )


def prevalence(result: Result, codes: Sequence[str] = ()) -> Chart:
    table, codebook = result.table, result.study.codes
    if "with_code" in table:
        return estimates.heat_map(
            table, "with_code", "share", "Share", "…that also carry", ["low", "high", "sentences"], ".0%"
        )
    if "overall" in result.tables:
        return estimates.by_group(table, 6, _shown(result, codes), codebook)
    marks = {"coders_mean": "The coders' own mean"} if "coders_mean" in table else None
    title = "Share of hand-coded sentences, with 95% interval"
    return estimates.intervals(
        table, "prevalence", title, codebook, marks=marks, number=".1%", details=["sentences", "documents"]
    )


def estimate(result: Result, codes: Sequence[str] = ()) -> Chart:
    table, codebook = result.table, result.study.codes
    if "overall" in result.tables:
        return estimates.by_group(table, 4, _shown(result, codes), codebook)
    marks = {
        "hand_only": "Hand-coded only",
        "raw_count": "Machine's raw count",
        "adjusted_count": "Count adjusted by error rates",
    }
    title = "Share of " + (
        "all sentences" if table["sentences"].equals(table["of_sentences"]) else "the sentences that could be drawn"
    )
    title += ", with 95% interval" if table["low"].notna().any() else ""
    return estimates.intervals(table, "prevalence", title, codebook, marks=marks, number=".1%")


def curve(
    result: Result, forecast: Result | None = None, codes: Sequence[str] = (), runs: bool = False, **view: Any
) -> Chart:
    table = result.table
    unit = "sentence" if (table["documents"] == table["sentences"]).all() else "document"
    shown = list(codes) or [MACRO, *_shown(result, ())]
    ahead = forecast.tables["curves"] if forecast else None
    return curves.learning(
        table, shown, result.study.codes, unit, ahead, result.tables["runs"] if runs else None, **view
    )


def advantage(result: Result) -> Chart:
    return curves.net_advantage(result.table, result.study.codes)


def arms(result: Result, metric: str = "f1", codes: Sequence[str] = ()) -> Chart:
    return curves.arms(
        result.tables["curves"], _shown(result, codes), "Average precision" if metric == "average-precision" else "F1"
    )


def plan(result: Result) -> Chart:
    return estimates.strategies(result.table)


def autocode(result: Result) -> Chart:
    table = result.table[(result.table["coder"] == CLASSIFIER) & (result.table["code"] != MICRO)]
    marks = {"human_f1": "One human against another", "always_yes": 'Saying "always yes"'}
    title = "The classifier's cross-validated F1, with 95% interval"
    return estimates.intervals(
        table, "f1", title, result.study.codes, marks=marks, details=["precision", "recall", "why_not"]
    )


def _shown(result: Result, chosen: Sequence[str]) -> list[str]:
    return list(chosen) or result.study.codes[:MOST_PANELS]
