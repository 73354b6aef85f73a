"""From opened files and a mapping to a changed study: read them as one table, merge it, and judge the outcome."""

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.conventions.wording import count, listed
from codecurve.importing.incoming import Incoming, combine
from codecurve.importing.layout import reading, workbooks
from codecurve.importing.layout.checks.outcome import check_outcome
from codecurve.importing.layout.checks.sheets import check_sheets
from codecurve.importing.layout.guess import remembered
from codecurve.importing.mapping import Mapping
from codecurve.importing.merging.attribute_tables import add_attribute_table
from codecurve.importing.merging.codebooks import apply_codebooks
from codecurve.importing.merging.merge import merge
from codecurve.importing.merging.stages import with_stages
from codecurve.importing.readers import projects
from codecurve.importing.readers.contents import Contents
from codecurve.importing.readers.language import checked_language, guess_language
from codecurve.importing.readers.projects import Document, Project
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.history import kind_of
from codecurve.study.record import IMPORT
from codecurve.study.view import Study


def prepare_import(
    study: Study, contents: Contents, mapping: Mapping, language: str | None = None
) -> tuple[Study, Receipt]:
    """The study as it would be after the import. It is provisional while the receipt has unanswered questions."""
    contents = contents.with_attribute_tables(mapping.sheets)
    receipt = Receipt(mapping, notes=list(contents.notes))
    receipt.mapping = check_sheets(study, contents, receipt)
    in_doubt = bool(receipt.unanswered)
    try:
        after, answered = _imported(study, contents, receipt, language)
    except CodecurveError:
        if in_doubt:  # which is then the likely cause
            return study, receipt
        raise
    if answered == receipt.mapping:
        return after, receipt
    after, again = prepare_import(study, contents, answered, language)
    again.questions |= {key: asked for key, asked in receipt.questions.items() if asked not in receipt.open}
    return after, again


def _imported(before: Study, contents: Contents, receipt: Receipt, language: str | None) -> tuple[Study, Mapping]:
    """Also the mapping that follows from the answers about the outcome."""
    in_doubt = bool(receipt.unanswered)
    study = before
    mapping = receipt.mapping
    codebooks = contents.having("codebook")
    # Texts come first, since they have every sentence in its order where a coder's file may have only some.
    tables = sorted(contents.tables(mapping.same), key=lambda sheet: _has_coding(sheet, mapping))
    study = apply_codebooks(study, codebooks, [*tables, *contents.having("batch")], receipt)
    study = study.with_settings(language=_language(study, contents, tables, mapping.text, language))
    parts = [projects.to_incoming(project, study.settings.language, receipt) for project in contents.projects]
    parts += [_from_table(sheet, study, receipt) for sheet in tables]
    parts += [workbooks.to_incoming(sheet, study, receipt) for sheet in contents.having("batch")]
    answered = mapping
    incoming = combine(parts)
    if len(incoming.units):
        merged = merge(study, incoming, receipt)
        study = merged.study
        answered = mapping if in_doubt else check_outcome(before, merged, tables, receipt)
        if (tables or contents.projects) and not any(sheet.has("within") for sheet in codebooks):
            study = with_stages(before, study, receipt)
    elif not codebooks and not contents.having("attributes"):
        raise CodecurveError("The files hold no sentences. Check that each column has the right role.")
    for sheet in contents.having("attributes"):
        study = add_attribute_table(study, sheet, receipt)
    if unknown := [name for names in mapping.read_by.values() for name in names if name not in receipt.document_names]:
        raise CodecurveError(f'"read_by" names the document "{unknown[0]}", which the files lack.')
    receipt.language = study.settings.language
    if codebooks and not receipt.codes:
        receipt.codes = study.codes
    receipt.changes_nothing = not study.record.under_way
    if receipt.changes_nothing:
        return before, answered
    what = f"Imported {listed(contents.files, 12)}: {receipt.summary}"
    return _with_language_again(remembered(study, mapping)).closed(IMPORT, what), answered


def _with_language_again(study: Study) -> Study:
    """A language that an import found should outlast that import, while later ones stand."""
    rows = [row for row in study.record.standing("settings").to_pylist() if row["setting"] == "language"]
    if not rows or kind_of(study, rows[-1]["change"]) != IMPORT:
        return study
    return study.holding(study.record.setting("settings", [{"setting": "language", "json": rows[-1]["json"]}]))


def _has_coding(sheet: Sheet, mapping: Mapping) -> bool:
    return sheet.role != "texts" and any(map(sheet.has, (*mapping.coding_columns, mapping.agreed)))


def _language(study: Study, contents: Contents, tables: list[Sheet], text: str, given: str | None) -> str:
    if given is not None:
        return checked_language(given)
    if study.settings.language != "none" or (study.sentences["text"] != "").any():
        return study.settings.language
    whole = pd.Series([document.text for project in contents.projects for document in project.documents], dtype="str")
    dealt = [sheet["text"] for sheet in contents.having("batch")]
    return guess_language(pd.concat([whole, *(sheet[text] for sheet in tables), *dealt]))


def _from_table(sheet: Sheet, study: Study, receipt: Receipt) -> Incoming:
    mapping = receipt.mapping
    coded = _has_coding(sheet, receipt.mapping)
    has_coder = mapping.coders == "column" and sheet.has(mapping.coder) and sheet.role != "texts"
    if not coded and (has_coder or not any(map(sheet.has, (mapping.text, *mapping.sentence)))):
        raise CodecurveError(
            f"{sheet} has no column of codes that could be recognised. Its columns are "
            f"{listed(list(sheet.rows), 12)}. Give those that hold codes a role of coding (`--columns NAME=coding`)."
        )
    sheet = reading.without_bad_rows(sheet, mapping)
    receipt.bad_rows += sheet.bad_rows
    skipped = f" Skipped {listed(sheet.skipped, 9)}." if sheet.skipped else ""
    receipt.sources.append(f"{sheet}: {count(len(sheet.rows), 'row')}{'' if coded else ', with no codes'}.{skipped}")
    if ignored := list(filter(sheet.has, mapping.ignore)):
        receipt.note(f"Columns that were skipped: {listed(ignored, 12)}.")
    if mapping.split and not coded and sheet.has(mapping.text):
        return projects.to_incoming(_as_project(sheet, mapping), study.settings.language, receipt)
    return reading.to_incoming(sheet, study, receipt)


def _as_project(sheet: Sheet, mapping: Mapping) -> Project:
    """A table of uncoded documents. Rows that name the same document are its paragraphs."""
    names = sheet[mapping.document or next(iter(mapping.sentence), "")]
    names = names.mask(names == "", f"{sheet} row " + names.index.astype("str"))
    attributes = sheet.rows[
        [name for name in sheet.rows if mapping.roles.get(fold(name), "attributes") == "attributes"]
    ]
    found: dict[str, Document] = {}
    for name, text, values in zip(
        names.tolist(), sheet[mapping.text].tolist(), attributes.to_numpy().tolist(), strict=True
    ):
        found.setdefault(
            name, Document(name, "", dict(zip(attributes.columns, values, strict=True)))
        ).text += f"{text}\n\n"
    return Project(str(sheet), f"{count(len(found), 'document')}, split into sentences", list(found.values()))
