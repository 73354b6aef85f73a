"""From a classifier's scores to probabilities (Platt, 1999)."""

import numpy as np
from scipy.special import expit

from codecurve.basics.arrays import Array
from codecurve.stats.logistic import newton_steps


def fit_sigmoids(scores: Array, labels: Array, doubt: float = 1, weights: Array | float = 1) -> Array:
    """For each code, the sigmoid that turns a score into the chance of a yes.

    scores, labels: [sentence, code]. Scores are out of fold, and missing labels are passed over.
    doubt: How many labels of a class may be wrong.
    weights: [sentence], or one for all.
    Returns: [(slope, intercept), code].
    """
    weights = np.broadcast_to(weights, len(scores))
    sigmoids = []
    for score, label in zip(scores.T, labels.T, strict=True):
        known = label >= 0
        sigmoids.append(_fit(score[known].astype(float), label[known], doubt, weights[known]))
    return np.array(sigmoids).T


def probabilities(scores: Array, sigmoids: Array) -> Array:
    """The chance of a yes at each score.

    scores: [sentence, code].
    sigmoids: [(slope, intercept), code], from `fit_sigmoids`.
    Returns: [sentence, code], as float32.
    """
    return expit(scores * sigmoids[0] + sigmoids[1]).astype(np.float32)


def _fit(scores: Array, labels: Array, doubt: float, weights: Array) -> Array:
    yes = weights[labels == 1].sum()
    no = weights[labels == 0].sum()
    flat = np.array([0, np.log((yes + 0.5) / (no + 0.5))])
    if not (yes and no):
        return flat
    # Targets short of 0 and 1 keep the fit finite when the classes do not overlap.
    target = np.where(labels == 1, (yes + 1) / (yes + 1 + doubt), doubt / (no + 1 + doubt))
    predictors = np.column_stack([scores, np.ones(len(scores))])
    for step in newton_steps(predictors, target, weights, flat, damping=1e-6):
        if step.length < 1e-5:
            break
    # Out-of-fold scores that know nothing run slightly backwards, which must not turn the ranking round.
    return step.coefficients if step.coefficients[0] > 0 else flat
