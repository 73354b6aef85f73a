"""The report: every analysis that a study can feed, as one HTML file with no script and nothing to fetch."""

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
from codecurve.analyses.base import Analysis, Result, Trained, scope
from codecurve.analyses.curve import Curve
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.judge import ALT_TEST, Judge
from codecurve.analyses.overview import Overview
from codecurve.analyses.plan import Plan
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.ratings import read_twice
from codecurve.basics.errors import NotEnoughData
from codecurve.charts import results as charts
from codecurve.charts.style import Chart, svg
from codecurve.conventions.columns import P_VALUES, heading, in_plain_words, number_form, p_values
from codecurve.conventions.wording import figure
from codecurve.experiments.base import Fit
from codecurve.outputs import WORD
from codecurve.reporting.facts import ResultOf, comparison_for, estimate_for
from codecurve.reporting.methods import methods_section
from codecurve.reporting.word import word_bytes
from codecurve.study.view import Study

_CAPTIONS = {
    "chosen": "On chosen sentences, which are not typical",
    "regression": "The regression's coefficients",
    ALT_TEST: "The alternative annotator test",
}


@dataclass(frozen=True)
class _Section:
    title: str
    analysis: Analysis
    draw: list[Callable[[Result], Chart]] = field(default_factory=list)
    tables: tuple[str, ...] = ("",)
    without: tuple[str, ...] = ()  # columns for which a page has no room


def report_bytes(study: Study, overview: Overview, fit: Fit, format: str, source: str | None = None) -> bytes:
    """A report's file. For Word it is the methods section alone, which needs few of the experiments."""
    if format != WORD:
        return report_html(study, overview, fit, source).encode()
    result_of = _results(study, fit)
    overview = overview.with_its_machine(study, result_of)
    if compare := comparison_for(overview):
        result_of(compare)  # the Word file has no place to say why it could not be made, so that is an error
    return word_bytes(methods_section(study, overview, result_of))


def report_html(study: Study, overview: Overview, fit: Fit, source: str | None = None) -> str:
    """`overview` has the settings, and may be a `Report`. `source` names the study in the commands shown."""
    result_of = _results(study, fit)
    overview = overview.with_its_machine(study, result_of)  # so that every section rests on the same one
    # First, so that a mistaken name is refused before the slow experiments.
    methods = methods_section(study, overview, result_of)
    sections: list[dict[str, object]] = []
    for section in _sections(study, overview):
        try:
            result = result_of(section.analysis)
        except NotEnoughData as missing:
            sections.append({"title": section.title, "missing": str(missing)})
            continue
        sections.append(
            {
                "title": section.title,
                "result": result,
                "charts": [svg(draw(result)) for draw in section.draw],
                "tables": [
                    _cells(_shown(result.tables[name] if name else result.table, section))
                    | {"caption": _CAPTIONS.get(name)}
                    for name in section.tables
                ],
                "command": result.analysis.command_line(source or study.name),
            }
        )
    template = jinja2.Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        study=study,
        sections=sections,
        methods=methods,
        scope=scope(overview.hand_labels(study)),
        today=date.today(),
        version=__version__,
    )


def _results(study: Study, fit: Fit) -> ResultOf:
    """Each analysis and each experiment is run once, even with no cache on disk."""
    fit = cache(fit)
    return cache(lambda analysis: analysis.run(study, fit))


def _sections(study: Study, overview: Overview) -> list[_Section]:
    within = overview.shared(Analysis)
    training = overview.shared(Trained)
    reliability = [lambda result: charts.agreement(result, overview.bar(study))]
    by_round = _Section(
        "Agreement per round", Agreement(**within, by="round", threshold=overview.threshold), reliability, ("heat-map",)
    )
    agreement = Agreement(**within, threshold=overview.threshold)
    coded = overview.hand_labels(study)
    has_typical = bool(read_twice(coded, False).any())
    has_chosen = bool(read_twice(coded, True).any())
    compare = comparison_for(overview)
    judge = Judge(**training, threshold=overview.threshold)
    plan = Plan(**overview.shared(Correcting), threshold=overview.threshold)
    working = "kappa", "human_kappa", "verdict", "more_sentences"
    counts = "coded_documents", "baseline_documents", "sentences", "of_sentences"
    compared = ("", "regression") if compare and compare.control else ("",)
    tables = tuple(name for name, is_there in (("", has_typical), ("chosen", has_chosen)) if is_there)
    sections = [
        _Section("Overview", Overview(**overview.shared(Overview))),
        _Section("Agreement", agreement, reliability if has_typical else [], tables),
    ]
    if any(study.rounds) and (has_typical or not has_chosen):
        sections.append(by_round)
    sections += [
        _Section("Prevalence", Prevalence(**within), [charts.prevalence]),
        _Section("Learning curves", Curve(**training), [charts.curve], ("shares", "summary")),
        _Section("Forecast", Forecast(**training)),
        _Section("Adjudication advantage", Advantage(**training), [charts.advantage, charts.arms], ("", "positives")),
        _Section("Plan, at the default hours and costs", plan, [charts.plan]),
        _Section("Auto-code", Autocode(**training, threshold=overview.threshold), [charts.autocode], without=working),
        _Section("Machines against the humans", judge, [charts.judge], ("", ALT_TEST)),
        _Section("Prevalence in the whole corpus", estimate_for(overview), [charts.estimate]),
    ]
    if compare:
        sections.append(_Section("Comparison of groups", compare, [charts.compare], compared, counts))
    return sections


def _shown(table: pd.DataFrame, section: _Section) -> pd.DataFrame:
    return in_plain_words(table).drop(columns=list(section.without), errors="ignore")


def _cells(table: pd.DataFrame) -> dict[str, list[object]]:
    written = {column: _column(table, column) for column in table}
    columns = {column: cells for column, cells in written.items() if any(cells)}
    head = [heading(column, table) for column in columns]
    return {"head": head, "rows": list(zip(*columns.values(), strict=True))}


def _column(table: pd.DataFrame, column: str) -> list[str]:
    if column in P_VALUES:
        return p_values(table, column)
    scale, places, unit = number_form(table, column) if table[column].dtype.kind == "f" else (1, 3, "")

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, float):
            return figure(scale * value, places) + unit
        return f"{value:,}" if isinstance(value, int) else str(value)

    return ["" if pd.isna(value) else cell(value) for value in table[column].tolist()]
