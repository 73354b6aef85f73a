"""How should we spend the next hours of coding?"""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.analyses import plan_for_margin
from codecurve.analyses.base import Result, option
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.groups import grouped, spelling
from codecurve.analyses.guiding import codes_that_count
from codecurve.analyses.plan_for_f1 import ForF1, batches_for, pair_disputes
from codecurve.analyses.plan_for_margin import MarginPlan, points
from codecurve.analyses.prospects import Outlook, outlook
from codecurve.analyses.reliability_first import CHECK, CONFIRM, REVISE, to_settle
from codecurve.basics import memory
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import progress
from codecurve.coding.dealing import working_coders
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.eligible import free_sentences, units_left
from codecurve.conventions.wording import amount, count, join_list, listed
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import Fit
from codecurve.stats import margins
from codecurve.stats.budgets import Market
from codecurve.study import origins
from codecurve.study.labels import HandLabels
from codecurve.study.terms import RANDOM, SENTENCES
from codecurve.study.view import Study

MARGIN, F1 = "margin", "f1"
_WORTH_WEIGHTING = 0.95  # of the cost of the same variance


@dataclass(frozen=True, kw_only=True)
class Plan(Correcting, ForF1):
    """The cheapest way to a margin, or the best way to spend a budget of coding hours."""

    command = "plan"

    margin: float | None = option(
        None, "Find the cheapest way to have every prevalence within so many points.", within=(0.01, 50)
    )
    by: str = option("", "The margin is to hold for each value of this attribute, such as year.")
    goal: str = option(
        "",
        "What the hours are to buy. By default the table is for the classifier's F1, unless a margin or --by is given.",
        choices=("", MARGIN, F1),
    )
    lone_sentence_cost: float | None = option(
        None,
        "How many times longer a sentence takes by itself, with its context. By default, the study's.",
        within=(1, 20),
    )
    threshold: float | None = option(None, "The least reliability to accept. By default, the study's.", within=(0, 1))

    def autocoding(self, study: Study) -> AutocodeExperiment:
        return super().autocoding(study).in_short()

    def run(self, study: Study, fit: Fit) -> Result:
        if self.goal == F1 and (self.margin is not None or self.by):
            raise CodecurveError("A plan for F1 takes hours. Leave out the margin and the attribute, or the goal.")
        coded = self.hand_labels(study)
        if self.goal == MARGIN or self.margin is not None or self.by:
            return self._for_margin(coded, fit)
        if not free_sentences(study).any():
            return self._with_advice(coded, self._for_f1(coded, fit))
        try:
            for_f1 = self._for_f1(coded, fit)
        except NotEnoughData:
            if self.goal or self.codes:
                raise
            return self._for_margin(coded, fit)
        return self._with_margins(coded, fit, for_f1)

    def cheapest_way(self, study: Study, fit: Fit, among: tuple[str, ...] = margins.WAYS[1:]) -> str:
        """The way that buys a given variance for least, over all codes. Of those about as cheap, or with no
        machine to tell, the first.
        """
        try:
            found = self._outlook(self.hand_labels(study), fit, focused=False)
        except NotEnoughData:
            return among[0]
        if not found.has_machine or not found.prospects.units(margins.SENTENCES):
            return among[0]
        costs = {
            way: np.exp(np.log(found.prospects.variance_per_sentence(way)).mean())
            * (1 if way == margins.DOCUMENTS else self._lone(study, found))
            for way in among
        }
        return next(way for way, cost in costs.items() if cost * _WORTH_WEIGHTING <= min(costs.values()))

    def is_weighting_cheaper(self, study: Study, fit: Fit) -> bool:
        return self.cheapest_way(study, fit, (margins.SENTENCES, margins.WEIGHTED)) == margins.WEIGHTED

    def _for_f1(self, coded: HandLabels, fit: Fit) -> Result:
        found = self.for_f1(coded, fit)
        table = found.table.assign(margin=np.nan)
        return replace(found, table=table, requests=batches_for(coded.study, table))

    def _with_margins(self, coded: HandLabels, fit: Fit, for_f1: Result) -> Result:
        """A plan for F1, with the margin that each strategy's documents would give."""
        prospects, table = self._outlook(coded, fit).prospects, for_f1.table
        sizes = table["new_documents"].clip(upper=prospects.units(margins.DOCUMENTS))
        twice = (
            sizes * table["coded_twice"] / table["new_documents"].clip(1) * prospects.sentences(margins.DOCUMENTS, 1)
        )
        widest = pd.Series([prospects.widest(margins.DOCUMENTS, *own) for own in zip(sizes, twice, strict=True)])
        found = self._with_advice(coded, replace(for_f1, table=table.assign(margin=widest.replace(np.inf, np.nan))))
        if self.goal:
            return found
        first = self._for_margin(coded, fit)
        return replace(
            found,
            headline=f"{first.headline} For a better classifier instead, as in this table: {for_f1.headline}",
            tables={"ways": first.table},
            notes=[f"For the narrowest margin, see the table ways, or add --goal {MARGIN}.", *found.notes],
        )

    def _for_margin(self, coded: HandLabels, fit: Fit) -> Result:
        study, held = coded.study, int(progress.held(coded.study).sum())
        if not free_sentences(study).any():
            raise NotEnoughData(
                f"There is nothing left to draw: coders hold the last {count(held, 'sentence')}. Import their work."
                if held
                else "Every sentence is hand-coded, so no sample leaves a margin. Compare groups, or import more text."
            )
        found, by = self._outlook(coded, fit), self.by and spelling(study, self.by)
        disputed = pair_disputes(coded, np.flatnonzero(coded.readers.max(1) >= 2))
        meeting = disputed * self.minutes_per_disagreement * 60 / self.seconds_per_sentence
        lone, is_unsure = self._lone(study, found), bool(to_settle(coded, found.codes, self.threshold)[CHECK])
        outlooks = [found]
        outside_every_draw = units_left(self.drawn(study), SENTENCES, rest=True)
        if self.sample != "other" and 0 < outside_every_draw < found.prospects.units(margins.SENTENCES):
            outlooks.append(self._outlook(coded, fit, rest=True))
        markets = [Market(own.prospects, lone, meeting, is_unsure) for own in outlooks]
        target = self.margin and self.margin / 100
        plan = MarginPlan(outlooks, markets, target, self.hours, self.seconds_per_sentence / 3600, by)
        purchases, pick = plan.purchases()
        request, headline = plan.request(pick), plan.headline(purchases, pick)
        has_budget = target and self.hours != Plan.hours  # beside a margin, the default hours are nobody's wish
        if has_budget and pick.readings * plan.hours_per_reading > self.hours:
            headline += f" That is more than your {amount(self.hours, 'hour')}."
        if request and held:
            wait = f"Wait for the {count(held, 'sentence')} that coders hold, and plan again."
            headline = f"{wait} Without those: c{headline[1:]}"
        if request and self.sample != "other" and origins.marked_random(self.drawn(study)).any():
            headline += " It may take less if you say what the coding marked as random was drawn from."
        notes = [
            "The coding so far gives no interval for all of them."
            if np.isinf(plan.margin_now)
            else f"The widest margin is now {points(plan.margin_now)}.",
            f"{self.assumptions()} A lone sentence takes {amount(lone)} times as long.",
            "A difference between groups is less sure than either share, and also varies with the documents written.",
            *found.notes,
        ]
        result = self.result(
            coded,
            headline=headline,
            table=plan.table(purchases, pick, self.hourly_cost),
            tables={"codes": plan.by_code(pick)},
            notes=notes,
            method=plan_for_margin.METHOD + (self.machine_method(study) if found.has_machine else ""),
            requests=[request] if request else [],
        )
        return self._with_advice(coded, result, found.codes)

    def _with_advice(self, coded: HandLabels, plan: Result, codes: list[str] | None = None) -> Result:
        """What must come first, and how to deal what the plan recommends. `codes` are those of a plan for a margin."""
        headline = plan.headline
        unsettled = to_settle(coded, codes or list(self.codes) or coded.codes, self.threshold)
        is_within_margin = bool(codes) and not plan.requests
        second_readings = any(request.twice or request.again for request in plan.requests)
        if unsettled[REVISE]:
            revise = f"revise {listed(unsettled[REVISE], 3)}: the coders disagree."
            is_order = headline.startswith("Code ") and codes
            headline = f"First {revise} Then c{headline[1:]}" if is_order else f"{headline} But first {revise}"
        elif unsettled[CHECK] and not second_readings:
            headline += f" But have two coders read more: reliability is unsure for {listed(unsettled[CHECK], 3)}."
        elif is_within_margin and unsettled[CONFIRM]:
            doubtful = listed(unsettled[CONFIRM], 3)
            headline += f" But have two coders read more: reliability could still be too low for {doubtful}."
        elif is_within_margin:
            headline = f"No more coding is needed: t{headline[1:]} That holds even if no machine is fit to use."
        if second_readings and len(team := working_coders(coded.study)) < 2:
            headline += f" Name {'a second coder' if team else 'two coders'} when you draw the batch."
        commands = ", and then ".join(map(self._draw_command, plan.requests))
        notes = [*plan.notes, f"On the command line, deal it with {commands}."] if commands else plan.notes
        return replace(plan, headline=headline, notes=notes)

    def _draw_command(self, request: DrawRequest) -> str:
        is_weighted = request.choose != RANDOM
        options = {
            "documents": request.documents,
            "sentences": request.sentences,
            "again": request.again,
            "twice": None if request.again else str(request.twice),
            "choose": request.sentences and request.choose,
            "codes": join_list(request.codes),
            "by": request.by,
            "machine": is_weighted and self.machine,
            "features": is_weighted and not self.machine and self.features,
        }
        words = [word for name, own in options.items() if own for word in (f"--{name}", str(own))]
        if request.rest:
            words.append("--rest")
        return shlex.join(["draw", *words])

    def _lone(self, study: Study, found: Outlook) -> float:
        if found.prospects.units(margins.DOCUMENTS) == found.prospects.units(margins.SENTENCES):
            return 1  # they have no context
        return self.lone_sentence_cost or study.settings.lone_sentence_cost

    def _outlook(self, coded: HandLabels, fit: Fit, focused: bool = True, rest: bool = False) -> Outlook:
        self.require_known(coded.codes)
        wanted = [
            own and not part for own, part in zip(codes_that_count(coded, self.codes), coded.selective, strict=True)
        ]
        if not any(wanted):
            raise NotEnoughData("None of these codes is read on every sentence, so none has a prevalence to plan for.")
        key = Outlook, coded, Correcting(**self.shared(Correcting)), self.codes, self.by, focused, rest

        def make() -> Outlook:
            groups = grouped(coded.study, self.by, np.arange(len(coded.study.ids)))
            return outlook(self, coded, self.predictions_if_any(coded, fit, groups), wanted, self.by, focused, rest)

        return memory.recall(key, make, coded.study)
