"""Paper 2's experiment: the same sentences in the same order, labelled in different ways (the arms)."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from codecurve.basics.arrays import Array, defined_mean, ratio
from codecurve.experiments.base import Arrays, Experiment, Progress
from codecurve.experiments.blocks import blocks_of
from codecurve.experiments.pool import Pool, find_pool
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.paired import SMALLEST_EFFECT, Replicates, interpolation
from codecurve.study.labels import HandLabels

if TYPE_CHECKING:
    from codecurve.experiments.shuffles import Shuffler

BUDGETS = 20
MOST_SHUFFLES = 100
RESAMPLINGS = 30
TAIL = "tail"  # the adjudicated arm beyond the largest budget. It is drawn, and never compared
_SMALL_POOL = 3000  # training sentences. With fewer, shuffles differ much and cost little
_TAIL_SHUFFLES = 10
_THINNING = 0.6
_WIDER_BY = 1.02  # than the intervals would be after the most shuffles
_ADVANTAGE_IS_SURE_TO = SMALLEST_EFFECT / 5
_LOSS_IS_SURE_TO = 0.005  # of F1. A plan takes no smaller difference for real


@dataclass(frozen=True)
class Checkpoint:
    """How many runs there are when the experiment next asks whether it has enough. A run takes in every split."""

    shuffled: int
    resampled: int


@dataclass(frozen=True, kw_only=True)
class ArmsExperiment(Experiment):
    """Gives for each arm, under `<arm>.<name>`:

    sizes [size], in sentences; runs [run, size, code]; jackknife [group, size, code], averaged over those runs; and
    bootstrap [run, size, code], at a few of the sizes. A preview has no bootstrap runs.
    """

    title = "Single or double coding"

    repeats: int | None = None  # or as many as it takes
    metric: str = "f1"
    full_shuffle: bool = False
    folds: bool = False
    train_rounds: tuple[str, ...] = ()
    test_rounds: tuple[str, ...] = ()

    def pool(self, coded: HandLabels) -> Pool:
        return find_pool(self.sample(coded), self.seed, self.folds, self.train_rounds, self.test_rounds)

    def arms(self, pool: Pool) -> dict[str, Array]:
        """Each arm's training sizes."""
        steps = np.arange(1, BUDGETS + 1) / BUDGETS
        # Extra sizes at the low end let any discussion cost be read off by interpolation.
        low_end = np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4, 3 / 2]) / BUDGETS
        affordable = _sizes(np.append(steps, low_end) * pool.size / pool.cost(0))
        tail = np.setdiff1d(_sizes(np.linspace(affordable[-1], pool.size, 6)), affordable)
        arms = {"adjudicated": affordable, "hybrid": _sizes(steps * pool.size)}
        return arms | {TAIL: tail} if len(tail) else arms

    def checkpoints(self, pool: Pool) -> list[Checkpoint]:
        if self.repeats:
            shuffles = [self.repeats]
        elif pool.size < _SMALL_POOL:
            shuffles = [MOST_SHUFFLES]
        else:  # the spread between runs must itself be known well enough, and five folds make only one run
            shuffles = list(range(50 if pool.rotates else 20, MOST_SHUFFLES + 1, 10))
        return [Checkpoint(_runs_for(number, pool), RESAMPLINGS) for number in shuffles]

    def has_enough(self, found: Arrays, pool: Pool) -> bool:
        """Whether the remaining shuffles would hardly narrow the intervals, or hardly move the estimates."""
        net = gap_by_budget(found, pool.cost(0)).mean_over_sizes()
        widening = ratio(net.error, net.error_after(_runs_for(MOST_SHUFFLES, pool)))
        return not defined_mean(widening[0]) > _WIDER_BY or _typical_shuffling_error(net) <= _ADVANTAGE_IS_SURE_TO

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        pool = self.pool(coded)
        shufflers = self._shufflers(coded, pool, progress)
        arms, checkpoints = self.arms(pool), self.checkpoints(pool)
        results = _Results(arms, _columns(coded))
        if progress.preview and pool.size >= _SMALL_POOL:
            progress.preview(self._first_look(shufflers, arms, results.columns, progress.part(0, 0)))

        done, most = Checkpoint(0, 0), checkpoints[-1]
        for checkpoint in checkpoints:
            orders = _orders(arms, pool, done, checkpoint)
            part = progress.part(_share(done, most), _share(checkpoint, most))
            for by_block, order in zip(self._run_all(shufflers, orders, part), orders, strict=True):
                results.add(by_block, order.resample)
                if progress.preview and not order.resample and order.number % 5 == 0:
                    progress.preview(results.preview())
            done = checkpoint
            if done == most or self.has_enough(results.arrays(), pool):
                break
        return results.arrays()

    def _first_look(self, shufflers: list["Shuffler"], arms: Arrays, columns: Array, progress: Progress) -> Arrays:
        """One shuffle of one split, at every fourth size."""
        few = {arm: sizes[::-4][::-1] for arm, sizes in _compared(arms).items()}
        one_split = [replace(own, pool=replace(own.pool, splits=own.pool.splits[:1])) for own in shufflers]
        [by_block] = self._run_all(one_split, [_Order(0, few)], progress)
        results = _Results(few, columns)
        results.add(by_block, resample=False)
        return results.preview()

    def _shufflers(self, coded: HandLabels, pool: Pool, progress: Progress) -> list["Shuffler"]:
        """One for each block of codes."""
        from codecurve.experiments.shuffles import Labelling, Shuffler

        sample = self.sample(coded)
        learner = self.prepare(sample, progress)
        labelling = Labelling.of(coded, sample.rows[pool.rows], self.seed)
        group = np.zeros(len(pool.rows), int)
        group[pool.evaluation] = jackknife_groups(pool.document[pool.evaluation])[0]
        return [
            Shuffler(
                learner=learner.for_codes(block.codes),
                labelling=labelling.for_block(block),
                pool=pool,
                group=group,
                metric=self.metric,
                full_shuffle=self.full_shuffle,
            )
            for block in blocks_of(coded.parents)
        ]

    def _run_all(
        self, shufflers: list["Shuffler"], orders: list["_Order"], progress: Progress
    ) -> Iterator[list[Arrays]]:
        """Each order's results, block by block."""
        tasks = [
            partial(shuffler.run, order.sizes, seed=self.seed, number=order.number, resample=order.resample)
            for order in orders
            for shuffler in shufflers
        ]
        results = progress.each(tasks)
        while by_block := list(islice(results, len(shufflers))):
            yield by_block


@dataclass(frozen=True, kw_only=True)
class LabelQualityExperiment(ArmsExperiment):
    """What the labels of one coder, of two who meet, and of two who do not are worth, at one size."""

    title = "What a second coder is worth"

    def arms(self, pool: Pool) -> dict[str, Array]:
        return dict.fromkeys(["double", "hybrid", "either"], _sizes(np.array([0.75 * pool.size])))

    def checkpoints(self, pool: Pool) -> list[Checkpoint]:
        return [Checkpoint(runs, runs) for runs in (5, 7, 10, 14, 20)]

    def has_enough(self, found: Arrays, pool: Pool) -> bool:
        """Whether more shuffles would hardly move a typical code's loss."""
        loss = replicates(found, "double") - replicates(found, "hybrid")
        return _typical_shuffling_error(loss) <= _LOSS_IS_SURE_TO


def replicates(found: Arrays, arm: str) -> Replicates:
    """One arm's scores, as [..., size, code]."""
    sizes, runs = found[f"{arm}.sizes"], found[f"{arm}.runs"].astype(float)
    few = _thinned(sizes)
    filled_in = interpolation(sizes[few], sizes)
    return Replicates(runs, found[f"{arm}.jackknife"], filled_in @ found[f"{arm}.bootstrap"], filled_in @ runs[:, few])


def gap_by_budget(found: Arrays, cost: float) -> Replicates:
    """Adjudicated less hybrid, as [..., budget, code], when an adjudicated sentence costs so many annotations."""
    afforded = interpolation(found["adjudicated.sizes"], found["hybrid.sizes"] / cost)
    return replicates(found, "adjudicated").weighted(afforded) - replicates(found, "hybrid")


@dataclass(frozen=True)
class _Order:
    """One run to make."""

    number: int
    sizes: dict[str, Array]
    resample: bool = False


def _orders(arms: dict[str, Array], pool: Pool, done: Checkpoint, wanted: Checkpoint) -> list[_Order]:
    compared, with_tail = _compared(arms), _runs_for(_TAIL_SHUFFLES, pool)
    few = {arm: sizes[_thinned(sizes)] for arm, sizes in compared.items()}
    shuffled = [_Order(run, arms if run < with_tail else compared) for run in range(done.shuffled, wanted.shuffled)]
    return shuffled + [_Order(run, few, resample=True) for run in range(done.resampled, wanted.resampled)]


@dataclass
class _Results:
    """The runs so far."""

    sizes: dict[str, Array]
    columns: Array  # each code's, among the blocks' codes side by side
    shuffled: dict[str, list[Array]] = field(default_factory=dict)
    resampled: dict[str, list[Array]] = field(default_factory=dict)
    jackknife_totals: dict[str, Array] = field(default_factory=dict)

    def add(self, by_block: list[Arrays], resample: bool) -> None:
        for arm in by_block[0]:
            values = np.concatenate([block[arm] for block in by_block], 2)[..., self.columns]
            (self.resampled if resample else self.shuffled).setdefault(arm, []).append(values[0].copy())
            if not resample:
                self.jackknife_totals[arm] = self.jackknife_totals.get(arm, 0) + values[1:]

    def arrays(self) -> Arrays:
        found = {}
        for arm, runs in self.shuffled.items():
            sizes = self.sizes[arm]
            resampled = np.array(self.resampled.get(arm, []), np.float32)
            found[f"{arm}.sizes"] = sizes
            found[f"{arm}.runs"] = np.array(runs, np.float32)
            found[f"{arm}.jackknife"] = self.jackknife_totals[arm] / len(runs)
            found[f"{arm}.bootstrap"] = resampled.reshape(-1, len(_thinned(sizes)), len(self.columns))
        return found

    def preview(self) -> Arrays:
        return replace(self, resampled={}).arrays()


def _typical_shuffling_error(difference: Replicates) -> float:
    """The median over the codes, but for those that are never learnt."""
    errors = difference.runs.std(0, ddof=1) / np.sqrt(len(difference.runs))
    return float(np.median(errors[errors > 0])) if (errors > 0).any() else 0


def _columns(coded: HandLabels) -> Array:
    side_by_side = np.concatenate([block.codes for block in blocks_of(coded.parents)])
    return np.unique(side_by_side, return_index=True)[1]


def _compared(arms: dict[str, Array]) -> dict[str, Array]:
    return {arm: sizes for arm, sizes in arms.items() if arm != TAIL}


def _runs_for(shuffles: int, pool: Pool) -> int:
    """Rotating folds share the shuffles between them."""
    return max(2, ceil(shuffles / len(pool.splits)))


def _share(done: Checkpoint, most: Checkpoint) -> float:
    return (done.shuffled + done.resampled) / (most.shuffled + most.resampled)


def _thinned(sizes: Array) -> list[int]:
    """The places of the few sizes that resampling is run at. Neighbouring sizes rise and fall together."""
    kept = [len(sizes) - 1]
    for place in reversed(range(len(sizes) - 1)):
        if place == 0 or sizes[place] <= _THINNING * sizes[kept[-1]] + 1:
            kept.append(place)
    return kept[::-1]


def _sizes(sentences: Array) -> Array:
    return np.unique(np.floor(sentences + 1e-9).astype(int).clip(1))
