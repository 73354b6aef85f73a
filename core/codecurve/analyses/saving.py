"""How much coding does one of our learners save: recommended over the papers' SVM, or encoder over recommended?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result
from codecurve.analyses.curve import Curved, measure, unit_of
from codecurve.conventions.wording import count, figure, rounded
from codecurve.experiments.base import Fit
from codecurve.learning.kinds import KINDS, RECOMMENDED, kind_of
from codecurve.stats.forecast import first_reaching
from codecurve.study.view import Study


@dataclass(frozen=True, kw_only=True)
class Saving(Curved):
    """How many times fewer documents recommended needs to match svm, or encoder to match recommended."""

    command = "saving"

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        name = self.learner_of(study)
        c = self.c
        if not kind_of(name).improves_on:
            name, c = RECOMMENDED, None
        other = KINDS[name].improves_on
        ours = replace(self, learner=name, features="", c=c, sizes=()).points(coded, fit)
        half = ours.sample.documents // 2
        unit = unit_of(ours.sample)
        baseline = replace(self, learner=other, features="", c=None, sizes=(half,)).experiment(study)
        theirs = measure(replace(baseline, reference=False), coded, fit).f1[0, -1]
        steps = ours.sizes <= half
        f1 = ours.f1[steps, -1]
        floor = ours.always_yes[-1]
        # A ratio against a classifier that has learnt nothing would be as large as it is meaningless.
        needed = first_reaching(ours.sizes[steps], f1, theirs) if f1[-1] >= theirs > floor else np.nan
        headline = f"With {count(half, unit)}, {other} has a mean F1 of {figure(theirs)} and {name} {figure(f1[-1])}."
        if needed < half:
            bound = "at least " if needed == ours.sizes[0] else ""
            headline += (
                f" {name.title()} matches {other} with {bound}{figure(half / needed, 1, 1)} times fewer {unit}s."
            )
        elif rounded(theirs, 2) > rounded(f1[-1], 2):
            headline += f" So {other} may suit this study better: try it as the classifier. Estimates hold with either."
        if self.features:
            headline += f" Both are without the labels of {self.features}."
        row = {
            "documents": half,
            f"{other}_f1": theirs,
            f"{name}_f1": f1[-1],
            "always_yes": floor,
            "documents_needed": needed,
            "times_fewer": half / needed,
        }
        method = (
            f"The saving is half of the coded documents, divided by the number with which the macro-F1 of the learner "
            f"{name} first reaches what {other} has on that half, interpolated on a log scale."
        )
        return self.result(coded, headline=headline, table=pd.DataFrame([row]), method=method)
