"""Any spreadsheet as grids of text, just as it was saved."""

import csv
import datetime
import io
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import unguard
from codecurve.importing import lexicon
from codecurve.importing.readers.files import File
from codecurve.study.terms import join_codes

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = ",;\t|"
_HEAD_ROWS, _HEAD_CHARACTERS = 60, 120_000
_MOST_COLUMNS, _MOST_CELLS = 16_384, 50_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    cells: pd.DataFrame  # by position, from 0
    name: str = ""  # the sheet's name, in a workbook with several
    hidden: bool = False
    widths: tuple[int, ...] = ()  # how many cells the first lines of a CSV have
    unsaved: frozenset[int] = frozenset()  # the columns with formulas that were saved without their values
    names: tuple[str, ...] = ()  # the columns' own, in a format that has no header row


def is_table(file: File, encoding: str) -> bool:
    """Whether a .txt is a table, as Excel's "Unicode text" is, and not a document."""
    text = file.text(encoding)[:_HEAD_CHARACTERS]
    with file.read_as("text"):
        delimiter = _delimiter(text)
        rows = [row for row in _head(text, delimiter) if row]
    tabbed = delimiter == "\t" and len(rows) > 2 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 2
    return tabbed or any(lexicon.known_headers(row) > 1 for row in rows[:5])


def from_text(file: File, encoding: str) -> list[Grid]:
    text = file.text(encoding).rstrip("\x1a")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")

    def parse(width: int, quoting: int = csv.QUOTE_MINIMAL) -> pd.DataFrame:
        _check_width(file, width)
        strings = pd.ArrowDtype(pa.large_string())  # as "str" is stored, but parsed three times as fast
        options = {"index_col": False, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
        return pd.read_csv(
            io.BytesIO(text.encode()), sep=delimiter, names=range(width), dtype=strings, quoting=quoting, **options
        )

    with file.read_as("a table"):
        delimiter = _delimiter(text[:_HEAD_CHARACTERS])
        widths = tuple(map(len, _head(text[:_HEAD_CHARACTERS], delimiter)))
        try:
            grid = parse(max(widths, default=1), _quoting(text, delimiter))
        except pd.errors.ParserError as error:
            if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                raise CodecurveError(
                    f"{file.name} is cut off, or a quotation mark in row {int(found[1]) + 1} is never closed. "
                    "Save it again."
                ) from error
            grid = parse(max(map(len, _head(text, delimiter, None))))
    grid = pd.DataFrame({i: unguard(grid.pop(i).astype("str").fillna("").str.strip()) for i in list(grid)})
    last_line = text[text.rfind("\n") + 1 :]
    usual = Counter(widths[:-1] or widths).most_common(1)[0][0]
    if last_line.strip() and '"' not in last_line and last_line.count(delimiter) + 1 < usual:
        raise CodecurveError(f"{file.name} is cut off: its last row, {len(grid)}, stops early. Save it again.")
    return [Grid(grid, widths=widths)]


def from_workbook(file: File) -> list[Grid]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    archive = file.suffix != ".xls" and file.archive()
    grids = []
    with file.read_as("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        for number, about in enumerate(book.sheets_metadata, 1):
            page = book.get_sheet_by_name(about.name, load_merged_cells=file.suffix != ".ods")
            if about.typ != SheetTypeEnum.WorkSheet or not page.height:
                continue
            if page.total_height * page.total_width > _MOST_CELLS:
                raise CodecurveError(
                    f'{file.name}, sheet "{about.name}" spans more than {_MOST_CELLS:,} cells. '
                    "Clear any stray cell far from the table, or save it as CSV."
                )
            cells = page.to_python(skip_empty_area=False, preserve_errors=True)
            grid = pd.DataFrame({i: _texts(column) for i, column in enumerate(zip(*cells, strict=True))})
            if file.suffix != ".ods":
                for (top, left), (bottom, _) in page.merged_cell_ranges or []:
                    if bottom > top and top < len(grid) and left < grid.shape[1]:
                        grid.iloc[top : bottom + 1, left] = grid.iat[top, left]
            part = f"xl/worksheets/sheet{number}.xml"  # as the programs that calculate nothing number them
            unsaved = _unsaved(archive.read(part)) if archive and part in archive.namelist() else frozenset()
            grids.append(Grid(grid, about.name, about.visible != SheetVisibleEnum.Visible, unsaved=unsaved))
    return [replace(grids[0], name="", hidden=False)] if len(grids) == 1 else grids


def _unsaved(xml: bytes) -> frozenset[int]:
    if b"</f>" not in xml:  # far quicker than the search
        return frozenset()
    formulas = re.findall(rb'<c r="([A-Z]+)\d+"(?: s="\d+")?><f[^<]*</f>(?:<v></v>|<v ?/>)?</c>', xml)
    return frozenset(reduce(lambda place, letter: 26 * place + letter - 64, name, 0) - 1 for name in set(formulas))


def from_parquet(file: File) -> list[Grid]:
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
    return _named(columns)


def from_records(file: File, records: list[dict[str, Any]]) -> list[Grid]:
    if len(records) == 1 and records[0] and all(isinstance(value, dict) for value in records[0].values()):
        by_id = records[0]
        if all(key.isdigit() for own in by_id.values() for key in own):  # a column each, as pandas writes them
            by_id = pd.DataFrame(by_id, dtype=object).to_dict("index")
        records = [{"id": key, **own} for key, own in by_id.items()]
    records = [row for record in records for row in _by_coder(record)]
    keys = dict.fromkeys(key for record in records for key in record)
    _check_width(file, len(keys))
    return _named({key: _texts(record.get(key) for record in records) for key in keys})


def _by_coder(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for each of the readings that are listed inside a record, if any are."""
    for key, items in record.items():
        are_records = items and isinstance(items, list) and all(isinstance(item, dict) for item in items)
        if are_records and "coder" in map(lexicon.role_of, items[0]):
            rest = {name: value for name, value in record.items() if name != key}
            return [item | rest for item in items]
    return [record]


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


def _head(text: str, delimiter: str, most: int | None = _HEAD_ROWS) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), most))


def _delimiter(text: str) -> str:
    """The one that gives most rows the same width. Sniffing fails on a title, or on lists of codes in a cell."""
    header = text.lstrip().partition("\n")[0].strip(_DELIMITERS + "\r ")
    if lexicon.plain(header) in lexicon.HEADERS["text"] and not set(header) & set(_DELIMITERS):
        return "\x1f"  # a single column, whose commas separate nothing

    def fit(delimiter: str) -> tuple[bool, int, int]:
        rows = [row for row in _head(text, delimiter) if len(row) > 1]
        width, agreeing = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))
        return any(lexicon.known_headers(row) > 1 for row in rows), agreeing, width

    return max(_DELIMITERS, key=fit)


def _quoting(text: str, delimiter: str) -> int:
    """Tab-separated files are often written with no quoting. A text's own quotation mark would then swallow rows."""
    if delimiter != "\t" or '"' not in text:
        return csv.QUOTE_MINIMAL
    lines = [line for line in text.split("\n") if line]
    is_open = any(re.search(r'(^|\t)"(?!([^"]|"")*"(\t|$))', line) for line in lines if '"' in line)
    return csv.QUOTE_NONE if is_open and len({line.count("\t") for line in lines}) == 1 else csv.QUOTE_MINIMAL


def _check_width(file: File, columns: int) -> None:
    if columns > _MOST_COLUMNS:
        raise CodecurveError(f"{file.name} has {columns:,} columns, over the limit of {_MOST_COLUMNS:,}.")


def _named(columns: dict[str, pd.Series]) -> list[Grid]:
    return [Grid(pd.DataFrame(dict(enumerate(columns.values()))), names=tuple(columns))]
