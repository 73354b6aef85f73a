"""Results for a page, without making it wait: experiments run in the background while the page shows what it has."""

import time
from contextlib import suppress

from codecurve.analyses.base import Analysis, Result
from codecurve.basics import memory
from codecurve.basics.errors import NotEnoughData
from codecurve.experiments.base import Arrays, Experiment, Pending
from codecurve.experiments.cache import Cache, key_of
from codecurve.experiments.jobs import Job
from codecurve.study.labels import HandLabels
from codecurve.study.view import Study
from codecurve.ui import session

_FIRST_PICTURE_SECONDS = 0.7


def result(analysis: Analysis, previews: bool = True) -> Result:
    """The analysis of the current study. Until it is ready, the one that this page showed before, or a preview.

    Raises Pending while there is nothing to show.
    """
    visitor, study = session.visitor(), session.study()
    old = visitor.shown.results.get(analysis)
    if old and not _can_stand_in(old.study, study):
        old = None
    try:
        found, is_complete = _computed(analysis, study, previews and not old)
    except Pending:
        if not old:
            raise
        found, is_complete, visitor.run.is_old = old, True, True
    if is_complete:
        visitor.run.results[analysis] = found
    return found


def result_if_ready(analysis: Analysis) -> Result | None:
    with suppress(Pending):
        return result(analysis, previews=False)
    return None


def is_final() -> bool:
    """Whether all results so far on this page are complete and current, and so fit to download."""
    run = session.visitor().run
    return not run.is_old and not any(run.previews.values())


def _can_stand_in(earlier: Study, study: Study) -> bool:
    """The page's controls offer today's codes, so the earlier state must have the same."""
    return earlier.name == study.name and study.follows(earlier.token) and earlier.codes == study.codes


def arrays(experiment: Experiment, coded: HandLabels, previews: bool = False) -> Arrays:
    """From the cache or from a job, which is never let download. Raises Pending while there is nothing to show."""
    key = key_of(experiment, coded)
    if (found := Cache().get(key)) is not None:
        return found
    if experiment.encoder:
        experiment.encoder.refuse_download()
    return awaited(key, experiment, coded, previews)


def unless_cancelled(experiment: Experiment, coded: HandLabels) -> Arrays:
    """A Fit for what gives no Result to show meanwhile."""
    if experiment in session.visitor().cancelled:
        raise NotEnoughData("You cancelled the classifier's work, so nothing was drawn.")
    return arrays(experiment, coded)


def awaited(key: str, experiment: Experiment, coded: HandLabels, previews: bool = False) -> Arrays:
    visitor = session.visitor()
    if experiment in visitor.cancelled:
        visitor.run.refused.add(experiment)
        raise Pending
    job = visitor.join(key, experiment, coded)
    if previews:
        _wait_for_a_picture(job)
    if job.error:
        raise job.error
    if job.result is not None:
        return job.result
    visitor.run.waits_for.add(job)
    if previews and (preview := visitor.run.previews.setdefault(job, job.preview)):
        return preview
    raise Pending


def _computed(analysis: Analysis, study: Study, previews: bool) -> tuple[Result, bool]:
    """The result, and whether it is complete."""
    if found := memory.find((analysis, study)):
        return found, True
    run, is_complete = session.visitor().run, True

    def fit(experiment: Experiment, coded: HandLabels) -> Arrays:
        nonlocal is_complete
        fitted = arrays(experiment, coded, previews)
        is_complete &= not any(fitted is preview for preview in run.previews.values())
        return fitted

    found = analysis.run(study, fit)
    return memory.keep((analysis, study), found, study) if is_complete else found, is_complete


def _wait_for_a_picture(job: Job) -> None:
    # Each look at the session lets Streamlit end this run, if a control has moved since.
    while time.monotonic() < session.visitor().run.began + _FIRST_PICTURE_SECONDS and not job.visible.wait(0.03):
        pass
