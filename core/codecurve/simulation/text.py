"""English sentences around the phrases that the corpus calls for, from the templates in data/phrases."""

import tomllib
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.basics.paths import DATA
from codecurve.simulation.corpus import SimulatedCorpus
from codecurve.simulation.recipes import Code, Recipe

_CHUNK = 512
_ASIDE_RATE = 0.45  # the share of sentences that also bring up something that belongs to no code
_COINED_PHRASES = 40
_PLACE_ZIPF = 1.12  # a tail this long makes the vocabulary keep growing with the corpus


class _Slots:
    """Fills the `{slots}` of a template at random, and then the slots within those."""

    def __init__(self, choices: dict[str, list[str]], rng: np.random.Generator) -> None:
        def pick(options: Array) -> list[str]:
            return options[rng.integers(len(options), size=_CHUNK)].tolist()

        self._streams = {slot: _endless(partial(pick, np.array(options, object))) for slot, options in choices.items()}
        self._streams["place"] = _endless(lambda: _places(rng.zipf(_PLACE_ZIPF, _CHUNK)))
        self._streams["number"] = _endless(lambda: [f"{n:,.0f}" for n in 12 + rng.lognormal(5, 1.5, _CHUNK)])

    def draw(self, slot: str) -> str:
        return next(self._streams[slot])

    def __getitem__(self, slot: str) -> str:
        choice = next(self._streams[slot])
        return choice.format_map(self) if "{" in choice else choice


def write_sentences(recipe: Recipe, corpus: SimulatedCorpus, rng: np.random.Generator) -> list[str]:
    book = _read(recipe.phrases)
    slots = _Slots(book["slots"], rng)
    sentence, column = np.nonzero(corpus.mentioned)
    mentions = np.empty(len(sentence), object)
    for i, code in enumerate(recipe.codes):
        phrases = book["codes"].get(code.name) or _coin_phrases(code)
        rows = np.flatnonzero(column == i)
        mentions[rows] = _at_quantiles(phrases, code.focus, corpus.wording[sentence[rows], i])

    asides = np.flatnonzero(rng.random(len(corpus.document)) < _ASIDE_RATE)
    sentence = np.append(sentence, asides)
    mentions = np.append(mentions, np.full(len(asides), "{aside}", object))
    order = np.argsort(sentence + rng.random(len(sentence)))
    in_order = mentions[order].tolist()
    bounds = sentence[order].searchsorted(np.arange(len(corpus.document) + 1)).tolist()
    return [_sentence(in_order[start:end], slots) for start, end in pairwise(bounds)]


def _sentence(mentions: list[str], slots: _Slots) -> str:
    if not mentions:
        template = slots.draw("fact")
    elif len(mentions) == 1:
        template = slots.draw("one_point").replace("{point}", mentions[0])
    else:
        first, *between, last = mentions
        others = f"{', '.join(between)} and {last}" if between else last
        template = slots.draw("more_points").replace("{point}", first).replace("{others}", others)
    text = template.format_map(slots)
    return text[0].upper() + text[1:]


def _at_quantiles(phrases: list[str], focus: float, quantiles: Array) -> Array:
    use = np.cumsum(np.arange(1.0, len(phrases) + 1) ** -focus)
    return np.array(phrases, object)[(use / use[-1]).searchsorted(quantiles)]


def _coin_phrases(code: Code) -> list[str]:
    """A code with no written phrases is about its own set of places, the same under every seed."""
    rng = np.random.default_rng(zlib.crc32(code.name.encode()))
    forms = rng.choice(_read("places")["affairs"], _COINED_PHRASES)
    places = _places(rng.integers(2**31, size=_COINED_PHRASES))
    return [form.format(place=place) for form, place in zip(forms, places, strict=True)]


def _places(numbers: Array) -> list[str]:
    """The made-up name of each numbered place."""
    parts = [np.array(_read("places")[part], object) for part in ("starts", "middles", "ends")]
    sizes = [len(part) for part in parts]
    # Stepping by a prime keeps neighbouring numbers, which are the common ones, from sharing syllables.
    start, middle, end = np.unravel_index(numbers % np.prod(sizes) * 7919 % np.prod(sizes), sizes)
    return (parts[0][start] + parts[1][middle] + parts[2][end]).tolist()


def _endless(batch: Callable[[], list[str]]) -> Iterator[str]:
    return chain.from_iterable(iter(batch, None))


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "phrases" / f"{name}.toml").read_text(encoding="utf-8"))
