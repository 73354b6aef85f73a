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
    """Forecasts with their plausible range. Arrays are [at, curve]."""

    f1: Array
    low: Array
    high: Array


def extend(sizes: Array, f1: Array, at: Array, error: Array | float = 0.0) -> Extension:
    """Forecast learning curves at other sizes.

    sizes: [size], rising.
    f1: [size, curve].
    at: [at]: the sizes to forecast for.
    error: [curve]: the standard error of each curve's last point.
    Returns: Arrays [at, curve].
    """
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
    low = lines.min(0) - pad
    high = lines.max(0) + pad
    return Extension(lines[-1].clip(0, 1), low.clip(0, 1), high.clip(0, 1))


def first_reaching(sizes: Array, values: Array, target: float) -> float:
    """Where a curve first reaches `target`, interpolated on a log scale.

    sizes, values: [size], with sizes rising.
    Returns: That size, or NaN if it never does.
    """
    reached = np.flatnonzero(values >= target)
    if not len(reached):
        return np.nan
    if reached[0] == 0:
        return float(sizes[0])
    pair = slice(reached[0] - 1, reached[0] + 1)
    return float(np.exp(np.interp(target, values[pair], np.log(sizes[pair]))))


def three_models(sizes: Array, f1: Array, at: Array) -> Array:
    """Fit a + b ln n, a - b n^-c and a / (1 + (h/n)^c), each weighted by n.

    A grid over each shape, with least squares for the rest, cannot fail to converge.

    sizes, f1, at: [size], [size, curve] and [at], as for `extend`.
    Returns: [model, at, curve].
    """
    relative = np.append(sizes, at) / sizes[-1]
    weight = sizes / sizes.sum()
    powers = np.linspace(0.05, 2, 40)[:, None]
    halves = np.geomspace(1e-3, 10, 200)[:, None, None]
    decays = relative**-powers
    saturations = 1 / (1 + halves**powers * decays)
    return np.array(
        [
            _with_intercept(np.log(relative)[None], f1, weight),
            _with_intercept(decays, f1, weight),
            _best_multiple(saturations.reshape(-1, len(relative)), f1, weight),
        ]
    )


def _with_intercept(shapes: Array, f1: Array, weight: Array) -> Array:
    level = weight @ f1
    centred = shapes - (shapes[:, : len(weight)] @ weight)[:, None]
    return level + _best_multiple(centred, f1 - level, weight)


def _best_multiple(shapes: Array, f1: Array, weight: Array) -> Array:
    """[at, curve]: the multiple of one of shapes[shape, size + at] that explains most of each curve."""
    known, beyond = np.split(shapes, [len(weight)], axis=1)
    overlap = (known * weight) @ f1
    squares = (known**2 @ weight)[:, None]
    best = (overlap**2 / squares).argmax(0)
    return beyond[best].T * (overlap / squares)[best, np.arange(len(best))]
