"""A demo from its recipe. One of them is coded batch by batch, as a lab would do it."""

from dataclasses import replace
from typing import Any

from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.simulation import recipe, simulate
from codecurve.simulation.studies import MACHINE_CODER
from codecurve.study import writing
from codecurve.study.batches import batches
from codecurve.study.record import IMPORT, START
from codecurve.study.view import Study

# A pilot, a larger batch to establish reliability, and the main batch.
_BATCHES = {
    "coverage": [
        DrawRequest(documents=15),
        DrawRequest(documents=35, twice=35),
        DrawRequest(documents=50, twice=10),
    ]
}


def demo(name: str, kind: str, **changes: Any) -> Study:
    """`kind` names the recipe, and `changes` are to its fields."""
    world = replace(simulate(replace(recipe(kind), **changes)).study, name=name)
    return _coded_in_batches(world, _BATCHES[kind]) if kind in _BATCHES else world


def _coded_in_batches(world: Study, requests: list[DrawRequest]) -> Study:
    """Everyone has read everything in `world`. The study gets only what its batches ask of them."""
    tables = {name: getattr(world, name) for name in ("sentences", "attributes", "codebook", "coders")}
    study = writing.assembled(world.name, world.settings, **tables).closed(START, "Simulated the documents")
    readings = world.readings.drop(columns=["round", "since"])
    decisions = world.decisions.drop(columns=["round", "since"])
    for request in requests:
        study = draw(study, request)
        batch = batches(study)[-1]
        back = readings.merge(batch.dealt[["sentence", "coder"]]).assign(round=batch.round)
        study = writing.with_readings(study, back).closed(IMPORT, f"Simulated the coding of batch {batch.number}")
        read_twice = batch.dealt["sentence"][batch.dealt["sentence"].duplicated()]
        settled = decisions[decisions["sentence"].isin(read_twice)].assign(round=batch.round)
        study = writing.with_decisions(study, settled).closed(IMPORT, f"Simulated adjudicating batch {batch.number}")
    by_machine = readings[readings["coder"] == MACHINE_CODER]
    return writing.with_readings(study, by_machine).closed(IMPORT, "Simulated a machine coder")
