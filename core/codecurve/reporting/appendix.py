"""The tables that go beside the methods paragraph. None of them names a human coder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from codecurve import __version__
from codecurve.analyses import claims, hand_values
from codecurve.analyses.base import Result
from codecurve.analyses.compare import Compare
from codecurve.analyses.judge import ALT_TEST
from codecurve.analyses.reliability import without_steps
from codecurve.basics.arrays import MISSING
from codecurve.coding.samples import in_sample
from codecurve.conventions.columns import number_form, p_values
from codecurve.conventions.wording import count, figure, percent
from codecurve.reporting.facts import Facts
from codecurve.stats.judging import TOLERANCE
from codecurve.study.batches import Batch, batches
from codecurve.study.counted import machine_labels
from codecurve.study.machines import MachineCoder
from codecurve.study.terms import AGAIN, ANY, CHOSEN, DECLARED, HUMAN, ONE, ORDERED, RANDOM, WEIGHTED
from codecurve.study.training import training

CODEBOOK, RELIABILITY, VALIDATION, SETTINGS = (
    "Codebook",
    "Intercoder reliability",
    "Validation of the machine",
    "Settings",
)
JUDGING, LANGUAGE_MODELS, COMPARISON = "Machines against the humans", "Language models", "Comparison of groups"
_KINDS = {ANY: "yes or no", ONE: "one of its categories", ORDERED: "ordered"}
_HOW = {
    RANDOM: "Drawn at random",
    WEIGHTED: "Drawn at random with unequal probabilities",
    DECLARED: "Declared to have been drawn at random",
    AGAIN: "Sent out again",
    **dict.fromkeys(CHOSEN, "Chosen"),
}


@dataclass(frozen=True)
class AppendixTable:
    title: str
    head: list[str]
    rows: list[tuple[str, ...]]
    note: str = ""


def tables(facts: Facts) -> list[AppendixTable]:
    settings = AppendixTable(SETTINGS, ["Setting", "Value"], [row for row in _settings(facts) if row[1]])
    machines = [*_validation(facts), *_judging(facts), *_models(facts)]
    return [_codebook(facts), *_reliability(facts), *machines, *_differences(facts), settings]


def _table(title: str, columns: dict[str, list[str]], note: str = "") -> AppendixTable:
    """Without the columns that are empty."""
    kept = {name: cells for name, cells in columns.items() if any(cells)}
    return AppendixTable(title, list(kept), list(zip(*kept.values(), strict=True)), note)


def coefficient(value: float, *thresholds: float) -> str:
    return figure(value, 2, *thresholds).replace("-", "−")


def _figures(values: pd.Series, *thresholds: float) -> list[str]:
    return ["" if pd.isna(value) else coefficient(value, *thresholds) for value in values]


def _intervals(rows: pd.DataFrame, for_low: Sequence[float] = (), for_high: Sequence[float] = ()) -> list[str]:
    """Each end keeps to its side of its thresholds."""
    ends = zip(_figures(rows["low"], *for_low), _figures(rows["high"], *for_high), strict=True)
    return [low and f"{low} to {high}" for low, high in ends]


def _codebook(facts: Facts) -> AppendixTable:
    book = facts.study.codebook
    is_plain = book["variable"].nunique() == 1 and (book["kind"] == ANY).all()
    spans = zip(book["first_round"], book["last_round"], strict=True)
    columns = {
        "Code": book["code"].tolist(),
        "Variable": [] if is_plain else (book["variable"] + " (" + book["kind"].map(_KINDS) + ")").tolist(),
        "Only within": book["within"].tolist(),
        "Rounds": [f"{first or 'first'} to {last or 'last'}" if first or last else "" for first, last in spans],
        "Definition": [definition or "(none recorded)" for definition in book["definition"]],
        "Examples": book["examples"].tolist(),
        "Exclusions": book["exclusions"].tolist(),
    }
    note = "Ordered categories are listed in their order." if (book["kind"] == ORDERED).any() else ""
    return _table(CODEBOOK, columns, note)


def _reliability(facts: Facts) -> Iterator[AppendixTable]:
    if not facts.agreement or not facts.agreement.table["sentences"].any():
        return
    rows = without_steps(facts.study, facts.agreement.table)
    book = facts.study.codebook
    is_ordered = rows["code"].isin("(" + book["variable"][book["kind"] == ORDERED] + ")")
    columns = {
        "Code": rows["code"].tolist(),
        "Sentences": [f"{number:,}" for number in rows["sentences"]],
        "Coders": [f"{number:,}" for number in rows["coders"]],
        "Agreement": ["" if pd.isna(share) else percent(share, 1) for share in rows["percent_agreement"]],
        "Coefficient": rows["coefficient"].mask(is_ordered, "ordinal alpha").tolist(),
        "Value": _figures(rows["estimate"], facts.bar),
        "95% CI": _intervals(rows, for_high=[facts.bar]),
        "Weighted kappa": _figures(rows["weighted_kappa"]),
        "Note": rows["note"].tolist(),
    }
    note = facts.agreement.method + _weighting(facts)
    if not rows["code"].isin(book["code"]).all():
        note += " A row in brackets is for a whole variable, or for whether any code applies."
    yield _table(RELIABILITY, columns, note)


def _validation(facts: Facts) -> Iterator[AppendixTable]:
    rows = facts.validation
    if rows is None:
        return
    columns = {
        "Code": rows["code"].tolist(),
        "Sentences": [f"{number:,}" for number in rows["sentences"]],
        "Precision": _figures(rows["precision"]),
        "Recall": _figures(rows["recall"]),
        "F1": _figures(rows["f1"], facts.study.settings.f1_bar),
        "95% CI": _intervals(rows),
    }
    note = (
        "The machine is scored against reference labels: the adjudicated label where there is one, and otherwise the "
        "coders' majority, with ties broken at random."
    )
    yield _table(VALIDATION, columns, note + _weighting(facts))


def _judging(facts: Facts) -> Iterator[AppendixTable]:
    if not facts.judging:
        return
    rows = without_steps(facts.study, facts.judging.table).merge(facts.judging.tables[ALT_TEST], "left")
    rates = zip(_figures(rows["winning_rate"]), rows["uninformative"], strict=True)
    columns = {
        "Machine": rows["machine"].tolist(),
        "Code": rows["code"].tolist(),
        "Sentences": [f"{number:,}" for number in rows["sentences"]],
        "Kappa": _figures(rows["kappa"], facts.bar),
        "Humans": _figures(rows["human_kappa"], facts.bar),
        "95% CI of difference": _intervals(rows, for_low=[-TOLERANCE], for_high=[0]),
        "Verdict": rows["verdict"].tolist(),
        "Fit to use": np.where(rows["fit_to_use"], "yes", "no").tolist(),
        "Winning rate": [f"{rate}*" if rate and is_uninformative else rate for rate, is_uninformative in rates],
    }
    note = facts.judging.method + _weighting(facts)
    if any("*" in rate for rate in columns["Winning rate"]):
        note += " *A constant answer passes that test too."
    yield _table(JUDGING, columns, note)


def _models(facts: Facts) -> Iterator[AppendixTable]:
    rows = [row for model in facts.language_models for row in _model(facts, model) if row[1]]
    if rows:
        note = (
            "Each sentence was sent by itself, as data, after the prompt. An answer that could not be read counts as "
            "missing, and never as a no. Sentences that a prompt quotes were left out of its judging."
        )
        yield AppendixTable(LANGUAGE_MODELS, ["Item", "Value"], list(rows), note)


def _model(facts: Facts, model: MachineCoder) -> Iterator[tuple[str, str]]:
    settings = dict(model.settings)
    yield "Machine coder", model.name
    yield "Model", model.model
    yield "Run on", ", ".join(settings.pop("dates", []))
    yield "Settings", "; ".join(f"{name}: {value}" for name, value in settings.items())
    yield "Sentences coded", f"{(machine_labels(facts.study, model.name) != MISSING).any(1).sum():,}"
    yield "Answers that could not be read", "; ".join(f"{cause}: {size:,}" for cause, size in model.unread.items())
    yield "Prompt", model.prompt


def _differences(facts: Facts) -> Iterator[AppendixTable]:
    if not facts.comparison or facts.comparison.table["difference"].isna().all():
        return
    rows = facts.comparison.table
    is_trend = (rows["baseline"] == "").all()
    ends = zip(_points(rows, "low"), _points(rows, "high"), strict=True)
    columns = {
        "Code": rows["code"].tolist(),
        "Trend" if is_trend else "Group": rows["group"].tolist(),
        "Baseline": rows["baseline"].tolist(),
        "Difference": _points(rows, "difference"),
        "95% CI": [low and f"{low} to {high}" for low, high in ends],
        "Adjusted p": p_values(rows, "adjusted_p"),
        "Verdict": rows["verdict"].tolist(),
    }
    what = "the slope of the code's share of sentences" if is_trend else "the group's share less the baseline's"
    held = ", with the controls held fixed" if getattr(facts.comparison.analysis, "control", ()) else ""
    note = (
        f"A difference is {what}, in percentage points{held}. Each interval is for its row alone. Verdicts go by the "
        f"Holm-adjusted p, at {claims.LEVEL:g}; “{claims.UNCLEAR}” does not show that there is no difference."
    )
    yield _table(COMPARISON, columns, note)


def _points(rows: pd.DataFrame, column: str) -> list[str]:
    """With the decimals that the page gives them."""
    scale, places, _ = number_form(rows, column)
    return ["" if pd.isna(value) else figure(scale * value, places).replace("-", "−") for value in rows[column]]


def _weighting(facts: Facts) -> str:
    is_weighted = bool((facts.coded.tilt != 1).any())
    return " Sentences drawn with unequal probabilities are weighted by the inverse of these." if is_weighted else ""


def _settings(facts: Facts) -> Iterator[tuple[str, str]]:
    study = facts.study
    coded = facts.coded
    settings = facts.settings
    yield "Software", f"codecurve {__version__}"
    yield "Data fingerprint", training(coded).fingerprint[:12]
    yield "Data", "Simulated. No person coded it." if study.settings.simulated else ""
    yield "Credit", study.settings.credit
    yield "Corpus", facts.size_of(np.arange(len(study.ids)))
    yield "Hand-coded", facts.size_of(coded.sentences)
    yield (
        "Coders used",
        f"{len(coded.coders)} of {len(study.coders_of_kind(HUMAN))}" if coded.coders else "Final labels only",
    )
    if any(study.rounds):
        names = ", ".join(name or "(none)" for name in coded.rounds)
        yield "Rounds used", f"{len(coded.rounds)} of {len(study.rounds)}: {names}"
    for batch in batches(study):
        yield f"Batch {batch.number}", _batch(facts, batch)
    yield "Sample", ("No random sample is claimed." if settings.sample == "other" else "")
    yield "Hand labels", hand_values.described(coded).capitalize() + "."
    yield "Reliability threshold", f"{facts.bar:g}" if facts.agreement else ""
    yield "Machine coder", settings.machine
    yield "Classifier", facts.validation_method
    result = facts.prevalence if facts.is_census else facts.estimate or facts.prevalence
    if result:
        described_already = settings.learner_method(study) if facts.validation_method else ""
        yield "Prevalence", _method(facts, result, described_already)
    if facts.comparison:
        yield from _comparison(facts, facts.comparison)
    yield "Seed", str(settings.seed)


def _method(facts: Facts, result: Result, described_already: str) -> str:
    """Without what other rows of the settings say."""
    method = result.method.removesuffix(described_already).strip()
    return method.replace(hand_values.described(facts.coded), "the hand labels")


def _comparison(facts: Facts, result: Result) -> Iterator[tuple[str, str]]:
    yield "Comparison", _method(facts, result, facts.settings.machine_method(facts.study))
    compare = result.analysis
    if isinstance(compare, Compare):
        yield "Compared by", compare.attribute(facts.study)
        yield "Cut at", ", ".join(compare.cut)
        yield "Bins", compare.bins
        yield "Baseline", result.table["baseline"].iat[0]
        how = " (a term for each value or year)" if compare.fixed_effects else ""
        yield "Controls", ", ".join(compare.control) + how if compare.control else ""


def _batch(facts: Facts, batch: Batch) -> str:
    sentences = batch.sentences
    size = facts.size_of(sentences)
    how = _HOW[batch.chosen]
    if batch.about:
        how += f" ({batch.about})" if batch.chosen == WEIGHTED else f" (sentences {batch.about})"
    if batch.chosen == AGAIN:
        return f"{how}: {size}."
    if not batch.is_sample:
        return f"{how}: {size}, of which {np.isin(sentences, facts.coded.sentences).sum():,} are coded."
    drawn = "" if batch.chosen == DECLARED else f", by {batch.unit[:-1]}, with seed {batch.seed}"
    counted = in_sample(facts.coded, batch).any(1).sum() if batch in facts.samples else 0
    return f"{how}{drawn}: {size}. The sample counts {count(counted, 'sentence')}."
