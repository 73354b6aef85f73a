"""Which sentences a draw can take."""

from typing import Any

import numpy as np

from codecurve.basics.arrays import MISSING, Array
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import progress, revisions, search
from codecurve.coding.draw_request import EVERY_ROUND, READ_ONCE, DrawRequest
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import listed
from codecurve.study.batches import OUTSIDE, PASSED_OVER, batches
from codecurve.study.counted import human_readings
from codecurve.study.labels import hand_labels
from codecurve.study.origins import hand_coded
from codecurve.study.terms import (
    DOCUMENTS,
)
from codecurve.study.values import matching
from codecurve.study.view import Study


def free_sentences(study: Study) -> Array:
    """Whether each sentence can be dealt: nobody has coded it, and nobody holds it."""
    return ~hand_coded(study) & ~progress.held(study)


def units_left(study: Study, unit: str, **part: Any) -> int:
    """How many documents or sentences a random draw can choose from. `part` is a DrawRequest's `among` or `rest`."""
    free = free_sentences(study) & part_of(study, DrawRequest(sentences=1, **part))
    return len(np.unique(study.document[free])) if unit == DOCUMENTS else int(free.sum())


def beyond_every_draw(study: Study) -> Array:
    """Whether each sentence is one that no random draw speaks for, or will when it is back."""
    coded = hand_coded(study)
    beyond = np.ones(len(coded), bool)
    for batch in batches(study):
        if not batch.withdrawn or coded[batch.sentences].any():
            frame = batch.frame(len(coded))
            beyond &= (frame == OUTSIDE) | ((frame == PASSED_OVER) & ~coded)
    return beyond


def part_of(study: Study, request: DrawRequest) -> Array:
    """Whether each sentence is among those that the draw is about."""
    if unknown := [code for code in request.codes if code not in study.codes]:
        raise CodecurveError(f'There is no code "{unknown[0]}". The codes are: {listed(study.codes, 20)}.')
    part = beyond_every_draw(study) if request.rest else np.ones(len(study.ids), bool)
    if request.among:
        attribute, value = condition(study, request)
        part &= matching(attribute, study.attributes[attribute], value).to_numpy()
    return part


def condition(study: Study, request: DrawRequest) -> tuple[str, str]:
    """The attribute and the value that the draw is confined to."""
    name, _, value = map(tidy, request.among.partition("="))
    attribute = next((column for column in study.attributes if fold(column) == fold(name)), None)
    if attribute is None:
        there = listed(list(study.attributes), 12) or "none"
        raise CodecurveError(f'There is no attribute "{name}". Write it as year=2016. This study has: {there}.')
    return attribute, value


def search_matches(study: Study, request: DrawRequest, among: Array) -> Array:
    return among & search.matches(study.sentences["text"], request.matching) if request.matching else among


def due_for(study: Study, request: DrawRequest, team: list[str]) -> Array:
    """Whether each sentence lacks what this kind of batch would give it."""
    if request.again != READ_ONCE:
        return _to_send_again(study, request) if request.again else ~hand_coded(study)
    reader = only_reader(study)
    if (reader == "").all():
        raise NotEnoughData("Nothing is waiting for a second coder: no sentence was read just once and not decided.")
    due = reader != ""
    if len(team) == 1:
        due &= reader != team[0]
    if not due.any():
        raise CodecurveError(f'All that was read once was read by "{team[0]}". Name another coder.')
    return due


def only_reader(study: Study) -> Array:
    """Who read each sentence, if just one coder did and nothing is decided about it. Otherwise blank."""
    coded = hand_labels(study)
    reader = np.full(len(study.ids), "", object)
    rows = coded.latest
    once = (np.bincount(rows.sentence, minlength=len(coded)) == 1) & (coded.adjudicated == MISSING).all(1)
    own = once[rows.sentence]
    reader[coded.sentences[rows.sentence[own]]] = np.array(coded.coders, object)[rows.coder[own]]
    return reader


def _to_send_again(study: Study, request: DrawRequest) -> Array:
    """The round's sentences that were coded under an older definition or, if none was, all of them."""
    read = human_readings(study)
    rounds = [i for i, name in enumerate(read.rounds) if fold(name) == fold(request.again)]
    if not rounds and request.again != EVERY_ROUND:
        there = ", ".join([*filter(None, study.rounds), EVERY_ROUND, READ_ONCE])
        raise CodecurveError(f'"{study.name}" has no round "{request.again}". Choose from: {there}.')
    coded = np.zeros(len(study.ids), bool)
    coded[read.sentence[np.isin(read.round, rounds)] if rounds else read.sentence] = True
    outdated = np.zeros(len(study.ids), bool)
    for code, sentences in revisions.outdated(study).items():
        if code in (request.codes or study.codes):
            outdated[sentences] = True
    return coded & outdated if (coded & outdated).any() else coded
