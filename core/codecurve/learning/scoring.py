"""From scores to decisions, and from decisions to counts per group of documents."""

import numpy as np

from codecurve.basics.arrays import Array, ratio
from codecurve.learning import LANES
from codecurve.learning.lanes import fill, in_lanes, kernel, load, store, where_above


def thresholds_at_rate(scores: Array, counts: Array) -> Array:
    """[step, code]: the cut in scores[step, row, code] that says yes at the rate in counts[step, (no, yes), code]."""
    rate = (counts[:, 1] + 1) / (counts.sum(1) + 2)
    ranked = scores.transpose(0, 2, 1).copy()
    ranked.sort()
    last_no = np.rint((1 - rate) * scores.shape[1]).astype(int).clip(1) - 1
    cut = np.take_along_axis(ranked, last_no[..., None], 2)[..., 0]
    return np.where(counts.min(1) == 0, np.float32(0), cut)  # one class predicts that class


def tally(scores: Array, thresholds: Array, truth: Array, group: Array, groups: int) -> Array:
    """[group, step, (hits, predicted), code], over the rows whose truth is not missing."""
    counts = np.zeros((groups, len(scores), 2, LANES), np.float32)
    signs = (truth == 1).astype(np.int8) - (truth == 0)
    _tally(in_lanes(scores), in_lanes(thresholds), in_lanes(signs), group.astype(np.int64), counts)
    return counts[..., : truth.shape[1]]


def average_precision(scores: Array, truth: Array, group: Array, groups: int) -> Array:
    """[1 + group, step, code]: on all rows, and then without each group in turn."""
    areas = np.zeros((len(scores), truth.shape[1], 1 + groups))
    positives = np.zeros((truth.shape[1], 1 + groups))
    for code, labels in enumerate(truth.T):
        read = np.flatnonzero(labels >= 0)
        positives[code, 1:] = np.bincount(group[read], labels[read], groups)
        for step, column in enumerate(np.nan_to_num(scores[:, read, code])):
            order = np.argsort(-column)
            _precision_area(column[order], labels[read[order]], 1 + group[read[order]], areas[step, code])
    return ratio(areas, positives.sum(1, keepdims=True) - positives).transpose(2, 0, 1)


@kernel
def _tally(scores: Array, thresholds: Array, truth: Array, group: Array, counts: Array) -> None:
    zero = fill(0)
    for step in range(len(scores)):
        threshold = load(thresholds, step)
        for i in range(len(truth)):
            y = load(truth, i)
            predicted = where_above(load(scores, step * len(truth) + i), threshold, y * y, zero)
            cell = 2 * (group[i] * len(scores) + step)
            store(counts, cell, load(counts, cell) + where_above(y, zero, predicted, zero))
            store(counts, cell + 1, load(counts, cell + 1) + predicted)


@kernel
def _precision_area(descending: Array, labels: Array, slot: Array, areas: Array) -> None:
    """Add up the precision at each positive, once per slot, leaving out that slot's own rows. Ties rank together."""
    seen, hits, new = np.zeros(len(areas)), np.zeros(len(areas)), np.zeros(len(areas))
    all_hits, all_new = 0, 0
    for i in range(len(labels)):
        seen[slot[i]] += 1
        hits[slot[i]] += labels[i]
        new[slot[i]] += labels[i]
        all_hits += labels[i]
        all_new += labels[i]
        if all_new and (i + 1 == len(labels) or descending[i + 1] != descending[i]):
            for s in range(len(areas)):
                areas[s] += (all_new - new[s]) * (all_hits - hits[s]) / max(i + 1 - seen[s], 1)
                new[s] = 0
            all_new = 0
