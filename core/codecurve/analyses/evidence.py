"""What speaks for the sentences that nobody has coded: a machine, and the random draws that correct it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from codecurve.analyses import hand_values
from codecurve.analyses.base import Trained, option
from codecurve.analyses.machine_labels import ByLabels, Groups, Labelled
from codecurve.basics import memory
from codecurve.basics.arrays import Array, smoothed_mean
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import samples
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import SCALE, Arrays, Fit
from codecurve.stats.corrected import Draw
from codecurve.stats.hand_values import HandValues
from codecurve.study import origins
from codecurve.study.labels import HandLabels
from codecurve.study.terms import MACHINE
from codecurve.study.view import Study

NO_MACHINE = "none"


class Expecting(Protocol):
    def expected(self, code: int, hand: HandValues) -> Array:
        """A probability per sentence of the study, out of fold where it is hand-coded. NaN where it is silent."""


@dataclass(frozen=True, eq=False)
class ByClassifier:
    found: Arrays
    sample: Array  # the numbers of the sentences that it was trained on
    coded: HandLabels
    features: Labelled | None = None

    def expected(self, code: int, hand: HandValues) -> Array:
        expected = self._spread(self.found["rest_expected"][:, code] / SCALE, self.found["probability"][:, code])
        if self.features:
            expected = self.features.as_if_unquoted(expected, hand)
            expected[self.features.is_aside(code)] = np.nan
        return expected

    def within(self, groups: Groups) -> "ByClassifier":
        return replace(self, features=self.features.within(groups)) if self.features else self

    def says_yes(self, code: int) -> Array:
        return self._spread(self.found["rest_decisions"][:, code], self.found["decisions"][:, code])

    @property
    def notes(self) -> list[str]:
        return self.features.group_notes("the classifier") if self.features else []

    def _spread(self, on_the_rest: Array, out_of_fold: Array) -> Array:
        values = np.full(len(self.coded.study.ids), np.nan)
        values[self.found["rest"]] = on_the_rest
        values[self.sample] = out_of_fold
        return values


Machine = ByClassifier | ByLabels


@dataclass(frozen=True, kw_only=True)
class Correcting(Trained):
    """An analysis that speaks for uncoded sentences too."""

    sample: str = option(
        "",
        "For coding that came in no batch: it was drawn at random from all that the study holds. Or claim no sample.",
        choices=("", "random", "other"),
    )
    machine: str = option("", "Correct this machine coder's labels in place of the classifier's, or use none.")

    def answer(self, study: Study) -> Study:
        return origins.declare(study, origins.marked_random(study)) if self.sample == "random" else study

    def drawn(self, study: Study) -> Study:
        """The study with the sample that these settings declare."""
        if self.sample != "random":
            return study
        # In a list, which the cache does not weigh: it shares its tables with the study, and would crowd that out.
        return memory.recall((Correcting, study), lambda: [origins.declare(study, origins.to_declare(study))], study)[0]

    def has_sample(self, study: Study) -> bool:
        return self.sample != "other" and samples.has_sample(self.hand_labels(self.drawn(study)))

    def draws(self, study: Study, rows: Array | None = None) -> Iterator[list[Draw]]:
        """For each code, the draws that have a sample of it: over these sentences, or all."""
        for draws in samples.draws(self.hand_labels(self.drawn(study)), rows):
            yield [] if self.sample == "other" else draws

    def autocoding(self, study: Study) -> AutocodeExperiment:
        return AutocodeExperiment(**self.training(study))

    def has_no_machine(self, study: Study) -> bool:
        return self.machine == NO_MACHINE and NO_MACHINE not in study.coders_of_kind(MACHINE)

    def goes_without_a_machine(self, coded: HandLabels) -> bool:
        """None is wanted, or the machine coder has yet to read enough to be used."""
        if self.has_no_machine(coded.study):
            return True
        return bool(self.machine) and ByLabels.of(coded, self.machine, self.seed).is_silent

    def predictions(self, coded: HandLabels, fit: Fit) -> Machine | None:
        """None if no machine is wanted."""
        study = coded.study
        if self.has_no_machine(study):
            return None
        if self.machine:
            return ByLabels.of(coded, self.machine, self.seed)
        experiment = self.autocoding(study)
        sample = experiment.sample(coded).numbers  # says at once what is missing
        experiment.require_the_rest_read(coded)
        features = Labelled.as_read(coded, self.features) if self.features else None
        return ByClassifier(fit(experiment, coded), sample, coded, features)

    def predictions_if_any(self, coded: HandLabels, fit: Fit, groups: Groups | None = None) -> Machine | None:
        """None too where there is too little text to train a classifier. It is for figures within any `groups`."""
        try:
            if not self.machine:
                self.autocoding(coded.study).sample(coded)
        except NotEnoughData:
            return None
        machine = self.predictions(coded, fit)
        return machine.within(groups) if machine and groups else machine

    def machine_method(self, study: Study) -> str:
        if self.machine:
            return (
                f"Predictions were the labels of {self.machine}, calibrated on the hand coding over folds of documents "
                "and within any groups, and shrunk to a constant where they did not clearly help."
            )
        return f"Probabilities were cross-fitted over folds of documents. {self.learner_method(study)}"


def is_of_use(machine: Machine | None) -> bool:
    """Not one that has yet to read the uncoded sentences."""
    return not machine.is_silent if isinstance(machine, ByLabels) else machine is not None


def per_code(coded: HandLabels, machine: Expecting | None) -> Iterator[tuple[HandValues, Array]]:
    """Each code's hand values, and a probability for every sentence of the study."""
    for code, hand in enumerate(hand_values.per_code([coded])):
        yield hand, expected_by(machine, coded, code, hand)


def expected_by(machine: Expecting | None, coded: HandLabels, code: int, hand: HandValues) -> Array:
    # Where the machine is silent, any constant keeps an estimate unbiased.
    level = smoothed_mean(hand.value, coded.tilt)
    expected = machine.expected(code, hand) if machine else np.full(len(coded.study.ids), level)
    expected[np.isnan(expected)] = level
    return expected
