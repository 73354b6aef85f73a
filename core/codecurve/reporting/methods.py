"""A paper's methods section as plain data, which the report, the Word file and the pages all show."""

from dataclasses import dataclass

from codecurve.analyses.base import Trained
from codecurve.reporting import appendix
from codecurve.reporting.appendix import AppendixTable
from codecurve.reporting.facts import ResultOf, gather
from codecurve.reporting.paragraph import paragraph
from codecurve.reporting.references import Reference, cited_in
from codecurve.study.view import Study


@dataclass(frozen=True)
class Methods:
    """All text here is plain, and may hold users' words: show it literally."""

    paragraph: str
    references: list[Reference]
    tables: dict[str, AppendixTable]  # by the label that the paragraph uses, such as "Table A1"


def methods_section(study: Study, analysis: Trained, result_of: ResultOf) -> Methods:
    """`analysis` is an overview, a report or a comparison. `result_of` runs the other analyses that the text needs."""
    facts = gather(study, analysis, result_of)
    tables = {f"Table A{number}": table for number, table in enumerate(appendix.tables(facts), 1)}
    text = paragraph(facts, {table.title: label for label, table in tables.items()})
    return Methods(text, cited_in(" ".join([text, *(table.note for table in tables.values())])), tables)
