"""The documents, and what is true of their sentences before anyone reads them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from codecurve.basics.arrays import Array
from codecurve.simulation.recipes import Code, Recipe

_THEME_STRENGTH = 0.7


@dataclass(frozen=True, eq=False)
class SimulatedCorpus:
    """All documents are drawn alike, so the first ones, which get coded, are a random sample."""

    document: Array  # [sentence]
    year: Array  # [document]: a position in the recipe's years
    outlet: Array  # [document]: a position in its outlets
    truth: Array  # [sentence, code]
    mentioned: Array  # [sentence, code]: the sentence uses one of the code's phrases
    wording: Array  # [sentence, code]: which one, as a quantile of their use


def draw_corpus(recipe: Recipe, rng: np.random.Generator) -> SimulatedCorpus:
    documents = recipe.documents + recipe.uncoded
    lengths = recipe.sentences * rng.lognormal(-(recipe.length_spread**2) / 2, recipe.length_spread, documents)
    document = np.repeat(np.arange(documents), np.maximum(lengths.round().astype(int), 1))
    year, when = _draw_attribute(len(recipe.years), documents, rng)
    outlet, where = _draw_attribute(len(recipe.outlets), documents, rng)

    shape = len(document), len(recipe.codes)
    truth = np.empty(shape, bool)
    mentioned = np.empty(shape, bool)
    themes = {code.theme: rng.standard_normal(len(document)) for code in recipe.codes if code.theme}
    for column, (code, own) in enumerate(zip(recipe.codes, rng.spawn(len(recipe.codes)), strict=True)):
        leaning = code.clustering * own.standard_normal(documents) + code.trend * when + code.slant * where
        tendency = leaning[document] + own.standard_normal(len(document))
        variance = 1 + code.clustering**2 + code.trend**2 * _variance(recipe.years)
        variance += code.slant**2 * _variance(recipe.outlets)
        if code.theme:
            tendency += _THEME_STRENGTH * themes[code.theme]
            variance += _THEME_STRENGTH**2
        truth[:, column] = tendency > -ndtri(code.prevalence) * variance**0.5
        mentioned[:, column] = own.random(len(document)) < np.where(truth[:, column], code.clarity, decoy_rate(code))
        if code.within:
            truth[:, column] &= truth[:, recipe.parent(code)]
            mentioned[:, column] &= truth[:, recipe.parent(code)]
    return SimulatedCorpus(document, year, outlet, truth, mentioned, rng.random(shape, np.float32))


def decoy_rate(code: Code) -> float:
    """The share of the sentences without the code that use one of its phrases."""
    return min(code.decoys * code.prevalence / (1 - code.prevalence), 1) if code.prevalence < 1 else 0


def _draw_attribute(values: int, documents: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each document's value, and where that lies between the first (-0.5) and the last (0.5)."""
    drawn = rng.integers(max(values, 1), size=documents)
    return drawn, _scale(values)[drawn]


def _scale(values: int) -> Array:
    return np.linspace(-0.5, 0.5, values) if values > 1 else np.zeros(1)


def _variance(values: tuple[object, ...]) -> float:
    return float(_scale(len(values)).var())
