"""How common is each code in what was coded by hand?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.base import ANY_CODE, SELECTIVE_ADVICE, Analysis, Result, option
from codecurve.analyses.groups import NO_VALUE, attribute_groups, with_group
from codecurve.analyses.hand_values import AGREED, PARTLY, READINGS, agreed_with_any, with_any
from codecurve.arrays import MISSING, Array, ratio, sum_by
from codecurve.coding import samples
from codecurve.coding.progress import is_back
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.prevalence import share, share_of_counts
from codecurve.study import stages
from codecurve.study.batches import batches
from codecurve.study.labels import Coding, Readings, coding
from codecurve.study.model import Study
from codecurve.study.terms import ADJUDICATED, MATCHING
from codecurve.wording import count, listed, percent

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
        coded = self.coding(study)
        source, typical = hand_values.source(coded), np.flatnonzero(samples.weights(coded))
        by_attribute = self.by not in ("", "coder", "round") and not self.together
        groups = attribute_groups(study, self.by, coded.sentences[typical]) if by_attribute else {}
        overall, *parts = _tables([coded], [typical, *(typical[rows] for rows in groups.values())], source == PARTLY)
        table = overall = overall.assign(source=source)
        if source == PARTLY:
            agreed = _own_table(coded, _as_readings(coded.agreed), agreed_with_any(coded))
            overall["adjudicated_prevalence"] = agreed["prevalence"]
            overall["adjudicated_coverage"] = agreed["of_sentences"] / coded.typical.sum()
        if self.together:
            rows = _as_settled(coded)
            table = _together(coded, rows.take(coded.typical[rows.sentence]))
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
            else _headline(overall[: len(coded.codes)][~coded.selective]),
            table=table,
            tables={} if table is overall else {"overall": overall},
            notes=_notes(coded, source),
            method=_METHOD.format(source=hand_values.DESCRIPTIONS[source]),
        )

    def _by_round(self, coded: Coding, with_mean: bool) -> dict[str, pd.DataFrame]:
        """Each round from its own readings. All share the rates of adjudication, or it would look like a trend."""
        if not any(coded.rounds):
            raise NotEnoughData("This study has no rounds. Import the files with a round for each.")
        rounds = [coding(coded.study, (name,), self.coders) for name in coded.rounds]
        starts = np.cumsum([0, *map(len, rounds)])
        groups = [start + np.flatnonzero(own.typical) for own, start in zip(rounds, starts, strict=False)]
        return dict(zip([name or NO_VALUE for name in coded.rounds], _tables(rounds, groups, with_mean), strict=True))


def _notes(coded: Coding, source: str) -> list[str]:
    notes = [_NOTES[source]] if source == PARTLY or (source != AGREED and (coded.readers > 1).any()) else []
    hunts = [batch for batch in batches(coded.study) if batch.chosen == MATCHING]
    if hunted := int((~coded.typical).sum()):
        notes.append(f"A search chose {count(hunted, 'sentence')}. They count only as far as a later draw lacks them.")
    if any(not batch.withdrawn and not is_back(coded.study, batch).all() for batch in hunts):
        notes.append(
            "What a search found is still out, and so is missing here. The shares may be too low until it is back."
        )
    notes += samples.gaps(coded)
    if (coded.parents >= 0).any():
        notes.append(
            "A staged code's prevalence is its share of all sentences. Its share of the parent stands beside it."
        )
    if selective := [code for code, partly in zip(coded.codes, coded.selective, strict=True) if partly]:
        notes.append(f"The share of {listed(selective)} is not one of all sentences. {SELECTIVE_ADVICE}")
    return notes


def _tables(codings: Sequence[Coding], groups: Sequence[Array], with_mean: bool) -> list[pd.DataFrame]:
    """A table for each group of the codings' sentences, which follow one another."""
    starts = np.cumsum([0, *map(len, codings)])
    settled = [_as_settled(coded) for coded in codings]
    rows = Readings(
        np.concatenate([own.sentence + start for own, start in zip(settled, starts, strict=False)]),
        np.concatenate([own.coder for own in settled]),
        np.concatenate([own.round for own in settled]),
        *[np.concatenate([with_any(coded, own.labels) for coded, own in zip(codings, settled, strict=True)])] * 2,
    )
    values = chain(hand_values.per_code(codings), filter(None, [hand_values.of_any_code(codings)]))
    document = np.concatenate([coded.study.document[coded.sentences] for coded in codings])
    weights = np.concatenate([samples.weights(coded) for coded in codings])
    tables = _counted(codings[0].study, values, groups, rows, document, weights)
    if with_mean:
        means = np.concatenate(
            [_means(coded.latest, with_any(coded, coded.latest.overall), len(coded)) for coded in codings]
        )
        tables = [
            table.assign(coders_mean=_weighted_mean(means[own], weights[own]))
            for table, own in zip(tables, groups, strict=True)
        ]
    return tables


def _by_coder(coded: Coding) -> dict[str, pd.DataFrame]:
    own = {name: coded.latest.take(coded.latest.coder == i) for i, name in enumerate(coded.coders)}
    tables = {name: _own_table(coded, rows, with_any(coded, rows.overall)) for name, rows in own.items()}
    if (coded.adjudicated != MISSING).any():
        tables[ADJUDICATED] = _own_table(coded, _as_readings(coded.agreed), agreed_with_any(coded))
    return tables


def _own_table(coded: Coding, rows: Readings, labels: Array) -> pd.DataFrame:
    """From one label per sentence, as it is."""
    document = coded.document[rows.sentence]
    values = (HandValues.exactly(np.where(column == MISSING, np.nan, column), document) for column in labels.T)
    typical = np.flatnonzero(coded.typical[rows.sentence])
    return _counted(coded.study, values, [typical], _as_readings(labels), document, np.ones(len(document)))[0]


def _counted(
    study: Study, values: Iterable[HandValues], groups: Sequence[Array], rows: Readings, document: Array, weights: Array
) -> list[pd.DataFrame]:
    found: list[list[dict[str, object]]] = [[] for _ in groups]
    for hand in values:
        for own, inside in zip(found, groups, strict=True):
            estimate, read = share(hand, inside, weights), hand.value[inside]
            counts = {
                "sentences": round(np.nansum(weights[inside] * read)),
                "of_sentences": round(weights[inside][~np.isnan(read)].sum()),
            }
            own.append({"prevalence": estimate.estimate, "low": estimate.low, "high": estimate.high, **counts})
    tables = []
    for own, inside in zip(found, groups, strict=True):
        whole = inside[weights[inside] == 1]
        table = pd.DataFrame(own).astype(dict.fromkeys(["prevalence", "low", "high"], float))
        table.insert(0, "code", [*study.codes, ANY_CODE][: len(table)])
        table["documents"], table["of_documents"] = _documents(rows.take(np.isin(rows.sentence, whole)), document)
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


def _documents(rows: Readings, document: Array) -> tuple[Array, Array]:
    """How many documents carry each code, and of how many. One counts as the share of its coders who found it there."""
    by_coder = pd.DataFrame(rows.labels).groupby([document[rows.sentence], rows.coder]).max()
    documents = by_coder.where(by_coder != MISSING).groupby(level=0).mean()
    return documents.sum().round().astype(int).to_numpy(), documents.count().to_numpy()


def _means(rows: Readings, labels: Array, sentences: int) -> Array:
    return ratio(*(rows.per_sentence(marks, sentences) for marks in (labels == 1, labels != MISSING)))


def _weighted_mean(values: Array, weights: Array) -> Array:
    return ratio(weights @ np.nan_to_num(values), weights @ ~np.isnan(values))


def _as_readings(labels: Array) -> Readings:
    nobody = np.zeros(len(labels), int)
    return Readings(np.arange(len(labels)), nobody, nobody, labels, labels)


def _as_settled(coded: Coding) -> Readings:
    """Each coder's labels, with every decision in the place of what they had said."""
    rows, unread = coded.latest, np.setdiff1d(np.arange(len(coded)), coded.latest.sentence)
    sentence, coder = np.append(rows.sentence, unread), np.append(rows.coder, np.zeros(len(unread), int))
    own, decided = np.vstack([rows.overall, coded.adjudicated[unread]]), coded.adjudicated[sentence]
    labels = stages.of_all(np.where(decided != MISSING, decided, own), coded.parents)
    return Readings(sentence, coder, coder, labels, labels).take(np.argsort(sentence, kind="stable"))


def _together(coded: Coding, rows: Readings) -> pd.DataFrame:
    """For each code, the share of its sentences that carry each other code too."""
    group, groups = jackknife_groups(coded.document[rows.sentence])
    yes, read = (rows.labels == 1).astype(np.float32), (rows.labels != MISSING).astype(np.float32)
    # Each sentence weighs 1 for a code, shared among those who judged it.
    weighted = yes / sum_by(rows.sentence, read, len(coded)).clip(1)[rows.sentence]
    both, judged = (
        np.array([weighted[group == g].T @ other[group == g] for g in range(groups)]) for other in (yes, read)
    )
    found, codes = share_of_counts(both, judged), np.array(coded.codes, object)
    code, other = np.nonzero(~np.eye(len(codes), dtype=bool))
    usual = ratio(weighted.sum(0), (rows.per_sentence(rows.labels != MISSING, len(coded)) > 0).sum(0))
    return pd.DataFrame(
        {
            "code": codes[code],
            "with_code": codes[other],
            "sentences": both.sum(0)[code, other].round().astype(int),
            "share": found.estimate[code, other],
            "low": found.low[code, other],
            "high": found.high[code, other],
            "times_usual": ratio(found.estimate, usual)[code, other],
        }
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
