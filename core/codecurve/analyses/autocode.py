"""Code the rest of the corpus by machine, and say for which codes that is fit to use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from codecurve.analyses.base import MACRO, MICRO, SELECTIVE_ADVICE, WEIGHTED_NOTE, Result, Trained, option
from codecurve.analyses.curve import repeated_texts
from codecurve.arrays import MISSING, Array, sum_by
from codecurve.coding import samples
from codecurve.columns import judged
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import SCALE, Arrays, Fit
from codecurve.stats.accuracy import against_single_coders, decision_counts, f1_limits, with_averages
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, t_quantile
from codecurve.study.labels import Coding, machine_labels
from codecurve.study.model import Study
from codecurve.study.terms import MACHINE
from codecurve.study.training import training
from codecurve.wording import count, count_that, figure, listed, reaches

CLASSIFIER = "(classifier)"
_DOUBTS_SHOWN = 200
_ROWS_AT_ONCE = 100_000
_MADE_UP_IDS = (
    "Where a file had no ids, s12 is the 12th sentence imported into its document, or the 12th of those with none. "
    "The machine codes are in that order, and can be matched to the file by their text."
)
_CHOSEN_METHOD = (
    " Some training sentences were chosen, so each threshold was instead the one with the best expected F1 over the "
    "corpus, saying yes at most 1.5 times as often as expected. In testing, a chosen sentence weighed as much as the "
    "share of the remaining sentences that later random draws sampled."
)
_NOT_TESTED = "Some chosen sentences have no random draw after them, so they train the classifier and do not test it."
_HARDER_REST = (
    "The F1 is that of new documents. Choosing has taken most of a rare code's clear cases from this corpus, so the "
    "machine's codes on the rest score lower by themselves. Use them together with the hand codes."
)


@dataclass(frozen=True, kw_only=True)
class Autocode(Trained):
    """Machine codes for every sentence that no human has coded, and how far to trust them."""

    command = "autocode"

    bar: float | None = option(
        None, "The least F1 at which a code is fit to use. By default, the study's.", within=(0, 1)
    )
    ids_only: bool = option(False, "Leave out each sentence's text, which is most of the output's size.")

    def experiment(self, study: Study) -> AutocodeExperiment:
        return AutocodeExperiment(**self.training(study))

    def run(self, study: Study, fit: Fit) -> Result:
        coded, experiment = self.coding(study), self.experiment(study)
        rows = experiment.sample(coded).rows
        found = fit(experiment, coded)
        labels, bar = coded.reference(self.seed), study.settings.f1_bar if self.bar is None else self.bar

        truth = coded.for_testing(self.seed)
        own = quality(coded, rows, found["decisions"], truth[rows], bar).assign(words=[*found["words"], "", ""])
        tables = [own.assign(coder=CLASSIFIER)]
        for machine in study.coders["coder"][(study.coders["kind"] == MACHINE) & ~study.coders["left_out"]]:
            theirs = machine_labels(study, machine)[coded.sentences]
            scored = quality(
                coded, np.arange(len(coded)), theirs == 1, np.where(theirs == MISSING, MISSING, truth), bar
            )
            scored = scored[scored["sentences"] > 0].assign(coder=machine, words="")
            tables.append(scored if len(scored) > 3 else scored.iloc[:1])  # one code needs no averages
        table = pd.concat(tables, ignore_index=True)
        judged(table, f1=[bar]).insert(1, "coder", table.pop("coder"))

        usable = own["fit_to_use"].to_numpy()[: len(coded.codes)]
        uncoded = int((~np.isin(found["rest"], coded.sentences)).sum())
        method = (
            f"Precision, recall and F1 come from {experiment.folds(coded)}-fold cross-validation over documents, "
            "against the reference labels, with jackknife 95% intervals, no narrower than Wilson's. "
            "Thresholds and probabilities (Platt scaling) were fixed on the "
            "out-of-fold scores, and the final model was trained on all hand-coded sentences. A code is fit to use "
            f'when its F1 is above that of "always yes" beyond noise, and at least {bar:g}. '
            f"{self.learner_method(study)}{'' if coded.typical.all() else _CHOSEN_METHOD}"
        )
        return self.result(
            coded,
            headline=_headline(coded, usable, own["f1"].to_numpy()[: len(coded.codes)], bar),
            table=table,
            tables={"quality": table, "doubts": _doubts(coded, rows, labels[rows], found["probability"])},
            notes=[
                f"{count_that(uncoded, 'sentence', 'was', 'were')} coded by machine. Machine codes never replace or "
                "count as human ones."
                if uncoded
                else "Every sentence with text is hand-coded. Import uncoded documents to have them coded.",
                *([_MADE_UP_IDS] if _may_be_made_up(study.sentences["name"].take(found["rest"])) else []),
                *repeated_texts(experiment.sample(coded)),
                *_stage_notes(coded),
                *([WEIGHTED_NOTE] if (coded.tilt != 1).any() else []),
                *([_NOT_TESTED] if samples.is_outgrown(coded) else []),
                *([] if coded.typical.all() else [_HARDER_REST]),
            ],
            method=method,
            pieces=partial(_machine_codes, coded, labels, found, usable, self.ids_only),
        )


@dataclass(frozen=True, kw_only=True)
class Quality(Autocode):
    """Auto-code for its table of quality alone."""

    def experiment(self, study: Study) -> AutocodeExperiment:
        return super().experiment(study).in_short()


def quality(coded: Coding, rows: Array, says_yes: Array, truth: Array, bar: float) -> pd.DataFrame:
    """Decisions on `rows` of the coding, scored against the reference labels and against single coders."""
    weights = samples.weights(coded)[rows, None]
    truth = np.where(weights > 0, truth, np.int8(MISSING))
    group, groups = jackknife_groups(training(coded).twins[rows])
    counts = decision_counts(says_yes, truth)
    by_group = sum_by(group, counts if (weights == 1).all() else counts * weights[:, None], groups)
    by_group = by_group[by_group[:, 3].any(1)]
    hits, predicted, positives, tested = all_and_without_each(by_group).transpose(1, 0, 2)
    f1, floor = with_averages(hits, predicted, positives), with_averages(positives, tested, positives)
    margin, lead_margin = (t_quantile(len(by_group)) * np.sqrt(jackknife_variance(v[1:])) for v in (f1, f1 - floor))
    # With a handful of hits, the jackknife has too little to go on: one hit and no error would be an F1 of exactly 1.
    least, most = (np.append(end, [np.nan] * 2) for end in f1_limits(hits[0], predicted[0], positives[0]))
    clear = (f1[0] - floor[0] > lead_margin) & (np.append(hits[0], [hits[0].sum()] * 2) >= 5)
    reasons = {
        "read on a selected part only": np.append(coded.selective, [False, False]),
        "no random sample to check against": np.full(len(clear), not weights.any()),
        "no positive to check against": np.isnan(f1[0]),
        'not clearly above "always yes"': ~clear,
        f"below {bar:g}": ~reaches(f1[0], bar),
    }
    why = np.select(list(reasons.values()), list(reasons), "")
    humans = coded.yes[rows] * (truth >= 0), coded.judges[rows] * (truth >= 0)
    return pd.DataFrame(
        {
            "code": [*coded.codes, MICRO, MACRO],
            "precision": with_averages(hits[0], predicted[0], positives[0], measure="precision"),
            "recall": with_averages(hits[0], predicted[0], positives[0], measure="recall"),
            "f1": f1[0],
            "low": np.where(np.isnan(f1[0]), np.nan, np.fmin(f1[0] - margin, least).clip(0)),
            "high": np.where(np.isnan(f1[0]), np.nan, np.fmax(f1[0] + margin, most).clip(max=1)),
            "always_yes": floor[0],
            "human_f1": against_single_coders(*humans, weights=weights),
            "machine_f1_same_test": against_single_coders(*humans, says_yes, weights),
            "fit_to_use": why == "",
            "why_not": why,
            "sentences": np.append((truth >= 0).sum(0), [(truth >= 0).any(1).sum()] * 2),
        }
    )


def _may_be_made_up(ids: pd.Series) -> bool:
    return bool(ids.str.fullmatch(r"s\d+\+*").any())


def _stage_notes(coded: Coding) -> list[str]:
    notes = []
    if (coded.parents >= 0).any():
        notes.append("A staged code is learnt and applied only within its parent. Its F1 includes the parent's errors.")
    if selective := [code for code, partly in zip(coded.codes, coded.selective, strict=True) if partly]:
        notes.append(f"No sentence was given {listed(selective)}. {SELECTIVE_ADVICE}")
    return notes


def _machine_codes(
    coded: Coding, labels: Array, found: Arrays, usable: Array, ids_only: bool
) -> Iterator[pd.DataFrame]:
    """A row per sentence and code that has no human label. A code read on a selected part is not extended."""
    rest, names = found["rest"], coded.study.sentences
    by_hand = pd.Index(coded.sentences).get_indexer(rest)
    step = max(1, _ROWS_AT_ONCE // len(coded.codes))
    for start in range(0, max(len(rest), 1), step):
        known = by_hand[start : start + step]
        row, code = np.nonzero(((known < 0)[:, None] | (labels[known] == MISSING)) & ~coded.selective)
        row += start
        codes = pd.DataFrame(
            {
                "document": names["document"].array.take(rest[row]),
                "sentence": names["name"].array.take(rest[row]),
                "code": pd.array(coded.codes, "str").take(code),
                "probability": found["rest_probability"][row, code] / SCALE,
                "applied": found["rest_decisions"][row, code],
                "fit_to_use": usable[code],
                "text": names["text"].array.take(rest[row]),
            }
        )
        yield codes.drop(columns="text") if ids_only else codes


def _doubts(coded: Coding, rows: Array, labels: Array, probability: Array) -> pd.DataFrame:
    """The hand labels that a model which never saw them finds least likely."""
    doubt = np.where(labels == MISSING, 0, abs(labels - probability)).ravel()
    most = np.argpartition(-doubt, min(_DOUBTS_SHOWN, len(doubt) - 1))[:_DOUBTS_SHOWN]
    most = most[doubt[most] > 0.5]
    row, code = np.divmod(most[np.lexsort((most, -doubt[most]))], labels.shape[1])
    sentences = coded.study.sentences.take(coded.sentences[rows[row]]).reset_index(drop=True)
    return pd.DataFrame(
        {
            "document": sentences["document"],
            "sentence": sentences["name"],
            "code": np.array(coded.codes)[code],
            "by_hand": np.where(labels[row, code] == 1, "yes", "no"),
            "probability": probability[row, code].astype(float),
            "text": sentences["text"],
        }
    )


def _headline(coded: Coding, usable: Array, f1: Array, bar: float) -> str:
    codes = coded.codes
    if not usable.any() and samples.is_outgrown(coded):
        return "Draw some at random to test the classifier: chosen sentences cannot show how good it is."
    unfit = [code for code, fit in zip(codes, usable, strict=True) if not fit]
    if len(unfit) == len(codes):
        return "The classifier is not yet fit to use for any code. Code more by hand first."
    rest = f" Keep coding {listed(unfit)} by hand." if unfit else ""
    some = f"{usable.sum()} of {count(len(codes), 'code')}"
    mean = figure(f1[usable].mean(), 2, bar)
    return f"The classifier is fit to use for {some}, with a mean F1 of {mean} on those.{rest}"
