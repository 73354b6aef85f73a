"""A machine's precision, recall and F1 on the hand-coded sentences."""

import numpy as np
import pandas as pd

from codecurve.analyses.base import MACRO, MICRO
from codecurve.analyses.panels import Candidate
from codecurve.basics.arrays import MISSING, sum_by
from codecurve.coding import samples
from codecurve.stats.accuracy import against_single_coders, decision_counts, f1_limits, with_averages
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, t_quantile
from codecurve.study.labels import HandLabels
from codecurve.study.training import training


def f1_scores(coded: HandLabels, machine: Candidate, seed: int) -> pd.DataFrame:
    """A row per code, then the micro and macro averages: against the reference labels, and against single coders."""
    rows = np.flatnonzero((machine.labels != MISSING).any(1))
    says_yes = machine.labels[rows] == 1
    weights = samples.weights(coded)[rows, None]
    truth = np.where((weights > 0) & (machine.labels[rows] != MISSING), coded.for_testing(seed)[rows], np.int8(MISSING))
    group, groups = jackknife_groups(training(coded).twins[rows])
    counts = decision_counts(says_yes, truth)
    by_group = sum_by(group, counts if (weights == 1).all() else counts * weights[:, None], groups)
    by_group = by_group[by_group[:, 3].any(1)]
    hits, predicted, positives, tested = all_and_without_each(by_group).transpose(1, 0, 2)
    f1 = with_averages(hits, predicted, positives)
    margin = t_quantile(len(by_group)) * np.sqrt(jackknife_variance(f1[1:]))
    # With a handful of hits, the jackknife has too little to go on: one hit and no error would be an F1 of exactly 1.
    least, most = (np.append(end, [np.nan] * 2) for end in f1_limits(hits[0], predicted[0], positives[0]))
    humans = coded.yes[rows] * (truth >= 0), coded.judges[rows] * (truth >= 0)
    return pd.DataFrame(
        {
            "code": [*coded.codes, MICRO, MACRO],
            "precision": with_averages(hits[0], predicted[0], positives[0], measure="precision"),
            "recall": with_averages(hits[0], predicted[0], positives[0], measure="recall"),
            "f1": f1[0],
            "low": np.where(np.isnan(f1[0]), np.nan, np.fmin(f1[0] - margin, least).clip(0)),
            "high": np.where(np.isnan(f1[0]), np.nan, np.fmax(f1[0] + margin, most).clip(max=1)),
            "always_yes": with_averages(positives[0], tested[0], positives[0]),
            "human_f1": against_single_coders(*humans, weights=weights),
            "machine_f1_same_test": against_single_coders(*humans, says_yes, weights),
            "sentences": np.append((truth >= 0).sum(0), [(truth >= 0).any(1).sum()] * 2),
        }
    )
