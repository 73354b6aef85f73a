"""Extending a learning curve: the mean of three simple models, and a plausible range around it."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array

# Forecasts stop at this multiple of the data: beyond it they are the models' shapes, and not evidence.
HORIZON = 4
# These four were chosen on real corpora, which is why the range is called plausible and not 95%.
_FITTED_SPAN = 16
_DAMPING = 0.7  # real curves flatten sooner than the models do
_PAD_PER_DOUBLING = 0.025
_PAD_PER_ERROR = 2.3


@dataclass(frozen=True)
class Extension:
    f1: Array
    low: Array
    high: Array


def extend(sizes: Array, f1: Array, at: Array, error: Array | float = 0.0) -> Extension:
    """From f1[size, curve], forecast [at, curve]. `error` is the standard error of each curve's last point."""
    used = sizes >= sizes[-1] / _FITTED_SPAN
    used[-3:] = True
    models = three_models(sizes[used], f1[used], np.append(at, sizes[-1]))
    last = models[:, -1].mean(0)
    models = models[:, :-1]
    doublings = np.log2(at / sizes[-1]).clip(0)[:, None]
    centre = np.where(doublings > 0, last + _DAMPING * (models.mean(0) - last).clip(0), models.mean(0))
    # Below the fitted sizes the models mean nothing, and the curve itself is known.
    known = np.column_stack([np.interp(at, sizes, curve) for curve in f1.T])
    lines = np.where(at[:, None] < sizes[used][0], known, [*models, centre])
    pad = np.hypot(_PAD_PER_DOUBLING * doublings, _PAD_PER_ERROR * error)
    return Extension(*(np.clip(line, 0, 1) for line in (lines[-1], lines.min(0) - pad, lines.max(0) + pad)))


def first_reaching(sizes: Array, values: Array, target: float) -> float:
    """The size at which a curve first reaches `target`, interpolated on a log scale; NaN if it never does."""
    reached = np.flatnonzero(values >= target)
    if not len(reached) or reached[0] == 0:
        return float(sizes[0]) if len(reached) else np.nan
    pair = slice(reached[0] - 1, reached[0] + 1)
    return float(np.exp(np.interp(target, values[pair], np.log(sizes[pair]))))


def three_models(sizes: Array, f1: Array, at: Array) -> Array:
    """[model, at, curve]: a + b ln n, a - b n^-c and a / (1 + (h/n)^c), fitted to f1[size, curve], weighted by n.

    A grid over each shape, with least squares for the rest, cannot fail to converge.
    """
    n = np.append(sizes, at) / sizes[-1]
    weight = sizes / sizes.sum()
    powers = np.linspace(0.05, 2, 40)[:, None]
    halves = np.geomspace(1e-3, 10, 200)[:, None, None]
    decays = n**-powers
    shapes = np.log(n)[None], decays, (1 / (1 + halves**powers * decays)).reshape(-1, len(n))
    fits = []
    for shape, intercept in zip(shapes, (True, True, False), strict=True):
        level = weight @ f1 * intercept
        shape = shape - (shape[:, : len(sizes)] @ weight)[:, None] * intercept
        known = shape[:, : len(sizes)]
        overlap = (known * weight) @ (f1 - level)
        size = (known**2 @ weight)[:, None]
        best = (overlap**2 / size).argmax(0)  # the shape that explains most
        fits.append(level + shape[best, len(sizes) :].T * (overlap / size)[best, np.arange(len(best))])
    return np.array(fits)
