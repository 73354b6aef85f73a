"""How each sentence came to be coded, and the lab's word for a sample that was drawn outside codecurve."""

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array, digest
from codecurve.conventions.wording import count
from codecurve.study import writing
from codecurve.study.batches import DRAWABLE, PASSED_OVER, Batch, batches, runs_of, with_batch
from codecurve.study.counted import dated_decisions, human_readings
from codecurve.study.record import BATCH, EDIT, TABLES, Record, derived
from codecurve.study.terms import AGAIN, DECLARED, DOCUMENTS
from codecurve.study.view import Study

_NEVER = np.iinfo(np.int64).max


def hand_coded(study: Study) -> Array:
    """Whether a human read or adjudicated each sentence, in any round."""
    return _first_coded(study.record) < _NEVER


def of_unknown_origin(study: Study) -> Array:
    """Whether each sentence is hand-coded without having been in a batch."""
    unknown = hand_coded(study)
    for batch in batches(study):
        if batch.chosen != AGAIN:
            unknown[batch.sentences] = False
    return unknown


def marked_random(study: Study) -> Array:
    """Whether each hand-coded sentence is said to be drawn at random, with nothing yet to say from what."""
    marked = study.sentences["random"].to_numpy()
    return marked & of_unknown_origin(study) if marked.any() else marked


def to_declare(study: Study) -> Array:
    """The sentences meant by "these were drawn at random": those marked so or, with no sample at all, every one."""
    marked = marked_random(study)
    return marked if marked.any() or any(batch.is_sample for batch in batches(study)) else of_unknown_origin(study)


def declare(study: Study, members: Array) -> Study:
    """Keep the answer that these hand-coded sentences were drawn at random from all that the study now holds."""
    if not members.any():
        return study
    first = _first_coded(study.record)
    # Other coding between two parts of it makes them two draws. Of what came at the same time, we can only assume that
    # it could not have been drawn.
    era = np.unique(first[~members]).searchsorted(first, "right")
    for own in np.unique(era[members]):
        study = _with_declared(study, members & (era == own), np.where(members, era >= own, era > own))
    documents = count(len(np.unique(study.document[members])), "document")
    return study.closed(BATCH, f"Declared {documents} a random draw from all {count(len(first), 'sentence')}")


def _with_declared(study: Study, drawn: Array, drawable: Array) -> Study:
    sentences = np.flatnonzero(drawn)
    place, documents = pd.factorize(study.document[sentences])
    share = min(len(documents) / len(pd.unique(study.document[drawable])), len(sentences) / drawable.sum())
    dealt = pd.DataFrame({"sentence": sentences, "coder": "", "place": place, "probability": share})
    frame = runs_of(np.where(drawable, DRAWABLE, PASSED_OVER))
    key = digest(DECLARED, study.ids[sentences], len(drawn))
    return with_batch(study, Batch(key[:12], DECLARED, DOCUMENTS, "", 0, "", dealt, frame))


def disown(study: Study) -> Study:
    """Keep the answer that the sentences marked as random were not drawn from all that the study holds."""
    marked = np.flatnonzero(marked_random(study))
    what = f"Said that {count(len(marked), 'sentence')} marked as random are no sample of the whole study"
    return writing.with_random_marks(study, marked, False).closed(EDIT, what)


@derived(*TABLES)
def _first_coded(record: Record) -> Array:
    """For each sentence, a number that is lower the earlier it was hand-coded: by round, and then by change."""
    study = Study("", record)
    first = np.full(len(study.ids), _NEVER)
    for rows in human_readings(study), dated_decisions(study).rows:
        np.minimum.at(first, rows.sentence, (rows.round.astype(np.int64) << 32) + rows.since)
    return first
