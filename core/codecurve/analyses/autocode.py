"""Code the rest of the corpus by machine, and say for which codes that is fit to use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from codecurve.analyses import judge_summary
from codecurve.analyses.base import SELECTIVE_ADVICE, WEIGHTED_NOTE, Result, option
from codecurve.analyses.curve import repeated_texts
from codecurve.analyses.f1_scores import f1_scores
from codecurve.analyses.fitness import Judging, standing
from codecurve.analyses.panels import Candidate, classifier_as_machine, coder_as_machine
from codecurve.basics.arrays import MISSING, Array
from codecurve.coding import samples
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import count, count_that, listed
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import SCALE, Arrays, Fit
from codecurve.study.labels import HandLabels
from codecurve.study.machines import machine_coders
from codecurve.study.view import Study

_LAST = ["kappa", "human_kappa", "verdict", "more_sentences"]  # of the columns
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
class Autocode(Judging):
    """Machine codes for every sentence that no human has coded, and how far to trust them."""

    command = "autocode"

    ids_only: bool = option(False, "Leave out each sentence's text, which is most of the output's size.")

    def experiment(self, study: Study) -> AutocodeExperiment:
        return AutocodeExperiment(**self.training(study))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        experiment = self.experiment(study)
        rows = experiment.sample(coded).rows
        found = fit(experiment, coded)
        labels = coded.reference(self.seed)
        standard = self.standard(study)

        classifier = classifier_as_machine(self.classifier_name(study), coded, rows, found["decisions"])
        verdicts = standing(coded, classifier, standard)
        tables = [_quality(coded, classifier, verdicts, self.seed).assign(words=[*found["words"], "", ""])]
        for coder in machine_coders(study):
            if not coder.left_out:
                machine = coder_as_machine(coded, coder.name)
                scored = _quality(coded, machine, standing(coded, machine, standard), self.seed).assign(words="")
                scored = scored[scored["sentences"] > 0]
                tables.append(scored if len(scored) > 3 else scored.iloc[:1])  # one code needs no averages
        table = pd.concat(tables, ignore_index=True)
        table = table[[*table.columns.drop(_LAST), *_LAST]]
        judged(table, f1=[standard.bar], kappa=[standard.threshold], human_kappa=[standard.threshold])

        usable = verdicts["fit_to_use"].to_numpy()[: len(coded.codes)]
        uncoded = int((~np.isin(found["rest"], coded.sentences)).sum())
        method = (
            f"Precision, recall and F1 come from {experiment.folds(coded)}-fold cross-validation over documents, "
            "against the reference labels, with jackknife 95% intervals, no narrower than Wilson's. "
            "Thresholds and probabilities (Platt scaling) were fixed on the "
            "out-of-fold scores, and the final model was trained on all hand-coded sentences. "
            f"{standard.method} {self.learner_method(study)}{'' if coded.typical.all() else _CHOSEN_METHOD}"
        )
        return self.result(
            coded,
            headline=_headline(coded, verdicts, table),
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


def _quality(coded: HandLabels, machine: Candidate, verdicts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Its F1 scores with its `standing`. An average is fit to use when every code is."""
    table = f1_scores(coded, machine, seed)
    verdicts = verdicts[: len(coded.codes)]
    is_read = verdicts["sentences"] > 0
    averages = "" if is_read.any() and verdicts["fit_to_use"][is_read].all() else "some code is not fit to use"
    why = pd.Series([*verdicts["why_not"], averages, averages])
    table.insert(1, "coder", machine.name)
    table = table.assign(fit_to_use=why == "", why_not=why, sentences=table.pop("sentences"))
    return table.join(verdicts[_LAST]).fillna({"verdict": ""})


def _may_be_made_up(ids: pd.Series) -> bool:
    return bool(ids.str.fullmatch(r"s\d+\+*").any())


def _stage_notes(coded: HandLabels) -> list[str]:
    notes = []
    if (coded.parents >= 0).any():
        notes.append("A staged code is learnt and applied only within its parent. Its F1 includes the parent's errors.")
    if selective := [code for code, partly in zip(coded.codes, coded.selective, strict=True) if partly]:
        notes.append(f"No sentence was given {listed(selective)}. {SELECTIVE_ADVICE}")
    return notes


def _machine_codes(
    coded: HandLabels, labels: Array, found: Arrays, usable: Array, ids_only: bool
) -> Iterator[pd.DataFrame]:
    """A row per sentence and code that has no human label. A code read on a selected part is not extended."""
    rest = found["rest"]
    names = coded.study.sentences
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


def _doubts(coded: HandLabels, rows: Array, labels: Array, probability: Array) -> pd.DataFrame:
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


def _headline(coded: HandLabels, verdicts: pd.DataFrame, quality: pd.DataFrame) -> str:
    if not verdicts["fit_to_use"].any() and samples.is_outgrown(coded):
        return "Draw some at random to test the classifier: chosen sentences cannot show how good it is."
    found = judge_summary.fitness(coded.study, verdicts)
    step = judge_summary.next_step(coded.study, verdicts)
    fit_codes = quality[quality["code"].isin(coded.codes)].groupby("coder", sort=False)["fit_to_use"].sum()
    best = fit_codes.idxmax()
    if best != quality["coder"].iloc[0]:
        step = f"{best} is fit to use for {count(fit_codes[best], 'code')}: see Judge machines."
    return f"The classifier {found}. {step}".strip()
