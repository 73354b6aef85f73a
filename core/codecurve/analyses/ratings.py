"""What reliability rests on: which readings, and what they say about each row of a table of agreement."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from codecurve.analyses.base import ANY_CODE
from codecurve.basics.arrays import MISSING, Array
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels, any_code
from codecurve.study.readings import Readings
from codecurve.study.terms import ORDERED


@dataclass(frozen=True, eq=False)
class Ratings:
    names: list[str]
    given: Array  # [reading, name]: a category, or MISSING
    categories: int = 2
    is_ordered: bool = False
    is_whole_variable: bool = False


def ratings(coded: HandLabels, rows: Readings) -> Iterator[Ratings]:
    """The codes with any code at all, and then each exactly-one variable across its categories."""
    any_at_all = any_code(coded, rows.labels)
    if any_at_all is None:
        yield Ratings(coded.codes, rows.labels)
    else:
        yield Ratings([*coded.codes, ANY_CODE], np.column_stack([rows.labels, any_at_all]))
    for variable, columns in exclusive_variables(coded.study).items():
        category = category_given(rows.labels[:, columns])[:, None]
        is_ordered = coded.study.codebook["kind"].iloc[columns[0]] == ORDERED
        yield Ratings([f"({variable})"], category, len(columns), is_ordered, is_whole_variable=True)


def category_given(labels: Array) -> Array:
    """From labels[row, category] of an exactly-one variable: each row's category, or MISSING."""
    return np.where(labels.max(1) == 1, labels.argmax(1), MISSING)


def read_twice(coded: HandLabels, chosen: bool = False) -> Array:
    """Whether two humans read each sentence, of the typical ones or else of the chosen ones."""
    twice = (coded.readers >= 2).any(1)
    return twice & ((~coded.typical if twice.all() else coded.chosen) == chosen)


def among(rows: Readings, sentences: Array) -> Readings:
    """The readings of the sentences that are marked."""
    kept = sentences[rows.sentence]
    return rows if kept.all() else rows.take(kept)
