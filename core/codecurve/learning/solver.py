"""Linear classifiers for LANES codes at once, over a training set that grows.

Each kernel trains on the first `sizes[step]` of `rows`, carrying on from the step before, and scores the `test`
rows after every step. `x` is a CSR matrix as (indptr, indices, values), and then a dense one to stand beside it.
`signs` is [row, lane]: above 0 for a yes and below for a no, by the row's weight, or 0 to leave it out of a lane.
`weights` is [feature + 1, lane], with the bias last; it ends as the last step's model.
"""

from typing import Any

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.learning import LANES
from codecurve.learning.lanes import any_above, fill, inlined, kernel, load, prefetch, store, where_above

Matrix = tuple[Array, Array, Array, Array]
_MOST_PASSES = 5000
_SETTLED, _TYPICAL = 0.5, 0.32  # of the tolerance
_OVERSHOOT = 1.3  # over-relaxation: the same solution in fewer passes


@kernel
def grow_svm(
    x: Matrix,
    rows: Array,
    signs: Array,
    sizes: Array,
    test: Array,
    weights: Array,
    scores: Array,
    ridge: Array,
    ceiling: float,
    tolerance: float,
) -> None:
    """Dual coordinate descent (Hsieh et al., 2008), warm-started from step to step.

    Hinge loss has `ceiling` C and no ridge. Squared hinge has no ceiling, and `ridge[step, class, lane]` is
    1 / (2 C) for the negative and the positive class.

    A step takes in its new rows, and then passes over every row. While some projected gradient exceeds `tolerance`,
    it returns to the rows that are unsettled. It passes over every row again unless, the last time, their root mean
    square was small: asking that of the largest would take ever more passes as a study grows.
    """
    squares, alphas = _squared_lengths(x, rows[: sizes[-1]]), np.zeros(signs.shape, np.float32)
    order, dice = np.arange(len(rows)), np.uint64(1)
    zero, yes, no, top = fill(0), fill(1), fill(-1), fill(ceiling)
    allowed, settled = fill(tolerance), fill(_SETTLED * tolerance)
    for step, size in enumerate(sizes):
        ridge_no, ridge_yes = load(ridge, 2 * step), load(ridge, 2 * step + 1)
        first, active, is_close = sizes[step - 1] if step else 0, size, False
        for _ in range(_MOST_PASSES):
            dice = _shuffle(order, first, active, dice)
            worst, squared, unsettled = zero, zero, first
            for place in range(first, active):
                # Rows come in random order, so a large study would otherwise wait on memory for each.
                i, soon, later = order[place], order[min(place + 1, active - 1)], order[min(place + 2, active - 1)]
                _prefetch_row(x, rows[soon])
                prefetch(x[0], rows[later])
                prefetch(signs, later * LANES)
                prefetch(alphas, later * LANES)
                sign, old = load(signs, i), load(alphas, i)
                y = where_above(sign, zero, yes, where_above(zero, sign, no, zero))
                damping = where_above(y, zero, ridge_yes, ridge_no) / where_above(y * sign, zero, y * sign, yes)
                gradient = y * (_dot(x, rows[i], weights) - y) + damping * old
                new = _larger(old - gradient * (fill(_OVERSHOOT) / (fill(squares[i]) + damping)), zero)
                new = where_above(new, top, top, new)
                violation = where_above(_larger(new - old, old - new), zero, _larger(gradient, zero - gradient), zero)
                if any_above(violation, zero):
                    worst, squared = _larger(worst, violation), squared + violation * violation
                    store(alphas, i, new)
                    _add(x, rows[i], (new - old) * y, weights)
                order[place], order[unsettled] = order[unsettled], i
                unsettled += any_above(violation, settled)
            if first:  # those were the new rows
                first = 0
                continue
            if active == size:
                is_close = not any_above(worst, allowed) or not any_above(
                    squared, fill(size * (_TYPICAL * tolerance) ** 2)
                )
            if any_above(worst, allowed):
                active = unsettled
            elif is_close:
                break
            else:
                active = size
        _score(x, test, weights, scores[step])


@kernel
def grow_bayes(x: Matrix, rows: Array, signs: Array, sizes: Array, test: Array, weights: Array, scores: Array) -> None:
    """Multinomial naive Bayes on binary features, from running counts, smoothed over the words seen so far."""
    indptr, indices, _, _ = x
    counts = np.zeros((len(weights), 2, LANES), np.int32)  # [word, class, lane]
    evidence, seen = np.zeros_like(weights), np.zeros_like(weights)
    sentences, words, vocabulary = np.zeros((2, LANES)), np.zeros((2, LANES)), np.zeros(LANES)
    smoothed = np.log(np.arange(1.0, len(rows) + 2))
    per_word = np.zeros(LANES, np.float32)
    for step, size in enumerate(sizes):
        for i in range(sizes[step - 1] if step else 0, size):
            for lane in range(LANES):
                if signs[i, lane] == 0:
                    continue
                label = int(signs[i, lane] > 0)
                sentences[label, lane] += 1
                for p in range(indptr[rows[i]], indptr[rows[i] + 1]):
                    word = indices[p]
                    words[label, lane] += 1
                    vocabulary[lane] += 1 - seen[word, lane]
                    seen[word, lane] = 1
                    counts[word, label, lane] += 1
                    evidence[word, lane] = smoothed[counts[word, 1, lane]] - smoothed[counts[word, 0, lane]]
        for lane in range(LANES):
            per_word[lane] = np.log(
                max(words[0, lane] + vocabulary[lane], 1) / max(words[1, lane] + vocabulary[lane], 1)
            )
            evidence[-1, lane] = np.log(max(sentences[1, lane], 1) / max(sentences[0, lane], 1))
        for word in range(len(weights)):
            store(weights, word, load(evidence, word) + load(seen, word) * load(per_word, 0))
        _score(x, test, weights, scores[step])


@inlined
def _squared_lengths(x: Matrix, rows: Array) -> Array:
    indptr, _, values, dense = x
    squares = np.ones(len(rows), np.float32)  # the bias is a feature whose value is always 1
    for i, row in enumerate(rows):
        for p in range(indptr[row], indptr[row + 1]):
            squares[i] += values[p] * values[p]
        for value in dense[row]:
            squares[i] += value * value
    return squares


@inlined
def _shuffle(order: Array, start: int, end: int, dice: Any) -> Any:
    """Shuffle order[start:end] with our own generator, since the result must not depend on the thread."""
    for place in range(start, end):
        dice = dice * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        pick = place + np.int64(((dice >> np.uint64(32)) * np.uint64(end - place)) >> np.uint64(32))
        order[pick], order[place] = order[place], order[pick]
    return dice


@inlined
def _prefetch_row(x: Matrix, row: int) -> None:
    indptr, indices, values, dense = x
    for p in range(indptr[row], indptr[row + 1], 16):  # 16 numbers fill a cache line
        prefetch(indices, p)
        prefetch(values, p)
    for p in range(row * dense.shape[1], (row + 1) * dense.shape[1], 16):
        prefetch(dense, p)


@inlined
def _larger(a: Any, b: Any) -> Any:
    return where_above(a, b, a, b)


@inlined
def _dot(x: Matrix, row: int, weights: Array) -> Any:
    indptr, indices, values, dense = x
    # Two running sums, so that each addition need not wait for the one before.
    even, odd = load(weights, len(weights) - 1), fill(0)
    p, end, one = np.uint64(indptr[row]), np.uint64(indptr[row + 1]), np.uint64(1)
    while p + one < end:
        even = even + load(weights, indices[p]) * fill(values[p])
        odd = odd + load(weights, indices[p + one]) * fill(values[p + one])
        p += one + one
    if p < end:
        even = even + load(weights, indices[p]) * fill(values[p])
    first = len(weights) - 1 - dense.shape[1]
    for d in range(dense.shape[1]):
        even, odd = odd, even + load(weights, first + d) * fill(dense[row, d])
    return even + odd


@inlined
def _add(x: Matrix, row: int, amount: Any, weights: Array) -> None:
    indptr, indices, values, dense = x
    for p in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
        store(weights, indices[p], load(weights, indices[p]) + amount * fill(values[p]))
    first = len(weights) - 1 - dense.shape[1]
    for d in range(dense.shape[1]):
        store(weights, first + d, load(weights, first + d) + amount * fill(dense[row, d]))
    store(weights, len(weights) - 1, load(weights, len(weights) - 1) + amount)


@inlined
def _score(x: Matrix, test: Array, weights: Array, scores: Array) -> None:
    for i in range(len(test)):
        store(scores, i, _dot(x, test[i], weights))
