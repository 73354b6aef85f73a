"""A comparison's predictors and a study's sentences, laid out for the regression.

Uncoded sentences that are alike in all that matters share a row, so a large corpus costs one pass for each code.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.analyses.predictors import Predictor
from codecurve.basics import memory
from codecurve.basics.arrays import Array, first_seen
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import samples
from codecurve.conventions.wording import listed
from codecurve.stats.design import Design
from codecurve.study.labels import HandLabels

INTERCEPT = "(intercept)"
_MOST_TERMS = 200
# Beyond this many, documents are dealt into jackknife groups. Each group costs a matrix, so wide models get fewer.
_MOST_GROUPS, _LEAST_GROUPS, _MOST_ENTRIES = 1000, 200, 200_000


class _Layout(NamedTuple):
    row: Array
    first: Array
    cell: Array


@dataclass(frozen=True, eq=False)
class RegressionModel:
    coded: HandLabels
    predictors: list[Predictor]  # what is compared, with its baseline first, and then the controls
    drawn: HandLabels  # the same coding, with any sample that was only declared for this analysis

    def __post_init__(self) -> None:
        if len(self.terms) > _MOST_TERMS:
            raise CodecurveError(f"This model has {len(self.terms):,} terms, and the limit is {_MOST_TERMS}.")
        if not len(self.sentences):
            raise NotEnoughData(f"No sentence has a value for {listed([own.name for own in self.predictors])}.")

    @property
    def by(self) -> Predictor:
        return self.predictors[0]

    @cached_property
    def terms(self) -> list[str]:
        names = [
            [own.name] if own.is_line else [f"{own.name}: {level}" for level in own.levels[1:]]
            for own in self.predictors
        ]
        return [INTERCEPT, *(name for own in names for name in own)]

    @property
    def compared(self) -> slice:
        """The terms of what is compared."""
        return slice(1, 2 if self.by.is_line else len(self.by.levels))

    @cached_property
    def sentences(self) -> Array:
        """The numbers of those that have every predictor."""
        return np.flatnonzero(np.logical_and.reduce([own.level >= 0 for own in self.predictors]))

    @cached_property
    def pattern(self) -> Array:
        """For each of the `sentences`, a number that it shares with those that have the same predictors."""
        pattern = self.by.level[self.sentences]
        for own in self.predictors[1:]:
            pattern = pd.factorize(pattern * len(own.levels) + own.level[self.sentences])[0]
        return pattern

    @property
    def row(self) -> Array:
        """The row of each of the `sentences`."""
        return self._rows.row

    @property
    def first(self) -> Array:
        """[row]: the number of a sentence that stands for it."""
        return self._rows.first

    @property
    def cell(self) -> Array:
        """[row]: its cell in the design."""
        return self._rows.cell

    @cached_property
    def size(self) -> Array:
        return np.bincount(self.row)

    @cached_property
    def position(self) -> Array:
        """[row]: that of its sentence in the coding, or -1."""
        return self.coded.positions()[self.first]

    @cached_property
    def group(self) -> Array:
        """[row]: which of the compared groups it is in. Along a line all are one."""
        level = self.by.level[self.first]
        return np.zeros_like(level) if self.by.is_line else level

    def means(self, values: Array) -> Array:
        """[row], from values for all of the study's sentences."""
        return np.bincount(self.row, values if len(values) == len(self.row) else values[self.sentences]) / self.size

    @cached_property
    def design(self) -> Design:
        sentence = self.first[first_seen(self.cell)[1]]
        group = self._jackknife_group[sentence]
        levels = [own.level[sentence] for own in self.predictors]
        if self._is_means:
            return Design(levels[0][:, None], np.ones((len(sentence), 1)), group, len(self.terms), 1)
        columns = [np.zeros(len(sentence), int)]
        values = [np.ones(len(sentence))]
        start = 1
        for own, level in zip(self.predictors, levels, strict=True):
            if own.numbers is None:
                columns.append(np.where(level > 0, start + level - 1, 0))
                values.append((level > 0).astype(float))
                start += len(own.levels) - 1
            else:  # standardised, or the square of a year would drown the rest in rounding
                columns.append(np.full(len(sentence), start))
                values.append((own.numbers[level] - own.numbers.mean()) / own.numbers.std())
                start += 1
        return Design(np.column_stack(columns), np.column_stack(values), group, 1, len(self.terms))

    @cached_property
    def contrasts(self) -> Array:
        """[term, block, column]: from the design's coefficients to the terms, in their own units."""
        found = np.eye(len(self.terms))
        if self._is_means:
            found[1:, 0] = -1
            return found[:, :, None]
        start = 1
        for own in self.predictors:
            if own.numbers is not None:
                found[start, start] = 1 / own.numbers.std()
                found[0, start] = -own.numbers.mean() / own.numbers.std()
            start += 1 if own.is_line else len(own.levels) - 1
        return found[:, None]

    @property
    def _is_means(self) -> bool:
        return len(self.predictors) == 1 and not self.by.is_line

    @cached_property
    def _jackknife_group(self) -> Array:
        """For each of the study's sentences."""
        entries = len(self.terms) ** (1 if self._is_means else 2)
        return _dealing_order(self.coded) % int(np.clip(_MOST_ENTRIES // entries, _LEAST_GROUPS, _MOST_GROUPS))

    @cached_property
    def _rows(self) -> _Layout:
        cell = self.pattern * _MOST_GROUPS + self._jackknife_group[self.sentences]
        kind = samples.frame_kinds(self.drawn)[self.sentences]
        position = self.coded.positions()[self.sentences]
        row, first = first_seen(np.where(position >= 0, -1 - position, cell * (kind.max() + 1) + kind))
        return _Layout(row.astype(np.intp), self.sentences[first], pd.factorize(cell[first])[0])


def _dealing_order(coded: HandLabels) -> Array:
    """For each sentence, its document's place in a random order. Coded ones come first, so few share a group."""

    def make() -> Array:
        document = coded.study.document
        order = np.random.default_rng(0).permutation(document.max() + 1)
        is_coded = np.bincount(document[coded.sentences], minlength=len(order))[order] > 0
        place = np.empty(len(order), np.int32)
        place[np.append(order[is_coded], order[~is_coded])] = np.arange(len(order))
        return place[document]

    return memory.recall((_dealing_order, coded), make, coded.study)
