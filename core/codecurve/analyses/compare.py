"""Do the groups differ?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses import claims, hand_values, predictors
from codecurve.analyses.base import Analysis, Result, option
from codecurve.analyses.data_table import DOCUMENT, SENTENCE, data_table
from codecurve.analyses.evidence import Correcting, Machine, is_of_use
from codecurve.analyses.groups import MOST_GROUPS, NO_VALUE
from codecurve.analyses.outcomes import UNREAD, CodeOutcome, is_counted, outcomes
from codecurve.analyses.predictors import EACH, Predictor
from codecurve.analyses.regression_model import RegressionModel
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError, NeedsAttribute, NotEnoughData
from codecurve.coding import samples
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import listed
from codecurve.experiments.base import Fit
from codecurve.stats.regression import Fitted, holm, is_identified
from codecurve.study.labels import HandLabels
from codecurve.study.view import Study

LINEAR, LOGISTIC = "linear", "logistic"
_NO_ATTRIBUTE = (
    "There is nothing to compare by. Import a table with a row per document, and columns such as year or outlet."
)


@dataclass(frozen=True, kw_only=True)
class Comparison(Analysis):
    """What is compared with what."""

    by: str = option("", "The attribute to compare by, such as outlet. Numbers and dates give a trend.")
    baseline: str = option("", "The group that the others are compared with. By default, the first.")
    cut: tuple[str, ...] = option((), "Split numbers or dates in two or more groups. Each cut starts a new one.")
    bins: str = option("", "Or put them in so many bins, by year or month, or compare each value: each.")
    control: tuple[str, ...] = option((), "Attributes to hold fixed, in a regression.")
    fixed_effects: bool = option(False, "Give each number or year of a control its own term, in place of a line.")
    model: str = option(LINEAR, "The regression's kind.", choices=(LINEAR, LOGISTIC))


@dataclass(frozen=True, kw_only=True)
class Compare(Correcting, Comparison):
    """Each code's difference between groups, or its trend, corrected for the machine's errors."""

    command = "compare"

    per: str = option(SENTENCE, "What a row of the table data is.", choices=(SENTENCE, DOCUMENT))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        samples.require_some(coded, "A comparison")
        model = self.laid_out(coded)
        has_sample = self.has_sample(study)
        counted = is_counted(coded, has_sample)
        groups = None if model.by.is_line else (model.by.level + 1, [NO_VALUE, *model.by.levels])
        machine = None if counted and not self.machine else self.predictions_if_any(coded, fit, groups)

        def each_code() -> Iterator[CodeOutcome]:
            return outcomes(model, machine, None if counted else self.draws(study, model.first), has_sample)

        differences, coefficients = [], []
        for code, outcome in zip(coded.codes, each_code(), strict=True):
            linear = outcome.fit()
            chosen = outcome.fit(logistic=True) if self.model == LOGISTIC else linear
            differences.append(pd.DataFrame({"code": code, **_differences(outcome, linear)}))
            coefficients.append(pd.DataFrame({"code": code, **_coefficients(outcome, chosen, linear)}))
        table = _with_verdicts(pd.concat(differences, ignore_index=True))
        cautions = claims.cautions(model, table)
        return self.result(
            coded,
            headline=claims.headline(model, table, cautions),
            table=judged(table, low=[0], high=[0], adjusted_p=[claims.LEVEL]),
            tables={
                "regression": judged(pd.concat(coefficients, ignore_index=True), low=[0], high=[0], p=[claims.LEVEL])
            },
            long_tables={"data": lambda: data_table(model, each_code(), self.per, machine is not None)},
            notes=claims.notes(model, table, cautions) + (machine.notes if machine and not counted else []),
            method=self._method(model, machine if is_of_use(machine) and not counted else None, counted),
        )

    def attribute(self, study: Study) -> str:
        """By default, the first that has groups or a trend. An older study's batch numbers come last."""
        for name in [self.by] if self.by else sorted(study.attributes, key=lambda name: name == "batch"):
            own = predictors.predictor(study, str(name))
            if self.by or (len(own.levels) > 1 and (own.is_line or len(own.levels) <= MOST_GROUPS)):
                return own.name
        raise NeedsAttribute(_NO_ATTRIBUTE)

    def compared(self, study: Study) -> Predictor:
        """What is compared, in its own order."""
        by = predictors.predictor(study, self.attribute(study))
        if self.cut and self.bins:
            raise CodecurveError("Give cuts or bins, but not both.")
        if self.cut:
            by = predictors.cut_at(by, self.cut)
        elif self.bins or self.baseline or not by.is_line:
            by = predictors.binned(by, self.bins.strip().lower() or EACH)
        if len(by.levels) < 2:
            raise NotEnoughData(f'"{by.name}" has fewer than two values here, so there is nothing to compare.')
        return by

    def laid_out(self, coded: HandLabels) -> RegressionModel:
        study = coded.study
        by = self.compared(coded.study)
        if not by.is_line:
            by = by.starting_with(by.position(self.baseline) if self.baseline else _first_with_coding(coded, by))
        controls = {own.name: own for own in (predictors.predictor(study, name) for name in self.control)}
        if by.name in controls:
            raise CodecurveError(f'"{by.name}" is what is compared, so it cannot be held fixed too.')
        model = RegressionModel(
            coded, [by, *map(self._as_control, controls.values())], self.hand_labels(self.drawn(study))
        )
        sentences = np.bincount(model.cell, model.size)
        if controls and not is_identified(model.design, sentences, model.contrasts[model.compared]).any():
            raise CodecurveError(
                f'"{by.name}" does not vary among sentences with the same {listed(list(controls))}, so their effects '
                "cannot be told apart. Leave out a control."
            )
        return model

    def _as_control(self, own: Predictor) -> Predictor:
        if own.is_line and not (self.fixed_effects or own.may_be_categories):
            return own
        return predictors.binned(own, predictors.YEAR if own.is_line and own.is_date else EACH)

    def _method(self, model: RegressionModel, machine: Machine | None, counted: bool) -> str:
        labels = hand_values.described(model.coded)
        outcome = (
            f"The outcome was {labels}."
            if counted
            else "The outcome was each sentence's corrected value (design-based supervised learning): its predicted "
            f"probability plus, in the random sample, the error against {labels}, divided by the probability of being "
            "drawn. Predictions were first moved by a regression of those errors on the same predictors."
        )
        if not counted and not machine:
            outcome += " No machine was used, so the prediction was a constant."
        figure = "A trend is the slope of a linear regression" if model.by.is_line else "A difference is one of means"
        if controls := [f"{own.name} (as {'a line' if own.is_line else 'groups'})" for own in model.predictors[1:]]:
            figure = f"Each figure is a coefficient of a linear regression with {listed(controls, 12)} held fixed"
        logistic = (
            " The table regression solves the score equations of a logistic model." if self.model == LOGISTIC else ""
        )
        predictions = f" {self.machine_method(model.coded.study)}" if machine else ""
        return (
            f"{outcome} {figure}, over sentences.{logistic} 95% intervals come from a jackknife over documents, with "
            "Welch and Satterthwaite's degrees of freedom, and speak of the process behind the documents. Verdicts are "
            f"at {claims.LEVEL:g}, after Holm's adjustment for all codes and groups.{predictions}"
        )


def _first_with_coding(coded: HandLabels, by: Predictor) -> int:
    """A baseline with under two coded documents would leave every difference without an interval."""
    return int(np.argmax(_documents(coded, by.level[coded.sentences], len(by.levels)) >= 2))


def _documents(coded: HandLabels, group: Array, groups: int) -> Array:
    """How many documents each group has, from the group of each hand-coded sentence, or -1."""
    pairs = pd.unique((coded.document * groups + group)[group >= 0])
    return np.bincount(pairs % groups, minlength=groups)


def _differences(outcome: CodeOutcome, fitted: Fitted) -> dict[str, object]:
    model, by = outcome.model, outcome.model.by
    step, words = by.step() if by.is_line else (1.0, "")
    estimate = step * fitted.estimate[model.compared]
    margin = step * fitted.margin[model.compared]
    groups, own = (1, slice(0, 1)) if by.is_line else (len(by.levels), slice(1, None))
    counted = outcome.parts.known + outcome.parts.weight > 0
    in_group = np.full(len(model.coded), -1)
    in_group[model.position[counted]] = model.group[counted]
    documents = _documents(model.coded, in_group, groups)
    sentences = np.bincount(model.group, outcome.sentences, groups).astype(int)
    of_sentences = np.bincount(model.group, model.size, groups).astype(int)
    means = outcome.group_means()[:groups]
    baseline = slice(0, 0) if by.is_line else slice(0, 1)
    return {
        "group": [words] if by.is_line else by.levels[1:],
        "baseline": "" if by.is_line else by.levels[0],
        "difference": estimate,
        "low": estimate - margin,
        "high": estimate + margin,
        "p": fitted.p[model.compared],
        "prevalence": means[own].clip(0, 1),
        "baseline_prevalence": np.nan if by.is_line else means[0].clip(0, 1),
        "coded_documents": documents[own],
        "baseline_documents": pd.array([None if by.is_line else documents[0]] * len(estimate), "Int64"),
        "sentences": sentences[own] + sentences[baseline].sum(),
        "of_sentences": of_sentences[own] + of_sentences[baseline].sum(),
        "basis": outcome.basis,
    }


def _coefficients(outcome: CodeOutcome, fitted: Fitted, linear: Fitted) -> dict[str, object]:
    reasons = {
        "The code was not read throughout": np.full(len(fitted.estimate), outcome.basis == UNREAD),
        "The data cannot tell this term from the others": np.isnan(linear.estimate),
        "The logistic equations have no solution: use the linear model": np.isnan(fitted.estimate),
        "Too little random coding for an interval": np.isnan(fitted.variance),
    }
    return {
        "term": outcome.model.terms,
        "coefficient": fitted.estimate,
        "low": fitted.estimate - fitted.margin,
        "high": fitted.estimate + fitted.margin,
        "standard_error": fitted.error,
        "degrees_of_freedom": np.where(np.isnan(fitted.variance), np.nan, fitted.freedom),
        "p": fitted.p,
        "note": np.select(list(reasons.values()), list(reasons), ""),
    }


def _with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    adjusted = holm(table["p"].to_numpy())
    direction = np.where(table["difference"] > 0, claims.HIGHER, claims.LOWER)
    table.insert(6, "verdict", np.where(adjusted < claims.LEVEL, direction, claims.UNCLEAR))
    table.insert(8, "adjusted_p", adjusted)
    return table
