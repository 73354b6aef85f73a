"""Whether a machine matches the humans, and so whether it is fit to use. Nothing else decides either."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from codecurve.analyses.base import Trained, option
from codecurve.analyses.f1_scores import f1_scores
from codecurve.analyses.panels import Candidate, Trial, trials
from codecurve.analyses.reliability import judged_as, overall_table
from codecurve.analyses.reliability_first import CHECK, REVISE, reliability_step
from codecurve.basics import memory
from codecurve.basics.arrays import Array
from codecurve.conventions.wording import reaches
from codecurve.stats.intervals import Clusters
from codecurve.stats.judging import TOLERANCE, kappas, margins, times_as_many, times_for_a_match
from codecurve.study import stages
from codecurve.study.labels import HandLabels
from codecurve.study.training import training
from codecurve.study.view import Study

MATCHES, WORSE, UNCLEAR = "matches", "worse", "unclear"
HUMANS_DISAGREE = "the humans do not agree"
UNSURE_OF_HUMANS = "cannot tell yet whether the humans agree"
CANNOT_TELL = "cannot tell yet whether it matches the humans"
NOT_ALL_READ = "it has yet to read sentences that could settle it"
TOO_FEW = "too few hand labels to be sure"
_MOST_LACKING = 0.1  # the share of the sentences that a machine may have no answer for


@dataclass(frozen=True)
class Standard:
    threshold: float  # of reliability
    bar: float  # of F1
    seed: int

    @property
    def method(self) -> str:
        text = (
            f"A machine is fit to use where it matches the humans, and their reliability reaches {self.threshold:g}. "
            f"Without double coding, its kappa against the hand labels must itself reach {self.threshold:g}, "
            f"with a 95% interval that reaches less than {TOLERANCE:g} under that."
        )
        return f"{text} Its F1 must also reach {self.bar:g}." if self.bar else text


@dataclass(frozen=True, kw_only=True)
class Judging(Trained):
    """An analysis that says whether a machine is fit to use."""

    bar: float | None = option(
        None, "An F1 that a machine must also reach to be fit to use. By default, the study's.", within=(0, 1)
    )
    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def standard(self, study: Study) -> Standard:
        return Standard(
            study.settings.reliability_threshold if self.threshold is None else self.threshold,
            study.settings.f1_bar if self.bar is None else self.bar,
            self.seed,
        )


def against_humans(trial: Trial, clusters: Clusters) -> dict[str, Array]:
    """The columns that compare a machine with the humans, with a value per group of the `clusters`."""
    found = kappas(trial.panel, trial.said, clusters)
    human = np.where(trial.has_pairs, found.human, np.nan)
    difference = found.machine - human
    under, above = margins(found.difference_error, found.documents)
    low = difference - under
    high = difference + above
    verdict = np.select([low > -TOLERANCE, high < 0], [MATCHES, WORSE], UNCLEAR)
    return {
        "sentences": found.sentences,
        "kappa": found.machine,
        "human_kappa": human,
        "difference": difference,
        "low": low,
        "high": high,
        "verdict": verdict,
        "documents": found.documents,
        "kappa_error": found.machine_error,
        "difference_error": found.difference_error,
    }


def kept(make: Callable[..., pd.DataFrame], coded: HandLabels, machine: Candidate, *settings: Hashable) -> pd.DataFrame:
    """`make(coded, machine, *settings)`, made once for all pages and all thresholds."""
    key = make, coded, machine.fingerprint, *settings
    return memory.recall(key, lambda: make(coded, machine, *settings), coded.study)


def measured(coded: HandLabels, machine: Candidate, seed: int) -> pd.DataFrame:
    """A row per code, and then per exactly-one variable, with all that no threshold changes."""
    everything = Clusters.of(training(coded).twins, np.zeros(len(coded), int), 1)
    rows = []
    for trial in trials(coded, machine, seed):
        row = {name: values[0] for name, values in against_humans(trial, everything).items()}
        lacking = {"failed": machine.failed, "waiting": machine.waiting}
        row |= {name: int((own & (trial.panel.readers > 0)).sum()) for name, own in lacking.items()}
        rows.append(
            {"code": trial.name, **row, "more_sentences": _more_sentences(row, trial.has_pairs)}
            | {"has_pairs": trial.has_pairs, "column": trial.columns[0]}
        )
    return pd.DataFrame(rows).astype({"verdict": "str", "more_sentences": "Int64"})


def standing(coded: HandLabels, machine: Candidate, standard: Standard) -> pd.DataFrame:
    """What is `measured`, with `fit_to_use` and `why_not` in place of its working columns."""
    table = kept(measured, coded, machine, standard.seed)
    bar = standard.bar
    threshold = standard.threshold
    codes = len(coded.codes)
    reliability = _reliability(coded).reindex(table["code"])
    humans = np.array(
        [reliability_step(estimate, high, threshold, np.isnan(estimate)) for estimate, high in reliability.to_numpy()]
    )
    least = table["kappa"] - margins(table["kappa_error"].to_numpy(), table["documents"].to_numpy())[0]
    is_unclear = table["has_pairs"] & (table["verdict"] == UNCLEAR)
    is_unsure = ~table["has_pairs"] & ~(least > threshold - TOLERANCE)
    can_read_on = table["waiting"] > _MOST_LACKING * table["sentences"]
    reasons = {
        "read on a selected part only": (coded.selective & ~coded.of_documents)[table["column"]],
        "no random sample to check against": np.full(len(table), not coded.typical.any()),
        HUMANS_DISAGREE: humans == REVISE,
        "nothing to check against": table["kappa"].isna(),
        "worse than the humans": table["verdict"] == WORSE,
        "too many answers could not be read": table["failed"] > _MOST_LACKING * (table["sentences"] + table["failed"]),
        NOT_ALL_READ: can_read_on & (is_unclear | (is_unsure & reaches(table["kappa"], threshold))),
        CANNOT_TELL: is_unclear,
        UNSURE_OF_HUMANS: humans == CHECK,
        f"kappa under {threshold:g}": ~table["has_pairs"] & ~reaches(table["kappa"], threshold),
        TOO_FEW: is_unsure,
        "not clearly above chance": ~(least > 0),
    }
    why = np.select([np.asarray(found) for found in reasons.values()], list(reasons), "").astype(object)
    # A step of a scale stands or falls with its variable.
    why[:codes] = why[[table["code"].tolist().index(name) for name in judged_as(coded.study)]]
    if bar:
        below = ~reaches(kept(f1_scores, coded, machine, standard.seed)["f1"].to_numpy()[:codes], bar)
        _add_reason(why, _rows_of(coded, table, below), f"below {bar:g}")
    for code in stages.children(coded.parents):
        if why[coded.parents[code]]:
            _add_reason(why, _rows_of(coded, table, np.arange(codes) == code), "its parent code is not fit to use")
    more = table["more_sentences"].where((why != NOT_ALL_READ) & (table["has_pairs"] | (least > 0)))
    working = ["documents", "kappa_error", "difference_error", "has_pairs", "column", "failed", "waiting"]
    return table.drop(columns=[*working, "more_sentences"]).assign(
        fit_to_use=why == "",
        why_not=pd.array(why, "str"),
        more_sentences=more,
        reliability=reliability["estimate"].to_numpy(),
    )


def _add_reason(why: Array, rows: Array, reason: str) -> None:
    why[rows & (why == "")] = reason


def _rows_of(coded: HandLabels, table: pd.DataFrame, codes: Array) -> Array:
    """Marks on the table's rows for these codes, and for their variables."""
    variables = coded.study.codebook["variable"]
    return np.append(codes, variables.isin(variables[codes]).to_numpy()[table["column"][len(codes) :]])


def _reliability(coded: HandLabels) -> pd.DataFrame:
    """By code, as on the Agreement page."""
    if not (coded.readers >= 2).any():
        return pd.DataFrame(columns=["estimate", "high"], dtype=float)
    return overall_table(coded).drop_duplicates("code").set_index("code")[["estimate", "high"]]


def _more_sentences(row: dict[str, Any], has_pairs: bool) -> float:
    """For two coders to read until a verdict is likely, rounded up to two digits. NaN if none, or if it is unknown."""
    if row["verdict"] != UNCLEAR:
        return np.nan
    if has_pairs:
        more = row["sentences"] * (times_as_many(row["difference"], row["difference_error"], row["documents"]) - 1)
    else:
        more = row["sentences"] * times_for_a_match(row["kappa_error"])
    step = max(10 ** (np.floor(np.log10(more)) - 1), 10) if more > 0 else np.nan
    return float(np.ceil(more / step) * step)
