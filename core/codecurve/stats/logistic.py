"""A small logistic regression by Newton's method, whose caller says when it is near enough."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from codecurve.basics.arrays import Array

_MOST_STEPS = 50


class NewtonStep(NamedTuple):
    """Where one step has led."""

    coefficients: Array
    loss: float
    gain: float  # how far the loss fell
    length: float  # the largest change in a coefficient


def newton_steps(
    predictors: Array,
    target: Array,
    weights: Array,
    start: Array,
    precision: Array | float = 0,
    centre: float = 0,
    damping: float = 0,
) -> Iterator[NewtonStep]:
    """Step towards the best fit, halving any step that overshoots.

    predictors: [row, coefficient].
    target, weights: [row]. A target may lie anywhere from 0 to 1.
    start: [coefficient].
    precision, centre: Of a normal prior on each coefficient.
    damping: Keeps a step finite where the loss is flat, and leaves the loss alone.
    Returns: Each step in turn, up to 50.
    """
    prior = np.broadcast_to(precision, len(start))

    def loss(coefficients: Array) -> float:
        odds = predictors @ coefficients
        return float(weights @ (np.logaddexp(0, odds) - target * odds) + prior @ (coefficients - centre) ** 2 / 2)

    fitted = start
    before = loss(fitted)
    for _ in range(_MOST_STEPS):
        chance = expit(predictors @ fitted)
        gradient = predictors.T @ (weights * (chance - target)) + prior * (fitted - centre)
        curvature = predictors.T * (weights * chance * (1 - chance)) @ predictors + np.diag(prior + damping)
        step = np.linalg.solve(curvature, gradient)
        after = loss(fitted - step)
        while after > before and abs(step).max() > 1e-6:
            step /= 2
            after = loss(fitted - step)
        fitted = fitted - step
        yield NewtonStep(fitted, after, before - after, abs(step).max())
        before = after
