"""Sentences in groups, by the values of an attribute."""

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.conventions.wording import listed
from codecurve.study import dates
from codecurve.study.values import named
from codecurve.study.view import Study

MOST_GROUPS = 200
_MOST_SORTED = 80_000  # more than that can only be numbers on a line
NO_VALUE = "(none)"


def attribute_groups(study: Study, attribute: str, sentences: Array) -> dict[str, Array]:
    """For each of the attribute's values in order, the positions among `sentences` of those that have it."""
    group, names = grouped(study, attribute, sentences)
    return {name: np.flatnonzero(group == i) for i, name in enumerate(names)}


def grouped(study: Study, attribute: str, sentences: Array) -> tuple[Array, list[str]]:
    """The group of each of these sentences, and the groups' names in order. With no attribute they are one group."""
    if not attribute:
        return np.zeros(len(sentences), np.intp), [""]
    value, names = values_of(study, attribute)
    days = pd.Series(names, dtype="str")
    if len(names) > MOST_GROUPS and dates.holds_dates(days):  # too many days
        year, years = pd.factorize(days.mask(days.str.match(r"\d{4}-\d\d"), days.str[:4]))
        value = year[value]
        names = years.to_numpy(object)
    present = np.bincount(value[sentences], minlength=len(names)) > 0
    if present.sum() > MOST_GROUPS:
        raise NotEnoughData(f'"{attribute}" has {present.sum():,} values, and at most {MOST_GROUPS} can be compared.')
    return (present.cumsum() - 1)[value[sentences]], [name or NO_VALUE for name in names[present]]


def values_of(study: Study, attribute: str) -> tuple[Array, Array]:
    """For each of the study's sentences, its position among the attribute's values. And their names, in order."""

    def find() -> tuple[Array, Array]:
        spelt, spellings = pd.factorize(study.attributes[name])
        cells, order = named(name, pd.Series(spellings))
        names = cells.unique().tolist()
        names = sorted(names, key=order) if len(names) <= _MOST_SORTED else names
        return pd.Index(names).get_indexer(cells)[spelt], np.array(names, object)

    name = spelling(study, attribute)
    return memory.recall((values_of, study, name), find, study)


def has_value(study: Study, attribute: str, value: str) -> Array:
    """Whether each of the study's sentences is in the group of this name."""
    name = spelling(study, attribute)
    cells, _ = named(name, study.attributes[name])
    return cells.isin([value, ""] if value == NO_VALUE else [value]).to_numpy()


def spelling(study: Study, attribute: str) -> str:
    known = {name.casefold(): name for name in study.attributes}
    if attribute.casefold() not in known:
        there = listed(list(known.values()), most=12) or "none; import a column such as year with the sentences"
        raise CodecurveError(f'There is no attribute "{attribute}". This study has: {there}.')
    return attribute if attribute in study.attributes else known[attribute.casefold()]


def with_group(tables: dict[str, pd.DataFrame], by: str, position: int) -> pd.DataFrame:
    """Stack the groups' tables, with their names in a column at `position`."""
    table = pd.concat(tables.values(), ignore_index=True)
    names = np.repeat(list(tables), [len(part) for part in tables.values()])
    table.attrs["group"] = f"by {by}" if by in table else by
    table.insert(position, table.attrs["group"], names)
    return table


def group_column(table: pd.DataFrame) -> str:
    """The name that `with_group` gave its column, which may be an attribute's. Blank for any other table."""
    return table.attrs.get("group", "")
