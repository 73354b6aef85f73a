"""Shares of hand-coded sentences."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, widened, wilson


@dataclass(frozen=True)
class Share:
    estimate: Array
    low: Array
    high: Array


def share_of_counts(carrying: Array, read: Array, from_rates: float = 0.0) -> Share:
    """From counts per jackknife group (axis 0). `from_rates` is the variance that they have if they are estimates."""
    values = ratio(all_and_without_each(carrying), all_and_without_each(read))
    variance = jackknife_variance(np.where(read > 0, values[1:], np.nan))
    estimate = values[0].clip(0, 1)
    groups = (read > 0).sum(0)
    return Share(estimate, *widened(estimate, *wilson(estimate, variance, read.sum(0), groups), from_rates, groups))


def share(hand: HandValues, rows: Array, weights: Array | None = None) -> Share:
    """The mean value of those of `rows` that were read, with an interval that respects documents.

    `weights` are for all sentences, and are about 1 on average.
    """
    rows = rows[~np.isnan(hand.value[rows])]
    if not len(rows):
        return Share(*np.full(3, np.nan))
    values, (group, _) = hand.value[rows], jackknife_groups(hand.document[rows])
    weight = np.ones(len(rows)) if weights is None else weights[rows]
    part = weight / weight.sum()
    from_rates = hand.rate_variance(rows, part, group, part * (values - (part * values).sum()))
    return share_of_counts(np.bincount(group, weight * values), np.bincount(group, weight), from_rates)


def adjusted_count(values: Array, says_yes: Array, raw: Array) -> Array:
    """The `raw` share of yeses, adjusted by the rates of true and false ones on hand-coded sentences."""
    true_rate = ratio(np.nansum(values * says_yes, 0), np.nansum(values, 0))
    false_rate = ratio(np.nansum((1 - values) * says_yes, 0), np.nansum(1 - values, 0))
    return np.clip(ratio(raw - false_rate, np.fmax(true_rate - false_rate, 0)), 0, 1)
