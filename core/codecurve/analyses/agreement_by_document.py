"""In which documents do the coders part?"""

import numpy as np
import pandas as pd

from codecurve.analyses.breakdowns import View
from codecurve.analyses.ratings import ratings
from codecurve.basics.arrays import Array, ratio
from codecurve.conventions.wording import count, figure
from codecurve.stats.agreement import coefficients_within
from codecurve.study.counted import exclusive_variables
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings

_MOST_ROWS = 200_000
_METHOD = (
    "Each code was scored as a yes/no variable over a document's sentences that two or more humans read, before "
    "adjudication: by Cohen's kappa for two coders, and Krippendorff's alpha otherwise. One document gives no "
    "interval. A disagreement is a sentence and a code, or an exactly-one variable, on which its readers differ. "
    "Documents were ranked by those, less the number that is usual for as many sentences with as many readers."
)


def per_document(coded: HandLabels, rows: Readings, sentences: Array) -> View:
    table, notes = _coefficients_table(coded, rows)
    ranked = _ranking(coded, sentences)
    return View(table, {"documents": ranked}, notes, _headline(ranked), _METHOD)


def document_names(coded: HandLabels) -> pd.Series:
    """For each of the coding's documents. A sentence with no document is its own, under its name."""
    firsts = coded.study.sentences.take(coded.sentences[np.flatnonzero(np.diff(coded.document, prepend=-1))])
    return firsts["document"].mask(firsts["document"] == "", firsts["name"]).reset_index(drop=True)


def _coefficients_table(coded: HandLabels, rows: Readings) -> tuple[pd.DataFrame, list[str]]:
    """A row per document and code, and any notes. All documents are scored at once, as there may be thousands."""
    documents, place = np.unique(coded.document[rows.sentence], return_inverse=True)
    is_long = len(documents) * len(coded.codes) > _MOST_ROWS
    parts = []
    for rated in ratings(coded, rows):
        found = coefficients_within(rows.sentence, rows.coder, rated.given, place, rated.categories, rated.is_ordered)
        if rated.is_whole_variable:
            found["applied"] = found["sentences"]
        document, name = np.nonzero(found["applied"] if is_long else found["sentences"])
        part = pd.DataFrame({column: np.asarray(values)[document, name] for column, values in found.items()})
        part.insert(0, "code", pd.array(rated.names, "str").take(name))
        parts.append(part.assign(document=documents[document], by_kappa=(part["coders"] == 2) & (not rated.is_ordered)))

    table = pd.concat(parts).sort_values("document", kind="stable", ignore_index=True)
    table.loc[table["sentences"] < 2, ["kappa", "alpha"]] = np.nan
    by_kappa = table.pop("by_kappa").to_numpy()
    added = {
        "coefficient": pd.array(["alpha", "kappa"], "str").take(by_kappa.astype(int)),
        "low": np.nan,
        "high": np.nan,
        "document": document_names(coded).array.take(table.pop("document").to_numpy()),
        "estimate": np.where(by_kappa, table["kappa"], table["alpha"]),
    }
    for position, (column, values) in enumerate(added.items(), 4):
        table.insert(position, column, values)
    notes = ["There are many documents, so a code has no row where nobody applied it."] if is_long else []
    return table, notes


def _ranking(coded: HandLabels, sentences: Array) -> pd.DataFrame:
    """A row per document with any of these sentences, from that with most disagreements beyond the usual."""
    disputed = coded.disputed[sentences]
    for columns in exclusive_variables(coded.study).values():  # one question, however many categories it involves
        disputed[:, columns[0]] = disputed[:, columns].any(1)
        disputed[:, columns[1:]] = False
    found = pd.DataFrame({"sentences": 1, "disputed": disputed.any(1), "disagreements": disputed.sum(1)})
    found["usual"] = found["disagreements"].groupby(coded.readers.max(1)[sentences]).transform("mean")
    table = found.groupby(coded.document[sentences]).sum()
    table.insert(0, "document", document_names(coded)[table.index])
    table.insert(3, "share_disputed", ratio(table["disputed"], table["sentences"]))
    return table.iloc[np.argsort(table["usual"] - table["disagreements"], kind="stable")].reset_index(drop=True)


def _headline(ranked: pd.DataFrame) -> str:
    worst = ranked.iloc[0]
    found = count(worst["disagreements"], "disagreement")
    if not ranked["disagreements"].any():
        return "The coders agree on every sentence that two of them read."
    if len(ranked) == 1:
        return f"Two coders read just one document, {worst['document']}. It has {found}."
    where = "on sentence" if (ranked["sentences"] == 1).all() else "in document"
    usual = figure(worst["usual"], int(worst["usual"] < 10))
    return f"The coders part most {where} {worst['document']}: {found}, where {usual} would be usual."
