"""What a search means: every word must occur, in any order and letter case. A comma parts alternatives."""

import numpy as np
import pandas as pd

from codecurve.arrays import Array


def alternatives(search: str) -> list[list[str]]:
    return [words for part in search.lower().split(",") if (words := part.split())]


def matches(texts: pd.Series, search: str) -> Array:
    lowered, found = texts.str.lower(), np.zeros(len(texts), bool)
    for words in alternatives(search):
        found |= np.all([lowered.str.contains(word, regex=False) for word in words], axis=0)
    return found
