"""What a machine is judged against: the humans' readings of each code and variable, lined up with its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from codecurve.analyses.ratings import among, category_given
from codecurve.basics.arrays import MISSING, Array, digest
from codecurve.coding import samples
from codecurve.stats.judging import Panel
from codecurve.study import stages
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels
from codecurve.study.machines import examples, failures, unprompted_labels
from codecurve.study.terms import ORDERED


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    labels: Array  # [hand-coded sentence, code]: missing where it did not read one, and no outside a code's parent
    failed: Array  # [hand-coded sentence]: it gave no readable answer
    waiting: Array  # it has yet to be given the sentence

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.labels, self.failed, self.waiting)


@dataclass(frozen=True, eq=False)
class Trial:
    """One machine on one code, or on a whole variable. Sentences are those of the coding."""

    name: str  # as in a table of agreement
    columns: Array  # its codes
    is_whole_variable: bool
    panel: Panel
    said: Array  # [sentence]: the machine's category, or MISSING
    has_pairs: bool  # if not, the panel holds the hand labels, as one reader's


def coder_as_machine(coded: HandLabels, name: str) -> Candidate:
    study = coded.study
    labels = unprompted_labels(coded.study, name)[coded.sentences]
    is_blank = (labels == MISSING).all(1) & ~np.isin(coded.sentences, examples(study, name))
    failed = is_blank & np.isin(coded.sentences, failures(study, name))
    return Candidate(name, labels, failed, is_blank & ~failed)


def classifier_as_machine(name: str, coded: HandLabels, rows: Array, decisions: Array) -> Candidate:
    """From its out-of-fold `decisions` on those `rows` of the coding that have text."""
    labels = np.full(coded.yes.shape, MISSING, np.int8)
    labels[rows] = np.where(coded.of_documents, MISSING, decisions)
    return Candidate(name, labels, failed=np.zeros(len(coded), bool), waiting=np.zeros(len(coded), bool))


def on_common_ground(machines: list[Candidate]) -> list[Candidate]:
    """Each with its labels only where all the others that read the code have one too."""
    reads = [machine.labels != MISSING for machine in machines]
    common = np.all([own | ~own.any(0) for own in reads], 0)
    return [replace(machine, labels=np.where(common, machine.labels, np.int8(MISSING))) for machine in machines]


def trials(coded: HandLabels, machine: Candidate, seed: int) -> Iterator[Trial]:
    """Each code, and then each exactly-one variable. The machine meets pairs of humans wherever it can."""
    theirs = stages.within_parents(machine.labels, coded.parents)
    readings = among(coded.latest, samples.for_reliability(coded))
    weights = samples.reliability_weights(coded)
    by_hand = None
    for name, columns, is_whole in _asked(coded):
        shape = (len(columns), coded.study.codebook["kind"].iat[columns[0]] == ORDERED) if is_whole else (2, False)
        said = _given(theirs, columns, is_whole)
        given = _given(readings.labels, columns, is_whole)
        is_shared = np.bincount(readings.sentence[given >= 0], minlength=len(coded)) >= 2
        rows = np.flatnonzero((given >= 0) & is_shared[readings.sentence])
        panel = Panel(readings.sentence[rows], readings.coder[rows], given[rows], weights, *shape)
        has_pairs = bool(panel.judges(said).any())
        if not has_pairs:
            labels, stands_for = by_hand = by_hand or _hand_labels(coded, seed)
            given = _given(labels, columns, is_whole)
            rows = np.flatnonzero((given >= 0) & (stands_for > 0))
            panel = Panel(rows, np.zeros_like(rows), given[rows], stands_for, *shape)
        yield Trial(name, columns, is_whole, panel, said, has_pairs)


def _asked(coded: HandLabels) -> Iterator[tuple[str, Array, bool]]:
    for column, code in enumerate(coded.codes):
        yield code, np.array([column]), False
    for variable, columns in exclusive_variables(coded.study).items():
        yield f"({variable})", columns, True


def _given(labels: Array, columns: Array, is_whole_variable: bool) -> Array:
    return category_given(labels[:, columns]) if is_whole_variable else labels[:, columns[0]]


def _hand_labels(coded: HandLabels, seed: int) -> tuple[Array, Array]:
    return stages.within_parents(coded.reference(seed), coded.parents), samples.weights(coded)
