"""The margin that one more random batch would leave: half of the interval that `corrected` would then give."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from codecurve.basics.arrays import Array, ratio
from codecurve.stats.corrected import LEAST_UNITS
from codecurve.stats.intervals import widened, wilson
from codecurve.stats.weighting import inclusion

EVERYTHING, DOCUMENTS, SENTENCES, WEIGHTED = WAYS = (
    "everything",
    "random-documents",
    "random-sentences",
    "weighted-sentences",
)
# The odds of explained to unexplained variance grow about as this power of a classifier's training sentences.
_LEARNING = 0.6
_TRIALS, _CONTENDERS = 99, 200


@dataclass(frozen=True, eq=False)
class Frame:
    """The sentences that can be drawn. Arrays are [group], or [group, bin] for those with about the same weight."""

    sentences: Array  # all of the study's, coded or not
    free: Array
    documents: Array  # that hold a free sentence
    length: Array  # the free sentences in the document of an average free sentence
    in_bin: Array
    weight: Array  # in a weighted draw
    all_documents: int


@dataclass(frozen=True, eq=False)
class SoFar:
    """What the coding so far says. Arrays are [code, group], or [code, 1]."""

    share: Array
    margin: Array  # infinite where there is no interval for the whole group
    variance: Array  # from the earlier draws
    freedom: Array
    fraction: Array  # of the group, in their samples
    covered: Array  # the share of the group that they speak for
    covered_free: Array  # and of its free sentences
    label_variance: Array
    factor_variance: Array  # relative, of what adjudication makes of single readings
    unexplained: Array  # the share of the code's variance that the machine leaves
    together: Array  # the correlation of its errors within a document
    errors: Array  # [code, group, bin]: the sum of the free sentences' squared errors, as expected


class _NewDraw(NamedTuple):
    variance: Array  # [code, group]: of its totals
    sentences: Array  # [group]: how many it takes
    units: Array  # [group]


@dataclass(frozen=True, eq=False)
class Prospects:
    """What one more batch would bring, for any of the WAYS of drawing it and any size."""

    frame: Frame
    now: SoFar
    trained_on: float  # sentences; infinite for a machine that does not learn
    read_once: int
    read_twice: int
    is_rest: bool = False  # the frame is only the text that no earlier draw speaks for

    def units(self, way: str) -> int:
        """How many documents or sentences there are to draw."""
        return self.frame.all_documents if way == DOCUMENTS else int(self.frame.free.sum())

    def sentences(self, way: str, size: float) -> float:
        """How many sentences so many documents or sentences hold, on average."""
        return size * self.units(SENTENCES) / max(self.units(way), 1)

    def margins(self, way: str, size: int, twice: float) -> Array:
        """[code, group], after `size` units of which `twice` sentences get a second coder."""
        return self._margins(way, size, twice)[0]

    def widest(self, way: str, size: int, twice: float) -> float:
        """The median of the widest margin. Each is itself an estimate, so the widest of many exceeds its forecast."""
        margins, spread = (own.ravel() for own in self._margins(way, size, twice))
        top = np.argsort(-margins)[:_CONTENDERS]
        luck = _luck()[:, : len(top)]
        return float(np.median((margins[top] * np.exp(spread[top] * luck)).max(1)))

    def variance_per_sentence(self, way: str) -> Array:
        """[code]: what a small draw leaves in all groups together, times its sentences."""
        size = self.units(way) / 1000
        return self._draw(way, size).variance.sum(1) * self.sentences(way, size)

    def _margins(self, way: str, size: int, twice: float) -> tuple[Array, Array]:
        """And the standard deviation of their logs."""
        now = self.now
        frame = self.frame
        added = self.sentences(way, size)
        if not size:
            return now.margin, np.zeros_like(now.share)
        totals, sampled, units = self._draw(way, size)
        is_all = (sampled >= frame.free - 1e-6) & (not self.is_rest)
        fraction = np.zeros_like(sampled) if self.is_rest else sampled / frame.free.clip(1)
        new = np.nan_to_num(ratio(fraction, fraction + now.fraction))  # its part, where earlier draws speak too
        # A better machine helps the earlier draws too.
        better = np.where(is_all, 0, self._improvement(added))
        independent = now.errors.sum(2) / frame.free.clip(1) * (1 / now.fraction.clip(1e-9) - 1) / frame.sentences
        shared = (now.variance - independent / now.covered.clip(1e-9)).clip(0)  # within documents, and explained sooner
        earlier = better * (now.covered * (1 - new)) ** 2 * (now.variance - (1 - better) * shared)
        later = better * (now.covered_free * new**2 + 1 - now.covered_free) * totals / frame.sentences**2
        unsure = earlier**2 / now.freedom.clip(1) + later**2 / (units - 1).clip(1)
        freedom = np.nan_to_num(ratio((earlier + later) ** 2, unsure), nan=1000).clip(1, 1000).round()

        part = np.where(is_all, frame.free / frame.sentences, 1 - now.covered * (1 - new))
        single = part * (1 - twice / added) + (1 - part) * self.read_once / max(self.read_once + self.read_twice, 1)
        factor = now.factor_variance * max(self.read_twice, 1) / max(self.read_twice + twice, 1)
        labels = np.maximum((1 - part) ** 2 * now.label_variance, (single * now.share) ** 2 * factor)

        size_needed = now.share * (1 - now.share) / (earlier + later).clip(1e-18)
        low, high = wilson(now.share, np.array(np.nan), size_needed, freedom + 1)
        low, high = widened(now.share, low, high, labels, freedom + 1)
        too_few = (better > 0) & (units + now.covered * (now.freedom + 1) < LEAST_UNITS)
        margins = np.where(too_few, np.inf, ((high - low) / 2).round(7))
        spread = np.where(better > 0, np.sqrt(0.75 / freedom), 0)
        return np.where(frame.free > 0, margins, now.margin), spread

    def _draw(self, way: str, size: float) -> _NewDraw:
        frame = self.frame
        fraction = min(size / self.units(way), 1)
        if way == WEIGHTED:
            group = np.indices(frame.weight.shape)[0].ravel()
            chance = inclusion(frame.weight.ravel(), size, group, frame.in_bin.ravel()).reshape(frame.weight.shape)
            sampled = (chance * frame.in_bin).sum(1)
            return _NewDraw((self.now.errors * (1 / chance - 1)).sum(2), sampled, sampled)
        totals = self.now.errors.sum(2) * (1 / fraction - 1)
        sampled = fraction * frame.free
        if way != DOCUMENTS:
            return _NewDraw(totals, sampled, sampled)
        # What a document's sentences share is part of what the machine learns to explain.
        together = self.now.together * self._improvement(sampled.sum())
        return _NewDraw(totals * (1 + (frame.length - 1) * together), sampled, fraction * frame.documents)

    def _improvement(self, added: float) -> Array:
        """[code, 1]: what is left of the machine's squared errors once it has learnt from so many more sentences."""
        growth = (1 + added / self.trained_on) ** _LEARNING
        return 1 / (self.now.unexplained + (1 - self.now.unexplained) * growth)


@cache
def _luck() -> Array:
    """[trial, contender]: normal deviates, balanced about 0."""
    half = np.random.default_rng(0).normal(size=(_TRIALS // 2, _CONTENDERS))
    return np.vstack([half, -half, np.zeros(_CONTENDERS)])
