"""A grid as named columns of text, below its header and without its empty rows."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.readers.grids import Grid

ROW_NUMBERS = "column 1"  # the name of a first column with no header, as R and pandas write it
_HEAD_ROWS, _ROWS_SHOWN = 60, 7
_SURVEY_FACTS = 5
_BAD_SHARE = 0.1  # more bad rows than this are a fault of the whole sheet
Head = dict[int, list[str]]


@dataclass(frozen=True, eq=False)
class Sheet:
    file: str  # the file's name
    name: str = ""  # the sheet's name, in a workbook with several
    folder: str = ""
    role: str = "coding"  # one of the mapping's, or "batch" for our own workbook, or "aside" for a guess to skip it
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by row number, as a spreadsheet shows it
    header: tuple[int, ...] = ()  # the rows that name the columns
    saved: pd.DataFrame = field(default_factory=pd.DataFrame)  # the same columns from the very top, for showing
    skipped: tuple[str, ...] = ()
    bad_rows: int = 0  # how many of those held something
    unsaved: tuple[str, ...] = ()  # the columns with formulas that were saved without their values

    def __str__(self) -> str:
        return "/".join(filter(None, (self.folder, self.file))) + (self.name and f', sheet "{self.name}"')

    @property
    def path(self) -> str:
        return "/".join(filter(None, (self.folder, self.file, self.name)))

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {fold(header): header for header in self.rows}

    def has(self, column: str) -> bool:
        return fold(column) in self._headers

    def __getitem__(self, column: str) -> pd.Series:
        """A column, whatever the case and spacing of its header. One that the sheet lacks is blank."""
        return self.rows[self._headers[fold(column)]] if self.has(column) else pd.Series("", self.rows.index, "str")

    def refuse(self, bad: pd.Series, problem: str, cells: pd.Series | None = None) -> None:
        if bad.any():
            value = "" if cells is None else f'"{cells[bad.idxmax()][:60]}" '
            raise CodecurveError(f"{self}, row {bad.idxmax()}: {value}{problem}")

    def without(self, bad: pd.Series, why: str, advice: str = "") -> "Sheet":
        """Skip some rows, and list them. If there is `advice`, many such rows are refused with it."""
        if not bad.any():
            return self
        numbers = listed(self.rows.index[bad].astype("str").tolist(), 20)
        skipped = f"{count(bad.sum(), 'row')} {why} (row {numbers})"
        if advice and (bad.mean() >= 0.5 or bad.sum() > max(1, _BAD_SHARE * len(bad))):
            raise CodecurveError(f"{self} has {skipped}. {advice}")
        lost = self.bad_rows + (int(bad.sum()) if advice else 0)
        return replace(self, rows=self.rows[~bad], skipped=(*self.skipped, skipped), bad_rows=lost)

    def with_same(self, same: dict[str, str]) -> "Sheet":
        """Give each of these columns the name of the one that it stands for. If both are here, they become one."""
        sheet = self
        for old, new in same.items():
            if sheet.has(old) and fold(old) != fold(new):
                own = sheet._headers[fold(old)]
                cells = sheet[new].mask(sheet[new] == "", sheet[old])
                rows = sheet.rows.drop(columns=sheet._headers.get(fold(new), [])).assign(**{own: cells})
                sheet = replace(sheet, rows=rows.rename(columns={own: new}))
        return sheet


def below_header(sheet: Sheet, grid: Grid, about: dict[str, str], has_header: bool | None) -> Sheet:
    """`about` is what the mapping says of the sheet."""
    cells = grid.cells.T.reset_index(drop=True) if about.get("transpose") else grid.cells
    cells = cells.set_axis(range(1, len(cells) + 1)).set_axis(range(cells.shape[1]), axis=1)
    filled = (cells != "").any(axis=1)
    if not filled.all():
        cells = cells[filled]
    if cells.empty:
        return sheet
    head = dict(zip(cells.index[:_HEAD_ROWS], cells.head(_HEAD_ROWS).to_numpy().tolist(), strict=True))
    header, first = ((0,), 1) if grid.names else _find_header(head, has_header)
    if about.get("transpose") and not grid.names:
        header, first = _coders_and_ratings(cells) or (header, first)
    if about.get("header") and not grid.names:
        header = tuple(int(row) for row in re.findall(r"\d{1,9}", about["header"]) if int(row) in head)
        first = max(header, default=0) + 1
    names = list(grid.names) or _names([head[row] for row in header] or [[""] * cells.shape[1]])
    if about.get("transpose") and lexicon.role_of(names[0]) in ("coder", ""):  # that corner named the rows
        names = ["id", *names[1:]]
    above = sum(row < first and row not in header for row in head)
    skipped = (f"{count(above, 'row')} above the table",) if above else ()
    sheet = replace(sheet, rows=cells.loc[first:], header=header, skipped=skipped)
    if header and header[-1] in head:
        if header[-1] <= len(grid.widths) and not about.get("transpose"):
            wide = (sheet.rows.iloc[:, grid.widths[header[-1] - 1] :] != "").any(axis=1)
            advice = "Put quotation marks around a text that holds the separator, or save it from a spreadsheet."
            sheet = sheet.without(wide, "with more cells than the header", advice)
        again = np.logical_and.reduce([sheet.rows[i] == cell for i, cell in enumerate(head[header[-1]])])
        sheet = sheet.without(pd.Series(again, sheet.rows.index), "repeating the header")
    if len(sheet.rows) and _is_total(sheet.rows.iloc[-1].tolist()):
        sheet = sheet.without(sheet.rows.index.to_series() == sheet.rows.index[-1], "of totals")
    used = [i for i, name in enumerate(names) if name or (sheet.rows[i] != "").any()]
    headers = _told_apart([tidy(names[i]) or f"column {place}" for place, i in enumerate(used, 1)])
    rows, saved = (part[used].set_axis(headers, axis=1) for part in (sheet.rows, cells.loc[: first + _ROWS_SHOWN]))
    unsaved = tuple(name for i, name in zip(used, headers, strict=True) if i in grid.unsaved)
    return replace(sheet, rows=rows, saved=saved.head(2 * _ROWS_SHOWN), unsaved=unsaved)


def _find_header(head: Head, has_header: bool | None) -> tuple[tuple[int, ...], int]:
    """The rows of the header, below any title, and the first row of the table."""
    numbers = list(head)
    filled = {row: sum(map(bool, cells)) for row, cells in head.items()}
    known = {row: lexicon.known_headers(cells) for row, cells in head.items()}
    for labels, row in pairwise(numbers[:4]):
        if head[row][0].startswith('{"ImportId"'):  # Qualtrics has three rows, and the words are in the second
            return (labels,), row + 1
    full = [row for row in numbers if filled[row] > 0.6 * max(filled.values()) or known[row] > 1]
    # A title may have several cells too. It is shorter than the header, which has known words or stands apart.
    while len(full) > 1 and not head[full[0]][-1] and filled[full[0]] < filled[full[1]]:
        if full[1] == full[0] + 1 and known[full[1]] <= known[full[0]]:
            break
        full = full[1:]
    if len(full) > 1 and full[1] > full[0] + 1 and known[full[1]] > known[full[0]]:
        full = full[1:]
    at = max(full[:4], key=lambda row: known[row] if row == full[0] or known[row] > 1 else 0)
    earlier = numbers[: numbers.index(at)]
    later = numbers[numbers.index(at) + 1 :]
    recurs = all(any(cell == head[row][i] for row in later) for i, cell in enumerate(head[at]) if cell)
    if not has_header and all(map(_is_rating, head[at])):
        return (), next(row for row in numbers if all(map(_is_rating, head[row])))
    if has_header is False or not (has_header or known[at] or not recurs):
        return (), at
    # Two rows of headers: each coder's name stands once, above their own run of codes.
    if earlier and filled[earlier[-1]] > 1 and _repeated(head[at]):
        return (earlier[-1], at), at + 1
    twice = _repeated(head[later[0]]) if later else set()
    if twice and not any(map(_is_rating, twice)):
        pairs = list(zip(head[at], head[later[0]], strict=True))
        if pairs[0][1] in ("", pairs[0][0]) and any(below and not top for top, below in pairs):
            return (at, later[0]), later[0] + 1
    return (at,), at + 1


def _coders_and_ratings(cells: pd.DataFrame) -> tuple[tuple[int, ...], int] | None:
    """A survey starts with facts about each coder, and one names them. Ratings recur from sentence to sentence."""
    rows = {
        number: [cell for cell in row if cell not in ("", *lexicon.NOT_READ)] for number, _, *row in cells.itertuples()
    }
    uses = Counter(cell for row in rows.values() for cell in set(row))
    first = next((number for number, row in rows.items() if row and all(uses[cell] > 2 for cell in row)), 0)
    names = [number for number, row in rows.items() if number < first and len(set(row)) == cells.shape[1] - 1]
    names = [number for number in names if not any(cell[0].isdigit() for cell in rows[number])] or names
    names.sort(key=lambda number: not lexicon.names_a_coder(cells.at[number, 0]))
    return ((names[0],), first) if names and first > _SURVEY_FACTS else None


def _repeated(names: list[str]) -> set[str]:
    return {name for name, times in Counter(map(fold, filter(None, names))).items() if times > 1}


def _names(header: list[list[str]]) -> list[str]:
    """The lowest row's names. One that is blank, or that repeats, takes what stands above it."""
    *upper, names = header
    for row in reversed(upper):
        twice = _repeated(names)
        spread = pd.Series(row).replace("", None).ffill().fillna("")
        names = [
            f"{wide} {name}" if fold(name) in twice else name or top
            for top, wide, name in zip(row, spread, names, strict=True)
        ]
    return names


def _told_apart(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        options = (f"{name} {number}" if number > 1 else name for number in range(1, len(names) + 2))
        own = next(option for option in options if fold(option) not in taken)
        taken[fold(own)] = own
    return list(taken.values())


def _is_rating(cell: str) -> bool:
    return not cell or lexicon.is_number(cell) or cell.upper() in map(str.upper, lexicon.NOT_READ)


def _is_total(row: list[str]) -> bool:
    first, *rest = filter(None, row)
    return fold(first).rstrip(":") in ("total", "totals", "sum") and all(map(lexicon.is_number, rest))
