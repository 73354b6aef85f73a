"""What speaks for the sentences that nobody has coded: a machine, and the random draws that correct it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from codecurve import memory
from codecurve.analyses import hand_values
from codecurve.analyses.base import Trained, option
from codecurve.arrays import MISSING, Array
from codecurve.coding import samples
from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import SCALE, Arrays, Fit
from codecurve.stats.corrected import Draw
from codecurve.stats.hand_values import HandValues
from codecurve.study import origins
from codecurve.study.labels import Coding, machine_labels
from codecurve.study.model import Study
from codecurve.study.terms import MACHINE


class Expecting(Protocol):
    def expected(self, code: int, hand: HandValues) -> Array:
        """A probability per sentence of the study, out of fold where it is hand-coded. NaN where it is silent."""


@dataclass(frozen=True, eq=False)
class ByClassifier:
    found: Arrays
    sample: Array  # the numbers of the sentences that it was trained on
    sentences: int

    def expected(self, code: int, hand: HandValues) -> Array:
        return self._spread(self.found["rest_expected"][:, code] / SCALE, self.found["probability"][:, code])

    def says_yes(self, code: int) -> Array:
        return self._spread(self.found["rest_decisions"][:, code], self.found["decisions"][:, code])

    def _spread(self, on_the_rest: Array, out_of_fold: Array) -> Array:
        values = np.full(self.sentences, np.nan)
        values[self.found["rest"]] = on_the_rest
        values[self.sample] = out_of_fold
        return values


@dataclass(frozen=True, eq=False)
class ByLabels:
    """An imported machine. Each of its labels counts as the rate at which that label was a yes by hand."""

    labels: Array
    coded: Coding

    def expected(self, code: int, hand: HandValues) -> Array:
        own, weights = self.labels[self.coded.sentences, code], self.coded.typical * self.coded.tilt
        rates = [smoothed_mean(hand.value, weights * (own == label)) for label in (0, 1, MISSING)]
        return np.array(rates)[self.labels[:, code]]

    def says_yes(self, code: int) -> Array:
        return np.where(self.labels[:, code] == MISSING, np.nan, self.labels[:, code])


Machine = ByClassifier | ByLabels


@dataclass(frozen=True, kw_only=True)
class Correcting(Trained):
    """An analysis that speaks for uncoded sentences too."""

    sample: str = option(
        "",
        "For coding that came in no batch: it was drawn at random from all that the study holds. Or claim no sample.",
        choices=("", "random", "other"),
    )
    machine: str = option("", "Correct this imported machine coder's labels, in place of the classifier's.")

    def answer(self, study: Study) -> Study:
        return origins.declare(study, origins.marked_random(study)) if self.sample == "random" else study

    def drawn(self, study: Study) -> Study:
        """The study with the sample that these settings declare."""
        if self.sample != "random":
            return study
        # In a list, which the cache does not weigh: it shares its tables with the study, and would crowd that out.
        return memory.recall((Correcting, study), lambda: [origins.declare(study, origins.to_declare(study))], study)[0]

    def has_sample(self, study: Study) -> bool:
        return self.sample != "other" and samples.has_sample(self.coding(self.drawn(study)))

    def draws(self, study: Study, rows: Array | None = None) -> Iterator[list[Draw]]:
        """For each code, the draws that have a sample of it: over these sentences, or all."""
        for draws in samples.draws(self.coding(self.drawn(study)), rows):
            yield [] if self.sample == "other" else draws

    def autocoding(self, study: Study) -> AutocodeExperiment:
        return AutocodeExperiment(**self.training(study))

    def predictions(self, coded: Coding, fit: Fit) -> Machine:
        study = coded.study
        if not self.machine:
            experiment = self.autocoding(study)
            sample = experiment.sample(coded).numbers  # says at once what is missing
            return ByClassifier(fit(experiment, coded), sample, len(study.ids))
        if self.machine not in (machines := study.coders_of_kind(MACHINE)):
            there = ", ".join(machines) or "none"
            raise CodecurveError(f'There is no machine coder "{self.machine}". This study has: {there}.')
        labels = memory.recall((ByLabels, study, self.machine), lambda: machine_labels(study, self.machine), study)
        return ByLabels(labels, coded)

    def predictions_if_any(self, coded: Coding, fit: Fit) -> Machine | None:
        """None where there is too little text to train a classifier."""
        try:
            if not self.machine:
                self.autocoding(coded.study).sample(coded)
        except NotEnoughData:
            return None
        return self.predictions(coded, fit)

    def machine_method(self, study: Study) -> str:
        if self.machine:
            return f"Predictions were the labels of {self.machine}, each replaced by its rate of being a yes by hand."
        return f"Probabilities were cross-fitted over folds of documents. {self.learner_method(study)}"


def per_code(coded: Coding, machine: Expecting | None) -> Iterator[tuple[HandValues, Array]]:
    """Each code's hand values, and a probability for every sentence of the study."""
    for code, hand in enumerate(hand_values.per_code([coded])):
        # Where the machine is silent, any constant keeps an estimate unbiased.
        level = smoothed_mean(hand.value, coded.tilt)
        expected = machine.expected(code, hand) if machine else np.full(len(coded.study.ids), level)
        expected[np.isnan(expected)] = level
        yield hand, expected


def rows_in(coded: Coding) -> Array:
    """For each sentence of the study, its position in the coding, or -1."""
    row = np.full(len(coded.study.ids), -1)
    row[coded.sentences] = np.arange(len(coded))
    return row


def smoothed_mean(values: Array, weights: Array) -> float:
    """Half a yes and half a no more keep it from 0 and 1, which no sample can prove."""
    return min(float((np.nansum(weights * values) + 0.5) / (weights @ ~np.isnan(values) + 1)), 1.0)
