"""What a machine has to say about a draw: which sentences it chooses, or how it weights them."""

from itertools import compress

import numpy as np

from codecurve.analyses.evidence import Correcting, is_of_use, per_code
from codecurve.analyses.groups import grouped
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import Guide, choosable, next_round
from codecurve.experiments.base import Fit
from codecurve.experiments.choosing import ChoiceExperiment
from codecurve.stats import weighting
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.terms import RANDOM, WEIGHTED, in_force
from codecurve.study.view import Study

_NO_MACHINE = (
    "A weighted draw needs a machine, and a classifier needs five or more coded documents. Start with about 125 "
    "sentences drawn at random."
)


def guide_for(study: Study, request: DrawRequest, settings: Correcting, fit: Fit) -> Guide | None:
    """It may take long, so it comes before the edit, for which others would have to wait."""
    if request.choose == RANDOM:
        return None
    coded = hand_labels(study)
    if request.choose != WEIGHTED:
        if settings.machine and not settings.has_no_machine(study):
            raise CodecurveError("Only the classifier can choose sentences. A machine coder can weight a draw.")
        return Guide(fit(ChoiceExperiment(**settings.training(study), request=request), coded)["ids"])
    numbers = np.flatnonzero(choosable(study, request))
    group = grouped(study, request.by, numbers)[0]
    groups = grouped(study, request.by, np.arange(len(study.ids)))
    machine = settings.predictions_if_any(coded, fit, groups) if len(coded) and coded.codes else None
    if not is_of_use(machine) and not request.by:
        if settings.has_no_machine(study):
            raise CodecurveError("With no machine, a draw can be weighted only to balance the groups of an attribute.")
        raise NotEnoughData(f"{machine.notes[0]} A weighted draw needs its labels there." if machine else _NO_MACHINE)
    wanted = compress(per_code(coded, machine), codes_that_count(coded, request.codes)) if machine else ()
    weights = weighting.by_uncertainty((expected[numbers] for _, expected in wanted), len(numbers))
    return Guide(study.ids[numbers], weights, group)


def codes_that_count(coded: HandLabels, named: tuple[str, ...]) -> list[bool]:
    """For each code, whether it is named. By default, whether the next batch will be read for it throughout."""
    if named:
        return [code in named for code in coded.codes]
    return (in_force(coded.study.codebook, next_round(coded.study)) & ~coded.selective).tolist()
