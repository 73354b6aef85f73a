"""A sheet and its mapping become the long table."""

import ast
import csv
import re
from collections import defaultdict
from pathlib import PurePath

import numpy as np
import pandas as pd

from codecurve.arrays import Array
from codecurve.cells import DESIGN_COLUMNS, each, fold, name_in
from codecurve.errors import CodecurveError
from codecurve.importing import incoming, words
from codecurve.importing.incoming import Incoming
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import ADJUDICATED, HUMAN, MACHINE, cells_of, join_codes, table
from codecurve.wording import count, listed

# The variable of columns that are named only for their coders.
UNNAMED_VARIABLE = "label"
_NO, _YES, _BLANK, _NOT_READ, _OTHER = range(5)


def to_incoming(sheet: Sheet, mapping: Mapping, receipt: Receipt) -> Incoming:
    return _Layout(sheet, mapping, receipt).read()


def listed_codes(cell: str, separator: str) -> list[str]:
    """The codes in a cell: `a; b`, with quotes as in CSV, or `['a', 'b']` as programs write it."""
    if re.fullmatch(r"""\[\s*((['"])[^'"\\\n]*\2\s*,\s*)*((['"])[^'"\\\n]*\4\s*)?\]""", cell):
        items = ast.literal_eval(cell)
    else:
        lines = cell[: csv.field_size_limit()].splitlines()
        delimiter = ";" if separator == "\n" else separator
        items = [item for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) for item in row]
    return list(filter(None, map(words.value_of, items)))


class _Layout:
    def __init__(self, sheet: Sheet, mapping: Mapping, receipt: Receipt) -> None:
        self.sheet, self.mapping, self.receipt = sheet, mapping, receipt
        self.missing = {words.value_of(fold(word)) for word in mapping.missing}
        self.headers = {fold(column): (*parts, "", "")[:2] for column, parts in mapping.headers.items()}
        self.own = ["coder_kind", "decides", "decided_at", "not_judged", *DESIGN_COLUMNS] * mapping.is_long_format
        self.unread = 0  # cells of categories
        self.declared: list[str] = []
        self.exclusive: set[str] = set()
        self.coder, self.round = self._coder_and_round()

    def read(self) -> Incoming:
        labels = self._labels()
        random = each(self.sheet["random"], self._state, "int8")
        is_flag = not (random == _OTHER).any()
        taken = {*map(fold, self.mapping.columns), *self.own, *["random"] * is_flag}
        rows = self.sheet.rows.reset_index(drop=True)
        attributes = {name_in("attribute", name): rows[name] for name in rows if fold(name) not in taken}
        design = self._design()
        # Of a sentence that was dealt, the export says more than that it was drawn at random.
        marked = (random == _YES).to_numpy() & is_flag & (design.empty or (design["dealt_in"] == "").to_numpy())
        return Incoming(
            self._units().assign(random=marked),
            labels,
            pd.DataFrame({name: cells for name, cells in attributes.items() if (cells != "").any()}),
            table("codebook", {"code": self.declared, "variable": [""] * len(self.declared)}),
            frozenset(self.exclusive),
            self._machines(),
            design,
        )

    def _design(self) -> pd.DataFrame:
        if not self.own or not any(map(self.sheet.has, DESIGN_COLUMNS)):
            return pd.DataFrame()
        cells = {name: self.sheet[name] for name in (*DESIGN_COLUMNS, "variable")}
        return pd.DataFrame(cells | {"coder": self.coder, "round": self.round}).reset_index(drop=True)

    def _refuse(self, rows: pd.Series, problem: str, cells: pd.Series | None = None) -> None:
        if rows.any():
            row = rows.idxmax()
            value = "" if cells is None else f'"{cells[row][:60]}" '
            raise CodecurveError(f"{self.sheet}, row {row}: {value}{problem}")

    def _coder_and_round(self) -> tuple[pd.Series, pd.Series]:
        sheet, mapping = self.sheet, self.mapping
        stem = PurePath(sheet.file).stem
        (of_file, file_round), (of_sheet, sheet_round) = map(words.coder_and_round, (stem, sheet.name))
        named = of_sheet if mapping.coders == "sheets" and of_sheet else of_file or stem
        coder = pd.Series(mapping.coder_name or (words.coder_named(named)), sheet.rows.index)
        if mapping.coders == "column" and sheet.has(mapping.coder):
            coder = each(sheet[mapping.coder], words.value_of)
        if sheet.has(mapping.round):
            return coder, each(sheet[mapping.round], lambda cell: words.value_of(cell) or mapping.round_name)
        # The long format says all that it has to say in its columns.
        implied = "" if mapping.is_long_format else sheet_round or file_round
        return coder, pd.Series(mapping.round_name or implied, sheet.rows.index)

    def _units(self) -> pd.DataFrame:
        sheet, mapping = self.sheet, self.mapping
        document, text = self._ids(mapping.document), sheet[mapping.text]
        parts = [self._ids(column) for column in mapping.sentence if sheet.has(column)]
        name = parts[0] if parts else sheet[""]
        for part in parts[1:]:
            name = (name + "/" + part).mask((name == "") & (part == ""), "")
        if not parts and not sheet.has(mapping.text):
            if mapping.coders == "column" and sheet.has(mapping.coder):
                raise CodecurveError(
                    f"{sheet} has no column for the sentence's id or text, so coders' rows cannot be paired. "
                    'Add a "sentence" or a "text" column, or name it in the mapping. '
                    "If each sentence is a column, transpose the table."
                )
            name = (document.groupby(document).cumcount() + 1).astype("str")
            self.receipt.note("With no id and no text, each row is taken as one sentence, named by its position.")
        elif not parts:
            self.receipt.note("With no id, a sentence is known by its document and text. Repeats are kept apart.")
        self._refuse((name == "") & (text == ""), "has neither a sentence id nor a text. Fill one in, or remove it.")
        columns = {"document": document, "name": name, "text": text, "source": str(sheet), "row": sheet.rows.index}
        occurrence = self._occurrence(document, text) if (name == "").any() else 0
        return incoming.units({**columns, "occurrence": occurrence, "loose": not sheet.has(mapping.document)})

    def _ids(self, column: str) -> pd.Series:
        cells = self.sheet[column]
        if not cells.str.contains(r"[.,]0+$|[eE]\+\d|[０-９]").any():
            return cells
        self._refuse(
            cells.str.fullmatch(r"\d([.,]\d+)?[eE]\+[1-9]\d"),
            f'in "{column}" is an id that a spreadsheet has rounded. Format the column as text and fill it again.',
            cells,
        )
        # 7.0 is the id 7, unless the column also has ids such as 7.1.
        whole = each(cells, words.value_of)
        return whole if whole.str.fullmatch(r"\d*").all() else cells

    def _occurrence(self, document: pd.Series, text: pd.Series) -> Array:
        """Which of a document's identical texts each row means: for each coder, the first is the first."""
        same = pd.Series(pd.factorize(incoming.text_key(document, text))[0])
        if not same.duplicated().any():
            return np.zeros(len(same), int)
        who = each(self.coder, fold) + "\x1f" + self.round + "\x1f" + self.sheet[self.mapping.variable]
        reader = pd.factorize(who + "\x1f" + self.sheet["decides"])[0]
        nth = same.groupby([same, reader]).cumcount()
        # Where a sentence's rows stand together, their place also tells which repeat a lone row belongs to.
        run = (same != same.shift()).cumsum()
        slot = same.groupby([run, same.groupby([run, reader]).cumcount()]).ngroup()
        by_place = slot.groupby(same).rank(method="dense").astype(int) - 1
        most = nth.groupby(same).transform("max")
        placed = by_place.groupby(same).transform("max") == most
        if len(unsure := same.index[~placed & (nth.groupby([same, reader]).transform("max") < most)]):
            self.receipt.note(
                f"{self.sheet}, row {self.sheet.rows.index[unsure[0]]}: this text is repeated, and not equally often "
                "for each coder. Repeats were paired in order. Add a column of sentence ids to be sure."
            )
        return by_place.where(placed, nth).to_numpy()

    def _machines(self) -> frozenset[str]:
        if not self.own:
            return frozenset()
        kind = each(self.sheet["coder_kind"], fold)
        self._refuse(~kind.isin(["", HUMAN, MACHINE]), f"is no coder_kind. Use {HUMAN} or {MACHINE}.", kind)
        machines = frozenset(self.coder[kind == MACHINE].unique())
        self._refuse(
            (kind == HUMAN) & self.coder.isin(machines), "is a human here and a machine elsewhere.", self.coder
        )
        return machines

    def _labels(self) -> pd.DataFrame:
        mapping = self.mapping
        lists, marks = defaultdict(list), defaultdict(list)
        categories = []
        for column in filter(self.sheet.has, mapping.coding_columns):
            in_header = column if mapping.coders == "headers" else ""
            coder, name = self.headers.get(fold(column), (in_header, ""))
            if column in mapping.lists:
                lists[coder, name].append(column)
            elif column in mapping.marks:
                marks[coder].append((column, name or (UNNAMED_VARIABLE if in_header else name_in("code", column))))
            else:
                categories.append((column, coder, name or (UNNAMED_VARIABLE if in_header else column)))
        if self.sheet.has(mapping.agreed):
            variables = {self._variable_of(column) for column in mapping.categories}
            marked = {name for columns in marks.values() for _, name in columns}
            if len(variables) == 1 and not mapping.lists and not mapping.marks:
                categories.append((mapping.agreed, ADJUDICATED, variables.pop()))
            elif len(marked) == 1 and not mapping.lists and not mapping.categories:
                marks[ADJUDICATED].append((mapping.agreed, marked.pop()))
            else:
                lists[ADJUDICATED, ""].append(mapping.agreed)
        parts = [self._list(columns, *key) for key, columns in lists.items()]
        parts += [self._marks(columns, coder) for coder, columns in marks.items()]
        parts += [self._category(*entry) for entry in categories]
        if self.unread:
            self.receipt.note(f"{self.sheet}: {count(self.unread, 'blank or missing cell')} counted as not read.")
        return pd.concat(parts, ignore_index=True) if parts else incoming.labels()

    def _variable_of(self, column: str) -> str:
        name = self.headers.get(fold(column), ("", ""))[1]
        return name or (UNNAMED_VARIABLE if self.mapping.coders == "headers" else column)

    def _coders(self, coder: str) -> pd.Series:
        return pd.Series(coder, self.sheet.rows.index) if coder else self.coder

    def _rows(self, coder: str, read: pd.Series, codes: pd.Series, **columns: object) -> pd.DataFrame:
        coders = self._coders(coder)
        self._refuse((coders == "") & (codes != ""), "has no coder. Name the coder in that row.", codes)
        if self.own:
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

    def _list(self, columns: list[str], coder: str, variable: str) -> pd.DataFrame:
        mapping = self.mapping
        cells = self.sheet[columns[0]]
        for column in columns[1:]:
            cells = cells + "\n" + self.sheet[column]
        no_code = self.missing if mapping.is_long_format else self.missing | words.NOTHING

        def codes(cell: str) -> str:
            found = [code for code in listed_codes(cell, mapping.separator) if fold(code) not in no_code]
            return join_codes(found) if found else ""

        def state(cell: str) -> int:
            found = {fold(line) for line in cell.split("\n")} - {""}
            return _BLANK if not found else _NOT_READ if all(map(self._is_missing, found)) else _YES

        states, coders = each(cells, state, "int8"), self._coders(coder)
        if "na" not in self.missing and ((cells == "NA") | (coders == "NA")).any():
            self.receipt.note(
                '"NA" was read as a name. If it means "not read", list it under "missing" in the mapping.'
            )
        blank = (states == _BLANK) & (not mapping.is_long_format)
        agreed = each(coders, fold) == ADJUDICATED
        keep_blank = agreed | self._blank_is_no(blank & ~agreed & (coders != ""), f'under "{columns[0]}"')
        variables = self.sheet[mapping.variable] if self.sheet.has(mapping.variable) else variable
        read = (states != _NOT_READ) & (~blank | keep_blank)
        return self._rows(coder, read, each(cells, codes), variable=variables, blank=blank & agreed)

    def _category(self, column: str, coder: str, variable: str) -> pd.DataFrame:
        cells = each(self.sheet[column], lambda cell: "" if self._is_missing(cell) else words.value_of(cell))
        values = set(cells.unique())
        several = [cell for cell in values if ";" in cell and set(listed_codes(cell, ";")) & values]
        self._refuse(cells.isin(several), f'holds several codes, but "{column}" is mapped as one category.', cells)
        self._refuse(
            cells.isin(words.SPREADSHEET_ERRORS), f'under "{column}" is a formula\'s error. Correct it.', cells
        )
        worded = sorted(value for value in values if value and not words.is_number(value))
        if worded and cells.isin(worded).mean() < 0.05 * (cells != "").mean():
            self.receipt.note(f'"{column}" holds numbers, and also {listed(worded)}. Each was read as a category.')
        blanks = int((cells == "").sum())
        if coder != ADJUDICATED:
            self.unread += blanks
        elif blanks:
            self.receipt.note(f'{self.sheet}: no agreed label under "{column}" in {count(blanks, "row")}.')
        named = self.sheet[self.mapping.variable] if self.sheet.has(self.mapping.variable) else None
        self.exclusive |= {variable} if named is None else set(named.unique())
        codes = each(cells, lambda cell: cell and join_codes([cell]))
        return self._rows(coder, cells != "", codes, variable=variable if named is None else named)

    def _state(self, cell: str) -> int:
        if (mark := words.mark_of(cell)) is not None:
            return int(mark)
        return _BLANK if not cell else _NOT_READ if self._is_missing(cell) else _OTHER

    def _is_missing(self, cell: str) -> bool:
        return words.value_of(fold(cell)) in self.missing

    def _states(self, column: str) -> Array:
        states = each(self.sheet[column], self._state, "int8")
        problem = (
            f'under "{column}" is neither a yes (1, x) nor a no (0). '
            'Correct it, list it under "missing" in the mapping, or map the column as categories.'
        )
        self._refuse(states == _OTHER, problem, self.sheet[column])
        return states.to_numpy()

    def _marks(self, columns: list[tuple[str, str]], coder: str) -> pd.DataFrame:
        names, index = [name for _, name in columns], self.sheet.rows.index
        states = np.column_stack([self._states(column) for column, _ in columns])
        none = (self._states(self.mapping.none) == _YES) & (not coder)
        self._refuse(pd.Series(none & (states == _YES).any(1), index), 'is marked both "none" and with a code.')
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
        if unread := int((~judged.any(1)).sum()) * (not coder):
            self.receipt.note(f"{self.sheet}: {count(unread, 'row')} with no mark, counted as not read.")
        codes, covers = (cells_of(chosen, names).set_axis(index) for chosen in (states == _YES, judged))
        if len(names) == 1 and self.sheet.has(self.mapping.variable):  # each row names the code that it marks
            named = each(self.sheet[self.mapping.variable], lambda name: name and join_codes([name]))
            codes, covers = named.where(codes != "", ""), named.where(covers != "", "")
        else:
            self.declared += names
        return self._rows(coder, covers != "", codes, covers=covers, blank=untouched & agreed)
