"""An attribute's values as what they are: a number or a date is one value however it is written.

The record keeps a number as it was typed, so whatever only looks like one is never damaged there.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each, fold
from codecurve.study import dates
from codecurve.study.terms import natural_order

# With more spellings than this, no reading of them would leave few enough groups to compare.
_MOST_SPELLINGS = 5000
_NAMES_A_LABEL = re.compile(r"(?<![a-z])(version|versie|ver|section|chapter|paragraph|question|item|id)$")
_PLAIN = re.compile(r"[+-]?(0|[1-9][0-9]*|(0|[1-9][0-9]*)?(?P<mark>[.,])[0-9]+)(e[+-][0-9]{2})?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?P<mark>[., '’])[0-9]{3}((?P=mark)[0-9]{3})*((?!(?P=mark))[.,][0-9]+)?")


class _Number(NamedTuple):
    name: str  # the one spelling that stands for it
    size: Decimal


def named(attribute: str, cells: pd.Series) -> tuple[pd.Series, Callable[[str], Any]]:
    """The cells with one name for each value, and a key that sorts those names. Dates are named by their day, and
    words that differ only in letter case or spacing by the first of them.
    """
    places: dict[str, Any] = {}
    if dates.holds_dates(cells):
        bare = dates.without_time(cells)
        days = dates.days(bare, dates.orders(bare))
        cells = days.mask(days == "", cells)
        places = {day: day for day in days.unique()}
    elif not _NAMES_A_LABEL.search(fold(attribute)) and cells.nunique() <= _MOST_SPELLINGS:
        spellings = cells.unique().tolist()
        numbers = _numbers(spellings)
        first = {fold(cell): cell for cell in reversed(spellings)}
        cells = each(cells, lambda cell: numbers[cell].name if cell in numbers else first[fold(cell)])
        places = dict(numbers.values())
    return cells, lambda name: (name != "", name not in places, places.get(name, 0), natural_order(name))


def on_a_line(attribute: str, names: pd.Series) -> tuple[Array, bool]:
    """Each named value as a number, or NaN. And whether they are dates, which then are in years."""
    if dates.holds_dates(names):
        days = pd.to_datetime(names, format="ISO8601", errors="coerce").dt
        return (days.year + (days.day_of_year - 1) / (365 + days.is_leap_year)).to_numpy(float), True
    if _NAMES_A_LABEL.search(fold(attribute)):
        return np.full(len(names), np.nan), False
    names = names.str.replace(r"\s*%$", "", regex=True)
    if len(names) > _MOST_SPELLINGS:
        mark = "," if names.str.fullmatch(r"[+-]?[0-9]*,([0-9]{1,2}|[0-9]{4,})").any() else "."
        plain = names.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float)
        return np.where(np.isfinite(numbers), numbers, np.nan), False
    found = _numbers(names.tolist())
    return np.array([float(found[name].size) if name in found else np.nan for name in names]), False


def matching(attribute: str, cells: pd.Series, value: str) -> pd.Series:
    """Which cells have a value that someone has typed."""
    with_value = pd.concat([cells, pd.Series([value], dtype="str")], ignore_index=True)
    names, _ = named(attribute, with_value)
    names = each(names, fold)
    return (names[:-1] == names.iloc[-1]).set_axis(cells.index)


def differ(attribute: str, cells: pd.Series, others: pd.Series) -> Array:
    """Row by row, whether two columns have different values."""
    unlike = np.asarray(cells.array != others.array)
    if not unlike.any():
        return unlike
    names = named(attribute, pd.concat([cells, others], ignore_index=True))[0].array
    return np.asarray(names[: len(cells)] != names[len(cells) :])


def _numbers(cells: list[str]) -> dict[str, _Number]:
    """Each number's name and size. There are none if any cell has digits and is no number, such as the id 007."""
    texts = {cell: fold(cell).replace("\u2212", "-") for cell in cells if any(map(str.isdigit, cell))}
    forms = {cell: (_PLAIN.fullmatch(text), _GROUPED.fullmatch(text)) for cell, text in texts.items()}
    if not all(map(any, forms.values())) or _are_versions(list(texts.values())):
        return {}
    decimal = {plain["mark"] for plain, grouped in forms.values() if plain and not grouped} - {None}
    thousands = {grouped["mark"] for plain, grouped in forms.values() if grouped and not plain}
    has_hundreds = any(re.fullmatch("[0-9]{3,}", text) for text in texts.values())

    written, doubtful = {}, {}
    for cell, (plain, grouped) in forms.items():
        mark = grouped["mark"] if grouped else ""
        whole = texts[cell].replace(mark, "").replace(",", ".")
        if not (plain and grouped) or mark in thousands - decimal:
            written[cell] = whole
        elif decimal == {mark} and mark not in thousands:
            written[cell] = texts[cell].replace(",", ".")
        else:  # 1,500 stays a value of its own, and sorts as what it more likely is
            is_whole = has_hundreds or (mark == "," and mark not in decimal)
            doubtful[cell] = _Number(cell, Decimal(whole if is_whole else texts[cell].replace(",", ".")))
    names: dict[Decimal, str] = {}
    for text in sorted(written.values(), key=lambda text: (len(text), text)):
        names.setdefault(Decimal(text), text)
    return doubtful | {cell: _Number(names[Decimal(text)], Decimal(text)) for cell, text in written.items()}


def _are_versions(texts: list[str]) -> bool:
    """Whether what follows the point counts on, as in 1.9, 1.10 and 1.11."""
    found = [re.fullmatch(r"[0-9]+(?:\.(0|[1-9][0-9]?))?", text) for text in texts]
    minors = {int(own[1]) for own in found if own and own[1]}
    counts_on = all(minor < 20 or minor - 1 in minors for minor in minors)
    return all(found) and 10 in minors and min(minors) < 10 and counts_on
