"""The codes, variables and coders of a record as they stand, with the ids that its rows know them by.

Each remains while a standing change refers to it, even if the change that made it has been taken back.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.study.record import NONE, Record, derived
from codecurve.study.terms import WORDING, table

Things = dict[int, dict[str, Any]]
CODE_TABLES = "codes", "variables"


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The codes, or the coders."""

    things: Things  # all that there ever were
    ids: list[int]  # those that the study has now, in order

    @cached_property
    def names(self) -> list[str]:
        return [self.things[id]["name"] for id in self.ids]

    @cached_property
    def id_of(self) -> dict[str, int]:
        return dict(zip(self.names, self.ids, strict=True))

    @cached_property
    def position(self) -> Array:
        """For any id, the place in `ids` of what it now counts as; NONE if it is gone. NONE itself gives NONE."""
        place = {id: i for i, id in enumerate(self.ids)}
        return np.array([*(place.get(_root(self.things, id), NONE) for id in range(len(self.things))), NONE])

    def values(self, name: str) -> list[Any]:
        return [self.things[id][name] for id in self.ids]


@derived(*CODE_TABLES)
def codes(record: Record) -> Catalogue:
    things = record.current("codes")
    present = {id for id, code in things.items() if code["stands"] and not code["removed"]}
    if len(present) < len(things):
        asked, applied = _codes_in_use(record)
        named = asked | set(record.standing("definitions")["code"].to_pylist())
        present |= applied | {id for id in named if not things[id]["removed"]}
    variable = variables(record)
    remaining = set()
    waiting = list(present)
    while waiting:
        id = _root(things, waiting.pop())
        parent = variable[things[id]["variable"]]["within"]
        if id not in remaining and parent != NONE:  # a code keeps those that it applies within
            waiting.append(parent)
        remaining.add(id)
    return Catalogue(things, sorted(remaining, key=lambda id: (things[id]["position"], id)))


@derived("variables")
def variables(record: Record) -> Things:
    return record.current("variables")


@derived("coders")
def coders(record: Record) -> Catalogue:
    things = record.current("coders")
    present = {id for id, coder in things.items() if coder["stands"]}
    if len(present) < len(things):
        for rows in record.standing("readings"), record.standing("assignments"):
            present |= set(pc.unique(rows["coder"]).to_pylist()) - {NONE}
    return Catalogue(things, sorted({_root(things, id) for id in present}))


@derived("coders")
def coder_table(record: Record) -> pd.DataFrame:
    found = coders(record)
    return table("coders", {"coder": found.names, "kind": found.values("kind"), "left_out": found.values("left_out")})


@derived(*CODE_TABLES, "definitions")
def codebook(record: Record) -> pd.DataFrame:
    found = codes(record)
    wording = {version["code"]: version for version in _definitions(record)}
    homes = [variables(record)[id] for id in found.values("variable")]
    names = [*found.names, ""]
    columns = {
        "code": found.names,
        "variable": [variable["name"] for variable in homes],
        "kind": [variable["kind"] for variable in homes],
        "within": [names[found.position[variable["within"]]] for variable in homes],
        **{name: found.values(name) for name in ("difficulty", "first_round", "last_round")},
        **{name: [wording.get(id, {}).get(name, "") for id in found.ids] for name in WORDING},
    }
    return table("codebook", columns)


def just_added(record: Record) -> list[str]:
    """The codes that the change under way has added."""
    rows = record["codes"].filter(record.column("codes", "change") == record.next_change).to_pylist()
    return [row["name"] for row in rows if row["removed"] is False]


def definitions(record: Record) -> pd.DataFrame:
    """Every version of every code's wording, oldest first. `revises` is false for its first, and for a merge."""
    found = codes(record)
    versions = [
        row | {"code": found.things[row["code"]]["name"]} for row in _definitions(record) if row["code"] in found.ids
    ]
    return pd.DataFrame(versions, columns=["code", "change", *WORDING, "revises"]).astype({"revises": bool})


def _definitions(record: Record) -> list[dict[str, Any]]:
    latest: Things = {}
    versions = []
    merges = {row["change"] for row in record["codes"].to_pylist() if row["merged_into"] not in (None, NONE)}
    for row in record.standing("definitions").to_pylist():
        before = latest.get(row["code"], dict.fromkeys(WORDING, ""))
        version = before | {name: value for name, value in row.items() if value is not None}
        if any(version[name] != before[name] for name in WORDING):
            revises = any(before[name] for name in WORDING) and row["change"] not in merges
            latest[row["code"]] = version | {"revises": revises}
            versions.append(latest[row["code"]])
    return versions


def _codes_in_use(record: Record) -> tuple[set[int], set[int]]:
    """The codes that standing readings and decisions were asked about, and those that they applied or named."""

    def used(name: str) -> Any:
        ids = np.concatenate([record.standing(rows)[name].to_numpy() for rows in ("readings", "decisions")])
        return record[f"{name}s"].take(pd.unique(ids))

    def codes_of(rows: Any) -> set[int]:
        return set(pc.unique(pc.list_flatten(rows["codes"])).to_pylist())

    questions = used("question")
    return codes_of(questions), codes_of(used("answer")) | codes_of(questions.filter(pc.invert(questions["whole"])))


def _root(things: Things, id: int) -> int:
    """What a code or a coder has been merged into, or else itself."""
    for _ in things:
        if things[id]["merged_into"] == NONE:
            return id
        id = things[id]["merged_into"]
    raise CodecurveError(f'"{things[id]["name"]}" would be merged into itself.')


def former_names(record: Record) -> list[tuple[str, str]]:
    """Each name that a code or a coder has had, with what it is now called or was merged into."""
    found = []
    for key, now in ("code", codes(record)), ("coder", coders(record)):
        for row in record[f"{key}s"].to_pylist():
            place = now.position[row[key]]
            if row["name"] and place != NONE:
                found.append((row["name"], now.names[place]))
    return found
