"""A sheet that defines codes, and what it changes in a study's codebook."""

import pandas as pd

from codecurve.cells import REFERENCE_SHEET, each, fold, tidy
from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.merging.naming import check_limit
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.editing import set_codebook
from codecurve.study.model import Study
from codecurve.study.terms import ANY, COLUMNS, DEFAULT_VARIABLE
from codecurve.wording import count, listed

_COLUMN_OF = {words.plain(column): column for column in COLUMNS["codebook"]} | {
    **dict.fromkeys(["codename", "name", "label", "category", "コード"], "code"),
    **dict.fromkeys(["description", "meaning", "定義"], "definition"),
    **{"example": "examples", "exclusion": "exclusions"},
}


def is_codebook(sheet: Sheet) -> bool:
    headers = {words.plain(header) for header in sheet.rows}
    columns = {_COLUMN_OF[header] for header in headers if header in _COLUMN_OF}
    coding = {name for role in ("coder", "text", "sentence") for name in words.HEADERS[role]} - {"id", "comment"}
    defines = "definition" in columns or headers <= set(_COLUMN_OF)
    return "code" in columns and defines and not headers & coding


def apply_codebook(study: Study, sheet: Sheet, receipt: Receipt) -> Study:
    """Add the sheet's codes, and update the known ones in the columns that it has."""
    if sheet.name == REFERENCE_SHEET and study.codes:
        return study
    given = _entries(sheet)
    known = {fold(code): code for code in study.codes}
    known |= {fold(old): new for old, new in receipt.mapping.rename_codes.items() if new}
    variables = given.get("variable", pd.Series("", given.index))
    clashing = set(variables[each(given["code"], fold).duplicated(keep=False)]) - {""}
    names = [
        known.get(
            fold(f"{variable}: {code}"), f"{variable}: {code}" if variable in clashing else known.get(fold(code), code)
        )
        for variable, code in zip(variables, given["code"], strict=True)
    ]
    given["code"] = names
    if "within" in given:
        given["within"] = each(given["within"], lambda name: known.get(fold(name), name))
    if (twice := each(given["code"], fold).duplicated()).any():
        row = twice.idxmax()
        raise CodecurveError(f'{sheet}, row {row} defines "{given.at[row, "code"]}" a second time. Keep one row.')
    check_limit("codes", len({*names, *study.codes}))

    order = [*names, *(code for code in study.codes if code not in set(names))]
    # A sheet that lists only some of the codes leaves their order alone.
    order = order if len(order) == len(names) else list(dict.fromkeys([*study.codes, *names]))
    book = study.codebook.set_index("code").reindex(order)
    book.update(given.set_index("code"))
    book["variable"] = book["variable"].fillna("").replace("", DEFAULT_VARIABLE)
    kind = book["kind"].mask(book["kind"] == "")
    book["kind"] = kind.fillna(kind.groupby(book["variable"]).transform("first")).fillna(ANY)
    try:
        changed = set_codebook(study, book.reset_index())
    except CodecurveError as error:
        raise CodecurveError(f"{sheet}: {error}") from error
    receipt.sources.append(f"{sheet}: a codebook of {count(len(given), 'code')}.")
    new = changed.codebook[~changed.codebook["code"].isin(study.codes) & (changed.codebook["first_round"] == "")]
    if len(new) and (late := new["code"][new["variable"].isin(study.readings["variable"].unique())].tolist()):
        receipt.note(f"Earlier readings count as no for {listed(late)}. If they were added later, set a first round.")
    return changed


def _entries(sheet: Sheet) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for name, column in _COLUMN_OF.items():
        for header in sheet.rows:
            if words.plain(header) == name:
                columns.setdefault(column, sheet[header])
    for column, clean in ("code", words.value_of), ("variable", tidy), ("kind", fold):
        if column in columns:
            columns[column] = each(columns[column], clean)
    if (blank := columns["code"] == "").any():
        raise CodecurveError(f"{sheet}, row {blank.idxmax()} has no code. Name it or remove the row.")
    return pd.DataFrame(columns)
