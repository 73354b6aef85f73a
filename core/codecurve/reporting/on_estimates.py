"""What a methods paragraph says of how prevalence and differences were estimated."""

from collections.abc import Iterator

from codecurve.analyses import outcomes
from codecurve.analyses.compare import LOGISTIC, Compare
from codecurve.analyses.estimate import PART, TOO_FEW
from codecurve.conventions.wording import count, listed, percent
from codecurve.reporting import references
from codecurve.reporting.appendix import COMPARISON
from codecurve.reporting.facts import Facts
from codecurve.reporting.references import cite
from codecurve.reporting.statements import (
    MOST_WORDS,
    SPARE,
    WANTED,
    Statement,
    TableLabels,
    spelt,
)


def about_estimates(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    yield from _estimator(facts)
    yield from _comparison(facts)
    if COMPARISON in labels:
        yield Statement("", f"{labels[COMPARISON]} gives the results.", MOST_WORDS)


def _estimator(facts: Facts) -> Iterator[Statement]:
    if facts.is_census or not facts.estimate:
        yield from _hand_estimator(facts)
        return
    table = facts.estimate.table
    sure = table[table["low"].notna()]
    if sure.empty:
        what = "the share of" if facts.validation is None else "the mean machine prediction, corrected by its error on"
        why = (
            "the sample is too small" if (table["basis"] == TOO_FEW).any() else "these are no known probability sample"
        )
        yield Statement(f"Prevalence is {what} the hand-coded sentences; as {why}, no confidence level is claimed.")
        return
    parts = sure["sentences"][sure["basis"] == PART]
    where = "Corpus prevalence"
    if len(parts):
        size = f"{parts.iat[0]:,} " if parts.nunique() == 1 and len(parts) == len(sure) else ""
        where = f"Prevalence among the {size}sentences that the draws cover"
    if facts.validation is None:
        yield Statement(f"{where} is the sample's inverse-probability-weighted mean, with jackknife intervals.")
        return
    lead = f"{where} was estimated by prediction-powered inference {cite(references.PREDICTION_POWERED)}"
    yield Statement(
        f"{lead}, with jackknife intervals.",
        f"{lead}, correcting the machine's mean probability by its inverse-probability-weighted error "
        "in the sample, with 95% intervals from a jackknife over the sampled units.",
        WANTED,
    )
    if lacking := len(table) - len(sure):
        yield Statement("", f"No interval is claimed for {spelt(lacking, 'code')}.", WANTED)


def _hand_estimator(facts: Facts) -> Iterator[Statement]:
    if not facts.prevalence:
        yield Statement("Prevalence was not estimated, since all the coded sentences were purposively chosen.")
    else:
        unit = "document" if facts.has_documents else "sentence"
        lead = "Prevalence is the share of the hand-coded sentences that carry a code"
        if not facts.coded.typical.all():
            lead += ", allowing for those that were chosen"
        allowing = ", which allows for the similarity of sentences within a document" if facts.has_documents else ""
        yield Statement(
            f"{lead}, with 95% Wilson intervals {cite(references.WILSON)}.",
            f"{lead}. Its 95% intervals are Wilson score intervals {cite(references.WILSON)} on the effective sample "
            f"size from a leave-one-{unit}-out jackknife{allowing}.",
            WANTED,
        )
        yield Statement(
            "",
            f"These intervals treat the coded {unit}s as a sample of similar ones, and do not allow for any "
            "systematic error in the coding.",
            SPARE,
        )
    if not facts.is_census:
        rest = count(len(facts.study.ids) - len(facts.coded), "sentence")
        yield Statement(f"No prevalence is claimed for the other {rest}.")
    if facts.prevalence:
        shares = facts.prevalence.table["prevalence"][: len(facts.coded.codes)][~facts.coded.selective].dropna()
        if len(shares) > 1:
            spread = f"{percent(shares.min())} to {percent(shares.max())}"
            yield Statement("", f"The codes' shares of the coded sentences ranged from {spread}.", SPARE)
        elif len(shares):
            yield Statement("", f"The code occurred in {percent(shares.iat[0])} of the coded sentences.", SPARE)


def _comparison(facts: Facts) -> Iterator[Statement]:
    if not facts.comparison or not isinstance(facts.comparison.analysis, Compare):
        return
    compare = facts.comparison.analysis
    table = facts.comparison.table
    name = compare.attribute(facts.study)
    is_trend = (table["baseline"] == "").all()
    if (table["basis"] == outcomes.COUNTED).any():
        values = "the hand codes"
    elif facts.validation is not None:
        values = f"design-based corrected values {cite(references.DESIGN_BASED)}"
    else:
        values = "the hand codes, weighted by inverse probability" if facts.samples else "the hand codes"
    subject = f"Trends over “{name}”" if is_trend else f"Differences by “{name}”"
    kind = "linear and logistic" if compare.model == LOGISTIC else "linear"
    is_regression = is_trend or compare.control or compare.model == LOGISTIC
    how = f"by {kind} regression" if is_regression else "from means"
    lead = f"{subject} were estimated {how} of {values}"
    brief = full = lead
    if compare.control:
        brief += f", with {spelt(len(compare.control), 'control')}"
        full += f", controlling for {listed([f'“{own}”' for own in compare.control])}"
    tests = int(table["p"].notna().sum())
    if not tests:
        yield Statement(f"{brief}; the sample supports no test.", f"{full}; the sample supports no test.", MOST_WORDS)
        return
    unit = "document" if facts.has_documents else "sentence"
    holm = cite(references.HOLM)
    brief += f"; tests were Holm-adjusted {holm}." if tests > 1 else "."
    full += f". Their 95% intervals use a jackknife over {unit}s with Welch's degrees of freedom"
    full += f", and the {spelt(tests)} tests were Holm-adjusted {holm}." if tests > 1 else "."
    yield Statement(brief, full, MOST_WORDS)
    if (table["sentences"] < table["of_sentences"])[table["p"].notna()].any():
        yield Statement("", "Only sentences that the coding or a draw covers were compared.", WANTED)
