"""What adjudicating everything would give, sentence by sentence, for one code of which only a part is adjudicated.

1. A settled or unanimous sentence counts as its label.
2. An open split counts as the share of yes among the settled splits of its kind (k of n), with two pseudo-decisions
   at k/n.
3. A single reading is multiplied by what 1 and 2 make of the coders' mean, on the sentences that several read.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from codecurve.basics.arrays import MISSING, Array, ratio, sum_by
from codecurve.stats.intervals import jackknife_groups

PSEUDO_DECISIONS = 2


@dataclass(frozen=True, eq=False)
class HandValues:
    """Each sentence's value, and what it takes to carry the error of the estimated rates into an interval."""

    value: Array  # [sentence]; NaN where it was not read
    document: Array
    slope: Array  # [sentence, rate]: how the value moves with each rate
    pull: Array  # [sentence, rate]: how the sentence moved each rate
    least: Array  # [rate]: the variance that so few decisions must leave, however alike they were
    doubt: Array  # [sentence]: the variance of its eventual label about its value
    factor_variance: float = 0.0  # that of what a single reading is multiplied by

    @classmethod
    def exactly(cls, value: Array, document: Array) -> "HandValues":
        """Values with no error of their own. `value` and `document` are [sentence]."""
        nothing = np.zeros((len(value), 0))
        return cls(value, document, nothing, nothing, np.zeros(0), np.zeros(len(value)))

    def rate_variance(self, rows: Array, weight: Array, unit: Array, deviation: Array) -> float:
        """What the estimated rates add to the variance of a weighted total of values.

        rows, weight: [row]: the sentences in the total, and what each weighs.
        unit: [row]: what it was sampled with, numbered from 0.
        deviation: [row]: its share of the total's sampling error.
        """
        if not len(self.least):
            return 0.0
        gradient = weight @ self.slope[rows]
        together = np.bincount(unit, deviation) @ np.bincount(unit, self.pull[rows] @ gradient)
        return max(float(gradient @ self.covariance @ gradient + 2 * together), 0.0)

    @cached_property
    def covariance(self) -> Array:
        """[rate, rate]: of the estimated rates, over documents."""
        group, groups = jackknife_groups(self.document)
        pulls = sum_by(group, self.pull, groups)
        covariance = pulls.T @ pulls * groups / max(groups - 1, 1)
        return covariance + np.diag((self.least - covariance.diagonal()).clip(0))


def hand_values(
    yes: Array, readers: Array, decided: Array, document: Array, adjudicating: bool, weights: Array | float = 1
) -> HandValues:
    """Each sentence's value: with nothing adjudicated the coders' mean, and with everything the agreed label.

    yes, readers: [sentence]: how many humans applied the code, and how many judged it.
    decided, document: [sentence]: its decision or MISSING, and its document.
    adjudicating: Whether the lab settles splits. If not, the coders' mean is what is asked for, and has no such error.
    weights: [sentence]: its say in setting the rates.
    Returns: Arrays [sentence], with NaN for a value that nobody read.
    """
    mean = ratio(yes, readers)
    settled = decided != MISSING
    weights = np.broadcast_to(weights, len(yes))
    value = np.where(settled, decided, mean)
    several = (readers >= 2) & (weights > 0)
    split = (yes > 0) & (yes < readers)
    single = (readers == 1) & ~settled
    if not (settled & several).any() and not adjudicating:
        return HandValues.exactly(value, document)

    kind = readers.astype(np.int64) * (readers.max() + 1) + yes
    kinds = np.unique(kind[split & ~settled])
    slope, pull = np.zeros((2, len(value), len(kinds) + 1))
    least = np.zeros(len(kinds) + 1)
    doubt = np.zeros(len(value))
    scale = weights[several] @ mean[several] + 1
    for place, alike in enumerate(kind == each for each in kinds):
        known = alike & settled
        still_open = alike & ~settled
        decisions = weights[known].sum() + PSEUDO_DECISIONS
        rate = (weights[known] @ decided[known] + PSEUDO_DECISIONS * mean[alike][0]) / decisions
        value[still_open] = rate
        doubt[still_open] = rate * (1 - rate)
        least[place] = rate * (1 - rate) / (decisions + 1)
        slope[still_open, place] = 1
        slope[single, place] = mean[single] * weights[still_open & several].sum() / scale
        pull[known, place] = weights[known] * (decided[known] - rate) / decisions

    factor = (weights[several] @ value[several] + 1) / scale
    surprise = (value - factor * mean)[several]
    value[single] = factor * mean[single]
    slope[single, -1] = mean[single]
    pull[several, -1] = weights[several] * surprise / scale
    least[-1] = 1 / (scale + 1) ** 2  # as if one more case could have gone either way
    # One coder stands further from the agreed label than their mean does.
    spread = surprise**2 + doubt[several] + (mean * (1 - mean))[several]
    doubt[single] = np.average(spread, weights=weights[several]) if several.any() else 0
    factor_variance = max(float(pull[:, -1] @ pull[:, -1]), least[-1])
    return HandValues(value, document, slope, pull, least, doubt, factor_variance)


def of_all_sentences(parent: HandValues, within: HandValues) -> HandValues:
    """A staged code's values among all sentences, from its parent's there and its own within the parent.

    Where the parent applies and the code is not read yet, it counts as its share of the parent elsewhere.

    Returns: Arrays [sentence], with the rates of both, and one more for that share.
    """
    outer = np.nan_to_num(parent.value)
    read = ~np.isnan(within.value)
    share = ratio((outer * np.nan_to_num(within.value)).sum(), outer[read].sum()) if outer.any() else 0.0
    inner = np.where(read, within.value, share)
    known = np.nan_to_num(inner)
    return HandValues(
        value=parent.value * inner,
        document=parent.document,
        slope=np.column_stack([parent.slope * known[:, None], within.slope * outer[:, None], outer * ~read]),
        pull=np.column_stack(
            [parent.pull, within.pull, np.nan_to_num(ratio(outer * (inner - share), outer[read].sum()))]
        ),
        least=np.concatenate([parent.least, within.least, [0]]),
        doubt=parent.doubt * known**2 + outer * np.where(read, within.doubt, (known * (1 - known)).clip(0)),
        factor_variance=parent.factor_variance + within.factor_variance,
    )
