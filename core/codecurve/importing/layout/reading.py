"""A sheet and its mapping become the long table."""

from functools import partial, reduce

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import DESIGN_COLUMNS, each, fold, name_in
from codecurve.conventions.wording import listed
from codecurve.importing import incoming, lexicon
from codecurve.importing.incoming import Incoming
from codecurve.importing.layout.labels import Labels
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.batches import batches
from codecurve.study.terms import HUMAN, MACHINE, table
from codecurve.study.view import Study

_LONG_COLUMNS = ("coder_kind", "decides", "decided_at", "not_judged", *DESIGN_COLUMNS)


def to_incoming(sheet: Sheet, study: Study, receipt: Receipt) -> Incoming:
    return _SheetReader(sheet, study, receipt).read()


def without_bad_rows(sheet: Sheet, mapping: Mapping) -> Sheet:
    if names := list(filter(sheet.has, (*mapping.sentence, mapping.text))):
        nameless = pd.concat([sheet[name] == "" for name in names], axis=1).all(axis=1)
        advice = f"Fill in {listed(names)}, or give the role of sentence or text to another column (`--columns`)."
        sheet = sheet.without(nameless, "with neither an id nor a text", advice)
    blank = sheet[mapping.text] == ""
    if sheet.has(mapping.text) and blank.any() and not mapping.is_long_format:
        is_alone = blank & ((sheet.rows != "").sum(axis=1) == 1)
        has_words = sheet.rows.iloc[:, 0].str.contains(r"\s")
        if not has_words[~is_alone].any():
            sheet = sheet.without(is_alone & has_words, "with only a heading")
    for column in filter(sheet.has, mapping.coding_columns if "skip" in mapping.values.values() else ()):
        unwanted = each(sheet[column], partial(mapping.meaning, column)) == "skip"
        sheet = sheet.without(unwanted, "that the mapping skips")
    for column, value in lexicon.TURNED_DOWN.items():
        if sheet.has(column) and not mapping.is_long_format:
            sheet = sheet.without(sheet[column].str.lower() == value, f'with "{value}" under "{column}"')
    nobody = sheet[mapping.coder] == ""
    if mapping.coders == "column" and sheet.has(mapping.coder) and nobody.any():
        coded = pd.concat([sheet[name] != "" for name in ("", *mapping.coding_columns)], axis=1).any(axis=1)
        sheet = sheet.without(nobody & coded, "with codes and no coder", "Name the coder in each.")
    return sheet


def _is_batch_list(sheet: Sheet, study: Study) -> bool:
    """Whether it is the list that a draw gave. Its column `batch` then says nothing about a sentence."""
    if not all(map(sheet.has, ("batch", "sentence", "coder"))) or "batch" in study.attribute_types:
        return False
    return bool(sheet["batch"].isin([str(batch.number) for batch in batches(study)]).all())


class _SheetReader:
    def __init__(self, sheet: Sheet, study: Study, receipt: Receipt) -> None:
        self.sheet = sheet
        self.mapping = receipt.mapping
        self.receipt = receipt
        self.about = receipt.mapping.sheets.get(sheet.path, {})
        self.labels = Labels(sheet, study.codebook, receipt)
        self.is_batch_list = _is_batch_list(sheet, study)
        self.coder = self.labels.coder
        self.round = self.labels.round
        self.own = _LONG_COLUMNS if self.mapping.is_long_format else ()

    def read(self) -> Incoming:
        labels = self.labels.read()
        random = each(self.sheet["random"], self._flag, "object")
        is_flag = random.notna().all()
        taken = {*self.own, *(column for column, role in self.mapping.roles.items() if role != "attributes")}
        if is_flag:
            taken.add("random")
        rows = self.sheet.rows.reset_index(drop=True)
        if self.is_batch_list:
            taken.add("batch")
        attributes = {name_in("attribute", name): rows[name] for name in rows if fold(name) not in taken}
        if question := self.about.get("question"):
            attributes["question"] = pd.Series(question, rows.index, "str")
        design = self._design()
        # Of a sentence that was dealt, the export says more than that it was drawn at random.
        marked = random.eq(True).to_numpy() & is_flag & (design.empty or (design["dealt_in"] == "").to_numpy())
        return Incoming(
            self._units().assign(random=marked),
            labels,
            pd.DataFrame({name: cells for name, cells in attributes.items() if (cells != "").any()}),
            table("codebook", {"code": self.labels.declared, "variable": [""] * len(self.labels.declared)}),
            frozenset(self.labels.exclusive),
            self._machines(),
            design,
        )

    def _flag(self, cell: str) -> bool | None:
        return lexicon.mark_of(cell) if cell and not self.mapping.meaning("random", cell) else False

    def _design(self) -> pd.DataFrame:
        if not self.own or not any(map(self.sheet.has, DESIGN_COLUMNS)):
            return pd.DataFrame()
        cells = {name: self.sheet[name] for name in (*DESIGN_COLUMNS, "variable")}
        return pd.DataFrame(cells | {"coder": self.coder, "round": self.round}).reset_index(drop=True)

    def _units(self) -> pd.DataFrame:
        sheet, mapping = self.sheet, self.mapping
        is_loose = not sheet.has(mapping.document) and not self.about.get("document")
        if sheet.has(mapping.document):
            document = self._ids(mapping.document)
        else:
            document = sheet[""] + self.about.get("document", "")
        name = self._names(document)
        text = sheet[mapping.text]
        prefix = self.about.get("question") or self.about.get("prefix", "")
        if prefix or mapping.ids == "restart":
            lot = ((self.round if mapping.ids == "restart" else sheet[""]) + f" {prefix}").str.strip()
            name = name.mask((name != "") & (lot != ""), lot + "/" + name)
        columns = {"document": document, "name": name, "text": text, "source": str(sheet), "row": sheet.rows.index}
        occurrence = self._occurrence(document, text) if (name == "").any() else 0
        return incoming.units({**columns, "occurrence": occurrence, "loose": is_loose})

    def _names(self, document: pd.Series) -> pd.Series:
        """Each row's id; or nothing, if its text identifies it; or else its position."""
        sheet, mapping = self.sheet, self.mapping
        id_columns = list(filter(sheet.has, mapping.sentence))
        if mapping.join != "position" and id_columns:
            parts = map(self._ids, id_columns)
            return reduce(lambda name, part: (name + "/" + part).mask((name == "") & (part == ""), ""), parts)
        if sheet.has(mapping.text) and mapping.join != "position" and not self.about.get("question"):
            self.receipt.note("With no id, a sentence is known by its document and text. Repeats are kept apart.")
            return sheet[""]
        if mapping.coders == "column" and sheet.has(mapping.coder):
            raise CodecurveError(
                f"{sheet} has no column for the sentence's id or text, so coders' rows cannot be paired. "
                'Add a "sentence" or a "text" column, or name it in the mapping. '
                "If each sentence is a column, transpose the table, or have the mapping do it."
            )
        self.receipt.note("With no id, each row is taken as one sentence, named by its position.")
        return (document.groupby(document).cumcount() + 1).astype("str")

    def _ids(self, column: str) -> pd.Series:
        cells = self.sheet[column]
        if not cells.str.contains(r"[.,]0+$|[eE]\+\d|[０-９]").any():
            return cells
        self.sheet.refuse(
            cells.str.fullmatch(r"\d([.,]\d+)?[eE]\+[1-9]\d"),
            f'in "{column}" is an id that a spreadsheet has rounded. Format the column as text and fill it again.',
            cells,
        )
        # 7.0 is the id 7, unless the column also has ids such as 7.1.
        whole = each(cells, lexicon.value_of)
        return whole if whole.str.fullmatch(r"\d*").all() else cells

    def _occurrence(self, document: pd.Series, text: pd.Series) -> Array:
        """Which of a document's identical texts each row means: for each coder, the first is the first."""
        same = pd.Series(pd.factorize(incoming.text_key(document, text))[0])
        if not same.duplicated().any():
            return np.zeros(len(same), int)
        who = each(self.coder, fold) + "\x1f" + self.round + "\x1f" + self.labels.topic
        reader = pd.factorize(who + "\x1f" + self.sheet["decides"])[0]
        nth = same.groupby([same, reader]).cumcount()
        # Where a sentence's rows stand together, their place also tells which repeat a lone row belongs to.
        run = (same != same.shift()).cumsum()
        slot = same.groupby([run, same.groupby([run, reader]).cumcount()]).ngroup()
        by_place = slot.groupby(same).rank(method="dense").astype(int) - 1
        most = nth.groupby(same).transform("max")
        placed = by_place.groupby(same).transform("max") == most
        unsure = same.index[~placed & (nth.groupby([same, reader]).transform("max") < most)]
        if len(unsure):
            self.receipt.note(
                f"{self.sheet}, row {self.sheet.rows.index[unsure[0]]}: this text is repeated, and not equally often "
                "for each coder. Repeats were paired in order. Add a column of sentence ids to be sure."
            )
        return by_place.where(placed, nth).to_numpy()

    def _machines(self) -> frozenset[str]:
        if not self.own:
            return frozenset()
        kind = each(self.sheet["coder_kind"], fold)
        self.sheet.refuse(~kind.isin(["", HUMAN, MACHINE]), f"is no coder_kind. Use {HUMAN} or {MACHINE}.", kind)
        machines = frozenset(self.coder[kind == MACHINE].unique())
        self.sheet.refuse(
            (kind == HUMAN) & self.coder.isin(machines), "is a human here and a machine elsewhere.", self.coder
        )
        return machines
