"""The cheapest way to a margin, or the narrowest margin for a budget, in a table and in words."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from codecurve.analyses.prospects import Outlook
from codecurve.coding.draw_request import DrawRequest
from codecurve.conventions.wording import amount, count, figure, listed, rounded
from codecurve.stats.budgets import Market, Purchase
from codecurve.stats.margins import DOCUMENTS, EVERYTHING, SENTENCES, WAYS, WEIGHTED
from codecurve.study import terms

DESCRIPTIONS = {
    EVERYTHING: "Code everything by hand",
    DOCUMENTS: "Random documents",
    SENTENCES: "Random sentences",
    WEIGHTED: "Weighted sentences",
}
METHOD = (
    "A margin is half of the widest 95% interval that the estimate for the whole corpus would give, over the codes and "
    "groups. It is forecast from the machine's probabilities, scaled to its errors on the hand coding, from how those "
    "errors go together within documents, and from what the earlier draws already tell. A classifier is expected to "
    "improve with the new coding. Every way includes second readings and their adjudication, for a tenth of all coded "
    "sentences (100 to 1,000), and more while reliability is unsure. Within 5%, the simpler way is recommended. "
    "A top-up, where the margin is already within 1.5 times the target, aims 5% inside the target. "
)
_ABOUT_THE_SAME = 1.05
_TOP_UP_WITHIN, _TOP_UP_AIM = 1.5, 0.95  # times the target


@dataclass(frozen=True, eq=False)
class MarginPlan:
    """With a `target` it looks for the least cost, and otherwise for the least margin within the `hours`."""

    outlooks: list[Outlook]  # for draws from all that is free and then, if there is any, from the rest
    markets: list[Market]
    target: float | None  # a share
    hours: float
    hours_per_reading: float
    by: str

    @property
    def outlook(self) -> Outlook:
        return self.outlooks[0]

    def _outlook_of(self, pick: Purchase) -> Outlook:
        return self.outlooks[1] if pick.is_rest else self.outlook

    def purchases(self) -> tuple[list[Purchase], Purchase]:
        """One for each way, simplest first, and the one to recommend."""
        prospects = self.outlook.prospects
        budget = self.hours / self.hours_per_reading
        possible = {
            DOCUMENTS: prospects.units(DOCUMENTS) < prospects.units(SENTENCES),
            WEIGHTED: self.outlook.has_machine or bool(self.by),
        }
        ways = [way for way in WAYS if possible.get(way, True)]
        markets = {way: self.markets[:1] if way == EVERYTHING else self.markets for way in ways}
        target = self.target
        if target is None:
            offers = ([market.best(way, budget) for market in markets[way]] for way in ways)
            found = [min(own, key=lambda offer: (max(offer.readings, budget), offer.margin)) for own in offers]
            affordable = [own for own in found if own.readings <= budget] or [min(found, key=lambda own: own.readings)]
            least = min(own.margin for own in affordable)
            near = (own for own in affordable if own.way == EVERYTHING or own.margin <= least * _ABOUT_THE_SAME**0.5)
            return found, next(near)
        for aim in self._aims(target):
            found = [_cheapest(markets[way], way, aim) for way in ways]
            if reaching := [own for own in found if own.margin <= aim]:
                break
        else:
            reaching = found[:1]
        least = min(own.readings for own in reaching)
        return found, next(own for own in reaching if own.readings <= least * _ABOUT_THE_SAME)

    def _aims(self, target: float) -> list[float]:
        """The first that can be reached counts. Half of all batches miss their forecast, so top-ups that aimed at the
        target itself would each leave a smaller one to do.
        """
        is_top_up = target < self.margin_now <= _TOP_UP_WITHIN * target
        return [_TOP_UP_AIM * target, target] if is_top_up else [target]

    def table(self, found: list[Purchase], pick: Purchase, hourly_cost: float) -> pd.DataFrame:
        hours = np.array([own.readings * self.hours_per_reading for own in found])
        by_document = np.array([own.way == DOCUMENTS for own in found])
        return pd.DataFrame(
            {
                "strategy": [own.way for own in found],
                "hours": hours,
                **dict.fromkeys(["f1", "low", "high"], np.nan),  # a plan for F1 leads with the same columns
                "margin": _finite([own.margin for own in found]),
                "margin_now": _finite([self.margin_now])[0],
                "recommended": [own is pick for own in found],
                "description": [DESCRIPTIONS[own.way] for own in found],
                "new_documents": pd.Series([own.size for own in found], dtype="Int64").where(by_document),
                "new_sentences": [round(own.sentences) for own in found],
                "sentences_twice": [round(own.sentences * own.twice / max(own.size, 1)) for own in found],
                "cost": hours * hourly_cost,
            }
        )

    def by_code(self, pick: Purchase) -> pd.DataFrame:
        """Each code's margin now and after the recommended batch, in each group."""
        prospects = self._outlook_of(pick).prospects
        codes = self.outlook.codes
        groups = self.outlook.groups
        after = prospects.margins(pick.way, pick.size, prospects.sentences(pick.way, pick.twice))
        table = pd.DataFrame({"code": np.repeat(codes, len(groups)), "group": np.tile(groups, len(codes))})
        table = table.assign(margin_now=_finite(prospects.now.margin.ravel()), margin=_finite(after.ravel()))
        return table if self.by else table.drop(columns="group")

    @property
    def margin_now(self) -> float:
        return float(self.outlook.prospects.now.margin.max())

    def request(self, pick: Purchase) -> DrawRequest | None:
        if not pick.size:
            return None
        prospects = self.outlook.prospects
        if pick.way == EVERYTHING:  # in whole documents, which are quicker to read
            documents = prospects.units(DOCUMENTS)
            return DrawRequest(documents=documents, twice=ceil(pick.twice * documents / pick.size))
        plain = DrawRequest(sentences=pick.size, twice=pick.twice, rest=pick.is_rest)
        if pick.way == DOCUMENTS:
            return replace(plain, documents=pick.size, sentences=None)
        if pick.way == SENTENCES:
            return plain
        return replace(plain, choose=terms.WEIGHTED, codes=self._outlook_of(pick).weighted_for, by=self.by)

    def headline(self, found: list[Purchase], pick: Purchase) -> str:
        codes = self.outlook.codes
        what = (listed(codes) if len(codes) <= 2 else "every code") + (f", by {self.by}," if self.by else "")
        if not pick.size:
            return f"The coding so far puts {what} within {points(self.margin_now)}."
        hours, everything = (own.readings * self.hours_per_reading for own in (pick, found[0]))
        second = f", with a second coder on {pick.twice:,}" if pick.twice else ""
        if pick.way == EVERYTHING:
            why = f"fits in your {amount(self.hours, 'hour')}" if self.target is None else "is the cheapest way"
            if self.target is not None and pick.margin > self.target:
                why = f"comes nearest, within {points(pick.margin)}"
            left = count(pick.size, "sentence")
            return f"Code everything by hand: the {left} left{second}. At {_hours(hours)}, that {why}."
        unit = {DOCUMENTS: "random document", SENTENCES: "random sentence", WEIGHTED: "weighted sentence"}[pick.way]
        gives = f"should put {what} within {points(pick.margin)}"
        if np.isinf(pick.margin):
            gives = "would still leave a group without an interval"
        or_all = f" Or code everything by hand, in {_hours(everything)}." if everything <= self.hours else ""
        source = " from the text that no draw speaks for" if pick.is_rest else ""
        return f"Code {count(pick.size, unit)}{source}{second}. In {_hours(hours)}, that {gives}.{or_all}"


def _cheapest(markets: list[Market], way: str, margin: float) -> Purchase:
    offers = (market.cheapest(way, margin) for market in markets)
    return min(offers, key=lambda offer: (max(offer.margin, margin), offer.readings))


def points(margin: float) -> str:
    return amount(rounded(100 * margin, 1 if margin >= 0.005 else 2), "point")


def _hours(hours: float) -> str:
    return amount(rounded(hours, 1), "hour") if hours < 10 else f"{figure(hours, 0)} hours"


def _finite(margins: object) -> np.ndarray:
    """Blank where there would be no interval."""
    values = np.asarray(margins, float)
    return np.where(np.isinf(values), np.nan, values)
