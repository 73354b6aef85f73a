"""A regression's predictors, and the sums over them that a jackknife needs.

Sentences come in cells, which share their predictors and their jackknife group. Matrices are kept as blocks along
the diagonal: a regression has one, and plain group means have a block of one number for each group.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from codecurve.basics.arrays import Array


@dataclass(frozen=True, eq=False)
class Design:
    """Each predictor puts one value in one column of a cell's row."""

    column: Array  # [cell, predictor]
    value: Array  # [cell, predictor]
    group: Array  # [cell]: its jackknife group
    blocks: int
    width: int  # the columns in a block

    def sums(self, values: Array) -> Array:
        """X'v as [group, block, column], from `values` [cell]."""
        return (self._singles @ values).reshape(-1, self.blocks, self.width)

    def gram(self, weights: Array) -> Array:
        """X'WX as [group, block, column, column], from `weights` [cell]."""
        return (self._pairs @ weights).reshape(-1, self.blocks, self.width, self.width)

    def predict(self, coefficients: Array) -> Array:
        """Xb as [cell], from `coefficients` [block, column]."""
        return np.einsum("cp,cp->c", coefficients.ravel()[self.column], self.value)

    def leverage(self, inverse: Array) -> Array:
        """x'Mx as [cell], from the matrix `inverse` [block, column, column]."""
        return self._pairs.T @ np.tile(inverse.ravel(), self.groups)

    @cached_property
    def groups(self) -> int:
        """The number of jackknife groups."""
        return int(self.group.max()) + 1

    @cached_property
    def _singles(self) -> csc_array:
        return self._adding(self.column, self.value, self.blocks * self.width)

    @cached_property
    def _pairs(self) -> csc_array:
        place = self.column[:, :, None] * self.width + self.column[:, None] % self.width
        value = self.value[:, :, None] * self.value[:, None]
        return self._adding(place.reshape(len(place), -1), value, self.blocks * self.width**2)

    def _adding(self, place: Array, value: Array, places: int) -> csc_array:
        """The matrix that adds each cell's values to their places in its group."""
        rows = self.group[:, None] * places + place
        starts = np.arange(len(place) + 1) * place.shape[1]
        return csc_array((value.ravel(), rows.ravel(), starts), (self.groups * places, len(place)))
