"""A simulated lab lets the classifier choose its sentences. Half of each corpus stays unseen, to judge the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

import codecurve
from codecurve.analyses.base import MACRO
from codecurve.basics.arrays import Array
from codecurve.stats.accuracy import decision_counts, with_averages
from codecurve.study.editing import change_setting
from codecurve.study.labels import hand_labels
from codecurve.study.view import Study
from tests.support.labs import World
from tests.support.studies import shuffled_documents

_FIRST, _GROWTH = 125, 0.25


@dataclass(frozen=True)
class Trial:
    world: World
    seen: int  # the lab holds this many of the world's first sentences
    learner: str
    seed: int

    @classmethod
    def of(cls, study: Study, learner: str, seed: int) -> "Trial":
        document = study.document[hand_labels(study).sentences]
        is_seen = np.isin(document, shuffled_documents(study, seed)[::2])
        return cls(World.of(study).take(np.argsort(~is_seen, kind="stable")), int(is_seen.sum()), learner, seed)

    def at_random(self, size: int) -> Study:
        blank = change_setting(self.world.blank(self.seen), "learner", self.learner)
        return self.world.coded(blank, sentences=size, seed=self.seed)

    def chosen(self, size: int, first: int = _FIRST) -> Study:
        study = self.at_random(first)
        while (have := len(hand_labels(study))) < size:
            more = min(int(have * _GROWTH), size - have)
            study = self.world.coded(study, sentences=more, choose="uncertain", seed=self.seed)
            if len(hand_labels(study)) == have:
                break
        return study

    def unseen_f1(self, study: Study, rounds: Sequence[str] = ()) -> tuple[float, float]:
        """Macro-F1 on the unseen half: of the machine codes, and at the threshold that gives the true rate."""
        grown, truth = self.world.grown(study), self.world.agreed[self.seen :]
        codes = codecurve.autocode(grown, ids_only=True, rounds=rounds)
        keys = pd.MultiIndex.from_frame(grown.sentences[["document", "name"]][self.seen :])
        rows = pd.MultiIndex.from_frame(codes[["document", "sentence"]][:: truth.shape[1]]).get_indexer(keys)
        applied = codes["applied"].to_numpy().reshape(-1, truth.shape[1])[rows]
        chance = codes["probability"].to_numpy().reshape(-1, truth.shape[1])[rows]
        rank = np.argsort(np.argsort(-chance, 0, kind="stable"), 0)
        return _macro(applied, truth), _macro(rank < self.world.agreed[: self.seen].mean(0) * len(truth), truth)

    def last_gain(self, study: Study) -> tuple[float, float]:
        """What the last three batches gained: by the Batches page, and on the unseen half."""
        gained = self.unseen_f1(study)[0] - self.unseen_f1(study, study.rounds[:-3])[0]
        return codecurve.gains(study)["f1_gain"][-3:].sum(), gained

    def after_a_draw(self, study: Study, size: int, seed: int) -> dict[str, float]:
        """How the figures that a lab would publish hold, once a random draw follows its chosen batches."""
        drawn = self.world.coded(study, sentences=size, seed=seed)
        found, truth = codecurve.estimate(drawn), self.world.agreed[: self.seen].mean(0)
        promised = codecurve.autocode(drawn, table="quality").set_index("code")["f1"][MACRO]
        return {
            "held": ((found["low"] <= truth) & (truth <= found["high"])).mean(),
            "promised": promised,
            "measured": self.unseen_f1(drawn)[0],
        }


def _macro(says_yes: Array, truth: Array) -> float:
    return float(with_averages(*decision_counts(says_yes, truth).sum(0)[:3])[-1])
