"""The further tables on a machine: the alternative annotator test, its errors by group, and where it stands alone."""

import numpy as np
import pandas as pd

from codecurve.analyses.fitness import against_humans, kept
from codecurve.analyses.groups import grouped
from codecurve.analyses.panels import Candidate, Trial, trials
from codecurve.basics.arrays import Array
from codecurve.stats import alt_test as test
from codecurve.stats.intervals import Clusters
from codecurve.stats.judging import error_rate
from codecurve.stats.regression import holm
from codecurve.study.labels import HandLabels
from codecurve.study.training import training

MISSES, FALSE_ALARMS = "misses", "false alarms"
# Each kind of error: the column of its rate, and what the humans said.
ERRORS = {MISSES: ("missed", 1), FALSE_ALARMS: ("false_alarms", 0)}
_LEVEL = 0.05
_MOST_CONSTANTS = 5  # of a variable's categories, the commonest are tried


def _contests(coded: HandLabels, machine: Candidate, seed: int) -> pd.DataFrame:
    """A row per code and variable that two humans read: the machine's `contests`, and those of constant answers."""
    rows = []
    for trial in trials(coded, machine, seed):
        if trial.has_pairs:
            panel = trial.panel
            read = trial.said >= 0
            commonest = np.argsort(-np.bincount(panel.given))[:_MOST_CONSTANTS]
            constants = [test.contests(panel, np.full(len(read), category), read) for category in commonest]
            rows.append((trial.name, test.contests(panel, trial.said, read), constants))
    return pd.DataFrame(rows, columns=["code", "contests", "constants"])


def alt_test(coded: HandLabels, machine: Candidate, seed: int, epsilon: float) -> pd.DataFrame:
    """Where no human has enough sentences, the figures are missing and nothing passes."""
    found = kept(_contests, coded, machine, seed)
    rates = np.array([own.winning_rate(epsilon) for own in found["contests"]])
    constant_passes = [any(own.winning_rate(epsilon) >= test.PASSING_RATE for own in row) for row in found["constants"]]
    return pd.DataFrame(
        {
            "code": found["code"].astype("str"),
            "winning_rate": rates,
            "advantage_probability": np.array([own.advantage_probability for own in found["contests"]]),
            "passed": rates >= test.PASSING_RATE,
            "uninformative": np.array(constant_passes, bool),
            "coders": np.array([len(own.sentences) for own in found["contests"]], int),
        }
    )


def by_group(coded: HandLabels, machine: Candidate, seed: int, attribute: str) -> pd.DataFrame:
    """A row per code or variable and group. Each kind of error has its rate, its rate elsewhere and a p-value."""
    group, names = grouped(coded.study, attribute, coded.sentences)
    clusters = Clusters.of(training(coded).twins, group, len(names))
    parts = []
    for trial in trials(coded, machine, seed):
        part = {"code": trial.name, **against_humans(trial, clusters), "group": names}
        if not (trial.is_whole_variable):
            for column, category in ERRORS.values():
                rates = error_rate(trial.panel, trial.said, clusters, category)
                part |= dict(zip([column, f"{column}_elsewhere", f"{column}_p"], rates, strict=True))
        parts.append(pd.DataFrame(part))
    table = pd.concat(parts).drop(columns=["documents", "kappa_error", "difference_error"])
    return table[table["sentences"] > 0]


def with_tests(table: pd.DataFrame) -> pd.DataFrame:
    """All machines' rows `by_group`, with the kind of error that is clearly commoner there than elsewhere, if any."""
    columns = [f"{column}_p" for column, _ in ERRORS.values()]
    adjusted = holm(table[columns].to_numpy().ravel()).reshape(-1, len(columns))
    least = np.fmin.reduce(adjusted, 1)
    kind = np.array(list(ERRORS))[np.nan_to_num(adjusted, nan=1).argmin(1)]
    return table.drop(columns=columns).assign(errs_more=np.where(least < _LEVEL, kind, ""), adjusted_p=least)


def differences(coded: HandLabels, machine: Candidate, seed: int, attribute: str = "") -> pd.DataFrame:
    """The sentences that the machine was judged on, and where no human gave its answer."""
    table = pd.concat([_alone(coded, trial) for trial in trials(coded, machine, seed)], ignore_index=True)
    rows = table.pop("row").to_numpy()
    sentences = coded.study.sentences.take(coded.sentences[rows]).reset_index(drop=True)
    if attribute:
        group, names = grouped(coded.study, attribute, coded.sentences)
        table["group"] = pd.array(names, "str").take(group[rows])
    table.insert(1, "document", sentences["document"])
    table.insert(2, "sentence", sentences["name"])
    return table.assign(text=sentences["text"])


def _alone(coded: HandLabels, trial: Trial) -> pd.DataFrame:
    rows = np.flatnonzero(trial.panel.judges(trial.said))
    rows = rows[trial.panel.counts[rows, trial.said[rows]] == 0]
    names: Array = np.array(coded.codes)[trial.columns] if trial.is_whole_variable else np.array(["no", "yes"])
    kinds, kind = np.unique(trial.panel.counts[rows] > 0, axis=0, return_inverse=True)
    return pd.DataFrame(
        {
            "code": trial.name,
            "row": rows,
            "machine_said": pd.array(names[trial.said[rows]], "str"),
            "coders_said": pd.array([" or ".join(names[given]) for given in kinds], "str").take(kind),
            "coders": coded.readers[rows, trial.columns[0]],
        }
    )
