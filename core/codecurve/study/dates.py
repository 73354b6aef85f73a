"""Dates in a column of text, however they are written."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import lru_cache

import pandas as pd

from codecurve.conventions.cells import each, fold

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
# In English, German, French, Spanish, Portuguese, Italian and Dutch. Three letters or more of a name stand for it.
_MONTHS = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de|at)\b")
_TIME = (
    r"(?i)(?:T|,?[\s\xa0]+)([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?[\s\xa0 ]*([ap]\.?m\.?)?"
    r"\s*(Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_YEAR_LAST = re.compile(r"([0-9]{1,2})([./-]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})\.?")
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.Z+-]+)?"
_DAY = len("2022-11-28")
_ENOUGH_TO_TELL = 200


def holds_dates(cells: pd.Series) -> bool:
    """Whether most of the values that have a digit are dates. The others, such as `unknown`, remain text."""
    sample = without_time(pd.Series(cells.unique()[:_ENOUGH_TO_TELL], dtype="str"))
    values = [value for value in sample.unique() if any(map(str.isdigit, value))]
    is_version = any(re.fullmatch(r"\d+\.\d+\.\d", value) for value in values)
    found = [next(iter(days.values())) for days in map(readings, values) if days]
    # 2010/11 is a month only if there is no 2012/13 beside it.
    are_most = 2 * len(found) > len(values) and (len(found) == len(values) or max(map(len, found)) == _DAY)
    return are_most and not is_version and not _may_start_with_years(values)


@lru_cache(maxsize=2**16)
def readings(value: str) -> dict[str, str]:
    """The ISO date that a value is in each order of day and month that can read it; under "" if there is no choice."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", fold(value)))
    found = _YEAR_LAST.fullmatch(text)
    if not found:
        day = _spelt_out(text)
        return {"": day} if day else {}
    first, mark, second, year = found.groups()
    days = {DAY_FIRST: _iso(year, second, first), MONTH_FIRST: _iso(year, first, second)}
    if mark == "." and len(year) == 4 and days[DAY_FIRST]:  # no country writes the month first with points
        return {"": days[DAY_FIRST]}
    return {order: day for order, day in days.items() if day}


def orders(dates: pd.Series) -> dict[str, str]:
    """For each separator, the order that these dates show: 28/11/2022 does for the slash. "" if they show both."""
    shown: dict[str, set[str]] = {}
    for value in dates.unique():
        found = readings(value)
        if len(found) == 1 and "" not in found:
            shown.setdefault(_separator(value), set()).update(found)
    return {mark: own.pop() if len(own) == 1 else "" for mark, own in shown.items()}


def days(dates: pd.Series, shown: dict[str, str], otherwise: str = "") -> pd.Series:
    """The ISO form of dates that have no time. It is blank for what is no date, or has no known order."""

    def day(value: str) -> str:
        found = readings(value)
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        return found.get(shown.get(_separator(value)) or otherwise, "")

    return each(dates, day)


def written_as(cells: pd.Series, days: pd.Series) -> pd.Series:
    """The cells in ISO form, with their times. One that has no day, or is in that form already, stays as it is."""
    changing = (days.str.len() == _DAY) & ~cells.str.fullmatch(_ISO)
    return cells.mask(changing, days[changing] + each(cells[changing], _time)) if changing.any() else cells


def in_words(day: str) -> str:
    """`1 February 2024`, which nobody can read in two ways."""
    found = date.fromisoformat(day)
    return f"{found.day} {_MONTHS[found.month - 1].split()[0].title()} {found.year}"


def without_time(cells: pd.Series) -> pd.Series:
    if ((cells == "") | cells.str.fullmatch(_ISO)).all():  # as an import stores them, and far quicker
        return cells.str[:_DAY]
    return cells.str.replace(_TIME, " ", regex=True).str.strip()


def _time(cell: str) -> str:
    found = re.search(_TIME, cell)
    if not found:
        return ""
    hour, minute, seconds, half, zone = found.groups("")
    hours = int(hour) % 12 if half else int(hour)
    if half.lower().startswith("p"):
        hours += 12
    return f" {hours:02}:{minute}{seconds}{'Z' if zone.isalpha() else zone}"


def _separator(value: str) -> str:
    return fold(value).lstrip("0123456789")[:1]


def _spelt_out(text: str) -> str:
    """A date that starts with its year or names its month, or a month of a year."""
    if found := re.fullmatch(r"([0-9]{4})([-/.年]) ?([0-9]{1,2})(?:(?:\2|月) ?([0-9]{1,2})[.日]?|月)?", text):
        year, mark, month, day = found.groups("")
        return _iso(year, month, day) if day or mark != "." else ""  # 2022.5 is a number
    if found := re.fullmatch(r"([0-9]{1,2})[-/]([0-9]{4})", text):
        return _iso(found[2], found[1])
    parts = re.findall(r"[0-9]+|[^\W\d]+", _FILLER.sub(" ", text))
    numbers = [part for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal()]
    if len(words) != 1 or len(words[0]) < 3 or not numbers:
        return ""
    months = [str(i) for i, names in enumerate(_MONTHS, 1) if f" {words[0]}" in f" {names}"]
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    is_whole = len(numbers) == 1 or (not numbers and len(year) == 4)
    return _iso(year, months[0], *numbers) if len(months) == 1 and is_whole else ""


def _iso(year: str, month: str, day: str = "") -> str:
    if len(year) == 2:
        year = ("20" if year < "50" else "19") + year
    with suppress(ValueError, OverflowError):
        if 1000 <= int(year) < 2200:
            return date(int(year), int(month), int(day or 1)).isoformat()[: _DAY if day else len("2022-11")]
    return ""


def _may_start_with_years(values: list[str]) -> bool:
    """22/11/28 and 23/01/05 are more likely weeks apart than 23 years. Left as text, they sort rightly."""
    ends = [(int(found[1]), int(found[4])) for found in map(_YEAR_LAST.fullmatch, values) if found]
    if len(ends) < 3 or not all(first > 12 and 1 <= last <= 31 for first, last in ends):
        return False
    firsts, lasts = zip(*ends, strict=True)
    return max(firsts) - min(firsts) <= 5 and max(lasts) - min(lasts) > 10
