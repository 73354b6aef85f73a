"""A batch as a workbook for each coder, which can be coded with nothing else open and imports again as it is."""

import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import BATCH_COLUMN, GUIDE_SHEET, NONE_COLUMN, ONE_OF, REFERENCE_SHEET, header_for
from codecurve.conventions.wording import file_stem
from codecurve.outputs.exporting import new_workbook, write_sheet
from codecurve.study.batches import Batch
from codecurve.study.stages import lineage
from codecurve.study.terms import ANY, in_force, wording_of
from codecurve.study.view import Study

_LONGEST_HINT, _LONGEST_COMMENT, _LONGEST_NEIGHBOUR = 255, 8000, 2000
_WIDTHS = {"order": 7, "before": 34, "text": 58, "after": 34, "note": 30}
_CODEBOOK_WIDTHS = {"code": 22, "definition": 60, "examples": 45, "exclusions": 45}
_LINE_POINTS, _MOST_POINTS = 15, 409
_WIDE_LETTERS = "[\u2e80-\ud7af\uff00-\uff60]"


def workbooks(study: Study, batch: Batch) -> bytes:
    """A zip file with a workbook for each coder."""
    if batch.is_unassigned:
        raise CodecurveError(f"Batch {batch.number} was drawn outside codecurve or taken back, so it has no workbooks.")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for place, coder in enumerate(batch.dealt["coder"].unique(), 1):
            files.writestr(f"batch-{batch.number}-{place}-{file_stem(coder)}.xlsx", workbook(study, batch, coder))
    return archive.getvalue()


def workbook(study: Study, batch: Batch, coder: str) -> bytes:
    sentences = batch.dealt["sentence"][batch.dealt["coder"] == coder].to_numpy()
    codebook = _codebook(study, batch.round)
    asked = _asked(codebook)
    answers = list(asked) or ["codes"]
    if (codebook["kind"] == ANY).any():
        answers.append(NONE_COLUMN)
    rows = study.sentences.take(sentences).reset_index(drop=True)
    before, after = _neighbours(study, sentences)
    sheet = pd.DataFrame(
        {
            "order": np.arange(len(rows)) + 1,
            **before,
            "text": rows["text"],
            **after,
            **dict.fromkeys([*answers, "note"], ""),
            **{"document": rows["document"], "sentence": rows["name"], "round": batch.round, "coder": coder},
            BATCH_COLUMN: str(batch.number),
        }
    )
    target = io.BytesIO()
    with new_workbook(target) as book:
        # Cells are text, so that a category such as 007 or 1-2 is not turned into a number or a date.
        answer = {"num_format": "@", "align": "center", "border": 1, "border_color": "#D9D9D9"}
        formats: dict[str, Any] = dict.fromkeys(answers, answer) | {"note": {"num_format": "@"}}
        formats |= {name: {"font_color": "#707070"} for name in (*before, *after)}
        widths = {name: min(max(len(name) + 4, 9), 18) for name in answers} | _WIDTHS
        page = _write_fitted(book, "coding", sheet, widths, formats)
        page.freeze_panes(1, 0 if before or after else 2)
        page.autofilter(0, 0, len(sheet), sheet.shape[1] - 1)
        for header, codes in asked.items():
            _add_help(page, sheet.columns.get_loc(header), len(sheet), codes)
        if NONE_COLUMN in answers:
            hint = "Type x if you read the sentence and no code applies. A row with nothing in it counts as not read."
            column = sheet.columns.get_loc(NONE_COLUMN)
            page.data_validation(1, column, len(sheet), column, _x_rule(hint))
        _write_fitted(book, REFERENCE_SHEET, codebook, _CODEBOOK_WIDTHS)
        _write_fitted(book, GUIDE_SHEET, pd.DataFrame({"How to code": _guide(codebook)}), {"How to code": 110})
    return target.getvalue()


def _write_fitted(book: Any, name: str, frame: pd.DataFrame, widths: dict[str, int], formats: Any = None) -> Any:
    """With rows as high as their text, since LibreOffice does not fit them itself."""
    page = write_sheet(book, name, frame, widths, formats)
    lines = np.ones(len(frame))
    for column in widths.keys() & set(frame):
        cells = frame[column].astype("str")
        letters = cells.str.len() + cells.str.count(_WIDE_LETTERS)
        lines = np.maximum(lines, np.ceil(letters / (0.9 * widths[column])) + cells.str.count("\n"))
    for row, own in enumerate(lines, 1):
        page.set_row(row, min(own * _LINE_POINTS + 4, _MOST_POINTS))
    return page


def _codebook(study: Study, round: str) -> pd.DataFrame:
    """The codes in force, with each stage after its parent and the codes of a variable together."""
    book = study.codebook
    stage = [len(lineage(study.parents, code)) for code in range(len(book))]
    order = np.lexsort((pd.factorize(book["variable"])[0], stage))
    leading = ["code", "definition", "examples", "exclusions", "within"]
    shown = book[[*leading, *book.columns.drop(leading)]]
    return shown.take(order)[in_force(book, round)[order]].reset_index(drop=True)


def _asked(codebook: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each column to fill in, by its header: one for a code, or one for a whole exactly-one variable."""
    asked: dict[str, pd.DataFrame] = {}
    for variable, codes in codebook.groupby("variable", sort=False):
        if codes["kind"].iat[0] == ANY:
            asked |= {header_for("code", code): codes.loc[[row]] for row, code in codes["code"].items()}
        else:
            asked[f"{variable}{ONE_OF}"] = codes
    return asked


def _neighbours(study: Study, sentences: Array) -> tuple[dict[str, pd.Series], ...]:
    """The sentence before and the one after, wherever they are not the rows above and below."""

    def column(name: str, neighbour: Array, adjacent_row: Array) -> dict[str, pd.Series]:
        shown = (neighbour >= 0) & (neighbour != adjacent_row)
        texts = study.sentences["text"].take(neighbour).reset_index(drop=True).str[:_LONGEST_NEIGHBOUR]
        return {name: texts.where(shown, "")} if shown.any() else {}

    above = np.append(-1, sentences[:-1])
    below = np.append(sentences[1:], -1)
    return column("before", study.previous[sentences], above), column("after", study.following[sentences], below)


def _add_help(page: Any, column: int, rows: int, codes: pd.DataFrame) -> None:
    """A drop-down with a hint in each cell, and the full wording on the header."""
    first = codes.iloc[0]
    stage = f'Only where "{first["within"]}" applies. ' if first["within"] else ""
    if first["kind"] == ANY:
        rule = _x_rule(f"{stage}Type x if this applies. {first['definition']}")
    else:
        source = f"='{REFERENCE_SHEET}'!$A${codes.index[0] + 2}:$A${codes.index[-1] + 2}"
        rule = {
            "validate": "list",
            "source": source,
            "input_message": f"{stage}Choose one from the list."[:_LONGEST_HINT],
        }
    page.data_validation(1, column, rows, column, rule)
    entries = ["\n".join([entry["code"], *wording_of(entry)]) for entry in codes.to_dict("records")]
    comment = "\n\n".join(filter(None, [stage, *entries]))[:_LONGEST_COMMENT]
    page.write_comment(0, column, comment, {"width": 380, "height": min(60 + len(comment) // 2, 500), "font_size": 10})


def _x_rule(hint: str) -> dict[str, Any]:
    return {"validate": "list", "source": ["x"], "input_message": hint[:_LONGEST_HINT], "show_error": False}


def _guide(codebook: pd.DataFrame) -> list[str]:
    free = codebook["kind"] == ANY
    staged = (codebook["within"] != "").any()
    lines = {
        'Work down the sheet "coding" from the top. If you stop early, the part that you finished still counts.': True,
        f'Type x under each code that applies. If none does, type x under "{NONE_COLUMN}".': free.any(),
        f'Under a heading that ends in "{ONE_OF.strip()}", choose from the drop-down.': not free.all(),
        'Under "codes", type the codes that apply with semicolons between them, or the word none.': codebook.empty,
        "Some codes apply only within another. Leave them blank where that one does not apply.": staged,
        "A row with nothing in it counts as not read.": True,
        "Grey text is only there as context. Code the sentence under the heading text.": True,
        f'Point at a heading for its definition, or open the sheet "{REFERENCE_SHEET}".': not codebook.empty,
        'You may sort and filter. Sort by "order" to go back. Leave other cells and the headings as they are.': True,
    }
    return [line for line, applies in lines.items() if applies]
