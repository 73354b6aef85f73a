"""Which way of coding, once or twice, buys the best classifier for the hours?"""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from codecurve.analyses.base import WORTHWHILE_GAIN, Result, option
from codecurve.analyses.curve import Curved, Points, unit_of, without_chosen
from codecurve.analyses.forecast import LEAST_POSITIVES, extended, forecastable
from codecurve.basics.arrays import MISSING, Array, defined_mean
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding.draw_request import READ_ONCE, DrawRequest
from codecurve.coding.eligible import free_sentences, units_left
from codecurve.conventions.wording import amount, count, figure, listed, rounded
from codecurve.experiments.arms import LabelQualityExperiment, replicates
from codecurve.experiments.base import Fit, Pending
from codecurve.stats.forecast import HORIZON, extend
from codecurve.stats.intervals import jackknife_variance
from codecurve.stats.paired import Replicates
from codecurve.stats.strategies import DOUBLE, EITHER, SECOND, SINGLE, SWITCH, Holdings, purchases
from codecurve.study.labels import HandLabels
from codecurve.study.terms import ANY, DOCUMENTS
from codecurve.study.view import Study

STRATEGIES = {
    SINGLE: "Code once",
    EITHER: "Code twice; either coder's yes counts",
    DOUBLE: "Code twice and adjudicate",
    SWITCH: "Code once, then switch to adjudication",
    SECOND: "Second-code what was read once",
}
_TOO_SMALL_TO_MATTER = 0.005
_TOO_RARE = (
    f"A forecast needs a code with {LEAST_POSITIVES} positives in random coding. Code more at random. For a rare code, "
    "let the classifier choose the sentences instead, on the Batches page."
)
_METHOD = (
    "Each strategy's F1 is the forecast of the study's own learning curve at the number of sentences that it would "
    "leave, moved by the change in their labels' quality. That change is measured on the double-coded documents: the "
    "loss in F1 from training on one coder's labels, or on either coder's yes, in place of adjudicated ones, at equal "
    "sizes. Strategies within one standard error (or 0.005) of the best are within noise, and the simplest of them is "
    "recommended. Single coding keeps back enough second readings to cover a tenth of the sentences, up to 1,000. "
)


@dataclass(frozen=True, kw_only=True)
class ForF1(Curved):
    """A lab's budget and costs, and the plan for F1 that follows from them."""

    hours: float = option(40.0, "The person-hours available.", within=(0.1, 100_000))
    seconds_per_sentence: float = option(20.0, "What one coder takes to read and code a sentence.", within=(0.1, 3600))
    minutes_per_disagreement: float = option(2.0, "Person-minutes to settle one disputed sentence.", within=(0, 600))
    hourly_cost: float = option(25.0, "The cost of a person-hour, in your currency.", within=(0, 1_000_000))
    codes: tuple[str, ...] = option((), "The codes that matter. By default all, and for F1 all with enough positives.")

    def assumptions(self) -> str:
        return (
            f"This assumes {amount(self.seconds_per_sentence, 'second')} per sentence, "
            f"{amount(self.minutes_per_disagreement, 'minute')} per disagreement, "
            f"and {amount(self.hourly_cost)} per hour."
        )

    def require_known(self, codes: list[str]) -> None:
        if unknown := [code for code in self.codes if code not in codes]:
            raise CodecurveError(f'There is no code "{unknown[0]}". The codes are: {listed(codes, most=20)}.')

    def for_f1(self, coded: HandLabels, fit: Fit) -> Result:
        study = coded.study
        self.require_known(coded.codes)
        points = forecastable(self.points(coded, fit))
        chosen, sample = self._chosen(points), points.sample
        losses, why_not = self._losses(coded, fit, chosen)

        twice = coded.readers.max(1)[sample.rows] >= 2
        settled = (coded.agreed[sample.rows] != MISSING).any(1) & ~coded.open[sample.rows].any(1)
        # A tie takes one coder's label, but three or more coders make a vote.
        vote = coded.readers.max(1)[sample.rows] >= 3
        paired = twice & ~vote & np.isin(sample.document, sample.document[~settled])
        good = (settled | vote) & ~paired
        now = Holdings(single=(~good).sum(), double=good.sum())
        disputed = pair_disputes(coded, sample.rows[twice])
        # No forecast reaches past the horizon, so hours beyond it are left for a second stage.
        hours = min(self.hours, (HORIZON - 1) * now.total * self.seconds_per_sentence / 3600)
        budget = hours * 3600 / self.seconds_per_sentence
        meeting = disputed * self.minutes_per_disagreement * 60 / self.seconds_per_sentence
        options = purchases(now, (~good & ~twice).sum(), twice.sum(), budget, meeting)

        if (study.codebook["kind"].iloc[chosen] != ANY).any():  # a sentence cannot take both coders' categories
            del options[EITHER]
        names = [name for name in options if losses is not None or name == SINGLE]
        tried = [(name, bought) for name in names for bought in options[name]]
        # New documents are as long as those that are left to draw, of which some may be partly coded.
        free = study.document[free_sentences(study)]
        left = len(np.unique(free))
        table = _compare(points, chosen, now, tried, losses, len(free) / left if left else now.total / sample.documents)
        table.insert(1, "hours", hours)
        table["description"] = table["strategy"].map(STRATEGIES)
        table["cost"] = hours * self.hourly_cost
        new = table["new_documents"]
        table["coded_twice"] = (new - table["coded_once"] + table["reliability_check"]).clip(0, new)
        pick = table[table["recommended"]].iloc[0]
        matter = [coded.codes[i] for i in chosen]
        rare = [code for code in self.codes or coded.codes if code not in matter]
        notes = [
            f"The mean F1 is over {listed(matter, most=8)}. It is {figure(pick['f1_now'])} now.",
            self.assumptions(),
        ]
        if rare:
            notes.append(f"Left out: {listed(rare, most=8)}. {_TOO_RARE}")
        if pick["strategy"] == EITHER:
            notes.append("To train on either coder's yes, import it as the agreed label. A tie takes one coder's.")
        if why_not:
            notes.append(f"Only single coding can be forecast. To compare it with double coding: {why_not}")
        elif len(close := table[table["within_noise"] & ~table["recommended"]]):
            notes.append(f"Within noise of the best, but no simpler: {' / '.join(close['description'])}.")
        if pick["new_documents"] > left:
            notes.append(f"The study has {count(left, unit_of(sample))} left to draw, so this needs more texts.")
        some = f" over {len(matter)} of {len(coded.codes)} codes" if len(matter) < len(coded.codes) else ""
        now_and_doubled = extended(points, np.array([1, 2]) * sample.documents).f1[:, chosen]
        is_flat = not rare and not (np.diff(now_and_doubled, axis=0) >= WORTHWHILE_GAIN).any()
        headline = _headline(pick, unit_of(sample), self.hours, some, is_flat)
        if rare and self.codes:
            headline += f" Too rare to plan for: {listed(rare, 3)}."
        return self.result(
            coded,
            headline=headline,
            table=table,
            notes=notes + without_chosen(coded),
            method=_METHOD + self.learner_method(study),
        )

    def _chosen(self, points: Points) -> Array:
        codes = points.names[:-2]
        enough = points.positives[:-2] * points.sizes[-1] / points.sample.documents >= LEAST_POSITIVES
        chosen = np.flatnonzero(enough & np.isin(codes, self.codes or codes))
        if not len(chosen):
            raise NotEnoughData(f"Too rare to plan for: {listed(self.codes or codes)}. {_TOO_RARE}")
        return chosen

    def _losses(self, coded: HandLabels, fit: Fit, chosen: Array) -> tuple[Replicates | None, str]:
        """The F1 lost by (single, either) labels against adjudicated ones, or why that cannot be measured."""
        experiment = LabelQualityExperiment(
            **self.training(coded.study), paper_filter=self.paper_filter, folds=True, full_shuffle=True
        )
        try:
            if doubt := experiment.pool(coded).doubt:
                return None, f"{doubt}."
        except NotEnoughData as missing:
            return None, str(missing)
        found = fit(experiment, coded)
        double = replicates(found, "double")
        if not len(double.bootstrap):
            raise Pending
        single, either = ((double - replicates(found, arm)).macro(chosen) for arm in ("hybrid", "either"))
        return single.combined(lambda *both: np.nan_to_num(np.concatenate(both, 1)), either), ""


def batches_for(study: Study, table: pd.DataFrame) -> list[DrawRequest]:
    """The draws that carry out a plan's recommendation, as far as the study has text left."""
    pick = table[table["recommended"]].iloc[0]
    requests = [DrawRequest(again=READ_ONCE, documents=int(pick["second_coded"]))] if pick["second_coded"] else []
    if size := min(int(pick["new_documents"]), units_left(study, DOCUMENTS)):
        requests.append(DrawRequest(documents=size, twice=ceil(pick["coded_twice"] * size / pick["new_documents"])))
    return requests


def pair_disputes(coded: HandLabels, rows: Array) -> float:
    """How often two coders of a sentence differ on some code."""
    first = np.searchsorted(coded.latest.sentence, rows)
    one, other = coded.latest.labels[first], coded.latest.labels[first + 1]
    return float(np.nan_to_num(defined_mean(((one + other == 1) & (one * other == 0)).any(1).astype(float))))


def _compare(
    points: Points,
    chosen: Array,
    now: Holdings,
    tried: list[tuple[str, Holdings]],
    losses: Replicates | None,
    per_new: float,
) -> pd.DataFrame:
    per_document, held = now.total / points.sample.documents, [now, *(now + bought for _, bought in tried)]
    totals = np.array([after.total for after in held])
    error = float(np.sqrt(jackknife_variance(points.replicates[:, chosen].mean(1))))
    documents = totals / per_document
    line = extend(points.sizes, points.f1[:, chosen].mean(1, keepdims=True), documents, error)
    centre, low, high = line.f1[:, 0], line.low[:, 0], line.high[:, 0]
    # [plan, (single, either)]: how the share of each kind of lesser label changes.
    mix = np.array([[after.single, after.either] for after in held]) / totals[:, None]
    change = mix - mix[0]
    shift = -losses.weighted(change).estimate[:, 0] if losses else np.zeros(len(held))
    doubt = losses.weighted(change).error[:, 0] if losses else np.zeros(len(held))
    f1 = centre + shift
    best = 1 + int(f1[1:].argmax())
    noise = losses.weighted(change - change[best]).error[:, 0] if losses else doubt
    table = pd.DataFrame(
        {
            "strategy": ["", *(name for name, _ in tried)],
            "f1": f1.clip(0, 1),
            "low": (f1 - np.hypot(centre - low, 1.64 * doubt)).clip(0, 1),
            "high": (f1 + np.hypot(high - centre, 1.64 * doubt)).clip(0, 1),
            "f1_now": f1[0],
            "new_documents": ((totals - now.total) / per_new).round().astype(int),
            "coded_once": [round(max(after.single - now.single, 0) / per_new) for after in held],
            "reliability_check": [int(np.ceil(after.checked / per_new)) for after in held],
            "second_coded": [round(max(now.single - after.single, 0) / per_document) for after in held],
            "within_noise": f1[best] - f1 <= np.fmax(noise, _TOO_SMALL_TO_MATTER),
        }
    ).iloc[1:]
    table = table.loc[table.groupby("strategy", sort=False)["f1"].idxmax()].reset_index(drop=True)
    return table.assign(recommended=table.index == table["within_noise"].idxmax())


def _headline(pick: pd.Series, unit: str, available: float, over: str, is_flat: bool) -> str:
    """`is_flat`: by the overview's rule, no code would gain enough from doubling the coding."""
    new, once, twice = pick[["new_documents", "coded_once", "coded_twice"]]
    actions = {
        SINGLE: f"Code {count(new, f'more {unit}')} once{'' if new == 1 else ' each'}"
        + (f", with a second coder on {twice:,} of them" if twice else ""),
        EITHER: f"Have two people code {count(new, f'more {unit}')}, and count a yes from either",
        DOUBLE: f"Have two people code {count(new, f'more {unit}')}, and adjudicate",
        SWITCH: f"Code {count(once, f'more {unit}')} once, then code {twice:,} twice and adjudicate",
        SECOND: f"Second-code and adjudicate {count(pick['second_coded'], unit)} read once so far"
        + (f", then {count(new, 'new one')}" if new else ""),
    }
    f1, low, high, now = (figure(pick[name]) for name in ("f1", "low", "high", "f1_now"))
    plan = (
        f"{actions[pick['strategy']]}. That is {amount(rounded(pick['hours'], 1), 'hour')}, "
        f"costing {figure(pick['cost'], 0)}, for a mean F1{over} of about {f1} (plausibly {low} to {high}; now {now})."
    )
    if is_flat or pick["f1"] - pick["f1_now"] < _TOO_SMALL_TO_MATTER:
        what = "More coding" if is_flat else "So little coding"
        return f"{what} would hardly improve the classifier. If you do go on: {plan[0].lower()}{plan[1:]}"
    if pick["hours"] < available:
        return f"{plan} Then plan again: the data cannot yet speak for the rest of your {amount(available, 'hour')}."
    return plan
