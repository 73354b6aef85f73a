"""Running an experiment now, in the foreground."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from codecurve.basics.errors import CodecurveError
from codecurve.experiments.base import Arrays, Experiment, Progress
from codecurve.experiments.cache import Cache, key_of
from codecurve.experiments.waiting import Lines
from codecurve.learning.encoder import OnProgress
from codecurve.study.labels import HandLabels


@dataclass(frozen=True)
class Runner:
    """A Fit that waits for its result."""

    cache: bool = True
    scheduler: str | None = None  # the address of a Dask cluster
    threads: int = -1
    report: OnProgress | None = None  # of all the work. With none, only a long download or encoding is told of
    may_download: bool = True

    def __call__(self, experiment: Experiment, coded: HandLabels) -> Arrays:
        # A pipeline can hold functions, whose content cannot be hashed.
        key = key_of(experiment, coded) if self.cache and isinstance(experiment.learner, str) else None
        if key and (found := Cache().get(key)):
            return found
        if experiment.encoder and not self.may_download:
            experiment.encoder.refuse_download()
        progress = Progress(threads=self.threads, preparing=self.report or Lines())
        if self.report:
            progress.report = partial(self.report, experiment.title)
        where: AbstractContextManager[None] = _cluster(self.scheduler) if self.scheduler else nullcontext()
        with where:
            found = experiment.run(coded, progress)
        if key:
            Cache().put(key, found)
        return found


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(address, timeout=10)
    except ImportError as error:
        raise CodecurveError(
            'A cluster needs the extra [dask]. In codecurve\'s folder: pip install ".[dask]"'
        ) from error
    except (OSError, ValueError) as error:
        raise CodecurveError(f"No Dask scheduler answered at {address}. Check the address.") from error
    with client, parallel_config(backend="dask"):
        yield
