"""The command line. It only translates: options into an analysis or a library call, and results into text."""

import os
import sys
from typing import Annotated

import typer

from codecurve import __version__
from codecurve.basics import files
from codecurve.basics.errors import CodecurveError, Unanswered
from codecurve.cli import analyses, batches, language_model, practice, serving, studies
from codecurve.cli.output import printable

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
serving.register(app)
analyses.register(app)
batches.register(app)
language_model.register(app)
studies.register(app)
practice.register(app)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: serving.Port = None,
    address: serving.Address = None,
    share: serving.ShareOption = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Agreement, prevalence, learning curves and the cost of adjudication. With no command, open the app."""
    if version:
        typer.echo(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        serving.serve(port, address, share)
    elif port or address or share:
        raise CodecurveError("Put --port, --address and --share after the command, as in: codecurve serve --share")


def main() -> None:
    try:
        with files.explained("The command could not be finished."):
            app()
    except BrokenPipeError:  # such as `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Unanswered as questions:
        sys.exit(printable(str(questions)))
    except CodecurveError as error:
        sys.exit(f"Error: {printable(str(error))}")
