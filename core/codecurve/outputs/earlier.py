"""Whether a file is an earlier output of ours, which can be replaced with no loss.

A receipt in the home folder knows a file that is just as we wrote it. One with no receipt is judged by what it holds:
it may be from 0.1.0, a page or another machine.
"""

import codecs
import csv
import hashlib
import json
import os
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from codecurve.basics import files, paths
from codecurve.basics.arrays import digest
from codecurve.conventions.cells import DESIGN_COLUMNS, LONG_COLUMNS, header_for, unguard
from codecurve.outputs import exporting
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study

_HEAD_BYTES = 2**16
_REPORT = re.compile(r"<!doctype html>.*?<title>[^<]* · codecurve report</title>", re.DOTALL)
# The columns of our tables of figures, in every release. Labels alone could as well be someone's own table.
_LABELS = re.compile(
    "code|coder|machine|round|pair|note|difficulty|description|source|reference|part|time|status|about"
)
_FIGURES = re.compile(
    r"""(f1|share)_at_\d+|round\ .*|\(none\)|mean|low|high|estimate|prevalence|share|(of_|random_|from_|new_)?documents
    |(of_)?sentences|kappa|alpha|coefficient|coders|applied|disagreements|(positive|percent)_agreement|scott_fleiss
    |brennan_prediger|gwet_ac1|definition_changed|reliability|coders_mean|adjudicated_(prevalence|coverage)|with_code
    |within_parent|times_(usual|fewer)|(human_|reference_|svm_|recommended_|encoder_)?f1|(machine|classifier)_f1_same_test
    |f1_now|fit_to_use|why_not|words|gain_per_doubling|verdict|next_step|learner|precision|recall|share_of_reference
    |always_yes|enough_documents|run|documents_needed|target|needed(_least|_most)?|forecast|measured|net_advantage
    |crosses_at|adjudication_increase|(training_)?positives|annotations|score|arm|strategy|hours|cost|coded_(once|twice)
    |reliability_check|second_coded|within_noise|recommended|hand_(only|low|high|coded)|(raw|adjusted)_count|basis
    |batch|chosen|read|change|what|taken_back|weighted_kappa|judged_as|(others_)?(missed|false_alarms)(_low|_high)?
    |times_(missed|marked)|applies|does_not_apply|stands_out|against|evidence|f1_gain|codes_found|coded_in_all
    |group|baseline(_prevalence|_documents)?|difference|(adjusted_)?p|coded_documents|term|standard_error
    |degrees_of_freedom|margin(_now)?|new_sentences|sentences_twice|human_kappa|more_sentences|errs_more|passed
    |(kappa|sentences)_in_common|fit_machine|winning_rate|advantage_probability|uninformative|(missed|false_alarms)_elsewhere""",
    re.VERBOSE,
)
_FIRST_COLUMNS = ("code", "documents", "strategy", "batch", "change", "machine")
# Our tables with a row per sentence or document.
_LISTS = re.compile(
    "document,sentence,code,(probability,applied,fit_to_use(,text)?|by_hand,probability,text)"
    "|batch,document,sentence,coder,text,round"
    "|code,coder,mistake,document,sentence,text,others_yes,others_no,decision"
    "|machine,document,sentence,code,applied,fit_to_use,text"
    "|machine,code,document,sentence,machine_said,coders_said,coders(,group)?,text"
    "|document,sentences,disputed,share_disputed,disagreements,usual"
)


@dataclass(frozen=True)
class Export:
    """A study's coding on its way to a file. It may replace an earlier export that holds nothing more."""

    study: Study
    sheets: tuple[str, ...]  # "readings", "codebook" or both

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        study = self.study
        return {name: study.codebook if name == "codebook" else exporting.long_table(study) for name in self.sheets}

    @property
    def states(self) -> list[str]:
        """A name for what this export would have been at each step of the study's history."""
        return [f"{','.join(self.sheets)} {token}" for token in self.study.record["log"]["token"].to_pylist()]


def remember(path: Path, content: str, export: Export | None) -> None:
    receipt = _receipt_of(path)
    with suppress(OSError):  # a read-only home keeps none
        receipt.parent.mkdir(parents=True, exist_ok=True)
        with files.writing(receipt) as file:
            file.write(json.dumps([content, export.states[-1] if export else ""]).encode())


def reason_to_keep(path: Path, export: Export | None) -> str:
    """In words that follow the file's name. Empty if it may be replaced."""
    content, state = _receipt(path)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        untouched = bool(content) and hashlib.file_digest(file, "sha256").hexdigest() == content
    is_in_the_study = not state or (export is not None and state in export.states)
    if not head or (untouched and is_in_the_study):
        return ""
    if files.is_database(head):
        return "is a backup or a study"
    if _REPORT.match(head.decode(errors="ignore")):
        return ""

    headers = _headers(path, head)
    if not content and len(headers) == 1 and (_is_figures(headers[0]) or _LISTS.fullmatch(",".join(headers[0]))):
        return ""
    is_export = bool(headers) and all(map(_exported_as, headers))
    # People's own files have these columns too, but seldom with the mark that ours start with.
    is_export &= bool(content) or head.startswith((codecs.BOM_UTF8, b"PK"))
    if is_export and export and all(_holds(export, table) for table in _tables(path, head)):
        return ""
    if content and not untouched:
        return "has been changed since codecurve wrote it"
    if is_export:
        return "holds coding or a codebook that this output lacks"
    return "is not an earlier result of codecurve's, and may hold someone's work"


def _receipt_of(path: Path) -> Path:
    return paths.home() / "receipts" / digest(os.path.realpath(path))


def _receipt(path: Path) -> tuple[str, str]:
    """The hash of what we last wrote there, and for an export its state."""
    with suppress(OSError, ValueError):
        content, state = json.loads(_receipt_of(path).read_bytes())
        return content, state
    return "", ""


def _is_figures(header: list[str]) -> bool:
    columns = list(header)
    if "high" in columns[:-2] and columns[1] in ("sentences", "prevalence"):
        del columns[columns.index("high") + 1]  # `--by` puts an attribute here, which may have any name
    rest = [column for column in columns if not _LABELS.fullmatch(column)]
    return bool(rest) and columns[0] in _FIRST_COLUMNS and all(map(_FIGURES.fullmatch, rest))


def _exported_as(header: list[str]) -> str:
    if tuple(header[:6]) == LONG_COLUMNS[:6]:
        return "readings"
    return "codebook" if header[:1] == ["code"] and {"definition", "variable", "first_round"} <= set(header) else ""


def _holds(export: Export, old: pd.DataFrame) -> bool:
    """Whether the export has all that someone could have typed into this sheet of an earlier one."""
    sheet = _exported_as(list(old))
    if sheet not in export.sheets or not old.columns.is_unique:
        return False
    new = export.tables[sheet]
    key = ["code"]
    described = list(old)
    if sheet == "readings":
        if not _has_the_coding(export.study, new, old):
            return False
        key = ["document", "sentence"]
        attributes = {name: header_for("attribute", name) for name in DESIGN_COLUMNS if name in export.study.attributes}
        old = old.rename(columns={name: header for name, header in attributes.items() if header not in old})
        described = ["sentence", "text", *(column for column in old if column not in LONG_COLUMNS)]
    return all(_is_among(old[old[column] != ""], new, [*key, column]) for column in described)


def _has_the_coding(study: Study, new: pd.DataFrame, old: pd.DataFrame) -> bool:
    typed = [column for column in ("coder", "codes", "note", "decides") if column in old]
    columns = ["document", "sentence", "round", *typed]
    # An export leaves out a decision that has been unseated, and dates the others by what has been read since.
    names = study.sentences.take(study.decisions["sentence"])
    decisions = study.decisions.assign(
        document=names["document"].array, sentence=names["name"].array, coder=ADJUDICATED, round=""
    )
    coded = old[(old[typed] != "").any(axis=1)]
    is_decision = coded["coder"] == ADJUDICATED
    has_readings = _is_among(coded[~is_decision], new, columns)
    return has_readings and _is_among(coded[is_decision].assign(round=""), decisions, columns)


def _is_among(rows: pd.DataFrame, table: pd.DataFrame, columns: list[str]) -> bool:
    def hashes(frame: pd.DataFrame) -> pd.Series:
        cells = frame.reindex(columns=list(dict.fromkeys(columns)), fill_value="").astype("str")
        return pd.util.hash_pandas_object(cells, index=False)

    return bool(hashes(rows).isin(hashes(table)).all())


def _headers(path: Path, head: bytes) -> list[list[str]]:
    """Of each sheet. A file that cannot be read as tables has none."""
    with suppress(Exception):
        if head.startswith(b"PK"):
            return [list(sheet) for sheet in _sheets(path, rows=1)]
        lines = head.decode("utf-8-sig", "ignore").splitlines()
        return [next(csv.reader(lines, delimiter=_separator(head)))]
    return []


def _tables(path: Path, head: bytes) -> list[pd.DataFrame]:
    """Whatever its name says, since 0.1.0 wrote CSV under any."""
    if head.startswith(b"PK"):
        return _sheets(path)
    try:
        table = pd.read_csv(path, sep=_separator(head), compression=None, dtype="str", na_filter=False)
    except ValueError:  # what is in it cannot be known, so it counts as one sheet that no export holds
        return [pd.DataFrame()]
    return [table.fillna("").apply(unguard)]


def _sheets(path: Path, rows: int | None = None) -> list[pd.DataFrame]:
    """None of a workbook with comments, which nothing of ours would keep."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        if any("comments" in name.lower() for name in zipfile.ZipFile(file).namelist()):
            return []
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    grids = [book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=rows) for name in book.sheet_names]
    return [pd.DataFrame(grid[1:], columns=list(map(str, grid[0])), dtype="str") for grid in grids if grid]


def _separator(head: bytes) -> str:
    return "\t" if re.match(rb"[^,]*\t", head) else ","
