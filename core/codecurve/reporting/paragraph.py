"""The methods paragraph: the corpus, the hand coding and its reliability, and then the estimates."""

from codecurve import __version__
from codecurve.reporting.appendix import SETTINGS
from codecurve.reporting.facts import Facts
from codecurve.reporting.on_coding import about_coding
from codecurve.reporting.on_estimates import about_estimates
from codecurve.reporting.on_machines import about_machines
from codecurve.reporting.on_reliability import about_reliability
from codecurve.reporting.statements import (
    LACKING,
    SPARE,
    Statement,
    TableLabels,
    fitted,
)


def paragraph(facts: Facts, labels: TableLabels) -> str:
    statements = [
        *about_coding(facts, labels),
        *about_reliability(facts, labels),
        *about_machines(facts, labels),
        *about_estimates(facts, labels),
        Statement(
            "",
            "Any generalisation beyond this corpus depends on how it was assembled, which the analysis does not take "
            "into account.",
            LACKING,
        ),
        Statement(
            f"Analyses used codecurve {__version__} ({labels[SETTINGS]}).",
            f"All analyses were run in codecurve {__version__}; {labels[SETTINGS]} gives the full settings, with a "
            "fingerprint that identifies the data.",
            SPARE,
        ),
    ]
    return fitted(statements)
