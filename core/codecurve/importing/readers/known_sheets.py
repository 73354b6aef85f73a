"""The sheets that are known by their headers alone: a codebook, and a coder's workbook of one of our batches."""

from codecurve.conventions.cells import BATCH_COLUMN
from codecurve.importing import lexicon
from codecurve.importing.readers.sheets import Sheet
from codecurve.study.terms import COLUMNS

CODEBOOK_COLUMN_OF = {lexicon.plain(column): column for column in COLUMNS["codebook"]} | {
    **dict.fromkeys(["codename", "name", "label", "category", "コード"], "code"),
    **dict.fromkeys(["description", "meaning", "定義"], "definition"),
    **{"example": "examples", "exclusion": "exclusions"},
}


def is_codebook(sheet: Sheet) -> bool:
    headers = {lexicon.plain(header) for header in sheet.rows}
    columns = {CODEBOOK_COLUMN_OF[header] for header in headers if header in CODEBOOK_COLUMN_OF}
    coding = {name for role in ("coder", "text", "sentence") for name in lexicon.HEADERS[role]} - {"id", "comment"}
    defines = "definition" in columns or headers <= set(CODEBOOK_COLUMN_OF)
    codes = [sheet[header] for header in sheet.rows if CODEBOOK_COLUMN_OF.get(lexicon.plain(header)) == "code"]
    repeats = "variable" not in columns and any(5 * cells.nunique() < len(cells) for cells in codes[:1])  # as in coding
    by_document = lexicon.names_a_document(next(iter(sheet.rows), ""))
    return "code" in columns and defines and not headers & coding and not repeats and not by_document


def is_workbook(sheet: Sheet) -> bool:
    return all(map(sheet.has, (BATCH_COLUMN, "sentence", "coder")))
