"""Tell which coding tool wrote a file, and hand it to that tool's reader or refuse it by name."""

from collections.abc import Sequence

from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.readers.annotation_tools import read_export
from codecurve.importing.readers.files import File
from codecurve.importing.readers.projects import Project
from codecurve.importing.readers.sheets import Sheet

JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".qdpx", ".ann")  # that only these tools write
# The headers by which Taguette's, Dedoose's and MAXQDA's tables of coded passages are known.
_PASSAGE_TABLES = (
    {"id", "document", "tag", "content"},
    {"mediatitle", "excerptcopy"},
    {"documentname", "code", "segment"},
    {"dokumentname", "code", "segment"},
)


def from_files(files: Sequence[File], encoding: str) -> tuple[list[Project], list[File]]:
    """The tools' exports among the files, and the files that are left for other readers."""
    found = [_from_file(file, encoding) for file in files]
    return list(filter(None, found)), [file for file, project in zip(files, found, strict=True) if not project]


def _from_file(file: File, encoding: str) -> Project | None:
    if file.suffix == ".qdpx":
        from codecurve.importing.readers.qdpx import read_qdpx

        return read_qdpx(file)
    return read_export(file, file.records(encoding)) if file.suffix in JSON else None


def from_sheet(sheet: Sheet) -> Project | None:
    """The project in a table that a tool exported, or None if it is a plain table."""
    headers = {words.plain(header) for header in sheet.rows}
    if any(known <= headers for known in _PASSAGE_TABLES):
        raise CodecurveError(
            f"{sheet} lists only the coded passages. Without the uncoded text, agreement, prevalence and learning "
            "curves would be wrong. Export the project as REFI-QDA (.qdpx) and import that."
        )
    return None
