"""Time the store of whichever codecurve is on the path: record_steps.py FILE CODE. It prints seconds as JSON."""

import inspect
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import codecurve
from codecurve import importing
from codecurve.study.adjudication import decide
from codecurve.study.library import Library


def median(work: Callable[[int], object], times: int) -> float:
    """After one run that loads whatever the work needs."""
    ends = []
    for i in range(times + 1):
        work(i)
        ends.append(time.perf_counter())
    return statistics.median(end - start for start, end in pairwise(ends))


def steps(file: Path, code: str, home: Path) -> dict[str, float]:
    library = Library(home)

    def add(name: str, path: Path, **answers: str) -> None:
        importing.add(library, name, importing.open_paths([path], {}), dict(answers), "none")

    def correct(i: int) -> None:
        (path := home / "correction.csv").write_text(
            f"document,sentence,round,coder,codes\n0,0,1,ann,{code if i % 2 else ''}\n"
        )
        add("0", path, conflicts="replace")

    # Release 0.1.0 must be told what the decider has seen.
    seen: dict[str, Any] = {"seen": sys.maxsize} if "seen" in inspect.signature(decide).parameters else {}

    def settle(i: int) -> None:
        library.edit("0", lambda study: decide(study, i, code, True, **seen))

    found = {"Import": median(lambda i: add(str(i), file), 3)}
    for i in range(12):  # a study that this process has not seen is read from the disk
        shutil.copy(home / "studies" / "0.duckdb", home / "studies" / f"copy {i}.duckdb")
    return found | {
        "Open": median(lambda i: library.open(f"copy {i}"), 5),
        "Open, and compute agreement": median(lambda i: codecurve.agreement(library.open(f"copy {6 + i}")), 5),
        "One decision": median(settle, 30),
        "One correction, from a file": median(correct, 10),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(steps(Path(sys.argv[1]), sys.argv[2], Path(folder))))
