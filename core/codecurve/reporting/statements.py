"""The sentences of a methods paragraph. Each has a brief form, and its fuller one is used as far as there is room."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

MOST_WORDS = 240
# A fuller form is taken while the paragraph has fewer words than this.
WANTED, USEFUL, SPARE, LACKING = 215, 200, 185, 180
_NUMBERS = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"

TableLabels = Mapping[str, str]  # each table's label, such as "Table A2"


@dataclass(frozen=True)
class Statement:
    brief: str
    full: str = ""
    room: int = USEFUL


def fitted(statements: Sequence[Statement]) -> str:
    said = [statement.brief for statement in statements]
    for place, statement in sorted(enumerate(statements), key=lambda pair: -pair[1].room):
        fuller = [*said[:place], statement.full or statement.brief, *said[place + 1 :]]
        if _words(said) < statement.room and _words(fuller) <= MOST_WORDS:
            said = fuller
    return " ".join(filter(None, said))


def spelt(number: int, noun: str = "") -> str:
    """`two coders`, `12 coders`."""
    word = _NUMBERS[number] if number < len(_NUMBERS) else f"{number:,}"
    if not noun:
        return word
    return f"{word} {noun}" if number == 1 else f"{word} {noun}s"


def _words(sentences: list[str]) -> int:
    return len(" ".join(sentences).split())
