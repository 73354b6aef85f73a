"""Hand each file to the reader for its kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from codecurve.cells import GUIDE_SHEET, fold
from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.layout.workbooks import is_workbook
from codecurve.importing.merging.codebooks import is_codebook
from codecurve.importing.readers import sheets, tools
from codecurve.importing.readers.documents import from_document
from codecurve.importing.readers.files import File, refuse_backup
from codecurve.importing.readers.projects import Project
from codecurve.importing.readers.sheets import Sheet

_DOCUMENTS = (".txt", ".md", ".docx", ".pdf")
_BINARY = (*sheets.WORKBOOKS, ".parquet", ".qdpx", ".docx", ".pdf")
SUFFIXES = (".csv", ".tsv", ".tab", *sheets.WORKBOOKS, ".parquet", *tools.JSON, *tools.SUFFIXES, *_DOCUMENTS, ".zip")


@dataclass
class Contents:
    """What a set of files holds, before any mapping."""

    tables: list[Sheet] = field(default_factory=list)
    codebooks: list[Sheet] = field(default_factory=list)
    workbooks: list[Sheet] = field(default_factory=list)  # of our own batches
    projects: list[Project] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        spelling: dict[str, str] = {}
        for sheet in self.tables:
            for header in sheet.rows:
                spelling.setdefault(fold(header), header)
        return list(spelling.values())


def open_files(files: Sequence[File], encoding: str = "", header: bool | None = None) -> Contents:
    contents = Contents(files=[file.name for file in files])
    members = [member for given in files for member in _members(given, contents)]
    contents.projects, others = tools.from_files(members, encoding)
    for file in members:
        if file.suffix not in _BINARY and not (encoding or file.data.isascii() or "utf" in str(file.encoding)):
            contents.notes.append(f"{file.name} was read as {file.encoding}. If letters look wrong, set the encoding.")
    for file in others:
        found = _open(file, encoding, header)
        if isinstance(found, Project):
            contents.projects.append(found)
            continue
        if not found:
            raise CodecurveError(f"{file.name} is empty: it has no rows below its header.")
        contents.notes += [
            f"Skipped {sheet}, which is hidden. Unhide it to import it." for sheet in found if sheet.hidden
        ]
        found = [sheet for sheet in found if not sheet.hidden]
        contents.codebooks += filter(is_codebook, found)
        tables = [sheet for sheet in found if not is_codebook(sheet)]
        if own := list(filter(is_workbook, tables)):
            contents.workbooks += own
            added = [sheet for sheet in tables if sheet not in own and sheet.name != GUIDE_SHEET]
            contents.notes += [f"Skipped {sheet}, which is no part of the batch." for sheet in added]
            continue
        main = max(tables, key=lambda sheet: sheet.rows.size, default=None)
        for sheet in tables:
            if project := tools.from_sheet(replace(sheet, folder=file.folder)):
                contents.projects.append(project)
            elif main and any(main.has(column) for column in sheet.rows) and sheet.has_header == main.has_header:
                contents.tables.append(_with_documents(sheet, contents.notes))
            else:
                contents.notes.append(f"Skipped {sheet}, which shares no column with the largest sheet.")
    return contents


def _members(file: File, contents: Contents) -> list[File]:
    """The file itself, or the files in a zip, which is how doccano hands out its coders' files."""
    if not file.data or file.data.isspace():
        raise CodecurveError(f"{file.name} is empty.")
    refuse_backup(file.name, file.data)
    if file.suffix != ".zip":
        return [file]
    archive, members = file.archive(), []
    for name in sorted(archive.namelist()):
        path = PurePosixPath(name)
        if name.endswith("/") or path.name.startswith((".", "~$")):
            continue
        with file.read_as("a zip archive"):
            data = archive.read(name) if path.suffix.lower() in SUFFIXES[:-1] else b""
        if data.strip():
            members.append(File(path.name, data, path.parent.name))
        else:
            contents.notes.append(f"{file.name}: skipped {name}, which is empty or of a kind that is not read.")
    if not members:
        raise CodecurveError(f"{file.name} holds no spreadsheet, export or document.")
    return members


def _open(file: File, encoding: str, header: bool | None) -> list[Sheet] | Project:
    if file.suffix in sheets.WORKBOOKS:
        return sheets.from_workbook(file, header)
    if file.suffix == ".parquet":
        return sheets.from_parquet(file)
    if file.suffix in tools.JSON:
        return sheets.from_records(file, file.records(encoding))
    if file.suffix in _DOCUMENTS and not (file.suffix == ".txt" and sheets.is_table(file, encoding)):
        return from_document(file, encoding)
    return sheets.from_text(file, encoding, header)


def _with_documents(sheet: Sheet, notes: list[str]) -> Sheet:
    """People write a document's name only once: as the name of its sheet or file, or on its first row."""
    if sheet.has("coder") and (sheet.has("codes") or sheet.has("random")):  # in our own formats a blank means none
        return sheet
    named = words.document_in(sheet.name) or words.document_in(sheet.file)
    if named and not {words.plain(header) for header in sheet.rows} & set(words.HEADERS["document"]):
        sheet = replace(sheet, rows=sheet.rows.assign(document=named))
    return _filled_down(sheet, notes)


def _filled_down(sheet: Sheet, notes: list[str]) -> Sheet:
    """Repeat a document or a round that stands only on its first row, which is also how merged cells are saved."""
    for header, cells in sheet.rows.items():
        if words.plain(header) not in (*words.HEADERS["document"], *words.HEADERS["round"]):
            continue
        blank = cells == ""
        if blank.iloc[0] or blank.mean() < 0.5 or (~blank & (cells == cells.shift())).any():
            continue
        if words.may_name_a_code(header) and all(map(words.mark_of, cells[~blank].unique())):
            continue
        notes.append(f'{sheet}: a blank under "{header}" was taken to repeat the value above it.')
        sheet = replace(sheet, rows=sheet.rows.assign(**{header: cells.mask(blank).ffill()}))
    return sheet
