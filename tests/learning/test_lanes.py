"""What we take from inside numba: its disk cache, and the means to emit vector instructions."""

import runpy
import subprocess
import sys

import numba
import numpy as np

from codecurve.experiments.units import warm_up
from codecurve.learning import LANES
from codecurve.learning.lanes import any_above, fill, load, prefetch, store, where_above

MODULE = """from codecurve.learning.lanes import kernel
@kernel
def double(x):
    return 2 * x
"""


def test_a_kernel_is_compiled_once_and_then_read_from_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (file := tmp_path / "doubling.py").write_text(MODULE)
    hits = []
    for _ in range(2):
        double = runpy.run_path(str(file), run_name=__name__)["double"]
        assert double(21) == 42
        hits.append(double.stats.cache_hits.total())
    assert hits == [0, 1]


def test_a_new_process_runs_the_stored_solver_without_loading_the_compiler():
    warm_up()
    script = "import sys; from codecurve.experiments import units; units.warm_up(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded
    assert "numba.np.arraymath" not in loaded


def test_each_lane_is_numpys_float32_to_the_bit():
    @numba.njit
    def compute(rows):
        prefetch(rows, LANES)
        a, b = load(rows, 0), load(rows, 1)
        store(rows, 2, where_above(a, b, a * b - fill(np.float32(0.1)), a / b + a))
        return any_above(a, b), any_above(a, a)

    rows = np.random.default_rng(0).normal(size=(3, LANES)).astype(np.float32)
    a, b = rows[:2].copy()
    assert compute(rows) == (True, False)
    assert rows[2].tolist() == np.where(a > b, a * b - np.float32(0.1), a / b + a).tolist()
