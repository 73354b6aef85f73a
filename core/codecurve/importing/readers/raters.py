"""A cell that holds every rater's label, such as `yes#yes#no`, becomes a column for each."""

from dataclasses import replace

import pandas as pd

from codecurve.importing import words
from codecurve.importing.layout.sample import CHANCE, agreement, together
from codecurve.importing.readers.sheets import Sheet

_ROWS, _MOST_LABELS, _MOST_RATERS = 500, 30, 100


def with_raters_apart(sheet: Sheet, notes: list[str]) -> Sheet:
    if any(words.role_of(header) == "coder" for header in sheet.rows):
        return sheet
    found = {header: mark for header, cells in sheet.rows.items() if (mark := _between_raters(cells.head(_ROWS)))}
    for header, separator in found.items():
        apart = _parted(sheet.rows[header], separator).fillna("").iloc[:, :_MOST_RATERS]
        is_alone = len(found) == 1 and not sheet.has("rater 1")
        apart.columns = [f"rater {place + 1}" if is_alone else f"rater {place + 1}: {header}" for place in apart]
        shown = apart.reindex(sheet.saved.index, fill_value="")
        shown.loc[shown.index.isin(sheet.header)] = list(apart)
        rows, saved = sheet.rows.drop(columns=header).join(apart), sheet.saved.drop(columns=header).join(shown)
        sheet = replace(sheet, rows=rows, saved=saved)
        notes.append(f'{sheet}: "{header}" lists a label for each rater. They are known only by their place in it.')
    return sheet


def _parted(cells: pd.Series, separator: str) -> pd.DataFrame:
    parts = cells.str.strip("[]").str.split(separator, expand=True, regex=False, n=_MOST_RATERS)
    return parts.apply(lambda own: own.str.strip(" '\"")).replace("", None)


def _between_raters(cells: pd.Series) -> str:
    """A list of codes never repeats one. Raters often do, and more often than by chance."""
    for separator in ";#|,":
        if cells.str.contains(separator, regex=False).mean() > 0.5 and cells.nunique() > 1:
            labels = _parted(cells, separator).stack().dropna()
            row, label = pd.factorize(labels.index.get_level_values(0))[0], labels.to_numpy()
            repeated = pd.Series(together(row, label)).duplicated().sum() > len(cells) / 2
            if repeated and labels.nunique() <= _MOST_LABELS and agreement(row, label) > CHANCE / 3:
                return separator
    return ""
