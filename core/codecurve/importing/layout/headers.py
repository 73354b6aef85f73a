"""Guess which columns belong to which coder, from their headers and from how far their cells agree."""

import re
from collections import defaultdict
from itertools import combinations, islice

import numpy as np
import pandas as pd

from codecurve.cells import fold
from codecurve.importing import words
from codecurve.importing.layout.sample import Sample
from codecurve.study.terms import ADJUDICATED

_BREAK = re.compile(r"[\s_.:/|\-]+")
_SLOT = re.compile(r"(code|label|slot|theme|tag|category|topic|value|コード)?s?\d*")
_PAIRS_COMPARED = 40
# Columns that agree less than this are taken for different codes, not for different coders.
CODERS_AGREE = 0.25


def agreement(first: pd.Series, second: pd.Series) -> float:
    """Roughly kappa, with a blank as a value: near 0 for two codes, well above it for two coders."""
    shares = first.value_counts(normalize=True).mul(second.value_counts(normalize=True)).sum()
    return float(((first == second).mean() - shares) / (1 - shares)) if shares < 1 else 0.0


def mean_agreement(sample: Sample, groups: list[list[str]]) -> float:
    pairs = islice((pair for group in groups for pair in combinations(group, 2)), _PAIRS_COMPARED)
    return float(np.mean([agreement(sample.values(a), sample.values(b)) for a, b in pairs] or [0]))


def is_slot(name: str) -> bool:
    return bool(_SLOT.fullmatch(words.plain(name)))


def coder_and_name(sample: Sample, columns: list[str]) -> dict[str, tuple[str, str]]:
    """Split headers such as `ann_joy`, `bo_joy`, `ann_fear`, `bo_fear`. Headers that form no such grid are left out."""
    cuts = {
        column: [(column[: cut.start()], column[cut.end() :]) for cut in _BREAK.finditer(column) if cut.start()]
        for column in columns
    }
    heads_of = defaultdict(set)
    for head, tail in (cut for options in cuts.values() for cut in options):
        heads_of[fold(tail)].add(fold(head))
    # The longest ending that another header shares.
    halves = {
        column: shared[0]
        for column, options in cuts.items()
        if (shared := [cut for cut in options if cut[1] and len(heads_of[fold(cut[1])]) > 1])
    }
    by_head, by_tail = defaultdict(list), defaultdict(list)
    for column, (head, tail) in halves.items():
        by_head[fold(head)].append(column)
        by_tail[fold(tail)].append(column)
    if sum(len(own) > 1 for own in by_head.values()) < 2:
        return {}
    says_coder = [any(map(words.names_a_coder, side)) for side in (by_head, by_tail)]
    # The columns of one code agree with each other. Those of one coder do not.
    same_tail, same_head = (mean_agreement(sample, list(side.values())) for side in (by_tail, by_head))
    coder_first = says_coder[0] if says_coder[0] != says_coder[1] else same_tail >= same_head
    found = {column: pair if coder_first else pair[::-1] for column, pair in halves.items()}
    # `video_name` and `playlist_name` are no two coders of a `name`: they have no value in common.
    for same_name in (by_tail if coder_first else by_head).values():
        values = [sample.vocabulary(column) for column in same_name]
        if all(map(len, values)) and len(set().union(*values)) == sum(map(len, values)) > 2 * len(values):
            found = {column: pair for column, pair in found.items() if column not in same_name}
    if any(words.names_a_coder(coder) for coder, _ in found.values()):
        is_one = (words.names_a_coder, words.names_a_machine, words.agreed_rank)
        found = {column: pair for column, pair in found.items() if any(test(pair[0]) for test in is_one)}
    # A code that only one of the coders has a column for.
    coders = {fold(coder) for coder, _ in found.values()}
    for column, options in cuts.items():
        for coder, name in (pair if coder_first else pair[::-1] for pair in options):
            if name and fold(coder) in coders:
                found.setdefault(column, (coder, name))
    return {column: (_coder_name(found[column][0]), found[column][1]) for column in columns if column in found}


def _coder_name(part: str) -> str:
    """`annotator_H1` is H1, but `annotator_1` stays as it is."""
    if words.agreed_rank(part):
        return ADJUDICATED
    part = part.strip("()[]（）")
    first, *rest = _BREAK.split(part, maxsplit=1)
    return rest[0] if rest and words.plain(first) in words.HEADERS["coder"] and not rest[0].isdigit() else part
