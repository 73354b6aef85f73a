"""Which rows of a sheet are alike, and how far: what tells coding from other columns."""

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array

CODERS_AGREE, CHANCE = 0.25, 0.15  # coders of one thing agree better than the first; below the second it is chance


def agreement(group: Array, value: Array) -> float:
    """Roughly alpha: how far the values within each group are alike. NaN if no group has two."""
    size = np.bincount(group)[group]
    group = group[size > 1]
    value = pd.factorize(value[size > 1])[0]
    size = size[size > 1]
    if not len(group):
        return np.nan
    case = together(group, value)
    alike = ((np.bincount(case)[case] - 1) / (size - 1)).mean()
    chance = ((np.bincount(value) / len(value)) ** 2).sum()
    return float((alike - chance) / (1 - chance)) if chance < 1 else 0.0


def differing(group: Array, value: Array) -> int:
    """How many groups hold more than one value."""
    return int((np.bincount(group[np.unique(together(group, value), return_index=True)[1]]) > 1).sum())


def together(*parts: Array) -> Array:
    """A number for each row, which those share that are alike in all the parts."""
    number = np.zeros(len(parts[0]), int)
    for part in parts:
        number = pd.factorize(number * len(number) + pd.factorize(part)[0])[0]
    return number
