"""What has each batch taught the classifier, and does choosing sentences still pay?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses.base import MACRO, WORTHWHILE_GAIN, Result, Trained
from codecurve.analyses.curve import long_table
from codecurve.basics.arrays import Array, defined_mean, ratio, sum_by
from codecurve.conventions.wording import change, count
from codecurve.experiments.base import Fit
from codecurve.experiments.gains import GainsExperiment
from codecurve.study.batches import numbered
from codecurve.study.labels import HandLabels
from codecurve.study.terms import CHOSEN
from codecurve.study.view import Study

# One batch's gain is mostly noise. A verdict waits until the coding has grown by this much.
_LEAST_GROWTH = 1.5
_METHOD = (
    "The classifier was trained again as it stood after each batch, and each version was scored on the same "
    "sentences: the hand-coded ones out of fold, and uncoded ones against the latest version's probabilities. A gain "
    "is the difference in macro-F1 between two versions. It is an estimate for planning, and no F1 to publish. "
    "Choosing has stopped paying when the latest chosen batches that grew the coding by half gained under "
    f"{WORTHWHILE_GAIN:g} per doubling. "
)


@dataclass(frozen=True, kw_only=True)
class Gains(Trained):
    """What each batch added to the classifier's F1 since choosing began, and whether to go on choosing."""

    command = "gains"

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        experiment = GainsExperiment(**self.training(study))
        numbers, step = experiment.steps(coded)
        experiment.sample(coded)  # say at once what is missing
        f1 = fit(experiment, coded)["f1"]
        f1 = np.column_stack([f1, defined_mean(f1)])
        sentences = np.bincount(step)
        found = sum_by(step, coded.for_testing(self.seed) == 1, len(sentences)).astype(int)
        table = pd.DataFrame(
            {
                "batch": numbers,
                "chosen": [numbered(study, number).chosen for number in numbers],
                "sentences": sentences[1:],
                "f1_gain": np.diff(f1[:, -1]),
                "codes_found": found[1:].sum(1),
                "coded_in_all": sentences.cumsum()[1:],
            }
        )
        per_code = long_table(
            [*coded.codes, MACRO],
            "batch",
            np.array(numbers),
            f1_gain=np.diff(f1, axis=0),
            codes_found=np.column_stack([found, found.sum(1)])[1:],
        )
        run = _latest_run(table["chosen"].isin(CHOSEN).to_numpy())
        f1 = f1[run]
        sizes = sentences.cumsum()[run]
        lately = pd.DataFrame({"code": [*coded.codes, MACRO], "gain_per_doubling": _per_doubling(f1, sizes)})
        return self.result(
            coded,
            headline=_headline(f1[:, -1], sizes),
            table=table,
            tables={"codes": per_code, "lately": lately},
            method=_METHOD + self.learner_method(study),
        )


def is_mostly_chosen(coded: HandLabels) -> bool:
    """Whether enough was chosen that what choosing gains says more than the curve of random coding does."""
    return bool(coded.typical.sum() * _LEAST_GROWTH <= len(coded))


def _latest_run(is_chosen: Array) -> slice:
    """The steps from just before the last unbroken run of chosen batches to its end. Random ones earn it no credit."""
    last = np.flatnonzero(is_chosen).max()
    return slice(np.flatnonzero(~is_chosen[:last]).max(initial=-1) + 1, last + 2)


def _lately(sizes: Array) -> int:
    """The last step since which the coding has grown enough for a verdict, or else the first."""
    return int(np.flatnonzero(sizes * _LEAST_GROWTH <= sizes[-1]).max(initial=0))


def _per_doubling(f1: Array, sizes: Array) -> Array:
    """From F1 [step, ...] and the number of coded sentences, before choosing and after each batch. NaN if too early."""
    start = _lately(sizes)
    growth = ratio(sizes[-1], sizes[start])
    return (f1[-1] - f1[start]) / np.log2(growth if growth >= _LEAST_GROWTH else np.nan)


def _headline(macro: Array, sizes: Array) -> str:
    if np.isnan(macro[-1]):
        return "No code has been found yet, so there is no gain to measure."
    start = _lately(sizes)
    pace = _per_doubling(macro, sizes)
    gain = change(macro[-1] - macro[start], 2)
    added = f"the last {count(sizes[-1] - sizes[start], 'sentence')} moved the mean F1 by about {gain}."
    if np.isnan(pace):
        return f"It is too early to say whether choosing pays: {added}"
    return f"Choosing {'still pays' if pace >= WORTHWHILE_GAIN else 'has stopped paying'}: {added}"
