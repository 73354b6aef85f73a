"""Small pieces of the sentences that users read and type."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

_MOST_PLACES = 10


def nudged(values: Any) -> Any:
    """Numbers moved a hair away from 0, so that a half rounds up, as by hand, however binary arithmetic left it."""
    return values * (1 + 1e-12)


def rounded(value: float, places: int) -> float:
    """The one rule for all that is shown: a half goes away from 0, and 0 has no sign."""
    return round(nudged(float(value)), places) + 0.0


def reaches(values: Any, threshold: float) -> Any:
    return nudged(values) >= threshold


def places_for(values: Sequence[float], least: int, thresholds: Iterable[float]) -> int:
    """The decimals that it takes to show each value on its own side of each threshold."""

    def side(value: float, threshold: float) -> int:
        gap = round(value - threshold, _MOST_PLACES)
        return (gap > 0) - (gap < 0)

    cases = [(float(value), float(threshold)) for threshold in thresholds for value in values]
    for places in range(least, _MOST_PLACES):
        if all(side(rounded(value, places), threshold) == side(value, threshold) for value, threshold in cases):
            return places
    return _MOST_PLACES


def figure(value: float, places: int = 2, *thresholds: float) -> str:
    """`0.67`, or `0.665` if it is judged against 0.667."""
    places = places_for([value], places, thresholds)
    return f"{rounded(value, places):,.{places}f}"


def change(value: float, places: int, *thresholds: float) -> str:
    shown = figure(value, places, *thresholds)
    return f"+{shown}" if float(shown) > 0 else shown


def percent(share: float, places: int | None = None) -> str:
    """Only none is 0%, and only all is 100%."""
    return figure(100 * share, int(0 < share < 0.1) if places is None else places, 0, 100) + "%"


def amount(number: float, noun: str = "") -> str:
    """A setting as it was given: `1 hour`, `1.5 hours`."""
    return f"{number:.10g} {_plural(noun, number)}" if noun else f"{number:.10g}"


def count(number: float, noun: str) -> str:
    return f"{figure(number, 0)} {_plural(noun, rounded(number, 0))}"


def _plural(noun: str, number: float) -> str:
    return noun if number == 1 else f"{noun}s"


def count_that(number: int, noun: str, one: str, several: str) -> str:
    """With a verb: `1 sentence was`, `2 sentences were`."""
    return f"{count(number, noun)} {one if number == 1 else several}"


def sentence_named(document: str, sentence: str) -> str:
    return f"Document {document}, sentence {sentence}" if document else f"Sentence {sentence}"


def round_named(name: str) -> str:
    """`round 2`. A name that says so itself, such as `Round 2`, stands alone."""
    return name if re.search("(?i)(?<![a-z])round(?![a-z])", name) else f"round {name or '(none)'}"


def rounds_named(names: Sequence[str], most: int = 4) -> str:
    if len(names) == 1 or any(round_named(name) == name for name in names):
        return listed([round_named(name) for name in names], most)
    return f"rounds {listed([name or '(none)' for name in names], most)}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def join_list(items: Iterable[object], separator: str = ",") -> str:
    """Write a list as one text. An item that holds the separator or a quote is quoted, as in CSV."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerow(items)
    return text.getvalue().removesuffix("\r\n")


def split_list(text: str, separator: str = ",") -> list[str]:
    return [item for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for item in row if item]


def file_stem(name: str) -> str:
    """A user's text, made safe as part of a file's name."""
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "study"
