"""What `help()` says of each analysis's function."""

import textwrap
from dataclasses import fields

from codecurve.analyses.base import Analysis

# What a row of each function's table is, and its leading columns.
_RESULTS = {
    "overview": ("code", "code, prevalence, reliability"),
    "agreement": ("code, or per code and group with `by`", "code, sentences, kappa, alpha, coefficient, low, high"),
    "prevalence": ("code, or per code and group with `by`", "code, sentences, documents, prevalence, low, high"),
    "curve": ("code and size", "code, learner, documents, f1, low, high"),
    "saving": ("study", "documents, svm_f1, recommended_f1"),
    "forecast": ("code", "code, documents, f1, low, high"),
    "advantage": ("code", "code, net_advantage, low, high, verdict"),
    "plan": ("way of coding", "strategy, hours, f1, low, high"),
    "gains": ("batch", "batch, chosen, sentences, f1_gain"),
    "autocode": ("sentence and code that no human has labelled", "document, sentence, code, probability, applied"),
    "judge": (
        "machine and code, and per group with `by`",
        "machine, code, sentences, kappa, human_kappa, difference, low, high, verdict",
    ),
    "estimate": ("code, or per code and group with `by`", "code, prevalence, low, high"),
    "compare": ("code and group", "code, group, baseline, difference, low, high, verdict"),
}
_SOURCE = "A Study, a stored study's name, or a file to analyse without storing it."
_COMMON = {
    "table": "The name of a further table, to get in place of the main one. A wrong name lists them.",
    "cache": "Whether to use and keep the results of slow fits.",
    "scheduler": "The address of a Dask cluster to fit on.",
}


def help_for(kind: type[Analysis]) -> str:
    row, columns = _RESULTS[kind.command]
    returns = (
        f"A pandas table with a row per {row}. With the default settings its columns start with {columns}. Its "
        "`attrs` hold the headline, scope, notes, method and fingerprint."
    )
    settings = {setting.name: setting.metadata["help"] for setting in fields(kind)}
    entries = {"source": _SOURCE, **settings, **_COMMON, "Returns": returns}
    lines = [textwrap.fill(f"{name}: {text}", 100, subsequent_indent="    ") for name, text in entries.items()]
    return "\n".join([f"{kind.__doc__}\n", *lines])
