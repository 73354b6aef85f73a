"""The next step for one code, from its row of the overview."""

import numpy as np
import pandas as pd

from codecurve.analyses.base import WORTHWHILE_GAIN
from codecurve.analyses.fitness import CANNOT_TELL
from codecurve.analyses.reliability_first import CHECK, REVISE, step_before_reporting

EVERYWHERE = "Every sentence has it, so it tells none apart: narrow it or drop it"
SAMPLE = "Code more, as planned: its prevalence is not yet within the margin"
REPORT = "Ready: its prevalence is within the margin, so report it and compare groups"
MORE = "Code more: the classifier is still improving"
AUTOMATE = "Ready: let the classifier code the rest"
DELEGATE = "Ready: a machine coder is fit to use, so let it code the rest"
UNJUDGED = "Cannot tell yet whether the classifier matches the coders: have two read more"
BY_HAND = "Keep coding by hand: the classifier is not fit to use"
SPARSE = "Cannot tell yet: too few examples, so code more"
UNTESTED = "Cannot tell yet: a classifier needs more coded text"
WAITING = "Still computing"


def next_step(
    code: pd.Series, threshold: float, ready: bool, final_only: bool = False, margin: float | None = None
) -> str:
    """`margin` is the one to reach, where the study has uncoded text to estimate this code for.

    `final_only`: the study holds no readings, so its reliability is not ours to judge.
    """
    step = step_before_reporting(code["reliability"], code["low"], code["high"], threshold, final_only)
    if step in (REVISE, CHECK):
        return step
    if not ready:
        return WAITING
    if margin is None:
        return _for_texts_to_come(code)
    if not code["margin"] <= margin:  # as with no interval at all
        return SAMPLE
    return step or REPORT


def _for_texts_to_come(code: pd.Series) -> str:
    if pd.notna(code.get("fit_machine")):
        return DELEGATE
    if pd.isna(code["fit_to_use"]):
        return UNTESTED
    if np.isnan(code["gain_per_doubling"]):
        return SPARSE
    if code["gain_per_doubling"] >= WORTHWHILE_GAIN:
        return MORE
    if code.get("why_not") == CANNOT_TELL:
        return UNJUDGED
    return AUTOMATE if code["fit_to_use"] else BY_HAND
