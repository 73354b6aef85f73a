"""Whether the difference between two ways of training is real."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array, defined_mean
from codecurve.stats.intervals import jackknife_variance, t_quantile

SMALLEST_EFFECT = 0.01


@dataclass(frozen=True)
class Replicates:
    """One quantity under three kinds of variation, each on axis 0."""

    runs: Array  # by shuffle
    jackknife: Array  # without each group of evaluation documents, averaged over the shuffles
    bootstrap: Array  # by resampling of the training documents

    def __sub__(self, other: "Replicates") -> "Replicates":
        return Replicates(self.runs - other.runs, self.jackknife - other.jackknife, self.bootstrap - other.bootstrap)

    def weighted(self, weights: Array) -> "Replicates":
        """Combine sizes: from [..., size, code] to [..., point, code], by weights[point, size]."""
        parts = self.runs, self.jackknife, self.bootstrap
        return Replicates(*(weights[:, : part.shape[1]] @ part for part in parts))

    def macro(self, codes: Array) -> "Replicates":
        """The mean over the chosen codes, as the only code."""
        parts = self.runs, self.jackknife, self.bootstrap
        return Replicates(*(defined_mean(part[..., codes])[..., None] for part in parts))

    @property
    def estimate(self) -> Array:
        return self.runs.mean(0)

    @property
    def error(self) -> Array:
        """The coders' mistakes repeat in every shuffle, so only resampling the training documents shows them."""
        between = _variance(self.runs)
        training = np.fmax(0, _variance(self.bootstrap) - between)
        return np.sqrt(jackknife_variance(self.jackknife) + training + between / len(self.runs))

    @property
    def interval(self) -> tuple[Array, Array]:
        margin = t_quantile(len(self.jackknife)) * self.error
        return self.estimate - margin, self.estimate + margin

    @property
    def sign(self) -> Array:
        """+1 or -1 where the difference is both clear of 0 and large enough to matter; else 0."""
        low, high = self.interval
        return np.where(((low > 0) | (high < 0)) & (abs(self.estimate) >= SMALLEST_EFFECT), np.sign(self.estimate), 0)


def interpolation(sizes: Array, at: Array) -> Array:
    """weights[point, size] that read a curve `at` other sizes. A curve starts from 0 with no training."""
    return np.array([np.interp(at, np.append(0, sizes), np.append(0, unit)) for unit in np.eye(len(sizes))]).T


def _variance(values: Array) -> Array:
    return values.var(0, ddof=1) if len(values) > 1 else np.zeros(values.shape[1:])
