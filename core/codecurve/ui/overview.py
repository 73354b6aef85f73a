"""The overview as a table in which every cell is a link."""

from collections.abc import Callable
from html import escape

import pandas as pd

from codecurve.analyses import overview
from codecurve.analyses.base import WORTHWHILE_GAIN, Result
from codecurve.analyses.reliability_first import CHECK, REVISE
from codecurve.charts.style import PALETTE
from codecurve.conventions.wording import change, figure, percent, reaches
from codecurve.study.terms import Settings
from codecurve.ui.links import address

_MARGIN = "Corpus margin, points"
_HEADINGS = [
    "Code",
    "Prevalence",
    "Reliability",
    "F1: classifier, humans",
    "F1 gain from doubling",
    "Code once or twice?",
    _MARGIN,
    "Next step",
]
_VERDICTS = {"adjudicated": "Twice", "hybrid": "Once", "crossover": "Depends on budget"}
_STEPS = {
    overview.EVERYWHERE: ("prevalence", "warning"),
    REVISE: ("adjudicate", "error"),
    CHECK: ("agreement", "warning"),
    overview.REPORT: ("compare", "success"),
    overview.AUTOMATE: ("autocode", "success"),
    overview.DELEGATE: ("judge", "success"),
    overview.UNJUDGED: ("judge", "warning"),
    overview.BY_HAND: ("autocode", ""),
}


def grid_html(result: Result, threshold: float) -> str:
    waiting = set(result.tables["waiting"]["analysis"]) if "waiting" in result.tables else set()
    rows = [
        _row(row, PALETTE[i % len(PALETTE)], threshold, result.study.settings, waiting)
        for i, (_, row) in enumerate(result.table.iterrows())
    ]
    head = "".join(f"<th>{name}</th>" for name in _HEADINGS if name != _MARGIN or "margin" in result.table)
    return f'<table class="cc-grid"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'


def _row(row: pd.Series, colour: str, threshold: float, settings: Settings, waiting: set[str]) -> str:
    code = row["code"]

    def cell(part: str, content: str | None, href: str, tone: str = "", tag: str = "td") -> str:
        content = content or f"<small>{'computing…' if part in waiting else 'cannot tell yet'}</small>"
        return f'<{tag} class="{tone and "cc-"}{tone}"><a href="{escape(href)}" target="_self">{content}</a></{tag}>'

    def known(column: str, form: Callable[..., str], *more: float) -> str | None:
        return None if pd.isna(row[column]) else form(row[column], *more)

    reliability = known("reliability", figure, 2, threshold)
    if reliability and not reaches(row["reliability"], threshold):
        reliability += " <small>below</small>"
    if reliability and row.get("judged_as"):
        weighted = known("weighted_kappa", figure)
        reliability += f"<br><small>ordinal alpha of {escape(row['judged_as'])}"
        reliability += f"<br>weighted kappa {weighted}</small>" if weighted else "</small>"
    scores = known("f1", figure, 2, settings.f1_bar)
    if human := known("human_f1", figure):
        scores = f"{figure(row['machine_f1_same_test'])}, {human}"
    if machine := row.get("fit_machine"):
        scores = f"{scores or ''}<br><small>{escape(machine)} is fit to use</small>".removeprefix("<br>")
    page, tone = _STEPS.get(row["next_step"], ("plan", ""))
    disputed = f"({row['judged_as']})" if row.get("judged_as") else code
    step = {
        "adjudicate": {"code": disputed, "status": "All"},
        "plan": {"matter": code} | ({} if "margin" in row else {"goal": "Classifier"}),
    }.get(page, {})
    curve = address("curves", codes=code)
    cells = [
        cell("", f'<span class="cc-dot" style="background:{colour}"></span>{escape(code)}', curve, tag="th"),
        cell("prevalence", known("prevalence", percent), address("prevalence")),
        cell("agreement", reliability, address("agreement")),
        cell("autocode", scores, address("judge" if machine else "autocode")),
        cell("forecast", known("gain_per_doubling", change, 3, WORTHWHILE_GAIN), curve),
        cell("advantage", _VERDICTS.get(row["verdict"]), address("advantage", advantage="Curves", codes=code)),
        cell("", escape(row["next_step"]), address(page, **step), tone),
    ]
    if "margin" in row:
        margin = known("margin", lambda share: f"±{figure(100 * share, 1, settings.margin)}")
        cells.insert(-1, cell("plan", margin, address("prevalence", prevalence="Whole corpus")))
    return f"<tr>{''.join(cells)}</tr>"
