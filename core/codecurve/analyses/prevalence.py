"""How common is each code in what was coded by hand?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.base import SELECTIVE_ADVICE, WEIGHTED_NOTE, Analysis, Result, option
from codecurve.analyses.groups import NO_VALUE, attribute_groups, with_group
from codecurve.analyses.hand_values import PARTLY, READINGS
from codecurve.analyses.prevalence_of_pairs import pairs_headline, pairs_table
from codecurve.analyses.prevalence_tables import WeightedGroup, agreed_table, tables_by_coder, tables_for
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import samples
from codecurve.conventions.wording import count, listed, percent
from codecurve.experiments.base import Fit
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.view import Study

_ROWS_AT_ONCE = 100_000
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
        coded = self.hand_labels(study)
        samples.require_some(coded, "Prevalence")
        source = hand_values.source(coded)
        weights = samples.weights(coded)
        typical = np.flatnonzero(weights)
        by_attribute = self.by not in ("", "coder", "round") and not self.together
        groups = attribute_groups(study, self.by, coded.sentences[typical]) if by_attribute else {}
        members = [typical, *(typical[rows] for rows in groups.values())]
        overall, *parts = tables_for([coded], [WeightedGroup(rows, weights) for rows in members], source == PARTLY)
        table = overall = overall.assign(source=source)
        if source == PARTLY:
            agreed = agreed_table(coded)
            overall["adjudicated_prevalence"] = agreed["prevalence"]
            overall["adjudicated_coverage"] = agreed["of_sentences"] / round(weights.sum())
        if self.together:
            table = pairs_table(coded)
        elif self.by == "coder":
            table = with_group(tables_by_coder(coded), self.by, 6)
        elif self.by == "round":
            table = with_group(self._by_round(coded, source == PARTLY), self.by, 6)
        elif self.by:
            table = with_group(dict(zip(groups, parts, strict=True)), self.by, 6)
        if self.together:
            headline = pairs_headline(table)
        else:
            headline = _headline(overall[: len(coded.codes)][~coded.selective]) + _lacks(coded)
        return self.result(
            coded,
            headline=headline,
            table=table,
            tables={} if table is overall else {"overall": overall},
            notes=_notes(coded, source),
            method=_METHOD.format(source=hand_values.described(coded)),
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
            put_back = 0 if plain.all() else np.where(plain, 0, samples.passed_over_at(own, numbers))
            weights = np.where(round_of == i, in_its_batch, 0) + put_back
            groups.append(WeightedGroup(np.flatnonzero(weights), weights))
        return dict(
            zip([name or NO_VALUE for name in coded.rounds], tables_for(rounds, groups, with_mean), strict=True)
        )


def _pieces(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE))


def _lacks(coded: HandLabels) -> str:
    lacking = samples.lacking(coded)
    if not lacking:
        return ""
    return (
        f" These shares may be far too low: a random draw passed over {count(lacking, 'chosen sentence')}, whose "
        "coding is not here. The estimate for the whole corpus allows for that."
    )


def _notes(coded: HandLabels, source: str) -> list[str]:
    notes = []
    if source == PARTLY:
        notes.append(
            f"Not every sentence has an agreed label, so these are estimates: {hand_values.without_agreed_label(coded)}"
            ". The coders' own mean stands beside them."
        )
    elif source == READINGS and (coded.readers > 1).any():
        notes.append("Nothing is adjudicated, so a sentence counts as its readings' mean. Counts are rounded.")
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
            "A staged code applies only within its parent code. Its prevalence is its share of all sentences, and its "
            "share of the parent stands beside that."
        )
    if selective := [code for code, partly in zip(coded.codes, coded.selective, strict=True) if partly]:
        notes.append(f"The share of {listed(selective)} is not one of all sentences. {SELECTIVE_ADVICE}")
    return notes


def _headline(table: pd.DataFrame) -> str:
    ranked = table.dropna(subset="prevalence").sort_values("prevalence", kind="stable")
    if ranked.empty:
        return "No code was judged in these rounds."
    most = ranked.iloc[-1]
    least = ranked.iloc[0]
    if len(ranked) > 1 and percent(most["prevalence"]) == percent(least["prevalence"]):
        return f"Each code is in about {percent(most['prevalence'])} of sentences."
    rarest = f"; {least['code']} is the rarest, in {percent(least['prevalence'])}" if len(ranked) > 1 else ""
    return f"{most['code']} is the commonest code, in {percent(most['prevalence'])} of sentences{rarest}."
