"""The tables that show whether codecurve's intervals, forecasts and advice hold."""

from itertools import product

import pandas as pd

import codecurve
from benchmarks.draws import draws
from benchmarks.timing import Rows
from codecurve.analyses.base import MACRO, MICRO
from codecurve.simulation import recipe, simulate
from tests.support import decisions, intervals
from tests.support.studies import DOUBLE_WINS, SINGLE_WINS, corpus

CORPORA = "disapere-102", "disapere", "f1000rd", "claudette", "parlasent-120", "popbert", "app-emotions"


def coverage() -> Rows:
    for statistic in "kappa", "alpha", "prevalence":
        held = {f"{n} documents": intervals.coverage(statistic, n, 200)["held"].mean() for n in (10, 20, 50)}
        yield {"95% interval for": statistic} | {name: f"{share:.0%}" for name, share in held.items()}


def winners() -> Rows:
    for folds in False, True:
        found = intervals.false_winners(folds, 250)
        yield {
            "Evaluated on": "five folds" if folds else "the last round",
            "True advantage": f"{found['truth'].mean():+.3f}",
            "Names a winner": f"{found['winner'].mean():.1%}",
            "Interval holds": f"{found['held'].mean():.1%}",
        }


def saving() -> Rows:
    for name in CORPORA:
        row = codecurve.saving(corpus(name), cache=False).iloc[0]
        yield {
            "Corpus": name,
            "Always yes": f"{row['always_yes']:.3f}",
            "`svm`": f"{row['svm_f1']:.3f}",
            "`recommended`": f"{row['recommended_f1']:.3f}",
            "Times fewer documents": "" if pd.isna(row["times_fewer"]) else f"{row['times_fewer']:.1f}",
        }


def forecast() -> Rows:
    studies = {name: corpus(name) for name in CORPORA} | {"simulated": simulate(recipe("testimony"), 1).study}
    tables = {name: decisions.forecast(study, 10) for name, study in studies.items()}
    for name, table in (tables | {"All": pd.concat(tables.values())}).items():
        macro, codes = table[table["code"] == MACRO], table[~table["code"].isin([MACRO, MICRO])]
        yield {
            "Corpus": name,
            "Macro-F1: mean error": f"{macro['error'].mean():.3f}",
            "With no forecast": f"{abs(macro['f1_now'] - macro['truth']).mean():.3f}",
            "Range holds": f"{macro['held'].mean():.0%}",
            "Single codes: range holds": f"{codes['held'].mean():.0%}",
        }


def plan() -> Rows:
    studies = {name: corpus(name) for name in ("parlasent-120", "popbert")} | {
        "simulated, single wins": simulate(SINGLE_WINS).study,
        "simulated, double wins": simulate(DOUBLE_WINS).study,
    }
    for (name, study), once in product(studies.items(), (0, 0.3)):
        found = decisions.plan(study, 4, minutes=0.5, once=once)
        yield {
            "Study": name,
            "Read once": f"{once:.0%}",
            "The plan's choice": f"{found['regret'].mean():.3f}",
            "Always single": f"{found['regret of single'].mean():.3f}",
            "Always double": f"{found['regret of double-adjudicated'].mean():.3f}",
        }


def autocode() -> Rows:
    for name in CORPORA:
        found = decisions.autocode(corpus(name), 8).mean()
        yield {"Corpus": name} | {
            title: f"{found[column]:.3f}"
            for title, column in [("Promised", "promised"), ("Measured", "measured"), ("Mean error", "error")]
        }


def estimate() -> Rows:
    tables = {name: intervals.whole_corpus(name, 60) for name in ("disapere-102", "f1000rd", "parlasent-120")}
    for name, table in (tables | {"simulated, by year": intervals.by_year(15)}).items():
        common = table[table["truth"] >= 0.1]
        width = (common["high"] - common["low"]).mean() / (common["hand_high"] - common["hand_low"]).mean()
        yield {
            "Corpus": name,
            "Interval holds": f"{table['held'].mean():.0%}",
            "Width against hand-only, codes over 10%": f"{width:.2f}",
        }


TABLES = coverage, winners, saving, forecast, plan, autocode, estimate, draws
