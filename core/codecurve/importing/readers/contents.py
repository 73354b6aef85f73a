"""Hand each file to the reader for its kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import PurePosixPath

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import GUIDE_SHEET, fold
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.mapping import Mapping, is_part_of
from codecurve.importing.readers import grids, tools
from codecurve.importing.readers.documents import from_document
from codecurve.importing.readers.files import File, refuse_backup
from codecurve.importing.readers.grids import Grid
from codecurve.importing.readers.known_sheets import is_codebook, is_workbook
from codecurve.importing.readers.projects import Project
from codecurve.importing.readers.raters import with_raters_apart
from codecurve.importing.readers.sheets import Sheet, below_header

_ROWS, _FEWEST_IDS = 2_000, 20
_DOCUMENTS = (".txt", ".md", ".docx", ".pdf")
_BINARY = (*grids.WORKBOOKS, ".parquet", ".qdpx", ".docx", ".pdf")
SUFFIXES = (".csv", ".tsv", ".tab", *grids.WORKBOOKS, ".parquet", *tools.JSON, *tools.SUFFIXES, *_DOCUMENTS, ".zip")


@dataclass
class Contents:
    """What a set of files holds."""

    sheets: list[Sheet] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def having(self, *roles: str) -> list[Sheet]:
        return [sheet for sheet in self.sheets if sheet.role in roles]

    def with_attribute_tables(self, said: dict[str, dict[str, str]]) -> "Contents":
        """`said` is what a mapping says of each sheet. One that has a key describes the study's documents."""
        keyed = {path for path, about in said.items() if "key" in about and about.get("role") in (None, "attributes")}
        return replace(
            self, sheets=[replace(sheet, role="attributes") if sheet.path in keyed else sheet for sheet in self.sheets]
        )

    def tables(self, same: dict[str, str]) -> list[Sheet]:
        """The sheets that a mapping describes, with one name for each column."""
        return [sheet.with_same(same) for sheet in self.having("coding", "texts")]


def open_files(files: Sequence[File], mapping: Mapping | None = None) -> Contents:
    """Of the mapping, only the part `for_opening` matters here."""
    contents = Contents(files=[file.name for file in files])
    mapping = mapping or Mapping()
    members = [member for given in files for member in _members(given, contents)]
    contents.projects, others = tools.from_files(members, mapping.encoding)
    by_folder = len({file.folder for file, _ in others}) > 1 or "folder" in mapping.names
    for file in members:
        if file.suffix not in _BINARY and not (mapping.encoding or file.data.isascii() or "utf" in str(file.encoding)):
            contents.notes.append(f"{file.name} was read as {file.encoding}. If letters look wrong, set the encoding.")
    for file, records in others:
        if file.suffix in _DOCUMENTS and not (file.suffix == ".txt" and grids.is_table(file, mapping.encoding)):
            contents.projects.append(from_document(file, mapping.encoding))
        else:
            found = grids.from_records(file, records) if records else _grids(file, mapping.encoding)
            _add_sheets(contents, file if by_folder else replace(file, folder=""), found, mapping)
    paths = [sheet.path for sheet in contents.sheets]
    if absent := [name for name in mapping.sheets if paths and not any(is_part_of(name, path) for path in paths)]:
        contents.notes.append(f"The mapping's {listed(absent)} had no effect. The sheets are {listed(paths, 12)}.")
    return contents


def keys_of(sheet: Sheet) -> list[str]:
    """The columns that may say which sentence a row is about, or whose it is."""
    return [
        header
        for place, (header, cells) in enumerate(sheet.rows.head(_ROWS).items())
        if lexicon.names_an_id(header)
        or lexicon.role_of(header) in ("coder", "document", "sentence")
        or (lexicon.role_of(header) == "text" and cells.nunique() > _FEWEST_IDS and cells.str.isdigit().all())
        or (not place and cells.is_unique)
        or (lexicon.is_prose(cells) and 20 * cells.nunique() > len(cells) > 2 * (cells == "").sum())
    ]


def holds_the_same(one: pd.Series, other: pd.Series) -> bool:
    fewer, more = sorted((cells[cells != ""].drop_duplicates() for cells in (one, other)), key=len)
    return len(fewer) > 2 and bool(fewer.head(_ROWS).isin(more).mean() > 0.5)


def _add_sheets(contents: Contents, file: File, found: list[Grid], mapping: Mapping) -> None:
    sheets = []
    for grid in found:
        sheet = Sheet(file.name, grid.name, file.folder, "skip" if grid.hidden else "coding")
        sheets.append(below_header(sheet, grid, mapping.about(sheet.path), mapping.header))
    sheets = [sheet for sheet in sheets if not sheet.rows.empty]
    if not sheets:
        raise CodecurveError(f"{file.name} is empty: it has no rows below its header.")
    shown = [sheet for sheet in sheets if sheet.role == "coding" and not is_codebook(sheet)]
    main = max(shown, key=lambda sheet: (is_workbook(sheet), sheet.rows.size), default=sheets[0])
    for sheet in sheets:
        role = mapping.about(sheet.path).get("role")
        why = "as the mapping says"
        if not role:
            role, why = _role(sheet, main)
        project = tools.from_sheet(sheet) if role == "coding" else None
        if project:
            contents.projects.append(project)
            continue
        if role in ("skip", "aside") and sheet.name != GUIDE_SHEET:
            contents.notes.append(f"Skipped {sheet}, {why}.")
        if role == "coding":
            sheet = with_raters_apart(_filled_down(sheet, mapping, contents.notes), contents.notes)
        contents.sheets.append(replace(sheet, role=role))


def _role(sheet: Sheet, main: Sheet) -> tuple[str, str]:
    """A sheet's likely role beside the largest of its workbook, and the reason if it is to be skipped."""
    if sheet.role == "skip":
        return "skip", "which is hidden. Unhide it to import it"
    if is_codebook(sheet):
        return "codebook", ""
    if is_workbook(sheet):
        return "batch", ""
    if is_workbook(main):
        return "skip", "which is no part of the batch"
    shared = [header for header in sheet.rows if main.has(header) and bool(sheet.header) == bool(main.header)]
    if sheet is main or 2 * len(shared) > main.rows.shape[1] or (shared and not keys_of(main)):
        return "coding", ""
    for own, key in product(keys_of(sheet), keys_of(main)):
        both_texts = shared and lexicon.is_prose(sheet[own]) and lexicon.is_prose(main[key])
        if fold(own) == fold(key) or both_texts or holds_the_same(sheet[own], main[key]):
            return "coding", ""
    return "aside", "which has neither the ids nor the texts of the largest sheet"


def _members(file: File, contents: Contents) -> list[File]:
    """The file itself, or the files in a zip, which is how doccano hands out its coders' files."""
    if not file.data or file.data.isspace():
        raise CodecurveError(f"{file.name} is empty.")
    refuse_backup(file.name, file.data)
    if file.suffix != ".zip":
        return [file]
    archive = file.archive()
    members = []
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


def _grids(file: File, encoding: str) -> list[Grid]:
    if file.suffix in grids.WORKBOOKS:
        return grids.from_workbook(file)
    return grids.from_parquet(file) if file.suffix == ".parquet" else grids.from_text(file, encoding)


def _filled_down(sheet: Sheet, mapping: Mapping, notes: list[str]) -> Sheet:
    """Repeat a document or a round that stands only on its first row, which is also how merged cells are saved."""
    if sheet.has("coder") and (sheet.has("codes") or sheet.has("random")):  # in our own formats a blank means none
        return sheet
    for header, cells in sheet.rows.items():
        if (mapping.roles.get(fold(header)) or lexicon.role_of(header)) not in ("document", "round"):
            continue
        blank = cells == ""
        if blank.iloc[0] or blank.mean() < 0.5 or (~blank & (cells == cells.shift())).any():
            continue
        if lexicon.may_name_a_code(header) and all(map(lexicon.mark_of, cells[~blank].unique())):
            continue
        notes.append(f'{sheet}: a blank under "{header}" was taken to repeat the value above it.')
        sheet = replace(sheet, rows=sheet.rows.assign(**{header: cells.mask(blank).ffill()}))
    return sheet
