"""What a lab gains by letting the classifier choose its sentences, and whether its figures still hold."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks.timing import Rows
from codecurve.study.view import Study
from tests.support.choosing import Trial
from tests.support.studies import corpus

CORPORA = "claudette", "popbert", "disapere", "disapere-102", "f1000rd", "parlasent-120"
_SIZE, _LAST_DRAW = 1000, 500
_TRIALS, _DRAWS = 6, 3


@cache
def _chosen(name: str, learner: str, seed: int) -> tuple[Trial, Study]:
    trial = Trial.of(corpus(name), learner, seed)
    return trial, trial.chosen(_SIZE)


def choosing_row(name: str, learner: str, trials: int = _TRIALS) -> dict[str, object]:
    found = []
    for seed in range(trials):
        trial, study = _chosen(name, learner, seed)
        more = trial.unseen_f1(trial.at_random(5 * _SIZE))[0] if name == "claudette" else np.nan
        found.append([trial.unseen_f1(trial.at_random(_SIZE))[0], *trial.unseen_f1(study), more])
    random, chosen, at_true_rate, five_times = np.mean(found, 0)
    return {
        "Corpus": name,
        "Learner": f"`{learner}`",
        "1,000 random": f"{random:.3f}",
        "1,000 chosen": f"{chosen:.3f}",
        "Gain": f"{chosen - random:+.3f}",
        "Chosen, at the true rate": f"{at_true_rate:.3f}",
        "5,000 random": "" if np.isnan(five_times) else f"{five_times:.3f}",
    }


def after_choosing_row(name: str, trials: int = _TRIALS) -> dict[str, object]:
    labs = [_chosen(name, "encoder", seed) for seed in range(trials)]
    size = min(_LAST_DRAW, (labs[0][0].seen - _SIZE) // 2)
    found = pd.DataFrame([trial.after_a_draw(study, size, seed) for trial, study in labs for seed in range(_DRAWS)])
    shown, gained = np.mean([trial.last_gain(study) for trial, study in labs], 0)
    return {
        "Corpus": name,
        "Gain of the last three batches: shown": f"{shown:.3f}",
        "On unseen text": f"{gained:.3f}",
        "Prevalence: interval holds": f"{found['held'].mean():.0%}",
        "Promised macro-F1": f"{found['promised'].mean():.3f}",
        "Measured": f"{found['measured'].mean():.3f}",
        "Mean error": f"{abs(found['promised'] - found['measured']).mean():.3f}",
    }


def choosing() -> Rows:
    for name in CORPORA:
        for learner in "encoder", "recommended", "svm", "nb":
            yield choosing_row(name, learner)


def after_choosing() -> Rows:
    return map(after_choosing_row, CORPORA[:-1])  # too little is left of the last
