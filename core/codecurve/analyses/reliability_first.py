"""What comes before any more coding, in the overview and in a plan alike: coders who are known to agree."""

from codecurve.analyses.reliability import judged_as, overall_table, verdict_rows
from codecurve.conventions.wording import reaches
from codecurve.study.labels import HandLabels

REVISE = "The coders disagree: revise the definition before coding more"
CHECK = "Cannot tell yet how reliable it is: have two coders read more"
CONFIRM = "Its reliability could still be under the threshold: have two coders read more"


def reliability_step(reliability: float, high: float, threshold: float, final_only: bool) -> str:
    """Blank if all is well. `final_only`: the study holds no readings, so its reliability is not ours to judge."""
    if high < threshold:
        return REVISE
    return "" if final_only or reaches(reliability, threshold) else CHECK


def step_before_reporting(reliability: float, low: float, high: float, threshold: float, final_only: bool) -> str:
    """Blank if a code may be reported. That takes the whole interval, where coding on takes only the estimate."""
    if step := reliability_step(reliability, high, threshold, final_only):
        return step
    return "" if final_only or reaches(low, threshold) else CONFIRM


def to_settle(coded: HandLabels, codes: list[str], threshold: float | None = None) -> dict[str, list[str]]:
    """Under REVISE, CHECK and CONFIRM, those of these codes, or of their ordered variables, that are at that step."""
    rows = verdict_rows(coded.study, overall_table(coded)).drop_duplicates("code")
    rows = rows[rows["code"].isin(judged_as(coded.study)[codes])]
    bar = coded.study.settings.reliability_threshold if threshold is None else threshold
    settling: dict[str, list[str]] = {REVISE: [], CHECK: [], CONFIRM: []}
    for _, row in rows.iterrows():
        if step := step_before_reporting(row["estimate"], row["low"], row["high"], bar, not coded.coders):
            settling[step].append(row["name"])
    return settling
