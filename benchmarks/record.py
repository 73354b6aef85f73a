"""What the store costs, against the release that kept a study as a snapshot."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.importing import CODES, sentences
from benchmarks.released import ROOT, released
from benchmarks.timing import Rows

READINGS = 2_000, 200_000
_RUNS = 3


def record() -> Rows:
    with tempfile.TemporaryDirectory() as folder, released() as earlier:
        versions = earlier, ROOT
        files = [_double_coded(readings, Path(folder) / f"{readings}.csv") for readings in READINGS]
        # The versions take turns, so that a busy spell of the machine falls on both.
        runs = [[[_timed(version, file) for version in versions] for file in files] for _ in range(_RUNS)]
    for work in runs[0][0][0]:
        small, large = np.median([[[1000 * own[work] for own in size] for size in run] for run in runs], axis=0)
        yield {
            "Milliseconds": work,
            **{
                f"{readings:,} readings": f"{now:.0f}, was {was:.0f}: {was / now:.1f}x"
                for readings, (was, now) in zip(READINGS, (small, large), strict=True)
            },
            "Large / small": f"{large[1] / small[1]:.1f}",
        }


def _double_coded(readings: int, path: Path) -> Path:
    chance, names = np.random.default_rng(0), np.array(CODES)
    texts = sentences(readings // 2, chance)
    truth = chance.random((len(texts), len(CODES))) < 0.15
    rows = texts.loc[texts.index.repeat(2)].assign(coder=["ann", "bo"] * len(texts), round=1)
    marks = truth.repeat(2, axis=0) ^ (chance.random((len(rows), len(CODES))) < 0.03)
    rows.assign(codes=[";".join(names[row]) for row in marks]).to_csv(path, index=False)
    return path


def _timed(version: Path, file: Path) -> dict[str, float]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("record_steps.py")), str(file), CODES[0]]
    environment = os.environ | {"PYTHONPATH": str(version / "core")}
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)
