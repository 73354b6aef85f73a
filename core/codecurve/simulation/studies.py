"""A recipe and a seed in; a study and its truth out."""

from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.simulation.coders import Marks, draw_machine_marks, draw_marks
from codecurve.simulation.corpus import SimulatedCorpus, draw_corpus
from codecurve.simulation.recipes import Code, Recipe
from codecurve.simulation.text import write_sentences
from codecurve.study.origins import declare
from codecurve.study.record import START
from codecurve.study.terms import DEFAULT_VARIABLE, MACHINE, Settings, cells_of, table
from codecurve.study.view import Study
from codecurve.study.writing import assembled

MACHINE_CODER = "Simulated machine"


@dataclass(frozen=True, eq=False)
class Simulation:
    study: Study
    truth: Array  # [sentence, code], for the uncoded sentences too


def simulate(recipe: Recipe, seed: int = 0, *, text: bool = True) -> Simulation:
    """Make a study. With `text=False` it is made faster, and is the same but for its empty sentences."""
    if not recipe.has_documents:
        recipe = _one_sentence_each(recipe)
    for_corpus, for_coders, for_text, for_machine = np.random.default_rng(seed).spawn(4)
    corpus = draw_corpus(recipe, for_corpus)
    marks = draw_marks(recipe, corpus, for_coders)
    coders = [f"Coder {ascii_uppercase[i] if recipe.coders <= 26 else i + 1}" for i in range(recipe.coders)]
    team = table("coders", {"coder": coders})
    readings = _readings(recipe, marks, coders)
    if recipe.machine is not None:
        by_machine = draw_machine_marks(recipe, corpus, recipe.machine, for_machine)
        team = pd.concat([team, table("coders", {"coder": [MACHINE_CODER], "kind": MACHINE})])
        readings = pd.concat([readings, _readings(replace(recipe, rounds=0), by_machine, [MACHINE_CODER])])
    study = assembled(
        recipe.name,
        Settings(language="en", simulated=True),
        sentences=_sentences(recipe, corpus, write_sentences(recipe, corpus, for_text) if text else ""),
        attributes=_attributes(recipe, corpus),
        codebook=_codebook(recipe),
        coders=team,
        readings=table("readings", readings),
        decisions=_decisions(recipe, corpus, marks) if recipe.adjudicated else None,
    ).closed(START, "Simulated the study")
    if recipe.random:
        study = declare(study, corpus.document < recipe.documents)
    return Simulation(study, corpus.truth)


def _one_sentence_each(recipe: Recipe) -> Recipe:
    return replace(
        recipe,
        documents=recipe.documents * recipe.sentences,
        uncoded=recipe.uncoded * recipe.sentences,
        double_coded=recipe.double_coded and recipe.double_coded * recipe.sentences,
        sentences=1,
        length_spread=0,
    )


def _sentences(recipe: Recipe, corpus: SimulatedCorpus, text: list[str] | str) -> pd.DataFrame:
    number = np.arange(len(corpus.document))
    columns: dict[str, object] = {"text": text}
    if recipe.has_documents:
        documents = len(corpus.year)
        names = [f"{recipe.name}-{i + 1:0{len(str(documents))}}" for i in range(documents)]
        columns["document"] = _take(names, corpus.document)
        number -= corpus.document.searchsorted(corpus.document)
    return table("sentences", columns | {"name": _take([str(i + 1) for i in range(number.max() + 1)], number)})


def _attributes(recipe: Recipe, corpus: SimulatedCorpus) -> pd.DataFrame:
    attributes = pd.DataFrame(index=pd.RangeIndex(len(corpus.document)))
    for name, values, drawn in ("year", recipe.years, corpus.year), ("outlet", recipe.outlets, corpus.outlet):
        if values:
            attributes[name] = _take([str(value) for value in values], drawn[corpus.document])
    return attributes


def _decisions(recipe: Recipe, corpus: SimulatedCorpus, marks: Marks) -> pd.DataFrame:
    sentence, first, readers = np.unique(marks.sentence, return_index=True, return_counts=True)
    differs = (marks.applied != marks.applied[first.repeat(readers)]).any(1)
    disputed = np.unique(marks.sentence[differs & (marks.round == 0)])
    settled = (readers > 1) & ~np.isin(sentence, disputed[::-1][: recipe.left_open])
    sentence = sentence[settled]
    round_ = marks.round[first[settled]]
    return table("decisions", _labelled(recipe, sentence, round_, corpus.truth[sentence]))


def _codebook(recipe: Recipe) -> pd.DataFrame:
    rows = [(code.name, _variable(code), code.definition, code.difficulty, code.within) for code in recipe.codes]
    return table("codebook", pd.DataFrame(rows, columns=["code", "variable", "definition", "difficulty", "within"]))


def _variable(code: Code) -> str:
    return f"kinds of {code.within}" if code.within else DEFAULT_VARIABLE


def _readings(recipe: Recipe, marks: Marks, coders: list[str]) -> pd.DataFrame:
    rows = _labelled(recipe, marks.sentence, marks.round, marks.applied)
    return rows.assign(coder=_take(coders, marks.coder[rows.index]))


def _labelled(recipe: Recipe, sentence: Array, round_: Array, applied: Array) -> pd.DataFrame:
    """The columns that readings and decisions share, with a row per variable. The index is the row of `applied`."""
    rounds = [str(i + 1) for i in range(recipe.rounds)] or [""]
    parts = []
    for variable in dict.fromkeys(map(_variable, recipe.codes)):
        codes = {column: code for column, code in enumerate(recipe.codes) if _variable(code) == variable}
        cells = cells_of(applied[:, list(codes)], [code.name for code in codes.values()])
        rows = pd.DataFrame(
            {"sentence": sentence, "variable": variable, "round": _take(rounds, round_), "codes": cells}
        )
        first = next(iter(codes.values()))
        parts.append(rows[applied[:, recipe.parent(first)]] if first.within else rows)
    return pd.concat(parts)


def _take(values: list[str], positions: Array) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, dtype="str").take(positions)
