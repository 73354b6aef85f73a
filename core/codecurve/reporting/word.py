"""A methods section as a Word file."""

import io
import re
from datetime import UTC, datetime

import docx
import numpy as np
from docx.document import Document
from docx.oxml import OxmlElement
from docx.shared import Emu, Inches, Pt, RGBColor

from codecurve.reporting.appendix import AppendixTable
from codecurve.reporting.methods import Methods

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARGIN, _TEXT_WIDTH, _LETTER = Inches(1), Inches(6.5), Pt(5)
_SHORT, _LONG = 15, 1000  # letters
_BOLD = 1.3  # how much wider a heading is
_CELL, _NOTE, _REFERENCE = "Table Text", "Table Note", "Reference"


def word_bytes(methods: Methods) -> bytes:
    document = _blank()
    document.add_heading("Methods", 1)
    document.add_paragraph(_legal(methods.paragraph))
    if methods.references:
        document.add_heading("References", 1)
    for work in methods.references:
        entry = document.add_paragraph(work.lead, _REFERENCE)
        entry.add_run(work.italic).italic = True
        entry.add_run(work.tail)
    document.add_heading("Appendix", 1).paragraph_format.page_break_before = True
    for label, table in methods.tables.items():
        document.add_heading(f"{label}. {table.title}", 2)
        _add_table(document, table)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _blank() -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title = "Methods"
    about.author = ""
    about.last_modified_by = ""
    about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    document.sections[0].left_margin = document.sections[0].right_margin = _MARGIN
    styles = document.styles
    styles["Normal"].font.name = "Times New Roman"
    styles["Normal"].font.size = Pt(12)
    for name in "Heading 1", "Heading 2":
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
        styles[name].paragraph_format.space_after = Pt(6)
    for name in _CELL, _NOTE, _REFERENCE:
        styles.add_style(name, styles["Normal"].type).base_style = styles["Normal"]
    for name, space in (_CELL, Pt(2)), (_NOTE, Pt(6)):
        styles[name].font.size = Pt(9)
        look = styles[name].paragraph_format
        look.space_before = space
        look.space_after = space
        look.line_spacing = 1
    hanging = styles[_REFERENCE].paragraph_format
    hanging.left_indent = Inches(0.5)
    hanging.first_line_indent = Inches(-0.5)
    return document


def _add_table(document: Document, table: AppendixTable) -> None:
    grid = document.add_table(0, len(table.head), "Table Grid")
    grid.autofit = False
    for column, width in zip(grid.columns, _widths(table), strict=True):
        column.width = width
    style = document.styles[_CELL].style_id
    for number, texts in enumerate([table.head, *table.rows]):
        row = grid.add_row()
        if max(map(len, texts)) < _LONG:  # a prompt may be longer than a page
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        for cell, text in zip(row.cells, texts, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style  # by its id, since to look it up for each cell takes most of the time
            paragraph.add_run(_legal(text)).bold = number == 0 or None
    grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # it is repeated on each page
    if table.note:
        document.add_paragraph(_legal(table.note), _NOTE)


def _unbroken(text: str) -> int:
    """The letters that should fit on one line: all of a short text such as an interval, or else its longest word."""
    return len(text) if len(text) <= _SHORT else max(map(len, text.split()), default=0)


def _widths(table: AppendixTable) -> list[Emu]:
    """A column has room for what should not be broken, and the rest goes to those with the most text."""
    columns = list(zip(table.head, *table.rows, strict=True))
    letters = [max(_BOLD * _unbroken(heading), *map(_unbroken, cells)) for heading, *cells in columns]
    least = (3 + np.minimum(letters, _SHORT)) * _LETTER
    more = np.array([min(max(map(len, column)), 120) for column in columns])
    widths = least + max(_TEXT_WIDTH - least.sum(), 0) * more / more.sum()
    return [Emu(int(width)) for width in widths * _TEXT_WIDTH / widths.sum()]
