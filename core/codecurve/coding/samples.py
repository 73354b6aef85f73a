"""What of a study's random batches has come back as a sample, code by code."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array, positions
from codecurve.basics.errors import NeedsSample
from codecurve.coding.progress import is_back
from codecurve.conventions.wording import count, listed
from codecurve.stats.corrected import Draw
from codecurve.study import stages
from codecurve.study.batches import DRAWABLE, OUTSIDE, PASSED_OVER, Batch, batches
from codecurve.study.labels import HandLabels
from codecurve.study.terms import CHOSEN, DECLARED, DOCUMENTS, DRAWN, SENTENCES, WEIGHTED
from codecurve.study.view import Study


@dataclass(frozen=True, eq=False)
class _Pooled:
    """One or more batches that are one draw."""

    first: Batch
    frame: Array
    sentences: Array  # all that they dealt
    sampled: Array  # [dealt sentence, code]


def draws(coded: HandLabels, rows: Array | None = None) -> Iterator[list[Draw]]:
    """For each code in turn, the draws that have a sample of it: over these sentences of the study, or all."""
    study = coded.study
    pooled = _pooled(coded)
    rows = np.arange(len(study.ids)) if rows is None else rows
    place = positions(rows, len(study.ids))
    frames = [(part.frame[rows] == DRAWABLE, part.frame[rows] == PASSED_OVER) for part in pooled]
    units = {DOCUMENTS: study.document[rows], SENTENCES: rows}
    for code in range(len(coded.codes)):
        found = []
        for part, (drawable, passed_over) in zip(pooled, frames, strict=True):
            sampled = part.sampled[:, code]
            if sampled.any():
                probability = np.zeros(len(rows))
                inside = place[part.sentences[sampled]]
                probability[inside[inside >= 0]] = _probabilities(study, part, sampled)[inside >= 0]
                found.append(Draw(drawable, passed_over, probability * drawable, units[part.first.unit]))
        yield found


def has_sample(coded: HandLabels) -> bool:
    return any(part.sampled.any() for part in _pooled(coded))


def frame_kinds(coded: HandLabels) -> Array:
    """For each of the study's sentences, a number that it shares with those that every draw treated alike."""

    def make() -> Array:
        kind = np.zeros(len(coded.study.ids), np.intp)
        for part in _pooled(coded):
            kind = pd.factorize(3 * kind + part.frame)[0]
        return kind

    return memory.recall((frame_kinds, coded), make, coded.study)


def chances(coded: HandLabels) -> tuple[Array, Array]:
    """For each of the study's sentences, whether it is in a sample, and its probability in the draw that took it.

    For any other it is that in the last draw that could have, unless that was weighted: it keeps only its own.
    """
    drawn = np.zeros(len(coded.study.ids), bool)
    probability = np.full(len(coded.study.ids), np.nan)
    for part in _pooled(coded):
        sampled = part.sampled.max(1)
        if sampled.any():
            own = _probabilities(coded.study, part, sampled)
            probability[(part.frame == DRAWABLE) & ~drawn] = np.nan if part.first.chosen == WEIGHTED else own[0]
            drawn[part.sentences[sampled]] = True
            probability[part.sentences[sampled]] = own
    return drawn, probability


def _probabilities(study: Study, part: _Pooled, sampled: Array) -> Array:
    """Of the sampled sentences: the stored probabilities, times finished over dealt."""
    dealt = part.first.dealt
    sample = part.sentences[sampled]
    finished = len(np.unique(study.document[sample])) if part.first.unit == DOCUMENTS else len(sample)
    stored = dealt.drop_duplicates("sentence")["probability"].to_numpy()
    stored = stored[sampled] if part.first.chosen == WEIGHTED else np.full(len(sample), stored[0])
    return (stored * finished / dealt["place"].nunique()).clip(max=1)


def weights(coded: HandLabels) -> Array:
    """What each hand-coded sentence weighs in a share of them. A chosen one stands for no other, and one of a
    weighted draw for as many as its probability says.

    A later draw passes both over, and so holds too few like them. They make up for that with the weight that they
    would have had on average, had they been in its frame.
    """
    if coded.plain.all():
        return evening_out(coded)
    found = np.where(coded.plain, 1, coded.typical * coded.tilt + passed_over_at(coded, coded.sentences))
    return found * evening_out(coded)


def evening_out(coded: HandLabels) -> Array:
    """Weights that undo sampling one part more thickly than another, as by a draw from one group or from later text."""
    pooled = _pooled(coded)
    found = np.ones(len(coded))
    if len(pooled) < 2 or len(coded) == len(coded.study.ids):
        return found
    everything = np.ones(len(coded), bool)
    thickness = sum(_fraction(coded, part, everything) * (part.frame[coded.sentences] != OUTSIDE) for part in pooled)
    drawn = np.isin(coded.sentences, np.concatenate([part.sentences for part in pooled]))
    counts = (drawn | coded.chosen) & (thickness > 0)
    if counts.any():
        stands_for = 1 / np.asarray(thickness)[counts]
        found[counts] = (stands_for / stands_for.mean()).round(12)
    return found


def reliability_weights(coded: HandLabels) -> Array:
    """The same among the sentences that two coders read. Chosen ones are put back by `for_reliability` instead."""
    twice = coded.readers.max(1) >= 2
    found = coded.tilt.copy()
    if (coded.tilt == 1).all():
        return found
    for part in _pooled(coded):
        passed_over = (coded.tilt != 1) & (part.frame[coded.sentences] == PASSED_OVER)
        if (passed_over & twice).any():
            found[passed_over] += _fraction(coded, part, twice) / twice[passed_over].mean()
    return found


def _fraction(coded: HandLabels, part: _Pooled, among: Array) -> float:
    """The share of its frame that a draw has sampled, counting only these sentences of the coding."""
    sample = np.intersect1d(part.sentences[part.sampled.any(1)], coded.sentences[among])
    return len(sample) / max(int((part.frame == DRAWABLE).sum()), 1)


def passed_over_at(coded: HandLabels, sentences: Array) -> Array:
    """For each of these sentences, the chance that this coding's draws would have had it, but that it was not free."""
    found = np.zeros(len(sentences))
    for part in _pooled(coded):
        found += _fraction(coded, part, np.ones(len(coded), bool)) * (part.frame[sentences] == PASSED_OVER)
    return found.clip(max=1)


def lacking(coded: HandLabels) -> int:
    """How many chosen sentences its draws passed over that are not in it: out, withdrawn or outside its scope."""
    chosen = [batch.sentences for batch in batches(coded.study) if batch.chosen in CHOSEN]
    if not chosen:
        return 0
    return int(np.count_nonzero(passed_over_at(coded, np.setdiff1d(np.concatenate(chosen), coded.sentences))))


def as_if_random(coded: HandLabels) -> Array:
    """Whether each hand-coded sentence belongs to a plain random sample of the coding, for what cannot be weighted.

    Weighted draws are thinned, each sentence by its weight, until all had the same chance.
    """
    kept = _unchosen(coded, np.ones(len(coded), bool))
    is_tilted = coded.tilt != 1
    if is_tilted.any():
        weight = weights(coded)
        luck = np.random.default_rng(coded.sentences[is_tilted].sum()).random(len(coded))
        kept &= ~is_tilted | (luck * weight[is_tilted].max() < weight)
    return kept


def for_reliability(coded: HandLabels) -> Array:
    """The sentences that two coders read, as if nothing had been chosen."""
    return _unchosen(coded, coded.readers.max(1) >= 2)


def _unchosen(coded: HandLabels, among: Array) -> Array:
    """Of these sentences, the typical ones, and the chosen ones that a later draw would have drawn."""
    study = coded.study
    kept = coded.typical.copy() if among.all() else ~coded.chosen
    if kept.all():
        return among.copy()
    for part in _pooled(coded):
        passed_over = coded.chosen & (part.frame[coded.sentences] == PASSED_OVER)
        if part.first.unit == DOCUMENTS:
            sample = np.intersect1d(part.sentences[part.sampled.any(1)], coded.sentences[among])
            kept |= passed_over & np.isin(study.document[coded.sentences], study.document[sample])
        elif (passed_over & among).any():
            luck = np.random.default_rng(list(part.first.key.encode())).random(len(study.ids))
            kept |= passed_over & (luck[coded.sentences] < _fraction(coded, part, among) / among[passed_over].mean())
    return kept & among


def require_some(coded: HandLabels, figure: str) -> None:
    if not coded.typical.any():
        raise NeedsSample(f"All that is coded here was chosen, so none of it is typical. {figure} takes a random draw.")


def is_outgrown(coded: HandLabels) -> bool:
    """Whether sentences have been chosen since the last random draw that is back."""
    return not weights(coded).all()


def gaps(coded: HandLabels) -> list[str]:
    """A sentence about the coding that came back below empty rows, if there is any."""
    study, below = coded.study, {}
    for batch in batches(study):
        if batch.chosen in DRAWN:
            rows = batch.dealt.assign(back=is_back(study, batch))
            read = rows.groupby("sentence", sort=False)["back"].any().to_numpy()
            # The unit at which a coder stopped is only waiting to be finished.
            units = batch.dealt.drop_duplicates("sentence")["place"].to_numpy()
            outside = read & ~in_sample(coded, batch).any(1) & np.isin(batch.sentences, coded.sentences)
            if len(np.unique(units[outside])) > batch.dealt["coder"].nunique():
                below[str(batch.number)] = outside.sum()
    if not below:
        return []
    return [
        f"In batch {listed(list(below))}, empty rows lie above {count(sum(below.values()), 'coded sentence')}, which "
        "are therefore no random sample. Have the empty rows coded or, if they mean that no code applies, import the "
        "workbook again with --blank no."
    ]


def in_sample(coded: HandLabels, batch: Batch) -> Array:
    """[sentence of the batch, code]: it lies in the finished top part of a coder's list, and was read for the code."""
    position = pd.Index(coded.sentences).get_indexer(batch.sentences)

    def of_batch(marks: Array) -> Array:
        return np.where(position[:, None] >= 0, marks[position], False)

    judged = of_batch(coded.judged)
    if batch.chosen == DECLARED:  # its order is unknown
        sampled = judged & of_batch(coded.read_throughout)
    else:
        sampled = np.zeros_like(judged)
        for _, own in batch.dealt.groupby("coder"):
            rows = pd.Index(batch.sentences).get_indexer(own["sentence"])
            sampled[rows] |= _top_part(judged[rows], own["place"].to_numpy()) & judged[rows]
    read_within = of_batch((coded.readers > 0) | (coded.adjudicated != MISSING))
    for code in stages.children(coded.parents):
        # A later stage has its parent's sample, once most of what the parent lets through has been read for it.
        inside = sampled[:, coded.parents[code]]
        sampled[:, code] = inside & (read_within[inside, code].sum() >= (~judged[inside, code]).sum())
    return sampled


def _top_part(read: Array, place: Array) -> Array:
    """[row of a list, code]: whether its unit lies above the point where the coder stopped.

    That is the last read row with few unread ones above it. A row skipped by mistake then does not end the sample,
    and whatever the skipped rows hold, they move a share by only a fraction of its standard error.
    """
    done = read.cumsum(0)
    row = np.arange(1, len(read) + 1)[:, None]
    has_few_skipped = row - done <= np.sqrt(done) / 4
    stop = np.where(read & has_few_skipped, row, 0).max(0)
    return place[:, None] < np.append(place, place[-1] + 1)[stop]


def _pooled(coded: HandLabels) -> list[_Pooled]:
    """Kept with the coding, since every weight, and so every coder's and round's table, asks for it."""
    return list(memory.recall((_Pooled, coded), lambda: tuple(_pool(coded)), coded.study))


def _pool(coded: HandLabels) -> list[_Pooled]:
    pooled: list[_Pooled] = []
    for batch in batches(coded.study):
        if not batch.is_sample:
            continue
        part = _Pooled(batch, batch.frame(len(coded.study.ids)), batch.sentences, in_sample(coded, batch))
        if pooled and _continues(pooled[-1], part):
            last = pooled.pop()
            sentences = np.concatenate([last.sentences, part.sentences])
            part = _Pooled(last.first, last.frame, sentences, np.vstack([last.sampled, part.sampled]))
        pooled.append(part)
    return pooled


def _continues(earlier: _Pooled, later: _Pooled) -> bool:
    """Whether a draw was made from just what an earlier one left: nothing was chosen or imported between them."""
    if later.first.chosen == WEIGHTED:  # each has probabilities of its own
        return False
    left = np.ones(len(earlier.frame), bool)
    left[earlier.sentences] = False
    same_kind = (earlier.first.unit, earlier.first.chosen) == (later.first.unit, later.first.chosen)
    same_scope = np.array_equal(earlier.frame == OUTSIDE, later.frame == OUTSIDE)
    return same_kind and same_scope and np.array_equal(earlier.frame[left], later.frame[left])
