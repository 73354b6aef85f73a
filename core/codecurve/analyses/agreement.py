"""Do our coders agree, and where don't they?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve import memory
from codecurve.analyses.base import ANY_CODE, Analysis, Result, option
from codecurve.arrays import MISSING, Array
from codecurve.coding import revisions
from codecurve.columns import judged
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.stats.agreement import coefficients
from codecurve.study import scales
from codecurve.study.labels import Coding, Readings, any_code, exclusive_variables
from codecurve.study.model import Study
from codecurve.study.terms import ORDERED
from codecurve.wording import count, figure, listed, reaches, round_named

_MOST_PAIRS = 2000
_METHOD = (
    "Each code was scored as a yes/no variable over the sentences that two or more humans read, before "
    "adjudication. Reliability is Cohen's kappa for two coders and Krippendorff's alpha otherwise. 95% intervals use "
    "the larger of the leave-one-document-out jackknife and the large-sample standard error, with Student's t."
)
_ORDERED_METHOD = (
    " An ordered variable was instead judged as a whole, by ordinal alpha, with Cohen's quadratically weighted kappa "
    "beside it for two coders."
)


@dataclass(frozen=True, kw_only=True)
class Agreement(Analysis):
    """How well the coders agree on each code."""

    command = "agreement"

    by: str = option("", "A row per round, or per pair of coders.", choices=("", "round", "pair"))
    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.coding(study)
        if not (coded.readers >= 2).any():
            raise NotEnoughData("No sentence was read by two coders. Import a second coder's codes for some documents.")
        bar = study.settings.reliability_threshold if self.threshold is None else self.threshold
        overall = _overall(coded)
        table, tables, notes = overall, {}, []
        if self.by == "round":
            changed = revisions.first_rounds(study)
            table = rounds_table(coded)
            marked = pd.concat([changed, changed.assign(code=changed["code"].map(judged_as(study)))]).drop_duplicates()
            table["definition_changed"] = table.merge(marked, "left", indicator=True)["_merge"] == "both"
            tables["heat-map"] = _with_mean(without_steps(study, table))
            notes += _drift(without_steps(study, table)) if table["round"].nunique() > 1 else []
            notes += _changed_definitions(changed)
        elif self.by == "pair":
            table = pd.concat([agreement_table(coded, rows).assign(pair=pair) for pair, rows in _pairs(coded)])
        if self.by:
            table = table.reset_index(drop=True)
            table.insert(7, self.by, table.pop(self.by))
            tables["overall"] = overall
        if machines := study.coders_of_kind("machine"):
            notes.append(f"Machine coders never count toward reliability: {listed(machines)}.")
        notes += [
            f"{line} Send them out again on the Batches page, or with draw --again."
            for line in revisions.summary(study)
        ]
        if (coded.parents >= 0).any():
            notes.append("A staged code is scored on the sentences where two or more coders found its parent.")
        ordered = scales.scales(study.codebook)
        notes += [f"{name} is judged as a whole, in the order {scales.written(own)}." for name, own in ordered.items()]
        headline = _headline(study, verdict_rows(study, overall), bar) + order_warning(study)
        for own in table, overall:
            judged(own, estimate=[bar], kappa=[bar], alpha=[bar])
        method = _METHOD + (_ORDERED_METHOD if ordered else "")
        return self.result(coded, headline=headline, table=table, tables=tables, notes=notes, method=method)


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


def unreliable(coded: Coding, codes: list[str]) -> list[str]:
    """Those of these codes, or their ordered variables, whose whole interval lies under the study's threshold."""
    rows = verdict_rows(coded.study, _overall(coded))
    is_low = rows["high"] < coded.study.settings.reliability_threshold
    return rows["name"][is_low & rows["code"].isin(judged_as(coded.study)[codes])].tolist()


def _overall(coded: Coding) -> pd.DataFrame:
    """Kept with the coding, since every view, every threshold and the plan need it."""
    return memory.recall((Agreement, coded), lambda: agreement_table(coded, coded.latest), coded.study).copy()


def agreement_table(coded: Coding, rows: Readings) -> pd.DataFrame:
    """A row per code, then for any code at all, then per exactly-one variable across its categories."""
    book = coded.study.codebook

    def scored(names: list[str], ratings: Array, categories: int = 2, ordered: bool = False) -> pd.DataFrame:
        found = coefficients(rows.sentence, rows.coder, ratings, coded.document[rows.sentence], categories, ordered)
        return pd.DataFrame({"code": names, **found})

    names, ratings = coded.codes, rows.labels
    if (any_at_all := any_code(coded, ratings)) is not None:
        names, ratings = [*names, ANY_CODE], np.column_stack([ratings, any_at_all])
    parts = [scored(names, ratings)]
    for variable, columns in exclusive_variables(coded.study).items():
        labels = rows.labels[:, columns]
        category = np.where(labels.max(1) == 1, labels.argmax(1), MISSING)[:, None]
        across = scored([f"({variable})"], category, len(columns), book["kind"].iloc[columns[0]] == ORDERED)
        parts.append(across.assign(applied=across["sentences"], positive_agreement=np.nan))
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


def rounds_table(coded: Coding) -> pd.DataFrame:
    rows = coded.by_round
    parts = [
        agreement_table(coded, rows.take(rows.round == i)).assign(round=coded.rounds[i]) for i in np.unique(rows.round)
    ]
    parts = [part for part in parts if part["sentences"].any()]
    if not any(coded.rounds) or not parts:
        raise NotEnoughData("No round has a sentence that two coders read. Import the files with a round for each.")
    return pd.concat(parts, ignore_index=True)


def _pairs(coded: Coding) -> Iterator[tuple[str, Readings]]:
    rows = coded.latest
    by_coder = [np.flatnonzero(rows.coder == coder) for coder in range(len(coded.coders))]
    read = pd.DataFrame({"sentence": rows.sentence, "coder": rows.coder})
    met = read.merge(read, on="sentence").query("coder_x < coder_y")[["coder_x", "coder_y"]].drop_duplicates()
    if len(met) > _MOST_PAIRS:
        raise NotEnoughData(
            f"There are {len(met):,} pairs of coders, and the limit is {_MOST_PAIRS:,}. Choose some coders."
        )
    for one, other in sorted(met.to_numpy().tolist()):
        yield f"{coded.coders[one]} & {coded.coders[other]}", rows.take(np.union1d(by_coder[one], by_coder[other]))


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
        margins = np.maximum(ends["estimate"] - ends["low"], ends["high"] - ends["estimate"])
        change = ends["estimate"].diff().iloc[-1]
        if abs(change) > np.hypot(*margins):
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


def _headline(study: Study, rows: pd.DataFrame, bar: float) -> str:
    defined = rows.dropna(subset="estimate")
    if defined.empty:
        return "Agreement is undefined: on the sentences that two coders read, every reading is the same."
    weakest, reached = defined.loc[defined["estimate"].idxmin()], reaches(defined["estimate"], bar)
    figures = f"{weakest['coefficient']} {figure(weakest['estimate'], 2, bar)}"
    if pd.notna(weakest["weighted_kappa"]):
        figures += f", weighted kappa {figure(weakest['weighted_kappa'])}"
    is_code = defined["code"].isin(study.codes)
    if len(defined) == 1 and not is_code.any():
        return f"The coders {'reach' if reached.all() else 'fall short of'} {bar:g} on {weakest['name']} ({figures})."
    kinds = {"code": reached[is_code], "ordered variable": reached[~is_code]}
    counts = [f"{own.sum()} of {count(len(own), kind)}" for kind, own in kinds.items() if len(own)]
    return f"The coders reach {bar:g} on {listed(counts)}. They agree least on {weakest['name']} ({figures})."
