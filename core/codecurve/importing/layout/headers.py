"""Guess whose each column is, where a header names both a coder and a code."""

import re
from collections import defaultdict

import numpy as np

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.excerpt import Column, Excerpt
from codecurve.importing.likeness import CODERS_AGREE
from codecurve.study.terms import ADJUDICATED

_BREAK = re.compile(r"[\s_.:/|\-]+|(?<=[^\W\d_])(?=\d+$)|(?<=[a-z])(?=[A-Z])")
_GROUPS_COMPARED, _CLEARLY = 12, 0.05
Cut = tuple[str, str]


def coder_and_name(excerpt: Excerpt, columns: list[Column]) -> dict[Column, tuple[str, str]]:
    """Split headers such as `ann_joy`, `bo_joy`, `ann_fear`, `bo_fear`. Headers that form no such grid are left out."""
    cuts = {
        column: [
            (column.name[: cut.start()], column.name[cut.end() :])
            for cut in _BREAK.finditer(column.name)
            if cut.start()
        ]
        for column in columns
        if lexicon.role_of(column.name.rstrip("0123456789")) != "coder"  # `coder 1` is no code "1" of one coder
    }
    # A block of headers that is simply repeated has numbers from its second time on.
    again = {
        column: excerpt.named(f"{column.name} 2", f"{column.name}.1")[:1]
        for column in columns
        if not excerpt.named(f"{column.name} 1")
    }
    if any(excerpt.side_by_side([column, *second]) > CODERS_AGREE for column, second in again.items() if second):
        cuts |= {
            column: [(column.name, "1" if own[0].name.endswith("2") else "0")] for column, own in again.items() if own
        }
    heads_of = defaultdict(set)
    for head, tail in (cut for options in cuts.values() for cut in options):
        heads_of[fold(tail)].add(fold(head))
    shared = {}
    for column, options in cuts.items():
        with_common_tail = [(head, tail) for head, tail in options if tail and len(heads_of[fold(tail)]) > 1]
        if with_common_tail:
            shared[column] = with_common_tail
    # Headers are cut before the longest ending that another has too, or the shortest for fewer or better coders.
    longest, shortest = ({column: options[end] for column, options in shared.items()} for end in (0, -1))
    found, alike = _grid(excerpt, longest, cuts)
    if shortest != longest:
        other, also = _grid(excerpt, shortest, cuts)
        is_plainer = len(other) >= len(found) and len(_coders(other)) < len(_coders(found))
        to_beat = alike - _CLEARLY if is_plainer else alike + _CLEARLY
        if also > to_beat:
            found = other
    return {column: (_coder_name(found[column][0]), found[column][1]) for column in columns if column in found}


def _grid(
    excerpt: Excerpt, halves: dict[Column, Cut], cuts: dict[Column, list[Cut]]
) -> tuple[dict[Column, Cut], float]:
    """Each column's coder and code, and how well the coders of a code agree."""
    by_head = defaultdict(list)
    by_tail = defaultdict(list)
    for column, (head, tail) in halves.items():
        by_head[fold(head)].append(column)
        by_tail[fold(tail)].append(column)
    if sum(len(own) > 1 for own in by_head.values()) < 2:
        return {}, -1

    def as_coders(side: dict[str, list[Column]], other: dict[str, list[Column]]) -> float:
        """The columns of one code agree with each other. Those of one coder do not."""
        codes = list(other.values())[:_GROUPS_COMPARED]
        named = np.mean(list(map(lexicon.names_a_coder, side))) > 0.5 or any(map(lexicon.names_a_machine, side))
        bonus = 1 if named else 0  # names outweigh any agreement
        return float(np.mean(list(map(excerpt.side_by_side, codes))) + bonus)

    head_first = as_coders(by_head, by_tail)
    tail_first = as_coders(by_tail, by_head)
    coder_first = head_first >= tail_first
    found = {column: pair if coder_first else pair[::-1] for column, pair in halves.items()}
    # `video_name` and `playlist_name` are no two coders of a `name`: they have no value in common.
    for same_name in (by_tail if coder_first else by_head).values():
        values = [column.vocabulary for column in same_name]
        if all(map(len, values)) and len(set().union(*values)) == sum(map(len, values)) > 2 * len(values):
            found = {column: pair for column, pair in found.items() if column not in same_name}
    if any(lexicon.names_a_coder(coder) for coder, _ in found.values()):
        is_one = (lexicon.names_a_coder, lexicon.names_a_machine, lexicon.agreed_rank)
        sure = {column: pair for column, pair in found.items() if any(test(pair[0]) for test in is_one)}
        known = {(fold(name), value) for column, (_, name) in sure.items() for value in column.vocabulary}
        found = {
            column: (coder, name)
            for column, (coder, name) in found.items()
            if column in sure or any((fold(name), value) in known for value in column.vocabulary)
        }
    # A code that only one of the coders has a column for.
    coders = _coders(found)
    for column, options in cuts.items():
        for coder, name in (pair if coder_first else pair[::-1] for pair in options):
            if name and (fold(coder) in coders or (coders and lexicon.coder_named(coder) == ADJUDICATED)):
                found.setdefault(column, (coder, name))
    return found, max(head_first, tail_first)


def _coders(found: dict[Column, Cut]) -> set[str]:
    return {fold(coder) for coder, _ in found.values()}


def _coder_name(part: str) -> str:
    """`annotator_H1` is H1, but `annotator_1` stays as it is."""
    if lexicon.agreed_rank(part):
        return ADJUDICATED
    part = part.strip("()[]（）")
    first, *rest = re.split(r"[\s_.:/|\-]+", part, maxsplit=1)
    return rest[0] if rest and lexicon.plain(first) in lexicon.HEADERS["coder"] and not rest[0].isdigit() else part
