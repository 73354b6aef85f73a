"""The command that has a language model code a study."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from codecurve.basics import files
from codecurve.basics.errors import CodecurveError
from codecurve.cli.output import note, printable, progress_bar
from codecurve.cli.studies import StudyName, library
from codecurve.machines.request import RunRequest


def register(app: typer.Typer) -> None:
    app.command()(llm)


def llm(
    study: StudyName,
    model: Annotated[
        str, Option(help="Its name on the server. Leave it out to go on with the coder --name as that was made.")
    ] = "",
    name: Annotated[str, Option(metavar="CODER", help="The coder's name. By default, the model's.")] = "",
    sentences: Annotated[
        Literal["coded", "all"], Option(help="The hand-coded sentences, to judge it on, or all of them.")
    ] = "coded",
    limit: Annotated[int | None, Option(metavar="N", help="The most sentences to send.")] = None,
    yes: Annotated[bool, Option("--yes", help="Send the text without asking.")] = False,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="Use this prompt, and not the codebook's.")] = None,
    show_prompt: Annotated[bool, Option("--show-prompt", help="Print the prompt, and send nothing.")] = False,
    neighbours: Annotated[int, Option(help="Sentences of context on each side.")] = RunRequest.neighbours,
    temperature: Annotated[float, Option(help="How much the answers may vary.")] = RunRequest.temperature,
    max_tokens: Annotated[int, Option(help="The longest answer, with any reasoning.")] = RunRequest.max_tokens,
    parallel: Annotated[int, Option(help="The most requests at once.")] = RunRequest.parallel,
    timeout: Annotated[float, Option(metavar="SECONDS", help="How long to wait for an answer.")] = RunRequest.timeout,
) -> None:
    """Have a language model code a study. The server and its key come from OPENAI_BASE_URL and OPENAI_API_KEY."""
    from codecurve.experiments.waiting import Lines
    from codecurve.machines import attending, proposal

    request = RunRequest(
        model=model,
        name=name,
        sentences=sentences,
        limit=limit,
        prompt=_text_of(prompt) if prompt else None,
        neighbours=neighbours,
        temperature=temperature,
        max_tokens=max_tokens,
        parallel=parallel,
        timeout=timeout,
    )
    if show_prompt:
        found = library().open(study)
        recipe = (
            proposal.state_for(library(), found, request).coder.recipe if name else proposal.recipe_for(found, request)
        )
        typer.echo(printable(recipe.prompt).encode())  # as UTF-8 on every system, which is how --prompt reads it
        return
    proposed = proposal.prepare(library(), study, request)
    attending.ask_first(proposed, yes, "--yes", note)
    with progress_bar() as report:
        receipt = attending.see_through(proposed, report or Lines(), note)
    typer.echo(printable(str(receipt)))


def _text_of(path: Path) -> str:
    from codecurve.importing.readers.files import File

    with files.explained(f"The prompt {path} cannot be read."):
        file = File(path.name, path.read_bytes())
    try:
        return file.text()
    except CodecurveError:  # whose advice is for tables
        raise CodecurveError(f"The prompt {path} is not plain text. Save it as UTF-8 text.") from None
