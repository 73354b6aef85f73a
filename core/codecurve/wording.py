"""Small pieces of the sentences that users read and type."""

import csv
import io
import re
from collections.abc import Iterable, Sequence


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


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


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def file_stem(name: str) -> str:
    """A user's text, made safe as part of a file's name."""
    return re.sub(r"\W+", "-", name).strip("-")[:60] or "study"
