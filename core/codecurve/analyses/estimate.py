"""What is the result for the whole corpus?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result, Trained, option
from codecurve.analyses.prevalence import (
    AGREED,
    attribute_groups,
    sentence_shares,
    single_source,
    unsettled,
    with_group,
)
from codecurve.arrays import MISSING, Array, defined_mean, ratio
from codecurve.errors import CodecurveError
from codecurve.experiments.autocoding import SCALE, AutocodeExperiment
from codecurve.experiments.base import Fit
from codecurve.stats.prevalence import Share, adjusted_count, corrected_share, share
from codecurve.study.coding import Coding, machine_labels
from codecurve.study.model import MACHINE, Study
from codecurve.wording import count

LEAST_RANDOM_DOCUMENTS = 5


@dataclass(frozen=True)
class _Evidence:
    """One code over some sentences of the study."""

    by_hand: Array  # NaN where nobody read it
    expected: Array  # the machine's probability, out of fold where hand-coded
    says_yes: Array  # the machine's decision; NaN where it gave none
    random: Array
    document: Array

    def take(self, rows: Array) -> "_Evidence":
        return _Evidence(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True, kw_only=True)
class Estimate(Trained):
    """Each code's prevalence in the whole corpus, corrected for the machine's errors."""

    command = "estimate"

    sample: str = option(
        "",
        "How the hand-coded documents were chosen. By default, as each is marked in the study.",
        choices=("", "random", "other"),
    )
    by: str = option("", "A row per value of an attribute such as year.")
    machine: str = option("", "Correct this imported machine coder's labels, in place of the classifier's.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded, everything = self.coding(study), np.arange(len(study.sentences))
        group, names = attribute_groups(study, self.by, everything) if self.by else (everything[:0], [])
        rows, source = single_source(coded)
        shares = sentence_shares(rows, len(coded))
        machine = _imported(coded, self.machine, shares) if self.machine else self._classifier(coded, fit)
        random = (
            np.full(len(everything), self.sample == "random") if self.sample else study.sentences["random"].to_numpy()
        )
        members = [np.flatnonzero(group == i) for i in range(len(names))]

        overall, groups = [], []
        for code, (expected, says_yes) in enumerate(machine):
            by_hand = np.full(len(everything), np.nan)
            by_hand[coded.sentences] = shares[:, code]
            # Where the machine is silent, any constant keeps the estimate unbiased.
            expected = np.where(np.isnan(expected), np.nan_to_num(defined_mean(by_hand)), expected)
            evidence = _Evidence(by_hand, expected, says_yes, random, study.document)
            overall.append(_row(evidence))
            groups.append([_row(evidence.take(inside)) for inside in members])

        def tabled(found: list[dict[str, float]]) -> pd.DataFrame:
            return pd.DataFrame([{"code": code, **row} for code, row in zip(coded.codes, found, strict=True)])

        table = whole = tabled(overall)
        if self.by:
            table = with_group(
                {name: tabled([found[i] for found in groups]) for i, name in enumerate(names)}, self.by, 4
            )
        labels = "the agreed labels" if source == AGREED else "the mean of the coders' readings"
        all_coded = len(coded) == len(everything)
        return self.result(
            coded,
            headline=_headline(whole, all_coded) + unsettled(coded),
            table=table,
            tables={"overall": whole} if self.by else {},
            notes=_notes(whole, table, labels, all_coded),
            method=self._method(study, labels, claimed=bool(whole["low"].notna().any())),
        )

    def _classifier(self, coded: Coding, fit: Fit) -> Iterator[tuple[Array, Array]]:
        experiment = AutocodeExperiment(**self.training(coded.study))
        sample = coded.sentences[experiment.sample(coded).rows]
        found = fit(experiment, coded)
        for code in range(len(coded.codes)):
            expected, says_yes = np.full((2, len(coded.study.sentences)), np.nan)
            expected[found["rest"]], says_yes[found["rest"]] = (
                found["rest_expected"][:, code] / SCALE,
                found["rest_decisions"][:, code],
            )
            expected[sample], says_yes[sample] = found["probability"][:, code], found["decisions"][:, code]
            yield expected, says_yes

    def _method(self, study: Study, labels: str, claimed: bool) -> str:
        machine = (
            f"Predictions were the labels of {self.machine}, each replaced by its rate of being a yes by hand."
            if self.machine
            else f"Probabilities were cross-fitted over five folds of documents. {self.learner_method(study)}"
        )
        interval = (
            "Only documents drawn at random entered the correction; other hand-coded sentences count as they were "
            "coded. 95% intervals are Wilson's, from a jackknife over those documents with a finite-population "
            "correction."
            if claimed
            else "The hand-coded documents are not known to be a random sample, so no confidence level is claimed."
        )
        return (
            f"Prevalence over all {count(len(study.sentences), 'sentence')} was estimated by prediction-powered "
            f"inference: the mean predicted probability, plus the mean error against {labels} on hand-coded "
            f"sentences. {interval} {machine}"
        )


def _imported(coded: Coding, name: str, shares: Array) -> Iterator[tuple[Array, Array]]:
    if name not in (machines := coded.study.coders_of_kind(MACHINE)):
        raise CodecurveError(f'There is no machine coder "{name}". This study has: {", ".join(machines) or "none"}.')
    for labels, by_hand in zip(machine_labels(coded.study, name).T, shares.T, strict=True):
        rates = [defined_mean(by_hand[labels[coded.sentences] == label]) for label in (0, 1, MISSING)]
        yield np.array(rates)[labels], np.where(labels == MISSING, np.nan, labels)


def _row(evidence: _Evidence) -> dict[str, float]:
    read = ~np.isnan(evidence.by_hand)
    drawn = read & evidence.random
    random_documents = len(np.unique(evidence.document[drawn]))
    # With too few random documents, all hand-coded ones stand in for them, and nothing is claimed.
    claimed = random_documents >= LEAST_RANDOM_DOCUMENTS or read.all()
    sample = drawn if claimed else read
    # Sentences coded for some other reason are known exactly. The sample speaks for all the others.
    known, others = read & ~sample, ~read | sample
    values, document = evidence.by_hand[sample, None], evidence.document[sample]
    sampled = min(ratio(random_documents, len(pd.unique(evidence.document[others]))), ratio(sample.sum(), others.sum()))
    unsampled = np.array([1 - np.nan_to_num(sampled)])
    expected = defined_mean(evidence.expected[others, None], 0)

    def of_all(found: Share) -> list[float]:
        parts = [part[0] if others.any() else 0 for part in (found.estimate, found.low, found.high)]
        totals = [(evidence.by_hand[known].sum() + part * others.sum()) / len(read) for part in parts]
        return totals if claimed else [totals[0], np.nan, np.nan]

    corrected = corrected_share(values, evidence.expected[sample, None], document, expected, unsampled)
    raw, checked = defined_mean(evidence.says_yes), read & ~np.isnan(evidence.says_yes)
    return {
        **dict(zip(["prevalence", "low", "high"], of_all(corrected), strict=True)),
        **dict(zip(["hand_only", "hand_low", "hand_high"], of_all(share(values, document, unsampled)), strict=True)),
        "raw_count": float(raw),
        "adjusted_count": np.nan
        if claimed
        else float(adjusted_count(evidence.by_hand[checked], evidence.says_yes[checked], raw)),
        "random_documents": random_documents,
        "hand_coded": int(read.sum()),
        "sentences": len(read),
    }


def _headline(table: pd.DataFrame, all_coded: bool) -> str:
    if table["prevalence"].isna().all():
        return "No code was judged by hand in these rounds."
    top = table.loc[table["prevalence"].idxmax()]
    corpus = count(top["sentences"], "sentence")
    lead = f"Across all {corpus}, {top['code']} is the commonest code, in {top['prevalence']:.1%}"
    if top["hand_coded"] == top["sentences"]:
        return f"{lead}. All are hand-coded, so this is a count."
    if np.isnan(top["low"]) and all_coded:
        rest = count(top["sentences"] - top["hand_coded"], "sentence")
        return f"{lead}. This is a count, but for {rest} without a coder's own reading of it."
    if np.isnan(top["low"]):
        return f"{lead}. This has no confidence level, as too few hand-coded documents were drawn at random."
    return f"{lead} (95% interval {top['low']:.1%} to {top['high']:.1%})."


def _notes(whole: pd.DataFrame, table: pd.DataFrame, labels: str, all_coded: bool) -> list[str]:
    notes = [f"The estimate is of what coding everything by hand would give, using {labels}."]
    if all_coded:
        notes.append("Every sentence is hand-coded. Import uncoded documents to estimate beyond them.")
    elif whole["low"].isna().all():
        notes.append(
            "No method is safe when the documents were chosen some other way, so two corrections stand side by side. "
            "For an interval, draw 20 to 30 documents at random on the Plan page and code them."
        )
    elif table["low"].isna().any():
        notes.append(f"A row with fewer than {LEAST_RANDOM_DOCUMENTS} random hand-coded documents has no interval.")
    return notes
