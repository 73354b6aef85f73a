"""Is it better to code a sentence twice and adjudicate, or to code twice as many once?"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from codecurve.analyses.base import Result, Trained, option
from codecurve.analyses.curve import long_table
from codecurve.analyses.ratings import among, read_twice
from codecurve.analyses.reliability import agreement_table, judged_as
from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array, defined_mean, digest, ratio
from codecurve.conventions.columns import judged
from codecurve.conventions.wording import count, figure, listed, percent, rounds_named
from codecurve.experiments.arms import BUDGETS, RESAMPLINGS, TAIL, ArmsExperiment, gap_by_budget, replicates
from codecurve.experiments.base import Arrays, Fit
from codecurve.experiments.pool import Pool
from codecurve.stats.paired import SMALLEST_EFFECT, Replicates
from codecurve.study.labels import HandLabels
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study

LEAST_POSITIVES = 50
METRICS = {"f1": "F1", "equal-rates": "F1 at equal predicted rates", "average-precision": "average precision"}


@dataclass(frozen=True, kw_only=True)
class Advantage(Trained):
    """Whether adjudicated labels train a better classifier than single coding at the same cost."""

    command = "advantage"

    repeats: int | None = option(
        None,
        "How many shuffles of the training documents to average. By default, up to 100, while more still matter.",
        within=(2, 1000),
    )
    discussion_cost: float = option(0.0, "What settling one disputed sentence costs, in annotations.", within=(0, 20))
    train_rounds: tuple[str, ...] = option((), "Train on these rounds. By default, all but the first and last.")
    test_rounds: tuple[str, ...] = option((), "Evaluate on these rounds. By default, the last.")
    folds: bool = option(False, "Rotate five folds of documents, whatever the rounds.")
    metric: str = option(
        "f1", "What to compare. The last two remove the effect of a better threshold.", choices=tuple(METRICS)
    )
    full_shuffle: bool = option(False, "Shuffle documents across rounds, and not only within each.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        design = "repeats", "metric", "full_shuffle", "folds", "train_rounds", "test_rounds"
        experiment = ArmsExperiment(**self.training(study), **{name: getattr(self, name) for name in design})
        pool = experiment.pool(coded)
        found = fit(experiment, coded)
        sentences, agreed = experiment.sample(coded).rows[pool.rows], coded.reference(self.seed)
        train, test = sentences[pool.training], sentences[pool.evaluation]

        budgets, cost = found["hybrid.sizes"], pool.cost(self.discussion_cost)
        gap = gap_by_budget(found, cost)
        net = gap.mean_over_sizes()
        positives = (agreed[train] == 1).sum(0) * pool.size / len(train)
        doubt = pool.doubt if len(gap.bootstrap) else "the shuffles are still running"
        prevalence = ratio((agreed[train] == 1).sum(0), (agreed[train] != MISSING).sum(0))
        # These two take longest, and the discussion cost does not move them.
        kappa, by_coder = memory.recall(
            (Advantage, coded, self.seed, digest(train, test)),
            lambda: (_mean_agreement(coded, train), _positives(coded, agreed, train, test)),
            study,
        )
        table = pd.DataFrame(
            {
                "code": coded.codes,
                "net_advantage": net.estimate[0],
                "low": net.interval[0][0],
                "high": net.interval[1][0],
                **_verdicts(gap, net, budgets, positives, doubt),
                "kappa": kappa,
                "adjudication_increase": prevalence - defined_mean(ratio(coded.yes[train], coded.judges[train]), 0),
                "prevalence": prevalence,
                "difficulty": study.codebook["difficulty"],
                "training_positives": positives.round().astype(int),
            }
        )
        return self.result(
            coded,
            headline=_headline(table, doubt),
            table=judged(table, net_advantage=[-SMALLEST_EFFECT, SMALLEST_EFFECT], low=[0], high=[0]),
            tables={"curves": _curves(coded, found, cost), "positives": by_coder},
            notes=_notes(coded, pool, cost),
            method=self._method(coded, pool, shuffles=len(gap.runs) * len(pool.splits)),
        )

    def _method(self, coded: HandLabels, pool: Pool, shuffles: int) -> str:
        return (
            f"The comparison follows Ishita et al. (2020). {_split(coded, pool)} In each of {shuffles} shuffles of "
            f"the training documents{'' if self.full_shuffle else ' within rounds'}, one classifier learnt from the "
            f"agreed labels, at one annotation per coder plus {self.discussion_cost:g} per disputed sentence, and one "
            "from one coder's labels per document, at one annotation per sentence (single coding, which the paper "
            "calls hybrid). The table's kappa is the mean over the training rounds. The net advantage is the "
            f"mean difference in {METRICS[self.metric]} over {BUDGETS} budgets. Its 95% interval combines a jackknife "
            f"over evaluation documents, {RESAMPLINGS} resamplings of the training documents and the spread between "
            "shuffles. " + self.learner_method(coded.study, hard_labels=True)
        )


def _verdicts(gap: Replicates, net: Replicates, budgets: Array, positives: Array, doubt: str) -> dict[str, Array]:
    third = ceil(len(budgets) / 3)
    early, late = gap.mean_over_sizes(slice(third)), gap.mean_over_sizes(slice(-third, None))
    crosses = early.estimate[0] * late.estimate[0] < 0
    first = np.where(early.estimate[0] > 0, "adjudicated", "hybrid")
    cases = [
        (np.full(len(positives), bool(doubt)), "unclear", f"no verdict: {doubt}"),
        (positives < LEAST_POSITIVES, "unclear", f"too sparse: under {LEAST_POSITIVES} training positives"),
        (np.isnan(net.estimate[0]), "unclear", "no positive in the evaluation documents"),
        (early.sign[0] * late.sign[0] < 0, "crossover", np.char.add(first, " is better at first")),
        (net.sign[0] > 0, "adjudicated", ""),
        (net.sign[0] < 0, "hybrid", ""),
        (crosses, "unclear", "cross, within noise"),
    ]
    conditions, verdicts, notes = zip(*cases, strict=True)
    verdict = np.select(conditions, verdicts, "unclear")
    # The curves cross where the first leader's lead, added up over the budgets, is greatest.
    lead = gap.estimate * np.sign(early.estimate[0])
    turn = np.nan_to_num(lead).cumsum(0).argmax(0).clip(max=len(budgets) - 2)
    before, after = (np.take_along_axis(lead, (turn + i)[None], 0)[0] for i in (0, 1))
    crossing = budgets[turn] + (budgets[turn + 1] - budgets[turn]) * ratio(before, before - after).clip(0, 1)
    return {
        "verdict": verdict,
        "note": np.select(conditions, notes, "within noise"),
        "crosses_at": np.where(verdict == "crossover", crossing.round(), np.nan),
    }


def _mean_agreement(coded: HandLabels, train: Array) -> Array:
    """Kappa (alpha, with more than two coders) on the training sentences, averaged over their rounds.

    An ordered variable's categories all have its ordinal alpha.
    """
    rows = coded.latest.take(np.isin(coded.latest.sentence, train))
    rounds = coded.round[rows.sentence]
    tables = [agreement_table(coded, among(rows.take(rounds == i), read_twice(coded))) for i in np.unique(rounds)]
    estimates = [table.drop_duplicates("code").set_index("code")["estimate"] for table in tables]
    return defined_mean(np.array([own[judged_as(coded.study).tolist()] for own in estimates]), 0)


def _curves(coded: HandLabels, found: Arrays, cost: float) -> pd.DataFrame:
    """Figure 2: each arm's curve against the annotations spent."""
    parts = []
    for arm, price, stretches in ("adjudicated", cost, ["adjudicated", TAIL]), ("hybrid", 1, ["hybrid"]):
        bands = [_band(found, stretch) for stretch in stretches if f"{stretch}.sizes" in found]
        columns = {name: np.concatenate([band[name] for band in bands]) for name in bands[0]}
        annotations = (columns["sentences"][:, 0] * price).round().astype(int)
        parts.append(long_table(coded.codes, "annotations", annotations, **columns).assign(arm=arm))
    return pd.concat(parts, ignore_index=True)


def _band(found: Arrays, stretch: str) -> dict[str, Array]:
    values = replicates(found, stretch)
    # The tail is drawn and not scored, so it was not resampled; the bands leave resampling out throughout.
    low, high = replace(values, bootstrap=values.bootstrap[:0]).interval
    sentences = found[f"{stretch}.sizes"][:, None]
    return {"sentences": sentences, "score": values.estimate, "low": low.clip(0), "high": high.clip(max=1)}


def _positives(coded: HandLabels, agreed: Array, train: Array, test: Array) -> pd.DataFrame:
    """Table 4: positives per coder, in training and in evaluation."""
    rows, parts = coded.latest, []
    for part, sentences in ("training", train), ("evaluation", test):
        inside = np.isin(rows.sentence, sentences)
        sources = {ADJUDICATED: agreed[sentences]}
        sources |= {coded.coders[i]: rows.overall[inside & (rows.coder == i)] for i in np.unique(rows.coder[inside])}
        for coder, labels in sources.items():
            yes, read = (labels == 1).sum(0), (labels != MISSING).sum(0)
            columns = {"part": part, "coder": coder, "positives": yes, "sentences": read, "share": ratio(yes, read)}
            parts.append(pd.DataFrame({"code": coded.codes, **columns}))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)


def _split(coded: HandLabels, pool: Pool) -> str:
    if pool.rotates:
        return f"Five folds of the pool's {len(pool.round):,} documents took turns as the evaluation set."
    train, test = (
        f"{count(len(part), 'document')} "
        f"({rounds_named([coded.rounds[i] for i in np.unique(pool.round[part])], most=12)})"
        for part in pool.splits[0]
    )
    return f"Training used {train} and evaluation {test}."


def _notes(coded: HandLabels, pool: Pool, cost: float) -> list[str]:
    notes = [
        f"The pool is {count(len(pool.round), 'document')} ({count(len(pool.rows), 'sentence')}). "
        f"{_split(coded, pool)}",
        f"An adjudicated sentence costs {figure(cost)} annotations on average; "
        f"{percent(pool.disputed.mean())} were disputed.",
    ]
    if pool.vote:
        notes.append("This is a vote: too little was adjudicated, so the majority of three or more coders settles it.")
    return notes


def _headline(table: pd.DataFrame, doubt: str) -> str:
    if doubt:
        return f"No verdict yet: {doubt}."
    says = {
        "adjudicated": "Adjudicating pays for {}.",
        "hybrid": "Single coding does better for {}.",
        "crossover": "For {} it depends on the budget.",
    }
    codes = table.groupby("verdict")["code"].agg(list)
    found = [text.format(listed(codes[verdict])) for verdict, text in says.items() if verdict in codes]
    return " ".join(found) or "At equal cost, neither adjudicating nor single coding is clearly better for any code."
