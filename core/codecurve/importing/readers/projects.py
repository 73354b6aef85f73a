"""Whole documents and the passages coded in them, and how both become sentences with codes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.cells import fold, tidy
from codecurve.importing import incoming
from codecurve.importing.incoming import Incoming
from codecurve.importing.readers.sentences import sentence_spans
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import join_codes, table
from codecurve.wording import count, listed

RULE = "A sentence gets a passage's code if at least half of it lies in the passage, or half of the passage in it."
_QUOTES = 5


class Coded(NamedTuple):
    """A code on the characters from `start` up to `end`, or on the whole document."""

    code: str
    start: int | None = None
    end: int | None = None


@dataclass
class Document:
    name: str
    text: str
    attributes: dict[str, str] = field(default_factory=dict)
    # What each coder who read it applied, by variable. The variable "" stands for all of them.
    readings: dict[str, dict[str, list[Coded]]] = field(default_factory=dict)

    def coded(self) -> Iterator[tuple[str, Coded]]:
        for coder, reading in self.readings.items():
            yield from ((coder, coded) for applied in reading.values() for coded in applied)


@dataclass
class Project:
    """What one file of documents, or one export from a coding tool, holds."""

    source: str
    summary: str
    documents: list[Document]
    notes: list[str] = field(default_factory=list)
    codes: pd.DataFrame = field(default_factory=lambda: table("codebook"))
    exclusive: frozenset[str] = frozenset()
    tasks: bool = False  # its documents are a tool's tasks, which stay whole unless passages were coded in them
    lists_unopened: bool = False  # a reading with no codes may be of a task that was never opened
    one_coder: bool = False  # and only the name of the file says who
    readers_assumed: bool = False  # the file does not record who read what


def sentences_of(spans: list[tuple[int, int]], start: int, end: int) -> list[int]:
    """The sentences that get the code of a passage, by RULE."""
    touched = range(bisect_right(spans, start, key=lambda s: s[1]), bisect_left(spans, end, key=lambda s: s[0]))
    shared = {i: min(end, spans[i][1]) - max(start, spans[i][0]) for i in touched}
    passage = sum(shared.values())
    return [i for i, size in shared.items() if 2 * size >= min(passage, spans[i][1] - spans[i][0])]


def to_incoming(project: Project, language: str, receipt: Receipt) -> Incoming:
    mapping = receipt.mapping
    has_passages = any(coded.start is not None for d in project.documents for _, coded in d.coded())
    split = not project.tasks or (has_passages if mapping.split is None else mapping.split)
    readings = _who_read_what(project, receipt)
    units: list[tuple[str, str, str]] = []
    labels: list[tuple[int, str, str, str]] = []
    sizes = []
    for document, read in zip(project.documents, readings, strict=True):
        spans = sentence_spans(document.text, language, project.source, receipt) if split else [(0, len(document.text))]
        for coder, reading in read.items():
            for variable, applied in reading.items():
                cells = _cells(spans, applied)
                labels += [(len(units) + i, coder, variable, cell) for i, cell in enumerate(cells)]
        if split:
            units += [(document.name, str(i), tidy(document.text[a:b])) for i, (a, b) in enumerate(spans, 1)]
        else:
            units.append(("", document.name, document.text.strip().replace("\r\n", "\n")))
        sizes.append(len(spans))

    _describe(project, split, receipt)
    rows = pd.DataFrame(labels, columns=["unit", "coder", "variable", "codes"]).assign(round=mapping.round_name)
    attributes = pd.DataFrame([document.attributes for document in project.documents], dtype="str").fillna("")
    return Incoming(
        incoming.units(pd.DataFrame(units, columns=["document", "name", "text"]).assign(source=project.source)),
        incoming.labels(rows),
        attributes.take(np.repeat(np.arange(len(sizes)), sizes)).reset_index(drop=True),
        project.codes,
        project.exclusive,
    )


def _cells(spans: list[tuple[int, int]], applied: list[Coded]) -> list[str]:
    codes: list[list[str]] = [[] for _ in spans]
    for code, start, end in applied:
        for i in range(len(spans)) if start is None or end is None else sentences_of(spans, start, end):
            codes[i].append(code)
    return [join_codes(dict.fromkeys(found)) if found else "" for found in codes]


def _who_read_what(project: Project, receipt: Receipt) -> list[dict[str, dict[str, list[Coded]]]]:
    readings = [dict(document.readings) for document in project.documents]
    if project.lists_unopened and (empty := [i for i, d in enumerate(project.documents) if not any(d.coded())]):
        answer = receipt.ask(
            "blank",
            f"{project.source} lists {count(len(empty), 'example')} with no label, whether or not the coder ever "
            "opened them. What does an empty label mean?",
            unread="The coder did not read it",
            no="The coder read it, and no code applies",
        )
        receipt.note(f'Examples with no label were read as "{"no" if answer == "no" else "not read"}".')
        for i in empty if answer == "unread" else []:
            readings[i] = {}
    if project.one_coder and receipt.mapping.coder_name:
        readings = [read and {receipt.mapping.coder_name: next(iter(read.values()))} for read in readings]
    if project.readers_assumed:
        _correct_readers(project, readings, receipt)
    return readings


def _correct_readers(project: Project, readings: list[dict[str, dict[str, list[Coded]]]], receipt: Receipt) -> None:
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
    coded = [(document, coder, item) for document in project.documents for coder, item in document.coded()]
    passages = [entry for entry in coded if entry[2].start is not None]
    if split and passages:
        receipt.note(RULE)
    if split and (whole := sorted({item.code for _, _, item in coded if item.start is None})):
        receipt.note(f"Codes given to a whole document were put on each of its sentences: {listed(whole)}.")
    for document, coder, (code, start, end) in passages[:: max(1, len(passages) // _QUOTES)][:_QUOTES]:
        quote = tidy(document.text[start:end])
        receipt.quotes.append({"document": document.name, "coder": coder, "code": code, "passage": quote})
