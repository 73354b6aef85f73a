"""What is the result for the whole corpus?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.base import SELECTIVE_ADVICE, Result, option
from codecurve.analyses.evidence import Correcting, expected_by, is_of_use, per_code
from codecurve.analyses.groups import attribute_groups, group_column, grouped, with_group
from codecurve.analyses.prevalence_tables import with_shares_of_parents
from codecurve.basics.arrays import Array, defined_mean, smoothed_mean
from codecurve.coding import samples
from codecurve.coding.eligible import units_left
from codecurve.conventions.wording import count, listed, percent
from codecurve.experiments.base import Fit
from codecurve.stats.corrected import LEAST_UNITS, Draw, corrected, stand_in
from codecurve.stats.hand_values import HandValues
from codecurve.stats.prevalence import adjusted_count
from codecurve.study import origins
from codecurve.study.batches import batches
from codecurve.study.terms import ANY, DRAWN, SENTENCES
from codecurve.study.view import Study

# What a row rests on.
COUNTED, SAMPLED, PART = "all hand-coded", "random sample", "random sample of a part"
TOO_FEW, NO_SAMPLE, UNCHECKED = "too small a sample", "no random sample", "unchecked: the machine's figure"
SELECTIVE, UNREAD = "read on a selected part only", "not read"
_DRAW = "For an interval, draw 20 to 30 documents at random on the Batches page and code them."
_WAITING = 'A random batch counts from the top of each list down to where rows have neither a code nor "none".'


@dataclass(frozen=True)
class _Evidence:
    """One code over some sentences of the study."""

    hand: HandValues
    row: Array  # each sentence's position in the coding, or -1
    expected: Array  # the machine's probability, out of fold where hand-coded
    says_yes: Array  # the machine's decision; NaN where it gave none
    document: Array
    stands_for: Array  # what it weighs among the hand-coded ones; 0 if it was chosen
    draws: list[Draw]
    correction: float  # for the machine's own figure, where it learnt its probabilities from chosen sentences

    def take(self, rows: Array) -> "_Evidence":
        arrays = {name: values[rows] for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        draws = [draw.take(rows) for draw in self.draws]
        return _Evidence(hand=self.hand, draws=draws, correction=self.correction, **arrays)


@dataclass(frozen=True, kw_only=True)
class Estimate(Correcting):
    """Each code's prevalence in the whole corpus, corrected for the machine's errors."""

    command = "estimate"

    by: str = option("", "A row per value of an attribute such as year.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        everything = np.arange(len(study.ids))
        samples.require_some(coded, "Prevalence")
        groups = attribute_groups(study, self.by, everything) if self.by else {}
        # A random sample speaks for the corpus even with no machine.
        is_sampled = self.has_sample(study) and len(coded) < len(everything)
        machine = self.predictions_if_any(coded, fit) if is_sampled else self.predictions(coded, fit)
        row = coded.positions()
        in_groups = machine.within(grouped(study, self.by, everything)) if machine and self.by else machine
        stands_for = np.where(row >= 0, coded.stands_for[row], 0)

        overall = []
        by_group = []
        weights = samples.weights(coded)
        each_code = per_code(coded, machine), self.draws(study), coded.selective
        for code, ((hand, expected), draws, selective) in enumerate(zip(*each_code, strict=True)):
            correction = 1.0 if coded.typical.all() else _hand_over_machine(hand, expected[coded.sentences], weights)
            says_yes = machine.says_yes(code) if machine else np.full_like(expected, np.nan)
            found = _Evidence(hand, row, expected, says_yes, study.document, stands_for, draws, correction)
            overall.append(_row(found, selective))
            if in_groups and in_groups is not machine:
                found = replace(found, expected=expected_by(in_groups, coded, code, hand))
            by_group.append([_row(found.take(inside), selective) for inside in groups.values()])

        def tabled(figures: list[dict[str, Any]]) -> pd.DataFrame:
            rows = [{"code": code, **row} for code, row in zip(coded.codes, figures, strict=True)]
            return with_shares_of_parents(pd.DataFrame(rows), coded.parents)

        table = whole = tabled(overall)
        if self.by:
            table = with_group(
                {name: tabled([own[i] for own in by_group]) for i, name in enumerate(groups)}, self.by, 4
            )
        labels = hand_values.described(coded)
        return self.result(
            coded,
            headline=_headline(whole),
            table=table,
            tables={"overall": whole} if self.by else {},
            notes=[f"The estimate is of what coding everything by hand would give, using {labels}."]
            + (
                _left_out(whole)
                + self._notes(self.drawn(study), whole)
                + samples.gaps(coded)
                + (in_groups.notes if in_groups else [])
                + (self._group_notes(table) if self.by else [])
            ),
            method=self._method(study, labels, whole, is_of_use(machine)),
        )

    def _notes(self, study: Study, whole: pd.DataFrame) -> list[str]:
        basis = whole.groupby("basis")["code"].agg(list)
        notes = []
        marked = origins.marked_random(study)
        if list(basis.index) == [COUNTED]:
            notes.append("Every sentence is hand-coded. Import uncoded documents to estimate beyond them.")
        elif marked.any() and self.sample != "other":
            documents = count(len(np.unique(study.document[marked])), "document")
            notes.append(
                f"Marked as drawn at random, but not from what: {documents}. Was that draw from all "
                f"{count(len(marked), 'sentence')} that the study now holds? If so, say it once with --sample random, "
                "or on the Prevalence page. Until then they support no interval."
            )
        elif whole["low"].isna().all() and NO_SAMPLE in basis:
            waiting = any(batch.chosen in DRAWN for batch in batches(study)) and self.sample != "other"
            advice = _WAITING if waiting else _DRAW
            notes.append(f"No method is safe without a random sample, so two corrections stand side by side. {advice}")
        if PART in basis:
            notes.append(
                "For the whole study, draw from the rest: on the Batches page, or with draw --rest."
                if can_draw_the_rest(study)
                else "For the whole study, import the batches that are out, or withdraw them and use draw --rest."
            )
        if SAMPLED in basis and (study.codebook["kind"] != ANY).any():
            notes.append("Each category is corrected by itself, so a variable's shares need not add up to 100%.")
        if SELECTIVE in basis:
            notes.append(f"There is no figure for {listed(basis[SELECTIVE])}. {SELECTIVE_ADVICE}")
        return notes

    def _group_notes(self, table: pd.DataFrame) -> list[str]:
        notes = []
        if groups := unchecked_groups(table):
            notes.append(
                f"Unchecked, as no hand-coded sample speaks for them: {listed(groups, 8)}. Those rows are "
                "the machine's own figures. Draw some on the Batches page, "
                f'or with draw --among "{self.by}={groups[0]}".'
            )
        if (table["basis"] == TOO_FEW).any():
            notes.append(f"A row with fewer than {LEAST_UNITS} random hand-coded documents has no interval.")
        return notes

    def _method(self, study: Study, labels: str, whole: pd.DataFrame, has_machine: bool) -> str:
        interval = (
            "Only sentences drawn at random entered the correction, by their probability of being drawn; those coded "
            "before a draw count in it as they were coded. 95% intervals are Wilson's, from a jackknife over each "
            "draw's units with a finite-population correction."
            if whole["low"].notna().any()
            else "The hand-coded documents are not known to be a random sample, so no confidence level is claimed."
        )
        if not has_machine:
            return f"With no machine, prevalence was estimated from {labels} in the sample. {interval}"
        return (
            f"Prevalence over {count(whole['sentences'].max(), 'sentence')} was estimated by prediction-powered "
            f"inference: the mean predicted probability, plus the mean error against {labels}. {interval} "
            + self.machine_method(study)
        )


def can_draw_the_rest(study: Study) -> bool:
    return units_left(study, SENTENCES, rest=True) > 0


def unchecked_groups(table: pd.DataFrame) -> list[str]:
    """Of a table by group, those for which only the machine speaks."""
    return table[group_column(table)][table["basis"] == UNCHECKED].unique().tolist()


def _hand_over_machine(hand: HandValues, expected: Array, weights: Array) -> float:
    """How many yeses the coders found for each that the machine expects, where the coding stands for the corpus."""
    weights = np.where(np.isnan(hand.value), 0, weights)
    return float((weights @ np.nan_to_num(hand.value) + 0.5) / (weights @ expected + 0.5))


def _row(evidence: _Evidence, selective: bool) -> dict[str, Any]:
    hand = evidence.hand
    row = evidence.row
    draws = evidence.draws
    by_hand = np.where(row >= 0, hand.value[row], np.nan)
    read = ~np.isnan(by_hand)
    found = corrected(hand, row, evidence.expected, draws)
    claimed = not np.isnan(found.share)
    if claimed:
        whole = not np.isnan(found.values).any()
        if read.all():
            basis = COUNTED
        elif np.isnan(found.low):
            basis = TOO_FEW
        else:
            basis = SAMPLED if whole else PART
    elif selective or np.isnan(hand.value).all():
        basis = SELECTIVE if selective else UNREAD
    else:  # the hand-coded sentences stand in for a sample, and nothing is claimed
        draws = [stand_in(read * evidence.stands_for)]
        found = corrected(hand, row, evidence.expected, draws)
        basis = UNCHECKED if np.isnan(found.share) and not np.isnan(evidence.says_yes).all() else NO_SAMPLE
    level = np.full(len(row), smoothed_mean(by_hand[found.sampled], evidence.stands_for[found.sampled]))
    has_figure = basis not in (SELECTIVE, UNREAD)
    alone = corrected(hand, row, level, draws if has_figure else [])
    part = ~np.isnan(found.values) if claimed else np.ones(len(row), bool)
    raw = defined_mean(evidence.says_yes[part]) if has_figure else np.array(np.nan)
    checked = found.sampled & ~np.isnan(evidence.says_yes)
    by_machine = (evidence.expected * evidence.correction).clip(max=1)
    return {
        "prevalence": np.where(read, by_hand, by_machine).mean() if basis == UNCHECKED else found.share,
        "low": found.low if claimed else np.nan,
        "high": found.high if claimed else np.nan,
        "hand_only": alone.share,
        "hand_low": alone.low if claimed else np.nan,
        "hand_high": alone.high if claimed else np.nan,
        "raw_count": float(raw),
        "adjusted_count": float(adjusted_count(by_hand[checked], evidence.says_yes[checked], raw))
        if basis in (NO_SAMPLE, TOO_FEW)
        else np.nan,
        "random_documents": len(np.unique(evidence.document[found.sampled])) if claimed else 0,
        "hand_coded": int(read[part].sum()),
        "sentences": int(part.sum()),
        "of_sentences": len(row),
        "basis": basis,
    }


def _headline(table: pd.DataFrame) -> str:
    if table["prevalence"].isna().all():
        return "No code was judged by hand on enough of these sentences to speak for the corpus."
    top = _commonest(table)
    corpus = "the sentences that could be drawn" if top["sentences"] < top["of_sentences"] else "the corpus"
    lead = f"{top['code']} is the commonest code, in {percent(top['prevalence'], 1)} of {corpus}"
    if top["basis"] == COUNTED and top["low"] == top["high"]:
        return f"{lead}, all of it hand-coded."
    if np.isnan(top["low"]):
        return f"{lead}, with no confidence level, as too little is a known random sample."
    return f"{lead} (interval {percent(top['low'], 1)} to {percent(top['high'], 1)})."


def _left_out(table: pd.DataFrame) -> list[str]:
    """A note, if the headline does not speak for every sentence."""
    if table["prevalence"].isna().all():
        return []
    top = _commonest(table)
    others = top["of_sentences"] - top["sentences"]
    if others <= 0:
        return []
    return [
        f"The estimate is for the {count(top['sentences'], 'sentence')} that could be drawn. It does not speak for "
        f"the other {others:,}, which came later or lay outside the draw."
    ]


def _commonest(table: pd.DataFrame) -> pd.Series:
    """Its row. A code with an interval goes before any without."""
    sure = table[table["low"].notna()] if table["low"].notna().any() else table
    return sure.loc[sure["prevalence"].idxmax()]
