"""Run the whole catalogue on one study."""

import pandas as pd
import pytest

import codecurve
from codecurve.analyses.catalogue import ANALYSES
from codecurve.basics.errors import NotEnoughData
from codecurve.study.view import Study
from tests.support.studies import rebuilt

_QUICK = {"learner": "nb", "repeats": 2}


def check_every_analysis(study: Study, has_coders: bool) -> None:
    """Each gives a headline with no NaN in it, or says that it lacks two coders."""
    for command, kind in ANALYSES.items():
        analyse = getattr(codecurve, command)
        settings = {name: value for name, value in _QUICK.items() if hasattr(kind, name)}
        if not has_coders and command in ("agreement", "advantage"):
            with pytest.raises(NotEnoughData, match="No sentence was read by two coders"):
                analyse(study, **settings)
        elif command == "compare":
            halves = pd.DataFrame({"half": (study.document // 4 % 2).astype(str)})
            assert analyse(rebuilt(study, attributes=halves), sample="random", **settings)["low"].notna().all()
        elif command not in ("saving", "gains"):
            assert "nan" not in analyse(study, **settings).attrs["headline"], command
