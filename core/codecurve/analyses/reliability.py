"""The table of reliability, and which of its rows are held against the threshold."""

import numpy as np
import pandas as pd

from codecurve.analyses.ratings import among, ratings, read_twice
from codecurve.basics import memory
from codecurve.basics.arrays import Array
from codecurve.coding.samples import for_reliability, reliability_weights
from codecurve.conventions.wording import count, listed, rounds_named
from codecurve.stats.agreement import coefficients
from codecurve.study import scales
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.terms import ORDERED
from codecurve.study.view import Study


def overall_table(coded: HandLabels, chosen: bool = False) -> pd.DataFrame:
    """Kept with the coding, since every view, every threshold and the plan need it."""

    def make() -> pd.DataFrame:
        sentences = read_twice(coded, chosen=True) if chosen else for_reliability(coded)
        table = agreement_table(coded, among(coded.latest, sentences), reliability_weights(coded))
        if not chosen and read_twice(coded, chosen=True).any():
            only_chosen = (table["sentences"] == 0) & (overall_table(coded, chosen=True)["sentences"] > 0)
            table.loc[only_chosen, "note"] = "Two coders read only chosen sentences"
        return table

    return memory.recall((overall_table, coded, chosen), make, coded.study).copy()


def agreement_table(coded: HandLabels, rows: Readings, weights: Array | None = None) -> pd.DataFrame:
    """A row per code, then for any code at all, then per exactly-one variable across its categories.

    `weights` are for the coding's sentences. By default each has that of its own batch.
    """
    parts = []
    document = coded.document[rows.sentence]
    weights = (coded.tilt if weights is None else weights)[rows.sentence]
    for rated in ratings(coded, rows):
        found = coefficients(
            rows.sentence, rows.coder, rated.given, document, rated.categories, rated.is_ordered, weights
        )
        part = pd.DataFrame({"code": rated.names, **found})
        parts.append(
            part.assign(applied=part["sentences"], positive_agreement=np.nan) if rated.is_whole_variable else part
        )
    table = pd.concat(parts, ignore_index=True)
    reasons = [
        (table["sentences"] == 0, "No sentence was read by two coders"),
        (table["applied"] == 0, "Nobody applied the code"),
        (table["estimate"].isna(), "Every reading is the same"),
        (table["low"].isna(), "One document gives no interval"),
        (~table.index.isin(without_steps(coded.study, table).index), "Its variable is judged as a whole"),
    ]
    cases, notes = zip(*reasons, strict=True)
    return table.assign(note=np.select(cases, notes, ""))


def judged_as(study: Study) -> pd.Series:
    """For each code, the row that says how reliable it is. A step of a scale has its variable's."""
    book = study.codebook
    return book["code"].mask(book["kind"] == ORDERED, "(" + book["variable"] + ")").set_axis(study.codes)


def without_steps(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """A table of agreement without the rows of an ordered variable's single categories."""
    return table[~table["code"].isin(study.codebook["code"][study.codebook["kind"] == ORDERED])]


def verdict_rows(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that are held against the threshold, with the `name` and the `coefficient` that a sentence gives."""
    rows = table[table["code"].isin(judged_as(study))]
    is_code = rows["code"].isin(study.codes)
    return rows.assign(
        name=rows["code"].where(is_code, rows["code"].str[1:-1]),
        coefficient=rows["coefficient"].where(is_code, "ordinal alpha"),
    )


def order_warning(study: Study) -> str:
    """A sentence to follow a headline, if a figure in it rests on an order that the categories' names contradict."""
    odd = [
        f"{name} ({scales.written(codes)})"
        for name, codes in scales.scales(study.codebook).items()
        if scales.is_against_names(codes)
    ]
    return f" Check the order of {listed(odd)} in the codebook: reliability depends on it." if odd else ""


def chosen_notes(coded: HandLabels) -> list[str]:
    """What is set apart, if two coders read any chosen sentence."""
    chosen = read_twice(coded, chosen=True)
    rows = coded.by_round
    if not chosen.any():
        return []
    notes = [
        f"Agreement on the {count(chosen.sum(), 'chosen sentence')} that two coders read stands apart. They are not "
        "typical, so it is not for publishing."
    ]
    if put_back := int((chosen & for_reliability(coded)).sum()):
        notes.append(f"A later random draw would have drawn {put_back:,} of them. Those count in overall reliability.")
    rounds = np.setdiff1d(rows.round[chosen[rows.sentence]], rows.round[read_twice(coded)[rows.sentence]])
    if names := [coded.rounds[i] for i in rounds]:
        notes.append(f"In {rounds_named(names)}, two coders read only chosen sentences.")
    return notes


def margins(rows: pd.DataFrame) -> pd.Series:
    """The longer side of each interval, since one may be cut off at 1."""
    return (rows["estimate"] - rows["low"]).clip(lower=rows["high"] - rows["estimate"])
