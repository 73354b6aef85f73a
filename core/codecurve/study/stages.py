"""Codes that apply only within another. `parents` gives each code's parent as a position, or -1."""

import numpy as np

from codecurve.basics.arrays import MISSING, Array


def lineage(parents: Array, code: int) -> list[int]:
    """A code's ancestors from the first stage on, and then the code itself."""
    line = [code]
    while parents[line[0]] >= 0 and len(line) <= len(parents):
        line.insert(0, int(parents[line[0]]))
    return line


def children(parents: Array) -> list[int]:
    """The codes that have a parent, each after its own."""
    return sorted(np.flatnonzero(parents >= 0).tolist(), key=lambda code: len(lineage(parents, code)))


def of_all(labels: Array, parents: Array) -> Array:
    """labels[row, code] as they count among all sentences: a no wherever the parent is a no."""
    return _outside_parents(labels, parents, 0)


def within_parents(labels: Array, parents: Array) -> Array:
    """labels[row, code] as a classifier learns them: missing wherever the parent is a no."""
    return _outside_parents(labels, parents, MISSING)


def _outside_parents(labels: Array, parents: Array, value: int) -> Array:
    staged = children(parents)
    if not staged:
        return labels
    changed = labels.copy()
    outside = labels == 0
    for code in staged:
        changed[outside[:, parents[code]], code] = value
        outside[:, code] |= outside[:, parents[code]]
    return changed
