"""Agreement, prevalence, learning curves and the cost of adjudication, for content-analysis labs.

>>> import codecurve
>>> codecurve.agreement("demo-editorials", by="round")
"""

from typing import Any

from codecurve.basics.errors import CodecurveError

__version__ = "0.1.0"
__all__ = [
    "CodecurveError",
    "advantage",
    "agreement",
    "autocode",
    "compare",
    "curve",
    "estimate",
    "forecast",
    "gains",
    "judge",
    "llm",
    "open_study",
    "overview",
    "plan",
    "prevalence",
    "read",
    "report",
    "saving",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that importing one layer of the package does not import them all.
    if name not in __all__:
        raise AttributeError(f"module 'codecurve' has no attribute {name!r}")
    from codecurve import api

    return api.FUNCTIONS.get(name) or getattr(api, name)


def __dir__() -> list[str]:
    return __all__
