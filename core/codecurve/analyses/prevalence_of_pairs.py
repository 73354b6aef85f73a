"""Which codes occur in the same sentence?"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from codecurve.analyses.prevalence_tables import as_settled
from codecurve.basics.arrays import MISSING, ratio
from codecurve.coding import samples
from codecurve.conventions.wording import percent
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.prevalence import share_of_counts
from codecurve.study.labels import HandLabels


def pairs_table(coded: HandLabels) -> pd.DataFrame:
    """For each code, the share of its sentences that carry each other code too."""
    rows = as_settled(coded)
    weights = samples.weights(coded)
    rows = rows if weights.all() else rows.take(weights[rows.sentence] > 0)
    group = jackknife_groups(coded.document[rows.sentence])[0]
    codes = len(coded.codes)
    readers = rows.per_sentence(rows.labels != MISSING, len(coded))
    sentences, estimate, low, high = np.full((4, codes, codes), np.nan)
    carrying = np.zeros(codes)
    for code in range(codes):
        own = np.flatnonzero(rows.labels[:, code] == 1)
        # A sentence's weight is shared among those who judged it for the code.
        weight = weights[rows.sentence[own]] / readers[rows.sentence[own], code]
        labels = rows.labels[own]
        present, place = np.unique(group[own], return_inverse=True)
        by_group = csr_array((weight, (place, np.arange(len(own)))), (len(present), len(own)))
        both = by_group @ (labels == 1)
        found = share_of_counts(both, by_group @ (labels != MISSING))
        sentences[code] = both.sum(0)
        estimate[code] = found.estimate
        low[code] = found.low
        high[code] = found.high
        carrying[code] = weight.sum()
    alike = coded.of_documents[:, None] == coded.of_documents  # a document's code is in no one sentence
    pairs = np.nonzero(~np.eye(codes, dtype=bool) & alike)
    names = pd.array(coded.codes, "str")
    usual = ratio(carrying, [weights @ (own > 0) for own in readers.T])
    return pd.DataFrame(
        {
            "code": names.take(pairs[0]),
            "with_code": names.take(pairs[1]),
            "sentences": sentences[pairs].round().astype(int),
            "share": estimate[pairs],
            "low": low[pairs],
            "high": high[pairs],
            "times_usual": ratio(estimate, usual)[pairs],
        },
        copy=False,
    )


def pairs_headline(table: pd.DataFrame) -> str:
    if not table["sentences"].any():
        return "No two codes occur in the same sentence."
    top = table.sort_values(["sentences", "share"]).iloc[-1]
    return (
        f"{top['code']} and {top['with_code']} occur together most often: "
        f"{percent(top['share'])} of sentences with the first also carry the second."
    )
