"""How good decisions are, from counts."""

import numpy as np

from codecurve.basics.arrays import Array, defined_mean, ratio
from codecurve.stats.intervals import wilson


def f1(hits: Array, predicted: Array, positives: Array) -> Array:
    """2TP / (2TP + FP + FN). With no positive to find, it is undefined.

    hits, predicted, positives: Counts of one shape: TP, TP + FP and TP + FN.
    Returns: F1 in that shape.
    """
    return np.where(positives > 0, ratio(2 * hits, predicted + positives), np.nan)


def with_averages(hits: Array, predicted: Array, positives: Array, *, measure: str = "f1") -> Array:
    """F1, precision or recall per code, followed by their micro and macro averages.

    hits, predicted, positives: Counts [..., code].
    measure: "f1", "precision" or "recall".
    Returns: [..., code + 2].
    """
    hits = np.concatenate([hits, hits.sum(-1, keepdims=True)], -1)
    predicted = np.concatenate([predicted, predicted.sum(-1, keepdims=True)], -1)
    positives = np.concatenate([positives, positives.sum(-1, keepdims=True)], -1)
    if measure == "f1":
        values = f1(hits, predicted, positives)
    else:
        values = ratio(hits, predicted if measure == "precision" else positives)
    return np.concatenate([values, defined_mean(values[..., :-1])[..., None]], -1)


def f1_limits(hits: Array, predicted: Array, positives: Array) -> tuple[Array, Array]:
    """A 95% interval as if sentences were independent. F1 is 2J / (1 + J), where J is the hits' share of all that
    either side says yes to, and J gets Wilson's interval.

    hits, predicted, positives: Counts of one shape.
    Returns: The lower and the upper limits, each in that shape.
    """
    either = predicted + positives - hits
    low, high = wilson(ratio(hits, either), np.array(np.nan), either, np.inf)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def decision_counts(says_yes: Array, truth: Array) -> Array:
    """What each row adds to the counts behind F1.

    says_yes: [row, code], boolean.
    truth: [row, code]. Where it is missing, a row counts for nothing.
    Returns: [row, (hits, predicted, positives, judged), code], boolean.
    """
    judged = truth >= 0
    return np.stack([says_yes & (truth == 1), says_yes & judged, truth == 1, judged], 1)


def against_single_coders(
    yes: Array, readers: Array, decisions: Array | None = None, weights: Array | int = 1
) -> Array:
    """F1 against each coder in turn, on the sentences that two or more humans read.

    yes, readers: [sentence, code]: how many humans applied the code, and how many judged it.
    decisions: [sentence, code]: what is scored. Without them, another human is.
    weights: [sentence, 1], or one for all.
    Returns: [code + 2]: F1 per code, and then its micro and macro averages.
    """
    counted = (readers >= 2) * weights
    positives = (counted * yes).sum(0)
    if decisions is None:
        confirmed = counted * yes * (yes - 1.0) / (readers - 1).clip(1)
        return with_averages(confirmed.sum(0), positives, positives)
    hits = (counted * decisions * yes).sum(0)
    predicted = (counted * decisions * readers).sum(0)
    return with_averages(hits, predicted, positives)
