"""Where does each code stand, and what should the lab do next? `code_steps` and `study_steps` have the rules."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.advantage import Advantage
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Quality
from codecurve.analyses.base import WORTHWHILE_GAIN, Analysis, Result, Trained, option
from codecurve.analyses.code_steps import EVERYWHERE, next_step
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.gains import Gains, is_mostly_chosen
from codecurve.analyses.judge import BEST, Judge
from codecurve.analyses.plan import Plan
from codecurve.analyses.plan_for_margin import points
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.reliability import chosen_notes, judged_as, order_warning, verdict_rows
from codecurve.analyses.study_steps import Findings, Step, after_coding
from codecurve.basics.arrays import Array
from codecurve.basics.errors import NotEnoughData
from codecurve.coding.eligible import free_sentences
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import listed
from codecurve.experiments.base import Fit, Pending
from codecurve.study.labels import HandLabels
from codecurve.study.terms import ORDERED
from codecurve.study.view import Study

_LEAST_FOR_EVERYWHERE = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class OverviewResult(Result):
    steps: list[Step]  # the next, and then those that could be taken without it
    machine: str  # the machine coder that the margins rest on, if not the classifier


@dataclass
class _Parts:
    """Asks for the analyses behind the overview, and notes those that are still running or cannot be had."""

    codes: list[str]
    result_of: Callable[[Analysis], Result]
    waiting: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def result(self, name: str, analysis: Analysis) -> Result | None:
        try:
            return self.result_of(analysis)
        except Pending:
            self.waiting.append(name)
        except NotEnoughData as missing:
            self.notes.append(str(missing))
        return None

    def per_code(self, result: Result | None, table: str = "") -> pd.DataFrame:
        """Each code's first row in a result's main table, or in this further one if it has that."""
        rows = result.tables.get(table, result.table) if result else pd.DataFrame({"code": []})
        return rows.drop_duplicates("code").set_index("code").reindex(self.codes).reset_index(drop=True)

    def columns(self, name: str, analysis: Analysis, *columns: str, table: str = "") -> pd.DataFrame:
        return self.per_code(self.result(name, analysis), table).reindex(columns=list(columns))


@dataclass(frozen=True, kw_only=True)
class Overview(Correcting):
    """One row per code with its next step, and one next step for the study."""

    command = "overview"

    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def bar(self, study: Study) -> float:
        return study.settings.reliability_threshold if self.threshold is None else self.threshold

    def run(self, study: Study, fit: Fit) -> Result:
        return self.gather(study, lambda part: part.run(study, fit))

    def gather(self, study: Study, result_of: Callable[[Analysis], Result]) -> OverviewResult:
        """`result_of` may raise Pending. The analyses are asked for in the order in which a lab needs them."""
        coded = self.hand_labels(study)
        threshold = self.bar(study)
        target = study.settings.margin / 100
        parts = _Parts(coded.codes, result_of)
        scope = self.shared(Analysis)
        training = self.shared(Trained)

        prevalence = parts.columns("prevalence", Prevalence(**scope), "prevalence", "sentences")
        agreement = _agreement(study, parts.result("agreement", Agreement(**scope)))
        table = pd.DataFrame({"code": coded.codes}).join(prevalence["prevalence"])
        table = table.join(agreement.drop(columns="weighted_kappa"))
        fit_machines = self._fit_machines(study, parts)
        if fit_machines is not None:
            table["fit_machine"] = fit_machines
        quality = "f1", "human_f1", "machine_f1_same_test", "fit_to_use", "why_not"
        table = table.join(parts.columns("autocode", Quality(**training, threshold=self.threshold), *quality))
        has_text_left = free_sentences(study).any()
        fit_machine = _most_often_fit(fit_machines)
        is_unused = has_text_left and self._is_unused(coded, fit_machine)
        plan, machine = self._plan(coded, parts, fit_machine) if has_text_left else (None, "")
        outlook = Gains(**training) if is_mostly_chosen(coded) else Forecast(**training)
        table = table.join(parts.columns("forecast", outlook, "gain_per_doubling", table="lately"))
        table = table.join(parts.columns("advantage", Advantage(**training), "verdict"))
        if has_text_left:
            table["margin"] = parts.per_code(plan, "codes").get("margin_now", np.nan)

        needed = {"judge", "plan"} if has_text_left else {"judge", "autocode", "forecast"}
        ready = needed.isdisjoint(parts.waiting)
        planned = set(plan.tables["codes"]["code"]) if plan else set()
        code_steps = [
            next_step(row, threshold, ready, not coded.coders, target if row["code"] in planned else None)
            for _, row in table.iterrows()
        ]
        table["next_step"] = np.where(_everywhere(coded), EVERYWHERE, code_steps)
        table["why_not"] = table.pop("why_not").astype("str").fillna("")
        if fit_machines is not None:
            table["fit_machine"] = table.pop("fit_machine").astype("str").fillna("")
        is_ordered = study.codebook["kind"] == ORDERED
        if is_ordered.any():
            table["judged_as"] = study.codebook["variable"].where(is_ordered, "")
            table["weighted_kappa"] = agreement["weighted_kappa"]
        table["positives"] = prevalence["sentences"].astype("Int64")
        bars = {"reliability": [threshold], "low": [threshold], "high": [threshold], "f1": [study.settings.f1_bar]}
        judged(table, margin=[target], gain_per_doubling=[WORTHWHILE_GAIN], **bars)

        steps = after_coding(Findings(coded, table, threshold, plan, fit_machine if is_unused else ""))
        result = self.result(
            coded,
            headline=steps[0].says + order_warning(study),
            table=table,
            tables={"waiting": pd.DataFrame({"analysis": parts.waiting})} if parts.waiting else {},
            notes=list(dict.fromkeys(parts.notes + _notes(coded, table, self._machine_notes(coded, machine)))),
            method=self._method(study),
            requests=[steps[0].request] if steps[0].request else [],
        )
        return OverviewResult(**vars(result), steps=steps, machine=machine)

    def with_its_machine(self, study: Study, result_of: Callable[[Analysis], Result]) -> Self:
        """These settings, naming the machine coder that the margins rest on. It runs only what decides that."""
        if self.machine or not free_sentences(study).any():
            return self
        coded = self.hand_labels(study)
        parts = _Parts(coded.codes, result_of)
        fit_machine = _most_often_fit(self._fit_machines(study, parts))
        if not fit_machine:
            return self
        _, machine = self._plan(coded, parts, fit_machine)
        return replace(self, machine=machine)

    def _fit_machines(self, study: Study, parts: _Parts) -> pd.Series | None:
        """For each code, the best machine coder that is fit to use. None in a study with no machine coder."""
        coders = Judge().machine_coders(study)
        if not coders:
            return None
        judge = Judge(**self.shared(Trained), threshold=self.threshold, machine=coders)
        return parts.columns("judge", judge, "machine", table=BEST)["machine"]

    def _is_unused(self, coded: HandLabels, machine: str) -> bool:
        return bool(machine) and replace(self, machine=machine).goes_without_a_machine(coded)

    def _machine_notes(self, coded: HandLabels, machine: str) -> list[str]:
        if self._is_unused(coded, machine):
            return ["The margins are from the sample alone, with no machine."]
        return [f"The margins are with {machine} as the machine, in place of the classifier."] if machine else []

    def _plan(self, coded: HandLabels, parts: _Parts, fit_machine: str) -> tuple[Result | None, str]:
        """The plan for the study's margin, and its machine coder.

        That is the one that was asked for or else the fit one, unless the classifier's plan takes fewer hours.
        """
        plan = Plan(**self.shared(Correcting), margin=coded.study.settings.margin, threshold=self.threshold)
        if self.machine:
            return parts.result("plan", plan), self.machine
        by_coder = None
        if fit_machine and not self._is_unused(coded, fit_machine):
            by_coder = parts.result("plan", replace(plan, machine=fit_machine))
        if by_coder and not by_coder.requests:  # nothing could beat that, so nobody waits for the classifier
            return by_coder, fit_machine
        by_classifier = parts.result("plan", plan)
        if by_classifier and by_coder and _hours(by_coder) < _hours(by_classifier):
            return by_coder, fit_machine
        return by_classifier, ""

    def _method(self, study: Study) -> str:
        return (
            "A code's next step is the first that applies. Narrow or drop a code that every sentence has; revise one "
            f"whose reliability is under {self.bar(study):g}, unless its interval reaches that; have two coders read "
            "more where reliability is unmeasured, or is under the threshold with an interval that reaches it. With "
            f"text left to code, follow the plan until each prevalence is within {points(study.settings.margin / 100)}"
            ", have two coders read more until the whole interval of reliability reaches the threshold, and then "
            "report it. With none, the steps are for text still to come: use a machine coder that is fit to use; code "
            f"more where doubling would add at least {WORTHWHILE_GAIN:g} to F1, or there are too few examples to say; "
            "otherwise auto-code it if the classifier is fit to use, have two coders read more if that is unclear, and "
            f"keep coding by hand if not. {Judge(threshold=self.threshold).standard(study).method} "
            + self.learner_method(study)
        )


def _agreement(study: Study, result: Result | None) -> pd.DataFrame:
    """For each code, the row of agreement that it is judged by."""
    rows = verdict_rows(study, result.table.drop_duplicates("code")) if result else pd.DataFrame({"code": []})
    columns = ["estimate", "coefficient", "low", "high", "weighted_kappa"]
    found = rows.set_index("code").reindex(index=judged_as(study), columns=columns)
    return found.reset_index(drop=True).rename(columns={"estimate": "reliability"})


def _most_often_fit(fit_machines: pd.Series | None) -> str:
    """The machine coder that is the best for the most codes, if any is fit to use."""
    names = [] if fit_machines is None else fit_machines.dropna()
    return str(pd.Series(names).mode()[0]) if len(names) else ""


def _hours(plan: Result) -> float:
    return plan.table["hours"][plan.table["recommended"]].item()


def _notes(coded: HandLabels, table: pd.DataFrame, on_machine: list[str]) -> list[str]:
    notes = []
    if "judged_as" in table:
        notes.append("The categories of an ordered variable share its reliability, which is ordinal alpha.")
    if "fit_machine" in table:
        for name, rows in table[table["fit_machine"] != ""].groupby("fit_machine"):
            notes.append(f"{name} is fit to use for {listed(rows['code'].tolist())}.")
    notes += on_machine
    notes += chosen_notes(coded)
    if is_mostly_chosen(coded):
        notes.append("The gain from doubling is what the latest chosen batches gained, and is rough for one code.")
    if hand_values.source(coded) == hand_values.PARTLY:
        notes.append(f"Prevalence is an estimate: {hand_values.without_agreed_label(coded)}.")
    return notes


def _everywhere(coded: HandLabels) -> Array:
    """For each code, whether all who judged it said yes. No further reading would make its reliability defined."""
    yes = (coded.yes > 0) | (coded.adjudicated == 1)
    no = (coded.yes < coded.readers) | (coded.adjudicated == 0)
    return (yes.sum(0) >= _LEAST_FOR_EVERYWHERE) & ~no.any(0)
