"""From opened files to a changed study: settle on a mapping, read them as one table, and merge it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from codecurve.cells import fold
from codecurve.errors import CodecurveError
from codecurve.importing.incoming import Incoming, combine
from codecurve.importing.layout import reading, vetting, workbooks
from codecurve.importing.layout.guess import guess
from codecurve.importing.layout.mapping import CODING_FIELDS, Mapping, parse
from codecurve.importing.layout.sample import names_an_id
from codecurve.importing.merging.codebooks import apply_codebook
from codecurve.importing.merging.merge import merge
from codecurve.importing.merging.stages import with_stages
from codecurve.importing.readers import projects
from codecurve.importing.readers.contents import Contents
from codecurve.importing.readers.language import checked_language, guess_language
from codecurve.importing.readers.projects import Document, Project
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.history import kind_of
from codecurve.study.model import Study
from codecurve.study.record import IMPORT
from codecurve.study.terms import ADJUDICATED
from codecurve.wording import count, listed

_ABOUT_NAMES = ("rename_codes", "rename_coders", "machines")
# An uncoded table whose texts average more characters than this holds documents, not sentences.
_DOCUMENT_LENGTH = 400


def propose(study: Study, contents: Contents, given: dict[str, Any] | None = None) -> Mapping:
    """The study's saved mapping if it fits these files, and otherwise a guess; then whatever `given` sets."""
    given, saved, coders = given or {}, _saved(study), set(study.coders["coder"])
    defined = [cell for sheet in contents.codebooks for cell in sheet["code"]]
    _check_columns(Mapping().updated(given), contents)
    mapping = guess(contents.tables, [*study.codes, *defined], given)
    if _fits(saved, contents) and not mapping.is_long_format:
        mapping = _with_new_columns(saved, mapping, study)
    mapping = replace(
        mapping,
        # A name that is back in use is no longer the old name of something else.
        rename_codes={old: new for old, new in saved.rename_codes.items() if old not in study.codes},
        rename_coders={old: new for old, new in saved.rename_coders.items() if old not in {*coders, ADJUDICATED}},
        # The study knows best what its own coders are.
        machines=tuple(name for name in mapping.machines if name not in coders),
    )
    if any(name in given for name in CODING_FIELDS):
        mapping = replace(mapping, lists=(), categories=(), marks=())
    mapping = mapping.updated(given)
    if mapping.split is None and _holds_documents(study, contents, mapping):
        mapping = replace(mapping, split=True)
    return mapping


def plan(study: Study, contents: Contents, mapping: Mapping, language: str | None = None) -> tuple[Study, Receipt]:
    """The study as it would be after the import. It is provisional while the receipt has unanswered questions."""
    if mapping.is_long_format or not contents.tables:  # these say outright what is coding, and whose
        return _plan(study, contents, mapping, language)
    doubts = Receipt(mapping)
    doubts.mapping = vetting.without_nines(study, contents.tables, doubts)
    after, receipt = _plan(study, contents, doubts.mapping, language)
    chosen = vetting.choices(study, after)
    for vet in vetting.without_checks, vetting.without_referee:
        if not doubts.unanswered:  # one doubt may be the cause of the next
            doubts.mapping = vet(study, chosen, doubts)
        if doubts.mapping != receipt.mapping:
            after, receipt = _plan(study, contents, doubts.mapping, language)
            chosen = vetting.choices(study, after)
    receipt.questions |= doubts.questions
    return after, receipt


def _plan(study: Study, contents: Contents, mapping: Mapping, language: str | None) -> tuple[Study, Receipt]:
    before, receipt = study, Receipt(mapping, notes=list(contents.notes))
    for sheet in contents.codebooks:
        study = apply_codebook(study, sheet, receipt)
    study = study.with_settings(language=_language(study, contents, mapping, language))
    study = _with_sentences(study, contents, receipt)
    is_staged_by_codebook = any(sheet.has("within") for sheet in contents.codebooks)
    if receipt.sentences and (contents.tables or contents.projects) and not is_staged_by_codebook:
        study = with_stages(before, study, receipt)
    if unknown := [name for names in mapping.read_by.values() for name in names if name not in receipt.document_names]:
        raise CodecurveError(f'"read_by" names the document "{unknown[0]}", which the files lack.')
    receipt.language = study.settings.language
    receipt.codes = receipt.codes or study.codes * bool(contents.codebooks)
    receipt.changes_nothing = not study.record.under_way
    if receipt.changes_nothing:
        return before, receipt
    what = f"Imported {listed(contents.files, 12)}: {receipt.summary}"
    return _with_language_again(_remember(study, mapping)).closed(IMPORT, what), receipt


def _with_sentences(study: Study, contents: Contents, receipt: Receipt) -> Study:
    """The study with the files' sentences and their labels."""
    # Texts come first, since they have every sentence in its order where a coder's file may have only some.
    tables = sorted(contents.tables, key=lambda sheet: _has_coding(sheet, receipt.mapping))
    parts = [projects.to_incoming(project, study.settings.language, receipt) for project in contents.projects]
    parts += [_from_table(sheet, study.settings.language, receipt) for sheet in tables]
    parts += [workbooks.to_incoming(sheet, study, receipt) for sheet in contents.workbooks]
    if len((incoming := combine(parts)).units):
        return merge(study, incoming, receipt)
    if not contents.codebooks:
        raise CodecurveError("The files hold no sentences. Check that each column has the right role.")
    return study


def _with_language_again(study: Study) -> Study:
    """A language that an import found should outlast that import, while later ones stand."""
    rows = [row for row in study.record.standing("settings").to_pylist() if row["setting"] == "language"]
    if not rows or kind_of(study, rows[-1]["change"]) != IMPORT:
        return study
    return study.holding(study.record.setting("settings", [{"setting": "language", "json": rows[-1]["json"]}]))


def _check_columns(given: Mapping, contents: Contents) -> None:
    present = set(map(fold, contents.columns))
    if present and (absent := [column for column in replace(given, ignore=()).columns if fold(column) not in present]):
        there = listed(contents.columns, 30)
        raise CodecurveError(f'The mapping names a column "{absent[0]}", which the files lack. They have: {there}.')


def _saved(study: Study) -> Mapping:
    return Mapping().updated(parse(study.settings.mapping or "{}", "saved with the study"))


def _remember(study: Study, mapping: Mapping) -> Study:
    """Save the mapping. Files that need none leave the saved layout alone."""
    if not mapping.coding_columns or mapping.is_long_format or mapping.none:
        mapping = replace(_saved(study), **{name: getattr(mapping, name) for name in _ABOUT_NAMES})
    return study.with_settings(mapping=mapping.for_next_time().to_json())


def _fits(saved: Mapping, contents: Contents) -> bool:
    present = set(map(fold, contents.columns))
    needed = [saved.document, *saved.sentence, saved.coder, "" if saved.sentence else saved.text]
    coding = [fold(column) in present for column in saved.coding_columns]
    return all(fold(column) in present for column in filter(None, needed)) and 2 * sum(coding) >= len(coding) > 0


def _with_new_columns(saved: Mapping, guessed: Mapping, study: Study) -> Mapping:
    """A column that is new since the mapping was saved, such as a new code's, takes its guessed role."""
    seen = {fold(str(column)) for column in (*saved.columns, *study.attributes)}
    new = {name: tuple(c for c in getattr(guessed, name) if fold(c) not in seen) for name in CODING_FIELDS}
    changes: dict[str, Any] = {name: getattr(saved, name) + columns for name, columns in new.items()}
    for role in "document", "text", "round", "coder", "agreed", "none", "note":
        if not getattr(saved, role) and fold(column := getattr(guessed, role)) not in seen and column:
            changes[role] = column
    if saved.sentence and all(map(names_an_id, saved.sentence)) and not guessed.sentence and guessed.document:
        changes["sentence"] = ()  # this time, the ids do not tell the sentences apart
    return replace(saved, headers=guessed.headers | saved.headers, machines=guessed.machines).updated(changes)


def _has_coding(sheet: Sheet, mapping: Mapping) -> bool:
    return any(map(sheet.has, (*mapping.coding_columns, mapping.agreed)))


def _holds_documents(study: Study, contents: Contents, mapping: Mapping) -> bool:
    if not mapping.text or any(_has_coding(sheet, mapping) for sheet in contents.tables):
        return False
    sheet = next((sheet for sheet in contents.tables if sheet.has(mapping.text)), contents.tables[0])
    textless = study.sentences["name"][study.sentences["text"] == ""]
    if any("sent" in fold(column) or sheet[column].isin(textless).any() for column in mapping.sentence):
        return False
    one_row_each = bool(mapping.document) and not mapping.sentence and sheet[mapping.document].is_unique
    return one_row_each or bool(sheet[mapping.text].str.len().mean() > _DOCUMENT_LENGTH)


def _language(study: Study, contents: Contents, mapping: Mapping, given: str | None) -> str:
    if given is not None:
        return checked_language(given)
    if study.settings.language != "none" or (study.sentences["text"] != "").any():
        return study.settings.language
    whole = [document.text for project in contents.projects for document in project.documents]
    return guess_language(
        pd.concat(
            [
                pd.Series(whole, dtype="str"),
                *(sheet[mapping.text] for sheet in contents.tables),
                *(sheet["text"] for sheet in contents.workbooks),
            ]
        )
    )


def _from_table(sheet: Sheet, language: str, receipt: Receipt) -> Incoming:
    mapping, coded = receipt.mapping, _has_coding(sheet, receipt.mapping)
    if not coded and not any(map(sheet.has, (mapping.text, *mapping.sentence))):
        if sheet.name:
            receipt.note(f"Skipped {sheet}, which has none of the mapped columns.")
            return Incoming()
        # A file of texts may well name its columns otherwise than the files of codes do.
        own = guess([sheet])
        mapping = replace(mapping, document=own.document, sentence=own.sentence, text=own.text)
    elif not coded and mapping.sentence and not any(map(sheet.has, mapping.sentence)):
        mapping = replace(mapping, sentence=guess([sheet]).sentence)
    has_coder = mapping.coders == "column" and sheet.has(mapping.coder)
    if not coded and (has_coder or not any(map(sheet.has, (mapping.text, *mapping.sentence)))):
        raise CodecurveError(
            f"{sheet} has no column of codes that could be recognised. Its columns are "
            f'{listed(list(sheet.rows), 12)}. Name it "codes", or say in the mapping which columns hold codes.'
        )
    skipped = f" Skipped {listed(sheet.skipped)}." if sheet.skipped else ""
    receipt.sources.append(f"{sheet}: {count(len(sheet.rows), 'row')}{'' if coded else ', with no codes'}.{skipped}")
    if mapping.split and not coded and sheet.has(mapping.text):
        return projects.to_incoming(_as_project(sheet, mapping), language, receipt)
    return reading.to_incoming(sheet, mapping, receipt)


def _as_project(sheet: Sheet, mapping: Mapping) -> Project:
    """A table of uncoded documents. Rows that name the same document are its paragraphs."""
    names = sheet[mapping.document or next(iter(mapping.sentence), "")]
    names = names.mask(names == "", f"{sheet} row " + names.index.astype("str"))
    taken = set(map(fold, mapping.columns))
    attributes = sheet.rows[[column for column in sheet.rows if fold(column) not in taken]]
    found: dict[str, Document] = {}
    for name, text, values in zip(
        names.tolist(), sheet[mapping.text].tolist(), attributes.to_numpy().tolist(), strict=True
    ):
        found.setdefault(
            name, Document(name, "", dict(zip(attributes.columns, values, strict=True)))
        ).text += f"{text}\n\n"
    return Project(str(sheet), f"{count(len(found), 'document')}, split into sentences", list(found.values()))
