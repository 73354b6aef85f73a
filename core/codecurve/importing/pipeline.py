"""From files to a changed study: open them, settle on a mapping, read them as one batch, and merge it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from codecurve.cells import fold
from codecurve.errors import CodecurveError
from codecurve.importing import layout, sheets, words
from codecurve.importing.batch import Batch, combine
from codecurve.importing.codebooks import apply_codebook, is_codebook
from codecurve.importing.files import File
from codecurve.importing.guessing import guess
from codecurve.importing.language import checked_language, guess_language
from codecurve.importing.mapping import CODING_FIELDS, Mapping, parse
from codecurve.importing.merging import merge
from codecurve.importing.receipt import Receipt
from codecurve.importing.sheets import Sheet
from codecurve.study.editing import set_language
from codecurve.study.model import Study
from codecurve.study.store import differ
from codecurve.wording import count, listed


@dataclass
class Contents:
    """What a set of files holds, before any mapping."""

    tables: list[Sheet] = field(default_factory=list)
    codebooks: list[Sheet] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[str]:
        return list({fold(name): name for sheet in self.tables[::-1] for name in sheet.rows}.values())


def open_files(files: Sequence[File], encoding: str = "", header: bool | None = None) -> Contents:
    contents = Contents()
    for file in files:
        if not file.data.strip():
            raise CodecurveError(f"{file.name} is empty.")
        if file.suffix in sheets.WORKBOOKS:
            found = sheets.from_workbook(file, header)
        elif file.suffix == ".parquet":
            found = sheets.from_parquet(file)
        else:
            found = sheets.from_text(file, encoding, header)
        if not found:
            raise CodecurveError(f"{file.name} is empty: it has no rows below its header.")
        for sheet in found:
            (contents.codebooks if is_codebook(sheet) else contents.tables).append(sheet)
    return contents


def propose(study: Study, contents: Contents, given: dict[str, Any] | None = None) -> Mapping:
    return guess(contents.tables, study.codes).updated(given or {})


def plan(study: Study, contents: Contents, mapping: Mapping, language: str | None = None) -> tuple[Study, Receipt]:
    receipt = Receipt(mapping)
    for sheet in contents.codebooks:
        study = apply_codebook(study, sheet, receipt)
    study = merge(study, combine([layout.to_batch(sheet, mapping, receipt) for sheet in contents.tables]), receipt)
    language = guess_language(study.sentences["text"]) if language is None else checked_language(language)
    return set_language(study, language), receipt
