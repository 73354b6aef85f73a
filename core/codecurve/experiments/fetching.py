"""Getting the encoder onto this machine, as a job that a page can follow and cancel."""

from dataclasses import dataclass

from codecurve.experiments.base import Arrays, Experiment, Progress
from codecurve.learning.encoder.conversion import install
from codecurve.study.labels import HandLabels


@dataclass(frozen=True, kw_only=True)
class FetchExperiment(Experiment):
    title = "Preparing the encoder"

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        if self.encoder:
            install(self.encoder, progress.step)
        return {}
