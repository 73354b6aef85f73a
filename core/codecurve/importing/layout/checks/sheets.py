"""The checks of a mapping, in their order."""

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.conventions.wording import count, listed
from codecurve.importing.layout.checks import columns, names, rows, values
from codecurve.importing.layout.checks.seen import Seen
from codecurve.importing.layout.excerpt import ENOUGH, Excerpt
from codecurve.importing.layout.reading import without_bad_rows
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.contents import Contents
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.view import Study


def check_sheets(study: Study, contents: Contents, receipt: Receipt) -> Mapping:
    """The mapping that follows from the answers."""
    mapping = receipt.mapping
    sheets = contents.tables(receipt.mapping.same)
    for sheet in *sheets, *contents.having("attributes"):
        if unsaved := [column for column in sheet.unsaved if mapping.roles.get(fold(column)) != "ignore"]:
            raise CodecurveError(
                f'{sheet}: the column "{unsaved[0]}" holds formulas with no saved values. Open the workbook in Excel '
                "or LibreOffice and save it, or skip the column."
            )
    for sheet in contents.having("aside"):
        largest = max(len(other.rows) for other in contents.sheets if other.file == sheet.file)
        if sheet.rows.shape[1] > 1 and len(sheet.rows) >= max(ENOUGH, largest / 2):
            what = f"{sheet} has {count(len(sheet.rows), 'row')} of {listed(list(sheet.rows))}, which match no other's."
            options = {"skip": "Skip it", "coding": "It holds coding or texts"}
            receipt.ask_about("sheets", sheet.path, f"{what} Is it needed?", options)
    if not sheets or mapping.is_long_format:  # which says outright what is coding, and whose
        return mapping
    seen = Seen(study, Excerpt([_good_rows(sheet, mapping) for sheet in sheets], mapping), receipt)
    about_rows = rows.orientation, rows.pairing, rows.repeats, rows.two_ids, rows.positions, rows.text, rows.stack
    about_columns = names.of_headers, columns.roles, columns.spellings, columns.unmatched
    for step in names.of_sheets_with_no_coder, *about_rows, *about_columns, names.of_sheets:
        if not receipt.unanswered:  # one doubt may be the cause of the next
            step(seen)
    values.meanings(seen)
    return values.without_nines(seen)


def _good_rows(sheet: Sheet, mapping: Mapping) -> Sheet:
    try:
        good = without_bad_rows(sheet, mapping)
    except CodecurveError:  # so many are bad that the mapping is likely wrong, which the checks may show
        return sheet
    return good if len(good.rows) else sheet
