"""The chart for each kind of result. Pages and the report both draw through here."""

from collections.abc import Sequence
from typing import Any, cast

import pandas as pd

from codecurve.analyses.agreement import Agreement
from codecurve.analyses.agreement_by_coder import by_concern
from codecurve.analyses.base import MACRO, MICRO, Result
from codecurve.analyses.breakdowns import DOCUMENT, ROUND, breakdown
from codecurve.analyses.groups import group_column
from codecurve.analyses.judge import Judge
from codecurve.analyses.plan import Plan
from codecurve.analyses.reliability import without_steps
from codecurve.charts import curves, differences, estimates, machines
from codecurve.charts.coders import error_rates
from codecurve.charts.style import MOST_COLUMNS, MOST_PANELS, MOST_ROWS, Chart, captioned
from codecurve.conventions.columns import in_plain_words

_DOCUMENTS_DRAWN, _CODERS_DRAWN = 14, 24


def agreement(result: Result, threshold: float) -> Chart:
    by, attribute = breakdown(result.study, cast(Agreement, result.analysis).by)
    if by == DOCUMENT:
        return _disputed_documents(result)
    if attribute:
        by = "value"
    drawn = without_steps(result.study, result.table)
    beside = ["weighted_kappa"] if len(drawn) < len(result.table) else []
    coefficients = " or ".join(drawn["coefficient"].unique())
    is_code = drawn["code"].isin(result.study.codes)
    table, rows = _leading(drawn[is_code], -drawn["estimate"], "with the least agreement")
    table = drawn[~is_code | drawn.index.isin(table.index)]
    if not by:
        title = coefficients.replace("kappa", "Cohen's kappa").replace("alpha", "Krippendorff's alpha")
        title += " (ordinal where ordered)" if beside else ""
        details = ["coefficient", "sentences", "disagreements", *beside]
        chart = estimates.intervals(
            table, "estimate", f"{title}, with 95% interval", result.study.codes, rule=threshold, details=details
        )
        return captioned(chart, rows)
    if attribute:  # its name is users' text, and no name for a field
        table = table.rename(columns={group_column(result.table): by})
    table, columns = _leading(table, table["sentences"], "with the most sentences", by, MOST_COLUMNS)
    axis = attribute or "Pair of coders"
    if by == ROUND:
        means = result.tables["heat-map"].rename(columns={"mean": "estimate"})[["code", "estimate"]]
        table = pd.concat([table, means[means["code"].isin(table["code"])].assign(round="(mean)")]).fillna({"note": ""})
        table["marked"] = table["definition_changed"].eq(True)
        axis = "Round (▸ first under a new definition)" if table["marked"].any() else "Round"
    details = ["low", "high", "sentences", "note", *beside]
    return captioned(estimates.heat_map(table, by, "estimate", coefficients.capitalize(), axis, details), rows, columns)


def _disputed_documents(result: Result) -> Chart:
    """In one document a kappa is mostly noise, so this shows the share of its sentences that are disputed."""
    ranked = result.tables["documents"][DOCUMENT]
    shown = ranked[:_DOCUMENTS_DRAWN].drop_duplicates().to_frame()
    table = shown.merge(without_steps(result.study, result.table)).drop_duplicates([DOCUMENT, "code"])
    table["share"] = table["disagreements"] / table["sentences"]
    table, rows = _leading(table, table["share"], "with the most disagreement")
    columns = f"The {len(shown)} most disputed of {len(ranked):,} documents." if len(ranked) > len(shown) else ""
    details = ["disagreements", "sentences"]
    return captioned(estimates.heat_map(table, DOCUMENT, "share", "Disputed", "Document", details, True), rows, columns)


def coders(result: Result) -> Chart:
    table = by_concern(result.table)[:_CODERS_DRAWN].sort_index()
    cut = f"The {len(table)} of {len(result.table):,} rows that are furthest above the others. The CSV has them all."
    return captioned(error_rates(table), cut if len(table) < len(result.table) else "")


def prevalence(result: Result, codes: Sequence[str] = ()) -> Chart:
    table = result.table
    codebook = result.study.codes
    if "with_code" in table:
        table, rows = _leading(table, table["sentences"], "that most often occur with others", most=MOST_COLUMNS)
        table = table[table["with_code"].isin(table["code"].unique())]
        details = ["low", "high", "sentences"]
        return captioned(
            estimates.heat_map(table, "with_code", "share", "Share", "…that also carry", details, True), rows
        )
    if "overall" in result.tables:
        return estimates.by_group(table, group_column(table), _shown(result, codes), codebook)
    marks = {"coders_mean": "The coders' own mean"} if "coders_mean" in table else None
    title = "Share of hand-coded sentences, with 95% interval"
    table, rows = _leading(table, table["prevalence"], "that are commonest")
    details = ["sentences", "documents"]
    return captioned(
        estimates.intervals(table, "prevalence", title, codebook, marks=marks, shares=True, details=details), rows
    )


def estimate(result: Result, codes: Sequence[str] = ()) -> Chart:
    table = result.table
    codebook = result.study.codes
    if "overall" in result.tables:
        return estimates.by_group(table, group_column(table), _shown(result, codes), codebook)
    marks = {
        "hand_only": "Hand-coded only",
        "raw_count": "Machine's raw count",
        "adjusted_count": "Count adjusted by error rates",
    }
    title = "Share of " + (
        "all sentences" if table["sentences"].equals(table["of_sentences"]) else "the sentences that could be drawn"
    )
    title += ", with 95% interval" if table["low"].notna().any() else ""
    table, rows = _leading(table, table["prevalence"], "that are commonest")
    return captioned(estimates.intervals(table, "prevalence", title, codebook, marks=marks, shares=True), rows)


def compare(result: Result, codes: Sequence[str] = ()) -> Chart:
    table = result.table.dropna(subset="difference")
    first = result.table.iloc[0]
    title = f"Points more than {first['baseline']}" if first["baseline"] else f"Points {first['group']}"
    if result.table["group"].nunique() > 1:
        return differences.by_group(table, _shown(result, codes), title)
    title = f"{first['group']} against {first['baseline']}, in points" if first["baseline"] else title
    table, rows = _leading(table, table["difference"].abs(), "with the largest difference")
    return captioned(differences.by_code(table, f"{title}, with 95% interval"), rows)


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
    table, rows = _leading(result.table, result.table["net_advantage"].abs(), "with the largest difference")
    return captioned(curves.net_advantage(in_plain_words(table), result.study.codes), rows)


def arms(result: Result, metric: str = "f1", codes: Sequence[str] = ()) -> Chart:
    return curves.arms(
        result.tables["curves"], _shown(result, codes), "Average precision" if metric == "average-precision" else "F1"
    )


def plan(result: Result) -> Chart:
    if "f1_now" in result.table:
        return estimates.strategies(result.table)
    return estimates.ways(result.table, "margin" if cast(Plan, result.analysis).margin is None else "hours")


def autocode(result: Result) -> Chart:
    table = result.table[(result.table["coder"] == result.table["coder"].iloc[0]) & (result.table["code"] != MICRO)]
    marks = {"always_yes": 'Saying "always yes"'}
    title = "The classifier's cross-validated F1, with 95% interval"
    table, rows = _leading(table, table["f1"], "with the highest F1")
    details = ["precision", "recall", "why_not"]
    return captioned(estimates.intervals(table, "f1", title, result.study.codes, marks=marks, details=details), rows)


def judge(result: Result, codes: Sequence[str] = ()) -> Chart:
    """Whole variables come first, and each code has its machines together."""
    table = without_steps(result.study, result.table)
    table = result.table[result.table["code"].isin(codes)] if codes else table
    order = pd.DataFrame({"is_code": table["code"].isin(result.study.codes), "code": pd.factorize(table["code"])[0]})
    table = table.iloc[order.reset_index(drop=True).sort_values(list(order), kind="stable").index]
    naming = [name for name in ("code", "machine", "group") if name in table and table[name].nunique() > 1] or ["code"]
    if table["kappa"].notna().any():
        table = table.dropna(subset="kappa")
    cut = f"Only the first {MOST_ROWS} of {len(table):,} rows are drawn. The CSV has them all."
    threshold = cast(Judge, result.analysis).standard(result.study).threshold
    return captioned(
        machines.beside_humans(table[:MOST_ROWS], naming, threshold), cut if len(table) > MOST_ROWS else ""
    )


def _leading(
    table: pd.DataFrame, score: pd.Series, which: str, column: str = "code", most: int = MOST_ROWS
) -> tuple[pd.DataFrame, str]:
    """As many codes (or rounds, or pairs) as a chart can show, by their mean score. And a caption, if some are not."""
    scores = score.groupby(table[column], sort=False).mean()
    if len(scores) <= most:
        return table, ""
    kept = scores.sort_values(ascending=False, kind="stable").index[:most]
    return table[table[column].isin(kept)], f"Only the {most} {column}s {which} are drawn. The CSV has them all."


def _shown(result: Result, chosen: Sequence[str]) -> list[str]:
    return list(chosen) or result.study.codes[:MOST_PANELS]
