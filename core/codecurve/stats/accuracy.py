"""How good decisions are, from counts."""

import numpy as np

from codecurve.basics.arrays import Array, defined_mean, ratio
from codecurve.stats.intervals import wilson


def f1(hits: Array, predicted: Array, positives: Array) -> Array:
    """2TP / (2TP + FP + FN). With no positive to find, it is undefined."""
    return np.where(positives > 0, ratio(2 * hits, predicted + positives), np.nan)


def with_averages(hits: Array, predicted: Array, positives: Array, *, measure: str = "f1") -> Array:
    """F1, precision or recall per code (the last axis), followed by their micro and macro averages."""
    hits, predicted, positives = (
        np.concatenate([counts, counts.sum(-1, keepdims=True)], -1) for counts in (hits, predicted, positives)
    )
    if measure == "f1":
        values = f1(hits, predicted, positives)
    else:
        values = ratio(hits, predicted if measure == "precision" else positives)
    return np.concatenate([values, defined_mean(values[..., :-1])[..., None]], -1)


def f1_limits(hits: Array, predicted: Array, positives: Array) -> tuple[Array, Array]:
    """A 95% interval as if sentences were independent. F1 is 2J / (1 + J), where J is the hits' share of all that
    either side says yes to, and J gets Wilson's interval.
    """
    either = predicted + positives - hits
    low, high = wilson(ratio(hits, either), np.array(np.nan), either, np.inf)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def decision_counts(says_yes: Array, truth: Array) -> Array:
    """[row, (hits, predicted, positives, judged), code]. Rows whose truth is missing count for nothing."""
    judged = truth >= 0
    return np.stack([says_yes & (truth == 1), says_yes & judged, truth == 1, judged], 1)


def against_single_coders(
    yes: Array, readers: Array, decisions: Array | None = None, weights: Array | int = 1
) -> Array:
    """F1, with its averages, against each coder in turn, on the sentences that two or more humans read.

    It is that of `decisions` [sentence, code] if given, and otherwise that of another human.
    """
    counted = (readers >= 2) * weights
    positives = (counted * yes).sum(0)
    if decisions is None:
        return with_averages((counted * yes * (yes - 1.0) / (readers - 1).clip(1)).sum(0), positives, positives)
    return with_averages((counted * decisions * yes).sum(0), (counted * decisions * readers).sum(0), positives)
