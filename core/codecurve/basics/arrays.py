"""Array types and helpers that every layer shares."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Labels are int8: 1 is yes, 0 is "read and found nothing", and MISSING is "not read".
MISSING = -1


def first_seen(numbers: Array) -> tuple[Array, Array]:
    """Each row's position among the distinct numbers, in the order that they come, and the first row with each."""
    case, distinct = pd.factorize(numbers, size_hint=1)  # by default it reserves room for all to differ
    case = case.astype(np.int32)
    return case, np.maximum.accumulate(case).searchsorted(np.arange(len(distinct), dtype=np.int32))


def positions(members: Array, size: int) -> Array:
    """For each number under `size`, its position among the `members`, or -1."""
    found = np.full(size, -1)
    found[members] = np.arange(len(members))
    return found


def ratio(top: ArrayLike, bottom: ArrayLike) -> Array:
    """Divide, giving NaN (undefined) where the divisor is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), np.nan, np.divide(top, bottom))


def defined_mean(values: Array, axis: int = -1) -> Array:
    """The mean of the values that are defined; NaN where none is."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis))


def smoothed_mean(values: Array, weights: Array) -> float:
    """Half a yes and half a no more keep it from 0 and 1, which no sample can prove."""
    return min(float((np.nansum(weights * values) + 0.5) / (weights @ ~np.isnan(values) + 1)), 1.0)


def sum_by(group: Array, values: Array, groups: int) -> Array:
    """Add up the rows of `values` within each group, giving [group, ...] floats."""
    totals = np.zeros((groups, *values.shape[1:]))
    order = np.argsort(group, kind="stable")
    present, starts = np.unique(group[order], return_index=True)
    if len(present):
        totals[present] = np.add.reduceat(values[order], starts, dtype=float)
    return totals


def digest(*parts: object) -> str:
    """A hash of the content of arrays, text columns and plain values."""
    sha = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.Series):
            sha.update(part.str.len().to_numpy(np.int64).tobytes())
            for start in range(0, len(part), 100_000):
                sha.update("".join(pa.array(part.iloc[start : start + 100_000]).to_pylist()).encode())
        elif isinstance(part, np.ndarray):
            sha.update(repr((part.shape, part.dtype.str)).encode())
            sha.update(part.tobytes())
        else:
            sha.update(repr(part).encode())
    return sha.hexdigest()[:32]
