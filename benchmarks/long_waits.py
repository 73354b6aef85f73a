"""The slowest commands, against the released version."""

import compileall
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.released import ROOT, released
from benchmarks.timing import Rows, process
from codecurve.basics import paths
from codecurve.outputs.exporting import long_table
from codecurve.simulation import simulate
from tests.support.studies import SHARED, sized

_COLUMNS = ["document", "sentence", "round", "coder", "text", "codes"]  # which both versions read alike
_COMMANDS = "advantage", "plan", "curve"


def _simulated(sentences: int, codes: int = 6, rounds: int = 6) -> pd.DataFrame:
    return long_table(simulate(replace(sized(sentences, codes), rounds=rounds)).study)[_COLUMNS]


def _real(name: str) -> pd.DataFrame:
    return pd.read_csv(SHARED / "corpora" / f"{name}.csv", dtype=str, keep_default_na=False)


def _with_simulated_coders(name: str) -> pd.DataFrame:
    """A corpus's text and last labels, with two coders who each give 15% of the sentences another's codes."""
    agreed, rng = _real(name).drop_duplicates("sentence", keep="last"), np.random.default_rng(0)

    def erring(coder: str) -> pd.DataFrame:
        slips = rng.random(len(agreed)) < 0.15
        return agreed.assign(
            coder=coder, codes=np.where(slips, rng.permutation(agreed["codes"].tolist()), agreed["codes"])
        )

    return pd.concat([erring("A"), erring("B"), agreed.assign(coder="adjudicated")]).sort_index(kind="stable")


_STUDIES: dict[str, Callable[[], pd.DataFrame]] = {
    "10,000 sentences": partial(_simulated, 10_000),
    "The same, no rounds": partial(_simulated, 10_000, rounds=1),
    "DISAPERE's text: 9,946 sentences, 15 codes, no rounds": partial(_with_simulated_coders, "disapere"),
    "PopBERT: 8,795 sentences, 4 codes, 5 coders, no rounds": partial(_real, "popbert"),
    "10,000, 60 codes": partial(_simulated, 10_000, codes=60),
    "100,000 sentences": partial(_simulated, 100_000),
}


def long_waits() -> Rows:
    file = paths.home().parent / "study.csv"
    with released() as earlier:
        _simulated(300).to_csv(file, index=False)
        compileall.compile_dir(earlier / "core", quiet=1)
        for version in ROOT, earlier:  # neither is to pay for compiling its solver
            _seconds(version, "curve", file)
        for name, make in _STUDIES.items():
            make().to_csv(file, index=False)
            row: dict[str, object] = {"Study": name}
            for command in _COMMANDS:
                now, was = _seconds(ROOT, command, file), _seconds(earlier, command, file)
                row[f"`{command}`"] = f"{now:.1f}, was {was:.1f}: **{was / now:.1f}x**"
            yield row


def _seconds(version: Path, command: str, file: Path) -> float:
    with mock.patch.dict(os.environ, PYTHONPATH=str(version / "core")):
        return process("-m", "codecurve", command, file, "--no-cache")[0]
