"""What training a classifier on a Coding depends on beyond its labels, and a hash of it all."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np
import pandas as pd

from codecurve import memory
from codecurve.arrays import Array, digest
from codecurve.cells import comparable
from codecurve.study.labels import Coding

Value = TypeVar("Value")


def _remembered(compute: Callable[[Coding], Value]) -> Callable[[Coding], Value]:
    return wraps(compute)(lambda coded: memory.recall((compute, coded), lambda: compute(coded), coded.study))


@_remembered
def twins(coded: Coding) -> Array:
    """Each sentence's document, where documents with the same text are one. No split may part them."""
    study = coded.study
    numbers = np.flatnonzero(np.isin(study.document, study.document[coded.sentences]))
    texts = pd.factorize(comparable(study.sentences["text"].take(numbers)).str.casefold())[0]
    place = pd.Series(texts).groupby(study.document[numbers]).cumcount().to_numpy()
    content = np.zeros(study.document.max(initial=-1) + 1, np.uint64)
    np.add.at(content, study.document[numbers], pd.util.hash_array(texts * len(texts) + place + 1))
    return pd.factorize(content[study.document[coded.sentences]])[0]


@_remembered
def neighbours(coded: Coding) -> Array:
    """The numbers of the uncoded sentences that stand next to a coded one."""
    is_coded, previous = np.zeros(len(coded.study.ids), bool), coded.study.previous
    is_coded[coded.sentences] = True
    edges = np.flatnonzero((previous >= 0) & (is_coded != is_coded[previous]))
    return np.unique(np.where(is_coded[edges], previous[edges], edges))


@_remembered
def fingerprint(coded: Coding) -> str:
    """A hash of all that training and testing on these sentences can depend on."""
    study, rows, around = coded.study, coded.latest, neighbours(coded)
    follows = study.previous[coded.sentences[1:]] == coded.sentences[:-1]
    variables = study.codebook[["code", "variable", "kind", "within"]].to_numpy().tolist()
    labels = rows.sentence, rows.coder, rows.labels, coded.adjudicated, coded.contradicted, coded.typical
    texts = coded.texts, follows, twins(coded), around, study.sentences["text"].take(around)
    return digest(variables, coded.rounds, coded.document, coded.round, *texts, *labels)
