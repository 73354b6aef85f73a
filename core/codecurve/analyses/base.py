"""What every analysis is and returns. Pages, commands, the report and Python all show the same Result."""

import shlex
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import pandas as pd

from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.experiments.base import Fit
from codecurve.study.coding import Coding, coding
from codecurve.study.model import Study
from codecurve.wording import count, join_list, listed

ANY_CODE, MICRO, MACRO = "(any code)", "(micro)", "(macro)"


def option(default: Any, help: str, *, choices: tuple[str, ...] = (), within: tuple[float, float] | None = None) -> Any:
    """A setting, with what the command line and the pages need to offer it."""
    return field(default=default, metadata={"help": help, "choices": choices, "within": within})


@dataclass(frozen=True, eq=False)
class Result:
    """All text here is plain, and may hold users' words: show it literally."""

    analysis: "Analysis"
    headline: str  # the answer, in a sentence or two
    table: pd.DataFrame
    method: str  # how it was computed, fit for a paper
    scope: str
    fingerprint: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # further tables, by name
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    command: ClassVar[str]

    rounds: tuple[str, ...] = option((), "Use only these rounds.")
    coders: tuple[str, ...] = option((), "Use only these coders.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, name = getattr(self, setting.name), setting.name.replace("_", " ")
            if isinstance(setting.default, tuple):  # people pass lists, lone values, and rounds as numbers
                items = value if isinstance(value, list | tuple | range) else [value]
                kind = int if setting.type == tuple[int, ...] else str
                object.__setattr__(self, setting.name, tuple(kind(item) for item in items))
            choices, within = setting.metadata["choices"], setting.metadata["within"]
            if choices and isinstance(value, str) and value not in choices:
                raise CodecurveError(
                    f'The {name} cannot be "{value}". Choose from: {", ".join(filter(None, choices))}.'
                )
            if within and value is not None and not within[0] <= value <= within[1]:
                raise CodecurveError(f"The {name} must be from {within[0]:g} to {within[1]:g}, not {value:g}.")

    def run(self, study: Study, fit: Fit) -> Result:
        """Compute the result. `fit` runs an experiment, or finds it in the cache."""
        raise NotImplementedError

    def coding(self, study: Study) -> Coding:
        found = coding(study, self.rounds, self.coders)
        if not len(found) or not found.codes:
            raise NotEnoughData("Nothing has been coded by hand here yet. Import coded sentences first.")
        return found

    def result(self, coded: Coding, **parts: Any) -> Result:
        return Result(self, scope=scope(coded), fingerprint=coded.fingerprint[:12], **parts)

    def command_line(self, study: str) -> str:
        """The command that reproduces this analysis."""
        options = []
        for setting in fields(self):
            value, flag = getattr(self, setting.name), "--" + setting.name.replace("_", "-")
            if value != setting.default:
                text = join_list(value) if isinstance(value, tuple) else str(value)
                options += [flag] if value is True else [flag, text]
        source = [*options, "--", study] if study.startswith("-") else [study, *options]
        return shlex.join(["codecurve", self.command, *source])


def scope(coded: Coding) -> str:
    rounds = [name for name in coded.rounds if name]
    parts = [count(len(coded), "hand-coded sentence")]
    if coded.documents < len(coded):
        parts[0] += f" in {count(coded.documents, 'document')}"
    if rounds:
        parts.append(f"round{'s' * (len(rounds) > 1)} {listed(rounds, most=12)}")
    parts.append(f"coded by {listed(coded.coders, most=8)}" if coded.coders else "final labels only")
    return ("Simulated data: " if coded.study.settings.simulated else "") + "; ".join(parts) + "."
