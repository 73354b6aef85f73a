"""Whether the difference between two ways of training is real."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from codecurve.basics.arrays import Array, defined_mean, ratio
from codecurve.stats.intervals import jackknife_variance, t_quantile

SMALLEST_EFFECT = 0.01
_LEAST_FREEDOM = 10  # fewer would only say that the training part may be negative, which it cannot be


@dataclass(frozen=True)
class Replicates:
    """One quantity under three kinds of variation. The arrays differ only on axis 0, which has the replicates."""

    runs: Array  # by shuffle
    jackknife: Array  # without each group of evaluation documents, averaged over the shuffles
    bootstrap: Array  # by resampling of the training documents
    baseline: Array  # by shuffle again, measured just as `bootstrap` was

    def combined(self, combine: Callable[..., Array], *others: "Replicates") -> "Replicates":
        """Apply `combine` to each of the arrays, together with the same array of the `others`."""
        names = [own.name for own in fields(self)]
        return Replicates(*(combine(*(getattr(own, name) for own in (self, *others))) for name in names))

    def __sub__(self, other: "Replicates") -> "Replicates":
        return self.combined(np.subtract, other)

    def weighted(self, weights: Array) -> "Replicates":
        """Combine sizes: from [..., size, code] to [..., point, code], by weights[point, size]."""
        return self.combined(lambda values: weights @ values)

    def mean_over_sizes(self, chosen: Array | slice = slice(None)) -> "Replicates":
        """From [..., size, code] to [..., 1, code]: the mean over the `chosen` sizes."""
        return self.combined(lambda values: values[:, chosen].mean(1, keepdims=True))

    def macro(self, codes: Array) -> "Replicates":
        """From [..., code] to [..., 1]: the mean over the chosen codes."""
        return self.combined(lambda values: defined_mean(values[..., codes])[..., None])

    @property
    def estimate(self) -> Array:
        """The mean over the shuffles."""
        return self.runs.mean(0)

    @property
    def error(self) -> Array:
        """The standard error of the estimate."""
        return self.error_after(len(self.runs))

    def error_after(self, runs: int) -> Array:
        """The standard error that so many shuffles would leave.

        The coders' mistakes repeat in every shuffle, so only resampling the training documents shows them.
        """
        training = np.fmax(0, _variance(self.bootstrap) - _variance(self.baseline))
        return np.sqrt(jackknife_variance(self.jackknife) + training + _variance(self.runs) / runs)

    @property
    def interval(self) -> tuple[Array, Array]:
        """The lower and upper 95% limits."""
        margin = t_quantile(self._degrees_of_freedom() + 1) * self.error
        return self.estimate - margin, self.estimate + margin

    @property
    def sign(self) -> Array:
        """+1 or -1 where the difference is both clear of 0 and large enough to matter; else 0."""
        low, high = self.interval
        return np.where(((low > 0) | (high < 0)) & (abs(self.estimate) >= SMALLEST_EFFECT), np.sign(self.estimate), 0)

    def _degrees_of_freedom(self) -> Array:
        """Satterthwaite's. The training part is a difference of two variances, and so is less sure than it looks."""
        most = np.array(len(self.jackknife) - 1)
        if len(self.bootstrap) < 2:
            return most
        doubt = jackknife_variance(self.jackknife) ** 2 / max(most, 1)
        doubt += sum(_variance(runs) ** 2 / (len(runs) - 1) for runs in (self.bootstrap, self.baseline))
        return np.fmin(most, np.fmax(ratio(self.error**4, doubt), _LEAST_FREEDOM))


def interpolation(sizes: Array, at: Array) -> Array:
    """The weights that read a curve at other sizes. A curve starts from 0 with no training.

    sizes, at: [size] and [point].
    Returns: [point, size].
    """
    return np.array([np.interp(at, np.append(0, sizes), np.append(0, unit)) for unit in np.eye(len(sizes))]).T


def _variance(values: Array) -> Array:
    return values.var(0, ddof=1) if len(values) > 1 else np.zeros(values.shape[1:])
