"""The corrected value of a sentence, from random draws and a machine. Every figure for a whole corpus rests on it.

A draw gives each sentence that it speaks for a value whose expectation is its hand value y:

    coded before the draw:  y
    in the frame:           f + (drawn ? (y - f) / probability : 0)

where f is the machine's probability, moved by its mean error on the draw's sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from codecurve.arrays import Array, ratio
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import widened, wilson

LEAST_UNITS = 5


@dataclass(frozen=True, eq=False)
class Draw:
    """Arrays are [sentence]."""

    drawable: Array  # it was in the frame
    passed_over: Array  # it would have been, had it not been coded or out
    probability: Array  # of being in the sample, for those that are; else 0
    unit: Array  # what it is drawn with: its document, or itself

    def take(self, rows: Array) -> "Draw":
        return Draw(self.drawable[rows], self.passed_over[rows], self.probability[rows], self.unit[rows])


@dataclass(frozen=True, eq=False)
class Corrected:
    values: Array  # [sentence]: NaN where no draw gives one. They may lie outside 0 to 1
    share: float  # their mean, with its 95% interval; that is NaN with under LEAST_UNITS units in the samples
    low: float
    high: float
    sampled: Array  # [sentence]: whether it is in a sample


@dataclass(frozen=True)
class _Part:
    """What one draw adds to the values, and to the variance of their total."""

    values: Array
    weights: Array  # what each hand value weighs in that total
    variance: float
    units: int


def corrected(hand: HandValues, row: Array, expected: Array, draws: Sequence[Draw]) -> Corrected:
    """For some sentences: `row` is each one's position in `hand` or -1, and `expected` its f, out of fold if coded."""
    by_hand = np.where(row >= 0, hand.value[row], np.nan)
    coded = ~np.isnan(by_hand)
    if coded.all():
        return _census(hand, row, by_hand)
    usable = [(draw, sample) for draw in draws if _can_speak(draw, sample := (draw.probability > 0) & coded)]
    # A draw weighs as much as the share of its frame that it sampled.
    weights = [
        (draw.drawable | (draw.passed_over & coded)) * (sample.sum() / draw.drawable.sum()) for draw, sample in usable
    ]
    total = sum(weights, np.zeros(len(row)))
    sampled = sum((sample for _, sample in usable), np.zeros(len(row), bool))
    if not total.any():
        return Corrected(np.full(len(row), np.nan), np.nan, np.nan, np.nan, sampled)
    parts = [
        _part(hand, row, by_hand, expected, draw, sample, np.nan_to_num(ratio(weight, total)))
        for (draw, sample), weight in zip(usable, weights, strict=True)
    ]
    # Text that came later belongs to the answer only if all of it is coded. Otherwise what is coded of it was chosen.
    later = (total == 0) & coded[total == 0].all()
    values = np.where(total > 0, sum(part.values for part in parts), np.where(later, by_hand, np.nan))
    spoken_for = ~np.isnan(values)
    weight = sum(part.weights for part in parts) + later
    sentences = spoken_for.sum()
    sampling = sum(part.variance for part in parts) / sentences**2
    labels = _label_variance(hand, row[coded], weight[coded]) / sentences**2

    # The share cannot be less than what has been found by hand, nor more than that and all that is uncoded.
    found = np.nansum(by_hand[spoken_for])
    bounds = np.clip(np.array([found, found + (spoken_for & ~coded).sum()]) / sentences, 0, 1)
    share = float(np.clip(values[spoken_for].mean(), *bounds))
    if sum(part.units for part in parts) < LEAST_UNITS:
        return Corrected(values, share, np.nan, np.nan, sampled)
    # Satterthwaite's degrees of freedom: a draw with few units that carries much of the variance makes it unsure.
    unsure = sum(part.variance**2 / max(part.units - 1, 1) for part in parts)
    freedom = sum(part.variance for part in parts) ** 2 / unsure if unsure else sum(part.units for part in parts) - 1
    spread = max(share * (1 - share), float(np.mean((expected * (1 - expected))[spoken_for])))
    return Corrected(values, share, *_interval(share, spread, sampling, labels, freedom), sampled)


def _can_speak(draw: Draw, sample: Array) -> bool:
    """One unit says nothing of its own error, unless there was no other to draw."""
    units = draw.unit[sample]
    return bool(len(units)) and (units.min() < units.max() or len(units) == draw.drawable.sum())


def _part(
    hand: HandValues, row: Array, by_hand: Array, expected: Array, draw: Draw, sample: Array, share: Array
) -> _Part:
    """`share` is this draw's part in each sentence's corrected value."""
    probability, unit = draw.probability[sample], np.unique(draw.unit[sample], return_inverse=True)[1]
    in_frame = share * draw.drawable
    weight = share[sample] / probability
    error = (by_hand - expected)[sample]
    shift = weight @ error / weight.sum()
    values = in_frame * (expected + shift) + np.where(draw.passed_over, share * np.nan_to_num(by_hand), 0)
    values[sample] += weight * (error - shift)

    # The jackknife over units, with the finite-population correction. The shift is worked out anew without each.
    weight *= in_frame.sum() / weight.sum()
    deviation, unsampled = weight * (error - shift), 1 - min(probability.mean(), 1)
    units, without = unit.max() + 1, weight.sum() - np.bincount(unit, weight)
    moves = np.nan_to_num(ratio(np.bincount(unit, deviation), without.round(9))) * weight.sum()
    variance = unsampled * (units - 1) * moves.var()
    # A sample that happens to hold none of the machine's errors must not pass for proof that it makes none.
    floor = (in_frame**2) @ (expected * (1 - expected)) * (1 / probability.mean() - 1)
    covarying = hand.rate_variance(row[sample], weight, unit, deviation * unsampled)
    alone = hand.rate_variance(row[sample], weight, unit, 0 * deviation)
    weights = share * draw.passed_over
    weights[sample] = weight
    return _Part(values, weights, max(variance + covarying - alone, floor), int(units))


def _label_variance(hand: HandValues, rows: Array, weight: Array) -> float:
    """What is unsure about the hand values themselves, while a part of them is not adjudicated."""
    nowhere = np.zeros(len(rows), int)
    return hand.rate_variance(rows, weight, nowhere, nowhere) + float(weight @ hand.doubt[rows])


def _census(hand: HandValues, row: Array, by_hand: Array) -> Corrected:
    share = float(by_hand.mean().clip(0, 1))
    variance = _label_variance(hand, row, np.ones(len(row))) / len(row) ** 2
    freedom = max(len(np.unique(hand.document)), LEAST_UNITS) - 1
    return Corrected(by_hand, share, *_interval(share, 0, 0, variance, freedom), np.zeros(len(row), bool))


def _interval(share: float, spread: float, sampling: float, labels: float, freedom: float) -> tuple[float, float]:
    """From the variance that the draws leave, and that of the hand values."""
    low = high = point = np.array(share)
    if sampling and spread:
        low, high = wilson(point, np.array(np.nan), spread / sampling, freedom + 1, few_cases=True)
    low, high = widened(point, low, high, labels, freedom + 1)
    return float(low), float(high)
