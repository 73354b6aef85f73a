"""The report: every analysis that a study can feed, as one HTML file with no script and nothing to fetch."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

import jinja2
import pandas as pd

from codecurve import __version__
from codecurve.analyses.advantage import Advantage
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Autocode
from codecurve.analyses.base import Analysis, Result, Trained
from codecurve.analyses.curve import Curve
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.overview import Overview
from codecurve.analyses.plan import Plan
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.ratings import read_twice
from codecurve.analyses.reliability import verdict_rows
from codecurve.charts import results as charts
from codecurve.charts.style import Chart, svg
from codecurve.columns import heading, number_form
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.study.model import Study
from codecurve.study.training import training
from codecurve.wording import figure

_CAPTIONS = {"chosen": "On chosen sentences, which are not typical"}


@dataclass(frozen=True)
class _Section:
    title: str
    analysis: Analysis
    draw: list[Callable[[Result], Chart]] = field(default_factory=list)
    tables: tuple[str, ...] = ("",)


def report_html(study: Study, overview: Overview, fit: Fit, source: str | None = None) -> str:
    """`overview` gives the scope and the classifier. `source` names the study in the commands that are shown."""
    fit, coded = cache(fit), overview.coding(study)
    sections: list[dict[str, object]] = []
    results = {}
    for section in _sections(study, overview):
        try:
            result = results[section.title] = section.analysis.run(study, fit)
        except NotEnoughData as missing:
            sections.append({"title": section.title, "missing": str(missing)})
            continue
        sections.append(
            {
                "title": section.title,
                "result": result,
                "charts": [svg(draw(result)) for draw in section.draw],
                "tables": [
                    _cells(result.tables[name] if name else result.table) | {"caption": _CAPTIONS.get(name)}
                    for name in section.tables
                ],
                "command": result.analysis.command_line(source or study.name),
            }
        )
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
    methods = _methods(study, results, training(coded).fingerprint[:12], overview.bar(study))
    return template.render(
        study=study,
        sections=sections,
        methods=methods,
        scope=results["Overview"].scope,
        today=date.today(),
        version=__version__,
    )


def _sections(study: Study, overview: Overview) -> list[_Section]:
    scope, training = overview.shared(Analysis), overview.shared(Trained)
    reliability = [lambda result: charts.agreement(result, overview.bar(study))]
    by_round = _Section(
        "Agreement per round", Agreement(**scope, by="round", threshold=overview.threshold), reliability, ("heat-map",)
    )
    agreement, coded = Agreement(**scope, threshold=overview.threshold), overview.coding(study)
    has_typical, has_chosen = (bool(read_twice(coded, chosen).any()) for chosen in (False, True))
    return [
        _Section("Overview", overview),
        _Section("Agreement", agreement, reliability * has_typical, ("",) * has_typical + ("chosen",) * has_chosen),
        *[by_round] * (any(study.rounds) and (has_typical or not has_chosen)),
        _Section("Prevalence", Prevalence(**scope), [charts.prevalence]),
        _Section("Learning curves", Curve(**training), [charts.curve], ("shares", "summary")),
        _Section("Forecast", Forecast(**training)),
        _Section("Adjudication advantage", Advantage(**training), [charts.advantage, charts.arms], ("", "positives")),
        _Section("Plan, at the default hours and costs", Plan(**training), [charts.plan]),
        _Section("Auto-code", Autocode(**training), [charts.autocode]),
        _Section("Prevalence in the whole corpus", Estimate(**training), [charts.estimate]),
    ]


def _methods(study: Study, results: dict[str, Result], fingerprint: str, bar: float) -> str:
    """One paragraph for a paper, in which no sentence comes twice."""
    parts = [
        f"The data were analysed with codecurve {__version__} (data fingerprint {fingerprint}).",
        results["Overview"].scope,
    ]
    if agreement := results.get("Agreement"):
        found = [_reported(row, bar) for _, row in verdict_rows(study, agreement.table).dropna(subset="low").iterrows()]
        parts += [agreement.method, f"Reliability was: {'; '.join(found) or 'undefined'}."]
    for title in (
        "Prevalence",
        "Learning curves",
        "Adjudication advantage",
        "Auto-code",
        "Prevalence in the whole corpus",
    ):
        if title in results:
            parts += re.split(r"(?<=\.) (?=The classifier was|Its vocabulary)", results[title].method)
    return " ".join(dict.fromkeys(parts))


def _reported(row: pd.Series, bar: float) -> str:
    weighted = f", weighted kappa = {figure(row['weighted_kappa'])}" if pd.notna(row["weighted_kappa"]) else ""
    return (
        f"{row['name']}, {row['coefficient']} = {figure(row['estimate'], 2, bar)} "
        f"[{figure(row['low'])}, {figure(row['high'], 2, bar)}]{weighted} (n = {row['sentences']:,})"
    )


def _cells(table: pd.DataFrame) -> dict[str, list[object]]:
    columns = {column: cells for column in table if any(cells := _column(table, column))}
    return {"head": [heading(column) for column in columns], "rows": list(zip(*columns.values(), strict=True))}


def _column(table: pd.DataFrame, column: str) -> list[str]:
    scale, places, unit = number_form(table, column) if table[column].dtype.kind == "f" else (1, 3, "")

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return figure(scale * value, places) + unit
        return f"{value:,}" if isinstance(value, int) else str(value)

    return ["" if pd.isna(value) else cell(value) for value in table[column].tolist()]
