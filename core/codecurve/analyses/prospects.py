"""What the coding so far and a machine say about further draws, gathered once so that any size is quick to try."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from codecurve.analyses.evidence import ByClassifier, Correcting, Machine, is_of_use, per_code
from codecurve.analyses.groups import grouped
from codecurve.basics.arrays import Array, ratio, smoothed_mean
from codecurve.coding import samples
from codecurve.coding.eligible import beyond_every_draw, free_sentences
from codecurve.stats import weighting
from codecurve.stats.corrected import Draw, corrected
from codecurve.stats.hand_values import HandValues
from codecurve.stats.margins import Frame, Prospects, SoFar
from codecurve.study.labels import HandLabels

_BINS = 24
_USUAL_SENTENCES = 50  # a group's errors start from so many sentences with the errors of all
# Until the coding says otherwise, a document's errors add up to 2.5 times what independent sentences' would. That is
# so for short reviews and long contracts alike, and counts as much as four coded documents.
_USUAL_EXCESS, _USUAL_DOCUMENTS, _MOST_USUAL_CORRELATION = 1.5, 4, 0.3
_NEAR_THE_WIDEST = 0.5  # in variance


@dataclass(frozen=True, eq=False)
class Outlook:
    prospects: Prospects
    codes: list[str]
    groups: list[str]
    weighted_for: tuple[str, ...]  # the codes that a weighted draw should go by; none if all
    has_machine: bool
    notes: list[str]


def outlook(
    settings: Correcting,
    coded: HandLabels,
    machine: Machine | None,
    wanted: list[bool],
    by: str,
    focused: bool,
    rest: bool,
) -> Outlook:
    """For the `wanted` codes. A `focused` weighted draw goes only by those that set the margin. With `rest`, all
    draws are from the text that no earlier one speaks for.
    """
    study = coded.study
    codes = list(compress(coded.codes, wanted))
    group, groups = grouped(study, by, np.arange(len(study.ids)))
    is_free = free_sentences(study)
    row = coded.positions()
    machine_or_none = machine and _WithoutGaps(machine, np.flatnonzero(is_free))
    is_free = is_free & beyond_every_draw(settings.drawn(study)) if rest else is_free
    free = np.flatnonzero(is_free)
    members = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    length = float(np.bincount(study.document)[study.document].mean())

    each_code = zip(per_code(coded, machine_or_none), settings.draws(study), strict=True)
    chances, found = [], []
    for (hand, expected), draws in compress(each_code, wanted):
        chances.append(expected[free].astype(np.float32))
        now = [
            _so_far(hand, row[own], expected[own], [draw.take(own) for draw in draws], is_free[own]) for own in members
        ]
        found.append(pd.DataFrame(now).to_dict("list") | _errors(coded, hand, expected, group, length))
    columns = {name: np.array([own[name] for own in found]) for name in found[0]}
    columns["together"] = (columns["together"] + columns["together"].mean()) / 2  # one code's alone is mostly noise

    doubt = np.array([(own * (1 - own)).sum() for own in chances])
    leading = doubt >= (_NEAR_THE_WIDEST * doubt.max() if focused else 0)
    weights = weighting.by_uncertainty(compress(chances, leading), len(free))
    frame, place = _frame(study.document[free], group[free], np.bincount(group), weights)
    expected_errors = [np.bincount(place, own * (1 - own), frame.in_bin.size) for own in chances]
    errors = np.reshape(expected_errors, (len(codes), *frame.in_bin.shape)) * columns.pop("surprise")[..., None]
    twice = int((coded.readers.max(1) >= 2).sum())
    trained_on = len(machine.sample) if isinstance(machine, ByClassifier) else np.inf
    prospects = Prospects(frame, SoFar(**columns, errors=errors), trained_on, len(coded) - twice, twice, rest)
    is_default = leading.all() and len(codes) == len(coded.codes)
    weighted_for = () if is_default else tuple(compress(codes, leading))
    return Outlook(prospects, codes, groups, weighted_for, is_of_use(machine), machine.notes if machine else [])


@dataclass(frozen=True, eq=False)
class _WithoutGaps:
    """A machine that has seen only a random part of the free sentences, with that part standing for the others."""

    machine: Machine
    free: Array

    def expected(self, code: int, hand: HandValues) -> Array:
        expected = self.machine.expected(code, hand)
        unseen = np.isnan(expected[self.free])
        if not unseen.all():
            expected[self.free[unseen]] = np.resize(expected[self.free[~unseen]], unseen.sum())
        return expected


def _so_far(hand: HandValues, row: Array, expected: Array, draws: list[Draw], free: Array) -> dict[str, float]:
    """Of one code in one group."""
    found = corrected(hand, row, expected, draws)
    spoken_for = ~np.isnan(found.values)
    return {
        "share": float(np.clip(np.nan_to_num(found.share, nan=expected.mean()), expected.mean() / 2, 0.999)),
        "margin": (found.high - found.low) / 2 if spoken_for.all() and not np.isnan(found.low) else np.inf,
        "variance": found.variance,
        "freedom": found.freedom,
        "fraction": found.sampled.sum() / max((spoken_for & (found.sampled | (row < 0))).sum(), 1),
        "covered": spoken_for.mean(),
        "covered_free": (spoken_for & free).sum() / max(free.sum(), 1),
        "label_variance": found.label_variance,
    }


def _errors(coded: HandLabels, hand: HandValues, expected: Array, group: Array, length: float) -> dict[str, Array]:
    """How the machine has erred on the hand-coded sentences that stand for others. `length` is a usual document's."""
    weights = np.where(np.isnan(hand.value), 0, samples.weights(coded))
    chance = expected[coded.sentences]
    own = group[coded.sentences]
    groups = group.max() + 1
    error = np.nan_to_num(hand.value) - chance
    doubt = chance * (1 - chance)
    usual = _USUAL_SENTENCES * np.mean(expected * (1 - expected))
    overall = (weights @ error**2 + usual) / (weights @ doubt + usual)
    made, foreseen = (np.bincount(own, weights * values, groups) for values in (error**2, doubt))

    counts = weights > 0
    mean_error = ratio(np.bincount(own, error * counts), np.bincount(own, counts))[own]
    error = np.where(counts, error - mean_error, 0)
    in_document = np.bincount(coded.document, counts)
    products = (np.bincount(coded.document, error) ** 2).sum() - error @ error
    alike = products * counts.sum() / max(error @ error, 1e-9)
    prior = min(_USUAL_EXCESS / length, _MOST_USUAL_CORRELATION)
    pairs = _USUAL_DOCUMENTS * length**2
    together = (alike + pairs * prior) / (in_document @ (in_document - 1) + pairs)
    level = smoothed_mean(expected, np.ones(len(expected)))
    return {
        # An interval is never narrower than the machine's own probabilities imply.
        "surprise": np.maximum((made + usual * overall) / (foreseen + usual), 1),
        "together": np.clip([together], 0, 1),
        "unexplained": np.clip([1 - expected.var() / (level * (1 - level))], 0.01, 1),
        "factor_variance": np.array([hand.factor_variance]),
    }


def _frame(document: Array, group: Array, sentences: Array, weights: Array) -> tuple[Frame, Array]:
    """From the free sentences. It also gives each one's place in a [group, bin] array."""
    groups = len(sentences)
    logs = np.log(weights)
    bin = np.linspace(logs.min(initial=0), logs.max(initial=0), _BINS + 1)[1:-1].searchsorted(logs)
    place = group * _BINS + bin
    in_bin = np.bincount(place, minlength=groups * _BINS).reshape(groups, _BINS)
    weight = np.bincount(place, weights, in_bin.size).reshape(in_bin.shape)
    pieces, lengths = np.unique(document * groups + group, return_counts=True)
    frame = Frame(
        sentences=sentences,
        free=in_bin.sum(1),
        documents=np.bincount(pieces % groups, minlength=groups),
        length=np.bincount(pieces % groups, lengths**2.0, groups) / in_bin.sum(1).clip(1),
        in_bin=in_bin,
        weight=np.where(in_bin > 0, weight / in_bin.clip(1), 1),
        all_documents=len(np.unique(pieces // groups)),
    )
    return frame, place
