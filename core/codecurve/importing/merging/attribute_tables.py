"""Give the sentences of a study's documents the values in a table with a row for each document."""

from shlex import quote

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each, fold, name_in
from codecurve.conventions.wording import count, count_that, listed
from codecurve.importing import incoming, lexicon
from codecurve.importing.keys import SEVERAL, UNKNOWN, Documents
from codecurve.importing.merging.attributes import with_iso_dates
from codecurve.importing.merging.matching import first_given
from codecurve.importing.readers.sheets import ROW_NUMBERS, Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study import dates, values, writing
from codecurve.study.view import Study

_SHOWN, _ROWS_SHOWN, _CONFLICTS_SHOWN = 10, 12, 1000


def add_attribute_table(study: Study, sheet: Sheet, receipt: Receipt) -> Study:
    return _AttributeTable(study, sheet, receipt).added()


class _AttributeTable:
    def __init__(self, study: Study, sheet: Sheet, receipt: Receipt) -> None:
        self.study = study
        self.sheet = sheet
        self.receipt = receipt
        self.documents = Documents(study)
        self.key = receipt.mapping.about(sheet.path).get("key", "")
        self.found = self.documents.find(sheet[self.key])
        self.noun = "sentence" if self.documents.are_sentences(self.found) else "document"
        self.rows = sheet.rows[self.found >= 0]
        self.document = self.found[self.found >= 0]

    @property
    def _as_coding(self) -> str:
        return f"say that the sheet holds coding (`--sheets {quote(self.sheet.path + '=coding')}`)."

    def added(self) -> Study:
        self._check_key()
        if not self.receipt.mapping.about(self.sheet.path).get("role"):
            self._ask_what_it_is()
        columns = self._columns()
        self._describe(columns)
        study = self.study
        drawn = each(columns["random"].replace("", "no"), lexicon.mark_of, "object") if "random" in columns else None
        if drawn is not None and drawn.notna().all():
            del columns["random"]
            marked = drawn.to_numpy(bool)[self.documents.of_sentence] & ~study.sentences["random"].to_numpy()
            study = writing.with_random_marks(study, np.flatnonzero(marked), True) if marked.any() else study
            self.receipt.note(f"Marked as drawn at random: {count(drawn.sum(), self.noun)}.")
        if columns:
            self.receipt.note(f"Kept as attributes, not as codes: {listed(list(columns), 12)}.")
        return self._with_values(study, columns)

    def _check_key(self) -> None:
        sheet = self.sheet
        names = self.documents.names
        noun = self.noun
        if names.empty:
            raise CodecurveError(f"{sheet} holds attributes, but the study has no sentences. Import those first.")
        ours = listed([f'"{name}"' for name in names.head(3)])
        choose = f"Give the column that names the {noun}s that role (`--columns NAME={noun}`)."
        if not sheet.has(self.key):
            raise CodecurveError(
                f"{sheet} has no one column that clearly names the study's {noun}s, such as {ours}. "
                f"Its columns are {listed(list(sheet.rows), 12)}. {choose}"
            )
        if not self.rows.empty:
            return
        cells = sheet[self.key]
        if (self.found == SEVERAL).any():
            problem = f"fits several of the study's {noun}s, and no row fits just one. Spell them as the study does."
            sheet.refuse(pd.Series(self.found == SEVERAL, cells.index), problem, cells)
        theirs = listed([f'"{cell[:60]}"' for cell in cells[cells != ""].head(3)]) or "nothing"
        cause = " The study names no documents, so a row must give a sentence's id." if noun == "sentence" else ""
        raise CodecurveError(
            f'No row of {sheet} matches a {noun} of the study: "{self.key}" has {theirs}, where the study has {ours}.'
            f"{cause} Correct the names. Is it the wrong column? {choose} "
            f"If the rows are new sentences, {self._as_coding}"
        )

    def _ask_what_it_is(self) -> None:
        others = listed([header for header in self.sheet.rows if fold(header) != fold(self.key)], 8)
        self.receipt.ask_about(
            "sheets",
            self.sheet.path,
            f'Under "{self.key}", {self.sheet} seems to name {count(len(np.unique(self.document)), self.noun)} of the '
            f"study. It also has {others}. What does it hold?",
            {"attributes": f"Attributes of those {self.noun}s", "coding": "Coding, texts or other sentences"},
        )

    def _columns(self) -> dict[str, pd.Series]:
        """Each attribute's value for every document of the study, or a blank."""
        mapping = self.receipt.mapping
        spelling = {fold(name): name for name in self.study.attribute_types}
        columns = {}
        skipped = []
        empty = []
        for header in self.rows:
            if fold(header) == fold(self.key):
                continue
            if mapping.skips(header) or (header == ROW_NUMBERS and self.rows[header].str.isdigit().all()):
                skipped.append(header)
                continue
            cells = self._without_missing(self.rows[header].reset_index(drop=True))
            if cells.eq("").all():
                empty.append(header)
            else:
                name = spelling.setdefault(fold(name_in("attribute", header)), name_in("attribute", header))
                columns[name] = self._by_document(name, self._with_dates(name, cells))
        if not columns:
            raise CodecurveError(f'{self.sheet} has no values beside "{self.key}" for the study\'s {self.noun}s.')
        for headers, what in (skipped, "were skipped"), (empty, f"are empty for the study's {self.noun}s"):
            if headers:
                self.receipt.note(f"Columns that {what}: {listed(headers, 12)}.")
        return columns

    def _without_missing(self, cells: pd.Series) -> pd.Series:
        """Among numbers, dates or marks, `NA` is no value. Among names it may be Namibia."""
        missing = cells.isin([*self.receipt.mapping.missing, *lexicon.SPREADSHEET_ERRORS])
        if not missing.any():
            return cells
        rest = cells[~missing & (cells != "")]
        is_typed = all(lexicon.is_number(cell) or lexicon.mark_of(cell) is not None for cell in rest.unique())
        if not is_typed and not dates.holds_dates(rest):
            return cells
        self.receipt.note(f'Taken as blank under "{cells.name}": {listed(cells[missing].unique().tolist())}.')
        return cells.mask(missing, "")

    def _with_dates(self, name: str, cells: pd.Series) -> pd.Series:
        if not dates.holds_dates(cells):
            return cells
        held = None
        if name in self.study.attribute_types:
            held = first_given(self.study.attributes[name], self.documents.of_sentence, len(self.documents.names))
            held = held.take(self.document).reset_index(drop=True)
        units = incoming.units({"row": self.rows.index, "source": str(self.sheet)})
        return with_iso_dates(cells, held, incoming.Incoming(units), self.receipt)

    def _by_document(self, name: str, cells: pd.Series) -> pd.Series:
        own = first_given(cells, self.document, len(self.documents.names))
        given = (cells != "").to_numpy()
        differs = given & values.differ(name, cells, own.take(self.document))
        if differs.any():
            second = int(differs.argmax())
            first = int((given & (self.document == self.document[second])).argmax())
            more = len(np.unique(self.document[differs])) - 1
            raise CodecurveError(
                f"{self.sheet}: rows {self.rows.index[first]} and {self.rows.index[second]} are both about the "
                f'{self.noun} "{self.documents.names.iat[self.document[first]]}", but "{name}" is '
                f'"{cells.iat[first][:60]}" in one and "{cells.iat[second][:60]}" in the other. '
                + (f"The rows of {count(more, f'other {self.noun}')} differ too. " if more else "")
                + f"Keep one row for each {self.noun}. If the rows are sentences or readings, {self._as_coding}"
            )
        return own

    def _describe(self, columns: dict[str, pd.Series]) -> None:
        sheet = self.sheet
        receipt = self.receipt
        names = self.documents.names
        noun = self.noun
        filled = np.logical_or.reduce([(own != "").to_numpy() for own in columns.values()])
        within = f" ({count(filled[self.documents.of_sentence].sum(), 'sentence')})" if noun == "document" else ""
        receipt.described.append(f"{count(len(columns), 'attribute')} of {count(filled.sum(), noun)}")
        receipt.sources.append(
            f'{sheet}: {count(len(sheet.rows), "row")}, matched by "{self.key}", with values for '
            f"{count(filled.sum(), noun)}{within}." + (f" Skipped {listed(sheet.skipped, 9)}." if sheet.skipped else "")
        )
        receipt.bad_rows += sheet.bad_rows
        for kind, what in (UNKNOWN, f"no {noun}"), (SEVERAL, f"several {noun}s equally well"):
            cells = sheet[self.key][self.found == kind]
            if len(cells):
                rows = _some([f'"{cell[:60]}" (row {row})' for row, cell in cells.head(_SHOWN).items()], len(cells))
                receipt.note(f"Skipped: {count_that(len(cells), 'row', 'matches', 'match')} {what} in {sheet}: {rows}.")
        written = self.sheet[self.key][self.found >= 0].array
        ours = names.take(self.document).array
        loose = np.flatnonzero(written != ours)
        if len(loose):
            example = f'"{written[loose[0]]}" for "{ours[loose[0]]}"'
            receipt.note(f"Matched in spite of the spelling: {count(len(loose), 'row')}, such as {example}.")
        if repeats := len(self.document) - len(np.unique(self.document)):
            receipt.note(f"Counted once: {count(repeats, 'row')} of {sheet} for a {noun} that has one already.")
        bare = names[~filled]
        if len(bare):
            which = _some(bare.head(_SHOWN).tolist(), len(bare))
            receipt.note(f"{len(bare):,} of the study's {count(len(names), noun)} got no values from {sheet}: {which}.")
        else:
            receipt.note(f"Every {noun} of the study got values from {sheet}.")
        if receipt.preview.empty:
            first = pd.unique(self.document)[:_ROWS_SHOWN]
            shown = {noun: names, **{name: own for name, own in columns.items() if name != noun}}
            receipt.preview = pd.DataFrame({name: own.take(first).array for name, own in shown.items()})

    def _with_values(self, study: Study, columns: dict[str, pd.Series]) -> Study:
        of_sentence = self.documents.of_sentence
        standing = {}
        conflicts = {}
        replacing = self.receipt.mapping.conflicts == "replace"
        has_news = bool(study.record.under_way)
        for name, own in columns.items():
            sentences = np.flatnonzero((own != "").to_numpy()[of_sentence])
            new = own.take(of_sentence[sentences]).set_axis(sentences)
            if name not in study.attribute_types:
                standing[name], has_news = new, True
                continue
            held = study.attributes[name].take(sentences)
            unlike = (held != "") & (held != new)
            pairs = pd.DataFrame({"document": of_sentence[sentences], "held": held, "new": new})[unlike]
            pairs = pairs.drop_duplicates()
            pairs = pairs[values.differ(name, pairs["held"], pairs["new"])]
            if len(pairs):
                conflicts[name] = pairs.drop_duplicates("document").assign(attribute=name)
            standing[name] = new if replacing else new[~unlike]
            has_news |= bool((held == "").any() or (replacing and unlike.any()))
        if conflicts:
            self._report(pd.concat(conflicts.values()), replacing)
        # An import holds all that its files say, known or not. It then stays whole if an earlier one is taken back.
        if has_news:
            for name, new in standing.items():
                study = writing.with_attribute(study, name, new.index.to_numpy(), new)
        return study

    def _report(self, conflicts: pd.DataFrame, replacing: bool) -> None:
        receipt = self.receipt
        first = conflicts.head(_CONFLICTS_SHOWN)
        names: Array = self.documents.names.take(first["document"]).to_numpy()
        shown = pd.DataFrame({self.noun: names, "attribute": first["attribute"].array})
        shown["in the study"] = first["held"].array
        shown["in the file"] = first["new"].array
        receipt.conflicts = receipt.conflicts if len(receipt.conflicts) else shown
        examples = [f'{name} of "{own}" is "{new}" for "{old}"' for own, name, old, new in shown.head(3).to_numpy()]
        what = f"{count(len(conflicts), 'value')} of {count(conflicts['document'].nunique(), self.noun)}"
        receipt.ask(
            "conflicts",
            f"{self.sheet} differs from the study in {what}: {'; '.join(examples)}. Which should stand?",
            required=False,
            keep="Keep what the study has",
            replace="Replace it with the files",
        )
        receipt.keeps_other_values |= not replacing
        receipt.note(f"{'Replaced' if replacing else 'Skipped, as the study has other values'}: {what}.")


def _some(first: list[str], total: int) -> str:
    """The first of many names, and how many more there are."""
    return listed([*first, *([f"{total - len(first):,} more"] if total > len(first) else [])], _SHOWN + 1)
