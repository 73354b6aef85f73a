"""Plain controls for correcting a guessed mapping. Each shows the mapping as it stands, and reports one change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.cells import fold
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.readers.contents import Contents
from codecurve.importing.readers.files import ENCODINGS
from codecurve.importing.receipt import Receipt
from codecurve.study.editing import with_renaming
from codecurve.ui import text
from codecurve.ui.data import common
from codecurve.wording import join_list, split_list

Correct = Callable[[str, Any], None]
_CODERS = {
    "column": "In a column",
    "headers": "In the headers",
    "files": "One file each",
    "sheets": "One sheet each",
}
_SEPARATORS = {";": "Semicolon", ",": "Comma", "|": "Bar", "/": "Slash", "+": "Plus", " ": "Space"}
_SEPARATORS |= {mark: f"Wide {mark}" for mark in "、，；"}


def show(
    contents: Contents, mapping: Mapping, receipt: Receipt | None, machines: list[str], correct: Correct, key: str
) -> list[Callable[[], object]]:
    """`key` tells one import from the next. Returns what applies the new names that are typed but not yet applied."""
    form = _Form(contents, mapping, correct, key)
    if contents.tables:
        with st.expander("Correct the columns"):
            form.columns()
    with st.container():
        if receipt and receipt.codes:
            with st.expander("Rename or merge coders and codes, and mark machines"):
                form.names(receipt, machines)
        if receipt and receipt.document_names:
            with st.expander("Who read which documents"):
                form.readers(receipt)
        if not receipt and (mapping.rename_coders or mapping.rename_codes):
            st.button("Forget the new names", on_click=form.forget_names)
    with st.expander("More: the round, the encoding, splitting into sentences"):
        form.more()
    return form.renamings


@dataclass
class _Form:
    contents: Contents
    mapping: Mapping
    correct: Correct
    key: str
    renamings: list[Callable[[], object]] = field(default_factory=list)

    def columns(self) -> None:
        with st.container(horizontal=True):
            self._one("text", "Text")
            self._several("sentence", "Sentence id", "It may take more than one column.")
            self._one("document", "Document")
            self._one("round", "Round")
        with st.container(horizontal=True):
            self._choice("coders", "Where the coders are named", _CODERS)
            if self.mapping.coders == "column":
                self._one("coder", "Coder")
            self._one("agreed", "Agreed label")
        self._several("marks", "Columns that mark one code each", "Such as 1 and 0, x and blank, or yes and no.")
        self._several("categories", "Columns with one category per cell", "Each takes exactly one of its values.")
        self._several("lists", "Columns that list codes", "Several codes in a cell, or one in each numbered slot.")
        self._several("ignore", "Columns to skip", "Any other column is kept as an attribute, such as the year.")
        if self.mapping.coders == "headers":
            self._headers()

    def names(self, receipt: Receipt, machines: list[str]) -> None:
        self._renaming("coder", receipt.coders)
        text.small('A coder who is renamed "adjudicated" gives the agreed label.')
        self._renaming("code", receipt.codes)
        change = partial(self.correct, "machines")
        common.mirror(st.multiselect, "Machines", machines, change, options=receipt.coders, placeholder="None")

    def forget_names(self) -> None:
        self.correct("rename_coders", {})
        self.correct("rename_codes", {})

    def readers(self, receipt: Receipt) -> None:
        text.small("In a document that a coder read, each sentence without a code counts as their no.")
        for coder, documents in {**self.mapping.read_by, **receipt.read_by}.items():
            text.plain(coder)
            common.mirror(
                st.multiselect,
                "Documents read",
                list(documents),
                lambda chosen, coder=coder: self.correct("read_by", {**self.mapping.read_by, coder: chosen}),  # type: ignore[misc]
                key=f"data-read-{coder}",
                options=receipt.document_names,
                label_visibility="collapsed",
            )

    def more(self) -> None:
        with st.container(horizontal=True):
            self._typed("round_name", "The round, if the files do not say")
            self._typed("coder_name", "The coder, if the files do not say")
            self._choice("split", "Split texts into sentences", {None: "Guess", True: "Yes", False: "No"})
        with st.container(horizontal=True):
            self._choice("encoding", "Encoding", {"": "Guess"} | {name: name for name in ENCODINGS})
            if self.contents.tables:
                self._choice("header", "The first row is a header", {None: "Guess", True: "Yes", False: "No"})
                self._choice("separator", "Codes in a cell are parted by", _SEPARATORS)
        if self.contents.tables:
            with st.container(horizontal=True):
                self._one("none", "Column marked when no code applies")
                self._one("note", "Coder's note")
                common.mirror(
                    st.text_input,
                    'Values that mean "not read"',
                    join_list(self.mapping.missing),
                    lambda typed: self.correct("missing", [word.strip() for word in split_list(typed)]),
                )

    def _present(self, columns: tuple[str, ...]) -> list[str]:
        """Those that these files have, in their spelling. A saved mapping may name others."""
        spelling = {fold(column): column for column in self.contents.columns}
        return [spelling[fold(column)] for column in columns if fold(column) in spelling]

    def _one(self, name: str, label: str) -> None:
        value = next(iter(self._present((getattr(self.mapping, name),))), "")
        options = ["", *self.contents.columns]
        change = partial(self.correct, name)
        common.mirror(st.selectbox, label, value, change, options=options, format_func=lambda c: c or "(no column)")

    def _several(self, name: str, label: str, help: str) -> None:
        value, change = self._present(getattr(self.mapping, name)), partial(self.correct, name)
        common.mirror(
            st.multiselect, label, value, change, options=self.contents.columns, help=help, placeholder="None"
        )

    def _choice(self, name: str, label: str, options: dict[Any, str]) -> None:
        value = getattr(self.mapping, name)
        values = {shown: option for option, shown in ({value: str(value)} | options).items()}
        shown = options.get(value, str(value))
        common.mirror(st.selectbox, label, shown, lambda c: self.correct(name, values[c]), options=sorted(values))

    def _typed(self, name: str, label: str) -> None:
        common.mirror(
            st.text_input, label, getattr(self.mapping, name), lambda typed: self.correct(name, typed.strip())
        )

    def _renaming(self, what: str, names: list[str]) -> None:
        def rename(old: str, new: str) -> bool:
            self.correct(f"rename_{what}s", with_renaming(getattr(self.mapping, f"rename_{what}s"), old, new.strip()))
            return True

        self.renamings.append(common.renaming(what, names, rename, self.key, is_form=False))

    def _headers(self) -> None:
        text.small("Whose column each is, and the code or variable that it holds. Double-click a cell to change it.")
        named = {fold(column): parts for column, parts in self.mapping.headers.items()}
        rows = [(c, *(*named.get(fold(c), (c,)), "")[:2]) for c in self._present(self.mapping.coding_columns)]
        table = pd.DataFrame(rows, columns=["column", "coder", "code or variable"], dtype="str")
        key = f"data-headers-{self.key}-{hash(tuple(rows))}"

        def change() -> None:
            for row, cells in st.session_state[key]["edited_rows"].items():
                table.loc[int(row), list(cells)] = [cell or "" for cell in cells.values()]
            self.correct("headers", {column: (coder or column, name) for column, coder, name in table.to_numpy()})

        st.data_editor(table, hide_index=True, disabled=["column"], key=key, on_change=change)
