"""What comes before any more coding, in the overview and in a plan alike: coders who are known to agree."""

from codecurve.analyses.reliability import judged_as, overall_table, verdict_rows
from codecurve.conventions.wording import reaches
from codecurve.study.labels import HandLabels

REVISE = "The coders disagree: revise the definition before coding more"
CHECK = "Cannot tell yet how reliable it is: have two coders read more"


def reliability_step(reliability: float, high: float, threshold: float, final_only: bool) -> str:
    """Blank if all is well. `final_only`: the study holds no readings, so its reliability is not ours to judge."""
    if high < threshold:
        return REVISE
    return "" if final_only or reaches(reliability, threshold) else CHECK


def to_settle(coded: HandLabels, codes: list[str], threshold: float | None = None) -> dict[str, list[str]]:
    """Under REVISE and CHECK, those of these codes, or of their ordered variables, that are at that step."""
    rows = verdict_rows(coded.study, overall_table(coded)).drop_duplicates("code")
    rows = rows[rows["code"].isin(judged_as(coded.study)[codes])]
    bar = coded.study.settings.reliability_threshold if threshold is None else threshold
    steps = rows.apply(lambda row: reliability_step(row["estimate"], row["high"], bar, not coded.coders), axis=1)
    return {step: rows["name"][steps == step].tolist() for step in (REVISE, CHECK)}
