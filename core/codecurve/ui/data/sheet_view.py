"""A sheet as it was saved, with what it holds and each column's role above it, to be changed in place."""

from functools import partial
from html import escape
from typing import Any, Protocol

import pandas as pd
import streamlit as st

from codecurve.conventions.cells import LONG_COLUMNS, fold
from codecurve.importing.mapping import CODING_FIELDS, Mapping
from codecurve.importing.readers.sheets import Sheet
from codecurve.ui import text
from codecurve.ui.data import common

_COLUMNS_AT_ONCE, _CELL_LENGTH = 30, 200
_SHEET_ROLES = {
    "coding": "Coding",
    "texts": "Texts only",
    "attributes": "Attributes",
    "codebook": "A codebook",
    "skip": "Nothing: skip it",
}
_ABOUT = ("coder", "round", "document", "code", "question")
_ROLES = {
    "text": "Text",
    "sentence": "Sentence id",
    "document": "Document",
    "round": "Round",
    "coder": "Coder's name",
    "marks": "Code: yes or no",
    "categories": "One category",
    "lists": "List of codes",
    "agreed": "Agreed label",
    "variable": "Variable's name",
    "none": "No code applies",
    "note": "Coder's note",
    "attributes": "Attribute",
    "ignore": "Skip",
}
_AMONG_ATTRIBUTES = {"document": "Match by this", "attributes": "Attribute", "ignore": "Skip"}


class Correct(Protocol):
    """Sets a field of the mapping, or its entry `about` one column, sheet or value."""

    def __call__(self, name: str, value: Any, about: str = "") -> None: ...


def show(sheets: list[Sheet], mapping: Mapping, correct: Correct, key: str) -> None:
    sheets = [sheet for sheet in sheets if sheet.role != "batch"]
    if not sheets:
        return
    st.subheader("As you saved it", anchor=False)
    text.small("Change whatever is wrong. Columns of one name have one role in all sheets. The sheet scrolls sideways.")
    if len(sheets) > 1:
        common.rows(_overview(sheets, mapping), most=5)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sheet = _chosen(sheets, key)
        _about(sheet, mapping, correct)
    headers = list(sheet.saved)
    if len(headers) > _COLUMNS_AT_ONCE:
        starts = range(0, len(headers), _COLUMNS_AT_ONCE)
        spans = {f"{start + 1} to {min(start + _COLUMNS_AT_ONCE, len(headers))}": start for start in starts}
        start = spans[st.selectbox("Columns", list(spans), key=f"data-span-{key}-{len(headers)}", width=160)]
        headers = headers[start : start + _COLUMNS_AT_ONCE]
    others = [name for other in sheets if other.role == "coding" for name in other.rows if not sheet.has(name)]
    with st.container(horizontal=True, wrap=False, gap=None, vertical_alignment="bottom", key="sheet"):
        _cells(sheet.saved.index.to_series().astype("str"), sheet, "cc-numbers", width=40)
        for header in headers:
            role = mapping.roles.get(fold(mapping.answer("same", header) or header), "attributes")
            role = _role_among_attributes(header, sheet, mapping) if sheet.role == "attributes" else role
            with st.container(width=280 if role == "text" else min(300, max(165, 8 * len(header) + 20)), gap="xsmall"):
                is_own = mapping.is_long_format and role == "attributes" and fold(header) in LONG_COLUMNS
                if sheet.role in ("coding", "texts") and not is_own:
                    _role(header, role, list(dict.fromkeys(others)), mapping, correct)
                elif sheet.role == "attributes":
                    _choose_among_attributes(header, role, sheet, correct)
                _cells(sheet.saved[header], sheet, f"cc-role-{role}" if sheet.role in ("coding", "attributes") else "")


def _holds(sheet: Sheet) -> str:
    return sheet.role if sheet.role in _SHEET_ROLES else "skip"


def _overview(sheets: list[Sheet], mapping: Mapping) -> pd.DataFrame:
    rows = [{"sheet": sheet.path, "holds": _SHEET_ROLES[_holds(sheet)], **_said(sheet, mapping)} for sheet in sheets]
    table = pd.DataFrame(rows).fillna("")
    return table.loc[:, (table != "").any()]


def _said(sheet: Sheet, mapping: Mapping) -> dict[str, str]:
    """What the sheet's name stands for, where no column says it."""
    about = mapping.sheets.get(sheet.path, {})
    columns = {"coder": mapping.coder, "round": mapping.round, "document": mapping.document, "code": mapping.variable}
    names = [name for name in _ABOUT if name != "coder" or mapping.coders not in ("headers", "rows")]
    return {name: about.get(name, "") for name in names if not sheet.has(columns.get(name, ""))}


def _chosen(sheets: list[Sheet], key: str) -> Sheet:
    by_path = {sheet.path: sheet for sheet in sheets}
    if len(sheets) == 1:
        return sheets[0]
    first = next((i for i, sheet in enumerate(by_path.values()) if sheet.role == "coding"), 0)
    return by_path[st.selectbox("Sheet", list(by_path), first, key=f"data-sheet-{key}", width=250)]


def _about(sheet: Sheet, mapping: Mapping, correct: Correct) -> None:
    def change(name: str, value: str) -> None:
        correct("sheets", {name: value.strip()}, sheet.path)

    def control(widget: Any, label: str, name: str, value: str, **more: Any) -> None:
        common.mirror(widget, label, value, partial(change, name), key=f"data-{name}-of-{sheet.path}", **more)

    holds = {"options": list(_SHEET_ROLES), "format_func": _SHEET_ROLES.get}
    control(st.selectbox, "It holds", "role", _holds(sheet), width=150, **holds)
    if sheet.header != (0,):  # a format that names its columns has no such row
        rows = ", ".join(map(str, sheet.header)) or "none"
        control(st.text_input, "Header rows", "header", rows, width=110, help='Such as 2, or 1, 2, or "none".')
    if sheet.role in ("coding", "texts") and not mapping.is_long_format:
        for name, value in _said(sheet, mapping).items():
            control(st.text_input, f"Its {name}", name, value, width=112)


def _role(header: str, role: str, others: list[str], mapping: Mapping, correct: Correct) -> None:
    alias = mapping.answer("same", header)
    alias = alias if fold(alias) != fold(header) else ""
    column = alias or header
    if mapping.coders == "headers" and role in CODING_FIELDS:
        named = {fold(name): parts for name, parts in mapping.headers.items()}
        coder, code, *_ = (*named.get(fold(column), (column,)), "", "")
        for label, value, parts in (
            ("Coder", coder, lambda typed: (typed.strip() or column, code)),
            ("Code or variable", code, lambda typed: (coder, typed.strip())),
        ):
            change = partial(lambda parts, typed: correct("headers", parts(typed), column), parts)
            common.mirror(st.text_input, label, value, change, key=f"data-{label}-of-{header}")
    same = {f'Same as "{name}"': name for name in [*filter(None, [alias]), *others]}
    roles = {shown: name for name, shown in _ROLES.items()}

    def choose(shown: str) -> None:
        if alias or shown in same:
            correct("same", same.get(shown, header), header)
        if shown in roles:
            correct("columns", roles[shown], header)

    shown = f'Same as "{alias}"' if alias else _ROLES.get(role, _ROLES["categories"])
    look = {"options": [*roles, *same], "label_visibility": "collapsed"}
    common.mirror(st.selectbox, "Role", shown, choose, key=f"data-role-of-{header}", **look)


def _role_among_attributes(header: str, sheet: Sheet, mapping: Mapping) -> str:
    if fold(header) == fold(mapping.about(sheet.path).get("key", "")):
        return "document"
    return "ignore" if mapping.skips(header) else "attributes"


def _choose_among_attributes(header: str, role: str, sheet: Sheet, correct: Correct) -> None:
    def choose(chosen: str) -> None:
        if chosen == "document":
            correct("sheets", {"role": "attributes", "key": header}, sheet.path)
            return
        if role == "document":
            correct("sheets", {"role": "attributes", "key": ""}, sheet.path)
        correct("columns", chosen, header)

    look = {"options": list(_AMONG_ATTRIBUTES), "format_func": _AMONG_ATTRIBUTES.get, "label_visibility": "collapsed"}
    common.mirror(st.selectbox, "Role", role, choose, key=f"data-attribute-role-of-{header}", **look)


def _cells(cells: pd.Series, sheet: Sheet, look: str, width: Any = "stretch") -> None:
    def kind(row: Any) -> str:
        if row in sheet.header:
            return "cc-header"
        return "" if row in sheet.rows.index else "cc-skipped"

    named = [] if sheet.header != (0,) else [("cc-header", "" if look == "cc-numbers" else str(cells.name))]
    shown = [*named, *((kind(row), cell[:_CELL_LENGTH]) for row, cell in cells.items())]
    lines = "".join(f'<div class="{own}" title="{escape(cell)}">{escape(cell)}</div>' for own, cell in shown)
    st.html(f'<div class="cc-cells {look}">{lines}</div>', width=width)
