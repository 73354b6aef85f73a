"""Paper 2's experiment: the same sentences in the same order, labelled in different ways (the arms)."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.experiments.base import Arrays, Experiment, Progress, Task
from codecurve.experiments.blocks import blocks_of
from codecurve.experiments.pool import FOLDS, Pool, find_pool
from codecurve.stats.intervals import jackknife_groups
from codecurve.stats.paired import Replicates
from codecurve.study.labels import HandLabels

BUDGETS = 20
_BOOTSTRAP_RUNS = 30


@dataclass(frozen=True, kw_only=True)
class ArmsExperiment(Experiment):
    """Gives for each arm, under `<arm>.<name>`:

    sizes [size], in sentences; runs [shuffle, size, code]; jackknife [group, size, code], averaged over the
    shuffles; and bootstrap [run, size, code], for as many sizes as are ever compared.
    """

    title = "Single or double coding"

    repeats: int = 100
    metric: str = "f1"
    full_shuffle: bool = False
    folds: bool = False
    train_rounds: tuple[str, ...] = ()
    test_rounds: tuple[str, ...] = ()

    def pool(self, coded: HandLabels) -> Pool:
        return find_pool(self.sample(coded), self.seed, self.folds, self.train_rounds, self.test_rounds)

    def arms(self, pool: Pool) -> dict[str, tuple[Array, int]]:
        """Each arm's training sizes, and how many of them are compared with another arm."""
        steps = np.arange(1, BUDGETS + 1) / BUDGETS
        # Extra sizes at the low end let any discussion cost be read off by interpolation.
        affordable = _sizes(
            np.append(steps, np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4, 3 / 2]) / BUDGETS) * pool.size / pool.cost(0)
        )
        tail = _sizes(np.linspace(affordable[-1], pool.size, 6))
        hybrid = _sizes(steps * pool.size)
        return {"adjudicated": (np.union1d(affordable, tail), len(affordable)), "hybrid": (hybrid, len(hybrid))}

    def run(self, coded: HandLabels, progress: Progress) -> Arrays:
        from codecurve.experiments.units import Labelling, arms_shuffle

        sample, pool = self.sample(coded), self.pool(coded)
        learner, arms = self.prepare(sample, progress), self.arms(pool)
        in_coding, parts = sample.rows[pool.rows], blocks_of(coded.parents)
        agreed, truth = coded.for_training(self.seed)[in_coding], coded.for_testing(self.seed)[in_coding]
        first, last = (np.searchsorted(coded.latest.sentence, in_coding, side) for side in ("left", "right"))
        labellings = [
            Labelling(
                agreed[:, part.codes],
                truth[:, part.codes],
                part.parents,
                coded.latest.labels[:, part.codes],
                first,
                last - first,
            )
            for part in parts
        ]
        column = np.unique(np.concatenate([part.codes for part in parts]), return_index=True)[1]
        group = np.zeros(len(pool.rows), int)
        group[pool.evaluation] = jackknife_groups(pool.document[pool.evaluation])[0]

        # Rotating folds share the shuffles between them: a rotation trains on five.
        shuffles = max(2, -(-self.repeats // FOLDS)) if pool.rotates else self.repeats
        tasks: list[Task] = []
        for run in range(shuffles + _BOOTSTRAP_RUNS):
            resample = run >= shuffles
            sizes = {arm: steps[:compared] if resample else steps for arm, (steps, compared) in arms.items()}
            design = (
                pool,
                sizes,
                self.metric,
                self.full_shuffle,
                resample,
                [self.seed, resample, run - shuffles * resample],
            )
            tasks += [
                (arms_shuffle, learner.for_codes(part.codes), labelling, group, *design)
                for part, labelling in zip(parts, labellings, strict=True)
            ]

        results = progress.each(tasks)
        runs: dict[str, list[Array]] = {arm: [] for arm in arms}
        totals = dict.fromkeys(arms, np.zeros(()))

        def so_far() -> Arrays:
            found = {}
            for arm, done in runs.items():
                found[f"{arm}.sizes"], found[f"{arm}.runs"] = arms[arm][0], np.array(done[:shuffles], np.float32)
                found[f"{arm}.jackknife"] = totals[arm] / len(done[:shuffles])
                resampled = done[shuffles:] or np.zeros((0, *done[0].shape))
                found[f"{arm}.bootstrap"] = np.array(resampled, np.float32)
            return found

        for run in range(shuffles + _BOOTSTRAP_RUNS):
            by_part = list(islice(results, len(parts)))
            for arm in arms:
                values = np.concatenate([part[arm] for part in by_part], 2)[..., column]
                runs[arm].append(values[0].copy())
                if run < shuffles:
                    totals[arm] = totals[arm] + values[1:]
            if progress.preview and run < shuffles and run % 10 == 0:
                progress.preview(so_far())
        next(results, None)  # lets joblib finish, and a late cancellation surface
        return so_far()


@dataclass(frozen=True, kw_only=True)
class LabelQualityExperiment(ArmsExperiment):
    """What the labels of one coder, of two who meet, and of two who do not are worth, at equal sizes."""

    title = "What a second coder is worth"

    def arms(self, pool: Pool) -> dict[str, tuple[Array, int]]:
        sizes = _sizes(pool.size * np.array([1 / 2, 3 / 4, 1]))
        return dict.fromkeys(["double", "hybrid", "either"], (sizes, len(sizes)))


def replicates(found: Arrays, arm: str) -> Replicates:
    return Replicates(found[f"{arm}.runs"].astype(float), found[f"{arm}.jackknife"], found[f"{arm}.bootstrap"])


def _sizes(sentences: Array) -> Array:
    return np.unique(np.floor(sentences + 1e-9).astype(int).clip(1))
