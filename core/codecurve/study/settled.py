"""Which decisions stand, and which a later reading has unseated."""

from typing import NamedTuple

import numpy as np

from codecurve.basics.arrays import MISSING, Array, positions
from codecurve.study import stages
from codecurve.study.answers import Answers
from codecurve.study.counted import DatedDecisions, exclusive_variables, with_same_sentence
from codecurve.study.readings import last_known
from codecurve.study.view import Study

# Added to a decision's 0 or 1, so that an unseated one still overrules the earlier decisions on its question.
_UNSEATED = 2


class Settled(NamedTuple):
    """The last decision on each [sentence, code] is in one of these, and is missing in the other."""

    adjudicated: Array
    contradicted: Array  # a later reading differs from it


def standing_decisions(
    study: Study, sentences: Array, read: Answers, counts: Array, decisions: DatedDecisions, in_scope: Array
) -> Settled:
    """For these sentences. `counts` marks the readings that take part, and `in_scope` the decisions."""
    decided = decisions.rows
    decision, reading = _with_later_readings(study, read, counts, decisions, in_scope)
    said = stages.within_parents(read.labels[reading], study.parents)
    was_decided = decided.labels[decision] != MISSING
    differs = (said != MISSING) & was_decided & (said != decided.labels[decision])
    for columns in exclusive_variables(study).values():
        differs[:, columns] = differs[:, columns].any(1, keepdims=True) & was_decided[:, columns]

    pair, code = np.nonzero(differs)
    labels = decided.labels.copy()
    labels[decision[pair], code] += _UNSEATED
    order = np.flatnonzero(in_scope)[np.argsort(decided.round[in_scope], kind="stable")]
    position = positions(sentences, len(study.ids))[decided.sentence[order]]
    last = last_known(position, labels[order], len(sentences))
    stands = last < _UNSEATED
    return Settled(np.where(stands, last, np.int8(MISSING)), np.where(stands, np.int8(MISSING), last - _UNSEATED))


def _with_later_readings(
    study: Study, read: Answers, counts: Array, decisions: DatedDecisions, in_scope: Array
) -> tuple[Array, Array]:
    """The rows of each pair of a decision and a reading of its sentence that came after it."""
    decided = decisions.rows
    last_round, last_change = np.full((2, len(study.ids)), -1)
    np.maximum.at(last_round, read.sentence[counts], read.round[counts])
    np.maximum.at(last_change, read.sentence[counts], read.since[counts].astype(int))
    since = np.where(decisions.made_here, decided.since, study.record.next_change)
    is_followed = (last_round[decided.sentence] > decided.round) | (last_change[decided.sentence] > since)

    decision, reading = with_same_sentence(decided.sentence, read.sentence, in_scope & is_followed)
    same_round = read.round[reading] == decided.round[decision]
    later = np.where(same_round, read.since[reading] > since[decision], read.round[reading] > decided.round[decision])
    kept = later & counts[reading]
    return decision[kept], reading[kept]
