"""Does what codecurve promises from part of a corpus come true on the rest?"""

import numpy as np
import pandas as pd

import codecurve
from codecurve.analyses.base import MACRO, Trained
from codecurve.basics.arrays import Array, defined_mean
from codecurve.experiments.base import Experiment, LabelledSentences, Progress, deal_folds, in_turn
from codecurve.experiments.shuffles import Labelling
from codecurve.learning import blocks
from codecurve.learning.learners import Learner, class_counts
from codecurve.learning.scoring import thresholds_at_rate
from codecurve.stats.accuracy import decision_counts, f1, with_averages
from codecurve.stats.strategies import DOUBLE, EITHER, SECOND, SINGLE, SWITCH
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.view import Study
from tests.support.studies import coded_only, read_once, shuffled_documents


def forecast(study: Study, draws: int) -> pd.DataFrame:
    """Forecast from two fifths of the documents. Then add two more fifths and test on the last, each in turn."""
    coded, found = hand_labels(study), []
    learner, soft, labels = _learner(coded), coded.softened(0), coded.reference()
    for seed in range(draws):
        fifths = np.array_split(shuffled_documents(study, seed), 5)
        tests = [np.isin(study.document[coded.sentences], fifth) for fifth in fifths[2:]]
        counts = [_counts(learner, np.flatnonzero(~test), soft[~test], np.flatnonzero(test), labels) for test in tests]
        table = codecurve.forecast(coded_only(study, np.concatenate(fifths[:2])), cache=False)
        found.append(table.assign(truth=with_averages(*np.sum(counts, 0)[:3])))
    table = pd.concat(found).dropna(subset="f1")
    held = (table["low"] <= table["truth"]) & (table["truth"] <= table["high"])
    return table.assign(error=abs(table["f1"] - table["truth"]), held=held)


def plan(study: Study, draws: int, minutes: float, once: float = 0) -> pd.DataFrame:
    """Plan from half of the documents. Then follow every strategy on the other half, five folds in turn.

    `once` is the share of the first half that only one coder has read.
    """
    coded, found = hand_labels(study), []
    learner, agreed = _learner(coded), coded.reference()
    first, readers = np.unique(coded.latest.sentence, return_index=True, return_counts=True)[1:]
    labelling = Labelling(agreed, agreed, coded.parents, coded.latest.labels, first, readers)
    one, other = (labelling.labels("hybrid", np.arange(len(coded)), np.full(len(coded), i)) for i in (0, 1))
    doubled = 2 + (one != other).any(1).mean() * minutes * 3  # in readings of 20 seconds
    for seed in range(draws):
        rng, (own, rest) = np.random.default_rng(seed), np.array_split(shuffled_documents(study, seed), 2)
        have, fold = in_turn(coded.document, own)[0], deal_folds(len(rest), 5, seed)
        budget = min(len(in_turn(coded.document, rest[fold != i])[0]) for i in range(5))
        single = own[: round(once * len(own))]
        lab, had = read_once(coded_only(study, own), single), agreed.copy()
        had[np.sort(have)] = hand_labels(lab).reference()
        table = codecurve.plan(lab, hours=budget / 180, minutes_per_disagreement=minutes, goal="f1", cache=False)
        bought: dict[str, dict[str, float]] = {
            SINGLE: {"hybrid": budget},
            EITHER: {"either": budget / 2},
            DOUBLE: {"double": budget / doubled},
            SWITCH: {"hybrid": budget / 2, "double": budget / 2 / doubled},
        }
        if once:
            bought[SECOND] = {"double": (budget - np.isin(coded.document, single).sum() * (doubled - 1)) / doubled}
            assert bought[SECOND]["double"] >= 0, "the budget must cover all second readings"
        counts = dict.fromkeys(bought, np.zeros(()))
        for i in np.tile(range(5), 3):
            new, test = (
                in_turn(coded.document, rng.permutation(rest[fold != i]))[0],
                in_turn(coded.document, rest[fold == i])[0],
            )
            turn = rng.integers(100, size=coded.documents)[coded.document]
            for strategy, arms in bought.items():
                parts = np.split(new, np.cumsum(list(arms.values())).astype(int))[:-1]
                labels = [labelling.labels(arm, rows, turn[rows]) for arm, rows in zip(arms, parts, strict=True)]
                earlier = (agreed if strategy == SECOND else had)[have]
                counts[strategy] = counts[strategy] + _counts(
                    learner, np.concatenate([have, *parts]), np.vstack([earlier, *labels]), test, agreed
                )
        truth = {strategy: float(defined_mean(f1(*total[:3]))) for strategy, total in counts.items()}
        choice, best = table.loc[table["recommended"], "strategy"].item(), max(truth.values())
        found.append(
            {"choice": choice, "best": max(truth, key=truth.__getitem__), "regret": best - truth[choice]}
            | {f"regret of {name}": best - truth[name] for name in (SINGLE, DOUBLE)}
        )
    return pd.DataFrame(found)


def autocode(study: Study, draws: int) -> pd.DataFrame:
    """Hide half of the documents, auto-code them, and compare their macro-F1 with the one promised."""
    coded, found = hand_labels(study), []
    for seed in range(draws):
        own = np.array_split(shuffled_documents(study, seed), 2)[0]
        lab, hidden = coded_only(study, own), ~np.isin(study.document[coded.sentences], own)
        promised = codecurve.autocode(lab, table="quality").set_index("code")["f1"][MACRO]
        applied = codecurve.autocode(lab)["applied"].to_numpy().reshape(-1, len(study.codes))
        truth = coded.reference()[hidden][
            np.lexsort((coded.sentences[hidden], study.document[coded.sentences[hidden]]))
        ]
        found.append({"promised": promised, "measured": with_averages(*decision_counts(applied, truth).sum(0)[:3])[-1]})
    table = pd.DataFrame(found)
    return table.assign(error=abs(table["measured"] - table["promised"]))


def _learner(coded: HandLabels) -> Learner:
    """With its rows in the coding's order. An experiment's own sample moves repeated texts together."""
    return Experiment(**Trained().training(coded.study)).prepare(
        LabelledSentences(coded, np.arange(len(coded))), Progress()
    )


def _counts(learner: Learner, rows: Array, labels: Array, test: Array, truth: Array) -> Array:
    size, says_yes = np.array([len(rows)]), []
    for part in blocks(labels.shape[1]):
        scores = learner.grow(rows, labels[:, part], size, test)
        says_yes.append(scores[0] > thresholds_at_rate(scores, class_counts(labels[:, part], size)))
    return decision_counts(np.hstack(says_yes), truth[test]).sum(0)
