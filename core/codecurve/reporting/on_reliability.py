"""What a methods paragraph says of reliability, and of how disagreements were settled."""

from collections.abc import Iterator

import pandas as pd

from codecurve.analyses.reliability import verdict_rows
from codecurve.basics.arrays import MISSING
from codecurve.coding.samples import for_reliability
from codecurve.conventions.wording import count, listed, reaches
from codecurve.reporting import references
from codecurve.reporting.appendix import RELIABILITY, coefficient
from codecurve.reporting.facts import Facts
from codecurve.reporting.references import cite
from codecurve.reporting.statements import (
    LACKING,
    MOST_WORDS,
    SPARE,
    WANTED,
    Statement,
    TableLabels,
    spelt,
)

_MOST_NAMED = 3


def about_reliability(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    yield from _reliability(facts, labels)
    yield from _disagreements(facts)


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
        ordinal = "ordinal " if "alpha" not in kinds else ""
        names.append(f"Krippendorff's {ordinal}alpha {cite(references.ALPHA)}")
    lead = f"Before adjudication, {' or '.join(names)}" if (coded.adjudicated != MISSING).any() else " or ".join(names)
    if left_out := (coded.readers.max(1) >= 2).sum() - used:
        lead += f", excluding {count(left_out, 'purposively chosen sentence')},"
    undefined = len(rows) - len(defined)
    end = f" ({labels[RELIABILITY]})."
    if undefined:
        end = f"; it was undefined for {spelt(undefined, 'code')}{end}"
    brief = f"{lead} {_spread(defined, facts.bar, named=False)}"
    full = f"{lead} {_spread(defined, facts.bar, named=True)}"
    weighted = defined["weighted_kappa"].iat[0]
    if len(defined) == 1 and pd.notna(weighted):
        full += f", with a quadratically weighted kappa {cite(references.WEIGHTED_KAPPA)} of {coefficient(weighted)}"
    yield Statement(brief + end, full + end, MOST_WORDS)
    reached = int(reaches(defined["estimate"], facts.bar).sum())
    if len(defined) == 1:
        yield Statement("", f"This {'reached' if reached else 'fell short of'} the threshold of {facts.bar:g}.", WANTED)
    else:
        some = {0: "none", len(defined): "each"}.get(reached, spelt(reached))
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
            yield f"{text} for “{row['name']}”" if named else text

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
