"""Draw the next batch, and deal it to coders."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array, digest, positions
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import descriptions, progress
from codecurve.coding.dealing import deal, is_first_pilot, team_for
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.eligible import due_for, free_sentences, part_of, search_matches
from codecurve.conventions.wording import count, listed
from codecurve.stats import weighting
from codecurve.study import writing
from codecurve.study.batches import DRAWABLE, OUTSIDE, PASSED_OVER, Batch, next_number, runs_of, with_batch
from codecurve.study.record import BATCH
from codecurve.study.terms import (
    DOCUMENTS,
    DRAWN,
    SENTENCES,
)
from codecurve.study.view import Study


@dataclass(frozen=True, eq=False)
class Guide:
    """What a machine has to say about a draw. It names sentences by id, since the study may change meanwhile."""

    ids: Array  # for a chosen batch, the most wanted first
    weights: Array | None = None  # for a weighted one, theirs
    group: Array | None = None  # and the groups that it is spread over

    @property
    def is_uneven(self) -> bool:
        return self.weights is not None and bool(np.ptp(self.weights) > 1e-9)


def next_round(study: Study) -> str:
    if is_first_pilot(study):
        return "1"
    return re.sub(r"\d*$", lambda number: str(int(number[0] or 1) + 1), study.rounds[-1], count=1)


def choosable(study: Study, request: DrawRequest) -> Array:
    """Whether a machine may pick each sentence. Refuses at once a request that could not be dealt."""
    team_for(study, request)
    free = part_of(study, request) & free_sentences(study)
    if request.choose not in DRAWN:
        free &= (study.sentences["text"] != "").to_numpy()
    free = search_matches(study, request, free)
    _size(request, int(free.sum()), "sentence", int(progress.held(study).sum()))
    return free


def draw(study: Study, request: DrawRequest, guide: Guide | None = None) -> Study:
    """The study with one more batch, which is its last. Any but a plain random one takes a guide."""
    team = team_for(study, request)
    part = part_of(study, request)
    due = part & due_for(study, request, team)
    out = progress.held(study)
    candidates = due & ~out
    waiting = int((due & out).sum())
    unit = SENTENCES if request.sentences else DOCUMENTS
    unit_of = np.arange(len(part)) if unit == SENTENCES else study.document
    number = next_number(study)
    rng = np.random.default_rng([request.seed, number])

    if guide is None:
        units = rng.permutation(np.unique(unit_of[search_matches(study, request, candidates)]))
    else:  # someone else may have dealt some while the machine was at work
        units = study.numbers(guide.ids)
        is_free = np.isin(units, np.flatnonzero(candidates))
        units = units[is_free]
    size = _size(request, len(units), unit[:-1], waiting)
    probability = np.full(size, size / len(units) if request.is_plain else np.nan)
    if guide and guide.weights is not None and guide.group is not None:
        part &= ~candidates | np.isin(np.arange(len(part)), units)  # what it has not seen is outside the frame
        chances = weighting.inclusion(guide.weights[is_free], size, guide.group[is_free])
        taken = weighting.sample(chances, guide.group[is_free], rng)
        units = units[taken]
        probability = chances[taken]

    place = positions(units[:size], len(part))[unit_of]
    sentences = np.flatnonzero(candidates & (place >= 0))
    drawn = pd.DataFrame({"sentence": sentences, "place": place[sentences]})
    drawn["probability"] = probability[drawn["place"]]
    frame = np.full(len(part), OUTSIDE)
    if request.chosen in DRAWN:
        frame[part] = np.where(candidates[part], DRAWABLE, PASSED_OVER)
    batch = Batch(
        key=digest(number, request, study.sentences["name"].take(sentences), len(part))[:12],
        chosen=request.chosen,
        unit=unit,
        round=next_round(study),
        seed=request.seed,
        about=descriptions.about(study, request, by_uncertainty=bool(guide and guide.is_uneven)),
        dealt=deal(study, request, drawn, team)[["sentence", "place", "coder", "probability"]],
        runs=runs_of(frame),
    )
    holders = [name for name in team if name in set(batch.dealt["coder"])]
    newcomers = [name for name in holders if name not in set(study.coders["coder"])]
    study = with_batch(writing.with_coders(study, pd.DataFrame({"coder": newcomers})), batch)

    how = f"at random {batch.about}".strip() if request.chosen in DRAWN else batch.about
    what = f"Drew batch {number}: {count(size, unit[:-1])} {how}, for {listed(holders, 8)}"
    if request.twice:
        what += f", with two coders on {min(request.twice, size):,}"
    is_short = request.choose not in DRAWN and size < (request.sentences or 0)
    if is_short and size < search_matches(study, request, candidates).sum():
        what += ", leaving out near-copies"
    if request.again and waiting:
        what += f", without {count(waiting, 'sentence')} still out in another"
    return study.closed(BATCH, what)


def _size(request: DrawRequest, available: int, unit: str, waiting: int) -> int:
    asked = request.documents or request.sentences or available
    if not available:
        if request.matching:
            raise NotEnoughData(f'Nothing that is left to draw matches "{request.matching}".')
        advice = f"Coders hold {count(waiting, 'sentence')}. Wait for those, or withdraw their batch."
        raise NotEnoughData(f"Nothing is left to draw here. {advice if waiting else 'Import more documents.'}")
    # Nobody knows beforehand how much a search will find, or how many sentences are near-copies.
    if asked > available and request.chosen in DRAWN:
        raise CodecurveError(f"Draw from 1 to {count(available, unit)}: that many are neither coded nor out.")
    if (request.twice or 0) > asked:
        raise CodecurveError(f"{request.twice:,} cannot go to two coders, of a batch of {count(asked, unit)}.")
    return min(asked, available)
