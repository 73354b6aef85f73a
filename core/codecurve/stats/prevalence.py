"""Shares of hand-coded sentences."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, widened, wilson


@dataclass(frozen=True)
class Share:
    """A share with its 95% interval. The three have one shape."""

    estimate: Array
    low: Array
    high: Array


def share_of_counts(carrying: Array, read: Array, from_rates: float = 0.0) -> Share:
    """A share with an interval from the jackknife.

    carrying, read: [group, ...]: how many sentences have the code, and how many were read.
    from_rates: The share's further variance, if the counts are estimates.
    Returns: Arrays [...].
    """
    values = ratio(all_and_without_each(carrying), all_and_without_each(read))
    variance = jackknife_variance(np.where(read > 0, values[1:], np.nan))
    estimate = values[0].clip(0, 1)
    groups = (read > 0).sum(0)
    low, high = wilson(estimate, variance, read.sum(0), groups)
    low, high = widened(estimate, low, high, from_rates, groups)
    return Share(estimate, low, high)


def share(hand: HandValues, rows: Array, weights: Array | None = None) -> Share:
    """The mean value of some sentences, with an interval that respects documents.

    rows: Their positions in `hand`. Those that were not read are passed over.
    weights: [sentence], for all of `hand`'s, and about 1 on average.
    Returns: Single numbers, which are NaN if none was read.
    """
    rows = rows[~np.isnan(hand.value[rows])]
    if not len(rows):
        return Share(*np.full(3, np.nan))
    values = hand.value[rows]
    group, _ = jackknife_groups(hand.document[rows])
    weight = np.ones(len(rows)) if weights is None else weights[rows]
    part = weight / weight.sum()
    from_rates = hand.rate_variance(rows, part, group, part * (values - (part * values).sum()))
    return share_of_counts(np.bincount(group, weight * values), np.bincount(group, weight), from_rates)


def adjusted_count(values: Array, says_yes: Array, raw: Array) -> Array:
    """A machine's share of yeses, adjusted by its rates of true and false ones on hand-coded sentences.

    values, says_yes: [sentence, ...]: the hand value or NaN, and the machine's decision.
    raw: [...]: its share of yeses where that is to be adjusted.
    Returns: [...]; NaN where it does no better than chance.
    """
    true_rate = ratio(np.nansum(values * says_yes, 0), np.nansum(values, 0))
    false_rate = ratio(np.nansum((1 - values) * says_yes, 0), np.nansum(1 - values, 0))
    return np.clip(ratio(raw - false_rate, np.fmax(true_rate - false_rate, 0)), 0, 1)
