"""Shares of sentences, by hand alone and with a machine's help. In `values`, NaN is a sentence not read."""

from dataclasses import dataclass

import numpy as np

from codecurve.arrays import Array, defined_mean, ratio, sum_by
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, wilson


@dataclass(frozen=True)
class Share:
    estimate: Array
    low: Array
    high: Array


def share_of_counts(carrying: Array, read: Array, unsampled: Array | float = 1.0) -> Share:
    """From counts per jackknife group (axis 0). `unsampled` is the share of the population not in the sample."""
    estimate, variance = _jackknifed_ratio(carrying, read)
    return _interval(estimate, variance, read, unsampled)


def share(values: Array, document: Array, unsampled: Array | float = 1.0) -> Share:
    """The mean of values[sentence, code], with an interval that respects documents."""
    return share_of_counts(*_by_group(values, document), unsampled)


def corrected_share(values: Array, predicted: Array, document: Array, population: Array, unsampled: Array) -> Share:
    """Prediction-powered inference: the `population`'s mean prediction, plus the mean error on a random sample."""
    errors, read = _by_group(values - predicted, document)
    correction, variance = _jackknifed_ratio(errors, read)
    # The sample counts for at most as many sentences as it would if they were independent.
    gain = np.fmax(1, ratio(_variance(values), _variance(values - predicted)))
    return _interval(np.clip(population + correction, 0, 1), variance, read * gain, unsampled)


def adjusted_count(values: Array, says_yes: Array, raw: Array) -> Array:
    """The `raw` share of yeses, adjusted by the rates of true and false ones on hand-coded sentences."""
    true_rate = ratio(np.nansum(values * says_yes, 0), np.nansum(values, 0))
    false_rate = ratio(np.nansum((1 - values) * says_yes, 0), np.nansum(1 - values, 0))
    return np.clip(ratio(raw - false_rate, np.fmax(true_rate - false_rate, 0)), 0, 1)


def _by_group(values: Array, document: Array) -> tuple[Array, Array]:
    group, groups = jackknife_groups(document)
    return sum_by(group, np.nan_to_num(values), groups), sum_by(group, ~np.isnan(values), groups)


def _jackknifed_ratio(top: Array, bottom: Array) -> tuple[Array, Array]:
    values = ratio(all_and_without_each(top), all_and_without_each(bottom))
    return values[0], jackknife_variance(np.where(bottom > 0, values[1:], np.nan))


def _interval(estimate: Array, variance: Array, read: Array, unsampled: Array | float) -> Share:
    low, high = wilson(estimate, variance * unsampled, ratio(read.sum(0), unsampled), (read > 0).sum(0))
    census = np.equal(unsampled, 0)
    return Share(estimate, np.where(census, estimate, low), np.where(census, estimate, high))


def _variance(values: Array) -> Array:
    return defined_mean((values - defined_mean(values, 0)) ** 2, 0)
