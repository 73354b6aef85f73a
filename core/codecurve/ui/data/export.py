"""Export: the whole study, in the forms that it can be imported or restored from."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from codecurve.outputs import exporting
from codecurve.study.library import SUFFIX, Library
from codecurve.ui import results, session, text


def show() -> None:
    study = session.study()
    library = session.library()
    text.headline("Take everything with you.")
    rows = len(study.sentences) + len(study.readings) + len(study.decisions)
    fits = rows <= exporting.EXCEL_ROWS and bool(study.sentences["text"].str.len().le(exporting.EXCEL_CHARACTERS).all())
    _offer(
        "Workbook",
        lambda: exporting.study_workbook(study),
        "study.xlsx",
        "The readings and the codebook, for Excel." if fits else "This study is too large for Excel. Take the CSVs.",
        disabled=not fits,
    )
    _offer(
        "Readings as CSV",
        lambda: exporting.csv_bytes(exporting.long_table(study)),
        "readings.csv",
        "The long format: every reading, agreed label, uncoded sentence and batch.",
    )
    _offer(
        "Codebook as CSV",
        lambda: exporting.csv_bytes(study.codebook),
        "codebook.csv",
        "With the readings, it imports again without loss.",
    )
    allowed = library.can_back_up(study.name)
    _offer(
        "Backup",
        lambda: _backup(library, study.name),
        f"backup{SUFFIX}",
        'The study with its settings and its whole history. "codecurve restore" brings it back, and R can query it.'
        if allowed
        else "It holds what was taken back or renamed, so it needs the edit link.",
        disabled=not allowed,
    )
    if study.settings.mapping not in ("", "{}") and library.can_edit(study.name):  # it may rename coders
        about = 'How the last files were read, for "codecurve import --mapping".'
        _offer("Mapping", lambda: study.settings.mapping, "mapping.json", about)


def _offer(label: str, data: Callable[[], bytes | str], name: str, about: str, disabled: bool = False) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        results.download(label, data, name, width=200, disabled=disabled)
        text.plain(about)


def _backup(library: Library, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / f"backup{SUFFIX}"
        library.back_up(name, target)
        return target.read_bytes()
