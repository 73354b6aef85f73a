"""Draw the next batch, and deal it to coders."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array, digest
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import progress, revisions, search
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import count, listed, round_named
from codecurve.stats import weighting
from codecurve.study import writing
from codecurve.study.batches import DRAWABLE, OUTSIDE, PASSED_OVER, Batch, batches, next_number, runs_of, with_batch
from codecurve.study.counted import human_readings
from codecurve.study.labels import hand_labels
from codecurve.study.origins import hand_coded
from codecurve.study.record import BATCH
from codecurve.study.terms import (
    ADJUDICATED,
    AGAIN,
    DOCUMENTS,
    DRAWN,
    HUMAN,
    LIKELY,
    MATCHING,
    RANDOM,
    SENTENCES,
    UNCERTAIN,
    WEIGHTED,
)
from codecurve.study.values import matching
from codecurve.study.view import Study

EVERY_ROUND, READ_ONCE = "all", "once"
# What a weighted batch says of itself.
BY_UNCERTAINTY, EVENLY = "by the machine's uncertainty", "evenly over"
_WAYS = RANDOM, WEIGHTED, UNCERTAIN, LIKELY


@dataclass(frozen=True, kw_only=True)
class DrawRequest:
    """What to draw, and for whom."""

    coders: tuple[str, ...] = ()  # by default, every human who is not left out
    documents: int | None = None
    sentences: int | None = None
    twice: int | None = None  # how many of them two coders get
    choose: str = RANDOM  # or WEIGHTED, UNCERTAIN or LIKELY, for which a machine must first see the sentences
    matching: str = ""
    again: str = ""  # a round to send out again, or READ_ONCE for a second coder's reading
    codes: tuple[str, ...] = ()  # those to choose for, or whose changed definitions call for coding again
    by: str = ""  # an attribute, over whose groups a weighted draw is spread evenly
    among: str = ""  # `attribute=value`
    rest: bool = False  # only from the text that no earlier draw speaks for
    seed: int = 0

    def __post_init__(self) -> None:
        sizes = [size for size in (self.documents, self.sentences) if size is not None]
        if len(sizes) > 1 or not (sizes or self.again):
            raise CodecurveError("Say how many documents to draw, or how many sentences: one of the two.")
        if min(sizes, default=1) < 1 or (self.twice or 0) < 0 or self.seed < 0:
            raise CodecurveError("Draw 1 or more. The number for two coders, and the seed, cannot be negative.")
        if self.choose not in _WAYS:
            raise CodecurveError(f'There is no way to choose "{self.choose}". Use one of: {", ".join(_WAYS)}.')
        if self.choose != RANDOM and (self.again or not self.sentences):
            raise CodecurveError("A machine picks single sentences that nobody has coded. Say how many sentences.")
        if self.codes and self.choose == RANDOM and self.again in ("", READ_ONCE):
            raise CodecurveError(
                "Codes can be named only for weighted or chosen sentences, or a round that is sent out again."
            )
        if self.by and self.choose != WEIGHTED:
            raise CodecurveError("Only a weighted draw of sentences can be spread evenly over groups.")
        if self.matching and self.choose == WEIGHTED:
            raise CodecurveError("What a search finds is no sample, so it cannot be a weighted draw.")
        if self.twice and self.again == READ_ONCE:
            raise CodecurveError("What was read once goes to one more coder, so none of it goes to two.")
        if self.matching and not search.alternatives(self.matching):
            raise CodecurveError(f'The search "{self.matching}" has no word in it.')

    @property
    def is_plain(self) -> bool:
        """Whether it is a random draw with equal probabilities."""
        return _how_chosen(self) == RANDOM


@dataclass(frozen=True, eq=False)
class Guide:
    """What a machine has to say about a draw. It names sentences by id, since the study may change meanwhile."""

    ids: Array  # for a chosen batch, the most wanted first
    weights: Array | None = None  # for a weighted one, theirs
    group: Array | None = None  # and the groups that it is spread over


def working_coders(study: Study) -> list[str]:
    return study.coders["coder"][(study.coders["kind"] == HUMAN) & ~study.coders["left_out"]].tolist()


def free_sentences(study: Study) -> Array:
    """Whether each sentence can be dealt: nobody has coded it, and nobody holds it."""
    return ~hand_coded(study) & ~progress.held(study)


def units_left(study: Study, unit: str, **part: Any) -> int:
    """How many documents or sentences a random draw can choose from. `part` is a DrawRequest's `among` or `rest`."""
    free = free_sentences(study) & _part(study, DrawRequest(sentences=1, **part))[0]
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


def is_first_pilot(study: Study) -> bool:
    return not hand_coded(study).any()


def next_round(study: Study) -> str:
    if is_first_pilot(study):
        return "1"
    return re.sub(r"\d*$", lambda number: str(int(number[0] or 1) + 1), study.rounds[-1], count=1)


def choosable(study: Study, request: DrawRequest) -> Array:
    """Whether a machine may pick each sentence. Refuses at once a request that could not be dealt."""
    _team(study, request)
    free = _part(study, request)[0] & free_sentences(study)
    free &= (study.sentences["text"] != "").to_numpy() | (request.choose in DRAWN)
    free = _matches(study, request, free)
    _size(request, int(free.sum()), "sentence", int(progress.held(study).sum()))
    return free


def draw(study: Study, request: DrawRequest, guide: Guide | None = None) -> Study:
    """The study with one more batch, which is its last. Any but a plain random one takes a guide."""
    is_weighted = bool(guide and guide.weights is not None and np.ptp(guide.weights) > 1e-9)
    team, part, about = _team(study, request), *_part(study, request, is_weighted)
    due = part & _due(study, request, team)
    out = progress.held(study)
    candidates = due & ~out
    waiting = int((due & out).sum())
    unit = SENTENCES if request.sentences else DOCUMENTS
    unit_of = np.arange(len(part)) if unit == SENTENCES else study.document
    number = next_number(study)
    chosen = _how_chosen(request)
    rng = np.random.default_rng([request.seed, number])
    if guide is None:
        units = rng.permutation(np.unique(unit_of[_matches(study, request, candidates)]))
    else:  # someone else may have dealt some while the machine was at work
        units = study.numbers(guide.ids)
        is_free = np.isin(units, np.flatnonzero(candidates))
        units = units[is_free]
    size = _size(request, len(units), unit[:-1], waiting)
    probability = np.full(size, size / len(units) if chosen == RANDOM else np.nan)
    if guide and guide.weights is not None and guide.group is not None:
        part &= ~candidates | np.isin(np.arange(len(part)), units)  # what it has not seen is outside the frame
        chances = weighting.inclusion(guide.weights[is_free], size, guide.group[is_free])
        taken = weighting.sample(chances, guide.group[is_free], rng)
        units = units[taken]
        probability = chances[taken]

    place = np.full(len(part), -1)
    place[units[:size]] = np.arange(size)
    sentences = np.flatnonzero(candidates & (place[unit_of] >= 0))
    drawn = pd.DataFrame({"sentence": sentences, "place": place[unit_of][sentences]})
    dealt = _dealt(study, request, drawn.assign(probability=probability[drawn["place"]]), team)
    dealt = dealt[["sentence", "place", "coder", "probability"]]
    frame = np.select([candidates & part, part], [DRAWABLE, PASSED_OVER], OUTSIDE) * (chosen in DRAWN)
    key = digest(number, request, study.sentences["name"].take(sentences), len(part))[:12]
    batch = Batch(key, chosen, unit, next_round(study), request.seed, about, dealt, runs_of(frame))

    holders = [name for name in team if name in set(dealt["coder"])]
    new = [name for name in holders if name not in set(study.coders["coder"])]
    study = with_batch(writing.with_coders(study, pd.DataFrame({"coder": new})), batch)
    how = " ".join(filter(None, ["at random" if chosen in DRAWN else "", about]))
    what = f"Drew batch {number}: {count(size, unit[:-1])} {how}, for {listed(holders, 8)}"
    if request.twice:
        what += f", with two coders on {min(request.twice, size):,}"
    if request.choose not in DRAWN and size < min(request.sentences or 0, _matches(study, request, candidates).sum()):
        what += ", leaving out near-copies"
    left = f", without {count(waiting, 'sentence')} still out in another" if request.again and waiting else ""
    return study.closed(BATCH, what + left)


def _how_chosen(request: DrawRequest) -> str:
    if request.choose != RANDOM:
        return request.choose
    return AGAIN if request.again else MATCHING if request.matching else RANDOM


def _matches(study: Study, request: DrawRequest, among: Array) -> Array:
    return among & search.matches(study.sentences["text"], request.matching) if request.matching else among


def _team(study: Study, request: DrawRequest) -> list[str]:
    spelling = {fold(name): name for name in study.coders["coder"]}
    working = working_coders(study)
    team = [spelling.get(fold(name), tidy(name)) for name in request.coders] or working
    if not team or len({*map(fold, team)} - {"", ADJUDICATED}) < len(team):
        raise CodecurveError("Name the coders who are to get the batch, each of them once.")
    if others := [name for name in team if name in spelling.values() and name not in working]:
        raise CodecurveError(f'"{others[0]}" is a machine or is left out, so their readings would not count.')
    if request.twice and len(team) < 2:
        raise CodecurveError(f'It takes two coders to code something twice. Name another beside "{team[0]}".')
    return team


def _part(study: Study, request: DrawRequest, is_weighted: bool = False) -> tuple[Array, str]:
    """The sentences that the draw is about, and the words for them and for its search."""
    part = np.ones(len(study.ids), bool)
    words = []
    if request.again == READ_ONCE:
        words.append("to be read by a second coder")
    elif request.again:
        words.append("to code again" + f", from {round_named(request.again)}" * (request.again != EVERY_ROUND))
    if unknown := [code for code in request.codes if code not in study.codes]:
        raise CodecurveError(f'There is no code "{unknown[0]}". The codes are: {listed(study.codes, 20)}.')
    if request.choose == WEIGHTED:
        ways = [BY_UNCERTAINTY + f" for {listed(request.codes)}" * bool(request.codes)] * is_weighted
        words.append(" and ".join(ways + [f"{EVENLY} {request.by}"] * bool(request.by)))
    elif request.choose == UNCERTAIN:
        words.append("that the classifier is unsure of" + f" for {listed(request.codes)}" * bool(request.codes))
    elif request.choose == LIKELY:
        words.append(f"likely to have {listed(request.codes) or 'the rarest code'}")
    if request.matching:
        words.append(f'that match "{request.matching}"')
    if request.rest:
        part &= beyond_every_draw(study)
        words.append("from the text that no earlier draw speaks for")
    if request.among:
        name, _, value = map(tidy, request.among.partition("="))
        column = next((column for column in study.attributes if fold(column) == fold(name)), None)
        if column is None:
            there = listed(list(study.attributes), 12) or "none"
            raise CodecurveError(f'There is no attribute "{name}". Write it as year=2016. This study has: {there}.')
        part &= matching(column, study.attributes[column], value).to_numpy()
        words.append(f"where {column} is {value or 'blank'}")
    return part, " ".join(filter(None, words))


def _due(study: Study, request: DrawRequest, team: list[str]) -> Array:
    """Whether each sentence lacks what this kind of batch would give it."""
    if request.again != READ_ONCE:
        return _to_send_again(study, request) if request.again else ~hand_coded(study)
    reader = _only_reader(study)
    if (reader == "").all():
        raise NotEnoughData("Nothing is waiting for a second coder: no sentence was read just once and not decided.")
    due = (reader != "") & ((reader != team[0]) | (len(team) > 1))
    if not due.any():
        raise CodecurveError(f'All that was read once was read by "{team[0]}". Name another coder.')
    return due


def _only_reader(study: Study) -> Array:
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
    coded[read.sentence[np.isin(read.round, rounds) | (not rounds)]] = True
    outdated = np.zeros(len(study.ids), bool)
    for code, sentences in revisions.outdated(study).items():
        outdated[sentences] |= code in (request.codes or study.codes)
    return coded & outdated if (coded & outdated).any() else coded


def _size(request: DrawRequest, available: int, unit: str, waiting: int) -> int:
    asked = request.documents or request.sentences or available
    if not available:
        if request.matching:
            raise NotEnoughData(f'Nothing that is left to draw matches "{request.matching}".')
        advice = f"Coders hold {count(waiting, 'sentence')}. Wait for those, or withdraw their batch."
        raise NotEnoughData(f"Nothing is left to draw here. {advice if waiting else 'Import more documents.'}")
    # Nobody knows beforehand how much a search will find, or how many sentences are near-copies.
    if asked > available and _how_chosen(request) in DRAWN:
        raise CodecurveError(f"Draw from 1 to {count(available, unit)}: that many are neither coded nor out.")
    if (request.twice or 0) > asked:
        raise CodecurveError(f"{request.twice:,} cannot go to two coders, of a batch of {count(asked, unit)}.")
    return min(asked, available)


def _dealt(study: Study, request: DrawRequest, drawn: pd.DataFrame, team: list[str]) -> pd.DataFrame:
    """A row per sentence and coder, in the order to be coded. Units go round the team, and the first to two each."""
    names = np.array(team, object)
    place = drawn["place"].to_numpy()
    parts = [drawn.assign(coder=names[place % len(team)])]
    if request.again == READ_ONCE:  # round the rest of the team, from the one after its first reader
        first = pd.Index(team).get_indexer(_only_reader(study)[drawn["sentence"]])
        turn = np.where(first < 0, place, first + 1 + place % max(len(team) - 1, 1))
        parts = [drawn.assign(coder=names[turn % len(team)])]
    elif request.twice is not None:
        parts.append(drawn.assign(coder=names[(place + 1) % len(team)])[place < request.twice])
    elif is_first_pilot(study):
        parts = [drawn.assign(coder=name) for name in team]
    elif request.again:  # to those who read it before, since only a coder's own new reading replaces their old one
        read = human_readings(study)
        before = pd.DataFrame({"sentence": read.sentence, "coder": study.coders["coder"].array.take(read.coder)})
        before = drawn.merge(before[before["coder"].isin(team)].drop_duplicates())
        parts = [before, parts[0][~drawn["sentence"].isin(before["sentence"])]]
    return pd.concat(parts).astype({"coder": "str"}).sort_values(["place", "sentence"], kind="stable")
