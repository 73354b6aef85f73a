"""The codes in groups that the solver trains together. A staged code is decided after its parent, so needs it."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.learning import LANES
from codecurve.study.stages import lineage


@dataclass(frozen=True, eq=False)
class Block:
    codes: Array  # positions in the codebook. A parent may be in several blocks
    parents: Array  # positions in the block, or -1


def blocks_of(parents: Array) -> list[Block]:
    groups: list[list[int]] = [[]]
    for code in range(len(parents)):
        line = lineage(parents, code)
        if len({*groups[-1], *line}) > LANES:
            groups.append([])
        groups[-1] += [stage for stage in line if stage not in groups[-1]]
    return [
        Block(np.array(codes), np.array([codes.index(parents[code]) if parents[code] >= 0 else -1 for code in codes]))
        for codes in groups
    ]
