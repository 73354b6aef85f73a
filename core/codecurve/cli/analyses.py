"""A command per analysis, with an option per setting."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from codecurve import api
from codecurve.analyses.base import Analysis, Trained
from codecurve.analyses.catalogue import ANALYSES
from codecurve.analyses.report import Report
from codecurve.basics.errors import CodecurveError
from codecurve.cli.output import TableFile, note, output_to, progress_bar, show, write_table
from codecurve.cli.studies import StudyName, library
from codecurve.conventions.wording import split_list
from codecurve.experiments.runner import Runner
from codecurve.experiments.waiting import Lines
from codecurve.learning.encoder.conversion import install
from codecurve.learning.kinds import KINDS
from codecurve.outputs import REPORT, Output
from codecurve.study.editing import change_setting

SourceArgument = Annotated[str, typer.Argument(help="A study's name, or a file to analyse without storing it.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Compute afresh, and keep no result.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def register(app: typer.Typer) -> None:
    for name, kind in ANALYSES.items():
        app.command(name, help=kind.__doc__)(_with_settings(_command(kind), kind))
    app.command("report")(_with_settings(_report, Report))
    app.command("learner")(_learner)


def _command(kind: type[Analysis]) -> Callable[..., None]:
    def run(
        source: SourceArgument,
        output: TableFile = None,
        table: Annotated[str, typer.Option(metavar="NAME", help="Give one of the further tables instead.")] = "",
        no_cache: NoCache = False,
        scheduler: Scheduler = None,
        **settings: Any,
    ) -> None:
        analysis = _analysis(kind, source, output, settings)
        target = output_to(output)
        with progress_bar() as report:
            study = api.prepare(source, analysis)
            result = analysis.run(study, Runner(not no_cache, scheduler, report=report))
        tables = result.output(table)
        if output or not sys.stdout.isatty():
            write_table(tables, target)
        elif result.pieces and not table:
            show(result.table)
            note("For the output itself, which is too long to show, add -o FILE.csv.")
        else:
            show(next(tables))
        further = [f"Further tables (--table): {', '.join(result.further)}."] if result.further else []
        note("\n".join([result.headline, result.scope, *result.notes, *further]))

    return run


def _report(
    source: SourceArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("report.html"),
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
    **settings: Any,
) -> None:
    """One HTML file with every table, chart and method. With -o FILE.docx, the methods section for Word."""
    from codecurve.reporting import report_bytes

    wanted = _analysis(Report, source, output, settings)
    target = Output(output, REPORT)
    with progress_bar() as report:
        study = api.resolve(source, api.language_for(wanted))
        content = report_bytes(study, wanted, Runner(not no_cache, scheduler, report=report), target.format, source)
    target.write([content])
    note(f"Wrote {output}.")


def _learner(
    study: StudyName,
    name: Annotated[str, typer.Argument(metavar="[LEARNER]", help=f"One of {', '.join(KINDS)}.")] = "",
) -> None:
    """Show or set the classifier that a study uses. Setting encoder downloads its model, if need be."""
    found = library().open(study)
    if name:
        if model := Trained(learner=name).training(found)["encoder"]:
            with progress_bar() as report:
                install(model, report or Lines())
        found = library().edit(study, lambda now: change_setting(now, "learner", name))
    print(found.settings.learner)


def _analysis(kind: type[Any], source: str, output: Path | None, settings: dict[str, Any]) -> Any:
    if output and output.is_file() and Path(source).exists() and output.samefile(source):
        raise CodecurveError(f"{output} is the file being analysed. Write the result to another.")
    lists = [setting.name for setting in fields(kind) if isinstance(setting.default, tuple)]
    return kind(**settings | {name: [item.strip() for item in split_list(settings[name])] for name in lists})


def _with_settings(command: Callable[..., None], kind: type[Analysis]) -> Callable[..., None]:
    """Show Typer the analysis's settings, its own first, in place of `**settings`."""
    source, *own, _ = inspect.signature(command).parameters.values()
    options = []
    common = {setting.name for setting in fields(Trained)}
    for setting in sorted(fields(kind), key=lambda setting: setting.name in common):
        listing = isinstance(setting.default, tuple)
        choices = "|".join(filter(None, setting.metadata["choices"]))
        flag = typer.Option(
            "--" + setting.name.replace("_", "-"),
            help=setting.metadata["help"],
            metavar="A,B" if listing else choices or None,
            show_default=bool(setting.default),
        )
        annotation = Annotated[str if listing or choices else setting.type, flag]  # type: ignore[valid-type]
        default = "" if listing else setting.default
        options.append(
            inspect.Parameter(setting.name, source.POSITIONAL_OR_KEYWORD, default=default, annotation=annotation)
        )
    own = [
        parameter for parameter in own if issubclass(kind, Trained) or parameter.name not in ("no_cache", "scheduler")
    ]
    command.__signature__ = inspect.Signature([source, *options, *own])  # type: ignore[attr-defined]
    return command
