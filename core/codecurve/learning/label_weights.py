"""How to add a machine coder's label to a classifier's score, and where the sum then says yes.

Both are weighed by a logistic regression on out-of-fold scores, so a label counts only for what the text did not say.
"""

import numpy as np
from scipy.special import expit, logit

from codecurve.basics.arrays import MISSING, Array
from codecurve.stats.logistic import newton_steps

_USUAL_SLOPE, _SLOPE_PRECISION = 3.0, 0.5  # of the log odds on our learners' scores, before any case is seen
_LEAST_SLOPE = 0.5
_EVEN_ODDS = 5  # the likelihood-ratio statistic at which a label is half trusted


def fit(scores: Array, said: Array, labels: Array, weights: Array) -> Array:
    """For one code, what to add to a score where the machine said no, said yes, and did not read. Above 0 is a yes."""
    known = labels != MISSING
    scores, said, labels, weights = scores[known].astype(float), said[known], labels[known], weights[known]
    if not len(labels):
        return np.zeros(3)
    read = weights * (said != MISSING)
    usual = read @ (said == 1) / max(read.sum(), 1e-9)
    values = np.array([-usual, 1 - usual, 0])  # an unread sentence says nothing either way
    (intercept, slope, effect), trust = _regression(scores, values, said, labels, weights)
    if not read.any():
        effect, trust = 0, 0
    added = values * effect / slope
    scores += added[said]
    # By itself the classifier says yes at the rate of positives. That would throw away a part of a good machine's
    # yeses, or add bad ones, wherever the machine's own rate is another.
    at_rate = _cut_at_rate(scores, weights, (weights @ (labels > 0.5) + 1) / (weights.sum() + 2))
    for_f1 = (logit(_best_f1(expit(intercept + slope * scores), weights) / 2) - intercept) / slope
    return added - at_rate - trust * (for_f1 - at_rate)


def _regression(scores: Array, values: Array, said: Array, labels: Array, weights: Array) -> tuple[Array, float]:
    """The coefficients of 1, the score and the label, averaged with those without the label by the trust in it."""
    # Half a yes and half a no for each label keep the fit finite, and follow a machine on a code too rare to check.
    x = np.column_stack([np.ones(len(scores) + 2), np.append(scores, [scores.mean()] * 2), values[[*said, 0, 1]]])
    y, weights = np.append(labels, [0.5, 0.5]), np.append(weights, [1, 1])
    start = np.array([logit(np.average(y, weights=weights)) - _USUAL_SLOPE * scores.mean(), _USUAL_SLOPE])
    without, before = _logistic(x[:, :2], y, weights, start)
    without = np.append(without, 0)
    with_label, after = _logistic(x, y, weights, without)
    trust = float(expit(before - after - _EVEN_ODDS / 2)) if with_label[2] > 0 else 0
    found = without + trust * (with_label - without)
    if found[1] < _LEAST_SLOPE:  # scores that know nothing run slightly backwards
        found[:2] = found[0] + (found[1] - _LEAST_SLOPE) * scores.mean(), _LEAST_SLOPE
    return found, trust


def _logistic(x: Array, y: Array, weights: Array, start: Array) -> tuple[Array, float]:
    """The coefficients, and their loss."""
    precision = np.array([1e-6, _SLOPE_PRECISION, 1e-6])[: len(start)]
    for step in newton_steps(x, y, weights, start, precision, _USUAL_SLOPE):
        if step.gain < 1e-3:
            break
    return step.coefficients, step.loss


def _cut_at_rate(scores: Array, weights: Array, rate: float) -> float:
    """Between two scores, with about this share of the weight above it."""
    order = np.argsort(-scores)
    above = weights[order].cumsum() - weights[order] / 2
    past_ties = 1e-6 if rate < 0.5 else -1e-6  # where all score the same, the commoner label wins
    return float(np.interp(rate * weights.sum(), above, scores[order])) + past_ties


def _best_f1(chances: Array, weights: Array) -> float:
    """The best that can be expected, with half a hit more. It is reached by a yes to every chance above half of it."""
    order = np.argsort(-chances)
    hits = (weights * chances)[order].cumsum() + 0.5
    return float((2 * hits / (weights[order].cumsum() + 1 + hits[-1])).max())
