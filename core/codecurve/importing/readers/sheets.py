"""Any spreadsheet as named columns of text, below its header and without its empty rows."""

import csv
import datetime
import io
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from codecurve.cells import fold, tidy, unguard
from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.readers.files import File
from codecurve.study.terms import join_codes
from codecurve.wording import count

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_HEAD_ROWS, _HEAD_CHARACTERS = 60, 120_000
_MOST_COLUMNS, _MOST_CELLS = 16_384, 50_000_000


@dataclass(frozen=True, eq=False)
class Sheet:
    file: str  # the file's name
    name: str  # the sheet's name, in a workbook with several
    rows: pd.DataFrame  # indexed by row number, as a spreadsheet shows it
    has_header: bool = True
    skipped: tuple[str, ...] = ()
    hidden: bool = False
    folder: str = ""  # the name of the one that its file is in

    def __str__(self) -> str:
        return f'{self.file}, sheet "{self.name}"' if self.name else self.file

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {fold(header): header for header in self.rows}

    def has(self, column: str) -> bool:
        return fold(column) in self._headers

    def __getitem__(self, column: str) -> pd.Series:
        """A column, whatever the case and spacing of its header. One that the sheet lacks is blank."""
        return self.rows[self._headers[fold(column)]] if self.has(column) else pd.Series("", self.rows.index, "str")


def is_table(file: File, encoding: str) -> bool:
    """Whether a .txt is a table, as Excel's "Unicode text" is, and not a document."""
    text = file.text(encoding)[:_HEAD_CHARACTERS]
    with file.read_as("text"):
        delimiter = _delimiter(text)
        rows = [row for row in _head(text, delimiter) if row]
    tabbed = delimiter == "\t" and len(rows) > 2 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 2
    return tabbed or any(_known_headers(row) > 1 for row in rows[:5])


def from_text(file: File, encoding: str, header: bool | None) -> list[Sheet]:
    text = file.text(encoding).rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    with file.read_as("a table"):
        delimiter = _delimiter(text[:_HEAD_CHARACTERS])
        head = _head(text[:_HEAD_CHARACTERS], delimiter)
        width = max(map(len, head), default=1)
        _check_width(file, width)
        try:
            grid = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=delimiter,
                names=range(width),
                index_col=False,
                dtype=pd.ArrowDtype(pa.large_string()),  # as "str" is stored, but parsed three times as fast
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            raise _malformed(file, str(error)) from error
    grid = pd.DataFrame({i: unguard(grid.pop(i).astype("str").fillna("").str.strip()) for i in range(width)})
    sheets = _below_header(file, "", grid, header, widths=[len(row) for row in head])
    last_line = text[text.rfind("\n") + 1 :]
    if sheets and last_line.strip() and '"' not in last_line and len(grid) > 1:
        needed = len(head[sheets[0].rows.index[0] - 1]) if sheets[0].rows.index[0] <= len(head) else width
        if last_line.count(delimiter) + 1 < needed:
            raise CodecurveError(f"{file.name} is cut off: its last row, {len(grid)}, stops early. Save it again.")
    return sheets


def from_workbook(file: File, header: bool | None) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if file.suffix != ".xls":
        file.archive()
    grids = {}
    with file.read_as("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for about in book.sheets_metadata:
            page = book.get_sheet_by_name(about.name, load_merged_cells=file.suffix != ".ods")
            if about.typ == SheetTypeEnum.WorkSheet and page.height:
                if page.total_height * page.total_width > _MOST_CELLS:
                    raise CodecurveError(
                        f'{file.name}, sheet "{about.name}" spans more than {_MOST_CELLS:,} cells. '
                        "Clear any stray cell far from the table, or save it as CSV."
                    )
                cells = page.to_python(skip_empty_area=False, preserve_errors=True)
                grid = pd.DataFrame({i: _texts(column) for i, column in enumerate(zip(*cells, strict=True))})
                for (top, left), (bottom, _) in [] if file.suffix == ".ods" else page.merged_cell_ranges or []:
                    if bottom > top and top < len(grid) and left < grid.shape[1]:
                        grid.iloc[top : bottom + 1, left] = grid.iat[top, left]
                grids[about.name] = grid
    named = len(grids) > 1
    hidden = {about.name for about in book.sheets_metadata if about.visible != SheetVisibleEnum.Visible}
    return [
        replace(sheet, hidden=name in hidden and not hidden.issuperset(grids))
        for name, grid in grids.items()
        for sheet in _below_header(file, name * named, grid, header)
    ]


def from_parquet(file: File) -> list[Sheet]:
    import pyarrow.parquet as pq

    def texts(column: Any) -> pd.Series:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type) or pa.types.is_integer(column.type):
            column.validate(full=True)
            return column.cast(pa.large_string()).fill_null("").to_pandas().str.strip()
        return _texts(column.to_pylist())

    with file.read_as("Parquet"):
        source = pq.ParquetFile(io.BytesIO(file.data))
        file.check_unpacked(sum(source.metadata.row_group(i).total_byte_size for i in range(source.num_row_groups)))
        stored = source.read()
        columns = {name: texts(stored[name]) for name in stored.column_names if not name.startswith("__index_level")}
    return _named(file, columns)


def from_records(file: File, records: list[dict[str, Any]]) -> list[Sheet]:
    keys = dict.fromkeys(key for record in records for key in record)
    _check_width(file, len(keys))
    return _named(file, {key: _texts(record.get(key) for record in records) for key in keys})


def cell_text(value: Any) -> str:
    """A typed cell as the text that a CSV would hold."""
    match value:
        case str():
            return value.strip().replace("\r\n", "\n")
        case None:
            return ""
        case float() if value != value:
            return ""
        # Past 2**53 a decimal has lost its last digits, and must not pass for an id.
        case float() if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case list():
            return join_codes(map(cell_text, value)) if value else ""
        case dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(getattr(value, "value", value))  # a spreadsheet's error has its text there


def _texts(values: Iterable[Any]) -> pd.Series:
    return pd.Series([cell_text(value) for value in values], dtype="str")


def _head(text: str, delimiter: str) -> list[list[str]]:
    return list(
        islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), _HEAD_ROWS)
    )


def _delimiter(text: str) -> str:
    """The one that gives most rows the same width. Sniffing fails on a title, or on lists of codes in a cell."""
    if words.plain(text.lstrip().partition("\n")[0]) in words.HEADERS["text"]:
        return "\x1f"  # a single column, whose commas separate nothing

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in _head(text, delimiter) if len(row) > 1]
        width, agreeing = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))
        return any(_known_headers(row) > 1 for row in rows), agreeing, width

    return max(_DELIMITERS, key=fit)


def _malformed(file: File, cause: str) -> CodecurveError:
    if found := re.search(r"in line (\d+), saw", cause):
        return _too_wide(file, int(found[1]))
    if found := re.search(r"EOF inside string starting at row (\d+)", cause):
        return CodecurveError(
            f"{file.name} is cut off, or a quotation mark in row {int(found[1]) + 1} is never closed. Save it again."
        )
    return CodecurveError(f"{file.name} cannot be read as a table ({cause.strip()}). Save it as CSV or .xlsx.")


def _too_wide(file: File, row: int) -> CodecurveError:
    return CodecurveError(
        f"{file.name}, row {row} has more cells than the header. Put quotation marks around a text that holds the "
        "separator, or save the file from a spreadsheet."
    )


def _check_width(file: File, columns: int) -> None:
    if columns > _MOST_COLUMNS:
        raise CodecurveError(f"{file.name} has {columns:,} columns, over the limit of {_MOST_COLUMNS:,}.")


def _known_headers(row: Iterable[str]) -> int:
    return len({words.plain(cell) for cell in row if len(cell) < 40} & words.KNOWN_HEADERS)


def _is_rating(cell: str) -> bool:
    return not cell or words.is_number(cell) or cell.upper() in map(str.upper, words.NOT_READ)


def _find_header(head: list[list[str]]) -> tuple[int, bool]:
    """The first row of the table, below any title, and whether it is a header."""
    filled = [sum(map(bool, row)) for row in head]
    full = [i for i, cells in enumerate(filled) if cells > 0.6 * max(filled) or _known_headers(head[i]) > 1]
    first = max(full[:4], key=lambda i: _known_headers(head[i]) * (i == full[0] or _known_headers(head[i]) > 1))
    if all(map(_is_rating, head[first])):
        return next(i for i, row in enumerate(head) if filled[i] and all(map(_is_rating, row))), False
    recurs = all(any(cell == row[i] for row in head[first + 1 :]) for i, cell in enumerate(head[first]) if cell)
    return first, bool(_known_headers(head[first])) or not recurs


def _header_names(head: list[list[str]], at: int) -> list[str]:
    names = head[at]
    given = [fold(name) for name in names if name]
    if len(set(given)) == len(given) or not at or sum(map(bool, head[at - 1])) < 2:
        return names
    # Two rows of headers: each coder's name stands once, above their own run of codes.
    above = pd.Series(head[at - 1]).replace("", None).ffill().fillna("")
    return [f"{top} {name}" if given.count(fold(name)) > 1 else name for top, name in zip(above, names, strict=True)]


def _below_header(
    file: File, name: str, grid: pd.DataFrame, header: bool | None, widths: list[int] | None = None
) -> list[Sheet]:
    grid = grid.set_axis(grid.index + 1)
    if not (filled := (grid != "").any(axis=1)).all():
        grid = grid[filled]
    if grid.empty:
        return []
    head = grid.head(_HEAD_ROWS).to_numpy().tolist()
    at, found = _find_header(head)
    has_header = found if header is None else header
    names = _header_names(head, at) if has_header else [""] * grid.shape[1]
    rows = grid.iloc[at + has_header :]
    skipped = [f"{count(at, 'row')} above the table"] if at and (names is head[at] or not has_header) else []
    if has_header:
        width = widths[grid.index[at] - 1] if widths and grid.index[at] <= len(widths) else grid.shape[1]
        if len(wide := rows.index[(rows.iloc[:, width:] != "").any(axis=1)]):
            raise _too_wide(file, wide[0])
        again = np.logical_and.reduce([rows[i] == cell for i, cell in zip(rows, head[at], strict=True)])
        if again.any():
            rows = rows[~again]
            skipped.append(f"{count(again.sum(), 'row')} repeating the header")
    if len(rows) and _is_total(rows.iloc[-1].tolist()):
        skipped.append(f"the totals in row {rows.index[-1]}")
        rows = rows.iloc[:-1]
    used = [i for i, cell in enumerate(names) if cell or (rows[i] != "").any()]
    headers = [tidy(names[i]) or f"column {place}" for place, i in enumerate(used, 1)]
    return _sheet(Sheet(file.name, name, rows[used].set_axis(headers, axis=1), has_header, tuple(skipped)))


def _is_total(row: list[str]) -> bool:
    first, *rest = filter(None, row)
    return fold(first).rstrip(":") in ("total", "totals", "sum") and all(map(words.is_number, rest))


def _named(file: File, columns: dict[str, pd.Series]) -> list[Sheet]:
    rows = pd.DataFrame(columns).rename(columns=lambda name: tidy(name) or "column")
    return _sheet(Sheet(file.name, "", rows.set_axis(rows.index + 1)[(rows != "").any(axis=1).to_numpy()]))


def _sheet(sheet: Sheet) -> list[Sheet]:
    headers = pd.Index([fold(header) for header in sheet.rows], dtype="str")
    if len(sheet.rows) and len(twice := sheet.rows.columns[headers.duplicated()]):
        raise CodecurveError(f'{sheet} has two columns named "{twice[0]}". Rename or remove one.')
    return [] if sheet.rows.empty else [sheet]
