"""Do intervals for a whole corpus hold the truth, however the lab's work went?"""

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.timing import Rows
from tests.support.courses import COURSES, SIMULATED, a_third_adjudicated, trials

CORPORA = SIMULATED, "disapere-102", "f1000rd", "claudette", "parlasent-120", "popbert"
# Those with two coders' own labels and an agreed one for every sentence.
ADJUDICATED = SIMULATED, "parlasent-120"
_TRIALS = 240  # of each course, shared among its corpora


def draws() -> Rows:
    for title, course in COURSES.items():
        names = ADJUDICATED if course is a_third_adjudicated else CORPORA
        found = Parallel(-1)(delayed(trials)(course, name, range(_TRIALS // len(names))) for name in names)
        tables = dict(zip(names, found, strict=True))
        direct = {name: table[~table["reimported"]] for name, table in tables.items()}
        every, again = pd.concat(direct.values()), pd.concat(tables.values()).query("reimported")
        yield {
            "The lab's course": title,
            **{name: f"{direct[name]['held'].mean():.0%}" if name in direct else "" for name in CORPORA},
            "All": f"{every['held'].mean():.1%}",
            "After an export": f"{again['held'].mean():.1%}",
            "Estimate / truth": f"{every['prevalence'].sum() / every['truth'].sum():.2f}",
        }
