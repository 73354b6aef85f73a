"""The overview's table, in which every cell is a link."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import pandas as pd

from codecurve.analyses import code_steps
from codecurve.analyses.base import WORTHWHILE_GAIN
from codecurve.analyses.overview import OverviewResult
from codecurve.analyses.reliability_first import CHECK, CONFIRM, REVISE
from codecurve.charts.style import PALETTE
from codecurve.conventions.wording import change, figure, percent, reaches
from codecurve.ui.links import address

_FEWEST_FOR_F1 = 10  # sentences that have the code. With one, F1 can be a perfect 1 by luck
_VERDICTS = {"adjudicated": "Twice", "hybrid": "Once", "crossover": "Depends on budget"}
# Each step in a few words, with its page and its colour.
_STEPS = {
    code_steps.EVERYWHERE: ("Narrow or drop it", "prevalence", "warning"),
    REVISE: ("Revise its definition", "adjudicate", "error"),
    CHECK: ("Double-code more", "agreement", "warning"),
    code_steps.WAITING: ("", "plan", ""),
    code_steps.SAMPLE: ("Code more", "plan", ""),
    CONFIRM: ("Double-code more", "agreement", "warning"),
    code_steps.REPORT: ("Ready to report", "compare", "success"),
    code_steps.DELEGATE: ("A machine can code new text", "judge", "success"),
    code_steps.AUTOMATE: ("Auto-code new text", "autocode", "success"),
    code_steps.UNJUDGED: ("Double-code more", "judge", "warning"),
    code_steps.BY_HAND: ("Code new text by hand", "autocode", ""),
    **dict.fromkeys([code_steps.MORE, code_steps.SPARSE, code_steps.UNTESTED], ("Code more, to auto-code", "plan", "")),
}


@dataclass(frozen=True)
class _Cell:
    heading: str  # HTML
    content: str  # HTML, or blank where there is nothing to say yet
    link: str
    part: str = ""  # the analysis that it may be waiting for
    tone: str = ""
    hint: str = ""


def grid_html(result: OverviewResult, threshold: float) -> str:
    waiting = set(result.tables["waiting"]["analysis"]) if "waiting" in result.tables else set()
    rows = [list(_cells(row, result, threshold)) for _, row in result.table.iterrows()]
    head = "".join(f"<th>{heading}</th>" for heading in ["Code", *(cell.heading for cell in rows[0])])
    body = []
    for place, (code, cells) in enumerate(zip(result.table["code"], rows, strict=True)):
        dot = f'<span class="cc-dot" style="background:{PALETTE[place % len(PALETTE)]}"></span>'
        name = f'<th><a href="{escape(address("curves", codes=code))}" target="_self">{dot}{escape(code)}</a></th>'
        body.append(f"<tr>{name}{''.join(_html(cell, cell.part in waiting) for cell in cells)}</tr>")
    return f'<table class="cc-grid"><thead><tr>{head}</tr></thead><tbody>{"".join(body)}</tbody></table>'


def _html(cell: _Cell, is_computing: bool) -> str:
    content = cell.content or f"<small>{'computing…' if is_computing else 'cannot tell yet'}</small>"
    tone = f' class="cc-{cell.tone}"' if cell.tone else ""
    return f'<td{tone}><a href="{escape(cell.link)}" title="{escape(cell.hint)}" target="_self">{content}</a></td>'


def _cells(row: pd.Series, result: OverviewResult, threshold: float) -> Iterator[_Cell]:
    code = row["code"]
    settings = result.study.settings
    known = row.notna()
    yield _Cell("Reliability", _reliability(row, threshold), address("agreement"))
    prevalence = percent(row["prevalence"]) if known["prevalence"] else ""
    yield _Cell("Prevalence, hand-coded", prevalence, address("prevalence"))
    if "margin" in row:
        margin = f"±{figure(100 * row['margin'], 1, settings.margin)}" if known["margin"] else ""
        corpus = address("prevalence", prevalence="Whole corpus", machine=result.machine)
        yield _Cell(f"Corpus margin, points{_machine_behind(result)}", margin, corpus, "plan")
    has_f1 = known["f1"] and known["positives"] and row["positives"] >= _FEWEST_FOR_F1
    f1 = figure(row["f1"], 2, settings.f1_bar) if has_f1 else ""
    yield _Cell("Classifier's F1", f1, address("autocode"), "autocode")
    gain = change(row["gain_per_doubling"], 3, WORTHWHILE_GAIN) if known["gain_per_doubling"] else ""
    yield _Cell("F1 gain from doubling", gain, address("curves", codes=code), "forecast")
    arms = address("advantage", advantage="Curves", codes=code)
    yield _Cell("Code once or twice?", _VERDICTS.get(row["verdict"], ""), arms, "advantage")
    if "fit_machine" in row:
        fit = row["fit_machine"] or ("The classifier" if known["fit_to_use"] and row["fit_to_use"] else "None")
        yield _Cell("Machine fit to use", escape(fit), address("judge"))
    yield _next_step(row, result.machine)


def _machine_behind(result: OverviewResult) -> str:
    """Which machine the margins use, in a study that has a choice, once that is known."""
    table = result.table
    if "fit_machine" not in table or table["margin"].isna().all():
        return ""
    name = result.machine or ("the classifier" if table["fit_to_use"].notna().any() else "")
    return name and f"<br><small>with {escape(name)}</small>"


def _reliability(row: pd.Series, threshold: float) -> str:
    if pd.isna(row["reliability"]):
        return ""
    shown = figure(row["reliability"], 2, threshold)
    if not reaches(row["reliability"], threshold):
        shown += " <small>below</small>"
    if row.get("judged_as"):
        shown += f"<br><small>of {escape(row['judged_as'])}</small>"
    return shown


def _next_step(row: pd.Series, machine: str) -> _Cell:
    words, page, tone = _STEPS[row["next_step"]]
    controls = {}
    if page == "adjudicate":
        controls = {"code": f"({row['judged_as']})" if row.get("judged_as") else row["code"], "status": "All"}
    elif page == "plan":
        controls = {"matter": row["code"], "machine": machine, "goal": "" if "margin" in row else "Classifier"}
    elif page == "compare":
        controls = {"machine": machine}
    words = words or "<small>computing…</small>"
    return _Cell("Next step", words, address(page, **controls), tone=tone, hint=row["next_step"])
