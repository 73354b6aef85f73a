"""From a machine's yes or no to the chance of a yes by hand, out of fold.

The chance is a level, plus a slope times the label. A correction takes out any level, so only the slope decides whether
an interval narrows or widens. It is 0 unless the labels clearly help, and then the interval is that of no machine.
"""

from dataclasses import dataclass

import numpy as np

from codecurve.arrays import MISSING, Array, first_seen, ratio

_DOUBT = 2  # a slope counts for nothing until its squared t exceeds this
_POOLED = 2  # a group's slope starts from that of all, which weighs about as much as this many yeses


@dataclass(frozen=True, eq=False)
class Checked:
    """The sentences that have both a hand value and a machine's label. Arrays are [sentence]."""

    value: Array
    label: Array
    weight: Array
    unit: Array  # what it was drawn with: its document, or itself
    group: Array
    fold: Array

    def take(self, rows: Array) -> "Checked":
        return Checked(**{name: values[rows] for name, values in vars(self).items()})

    def mean(self, values: Array, groups: int) -> Array:
        return ratio(*(np.bincount(self.group, self.weight * own, groups) for own in (values, 1)))


def chances(checked: Checked, labels: Array, fold: Array, group: Array, level: float) -> Array:
    """For each of `labels`, with the slope that was fitted without its `fold`, or for -1 their mean.

    An unread sentence gets its group's mean, and so says nothing. With no slope, every chance is `level`.
    """
    groups, read = int(group.max()) + 1, labels != MISSING
    slopes = np.array([_slopes(checked.take(checked.fold != own), groups) for own in range(max(fold.max(), 0) + 1)])
    slope = slopes.mean(0)
    says_yes = np.nan_to_num(ratio(np.bincount(group, labels == 1), np.bincount(group, read)))
    in_group = checked.mean(checked.value, groups) + slope * (says_yes - checked.mean(checked.label, groups))
    centre = level + slope * np.nan_to_num(in_group - level)
    found = centre[group] + np.vstack([slopes, slope])[fold, group] * (labels - says_yes[group]) * read
    least = min(0.5 / (len(checked.value) + 1), level, 1 - level)  # no sample proves a chance of 0 or 1
    return found.clip(least, 1 - least)


def _slopes(checked: Checked, groups: int) -> Array:
    """[group]: the lesser of the slopes over sentences and over the units that were drawn.

    A machine that is off by different amounts in different documents has the first, and yet would spoil a sample of
    documents.
    """
    group, weight = checked.group, checked.weight
    x, y = (own - checked.mean(own, groups)[group] for own in (checked.label, checked.value))
    unit, first = first_seen(checked.unit * groups + group)
    pooled = weight @ (x * y) / (weight @ x**2 + 1)
    if pooled <= 0:
        return np.zeros(groups)
    # Its error if the labels were noise: the larger of that of independent sentences, and that of units.
    by_unit = np.bincount(unit, weight * x * (y - pooled * x))
    variance = max(by_unit @ by_unit, (weight * x) @ (weight * x) * np.average(y**2, weights=weight))
    trust = max(1 - _DOUBT * variance / (weight @ (x * y)) ** 2, 0)
    over_sentences = _towards_all(weight * x * y, weight * x**2, group, groups, trust * pooled)
    x, y = np.bincount(unit, weight * x), np.bincount(unit, weight * y)
    pooled = (x @ y + _POOLED * pooled) / (x @ x + _POOLED)
    over_units = _towards_all(x * y, x**2, group[first], groups, pooled)
    return trust * np.minimum(over_sentences, over_units).clip(0, 1)


def _towards_all(products: Array, squares: Array, group: Array, groups: int, pooled: float) -> Array:
    """Each group's slope. As with half a yes and half a no more for each label, it stays short of 1."""
    return (np.bincount(group, products, groups) + _POOLED * pooled) / (np.bincount(group, squares, groups) + _POOLED)
