"""Do our coders agree, and where don't they?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.analyses.agreement_by_attribute import per_attribute
from codecurve.analyses.agreement_by_coder import per_coder
from codecurve.analyses.agreement_by_document import per_document
from codecurve.analyses.agreement_by_round import per_round
from codecurve.analyses.base import WEIGHTED_NOTE, Analysis, Result, option
from codecurve.analyses.breakdowns import ATTRIBUTE, CODER, DOCUMENT, PAIR, ROUND, View, breakdown
from codecurve.analyses.groups import with_group
from codecurve.analyses.ratings import among, read_twice
from codecurve.analyses.reliability import (
    agreement_table,
    chosen_notes,
    order_warning,
    overall_table,
    verdict_rows,
)
from codecurve.basics import memory
from codecurve.basics.errors import NeedsSecondCoder, NotEnoughData
from codecurve.coding import revisions
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import count, figure, listed, reaches
from codecurve.experiments.base import Fit
from codecurve.study import scales
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.view import Study

_MOST_PAIRS = 2000
_METHOD = (
    "Each code was scored as a yes/no variable over the sentences that two or more humans read, before "
    "adjudication. Reliability is Cohen's kappa for two coders and Krippendorff's alpha otherwise. 95% intervals use "
    "the larger of the leave-one-document-out jackknife and the large-sample standard error, with Student's t."
)
_ORDERED_METHOD = (
    " An ordered variable was instead judged as a whole, by ordinal alpha, with Cohen's quadratically weighted kappa "
    "beside it for two coders."
)
_CHOSEN_METHOD = (
    " Sentences that were chosen for coding, and so are not typical, were left out, except for those that a later "
    "random draw would have drawn."
)
_ONLY_CHOSEN = (
    "Have two coders read a random draw: there is no reliability to publish, since every sentence that two read was "
    "chosen."
)


@dataclass(frozen=True, kw_only=True)
class Agreement(Analysis):
    """How well the coders agree on each code."""

    command = "agreement"

    by: str = option("", "A row per round, pair, coder or document, or per value of an attribute such as year.")
    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        if not (coded.readers >= 2).any():
            raise NeedsSecondCoder("No sentence was read by two coders. Have a second coder read some of the same.")
        bar = study.settings.reliability_threshold if self.threshold is None else self.threshold
        overall = overall_table(coded)
        has_chosen = read_twice(coded, chosen=True).any()
        if read_twice(coded).any():
            view = _view(coded, self.by)
        else:
            apart = _view(coded, self.by, chosen=True)
            tables = {name: table[:0] for name, table in apart.tables.items()}
            view = View(apart.table[:0] if self.by else overall, tables, headline=_ONLY_CHOSEN, method=apart.method)

        # Views are kept, and each threshold marks its own copy.
        table = view.table.copy(deep=False)
        tables = view.tables | ({"overall": overall} if self.by else {})
        if has_chosen:
            tables["chosen"] = overall_table(coded, chosen=True)
            with suppress(NotEnoughData):  # as when no round has two readings of them
                tables["chosen"] = _view(coded, self.by, chosen=True).table.copy(deep=False)
        for own in table, overall:
            judged(own, estimate=[bar], kappa=[bar], alpha=[bar])
        method = view.method or _METHOD
        if not view.method and scales.scales(study.codebook):
            method += _ORDERED_METHOD
        if has_chosen:
            method += _CHOSEN_METHOD
        return self.result(
            coded,
            headline=view.headline or _headline(study, verdict_rows(study, overall), bar) + order_warning(study),
            table=table,
            tables=tables,
            notes=[*view.notes, *chosen_notes(coded), *_notes(coded)],
            method=method,
        )


def _view(coded: HandLabels, by: str, chosen: bool = False) -> View:
    def make() -> View:
        sentences = read_twice(coded, chosen)
        rows = among(coded.latest, sentences)
        if kind == ROUND:
            return per_round(coded, sentences)
        if kind == PAIR:
            return View(with_group({pair: agreement_table(coded, own) for pair, own in _pairs(coded, rows)}, PAIR, 7))
        if kind == CODER:
            return per_coder(coded, rows)
        if kind == DOCUMENT:
            return per_document(coded, rows, sentences)
        if kind == ATTRIBUTE:
            return per_attribute(coded, rows, attribute, overall_table(coded, chosen))
        return View(overall_table(coded, chosen))

    kind, attribute = breakdown(coded.study, by)
    return memory.recall((View, coded, kind, attribute, chosen), make, coded.study)


def _pairs(coded: HandLabels, rows: Readings) -> Iterator[tuple[str, Readings]]:
    by_coder = [np.flatnonzero(rows.coder == coder) for coder in range(len(coded.coders))]
    read = pd.DataFrame({"sentence": rows.sentence, "coder": rows.coder})
    met = read.merge(read, on="sentence").query("coder_x < coder_y")[["coder_x", "coder_y"]].drop_duplicates()
    if len(met) > _MOST_PAIRS:
        raise NotEnoughData(
            f"There are {len(met):,} pairs of coders, and the limit is {_MOST_PAIRS:,}. Choose some coders."
        )
    for one, other in sorted(met.to_numpy().tolist()):
        yield f"{coded.coders[one]} & {coded.coders[other]}", rows.take(np.union1d(by_coder[one], by_coder[other]))


def _notes(coded: HandLabels) -> list[str]:
    study, notes = coded.study, []
    if machines := study.coders_of_kind("machine"):
        notes.append(f"Machine coders never count toward reliability: {listed(machines)}.")
    notes += [
        f"{line} Send them out again on the Batches page, or with draw --again." for line in revisions.summary(study)
    ]
    if (coded.tilt != 1)[read_twice(coded)].any():
        notes.append(WEIGHTED_NOTE)
    if (coded.parents >= 0).any():
        notes.append("A staged code applies only within its parent code, so is scored where two or more found that.")
    ordered = scales.scales(study.codebook).items()
    return notes + [f"{name} is judged as a whole, in the order {scales.written(own)}." for name, own in ordered]


def _headline(study: Study, rows: pd.DataFrame, bar: float) -> str:
    defined = rows.dropna(subset="estimate")
    if defined.empty:
        return "Agreement is undefined: on the sentences that two coders read, every reading is the same."
    weakest = defined.loc[defined["estimate"].idxmin()]
    reached = reaches(defined["estimate"], bar)
    figures = f"{weakest['coefficient']} {figure(weakest['estimate'], 2, bar)}"
    if pd.notna(weakest["weighted_kappa"]):
        figures += f", weighted kappa {figure(weakest['weighted_kappa'])}"
    is_code = defined["code"].isin(study.codes)
    if len(defined) == 1 and not is_code.any():
        verb = "reach" if reached.all() else "fall short of"
        return f"The coders {verb} the threshold of {bar:g} on {weakest['name']} ({figures})."
    kinds = {"code": reached[is_code], "ordered variable": reached[~is_code]}
    counts = [f"{own.sum()} of {count(len(own), kind)}" for kind, own in kinds.items() if len(own)]
    lead = f"The coders reach the threshold of {bar:g} on {listed(counts)}."
    return f"{lead} They agree least on {weakest['name']} ({figures})."
