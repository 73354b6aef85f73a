"""Tables for users to take away: any result as CSV, a study as the long format, and workbooks."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import LONG_COLUMNS, each, guard, header_for
from codecurve.study import portable
from codecurve.study.batches import batches
from codecurve.study.counted import dated_decisions
from codecurve.study.labels import hand_labels
from codecurve.study.terms import (
    ADJUDICATED,
    ANY,
    DEFAULT_VARIABLE,
    HUMAN,
    MACHINE,
    ORDERED,
    WEIGHTED,
    cells_of,
    in_force,
    join_codes,
    split_codes,
)
from codecurve.study.view import Study

EXCEL_ROWS, EXCEL_CHARACTERS = 1_048_575, 32_767
_WIDTHS = {"text": 70, "definition": 70, "examples": 45, "exclusions": 45}


def csv_bytes(frame: pd.DataFrame, bom: bool = True) -> bytes:
    """A table as CSV, without its index. The byte-order mark is what makes Excel read it as UTF-8."""
    return b"".join(csv_pieces([frame], bom))


def csv_pieces(frames: Iterable[pd.DataFrame], bom: bool = True, separator: str = ",") -> Iterator[bytes]:
    """One CSV from tables with the same columns, a piece at a time."""
    for number, frame in enumerate(frames):
        safe = pd.DataFrame({i: _guarded(frame.iloc[:, i]) for i in range(frame.shape[1])})
        safe.columns = pd.Index(_guarded(pd.Series(list(frame.columns), dtype=object)))
        # With CRLF as the line end, a cell that holds either character is quoted.
        text = safe.to_csv(sep=separator, index=False, header=number == 0, lineterminator="\r\n")
        yield text.encode("utf-8-sig" if bom and number == 0 else "utf-8")


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx with a sheet per table. Text is stored as text, so it is never run, rounded or made a date."""
    target = io.BytesIO()
    with new_workbook(target) as book:
        for name, frame in sheets.items():
            write_sheet(book, name, frame)
    return target.getvalue()


def table_workbook(pieces: Iterable[pd.DataFrame]) -> bytes:
    """An .xlsx of one table. It stops at the first piece that Excel has no room for."""
    gathered, rows = [], 0
    for piece in pieces:
        gathered.append(piece)
        rows += len(piece)
        _check_fits(rows)
    return workbook_bytes({"result": pd.concat(gathered)})


def long_table(study: Study) -> pd.DataFrame:
    """Every reading, standing decision and uncoded sentence. Optional columns appear only when they are used."""
    decisions = _decisions(study).rename(columns={"time": "decided_at"}).assign(coder=ADJUDICATED)
    uncoded = np.ones(len(study.sentences), bool)
    uncoded[study.readings["sentence"]] = uncoded[decisions["sentence"]] = False
    coded = pd.concat([study.readings.assign(decides=""), decisions]).drop(columns="since")
    rows = pd.concat([coded.assign(**_design(study, coded)), pd.DataFrame({"sentence": np.flatnonzero(uncoded)})])
    rows = rows.sort_values("sentence", kind="stable", ignore_index=True).fillna("")

    numbers = rows["sentence"].to_numpy()
    rows = rows.assign(**{name: cells.array.take(numbers) for name, cells in _of_sentences(study).items()})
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


def _decisions(study: Study) -> pd.DataFrame:
    """A file does not say what came first within a round. So it gets the round that a decision is known to be of,
    and lacks one that a later reading of the same round has unseated.
    """
    decisions = study.decisions
    dated = dated_decisions(study).rows
    if decisions.empty:
        return decisions
    round = pd.Series(np.array(dated.rounds, object)[dated.round], dated.stored["decision"].to_numpy())[decisions.index]
    coded = hand_labels(study, tuple(study.rounds), (*study.coders_of_kind(HUMAN), ADJUDICATED))
    row = pd.Index(coded.sentences).get_indexer(decisions["sentence"])
    in_last_round = round.to_numpy() == np.array(coded.rounds, object)[coded.round[row]]
    unseated = in_last_round & (coded.contradicted != MISSING).any(1)[row] & (decisions["time"] != "").to_numpy()
    for i in np.flatnonzero(unseated):
        variable, decides = decisions[["variable", "decides"]].iloc[i]
        own = study.codebook["code"] == decides if decides else study.codebook["variable"] == variable
        unseated[i] = (coded.contradicted[row[i], own] != MISSING).any()
    decisions = decisions.assign(round=decisions["round"].where(in_last_round, round.array))[~unseated]
    return decisions.drop_duplicates(["sentence", "variable", "round", "decides", "time"], keep="last")


def _design(study: Study, rows: pd.DataFrame) -> dict[str, Any]:
    """For readings and decisions, all that it takes to count them the same way without the codebook."""
    book = study.codebook

    def not_judged(key: str) -> str:
        variable, round, unread = key.split("\x1f", 2)
        missing = ~in_force(book, round) | book["code"].isin(split_codes(unread))
        return join_codes(book["code"][missing & (book["variable"] == variable)])

    variables = book.groupby("variable").agg(
        kind=("kind", "first"), within=("within", "first"), order=("code", join_codes)
    )
    keys = rows["variable"] + "\x1f" + rows["round"] + "\x1f" + rows["unread"]
    coder = rows["coder"].isin(study.coders["coder"][study.coders["left_out"]])
    round = rows["round"].isin(study.settings.left_out_rounds)
    described = {
        "variable_kind": variables["kind"].replace(ANY, ""),
        "variable_within": variables["within"],
        "variable_order": variables["order"].where(variables["kind"] == ORDERED, ""),
    }
    return {
        **{name: rows["variable"].map(cells).fillna("") for name, cells in described.items()},
        "not_judged": each(keys, not_judged).where(rows["decides"] == "", ""),
        "left_out_as": cells_of(np.column_stack([coder, round]), ["coder", "round"]).array,
    }


def _of_sentences(study: Study) -> pd.DataFrame:
    sentences = study.sentences
    random = study.sentences["random"].to_numpy().copy()
    for batch in batches(study):
        random[batch.sentences] |= batch.is_sample and batch.chosen != WEIGHTED  # the mark claims equal chances
    own = {"document": sentences["document"], "sentence": sentences["name"], "text": sentences["text"]}
    return portable.batch_cells(study).assign(**own, random=cells_of(random[:, None], ["yes"]))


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
def new_workbook(target: io.BytesIO) -> Iterator[Any]:
    import xlsxwriter

    with xlsxwriter.Workbook(target, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        yield book


def write_sheet(
    book: Any,
    name: str,
    frame: pd.DataFrame,
    widths: Mapping[str, int] = _WIDTHS,
    formats: Mapping[str, Any] | None = None,
) -> Any:
    """Text wraps in the columns that are given a width."""
    _check_fits(len(frame))
    page = book.add_worksheet(name)
    bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bg_color": "#EEF2F6"})
    page.freeze_panes(1, 0)
    for column, (header, cells) in enumerate(frame.items()):
        look = book.add_format({"text_wrap": header in widths, "valign": "top", **(formats or {}).get(str(header), {})})
        page.set_column(column, column, widths.get(str(header), max(10, len(str(header)) + 4)), look)
        page.write_string(0, column, str(header), bold)
        for row, cell in enumerate(cells.astype(object).where(cells.notna(), "").tolist(), 1):
            if not isinstance(cell, str):
                page.write(row, column, cell)
            elif len(cell) > EXCEL_CHARACTERS:
                raise CodecurveError(f'Row {row + 1} has a "{header}" too long for Excel. Export a CSV instead.')
            elif cell:
                page.write_string(row, column, cell)
    return page


def _check_fits(rows: int) -> None:
    if rows > EXCEL_ROWS:
        raise CodecurveError(f"The rows do not fit in Excel's {EXCEL_ROWS:,}. Export a CSV instead.")
