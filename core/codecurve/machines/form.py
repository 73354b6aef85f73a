"""What a model is asked of each sentence: a question per variable. Codes are known by their ids, so a renaming during
a run loses nothing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from codecurve.basics.errors import NotEnoughData
from codecurve.study import catalogue, stages
from codecurve.study.counted import human_readings
from codecurve.study.labels import hand_labels
from codecurve.study.record import NONE
from codecurve.study.terms import ANY, in_force
from codecurve.study.view import Study


@dataclass(frozen=True)
class FormQuestion:
    variable: str
    kind: str
    codes: dict[str, int]  # each one's id, in the codebook's order
    within: int  # the id of the code that it applies within, or NONE

    @property
    def takes_one(self) -> bool:
        return self.kind != ANY


Form = tuple[FormQuestion, ...]  # a stage comes after its parent


def latest_round(study: Study) -> str:
    """The humans' latest. A model's readings join it, so that they have the codes in force and add no round."""
    read = human_readings(study).round
    return study.rounds[read.max(initial=-1)] if study.rounds else ""


def form_of(study: Study) -> Form:
    """It leaves out codes that are not in force, those of whole documents, and any stage within either."""
    book = study.codebook
    ids = catalogue.codes(study.record).ids
    wanted = in_force(book, latest_round(study)) & ~hand_labels(study).of_documents
    lines = [stages.lineage(study.parents, code) for code in range(len(book))]
    asked = [code for code in np.argsort(list(map(len, lines)), kind="stable") if wanted[lines[code]].all()]
    if not asked:
        raise NotEnoughData(
            f'"{study.name}" has no code in force for single sentences, so there is nothing to ask a language model. '
            "Add codes on the Data page, or import a codebook."
        )
    questions = []
    for variable, rows in book.take(asked).groupby("variable", sort=False):
        parent = study.parents[rows.index[0]]
        codes = {name: ids[row] for row, name in rows["code"].items()}
        questions.append(FormQuestion(variable, rows["kind"].iat[0], codes, ids[parent] if parent >= 0 else NONE))
    return tuple(questions)


def names_in(form: Form) -> dict[int, str]:
    return {id: name for question in form for name, id in question.codes.items()}


def schema(form: Form) -> dict[str, Any]:
    """Within what strict servers accept: every field is required, none may be added, and `uniqueItems` is not used."""

    def field(question: FormQuestion) -> dict[str, Any]:
        code = {"type": "string", "enum": list(question.codes)}
        if not question.takes_one:
            # Without a bound, a weak model repeats a code until it is cut off.
            return {"type": "array", "items": code, "maxItems": len(question.codes)}
        return code if question.within == NONE else {"anyOf": [code, {"type": "null"}]}

    fields = {question.variable: field(question) for question in form}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
