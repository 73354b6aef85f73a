"""Sentences in groups, by the values of an attribute."""

import numpy as np
import pandas as pd

from codecurve.arrays import Array
from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.study.model import Study
from codecurve.study.values import named
from codecurve.wording import listed

MOST_GROUPS = 200
NO_VALUE = "(none)"


def attribute_groups(study: Study, attribute: str, sentences: Array) -> dict[str, Array]:
    """For each of the attribute's values in order, the positions among `sentences` of those that have it."""
    name = _spelling(study, attribute)
    cells, order = named(name, study.attributes[name])
    group, found = pd.factorize(cells.take(sentences))
    if len(values := found.tolist()) > MOST_GROUPS:
        raise NotEnoughData(f'"{attribute}" has {len(values):,} values, and at most {MOST_GROUPS} can be compared.')
    return {value or NO_VALUE: np.flatnonzero(group == values.index(value)) for value in sorted(values, key=order)}


def has_value(study: Study, attribute: str, value: str) -> Array:
    """Whether each of the study's sentences is in the group of this name."""
    name = _spelling(study, attribute)
    return named(name, study.attributes[name])[0].isin([value, *[""] * (value == NO_VALUE)]).to_numpy()


def _spelling(study: Study, attribute: str) -> str:
    known = {name.casefold(): name for name in study.attributes}
    if attribute.casefold() not in known:
        there = listed(list(known.values()), most=12) or "none; import a column such as year with the sentences"
        raise CodecurveError(f'There is no attribute "{attribute}". This study has: {there}.')
    return attribute if attribute in study.attributes else known[attribute.casefold()]


def with_group(tables: dict[str, pd.DataFrame], by: str, position: int) -> pd.DataFrame:
    """Stack the groups' tables, with their names in a column at `position`."""
    table = pd.concat(tables.values(), ignore_index=True)
    names = np.repeat(list(tables), [len(part) for part in tables.values()])
    table.insert(position, f"by {by}" if by in table else by, names)
    return table
