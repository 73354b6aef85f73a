"""The parts of the Agreement page: its tables, a coder's example sentences, and the ways on to other pages."""

import pandas as pd
import streamlit as st

from codecurve.analyses.agreement_by_coder import by_concern
from codecurve.analyses.base import Result
from codecurve.analyses.breakdowns import CODER, DOCUMENT, ROUND
from codecurve.analyses.groups import group_column
from codecurve.coding import suggestions
from codecurve.conventions.wording import sentence_named
from codecurve.study.labels import hand_labels
from codecurve.study.view import Study
from codecurve.ui import adjudicating, batches, controls, links, results, text

_COEFFICIENTS = ["sentences", "kappa", "weighted_kappa", "alpha", "low", "high", "applied", "disagreements"]
_FURTHER = ["positive_agreement", "percent_agreement", "scott_fleiss", "brennan_prediger", "gwet_ac1", "note"]
_RATES = ["missed", "missed_low", "missed_high", "false_alarms", "false_alarms_low", "false_alarms_high"]


def show_table(table: pd.DataFrame, name: str, title: str) -> None:
    if CODER in table:
        results.table(table, name, title, ["code", CODER, *_RATES, "stands_out", "against", "sentences"])
    else:
        group = [name for name in (group_column(table) or DOCUMENT, ROUND) if name in table][:1]
        results.table(table, name, title, ["code", *group, *_COEFFICIENTS, *_FURTHER])


def show_examples(result: Result) -> None:
    """Of the coder and code that are chosen. What is left open is filled in by the greatest concern."""
    examples = result.tables["examples"]
    rows = by_concern(result.table)
    results.table_heading(examples, "agreement-examples", "Example sentences")
    with st.container(horizontal=True):
        coder = controls.select("Coder", "whose", result.table["coder"].unique().tolist(), "Furthest from the others")
        code = controls.select("Code", "about", result.table["code"].unique().tolist(), "Furthest from the others")
    for column, chosen in ("coder", coder), ("code", code):
        rows = rows[rows[column] == chosen] if chosen else rows
    if rows.empty:
        text.plain(f"{coder} and another coder never judged {code} on the same sentence.")
        return
    coder, code = rows.iloc[0][["coder", "code"]]
    own = examples[(examples["coder"] == coder) & (examples["code"] == code)]
    kinds = [("miss", f"did not mark {code}"), ("false alarm", f"marked {code}")]
    for mistake, did in reversed(kinds) if rows.iloc[0]["stands_out"] == "false alarms" else kinds:
        found = own[own["mistake"] == mistake]
        if len(found):
            text.quotations(f"{coder} {did} here:", [_quoted(row) for _, row in found.iterrows()])
    if own.empty:
        text.plain(f"No sentence shows a mistake by {coder} on {code}.")
    if st.button("Read all their disagreements"):
        links.switch("adjudicate", code=code, between=coder, status="All")


def _quoted(example: pd.Series) -> tuple[str, str]:
    where = sentence_named(example["document"], example["sentence"])
    others = f"Of the other readers, {example['others_yes']} said yes and {example['others_no']} no."
    decision = f" Settled as {example['decision']}." if example["decision"] else ""
    return example["text"] or "(no text)", f"{where}. {others}{decision}"


def open_disagreements(study: Study, cell: dict[str, str], attribute: str) -> None:
    """Those of a cell that was clicked in a heat map."""
    pairs = ((one, other) for one in study.coders["coder"] for other in study.coders["coder"])
    links.switch(
        "adjudicate",
        code=cell["code"] if cell["code"] in adjudicating.code_groups(study) else None,
        round=cell.get("round") if cell.get("round") in study.rounds else None,
        between=next((pair for pair in pairs if " & ".join(pair) == cell.get("pair")), None),
        document=cell.get("document"),
        attribute=attribute,
        value=cell.get("value"),
        status="All",
    )


def offer_random_draw(study: Study) -> None:
    """For two coders, so that there is a reliability to publish."""
    if request := suggestions.for_two_coders(hand_labels(study)):
        label = "Give what was read once to a second coder" if request.again else "Draw a random batch for two coders"
        batches.offer(label, request)
