"""Extending a learning curve: the mean of three simple models, and a plausible range around it."""

from dataclasses import dataclass

import numpy as np

from codecurve.arrays import Array

# Forecasts stop at this multiple of the data: beyond it they are the models' shapes, and not evidence.
HORIZON = 4
_PAD_PER_DOUBLING = 0.025
_LONG_CURVE = 8


@dataclass(frozen=True)
class Extension:
    f1: Array
    low: Array
    high: Array


def extend(sizes: Array, f1: Array, at: Array, error: float = 0.0) -> Extension:
    """Forecast F1 `at` other sizes. `error` is the standard error of the curve's last point."""
    used = sizes >= sizes[-1] / 4 if len(sizes) > _LONG_CURVE else np.ones(len(sizes), bool)
    models = _three_models(sizes[used] / sizes[-1], f1[used], at / sizes[-1])
    # Below the fitted sizes the models mean nothing, and the curve itself is known.
    models = np.where(at < sizes[used][0], np.interp(at, sizes, f1), models)
    pad = np.hypot(_PAD_PER_DOUBLING * np.log2(at / sizes[-1]).clip(0), 1.64 * error)
    return Extension(*(np.clip(line, 0, 1) for line in (models.mean(0), models.min(0) - pad, models.max(0) + pad)))


def first_reaching(sizes: Array, values: Array, target: float) -> float:
    """The size at which a curve first reaches `target`, interpolated on a log scale; NaN if it never does."""
    reached = np.flatnonzero(values >= target)
    if not len(reached) or reached[0] == 0:
        return float(sizes[0]) if len(reached) else np.nan
    pair = slice(reached[0] - 1, reached[0] + 1)
    return float(np.exp(np.interp(target, values[pair], np.log(sizes[pair]))))


def _three_models(n: Array, y: Array, at: Array) -> Array:
    """a + b ln n, a - b n^-c and a / (1 + (h/n)^c), weighted by n.

    A grid over each shape, with least squares for the rest, cannot fail to converge.
    """
    both, weight = np.concatenate([n, at]), n / n.sum()
    powers = np.linspace(0.05, 2, 40)[:, None]
    halves = np.geomspace(1e-4, 100, 61)[:, None, None]
    shapes = np.log(both)[None], both**-powers, (1 / (1 + (halves / both) ** powers)).reshape(-1, len(both))
    fits = []
    for shape, intercept in zip(shapes, (True, True, False), strict=True):
        level = weight @ y * intercept
        shape = shape - (shape[:, : len(n)] @ weight)[:, None] * intercept
        known = shape[:, : len(n)]
        fitted = level + shape * (known @ (weight * (y - level)) / (known**2 @ weight))[:, None]
        fits.append(fitted[np.argmin((fitted[:, : len(n)] - y) ** 2 @ weight), len(n) :])
    return np.array(fits)
