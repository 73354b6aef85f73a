"""Counting the sentences and the documents that carry each code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.base import ANY_CODE
from codecurve.analyses.hand_values import agreed_with_any, with_any
from codecurve.basics.arrays import MISSING, Array, ratio
from codecurve.coding import samples
from codecurve.stats.hand_values import HandValues
from codecurve.stats.prevalence import share
from codecurve.study import stages
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study


class WeightedGroup(NamedTuple):
    inside: Array  # the positions of its sentences
    weights: Array  # of every sentence


def tables_for(codings: Sequence[HandLabels], groups: Sequence[WeightedGroup], with_mean: bool) -> list[pd.DataFrame]:
    """A table for each group of the codings' sentences, which follow one another."""
    values = chain(hand_values.per_code(codings), filter(None, [hand_values.of_any_code(codings)]))
    document = np.concatenate([coded.study.document[coded.sentences] for coded in codings])
    typical = np.concatenate([coded.typical for coded in codings])
    tables = _counted(codings[0].study, values, groups, _side_by_side(codings), document, typical)
    if with_mean:
        yes, judges = map(np.concatenate, zip(*map(_coders_counts, codings), strict=True))
        tables = [
            table.assign(coders_mean=_coders_mean(yes[own], judges[own], weights[own]))
            for table, (own, weights) in zip(tables, groups, strict=True)
        ]
    return tables


def _side_by_side(codings: Sequence[HandLabels]) -> Readings:
    """The settled readings of each coding in turn, with the column for any code."""
    starts = np.cumsum([0, *map(len, codings)])
    parts = [
        (own.sentence + start, own.coder, own.round, with_any(coded, own.labels))
        for coded, own, start in zip(codings, map(as_settled, codings), starts, strict=False)
    ]
    sentence, coder, round, labels = map(np.concatenate, zip(*parts, strict=True))
    return Readings(sentence, coder, round, labels, labels)


def tables_by_coder(coded: HandLabels) -> dict[str, pd.DataFrame]:
    own = {name: coded.latest.take(coded.latest.coder == i) for i, name in enumerate(coded.coders)}
    tables = {name: _own_table(coded, rows, with_any(coded, rows.overall)) for name, rows in own.items()}
    if (coded.adjudicated != MISSING).any():
        tables[ADJUDICATED] = agreed_table(coded)
    return tables


def agreed_table(coded: HandLabels) -> pd.DataFrame:
    """From the sentences that have an agreed label."""
    return _own_table(coded, _as_readings(coded.agreed), agreed_with_any(coded))


def _own_table(coded: HandLabels, rows: Readings, labels: Array) -> pd.DataFrame:
    """From one label per sentence, as it is."""
    document = coded.document[rows.sentence]
    values = (HandValues.exactly(np.where(column == MISSING, np.nan, column), document) for column in labels.T)
    weights = samples.weights(coded)[rows.sentence]
    everything = [WeightedGroup(np.flatnonzero(weights), weights)]
    return _counted(coded.study, values, everything, _as_readings(labels), document, coded.typical[rows.sentence])[0]


def _counted(
    study: Study,
    values: Iterable[HandValues],
    groups: Sequence[WeightedGroup],
    rows: Readings,
    document: Array,
    typical: Array,
) -> list[pd.DataFrame]:
    found: list[list[dict[str, object]]] = [[] for _ in groups]
    for hand in values:
        for own, (inside, weights) in zip(found, groups, strict=True):
            estimate = share(hand, inside, weights)
            read = hand.value[inside]
            counts = {
                "sentences": round(np.nansum(weights[inside] * read)),
                "of_sentences": round(weights[inside][~np.isnan(read)].sum()),
            }
            own.append({"prevalence": estimate.estimate, "low": estimate.low, "high": estimate.high, **counts})
    tables = []
    for own, (inside, weights) in zip(found, groups, strict=True):
        whole = inside[typical[inside] | (weights[inside] == 1)]
        table = pd.DataFrame(own).astype(dict.fromkeys(["prevalence", "low", "high"], float))
        table.insert(0, "code", [*study.codes, ANY_CODE][: len(table)])
        table["documents"], table["of_documents"] = _documents(rows, document, whole)
        table = table[["code", "sentences", "documents", "prevalence", "low", "high", "of_sentences", "of_documents"]]
        tables.append(with_shares_of_parents(table, study.parents))
    return tables


def with_shares_of_parents(table: pd.DataFrame, parents: Array) -> pd.DataFrame:
    """Where the study has staged codes, add `within_parent` to a table whose first rows are the codes."""
    if (parents < 0).all():
        return table
    shares = table["prevalence"].to_numpy()[: len(parents)]
    within = np.where(parents >= 0, ratio(shares, shares[parents]).clip(max=1), np.nan)
    return table.assign(within_parent=pd.Series(within))


def _documents(rows: Readings, document: Array, sentences: Array) -> tuple[Array, Array]:
    """How many documents carry each code, and of how many. One counts as the share of its coders who found it there."""
    inside = np.flatnonzero(np.isin(rows.sentence, sentences))
    inside = inside[np.lexsort((rows.coder[inside], document[rows.sentence[inside]]))]
    place = np.unique(document[rows.sentence[inside]], return_inverse=True)[1]
    starts = np.flatnonzero(np.diff(place, prepend=-1) | np.diff(rows.coder[inside], prepend=-1))
    said = np.maximum.reduceat(rows.labels[inside], starts)
    by_coder = replace(_as_readings(said), sentence=place[starts])
    found, judged = (by_coder.per_sentence(marks, place.max(initial=-1) + 1) for marks in _marks(said))
    carrying = [(yes / coders.clip(1)).sum() for yes, coders in zip(found.T, judged.T, strict=True)]
    return np.round(carrying).astype(int), (judged > 0).sum(0)


def _marks(labels: Array) -> Iterator[Array]:
    yield labels == 1
    yield labels != MISSING


def _coders_counts(coded: HandLabels) -> list[Array]:
    """[sentence, code] twice: how many coders applied it, and how many judged it."""
    return [coded.latest.per_sentence(marks, len(coded)) for marks in _marks(with_any(coded, coded.latest.overall))]


def _coders_mean(yes: Array, judges: Array, weights: Array) -> Array:
    return np.array(
        [
            ratio((weights * applied / judged.clip(1)).sum(), weights[judged > 0].sum())
            for applied, judged in zip(yes.T, judges.T, strict=True)
        ]
    )


def _as_readings(labels: Array) -> Readings:
    nobody = np.zeros(len(labels), int)
    return Readings(np.arange(len(labels)), nobody, nobody, labels, labels)


def as_settled(coded: HandLabels) -> Readings:
    """Each coder's labels, with every decision in the place of what they had said."""
    rows = coded.latest
    unread = np.setdiff1d(np.arange(len(coded)), rows.sentence)
    sentence = np.append(rows.sentence, unread)
    coder = np.append(rows.coder, np.zeros(len(unread), int))
    labels = coded.adjudicated[sentence]
    own = labels[: len(rows.sentence)]
    np.copyto(own, rows.overall, where=own == MISSING)
    labels = stages.of_all(labels, coded.parents)
    return Readings(sentence, coder, coder, labels, labels).take(np.argsort(sentence, kind="stable"))
