"""What training a classifier on HandLabels depends on beyond its labels, and a hash of it all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import Array, digest
from codecurve.conventions.cells import comparable
from codecurve.study.labels import HandLabels
from codecurve.study.view import Study


@dataclass(frozen=True, eq=False)
class Training:
    twins: Array  # each sentence's document, where documents with the same text are one. No split may part them
    neighbours: Array  # the numbers of the uncoded sentences that stand next to a coded one
    fingerprint: str  # a hash of all that training and testing on these sentences can depend on


def training(coded: HandLabels) -> Training:
    def build() -> Training:
        twins = twins_among(coded.study, coded.sentences)
        neighbours = _neighbours(coded)
        return Training(twins, neighbours, _fingerprint(coded, twins, neighbours))

    return memory.recall((Training, coded), build, coded.study)


def twins_among(study: Study, sentences: Array) -> Array:
    """For each of these sentences, a number for its document that documents with the same text share."""
    numbers = np.flatnonzero(np.isin(study.document, study.document[sentences]))
    written = study.sentences["text"].take(numbers)
    document = study.document[numbers]
    texts = pd.factorize(comparable(written).str.casefold())[0]
    place = pd.Series(texts).groupby(document).cumcount().to_numpy()
    # Documents that have no text are not known to be the same.
    has_text = np.isin(document, document[(written != "").to_numpy()])
    marks = np.where(has_text, texts * len(texts) + place + 1, -1 - numbers)
    content = np.zeros(study.document.max(initial=-1) + 1, np.uint64)
    np.add.at(content, document, pd.util.hash_array(marks))
    return pd.factorize(content[study.document[sentences]])[0]


def _neighbours(coded: HandLabels) -> Array:
    is_coded = np.zeros(len(coded.study.ids), bool)
    previous = coded.study.previous
    is_coded[coded.sentences] = True
    edges = np.flatnonzero((previous >= 0) & (is_coded != is_coded[previous]))
    return np.unique(np.where(is_coded[edges], previous[edges], edges))


def _fingerprint(coded: HandLabels, twins: Array, neighbours: Array) -> str:
    study, rows = coded.study, coded.latest
    follows = study.previous[coded.sentences[1:]] == coded.sentences[:-1]
    variables = study.codebook[["code", "variable", "kind", "within"]].to_numpy().tolist()
    labels = rows.sentence, rows.coder, rows.labels, coded.adjudicated, coded.contradicted
    origins = coded.typical, coded.chosen, coded.tilt
    texts = coded.texts, follows, twins, neighbours, study.sentences["text"].take(neighbours)
    return digest(variables, coded.rounds, coded.document, coded.round, *texts, *labels, *origins)
