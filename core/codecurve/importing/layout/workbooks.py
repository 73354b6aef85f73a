"""A coder's workbook of one of our own batches. Its layout is known, so nothing is guessed and nothing asked."""

from dataclasses import replace

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.coding import progress
from codecurve.conventions.cells import BATCH_COLUMN, NONE_COLUMN, ONE_OF, WORKBOOK_COLUMNS, each, fold, name_in
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import Incoming
from codecurve.importing.layout import reading
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.batches import batches
from codecurve.study.terms import split_codes
from codecurve.study.view import Study

_ROLES = {name: name for name in ("document", "text", "round", "coder", "note")} | {"sentence": ["sentence"]}


def to_incoming(sheet: Sheet, study: Study, receipt: Receipt) -> Incoming:
    sheet = _as_dealt(sheet, receipt)
    home = dict(zip(map(fold, study.codes), study.codebook["variable"], strict=True))
    home |= {fold(old): home[fold(new)] for old, new in receipt.mapping.rename_codes.items() if fold(new) in home}
    own = {*WORKBOOK_COLUMNS, *_ROLES, NONE_COLUMN, "codes"}
    headers = [header for header in sheet.rows if fold(header) not in own]
    categories = [header for header in headers if fold(header).endswith(ONE_OF) and name_in("code", header) == header]
    marks = [
        header for header in headers if header not in categories and (fold(name_in("code", header)) in home or not home)
    ]
    if added := [header for header in headers if header not in (*categories, *marks) and (sheet[header] != "").any()]:
        receipt.note(f"Skipped, as the study has no such code: the column {listed(added)} of {sheet}.")

    # Choosing a category shows that the row was read, as a mark under "none" does.
    chosen = (sheet.rows[categories] != "").any(axis=1) & (sheet.rows[marks] == "").all(axis=1)
    none = sheet[NONE_COLUMN].mask(chosen, "x")
    sheet = replace(
        sheet,
        rows=sheet.rows.rename(columns=lambda header: fold(header) if fold(header) in own else header).assign(
            none=none
        ),
    )
    empty = (sheet.rows[[*categories, *marks, NONE_COLUMN]] == "").all(axis=1) & (sheet["codes"] == "")
    if marks:
        sheet, empty = _with_gaps_settled(sheet, empty, receipt)
    _compare_with_batch(sheet, empty, study, receipt)
    mapping = Mapping(
        lists=("codes",) if sheet.has("codes") else (),
        categories=tuple(categories),
        marks=tuple(marks),
        headers={header: ("", header[: -len(ONE_OF)]) for header in categories},
        none=NONE_COLUMN,
        ignore=(*WORKBOOK_COLUMNS, *headers),
        missing=(),
        blank="unread" if sheet.has("codes") else "no",
    ).updated(_ROLES)
    slips = Receipt(replace(mapping, values=receipt.mapping.values))
    found = reading.to_incoming(sheet, study, slips)
    receipt.questions |= slips.questions
    labels = found.labels.assign(as_dealt=True)
    if home and categories:
        labels["variable"] = _variables(found, sheet, home)
    read = labels["unit"].nunique()
    receipt.sources.append(
        f"{sheet}: batch {sheet[BATCH_COLUMN].iat[0]}, with {read:,} of {count(len(sheet.rows), 'row')} coded."
    )
    return replace(found, labels=labels)


def _as_dealt(sheet: Sheet, receipt: Receipt) -> Sheet:
    """Without the rows that a coder added, such as one of totals."""
    dealt = each(sheet[BATCH_COLUMN], lexicon.is_number, "bool") & (sheet["sentence"] != "")
    if not dealt.any():
        raise CodecurveError(
            f'{sheet} has nothing under "sentence" or "{BATCH_COLUMN}". Leave those cells as they were.'
        )
    if not dealt.all():
        receipt.note(f"Skipped, as no part of the batch: row {listed(list(map(str, dealt.index[~dealt])))} of {sheet}.")
    return replace(sheet, rows=sheet.rows[dealt])


def _with_gaps_settled(sheet: Sheet, empty: pd.Series, receipt: Receipt) -> tuple[Sheet, pd.Series]:
    """Empty rows above the last coded one are unread, unless the lab says that the coder forgot to mark "none"."""
    order = pd.to_numeric(sheet["order"], errors="coerce")
    gaps = empty & (order < order[~empty].max()) & (sheet["note"] == "")
    if not gaps.any():
        return sheet, empty
    answer = receipt.ask(
        "blank",
        f"{sheet} has {count(gaps.sum(), 'empty row')} above its last coded one. If more than a few are unread, the "
        "rows below them do not count as a random sample. What does an empty row mean there?",
        required=False,
        unread="The coder did not read it",
        no=f'The coder read it and found no code, but did not mark "{NONE_COLUMN}"',
    )
    if answer != "no":
        return sheet, empty
    return replace(sheet, rows=sheet.rows.assign(none=sheet[NONE_COLUMN].mask(gaps, "x"))), empty & ~gaps


def _compare_with_batch(sheet: Sheet, empty: pd.Series, study: Study, receipt: Receipt) -> None:
    """Say what of the sheet has no effect, or another than its coder may expect."""
    noted = empty & (sheet["note"] != "")
    if noted.any():
        notes = [f'"{note}" (row {row})' for row, note in sheet["note"][noted].items()]
        receipt.note(f"Notes on rows of {sheet} that are not coded, and so are not kept: {listed(notes, 20)}.")
    number = float(sheet[BATCH_COLUMN].iat[0].replace(",", "."))
    batch = next((batch for batch in batches(study) if batch.number == number), None)
    if not batch:
        return
    coder = sheet["coder"].iat[0]
    dealt = progress.to_code(study, batch).assign(back=progress.is_back(study, batch))
    theirs = dealt[each(dealt["coder"], fold) == fold(receipt.mapping.rename_coders.get(coder, coder))]
    rows = pd.DataFrame({name: sheet[name] for name in ("document", "sentence")}).merge(theirs, "left")
    if strangers := int((rows["back"].isna() & ~empty.to_numpy()).sum()):
        receipt.note(
            f"Batch {batch.number} of this study did not deal {count(strangers, 'coded row')} of {sheet} to {coder}. "
            "Check that the workbook belongs to this study."
        )
    if cleared := int((rows["back"].eq(True) & empty.to_numpy()).sum()):
        receipt.note(
            f"The study keeps its earlier reading for {count(cleared, 'empty row')} of {sheet}. To remove it, take "
            "back the import that brought it."
        )


def _variables(found: Incoming, sheet: Sheet, home: dict[str, str]) -> pd.Series:
    """The variable that each chosen category has today. A category that the study lacks is a typing slip."""
    labels = found.labels
    chosen = labels["variable"] != ""
    now = each(labels["codes"][chosen], lambda cell: home.get(fold(lexicon.value_of(split_codes(cell)[0])), ""))
    if (now == "").any():
        unit, variable, cell = labels.loc[(now == "").idxmax(), ["unit", "variable", "codes"]]
        raise CodecurveError(f'{found.place(unit)}: "{cell}" is not a choice for {variable}. Choose one from the list.')
    return labels["variable"].mask(chosen, now)
