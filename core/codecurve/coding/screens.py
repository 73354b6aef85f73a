"""The queue as a meeting sees it: a screen per sentence, with all that it takes to settle its questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.coding.disagreements import Queue
from codecurve.coding.meeting import answer_in, decided
from codecurve.conventions.wording import sentence_named
from codecurve.study import catalogue
from codecurve.study.adjudication import settled_with
from codecurve.study.labels import HandLabels
from codecurve.study.stages import lineage
from codecurve.study.terms import ANY, wording_of
from codecurve.study.view import Study

_CONTEXT = 2
# Sent with the one that is asked for, so that the next screen is there before the next key.
_BEHIND, _AHEAD = 10, 50


@dataclass(frozen=True)
class Option:
    label: str
    code: int
    applies: bool
    about: list[str]


@dataclass(frozen=True)
class Asked:
    """A question as the codebook has it, whatever the sentence."""

    title: str
    about: list[str]
    options: list[Option]
    is_yes_or_no: bool
    within: list[int]  # the codes that must apply for it to be asked


@dataclass(frozen=True)
class Question:
    code: int
    choices: list[tuple[str, str]]  # each coder's
    is_open: bool
    answer: str  # the decision that stands
    unseated: str  # or the one that a later reading differs from
    seen: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Screen:
    sentence: int
    place: int  # screens follow one another in this order
    where: str
    before: str
    text: str
    after: str
    round: str
    notes: list[tuple[str, str]]  # each with its coder
    questions: list[Question]


def around(
    coded: HandLabels, found: Queue, only_open: bool, at: int | None, done: Sequence[int] = ()
) -> tuple[list[Screen], dict[int, Asked]]:
    """The screens near the sentence with this id, or else the first ones, and those of the last sentences `done`.

    Also their questions, by code.
    """
    study = coded.study
    ids = study.ids[coded.sentences]
    wanted = np.unique(found.sentence[found.open] if only_open else found.sentence)
    here = np.flatnonzero(ids == at)[:1]
    start = int(wanted.searchsorted(here[0])) if len(here) else 0
    undoable = np.flatnonzero(np.isin(ids, done[-_BEHIND:]))
    near = np.concatenate([wanted[:start][-_BEHIND:], np.roll(wanted, -start)[:_AHEAD], here, undoable])
    shown = np.flatnonzero(np.isin(found.sentence, near))
    rows = np.unique(found.sentence[shown])
    questions = _questions(coded, found, shown)
    numbers = coded.sentences[rows]
    sentences = study.sentences.take(numbers)
    notes = _coders_notes(coded, found, rows)
    screens = [
        Screen(
            sentence=int(ids[row]),
            place=int(row),
            where=sentence_named(document, name),
            before=before,
            text=text or "(no text)",
            after=after,
            round=coded.rounds[coded.round[row]],
            notes=notes.get(coded.sentences[row], []),
            questions=questions[row],
        )
        for row, (document, name, text), before, after in zip(
            rows, sentences[["document", "name", "text"]].to_numpy(), *_context(study, numbers), strict=True
        )
    ]
    code_ids = catalogue.codes(study.record).ids
    book = study.codebook.to_dict("records")
    return screens, {code_ids[code]: _asked(study, book, code) for code in np.unique(found.code[shown])}


def _questions(coded: HandLabels, found: Queue, shown: Array) -> dict[int, list[Question]]:
    """By the sentence's position in the coding."""
    study = coded.study
    rows = found.readings
    code_ids = catalogue.codes(coded.study.record).ids
    named = [(int(study.ids[coded.sentences[found.sentence[i]]]), code_ids[found.code[i]]) for i in shown]
    questions: dict[int, list[Question]] = {}
    for i, last in zip(shown, decided(study, named), strict=True):
        row = found.sentence[i]
        columns = settled_with(study, found.code[i])
        readings = range(*rows.sentence.searchsorted([row, row + 1]))
        choices = [(coded.coders[rows.coder[own]], answer_in(study, rows.labels[own], columns)) for own in readings]
        question = Question(
            code=code_ids[found.code[i]],
            choices=[(coder, answer) for coder, answer in choices if answer],
            is_open=bool(found.open[i]),
            answer=answer_in(study, coded.adjudicated[row], columns),
            unseated=answer_in(study, coded.contradicted[row], columns),
            seen=last.token,
            notes=last.notes,
        )
        questions.setdefault(row, []).append(question)
    return questions


def _asked(study: Study, book: list[dict[Any, Any]], code: int) -> Asked:
    ids = catalogue.codes(study.record).ids
    entry = book[code]
    within = [ids[other] for other in lineage(study.parents, code) if other != code]
    stage = [f"It is judged only where {entry['within']} applies."] if within else []
    if entry["kind"] == ANY:
        options = [Option("Yes", ids[code], True, []), Option("No", ids[code], False, [])]
        about = wording_of(entry) or ["The codebook has no definition."]
        return Asked(f"Does {entry['code']} apply?", about + stage, options, True, within)
    options = [Option(book[own]["code"], ids[own], True, wording_of(book[own])) for own in settled_with(study, code)]
    return Asked(f"Which {entry['variable']}?", stage, options, False, within)


def _coders_notes(coded: HandLabels, found: Queue, rows: Array) -> dict[int, list[tuple[str, str]]]:
    """By the sentence's number, for the rounds and coders that are shown."""
    shown = found.readings.take(np.isin(found.readings.sentence, rows))
    readings = coded.study.readings_of(coded.sentences[rows])
    is_shown = readings["coder"].isin(np.take(coded.coders, shown.coder)) & readings["round"].isin(coded.rounds)
    noted = readings.loc[is_shown & (readings["note"] != ""), ["sentence", "coder", "note"]].drop_duplicates()
    notes: dict[int, list[tuple[str, str]]] = {}
    for sentence, coder, note in noted.to_numpy():
        notes.setdefault(sentence, []).append((coder, note))
    return notes


def _context(study: Study, numbers: Array) -> tuple[list[str], list[str]]:
    """The text before and after each of these sentences, within its document."""
    previous = np.append(study.previous, -1)
    following = np.append(study.following, -1)

    def texts(step: Array) -> list[list[str]]:
        found, at = [], numbers
        for _ in range(_CONTEXT):
            at = step[at]
            found.append(study.sentences["text"].take(at).where(at >= 0, "").tolist())
        return found

    before = zip(*texts(previous)[::-1], strict=True)
    after = zip(*texts(following), strict=True)
    return [" ".join(filter(None, own)) for own in before], [" ".join(filter(None, own)) for own in after]
