"""Text features, learners and the solver. Nothing here knows about studies or storage."""

# How many binary problems the solver trains in one pass: the float32 numbers in a 256-bit register.
LANES = 8


def blocks(codes: int) -> list[slice]:
    """The codes in groups that fill the lanes."""
    return [slice(start, min(start + LANES, codes)) for start in range(0, codes, LANES)]
