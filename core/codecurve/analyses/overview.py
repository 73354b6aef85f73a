"""Where does each code stand, and what should the lab do next? The rules are all in `next_step`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses import hand_values
from codecurve.analyses.advantage import Advantage
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Quality
from codecurve.analyses.base import WORTHWHILE_GAIN, Analysis, Result, Trained, option
from codecurve.analyses.fitness import CANNOT_TELL
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.gains import Gains, is_mostly_chosen
from codecurve.analyses.judge import BEST, Judge
from codecurve.analyses.plan import Plan
from codecurve.analyses.plan_for_margin import points
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.reliability import chosen_notes, judged_as, order_warning, verdict_rows
from codecurve.analyses.reliability_first import CHECK, REVISE, reliability_step
from codecurve.basics.arrays import Array
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import progress
from codecurve.coding.drawing import free_sentences
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import count, listed
from codecurve.experiments.base import Fit, Pending
from codecurve.study.labels import HandLabels
from codecurve.study.terms import ORDERED
from codecurve.study.view import Study

_LEAST_FOR_EVERYWHERE = 10
# Where a part has a further table with its row per code.
_TABLES = {"plan": "codes", "forecast": "lately", "judge": BEST}
EVERYWHERE = "Every sentence has it, so it tells none apart: narrow it or drop it"
SAMPLE = "Code more, as planned: its prevalence is not yet within the margin"
REPORT = "Ready: its prevalence is within the margin, so report it and compare groups"
MORE = "Code more: the classifier is still improving"
AUTOMATE = "Ready: let the classifier code the rest"
DELEGATE = "Ready: a machine coder is fit to use, so let it code the rest"
UNJUDGED = "Cannot tell yet whether the classifier matches the coders: have two read more"
BY_HAND = "Keep coding by hand: the classifier is not fit to use"
SPARSE = "Cannot tell yet: too few examples, so code more"
UNTESTED = "Cannot tell yet: a classifier needs more coded text"
WAITING = "Still computing"
_SAYS = {
    REVISE: "Revise the codebook before coding more: the coders disagree on {some}.",
    CHECK: "Have two coders read more documents: reliability is not yet established for {codes}.",
    WAITING: "The classifiers are still being tested.",
    SAMPLE: "",  # the plan says it
    REPORT: "",
    MORE: "Keep coding: the classifier is still improving for {codes}.",
    SPARSE: "Keep coding: there are too few examples of {codes} to tell.",
    UNJUDGED: "Have two coders read more, to tell whether the classifier matches them on {codes}.",
    DELEGATE: "A machine coder is fit to use for {codes}. Judge machines says which.",
    UNTESTED: "No classifier can be tested yet. That takes the text of at least five coded documents.",
    AUTOMATE: "More hand coding would add little. Let the classifier code the rest for {codes}.",
    BY_HAND: "A classifier cannot take over yet. Keep coding by hand.",
    EVERYWHERE: "Narrow or drop {codes}: a code that every sentence has tells none apart.",
}


@dataclass(frozen=True, kw_only=True)
class Overview(Trained):
    """One row per code with its next step, and one recommendation for the study."""

    command = "overview"

    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def bar(self, study: Study) -> float:
        return study.settings.reliability_threshold if self.threshold is None else self.threshold

    def parts(self, coded: HandLabels) -> dict[str, tuple[Analysis, dict[str, str]]]:
        """The analyses behind the table, cheapest first, each with the columns that it gives."""
        scope, training = self.shared(Analysis), self.shared(Trained)
        reliability = {"estimate": "reliability", "coefficient": "coefficient", "low": "low", "high": "high"}
        study = coded.study
        plan = Plan(**training, margin=study.settings.margin, threshold=self.threshold), {"margin_now": "margin"}
        judge = Judge(**training, threshold=self.threshold, machine=Judge().machine_coders(study))
        outlook = Gains if is_mostly_chosen(coded) else Forecast
        return {
            "prevalence": (Prevalence(**scope), {"prevalence": "prevalence"}),
            "agreement": (Agreement(**scope), reliability),
            **({"judge": (judge, {"machine": "fit_machine"})} if judge.machine else {}),
            "autocode": (
                Quality(**training, threshold=self.threshold),
                {name: name for name in ("f1", "human_f1", "machine_f1_same_test", "fit_to_use", "why_not")},
            ),
            **({"plan": plan} if free_sentences(study).any() else {}),
            "forecast": (outlook(**training), {"gain_per_doubling": "gain_per_doubling"}),
            "advantage": (Advantage(**training), {"verdict": "verdict"}),
        }

    def run(self, study: Study, fit: Fit) -> Result:
        return self.gather(study, lambda part: part.run(study, fit))

    def gather(self, study: Study, result_of: Callable[[Analysis], Result]) -> Result:
        coded = self.hand_labels(study)
        bar = self.bar(study)
        table, notes, waiting = pd.DataFrame({"code": coded.codes}), [], []
        weighted: pd.Series | float = np.nan
        plan: Result | None = None
        for name, (analysis, columns) in self.parts(coded).items():
            try:
                result = result_of(analysis)
                plan = result if name == "plan" else plan
                found = result.tables.get(_TABLES.get(name, ""), result.table).drop_duplicates("code")
                if name == "agreement":
                    rows = judged_as(study).rename("row").rename_axis("code").reset_index()
                    found = rows.join(verdict_rows(study, found).set_index("code"), "row")
                    weighted = found["weighted_kappa"]
                found = found.set_index("code")
            except Pending:
                waiting.append(name)
                found = pd.DataFrame()
            except NotEnoughData as missing:
                notes.append(str(missing))
                found = pd.DataFrame()
            table[list(columns.values())] = found.reindex(index=coded.codes, columns=list(columns)).set_axis(
                table.index
            )
        ready = not ({"plan"} if "margin" in table else {"autocode", "forecast"}) & set(waiting)
        target = study.settings.margin / 100
        if "margin" in table:
            table["margin"] = table.pop("margin")
        has_plan = table["code"].isin(plan.tables["codes"]["code"] if plan else [])
        steps = [
            next_step(row, bar, ready, not coded.coders, target if has_plan[i] else None) for i, row in table.iterrows()
        ]
        table["next_step"] = np.where(_everywhere(coded), EVERYWHERE, steps)
        table = table.assign(
            **{name: table.pop(name).astype("str").fillna("") for name in ("why_not", "fit_machine") if name in table}
        )
        if (is_ordered := study.codebook["kind"] == ORDERED).any():
            table["judged_as"], table["weighted_kappa"] = study.codebook["variable"].where(is_ordered, ""), weighted
            notes.append("The categories of an ordered variable share its reliability, which is ordinal alpha.")
        notes += [*_fit_machines(table), *chosen_notes(coded)]
        if is_mostly_chosen(coded):
            notes.append("The gain from doubling is what the latest chosen batches gained, and is rough for one code.")
        if hand_values.source(coded) == hand_values.PARTLY:
            notes.append("Prevalence is an estimate of what adjudicating every disagreement would give.")
        is_time_to_draw = _first_step(table) in (SAMPLE, CHECK) and not progress.held(study).any()
        method = (
            "The next step is the first that applies. Narrow or drop a code that every sentence has; revise one whose "
            f"reliability is under {bar:g}, unless its interval reaches that; have two coders read more where "
            "reliability is unmeasured, or is under the threshold with an interval that reaches it. With text left to "
            f"code, follow the plan until each prevalence is within {points(target)}, and then report it. With none, "
            "the steps are for text still to come: use a machine coder that is fit to use; code more where doubling "
            f"would add at least {WORTHWHILE_GAIN:g} to F1, or there are too few examples to say; otherwise auto-code "
            "it if the classifier is fit to use, have two coders read more if that is unclear, and keep coding by hand "
            f"if not. {Judge(threshold=self.threshold).standard(study).method} {self.learner_method(study)}"
        )
        return self.result(
            coded,
            requests=plan.requests if plan and is_time_to_draw else [],
            headline=_recommendation(table, plan) + order_warning(study),
            table=judged(
                table,
                margin=[target],
                reliability=[bar],
                high=[bar],
                f1=[study.settings.f1_bar],
                gain_per_doubling=[WORTHWHILE_GAIN],
            ),
            tables={"waiting": pd.DataFrame({"analysis": waiting})} if waiting else {},
            notes=list(dict.fromkeys(notes)),
            method=method,
        )


def next_step(
    code: pd.Series, threshold: float, ready: bool, final_only: bool = False, margin: float | None = None
) -> str:
    """`margin` is the one to reach, where the study has uncoded text to estimate this code for."""
    if step := reliability_step(code["reliability"], code["high"], threshold, final_only):
        return step
    if not ready:
        return WAITING
    if margin is not None:
        return REPORT if code["margin"] <= margin else SAMPLE
    if pd.notna(code.get("fit_machine")):
        return DELEGATE
    if pd.isna(code["fit_to_use"]):
        return UNTESTED
    if np.isnan(code["gain_per_doubling"]):
        return SPARSE
    if code["gain_per_doubling"] >= WORTHWHILE_GAIN:
        return MORE
    if code.get("why_not") == CANNOT_TELL:
        return UNJUDGED
    return AUTOMATE if code["fit_to_use"] else BY_HAND


def _fit_machines(table: pd.DataFrame) -> list[str]:
    if "fit_machine" not in table or not len(rows := table[table["fit_machine"] != ""]):
        return []
    notes = [f"{name} is fit to use for {listed(own['code'].tolist())}." for name, own in rows.groupby("fit_machine")]
    return [" ".join(notes) + " The other figures are the classifier's. Plan says what a machine coder would save."]


def _everywhere(coded: HandLabels) -> Array:
    """For each code, whether all who judged it said yes. No further reading would make its reliability defined."""
    yes = (coded.yes > 0) | (coded.adjudicated == 1)
    no = (coded.yes < coded.readers) | (coded.adjudicated == 0)
    return (yes.sum(0) >= _LEAST_FOR_EVERYWHERE) & ~no.any(0)


def _first_step(table: pd.DataFrame) -> str:
    """The step that comes first for any code, since coders apply all codes in one reading."""
    return next(step for step in _SAYS if (table["next_step"] == step).any())


def _recommendation(table: pd.DataFrame, plan: Result | None) -> str:
    step = _first_step(table)
    if plan and step in (SAMPLE, REPORT):
        return plan.headline
    names, wholes = table["code"], table.get("judged_as", pd.Series("", table.index))
    if step in (REVISE, CHECK):
        names = names.where(wholes == "", wholes)
    rows = table[table["next_step"] == step].sort_values("reliability", kind="stable").index
    codes = names[rows].unique().tolist()
    some = listed(codes) if wholes.any() else f"{len(codes)} of {count(len(table), 'code')}"
    worst = f", most of all on {codes[0]}" if len(codes) > 1 or not wholes.any() else ""
    advice = _SAYS[step].format(codes=listed(codes), some=some + worst)
    if step == CHECK and plan and plan.requests:
        return f"Reliability is not yet established for {listed(codes)}. {plan.headline}"
    return advice
