"""The alternative annotator test (Calderon, Reichart and Dror, 2025): could the machine replace most of the humans?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.judging import Panel

FEWEST_SENTENCES = 30
PASSING_RATE = 0.5
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Contests:
    """The machine against each human who has enough sentences, both scored by agreement with the other humans."""

    sentences: Array  # [human]
    machine_wins: Array  # a share, in which a tie is a win for both
    lead: Array  # the human's share of wins less the machine's
    error: Array  # of the lead

    @property
    def advantage_probability(self) -> float:
        """The machine's share of wins, averaged over the humans."""
        return float(ratio(self.machine_wins.sum(), len(self.sentences)))

    def winning_rate(self, epsilon: float) -> float:
        """The share of the humans whose lead is shown to be under `epsilon`. NaN if there are none."""
        by_t = stdtr(self.sentences - 1, ratio(self.lead - epsilon, self.error))
        p_values = np.sort(np.where(self.error > 0, by_t, self.lead >= epsilon))
        rank = np.arange(1, len(p_values) + 1)
        # Benjamini and Yekutieli's steps, which hold however the tests depend on each other.
        rejected = rank[p_values * len(p_values) * (1 / rank).sum() <= _FALSE_DISCOVERY_RATE * rank].max(initial=0)
        return float(ratio(rejected, len(p_values)))


def contests(panel: Panel, said: Array, read: Array) -> Contests:
    """Set the machine against each human of the `panel`.

    said: [sentence]: the machine's category.
    read: [sentence]: whether it counts.
    Returns: Arrays [human], for those with at least FEWEST_SENTENCES.
    """
    rows = (read & (panel.readers >= 2))[panel.sentence]
    sentence = panel.sentence[rows]
    coder = panel.coder[rows]
    given = panel.given[rows]
    human_loss = panel.apart[sentence, given]
    machine_loss = panel.apart[sentence, said[sentence]] - panel.distance[said[sentence], given]
    lead = np.sign(machine_loss - human_loss)
    weight = panel.weight[sentence]
    sentences = np.bincount(coder)
    total = np.bincount(coder, weight)
    mean = ratio(np.bincount(coder, weight * lead), total)
    squares = np.bincount(coder, (weight * (lead - mean[coder])) ** 2)
    error = np.sqrt(ratio(squares * sentences, total**2 * (sentences - 1)))
    wins = ratio(np.bincount(coder, weight * (lead <= 0)), total)
    kept = sentences >= FEWEST_SENTENCES
    return Contests(sentences[kept], wins[kept], mean[kept], error[kept])
