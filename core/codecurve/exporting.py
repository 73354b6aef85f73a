"""Tables for users to take away: any result as CSV, a study as the long format, and workbooks."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from codecurve.cells import LONG_COLUMNS, NONE_COLUMN, REFERENCE_SHEET, guard, header_for
from codecurve.errors import CodecurveError
from codecurve.study.editing import in_force
from codecurve.study.model import ADJUDICATED, ANY, DEFAULT_VARIABLE, MACHINE, Study

EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
_WIDE_COLUMNS = ("text", "definition")


def csv_bytes(frame: pd.DataFrame, bom: bool = True) -> bytes:
    """A table as CSV, without its index. The byte-order mark is what makes Excel read it as UTF-8."""
    return b"".join(csv_pieces([frame], bom))


def csv_pieces(frames: Iterable[pd.DataFrame], bom: bool = True) -> Iterator[bytes]:
    """One CSV from tables with the same columns, a piece at a time."""
    for number, frame in enumerate(frames):
        safe = pd.DataFrame({i: _guarded(frame.iloc[:, i]) for i in range(frame.shape[1])})
        safe.columns = pd.Index(_guarded(pd.Series(list(frame.columns), dtype=object)))
        # With CRLF as the line end, a cell that holds either character is quoted.
        text = safe.to_csv(index=False, header=number == 0, lineterminator="\r\n")
        yield text.encode("utf-8-sig" if bom and number == 0 else "utf-8")


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx with a sheet per table. Text is stored as text, so it is never run, rounded or made a date."""
    target = io.BytesIO()
    with _workbook(target) as book:
        for name, frame in sheets.items():
            _write_sheet(book, name, frame)
    return target.getvalue()


def long_table(study: Study) -> pd.DataFrame:
    """Every reading, standing decision and uncoded sentence. Optional columns appear only when they are used."""
    decisions = study.decisions.drop_duplicates(["sentence", "variable", "round", "decides", "time"], keep="last")
    decisions = decisions.drop(columns="retracts").rename(columns={"time": "decided_at"}).assign(coder=ADJUDICATED)
    uncoded = np.ones(len(study.sentences), bool)
    uncoded[study.readings["sentence"]] = uncoded[decisions["sentence"]] = False
    rows = pd.concat([study.readings, decisions, pd.DataFrame({"sentence": np.flatnonzero(uncoded)})])
    rows = rows.sort_values("sentence", kind="stable", ignore_index=True).fillna("")

    numbers = rows["sentence"].to_numpy()
    rows = rows.assign(**_sentence_columns(study, numbers))
    machines = study.coders_of_kind(MACHINE)
    rows["coder_kind"] = rows["coder"].map(study.coders.set_index("coder")["kind"]).fillna("") if machines else ""
    if (study.codebook["variable"] == DEFAULT_VARIABLE).all():
        rows["variable"] = ""
    used = [column for i, column in enumerate(LONG_COLUMNS) if i < 6 or (rows[column] != "").any()]
    attributes = {
        header_for("attribute", str(name)): values.array.take(numbers) for name, values in study.attributes.items()
    }
    return pd.concat([rows[used], pd.DataFrame(attributes)], axis=1)


def study_workbook(study: Study) -> bytes:
    return workbook_bytes({"readings": long_table(study), "codebook": study.codebook})


def batch_workbook(study: Study, sentences: ArrayLike, coder: str, round: str) -> bytes:
    """A workbook for one coder to fill in, which imports again with no mapping.

    A row with no mark is unread. A mark under `none` says that it was read and that no code applies.
    """
    codebook = study.codebook[in_force(study.codebook, round)]
    columns = _sentence_columns(study, np.asarray(sentences, np.int64))
    marks = [*(header_for("code", code) for code in codebook["code"]), NONE_COLUMN]
    sheet = pd.DataFrame({**columns, "round": round, "coder": coder, **dict.fromkeys(marks, ""), "random": "yes"})
    sheet = sheet[["document", "sentence", "round", "coder", "text", *marks, "random"]]
    hints = [
        "Type x if this code applies." if kind == ANY else f"Type x under exactly one code of {variable}."
        for variable, kind in zip(codebook["variable"], codebook["kind"], strict=True)
    ]
    hints.append("Type x if you read the sentence and no code applies. A row with no x counts as not read.")
    target = io.BytesIO()
    with _workbook(target) as book:
        page = _write_sheet(book, "coding", sheet)
        first = sheet.columns.get_loc("text") + 1
        page.freeze_panes(1, first)
        for column, hint in enumerate(hints, first):
            rule = {"validate": "list", "source": ["x"], "input_message": hint[:255], "show_error": False}
            page.data_validation(1, column, max(len(sheet), 1), column, rule)
        _write_sheet(book, REFERENCE_SHEET, codebook)
    return target.getvalue()


def _sentence_columns(study: Study, numbers: ArrayLike) -> dict[str, Any]:
    rows = study.sentences.take(np.asarray(numbers)).reset_index(drop=True)
    random = rows["random"].map({True: "yes", False: ""})
    return {"document": rows["document"], "sentence": rows["name"], "text": rows["text"], "random": random}


def _guarded(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return guard(column)
    if column.dtype != object and not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    cells = column.astype(object)
    is_text = np.array([isinstance(cell, str) for cell in cells], bool)
    cells.iloc[is_text] = guard(cells[is_text].astype("str")).to_numpy(object)
    return cells


@contextmanager
def _workbook(target: io.BytesIO) -> Iterator[Any]:
    import xlsxwriter

    with xlsxwriter.Workbook(target, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        yield book


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> Any:
    if len(frame) > EXCEL_ROWS:
        raise CodecurveError(f"{len(frame):,} rows do not fit in Excel's {EXCEL_ROWS:,}. Export a CSV instead.")
    page = book.add_worksheet(name)
    bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
    page.freeze_panes(1, 0)
    for column, (header, cells) in enumerate(frame.items()):
        wide = header in _WIDE_COLUMNS
        page.set_column(column, column, 70 if wide else max(10, len(str(header)) + 2), wrapped if wide else None)
        page.write_string(0, column, str(header), bold)
        for row, cell in enumerate(cells.astype(object).where(cells.notna(), "").tolist(), 1):
            if not isinstance(cell, str):
                page.write(row, column, cell)
            elif len(cell) > EXCEL_CHARACTERS:
                raise CodecurveError(f'Row {row + 1} has a "{header}" too long for Excel. Export a CSV instead.')
            elif cell:
                page.write_string(row, column, cell)
    return page
