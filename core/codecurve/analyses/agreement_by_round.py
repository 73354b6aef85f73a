"""Are the coders converging?"""

import numpy as np
import pandas as pd

from codecurve.analyses.breakdowns import ROUND, View
from codecurve.analyses.groups import with_group
from codecurve.analyses.ratings import among
from codecurve.analyses.reliability import agreement_table, judged_as, margins, without_steps
from codecurve.basics.arrays import Array
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import revisions
from codecurve.conventions.wording import listed, round_named
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings


def per_round(coded: HandLabels, sentences: Array) -> View:
    study = coded.study
    table = _rounds_table(coded, among(coded.by_round, sentences))
    changed = revisions.first_rounds(study)
    marked = pd.concat([changed, changed.assign(code=changed["code"].map(judged_as(study)))]).drop_duplicates()
    table["definition_changed"] = table.merge(marked, "left", indicator=True)["_merge"] == "both"
    drift = _drift(without_steps(study, table)) if table["round"].nunique() > 1 else []
    return View(table, {"heat-map": _with_mean(without_steps(study, table))}, drift + _changed_definitions(changed))


def _rounds_table(coded: HandLabels, rows: Readings) -> pd.DataFrame:
    tables = {coded.rounds[i]: agreement_table(coded, rows.take(rows.round == i)) for i in np.unique(rows.round)}
    tables = {name: table for name, table in tables.items() if table["sentences"].any()}
    if not any(coded.rounds) or not tables:
        raise NotEnoughData("No round has a sentence that two coders read. Import the files with a round for each.")
    return with_group(tables, ROUND, 7)


def _with_mean(by_round: pd.DataFrame) -> pd.DataFrame:
    """Paper 2's Table 3: a column per round, and the mean of the defined ones."""
    wide = by_round.pivot(index="code", columns="round", values="estimate")
    wide = wide.loc[by_round["code"].unique(), by_round["round"].unique()]
    headings = wide.columns.map(round_named)
    wide = wide.set_axis(headings, axis=1) if headings.is_unique else wide.add_prefix("round ")
    return wide.assign(mean=wide.mean(axis=1)).rename_axis(columns=None).reset_index()


def _drift(by_round: pd.DataFrame) -> list[str]:
    """Name a change between a code's first and last round only where it exceeds its own interval."""
    moved: dict[str, list[str]] = {"rose": [], "fell": []}
    for code, rows in by_round.dropna(subset="low").groupby("code", sort=False):
        ends = rows.iloc[[0, -1]]
        change = ends["estimate"].diff().iloc[-1]
        if abs(change) > np.hypot(*margins(ends)):
            moved["rose" if change > 0 else "fell"].append(str(code))
    notes = [
        f"From the first round to the last, agreement {how} beyond noise for {listed(codes)}."
        for how, codes in moved.items()
        if codes
    ]
    return notes or ["No code's change from the first round to the last exceeds its interval."]


def _changed_definitions(changed: pd.DataFrame) -> list[str]:
    when = [
        f"from {round_named(name)}" if isinstance(name, str) else "after the last round" for name in changed["round"]
    ]
    return [
        f"A new definition holds {time} for {listed(codes.tolist(), 8)}."
        for time, codes in changed["code"].groupby(np.array(when))
    ]
