"""What each way of coding costs: the least that reaches a margin, and the most that a budget buys."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from codecurve.stats.corrected import LEAST_UNITS
from codecurve.stats.margins import DOCUMENTS, EVERYTHING, Prospects
from codecurve.stats.strategies import RELIABILITY_MOST, RELIABILITY_SHARE

_RELIABILITY_LEAST = 100
# Where a lab adjudicates, more second readings also pin down what that makes of the single ones.
_SHARES_READ_TWICE = 0, 0.25, 0.5, 1


@dataclass(frozen=True)
class Purchase:
    """One batch that could be coded, with its cost and the margin that it would leave."""

    way: str
    size: int  # documents or sentences
    twice: int  # how many of them two coders read
    sentences: float
    readings: float  # its cost, in readings of one sentence in its document
    margin: float
    is_rest: bool


class _Cost(NamedTuple):
    twice: int  # the documents or sentences that two coders read
    readings: float


@dataclass(frozen=True, eq=False)
class Market:
    """The batches that a study could draw, and their prices in readings of one sentence."""

    prospects: Prospects
    lone: float  # what a lone sentence costs
    meeting: float  # what adjudication adds to a sentence that two read, on average
    is_reliability_unsure: bool

    def cheapest(self, way: str, margin: float) -> Purchase:
        """The cheapest batch of this `way` that reaches the `margin`. If none does, what comes nearest."""

        def least(share: float) -> Purchase:
            sizes = self._sizes(way)
            first = bisect_left(sizes[:-1], True, key=lambda size: self.bought(way, size, share).margin <= margin)
            return self.bought(way, sizes[first], share)

        if self.prospects.widest(way, 0, 0) <= margin and way != EVERYTHING:
            return self.bought(way, 0)
        return min(map(least, self._shares), key=lambda own: (max(own.margin, margin), own.readings))

    def best(self, way: str, readings: float) -> Purchase:
        """The batch with the least margin for so many `readings`. Coding everything may be over that budget."""

        def most(share: float) -> Purchase:
            sizes = self._sizes(way)
            over = bisect_left(sizes, True, key=lambda size: self._cost(way, size, share).readings > readings)
            return self.bought(way, sizes[max(over - 1, 0)], share)

        return min(map(most, self._shares), key=lambda own: (max(own.readings, readings), own.margin))

    def bought(self, way: str, size: int, share: float = 0) -> Purchase:
        """A batch of `size` documents or sentences, of which at least this `share` is read twice."""
        twice, readings = self._cost(way, size, share)
        margin = self.prospects.widest(way, size, self.prospects.sentences(way, twice))
        return Purchase(way, size, twice, self.prospects.sentences(way, size), readings, margin, self.prospects.is_rest)

    def _cost(self, way: str, size: int, share: float) -> _Cost:
        """Two coders read at least this `share`, and as much as it takes to report reliability."""
        prospects = self.prospects
        sentences = self.prospects.sentences(way, size)
        done = prospects.read_twice
        in_all = prospects.read_once + prospects.read_twice + sentences
        needed = max(min(RELIABILITY_SHARE * in_all, RELIABILITY_MOST), _RELIABILITY_LEAST) - done
        if self.is_reliability_unsure:
            needed = max(needed, _RELIABILITY_LEAST, min(done, RELIABILITY_MOST))
        twice = min(ceil(max(needed, share * sentences) / prospects.sentences(way, 1)), size)
        each = 1 if way in (EVERYTHING, DOCUMENTS) else self.lone
        second = prospects.sentences(way, twice)
        return _Cost(twice, (sentences + second) * each + second * self.meeting)

    def _sizes(self, way: str) -> range:
        units = self.prospects.units(way)
        groups = len(self.prospects.frame.free)
        least = {EVERYTHING: units, DOCUMENTS: LEAST_UNITS * groups}.get(way, 1)  # fewer would leave it all to luck
        return range(min(least, units), units + 1)

    @property
    def _shares(self) -> tuple[float, ...]:
        return _SHARES_READ_TWICE if self.prospects.now.factor_variance.any() else (0,)
