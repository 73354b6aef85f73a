"""Do the intervals hold the truth as often as they claim? Each function returns a row per simulated study and code."""

from dataclasses import replace

import numpy as np
import pandas as pd

import codecurve
from codecurve.simulation import Recipe, many_codes, recipe, simulate
from tests.support.studies import LAB, coded_only, corpus, shuffled_documents

_PREVALENCES = 0.03, 0.1, 0.3, 0.6
CLUSTERED = Recipe(
    "clustered",
    tuple(replace(code, prevalence=p) for code, p in zip(many_codes(4), _PREVALENCES, strict=True)),
    documents=20,
)
# Coders who miss just enough for a second reading to be worth as much as a new sentence, to the svm.
EVEN = replace(LAB, documents=60, sentences=20).with_every_code(prevalence=0.3, miss=0.335, false_alarm=0.03)


def coverage(statistic: str, documents: int, studies: int) -> pd.DataFrame:
    """`statistic` is kappa, alpha or prevalence. The truth is its value in a study of 20,000 documents."""
    design = replace(CLUSTERED, documents=documents)
    if statistic == "alpha":
        design = replace(design, coders=5, readers=3)
    analyse = codecurve.prevalence if statistic == "prevalence" else codecurve.agreement
    truth = analyse(simulate(replace(design, documents=20_000), 10**6, text=False).study)[statistic][:4]
    found = [analyse(simulate(design, seed, text=False).study)[:4].assign(truth=truth) for seed in range(studies)]
    return _held(pd.concat(found))


def false_winners(folds: bool, studies: int, repeats: int | None = None) -> pd.DataFrame:
    options = {"learner": "svm", "folds": folds, "repeats": repeats, "cache": False}
    found = pd.concat([codecurve.advantage(simulate(EVEN, seed).study, **options) for seed in range(studies)])
    return _held(
        found.assign(truth=found["net_advantage"].mean(), winner=found["verdict"].isin(["adjudicated", "hybrid"]))
    )


def whole_corpus(name: str, draws: int) -> pd.DataFrame:
    """Hide the labels of all but 30 random documents."""
    study = corpus(name)
    truth = codecurve.prevalence(study)["prevalence"]
    labs = (coded_only(study, shuffled_documents(study, seed)[:30]) for seed in range(draws))
    return _held(pd.concat([codecurve.estimate(lab, sample="random", cache=False).assign(truth=truth) for lab in labs]))


def by_year(studies: int, coded: int = 60) -> pd.DataFrame:
    design = replace(recipe("editorials"), documents=coded, uncoded=300 - coded, left_open=0)
    found = []
    for seed in range(studies):
        made = simulate(design, seed)
        truth = pd.DataFrame(made.truth, columns=made.study.codes).groupby(made.study.attributes["year"]).mean()
        table = codecurve.estimate(made.study, by="year", cache=False)
        found.append(
            table.assign(truth=[truth[code][year] for code, year in zip(table["code"], table["year"], strict=True)])
        )
    return _held(pd.concat(found))


def _held(table: pd.DataFrame) -> pd.DataFrame:
    table = table.dropna(subset="low")
    return table.assign(held=np.logical_and(table["low"] <= table["truth"], table["truth"] <= table["high"]))
