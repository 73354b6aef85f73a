"""Raters who share a cell, as in `yes#yes#no`, or who are numbered inside an id, get columns of their own."""

from dataclasses import replace

import pandas as pd

from codecurve.importing import lexicon
from codecurve.importing.likeness import CHANCE, agreement, together
from codecurve.importing.readers.sheets import Sheet
from codecurve.study.terms import ADJUDICATED

_ROWS, _MOST_LABELS, _MOST_RATERS = 500, 30, 100


def with_raters_apart(sheet: Sheet, notes: list[str]) -> Sheet:
    if any(lexicon.role_of(header) == "coder" for header in sheet.rows):
        return sheet
    if sheet.rows.iloc[:_ROWS, 0].str.fullmatch(r".+--[12]").mean() > 0.5:
        return _double_entry(sheet, notes)
    found = {header: mark for header, cells in sheet.rows.items() if (mark := _between_raters(cells.head(_ROWS)))}
    for header, separator in found.items():
        apart = _parted(sheet.rows[header], separator).fillna("").iloc[:, :_MOST_RATERS]
        is_alone = len(found) == 1 and not sheet.has("rater 1")
        apart.columns = [f"rater {place + 1}" if is_alone else f"rater {place + 1}: {header}" for place in apart]
        shown = apart.reindex(sheet.saved.index, fill_value="")
        shown.loc[shown.index.isin(sheet.header)] = list(apart)
        rows = sheet.rows.drop(columns=header).join(apart)
        saved = sheet.saved.drop(columns=header).join(shown)
        sheet = replace(sheet, rows=rows, saved=saved)
        notes.append(f'{sheet}: "{header}" lists a label for each rater. They are known only by their place in it.')
    return sheet


def _double_entry(sheet: Sheet, notes: list[str]) -> Sheet:
    """REDCap writes the two coders' records as `7--1` and `7--2`, and the one that merges them as `7`."""

    def apart(rows: pd.DataFrame) -> pd.DataFrame:
        parts = rows.iloc[:, 0].str.extract(r"^(.*?)(?:--([12]))?$")
        coder = parts[1].fillna(ADJUDICATED).mask(rows.index.isin(sheet.header), "coder")
        return pd.concat([parts[0].rename(rows.columns[0]), coder.rename("coder"), rows.iloc[:, 1:]], axis=1)

    notes.append(f"{sheet}: ids that end in --1 and --2 are two coders', and the others hold the agreed labels.")
    return replace(sheet, rows=apart(sheet.rows), saved=apart(sheet.saved))


def _parted(cells: pd.Series, separator: str) -> pd.DataFrame:
    parts = cells.str.strip("[]").str.split(separator, expand=True, regex=False, n=_MOST_RATERS)
    return parts.apply(lambda own: own.str.strip(" '\"")).replace("", None)


def _between_raters(cells: pd.Series) -> str:
    """A list of codes never repeats one. Raters often do, and more often than by chance."""
    if cells.str.contains("{", regex=False).any():  # nested records are no labels
        return ""
    for separator in ";#|,":
        if cells.str.contains(separator, regex=False).mean() > 0.5 and cells.nunique() > 1:
            labels = _parted(cells, separator).stack().dropna()
            row = pd.factorize(labels.index.get_level_values(0))[0]
            label = labels.to_numpy()
            repeated = pd.Series(together(row, label)).duplicated().sum() > len(cells) / 2
            if repeated and labels.nunique() <= _MOST_LABELS and agreement(row, label) > CHANCE / 3:
                return separator
    return ""
