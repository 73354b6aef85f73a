"""What `agreement --by` names: one of our own words, or an attribute, which may be called the same."""

from dataclasses import dataclass, field

import pandas as pd

from codecurve.conventions.cells import name_in
from codecurve.study.view import Study

ROUND, PAIR, CODER, DOCUMENT = WORDS = "round", "pair", "coder", "document"
ATTRIBUTE = "attribute"


@dataclass(frozen=True, eq=False)
class View:
    """A table for one value of `by`, with what it says. With no headline or method, those of the whole stand."""

    table: pd.DataFrame
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    headline: str = ""
    method: str = ""


def breakdown(study: Study, by: str) -> tuple[str, str]:
    """One of the words, ATTRIBUTE or nothing; and the attribute, as the study spells it if it has it."""
    if by in ("", *WORDS):
        return by, ""
    for name in by, name_in(ATTRIBUTE, by):
        alike = [own for own in study.attributes if own.casefold() == name.casefold()]
        if alike:
            return ATTRIBUTE, name if name in alike else alike[0]
    return (by.casefold(), "") if by.casefold() in WORDS else (ATTRIBUTE, name_in(ATTRIBUTE, by))


def by_attribute(name: str) -> str:
    """The value of `by` that means this attribute, whatever it is called."""
    return f"{ATTRIBUTE}: {name}" if name in WORDS else name
