"""The Python interface: one function per analysis command, each returning a pandas table."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from codecurve.analyses.base import Analysis
from codecurve.analyses.catalogue import ANALYSES
from codecurve.analyses.report import Report
from codecurve.api.help import help_for
from codecurve.basics.errors import NotAllowed
from codecurve.experiments.runner import Runner
from codecurve.importing import read
from codecurve.outputs import REPORT, Output
from codecurve.study.view import Study

if TYPE_CHECKING:
    from codecurve.machines.receipt import RunReceipt

Source = Study | str | os.PathLike[str]


def open_study(name: str) -> Study:
    """Open a stored study, as it is now.

    name: As `codecurve studies` lists it.
    Returns: A read-only Study, which every function here takes as its source. Its `sentences`, `attributes`,
        `codebook`, `coders`, `readings` and `decisions` are pandas tables.
    """
    from codecurve import demos

    return demos.library().open(name)


def report(
    source: Source, path: str | os.PathLike[str] = "report.html", *, cache: bool = True, **settings: Any
) -> Path:
    """Write one HTML file with every table, chart and method or, to a .docx, the methods section for Word.

    source: A Study, a stored study's name, or a file to analyse without storing it.
    path: The file to write.
    cache: Whether to use and keep the results of slow fits.
    settings: Those of `overview`, and those of `compare` such as `machine`, `by` and `control`.
    Returns: The file's path.
    """
    from codecurve.reporting import report_bytes

    wanted = Report(**settings)
    output = Output(Path(path), REPORT)
    output.write([report_bytes(resolve(source, language_for(wanted)), wanted, Runner(cache), output.format)])
    return output.path


def llm(study: Study | str, *, yes: bool = False, **settings: Any) -> "RunReceipt":
    """Have a language model code a stored study, at the server in OPENAI_BASE_URL.

    It says what would be sent where, and sends nothing without `yes` or an answer at the terminal. A run that has to
    stop saves its answers, and then raises CodecurveError.

    study: A stored study, or its name.
    yes: Send the text without asking.

    The settings are these keywords:

    model: Its name on the server. Leave it out to go on with the coder `name` as that was made.
    name: The coder's name. By default, the model's.
    sentences: "coded" for the hand-coded ones, or "all".
    limit: The most sentences to send.
    prompt: Text in place of the instructions that the codebook gives.
    temperature, max_tokens, neighbours, parallel, timeout: As the command's options.
    Returns: The run's receipt. Print it, or use its `coder`, `read`, `unread` (by cause), `tokens_in`, `tokens_out`
        and `change`.
    """
    from codecurve import demos
    from codecurve.experiments.waiting import Lines
    from codecurve.machines import attending
    from codecurve.machines.proposal import prepare
    from codecurve.machines.request import RunRequest

    proposal = prepare(demos.library(), study if isinstance(study, str) else study.name, RunRequest(**settings))
    if isinstance(study, Study):
        proposal.study.as_seen(study.token)
    say = partial(print, file=sys.stderr)
    attending.ask_first(proposal, yes, "yes=True", say)
    return attending.see_through(proposal, Lines(), say)


def resolve(source: Source, language: str | None = None) -> Study:
    """A study, a file to analyse without storing it, or a stored study's name."""
    if isinstance(source, Study):
        return source
    if isinstance(source, str) and _is_stored(source):
        return open_study(source)
    return read(Path(source), language=language)


def _is_stored(source: str) -> bool:
    path = Path(source)
    if path.suffix and path.is_file():
        return False
    from codecurve.study.library import Library  # a file is analysed without loading the database

    return source in Library() or not (path.suffix or path.is_file())


def prepare(source: Source, analysis: Analysis) -> Study:
    """The study to analyse. A stored one keeps any answer that the settings give to a question of its own."""
    study = resolve(source, language_for(analysis))
    is_stored = isinstance(source, str) and _is_stored(source)
    if is_stored and analysis.answer(study) is not study:
        from codecurve import demos

        with suppress(NotAllowed):  # one that is frozen or read-only is asked each time
            return demos.library().edit(study.name, analysis.answer)
    return study


def language_for(analysis: Analysis) -> str | None:
    """The language to read a file in; None has it guessed, which takes time and only a classifier needs."""
    return getattr(analysis, "language", "none") or None


def _function(kind: type[Analysis]) -> Callable[..., pd.DataFrame]:
    def run(
        source: Source, *, table: str = "", cache: bool = True, scheduler: str | None = None, **settings: Any
    ) -> pd.DataFrame:
        analysis = kind(**settings)
        result = analysis.run(prepare(source, analysis), Runner(cache, scheduler))
        found = pd.concat(result.output(table), ignore_index=True)
        found.attrs = {name: getattr(result, name) for name in ("headline", "scope", "notes", "method", "fingerprint")}
        return found

    own = list(inspect.signature(run).parameters.values())[:-1]
    settings = inspect.signature(kind).parameters.values()
    run.__signature__ = inspect.Signature([own[0], *settings, *own[1:]], return_annotation=pd.DataFrame)  # type: ignore[attr-defined]
    run.__name__ = run.__qualname__ = kind.command
    run.__doc__ = help_for(kind)
    return run


FUNCTIONS = {name: _function(kind) for name, kind in ANALYSES.items()}
