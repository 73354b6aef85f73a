"""Attributes as what a comparison is by: groups, bins of numbers or dates, or a line through them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.analyses.groups import MOST_GROUPS, spelling, values_of
from codecurve.basics import memory
from codecurve.basics.arrays import Array, positions
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.conventions.wording import amount, listed
from codecurve.study import dates, values
from codecurve.study.view import Study

EACH, YEAR, MONTH = "each", "year", "month"
_NOT_GIVEN = "", "n/a", "#n/a", "nan", "null"  # NA may well be North America
_NINES = 9, 99, 999, 9999, 99999
_MOST_CATEGORIES = 12
_LETTERS = {YEAR: len("2011"), MONTH: len("2011-03")}


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    level: Array  # [sentence]; -1 where it has none
    levels: Array  # their names
    numbers: Array | None = None  # [level], if it is a line. A date is in years
    is_date: bool = False
    left_out: tuple[str, ...] = ()  # the values that count as none

    @property
    def is_line(self) -> bool:
        return self.numbers is not None

    @property
    def may_be_categories(self) -> bool:
        """Whether it is a few small whole numbers, such as 1, 2 and 3 for three parties."""
        if self.numbers is None or len(self.numbers) > _MOST_CATEGORIES:
            return False
        return bool(np.isin(self.numbers, np.arange(2 * _MOST_CATEGORIES)).all())

    def regrouped(self, group: Array, names: Array) -> "Predictor":
        """With each of its levels in this group, or in none for -1."""
        return Predictor(self.name, np.append(group, -1)[self.level], np.asarray(names, object), left_out=self.left_out)

    def in_groups(self) -> "Predictor":
        if len(self.levels) > MOST_GROUPS:
            advice = " Cut it, or put it in bins." if self.is_line else ""
            raise NotEnoughData(
                f'"{self.name}" has {len(self.levels):,} values, and at most {MOST_GROUPS} can be compared.{advice}'
            )
        return replace(self, numbers=None)

    def starting_with(self, level: int) -> "Predictor":
        order = np.array([level, *np.delete(np.arange(len(self.levels)), level)])
        return self.regrouped(np.argsort(order), self.levels[order])

    def position(self, value: str) -> int:
        if value in self.levels:
            return list(self.levels).index(value)
        found = np.flatnonzero(values.matching(self.name, pd.Series(self.levels, dtype="str"), value))
        if not len(found):
            raise CodecurveError(f'"{self.name}" has no group "{value}". It has: {listed(list(self.levels), 12)}.')
        return int(found[0])

    def step(self) -> tuple[float, str]:
        """For a line, a step along it that is small beside its range and not tiny, and the words for that step."""
        span = float(np.ptp(self.numbers)) if self.numbers is not None else 1.0
        size = 1.0 if self.is_date or 1 <= span <= 200 else 10.0 ** np.floor(np.log10(span / 2))
        if self.is_date or self.name.casefold() == YEAR:
            return size, "per year" if size == 1 else f"per {amount(size, YEAR)}"
        return size, f"per {amount(size)} more in {self.name}"


def predictor(study: Study, attribute: str) -> Predictor:
    """A line if its values are three or more numbers or dates, and otherwise its groups."""

    def make() -> Predictor:
        value, names = values_of(study, name)
        numbers, is_date = values.on_a_line(name, pd.Series(names, dtype="str"))
        is_given = ~pd.Series(names, dtype="str").str.casefold().isin(_NOT_GIVEN).to_numpy()
        is_given &= ~_stands_for_missing(numbers)
        is_line = (is_given & ~np.isnan(numbers)).sum() > max(2, is_given.sum() / 2)
        kept = np.flatnonzero(is_given)
        if is_line:
            kept = kept[~np.isnan(numbers[kept])]
            kept = kept[np.argsort(numbers[kept], kind="stable")]
        place = positions(kept, len(names))
        left_out = tuple(filter(None, names[place < 0]))
        return Predictor(name, place[value], names[kept], numbers[kept] if is_line else None, is_date, left_out)

    name = spelling(study, attribute)
    return memory.recall((Predictor, study, name), make, study)


def _stands_for_missing(numbers: Array) -> Array:
    """Whether each is a number such as -9 or 999 that lies far from all others, as in a survey's data."""
    nines = np.isin(abs(numbers), _NINES)
    others = numbers[~nines & ~np.isnan(numbers)]
    if len(others) < 2:
        return np.zeros_like(nines)
    is_far = np.fmax(others.min() - numbers, numbers - others.max()) > np.ptp(others) / 2
    return nines & ((is_far & (numbers != 9)) | ((numbers < 0) & (others.min() >= 0)))


def cut_at(line: Predictor, cuts: tuple[str, ...]) -> Predictor:
    """Each cut is the first value of a new group."""
    numbers = _numbers_of(line, "cut")
    points = np.unique([_typed(line, cut) for cut in cuts])
    if points[0] <= numbers[0] or points[-1] > numbers[-1]:
        raise CodecurveError(
            f'"{line.name}" runs from {line.levels[0]} to {line.levels[-1]}, so a cut at {listed(cuts)} leaves a side '
            "empty. A cut is the first value of the later group."
        )
    return _in_ranges(line, points.searchsorted(numbers, "right"))


def binned(line: Predictor, bins: str) -> Predictor:
    """In so many bins of about as many sentences, by calendar year or month, or with each value as a group."""
    if bins == EACH:
        return line.in_groups()
    if bins in _LETTERS:
        if not line.is_date:
            raise CodecurveError(f'"{line.name}" holds no dates, so it has no {bins}s. Try {EACH}, or a number.')
        group, names = pd.factorize(pd.Series(line.levels, dtype="str").str[: _LETTERS[bins]])
        return line.regrouped(group, names.to_numpy()).in_groups()
    if not bins.isdecimal() or not 2 <= int(bins) <= MOST_GROUPS:
        raise CodecurveError(f'The bins cannot be "{bins}". Give 2 to {MOST_GROUPS}, {EACH}, {YEAR} or {MONTH}.')
    sentences = np.bincount(line.level + 1, minlength=len(_numbers_of(line, "put in bins")) + 1)[1:]
    middles = (sentences.cumsum() - sentences / 2) / sentences.sum()
    return _in_ranges(line, (middles * int(bins)).astype(int))


def _numbers_of(line: Predictor, verb: str) -> Array:
    if line.numbers is None:
        raise CodecurveError(f'"{line.name}" does not hold three or more numbers or dates, so it cannot be {verb}.')
    return line.numbers


def _in_ranges(line: Predictor, bin: Array) -> Predictor:
    """Named by their first and last values, so that nobody has to wonder which side has the cut."""
    _, first, group = np.unique(bin, return_index=True, return_inverse=True)
    ends = zip(line.levels[first], line.levels[np.append(first[1:], len(bin)) - 1], strict=True)
    return line.regrouped(group, np.array([one if one == other else f"{one} to {other}" for one, other in ends]))


def _typed(line: Predictor, cut: str) -> float:
    if not line.is_date or (len(cut) == _LETTERS[YEAR] and cut.isdecimal()):
        [number], is_date = values.on_a_line("", pd.Series([cut], dtype="str"))
        if not np.isnan(number) and not is_date:
            return float(number)
    else:
        days = set(dates.readings(cut).values())
        if len(days) == 1:
            [year], _ = values.on_a_line("", pd.Series(list(days), dtype="str"))
            return float(year)
    example = "a year, or a date as in 2011-03-11" if line.is_date else f"a number such as {line.levels[1]}"
    raise CodecurveError(f'"{line.name}" cannot be cut at "{cut}". Give {example}.')
