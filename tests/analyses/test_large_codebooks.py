"""Many categories, variables or codes cost what their labels do, and no chart tries to show them all."""

import tracemalloc

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics import cohen_kappa_score

from builders import study_of
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.prevalence import Prevalence
from codecurve.charts import results as charts
from codecurve.charts.style import MOST_COLUMNS, MOST_ROWS, svg
from codecurve.experiments.runner import Runner
from codecurve.study.terms import ANY, ONE, ORDERED

CODES = [f"c{number}" for number in range(300)]
chance = np.random.default_rng(0)
TRUTH = chance.integers(len(CODES), size=1200)
SAID = np.where(chance.random((2, len(TRUTH))) < 0.2, chance.integers(len(CODES), size=(2, len(TRUTH))), TRUTH)


def lab(kind):
    def cell(code):
        return f"{CODES[code]};{CODES[code // 7 - 50]}" if kind == ANY and code < 250 else CODES[code]

    rows = [
        (f"d{i // 5}", i, 1 + i // 600, coder, cell(code))
        for coder, said in zip(("ann", "bo"), SAID, strict=True)
        for i, code in enumerate(said)
    ]
    return study_of(rows, codebook={"code": CODES, "kind": [kind] * len(CODES)})


def within_memory(analysis, study):
    """One table of code by code for each group of documents would take 86 MB."""
    tracemalloc.start()
    try:
        result = analysis.run(study, Runner())
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()
    return result


@pytest.mark.parametrize(("kind", "level", "by"), [(ONE, "nominal", "pair"), (ORDERED, "ordinal", "round")])
def test_a_variable_of_many_categories(kind, level, by):
    result = within_memory(Agreement(by=by), lab(kind))
    found = result.tables["overall"].iloc[-1]
    assert found["kappa"] == pytest.approx(cohen_kappa_score(*SAID))
    assert found["alpha"] == pytest.approx(by_definition(level))
    assert found["low"] < found["estimate"] < found["high"]
    chart = charts.agreement(result, 0.667)
    assert chart.data["code"].nunique() == (1 if kind == ORDERED else MOST_ROWS + 1)  # with the variable as a whole
    assert (f"Only the {MOST_ROWS} codes with the least agreement" in svg(chart)) == (kind == ONE)


def by_definition(level):
    """Alpha: the mean distance within a sentence, against that between any two ratings."""
    ranks = rankdata(SAID).reshape(SAID.shape)
    distance = np.not_equal if level == "nominal" else lambda one, other: (one - other) ** 2
    return 1 - distance(*ranks).mean() / (
        distance(ranks.reshape(-1, 1), ranks.ravel()).sum() / (SAID.size**2 - SAID.size)
    )


def test_many_codes_together():
    result = within_memory(Prevalence(together=True), lab(ANY))
    shares = result.table.set_index(["code", "with_code"])["share"]
    assert len(shares) == len(CODES) * (len(CODES) - 1)
    assert shares["c250", "c3"] == pytest.approx((SAID == 3).sum() / ((SAID < 7) | (SAID == 250)).sum())
    assert len(charts.prevalence(result).data) == MOST_COLUMNS * (MOST_COLUMNS - 1)
