"""The order of an ordered variable's categories, and what their names say that it should be."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from codecurve.conventions.cells import fold
from codecurve.study.terms import ORDERED, bare, natural_order

# Variables whose order is in doubt, each with a likelier one if there is any.
Doubts = dict[str, list[str] | None]
# Each scale from its lowest step to its highest. The words of one step are parted by commas.
_LADDERS = [
    {word: place for place, step in enumerate(scale.split(" < ")) for word in step.split(", ")}
    for scale in (
        "none, no, absent, not at all < very low, very weak, minimal < low, weak, mild, minor, small, slight, little "
        "< medium, moderate, middle, mid, average, some < high, strong, severe, major, large "
        "< very high, very strong, extreme, critical",
        "very negative, strongly negative < negative, neg < somewhat negative, slightly negative < neutral, neu, mixed "
        "< somewhat positive, slightly positive < positive, pos < very positive, strongly positive",
        "strongly disagree < disagree < somewhat disagree, slightly disagree "
        "< neutral, undecided, neither agree nor disagree < somewhat agree, slightly agree < agree < strongly agree",
        "never < rarely, seldom < sometimes, occasionally < often, frequently < very often, usually < always",
        "very poor, very bad < poor, bad < fair, average < good < very good < excellent",
        "no < partly, partially, partial, maybe < yes",
        " < ".join("abcdef"),
    )
]
_NUMBER = re.compile(r"((?<!\w)-)?[0-9]+([.,][0-9]+)?")


def scales(book: pd.DataFrame) -> dict[str, list[str]]:
    """Each ordered variable's categories, as a codebook has them."""
    ordered = book[book["kind"] == ORDERED]
    return {str(variable): codes.tolist() for variable, codes in ordered.groupby("variable", sort=False)["code"]}


def in_order(book: pd.DataFrame, codes: Sequence[str]) -> pd.DataFrame:
    """The codebook with these codes in this order, in the rows that they hold now."""
    rows = np.arange(len(book))
    wanted = pd.Index(book["code"]).get_indexer(pd.Index(codes))
    rows[np.sort(wanted)] = wanted
    return book.take(rows).set_axis(book.index)


def arranged(
    before: pd.DataFrame, book: pd.DataFrame, given: Sequence[str] = (), may_be_old: bool = False
) -> tuple[pd.DataFrame, Doubts]:
    """A changed codebook, with each scale as it is `given` or else with its new categories among the old.

    A list that `may_be_old` casts doubt by any change to an order.
    """
    doubts: Doubts = {}
    earlier = scales(before)
    for variable, codes in scales(book).items():
        held = earlier.get(variable, [])
        stated = [code for code in given if code in codes]
        placed = with_new(held, codes)
        if len(stated) < len(codes):
            book = in_order(book, placed or codes)
            if not placed:
                doubts[variable] = usual_order(codes) if is_against_names(codes) else None
            continue
        book = in_order(book, stated)
        undoes = [code for code in stated if code in held] != [code for code in held if code in stated]
        likelier = placed if undoes and placed and not is_doubtful(placed) else usual_order(stated)
        if stated not in (held, likelier) and (is_doubtful(stated) or (may_be_old and undoes)):
            doubts[variable] = likelier
    return book, doubts


def by_size(code: str) -> tuple[bool, float, list[object]]:
    """A sort key: natural order, except that -1 comes before 0 and 1.5 before 1.75."""
    size = _size(code) if _NUMBER.fullmatch(_bare(code)) else None
    return size is None, size or 0, natural_order(code)


def usual_order(codes: Sequence[str]) -> list[str] | None:
    """From lowest to highest by their names, if those say. One that is off the scale, such as NA, goes last."""
    ranks = _ranks(codes)
    may_be_off_scale = 1 if len(codes) > 3 else 0
    if len(codes) - len(ranks) > may_be_off_scale:
        return None
    return sorted(codes, key=lambda code: ranks.get(code, np.inf))


def with_new(held: Sequence[str], codes: Sequence[str]) -> list[str] | None:
    """The categories with each that is not `held` in its place among those that are, if the names give it one."""
    ranks = _ranks(codes)
    found = [code for code in held if code in codes]
    sizes = [ranks[code] for code in found if code in ranks]
    sign = -1 if len(sizes) > 1 and sizes[0] > sizes[-1] else 1
    new = [code for code in codes if code not in held]
    if new and (not ranks.keys() >= set(new) or is_against_names(found) or len(ranks) < len(codes) - 1):
        return None
    for code in new:
        before = [i + 1 for i, other in enumerate(found) if other in ranks and sign * (ranks[code] - ranks[other]) >= 0]
        found.insert(max(before, default=0), code)
    return found


def is_against_names(codes: Sequence[str]) -> bool:
    """Whether numbers or known words are out of turn. A scale may run either way."""
    ranks = list(_ranks(codes).values())
    return ranks not in (sorted(ranks), sorted(ranks, reverse=True))


def is_doubtful(codes: Sequence[str]) -> bool:
    """Whether the order is against the names, or may be no more than that of the alphabet."""
    is_alphabetical = len(codes) > 2 and list(codes) == sorted(codes, key=natural_order)
    return is_against_names(codes) or (is_alphabetical and usual_order(codes) is None)


def written(codes: Sequence[str]) -> str:
    names = [bare(code) for code in codes]
    return " < ".join(names if len(set(names)) == len(names) else codes)


def _ranks(codes: Sequence[str]) -> dict[str, float]:
    """The places that names give, on the scale that has the most of them."""
    sizes = {code: _size(code) for code in codes}
    numbers = {code: size for code, size in sizes.items() if size is not None}
    words = [{code: float(ladder[_bare(code)]) for code in codes if _bare(code) in ladder} for ladder in _LADDERS]
    return max(numbers, *words, key=len)


def _size(code: str) -> float | None:
    """The number in a name such as `tone: -1`, `2 = often` or `level 3`."""
    found = _NUMBER.search(_bare(code)) or _NUMBER.match(code)
    return float(found[0].replace(",", ".")) if found else None


def _bare(code: str) -> str:
    return bare(fold(code)).replace("\u2212", "-").replace("_", " ")
