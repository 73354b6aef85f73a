"""The facts about sentences that come with the files, such as a year or an outlet."""

import numpy as np
import pandas as pd

from codecurve.arrays import Array
from codecurve.cells import fold
from codecurve.importing.merging.matching import first_given
from codecurve.importing.receipt import Receipt
from codecurve.study.model import Study
from codecurve.wording import count, listed


def attribute_values(study: Study, given: pd.DataFrame, number: Array, receipt: Receipt) -> dict[str, pd.Series]:
    """For each attribute, the values of the files that are to stand, indexed by sentence."""
    local, sentences = pd.factorize(number)
    spelling = {fold(name): name for name in study.attribute_types}
    columns: dict[str, pd.Series] = {}
    differing = []
    for header, values in given.items():
        name = spelling.setdefault(fold(str(header)), str(header))
        merged = own = first_given(values, local, len(sentences))
        if name in study.attribute_types and receipt.mapping.conflicts != "replace":
            held = study.attributes[name].take(sentences).reset_index(drop=True)
            merged = held.where(held != "", own)
        standing = own.set_axis(sentences)[((own != "") & (own == merged)).to_numpy()]
        columns[name] = columns[name].combine_first(standing) if name in columns else standing
        other = (values != "").to_numpy() & (values.array != merged.array.take(local))
        if other.any():
            differing.append(f'"{name}" ({count(len(np.unique(local[other])), "sentence")})')
    if given.shape[1]:
        receipt.note(f"Kept as attributes, not as codes: {listed([str(name) for name in given], 12)}.")
    if differing:
        receipt.note(f"Rows of one sentence differ in {listed(differing, 8)}. The first value was kept.")
    return columns
