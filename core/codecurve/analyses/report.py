"""What a report can be asked for."""

from dataclasses import dataclass

from codecurve.analyses.base import Analysis
from codecurve.analyses.compare import Comparison
from codecurve.analyses.overview import Overview
from codecurve.basics.errors import CodecurveError


@dataclass(frozen=True, kw_only=True)
class Report(Overview, Comparison):
    """The overview's settings and, with `by`, those of a comparison."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.by and Comparison(**self.shared(Comparison)) != Comparison(**self.shared(Analysis)):
            raise CodecurveError("Controls, cuts and bins belong to a comparison. Name its attribute with --by.")
