"""Agreement coefficients for several variables at once, from sums that add up over documents.

No table of category by category is made per unit or per document, so a variable costs about what its categories would
as separate codes.
"""

from dataclasses import dataclass
from math import prod
from typing import Any, TypedDict

import numpy as np

from codecurve.basics.arrays import Array, ratio, sum_by
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, t_quantile

_RATINGS_AT_ONCE = 1_000_000


class MainCoefficients(TypedDict):
    """The columns of a table of agreement that even one document has. Undefined values are NaN."""

    sentences: Array  # the units that two or more coders rated
    kappa: Array  # Cohen's, where there are just two coders
    alpha: Array  # Krippendorff's
    coders: Array
    applied: Array  # the units to which anyone gave the last category, which for a code is yes
    disagreements: Array
    percent_agreement: Array  # as a share


class Coefficients(MainCoefficients):
    """All the columns of a table of agreement."""

    coefficient: Array  # "kappa" or "alpha": which of them leads
    estimate: Array  # its value
    low: Array  # and its 95% interval
    high: Array
    positive_agreement: Array
    scott_fleiss: Array
    brennan_prediger: Array
    gwet_ac1: Array
    weighted_kappa: Array  # for two coders on a scale


@dataclass(frozen=True)
class _Units:
    """What the coders gave each unit. One that under two of them rated for a variable is empty there."""

    counts: Array  # [variable, category, unit]
    readers: Array  # [variable, unit]
    first: Array  # [variable, unit]: the category that its first coder gave
    last: Array
    group: Array  # [unit], in order
    coders: Array  # [variable]
    weight: Array | None  # [unit], unless all count the same

    def weighted(self, values: Array) -> Array:
        """Of values [..., unit]."""
        return values if self.weight is None else values * self.weight

    def by_group(self, values: Array) -> Array:
        """From [..., unit] to the sums [group, ...]."""
        starts = np.flatnonzero(np.diff(self.group, prepend=-1))
        values = self.weighted(values)
        return np.moveaxis(np.add.reduceat(values, starts, -1, np.result_type(values, np.int32)), -1, 0).astype(float)


def coefficients(
    unit: Array,
    coder: Array,
    ratings: Array,
    document: Array,
    categories: int = 2,
    ordered: bool = False,
    weights: Array | None = None,
) -> Coefficients:
    """Every coefficient of agreement, for each variable.

    unit, coder: [row]: what was rated, and by whom. Rows are sorted by unit.
    ratings: [row, variable]: the category that was given, or a negative number for none.
    document: [row]: which units belong together, for the interval.
    categories, ordered: How many categories each variable has, and whether they form a scale.
    weights: [row]: those of the units, about 1 on average. They enter every coefficient, and no count.
    Returns: Arrays [variable].
    """
    step = max(_RATINGS_AT_ONCE // max(len(unit), 1), 1)
    blocks = [ratings[:, start : start + step].T for start in range(0, ratings.shape[1], step)]
    _, starts, unit = np.unique(unit, return_index=True, return_inverse=True)
    shared = np.any([(np.add.reduceat(block >= 0, starts, 1, np.int16) >= 2).any(0) for block in blocks], 0)
    rows = np.flatnonzero(shared[unit])
    group = jackknife_groups(document[rows])[0]
    rows = rows[np.argsort(group, kind="stable")]
    group = np.sort(group)
    weights = None if weights is None or (weights == 1).all() else weights[rows]
    found = [
        _coefficients(_gather(unit[rows], coder[rows], block.take(rows, 1), group, categories, weights), ordered)
        for block in blocks
    ]
    return _joined(found)


def coefficients_within(
    unit: Array, coder: Array, ratings: Array, document: Array, categories: int = 2, ordered: bool = False
) -> MainCoefficients:
    """The main coefficients within each document.

    unit, coder, ratings, categories, ordered: As for `coefficients`.
    document: [row], numbered from 0 in the order of the rows.
    Returns: Arrays [document, variable].
    """
    step = max(_RATINGS_AT_ONCE // len(unit), 1)
    coders = coder.max() + 1
    seats, seat = np.unique(document * coders + coder, return_inverse=True)  # a seat is a coder in a document
    unit_number = np.cumsum(np.diff(unit, prepend=-1) != 0) - 1
    found = []
    for start in range(0, ratings.shape[1], step):
        block = ratings[:, start : start + step].T
        units = _gather(unit, coder, block, document, categories)
        counted = (block >= 0) & (units.readers > 0)[:, unit_number]
        is_taken = sum_by(seat, counted.T, len(seats)) > 0
        coders_in_document = sum_by(seats // coders, is_taken, document[-1] + 1)
        found.append(_within_groups(units, coders_in_document, ordered))
    return _joined(found)


def kappa_textbook_variance(table: Array) -> Array:
    """Fleiss, Cohen and Everitt's large-sample variance of kappa.

    table: [variable, first coder's category, last coder's category]: counts of units.
    Returns: [variable].
    """
    units = table.sum((1, 2))
    shares = ratio(table, units[:, None, None])
    kappa = _kappa(table.sum(2), table.sum(1), table.trace(0, 1, 2))
    first = shares.sum(2)
    last = shares.sum(1)
    influence = np.eye(shares.shape[1]) - (last[:, :, None] + first[:, None, :]) * (1 - kappa[:, None, None])
    spread = (shares * (influence - (shares * influence).sum((1, 2), keepdims=True)) ** 2).sum((1, 2))
    return ratio(spread, units * (1 - (first * last).sum(1)) ** 2)


def _joined(blocks: list[Any]) -> Any:
    """The results for blocks of variables, as one."""
    return {name: np.concatenate([block[name] for block in blocks], -1) for name in blocks[0]}


def _gather(
    unit: Array, coder: Array, ratings: Array, group: Array, categories: int, weights: Array | None = None
) -> _Units:
    """From ratings[variable, row], in which a unit's rows are adjacent."""
    is_start = np.diff(unit, prepend=-1) != 0
    starts = np.flatnonzero(is_start)
    unit = np.cumsum(is_start) - 1
    shared = np.add.reduceat(ratings >= 0, starts, 1, np.int16) >= 2
    counted = shared.take(unit, 1) & (ratings >= 0)
    shape = len(ratings), categories, len(starts)
    counts = _tally(shape, counted, np.arange(len(ratings))[:, None], ratings, unit).astype(np.int16)
    by_coder = coder.astype(np.int32) * categories + ratings
    return _Units(
        counts=counts,
        readers=counts.sum(1),
        first=np.minimum.reduceat(np.where(counted, by_coder, np.iinfo(np.int32).max), starts, 1) % categories,
        last=np.maximum.reduceat(np.where(counted, by_coder, -1), starts, 1) % categories,
        group=group[starts],
        coders=np.array([np.count_nonzero(np.bincount(coder[own])) for own in counted]),
        weight=None if weights is None else weights[starts],
    )


def _tally(
    shape: tuple[int, int, int], counted: Array, first: Array, second: Array, third: Array, weight: Array | None = None
) -> Array:
    """How often each [first, second, third] occurs where `counted`."""
    weights = None if weight is None else np.broadcast_to(weight, counted.shape)[counted]
    return np.bincount(((first * shape[1] + second) * shape[2] + third)[counted], weights, prod(shape)).reshape(shape)


def _coefficients(units: _Units, ordered: bool) -> Coefficients:
    counts = units.counts
    readers = units.readers
    categories = units.counts.shape[1]
    shared = (readers > 0).sum(1)
    several = readers.clip(2)
    two_coders = units.coders == 2
    by_kappa = two_coders & (not ordered)

    alphas = _alphas(units, ordered)
    table = _first_by_last(units)
    kappas, kappa_variance = _kappas(units, table)
    alpha = alphas[0]
    kappa = np.where(two_coders, kappas[0], np.nan)
    lead = np.where(by_kappa, kappa, alpha)
    variance = np.where(
        by_kappa,
        np.fmax(jackknife_variance(kappas[1:]), kappa_variance),
        np.fmax(jackknife_variance(alphas[1:]), _alpha_textbook_variance(units, ordered)),
    )
    margin = t_quantile((units.by_group(readers) > 0).sum(0)) * np.sqrt(variance)

    mass = units.weighted(readers > 0).sum(1)
    usage = ratio(np.einsum("vku,vu->vk", counts, units.weighted(1 / several)), mass[:, None])
    unlike = _unlike_pairs(counts)
    yes = counts[:, -1].astype(float)
    observed = 1 - ratio(units.weighted(unlike / (several * (several - 1))).sum(1), mass)
    confirmed = units.weighted(yes * (yes - 1).clip(0) / (several - 1))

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
        "applied": (yes > 0).sum(1),
        "disagreements": (unlike > 0).sum(1),
        "positive_agreement": ratio(confirmed.sum(1), units.weighted(yes).sum(1)),
        "percent_agreement": observed,
        "scott_fleiss": beyond((usage**2).sum(1)),
        "brennan_prediger": beyond(np.full(len(shared), 1 / categories)),
        "gwet_ac1": beyond((usage * (1 - usage)).sum(1) / max(categories - 1, 1)),
        "weighted_kappa": np.where(two_coders & ordered, _weighted_kappa(table), np.nan),
    }


def _within_groups(units: _Units, coders: Array, ordered: bool) -> MainCoefficients:
    totals = units.by_group(units.counts)
    unlike = _unlike_pairs(units.counts)
    sentences = units.by_group(units.readers > 0)
    several = units.readers.clip(2)
    apart = unlike
    if ordered:
        ranks = np.moveaxis(_ranks(totals)[units.group], 0, -1)
        apart = 2 * (units.readers * (units.counts * ranks**2).sum(1) - (units.counts * ranks).sum(1) ** 2)
    alpha = _alpha(totals, units.by_group(apart / (several - 1)), ordered)
    return {
        "sentences": sentences.astype(np.int32),
        "kappa": np.where(coders == 2, _kappa(*_margins(units)), np.nan),
        "alpha": alpha,
        "coders": coders.astype(np.int32),
        "applied": units.by_group(units.counts[:, -1] > 0).astype(np.int32),
        "disagreements": units.by_group(unlike > 0).astype(np.int32),
        "percent_agreement": 1 - ratio(units.by_group(unlike / (several * (several - 1))), sentences),
    }


def _kappa(first: Array, last: Array, agreed: Array) -> Array:
    """From each coder's totals [..., category], and the number of units on which they agree."""
    units = first.sum(-1)
    chance = (first * last).sum(-1)
    return ratio(units * agreed - chance, (units**2 - chance).round(6))  # weighted sums leave a trace of rounding


def _first_by_last(units: _Units) -> Array:
    """[variable, first coder's category, last coder's category]: how many units were rated so."""
    variables, categories, _ = units.counts.shape
    shape = variables, categories, categories
    return _tally(shape, units.readers > 0, np.arange(variables)[:, None], units.first, units.last, units.weight)


def _weighted_kappa(table: Array) -> Array:
    """[variable]: Cohen's, in which a disagreement weighs the square of the steps between its two categories."""
    steps = np.arange(table.shape[1], dtype=float)
    weights = (steps[:, None] - steps) ** 2
    by_chance = ((table.sum(2) @ weights) * table.sum(1)).sum(1)
    return 1 - ratio(table.sum((1, 2)) * (table * weights).sum((1, 2)), by_chance)


def _kappas(units: _Units, table: Array) -> tuple[Array, Array]:
    """[replicate, variable]: kappa on all units, then without each group. And its large-sample variance."""
    # Half a unit more in each cell keeps the error of a rare code, or of perfect agreement, from being 0.
    variance = np.fmax(kappa_textbook_variance(table), kappa_textbook_variance(table + 2 / table.shape[1] ** 2))
    return _kappa(*map(all_and_without_each, _margins(units))), variance


def _margins(units: _Units) -> tuple[Array, Array, Array]:
    """What `_kappa` takes, for each [group, variable]."""
    variables, categories, _ = units.counts.shape
    shared = units.readers > 0
    variable = np.arange(variables)[:, None]
    agreed = units.by_group(shared & (units.first == units.last))
    first, last = (
        _tally((len(agreed), variables, categories), shared, units.group, variable, said, units.weight)
        for said in (units.first, units.last)
    )
    return first, last, agreed


def _alphas(units: _Units, ordered: bool) -> Array:
    """[replicate, variable]: alpha on all units, then without each group."""
    totals = all_and_without_each(units.by_group(units.counts))
    others = units.readers.clip(2) - 1
    unlike = _unlike_pairs(units.counts)
    if ordered:  # leaving out a group moves the ranks, so each replicate measures the disputed units anew
        disputed = unlike.any(0)
        apart = _rank_distances(units.counts[..., disputed], _ranks(totals).swapaxes(0, 1))
        inside = units.group[disputed] + 1 != np.arange(len(totals))[:, None]
        observed = np.einsum("vru,ru,vu->rv", apart, inside, units.weighted(1 / others)[:, disputed])
    else:
        observed = all_and_without_each(units.by_group(unlike / others))
    return _alpha(totals, observed, ordered)


def _alpha(totals: Array, observed: Array, ordered: bool) -> Array:
    """From the ratings [..., category], and the distances within units."""
    return 1 - ratio((totals.sum(-1) - 1) * observed, (totals * _distance_to_all(totals, ordered)).sum(-1))


def _unlike_pairs(counts: Array) -> Array:
    """[variable, unit]: how many ordered pairs of its ratings differ."""
    return counts.sum(1) ** 2 - np.einsum("vku,vku->vu", counts, counts, dtype=int)


def _ranks(totals: Array) -> Array:
    """Each category's middle rank among the ratings, whose mean is 0. Ordinal alpha squares their differences."""
    return totals.cumsum(-1) - (totals + totals.sum(-1, keepdims=True)) / 2


def _rank_distances(counts: Array, ranks: Array) -> Array:
    """[variable, scale, unit]: the distances between its ratings, added up, by ranks[variable, scale, category]."""
    return 2 * (counts.sum(1, keepdims=True) * (ranks**2 @ counts) - (ranks @ counts) ** 2)


def _distance_to_all(totals: Array, ordered: bool) -> Array:
    """[..., category]: the distances from one rating to all that `totals` counts, added up."""
    ratings = totals.sum(-1, keepdims=True)
    if not ordered:
        return ratings - totals
    squares = _ranks(totals) ** 2
    return ratings * squares + (totals * squares).sum(-1, keepdims=True)


def _alpha_textbook_variance(units: _Units, ordered: bool) -> Array:
    """By the delta method over independent units, with two more units spread over every pair of ratings."""
    counts = units.counts
    variables, categories, _ = counts.shape
    totals = units.weighted(counts).sum(2) + 4 / categories
    ranks = _ranks(totals)
    to_all = _distance_to_all(totals, ordered)

    def with_pairs(real: Array, pairs: Array | float) -> Array:
        made_up = np.broadcast_to(pairs, (variables, categories, categories))
        return np.hstack([real, made_up.reshape(variables, -1)])

    weight = with_pairs(units.weighted(units.readers > 0), 2 / categories**2)
    readers = with_pairs(units.readers, 2)
    apart = _rank_distances(counts, ranks[:, None])[:, 0] if ordered else _unlike_pairs(counts)
    distances = (ranks[:, :, None] - ranks[:, None]) ** 2 if ordered else 1 - np.eye(categories)
    observed = with_pairs(apart, 2 * distances) / (readers.clip(2) - 1)
    expected = with_pairs(np.einsum("vku,vk->vu", counts, to_all), to_all[:, :, None] + to_all[:, None])

    def total(values: Array | float) -> Array:
        return (weight * values).sum(1, keepdims=True)

    ratings = total(readers)
    per_expected = ratio(1, total(expected))
    by_chance = readers - 2 * ratings * expected * per_expected
    influence = (ratings * observed + total(observed) * by_chance) * per_expected
    return total((influence - total(influence) / total(1)) ** 2)[:, 0]
