"""What of a study's random batches has come back as a sample, code by code."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve import memory
from codecurve.arrays import MISSING, Array
from codecurve.coding.progress import is_back
from codecurve.errors import NeedsSample
from codecurve.stats.corrected import Draw
from codecurve.study import stages
from codecurve.study.batches import DRAWABLE, OUTSIDE, PASSED_OVER, Batch, batches
from codecurve.study.labels import Coding
from codecurve.study.terms import CHOSEN, DECLARED, DOCUMENTS, RANDOM
from codecurve.wording import count, listed


@dataclass(frozen=True, eq=False)
class _Pooled:
    """One or more batches that are one draw."""

    first: Batch
    frame: Array
    sentences: Array  # all that they dealt
    sampled: Array  # [dealt sentence, code]


def draws(coded: Coding) -> Iterator[list[Draw]]:
    """For each code in turn, the draws that have a sample of it."""
    study, pooled = coded.study, _pooled(coded)
    frames = [(part.frame == DRAWABLE, part.frame == PASSED_OVER) for part in pooled]
    for code in range(len(coded.codes)):
        found = []
        for part, (drawable, passed_over) in zip(pooled, frames, strict=True):
            first, sample = part.first.dealt, part.sentences[part.sampled[:, code]]
            unit = study.document if part.first.unit == DOCUMENTS else np.arange(len(drawable))
            probability = np.zeros(len(drawable))
            # The stored probabilities, times finished over dealt.
            probability[sample] = first["probability"].iat[0] * len(np.unique(unit[sample])) / first["place"].nunique()
            if len(sample):
                found.append(Draw(drawable, passed_over, probability.clip(max=1) * drawable, unit))
        yield found


def weights(coded: Coding) -> Array:
    """What each hand-coded sentence weighs in a share of them. A chosen one stands for no other.

    A later draw passes it over, and so holds too few like it. It makes up for that with the weight that it would
    have had on average, had it been in the frame.
    """
    if coded.typical.all():
        return np.ones(len(coded))
    return np.where(coded.typical, 1, passed_over_at(coded, coded.sentences))


def passed_over_at(coded: Coding, sentences: Array) -> Array:
    """For each of these sentences, the chance that this coding's draws would have had it, but that it was not free."""
    found = np.zeros(len(sentences))
    for part in _pooled(coded):
        fraction = part.sampled.any(1).sum() / max((part.frame == DRAWABLE).sum(), 1)
        found += fraction * (part.frame[sentences] == PASSED_OVER)
    return found.clip(max=1)


def lacking(coded: Coding) -> int:
    """How many chosen sentences its draws passed over that are not in it: out, withdrawn or outside its scope."""
    chosen = [batch.sentences for batch in batches(coded.study) if batch.chosen in CHOSEN]
    if not chosen:
        return 0
    return int(np.count_nonzero(passed_over_at(coded, np.setdiff1d(np.concatenate(chosen), coded.sentences))))


def as_if_random(coded: Coding, among: Array | None = None) -> Array:
    """Whether each hand-coded sentence would have been coded had nothing been chosen, for what cannot be weighted.

    Those are the typical ones, and the chosen ones that a later draw would have drawn. With `among`, such as the
    sentences that two coders read, it is the same of those alone.
    """
    study, among = coded.study, np.ones(len(coded), bool) if among is None else among
    kept = coded.typical.copy() if among.all() else ~coded.chosen
    for part in [] if kept.all() else _pooled(coded):
        sample = np.intersect1d(part.sentences[part.sampled.any(1)], coded.sentences[among])
        passed_over = coded.chosen & (part.frame[coded.sentences] == PASSED_OVER)
        if part.first.unit == DOCUMENTS:
            kept |= passed_over & np.isin(study.document[coded.sentences], study.document[sample])
        elif (passed_over & among).any():
            chance = len(sample) / (part.frame == DRAWABLE).sum() / among[passed_over].mean()
            luck = np.random.default_rng(list(part.first.key.encode())).random(len(study.ids))
            kept |= passed_over & (luck[coded.sentences] < chance)
    return kept & among


def for_reliability(coded: Coding) -> Array:
    """The sentences that two coders read, as if nothing had been chosen."""
    return as_if_random(coded, coded.readers.max(1) >= 2)


def require_some(coded: Coding, figure: str) -> None:
    if not coded.typical.any():
        raise NeedsSample(f"All that is coded here was chosen, so none of it is typical. {figure} takes a random draw.")


def is_outgrown(coded: Coding) -> bool:
    """Whether sentences have been chosen since the last random draw that is back."""
    return not weights(coded).all()


def gaps(coded: Coding) -> list[str]:
    """A sentence about the coding that came back below empty rows, if there is any."""
    study, below = coded.study, {}
    for batch in batches(study):
        if batch.chosen == RANDOM:
            read = (
                batch.dealt.assign(back=is_back(study, batch)).groupby("sentence", sort=False)["back"].any().to_numpy()
            )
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


def in_sample(coded: Coding, batch: Batch) -> Array:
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
    done, row = read.cumsum(0), np.arange(1, len(read) + 1)[:, None]
    stop = (row * (read & (row - done <= np.sqrt(done) / 4))).max(0)
    return place[:, None] < np.append(place, place[-1] + 1)[stop]


def _pooled(coded: Coding) -> list[_Pooled]:
    """Kept with the coding, since every weight, and so every coder's and round's table, asks for it."""
    return list(memory.recall((_Pooled, coded), lambda: tuple(_pool(coded)), coded.study))


def _pool(coded: Coding) -> list[_Pooled]:
    pooled: list[_Pooled] = []
    for batch in batches(coded.study):
        if not batch.is_sample:
            continue
        part = _Pooled(batch, batch.frame(len(coded.study.ids)), batch.sentences, in_sample(coded, batch))
        if pooled and _continues(last := pooled[-1], part):
            both = np.concatenate([last.sentences, part.sentences]), np.vstack([last.sampled, part.sampled])
            pooled[-1] = _Pooled(last.first, last.frame, *both)
        else:
            pooled.append(part)
    return pooled


def _continues(earlier: _Pooled, later: _Pooled) -> bool:
    """Whether a draw was made from just what an earlier one left: nothing was chosen or imported between them."""
    left = np.ones(len(earlier.frame), bool)
    left[earlier.sentences] = False
    same_kind = (earlier.first.unit, earlier.first.chosen) == (later.first.unit, later.first.chosen)
    same_scope = np.array_equal(earlier.frame == OUTSIDE, later.frame == OUTSIDE)
    return same_kind and same_scope and np.array_equal(earlier.frame[left], later.frame[left])
