"""What each reading of one code is held against: the other readers' majority, or else the lab's decisions.

Dawid and Skene's latent classes are not identified where sentences have two readers, and they take coders to err
independently, which on hard sentences they do not. These yardsticks can be counted, and shown sentence by sentence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from codecurve.basics.arrays import MISSING, Array, ratio

DECISIONS_PER_CODER = 10
_KINDS = 4  # of split: the others lean to no, tie, lean to yes, or are just one


@dataclass(frozen=True, eq=False)
class Votes:
    """A row per reading. Those that are MISSING, or that have no other reader beside them, take no part."""

    sentence: Array
    coder: Array
    coders: int
    label: Array
    decided: Array  # the decision on its sentence, or MISSING

    @cached_property
    def said(self) -> Array:
        """[reading]: whether it is a yes."""
        return self.label == 1

    @cached_property
    def others_yes(self) -> Array:
        """[reading]: how many other readers of its sentence said yes."""
        return self._others(self.said)

    @cached_property
    def others_no(self) -> Array:
        """[reading]: how many said no."""
        return self._others(self.label == 0)

    @cached_property
    def others(self) -> Array:
        """[reading]: how many said either."""
        return self.others_yes + self.others_no

    @cached_property
    def split(self) -> Array:
        """[reading]: whether any of them differs from it."""
        return np.where(self.said, self.others_no, self.others_yes) > 0

    @cached_property
    def settled(self) -> Array:
        """[reading]: whether that split has a decision."""
        return self.split & (self.decided != MISSING)

    def _others(self, marked: Array) -> Array:
        totals = np.bincount(self.sentence[marked], minlength=self.sentence.max(initial=0) + 1).astype(np.int16)
        return (totals[self.sentence] - marked) * (self.label != MISSING)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Whether the code applies, as far as can be told, wherever a coder read it."""

    applies: Array  # [reading]: from 0 to 1, or NaN where there is no verdict
    pull: Array  # the same for a jackknife, in which a decision also carries its share of the open splits
    doubt: Array  # [coder, said]: the variance in the sum of `applies` that few decisions leave, however alike
    doubt_if_equal: Array  # the whole of that variance, if the decisions went the same way for every coder
    stand_ins: Array  # the readings whose decisions count for open splits too


def has_enough_decisions(votes: Votes) -> bool:
    """Whether coders can be held against the lab's decisions.

    Returns: True if half of the splits are settled. Between two readers, where no majority can stand in, a sample will
        do.
    """
    splits = ratio(1, votes.others[votes.split] + 1).sum()
    settled = ratio(1, votes.others[votes.settled] + 1).sum()
    in_pairs = 2 * (votes.others[votes.split] == 1).sum() > votes.split.sum()
    enough = DECISIONS_PER_CODER * np.count_nonzero(np.bincount(votes.coder[votes.split]))
    return bool(settled and (round(2 * settled) >= round(splits) or (in_pairs and round(settled) >= enough)))


def by_the_others(votes: Votes) -> Yardstick:
    """Hold each reading against the other readers' majority, without the coder's own vote.

    Returns: A verdict for each of the `votes`. A tie is none.
    """
    applies = np.where(votes.others_yes == votes.others_no, np.nan, votes.others_yes > votes.others_no)
    none = np.zeros((votes.coders, 2))
    return Yardstick(applies, applies, none, none, np.zeros(0, int))


def by_decisions(votes: Votes) -> Yardstick:
    """What settling every split would give. An open one counts as the coder's settled ones of its kind did.

    Leaving the open ones out would flatter everyone, since the sentences that nobody disputed would all stay in.

    Returns: A verdict for each of the `votes` that has another reader beside it.
    """
    applies = np.where(votes.others > 0, np.where(votes.decided != MISSING, votes.decided, votes.said), np.nan)
    rows = np.flatnonzero(votes.split)
    settled = votes.settled[rows]
    said = votes.said[rows]
    others = votes.others[rows]
    lean = np.where(others == 1, _KINDS - 1, 1 + np.sign(votes.others_yes[rows] - votes.others_no[rows]))
    kind = (votes.coder[rows] * 2 + said) * _KINDS + lean

    def total(values: Array) -> Array:
        return np.bincount(kind, values, votes.coders * 2 * _KINDS).reshape(-1, 2, _KINDS)

    known = total(settled)
    still_open = total(~settled)
    yes = total(settled * applies[rows])
    # With no decision of a kind, a coder gets everyone's rate; if nobody has one, the readers' share.
    shares = total((votes.others_yes[rows] + said) / (others + 1))
    usual = np.where(known.any(0), ratio(yes.sum(0), known.sum(0)), ratio(shares, known + still_open))
    rate = np.where(known > 0, ratio(yes, known), usual)
    own_rate = rate.ravel()[kind]
    stands_for = (still_open / known.clip(1)).ravel()[kind]
    applies[rows] = np.where(settled, applies[rows], own_rate)
    pull = applies.copy()
    pull[rows] += (applies[rows] - own_rate) * stands_for

    smoothed = (yes + 1) / (known + 2)
    unseen = smoothed * (1 - smoothed) / (known + 1) - np.nan_to_num(ratio(rate * (1 - rate), known))
    pooled = (yes.sum(0) + 1) / (known.sum(0) + 2)
    return Yardstick(
        applies=applies,
        pull=pull,
        doubt=(still_open**2 * unseen.clip(0)).sum(2),
        doubt_if_equal=(still_open * (still_open + known) / known.clip(1) * pooled * (1 - pooled)).sum(2),
        stand_ins=rows[settled & (stands_for > 0)],
    )
