"""Ways in which a lab's work may go between its draws, and whether its intervals then hold the truth."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import codecurve
from codecurve.learning.words import rough_words
from codecurve.simulation import recipe, simulate
from codecurve.study.view import Study
from tests.support.labs import World, exported
from tests.support.studies import corpus

SIMULATED = "simulated"

Size = dict[str, int]
# The study, and the world of the sentences that its answer should speak for.
Course = Callable[[World, Size, int], tuple[Study, World]]


def growth(world: World, size: Size, seed: int) -> tuple[Study, World]:
    world, half = _with_later_half(world)
    return world.grown(world.coded(world.blank(half), **size, seed=seed)), world.take(np.arange(half))


def growth_between_draws(world: World, size: Size, seed: int) -> tuple[Study, World]:
    world, half = _with_later_half(world)
    grown = world.grown(world.coded(world.blank(half), **_times(size, 0.5), seed=seed))
    return world.coded(grown, **_times(size, 0.6), rest=seed % 4 < 2, seed=seed), world


def a_third_finished(world: World, size: Size, seed: int) -> tuple[Study, World]:
    world = world.drifting()
    return world.coded(world.blank(), 1 / 3, **_times(size, 3), seed=seed), world


def two_draws(world: World, size: Size, seed: int) -> tuple[Study, World]:
    first = world.coded(world.blank(), **_times(size, 0.7), seed=seed)
    # Half of the time the second is of sentences, so that the two cannot be taken as one.
    second = {"sentences": 200} if seed % 4 < 2 else _times(size, 0.35)
    return world.coded(first, **second, seed=seed), world


def after_a_hunt(world: World, size: Size, seed: int) -> tuple[Study, World]:
    """In turn, the hunt comes first, and between two draws."""
    study, between = world.blank(), seed % 4 < 2
    study = world.coded(study, **_times(size, 0.5), seed=seed) if between else study
    words = telling_words(world, seed % world.agreed.shape[1])
    hunted = world.coded(study, sentences=200, matching=words, seed=seed)
    return world.coded(hunted, **_times(size, 0.5 if between else 1), seed=seed), world


def staged(world: World, size: Size, seed: int) -> tuple[Study, World]:
    world = world.staged()
    return world.coded(world.blank(), **size, seed=seed), world


def a_third_adjudicated(world: World, size: Size, seed: int) -> tuple[Study, World]:
    """In turn, two coders read all of the batch, and half of it."""
    twice = max(size.values()) // (1 if seed % 4 < 2 else 2)
    return world.adjudicated(world.coded(world.blank(), **size, twice=twice, seed=seed), 1 / 3, seed), world


COURSES: dict[str, Course] = {
    "The corpus grows after a draw": growth,
    "It grows between two draws": growth_between_draws,
    "A batch is a third finished": a_third_finished,
    "Two draws": two_draws,
    "A draw after a keyword hunt": after_a_hunt,
    "A staged code": staged,
    "A third adjudicated": a_third_adjudicated,
}


def trials(course: Course, name: str, seeds: range, **settings: str) -> pd.DataFrame:
    """A row per trial and code. Odd seeds draw sentences, and even ones documents if there are any."""
    world, found = _world(name, course is a_third_adjudicated), []
    documents = int(world.blank().document.max()) + 1
    for seed in seeds:
        by_document = seed % 2 == 0 and documents < len(world.sentences)
        study, spoken_for = course(
            world, {"documents": min(30, documents // 4)} if by_document else {"sentences": 600}, seed
        )
        truth = pd.Series(spoken_for.agreed.mean(0), spoken_for.codebook["code"])
        for reimported, own in (False, study), (True, exported(study)):
            table = codecurve.estimate(own, cache=False, **settings)
            table = table.assign(truth=table["code"].map(truth), reimported=reimported, seed=seed)
            # A missing interval, or one that names the wrong part, counts as a miss.
            named = table["sentences"] == len(spoken_for.sentences)
            found.append(table.assign(held=named & table["truth"].between(table["low"], table["high"])))
    return pd.concat(found, ignore_index=True)


@cache
def _world(name: str, two_coders: bool) -> World:
    if name == SIMULATED:
        design = replace(recipe("editorials"), documents=240, uncoded=0, left_open=0, rounds=0, random=False)
        return World.of(simulate(design, 1).study, two_coders)
    return World.of(corpus(name), two_coders)


def _times(size: Size, factor: float) -> Size:
    return {unit: round(number * factor) for unit, number in size.items()}


def _with_later_half(world: World) -> tuple[World, int]:
    world = world.drifting()
    document = world.blank().document
    return world, int(document.searchsorted(document[len(document) // 2]))


def telling_words(world: World, code: int) -> str:
    """The words that a lab which knew its corpus would search for."""
    words = rough_words(world.sentences["text"])
    present = (words.matrix() > 0).astype(float)
    precision = (present.T @ world.agreed[:, code]) / (present.sum(0) + 10)
    return ", ".join(words.vocabulary.take(np.argsort(-precision)[:6]).to_pylist())
