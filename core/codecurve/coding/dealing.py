"""Who gets which of the sentences that were drawn."""

import numpy as np
import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.coding.draw_request import READ_ONCE, DrawRequest
from codecurve.coding.eligible import only_reader
from codecurve.conventions.cells import fold, tidy
from codecurve.study.counted import human_readings
from codecurve.study.origins import hand_coded
from codecurve.study.terms import (
    ADJUDICATED,
    HUMAN,
)
from codecurve.study.view import Study


def working_coders(study: Study) -> list[str]:
    return study.coders["coder"][(study.coders["kind"] == HUMAN) & ~study.coders["left_out"]].tolist()


def is_first_pilot(study: Study) -> bool:
    return not hand_coded(study).any()


def team_for(study: Study, request: DrawRequest) -> list[str]:
    spelling = {fold(name): name for name in study.coders["coder"]}
    working = working_coders(study)
    team = [spelling.get(fold(name), tidy(name)) for name in request.coders] or working
    if not team or len({*map(fold, team)} - {"", ADJUDICATED}) < len(team):
        raise CodecurveError("Name the coders who are to get the batch, each of them once.")
    if others := [name for name in team if name in spelling.values() and name not in working]:
        raise CodecurveError(f'"{others[0]}" is a machine or is left out, so their readings would not count.')
    if request.twice and len(team) < 2:
        raise CodecurveError(f'It takes two coders to code something twice. Name another beside "{team[0]}".')
    return team


def deal(study: Study, request: DrawRequest, drawn: pd.DataFrame, team: list[str]) -> pd.DataFrame:
    """A row per sentence and coder, in the order to be coded. Units go round the team, and the first to two each."""
    names = np.array(team, object)
    place = drawn["place"].to_numpy()
    parts = [drawn.assign(coder=names[place % len(team)])]
    if request.again == READ_ONCE:  # round the rest of the team, from the one after its first reader
        first = pd.Index(team).get_indexer(only_reader(study)[drawn["sentence"]])
        turn = np.where(first < 0, place, first + 1 + place % max(len(team) - 1, 1))
        parts = [drawn.assign(coder=names[turn % len(team)])]
    elif request.twice is not None:
        parts.append(drawn.assign(coder=names[(place + 1) % len(team)])[place < request.twice])
    elif is_first_pilot(study):
        parts = [drawn.assign(coder=name) for name in team]
    elif request.again:  # to those who read it before, since only a coder's own new reading replaces their old one
        read = human_readings(study)
        before = pd.DataFrame({"sentence": read.sentence, "coder": study.coders["coder"].array.take(read.coder)})
        before = drawn.merge(before[before["coder"].isin(team)].drop_duplicates())
        parts = [before, parts[0][~drawn["sentence"].isin(before["sentence"])]]
    return pd.concat(parts).astype({"coder": "str"}).sort_values(["place", "sentence"], kind="stable")
