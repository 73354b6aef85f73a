"""Do our coders agree, and where don't they?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from codecurve import memory
from codecurve.analyses import agreement_by_document, retraining
from codecurve.analyses.base import Analysis, Result, option
from codecurve.analyses.breakdowns import ATTRIBUTE, CODER, DOCUMENT, PAIR, ROUND, WORDS, breakdown
from codecurve.analyses.groups import attribute_groups, with_group
from codecurve.analyses.ratings import among, ratings, read_twice
from codecurve.arrays import Array
from codecurve.coding import revisions
from codecurve.columns import judged
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.stats.agreement import coefficients
from codecurve.study import scales
from codecurve.study.labels import Coding, Readings
from codecurve.study.model import Study
from codecurve.study.terms import ORDERED
from codecurve.wording import count, figure, listed, reaches, round_named, rounds_named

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
_CHOSEN_METHOD = " Sentences that were chosen for coding, and so are not typical, were left out."
_ONLY_CHOSEN = (
    "Have two coders read a random draw: there is no reliability to publish, since every sentence that two read was "
    "chosen."
)


@dataclass(frozen=True, eq=False)
class _View:
    """A table for one value of `by`, with what it says. With no headline or method, those of the whole stand."""

    table: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    headline: str = ""
    method: str = ""


@dataclass(frozen=True, kw_only=True)
class Agreement(Analysis):
    """How well the coders agree on each code."""

    command = "agreement"

    by: str = option("", "A row per round, pair, coder or document, or per value of an attribute such as year.")
    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.coding(study)
        if not (coded.readers >= 2).any():
            raise NotEnoughData("No sentence was read by two coders. Import a second coder's codes for some documents.")
        bar = study.settings.reliability_threshold if self.threshold is None else self.threshold
        overall, has_chosen = _overall(coded), read_twice(coded, chosen=True).any()
        if read_twice(coded).any():
            view = _view(coded, self.by)
        else:
            apart = _view(coded, self.by, chosen=True)
            tables = {name: table[:0] for name, table in apart.tables.items()}
            view = _View(apart.table[:0] if self.by else overall, tables, headline=_ONLY_CHOSEN, method=apart.method)

        # Views are kept, and each threshold marks its own copy.
        table, tables = view.table.copy(deep=False), view.tables | ({"overall": overall} if self.by else {})
        if has_chosen:
            tables["chosen"] = _overall(coded, chosen=True)
            with suppress(NotEnoughData):  # as when no round has two readings of them
                tables["chosen"] = _view(coded, self.by, chosen=True).table.copy(deep=False)
        for own in table, overall:
            judged(own, estimate=[bar], kappa=[bar], alpha=[bar])
        method = view.method or _METHOD + _ORDERED_METHOD * bool(scales.scales(study.codebook))
        return self.result(
            coded,
            headline=view.headline or _headline(study, verdict_rows(study, overall), bar) + order_warning(study),
            table=table,
            tables=tables,
            notes=[*view.notes, *chosen_notes(coded), *_notes(coded)],
            method=method + _CHOSEN_METHOD * bool(has_chosen),
        )


def _view(coded: Coding, by: str, chosen: bool = False) -> _View:
    def make() -> _View:
        sentences = read_twice(coded, chosen)
        rows = among(coded.latest, sentences)
        if kind == ROUND:
            return _by_round(coded, sentences)
        if kind == PAIR:
            return _View(with_group({pair: agreement_table(coded, own) for pair, own in _pairs(coded, rows)}, PAIR, 7))
        if kind == CODER:
            found = retraining.retraining(coded, rows)
            return _View(found.table, {"examples": found.examples}, found.notes, found.headline, retraining.METHOD)
        if kind == DOCUMENT:
            return _by_document(coded, rows, sentences)
        if kind == ATTRIBUTE:
            return _by_attribute(coded, rows, attribute, _overall(coded, chosen))
        return _View(_overall(coded, chosen))

    kind, attribute = breakdown(coded.study, by)
    return memory.recall((_View, coded, kind, attribute, chosen), make, coded.study)


def _by_round(coded: Coding, sentences: Array) -> _View:
    study, table = coded.study, _rounds_table(coded, among(coded.by_round, sentences))
    changed = revisions.first_rounds(study)
    marked = pd.concat([changed, changed.assign(code=changed["code"].map(judged_as(study)))]).drop_duplicates()
    table["definition_changed"] = table.merge(marked, "left", indicator=True)["_merge"] == "both"
    drift = _drift(without_steps(study, table)) if table["round"].nunique() > 1 else []
    return _View(table, {"heat-map": _with_mean(without_steps(study, table))}, drift + _changed_definitions(changed))


def _by_document(coded: Coding, rows: Readings, sentences: Array) -> _View:
    table, notes = agreement_by_document.coefficients_table(coded, rows)
    ranked = agreement_by_document.ranking(coded, sentences)
    return _View(
        table, {"documents": ranked}, notes, agreement_by_document.headline(ranked), agreement_by_document.METHOD
    )


def _by_attribute(coded: Coding, rows: Readings, attribute: str, overall: pd.DataFrame) -> _View:
    groups = attribute_groups(coded.study, attribute, coded.sentences[rows.sentence])
    tables = {value: agreement_table(coded, rows.take(own)) for value, own in groups.items()}
    table = with_group(tables, f"by {attribute}" if attribute in WORDS else attribute, 7)
    return _View(table, headline=_parting(coded.study, table, attribute, overall) + order_warning(coded.study))


def _parting(study: Study, table: pd.DataFrame, attribute: str, overall: pd.DataFrame) -> str:
    """Name a group only where it lies under the whole by more than the lowest of so many would by chance."""
    rows, value = verdict_rows(study, table.dropna(subset="low").drop(columns=table.columns[7])), table.iloc[:, 7]
    if value[rows.index].nunique() < 2:
        return f"Cannot tell yet whether agreement varies with {attribute}: few of its values have several documents."
    whole = rows["code"].map(overall.drop_duplicates("code").set_index("code")["estimate"])
    gaps = (whole - rows["estimate"]) / _margins(rows) * ndtri(0.975)
    if not gaps.max() > ndtri(1 - 0.05 / len(rows)):
        return f"No value of {attribute} stands out: none has clearly less agreement than the whole."
    place = gaps.idxmax()
    row = rows.loc[place]
    return (
        f"The coders part on {row['name']} where {attribute} is {value[place]}: {row['coefficient']} "
        f"{figure(row['estimate'])}, against {figure(whole[place])} overall."
    )


def chosen_notes(coded: Coding) -> list[str]:
    """What is set apart, if two coders read any chosen sentence."""
    chosen, rows = read_twice(coded, chosen=True), coded.by_round
    if not chosen.any():
        return []
    notes = [
        f"Reliability leaves out {count(chosen.sum(), 'chosen sentence')} that two coders read. Chosen sentences are "
        "not typical, so agreement on them stands apart, and is not for publishing."
    ]
    rounds = np.setdiff1d(rows.round[chosen[rows.sentence]], rows.round[read_twice(coded)[rows.sentence]])
    if names := [coded.rounds[i] for i in rounds]:
        notes.append(f"In {rounds_named(names)}, two coders read only chosen sentences.")
    return notes


def _notes(coded: Coding) -> list[str]:
    study, notes = coded.study, []
    if machines := study.coders_of_kind("machine"):
        notes.append(f"Machine coders never count toward reliability: {listed(machines)}.")
    notes += [
        f"{line} Send them out again on the Batches page, or with draw --again." for line in revisions.summary(study)
    ]
    if (coded.parents >= 0).any():
        notes.append("A staged code is scored on the sentences where two or more coders found its parent.")
    ordered = scales.scales(study.codebook).items()
    return notes + [f"{name} is judged as a whole, in the order {scales.written(own)}." for name, own in ordered]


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


def _overall(coded: Coding, chosen: bool = False) -> pd.DataFrame:
    """Kept with the coding, since every view, every threshold and the plan need it."""

    def make() -> pd.DataFrame:
        table = agreement_table(coded, among(coded.latest, read_twice(coded, chosen)))
        if not chosen and read_twice(coded, chosen=True).any():
            only_chosen = (table["sentences"] == 0) & (_overall(coded, chosen=True)["sentences"] > 0)
            table.loc[only_chosen, "note"] = "Two coders read only chosen sentences"
        return table

    return memory.recall((Agreement, coded, chosen), make, coded.study).copy()


def agreement_table(coded: Coding, rows: Readings) -> pd.DataFrame:
    """A row per code, then for any code at all, then per exactly-one variable across its categories."""
    parts, document = [], coded.document[rows.sentence]
    for rated in ratings(coded, rows):
        found = coefficients(rows.sentence, rows.coder, rated.given, document, rated.categories, rated.is_ordered)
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


def _rounds_table(coded: Coding, rows: Readings) -> pd.DataFrame:
    tables = {coded.rounds[i]: agreement_table(coded, rows.take(rows.round == i)) for i in np.unique(rows.round)}
    tables = {name: table for name, table in tables.items() if table["sentences"].any()}
    if not any(coded.rounds) or not tables:
        raise NotEnoughData("No round has a sentence that two coders read. Import the files with a round for each.")
    return with_group(tables, ROUND, 7)


def _pairs(coded: Coding, rows: Readings) -> Iterator[tuple[str, Readings]]:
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
        change = ends["estimate"].diff().iloc[-1]
        if abs(change) > np.hypot(*_margins(ends)):
            moved["rose" if change > 0 else "fell"].append(str(code))
    notes = [
        f"From the first round to the last, agreement {how} beyond noise for {listed(codes)}."
        for how, codes in moved.items()
        if codes
    ]
    return notes or ["No code's change from the first round to the last exceeds its interval."]


def _margins(rows: pd.DataFrame) -> pd.Series:
    """The longer side of each interval, since one may be cut off at 1."""
    return (rows["estimate"] - rows["low"]).clip(lower=rows["high"] - rows["estimate"])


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
