"""What a comparison lets a lab say, in words, and what a reviewer would ask about it."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from codecurve.analyses.outcomes import COUNTED, NO_SAMPLE, SAMPLED, UNREAD
from codecurve.analyses.regression_model import RegressionModel
from codecurve.analyses.reliability import judged_as, overall_table
from codecurve.basics.arrays import Array
from codecurve.coding import samples
from codecurve.conventions.wording import change, count, count_that, figure, listed, reaches
from codecurve.study import origins

HIGHER, LOWER, UNCLEAR = "higher", "lower", "unclear"
LEVEL = 0.05
_STRONG_TIE = 0.3  # Cramér's V
_DRAW = "Draw a random batch on the Batches page, and code it."


def headline(model: RegressionModel, table: pd.DataFrame, cautions: dict[str, list[str]]) -> str:
    """The clearest difference or, with none, the nearest to one and how large it could still be."""
    tested = table.dropna(subset="p")
    by = model.by
    if tested.empty:
        return f"Cannot tell whether the codes differ by {by.name}: {_why_untested(model, table)}"
    row = tested.loc[tested["p"].idxmin()]
    controls = [own.name for own in model.predictors[1:]]
    held = f", holding {listed(controls)} fixed" if controls else ""
    where = row["group"] if by.is_line else f"where {by.name} is {row['group']} than where it is {row['baseline']}"
    part = ""
    if row["sentences"] < row["of_sentences"] and row["basis"] == SAMPLED:
        some = f"{row['sentences']:,} of {count(row['of_sentences'], 'sentence')}"
        part = f" This is among the {some} that a draw speaks for."
    if row["verdict"] == UNCLEAR:
        ends = " to ".join(change(100 * row[end], 1, 0) for end in ("low", "high"))
        claim = f"changes with {by.name}" if by.is_line else f"differs by {by.name}"
        if len(tested) == 1:
            lead = f"Cannot tell whether {row['code']} {claim}{held}: the data allow"
        else:
            lead = f"Cannot tell whether any code {claim}{held}. The nearest is {row['code']}, at"
        against = row["group"] if by.is_line else f"for {row['group']} against {row['baseline']}"
        chance = f", which among {len(tested)} comparisons may be chance" if row["p"] < LEVEL else ""
        instead = f" If the numbers of {by.name} stand for groups, compare each value." if by.may_be_categories else ""
        return f"{lead} {ends} points {against}{chance}.{part}{instead}"
    size = _points(row["difference"])
    near, far = sorted(abs(row[["low", "high"]]))
    is_up = row["verdict"] == HIGHER
    if by.is_line:
        claim = f"{'rises' if is_up else 'falls'} by {size} points {where}"
    else:
        claim = f"is {size} points {'more' if is_up else 'less'} common {where}"
    others = int((table["verdict"] != UNCLEAR).sum()) - 1
    more = f" {count_that(others, 'other comparison', 'is', 'are')} clear too." if others else ""
    doubts = [what for what, codes in cautions.items() if row["code"] in codes]
    but = f" But {listed(doubts)}." if doubts else ""
    return f"{row['code']} {claim}{held} (95% interval {_points(near)} to {_points(far)}).{more}{part}{but}"


def cautions(model: RegressionModel, table: pd.DataFrame) -> dict[str, list[str]]:
    """What could make a difference that is not in the texts, or hide one, and for which codes."""
    coded = model.coded
    study = coded.study
    found = {}
    if (coded.readers >= 2).any():
        reliability = judged_as(study).map(overall_table(coded).drop_duplicates("code").set_index("code")["estimate"])
        threshold = study.settings.reliability_threshold
        is_low = reliability.notna() & ~reaches(reliability, threshold)
        if is_low.any():
            found[f"the coders' reliability is under {threshold:g}"] = list(is_low.index[is_low])
    rows = coded.latest
    level = model.by.level[coded.sentences]
    if model.by.is_line and (level >= 0).any():
        level = np.where(level < 0, -1, np.quantile(level[level >= 0], [1 / 3, 2 / 3]).searchsorted(level))
    if _go_together(coded.document[rows.sentence], rows.coder, level[rows.sentence]):
        found[f"who coded a document goes with {model.by.name}"] = coded.codes
    if _go_together(coded.document, coded.round, level):
        found[f"the round of coding goes with {model.by.name}"] = coded.codes
    return found


def notes(model: RegressionModel, table: pd.DataFrame, cautions: dict[str, list[str]]) -> list[str]:
    coded = model.coded
    by = model.by
    basis = table.groupby("basis")["code"].unique()
    found = [
        f"Take care: {what}, so a difference may be one in the coding."
        if codes is coded.codes
        else f"Take care with {listed(codes, 8)}: {what}."
        for what, codes in cautions.items()
    ]
    if ((table["p"] < LEVEL) & (table["verdict"] == UNCLEAR)).any():
        tests = table["p"].notna().sum()
        found.append(f"An interval can miss 0 and its verdict be unclear, as verdicts allow for {tests} comparisons.")
    if lacking := len(coded.study.ids) - len(model.sentences):
        kind = "number or date" if by.is_line and len(model.predictors) == 1 else "value"
        names = " or ".join(own.name for own in model.predictors)
        words = [f'"{value}"' for own in model.predictors for value in own.left_out]
        also = f" {listed(words)} counted as none." if words else ""
        found.append(f"Left out for having no {kind} for {names}: {count(lacking, 'sentence')}.{also}")
    if lines := [own.name for own in model.predictors[1:] if own.is_line]:
        found.append(f"Held fixed as a straight line: {listed(lines)}. For a term per value, use fixed effects.")
    if by.may_be_categories:
        found.append(f"This is a trend over the numbers of {by.name}. If they stand for groups, use bins: each.")
    if (coded.parents >= 0).any():
        found.append(
            "A staged code applies only within its parent code, but is compared as its share of all sentences."
        )
    partly = table[table["sentences"] < table["of_sentences"]]
    if (partly["basis"] == COUNTED).any():
        found.append("Only the sentences that were read for a code are compared. A document's code counts once.")
    if (partly["basis"] == SAMPLED)[partly["difference"].notna()].any():
        found.append("Some sentences lay outside every draw, and are not compared. Draw from the rest for the whole.")
    thin = table[table["low"].isna() & table["basis"].isin([COUNTED, SAMPLED])]
    if len(thin):
        groups = "" if by.is_line else f" for {listed(thin['group'].unique().tolist(), 8)}"
        found.append(f"There is no interval{groups}: that takes two coded documents a group, and more with controls.")
    if NO_SAMPLE in basis and table["p"].notna().any():
        found.append(f"No random sample was read for {listed(list(basis[NO_SAMPLE]))}, so there is no interval.")
    if UNREAD in basis:
        found.append(f"There is no figure for {listed(list(basis[UNREAD]))}, which was not read throughout.")
    return found + samples.gaps(coded)


def _why_untested(model: RegressionModel, table: pd.DataFrame) -> str:
    if not (table["basis"] == NO_SAMPLE).any():
        return "too few documents are coded. Each group needs two or more, and each control takes more."
    if origins.marked_random(model.drawn.study).any():
        return (
            "some coding is marked as random, but not from what. If it was drawn from all that the study holds, say so "
            "on this page or with --sample random."
        )
    return f"the hand coding is no known random sample. {_DRAW} Or, if it was drawn at random, say so."


def _points(share: float) -> str:
    """With two digits that are not 0, since a trend's steps are small."""
    return figure(abs(100 * share), 1 if abs(share) >= 0.01 else 2, 0)


def _go_together(document: Array, one: Array, other: Array) -> bool:
    """Whether two facts about documents are clearly and strongly tied. `other` is -1 where it is not known."""
    rows = pd.DataFrame({"document": document, "one": one, "other": other})[other >= 0].drop_duplicates()
    counts = rows.groupby(["one", "other"]).size().unstack(fill_value=0).to_numpy()
    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    chi_squared = ((counts - expected) ** 2 / expected).sum()
    freedom = np.prod(np.array(counts.shape) - 1)
    strength = np.sqrt(max(chi_squared - freedom, 0) / counts.sum() / (min(counts.shape) - 1))
    return bool(chdtrc(freedom, chi_squared) < 0.01 and strength > _STRONG_TIE)
