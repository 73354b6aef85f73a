"""Cells that list several codes."""

import ast
import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

import pandas as pd

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon

_VALUES = 500


def listed_codes(cell: str, separator: str, glued: Collection[tuple[str, str]] = ()) -> list[str]:
    """The codes in a cell: `a; b`, with quotes as in CSV, or `['a', 'b']` as programs write it."""
    if re.fullmatch(r"""\[\s*((['"])[^'"\\\n]*\2\s*,\s*)*((['"])[^'"\\\n]*\4\s*)?\]""", cell):
        items = ast.literal_eval(cell)
    else:
        lines = cell.removeprefix("[").removesuffix("]") if re.fullmatch(r"\[[\d, ]+\]", cell) else cell
        delimiter = ";" if separator == "\n" else separator
        rows = csv.reader(lines[: csv.field_size_limit()].splitlines(), delimiter=delimiter, skipinitialspace=True)
        items = [item for row in rows for item in row]
    codes: list[str] = []
    for before, code in pairwise(["", *filter(None, map(lexicon.value_of, items))]):
        codes.append(f"{codes.pop()}, {code}" if (before, code) in glued else code)
    return codes


def unwrapped(cells: pd.Series) -> pd.Series:
    """A line break parts codes only if some line is also used alone. Otherwise a long name was wrapped."""
    broken = cells[cells.str.contains("\n", regex=False)].drop_duplicates()
    is_list = broken.empty or broken.str.split("\n").explode().str.strip().isin(cells).any()
    return cells if is_list else cells.str.replace("\n", " ", regex=False)


def glued_parts(cells: pd.Series, separator: str) -> set[tuple[str, str]]:
    """A form parts its options by commas, which they may hold too. Parts that never stand apart are one code."""
    if separator != ",":
        return set()
    parts = Counter[str]()
    pairs = Counter[tuple[str, str]]()
    for cell, times in cells.value_counts().head(10 * _VALUES).items():
        codes = [] if str(cell).startswith("[") else listed_codes(str(cell), separator)
        parts.update(dict.fromkeys(codes, times))
        pairs.update(dict.fromkeys(pairwise(codes), times))
    return {
        (first, second)
        for (first, second), times in pairs.items()
        if first.count("(") > first.count(")")
        or second.count(")") > second.count("(")
        or (1 < times == parts[first] == parts[second] and not lexicon.is_number(first))
        or (times == parts[second] and first[0].isupper() and second[0].islower())
    }


def separator_in(cells: pd.Series, known_codes: Collection[str] = ()) -> str:
    """A comma separates codes only if what stands around it is also used without it, and it is no decimal comma."""
    values = set(cells.unique()[:_VALUES].tolist()) - set(known_codes)
    if any(";" in value for value in values):
        return ";"
    alone = {fold(value) for value in (*values, *known_codes)}
    pairs = [value.split(",") for value in values if "," in value]
    are_numbers = all(lexicon.is_number(",".join(pair)) for pair in pairs)
    are_quarters = all(pair[1] in ("5", "25", "50", "75") for pair in pairs)
    if are_numbers and (are_quarters or not all(map(alone.issuperset, pairs))):
        values -= {",".join(pair) for pair in pairs}
    for separator in "|；,，、":
        joined = [value for value in values if separator in value]
        glued = glued_parts(cells, separator) if joined else ()
        parted = (listed_codes(value, separator, glued) for value in joined)
        lists = [codes for codes in parted if len(codes) > 1]
        if 2 * sum(not alone.isdisjoint(map(fold, codes)) for codes in lists) > len(lists):
            return separator
    return ";"
