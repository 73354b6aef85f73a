"""How much coding does the recommended learner save over the papers' SVM?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result
from codecurve.analyses.curve import Curved, measure, unit_of
from codecurve.experiments.base import Fit
from codecurve.stats.forecast import first_reaching
from codecurve.study.model import Study
from codecurve.wording import count, figure


@dataclass(frozen=True, kw_only=True)
class Saving(Curved):
    """How many times fewer documents recommended needs to match svm on half of the corpus."""

    command = "saving"

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.coding(study)
        recommended = replace(
            self, learner="recommended", c=self.c if self.learner == "recommended" else None, sizes=()
        )
        ours = recommended.points(coded, fit)
        half, unit = ours.sample.documents // 2, unit_of(ours.sample)
        baseline = replace(self, learner="svm", c=None, sizes=(half,)).experiment(study)
        theirs = measure(replace(baseline, reference=False), coded, fit)
        steps = ours.sizes <= half
        svm, f1, floor = theirs.f1[0, -1], ours.f1[steps, -1], ours.always_yes[-1]
        # A ratio against a classifier that has learnt nothing would be as large as it is meaningless.
        needed = first_reaching(ours.sizes[steps], f1, svm) if svm > floor else np.nan
        headline = (
            f"With {count(half, unit)}, the papers' svm has a mean F1 of {figure(svm)} "
            f"and recommended {figure(f1[-1])}."
        )
        if needed < half:
            bound = "at least " if needed == ours.sizes[0] else ""
            headline += f" Recommended matches svm with {bound}{figure(half / needed, 1, 1)} times fewer {unit}s."
        row = {
            "documents": half,
            "svm_f1": svm,
            "recommended_f1": f1[-1],
            "always_yes": floor,
            "documents_needed": needed,
            "times_fewer": half / needed,
        }
        method = (
            "The saving is half of the coded documents, divided by the number with which the recommended learner's "
            "macro-F1 first reaches that of the papers' SVM on that half, interpolated on a log scale."
        )
        return self.result(coded, headline=headline, table=pd.DataFrame([row]), method=method)
