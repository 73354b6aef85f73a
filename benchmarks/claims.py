"""Are differences between groups found when they are there, and only then?"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit

import codecurve
from benchmarks.pages import wait_for_change
from benchmarks.timing import Rows, process, seconds
from codecurve import demos
from codecurve.basics import paths
from codecurve.basics.arrays import Array
from codecurve.simulation import recipe, simulate
from tests.support.driving import Server, chromium, open_page, settle
from tests.support.labs import MACHINE_NAME, World
from tests.support.studies import coded_part, corpus, rebuilt, sized

SIMULATED = "simulated"
CORPORA = SIMULATED, "disapere-102", "f1000rd", "claudette", "parlasent-120"
CLASSIFIER, IMPORTED = "classifier", "imported"
_TRIALS = 40  # for each corpus
_DRAWS: dict[str, list[dict[str, Any]]] = {
    "10 documents": [{"documents": 10}],
    "100 documents": [{"documents": 100}],
    "150 random and 300 weighted sentences": [{"sentences": 150}, {"sentences": 300, "choose": "weighted"}],
}
_TERMS = ["lean: right", "year", "side: b"]


@cache
def world_of(name: str, two_coders: bool = False) -> World:
    if name == SIMULATED:
        design = replace(recipe("editorials"), documents=300, uncoded=0, left_open=0, rounds=0, random=False)
        return World.of(simulate(design, 1).study, two_coders)
    return World.of(corpus(name), two_coders)


class Documents:
    """A world's documents, and attributes for them that are dealt anew in each trial.

    `side` has nothing to do with any code. `lean` and `year` go with the commonest one, and so with each other.
    """

    def __init__(self, world: World) -> None:
        self.world, self.of = world, world.blank().document
        self.sizes = np.bincount(self.of)
        self.yeses = np.column_stack([np.bincount(self.of, own) for own in world.agreed.T])
        self.commonest = int(self.yeses.sum(0).argmax())
        share = self.yeses[:, self.commonest] / self.sizes
        self.tendency = (share - share.mean()) / share.std()

    def dealt(self, rng: np.random.Generator) -> Array:
        """[document, (lean, year, side)], as numbers."""
        lean = rng.random(len(self.sizes)) < expit(1.5 * self.tendency)
        year = 2010 + (self.tendency + 2 * rng.normal(size=len(lean))).round()
        return np.column_stack([lean, year, rng.random(len(lean)) < 0.5])

    def with_attributes(self, facts: Array) -> World:
        lean, year, side = facts[self.of].astype(int).T
        columns = {"lean": np.array(["left", "right"])[lean], "year": year, "side": np.array(["a", "b"])[side]}
        return replace(self.world, attributes=pd.DataFrame(columns))

    def truth(self, terms: int, logistic: bool = False) -> Array:
        """[code, term]: the regression on the first so many attributes, over very many deals of them."""
        import statsmodels.api as sm

        rng, deals = np.random.default_rng(0), 200_000 // len(self.sizes)
        x = sm.add_constant(np.vstack([self.dealt(rng)[:, :terms] - [0, 2010, 0][:terms] for _ in range(deals)]))
        family = sm.families.Binomial() if logistic else sm.families.Gaussian()
        shares, sizes = np.tile(self.yeses.T / self.sizes, deals), np.tile(self.sizes, deals)
        return np.array([sm.GLM(share, x, family, var_weights=sizes).fit().params[1:] for share in shares])


def uneven_machine(world: World, is_worse: Array, rng: np.random.Generator) -> Array:
    """Labels that miss a fifth of the cases, and half of them where `is_worse`."""
    luck = rng.random(world.agreed.shape)
    return np.where(world.agreed, luck > np.where(is_worse, 0.5, 0.2)[:, None], luck < world.agreed.mean(0) / 5)


def garbled(world: World, is_worse: Array, rng: np.random.Generator) -> World:
    """Where `is_worse`, a third of the texts say nothing, so a classifier misses more there."""
    lost = is_worse & (rng.random(len(is_worse)) < 1 / 3)
    return replace(world, sentences=world.sentences.assign(text=world.sentences["text"].mask(lost, "[illegible]")))


@cache
def _truths(name: str) -> tuple[Array, Array, Array]:
    documents = Documents(world_of(name))
    return documents.truth(1), documents.truth(3), documents.truth(3, logistic=True)


def trials(name: str, draws: list[dict[str, Any]], machine: str, seeds: range) -> pd.DataFrame:
    """A row per trial: the shares of its codes that had each outcome. A missing interval counts for neither side."""
    documents, truths, rows = Documents(world_of(name)), _truths(name), []
    most = len(documents.sizes) * 9 // 10
    draws = [own | {"documents": min(own["documents"], most)} if "documents" in own else own for own in draws]
    for seed in seeds:
        rng = np.random.default_rng([seed, 1])
        world = documents.with_attributes(facts := documents.dealt(rng))
        is_worse = (facts[:, 0] + facts[:, 2] > 0)[documents.of]
        settings: dict[str, Any] = {}
        if machine == IMPORTED:
            study = world.with_machine(world.blank(), uneven_machine(world, is_worse, rng))
            settings["machine"] = MACHINE_NAME
        else:
            study = garbled(world, is_worse, rng).blank()
        for draw in draws:
            study = world.coded(study, **draw, seed=seed, **settings)

        null, real = (
            codecurve.compare(study, by=by, baseline=first, **settings)
            for by, first in (("side", "a"), ("lean", "left"))
        )
        row = {
            "named": (null["verdict"] != "unclear").mean(),
            "any named": (null["verdict"] != "unclear").any(),
            "unadjusted": (null["p"] < 0.05).mean(),
            "given": real["low"].notna().mean(),
            "difference": _held(real, truths[0].ravel()),
        }
        for model, truth in zip(("linear", "logistic"), truths[1:], strict=True):
            controlled = {"by": "lean", "baseline": "left", "control": ["year", "side"], "model": model}
            terms = codecurve.compare(study, **controlled, table="regression", **settings)
            row[model] = _held(terms[terms["term"].isin(_TERMS)], truth.ravel())
        rows.append(row)
    return pd.DataFrame(rows).astype(float)


def differences() -> Rows:
    for coded, draws in _DRAWS.items():
        for machine in IMPORTED, CLASSIFIER:
            found = Parallel(-1)(delayed(trials)(name, draws, machine, range(_TRIALS)) for name in CORPORA)
            every, each = pd.concat(found).mean(), pd.DataFrame([own.mean() for own in found])
            yield {
                "Coded": coded,
                "Machine": machine,
                "False verdicts": f"{every['named']:.1%}",
                "Before Holm": f"{every['unadjusted']:.1%}",
                "Studies with any": f"{every['any named']:.1%}",
                **{
                    title: f"{every[name]:.1%} ({each[name].min():.0%})"
                    for name, title in (("difference", "Differences"), ("linear", "Linear"), ("logistic", "Logistic"))
                },
                "Has an interval": f"{every['given']:.0%}",
            }


def coefficients() -> Rows:
    """With everything hand-coded, the largest gap to statsmodels' over all codes and terms."""
    import statsmodels.api as sm

    for name in CORPORA:
        documents = Documents(world_of(name))
        world = documents.with_attributes(facts := documents.dealt(np.random.default_rng(0)))
        study, row = world.coded(world.blank(), documents=len(facts)), {}
        for model, theirs in ("linear", sm.OLS), ("logistic", sm.Logit):
            ours = codecurve.compare(study, by="lean", control=["year", "side"], model=model, table="regression")
            x = sm.add_constant(facts[documents.of])
            expected = np.concatenate([theirs(y.astype(float), x).fit(disp=0).params for y in world.agreed.T])
            row[model.capitalize()] = f"{np.abs(ours['coefficient'].to_numpy() - expected).max():.0e}"
        yield {"Corpus": name, **row}


def found_with_a_poor_machine(name: str, size: dict[str, int], seeds: range) -> pd.DataFrame:
    """A row per trial: whether each way found the commonest code's difference."""
    documents, rows = Documents(world_of(name)), []
    for seed in seeds:
        rng = np.random.default_rng([seed, 2])
        world = documents.with_attributes(facts := documents.dealt(rng))
        # One machine is noise that says yes more often on the right, and the classifier reads shuffled texts.
        noise = rng.random(world.agreed.shape) < (0.2 + 0.2 * facts[documents.of, :1])
        shuffled = replace(world, sentences=world.sentences.assign(text=rng.permutation(world.sentences["text"])))
        study = world.coded(world.with_machine(shuffled.blank(), noise), **size, seed=seed)
        ways = {"alone": (coded_part(study), ""), IMPORTED: (study, MACHINE_NAME), CLASSIFIER: (study, "")}
        tables = {
            way: codecurve.compare(own, by="lean", baseline="left", machine=by) for way, (own, by) in ways.items()
        }
        rows.append({way: table["verdict"][documents.commonest] == "higher" for way, table in tables.items()})
    return pd.DataFrame(rows)


def power() -> Rows:
    for size in {"documents": 40}, {"sentences": 600}:
        found = pd.concat(
            Parallel(-1)(delayed(found_with_a_poor_machine)(name, size, range(_TRIALS)) for name in CORPORA)
        )
        yield {
            "Coded": " ".join(f"{number} {unit}" for unit, number in size.items()),
            "The hand-coded sample alone": f"{found['alone'].mean():.1%}",
            "With labels that are noise": f"{found[IMPORTED].mean():.1%}",
            "With a classifier of shuffled texts": f"{found[CLASSIFIER].mean():.1%}",
        }


def million() -> Rows:
    """The wait for another attribute once the classifier has run, beside that for the estimate by one."""
    made, rng = simulate(replace(sized(10_000), uncoded=10_000, random=False)).study, np.random.default_rng(0)
    facts = {
        "outlet": rng.choice(list("abcde"), 10_100),
        "year": rng.integers(2000, 2020, 10_100),
        "date": np.datetime64("2000-01-01") + rng.integers(0, 7000, 10_100),
        "author": np.char.add("a", rng.integers(0, 100, 10_100).astype(str)),
    }
    made = rebuilt(made, attributes=pd.DataFrame(facts).astype("str").take(made.document).reset_index(drop=True))
    demos.library().create(made)
    study, drawn = codecurve.open_study("lab"), {"sample": "random"}
    codecurve.compare(study, by="outlet", **drawn)
    questions = [{"by": "year"}, {"by": "date"}, {"by": "author"}, {"by": "outlet", "control": "year"}]
    on_the_page = _changes_of_attribute(["year", "date", "author"])
    reference = seconds(lambda: codecurve.estimate(study, by="outlet", **drawn))
    for settings in questions:
        options = [word for name, value in (settings | drawn).items() for word in (f"--{name}", value)]
        taken = seconds(lambda settings=settings: codecurve.compare(study, **settings, **drawn))  # type: ignore[misc]
        yield {
            "Options": " ".join(options[:-2]),
            "On the page": on_the_page.get(settings["by"], ""),
            "In Python": f"{taken:.2f} s",
            "Against estimate --by": f"{reference / taken:.1f}x",
            "As a command": f"{process('-m', 'codecurve', 'compare', 'lab', *options)[0]:.1f} s",
        }


def _changes_of_attribute(attributes: list[str]) -> dict[str, str]:
    """From the choice to the new answer, each for the first time."""
    waits = {}
    with Server(paths.home()) as server, chromium() as browser:
        page = open_page(browser, f"{server.url}/compare?study=lab&sample=At+random")
        for name in attributes:
            settle(page)
            page.get_by_role("combobox", name="Compare by").click()
            option = page.get_by_role("option", name=name, exact=True)
            waits[name] = f"{wait_for_change(page, '.cc-headline', option.click):.2f} s"
    return waits


def _held(table: pd.DataFrame, truth: Array) -> float:
    given = table["low"].notna().to_numpy()
    return float(((table["low"] <= truth) & (truth <= table["high"]))[given].mean())
