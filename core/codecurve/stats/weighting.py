"""A weighted draw: each sentence's probability, and a sample that has just those probabilities."""

from collections.abc import Iterable

import numpy as np

from codecurve.basics.arrays import Array, ratio

# This share of a draw is spread evenly, so no sentence stands for over five times as many as usual.
_EVEN_SHARE = 0.2


def by_uncertainty(expected: Iterable[Array], sentences: int) -> Array:
    """Weights that favour the sentences of which a machine is unsure. Every code has the same say.

    expected: For each code, its probabilities [sentence].
    Returns: [sentence], with a mean of 1.
    """
    doubts = (chance * (1 - chance) for chance in expected)
    total = sum((doubt / doubt.mean() for doubt in doubts if doubt.any()), np.zeros(sentences))
    if not total.any():
        return np.ones(sentences)
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * np.sqrt(total) / np.sqrt(total).mean()


def inclusion(weights: Array, size: float, group: Array, counts: Array | int = 1) -> Array:
    """Each sentence's probability of being drawn: even over the groups, and by weight within each, up to 1.

    weights, group: [row].
    counts: [row]: how many sentences it stands for.
    Returns: [row]. Over all sentences they add up to `size`.
    """
    counts = np.broadcast_to(counts, weights.shape)
    in_group = np.bincount(group, counts)
    fraction = _capped(1 / in_group.clip(1), np.array([size]), np.zeros(len(in_group), int), in_group)
    return _capped(weights, fraction * in_group, group, counts)


def _capped(weights: Array, sizes: Array, group: Array, counts: Array) -> Array:
    certain = np.zeros(len(weights), bool)
    while True:
        left = sizes - np.bincount(group, counts * certain)
        scaled = weights * ratio(left, np.bincount(group, weights * counts * ~certain))[group]
        more = ~certain & ~(scaled < 1 - 1e-12)
        if not more.any():
            return np.where(certain, 1, scaled)
        certain |= more


def sample(probability: Array, group: Array, rng: np.random.Generator) -> Array:
    """Positions in random order, each taken with its probability: Madow's systematic draw from a shuffled list.

    The list is sorted by group, so that each gets its expected number to within one.

    probability, group: [sentence].
    Returns: [drawn sentence].
    """
    order = rng.permutation(len(probability))
    order = order[np.argsort(group[order], kind="stable")]
    ends = probability[order].cumsum()
    points = rng.random() + np.arange(round(ends[-1]))
    return rng.permutation(order[ends[:-1].searchsorted(points, "right")])
