"""What a report can be asked for."""

from dataclasses import dataclass

from codecurve.analyses.base import option
from codecurve.analyses.overview import Overview
from codecurve.errors import CodecurveError


@dataclass(frozen=True, kw_only=True)
class Report(Overview):
    """The overview's settings, and those of the estimates for the whole corpus."""

    machine: str = option("", "Correct this imported machine coder's labels, in place of the classifier's.")
    by: str = option("", "Add a comparison of the groups of an attribute such as outlet.")
    control: tuple[str, ...] = option((), "With --by, hold these attributes constant.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.control and not self.by:
            raise CodecurveError("Controls belong to a comparison. Name the attribute to compare with --by.")
