"""Are the verdicts on machines right? Simulated coders, whose true kappas are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from benchmarks.timing import Rows
from codecurve.analyses.fitness import MATCHES, UNCLEAR, WORSE, against_humans
from codecurve.analyses.panels import Trial
from codecurve.basics.arrays import Array
from codecurve.stats.intervals import Clusters
from codecurve.stats.judging import Panel, error_rate, times_as_many
from codecurve.stats.regression import holm

_STUDIES = 1000
_SIZES = {"10 documents": (10, 30), "30 documents": (30, 30), "100 documents": (100, 30), "500 sentences": (500, 1)}
_VERY_MANY = 20_000, 30


@dataclass(frozen=True)
class Lab:
    prevalence: float
    human_miss: float = 0.1  # their false alarms are as many
    readers: int = 2
    misses: float = 0.5  # the share of the machine's errors that are misses
    unevenness: float = 0.5  # the variance, between documents, of how much the machine errs
    errs: float = 0.0  # its errors per true yes

    def read(self, documents: int, length: int, seed: int) -> tuple[Trial, Array]:
        """And each sentence's document."""
        random, document = np.random.default_rng(seed), np.arange(documents).repeat(length)
        truth = (
            random.random(len(document)) < expit(logit(self.prevalence) + random.normal(0, 0.7, documents))[document]
        )
        odds = self.prevalence / (1 - self.prevalence)
        sentence = np.arange(len(truth)).repeat(self.readers)
        slips = random.random(len(sentence)) < self.human_miss * np.where(truth, 1, odds)[sentence]
        panel = Panel(sentence, sentence * 0, (truth[sentence] ^ slips).astype(int), np.ones(len(truth)))
        hardness = random.gamma(1 / self.unevenness, self.unevenness, documents)[document]
        errs = random.random(len(truth)) < hardness * self.errs * np.where(truth, self.misses, (1 - self.misses) * odds)
        return Trial("", np.zeros(1, int), False, panel, (truth ^ errs).astype(int), True), document

    def judged(self, documents: int, length: int, seed: int) -> dict[str, Any]:
        trial, document = self.read(documents, length, seed)
        return {name: row[0] for name, row in against_humans(trial, Clusters.of(document, document * 0, 1)).items()}


@cache
def _worse_by(gap: float, lab: Lab) -> Lab:
    def beyond(errs: float) -> float:
        return replace(lab, errs=errs).judged(*_VERY_MANY, seed=10**6)["difference"] + gap

    return replace(lab, errs=brentq(beyond, 0, 1, xtol=1e-3))


def _labs() -> Iterator[Lab]:
    for prevalence in 0.03, 0.1, 0.4:
        lab = Lab(prevalence)
        yield from [lab, replace(lab, misses=1), replace(lab, misses=0), replace(lab, readers=4)]
        yield from [replace(lab, human_miss=0.01), replace(lab, unevenness=2)]


def verdicts() -> Rows:
    """Each figure is the mean over the kinds of lab, and then the worst of them."""
    for name, size in _SIZES.items():
        found = pd.DataFrame(
            _worse_by(gap, lab).judged(*size, seed) | {"gap": gap, "lab": number}
            for gap, (number, lab), seed in product((0.1, 0), enumerate(_labs()), range(_STUDIES))
        )
        held = (found["low"] <= -found["gap"]) & (-found["gap"] <= found["high"])
        shares = pd.DataFrame({"held": held, MATCHES: found["verdict"] == MATCHES, WORSE: found["verdict"] == WORSE})
        shares = shares[found["low"].notna()].groupby([found["gap"], found["lab"]]).mean()
        yield {
            "Read twice": name,
            "Worse by 0.1, said to match": _mean_and(shares.loc[0.1, MATCHES], "max"),
            "As good, said to match": _mean_and(shares.loc[0, MATCHES], "min"),
            "As good, said to be worse": _mean_and(shares.loc[0, WORSE], "max"),
            "Interval holds the truth": _mean_and(shares["held"], "min"),
        }


def more_reading() -> Rows:
    """Where 20 documents could not tell, does reading as many more as advised give a verdict?"""
    for gap, prevalence in product((0, 0.05, 0.1), (0.1, 0.4)):
        lab, settled = _worse_by(gap, Lab(prevalence)), []
        for seed in range(_STUDIES // 2):
            # The larger study starts with the smaller.
            trial, document = lab.read(600, 30, seed)
            first = _on_the_first(20, trial, document)
            if first["verdict"][0] == UNCLEAR:
                times = times_as_many(first["difference"][0], first["difference_error"][0], 20)
                settled.append(_on_the_first(int(np.ceil(20 * times)), trial, document)["verdict"][0] != UNCLEAR)
        yield {"Worse by": gap, "Prevalence": prevalence, "Unclear": len(settled), "Then": f"{np.mean(settled):.0%}"}


def group_errors() -> Rows:
    """Three groups, in which the code is at 5%, 10% and 30%. How often is the machine said to err more in one?"""
    for (name, size), times in product(list(_SIZES.items())[:3], (1, 3)):
        flagged = []
        for seed in range(_STUDIES):
            labs = [Lab(0.05, errs=0.3), Lab(0.1, errs=0.3 * times), Lab(0.3, errs=0.3)]
            read = [lab.read(*size, 3 * seed + number)[0] for number, lab in enumerate(labs)]
            given, said = np.concatenate([own.panel.given for own in read]), np.concatenate([own.said for own in read])
            sentence = np.arange(len(said))
            # The same chance of a false alarm everywhere, and in the second group so many times that.
            is_no = given.reshape(-1, 2).max(1) == 0
            chance = 0.02 * np.where(sentence * 3 // len(said) == 1, times, 1)
            said[is_no] = (np.random.default_rng(seed).random(len(said)) < chance)[is_no]
            panel = Panel(sentence.repeat(2), given * 0, given, np.ones(len(said)))
            clusters = Clusters.of(sentence // size[1], sentence * 3 // len(said), 3)
            p = np.concatenate([error_rate(panel, said, clusters, category)[2] for category in (0, 1)])
            flagged.append((holm(p) < 0.05).any())
        yield {"Each group": name, "Errs in one": f"{times}x as often", "Found": f"{np.mean(flagged):.0%}"}


def _on_the_first(documents: int, trial: Trial, document: Array) -> dict[str, Array]:
    some = replace(trial, said=np.where(document < documents, trial.said, -1))
    return against_humans(some, Clusters.of(document, document * 0, 1))


def _mean_and(shares: pd.Series, worst: str) -> str:
    return f"{shares.mean():.1%} ({shares.agg(worst):.1%})"
