"""A sheet that defines codes, and what it changes in a study's codebook."""

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import REFERENCE_SHEET, each, fold, tidy
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.merging.categories import placed, with_variable_in_front
from codecurve.importing.merging.naming import check_limit
from codecurve.importing.merging.variables import with_codes, with_sure_order
from codecurve.importing.readers.known_sheets import CODEBOOK_COLUMN_OF
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study import scales
from codecurve.study.history import has_edited_codebook
from codecurve.study.terms import ANY, DEFAULT_VARIABLE, WORDING, bare, split_codes
from codecurve.study.view import Study


def apply_codebooks(study: Study, sheets: list[Sheet], coding: list[Sheet], receipt: Receipt) -> Study:
    """Add the sheets' codes, and update the known ones. A sheet that comes with coding may be an old copy."""
    before = study.codebook.set_index("code")
    for sheet in [sheet for sheet in sheets if sheet.name != REFERENCE_SHEET or before.empty]:
        given = _named(study, sheet, receipt).set_index("code")
        guarded = WORDING if coding else []
        if has_edited_codebook(study):
            guarded = list(given)
        # A blank never erases wording, and a copy that is unchanged does not undo one that has been revised.
        silent = (given == "") & (bool(coding) or given.columns.isin([*WORDING, "variable", "kind"]))
        news = given.mask(silent | (given == before.reindex_like(given)))
        book = _updated(study.codebook, _agreed_to(study, news, guarded, sheet, receipt))
        book, doubts = scales.arranged(study.codebook, book, list(given.index), may_be_old=bool(guarded))
        # Our own export states each order beside the readings, too.
        exported = [split_codes(cell) for rows in coding for cell in rows["variable_order"].unique()]
        doubts = {name: usual for name, usual in doubts.items() if scales.scales(book)[name] not in exported}
        book = with_sure_order(book, doubts, str(sheet), receipt)
        try:
            study = with_codes(study, book, receipt)
        except CodecurveError as error:
            raise CodecurveError(f"{sheet}: {error}") from error
        receipt.sources.append(f"{sheet}: a codebook of {count(len(given), 'code')}.")
    return study


def _agreed_to(study: Study, news: pd.DataFrame, guarded: list[str], sheet: Sheet, receipt: Receipt) -> pd.DataFrame:
    held = study.codebook.set_index("code").reindex_like(news).fillna("")
    replacing = news.notna() & (held != "") & (news != held) & news.columns.isin(guarded)
    if not replacing.any(axis=None):
        return news
    codes = news.index[replacing.any(axis=1)].tolist()
    code = codes[0]
    column = replacing.loc[code].idxmax()
    answer = receipt.ask(
        "definitions",
        f'{sheet} differs from the study\'s codebook for {listed(codes)}. As the {column} of "{code}" it has '
        f'"{news.at[code, column]}", and the study has "{held.at[code, column]}". Which should stand?',
        keep="Keep what the study has",
        replace="Replace it with the file's",
    )
    return news if answer == "replace" else news.mask(replacing)


def _updated(held: pd.DataFrame, news: pd.DataFrame) -> pd.DataFrame:
    book = held.set_index("code")
    # A sheet that lists only some of the codes leaves their order alone.
    book = book.reindex(news.index if book.index.isin(news.index).all() else book.index.union(news.index, sort=False))
    book.update(news)
    book["variable"] = book["variable"].fillna(DEFAULT_VARIABLE)
    book["kind"] = book["kind"].fillna(book.groupby("variable")["kind"].transform("first")).fillna(ANY)
    return book.reset_index()


def _named(study: Study, sheet: Sheet, receipt: Receipt) -> pd.DataFrame:
    """The sheet's entries, with each code under the study's name for it."""
    given = _entries(sheet)
    book = study.codebook
    is_unplaced = "variable" not in given
    if is_unplaced:
        uses = zip(book["variable"].where(book["kind"] != ANY, ""), map(bare, study.codes), strict=True)
        given = placed(given, uses, receipt)
    rows = given.index
    given = given.reset_index(drop=True)
    known = {fold(code): code for code in study.codes}
    known |= {fold(old): new for old, new in receipt.mapping.rename_codes.items() if new}
    in_full = given["variable"] + ": " + given["code"]
    names = zip(in_full, with_variable_in_front(given), strict=True)
    given["code"] = [known.get(fold(full), known.get(fold(name), name)) for full, name in names]
    if is_unplaced:  # known codes stay where they are
        given["variable"] = given["variable"].mask(given["code"].isin(study.codes), "")
    if "within" in given:
        given["within"] = each(given["within"], lambda name: known.get(fold(name), name))
    twice = each(given["code"], fold).duplicated()
    if twice.any():
        at = twice.argmax()
        raise CodecurveError(f'{sheet}, row {rows[at]} defines "{given["code"][at]}" a second time. Keep one row.')
    check_limit("codes", len({*given["code"], *study.codes}))
    return given


def _entries(sheet: Sheet) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for name, column in CODEBOOK_COLUMN_OF.items():
        for header in sheet.rows:
            if lexicon.plain(header) == name:
                columns.setdefault(column, sheet[header])
    for column, clean in ("code", lexicon.value_of), ("variable", tidy), ("kind", fold):
        if column in columns:
            columns[column] = each(columns[column], clean)
    blank = columns["code"] == ""
    if blank.any():
        raise CodecurveError(f"{sheet}, row {blank.idxmax()} has no code. Name it or remove the row.")
    return pd.DataFrame(columns)
