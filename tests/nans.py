"""No comparison passes on a NaN that its test does not expect.

pandas leaves NaN out of a maximum or a mean, counts it as true in `all`, finds it equal to itself in `equals` and
unequal to anything in `!=`. So `gaps.max() < 0.01` passes when most gaps are NaN. Called from a test on numbers with a
NaN among them, those methods fail here. A test that expects NaN says so: by `skipna=True`, by `dropna()`, or by naming
the columns to `assert_same`. Ruff bans the helpers in `numpy.testing` and `pandas.testing`, which have the same fault.
"""

import sys
from functools import wraps
from pathlib import Path

import pandas as pd
from pandas.api.typing import SeriesGroupBy
from pandas.testing import assert_frame_equal  # noqa: TID251

TESTS = str(Path(__file__).parent)
REDUCTIONS = "max", "min", "mean", "median", "sum", "std", "all", "any"
COMPARISONS = "equals", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"


def assert_same(found, expected, undefined=(), **options):
    """Two tables are equal, and only the columns that are named as `undefined` may have a NaN."""
    assert_frame_equal(found, expected, **{"check_exact": True} | options)
    assert not (unexpected := set(_with_nan(found)) - set(undefined)), f"NaN in {sorted(unexpected)}"


def refuse(patch):
    for kind in pd.Series, pd.DataFrame:
        for name in *REDUCTIONS, *COMPARISONS:
            patch.setattr(kind, name, _refusing(getattr(kind, name)))
    for name in REDUCTIONS:
        patch.setattr(SeriesGroupBy, name, _refusing(getattr(SeriesGroupBy, name)))


def _refusing(method):
    @wraps(method)
    def checked(*values, **options):
        caller = sys._getframe(1).f_code.co_filename
        if caller.startswith(TESTS) and caller != __file__ and "skipna" not in options:
            columns = list(dict.fromkeys(column for value in values for column in _with_nan(value)))
            assert not columns, f"{method.__name__} would pass over the NaN in {columns}. See tests/nans.py."
        return method(*values, **options)

    return checked


def _with_nan(value):
    """The names of the columns of floats that have one."""
    if isinstance(value, SeriesGroupBy):
        value = value.obj
    columns = value.items() if isinstance(value, pd.DataFrame) else [(getattr(value, "name", None), value)]
    return [name for name, own in columns if isinstance(own, pd.Series) and own.dtype.kind == "f" and own.hasnans]
