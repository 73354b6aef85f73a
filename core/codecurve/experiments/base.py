"""What an experiment is: a frozen description of some fitting, which doubles as its cache key."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from codecurve import memory
from codecurve.arrays import Array
from codecurve.errors import NotEnoughData
from codecurve.learning.features import Sentences
from codecurve.learning.words import passes_paper_filter
from codecurve.study.labels import Coding
from codecurve.study.model import Study
from codecurve.study.training import training

if TYPE_CHECKING:
    from codecurve.learning.learners import Learner

Arrays = dict[str, Array]
Task = tuple[Any, ...]  # a unit of work, then its arguments


class Cancelled(Exception):
    """Nobody wants this result any more."""


class Pending(Exception):
    """Raised by a Fit that does not wait: the result is not there yet."""


@dataclass
class Progress:
    """The line between a running experiment and whoever waits for it."""

    report: Callable[[float], None] = lambda share: None
    preview: Callable[[Arrays], None] | None = None  # takes rough results while the rest is computed
    cancelled: threading.Event = field(default_factory=threading.Event)
    wait_for_turn: Callable[[], None] = lambda: None  # holds back the next unit while others go first
    threads: int = -1

    def each(self, tasks: Sequence[Task]) -> Iterator[Any]:
        """Run every task, on threads or on joblib's configured cluster, and yield results in order."""
        from joblib import Parallel, delayed

        def may_start(_: Task) -> bool:
            self.wait_for_turn()
            return not self.cancelled.is_set()

        wanted = takewhile(may_start, tasks)
        run = Parallel(self.threads, prefer="threads", return_as="generator")
        # Bound arguments travel with their task. Dask would keep loose ones on a worker, and lose them with it.
        for done, result in enumerate(run(delayed(partial(unit, *given))() for unit, *given in wanted), 1):
            self.report(done / len(tasks))
            if not self.cancelled.is_set():
                yield result
        if self.cancelled.is_set():
            raise Cancelled


@dataclass(frozen=True, eq=False)
class Sample:
    """The hand-coded sentences that a classifier can use."""

    coded: Coding
    rows: Array  # positions in the coding. Documents with the same text stand together, and count as one

    @cached_property
    def document(self) -> Array:
        return np.unique(training(self.coded).twins[self.rows], return_inverse=True)[1]

    @property
    def documents(self) -> int:
        return int(self.document[-1]) + 1

    @cached_property
    def sentences(self) -> Sentences:
        study, numbers = self.coded.study, self.coded.sentences[self.rows]
        neighbours = training(self.coded).neighbours
        if not len(neighbours):
            return sentences_of(study, numbers)
        # A lone coded sentence is read with its neighbours, as an uncoded one will be.
        around = np.concatenate([numbers, neighbours])
        order = np.lexsort((around, study.document[around]))
        return replace(sentences_of(study, around[order]), wanted=np.argsort(order)[: len(numbers)])

    @property
    def texts(self) -> pd.Series:
        return self.coded.texts.take(self.rows).reset_index(drop=True)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    title: ClassVar[str]

    learner: Any  # a built-in learner's name, or a scikit-learn pipeline
    language: str
    c: float
    seed: int
    paper_filter: bool = False

    def run(self, coded: Coding, progress: Progress) -> Arrays:
        raise NotImplementedError

    def data_fingerprint(self, coded: Coding) -> str:
        return training(coded).fingerprint

    def sample(self, coded: Coding) -> Sample:
        def select() -> Sample:
            usable = (coded.texts != "").to_numpy()
            if self.paper_filter:
                usable = usable & passes_paper_filter(coded.texts, self.language)
            if not usable.any():
                raise NotEnoughData("A classifier needs the text of the coded sentences. Import it with the codes.")
            rows = np.flatnonzero(usable)
            return Sample(coded, rows[np.argsort(training(coded).twins[rows], kind="stable")])

        return memory.recall((Sample, coded, self.paper_filter and self.language), select, coded.study)

    def prepare(self, sample: Sample) -> "Learner":
        from codecurve.learning.learners import prepare  # numba is slow to load, and a cached result needs none

        return prepare(self.learner, sample.sentences, self.language, self.c)


Fit = Callable[[Experiment, Coding], Arrays]


def sentences_of(study: Study, numbers: Array) -> Sentences:
    follows = np.append(False, study.previous[numbers[1:]] == numbers[:-1])
    return Sentences(study.sentences["text"].take(numbers).reset_index(drop=True), follows)


def in_turn(document: Array, order: Array) -> tuple[Array, Array]:
    """The rows of the documents in `order`, and how many rows there are after each. `document` is sorted."""
    starts = np.searchsorted(document, order)
    lengths = np.searchsorted(document, order, "right") - starts
    ends = lengths.cumsum()
    return np.arange(ends[-1]) + np.repeat(starts + lengths - ends, lengths), ends


def deal_folds(documents: int, folds: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(documents) % folds
