"""From a machine's yes or no to the chance of a yes by hand, out of fold.

The chance is a level, plus a slope times the label. A correction takes out any level, so only the slope decides whether
an interval narrows or widens. It is 0 unless the labels clearly help, and then the interval is that of no machine.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from codecurve.basics.arrays import MISSING, Array, first_seen, ratio

_DOUBT = 2  # a slope counts for nothing until its squared t exceeds this
_POOLED = 2  # a group's slope starts from that of all, which weighs about as much as this many yeses


@dataclass(frozen=True, eq=False)
class MachineLabelled:
    """A corpus with one machine's labels for one code. Arrays are [sentence]."""

    label: Array
    document: Array
    group: Array
    fold: Array  # that holds out its document, or -1 if none of that is coded

    @cached_property
    def groups(self) -> int:
        """The number of groups."""
        return int(self.group.max()) + 1

    @cached_property
    def yes_rate(self) -> Array:
        """[group]: the share of yeses among what it read."""
        return np.nan_to_num(ratio(np.bincount(self.group, self.label == 1), self._read))

    @cached_property
    def centred(self) -> Array:
        """[sentence]: its label less its group's rate. An unread sentence is 0, and so says nothing."""
        return (self.label - self.yes_rate[self.group]) * (self.label != MISSING)

    @cached_property
    def spread(self) -> Array:
        """[group]: the variance of the documents' totals of labels, per sentence."""
        piece, first = first_seen(self.document.astype(np.int64) * self.groups + self.group)
        return np.nan_to_num(ratio(np.bincount(self.group[first], np.bincount(piece, self.centred) ** 2), self._read))

    @property
    def _read(self) -> Array:
        return np.bincount(self.group, self.label != MISSING)


@dataclass(frozen=True, eq=False)
class Checked:
    """The sentences that have both a hand value and a label."""

    sentence: Array  # its position in the corpus
    value: Array
    weight: Array
    is_lone: Array  # it was drawn by itself, and not with its document

    def take(self, rows: Array) -> "Checked":
        """Some of them: `rows` are their positions, or a mask."""
        return Checked(**{name: values[rows] for name, values in vars(self).items()})

    def means(self, corpus: MachineLabelled, values: Array) -> Array:
        """The weighted means [group] of `values` [checked sentence]; NaN for a group that has none of these."""
        group = corpus.group[self.sentence]
        totals = np.bincount(group, self.weight * values, corpus.groups)
        return ratio(totals, np.bincount(group, self.weight, corpus.groups))


def chances(corpus: MachineLabelled, checked: Checked, level: float) -> Array:
    """The chance of a yes by hand, with the slope that was fitted without a sentence's fold, or the mean of those.

    level: The chance that every sentence gets if there is no slope.
    Returns: [sentence of the corpus].
    """
    fold = corpus.fold[checked.sentence]
    group = corpus.group
    slopes = np.array([_slopes(corpus, checked.take(fold != own)) for own in range(max(corpus.fold.max(), 0) + 1)])
    slope = slopes.mean(0)
    in_group = checked.means(corpus, checked.value - (slope[group] * corpus.centred)[checked.sentence])
    centre = level + slope * np.nan_to_num(in_group - level)
    found = centre[group] + np.vstack([slopes, slope])[corpus.fold, group] * corpus.centred
    unchecked = np.isnan(in_group)[group] & (corpus.label != MISSING)
    if corpus.groups > 1 and unchecked.any():
        # Nothing corrects the machine there, so it gets the rates that its labels had elsewhere.
        lone = replace(checked, is_lone=np.ones_like(checked.is_lone))
        found[unchecked] = chances(replace(corpus, group=np.zeros_like(group)), lone, level)[unchecked]
    least = min(0.5 / (len(fold) + 1), level, 1 - level)  # no sample proves a chance of 0 or 1
    return found.clip(least, 1 - least)


def _slopes(corpus: MachineLabelled, checked: Checked) -> Array:
    """[group]: the lesser of the slopes over sentences and over the units that were drawn.

    A machine that is off by different amounts in different documents has the first, and yet would spoil a sample of
    documents.
    """
    sentence = checked.sentence
    weight = checked.weight
    groups = corpus.groups
    group = corpus.group[sentence]
    label, value = (own - checked.means(corpus, own)[group] for own in (corpus.label[sentence], checked.value))
    products = weight @ (label * value)
    if products <= 1e-9:
        return np.zeros(groups)
    unit, first = first_seen(np.where(checked.is_lone, -1 - sentence, corpus.document[sentence]) * groups + group)
    pooled = products / (weight @ label**2 + 1)
    # The products' variance: the larger of that between units, and that which noise on independent sentences has.
    by_unit = np.bincount(unit, weight * label * (value - pooled * label))
    variance = max(by_unit @ by_unit, (weight * label) @ (weight * label) * np.average(value**2, weights=weight))
    trust = max(1 - _DOUBT * variance / products**2, 0)
    over_sentences = _towards(
        trust * pooled, *(np.bincount(group, weight * label * own, groups) for own in (value, label))
    )

    unit_label = np.bincount(unit, weight * label)
    unit_value = np.bincount(unit, weight * value)
    together = np.bincount(group[first], unit_label * unit_value, groups)
    squares = np.bincount(group[first], unit_label**2, groups)
    # A few documents may miss those where the machine runs wild, but its labels on the whole corpus show them.
    squares = np.maximum(squares, np.bincount(group, ~checked.is_lone, groups) * corpus.spread)
    over_units = _towards(_towards(pooled, together.sum(), squares.sum()), together, squares)
    return trust * np.minimum(over_sentences, over_units).clip(0, 1)


def _towards(pooled: Array | float, products: Array, squares: Array) -> Array:
    return (products + _POOLED * pooled) / (squares + _POOLED)
