"""A machine coder's labels as evidence on uncoded sentences: where they can be used, and what each one is worth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from codecurve.basics.arrays import MISSING, Array, defined_mean, smoothed_mean
from codecurve.coding.reach import Reach, reach
from codecurve.conventions.wording import listed
from codecurve.experiments.base import deal_folds
from codecurve.stats import label_rates
from codecurve.stats.hand_values import HandValues
from codecurve.study.batches import batches
from codecurve.study.labels import HandLabels
from codecurve.study.terms import SENTENCES

Groups = tuple[Array, list[str]]  # the group of each of the study's sentences, and the groups' names
_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Labelled:
    """A machine coder's labels, and the groups in which a sample says nothing of how it does on the rest."""

    coded: HandLabels
    reach: Reach
    labels: Array  # [sentence of the study, code]
    group: Array
    names: list[str]

    @classmethod
    def as_read(cls, coded: HandLabels, name: str) -> "Labelled":
        found = reach(coded.study, name)
        return cls(coded, found, found.labels, np.zeros(len(found.labels), np.intp), [""])

    def within(self, groups: Groups) -> "Labelled":
        return replace(self, group=groups[0], names=groups[1])

    @cached_property
    def uneven(self) -> Array:
        """[group, code]"""
        return self.reach.is_uneven(self.coded, self.labels, self.group)

    def is_aside(self, code: int) -> Array:
        return self.uneven[self.group, code]

    def as_if_unquoted(self, expected: Array, hand: HandValues) -> Array:
        """A sentence that the prompt quotes gets the mean of the others with its hand label.

        Examples are mostly yeses. Left as unread, they would make the machine seem to miss more than it does.
        """
        sentences = self.coded.sentences
        is_quoted = np.isin(sentences, self.reach.quoted)
        for alike in hand.value >= 0.5, hand.value < 0.5:
            expected[sentences[alike & is_quoted]] = defined_mean(expected[sentences[alike & ~is_quoted]])
        return expected

    def group_notes(self, user: str) -> list[str]:
        aside = [self.names[group] for group in np.flatnonzero(self.uneven.any(1))]
        if len(self.names) < 2 or not aside:
            return []
        return [
            f"In {listed(aside, 8)}, {self.reach.name} has read the hand-coded and the uncoded sentences unequally, so "
            f"{user} is not used there."
        ]


@dataclass(frozen=True, eq=False)
class ByLabels:
    """A machine coder by itself. Its labels are calibrated on the hand coding, out of fold."""

    read: Labelled
    seed: int

    @classmethod
    def of(cls, coded: HandLabels, name: str, seed: int) -> "ByLabels":
        read = Labelled.as_read(coded, name)
        labels = read.reach.up_to_its_stop()
        labels[:, read.reach.is_uneven(coded, labels)[0]] = MISSING
        return cls(replace(read, labels=labels), seed)

    def within(self, groups: Groups) -> "ByLabels":
        """For a figure per group. A machine may be good in one, and worthless in another."""
        return replace(self, read=self.read.within(groups))

    @cached_property
    def is_silent(self) -> bool:
        return bool((self.read.labels == MISSING).all())

    @property
    def notes(self) -> list[str]:
        found = self.read.reach
        if self.is_silent:
            return [f"{found.described()} Its labels are not used until it has read both kinds as fully."]
        notes = [f"{found.described()} It adds nothing on the others."] if found.unread else []
        dropped = (self.read.labels == MISSING).all(0) & ~self.read.coded.selective
        if codes := [code for code, is_dropped in zip(self.read.coded.codes, dropped, strict=True) if is_dropped]:
            notes.append(f"{found.name} is not used for {listed(codes, 8)}, which it has not read throughout.")
        return notes + self.read.group_notes("it")

    def expected(self, code: int, hand: HandValues) -> Array:
        coded, group = self.read.coded, self.read.group
        labels = np.where(self.read.is_aside(code), MISSING, self.read.labels[:, code])
        corpus = label_rates.MachineLabelled(labels, coded.study.document, group, self._fold)
        weights = coded.typical * coded.tilt
        rows = (labels[coded.sentences] != MISSING) & (weights > 0) & ~np.isnan(hand.value)
        checked = label_rates.Checked(coded.sentences, hand.value, weights, self._is_lone).take(rows)
        expected = label_rates.chances(corpus, checked, smoothed_mean(hand.value, coded.tilt))
        return self.read.as_if_unquoted(expected, hand)

    def says_yes(self, code: int) -> Array:
        labels = self.read.labels[:, code]
        return np.where(labels == MISSING, np.nan, labels)

    @cached_property
    def _fold(self) -> Array:
        """For each of the study's sentences, the fold that holds out its document, or -1 if none of that is coded."""
        coded = self.read.coded
        document = self.read.coded.study.document
        fold = np.full(document.max() + 1, -1)
        fold[document[coded.sentences]] = deal_folds(coded.documents, _FOLDS, self.seed)[coded.document]
        return fold[document]

    @cached_property
    def _is_lone(self) -> Array:
        """Whether each hand-coded sentence was drawn by itself."""
        coded = self.read.coded
        is_lone = np.zeros(len(coded.study.ids), bool)
        for batch in batches(coded.study):
            if batch.is_sample:
                is_lone[batch.sentences] = batch.unit == SENTENCES
        return is_lone[coded.sentences]
