"""Files in, a study out. Each reader ends in the same long table, which `merging` adds to a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codecurve.basics.errors import CodecurveError, Unanswered
from codecurve.importing.layout.guess import propose
from codecurve.importing.mapping import Mapping, parse
from codecurve.importing.pipeline import prepare_import
from codecurve.importing.readers.contents import Contents, open_files
from codecurve.importing.readers.files import File
from codecurve.importing.receipt import Receipt
from codecurve.study.view import Study

if TYPE_CHECKING:  # reading a file without storing it need not load the database
    from codecurve.study.library import Library

__all__ = ["add", "mapping_fields", "open_paths", "read", "read_with_receipt"]

# A mapping's fields, or the JSON file that holds them. What it leaves out is guessed.
Given = dict[str, Any] | str | Path | None


def read(*files: str | Path, mapping: Given = None, language: str | None = None) -> Study:
    """Read files as one study, without storing it.

    files: Spreadsheets, tools' exports, codebooks or documents.
    mapping: What the files mean, as a dict or the path of a JSON file. What it leaves out is guessed, and a doubt that
        it does not settle raises CodecurveError with the question.
    language: An ISO code such as "en", or "none". By default it is guessed.
    Returns: A read-only Study, named after the first file.
    """
    return read_with_receipt(*files, mapping=mapping, language=language)[0]


def read_with_receipt(*files: str | Path, mapping: Given = None, language: str | None = None) -> tuple[Study, Receipt]:
    given = mapping_fields(mapping)
    contents = open_paths(files, given)
    return _imported(Study(Path(files[0]).stem), contents, given, language)


def add(library: "Library", name: str, contents: Contents, given: dict[str, Any], language: str | None) -> Receipt:
    """Add files to a study, or start one, all or nothing."""
    receipts = []

    def change(study: Study) -> Study:
        study, receipt = _imported(study, contents, given, language)
        receipts.append(receipt)
        return study

    library.add(name, change)
    return receipts[0]


def mapping_fields(mapping: Given) -> dict[str, Any]:
    return parse(File.at(mapping).text(), str(mapping)) if isinstance(mapping, str | Path) else mapping or {}


def open_paths(paths: Sequence[str | Path], given: dict[str, Any]) -> Contents:
    if not paths:
        raise CodecurveError("Name at least one file to read.")
    return open_files([File.at(path) for path in paths], Mapping().updated(given))


def _imported(study: Study, contents: Contents, given: dict[str, Any], language: str | None) -> tuple[Study, Receipt]:
    study, receipt = prepare_import(study, contents, propose(study, contents, given), language)
    if receipt.unanswered:
        found = [f"Found {receipt.summary}."] if receipt.sentences or receipt.described else []
        questions = [question.for_a_terminal() for question in receipt.unanswered]
        raise Unanswered("\n".join([*found, *questions, "Nothing was imported."]))
    return study, receipt
