"""Each code's corrected values over the rows of a model, and their regression."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from codecurve.analyses.evidence import Machine, per_code
from codecurve.analyses.regression_model import RegressionModel
from codecurve.basics.arrays import Array, ratio, smoothed_mean
from codecurve.coding import samples
from codecurve.stats import regression
from codecurve.stats.corrected import Draw, Expansion, expansion, stand_in
from codecurve.stats.hand_values import HandValues
from codecurve.study import origins
from codecurve.study.labels import HandLabels

# What a code's figures rest on.
COUNTED, SAMPLED, NO_SAMPLE, UNREAD = "hand coding", "random sample", "no random sample", "not read throughout"
# Coders skip a row now and then. With a sample to fall back on, fewer may be missing.
_NEARLY_ALL, _NEARLY_ALL_OR_SAMPLE = 0.9, 0.98


@dataclass(frozen=True, eq=False)
class CodeOutcome:
    model: RegressionModel
    hand: HandValues
    expected: Array  # [sentence of the study]: the machine's probability
    by_hand: Array  # [row]; NaN where it was not read
    parts: Expansion
    basis: str

    @cached_property
    def sentences(self) -> Array:
        """[row]: how many have a corrected value."""
        return np.where(self.parts.known + self.parts.open > 0, self.model.size, 0)

    @cached_property
    def totals(self) -> regression.Totals:
        parts = self.parts
        size = self.model.size
        cell = self.model.cell
        label = np.nan_to_num(self.by_hand)
        by_hand = parts.known + parts.weight
        rows = {
            "sentences": self.sentences,
            "unshifted": parts.known * label + parts.open * size * self._chance,
            "open": parts.open * size,
            "weight": parts.weight,
            "error": parts.weight * (label - self._chance),
            "hand": by_hand,
            "hand_squared": by_hand**2,
            "noise": self._noise(label, by_hand),
        }
        return regression.Totals(**{name: np.bincount(cell, values) for name, values in rows.items()})

    def fit(self, logistic: bool = False) -> regression.Fitted:
        """Every term of the model."""
        design = self.model.design
        found = regression.fit(design, self.totals, self.model.contrasts, logistic)
        if self.basis == NO_SAMPLE:
            return replace(found, variance=np.full_like(found.variance, np.nan))
        # While a part is not adjudicated, the hand values rest on rates that are themselves unsure.
        rows = np.flatnonzero(~np.isnan(self.by_hand))
        weight = (self.parts.known + self.parts.weight)[rows]
        cell = self.model.cell[rows]
        moves = [
            np.tensordot(found.influence, design.sums(np.bincount(cell, weight * slope, len(design.group))).sum(0))
            for slope in self.hand.slope[self.model.position[rows]].T
        ]
        if not moves:
            return found
        from_rates = np.einsum("ik,ij,jk->k", np.array(moves), self.hand.covariance, np.array(moves))
        return replace(found, variance=found.variance + from_rates)

    def group_means(self) -> Array:
        """[group]: the mean corrected value, with the machine moved in each group alone."""
        parts = self.parts
        group = self.model.group
        label = np.nan_to_num(self.by_hand)
        values = (
            parts.known * label + parts.open * self.model.size * self._chance + parts.weight * (label - self._chance)
        )
        groups = len(self.model.by.levels)
        return ratio(np.bincount(group, values, groups), np.bincount(group, self.sentences, groups))

    def values(self) -> Array:
        """That of each of the model's sentences, as shifted for its predictors. NaN where it has none."""
        model = self.model
        parts = self.parts
        label = np.nan_to_num(self.by_hand)
        shift = model.design.predict(regression.shifts(model.design, self.totals)[0])[model.cell]
        by_row = parts.known * label + parts.open * shift + parts.weight * (label - self._chance - shift)
        by_row[self.sentences == 0] = np.nan
        return by_row[model.row] + parts.open[model.row] * self.expected[model.sentences]

    @cached_property
    def _chance(self) -> Array:
        return self.model.means(self.expected) if self.parts.open.any() else np.zeros(len(self.by_hand))

    def _noise(self, label: Array, by_hand: Array) -> Array:
        """[row]: the variance of independent sentences, their own and that of sampling, over p(1 - p)."""
        parts = self.parts
        level = smoothed_mean(label, by_hand / max(by_hand.max(), 1))
        # The mean of two coders who differ varies less than a label does.
        own = 1 - by_hand @ (label * (1 - label)) / max(by_hand.sum(), 1) / (level * (1 - level) + 1e-12)
        if not parts.weight.any():
            return self.sentences * np.clip(own, 0.25, 1)
        doubt = self._chance * (1 - self._chance)
        sampling = parts.weight**2 * parts.unsampled
        # What the machine leaves unexplained is taken from the whole frame, since a sample may hold little of it.
        mean = self.expected.mean()
        unexplained = 1 - self.expected.var() / (mean * (1 - mean) + 1e-12)
        # A weighted draw gives its heavy weights to the sentences that the machine is sure of.
        favour = ratio(doubt @ sampling * parts.weight.sum(), doubt @ parts.weight * sampling.sum())
        return (self.sentences + sampling * unexplained * np.nan_to_num(favour)) * np.clip(own, 0.25, 1)


def is_counted(coded: HandLabels, has_sample: bool) -> bool:
    """Whether so little is uncoded that the hand coding is compared as it is, with no machine."""
    least = _NEARLY_ALL_OR_SAMPLE if has_sample else _NEARLY_ALL
    sentences = len(coded.study.ids)
    if len(coded) >= _NEARLY_ALL_OR_SAMPLE * sentences:
        return True
    # The rest may be coded too, in rounds or by coders that this analysis leaves out.
    return bool(coded.plain.all()) and origins.hand_coded(coded.study).sum() >= least * sentences


def outcomes(
    model: RegressionModel, machine: Machine | None, draws: Iterator[list[Draw]] | None, is_sample: bool
) -> Iterator[CodeOutcome]:
    """For each code in turn. `draws` are over the model's rows; with none, the hand coding is counted."""
    coded, position = model.coded, model.position
    stands_for = np.where(position >= 0, coded.stands_for[position], 0)
    for code, (hand, expected) in enumerate(per_code(coded, machine)):
        by_hand = np.where(position >= 0, hand.value[position], np.nan)
        read = ~np.isnan(by_hand)
        own = next(draws) if draws else []
        if draws is not None and coded.of_documents[code]:  # no machine codes it, so its sample is compared as it is
            read &= samples.chances(model.drawn)[0][model.first] & is_sample
        if not read.any() or (coded.selective[code] and not coded.of_documents[code]):
            parts = Expansion.counting(np.zeros_like(read))
            basis = UNREAD
        elif draws is None or coded.of_documents[code]:
            parts = Expansion.counting(read)
            basis = COUNTED
        else:
            parts = expansion(own, read, model.group, model.size)
            basis = SAMPLED
            if not own and not (parts.known > 0).all():
                parts = expansion([stand_in(read * stands_for)], read, model.group, model.size)
                basis = NO_SAMPLE
        yield CodeOutcome(model, hand, expected, by_hand, parts, basis)
