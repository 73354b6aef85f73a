"""The coders that codecurve has run: reading them from a study, and adding a run's answers to one."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.machines.answers import Outcome
from codecurve.machines.form import Form
from codecurve.machines.recipe import ModelRecipe
from codecurve.study import catalogue, writing
from codecurve.study.machines import NOTES, machine_coders
from codecurve.study.record import NONE
from codecurve.study.terms import MACHINE, join_codes
from codecurve.study.view import Study


@dataclass(frozen=True)
class ModelCoder:
    name: str
    recipe: ModelRecipe
    id: int = NONE  # until its first run is saved
    # Its first answer fixes these: the model that the server named, and the parameters that it accepted.
    model: str = ""
    sent: dict[str, Any] | None = None
    dates: list[str] = field(default_factory=list)
    unread: dict[str, list[int]] = field(default_factory=dict)  # the sentences' ids, by cause

    def read(self, study: Study) -> Array:
        """The ids of the sentences that it has read, with repeats."""
        rows = study.record.standing("readings")
        return rows["sentence"].to_numpy()[rows["coder"].to_numpy() == self.id]


def stored(study: Study) -> list[ModelCoder]:
    ids = catalogue.coders(study.record).id_of
    found = []
    for machine in machine_coders(study):
        if notes := machine.notes:
            recipe = ModelRecipe.of(notes["recipe"] | {"prompt": machine.prompt})
            coder = ModelCoder(
                name=machine.name,
                recipe=recipe,
                id=ids[machine.name],
                model=machine.model,
                sent=notes["sent"],
                dates=machine.settings["dates"],
                unread=notes["unread"],
            )
            found.append(coder)
    return found


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, or else `wanted (2)` and so on."""
    folded = set(map(fold, taken))
    names = [wanted, *(f"{wanted} ({number})" for number in range(2, len(folded) + 2))]
    return next(name for name in names if fold(name) not in folded)


def with_answers(study: Study, coder: ModelCoder, outcomes: dict[int, Outcome], round: str) -> tuple[Study, str]:
    """Add them to the change under way. The study may have changed since the run began, and the coder's name too."""
    known = catalogue.coders(study.record)
    # Never the id of a coder that was taken back, whose readings could return under this one's prompt.
    id = len(known.things) if coder.id == NONE else coder.id
    name = known.things[id]["name"] if id in known.ids else free_name(coder.name, known.names)
    unread: dict[str, list[int]] = defaultdict(list)
    alike: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for cause, sentences in coder.unread.items():
        unread[cause] = [sentence for sentence in sentences if sentence not in outcomes]
    for sentence, outcome in outcomes.items():
        if isinstance(outcome, str):
            unread[outcome].append(sentence)
        else:
            alike[outcome].append(sentence)

    recipe = asdict(coder.recipe)
    row = {"coder": id, "model": coder.model or coder.recipe.model, "prompt": recipe.pop("prompt")}
    notes = {"recipe": recipe, "sent": coder.sent, "unread": {cause: ids for cause, ids in unread.items() if ids}}
    settings = {**(coder.sent or {}), "neighbours": coder.recipe.neighbours, "dates": coder.dates, NOTES: notes}
    row["settings"] = json.dumps(settings, ensure_ascii=False)
    if id not in known.ids:
        row |= {"name": name, "kind": MACHINE, "left_out": False, "merged_into": NONE}
    study = study.holding(study.record.setting("coders", [row]))
    readings = _readings(study, coder.recipe.form, alike).assign(coder=name, round=round)
    return writing.with_readings(study, readings, is_final=True), name


def _readings(study: Study, form: Form, alike: dict[tuple[int, ...], list[int]]) -> pd.DataFrame:
    """In today's names and variables, from the sentences that got each answer."""
    place = catalogue.codes(study.record).position
    names = study.codes
    variables = {name: rows.tolist() for name, rows in study.codebook.groupby("variable", sort=False).groups.items()}
    cells = []
    sentences = [np.zeros(0, int)]
    for applied, ids in alike.items():
        asked = {place[id] for own in form if own.within in (NONE, *applied) for id in own.codes.values()}
        given = {place[id] for id in applied}
        numbers = study.numbers(np.array(ids))
        for variable, codes in variables.items():
            if asked.intersection(codes):
                yes = join_codes(names[code] for code in codes if code in given)
                cells.append((variable, yes, join_codes(names[code] for code in codes if code not in asked)))
                sentences.append(numbers[numbers != NONE])
    rows = pd.DataFrame(cells, columns=["variable", "codes", "unread"], dtype="str")
    rows = rows.take(np.repeat(np.arange(len(rows)), [len(own) for own in sentences[1:]]))
    return rows.assign(sentence=np.concatenate(sentences)).sort_values("sentence", kind="stable")
