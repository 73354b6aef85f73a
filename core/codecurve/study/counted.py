"""Which of the stored answers count: a code only in its rounds, and a blank never as a category."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array
from codecurve.study import answers, stages
from codecurve.study.answers import Answers
from codecurve.study.readings import last_known
from codecurve.study.record import Record, derived
from codecurve.study.terms import ANY, HUMAN, in_force
from codecurve.study.view import Study


class DatedDecisions(NamedTuple):
    rows: Answers  # with `round` as a position in the study's
    # Files come in any order. Only of a decision made here do we know which readings it was made on.
    made_here: Array


def exclusive_variables(study: Study) -> dict[str, Array]:
    """The columns of each variable that takes exactly one of its codes."""
    book = study.codebook
    return {name: np.flatnonzero(book["variable"] == name) for name in book["variable"][book["kind"] != ANY].unique()}


def machine_labels(study: Study, coder: str) -> Array:
    """[sentence of the study, code]: one machine coder's latest labels."""
    rows = _counted(study, answers.readings(study.record, np.flatnonzero(study.coders["coder"] == coder)))
    return stages.of_all(last_known(rows.sentence, rows.labels, len(study.ids)), study.parents)


def human_readings(study: Study) -> Answers:
    """Those of every human and round, with a code missing outside its rounds."""
    return _in_study_rounds(study, _human_readings(study.record))


def dated_decisions(study: Study) -> DatedDecisions:
    """A decision that came with no round has that of the latest readings that it could have known."""
    rows = _in_study_rounds(study, _counted(study, answers.decisions(study.record)))
    read = human_readings(study)
    round = rows.round.copy()
    if len(study.rounds) > 1 and study.rounds[0] == "":
        decision, reading = with_same_sentence(rows.sentence, read.sentence, round == 0)
        since = read.first_since[reading]
        earliest = pd.Series(since).groupby(decision).transform("min").to_numpy()
        known = since <= np.maximum(rows.since[decision], earliest)
        np.maximum.at(round, decision[known], read.round[reading[known]])
    made_here = (pd.Series(rows.stored["time"], dtype="str") != "").to_numpy()
    return DatedDecisions(replace(rows, round=round), made_here)


def with_same_sentence(decided: Array, read: Array, wanted: Array) -> tuple[Array, Array]:
    """Each wanted row of `decided` with each row of `read`, which is sorted, that has the same sentence."""
    rows = np.flatnonzero(wanted)
    starts = read.searchsorted(decided[rows], "left")
    ends = read.searchsorted(decided[rows], "right")
    lengths = ends - starts
    return rows.repeat(lengths), np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)


@derived(*answers.READING_TABLES)
def _human_readings(record: Record) -> Answers:
    study = Study("", record)
    return _counted(study, answers.readings(record, np.flatnonzero(study.coders["kind"] == HUMAN)))


def _in_study_rounds(study: Study, rows: Answers) -> Answers:
    if rows.rounds == study.rounds:
        return rows
    return replace(rows, round=pd.Index(study.rounds).get_indexer(rows.rounds)[rows.round], rounds=study.rounds)


def _counted(study: Study, rows: Answers) -> Answers:
    """A code is missing outside its rounds, and a blank is not a category of an exactly-one variable."""
    book, labels = study.codebook, rows.labels
    for columns in exclusive_variables(study).values():
        labels[np.ix_(labels[:, columns].max(1) < 1, columns)] = MISSING
    active = np.array([in_force(book, name) for name in rows.rounds], bool).reshape(len(rows.rounds), len(book))
    return rows if active.all() else replace(rows, labels=np.where(active[rows.round], labels, np.int8(MISSING)))
