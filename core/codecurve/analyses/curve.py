"""How many documents must we code before a classifier can do the rest?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from codecurve.analyses.base import MACRO, MICRO, Result, Trained, option
from codecurve.basics.arrays import Array, ratio, sum_by
from codecurve.coding import samples
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import amount, count, count_that, figure, percent, reaches
from codecurve.experiments.base import Arrays, Fit, LabelledSentences
from codecurve.experiments.curve import CurveExperiment
from codecurve.stats.accuracy import against_single_coders, decision_counts, with_averages
from codecurve.stats.intervals import all_and_without_each, jackknife_groups, jackknife_variance, t_quantile
from codecurve.study.labels import HandLabels
from codecurve.study.view import Study


@dataclass(frozen=True)
class Points:
    """A measured curve. Arrays are [size, row], where the rows are the codes and then micro and macro."""

    sample: LabelledSentences
    names: list[str]
    sizes: Array  # the last is the reference point's, once it is there
    f1: Array
    error: Array  # from the jackknife over evaluation documents
    replicates: Array  # [group, row]: the last size's F1 without each group of documents
    spread: Array  # the standard deviation between repeats
    precision: Array
    recall: Array
    runs: Array  # [run, size, row], without the reference point
    positives: Array  # [row]; for the averages, of all codes
    always_yes: Array  # [row]
    found: Arrays

    @property
    def complete(self) -> bool:
        return "decisions" in self.found


@dataclass(frozen=True, kw_only=True)
class Curved(Trained):
    """An analysis that rests on the study's learning curve."""

    repeats: int = option(10, "How many random orders of the training documents to average.", within=(1, 200))
    sizes: tuple[int, ...] = option((), "The numbers of training documents to try, such as 10,20.")
    paper_filter: bool = option(False, "Drop sentences of over 40 words or of stop words only, as paper 1 did.")

    def experiment(self, study: Study) -> CurveExperiment:
        design: dict[str, Any] = {"repeats": self.repeats, "sizes": self.sizes, "paper_filter": self.paper_filter}
        return CurveExperiment(**self.training(study), **design)

    def points(self, coded: HandLabels, fit: Fit) -> Points:
        return measure(self.experiment(coded.study), coded, fit)


@dataclass(frozen=True, kw_only=True)
class Curve(Curved):
    """How a classifier's F1 grows with the number of hand-coded documents."""

    command = "curve"

    share: float = option(0.9, "The share of the best F1 that counts as enough.", within=(0.5, 1))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        points = self.points(coded, fit)
        sample, names, sizes = points.sample, points.names, points.sizes
        margin = t_quantile(len(points.found["positives"])) * np.hypot(points.error, points.spread)
        best = points.f1[-1] if points.complete else np.full(len(names), np.nan)
        shares = ratio(points.f1, best)
        labels = coded.yes[sample.rows], coded.judges[sample.rows]
        human = against_single_coders(*labels)
        table = long_table(
            names,
            "documents",
            sizes,
            f1=points.f1,
            low=(points.f1 - margin).clip(0, 1),
            high=(points.f1 + margin).clip(0, 1),
            precision=points.precision,
            recall=points.recall,
            share_of_reference=shares,
            sentences=(sizes * len(sample.rows) / sample.documents).round().astype(int)[:, None],
            reference=(points.complete & (sizes == sizes[-1]))[:, None],
            always_yes=points.always_yes,
            human_f1=human,
        )
        table.insert(1, "learner", self.learner_name(study))

        holds = np.logical_and.accumulate(reaches(shares, self.share)[::-1])[::-1]
        enough = np.where(holds.any(0), sizes[holds.argmax(0)], np.nan)
        matched = against_single_coders(*labels, points.found["decisions"]) if points.complete else best
        summary = pd.DataFrame(
            {
                "code": names,
                "reference_f1": best,
                "enough_documents": pd.array(enough, "Int64"),
                "always_yes": points.always_yes,
                "human_f1": human,
                "classifier_f1_same_test": matched,
            }
        )
        runs = [
            long_table(names, "documents", sizes[: len(run)], run=i, f1=run) for i, run in enumerate(points.runs, 1)
        ]
        return self.result(
            coded,
            headline=self._headline(points, enough[-1]) + partly_coded(sample),
            table=judged(table, share_of_reference=[self.share]),
            tables={
                "summary": summary,
                "shares": _paper_table(points, shares, self.share),
                "runs": pd.concat(runs, ignore_index=True),
            },
            notes=_notes(points),
            method=self._method(points),
        )

    def _headline(self, points: Points, enough: float) -> str:
        if not points.complete:
            return "A first look at the curves, which will sharpen as the repeats finish."
        best, most, unit = points.f1[-1, -1], points.sizes[-1], unit_of(points.sample)
        if not best > points.always_yes[-1]:
            return f'With {count(most, unit)} the classifier is no better than saying "always yes".'
        if enough == most:
            before = f"{figure(points.f1[-2, -1])} with {count(points.sizes[-2], unit)}"
            return f"The curve is still rising. The mean F1 is {before}, and {figure(best)} with {most:,}."
        lead = count_that(int(enough), unit, "gives", "give")
        the_best = f"The best is {figure(best)}, with {count(most, unit)}."
        return f"{lead} {amount(100 * self.share)}% of the best mean F1. {the_best}"

    def _method(self, points: Points) -> str:
        sample = points.sample
        reference = "leave-one-document-out" if points.sizes[-1] == sample.documents - 1 else "ten-fold"
        return (
            f"Learning curves follow Ishita et al. (2015). The {sample.documents:,} documents ({len(sample.rows):,} "
            "sentences) were split into odd and even; classifiers trained on a growing random part of one half "
            "predicted the other, the halves were swapped, and the decisions pooled into one F1, averaged over "
            f"{count(self.repeats, 'repeat')}. The reference point is {reference} cross-validation. 95% bands combine "
            "the spread between repeats with a jackknife over evaluation documents. "
            f"{self.learner_method(sample.coded.study)} Its vocabulary came from the text of all hand-coded "
            "sentences; it saw no evaluation label."
        )


def measure(experiment: CurveExperiment, coded: HandLabels, fit: Fit) -> Points:
    sample = experiment.sample(coded)
    experiment.training_sizes(sample)  # say at once what is missing
    found = fit(experiment, coded)
    labels, (group, groups) = coded.for_testing(experiment.seed)[sample.rows], jackknife_groups(sample.document)
    sizes, counts, positives = found["sizes"], found["by_group"].astype(float), found["positives"]
    runs = with_averages(found["by_run"][:, :, 0], found["by_run"][:, :, 1], positives.sum(0))
    f1, spread = runs.mean(0), runs.std(0, ddof=min(1, len(runs) - 1))
    if "decisions" in found:
        reference = sum_by(group, decision_counts(found["decisions"], labels), groups)[:, None, :2]
        sizes, counts = np.append(sizes, found["reference_size"]), np.concatenate([counts, reference], 1)
    totals = all_and_without_each(counts)
    parts = totals[:, :, 0], totals[:, :, 1], all_and_without_each(positives)[:, None]
    pooled, whole = with_averages(*parts), [part[0] for part in parts]
    return Points(
        sample=sample,
        names=[*coded.codes, MICRO, MACRO],
        sizes=sizes,
        f1=np.concatenate([f1, pooled[0, len(f1) :]]),
        error=np.sqrt(jackknife_variance(pooled[1:])),
        replicates=pooled[1:, -1],
        spread=np.pad(spread, ((0, len(sizes) - len(spread)), (0, 0))),
        precision=with_averages(*whole, measure="precision"),
        recall=with_averages(*whole, measure="recall"),
        runs=runs,
        positives=np.append(positives.sum(0), [positives.sum()] * 2),
        always_yes=with_averages(positives.sum(0), (labels >= 0).sum(0), positives.sum(0)),
        found=found,
    )


def long_table(names: list[str], step: str, steps: Array, **columns: Array | int) -> pd.DataFrame:
    """A row per name and step, from arrays that broadcast to [step, name]."""
    flat = {key: np.broadcast_to(values, (len(steps), len(names))).T.ravel() for key, values in columns.items()}
    return pd.DataFrame({"code": np.repeat(names, len(steps)), step: np.tile(steps, len(names)), **flat})


def unit_of(sample: LabelledSentences) -> str:
    return "document" if sample.coded.documents < len(sample.coded) else "sentence"


def partly_coded(sample: LabelledSentences) -> str:
    """A sentence to follow a number of documents, if those are mostly a few sentences of each."""
    study = sample.coded.study
    if 2 * len(sample.rows) >= np.isin(study.document, study.document[sample.numbers]).sum():
        return ""
    return f" A document here is about {count(round(len(sample.rows) / sample.documents), 'coded sentence')}."


def _paper_table(points: Points, shares: Array, enough: float) -> pd.DataFrame:
    """Paper 1's Tables IV and V: F1 at a few sizes, and its share of the reference."""
    sizes = points.sizes
    wanted = np.array([10, 20, 30, 50]) * (1 if 50 <= sizes[-1] <= 120 else sizes[-1] / 101)
    columns: dict[str, Array] = {}
    for step in np.union1d(abs(sizes[:, None] - wanted).argmin(0), [len(sizes) - 1]):
        columns |= {f"f1_at_{sizes[step]}": points.f1[step], f"share_at_{sizes[step]}": shares[step]}
    table = pd.DataFrame({"code": points.names, **columns})
    return judged(table, **{name: [enough] for name in columns if name.startswith("share")})


def without_chosen(coded: HandLabels) -> list[str]:
    left_out = ~samples.as_if_random(coded)
    kinds = {"chosen sentence": left_out & coded.chosen, "sentence": left_out & ~coded.chosen}
    chosen, surplus = (count(own.sum(), kind) if own.any() else "" for kind, own in kinds.items())
    parts = list(filter(None, [chosen, surplus and f"{surplus} of the kinds that a weighted draw favoured"]))
    if not parts:
        return []
    return [f"This is of random coding, so it leaves out {' and '.join(parts)}. Auto-code learns from those too."]


def _notes(points: Points) -> list[str]:
    sample, notes = points.sample, without_chosen(points.sample.coded)
    if dropped := int(samples.as_if_random(sample.coded).sum()) - len(sample.rows):
        notes.append(f"Left out for having no text, or by paper 1's filter: {count(dropped, 'sentence')}.")
    one_class, failed = points.found["degenerate"]
    if one_class:
        notes.append(
            f"In {count(one_class, 'fit')} the training set had one class, which was then predicted throughout."
        )
    if failed:
        notes.append(f"{count(failed, 'fit')} failed on a small training set, and counted as predicting no.")
    return notes + repeated_texts(sample)


def repeated_texts(sample: LabelledSentences) -> list[str]:
    notes, unit = [], unit_of(sample)
    if copies := len(np.unique(sample.coded.document[sample.rows])) - sample.documents:
        notes.append(
            f"Counted with an earlier one that has the same text, and never tested against it: {count(copies, unit)}."
        )
    text = pd.factorize(sample.texts)[0]
    if recurring := (pd.Series(sample.document).groupby(text).transform("nunique") > 1).sum():
        notes.append(
            f"{count(recurring, 'sentence')} ({percent(recurring / len(text))}) recur in different documents. "
            "They stay, as new documents will have them too."
        )
    return notes
