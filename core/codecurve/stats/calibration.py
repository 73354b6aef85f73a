"""From a classifier's scores to probabilities (Platt, 1999)."""

import numpy as np
from scipy.special import expit

from codecurve.basics.arrays import Array


def fit_sigmoids(scores: Array, labels: Array, doubt: float = 1, weights: Array | float = 1) -> Array:
    """[(slope, intercept), code], from out-of-fold scores. `doubt` is how many labels of a class may be wrong."""
    by_code = zip(scores.T, labels.T, strict=True)
    weights = np.broadcast_to(weights, len(scores))
    return np.array([_fit(s[y >= 0].astype(float), y[y >= 0], doubt, weights[y >= 0]) for s, y in by_code]).T


def probabilities(scores: Array, sigmoids: Array) -> Array:
    return expit(scores * sigmoids[0] + sigmoids[1]).astype(np.float32)


def _fit(scores: Array, labels: Array, doubt: float, weights: Array) -> Array:
    yes = weights[labels == 1].sum()
    no = weights[labels == 0].sum()
    # Targets short of 0 and 1 keep the fit finite when the classes do not overlap.
    target = np.where(labels == 1, (yes + 1) / (yes + 1 + doubt), doubt / (no + 1 + doubt))
    flat = np.array([0, np.log((yes + 0.5) / (no + 0.5))])
    x = np.column_stack([scores, np.ones(len(scores))])
    fitted = flat

    def loss(sigmoid: Array) -> float:
        return float(weights @ (np.logaddexp(0, x @ sigmoid) - target * (x @ sigmoid)))

    for _ in range(50 if yes and no else 0):  # Newton's method, halving any step that overshoots
        p = expit(x @ fitted)
        step = np.linalg.solve(x.T * (weights * p * (1 - p)) @ x + 1e-6 * np.eye(2), x.T @ (weights * (p - target)))
        before = loss(fitted)
        while loss(fitted - step) > before and abs(step).max() > 1e-6:
            step /= 2
        fitted = fitted - step
        if abs(step).max() < 1e-5:
            break
    # Out-of-fold scores that know nothing run slightly backwards, which must not turn the ranking round.
    return fitted if fitted[0] > 0 else flat
