"""The parts of the Judge machines page."""

import time
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from codecurve.analyses import judge_summary
from codecurve.analyses.base import Result
from codecurve.analyses.judge import ALT_TEST, CODES, DIFFERENCES, Judge
from codecurve.basics import memory
from codecurve.basics.arrays import digest
from codecurve.charts import results as charts
from codecurve.coding.draw_request import READ_ONCE, DrawRequest
from codecurve.conventions.columns import meaning
from codecurve.conventions.wording import count, sentence_named
from codecurve.outputs.exporting import csv_pieces
from codecurve.study.machines import machine_coders
from codecurve.study.view import Study
from codecurve.ui import batches, computing, controls, glossary, links, results, session, text

_LEADING = ["code", "machine", "group"]
_COMPARED = ["kappa", "human_kappa", "difference", "low", "high", "verdict"]
_FITNESS, _SIZES = ["fit_to_use", "why_not"], ["more_sentences", "sentences"]
_ERRORS = ["errs_more", "missed", "false_alarms"]
_HOW_TO_READ = "A machine matches the humans where its line starts inside the grey band, or beyond it."
_NO_PAIRS = "No two coders read the same sentences, so there is no human figure to match."
_QUOTED = 8


def show(study: Study) -> None:
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [Judge(**session.training()).classifier_name(study), *(own.name for own in machine_coders(study))]
        machines = controls.several("Machines", "machines", names, "All", width=380)
        by = controls.select("Errors by", "errors_by", list(study.attributes), "Nothing", width=200)
        if session.can_edit() and st.button("Run a language model"):
            _scroll_to("#language-model", mark=time.time())
    with st.expander("More settings"):
        codes = results.codes_to_draw()
        epsilon = controls.slider("Epsilon, for the alternative annotator test", Judge, "epsilon", 0.0, 0.3, 0.05)
        threshold = controls.lab_setting("Reliability threshold", "threshold", "reliability_threshold")
        bar = controls.lab_setting("Also require an F1 of", "bar", "f1_bar")
    settings = {"machine": machines, "by": by or "", "epsilon": epsilon, "threshold": threshold, "bar": bar}
    result = _answer(top, Judge(**session.training(), **settings), study)
    with top:
        if warning := next((note for note in result.notes if note == judge_summary.many_prompts(study)), ""):
            text.alert(warning, "warning")
        overall = result.tables.get("overall", result.table)
        if not by:
            offer_more_reading(study, overall[overall["machine"] == judge_summary.best_machine(study, overall)])

    has_humans = result.table["human_kappa"].notna().any()
    glossary.explain("Fit to use", "Kappa")
    text.small(f"{_HOW_TO_READ if has_humans else _NO_PAIRS} Click a row to see the machine's errors.")
    if clicked := results.chart("judge", charts.judge, result, codes, select="row"):
        _show_differences(result, clicked[0])
    columns = [*_LEADING, *_ERRORS, *_COMPARED, "sentences"] if by else [*_LEADING, *_FITNESS, *_COMPARED, *_SIZES]
    if not by and judge_summary.differ_in_sentences(overall):
        columns.insert(columns.index("more_sentences"), "kappa_in_common")
    results.table(result.table, "judge", "Each machine against the humans", columns)
    if has_humans:
        text.small(f"Humans' kappa: {meaning('human_kappa', result.table)}")
    if len(result.tables[ALT_TEST]):
        results.table(result.tables[ALT_TEST], "judge-alt-test", "The alternative annotator test")
        glossary.explain("The alternative annotator test")
    if CODES in result.long_tables:
        about = "A row for every sentence and code that these machine coders have read, with its text."
        results.download(
            "Download the machine coders' codes",
            lambda: csv_pieces(result.output(CODES)),
            "machine-coders.csv",
            help=about,
        )
    results.method(replace(result, notes=[note for note in result.notes if note != warning]))


def offer_more_reading(study: Study, rows: pd.DataFrame) -> None:
    """For one machine's rows. What has been read once needs only one more reading, so that comes first."""
    more = judge_summary.more_to_read(judge_summary.deciding_rows(study, rows))
    if not more or not session.can_edit() or not st.button("Send more to two coders", type="primary"):
        return
    coded = Judge(**session.scope()).hand_labels(study)
    documents = -(-more * coded.documents // len(coded))
    if (coded.readers.max(1) == 1).any():
        request = DrawRequest(again=READ_ONCE, documents=documents)
    else:
        request = DrawRequest(documents=documents, twice=documents)
    links.switch("batches", **batches.controls_for(study, request))


def _answer(place: DeltaGenerator, judge: Judge, study: Study) -> Result:
    """The machine coders need no training, so they are shown while the classifier is being tested."""
    coders = judge.machine_coders(study)
    if coders and not computing.result_if_ready(judge):
        text.small("The classifier will join them once it has been tested.")
        judge = replace(judge, machine=coders)
    return results.answer(place, judge)


def _show_differences(result: Result, clicked: dict[str, str]) -> None:
    study = result.study
    machine = clicked["machine"]
    code = clicked["code"]
    table = memory.recall((DIFFERENCES, result), lambda: next(result.output(DIFFERENCES)), study)
    table = table[(table["machine"] == machine) & (table["code"] == code)]
    where = ""
    if "group" in clicked:
        table = table[table["group"] == clicked["group"]]
        where = f" in {clicked['group']}"
    with st.container(border=True, key="differences"):
        results.table_heading(table, "judge-differences", "Where it differs from every coder")
        who = judge_summary.named(study, machine, capital=True)
        text.plain(f"{who} stands alone on {code}{where} in {count(len(table), 'sentence')}.")
        for said, rows in table.groupby("machine_said", sort=False):
            some = f" (the first {_QUOTED} of {len(rows):,})" if len(rows) > _QUOTED else ""
            text.quotations(f"It said {said}{some}:", [_quoted(row) for _, row in rows[:_QUOTED].iterrows()])
        _scroll_to(".st-key-differences h3", mark=clicked)


def _scroll_to(selector: str, mark: object) -> None:
    """A script runs only when it changes, so it carries a mark of its occasion."""
    script = f"document.querySelector('{selector}')?.scrollIntoView({{block: 'center', behavior: 'smooth'}})"
    st.html(f"<script>{script} // {digest(mark)}</script>", unsafe_allow_javascript=True)


def _quoted(row: pd.Series) -> tuple[str, str]:
    where = sentence_named(row["document"], row["sentence"])
    coders = f"The {row['coders']} coders said" if row["coders"] > 1 else "The hand label is"
    return row["text"] or "(no text)", f"{where}. {coders} {row['coders_said']}."
