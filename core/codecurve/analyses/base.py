"""What every analysis is and returns. Pages, commands, the report and Python all show the same Result."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import pandas as pd

from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding.draw_request import DrawRequest
from codecurve.conventions.wording import count, join_list, listed, rounds_named
from codecurve.experiments.base import Fit
from codecurve.learning.encoder.models import model_for
from codecurve.learning.kinds import BAYES, KINDS, kind_of
from codecurve.study.labels import HandLabels, hand_labels
from codecurve.study.machines import machine_coder
from codecurve.study.training import training
from codecurve.study.view import Study

ANY_CODE, MICRO, MACRO = "(any code)", "(micro)", "(macro)"
SELECTIVE_ADVICE = (
    "That was read on a selected part only. If the part is where another code applies, name that code under "
    '"within" in the codebook.'
)
WEIGHTED_NOTE = "A weighted draw holds too many hard sentences, so each is weighted by the inverse of its probability."
WORTHWHILE_GAIN = 0.02  # in F1, from doubling the coding


def option(default: Any, help: str, *, choices: tuple[str, ...] = (), within: tuple[float, float] | None = None) -> Any:
    """A setting, with what the command line and the pages need to offer it."""
    return field(default=default, metadata={"help": help, "choices": choices, "within": within})


@dataclass(frozen=True, eq=False)
class Result:
    """All text here is plain, and may hold users' words: show it literally."""

    analysis: "Analysis"
    study: Study
    headline: str  # the answer, in a sentence or two
    table: pd.DataFrame
    method: str  # how it was computed, fit for a paper
    scope: str
    fingerprint: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # further tables, by name
    notes: list[str] = field(default_factory=list)
    # Output too long to hold as one table, which then takes the place of `table` in commands and Python.
    pieces: Callable[[], Iterator[pd.DataFrame]] | None = None
    long_tables: dict[str, Callable[[], Iterator[pd.DataFrame]]] = field(default_factory=dict)  # made when asked for
    requests: list[DrawRequest] = field(default_factory=list)  # the draws that it recommends

    @property
    def further(self) -> list[str]:
        return [*self.tables, *self.long_tables]

    def output(self, name: str = "") -> Iterator[pd.DataFrame]:
        """The main output, or one of the further tables, in one or more pieces."""
        if name and name not in self.further:
            raise CodecurveError(
                f'There is no table "{name}". The further tables are: {", ".join(self.further) or "none"}.'
            )
        if name in self.long_tables:
            return self.long_tables[name]()
        return self.pieces() if self.pieces and not name else iter([self.tables[name] if name else self.table])


@dataclass(frozen=True, kw_only=True)
class Analysis:
    command: ClassVar[str]

    rounds: tuple[str, ...] = option((), "Use only these rounds.")
    coders: tuple[str, ...] = option((), "Use only these coders.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            name = setting.name.replace("_", " ")
            if isinstance(setting.default, tuple):  # people pass lists, lone values, and rounds as numbers
                items = value if isinstance(value, list | tuple | range) else [value]
                kind = int if setting.type == tuple[int, ...] else str
                bad = [item for item in items if not str(item).isdecimal()]
                if kind is int and bad:
                    raise CodecurveError(f'The {name} must be whole numbers, as in 10,20, and "{bad[0]}" is not.')
                object.__setattr__(self, setting.name, tuple(kind(item) for item in items))
            elif isinstance(setting.default, str) and isinstance(value, int | float):  # a year, or a number of bins
                value = str(value)
                object.__setattr__(self, setting.name, value)
            choices = setting.metadata["choices"]
            within = setting.metadata["within"]
            if choices and isinstance(value, str) and value not in choices:
                raise CodecurveError(
                    f'The {name} cannot be "{value}". Choose from: {", ".join(filter(None, choices))}.'
                )
            if within and value is not None and not within[0] <= value <= within[1]:
                raise CodecurveError(f"The {name} must be from {within[0]:,} to {within[1]:,}, not {value}.")

    def run(self, study: Study, fit: Fit) -> Result:
        """Compute the result. `fit` runs an experiment, or finds it in the cache."""
        raise NotImplementedError

    def answer(self, study: Study) -> Study:
        """The study with any answer that these settings give to a question of its own, which it should keep."""
        return study

    def hand_labels(self, study: Study) -> HandLabels:
        found = hand_labels(study, self.rounds, self.coders)
        if not len(found) or not found.codes:
            raise NotEnoughData(
                "Nothing has been coded by hand here yet. Import coded sentences, or draw a first batch."
            )
        return found

    def result(self, coded: HandLabels, **parts: Any) -> Result:
        return Result(self, coded.study, scope=scope(coded), fingerprint=training(coded).fingerprint[:12], **parts)

    def command_line(self, study: str, table: str = "") -> str:
        """The command that reproduces this analysis, or one of its further tables."""
        options = []
        for setting in fields(self):
            value = getattr(self, setting.name)
            flag = "--" + setting.name.replace("_", "-")
            if value != setting.default:
                text = join_list(value) if isinstance(value, tuple) else str(value)
                options += [flag] if value is True else [flag, text]
        if table:
            options += ["--table", table]
        source = [*options, "--", study] if study.startswith("-") else [study, *options]
        return shlex.join(["codecurve", self.command, *source])


@dataclass(frozen=True, kw_only=True)
class Trained(Analysis):
    """An analysis that trains classifiers."""

    learner: Any = option(
        "", "The classifier: one of ours, or one of the papers'. By default, the study's.", choices=("", *KINDS)
    )
    features: str = option("", "A machine coder whose labels our classifiers are to learn with, beside the text.")
    language: str = option("", "An ISO code such as en or ja, or none for plain words. By default, the study's.")
    c: float | None = option(None, "The SVM's C. By default 1 for svm and 0.2 for ours.", within=(0.001, 100))
    seed: int = option(0, "Fixes every random choice.", within=(0, 2**32 - 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "language", self.language.strip().lower())
        if not re.fullmatch("|none|[a-z]{2}", self.language):
            raise CodecurveError(f'"{self.language}" is not a language. Use a two-letter code such as en, or none.')
        if not isinstance(self.learner, str) and not hasattr(self.learner, "fit"):
            raise CodecurveError(f"A learner is one of {', '.join(KINDS)}, or a scikit-learn pipeline for text.")

    def learner_of(self, study: Study) -> Any:
        return study.settings.learner if self.learner == "" else self.learner

    def training(self, study: Study) -> dict[str, Any]:
        """The settings that every experiment takes."""
        learner = self.learner_of(study)
        language = self.language or study.settings.language
        kind = kind_of(learner)
        if self.features and not kind.takes_features:
            able = " and ".join(name for name, own in KINDS.items() if own.takes_features)
            raise CodecurveError(
                f"Only {able} take a machine's labels as features. The learner {self.learner_name(study)} reads the "
                "text alone."
            )
        return {
            "learner": learner,
            "language": language,
            "c": kind.c if self.c is None or kind.loss == BAYES else float(self.c),
            "seed": self.seed,
            "encoder": model_for(language) if kind.encodes else None,
            "features": self.features and machine_coder(study, self.features).name,
        }

    def shared(self, kind: type[Analysis]) -> dict[str, Any]:
        """This analysis's values for the settings of `kind`, to hand on to another analysis."""
        return {setting.name: getattr(self, setting.name) for setting in fields(kind)}

    def learner_name(self, study: Study) -> str:
        learner = self.learner_of(study)
        return learner if isinstance(learner, str) else type(learner).__name__

    def classifier_name(self, study: Study) -> str:
        """Among a study's coders."""
        features = self.training(study)["features"]
        return f"(classifier + {features})" if features else "(classifier)"

    def learner_method(self, study: Study, hard_labels: bool = False) -> str:
        used = self.training(study)
        kind = kind_of(used["learner"])
        text = f"The classifier was {kind.method.format(**used)} (language: {used['language']}; seed: {self.seed})."
        if self.features:
            text += (
                f" For each code, the label of the machine coder {self.features} was a further feature: its weight "
                "beside that score, and the threshold, were fitted on folds within the training sentences."
            )
        if kind.soft_labels and not hard_labels and self.hand_labels(study).disputed.any():
            text += " Where coders differed, it learnt from the mean of the reference label and their share of yeses."
        return text


def scope(coded: HandLabels) -> str:
    parts = [count(len(coded), "hand-coded sentence")]
    if coded.documents < len(coded):
        parts[0] += f" in {count(coded.documents, 'document')}"
    if any(coded.rounds):
        parts.append(rounds_named(coded.rounds, most=12))
    parts.append(f"coded by {listed(coded.coders, most=8)}" if coded.coders else "final labels only")
    if chosen := int((~coded.typical).sum()):
        parts.append(f"{'all' if chosen == len(coded) else f'{chosen:,}'} chosen, and so not typical")
    if weighted := int((coded.tilt != 1).sum()):
        parts.append(f"{weighted:,} from a weighted draw, and weighted back")
    return ("Simulated data: " if coded.study.settings.simulated else "") + "; ".join(parts) + "."
