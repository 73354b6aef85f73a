"""A machine coder's own labels, as a table to take away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING
from codecurve.study.counted import machine_labels
from codecurve.study.view import Study

_ROWS_AT_ONCE = 100_000


def codes_of(study: Study, machine: str, fit_for: list[str]) -> Iterator[pd.DataFrame]:
    """A row per sentence and code that it read, in pieces."""
    labels = machine_labels(study, machine)
    is_fit = np.isin(study.codes, fit_for)
    step = max(1, _ROWS_AT_ONCE // len(study.codes))
    for start in range(0, len(labels), step):
        row, code = np.nonzero(labels[start : start + step] != MISSING)
        sentences = study.sentences.take(row + start).reset_index(drop=True)
        yield pd.DataFrame(
            {
                "machine": machine,
                "document": sentences["document"],
                "sentence": sentences["name"],
                "code": pd.array(study.codes, "str").take(code),
                "applied": labels[row + start, code] == 1,
                "fit_to_use": is_fit[code],
                "text": sentences["text"],
            }
        )
