"""What a methods paragraph says of the classifier and the machine coders."""

from collections.abc import Iterator

import pandas as pd

from codecurve.analyses import judge_summary
from codecurve.analyses.autocode import Quality
from codecurve.analyses.base import Trained
from codecurve.conventions.wording import figure, listed
from codecurve.learning.features import WordsAndLetters
from codecurve.learning.kinds import BAYES, kind_of
from codecurve.reporting.appendix import (
    JUDGING,
    LANGUAGE_MODELS,
    VALIDATION,
)
from codecurve.reporting.facts import Facts
from codecurve.reporting.statements import MOST_WORDS, SPARE, WANTED, Statement, TableLabels, spelt
from codecurve.study.machines import MachineCoder
from codecurve.study.terms import MACHINE
from codecurve.study.view import Study


def about_machines(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    yield from _language_models(facts, labels)
    yield from _validation(facts, labels)
    yield from _judging(facts, labels)


def _language_models(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    models = facts.language_models
    if not models:
        return
    where = f"({labels[LANGUAGE_MODELS]} gives the {'prompt' if len(models) == 1 else 'prompts'} and settings)"
    names = list(dict.fromkeys(model.model for model in models))
    lead = "The language model" if len(names) == 1 else "The language models"
    yield Statement(f"{lead} {listed(names)} coded sentences {_when(models)} {where}.")
    tried = judge_summary.prompts_tried(facts.study)
    if tried > 1:
        yield Statement(f"In all, {spelt(tried)} prompts or models were tried on the hand-coded sentences.")


def _when(models: list[MachineCoder]) -> str:
    days = sorted({day for model in models for day in model.settings.get("dates", [])})
    if not days:
        return "on an unknown date"
    return f"from {days[0]} to {days[-1]}" if len(days) > 1 else f"on {days[0]}"


def _validation(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    study, settings = facts.study, facts.settings
    if facts.validation is None:
        if not (study.sentences["text"] != "").any():
            yield Statement("The data hold the codes without their text, and no classifier was used.")
        else:
            what = "machine" if facts.language_models else "automatic classifier"
            yield Statement("", f"No {what} contributed to the estimates.", MOST_WORDS if facts.judging else WANTED)
        return
    if settings.machine:
        brief = full = f"Labels from the machine coder “{settings.machine}” were validated against the hand codes"
    else:
        kind = kind_of(settings.learner_of(study))
        name = "naive Bayes classifier" if kind.loss == BAYES else "linear support vector machine"
        features = "word and character n-grams" if kind.words is WordsAndLetters else "word stems"
        if kind.encodes:
            features += " and pretrained sentence embeddings"
        if settings.features:
            features += f", and on the labels of the machine coder “{settings.features}”,"
        folds = Quality(**settings.shared(Trained)).experiment(study).folds(facts.coded)
        checked = f"{folds}-fold cross-validation" + (" over documents" if facts.has_documents else "")
        subject = f"A {name} on {features}" if kind.loss else "A scikit-learn classifier"
        brief = f"A {name if kind.loss else 'classifier'} was tested by {checked}"
        full = f"{subject} was trained on the hand codes and tested by {checked}"
    scored = facts.validation.dropna(subset="f1")
    if scored.empty:
        found = "; F1 is undefined."
    else:
        least = figure(scored["f1"].agg("min"), 2, study.settings.f1_bar)
        most = figure(scored["f1"].agg("max"), 2, study.settings.f1_bar)
        median = figure(scored["f1"].agg("median"), 2, study.settings.f1_bar)
        if least == most:
            found = f": F1 was {median} ({labels[VALIDATION]})."
        else:
            found = f": F1 ranged from {least} to {most} (median {median}; {labels[VALIDATION]})."
    yield Statement(brief + found, full + found, WANTED)
    if facts.coded.judged.all() and facts.is_census:
        yield Statement("No estimate rests on them.")
    elif facts.coded.open.any():
        yield Statement(
            "", "In this test, open disagreements took the majority's label, with random tie-breaks.", SPARE
        )


def _judging(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    """Of the machine that was asked for, or else of the classifier in use and of the best language model."""
    if not facts.judging:
        return
    study, table = facts.study, facts.judging.table
    names = [facts.settings.machine or facts.in_use]
    models = table[table["machine"] != facts.in_use]
    if not facts.settings.machine and len(models):
        names.append(judge_summary.best_machine(study, models))
    verdicts = []
    for name in names:
        rows = table[table["machine"] == name]
        if len(rows):
            verdicts.append(f"{_named(study, name)} {judge_summary.fitness(study, rows, 'was')}")
    if verdicts:
        found = f"Judged against the coders, {'; '.join(verdicts)} ({labels[JUDGING]})."
        if _corrects_an_unfit_machine(facts, table):
            found += " That concerns uncorrected labels: the correction is valid whatever their quality."
        yield Statement("", found, MOST_WORDS)


def _corrects_an_unfit_machine(facts: Facts, judged: pd.DataFrame) -> bool:
    """Only a random sample makes the correction valid, and it is what gives an interval."""
    if facts.is_census or not facts.estimate or facts.estimate.table["low"].isna().all():
        return False
    return not judged["fit_to_use"][judged["machine"] == facts.in_use].all()


def _named(study: Study, machine: str) -> str:
    return (
        f"the machine coder “{machine}”"
        if machine in study.coders_of_kind(MACHINE)
        else judge_summary.named(study, machine)
    )
