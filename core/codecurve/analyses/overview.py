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
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.gains import Gains, is_mostly_chosen
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.reliability import chosen_notes, judged_as, order_warning, verdict_rows
from codecurve.arrays import Array
from codecurve.columns import judged
from codecurve.errors import NotEnoughData
from codecurve.experiments.base import Fit, Pending
from codecurve.study.labels import Coding
from codecurve.study.model import Study
from codecurve.study.terms import ORDERED
from codecurve.wording import count, listed, reaches

_LEAST_FOR_EVERYWHERE = 10
EVERYWHERE = "Every sentence has it, so it tells none apart: narrow it or drop it"
REVISE = "The coders disagree: revise the definition before coding more"
CHECK = "Cannot tell yet how reliable it is: have two coders read more"
MORE = "Code more: the classifier is still improving"
AUTOMATE = "Ready: let the classifier code the rest"
BY_HAND = "Keep coding by hand: the classifier is not fit to use"
SPARSE = "Cannot tell yet: too few examples, so code more"
UNTESTED = "Cannot tell yet: a classifier needs more coded text"
WAITING = "Still computing"


@dataclass(frozen=True, kw_only=True)
class Overview(Trained):
    """One row per code with its next step, and one recommendation for the study."""

    command = "overview"

    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def bar(self, study: Study) -> float:
        return study.settings.reliability_threshold if self.threshold is None else self.threshold

    def parts(self, coded: Coding) -> dict[str, tuple[Analysis, dict[str, str]]]:
        """The analyses behind the table, cheapest first, each with the columns that it gives."""
        scope, training = self.shared(Analysis), self.shared(Trained)
        reliability = {"estimate": "reliability", "coefficient": "coefficient", "low": "low", "high": "high"}
        outlook = Gains if is_mostly_chosen(coded) else Forecast
        return {
            "prevalence": (Prevalence(**scope), {"prevalence": "prevalence"}),
            "agreement": (Agreement(**scope), reliability),
            "autocode": (
                Quality(**training),
                {name: name for name in ("f1", "human_f1", "machine_f1_same_test", "fit_to_use")},
            ),
            "forecast": (outlook(**training), {"gain_per_doubling": "gain_per_doubling"}),
            "advantage": (Advantage(**training), {"verdict": "verdict"}),
        }

    def run(self, study: Study, fit: Fit) -> Result:
        return self.gather(study, lambda part: part.run(study, fit))

    def gather(self, study: Study, result_of: Callable[[Analysis], Result]) -> Result:
        coded = self.coding(study)
        bar = self.bar(study)
        table, notes, waiting = pd.DataFrame({"code": coded.codes}), [], []
        weighted: pd.Series | float = np.nan
        for name, (analysis, columns) in self.parts(coded).items():
            try:
                result = result_of(analysis)
                found = result.tables.get("lately", result.table).drop_duplicates("code")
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
        ready = not {"autocode", "forecast"} & set(waiting)
        steps = [next_step(row, bar, ready, final_only=not coded.coders) for _, row in table.iterrows()]
        table["next_step"] = np.where(_everywhere(coded), EVERYWHERE, steps)
        if (is_ordered := study.codebook["kind"] == ORDERED).any():
            table["judged_as"], table["weighted_kappa"] = study.codebook["variable"].where(is_ordered, ""), weighted
            notes.append("The categories of an ordered variable share its reliability, which is ordinal alpha.")
        notes += chosen_notes(coded)
        if is_mostly_chosen(coded):
            notes.append("The gain from doubling is what the latest chosen batches gained, and is rough for one code.")
        if hand_values.source(coded) == hand_values.PARTLY:
            notes.append("Prevalence is an estimate of what adjudicating every disagreement would give.")
        method = (
            "The next step is the first that applies. Narrow or drop a code that every sentence has; revise one whose "
            f"reliability is under {bar:g}, unless its interval reaches that; have two coders read more where "
            "reliability is unmeasured, or is under the threshold with an interval that reaches it; code more where "
            f"doubling would add at least {WORTHWHILE_GAIN:g} to F1, or there are too few examples to say; otherwise "
            "auto-code it if the classifier is fit to use, and keep coding by hand if not. "
            + self.learner_method(study)
        )
        return self.result(
            coded,
            headline=_recommendation(table) + order_warning(study),
            table=judged(
                table, reliability=[bar], high=[bar], f1=[study.settings.f1_bar], gain_per_doubling=[WORTHWHILE_GAIN]
            ),
            tables={"waiting": pd.DataFrame({"analysis": waiting})} if waiting else {},
            notes=list(dict.fromkeys(notes)),
            method=method,
        )


def next_step(code: pd.Series, threshold: float, ready: bool, final_only: bool = False) -> str:
    """`final_only`: the study holds agreed labels and no readings, so its reliability is not ours to judge."""
    if code["high"] < threshold:
        return REVISE
    if not reaches(code["reliability"], threshold) and not final_only:
        return CHECK
    if not ready:
        return WAITING
    if pd.isna(code["fit_to_use"]):
        return UNTESTED
    if np.isnan(code["gain_per_doubling"]):
        return SPARSE
    if code["gain_per_doubling"] >= WORTHWHILE_GAIN:
        return MORE
    return AUTOMATE if code["fit_to_use"] else BY_HAND


def _everywhere(coded: Coding) -> Array:
    """For each code, whether all who judged it said yes. No further reading would make its reliability defined."""
    yes = (coded.yes > 0) | (coded.adjudicated == 1)
    no = (coded.yes < coded.readers) | (coded.adjudicated == 0)
    return (yes.sum(0) >= _LEAST_FOR_EVERYWHERE) & ~no.any(0)


def _recommendation(table: pd.DataFrame) -> str:
    """The step that comes first for any code, since coders apply all codes in one reading."""
    says = {
        REVISE: "Revise the codebook before coding more: the coders disagree on {some}.",
        CHECK: "Have two coders read more documents: reliability is not yet established for {codes}.",
        WAITING: "The classifiers are still being tested.",
        MORE: "Keep coding: the classifier is still improving for {codes}.",
        SPARSE: "Keep coding: there are too few examples of {codes} to tell.",
        UNTESTED: "No classifier can be tested yet. That takes the text of at least five coded documents.",
        AUTOMATE: "More hand coding would add little. Let the classifier code the rest for {codes}.",
        BY_HAND: "A classifier cannot take over yet. Keep coding by hand.",
        EVERYWHERE: "Narrow or drop {codes}: a code that every sentence has tells none apart.",
    }
    step = next(step for step in says if (table["next_step"] == step).any())
    names, wholes = table["code"], table.get("judged_as", pd.Series("", table.index))
    if step in (REVISE, CHECK):
        names = names.where(wholes == "", wholes)
    rows = table[table["next_step"] == step].sort_values("reliability", kind="stable").index
    codes = names[rows].unique().tolist()
    some = listed(codes) if wholes.any() else f"{len(codes)} of {count(len(table), 'code')}"
    worst = f", most of all on {codes[0]}" if len(codes) > 1 or not wholes.any() else ""
    return says[step].format(codes=listed(codes), some=some + worst)
