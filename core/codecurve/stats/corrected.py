"""The corrected value of a sentence, from random draws and a machine. Every figure for a whole corpus rests on it.

A draw gives each sentence that it speaks for a value whose expectation is its hand value y:

    coded before the draw:  y
    in the frame:           f + (drawn ? (y - f) / probability : 0)

where f is the machine's probability, moved by its mean error on the draw's sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import widened, wilson

LEAST_UNITS = 5


@dataclass(frozen=True, eq=False)
class Draw:
    """One random draw, as it bears on each sentence. Arrays are [sentence]."""

    drawable: Array  # it was in the frame
    passed_over: Array  # it would have been, had it not been coded or out
    probability: Array  # of being in the sample, for those that are; else 0
    unit: Array  # what it is drawn with: its document, or itself

    def take(self, rows: Array) -> "Draw":
        """The draw for some sentences only: `rows` are their positions, or a mask."""
        return Draw(self.drawable[rows], self.passed_over[rows], self.probability[rows], self.unit[rows])


@dataclass(frozen=True, eq=False)
class Corrected:
    """The corrected values of some sentences, and the share that they add up to."""

    values: Array  # [sentence]: NaN where no draw gives one. They may lie outside 0 to 1
    share: float  # their mean, with its 95% interval; that is NaN with under LEAST_UNITS units in the samples
    low: float
    high: float
    sampled: Array  # [sentence]: whether it is in a sample
    variance: float = 0  # that the draws leave in the share
    freedom: float = 0
    label_variance: float = 0  # and that the hand values do


@dataclass(frozen=True, eq=False)
class Stake:
    """One draw's part in the corrected values. Arrays are [sentence]."""

    draw: Draw
    share: Array  # of the sentence's value
    sample: Array  # whether it is in the sample

    @property
    def in_frame(self) -> Array:
        """[sentence]: its share of one that could be drawn, and else 0."""
        return self.share * self.draw.drawable

    @property
    def passed_over(self) -> Array:
        """[sentence]: its share of one that was coded before, and else 0."""
        return self.share * self.draw.passed_over

    @property
    def weight(self) -> Array:
        """[sampled sentence]: its share, over its probability."""
        return self.share[self.sample] / self.draw.probability[self.sample]

    @property
    def unsampled(self) -> Array:
        """[sampled sentence]: 1 - its probability."""
        return 1 - self.draw.probability[self.sample].clip(max=1)

    def scaled_weight(self, group: Array, size: Array | int = 1) -> Array:
        """[sampled sentence]: weights that add up to each group's frame. `group` and `size` are as for `stakes`."""
        own = group[self.sample]
        frame = np.bincount(group, size * self.in_frame)
        return self.weight * frame[own] / np.bincount(own, self.weight)[own]


@dataclass(frozen=True, eq=False)
class Expansion:
    """All draws together. Arrays are [sentence], and its corrected value is known * y + open * f + weight * (y - f)."""

    known: Array  # the share of it that was coded before the draw
    open: Array  # and the share that was in a frame. The two add up to 1, or to 0 if it has no value
    weight: Array  # in a sample. Within a group these add up to the open shares
    unsampled: Array  # 1 - its probability

    @classmethod
    def counting(cls, coded: Array) -> "Expansion":
        """With no draw: each sentence that is marked in `coded` [sentence] counts as it is, and no other."""
        return cls(coded.astype(float), *np.zeros((3, len(coded))))


@dataclass(frozen=True)
class _Contribution:
    """What one draw adds to the values, and to the variance of their total."""

    values: Array
    weights: Array  # what each hand value weighs in that total
    variance: float
    units: int


def stand_in(weights: Array) -> Draw:
    """As if the sentences that have a weight had been drawn from all. It gives a figure, and supports no interval.

    weights: [sentence]: how many each stands for, or 0.
    Returns: A draw of single sentences.
    """
    probability = np.nan_to_num(ratio(weights.mean(), weights))
    return Draw(np.ones(len(weights), bool), np.zeros(len(weights), bool), probability, np.arange(len(weights)))


def stakes(draws: Sequence[Draw], coded: Array, group: Array, size: Array | int = 1) -> tuple[list[Stake], Array]:
    """How the draws share each sentence's value, in each group by itself.

    coded, group: [sentence]: whether it has a hand value, and its group from 0.
    size: [sentence]: how many alike uncoded sentences a row stands for.
    Returns: The stakes of the draws that speak for any group; and [sentence], which count as they are coded.
    """
    groups = int(group.max(initial=0)) + 1

    def any_in_group(marks: Array) -> Array:
        return np.bincount(group[marks], minlength=groups) > 0

    found = []
    uncounted = any_in_group(~coded)
    for draw in draws:
        sample = (draw.probability > 0) & coded
        sampled = np.bincount(group[sample], minlength=groups)
        frame = np.bincount(group, size * draw.drawable, groups)
        units = np.bincount(np.unique(draw.unit[sample] * groups + group[sample]) % groups, minlength=groups)
        # One unit says nothing of its own error, unless there was no other to draw.
        speaks = uncounted & ((units > 1) | ((units == 1) & (sampled == frame)))
        if speaks.any():  # it weighs as much as the share of its frame that it sampled
            fraction = np.where(speaks, ratio(sampled, frame), 0)[group]
            spoken_for = draw.drawable | (draw.passed_over & coded)
            found.append(Stake(draw, np.where(spoken_for, fraction, 0), sample & (fraction > 0)))
    total = sum((stake.share for stake in found), np.zeros(len(coded)))
    found = [replace(stake, share=stake.share / np.where(total > 0, total, 1)) for stake in found]
    # Text that came later belongs to the answer only if all of it is coded. Otherwise what is coded of it was chosen.
    came_later = total == 0
    return found, came_later & ~any_in_group(came_later & ~coded)[group]


def expansion(draws: Sequence[Draw], coded: Array, group: Array, size: Array) -> Expansion:
    """The draws as weights that give each group the mean that `corrected` gives it.

    coded, group, size: [sentence], as for `stakes`.
    Returns: Arrays [sentence].
    """
    speaking, counted = stakes(draws, coded, group, size)
    found = Expansion.counting(counted)
    for stake in speaking:
        found.known[:] += stake.passed_over
        found.open[:] += stake.in_frame
        found.weight[stake.sample] += stake.scaled_weight(group, size)
        found.unsampled[stake.sample] = stake.unsampled
    return found


def corrected(hand: HandValues, row: Array, expected: Array, draws: Sequence[Draw]) -> Corrected:
    """The corrected values of some sentences for one code.

    row: [sentence]: its position in `hand`, or -1.
    expected: [sentence]: the machine's probability f, out of fold if it is coded.
    draws: For the same sentences.
    Returns: The values [sentence], and their mean with its 95% interval.
    """
    by_hand = np.where(row >= 0, hand.value[row], np.nan)
    coded = ~np.isnan(by_hand)
    if coded.all():
        return _census(hand, row, by_hand)
    speaking, later = stakes(draws, coded, np.zeros(len(row), np.intp))
    sampled = sum((stake.sample for stake in speaking), np.zeros(len(row), bool))
    if not speaking:
        return Corrected(np.full(len(row), np.nan), np.nan, np.nan, np.nan, sampled)
    parts = [_part(hand, row, by_hand, expected, stake) for stake in speaking]
    by_a_draw = sum(stake.share for stake in speaking) > 0
    values = np.where(by_a_draw, sum(part.values for part in parts), np.where(later, by_hand, np.nan))
    spoken_for = ~np.isnan(values)
    weight = sum(part.weights for part in parts) + later
    sentences = spoken_for.sum()
    sampling = sum(part.variance for part in parts) / sentences**2
    labels = _label_variance(hand, row[coded], weight[coded]) / sentences**2

    # The share cannot be less than what has been found by hand, nor more than that and all that is uncoded.
    found = np.nansum(by_hand[spoken_for])
    bounds = np.clip(np.array([found, found + (spoken_for & ~coded).sum()]) / sentences, 0, 1)
    share = float(np.clip(values[spoken_for].mean(), *bounds))
    # Satterthwaite's degrees of freedom: a draw with few units that carries much of the variance makes it unsure.
    units = sum(part.units for part in parts)
    unsure = sum(part.variance**2 / max(part.units - 1, 1) for part in parts)
    freedom = sum(part.variance for part in parts) ** 2 / unsure if unsure else units - 1
    spread = max(share * (1 - share), float(np.mean((expected * (1 - expected))[spoken_for])))
    low, high = _interval(share, spread, sampling, labels, freedom) if units >= LEAST_UNITS else (np.nan, np.nan)
    return Corrected(values, share, low, high, sampled, sampling, freedom, labels)


def _part(hand: HandValues, row: Array, by_hand: Array, expected: Array, stake: Stake) -> _Contribution:
    draw = stake.draw
    sample = stake.sample
    unit = np.unique(draw.unit[sample], return_inverse=True)[1]
    in_frame = stake.in_frame
    weight = stake.weight
    error = (by_hand - expected)[sample]
    shift = weight @ error / weight.sum()
    values = in_frame * (expected + shift) + stake.passed_over * np.nan_to_num(by_hand)
    values[sample] += weight * (error - shift)

    # The jackknife over units, with the finite-population correction. The shift is worked out anew without each.
    weight = stake.scaled_weight(np.zeros(len(row), np.intp))
    deviation = weight * (error - shift)
    unsampled = stake.unsampled
    units = unit.max() + 1
    without = weight.sum() - np.bincount(unit, weight)
    moves = np.nan_to_num(ratio(np.bincount(unit, deviation), without.round(9))) * weight.sum()
    by_unit = np.bincount(unit, unsampled) / np.bincount(unit)
    centre = by_unit @ moves / max(by_unit.sum(), 1e-9)
    variance = (units - 1) / units * by_unit @ (moves - centre) ** 2
    # A sample that happens to hold none of the machine's errors must not pass for proof that it makes none.
    doubt = expected * (1 - expected)
    floor = (in_frame**2) @ doubt * unsampled_per_sampled(draw.probability[sample], doubt[sample])
    covarying = hand.rate_variance(row[sample], weight, unit, deviation * unsampled)
    alone = hand.rate_variance(row[sample], weight, unit, np.zeros_like(deviation))
    weights = stake.passed_over
    weights[sample] = weight
    return _Contribution(values, weights, max(variance + covarying - alone, floor), int(units))


def unsampled_per_sampled(probability: Array, weights: Array) -> float:
    """How many sentences a draw leaves out for each that it takes.

    probability, weights: [sampled sentence]: its chance of being drawn, and what it weighs in the frame.
    Returns: An estimate of the weighted mean of 1 / probability - 1 over the frame.
    """
    return float(np.average(1 / probability - 1, weights=weights / probability + 1e-12).clip(0))


def _label_variance(hand: HandValues, rows: Array, weight: Array) -> float:
    """What is unsure about the hand values themselves, while a part of them is not adjudicated."""
    nowhere = np.zeros(len(rows), int)
    return hand.rate_variance(rows, weight, nowhere, nowhere) + float(weight @ hand.doubt[rows])


def _census(hand: HandValues, row: Array, by_hand: Array) -> Corrected:
    share = float(by_hand.mean().clip(0, 1))
    variance = _label_variance(hand, row, np.ones(len(row))) / len(row) ** 2
    freedom = max(len(np.unique(hand.document)), LEAST_UNITS) - 1
    low, high = _interval(share, spread=0, sampling=0, labels=variance, freedom=freedom)
    sampled = np.zeros(len(row), bool)
    return Corrected(by_hand, share, low, high, sampled, freedom=freedom, label_variance=variance)


def _interval(share: float, spread: float, sampling: float, labels: float, freedom: float) -> tuple[float, float]:
    """From the variance that the draws leave, and that of the hand values."""
    low = high = point = np.array(share)
    if sampling and spread:
        low, high = wilson(point, np.array(np.nan), spread / sampling, freedom + 1, few_cases=True)
    low, high = widened(point, low, high, labels, freedom + 1)
    return float(low), float(high)
