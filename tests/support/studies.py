"""The studies that the benchmarks and the statistical tests run on."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.importing import read
from codecurve.simulation import Recipe, many_codes
from codecurve.study.labels import hand_labels
from codecurve.study.record import START
from codecurve.study.terms import HUMAN
from codecurve.study.view import Study
from codecurve.study.writing import assembled

# Real corpora in the long format, and the plain scikit-learn yardstick. They are not part of the repository.
SHARED = Path(__file__).resolve().parents[3] / "shared"
LANGUAGES = {"parlasent-120": "none", "popbert": "de"}

LAB = Recipe("lab", many_codes(4), documents=120, rounds=6, adjudicated=True)
SINGLE_WINS = LAB.with_every_code(prevalence=0.08, focus=0, miss=0.05, false_alarm=0.002)
DOUBLE_WINS = LAB.with_every_code(prevalence=0.35, focus=1.5, blind_spot=0.45)


def sized(sentences: int, codes: int = 6, documents: bool = True) -> Recipe:
    """A lab that has double-coded and adjudicated this many sentences, and has a fifth as many uncoded."""
    shape = Recipe("lab", many_codes(codes), rounds=6, adjudicated=True, random=True, has_documents=documents)
    length = 10 if sentences < 5000 else 100
    return replace(shape, sentences=length, documents=sentences // length, uncoded=sentences // length // 5)


@cache
def corpus(name: str) -> Study:
    return read(SHARED / "corpora" / f"{name}.csv", language=LANGUAGES.get(name, "en"))


def rebuilt(study: Study, **tables: pd.DataFrame) -> Study:
    """A new study with some of these tables replaced, and no batches."""
    own = {
        name: getattr(study, name)
        for name in ("sentences", "attributes", "codebook", "coders", "readings", "decisions")
    }
    tables = own | tables
    undated = {name: tables[name].assign(since=0) for name in ("readings", "decisions")}
    return assembled(study.name, study.settings, **tables | undated).closed(START, "Rebuilt")


def coded_only(study: Study, documents: Array) -> Study:
    """The study as if nobody had read any other document."""
    kept, readings, decisions = np.isin(study.document, documents), study.readings, study.decisions
    return rebuilt(
        study, readings=readings[kept[readings["sentence"]]], decisions=decisions[kept[decisions["sentence"]]]
    )


def coded_part(study: Study) -> Study:
    """A study of just the sentences that a human read."""
    kept, humans = np.sort(hand_labels(study).sentences), study.coders[study.coders["kind"] == HUMAN]
    readings = study.readings[study.readings["coder"].isin(humans["coder"])]
    return rebuilt(
        study,
        **{name: getattr(study, name).take(kept).reset_index(drop=True) for name in ("sentences", "attributes")},
        coders=humans,
        readings=readings.assign(sentence=kept.searchsorted(readings["sentence"])),
        decisions=study.decisions.assign(sentence=kept.searchsorted(study.decisions["sentence"])),
    )


def read_once(study: Study, documents: Array) -> Study:
    """The study as if each of these documents had had only one of its readers, in turn, and no adjudication."""
    once, readings = np.isin(study.document, documents), study.readings
    readers = readings.groupby(["sentence", "variable"], observed=True)["coder"]
    their_turn = readers.cumcount() == study.document[readings["sentence"]] % readers.transform("size")
    return rebuilt(
        study,
        readings=readings[their_turn | ~once[readings["sentence"]]],
        decisions=study.decisions[~once[study.decisions["sentence"]]],
    )


def shuffled_documents(study: Study, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(study.document.max() + 1)
