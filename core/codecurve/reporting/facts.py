"""What a methods section has to tell, gathered from the study and from the few analyses that it describes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Quality
from codecurve.analyses.base import Analysis, Result, Trained
from codecurve.analyses.compare import Compare, Comparison
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.f1_scores import f1_scores
from codecurve.analyses.judge import Judge
from codecurve.analyses.panels import coder_as_machine
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.report import Report
from codecurve.basics.arrays import Array
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import samples
from codecurve.conventions.wording import count
from codecurve.study import origins
from codecurve.study.batches import OUTSIDE, Batch, batches
from codecurve.study.labels import HandLabels
from codecurve.study.machines import MachineCoder, machine_coders
from codecurve.study.terms import DRAWN, RANDOM
from codecurve.study.view import Study

ResultOf = Callable[[Analysis], Result]
# How a sentence came to be coded, beside a random batch's unit and the other kinds of sample.
PICKED, STRAY, UNKNOWN = "picked", "stray", "unknown"


@dataclass(frozen=True, eq=False)
class Facts:
    """A result is None where the study cannot feed it, or has no use for it."""

    settings: Estimate  # the scope, the machine and what is claimed of the sample
    coded: HandLabels
    bar: float
    origin: Array  # [hand-coded sentence]
    samples: list[Batch]  # those of which something counts
    agreement: Result | None
    prevalence: Result | None
    estimate: Result | None
    validation: pd.DataFrame | None  # the machine against the hand codes, a row per code
    validation_method: str
    in_use: str  # that machine's name, if there is one
    judging: Result | None  # of that machine, and of every language model
    language_models: list[MachineCoder]
    comparison: Result | None

    @property
    def study(self) -> Study:
        return self.coded.study

    @property
    def is_census(self) -> bool:
        return len(self.coded) == len(self.study.ids)

    @property
    def has_documents(self) -> bool:
        return int(self.study.document.max()) + 1 < len(self.study.ids)

    def size_of(self, sentences: Array) -> str:
        """`120 sentences in 8 documents`, for the sentences with these numbers."""
        size = count(len(sentences), "sentence")
        if not self.has_documents:
            return size
        return f"{size} in {count(len(np.unique(self.study.document[sentences])), 'document')}"

    @property
    def confined_draws(self) -> int:
        return sum(bool((batch.frame(len(self.study.ids)) == OUTSIDE).any()) for batch in self.samples)

    @property
    def not_back(self) -> int:
        """How many sentences of the samples were drawn, and are not coded."""
        drawn = [batch.sentences for batch in self.samples if batch.chosen in DRAWN]
        return int((~origins.hand_coded(self.study)[np.unique(np.concatenate(drawn))]).sum()) if drawn else 0


def estimate_for(analysis: Trained) -> Estimate:
    """The estimate for the whole corpus that goes with an overview, a report or a comparison."""
    own: dict[str, Any] = {name: getattr(analysis, name, "") for name in ("machine", "sample")}
    return Estimate(**analysis.shared(Trained), **own)


def comparison_for(analysis: Trained) -> Compare | None:
    if isinstance(analysis, Report) and analysis.by:
        return Compare(**analysis.shared(Correcting) | analysis.shared(Comparison))
    return analysis if isinstance(analysis, Compare) else None


def gather(study: Study, analysis: Trained, result_of: ResultOf) -> Facts:
    def attempt(part: Analysis) -> Result | None:
        try:
            return result_of(part)
        except NotEnoughData:
            return None

    settings = estimate_for(analysis)
    scope = analysis.shared(Analysis)
    threshold = getattr(analysis, "threshold", None)
    coded = settings.hand_labels(settings.drawn(study))
    compare = comparison_for(analysis)
    comparison = attempt(compare) if compare else None
    estimate = attempt(settings) if settings.machine or len(coded) < len(study.ids) else None
    validation, method = None, ""
    has_machine = estimate and not settings.goes_without_a_machine(coded)
    if has_machine and settings.machine:
        validation = f1_scores(coded, coder_as_machine(coded, settings.machine), settings.seed)
    elif has_machine:
        checked = attempt(Quality(**analysis.shared(Trained), threshold=threshold))
        if checked:
            validation = checked.table[checked.table["coder"] == settings.classifier_name(study)]
            method = checked.method
    in_use = "" if validation is None else settings.machine or settings.classifier_name(study)
    wanted = "" if settings.has_no_machine(study) else settings.machine or in_use
    models = [own for own in machine_coders(study) if own.prompt and (not own.left_out or own.name == wanted)]
    judged = tuple(filter(None, [wanted, *(model.name for model in models)]))
    judging = attempt(Judge(**analysis.shared(Trained), machine=judged, threshold=threshold)) if judged else None
    origin, counting = _origins(coded, claims_samples=settings.sample != "other")
    return Facts(
        settings=settings,
        coded=coded,
        bar=study.settings.reliability_threshold if threshold is None else threshold,
        origin=origin,
        samples=counting,
        agreement=attempt(Agreement(**scope, threshold=threshold)),
        prevalence=attempt(Prevalence(**scope)),
        estimate=estimate,
        validation=None if validation is None else validation[: len(coded.codes)],
        validation_method=method,
        in_use=in_use,
        judging=judging,
        language_models=models,
        comparison=comparison,
    )


def _origins(coded: HandLabels, claims_samples: bool) -> tuple[Array, list[Batch]]:
    origin = np.full(len(coded.study.ids), UNKNOWN, object)
    counting = []
    for batch in batches(coded.study):
        if batch.is_sample and claims_samples:
            sampled = batch.sentences[samples.in_sample(coded, batch).any(1)]
            origin[batch.sentences[origin[batch.sentences] == UNKNOWN]] = STRAY
            origin[sampled] = batch.unit if batch.chosen == RANDOM else batch.chosen
            if len(sampled):
                counting.append(batch)
    return np.where(coded.chosen, PICKED, origin[coded.sentences]), counting
