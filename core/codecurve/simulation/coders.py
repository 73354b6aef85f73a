"""Who reads which document, and the mistakes that they make."""

from dataclasses import dataclass, replace

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.simulation.corpus import SimulatedCorpus, decoy_rate
from codecurve.simulation.recipes import Recipe


@dataclass(frozen=True, eq=False)
class Marks:
    """A row per sentence and coder who read it, sorted by sentence."""

    sentence: Array
    coder: Array
    round: Array  # from 0
    applied: Array  # [row, code]


def draw_marks(recipe: Recipe, corpus: SimulatedCorpus, rng: np.random.Generator) -> Marks:
    team = min(recipe.readers, recipe.coders)
    readers = np.ones(recipe.documents, int)
    readers[rng.permutation(recipe.documents)[: recipe.double_coded]] = team
    coded = corpus.document[corpus.document < recipe.documents]
    sentence = np.repeat(np.arange(len(coded)), readers[coded])
    document = coded[sentence]
    seat = np.arange(len(sentence)) - sentence.searchsorted(sentence)
    coder = (seat + document) % recipe.coders if recipe.coders > team else seat
    round_ = document * recipe.rounds // recipe.documents
    inexperience = np.linspace(1, -1, recipe.rounds)[round_] if recipe.rounds > 1 else 0.0

    applied = np.empty((len(sentence), len(recipe.codes)), bool)
    spread = recipe.error_spread
    for column, (code, own) in enumerate(zip(recipe.codes, rng.spawn(len(recipe.codes)), strict=True)):
        true = corpus.truth[sentence, column]
        mentioned = corpus.mentioned[sentence, column]
        skill = 1 + code.practice * inexperience
        lapse = own.lognormal(-(spread**2) / 2, spread, (recipe.documents, team))[document, seat]
        miss = _slip_rates(code.miss * skill * lapse, ~mentioned, 1 - code.clarity, code.misled)
        false_alarm = _slip_rates(code.false_alarm * skill * lapse, mentioned, decoy_rate(code), code.misled)
        slips = own.random(len(sentence)) < np.where(true, miss, false_alarm)
        # Blind spots are not drawn, so that the same recipe has the same coders under every seed.
        blind = (corpus.wording[sentence, column] - coder / recipe.coders) % 1 < code.blind_spot * skill
        applied[:, column] = np.where(true, ~slips & ~blind, slips)
        if code.within:
            applied[:, column] &= applied[:, recipe.parent(code)]
    return Marks(sentence, coder, round_, applied)


def draw_machine_marks(recipe: Recipe, corpus: SimulatedCorpus, errors: float, rng: np.random.Generator) -> Marks:
    """One more coder, who reads every document and slips `errors` times as often."""
    codes = tuple(
        replace(code, miss=min(code.miss * errors, 1), false_alarm=min(code.false_alarm * errors, 1))
        for code in recipe.codes
    )
    alone = replace(recipe, codes=codes, documents=len(corpus.year), coders=1, rounds=0)
    return draw_marks(alone, corpus, rng)


def _slip_rates(mean: Array, misleading: Array, share: float, factor: float) -> Array:
    """Each sentence's chance of a slip: `mean` overall, and up to `factor` times as high in the misleading `share`."""
    high = np.minimum(mean * factor / (1 + (factor - 1) * share), 1)
    return np.where(misleading, high, (mean - share * high) / (1 - share) if share < 1 else mean)
