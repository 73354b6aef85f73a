import numpy as np
import pandas as pd
import pytest

from nans import assert_same

TABLE = pd.DataFrame({"code": ["a", "a"], "gap": [0, np.nan]})


@pytest.mark.parametrize(
    "passes_on_nan",
    [
        lambda: TABLE["gap"].abs().max() < 0.01,
        lambda: TABLE.groupby("code")["gap"].mean().item() == 0,
        lambda: not (TABLE["gap"] > 0.01).any(),
        lambda: TABLE.equals(TABLE.copy()),
        lambda: assert_same(TABLE, TABLE.copy()),
    ],
)
def test_a_nan_fails_a_comparison(passes_on_nan):
    with pytest.raises(AssertionError, match=r"NaN in \['gap'\]"):
        passes_on_nan()


def test_a_test_may_say_that_it_expects_one():
    assert TABLE["gap"].max(skipna=True) == 0
    assert_same(TABLE, TABLE.copy(), undefined=["gap"])
