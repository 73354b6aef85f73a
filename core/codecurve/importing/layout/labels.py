"""The columns of coding in a sheet become labels: who applied which codes in each row."""

import re
from collections import defaultdict
from pathlib import PurePath

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each, fold, name_in
from codecurve.conventions.wording import count, listed
from codecurve.importing import incoming, lexicon
from codecurve.importing.incoming import UNNAMED_VARIABLE
from codecurve.importing.layout.lists import glued_parts, listed_codes, unwrapped
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import ADJUDICATED, bare, cells_of, join_codes

_NO, _YES, _BLANK, _NOT_READ, _OTHER = range(5)
_STATES = {"no": _NO, "yes": _YES, "unread": _NOT_READ}
_UNREAD, _MOST_ASKED = "\ufff0", 3
MARK_ANSWERS = {
    "unread": "Missing: the coder did not decide",
    "yes": "The code applies",
    "no": "It does not apply",
    "skip": "Its row is no coding: skip it",
    "category": "A category, like the column's other values",
}


class Labels:
    def __init__(self, sheet: Sheet, codebook: pd.DataFrame, receipt: Receipt) -> None:
        mapping = receipt.mapping
        about = receipt.mapping.sheets.get(sheet.path, {})
        self.sheet = sheet
        self.book = codebook
        self.mapping = mapping
        self.receipt = receipt
        self.headers = {fold(column): (*parts, "", "")[:2] for column, parts in mapping.headers.items()}
        self.unread = 0  # cells of categories
        self.declared: list[str] = []
        self.exclusive: set[str] = set()
        named = mapping.coder_name or about.get("coder") or PurePath(sheet.file).stem
        self.coder = self._column(mapping.coder if mapping.coders == "column" else "", named)
        self.round = self._column(mapping.round, mapping.round_name or about.get("round", ""))
        if sheet.has(mapping.round) and mapping.round_name:
            self.round = self.round.replace("", mapping.round_name)
        if mapping.coders == "rows":
            key = [mapping.document, mapping.round, mapping.variable, *(mapping.sentence or [mapping.text])]
            self.coder = "rater " + (self.coder.groupby([sheet[name] for name in key]).cumcount() + 1).astype("str")
        # Each row, or the whole sheet, may be about one code or variable.
        self.code = about.get("code", "")
        self.topic = self._column(mapping.variable, self.code)
        self.has_topic = bool(self.code) or sheet.has(mapping.variable)

    def read(self) -> pd.DataFrame:
        mapping = self.mapping
        lists = defaultdict(list)
        marks = defaultdict(list)
        categories = []
        for column in filter(self.sheet.has, () if self.sheet.role == "texts" else mapping.coding_columns):
            in_header = column if mapping.coders == "headers" else ""
            coder, name = self.headers.get(fold(column), (in_header, ""))
            if column in mapping.lists:
                # A list of no variable would judge its coder's marks as well.
                beside_marks = any(self.headers.get(fold(other), ("",))[0] == coder for other in mapping.marks)
                own_name = UNNAMED_VARIABLE if coder else mapping.lists[0]
                lists[coder, name or (own_name if beside_marks else "")].append(column)
            elif column in mapping.marks:
                marks[coder].append((column, name or (UNNAMED_VARIABLE if in_header else name_in("code", column))))
            else:
                categories.append((column, coder, name or (UNNAMED_VARIABLE if in_header else column)))
        if self.sheet.has(mapping.agreed):
            form, name = self._agreed_on({name for columns in marks.values() for _, name in columns})
            if form == "categories":
                categories.append((mapping.agreed, ADJUDICATED, name))
            elif form == "marks":
                marks[ADJUDICATED].append((mapping.agreed, name))
            else:
                lists[ADJUDICATED, ""].append(mapping.agreed)
        parts = [self._list(columns, *key) for key, columns in lists.items()]
        parts += [self._marks(columns, coder) for coder, columns in marks.items()]
        parts += [self._category(*entry) for entry in categories]
        if self.unread:
            self.receipt.note(f"{self.sheet}: {count(self.unread, 'blank or missing cell')} counted as not read.")
        return pd.concat(parts, ignore_index=True) if parts else incoming.labels()

    def _column(self, column: str, otherwise: str) -> pd.Series:
        has = self.sheet.has(column)
        return each(self.sheet[column], lexicon.value_of) if has else pd.Series(otherwise, self.sheet.rows.index, "str")

    def _variable_of(self, column: str) -> str:
        name = self.headers.get(fold(column), ("", ""))[1]
        return name or (UNNAMED_VARIABLE if self.mapping.coders == "headers" else column)

    def _agreed_on(self, marked: set[str]) -> tuple[str, str]:
        """The form of the agreed label's column, and the variable or code that it settles."""
        mapping = self.mapping
        values = set(self.sheet[self.mapping.agreed].unique()) - {""}
        variables = set(map(self._variable_of, mapping.categories))
        named = {name for name in variables if fold(name) in fold(mapping.agreed)}
        named_codes = {name for name in marked if fold(name) in fold(mapping.agreed)}
        is_alone = len(variables) + len(marked) == 1 and not mapping.lists
        is_yes_or_no = bool(values) and None not in map(lexicon.mark_of, values)
        if named or (is_alone and variables):
            return "categories", max(named or variables, key=len)
        if is_alone or (named_codes and is_yes_or_no):
            return "marks", max(named_codes or marked, key=len)
        if is_yes_or_no and marked and not mapping.lists:
            raise CodecurveError(
                f'{self.sheet}: "{mapping.agreed}" says yes or no, but not to which code. '
                "Put the code's name into its header, or skip it."
            )
        found = self._variables_with(values, variables)
        return ("categories", found.pop()) if found else ("lists", "")

    def _variables_with(self, values: set[str], variables: set[str]) -> set[str]:
        """Of several variables, the one whose cells hold the agreed label's values, if any does."""
        if self.mapping.lists:
            return set()
        columns = {
            name: [column for column in self.mapping.categories if self._variable_of(column) == name]
            for name in variables
        }
        cells = {name: pd.concat([self.sheet[column] for column in own]) for name, own in columns.items()}
        shares = {name: own[own != ""].isin(values).mean() for name, own in cells.items()}
        found = sorted(name for name, share in shares.items() if share > 0.5)
        if len(found) > 1:
            raise CodecurveError(
                f'{self.sheet}: "{self.mapping.agreed}" may be the agreed label of {listed(found)}. '
                "Put its variable's name into its header, or skip it."
            )
        return set(found)

    def _coders(self, coder: str) -> pd.Series:
        return pd.Series(coder, self.sheet.rows.index) if coder else self.coder

    def _rows(self, coder: str, read: pd.Series, codes: pd.Series, **columns: object) -> pd.DataFrame:
        coders = self._coders(coder)
        if self.mapping.is_long_format:
            columns |= {"decides": self.sheet["decides"], "time": self.sheet["decided_at"]}
            columns["unread"] = self.sheet["not_judged"]
        given = {"unit": np.arange(len(codes)), "round": self.round, "coder": coders, "codes": codes}
        rows = pd.DataFrame({**given, "note": self.sheet[self.mapping.note], **columns})
        return incoming.labels(rows[read & (coders != "")])

    def _blank_is_no(self, blank: pd.Series, where: str) -> bool:
        if not blank.any():
            return False
        answer = self.receipt.ask(
            "blank",
            f"{self.sheet} has blanks, such as in row {blank.idxmax()} {where}. What does a blank mean?",
            unread="The coder did not read it",
            no="The coder read it, and the code does not apply",
        )
        self.receipt.note(f'Blanks were read as "{"no" if answer == "no" else "not read"}".')
        return answer == "no"

    def _cells(self, column: str, variable: str) -> pd.Series:
        """A column of codes, where a cell that is not read is _UNREAD, and a date is a code again."""
        cells = self.sheet[column]
        book = self.book
        own = book["code"][(each(book["variable"], fold) == fold(variable)) | (variable in ("", UNNAMED_VARIABLE))]
        listed_as_codes = {fold(bare(code)) for code in own}  # such as NA

        def value(cell: str) -> str:
            if fold(cell) in listed_as_codes or not cell:
                return cell
            if self.mapping.meaning(column, cell) == "unread":
                return _UNREAD
            date = None if self.mapping.is_long_format else lexicon.month_and_day(cell)
            if not date:
                return cell
            as_dates = {"month-first": f"{date[0]}-{date[1]}", "day-first": f"{date[1]}-{date[0]}", "text": cell}
            is_dated = each(cells, lambda own: bool(lexicon.month_and_day(own)), "bool")
            dated = cells.index[is_dated].astype("str").tolist()
            question = (
                f'{self.sheet} has dates under "{column}", such as "{cell}", in row {listed(dated, 8)}. '
                "A spreadsheet makes these of codes such as 1-2. Which code was that?"
            )
            return as_dates[self.receipt.ask_about("dates", "", question, as_dates)]

        return each(cells if self.mapping.is_long_format else unwrapped(cells), value)

    def _list(self, columns: list[str], coder: str, variable: str) -> pd.DataFrame:
        mapping = self.mapping
        cells = self._cells(columns[0], variable)
        for column in columns[1:]:
            cells = cells + "\n" + self._cells(column, variable)
        no_code = {_UNREAD, *(lexicon.NOTHING if not mapping.is_long_format else ())}
        glued = glued_parts(cells, mapping.separator)

        def codes(cell: str) -> str:
            found = [code for code in listed_codes(cell, mapping.separator, glued) if fold(code) not in no_code]
            return join_codes(found) if found else ""

        def state(cell: str) -> int:
            found = set(cell.split("\n")) - {""}
            if not found:
                return _BLANK
            return _NOT_READ if found == {_UNREAD} else _YES

        states = each(cells, state, "int8")
        coders = self._coders(coder)
        if mapping.is_long_format and ((cells == "NA") | (coders == "NA")).any():
            self.receipt.note(
                '"NA" was read as a name. If it means "not read", list it under "missing" in the mapping.'
            )
        blank = (states == _BLANK) & (not mapping.is_long_format)
        agreed = each(coders, fold) == ADJUDICATED
        keep_blank = agreed | self._blank_is_no(blank & ~agreed & (coders != ""), f'under "{columns[0]}"')
        variables = self.topic if self.has_topic else variable
        read = (states != _NOT_READ) & (~blank | keep_blank)
        return self._rows(coder, read, each(cells, codes), variable=variables, blank=blank & agreed)

    def _category(self, column: str, coder: str, variable: str) -> pd.DataFrame:
        cells = each(self._cells(column, variable), lambda cell: lexicon.value_of(cell.replace(_UNREAD, "")))
        values = set(cells.unique())
        if len({len(value.partition(".")[2]) for value in values if "." in value}) == 1:  # not 1.10 beside 1.1
            cells = each(cells, lambda cell: re.sub(r"^(-?\d+\.\d*?[1-9])0+$", r"\1", cell))
        several = [cell for cell in values if ";" in cell and set(listed_codes(cell, ";")) & values]
        self.sheet.refuse(cells.isin(several), f'holds several codes, but "{column}" is mapped as one category.', cells)
        self.sheet.refuse(
            cells.isin(lexicon.SPREADSHEET_ERRORS), f'under "{column}" is a formula\'s error. Correct it.', cells
        )
        blanks = int((cells == "").sum())
        if coder != ADJUDICATED:
            self.unread += blanks
        elif blanks:
            self.receipt.note(f'{self.sheet}: no agreed label under "{column}" in {count(blanks, "row")}.')
        named = pd.Series(variable, cells.index, "str")
        if self.has_topic:
            alone = len(set(map(self._variable_of, self.mapping.categories))) == 1 and not self.mapping.lists
            named = self.topic if alone else self.topic + f" {variable}"
        self.exclusive |= set(named.unique())
        return self._rows(coder, cells != "", each(cells, lambda cell: cell and join_codes([cell])), variable=named)

    def _states(self, column: str, code: str) -> Array:
        mapping = self.mapping

        def state(cell: str) -> int:
            said = mapping.meaning(column, cell)
            mark = lexicon.mark_of(cell, column, code, self.code, *self.code.split("_"))
            if not cell:
                return _BLANK
            if said in _STATES:
                return _STATES[said]
            if mark is not None:
                return _YES if mark else _NO
            return _STATES.get(mapping.meaning(column, "*"), _OTHER)

        return each(self.sheet[column], state, "int8").to_numpy()

    def _marked(self, column: str, code: str) -> Array:
        """The column's states, where what is neither a yes nor a no is asked about."""
        states = self._states(column, code)
        cells = self.sheet[column]
        odd = cells[states == _OTHER].drop_duplicates()
        for row, cell in (odd if len(odd) <= _MOST_ASKED else odd.head(1)).items():
            value = lexicon.value_of(cell) if len(odd) <= _MOST_ASKED else f"{column}: *"
            what = f'{self.sheet}, row {row} has "{cell[:60]}" under "{column}", which is neither a yes nor a no. '
            self.receipt.ask_about("values", value, what + "What does such a cell mean?", MARK_ANSWERS)
        return np.where(states == _OTHER, _NOT_READ, states)

    def _marks(self, columns: list[tuple[str, str]], coder: str) -> pd.DataFrame:
        names = [name for _, name in columns]
        index = self.sheet.rows.index
        states = np.column_stack([self._marked(column, name) for column, name in columns])
        none = (self._marked(self.mapping.none, "") == _YES) & (not coder)
        self.sheet.refuse(pd.Series(none & (states == _YES).any(1), index), 'is marked both "none" and with a code.')
        coders = self._coders(coder)
        agreed = (each(coders, fold) == ADJUDICATED).to_numpy()
        blank = states == _BLANK
        untouched = blank.all(1) & ~none
        # Beside written noes a blank is in doubt. Beside nothing but marks, it is the way to say no.
        in_doubt = blank & ~untouched[:, None] & ~none[:, None] & (states == _NO).any()
        in_doubt |= (untouched & ~agreed & (not self.sheet.has(self.mapping.none)))[:, None]
        asked = pd.Series(in_doubt.any(1) & (coders != "").to_numpy(), index)
        is_no = self._blank_is_no(asked, f"under {listed([column for column, _ in columns], 3)}")
        judged = (states <= _YES) | (blank & np.where(in_doubt, is_no, ~untouched[:, None] | agreed[:, None]))
        unread = int((~judged.any(1)).sum())
        if unread and not coder:
            self.receipt.note(
                f"{self.sheet}: {count(unread, 'row')} with no mark under {listed(names, 3)}, which count as not read."
            )
        codes = cells_of(states == _YES, names).set_axis(index)
        covers = cells_of(judged, names).set_axis(index)
        if len(names) == 1 and self.has_topic:
            named = each(self.topic, lambda name: name and join_codes([name]))
            self.declared += filter(None, [self.code])
            codes = named.where(codes != "", "")
            covers = named.where(covers != "", "")
        else:
            self.declared += names
        return self._rows(coder, covers != "", codes, covers=covers, blank=untouched & agreed)
