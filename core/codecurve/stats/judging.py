"""A machine against each human, beside one human against another, on the same sentences."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from codecurve.basics.arrays import Array, ratio, sum_by
from codecurve.stats.intervals import Clusters, t_quantile

TOLERANCE = 0.1  # how far a machine's kappa may lie under the humans', and still match it
# A jackknife knows only the errors that it has seen. Without these, a lucky machine would match on a rare code.
_UNSEEN_ERRORS = 3
# Errors gather in a few documents, which a small sample tends to lack. This is about Johnson's (1978) correction to t
# for a skewness of 2, times the root of the number of documents.
_SKEW_ALLOWANCE = 3
_CHANCE_OF_A_VERDICT = 0.8


@dataclass(frozen=True, eq=False)
class Panel:
    """What the humans said about one code or variable: a row per reading, for sentences numbered from 0."""

    sentence: Array
    coder: Array
    given: Array  # a category
    weight: Array  # [sentence]
    categories: int = 2
    is_ordered: bool = False

    @cached_property
    def counts(self) -> Array:
        """[sentence, category]: how many gave it."""
        counts = np.zeros((len(self.weight), self.categories), np.int16)  # a variable may have hundreds of categories
        np.add.at(counts.reshape(-1), self.sentence * self.categories + self.given, np.int16(1))
        return counts

    @cached_property
    def readers(self) -> Array:
        """[sentence]: how many read it."""
        return np.bincount(self.sentence, minlength=len(self.weight))

    @cached_property
    def distance(self) -> Array:
        """[category, category]: what a disagreement weighs. On a scale, that is the square of its steps."""
        steps = np.arange(self.categories)
        return (steps[:, None] - steps) ** 2 if self.is_ordered else 1 - np.eye(self.categories, dtype=int)

    @cached_property
    def apart(self) -> Array:
        """[sentence, category]: the distances from that category to all of the sentence's readings, added up."""
        if self.is_ordered:
            return self.counts @ self.distance
        return self.readers.astype(np.int16)[:, None] - self.counts

    def judges(self, said: Array) -> Array:
        """[sentence]: both a human and the machine, which `said` a category or else a negative number, read it."""
        return (said >= 0) & (self.readers > 0)


@dataclass(frozen=True)
class Kappas:
    """A value per group of sentences. Undefined ones are NaN."""

    sentences: Array
    documents: Array
    machine: Array
    machine_error: Array  # a standard error
    human: Array  # meaningless unless every sentence has two readers
    difference_error: Array


class ErrorsByGroup(NamedTuple):
    """How often a machine errs in each group of sentences."""

    rate: Array
    elsewhere: Array  # the rate in all other groups
    p_value: Array  # one-sided, for the first being higher


def kappas(panel: Panel, said: Array, clusters: Clusters) -> Kappas:
    """The machine's kappa and the humans', on the same sentences.

    Over every ordered pair (a, b) of a sentence's readers, (a, b) is pooled into one table and (machine, b) into
        another.
    A lone reader is b once.

    said: [sentence]: the machine's category, or a negative number.
    Returns: Arrays [group], for the groups of `clusters`, with errors from the jackknife over them.
    """
    judged = panel.judges(said)
    categories = panel.categories
    rows = judged[panel.sentence]
    sentence = panel.sentence[rows]
    given = panel.given[rows]
    pairs = ((panel.readers - 1).clip(1) * panel.weight * judged)[sentence]  # in which each reading is b
    cell = clusters.cell[sentence]

    def margin(category: Array) -> Array:
        return np.bincount(cell * categories + category, pairs, clusters.cells * categories).reshape(-1, categories)

    by_humans = np.bincount(cell, panel.apart[sentence, given] * panel.weight[sentence], clusters.cells)
    by_machine = np.bincount(cell, panel.distance[said[sentence], given] * pairs, clusters.cells)

    def kappas_of(sums: Array) -> Array:
        humans, machine = np.split(sums[:, 2:], 2, 1)
        total = humans.sum(1)
        to_humans = humans @ panel.distance
        # Weighted sums leave a trace of rounding where nothing is expected.
        human_chance = (humans * to_humans).sum(1).round(6)
        machine_chance = (machine * to_humans).sum(1).round(6)
        human = 1 - ratio(total * sums[:, 0], human_chance)
        own = 1 - ratio(total * sums[:, 1], machine_chance)
        return np.column_stack([own, own - human, human, ratio(total, human_chance)])

    sums = np.column_stack([by_humans, by_machine, margin(given), margin(said[sentence])])
    is_used = np.bincount(cell, minlength=clusters.cells) > 0
    values, variances, documents = clusters.jackknife(kappas_of, sums, is_used)
    machine, _, human, cost_of_a_pair = values.T
    group = clusters.group[cell]
    pairs_in_a_sentence = ratio(
        np.bincount(group, pairs**2 * panel.readers[sentence], clusters.groups),
        np.bincount(group, pairs, clusters.groups),
    )
    errors = np.sqrt(variances[:, :2] + _UNSEEN_ERRORS * (cost_of_a_pair * pairs_in_a_sentence)[:, None] ** 2)
    sentences = np.bincount(clusters.group[clusters.cell[judged]], minlength=clusters.groups)
    return Kappas(sentences, documents, machine, errors[:, 0], human, errors[:, 1])


def margins(error: Array | float, documents: Array) -> tuple[Array, Array]:
    """How far a 95% interval reaches under a kappa or a difference, and how far above it.

    error, documents: Its standard error and the documents behind it, in shapes that broadcast.
    Returns: The distance under, and the distance above.
    """
    multiplier = t_quantile(documents)
    return (multiplier + ratio(_SKEW_ALLOWANCE, np.sqrt(documents))) * error, multiplier * error


def times_as_many(difference: float, error: float, documents: int) -> float:
    """How much more must be read until a verdict on this `difference` is likely.

    Returns: The sentences in all, as a multiple of the present ones. NaN with no `error`.
    """
    if not error > 0:
        return np.nan
    times = np.geomspace(1.1, 1e4, 400)
    under, above = margins(error / np.sqrt(times), (documents * times).round())
    drift = error * np.sqrt(1 - 1 / times)  # of the difference, as sentences are added
    unclear = ndtr((under - TOLERANCE - difference) / drift) - ndtr((-above - difference) / drift)
    return float(times[np.argmax(unclear <= 1 - _CHANCE_OF_A_VERDICT)])


def times_for_a_match(error: Array) -> Array:
    """The same where the difference is still unknown: until a machine as good as the humans is likely to match.

    error: The difference's standard error at present, in any shape.
    Returns: Multiples of the present sentences, in that shape.
    """
    return ((ndtri(0.975) + ndtri(_CHANCE_OF_A_VERDICT)) * error / TOLERANCE) ** 2


def error_rate(panel: Panel, said: Array, clusters: Clusters, category: int) -> ErrorsByGroup:
    """Where most readers gave `category`, how often the machine did not.

    said: [sentence]: the machine's category, or a negative number.
    Returns: Arrays [group], for the groups of `clusters`.
    """
    counted = panel.judges(said) & (2 * panel.counts[:, category] > panel.readers)
    weight = panel.weight * counted
    sums = sum_by(clusters.cell, np.column_stack([weight * (said != category), weight, weight**2]), clusters.cells)
    rate, variance, documents = clusters.jackknife(lambda own: ratio(own[:, :1], own[:, 1:2]), sums, sums[:, 1] > 0)
    errors, size, squares = sum_by(clusters.group, sums, clusters.groups).T
    overall = ratio(errors.sum(), size.sum())
    # Of each group's number of errors. It is never less than if all groups were alike and sentences independent.
    spread = np.fmax(variance[:, 0] * size**2, overall * (1 - overall) * squares)
    rest = (size.sum() - size).round(9)
    elsewhere = ratio(errors.sum() - errors, rest)
    error = np.sqrt(ratio(spread, size**2) + ratio((spread.sum() - spread).clip(0), rest**2))
    freedom = np.minimum(documents, documents.sum() - documents) - 1.0
    p_value = stdtr(np.where(freedom > 0, freedom, np.nan), ratio(elsewhere - rate[:, 0], error))
    return ErrorsByGroup(rate[:, 0], elsewhere, p_value)
