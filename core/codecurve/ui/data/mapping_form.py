"""Plain controls for correcting a guessed mapping. Each shows the mapping as it stands, and reports one change."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from codecurve.conventions.wording import join_list, split_list
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.contents import Contents
from codecurve.importing.readers.files import ENCODINGS
from codecurve.importing.receipt import Receipt
from codecurve.study.editing import with_renaming
from codecurve.ui import text
from codecurve.ui.data import common
from codecurve.ui.data.sheet_view import Correct

_CODERS = {
    "column": "In a column",
    "headers": "In the headers",
    "files": "One file each",
    "sheets": "One sheet each",
    "rows": "Nowhere: a sentence's rows are its raters",
}
_MEANINGS = {
    "": "Guess",
    "coder": "The coder",
    "code": "A code or variable",
    "question": "A survey question",
    "round": "The round",
    "document": "The document",
    "nothing": "Nothing",
}
_IDS = {"": "Guess", "run-on": "Run on", "restart": "Start again in each file", "text": "Give way to the texts"}
_SEPARATORS = {";": "Semicolon", ",": "Comma", "|": "Bar", "/": "Slash", "+": "Plus", " ": "Space"}
_SEPARATORS |= {mark: f"Wide {mark}" for mark in "、，；"}


def show(
    contents: Contents, mapping: Mapping, receipt: Receipt | None, correct: Correct, key: str
) -> list[Callable[[], object]]:
    """`key` tells one import from the next. Returns what applies the new names that are typed but not yet applied."""
    form = _Form(contents, mapping, correct, key)
    if contents.having("coding", "texts"):
        with st.expander("Where the coders are named, and what the names of files and sheets mean"):
            form.structure()
    with st.container():
        if receipt and receipt.codes:
            with st.expander("Rename or merge coders and codes, and mark machines"):
                form.names(receipt)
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

    def structure(self) -> None:
        sheets = self.contents.sheets
        has = {"folder": any(s.folder for s in sheets), "file": True, "sheet": any(s.name for s in sheets)}
        with st.container(horizontal=True):
            self._choice("coders", "Where the coders are named", _CODERS)
            for source in filter(has.get, has):
                meaning = self.mapping.names.get(source, "")
                change = partial(self._set_meaning, source)
                look = {"options": list(_MEANINGS), "format_func": _MEANINGS.get}
                common.mirror(st.selectbox, f"A {source}'s name is", meaning, change, **look)
            self._choice("ids", "Sentence ids", _IDS)
        is_turned = any(about.get("transpose") for about in self.mapping.sheets.values())
        common.mirror(st.checkbox, "Each sentence is a column, and each coder a row", is_turned, self._transpose)

    def _transpose(self, is_turned: bool) -> None:
        for sheet in self.contents.sheets:
            self.correct("sheets", {"transpose": "yes" if is_turned else ""}, sheet.path)

    def _set_meaning(self, source: str, meaning: str) -> None:
        self.correct("names", {name: own for name, own in (self.mapping.names | {source: meaning}).items() if own})

    def names(self, receipt: Receipt) -> None:
        self._renaming("coder", receipt.coders)
        text.small('A coder who is renamed "adjudicated" gives the agreed label.')
        self._renaming("code", receipt.codes)
        change = partial(self.correct, "machines")
        common.mirror(st.multiselect, "Machines", receipt.machines, change, options=receipt.coders, placeholder="None")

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
            if self.contents.sheets:
                self._choice("separator", "Codes in a cell are parted by", _SEPARATORS)
                common.mirror(
                    st.text_input,
                    'Values that mean "not read"',
                    join_list(self.mapping.missing),
                    lambda typed: self.correct("missing", [word.strip() for word in split_list(typed)]),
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
