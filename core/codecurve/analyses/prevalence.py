"""How common is each code in what was coded by hand?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from codecurve.analyses import hand_values
from codecurve.analyses.base import ANY_CODE, SELECTIVE_ADVICE, WEIGHTED_NOTE, Analysis, Result, option
from codecurve.analyses.groups import NO_VALUE, attribute_groups, with_group
from codecurve.analyses.hand_values import AGREED, PARTLY, READINGS, agreed_with_any, with_any
from codecurve.basics.arrays import MISSING, Array, ratio
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import samples
from codecurve.conventions.wording import count, listed, percent
from codecurve.experiments.base import Fit
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.prevalence import share, share_of_counts
from codecurve.study import stages
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.readings import Readings
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study

Group = tuple[Array, Array]  # the positions of its sentences, and the weight of every sentence
_ROWS_AT_ONCE = 100_000
_METHOD = (
    "Prevalence is the share of hand-coded sentences that carry a code, from {source}. 95% intervals are Wilson's, on "
    "the effective sample size from a leave-one-document-out jackknife."
)
_NOTES = {
    READINGS: "Nothing is adjudicated, so a sentence counts as its readings' mean. Counts are rounded.",
    PARTLY: "Not every sentence has an agreed label, so these are estimates of what adjudicating all would give. They "
    "take the settled disagreements to be typical of the open ones. The coders' own mean stands beside them.",
}


@dataclass(frozen=True, kw_only=True)
class Prevalence(Analysis):
    """How many hand-coded sentences and documents carry each code."""

    command = "prevalence"

    by: str = option("", "A row per coder, per round, or per value of an attribute such as year.")
    together: bool = option(False, "Show which codes occur in the same sentence.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        samples.require_some(coded, "Prevalence")
        source, weights = hand_values.source(coded), samples.weights(coded)
        typical = np.flatnonzero(weights)
        by_attribute = self.by not in ("", "coder", "round") and not self.together
        groups = attribute_groups(study, self.by, coded.sentences[typical]) if by_attribute else {}
        members = [typical, *(typical[rows] for rows in groups.values())]
        overall, *parts = _tables([coded], [(rows, weights) for rows in members], source == PARTLY)
        table = overall = overall.assign(source=source)
        if source == PARTLY:
            agreed = _own_table(coded, _as_readings(coded.agreed), agreed_with_any(coded))
            overall["adjudicated_prevalence"] = agreed["prevalence"]
            overall["adjudicated_coverage"] = agreed["of_sentences"] / round(weights.sum())
        if self.together:
            table = _together(coded)
        elif self.by == "coder":
            table = with_group(_by_coder(coded), self.by, 6)
        elif self.by == "round":
            table = with_group(self._by_round(coded, source == PARTLY), self.by, 6)
        elif self.by:
            table = with_group(dict(zip(groups, parts, strict=True)), self.by, 6)
        return self.result(
            coded,
            headline=_pair_headline(table)
            if self.together
            else _headline(overall[: len(coded.codes)][~coded.selective]) + _lacks(coded),
            table=table,
            tables={} if table is overall else {"overall": overall},
            notes=_notes(coded, source),
            method=_METHOD.format(source=hand_values.DESCRIPTIONS[source]),
            pieces=partial(_pieces, table) if len(table) > _ROWS_AT_ONCE else None,
        )

    def _by_round(self, coded: HandLabels, with_mean: bool) -> dict[str, pd.DataFrame]:
        """Each round from its own readings. All share the rates of adjudication, or it would look like a trend."""
        if not any(coded.rounds):
            raise NotEnoughData("This study has no rounds. Import the files with a round for each.")
        rounds = [hand_labels(coded.study, (name,), self.coders) for name in coded.rounds]
        round_of = np.repeat(np.arange(len(rounds)), list(map(len, rounds)))
        numbers = np.concatenate([own.sentences for own in rounds])
        plain = np.concatenate([~own.chosen & own.plain for own in rounds])
        in_its_batch = np.concatenate([own.stands_for for own in rounds])
        groups = []
        for i, own in enumerate(rounds):  # any other sentence also counts in the round whose draw passed it over
            put_back = 0 if plain.all() else ~plain * samples.passed_over_at(own, numbers)
            weights = (round_of == i) * in_its_batch + put_back
            groups.append((np.flatnonzero(weights), weights))
        return dict(zip([name or NO_VALUE for name in coded.rounds], _tables(rounds, groups, with_mean), strict=True))


def _pieces(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE))


def _lacks(coded: HandLabels) -> str:
    if not (lacking := samples.lacking(coded)):
        return ""
    return (
        f" These shares may be far too low: a random draw passed over {count(lacking, 'chosen sentence')}, whose "
        "coding is not here. The estimate for the whole corpus allows for that."
    )


def _notes(coded: HandLabels, source: str) -> list[str]:
    notes = [_NOTES[source]] if source == PARTLY or (source != AGREED and (coded.readers > 1).any()) else []
    if chosen := int((~coded.typical).sum()):
        notes.append(f"What was chosen ({count(chosen, 'sentence')}) counts only as far as a later draw lacks it.")
    if (coded.tilt != 1).any():
        notes.append(f"{WEIGHTED_NOTE} The counts of sentences are weighted too.")
    if (samples.evening_out(coded) != 1).any():
        notes.append(
            "The draws sampled some parts more thickly than others. Shares and counts are weighted to undo it."
        )
    notes += samples.gaps(coded)
    if (coded.parents >= 0).any():
        notes.append(
            "A staged code's prevalence is its share of all sentences. Its share of the parent stands beside it."
        )
    if selective := [code for code, partly in zip(coded.codes, coded.selective, strict=True) if partly]:
        notes.append(f"The share of {listed(selective)} is not one of all sentences. {SELECTIVE_ADVICE}")
    return notes


def _tables(codings: Sequence[HandLabels], groups: Sequence[Group], with_mean: bool) -> list[pd.DataFrame]:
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
        for coded, own, start in zip(codings, map(_as_settled, codings), starts, strict=False)
    ]
    sentence, coder, round, labels = map(np.concatenate, zip(*parts, strict=True))
    return Readings(sentence, coder, round, labels, labels)


def _by_coder(coded: HandLabels) -> dict[str, pd.DataFrame]:
    own = {name: coded.latest.take(coded.latest.coder == i) for i, name in enumerate(coded.coders)}
    tables = {name: _own_table(coded, rows, with_any(coded, rows.overall)) for name, rows in own.items()}
    if (coded.adjudicated != MISSING).any():
        tables[ADJUDICATED] = _own_table(coded, _as_readings(coded.agreed), agreed_with_any(coded))
    return tables


def _own_table(coded: HandLabels, rows: Readings, labels: Array) -> pd.DataFrame:
    """From one label per sentence, as it is."""
    document = coded.document[rows.sentence]
    values = (HandValues.exactly(np.where(column == MISSING, np.nan, column), document) for column in labels.T)
    weights = samples.weights(coded)[rows.sentence]
    everything = [(np.flatnonzero(weights), weights)]
    return _counted(coded.study, values, everything, _as_readings(labels), document, coded.typical[rows.sentence])[0]


def _counted(
    study: Study, values: Iterable[HandValues], groups: Sequence[Group], rows: Readings, document: Array, typical: Array
) -> list[pd.DataFrame]:
    found: list[list[dict[str, object]]] = [[] for _ in groups]
    for hand in values:
        for own, (inside, weights) in zip(found, groups, strict=True):
            estimate, read = share(hand, inside, weights), hand.value[inside]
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


def _as_settled(coded: HandLabels) -> Readings:
    """Each coder's labels, with every decision in the place of what they had said."""
    rows, unread = coded.latest, np.setdiff1d(np.arange(len(coded)), coded.latest.sentence)
    sentence, coder = np.append(rows.sentence, unread), np.append(rows.coder, np.zeros(len(unread), int))
    labels = coded.adjudicated[sentence]
    own = labels[: len(rows.sentence)]
    np.copyto(own, rows.overall, where=own == MISSING)
    labels = stages.of_all(labels, coded.parents)
    return Readings(sentence, coder, coder, labels, labels).take(np.argsort(sentence, kind="stable"))


def _together(coded: HandLabels) -> pd.DataFrame:
    """For each code, the share of its sentences that carry each other code too."""
    rows = _as_settled(coded)
    weights = samples.weights(coded)
    rows = rows if weights.all() else rows.take(weights[rows.sentence] > 0)
    group, codes = jackknife_groups(coded.document[rows.sentence])[0], len(coded.codes)
    readers = rows.per_sentence(rows.labels != MISSING, len(coded))
    sentences, estimate, low, high = np.full((4, codes, codes), np.nan)
    carrying = np.zeros(codes)
    for code in range(codes):
        own = np.flatnonzero(rows.labels[:, code] == 1)
        # A sentence's weight is shared among those who judged it for the code.
        weight, labels = weights[rows.sentence[own]] / readers[rows.sentence[own], code], rows.labels[own]
        present, place = np.unique(group[own], return_inverse=True)
        by_group = csr_array((weight, (place, np.arange(len(own)))), (len(present), len(own)))
        both = by_group @ (labels == 1)
        found = share_of_counts(both, by_group @ (labels != MISSING))
        sentences[code], estimate[code], low[code], high[code] = both.sum(0), found.estimate, found.low, found.high
        carrying[code] = weight.sum()
    alike = coded.of_documents[:, None] == coded.of_documents  # a document's code is in no one sentence
    pairs, names = np.nonzero(~np.eye(codes, dtype=bool) & alike), pd.array(coded.codes, "str")
    return pd.DataFrame(
        {
            "code": names.take(pairs[0]),
            "with_code": names.take(pairs[1]),
            "sentences": sentences[pairs].round().astype(int),
            "share": estimate[pairs],
            "low": low[pairs],
            "high": high[pairs],
            "times_usual": ratio(estimate, ratio(carrying, [weights @ (own > 0) for own in readers.T]))[pairs],
        },
        copy=False,
    )


def _headline(table: pd.DataFrame) -> str:
    ranked = table.dropna(subset="prevalence").sort_values("prevalence", kind="stable")
    if ranked.empty:
        return "No code was judged in these rounds."
    most, least = ranked.iloc[-1], ranked.iloc[0]
    if len(ranked) > 1 and percent(most["prevalence"]) == percent(least["prevalence"]):
        return f"Each code is in about {percent(most['prevalence'])} of sentences."
    rarest = f"; {least['code']} is the rarest, in {percent(least['prevalence'])}" if len(ranked) > 1 else ""
    return f"{most['code']} is the commonest code, in {percent(most['prevalence'])} of sentences{rarest}."


def _pair_headline(table: pd.DataFrame) -> str:
    if not table["sentences"].any():
        return "No two codes occur in the same sentence."
    top = table.sort_values(["sentences", "share"]).iloc[-1]
    return (
        f"{top['code']} and {top['with_code']} occur together most often: "
        f"{percent(top['share'])} of sentences with the first also carry the second."
    )
