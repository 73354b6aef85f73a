"""The file that a user names for a result: its format, whether it is ours to replace, and the writing of it."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from codecurve.basics import files, interrupts, paths
from codecurve.basics.errors import CodecurveError
from codecurve.outputs import earlier, exporting
from codecurve.outputs.earlier import Export

__all__ = ["BATCH", "REPORT", "TABLE", "WORD", "Export", "Output"]

# The extensions that each kind of output can honour. The first is its usual format.
TABLE = (".csv", ".tsv", ".xlsx")
BATCH = (*TABLE, ".zip")
WORD = ".docx"
REPORT = (".html", WORD)
_SPELLINGS = {".htm": ".html", ".tab": ".tsv"}
# Other endings, such as a date or the random letters of a temporary file, promise no format.
_NAMES_A_FORMAT = re.compile(
    r"\.(?!(txt|out|dat|log|tmp|temp|new|part)$)"
    r"([a-z]{1,4}|7z|bz2|h5|arrow|duckdb|feather|jsonl|ndjson|numbers|parquet|pickle|rdata|sas7bdat|sqlite3?)"
)


@dataclass(frozen=True)
class Output:
    """Making one checks it, so make it before any slow work or change to a study."""

    path: Path
    formats: tuple[str, ...] = TABLE
    export: Export | None = None  # what will be written, if that is a study's coding

    def __post_init__(self) -> None:
        with files.explained(f"{self.path} cannot be written."):
            self._check()

    @property
    def format(self) -> str:
        suffix = self.path.suffix.lower()
        suffix = _SPELLINGS.get(suffix, suffix)
        return suffix if _NAMES_A_FORMAT.fullmatch(suffix) else self.formats[0]

    def write_table(self, pieces: Iterable[pd.DataFrame]) -> None:
        if self.format == ".xlsx":
            self.write([exporting.table_workbook(pieces)])
        else:
            self.write(exporting.csv_pieces(pieces, separator="\t" if self.format == ".tsv" else ","))

    def write(self, pieces: Iterable[bytes]) -> None:
        with files.explained(f"{self.path} could not be written."), ExitStack() as ending:
            content = hashlib.sha256()
            with files.writing(self.path, saving=str(self.path)) as file:
                for piece in pieces:
                    file.write(piece)
                    content.update(piece)
                if files.is_stream(self.path):
                    return
                self._check()  # someone may have saved their work there meanwhile
                ending.enter_context(interrupts.held())
            earlier.remember(self.path, content.hexdigest(), self.export)

    def _check(self) -> None:
        path = self.path
        real = Path(os.path.realpath(self.path))
        if self.format not in self.formats:
            raise CodecurveError(
                f"{path} cannot be written: this output has no {path.suffix} format. "
                f"End the name in {' or '.join(self.formats)}."
            )
        if files.is_stream(path):
            return
        if real.is_dir():
            raise CodecurveError(f"{path} is a folder. Name a file in it.")
        if files.is_among_our_own(real, paths.home()):
            raise CodecurveError(f"{path} is among codecurve's own files. Choose another folder.")
        files.check_writable(path)
        reason = earlier.reason_to_keep(real, self.export) if real.exists() else None
        if reason:
            raise CodecurveError(
                f"{path} {reason}, so it was not replaced. Choose another name, or move it away first."
            )
