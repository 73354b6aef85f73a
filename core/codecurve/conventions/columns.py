"""What the columns of result tables are called on a page or in a report, what they mean, and how they are shown."""

import pandas as pd

from codecurve.conventions.wording import figure, places_for

_COLUMNS = {
    "adjudicated_coverage": ("Has an agreed label", "The share of sentences that have an agreed label."),
    "adjudicated_prevalence": ("Where agreed", "Prevalence among the sentences that have an agreed label."),
    "adjudication_increase": ("Adjudication increase", "Adjudicated prevalence less the coders' mean, in points."),
    "adjusted_count": ("Adjusted count", "The raw count, adjusted by the machine's error rates."),
    "adjusted_p": ("Adjusted p", "The p-value after Holm's adjustment for all codes and groups. It gives the verdict."),
    "advantage_probability": (
        "Advantage probability",
        "How often the machine agrees with the other coders at least as well as the coder who is left out.",
    ),
    "against": ("Held against", "What says whether the code applies: decisions, or the other readers' majority."),
    "alpha": (
        "Alpha",
        "Krippendorff's alpha: agreement beyond chance, for any number of coders. Ordinal where ordered.",
    ),
    "always_yes": ("Always yes", "The F1 of saying yes to every sentence."),
    "applied": ("Applied", "Sentences to which at least one coder gave the code."),
    "applies": ("Of", "The coder's sentences where the code applies."),
    "baseline_documents": ("In the baseline", "The hand-coded documents behind the baseline's figure."),
    "baseline_prevalence": (
        "In the baseline",
        "The code's share of the baseline's sentences, with nothing held fixed.",
    ),
    "basis": ("Rests on", "What hand coding stands behind this row."),
    "brennan_prediger": ("Brennan-Prediger", "Agreement beyond guessing each category equally often."),
    "classifier_f1_same_test": (
        "Classifier, same test",
        "The classifier against the same single coders and sentences.",
    ),
    "coded_documents": ("Coded documents", "The hand-coded documents behind the group's figure."),
    "coded_in_all": ("Coded in all", "Hand-coded sentences, with this batch and all before it."),
    "coded_twice": ("Of them, for two coders", "New documents that two coders read."),
    "coders_mean": ("Coders' mean", "The share that the coders found, before any adjudication."),
    "codes_found": ("Codes found", "How many times a code applied in this batch."),
    "crosses_at": ("Crosses at", "The budget, in annotations, at which the two curves cross."),
    "difference": ("Difference", "The group's share of sentences less the baseline's, in percentage points."),
    "disputed": ("Disputed", "Sentences on which the coders differ about any code."),
    "does_not_apply": ("Of", "The coder's sentences where the code does not apply."),
    "enough_documents": ("Enough documents", "The smallest size from which the chosen share of the reference holds."),
    "errs_more": ("Errs more", "The kind of error that is clearly commoner in this group than in the others."),
    "evidence": ("Evidence", "That one of the two rates is above the others', as a normal score."),
    "f1": ("F1", "From 0 to 1: the harmonic mean of precision and recall."),
    "f1_gain": ("F1 gained", "An estimate of what this batch added to the mean F1."),
    "false_alarms": ("False alarms", "Of the sentences where the code does not apply, the share that they marked."),
    "false_alarms_high": ("High", "The upper end of the 95% interval of false alarms."),
    "false_alarms_low": ("Low", "The lower end of the 95% interval of false alarms."),
    "fit_machine": ("Fit machine", "The best of the machine coders that are fit to use for the code."),
    "fit_to_use": ("Fit to use", "The machine matches the humans, and they agree well enough with each other."),
    "gain_per_doubling": ("Gain from doubling", "The F1 that twice as much hand coding should add."),
    "gwet_ac1": ("Gwet's AC1", "It can be high for a rare code even when the coders share no positive."),
    "hand_only": ("Hand-coded only", "The estimate without any machine."),
    "high": ("High", "The upper end of the interval or range."),
    "human_f1": ("Human to human", "One coder's F1 against another's. It is no ceiling."),
    "human_kappa": (
        "Humans' kappa",
        "One human against another, on only the sentences that the machine is judged on, and with all pairs of coders "
        "pooled both ways round. So it can differ from the Agreement page's figure.",
    ),
    "judged_as": ("Judged as", "The ordered variable whose reliability stands for each of its categories."),
    "kappa": ("Kappa", "Cohen's kappa: agreement beyond chance between two coders. 1 is perfect and 0 is chance."),
    "kappa_in_common": ("Kappa in common", "On the sentences that all these machines read, so as to compare them."),
    "low": ("Low", "The lower end of the interval or range."),
    "machine_f1_same_test": ("Machine, same test", "The machine against the same single coders and sentences."),
    "margin": ("Margin", "Half of the 95% interval of a prevalence in the whole corpus, in points."),
    "margin_now": ("Margin now", "With the coding so far. Empty means that there is no interval yet."),
    "missed": ("Missed", "Of the sentences where the code applies, the share that they did not mark."),
    "missed_high": ("High", "The upper end of the 95% interval of misses."),
    "missed_low": ("Low", "The lower end of the 95% interval of misses."),
    "more_sentences": ("More to read twice", "About how many more sentences two coders should read, for a verdict."),
    "needed": ("Documents needed", "To reach the target F1. Empty means not within four times the data."),
    "needed_least": ("At best", "Documents needed at the top of the plausible range."),
    "needed_most": ("At worst", "Documents needed at the bottom of the plausible range. Empty is open-ended."),
    "net_advantage": ("Net advantage", "The score with adjudication less that with single coding, at equal budgets."),
    "others_false_alarms": ("Others' false alarms", "The other coders' rate, in the same rounds."),
    "others_missed": ("Others missed", "The other coders' rate, in the same rounds."),
    "p": ("p", "The two-sided p-value of this row alone."),
    "positive_agreement": ("Positive agreement", "When one coder says yes, how often another does."),
    "precision": ("Precision", "Of the machine's yeses, the share that are right."),
    "random_documents": (
        "Documents touched",
        "Documents with at least one sentence in the random sample. One that is only partly coded counts too.",
    ),
    "raw_count": ("Raw count", "The share that the machine says yes to, uncorrected."),
    "recall": ("Recall", "Of the true yeses, the share that the machine finds."),
    "reference_f1": ("Reference F1", "F1 when training on nearly all documents."),
    "reliability_check": ("Reliability check", "New documents that a second coder reads too, to measure reliability."),
    "second_coded": ("Earlier ones reread", "Documents that were read once so far, and get a second coder."),
    "scott_fleiss": ("Scott / Fleiss", "Scott's pi for two coders, and Fleiss' kappa for more."),
    "sentences_twice": ("Of them, for two coders", "New sentences that two coders read."),
    "stands_out": ("Stands out", "Clearly more than the other coders, allowing for the number of comparisons."),
    "times_usual": ("Times usual", "The share, divided by the other code's prevalence overall."),
    "uninformative": ("Uninformative", "Always giving the same answer passes this test too."),
    "usual": ("Usual", "The disagreements that as many sentences with as many readers have on average."),
    "weighted_kappa": ("Weighted kappa", "For an ordered variable and two coders. Its weights are quadratic."),
    "winning_rate": ("Winning rate", "The share of the coders whom the machine could replace. Half of them passes."),
    "within_parent": ("Within parent", "A staged code's share of the sentences that its parent applies to."),
    "words": ("Words that weigh most", "The words that, by themselves, most push the classifier towards yes."),
}
# In a table that judges machines, where these differ.
_OF_MACHINES = {
    "difference": "The machine's kappa less the humans'. It matches if the low end is above −0.1.",
    "false_alarms": "Of the sentences where most coders said no, the share that the machine marked.",
    "kappa": "The machine's agreement with a human, beyond chance. 1 is perfect and 0 is chance.",
    "missed": "Of the sentences where most coders said yes, the share that the machine did not mark.",
}
_TRAINING_KAPPA = (
    "Mean training kappa",
    "Kappa (alpha, with more than two coders) on the training sentences alone, averaged over their rounds. The "
    "Agreement page pools all rounds, so its figure differs.",
)
P_VALUES = "p", "adjusted_p"
_LEAST_P = 0.001
_SHARES = (
    "prevalence",
    "share",
    "baseline_prevalence",
    "percent_",
    "adjudicated_",
    "adjudication_",
    "hand_only",
    "hand_low",
    "hand_high",
    "raw_",
    "adjusted_count",
    "coders_mean",
    "within_parent",
    "missed",
    "false_alarms",
    "others_",
)
_POINTS = "difference", "margin"


def heading(column: str, table: pd.DataFrame | None = None) -> str:
    if table is not None and _is_training_kappa(column, table):
        return _TRAINING_KAPPA[0]
    words = column.replace("_", " ").replace("f1", "F1")
    return _COLUMNS[column][0] if column in _COLUMNS else words[:1].upper() + words[1:]


def meaning(column: str, table: pd.DataFrame) -> str | None:
    if _is_training_kappa(column, table):
        return _TRAINING_KAPPA[1]
    if "human_kappa" in table and column in _OF_MACHINES:
        return _OF_MACHINES[column]
    return _COLUMNS[column][1] if column in _COLUMNS else None


def _is_training_kappa(column: str, table: pd.DataFrame) -> bool:
    return column == "kappa" and "net_advantage" in table


def in_plain_words(table: pd.DataFrame) -> pd.DataFrame:
    """For showing. The CSV keeps the paper's word for single coding, since programs read it."""
    worded = []
    if "net_advantage" in table:
        worded = ["verdict", "note"]
    elif "annotations" in table:
        worded = ["arm"]
    elif "next_step" in table and table["verdict"].notna().any():
        worded = ["verdict"]
    return table.assign(**{name: table[name].str.replace("hybrid", "single coding") for name in worded})


def is_share(column: str, table: pd.DataFrame) -> bool:
    """Whether to show a column as percentages. `low` and `high` follow the column that they bound."""
    column = _bounded(column, table)
    if column == "difference" and "human_kappa" in table:
        return False
    return table[column].dtype.kind == "f" and column.startswith(_SHARES + _POINTS)


def _bounded(column: str, table: pd.DataFrame) -> str:
    return table.columns[table.columns.get_loc("low") - 1] if column in ("low", "high") else column


def judged(table: pd.DataFrame, **thresholds: list[float]) -> pd.DataFrame:
    """Note on a table what a verdict holds its columns against, so that no rounding carries a figure across."""
    table.attrs["thresholds"] = thresholds
    return table


def decimals(table: pd.DataFrame, column: str, least: int) -> int:
    """Of the column as it is stored: a share that is shown as 41.3% has 3."""
    thresholds = table.attrs.get("thresholds", {}).get(column)
    return places_for(table[column].dropna().tolist(), least, thresholds) if thresholds else least


def p_values(table: pd.DataFrame, column: str) -> list[str]:
    """As text, since none is 0."""
    places = decimals(table, column, 3)
    return ["" if pd.isna(p) else f"<{_LEAST_P}" if p < _LEAST_P else figure(p, places) for p in table[column]]


def number_form(table: pd.DataFrame, column: str) -> tuple[int, int, str]:
    """How a table shows a column of floats: times what, with how many decimals, and with what after it."""
    if is_share(column, table):
        return 100, decimals(table, column, 3) - 2, " points" if _bounded(column, table).startswith(_POINTS) else "%"
    if column in ("hours", "degrees_of_freedom"):
        return 1, 1, ""
    if column in ("coefficient", "low", "high", "standard_error") and "term" in table:
        return 1, decimals(table, column, 4), ""
    return 1, 0 if table[column].abs().max() > 100 else decimals(table, column, 3), ""
