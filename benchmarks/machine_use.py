"""What does a machine coder do to an interval, and to the classifier that learns with its labels?"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import codecurve
from benchmarks.claims import CORPORA, Documents, world_of
from benchmarks.timing import Rows
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.evidence import NO_MACHINE
from codecurve.basics.arrays import Array
from codecurve.experiments.runner import Runner
from codecurve.stats.accuracy import f1
from codecurve.study import origins
from codecurve.study.view import Study
from tests.support.labs import MACHINE_NAME, World

NOISE, BIASED, WILD, GOOD = "noise", "biased by group", "wild in some documents", "good"
FIGURES = "estimate", "estimate --by", "compare"
DRAWS: dict[str, list[dict[str, Any]]] = {
    "10 documents": [{"documents": 10}],
    "50 documents": [{"documents": 50}],
    "150 sentences": [{"sentences": 150}],
    "1,000 sentences": [{"sentences": 1000}],
    "150 sentences, then 450 weighted": [{"sentences": 150}, {"sentences": 450, "choose": "weighted"}],
}
_TRIALS = 16  # for each corpus
_PAIRED = "disapere-102", "f1000rd", "claudette", "parlasent-120", "popbert", "app-emotions"


def erring(truth: Array, missed: Array | float, rng: np.random.Generator) -> Array:
    """Labels that miss this share of the cases, and make up about as many."""
    luck, rate = rng.random(truth.shape), truth.mean(0)
    return np.where(truth, luck >= missed, luck < missed * rate / (1 - rate))


def machines(documents: Documents, is_right: Array, rng: np.random.Generator) -> dict[str, Array]:
    """The noise says yes more often in some documents. The biased one is good on the left; on the right it misses half
    of the cases, and says yes to three in ten of all sentences besides. The wild one is good, but says yes throughout
    a fifth of the documents.
    """
    truth = documents.world.agreed
    good, luck = erring(truth, 0.1, rng), rng.random(truth.shape)
    eagerness = rng.uniform(0, 0.6, documents.yeses.shape)[documents.of]
    biased = np.where(is_right[:, None], erring(truth, 0.5, rng) | (luck < 0.3), good)
    wild = good | (rng.random(documents.yeses.shape) < 0.2)[documents.of]
    return {NOISE: luck < eagerness, BIASED: biased, WILD: wild, GOOD: good}


class Trial:
    """A corpus whose documents are dealt a `lean` that goes with the commonest code, and the truth about it."""

    def __init__(self, name: str, seed: int) -> None:
        self.documents, self.difference = _documents(name)
        self.seed, self.rng = seed, np.random.default_rng([seed, 3])
        self.world = self.documents.with_attributes(facts := self.documents.dealt(self.rng))
        self.is_right = facts[self.documents.of, 0] > 0
        self.labels = machines(self.documents, self.is_right, self.rng)

    def coded(self, study: Study, draws: list[dict[str, Any]], machine: str = NO_MACHINE) -> Study:
        """With no machine to weight a draw, it is a plain one."""
        for draw in draws:
            draw = draw | {"choose": "random"} if machine == NO_MACHINE else draw
            study = self.world.coded(study, **draw, seed=self.seed, machine=machine)
        return study

    def intervals(self, study: Study, machine: str) -> Iterator[pd.DataFrame]:
        agreed = self.world.agreed
        estimate = Estimate(by="lean", machine=machine).run(study, Runner(cache=False))
        found = estimate.tables["overall"], estimate.table
        truths = agreed.mean(0), np.append(agreed[~self.is_right].mean(0), agreed[self.is_right].mean(0))
        compared = codecurve.compare(study, by="lean", baseline="left", machine=machine)
        for figure, table, truth in zip(FIGURES, [*found, compared], [*truths, self.difference], strict=True):
            low, high, point = table["low"], table["high"], table["difference" if table is compared else "prevalence"]
            measures = {"held": (low <= truth) & (truth <= high), "width": high - low, "error": point - truth}
            keys = {"machine": machine, "figure": figure, "row": table.index, "seed": self.seed}
            yield pd.DataFrame(keys | measures)[low.notna()]


@cache
def _documents(name: str) -> tuple[Documents, Array]:
    documents = Documents(world_of(name))
    return documents, documents.truth(1).ravel()


def with_bad_machines(name: str, draws: list[dict[str, Any]], seeds: range) -> pd.DataFrame:
    """A row per interval."""
    found: list[pd.DataFrame] = []
    for trial in (Trial(name, seed) for seed in seeds):
        study = trial.world.blank()
        for machine, labels in trial.labels.items():
            study = trial.world.with_machine(study, labels, machine)
        plain = trial.coded(study, draws)
        for machine in NO_MACHINE, *trial.labels:
            is_weighted = machine != NO_MACHINE and "choose" in draws[-1]
            found += trial.intervals(trial.coded(study, draws, machine) if is_weighted else plain, machine)
    return pd.concat(found).assign(corpus=name)


def with_unfinished_machines(name: str, draws: list[dict[str, Any]], seeds: range) -> pd.DataFrame:
    found: list[pd.DataFrame] = []
    for trial in (Trial(name, seed) for seed in seeds):
        study = trial.coded(trial.world.blank(), draws)
        by_hand, luck = origins.hand_coded(study), trial.rng.random(len(study.ids))
        has_it = trial.world.agreed[:, trial.documents.commonest]
        reads = {
            "The sample only": by_hand,
            "And the first half of the rest": by_hand | (np.arange(len(luck)) < len(luck) / 2),
            "And a random half of the rest": by_hand | (luck < 0.5),
            "And the rest of one group": by_hand | trial.is_right,
            "All, but half of one code's cases are unread": ~has_it | (luck < 0.5),
            "All, but half of one group is unread": ~trial.is_right | (luck < 0.5),
        }
        for machine, read in reads.items():
            study = trial.world.with_machine(study, trial.labels[GOOD], machine, read)
        for machine in NO_MACHINE, *reads:
            found += trial.intervals(study, machine)
    return pd.concat(found).assign(corpus=name)


def summed_up(found: pd.DataFrame) -> Rows:
    """For each machine and figure: how often intervals held, and their width against that with no machine.

    That is a ratio of each code's mean widths, averaged over codes. In brackets is the worst corpus's.
    """
    widths = found.groupby(["machine", "figure", "corpus", "row"])["width"].mean()
    for machine, own in found.groupby("machine", sort=False):
        row: dict[str, object] = {"Machine": machine}
        for figure in FIGURES:
            times = (widths[machine] / widths[NO_MACHINE])[figure]
            wider = (
                f", {times.mean():.2f} ({times.groupby('corpus').mean().max():.2f})" if machine != NO_MACHINE else ""
            )
            row[f"`{figure}`"] = f"{own['held'][own['figure'] == figure].mean():.1%}{wider}"
        yield row


def bad_machines() -> Rows:
    for coded, draws in DRAWS.items():
        found = Parallel(-1)(delayed(with_bad_machines)(name, draws, range(_TRIALS)) for name in CORPORA)
        yield from ({"Coded": coded} | row for row in summed_up(pd.concat(found)))


def unfinished_machines() -> Rows:
    """Half of the trials code documents, and half sentences."""
    cases = [([{"documents": 30}], range(0, _TRIALS, 2)), ([{"sentences": 600}], range(1, _TRIALS, 2))]
    found = Parallel(-1)(delayed(with_unfinished_machines)(name, *case) for name in CORPORA for case in cases)
    return summed_up(pd.concat(found))


def paired(name: str, sentences: int, seed: int) -> dict[tuple[str, str], float]:
    """Macro-F1 on the sentences that were not coded, of each machine by itself and of the classifier with it."""
    world, rng = world_of(name), np.random.default_rng([seed, 4])
    study = world.coded(world.blank(), sentences=sentences, seed=seed)
    truth, rest = world.agreed, ~origins.hand_coded(study)
    labels = {
        NOISE: rng.random(truth.shape) < 0.3,
        "poor": erring(truth, 0.6, rng),
        "fair": erring(truth, 0.35, rng),
        "eager": erring(truth, 0.1, rng) | (rng.random(truth.shape) < truth.mean(0)),
        GOOD: erring(truth, 0.1, rng),
        "by words": truth.copy(),
    }
    # An svm errs where the classifier does. It is trained on a tenth of the sentences, and is right on those.
    other = world.coded(world.blank(), sentences=len(truth) // 10, seed=seed + 100).with_settings(learner="svm")
    labels["by words"][~origins.hand_coded(other)] = _machine_codes(world, other, "")
    found = {("", "classifier"): _macro_f1(_machine_codes(world, study, ""), truth[rest])}
    for machine, own in labels.items():
        pair = _machine_codes(world, world.with_machine(study, own), MACHINE_NAME)
        found |= {
            (machine, "alone"): _macro_f1(own[rest], truth[rest]),
            (machine, "pair"): _macro_f1(pair, truth[rest]),
        }
    return found


def pairs() -> Rows:
    for sentences in 300, 1000:
        for name in _PAIRED:
            size = min(sentences, len(world_of(name).agreed) * 2 // 3)
            found = pd.DataFrame(Parallel(-1)(delayed(paired)(name, size, seed) for seed in range(3))).mean()
            each = {
                machine.capitalize(): f"{found[machine, 'alone']:.3f} → {found[machine, 'pair']:.3f}"
                for machine, way in found.index
                if way == "pair"
            }
            yield {"Corpus": name, "Coded": f"{size:,}", "Classifier": f"{found['', 'classifier']:.3f}", **each}


def _machine_codes(world: World, study: Study, features: str) -> Array:
    """[uncoded sentence, code]"""
    codes = codecurve.autocode(study, features=features, ids_only=True, cache=False)
    applied = codes["applied"].to_numpy().reshape(-1, world.agreed.shape[1])
    return applied[np.argsort(np.argsort(study.document[~origins.hand_coded(study)], kind="stable"))]


def _macro_f1(says_yes: Array, truth: Array) -> float:
    return float(np.nanmean(f1((says_yes & truth).sum(0), says_yes.sum(0), truth.sum(0))))
