"""Clocks for functions and for whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

Rows = Iterator[dict[str, object]]
# A child's peak memory starts from its parent's, so a small process stands between us and the one that is measured.
_MEASURE = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def process(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak gigabytes of Python run with these arguments."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken, peak = map(float, done.stdout.split())
    return taken, peak / (1e9 if sys.platform == "darwin" else 1e6)


@contextmanager
def fresh_home() -> Iterator[Path]:
    """An empty home for this process and its children."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, CODECURVE_HOME=f"{folder}/home"):
        yield Path(folder) / "home"
