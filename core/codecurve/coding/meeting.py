"""What a person does in an adjudication meeting. An action happens at most once, and only to what they were shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import MISSING, Array
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study import answers, catalogue
from codecurve.study.adjudication import decide, reopen, settled_with
from codecurve.study.history import take_back
from codecurve.study.view import Study

DECIDE, REOPEN, UNDO = "decide", "reopen", "undo"


@dataclass(frozen=True)
class MeetingAction:
    """Sentences and codes go by their ids, and changes by their tokens, which no later edit alters."""

    kind: str
    token: str  # becomes that of the change, so that sending it again does nothing. Of an undo: the change to undo
    study: str  # the study's token when this person was shown it
    seen: str  # the token of the decision that they were shown on this question; empty for none
    sentence: int
    code: int
    applies: bool = True
    note: str = ""
    round: str | None = None


@dataclass(frozen=True)
class Decided:
    """The last decision on a question, in any round. All is empty if there is none."""

    token: str = ""
    answer: str = ""
    notes: tuple[str, ...] = ()  # of that decision and of those that it replaced


def act(study: Study, actions: Iterable[MeetingAction]) -> tuple[Study, dict[str, str]]:
    """Carry out the actions in order. Also returns why any was refused, by its token."""
    refusals = {}
    for action in actions:
        try:
            study = _after(study.as_seen(action.study), action)
        except CodecurveError as error:
            refusals[action.token] = str(error)
    return study, refusals


def decided(study: Study, questions: Sequence[tuple[int, int]]) -> list[Decided]:
    """For each (sentence, code)."""
    held = answers.decisions(study.record, np.array([sentence for sentence, _ in questions], int))
    sentences = held.stored["sentence"].to_numpy()
    changes = held.stored["change"].to_numpy()
    notes = held.stored["note"].to_pylist()
    codes = catalogue.codes(study.record)
    found = []
    for sentence, code in questions:
        columns = settled_with(study, codes.ids.index(code)) if code in codes.ids else []
        rows = [row for row in np.flatnonzero(sentences == sentence) if (held.labels[row, columns] != MISSING).any()]
        if not rows:
            found.append(Decided())
            continue
        answer = answer_in(study, held.labels[rows[-1]], columns)
        own_notes = tuple(dict.fromkeys(notes[row] for row in rows if notes[row]))
        found.append(Decided(study.record.token_of(changes[rows[-1]]), answer, own_notes))
    return found


def answer_in(study: Study, labels: Array, columns: list[int]) -> str:
    """What a row of labels says to the question on these codes. Empty if it says nothing."""
    own = labels[columns]
    if own.max() == MISSING:
        return ""
    if len(columns) == 1:
        return "Yes" if own[0] == 1 else "No"
    return study.codes[columns[own.argmax()]] if own.max() == 1 else "None of them"


def _answer_of(study: Study, action: MeetingAction) -> str:
    code = catalogue.codes(study.record).ids.index(action.code)
    labels = np.zeros(len(study.codes), int)
    labels[code] = action.applies
    return answer_in(study, labels, settled_with(study, code))


def _after(study: Study, action: MeetingAction) -> Study:
    change = study.record.change_with(action.token)
    if change is not None and (action.kind != UNDO or not study.record.stands[change]):
        return study

    codes = catalogue.codes(study.record)
    if action.code not in codes.ids:
        raise Conflict("That code is no longer in the codebook.")
    code = codes.names[codes.ids.index(action.code)]
    [now] = decided(study, [(action.sentence, action.code)])
    if action.kind == UNDO and change is None:
        if now.answer:
            raise Conflict(f"Your key had changed nothing: someone else had decided {now.answer} before you.")
        return study
    if now.token != action.seen:
        if not now.answer:
            raise Conflict("Someone else has reopened it.")
        if action.kind == UNDO:
            raise Conflict(f"Someone else has decided it or added a note since, so {now.answer} stands.")
        if action.kind != DECIDE or now.answer != _answer_of(study, action):
            raise Conflict(f"Someone else has decided {now.answer}, and that stands.")
        if not action.note:  # they agree, so there is nothing to add
            return study
    if change is not None:
        return take_back(study, change)
    if action.kind == REOPEN:
        return reopen(study, action.sentence, code, token=action.token)
    return decide(
        study, action.sentence, code, action.applies, note=action.note, round=action.round, token=action.token
    )
