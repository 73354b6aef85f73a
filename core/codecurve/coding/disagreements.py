"""The queue of disagreements, and which codes are confused with which."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from codecurve.basics.arrays import MISSING, Array
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.stages import lineage

NOTHING = "(no code)"


@dataclass(frozen=True)
class Queue:
    """A question per sentence and code, in order. An exactly-one variable is one question, under its first code."""

    sentence: Array  # positions in the coding
    code: Array
    open: Array
    readings: Readings  # those that the filters let through


def queue(
    coded: HandLabels, codes: ArrayLike | None = None, round: int | None = None, coders: tuple[int, ...] = ()
) -> Queue:
    """One coder selects the disagreements that they are part of; several, those among themselves."""
    rows = coded.latest if round is None else coded.by_round.take(coded.by_round.round == round)
    theirs = np.isin(rows.coder, coders)
    if len(coders) > 1:
        rows = rows.take(theirs)
    elif coders:
        rows = rows.take(np.isin(rows.sentence, rows.sentence[theirs]))
    yes = rows.per_sentence(rows.labels == 1, len(coded)) > 0
    no = rows.per_sentence(rows.labels == 0, len(coded)) > 0
    # A decision that a later reading unseated, or a stage that no coder reached, is a question for those who read it.
    undisputed = coded.questions & ((coded.contradicted != MISSING) | (coded.readers == 0))
    if round is not None or coders:
        undisputed &= np.isin(np.arange(len(coded)), rows.sentence)[:, None]
    ruled_out = coded.disputed & ~coded.questions
    disputed = (yes & no & ~ruled_out) | undisputed
    if codes is not None:
        disputed &= np.isin(np.arange(len(coded.codes)), codes)
    still_open = disputed & coded.open
    for own in exclusive_variables(coded.study).values():
        for marks in disputed, still_open:
            marks[:, own[0]] = marks[:, own].any(1)
            marks[:, own[1:]] = False
    # A parent is asked before what lies within it.
    order = np.argsort([len(lineage(coded.parents, code)) for code in range(len(coded.codes))], kind="stable")
    sentence, place = np.nonzero(disputed[:, order])
    first_code = order[place]
    return Queue(sentence, first_code, still_open[sentence, first_code], rows)


def remaining(coded: HandLabels) -> pd.DataFrame:
    disputed = coded.questions.sum(0)
    still_open = coded.open.sum(0)
    return pd.DataFrame({"code": coded.codes, "open": still_open, "settled": disputed - still_open})


def confusions(coded: HandLabels, rows: Readings) -> pd.DataFrame:
    """How often one coder chose a code that another did not, while that other chose a second code in its place."""
    names = np.array([*coded.codes, NOTHING], object)
    counts = np.zeros((len(names), len(names)))
    for apart in range(1, np.bincount(rows.sentence).max(initial=0)):
        first = np.flatnonzero(rows.sentence[apart:] == rows.sentence[:-apart])
        one = rows.labels[first]
        other = rows.labels[first + apart]
        both = (one != MISSING) & (other != MISSING)
        left = _or_nothing(both & (one > other))
        right = _or_nothing(both & (other > one))
        counts += left.T @ right + right.T @ left
    code, instead = np.nonzero(np.triu(counts, 1))
    table = pd.DataFrame(
        {"code": names[code], "confused_with": names[instead], "times": counts[code, instead].astype(int)}
    )
    return table.sort_values("times", ascending=False, kind="stable", ignore_index=True)


def _or_nothing(marks: Array) -> Array:
    """Marks [row, code] as numbers, with one more column for the rows that have none."""
    return np.column_stack([marks, ~marks.any(1)]).astype(np.float32)
