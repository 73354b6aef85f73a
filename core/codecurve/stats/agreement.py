"""Agreement coefficients for several variables at once, from sums that add up over documents."""

from dataclasses import dataclass

import numpy as np

from codecurve.arrays import Array, ratio
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, t_quantile


@dataclass(frozen=True)
class _Units:
    """The units that two or more coders rated. Arrays are [variable, unit, category]."""

    counts: Array
    first: Array  # one-hot: the rating of the unit's first coder
    last: Array
    group: Array
    coders: Array  # per variable


def coefficients(
    unit: Array, coder: Array, ratings: Array, document: Array, categories: int = 2, ordered: bool = False
) -> dict[str, Array]:
    """Every coefficient, per variable. Undefined ones are NaN.

    `ratings[row, variable]` is the category that `coder[row]` gave `unit[row]`, or negative for none. Rows are
    sorted by unit, and `document[row]` says which units belong together.
    """
    units = _gather(unit, coder, ratings, document, categories)
    readers = units.counts.sum(2)
    coincidences, table, shares, agreeing = _sums_by_group(units)
    shared = (readers > 0).sum(1)
    two_coders = units.coders == 2

    alphas, kappas = _alpha(all_and_without_each(coincidences), ordered), _kappa(all_and_without_each(table))
    alpha, kappa = alphas[0], np.where(two_coders, kappas[0], np.nan)
    # Half a unit more in each cell keeps the error of a rare code, or of perfect agreement, from being 0.
    kappa_variance = np.fmax(
        kappa_textbook_variance(table.sum(0)), kappa_textbook_variance(table.sum(0) + 2 / categories**2)
    )
    by_kappa = two_coders & (not ordered)
    lead = np.where(by_kappa, kappa, alpha)
    variance = np.where(
        by_kappa,
        np.fmax(jackknife_variance(kappas[1:]), kappa_variance),
        np.fmax(jackknife_variance(alphas[1:]), _alpha_textbook_variance(units.counts, ordered)),
    )
    margin = t_quantile((shares.sum(2) > 0).sum(0)) * np.sqrt(variance)

    usage = shares.sum(0)
    usage = ratio(usage, usage.sum(1, keepdims=True))
    observed, pooled = ratio(agreeing, shared), coincidences.sum(0)

    def beyond(chance: Array) -> Array:
        return ratio(observed - chance, (1 - chance).round(12))

    return {
        "sentences": shared,
        "kappa": kappa,
        "alpha": alpha,
        "coefficient": np.where(by_kappa, "kappa", "alpha"),
        "low": np.maximum(lead - margin, -1),
        "high": np.minimum(lead + margin, 1),
        "estimate": lead,
        "coders": units.coders,
        "applied": (units.counts[..., -1] > 0).sum(1),
        "disagreements": (units.counts.max(2, initial=0) < readers).sum(1),
        "positive_agreement": ratio(pooled[:, -1, -1], pooled[:, -1].sum(1)),
        "percent_agreement": observed,
        "scott_fleiss": beyond((usage**2).sum(1)),
        "brennan_prediger": beyond(np.full(len(shared), 1 / categories)),
        "gwet_ac1": beyond((usage * (1 - usage)).sum(1) / max(categories - 1, 1)),
    }


def kappa_textbook_variance(table: Array) -> Array:
    """Fleiss, Cohen and Everitt's large-sample variance for table[variable, first's category, last's category]."""
    units = table.sum((1, 2))
    p, kappa = ratio(table, units[:, None, None]), _kappa(table)
    first, last = p.sum(2), p.sum(1)
    influence = np.eye(p.shape[1]) - (last[:, :, None] + first[:, None, :]) * (1 - kappa[:, None, None])
    spread = (p * (influence - (p * influence).sum((1, 2), keepdims=True)) ** 2).sum((1, 2))
    return ratio(spread, units * (1 - (first * last).sum(1)) ** 2)


def _gather(unit: Array, coder: Array, ratings: Array, document: Array, categories: int) -> _Units:
    _, starts, unit = np.unique(unit, return_index=True, return_inverse=True)
    kinds = np.arange(categories)
    counts = np.add.reduceat(ratings[..., None] == kinds, starts, dtype=np.int16)
    shared = counts.sum(2) >= 2
    counted = shared[unit] & (ratings >= 0)
    keep = shared.any(1)
    by_coder = coder[:, None].astype(np.int32) * categories + ratings
    first = np.minimum.reduceat(np.where(counted, by_coder, np.iinfo(np.int32).max), starts)
    last = np.maximum.reduceat(np.where(counted, by_coder, -1), starts)

    def kept(values: Array) -> Array:
        return (values * shared[..., None])[keep].transpose(1, 0, 2)

    return _Units(
        counts=kept(counts),
        first=kept((first % categories)[..., None] == kinds),
        last=kept((last % categories)[..., None] == kinds),
        group=jackknife_groups(document[starts][keep])[0],
        coders=np.array([np.count_nonzero(np.bincount(coder[column])) for column in counted.T]),
    )


def _sums_by_group(units: _Units) -> tuple[Array, Array, Array, Array]:
    """Per group: the coincidence matrix, the two coders' table and the categories' shares. And the agreement's sum."""
    variables, _, categories = units.counts.shape
    groups = units.group.max(initial=0) + 1
    coincidences, table = np.zeros((2, groups, variables, categories, categories))
    shares, agreeing = np.zeros((groups, variables, categories)), np.zeros(variables)
    for group in range(groups):
        inside = np.flatnonzero(units.group == group)
        counts = units.counts[:, inside].astype(float)
        readers = counts.sum(2, keepdims=True).clip(2)
        weighted = counts / (readers - 1)
        coincidences[group] = weighted.mT @ counts - weighted.sum(1)[..., None] * np.eye(categories)
        table[group] = units.first[:, inside].mT.astype(float) @ units.last[:, inside]
        shares[group] = (counts / readers).sum(1)
        agreeing += (weighted * (counts - 1) / readers).sum((1, 2))
    return coincidences, table, shares, agreeing


def _kappa(table: Array) -> Array:
    units = table.sum((-2, -1))
    chance = (table.sum(-1) * table.sum(-2)).sum(-1)
    return ratio(units * np.trace(table, axis1=-2, axis2=-1) - chance, units**2 - chance)


def _distances(totals: Array, ordered: bool) -> Array:
    if not ordered:
        return np.broadcast_to(1 - np.eye(totals.shape[-1]), (*totals.shape, totals.shape[-1]))
    middles = totals.cumsum(-1) - totals / 2
    return (middles[..., :, None] - middles[..., None, :]) ** 2


def _alpha(coincidences: Array, ordered: bool) -> Array:
    totals = coincidences.sum(-1).round(6)
    distances = _distances(totals, ordered)
    expected = np.einsum("...k,...kl,...l", totals, distances, totals)
    return 1 - ratio((totals.sum(-1) - 1) * (coincidences * distances).sum((-2, -1)), expected)


def _alpha_textbook_variance(counts: Array, ordered: bool) -> Array:
    """By the delta method over independent units, with two more units spread over every pair of ratings."""
    variances = []
    for real in counts:
        one = np.eye(real.shape[1])
        units = np.concatenate([real[real.any(1)], (one[:, None] + one).reshape(-1, len(one))])
        weight = np.where(np.arange(len(units)) < len(units) - one.size, 1, 2 / one.size)
        readers, totals = units.sum(1), weight @ units
        spread = units @ _distances(totals, ordered)
        observed, expected = (spread * units).sum(1) / (readers - 1), spread @ totals
        influence = totals.sum() * observed + (weight @ observed) * (
            readers - 2 * totals.sum() * ratio(expected, weight @ expected)
        )
        influence = ratio(influence, weight @ expected)
        variances.append(weight @ (influence - np.average(influence, weights=weight)) ** 2)
    return np.array(variances)
