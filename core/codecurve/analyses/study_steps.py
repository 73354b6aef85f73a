"""Where a study stands between its first pilot and its claim, and what its lab should do next."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result
from codecurve.analyses.code_steps import EVERYWHERE, SAMPLE, WAITING
from codecurve.analyses.compare import Compare
from codecurve.analyses.plan_for_margin import points
from codecurve.analyses.reliability_first import CHECK, CONFIRM, REVISE, step_before_reporting
from codecurve.basics.errors import NotEnoughData
from codecurve.coding import progress, revisions, suggestions
from codecurve.coding.disagreements import queue
from codecurve.coding.draw_request import EVERY_ROUND, DrawRequest
from codecurve.conventions.wording import count, figure, listed
from codecurve.study.batches import batches
from codecurve.study.labels import HandLabels
from codecurve.study.origins import hand_coded
from codecurve.study.view import Study


class Milestone(StrEnum):
    SETUP = "Import"
    PILOT = "Pilot"
    AGREEMENT = "Reach agreement"
    SAMPLE = "Code enough"
    CLAIM = "Make the claim"


class Action(Enum):
    NOTHING = auto()
    IMPORT_DOCUMENTS = auto()
    IMPORT_CODEBOOK = auto()
    IMPORT_WORKBOOKS = auto()
    DRAW = auto()
    DISCUSS = auto()
    EDIT_CODEBOOK = auto()
    ADJUDICATE = auto()
    RUN_MACHINE = auto()
    COMPARE = auto()
    REPORT = auto()


@dataclass(frozen=True)
class Step:
    milestone: Milestone
    action: Action
    says: str  # the instruction
    why: str = ""  # for someone who has not read the manual
    request: DrawRequest | None = None  # what to draw
    code: str = ""  # the row of agreement whose disagreements to discuss


@dataclass(frozen=True, eq=False)
class Findings:
    """What the overview knows of a study that has some coding."""

    coded: HandLabels
    table: pd.DataFrame  # a row per code, with its next step
    threshold: float
    plan: Result | None  # for the study's margin, if text is left to code
    unused_machine: str = ""  # a machine coder that is fit to use, and has yet to read the uncoded text

    def at(self, *steps: str) -> pd.Series:
        """Whether each code is at one of these steps."""
        return self.table["next_step"].isin(steps)

    def is_to_confirm(self) -> pd.Series:
        """Whether each code's reliability reaches the threshold, and its interval does not."""
        steps = [
            step_before_reporting(reliability, low, high, self.threshold, not self.coded.coders)
            for reliability, low, high in self.table[["reliability", "low", "high"]].to_numpy(float)
        ]
        return pd.Series(steps, self.table.index) == CONFIRM

    def names(self, codes: pd.Series) -> list[str]:
        """The marked codes, least reliable first. An ordered variable stands for its categories."""
        rows = self.table[codes].sort_values("reliability", kind="stable")
        if "judged_as" not in rows:
            return rows["code"].tolist()
        return rows["judged_as"].mask(rows["judged_as"] == "", rows["code"]).unique().tolist()


def before_coding(study: Study) -> Step | None:
    """The next step of a study in which nothing is coded yet. None for any other."""
    if not len(study.ids):
        why = "Text, Word or PDF files, a zip of their folder, or a spreadsheet. Coding that you have can come along."
        return Step(Milestone.SETUP, Action.IMPORT_DOCUMENTS, "Import your documents.", why)
    if hand_coded(study).any():
        return None
    pilot = suggestions.random_batch(study)
    if pilot is None or progress.held(study).any():
        return _wait(study, Milestone.PILOT)
    if not study.codes:
        why = "A codebook lists your codes and their definitions. A spreadsheet with those two columns will do."
        return Step(Milestone.SETUP, Action.IMPORT_CODEBOOK, "Add your codebook.", why)
    why = (
        "A pilot is a small first batch that each coder reads alone. It shows whether they apply the codebook in the "
        "same way, before you pay for more."
    )
    return Step(Milestone.PILOT, Action.DRAW, f"Have two coders read a pilot of {_size(pilot)}.", why, pilot)


def after_coding(found: Findings) -> list[Step]:
    """The next step, and then any that a lab could go on to without it."""
    study = found.coded.study
    milestone = Milestone.AGREEMENT if found.at(REVISE, CHECK).any() else Milestone.SAMPLE
    if progress.held(study).any():
        is_pilot = len(batches(study)) == 1 and len(found.coded) <= len(batches(study)[0].sentences)
        return [_wait(study, Milestone.PILOT if is_pilot else milestone)]
    return [*_revise(found), *_settle(found.coded, milestone), *_check(found), *_read_afresh(found), *_finish(found)]


def _wait(study: Study, milestone: Milestone) -> Step:
    holders = progress.progress(study).query("status == 'out'")["coder"].unique().tolist()
    why = (
        f"{progress.summary(study)} Each coder fills in their own workbook, and a part-filled one imports too. If one "
        "will never come back, withdraw its batch."
    )
    says = f"Send the workbooks to {listed(holders)}, and import them when they come back."
    return Step(milestone, Action.IMPORT_WORKBOOKS, says, why)


def _revise(found: Findings) -> Iterator[Step]:
    coded, table = found.coded, found.table
    is_reworded = table["code"].isin(list(revisions.outdated(coded.study)))
    if reworded := table["code"][is_reworded & found.at(REVISE, CHECK)].tolist():
        says = f"Have the coders try the new definition of {listed(reworded)}."
        why = "They read the same sentences again, each alone, and their new readings take the place of the old."
        yield Step(Milestone.AGREEMENT, Action.DRAW, says, why, DrawRequest(again=EVERY_ROUND))
    elif weak := found.names(found.at(REVISE)):
        says = f"Revise the codebook before coding more. The coders disagree on {listed(weak, 3)}."
        why = (
            f"Their agreement is clearly under the threshold of {found.threshold:g}. Read where they differ, and then "
            "say in each definition what counts and what does not."
        )
        row = weak[0] if weak[0] in coded.codes else f"({weak[0]})"
        yield Step(Milestone.AGREEMENT, Action.DISCUSS, says, why, code=row)


def _settle(coded: HandLabels, milestone: Milestone) -> Iterator[Step]:
    """A majority of three or more coders can stand without a meeting, and a tie cannot."""
    if (coded.open & (2 * coded.yes == coded.readers)).any():
        says = f"Settle {count(queue(coded).open.sum(), 'disagreement')} between the coders."
        why = (
            "First see how well they agree. To adjudicate is to decide which reading is right: it improves the labels, "
            "and not reliability."
        )
        yield Step(milestone, Action.ADJUDICATE, says, why)


def _check(found: Findings) -> Iterator[Step]:
    unsure = found.names(found.at(CHECK))
    if not unsure:
        return
    why = f"Too little has been read twice to tell whether the coders agree well enough on {listed(unsure)}."
    if request := _second_reading(found.coded):
        yield Step(Milestone.AGREEMENT, Action.DRAW, _read_twice(request), why, request)
    else:
        yield Step(Milestone.AGREEMENT, Action.IMPORT_DOCUMENTS, "Import more documents for two coders to read.", why)


def _read_afresh(found: Findings) -> Iterator[Step]:
    """Reliability should not rest only on sentences that the coders have been through before."""
    coded = found.coded
    in_all_rounds = np.bincount(coded.by_round.sentence, minlength=len(coded))
    latest = np.bincount(coded.latest.sentence, minlength=len(coded))
    was_read_again = (in_all_rounds > latest)[latest >= 2]
    if found.at(REVISE, CHECK).any() or not len(was_read_again) or not was_read_again.all():
        return
    if request := suggestions.for_two_coders(coded):
        why = "So far they agree only on sentences that they had read before. A reviewer will ask about new ones."
        yield Step(Milestone.AGREEMENT, Action.DRAW, _read_twice(request), why, request)


def _finish(found: Findings) -> Iterator[Step]:
    """From coders who agree to the claim."""
    coded, table = found.coded, found.table
    if found.at(WAITING).any():
        yield Step(Milestone.SAMPLE, Action.NOTHING, "Working out how much more to code…")
        return
    if found.plan and found.at(SAMPLE).any():
        yield from _sample(found, found.plan)

    is_ready = ~found.at(REVISE, CHECK, SAMPLE, EVERYWHERE)
    is_in_doubt = is_ready & found.is_to_confirm()
    # Where two coders have read everything, its reliability is known and not estimated.
    if is_in_doubt.any() and (request := _second_reading(coded)):
        yield _confirm(found, is_in_doubt, request)
        is_ready &= ~is_in_doubt
    if everywhere := table["code"][found.at(EVERYWHERE)].tolist():
        says = f"Narrow or drop {listed(everywhere)}: a code that every sentence has tells none apart."
        yield Step(Milestone.SAMPLE, Action.EDIT_CODEBOOK, says)
    if is_ready.any():
        yield _claim(found, is_ready)


def _sample(found: Findings, plan: Result) -> Iterator[Step]:
    if name := found.unused_machine:
        why = "It agrees with your coders as well as they do with each other, so it may save hand coding."
        yield Step(Milestone.SAMPLE, Action.RUN_MACHINE, f"Let {name} read the uncoded sentences.", why)
    why = "The margin is how far a code's estimated share of the whole corpus may be off. "
    why += "This is a forecast, so a small top-up may follow. Plan compares other ways."
    request = plan.requests[0] if plan.requests else None
    yield Step(Milestone.SAMPLE, Action.DRAW if request else Action.NOTHING, plan.headline, why, request)


def _confirm(found: Findings, is_in_doubt: pd.Series, request: DrawRequest) -> Step:
    lowest = found.table["low"][is_in_doubt].min()
    reach = "has no interval yet" if pd.isna(lowest) else f"could be as low as {figure(lowest, 2, found.threshold)}"
    why = (
        f"The reliability of {listed(found.names(is_in_doubt))} reaches {found.threshold:g}, but {reach}. If more "
        "reading does not settle that, sharpen the definition."
    )
    return Step(Milestone.SAMPLE, Action.DRAW, _read_twice(request), why, request)


def _claim(found: Findings, is_ready: pd.Series) -> Step:
    coded, study = found.coded, found.coded.study
    codes = "every code" if is_ready.all() else listed(found.names(is_ready))
    if hand_coded(study).all():
        grounds = "Every sentence is coded."
    elif found.plan:
        grounds = f"Each prevalence is known to within {points(study.settings.margin / 100)}."
    else:
        grounds = "The figures are for the sentences that were coded."
    reliability = "The coders agree well enough." if coded.coders else "Reliability must come from elsewhere."
    why = f"{reliability} {grounds}"
    freeze = "" if study.settings.frozen else " Freeze a copy, so that the numbers you publish hold."
    try:
        Compare().attribute(study)
    except NotEnoughData:
        why += " To compare groups, import a table with a row per document and columns such as year or outlet."
        return Step(Milestone.CLAIM, Action.REPORT, f"Report the prevalence of {codes}.", why + freeze)
    why += " The comparison comes with a table and a methods section for your paper."
    if found.plan:
        why += " Prevalence → Whole corpus says how common each code is."
    return Step(Milestone.CLAIM, Action.COMPARE, f"Compare your groups on {codes}, and write it up.", why + freeze)


def _second_reading(coded: HandLabels) -> DrawRequest | None:
    """Half as much again as two coders have read, since less would hardly narrow an interval."""
    so_far = int((coded.readers.max(1) >= 2).sum())
    return suggestions.for_two_coders(coded, max(so_far // 2, suggestions.PILOT_SENTENCES))


def _read_twice(request: DrawRequest) -> str:
    if request.again:
        return f"Have a second coder read {_size(request)}."
    return f"Have two coders read another {_size(request)}."


def _size(request: DrawRequest) -> str:
    return count(request.sentences, "sentence") if request.sentences else count(request.documents or 0, "document")
