"""Results as a readable table on a terminal, and as CSV anywhere else."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from codecurve.conventions.wording import figure
from codecurve.outputs import TABLE, Output
from codecurve.outputs.exporting import csv_pieces

TableFile = Annotated[Path | None, Option("--output", "-o", help="Write to this .csv, .tsv or .xlsx file.")]
_ROWS_ON_A_TERMINAL = 500


def printable(text: str) -> str:
    """Users' text, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def output_to(path: Path | None, formats: tuple[str, ...] = TABLE) -> Output | None:
    return Output(path, formats) if path else None


def pipe(pieces: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.flush()


def write_table(pieces: Iterable[pd.DataFrame], output: Output | None) -> None:
    if output:
        output.write_table(pieces)
    else:
        pipe(csv_pieces(pieces, bom=False))


def give(table: pd.DataFrame, output: Output | None) -> None:
    if output or not sys.stdout.isatty():
        write_table([table], output)
    else:
        show(table)


def show(table: pd.DataFrame) -> None:
    """Print the leading columns that fit the terminal."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    grid = Table(box=None, header_style="bold")
    used = 0
    columns: list[list[Text]] = []
    for name, values in table.head(_ROWS_ON_A_TERMINAL).items():
        cells = [Text(_cell(value)) for value in values]
        used += 2 + max(len(str(name)), *(min(cell.cell_len, 50) for cell in cells), 0)
        if used > console.width and columns:
            break
        grid.add_column(Text(printable(str(name))), justify="right" if values.dtype.kind in "if" else "left")
        columns.append(cells)
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    console.print(grid)
    if len(columns) < table.shape[1] or len(table) > _ROWS_ON_A_TERMINAL:
        note(f"For all {len(table):,} rows and {table.shape[1]} columns, add -o FILE.csv.")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None] | None]:
    """With the time that is left. There is none without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def report(title: str, share: float) -> None:
            if title != bar.tasks[0].description:
                bar.reset(task)
            bar.update(task, description=title, completed=share, total=1)

        yield report


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return figure(value, 3) if isinstance(value, float) else printable(str(value))
