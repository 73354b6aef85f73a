"""Differences and regressions with the corrected value as their outcome, for one code.

The machine is first moved by its errors in the sample, regressed on the same predictors. Intervals speak of the process
behind the documents: they come from a jackknife over documents that works out that shift anew each time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, stdtr, stdtrit

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.design import Design
from codecurve.stats.intervals import all_and_without_each, jackknife_variance

_RIDGE = 1e-11  # makes every matrix invertible. A figure that leans on it is not known, and is not given
_MOST_STEPS, _MOST_LOGIT = 60, 25


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over the sentences of each cell. An `Expansion` explains the terms."""

    sentences: Array  # those that have a corrected value
    unshifted: Array  # known * y + open * f
    open: Array
    weight: Array
    error: Array  # weight * (y - f)
    hand: Array  # known + weight: what the hand values weigh
    hand_squared: Array
    noise: Array  # the least variance of the total, in units of p(1 - p)


@dataclass(frozen=True, eq=False)
class Fitted:
    """Arrays are [contrast]. An estimate is NaN where nothing tells it, and an error where one document does."""

    estimate: Array
    variance: Array
    freedom: Array
    influence: Array  # [contrast, block, column]: how it moves with X'y

    @property
    def error(self) -> Array:
        """[contrast]: the standard error."""
        return np.sqrt(self.variance)

    @property
    def margin(self) -> Array:
        """[contrast]: half of the 95% interval."""
        return stdtrit(self.freedom, 0.975) * self.error

    @property
    def p(self) -> Array:
        """[contrast]: the two-sided p-value against 0."""
        return 2 * stdtr(self.freedom, -abs(ratio(self.estimate, self.error)))


def shifts(design: Design, totals: Totals) -> Array:
    """The regression of the machine's errors on the predictors.

    Returns: [1 + group, block, column]: its coefficients on the whole sample, and then without each group.
    """
    errors = all_and_without_each(design.sums(totals.error))
    if not totals.weight.any():
        return errors
    return _solve(all_and_without_each(design.gram(totals.weight)) + _ridge(design, totals), errors)


def fit(design: Design, totals: Totals, contrasts: Array, logistic: bool = False) -> Fitted:
    """Regress the corrected values on the predictors, by least squares or else `logistic`.

    contrasts: [contrast, block, column]: the sums of coefficients that are wanted.
    Returns: Arrays [contrast]. All are NaN if a logistic fit has no solution.
    """
    ridge = _ridge(design, totals)
    outcome = all_and_without_each(design.sums(totals.unshifted))
    if totals.open.any():
        outcome += np.einsum("rbij,rbj->rbi", all_and_without_each(design.gram(totals.open)), shifts(design, totals))
    if not logistic:
        slopes = all_and_without_each(design.gram(totals.sentences)) + ridge
        coefficients = _solve(slopes, outcome)
        share = design.predict(coefficients[0]).clip(0, 1)
    else:
        solution = _logistic(design, totals.sentences, outcome[0], ridge)
        if solution is None:
            unknown = np.full(len(contrasts), np.nan)
            return Fitted(unknown, unknown, unknown, np.zeros_like(contrasts))
        share = expit(design.predict(solution))
        slopes = all_and_without_each(design.gram(totals.sentences * share * (1 - share))) + ridge
        # Each replicate is one step of Newton's method from the solution.
        coefficients = solution + _solve(slopes, outcome - all_and_without_each(design.sums(totals.sentences * share)))

    values = coefficients.reshape(len(coefficients), -1) @ contrasts.reshape(len(contrasts), -1).T
    inverse = _inverse(slopes[0])
    influence = np.einsum("bij,kbj->kbi", inverse, contrasts)
    by_hand = _inverse(all_and_without_each(design.gram(totals.hand)) + ridge)
    has_sentences = np.bincount(design.group, totals.sentences) > 0
    variance = np.fmax(
        jackknife_variance(values[1:][has_sentences]), _least_variance(design, totals, share, by_hand[0], influence)
    )
    return Fitted(
        estimate=np.where(_is_known(inverse[None], ridge, contrasts), values[0], np.nan),
        variance=np.where(_is_known(by_hand, ridge, contrasts), variance, np.nan),
        freedom=_freedom(design, totals, by_hand[0], influence),
        influence=influence,
    )


def holm(p: Array) -> Array:
    """Holm's adjustment for many tests.

    p: [test]. A test that could not be made is NaN, and is not counted.
    Returns: [test]: the adjusted p-values.
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def is_identified(design: Design, sentences: Array, contrasts: Array) -> Array:
    """Whether the predictors vary apart from each other enough to tell each contrast.

    sentences: [cell]: how many it holds.
    contrasts: [contrast, block, column].
    Returns: [contrast], boolean.
    """
    gram = design.gram(sentences).sum(0)
    ridge = _ridge_for(gram)
    return _is_known(_inverse(gram + ridge)[None], ridge, contrasts)


def _logistic(design: Design, sentences: Array, outcome: Array, ridge: Array) -> Array | None:
    """Solve X'(y - p) = 0 by Newton's method. Since y may lie outside 0 to 1, no library's likelihood would do."""

    def loss(coefficients: Array) -> float:
        return float(sentences @ np.logaddexp(0, design.predict(coefficients)) - np.vdot(outcome, coefficients))

    found = np.zeros_like(outcome)
    used = sentences > 0
    for _ in range(_MOST_STEPS):
        logit = design.predict(found)
        if abs(logit)[used].max(initial=0) > _MOST_LOGIT:
            break
        share = expit(logit)
        slope = design.gram(sentences * share * (1 - share)).sum(0) + ridge
        step = _solve(slope, outcome - design.sums(sentences * share).sum(0))
        moved = abs(design.predict(step))[used].max(initial=0)
        if moved < 1e-8:
            return found + step
        before = loss(found)
        while moved > 0.01 and loss(found + step) > before:
            step = step / 2
            moved = moved / 2
        found += step
    return None


def _least_variance(design: Design, totals: Totals, share: Array, by_hand: Array, influence: Array) -> Array:
    """That of independent sentences, with a yes and a no added. A sample that holds no case proves no share of 0."""
    one_sentence = design.leverage(by_hand @ design.gram(totals.hand_squared).sum(0) @ by_hand).clip(0)
    share = (share + one_sentence) / (1 + 2 * one_sentence)
    return _quadratic(design.gram(share * (1 - share) * totals.noise).sum(0), influence)


def _freedom(design: Design, totals: Totals, by_hand: Array, influence: Array) -> Array:
    """Satterthwaite's, from what each coded document weighs. For groups it is Welch's, as if they varied alike."""
    left = (1 - totals.hand * design.leverage(by_hand)).clip(1e-6)
    weighs = _quadratic(design.gram(totals.hand_squared), influence)
    unsure = _quadratic(design.gram(totals.hand_squared / left), influence)
    return np.fmax(ratio(weighs.sum(0) ** 2, (weighs * unsure).sum(0)), 1)


def _is_known(inverses: Array, ridge: Array, contrasts: Array) -> Array:
    """Whether each contrast stays clear of the directions that only the ridge fixes, in every replicate."""
    by_ridge = _quadratic((inverses @ ridge @ inverses).sum(0), contrasts)
    return by_ridge < 0.01 * _quadratic(inverses.sum(0), contrasts)


def _ridge(design: Design, totals: Totals) -> Array:
    return _ridge_for(design.gram(totals.sentences).sum(0))


def _ridge_for(gram: Array) -> Array:
    return _RIDGE * gram.clip(1) * np.eye(gram.shape[-1])


def _quadratic(matrices: Array, vectors: Array) -> Array:
    """[..., vector]: v'Mv, from matrices[..., block, column, column] and vectors[vector, block, column]."""
    products = (vectors[..., None] * vectors[..., None, :]).reshape(len(vectors), -1)
    return matrices.reshape(*matrices.shape[:-3], -1) @ products.T


def _solve(matrices: Array, vectors: Array) -> Array:
    if matrices.shape[-1] == 1:  # LAPACK would take a call for each
        return vectors / matrices[..., 0]
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def _inverse(matrices: Array) -> Array:
    return 1 / matrices if matrices.shape[-1] == 1 else np.linalg.inv(matrices)
