"""The command that lets one person go through the tutorial with no documents and no coders."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from codecurve.basics import files
from codecurve.basics.errors import CodecurveError
from codecurve.cli.output import note
from codecurve.cli.studies import library
from codecurve.conventions.wording import listed
from codecurve.outputs.exporting import csv_bytes


def register(app: typer.Typer) -> None:
    app.command()(practice)


def practice(
    folder: Annotated[Path, Argument(help="Where to write. Nothing in it is replaced.")],
    code: Annotated[str, Option(metavar="STUDY", help="Have simulated coders code this study's batches.")] = "",
) -> None:
    """Write simulated documents and a codebook to practise on or, with --code, their coding."""
    from codecurve.demos import practice as simulated

    contents = _coding(code) if code else simulated.files()
    if taken := [folder / name for name in contents if (folder / name).exists()]:
        raise CodecurveError(f"{taken[0]} exists already. Use it, or name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with files.writing(folder / name) as target:
            target.write(content)
    note(f"Wrote {listed(list(contents))} in {folder}. All of it is simulated.")


def _coding(name: str) -> dict[str, bytes]:
    from codecurve.coding import progress
    from codecurve.demos.practice import coded

    study = library().open(name)
    if not (out := progress.batches_out(study)):
        raise CodecurveError(f'Nothing of "{name}" is out with a coder. Draw a batch first.')
    return {f"batch-{batch.number}.csv": csv_bytes(coded(study, batch)) for batch in out}
