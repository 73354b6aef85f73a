"""Whole documents and the passages coded in them, and how both become sentences with codes."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import count, listed
from codecurve.importing import incoming
from codecurve.importing.incoming import Incoming
from codecurve.importing.readers.grids import cell_text
from codecurve.importing.readers.sentences import sentence_spans
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import join_codes, table

RULE = "A sentence gets a passage's code if at least half of it lies in the passage, or half of the passage in it."
OWN_TABLE = (
    'It cannot be imported. Make a table with a row per text and coder, and the columns "text", "coder" and "codes". '
    'Part several codes by ";", and leave the cell blank where none applies.'
)
_QUOTES = 5


class Coded(NamedTuple):
    """A code on the characters from `start` up to `end`, or on the whole document."""

    code: str
    start: int | None = None
    end: int | None = None


JsonObject = dict[str, Any]
Reading = dict[str, list[Coded]]  # what one coder applied, by variable. The variable "" stands for all of them


@dataclass
class Document:
    name: str
    text: str
    attributes: dict[str, str] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)  # of each coder who read it


@dataclass
class Project:
    """What one file of documents, or one export from a coding tool, holds."""

    source: str
    summary: str
    documents: list[Document]
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by a noun and the reason
    codes: pd.DataFrame = field(default_factory=lambda: table("codebook"))
    exclusive: set[str] = field(default_factory=set)
    machines: set[str] = field(default_factory=set)
    tasks: bool = False  # its documents are a tool's tasks, which stay whole unless passages were coded in them
    file_each: bool = False  # each coder's file lists every task, opened or not, and only its name says whose it is
    readers_assumed: bool = False  # the file does not record who read what


def attributes(values: JsonObject, *leave: str) -> dict[str, str]:
    simple = {key: value for key, value in values.items() if not isinstance(value, list | dict)}
    return {tidy(key): cell_text(value) for key, value in simple.items() if key not in leave and tidy(key)}


def sentences_of(spans: list[tuple[int, int]], start: int, end: int) -> list[int]:
    """The sentences that get the code of a passage, by RULE."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    beyond = bisect_left(spans, end, key=lambda span: span[0])
    touched = range(first, beyond)
    shared = {i: min(end, spans[i][1]) - max(start, spans[i][0]) for i in touched}
    passage = sum(shared.values())
    return [i for i, size in shared.items() if 2 * size >= min(passage, spans[i][1] - spans[i][0])]


def to_incoming(project: Project, language: str, receipt: Receipt) -> Incoming:
    """A code on a whole document is judged once: on its first sentence, if passages make for sentences."""
    readings = _who_read_what(project, receipt)
    coded = {
        (variable, own.code, own.start is None)
        for read in readings
        for reading in read.values()
        for variable, applied in reading.items()
        for own in applied
    }
    by_passage = {variable for variable, _, whole in coded if not whole}
    once = sorted((variable, code) for variable, code, _ in coded if (variable, code, False) not in coded)
    unread = join_codes(code for variable, code in once if not variable)
    wish = receipt.mapping.split
    split = (bool(by_passage) and wish is not False) if coded else (wish or not project.tasks)
    units: list[tuple[str, str, str]] = []
    labels, sizes = [], []
    for document, read in zip(project.documents, readings, strict=True):
        spans = sentence_spans(document.text, language, project.source, receipt) if split else [(0, len(document.text))]
        for coder, reading in read.items():
            for variable, applied in reading.items():
                cells = _cells(spans if variable in {"", *by_passage} else spans[:1], applied)
                labels += [(len(units) + i, coder, variable, cell, unread if i else "") for i, cell in enumerate(cells)]
        if split:
            texts = [tidy(document.text[start:end]) for start, end in spans]
            units += [(document.name, str(place), text) for place, text in enumerate(texts, 1)]
        else:
            units.append(("", document.name, document.text.strip().replace("\r\n", "\n")))
        sizes.append(len(spans))

    _describe(project, split, receipt)
    if split and once:
        names = listed([code for _, code in once])
        receipt.note(
            f"Codes on a whole document count once, and stand on its first sentence: {names}. "
            'To train a classifier for them, import into a study of its own, with "split" off.'
        )
    rows = pd.DataFrame(labels, columns=["unit", "coder", "variable", "codes", "unread"])
    values = pd.DataFrame([document.attributes for document in project.documents], dtype="str").fillna("")
    return Incoming(
        incoming.units(pd.DataFrame(units, columns=["document", "name", "text"]).assign(source=project.source)),
        incoming.labels(rows.assign(round=receipt.mapping.round_name)),
        values.take(np.repeat(np.arange(len(sizes)), sizes)).reset_index(drop=True),
        project.codes,
        frozenset(project.exclusive),
        frozenset(project.machines),
    )


def _cells(spans: list[tuple[int, int]], applied: list[Coded]) -> list[str]:
    codes: list[list[str]] = [[] for _ in spans]
    for code, start, end in applied:
        for i in range(len(spans)) if start is None or end is None else sentences_of(spans, start, end):
            codes[i].append(code)
    return [join_codes(dict.fromkeys(found)) if found else "" for found in codes]


def _who_read_what(project: Project, receipt: Receipt) -> list[dict[str, Reading]]:
    readings = [dict(document.readings) for document in project.documents]
    empty = [read for read in readings if {"": []} in read.values()]
    if project.file_each and empty:
        answer = receipt.ask(
            "blank",
            f"{project.source} lists {count(len(empty), 'example')} with no label, whether or not the coder ever "
            "opened them. What does an empty label mean?",
            unread="The coder did not read it",
            no="The coder read it, and no code applies",
        )
        receipt.note(f'Examples with no label were read as "{"no" if answer == "no" else "not read"}".')
        if answer == "unread":
            for read in empty:
                read.clear()
    if project.file_each and receipt.mapping.coder_name:
        readings = [read and {receipt.mapping.coder_name: next(iter(read.values()))} for read in readings]
    if project.readers_assumed:
        _correct_readers(project, readings, receipt)
    return readings


def _correct_readers(project: Project, readings: list[dict[str, Reading]], receipt: Receipt) -> None:
    names = [document.name for document in project.documents]
    receipt.document_names += [name for name in names if name not in receipt.document_names]
    spelling = {fold(coder): coder for read in readings for coder in read}
    for given, documents in receipt.mapping.read_by.items():
        coder = spelling.get(fold(given), given)
        for name, read in zip(names, readings, strict=True):
            if name in documents:
                read.setdefault(coder, {"": []})
            elif read.pop(coder, None):
                receipt.note(f'Skipped the codings by "{coder}" in "{name}", which "read_by" does not list.')
    for name, read in zip(names, readings, strict=True):
        for coder in read:
            receipt.read_by[coder] = tuple(dict.fromkeys([*receipt.read_by.get(coder, ()), name]))
    receipt.note(
        "The file does not record who read what. Each coder is taken to have read the whole of each document that "
        'they coded in, and no other. Correct this under "Who read which documents", or as "read_by" in the mapping.'
    )


def _describe(project: Project, split: bool, receipt: Receipt) -> None:
    receipt.sources.append(f"{project.source}: {project.summary}.")
    for note in project.notes:
        receipt.note(note)
    for what, number in (+project.skipped).items():
        noun, _, reason = what.partition(" ")
        receipt.note(f"{project.source}: skipped {count(number, noun)} {reason}.")
    passages = [
        (document, coder, *coded)
        for document in project.documents
        for coder, reading in document.readings.items()
        for coded in chain(*reading.values())
        if coded.start is not None
    ]
    outside = [document.name for document, _, _, start, _ in passages if start not in range(len(document.text) + 1)]
    if outside:
        raise CodecurveError(
            f'{project.source} codes a passage beyond the end of "{outside[0]}", so the text is not the one that was '
            "coded. Export it again."
        )
    if split and passages:
        receipt.note(RULE)
    for document, coder, code, start, end in passages[:: max(1, len(passages) // _QUOTES)][:_QUOTES]:
        quote = tidy(document.text[start:end])
        receipt.quotes.append({"document": document.name, "coder": coder, "code": code, "passage": quote})
