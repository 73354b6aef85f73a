"""What would more coding bring?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result, option
from codecurve.analyses.curve import Curved, Points, long_table, partly_coded, unit_of, without_chosen
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.conventions.wording import count, figure
from codecurve.experiments.base import Fit, Pending
from codecurve.stats.forecast import HORIZON, Extension, extend, first_reaching
from codecurve.study.view import Study

LEAST_POSITIVES = 30
_LEAST_SIZES = 4
_METHOD = (
    "Forecasts are the mean of three models of the learning curve (logarithmic, power law and saturating), fitted to "
    "its upper sizes and weighted by size; the gain beyond the data is damped to 70%. The plausible range is the "
    "models' spread, padded by 0.025 per doubling and by the error of the last measured point. It is not a "
    "confidence interval, and stops at four times the data. "
)


@dataclass(frozen=True, kw_only=True)
class Forecast(Curved):
    """The F1 to expect from more hand-coded documents."""

    command = "forecast"

    documents: int | None = option(None, "Forecast for this many documents in all. By default, twice as many as now.")
    target: float | None = option(None, "Also say how many documents this F1 would take.", within=(0, 1))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        points = forecastable(self.points(coded, fit))
        now = points.sample.documents
        unit = unit_of(points.sample)
        names = points.names
        wanted = 2 * now if self.documents is None else self.documents
        if not 1 <= wanted <= HORIZON * now:
            raise CodecurveError(
                f"The data cannot speak for {count(wanted, unit)}. Ask for 1 to {HORIZON * now:,}, "
                f"which is {HORIZON} times what is coded."
            )
        ahead = np.unique(np.geomspace(points.sizes[-1], HORIZON * now, 25).round().astype(int))
        found = extended(points, np.array([wanted, now, 2 * now, *ahead]))
        line = Extension(found.f1[3:], found.low[3:], found.high[3:])
        table = pd.DataFrame(
            {
                "code": names,
                "documents": wanted,
                "f1": found.f1[0],
                "low": found.low[0],
                "high": found.high[0],
                "f1_now": found.f1[1],
                "gain_per_doubling": found.f1[2] - found.f1[1],
                "note": np.where(np.isnan(found.f1[0]), f"cannot say: under {LEAST_POSITIVES} training positives", ""),
            }
        )
        macro = table.iloc[-1]
        targets = [] if self.target is None else [self.target]
        start, end = (figure(f1, 2, *targets) for f1 in found.f1[1:3, -1])
        headline = (
            f"Doubling to {count(2 * now, unit)} should take the mean F1 from {start} to {end} "
            f"(plausibly {figure(found.low[2, -1])} to {figure(found.high[2, -1])})."
        )
        if np.isnan(macro["f1"]):
            headline = f"The data cannot say yet: no code has {LEAST_POSITIVES} positives in random coding."
        elif self.target is not None:
            table = table.assign(target=self.target, **_needed(points, ahead, line, self.target))
            headline += " " + _target_sentence(table.iloc[-1], now, unit)
        check = _back_test(points)
        notes = ["A single code's forecast is far less sure than the mean's."]
        notes.append("The F1 now is read off the fitted curve, so it can differ a little from the last measured point.")
        own = check.iloc[-1]
        if not np.isnan(own["forecast"]):
            notes.append(
                f"A check on your own curve: its first {count(own['from_documents'], unit)} would have forecast a "
                f"mean F1 of {figure(own['forecast'], 3)} at {own['documents']:,}, "
                f"where {figure(own['measured'], 3)} was measured."
            )
        curves = long_table(names, "documents", ahead, f1=line.f1, low=line.low, high=line.high).dropna()
        return self.result(
            coded,
            headline=headline + partly_coded(points.sample),
            table=table,
            tables={"curves": curves, "check": check},
            notes=notes + without_chosen(coded),
            method=_METHOD + self.learner_method(study),
        )


def forecastable(points: Points) -> Points:
    if not points.complete:
        raise Pending
    if len(points.sizes) < _LEAST_SIZES:
        raise NotEnoughData(
            f"A forecast needs a curve of at least {_LEAST_SIZES} sizes, which takes 6 coded documents."
        )
    return points


def extended(points: Points, at: Array, known: int | None = None) -> Extension:
    """[size, row], from the curve's first `known` sizes. NaN where there are too few positives to say."""
    sizes = points.sizes[:known]
    f1 = points.f1[:known]
    positives = points.positives * sizes[-1] / points.sample.documents
    enough = np.append(positives[:-2] >= LEAST_POSITIVES, [(positives[:-2] >= LEAST_POSITIVES).any()] * 2)
    found = extend(sizes, f1, at, np.nan_to_num(points.error[len(sizes) - 1]))
    return Extension(*(np.where(enough, line, np.nan) for line in (found.f1, found.low, found.high)))


def _needed(points: Points, ahead: Array, line: Extension, target: float) -> dict[str, Array]:
    """The documents at which the forecast, and each edge of its range, reach the target. Empty means not in sight."""
    sizes = np.append(points.sizes, ahead[1:])
    columns = {}
    for name, values, side in ("needed", line.f1, 0), ("needed_least", line.high, 1), ("needed_most", line.low, -1):
        measured = points.f1 + side * 1.64 * np.nan_to_num(points.error)
        curves = np.concatenate([measured, values[1:]]).T
        found = np.array([first_reaching(sizes, curve, target) for curve in curves])
        columns[name] = pd.array(np.ceil(np.where(np.isnan(line.f1[0]), np.nan, found).round(6)), "Int64")
    return columns


def _target_sentence(macro: pd.Series, now: int, unit: str) -> str:
    goal = f"A mean F1 of {figure(macro['target'], 2, macro['target'])}"
    if pd.isna(macro["needed"]):
        chance = "is out of reach" if pd.isna(macro["needed_least"]) else "is possible but not expected"
        return f"{goal} {chance} within {count(HORIZON * now, unit)}."
    if macro["needed"] <= now:
        return f"{goal} is reached already, from about {count(macro['needed'], unit)}."
    most = f"more than {HORIZON * now:,}" if pd.isna(macro["needed_most"]) else f"{macro['needed_most']:,}"
    return f"{goal} would take about {count(macro['needed'], unit)} ({macro['needed_least']:,} to {most})."


def _back_test(points: Points) -> pd.DataFrame:
    """How well the curve up to about half of its last size would have foreseen its last point."""
    known = int(np.searchsorted(points.sizes, (points.sizes[-1] + 1) / 2, "right"))
    found = (
        extended(points, points.sizes[-1:], known)
        if known >= 3
        else Extension(*np.full((3, 1, len(points.names)), np.nan))
    )
    return pd.DataFrame(
        {
            "code": points.names,
            "from_documents": points.sizes[max(known, 1) - 1],
            "documents": points.sizes[-1],
            "forecast": found.f1[0],
            "low": found.low[0],
            "high": found.high[0],
            "measured": points.f1[-1],
        }
    )
