"""What an experiment is: a frozen description of some fitting, which doubles as its cache key."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import Array, digest
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.coding import samples
from codecurve.coding.reach import reach
from codecurve.learning.encoder import OnProgress, vectors
from codecurve.learning.encoder.models import PretrainedModel
from codecurve.learning.features import Sentences
from codecurve.learning.kinds import kind_of
from codecurve.learning.words import passes_paper_filter
from codecurve.study.labels import HandLabels
from codecurve.study.training import training
from codecurve.study.view import Study

if TYPE_CHECKING:
    from codecurve.learning.learners import Learner

Arrays = dict[str, Array]
Task = Callable[[], Any]  # a unit of work, with its arguments bound
SCALE = 10_000  # probabilities are kept as whole ten-thousandths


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
    preparing: OnProgress = lambda title, share: None  # for the download and the encoding, which come before the units

    def step(self, title: str, share: float) -> None:
        """Report on preparing, which gives way and stops as the units do."""
        self.wait_for_turn()
        if self.cancelled.is_set():
            raise Cancelled
        self.preparing(title, share)

    def part(self, start: float, end: float) -> "Progress":
        """For the work that takes the whole from one share to another."""
        return replace(self, report=lambda share: self.report(start + share * (end - start)))

    def each(self, tasks: Iterable[Task], total: int = 0) -> Iterator[Any]:
        """Run every task, on threads or on joblib's configured cluster, and yield results in order.

        Tasks that are made only when their turn comes need their `total`.
        """
        from joblib import Parallel, delayed

        def may_start(_: Task) -> bool:
            self.wait_for_turn()
            return not self.cancelled.is_set()

        total = len(tasks) if isinstance(tasks, Sized) else total
        wanted = takewhile(may_start, tasks)
        run = Parallel(self.threads, prefer="threads", return_as="generator")
        # Bound arguments travel with their task. Dask would keep loose ones on a worker, and lose them with it.
        for done, result in enumerate(run(delayed(task)() for task in wanted), 1):
            self.report(done / total)
            if not self.cancelled.is_set():
                yield result
        if self.cancelled.is_set():
            raise Cancelled


@dataclass(frozen=True, eq=False)
class LabelledSentences:
    """The hand-coded sentences that a classifier can use."""

    coded: HandLabels
    rows: Array  # positions in the coding. Documents with the same text stand together, and count as one

    @cached_property
    def document(self) -> Array:
        return np.unique(training(self.coded).twins[self.rows], return_inverse=True)[1]

    @property
    def documents(self) -> int:
        return int(self.document[-1]) + 1

    @property
    def numbers(self) -> Array:
        return self.coded.sentences[self.rows]

    @property
    def weights(self) -> Array:
        """What each weighs in a threshold, where a weighted draw counts in full."""
        return np.where(self.coded.typical, samples.weights(self.coded), 1)[self.rows]

    @property
    def texts(self) -> pd.Series:
        return self.coded.texts.take(self.rows).reset_index(drop=True)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    title: ClassVar[str]
    # Otherwise it sees the coding as if nothing had been chosen, since it speaks of what random documents give.
    learns_from_chosen: ClassVar[bool] = False

    learner: Any  # a built-in learner's name, or a scikit-learn pipeline
    language: str
    c: float
    seed: int
    encoder: PretrainedModel | None = None
    paper_filter: bool = False
    features: str = ""  # the machine coder whose labels the learner has beside the text

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        raise NotImplementedError

    def data_fingerprint(self, coded: HandLabels) -> str:
        return digest(training(coded).fingerprint, self.sample(coded).rows)

    def features_fingerprint(self, study: Study) -> str:
        def make() -> str:
            return digest(reach(study, self.features).labels)

        return self.features and memory.recall((digest, study, self.features), make, study)

    def require_the_rest_read(self, coded: HandLabels) -> None:
        """Before it scores uncoded sentences. Without the labels that it learnt with, it is not what was tested."""
        if not self.features:
            return
        found = reach(coded.study, self.features)
        if (found.is_uneven(coded, found.labels) & ~coded.of_documents).any():
            raise CodecurveError(
                f"{found.described()} A classifier that learns with its labels needs them as much on the rest as on "
                "the hand coding. Let it read them all, or do without it as a feature."
            )

    def sample(self, coded: HandLabels) -> LabelledSentences:
        everything = self.learns_from_chosen or bool(coded.plain.all())

        def select() -> LabelledSentences:
            usable = (coded.texts != "").to_numpy()
            if self.paper_filter:
                usable = usable & passes_paper_filter(coded.texts, self.language)
            if not everything:
                samples.require_some(coded, "Measuring a classifier")
                usable = usable & samples.as_if_random(coded)
            if not usable.any():
                raise NotEnoughData("A classifier needs the text of the coded sentences. Import it with the codes.")
            rows = np.flatnonzero(usable)
            return LabelledSentences(coded, rows[np.argsort(training(coded).twins[rows], kind="stable")])

        return memory.recall(
            (LabelledSentences, coded, everything, self.paper_filter and self.language), select, coded.study
        )

    def labels(self, coded: HandLabels) -> Array:
        """[sentence, code], as this learner learns them."""
        return coded.softened(self.seed) if kind_of(self.learner).soft_labels else coded.for_training(self.seed)

    def prepare(self, sample: LabelledSentences, progress: Progress) -> "Learner":
        from codecurve.learning.learners import POOLING, prepare  # numba is slow to load, and seldom needed
        from codecurve.learning.with_machine import Paired

        def read() -> Sentences:
            self.encode(study, sample.numbers, progress)
            return self.sentences(study, sample.numbers)

        study = sample.coded.study
        sentences = memory.recall((Sentences, sample, self.encoder, self.features), read, study)
        learner = prepare(self.learner, sentences, self.language, self.c)
        if sentences.labels is None:
            return learner
        weights = sample.weights if self.learns_from_chosen else np.ones(len(sample.rows))
        return Paired(learner.converged(POOLING), sentences.labels, sample.document, weights)

    def encode(self, study: Study, numbers: Array, progress: Progress) -> None:
        if self.encoder:
            vectors.encode(self.encoder, study.sentences["text"].take(numbers), progress.step)

    def sentences(self, study: Study, numbers: Array) -> Sentences:
        """As this learner reads them, once they are encoded."""
        found = in_context(study, numbers)
        if self.features:
            found = replace(found, labels=reach(study, self.features).labels[numbers])
        return replace(found, vectors=vectors.vectors_of(self.encoder, found.wanted_texts)) if self.encoder else found


Fit = Callable[[Experiment, HandLabels], Arrays]


def in_context(study: Study, numbers: Array) -> Sentences:
    """These sentences among their neighbours, so that each is read in the same way whatever comes with it."""
    before, after = study.previous[numbers], np.flatnonzero(np.isin(study.previous, numbers))
    neighbours = np.setdiff1d(np.append(before[before >= 0], after), numbers)
    around = np.concatenate([numbers, neighbours])
    order = np.lexsort((around, study.document[around]))
    follows = np.append(False, study.previous[around[order[1:]]] == around[order[:-1]])[: len(order)]
    wanted = np.argsort(order)[: len(numbers)]
    is_all = np.array_equal(wanted, np.arange(len(around)))
    texts = study.sentences["text"].take(around[order]).reset_index(drop=True)
    return Sentences(texts, follows, None if is_all else wanted)


def in_turn(document: Array, order: Array) -> tuple[Array, Array]:
    """The rows of the documents in `order`, and how many rows there are after each. `document` is sorted."""
    starts = np.searchsorted(document, order)
    lengths = np.searchsorted(document, order, "right") - starts
    ends = lengths.cumsum()
    return np.arange(ends[-1]) + np.repeat(starts + lengths - ends, lengths), ends


def deal_folds(documents: int, folds: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(documents) % folds
