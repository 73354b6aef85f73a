"""Where a classifier should start to say yes, when the sentences that it learnt from were chosen.

Their rate of positives is then not the corpus's. What choosing leaves alone is the chance of a yes at a given score.
"""

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.stats.calibration import fit_sigmoids, probabilities

# Platt's own targets keep every chance above about 1 / n. Over a whole corpus that adds up to many false positives.
_SLIGHT_DOUBT = 0.01
# A weak classifier gets its best F1 by saying yes to nearly everything, which is of no use to a lab.
_MOST_YESES_PER_POSITIVE = 1.5


def chances(scores: Array, labels: Array, others: Array) -> Array:
    """The chance of a yes at other scores, for one code.

    scores, labels: [sentence]. The scores are out of fold.
    others: [other]: the scores that are asked about.
    Returns: [other].
    """
    sigmoid = fit_sigmoids(scores[:, None], labels[:, None], _SLIGHT_DOUBT)
    return probabilities(others[:, None], sigmoid)[:, 0]


def best_cut(scores: Array, labels: Array, weights: Array) -> float:
    """Where to cut for the best expected F1, over sentences that stand for a corpus.

    scores: [sentence], out of fold for a coded one.
    labels, weights: [sentence]: missing for an uncoded one; and how many it stands for.
    Returns: The score above which to say yes.
    """
    if not (labels == 0).any() or not (labels == 1).any():
        return 0.0  # one class predicts that class
    chance = chances(scores, labels, scores)
    positives = weights @ np.where(labels < 0, chance, labels)
    order = np.argsort(-scores, kind="stable")
    yeses = weights[order].cumsum()
    hits = (weights * chance)[order].cumsum()
    best = min(np.argmax(hits / (yeses + hits[-1])), yeses.searchsorted(_MOST_YESES_PER_POSITIVE * positives))
    return float(scores[order[min(best + 1, len(order) - 1)]])
