"""How common is each code in what was coded by hand?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses.base import ANY_CODE, Analysis, Result, option
from codecurve.arrays import MISSING, Array, ratio, sum_by
from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.prevalence import share, share_of_counts
from codecurve.study.coding import Coding, Readings
from codecurve.study.model import ADJUDICATED, Study, natural_order
from codecurve.wording import count, listed, percent

MOST_GROUPS = 200
_CLEAR_SHIFT = 0.02
AGREED, READINGS = "agreed labels", "mean of coders"
_METHOD = (
    "Prevalence is the share of hand-coded sentences that carry a code, from {source}. 95% intervals are Wilson's, on "
    "the effective sample size from a leave-one-document-out jackknife."
)


@dataclass(frozen=True, kw_only=True)
class Prevalence(Analysis):
    """How many hand-coded sentences and documents carry each code."""

    command = "prevalence"

    by: str = option("", "A row per coder, per round, or per value of an attribute such as year.")
    together: bool = option(False, "Show which codes occur in the same sentence.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.coding(study)
        rows, source = single_source(coded)
        table = overall = _table(coded, rows).assign(source=source)
        notes = []
        if source == READINGS and (coded.adjudicated != MISSING).any():
            agreed = _table(coded, _as_readings(coded.agreed))
            overall["adjudicated_prevalence"] = agreed["prevalence"]
            overall["adjudicated_coverage"] = agreed["of_sentences"] / len(coded)
            notes.append(
                "Not every sentence has an agreed label, so each counts as the mean of its coders' readings. Mixing "
                "the two would make a change in how you code look like a trend. Counts are rounded."
            )
            if unread := int((coded.readers.max(1) == 0).sum()):
                notes.append(f"Left out: {count(unread, 'sentence')} with a final label but no coder's own reading.")
        elif source == READINGS and (coded.readers > 1).any():
            notes.append("Nothing is adjudicated, so a sentence counts as its readings' mean. Counts are rounded.")
        if self.together:
            table = _together(coded, rows)
        elif self.by:
            parts = dict(self._groups(coded, rows))
            table = with_group({name: _table(coded, part) for name, part in parts.items()}, self.by, 6)
        described = "the agreed labels" if source == AGREED else "the mean of each sentence's human readings"
        return self.result(
            coded,
            headline=_pair_headline(table) if self.together else _headline(overall.iloc[:-1]) + unsettled(coded),
            table=table,
            tables={} if table is overall else {"overall": overall},
            notes=notes,
            method=_METHOD.format(source=described),
        )

    def _groups(self, coded: Coding, rows: Readings) -> Iterator[tuple[str, Readings]]:
        if self.by == "coder":
            yield from ((name, coded.latest.take(coded.latest.coder == i)) for i, name in enumerate(coded.coders))
            if (coded.adjudicated != MISSING).any():
                yield ADJUDICATED, _as_readings(coded.agreed)
        elif self.by == "round":
            if not any(coded.rounds):
                raise NotEnoughData("This study has no rounds. Import the files with a round for each.")
            for i in np.unique(coded.round):
                yield coded.rounds[i] or "(none)", rows.take(coded.round[rows.sentence] == i)
        else:
            group, names = attribute_groups(coded.study, self.by, coded.sentences)
            yield from ((name, rows.take(group[rows.sentence] == i)) for i, name in enumerate(names))


def single_source(coded: Coding) -> tuple[Readings, str]:
    """The agreed labels if every judged sentence has them, and otherwise the coders' own. Never a mixture."""
    if ((coded.agreed != MISSING) | (coded.readers == 0)).all():
        return _as_readings(coded.agreed), AGREED
    return coded.latest, READINGS


def unsettled(coded: Coding) -> str:
    """Where the coders' mean stands in for agreed labels that are clearly different, a sentence that says so."""
    if single_source(coded)[1] == AGREED:
        return ""
    known = (coded.agreed != MISSING) & (coded.readers > 0)
    shift = np.nan_to_num(ratio(((coded.agreed - coded.yes / coded.readers.clip(1)) * known).sum(0), known.sum(0)))
    code, lacking = abs(shift).argmax(), ((coded.agreed == MISSING) & (coded.readers > 0)).any(1).sum()
    if abs(shift[code]) < _CLEAR_SHIFT:
        return ""
    return (
        f" These are the coders' means, with {count(lacking, 'sentence')} yet to be agreed; adjudication so far moves "
        f"{coded.codes[code]} by {100 * shift[code]:+.0f} points."
    )


def sentence_shares(rows: Readings, sentences: int) -> Array:
    """[sentence, code]: the share of its readings that say yes; NaN if it has none."""
    yes, read = (rows.per_sentence(marks, sentences) for marks in (rows.labels == 1, rows.labels != MISSING))
    return ratio(yes, read.astype(np.float32))


def attribute_groups(study: Study, attribute: str, sentences: Array) -> tuple[Array, list[str]]:
    """Each sentence's position among the attribute's values, and those values in natural order."""
    known = {name.casefold(): name for name in study.attributes}
    if attribute.casefold() not in known:
        there = listed(list(known.values()), most=12) or "none; import a column such as year with the sentences"
        raise CodecurveError(f'There is no attribute "{attribute}". This study has: {there}.')
    values = study.attributes[attribute if attribute in study.attributes else known[attribute.casefold()]].take(
        sentences
    )
    names = values.unique().tolist()
    if len(names) > MOST_GROUPS:
        raise NotEnoughData(f'"{attribute}" has {len(names):,} values, and at most {MOST_GROUPS} can be compared.')
    names.sort(key=natural_order)
    return pd.Index(names).get_indexer(values), [name or "(none)" for name in names]


def with_group(tables: dict[str, pd.DataFrame], by: str, position: int) -> pd.DataFrame:
    """Stack the groups' tables, with their names in a column at `position`."""
    table = pd.concat(tables.values(), ignore_index=True)
    names = np.repeat(list(tables), [len(part) for part in tables.values()])
    table.insert(position, f"by {by}" if by in table else by, names)
    return table


def _as_readings(labels: Array) -> Readings:
    nobody = np.zeros(len(labels), int)
    return Readings(np.arange(len(labels)), nobody, nobody, labels)


def _table(coded: Coding, rows: Readings) -> pd.DataFrame:
    labels = np.column_stack([rows.labels, rows.labels.max(1)])
    sentences, sentence = np.unique(rows.sentence, return_inverse=True)
    values = sentence_shares(Readings(sentence, rows.coder, rows.round, labels), len(sentences))
    found = share(values, coded.document[sentences])
    # A document counts as the share of its coders who found the code anywhere in it.
    by_coder = pd.DataFrame(labels).groupby([coded.document[rows.sentence], rows.coder]).max()
    documents = by_coder.where(by_coder != MISSING).groupby(level=0).mean()
    return pd.DataFrame(
        {
            "code": [*coded.codes, ANY_CODE],
            "sentences": np.nansum(values, 0, dtype=float).round().astype(int),
            "documents": documents.sum().round().astype(int).to_numpy(),
            "prevalence": found.estimate,
            "low": found.low,
            "high": found.high,
            "of_sentences": (~np.isnan(values)).sum(0),
            "of_documents": documents.count().to_numpy(),
        }
    )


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
