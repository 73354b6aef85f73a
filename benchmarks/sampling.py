"""What a weighted draw saves, that it biases nothing, and whether a plan keeps its promise."""

from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import codecurve
from benchmarks.claims import CORPORA, SIMULATED, Documents, world_of
from benchmarks.timing import Rows
from codecurve.analyses.evidence import Correcting, per_code
from codecurve.analyses.guiding import guide_for
from codecurve.analyses.plan import Plan
from codecurve.basics.arrays import Array
from codecurve.coding.draw_request import DrawRequest
from codecurve.experiments.runner import Runner
from codecurve.stats.accuracy import f1
from codecurve.study.labels import hand_labels
from codecurve.study.record import EDIT
from codecurve.study.terms import RANDOM, WEIGHTED
from codecurve.study.view import Study
from tests.support.labs import World

_PILOT, _BATCH = 300, 700


def kappas(one: Array, other: Array) -> Array:
    by_chance = one.mean(0) * other.mean(0) + (1 - one.mean(0)) * (1 - other.mean(0))
    return ((one == other).mean(0) - by_chance) / (1 - by_chance)


def after_a_draw(name: str, choose: str, seeds: range) -> pd.DataFrame:
    """A row per trial and code. The F1 is promised on two thirds of the documents, and measured on the others."""
    whole, rows = world_of(name, name in (SIMULATED, "parlasent-120")), []
    document = whole.blank().document
    for seed in seeds:
        turn = np.random.default_rng(seed).permutation(document.max() + 1)[document]
        world = whole.take(np.argsort(turn, kind="stable"))
        seen = world.take(np.flatnonzero(np.sort(turn) < 2 * turn.max() // 3))
        study = world.coded(seen.blank(), sentences=_PILOT, twice=_PILOT, seed=seed)
        # Weighting for one rare code tilts a batch the most.
        rarest = (study.codes[seen.agreed.mean(0).argmin()],) * (choose == WEIGHTED)
        study = world.coded(study, sentences=_BATCH, twice=_BATCH, choose=choose, codes=rarest, seed=seed)
        codes, sample = study.codes, hand_labels(study).sentences
        said = codecurve.autocode(world.grown(study))["applied"].to_numpy().reshape(-1, len(codes))
        # With nothing adjudicated, the reference label of a split is one coder's.
        tests = [own[len(seen.agreed) :] for own in world.said]
        said = said[-len(tests[0]) :]
        figures = {
            "prevalence": codecurve.prevalence(study)["prevalence"],
            "true prevalence": np.mean(seen.said, (0, 1)),
            "raw prevalence": np.mean([own[sample] for own in seen.said], (0, 1)),
            "kappa": codecurve.agreement(study)["kappa"],
            "true kappa": kappas(*seen.said),
            "f1": codecurve.autocode(study, table="quality")["f1"],
            "true f1": np.mean([f1((said & own).sum(0), said.sum(0), own.sum(0)) for own in tests], 0),
        }
        rows.append(pd.DataFrame({title: np.asarray(own)[: len(codes)] for title, own in figures.items()}))
    return pd.concat(rows)


def after_weighting() -> Rows:
    cases = [(name, choose) for name in CORPORA for choose in (WEIGHTED, RANDOM)]
    found = dict(zip(cases, Parallel(-1)(delayed(after_a_draw)(*case, range(30)) for case in cases), strict=True))
    for name in CORPORA:
        weighted, plain = found[name, WEIGHTED], found[name, RANDOM]

        def gaps(figure: str, tables: tuple[pd.DataFrame, ...] = (weighted, plain)) -> str:
            return "{:+.3f} ({:+.3f})".format(*((own[figure] - own[f"true {figure}"]).mean() for own in tables))

        means = weighted.groupby(level=0).mean()
        times, unweighted = (means[own] / means["true prevalence"] for own in ("prevalence", "raw prevalence"))
        yield {
            "Corpus": name,
            "Prevalence / truth": f"{times.mean():.2f} ({times.min():.2f} to {times.max():.2f})",
            "Were it unweighted": f"up to {unweighted.max():.2f}",
            "Kappa less truth": gaps("kappa") if (weighted["true kappa"] < 1).any() else "",
            "Promised F1 less measured": gaps("f1"),
        }


def variances(world: World, seed: int) -> dict[str, Array]:
    """[code]: each way's variance times its sentences, for a large corpus, with 1,000 other sentences to train on."""
    study, fit = world.coded(_with_encoder(world), sentences=1000, seed=seed), Runner()
    guide, coded = guide_for(study, DrawRequest(sentences=1, choose=WEIGHTED), Correcting(), fit), hand_labels(study)
    assert guide and guide.weights is not None
    rest, weights = study.numbers(guide.ids), guide.weights / guide.weights.mean()
    chances = np.column_stack([expected for _, expected in per_code(coded, Correcting().predictions(coded, fit))])
    errors = (world.agreed - chances)[rest]
    squares = (errors - errors.mean(0)) ** 2
    totals = pd.DataFrame(world.agreed - world.agreed.mean(0)).groupby(study.document).sum().to_numpy()
    return {
        "documents": (totals**2).sum(0) / len(chances),
        RANDOM: squares.mean(0),
        WEIGHTED: (1 / weights) @ squares / len(rest),
    }


def on_one_budget(world: World, seed: int) -> pd.DataFrame:
    """A row per code and way, for 1,000 hand-coded sentences in all: the interval's width, and whether it held."""
    from ppi_py import ppi_mean_ci

    blank, truth = _with_encoder(world), world.agreed.mean(0)
    pilot = world.coded(blank, sentences=_PILOT, seed=seed)
    ours = codecurve.estimate(world.coded(pilot, sentences=_BATCH, choose=WEIGHTED, seed=seed))

    # ppi-python takes a simple random sample. It gets the same classifier's probabilities, out of fold.
    coded = hand_labels(world.coded(pilot, sentences=_BATCH, seed=seed))
    theirs = [
        ppi_mean_ci(hand.value, expected[coded.sentences], np.delete(expected, coded.sentences), alpha=0.05)
        for hand, expected in per_code(coded, Correcting().predictions(coded, Runner()))
    ]
    ends = {
        "ours": ours[["low", "high"]].to_numpy(),
        "ppi": np.reshape(theirs, (-1, 2)),
    }
    return pd.concat(
        pd.DataFrame({"way": way, "width": high - low, "held": (low <= truth) & (truth <= high)})
        for way, (low, high) in ((way, own.T) for way, own in ends.items())
    )


def saving() -> Rows:
    for name in "f1000rd", "disapere-102", "claudette", "popbert":
        world = world_of(name)
        found = pd.DataFrame([variances(world, seed) for seed in range(4)]).sum()
        trials = pd.concat(Parallel(-1)(delayed(on_one_budget)(world, seed) for seed in range(20)))
        width, held = trials.groupby(["way", trials.index])["width"].mean(), trials.groupby("way")["held"].mean()
        with_training = (found[RANDOM] + found[WEIGHTED]) / 2  # 1,000 of each, which the estimate weighs alike
        yield {
            "Corpus": name,
            "Random sentences": f"{_geometric(found['documents'] / found[RANDOM]):.1f}",
            "Weighted": f"{_geometric(found['documents'] / found[WEIGHTED]):.1f}",
            "With the training counted": f"{_geometric(found['documents'] / with_training):.1f}",
            **{
                title: f"{100 * _geometric(width[way]):.2f}, {held[way]:.0%}"
                for way, title in (("ours", "Width and coverage"), ("ppi", "ppi-python"))
            },
        }


def promised_and_given(name: str, seeds: range) -> pd.DataFrame:
    """A row per trial. They go through every pilot, question and cost of a lone sentence."""
    documents, rows = Documents(world_of(name)), []
    for seed in seeds:
        world = documents.with_attributes(documents.dealt(np.random.default_rng(seed)))
        pilots = {"sentences": 150}, {"sentences": 500}, {"documents": max(8, round(400 / documents.sizes.mean()))}
        study = world.coded(world.blank(), **pilots[seed % 3], seed=seed)
        plan = Plan(by=("", "side")[seed // 3 % 2], lone_sentence_cost=(1, 1.5, 8)[seed // 6 % 3])
        # A margin that takes some work, and not all of the corpus.
        within = replace(plan, goal="margin", hours=len(study.ids) * (0.1, 0.2)[seed % 2] / 180).run(study, Runner())
        promise = replace(plan, margin=round(100 * within.table["margin"][1:].min(), 1)).run(study, Runner())
        pick = promise.table[promise.table["recommended"]].iloc[0]
        for request in promise.requests:
            table = codecurve.estimate(world.carried_out(study, replace(request, seed=seed)), by=plan.by)
            given = (table["high"] - table["low"]).max() / 2
            rows.append({"way": pick["strategy"], "seed": seed, "promised": pick["margin"], "given": given})
    return pd.DataFrame(rows)


def promises() -> Rows:
    names = *CORPORA, "popbert"
    found = dict(zip(names, Parallel(-1)(delayed(promised_and_given)(name, range(18)) for name in names), strict=True))
    every = pd.concat(found.values())
    for title, table in [*found.items(), *every.groupby("way"), ("All", every)]:
        ratio = table["promised"] / table["given"]
        yield {
            "Corpus, or way": title,
            "Plans": len(table),
            "Within 20%": f"{(abs(ratio - 1) <= 0.2).mean():.0%}",
            "Promised / given": f"{ratio.median():.2f}",
            "Range": f"{ratio.min():.2f} to {ratio.max():.2f}",
        }


def _with_encoder(world: World) -> Study:
    return world.blank().with_settings(learner="encoder").closed(EDIT, "Chose the encoder")


def _geometric(values: Array) -> float:
    return float(np.exp(np.log(values).mean()))
