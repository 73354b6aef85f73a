"""Which documents can show what adjudication is worth, and how they divide into training and evaluation."""

from dataclasses import dataclass

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError, NeedsAdjudication, NeedsSample, NeedsSecondCoder
from codecurve.coding.samples import for_reliability
from codecurve.conventions.wording import count
from codecurve.experiments.base import LabelledSentences, deal_folds

FOLDS = 5
_FAIR_SHARE_OF_DISPUTES = 0.8
_EVALUATION_SHARE = 0.15
_LEAST_EVALUATION_DOCUMENTS = 10
_LEAST_DOCUMENTS_FOR_A_VERDICT = 20


@dataclass(frozen=True, eq=False)
class Pool:
    rows: Array  # positions in the sample
    document: Array  # each row's, numbered from 0
    round: Array  # each document's, as a position in the coding's rounds
    splits: list[tuple[Array, Array]]  # training and evaluation documents; several when folds rotate
    readers: Array  # per row
    disputed: Array  # per row: the coders differed on some code
    vote: bool
    doubt: str  # why no verdict can be given, if so

    @property
    def rotates(self) -> bool:
        return len(self.splits) > 1

    @property
    def training(self) -> Array:
        """Whether each row is ever trained on."""
        return np.isin(self.document, np.concatenate([train for train, _ in self.splits]))

    @property
    def evaluation(self) -> Array:
        return np.isin(self.document, np.concatenate([test for _, test in self.splits]))

    @property
    def size(self) -> int:
        """The sentences that every split has to train on."""
        lengths = np.bincount(self.document)
        return int(min(lengths[train].sum() for train, _ in self.splits))

    def cost(self, discussion: float) -> float:
        """The mean cost of an adjudicated training sentence, in annotations."""
        return float((self.readers + discussion * self.disputed)[self.training].mean())


def find_pool(
    sample: LabelledSentences,
    seed: int,
    folds: bool = False,
    train_rounds: tuple[str, ...] = (),
    test_rounds: tuple[str, ...] = (),
) -> Pool:
    coded = sample.coded
    readers, disputed = coded.readers[sample.rows].max(1), coded.disputed[sample.rows].max(1)
    candidate = for_reliability(coded)[sample.rows]
    if not candidate.any() and (coded.readers >= 2).any():
        raise NeedsSample("Two coders read no sentence with text that is typical. Have two code a random draw.")
    if not candidate.any():
        raise NeedsSecondCoder(
            "No sentence was read by two coders. Have two people code the same 20 or more documents, "
            "and adjudicate where they differ."
        )
    unsettled = np.isin(sample.document, sample.document[coded.open[sample.rows].any(1)])
    chosen, vote, doubt = candidate & ~unsettled, False, ""
    if not chosen.any() or disputed[chosen].mean() < _FAIR_SHARE_OF_DISPUTES * disputed[candidate].mean():
        vote = bool((readers[candidate] >= 3).any())
        if vote:
            chosen = candidate & (readers >= 3)
        else:
            doubt = "the documents with no open disagreement are the easy ones; adjudicate the rest"

    rows = np.flatnonzero(chosen)
    names, document = np.unique(sample.document[rows], return_inverse=True)
    if len(names) < FOLDS:
        still_open = coded.open.any(1).sum()
        raise NeedsAdjudication(
            f"Weighing adjudication takes double-coded documents with no open disagreement. There are {len(names)}. "
            f"Double-code and adjudicate at least {_LEAST_DOCUMENTS_FOR_A_VERDICT} whole documents."
            + (f" Still open: {count(still_open, 'sentence')}." if still_open else "")
        )
    if len(names) < _LEAST_DOCUMENTS_FOR_A_VERDICT:
        doubt = doubt or f"the pool has {len(names)} documents, and a verdict needs {_LEAST_DOCUMENTS_FOR_A_VERDICT}"
    rounds = np.zeros(len(names), int)
    np.maximum.at(rounds, document, coded.round[sample.rows[rows]])

    named = np.array(coded.rounds, object)[rounds]
    split = None if folds else _by_rounds(named, rounds, np.bincount(document), train_rounds, test_rounds)
    fold = deal_folds(len(names), FOLDS, seed)
    splits = [split] if split else [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(FOLDS)]
    return Pool(rows, document, rounds, splits, readers[rows], disputed[rows], vote, doubt)


def _by_rounds(
    named: Array, rounds: Array, lengths: Array, train_rounds: tuple[str, ...], test_rounds: tuple[str, ...]
) -> tuple[Array, Array] | None:
    """Skip the first round, evaluate on the last ones and train on those between, unless the user chose."""
    if unknown := [name for name in (*train_rounds, *test_rounds) if name not in named]:
        there = ", ".join(filter(None, named[np.unique(rounds, return_index=True)[1]])) or "none"
        raise CodecurveError(f'Round "{unknown[0]}" has no document in the pool. These rounds do: {there}.')
    train, test = np.isin(named, train_rounds), np.isin(named, test_rounds)
    if (train & test).any():
        raise CodecurveError(f'Round "{named[train & test][0]}" cannot be both trained on and evaluated on.')
    if not test_rounds:
        for last in np.unique(rounds[~train])[::-1]:
            test |= rounds == last
            if lengths[test].sum() >= _EVALUATION_SHARE * lengths.sum():
                break
    if not train_rounds:
        train = ~test & (rounds > rounds.min())
    if train_rounds or test_rounds:
        if not train.any() or not test.any():
            raise CodecurveError("These rounds leave nothing to train on or to evaluate on. Choose rounds for both.")
    elif not train.any() or test.sum() < _LEAST_EVALUATION_DOCUMENTS:
        return None
    return np.flatnonzero(train), np.flatnonzero(test)
