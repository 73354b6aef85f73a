"""Every analysis, by the name of its command and its Python function."""

from codecurve.analyses.advantage import Advantage
from codecurve.analyses.agreement import Agreement
from codecurve.analyses.autocode import Autocode
from codecurve.analyses.base import Analysis
from codecurve.analyses.compare import Compare
from codecurve.analyses.curve import Curve
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.forecast import Forecast
from codecurve.analyses.gains import Gains
from codecurve.analyses.judge import Judge
from codecurve.analyses.overview import Overview
from codecurve.analyses.plan import Plan
from codecurve.analyses.prevalence import Prevalence
from codecurve.analyses.saving import Saving

ANALYSES: dict[str, type[Analysis]] = {
    kind.command: kind
    for kind in (
        Overview,
        Agreement,
        Prevalence,
        Curve,
        Saving,
        Forecast,
        Advantage,
        Plan,
        Gains,
        Autocode,
        Judge,
        Estimate,
        Compare,
    )
}
