"""The methods paragraph: the corpus, the hand coding and its reliability, and then the estimates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from codecurve import __version__
from codecurve.analyses import outcomes
from codecurve.analyses.compare import LOGISTIC, Compare
from codecurve.analyses.estimate import PART, TOO_FEW
from codecurve.analyses.reliability import verdict_rows
from codecurve.basics.arrays import MISSING
from codecurve.coding.drawing import BY_UNCERTAINTY, EVENLY
from codecurve.coding.samples import for_reliability
from codecurve.conventions.wording import count, count_that, listed, percent, reaches
from codecurve.reporting import references
from codecurve.reporting.appendix import CODEBOOK, RELIABILITY, SETTINGS, coefficient
from codecurve.reporting.facts import PICKED, STRAY, UNKNOWN, Facts
from codecurve.reporting.on_machines import about_machines
from codecurve.reporting.references import cite
from codecurve.reporting.statements import (
    LACKING,
    MOST_WORDS,
    SPARE,
    USEFUL,
    WANTED,
    Statement,
    TableLabels,
    fitted,
    spelt,
)
from codecurve.study.counted import human_readings
from codecurve.study.terms import ANY, DECLARED, DOCUMENTS, HUMAN, ORDERED, SENTENCES, WEIGHTED

_MOST_NAMED = 3
_AS_GIVEN = Statement("", "The labels are thus taken as given, and their accuracy is not known.", LACKING)


def paragraph(facts: Facts, labels: TableLabels) -> str:
    statements = [
        *_corpus(facts),
        *_sample(facts),
        *_codebook(facts, labels),
        *_coders(facts),
        *_reliability(facts, labels),
        *_disagreements(facts),
        *about_machines(facts, labels),
        *_estimator(facts),
        *_comparison(facts),
        Statement(
            "",
            "Any generalisation beyond this corpus depends on how it was assembled, which the analysis does not take "
            "into account.",
            LACKING,
        ),
        Statement(
            f"Analyses used codecurve {__version__} ({labels[SETTINGS]}).",
            f"All analyses were run in codecurve {__version__}; {labels[SETTINGS]} gives the full settings, with a "
            "fingerprint that identifies the data.",
            SPARE,
        ),
    ]
    return fitted(statements)


def _corpus(facts: Facts) -> Iterator[Statement]:
    study = facts.study
    if study.settings.simulated:
        yield Statement("The data, including the coders and their hand coding, are simulated.")
    if study.settings.credit:
        yield Statement(f"Source of the data: {study.settings.credit}")
    size = count(len(study.ids), "sentence")
    size += f" in {count(study.document.max() + 1, 'document')}" * facts.has_documents
    yield Statement(f"The unit of analysis was the sentence, and the corpus held {size}.")


def _codebook(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    book, coded = facts.study.codebook, facts.coded
    free = int((book["kind"] == ANY).sum())
    kinds = []
    if free:
        kinds.append(f"{spelt(free, 'code')}{', each' * (free > 1)} judged present or absent")
    for kind, own in book[book["kind"] != ANY].groupby("kind"):
        noun = f"{'ordered' if kind == ORDERED else 'nominal'} variable"
        variables = own["variable"].nunique()
        kinds.append(f"{spelt(variables, noun)} with {spelt(len(own))} categories{' in all' * (variables > 1)}")
    has_mixed = len(kinds) > 1 and free > 1
    yield Statement(
        f"The codebook had {spelt(len(book), 'code')} ({labels[CODEBOOK]}).",
        f"The codebook ({labels[CODEBOOK]}) had {(', and ' if has_mixed else ' and ').join(kinds)}.",
        WANTED if free < len(book) else USEFUL,
    )
    if staged := int((coded.parents >= 0).sum()):
        yield Statement(
            "Some codes were conditional on others.",
            f"Coding was staged: {spelt(staged, 'code')} applied only where a parent code did.",
            WANTED,
        )
    if whole := int(coded.of_documents.sum()):
        yield Statement(f"Whole documents were the unit for {spelt(whole, 'code')}.")
    if not coded.judged[:, ~coded.of_documents].all():
        yield Statement("", "Not every coded sentence was read for every code.", WANTED)


def _sample(facts: Facts) -> Iterator[Statement]:
    if facts.is_census:
        yield Statement("All sentences were coded by hand.", "All sentences were coded by hand, without sampling.")
        return
    coded = facts.coded
    sizes = {kind: int((facts.origin == kind).sum()) for kind in _ORIGINS}
    sizes = {kind: size for kind, size in sizes.items() if size}

    abouts = [batch.about for batch in facts.samples if batch.chosen == WEIGHTED]
    ways = {BY_UNCERTAINTY: "rising with a machine's uncertainty", EVENLY: "balancing groups"}
    how = listed([words for mark, words in ways.items() if any(mark in about for about in abouts)]) or "of selection"

    def described(kind: str, form: int) -> str:
        documents = count(len(np.unique(coded.document[facts.origin == kind])), "document")
        sentences = count(sizes[kind], "sentence")
        both = f"{documents} ({sentences})" if facts.has_documents else sentences
        return _ORIGINS[kind][form].format(number=f"{sizes[kind]:,}", sentences=sentences, both=both, how=how)

    *first, last = (described(kind, 1) for kind in sizes)
    full = f"Hand coding covered {'; '.join([*first, 'and ' * bool(first) + last])}."
    brief = f"Hand coding covered {count(len(coded), 'sentence')}: {listed([described(own, 0) for own in sizes], 9)}."
    yield Statement(brief if first else full, full, MOST_WORDS)
    if confined := facts.confined_draws:
        yield Statement("", f"Sampling was confined to part of the corpus in {spelt(confined, 'draw')}.", MOST_WORDS)
    if facts.not_back:
        yield Statement(
            "Unfinished batches count as returned.",
            f"Another {count_that(facts.not_back, 'sentence', 'was', 'were')} drawn but not coded; unfinished batches "
            "count only as far as they were returned.",
            WANTED,
        )


# In a list of several, and in full.
_ORIGINS = {
    DOCUMENTS: ("{number} in randomly drawn documents", "a random sample of {both}"),
    SENTENCES: ("{number} drawn singly at random", "a random sample of {sentences}"),
    WEIGHTED: (
        "{number} drawn with known probabilities {how} (inverse-weighted throughout)",
        "a random sample of {sentences}, drawn with known probabilities {how}, by whose inverse every estimate is "
        "weighted",
    ),
    DECLARED: ("{number} declared random", "{both}, declared by the researchers to be a random sample"),
    PICKED: (
        "{number} chosen for training",
        "{sentences} purposively chosen by a search or a classifier, for training and not as a sample",
    ),
    STRAY: ("{number} from incomplete lists", "{sentences} from incompletely coded lists, not counted as a sample"),
    UNKNOWN: ("{number} of unknown selection", "{both}, not known to be a probability sample"),
}


def _coders(facts: Facts) -> Iterator[Statement]:
    coded = facts.coded
    everyone = len(facts.study.coders_of_kind(HUMAN))
    if not coded.coders:
        yield Statement(
            "Only final labels were analysed, so the number of coders and their reliability cannot be reported.",
            "Only the final labels were analysed, without the individual coders' readings. The number of coders, the "
            "share that was double-coded and the way in which disagreements were settled therefore cannot be "
            "reported from these data, and intercoder reliability could not be computed.",
            WANTED,
        )
        yield _AS_GIVEN
        return
    readers = coded.readers.max(1)
    coders = spelt(len(coded.coders), "coder")
    twice = int((readers >= 2).sum())
    lead = f"{coders.capitalize()} took part" if coders[0].isalpha() else f"There were {coders}"
    if len(coded.coders) < everyone:
        lead = f"The readings of {spelt(len(coded.coders))} of {spelt(everyone, 'coder')} were analysed"
    if not twice:
        yield Statement(
            f"{lead}; nothing was double-coded, so reliability is unknown.",
            f"{lead}, and no sentence was double-coded. Intercoder reliability therefore could not be assessed, and "
            "there were no disagreements between coders to settle.",
            WANTED,
        )
        yield _AS_GIVEN
    else:
        fewest = int(readers[readers >= 2].min())
        most = int(readers.max())
        by = f"coded by {spelt(fewest)}{f' to {spelt(most)}' * (most > fewest)} of them"
        by = "double-coded" if most == 2 else "coded by all of them" if fewest == len(coded.coders) else by
        some = f"{count(twice, 'sentence')} ({percent(twice / len(coded))}) {'was' if twice == 1 else 'were'}"
        everything = "every sentence was" if facts.is_census else "every hand-coded sentence was"
        yield Statement(f"{lead}, and {everything if twice == len(coded) else some} {by}.")
    if final := int((readers == 0).sum()):
        yield Statement("", f"For {count(final, 'sentence')}, only a final label was available.", WANTED)
    rounds = len(np.unique(human_readings(facts.study).round))  # a machine's labels may have one of their own
    if len(coded.rounds) < rounds:
        yield Statement("", f"The analysis used {spelt(len(coded.rounds))} of {spelt(rounds, 'round')}.", WANTED)
    elif len(coded.rounds) > 1 and all(coded.rounds):
        yield Statement("", f"Coding proceeded in {spelt(len(coded.rounds), 'round')}.")
    if len(coded.by_round.sentence) > len(coded.latest.sentence):
        yield Statement("", "Where a coder read a sentence again, the later reading counts.")


def _reliability(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    if not facts.agreement:
        return
    coded = facts.coded
    rows = verdict_rows(facts.study, facts.agreement.table)
    defined = rows.dropna(subset="estimate")
    used = int(for_reliability(coded).sum())
    if defined.empty:
        why = "every reading was the same" if used else "all double-coded sentences were purposively chosen"
        yield Statement(f"Reliability is undefined, since {why}.")
        if not used:
            yield Statement("", "Agreement on such sentences would not be typical of the corpus as a whole.", LACKING)
        return
    kinds = set(defined["coefficient"])
    names = []
    if "kappa" in kinds:
        names.append(f"Cohen's kappa {cite(references.KAPPA)}")
    if kinds != {"kappa"}:
        ordinal = "ordinal " * ("alpha" not in kinds)
        names.append(f"Krippendorff's {ordinal}alpha {cite(references.ALPHA)}")
    lead = f"Before adjudication, {' or '.join(names)}" if (coded.adjudicated != MISSING).any() else " or ".join(names)
    if left_out := (coded.readers.max(1) >= 2).sum() - used:
        lead += f", excluding {count(left_out, 'purposively chosen sentence')},"
    undefined = len(rows) - len(defined)
    end = f"; it was undefined for {spelt(undefined, 'code')}" * bool(undefined) + f" ({labels[RELIABILITY]})."
    brief, full = (f"{lead} {_spread(defined, facts.bar, named)}" for named in (False, True))
    if len(defined) == 1 and pd.notna(weighted := defined["weighted_kappa"].iat[0]):
        full += f", with a quadratically weighted kappa {cite(references.WEIGHTED_KAPPA)} of {coefficient(weighted)}"
    yield Statement(brief + end, full + end, MOST_WORDS)
    reached = int(reaches(defined["estimate"], facts.bar).sum())
    if len(defined) == 1:
        yield Statement("", f"This {'reached' if reached else 'fell short of'} the threshold of {facts.bar:g}.", WANTED)
    else:
        some = "each" if reached == len(defined) else spelt(reached) if reached else "none"
        yield Statement(
            "", f"Of these {spelt(len(defined))} values, {some} reached the threshold of {facts.bar:g}.", WANTED
        )
    if defined["low"].notna().any():
        unit = "document" if facts.has_documents else "sentence"
        yield Statement(
            "", f"The intervals use the larger of a jackknife over {unit}s and the large-sample standard error.", SPARE
        )


def _spread(rows: pd.DataFrame, bar: float, named: bool) -> str:
    """What follows a coefficient's name: a few figures in turn, or else their range and median."""

    def figures(some: pd.DataFrame) -> Iterator[str]:
        level = "95% CI "
        for _, row in some.iterrows():
            text = coefficient(row["estimate"], bar)
            if pd.notna(row["low"]):
                text = f"{text} ({level}{coefficient(row['low'])} to {coefficient(row['high'], bar)})"
                level = ""
            yield text + f" for “{row['name']}”" * named

    if len(rows) == 1 or (named and len(rows) <= _MOST_NAMED):
        return f"was {listed(list(figures(rows)))}"
    least, most = figures(rows.sort_values("estimate", kind="stable").iloc[[0, -1]])
    return f"ranged from {least} to {most}, with a median of {coefficient(rows['estimate'].median(), bar)}"


def _disagreements(facts: Facts) -> Iterator[Statement]:
    coded = facts.coded
    asked = int(coded.questions.any(1).sum())
    still_open = int(coded.open.any(1).sum())
    readers = coded.readers.max(1)
    decided = (coded.adjudicated != MISSING).any(1)
    if not asked:
        if (readers >= 2).any():
            yield Statement("There were no disagreements to settle.")
        if (decided & (readers > 0)).any():
            yield Statement("", "Where a final label was recorded, it replaced the coders' readings.", WANTED)
        return
    disputed = count(asked, "disputed sentence")
    settled = coded.questions & ~coded.open
    # As in `stats.hand_values`, only decisions on sentences that were not chosen say how open questions would go.
    has_rates = settled[~coded.chosen].any()
    counted = "at the rate found in settled ones" if has_rates else "as the mean of the readings"
    if not still_open:
        yield Statement(f"All disagreements, on {count(asked, 'sentence')}, were settled by adjudication.")
    elif settled.any():
        done = f"{asked - still_open:,} {'was' if asked - still_open == 1 else 'were'}"
        yield Statement(f"Of {disputed}, {done} fully adjudicated; open disagreements count {counted}.")
    else:
        yield Statement(f"Disagreements, on {count(asked, 'sentence')}, were not adjudicated and count {counted}.")
    if has_rates and ((readers == 1) & ~decided).any():
        yield Statement("", "Single readings were rescaled by the effect of adjudication on double-coded ones.", WANTED)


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
        size = f"{parts.iat[0]:,} " * (parts.nunique() == 1 and len(parts) == len(sure))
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
        lead += "" if facts.coded.typical.all() else ", allowing for those that were chosen"
        yield Statement(
            f"{lead}, with 95% Wilson intervals {cite(references.WILSON)}.",
            f"{lead}. Its 95% intervals are Wilson score intervals {cite(references.WILSON)} on the effective sample "
            f"size from a leave-one-{unit}-out jackknife"
            + ", which allows for the similarity of sentences within a document" * facts.has_documents
            + ".",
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
    if not facts.comparison or not isinstance(compare := facts.comparison.analysis, Compare):
        return
    table = facts.comparison.table
    name = compare.attribute(facts.study)
    is_trend = (table["baseline"] == "").all()
    if (table["basis"] == outcomes.COUNTED).any():
        values = "the hand codes"
    elif facts.validation is not None:
        values = f"design-based corrected values {cite(references.DESIGN_BASED)}"
    else:
        values = "the hand codes" + ", weighted by inverse probability" * bool(facts.samples)
    subject = f"Trends over “{name}”" if is_trend else f"Differences by “{name}”"
    kind = "linear and logistic" if compare.model == LOGISTIC else "linear"
    is_regression = is_trend or compare.control or compare.model == LOGISTIC
    lead = f"{subject} were estimated {f'by {kind} regression' if is_regression else 'from means'} of {values}"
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
