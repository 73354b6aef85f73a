"""Intervals that respect documents: sentences of one document are not independent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from codecurve.basics.arrays import Array, defined_mean, ratio, sum_by

MOST_GROUPS = 120
_MOST_CLUSTERS = 2000


def jackknife_groups(document: Array, most: int = MOST_GROUPS) -> tuple[Array, int]:
    """A jackknife's groups: the documents, which are dealt into `most` groups if there are more.

    document: [row].
    Returns: Each row's group from 0, and the number of groups.
    """
    names, dense = np.unique(document, return_inverse=True)
    if len(names) <= most:
        return dense, len(names)
    # Dealing at random keeps a periodic order in the file from lining up with the groups.
    return np.random.default_rng(0).permutation(len(names))[dense] % most, most


def all_and_without_each(counts: Array) -> Array:
    """Totals for a jackknife.

    counts: [group, ...].
    Returns: [1 + group, ...]: the total, followed by the total without each group in turn.
    """
    total = counts.sum(0, keepdims=True)
    return np.concatenate([total, total - counts])


def jackknife_variance(replicates: Array) -> Array:
    """The variance of a statistic from its leave-one-group-out values.

    replicates: [group, ...]. Undefined ones are passed over.
    Returns: [...]; NaN with under two.
    """
    groups = (~np.isnan(replicates)).sum(0)
    spread = np.nansum((replicates - defined_mean(replicates, 0)) ** 2, 0)
    return np.where(groups > 1, ratio((groups - 1) * spread, groups), np.nan)


class Jackknifed(NamedTuple):
    """A statistic in each group of sentences."""

    values: Array  # [group, value]
    variances: Array  # [group, value]
    cells: Array  # [group]: how many took part


@dataclass(frozen=True, eq=False)
class Clusters:
    """For a jackknife over documents within each of several groups of sentences. A cell is a document in a group."""

    cell: Array  # [sentence]
    group: Array  # [cell]
    groups: int

    @classmethod
    def of(cls, document: Array, group: Array, groups: int) -> "Clusters":
        """From each sentence's `document` and `group`, which are [sentence]."""
        dealt, documents = jackknife_groups(document, _MOST_CLUSTERS)
        cells, cell = np.unique(group * documents + dealt, return_inverse=True)
        return cls(cell, cells // max(documents, 1), groups)

    @property
    def cells(self) -> int:
        """The number of cells."""
        return len(self.group)

    def jackknife(self, statistic: Callable[[Array], Array], sums: Array, used: Array) -> Jackknifed:
        """A statistic for each group, and its variance.

        statistic: Turns rows of sums [row, sum] into rows of values [row, value].
        sums: [cell, sum].
        used: [cell]: whether it takes part.
        """
        group = self.group[used]
        sums = sums[used]
        totals = sum_by(group, sums, self.groups)
        replicates = statistic(totals[group] - sums)
        defined = sum_by(group, ~np.isnan(replicates), self.groups)
        mean = ratio(sum_by(group, np.nan_to_num(replicates), self.groups), defined)
        spread = sum_by(group, np.nan_to_num(replicates - mean[group]) ** 2, self.groups)
        variance = np.where(defined > 1, ratio((defined - 1) * spread, defined), np.nan)
        return Jackknifed(statistic(totals), variance, np.bincount(group, minlength=self.groups))


def t_quantile(groups: ArrayLike) -> Array:
    """The multiplier of a standard error in a 95% interval.

    groups: How many independent groups it rests on, in any shape.
    Returns: That shape; NaN for fewer than two.
    """
    distinct, which = np.unique(groups, return_inverse=True)  # each quantile is slow to find
    return np.where(distinct > 1, stdtrit(np.maximum(distinct - 1, 1), 0.975), np.nan)[which]


def wilson(
    share: Array, variance: Array, sentences: ArrayLike, groups: ArrayLike, few_cases: bool = False
) -> tuple[Array, Array]:
    """Wilson's 95% interval on the effective size, min(sentences, p(1 - p) / variance).

    With a handful of cases its nearer limit is too near. `few_cases` then takes the exact one-sided limit, much as
    Brown, Cai and DasGupta (2001) advise.

    share, variance, sentences, groups: Shapes that broadcast. With a variance of NaN, sentences count as independent.
    Returns: The lower and the upper limits.
    """
    spread = share * (1 - share)
    size = np.fmin(sentences, np.where(spread > 0, ratio(spread, variance), np.nan))
    pull = ratio(t_quantile(groups) ** 2, size)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
    low = np.clip(centre - half, 0, share)
    high = np.clip(centre + half, share, 1)
    if few_cases:
        yes = size * share
        no = size * (1 - share)
        low = np.minimum(low, np.nan_to_num(betaincinv(yes, no + 1, 0.05)))
        high = np.maximum(high, 1 - np.nan_to_num(betaincinv(no, yes + 1, 0.05)))
    return low, high


def widened(share: Array, low: Array, high: Array, variance: ArrayLike, groups: ArrayLike) -> tuple[Array, Array]:
    """Square and add an error that, unlike that of sampling, does not fade as a share nears 0 or 1.

    share, low, high: A share and its interval, in one shape.
    variance, groups: That of the further error, and how many groups it rests on.
    Returns: The new lower and upper limits.
    """
    if not np.any(variance):
        return low, high
    more = t_quantile(groups) * np.sqrt(variance)
    return (share - np.hypot(share - low, more)).clip(min=0), (share + np.hypot(high - share, more)).clip(max=1)
