"""The hand coding within a scope, as the arrays that every analysis reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from codecurve.arrays import MISSING, Array, digest
from codecurve.errors import CodecurveError
from codecurve.study.model import ADJUDICATED, ANY, HUMAN, Study, natural_order, split_codes

_SCOPES_KEPT = 8


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows of labels sorted by sentence. `sentence`, `coder` and `round` are positions in a Coding's lists."""

    sentence: Array
    coder: Array
    round: Array
    labels: Array  # [row, code]

    def take(self, rows: Array) -> "Readings":
        return Readings(self.sentence[rows], self.coder[rows], self.round[rows], self.labels[rows])

    def per_sentence(self, values: Array, sentences: int, combine: np.ufunc = np.add) -> Array:
        """Combine each sentence's rows of `values`; 0 for a sentence that has none."""
        combined = np.zeros((sentences, *values.shape[1:]), np.int16)
        present, starts = np.unique(self.sentence, return_index=True)
        if len(present):
            combined[present] = combine.reduceat(values, starts, dtype=np.int16)
        return combined


@dataclass(frozen=True, eq=False)
class Coding:
    """The sentences that a human read or adjudicated, in coding order. Machines are not in it."""

    study: Study
    sentences: Array  # their numbers in the study
    document: Array  # numbered from 0 in coding order; a document's sentences are adjacent
    round: Array  # each sentence's latest round
    rounds: list[str]
    coders: list[str]
    by_round: Readings  # a row per sentence, coder and round
    latest: Readings  # a row per sentence and coder
    adjudicated: Array  # [sentence, code]

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def codes(self) -> list[str]:
        return self.study.codes

    @property
    def documents(self) -> int:
        return int(self.document.max(initial=-1)) + 1

    @cached_property
    def texts(self) -> pd.Series:
        return self.study.sentences["text"].take(self.sentences).reset_index(drop=True)

    @cached_property
    def yes(self) -> Array:
        """[sentence, code]: how many humans applied the code."""
        return self.latest.per_sentence(self.latest.labels == 1, len(self))

    @cached_property
    def readers(self) -> Array:
        """[sentence, code]: how many humans judged the code."""
        return self.latest.per_sentence(self.latest.labels != MISSING, len(self))

    @cached_property
    def disputed(self) -> Array:
        """[sentence, code]: the humans differed, whether or not it has been adjudicated since."""
        return (self.yes > 0) & (self.yes < self.readers)

    @cached_property
    def open(self) -> Array:
        """[sentence, code]: the humans differed and nothing has been decided."""
        return self.disputed & (self.adjudicated == MISSING)

    @cached_property
    def agreed(self) -> Array:
        """[sentence, code]: the adjudicated label, else that of two or more unanimous humans, else missing."""
        unanimous = np.where((self.readers >= 2) & ~self.disputed, self.yes > 0, np.int8(MISSING))
        return np.where(self.adjudicated != MISSING, self.adjudicated, unanimous)

    def reference(self, seed: int = 0) -> Array:
        """[sentence, code]: adjudicated, else the majority; a tie goes to one coder, chosen per document."""
        rows = self.latest
        pairs = pd.factorize(self.document[rows.sentence] * len(self.coders) + rows.coder)[0]
        draw = np.random.default_rng(seed).random(len(pairs))[pairs]
        rank = np.empty(len(draw), np.int16)
        rank[np.lexsort((draw, rows.sentence))] = 1 + np.arange(len(draw)) - rows.sentence.searchsorted(rows.sentence)
        top_yes, top_no = (
            rows.per_sentence((rows.labels == label) * rank[:, None], len(self), np.maximum) for label in (1, 0)
        )
        vote = np.where(2 * self.yes == self.readers, top_yes > top_no, 2 * self.yes > self.readers)
        for columns in exclusive_variables(self.study).values():
            support = self.yes[:, columns] + top_yes[:, columns] / (len(self.coders) + 1)
            vote[:, columns] = (support == support.max(1, keepdims=True)) & (support > 0)
        return np.where(
            self.adjudicated != MISSING, self.adjudicated, np.where(self.readers > 0, vote, np.int8(MISSING))
        )

    @cached_property
    def memo(self) -> dict[object, Any]:
        """Values derived from this coding, which live exactly as long as it does."""
        return {}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that an experiment can depend on."""
        rows = self.latest
        follows = self.study.previous[self.sentences[1:]] == self.sentences[:-1]
        variables = self.study.codebook[["code", "variable", "kind"]].to_numpy().tolist()
        labels = rows.sentence, rows.coder, rows.labels, self.adjudicated
        return digest(variables, self.rounds, self.document, self.round, self.texts, follows, *labels)


def exclusive_variables(study: Study) -> dict[str, Array]:
    """The columns of each variable that takes exactly one of its codes."""
    book = study.codebook
    return {name: np.flatnonzero(book["variable"] == name) for name in book["variable"][book["kind"] != ANY].unique()}


def coding(study: Study, rounds: tuple[str, ...] = (), coders: tuple[str, ...] = ()) -> Coding:
    """Select rounds and human coders. With none named, take all that the study has not left out."""
    scopes = study.memo.setdefault(Coding, {})
    if (found := scopes.get((rounds, coders))) is None:
        if len(scopes) >= _SCOPES_KEPT:
            scopes.clear()
        found = scopes[rounds, coders] = _build(study, *_select(study, rounds, coders))
    return found


def machine_labels(study: Study, coder: str) -> Array:
    """[sentence of the study, code]: one machine coder's latest labels."""
    rows = study.readings[study.readings["coder"] == coder]
    rows = rows.iloc[np.argsort(pd.Index(study.rounds).get_indexer(rows["round"]), kind="stable")]
    return _last_known(rows["sentence"].to_numpy(), _labels(study, rows), len(study.sentences))


def _select(study: Study, rounds: tuple[str, ...], coders: tuple[str, ...]) -> tuple[pd.DataFrame, pd.DataFrame]:
    humans = study.coders[study.coders["kind"] == HUMAN]
    for what, asked, known in ("round", rounds, study.rounds), ("human coder", coders, humans["coder"].tolist()):
        if unknown := [name for name in asked if name not in known and name != ADJUDICATED]:
            there = ", ".join(filter(None, known)) or "none"
            raise CodecurveError(f'"{study.name}" has no {what} "{unknown[0]}". It has: {there}.')
    chosen_rounds = rounds or [name for name in study.rounds if name not in study.settings.left_out_rounds]
    chosen_coders = coders or humans["coder"][~humans["left_out"]]
    readings, decisions = study.readings, study.decisions
    readings = readings[readings["round"].isin(chosen_rounds) & readings["coder"].isin(chosen_coders)]
    # A decision with no round of its own follows its sentence's readings.
    was_read = decisions["sentence"].isin(study.readings["sentence"])
    follows = (decisions["round"] == "") & was_read
    in_scope = decisions["sentence"].isin(readings["sentence"]).where(follows, decisions["round"].isin(chosen_rounds))
    if coders and ADJUDICATED not in coders:  # asking for one coder means that coder's own labels
        readers = readings.groupby("sentence")["coder"].nunique()
        in_scope &= decisions["sentence"].isin(readers.index[readers >= 2])
    return readings, decisions[in_scope]


def _build(study: Study, readings: pd.DataFrame, decisions: pd.DataFrame) -> Coding:
    unread = decisions[~decisions["sentence"].isin(readings["sentence"])]
    dated = pd.concat([readings[["sentence", "round"]], unread[["sentence", "round"]]])
    rounds = sorted(dated["round"].unique(), key=natural_order)
    last_round = pd.Series(pd.Index(rounds).get_indexer(dated["round"])).groupby(dated["sentence"].to_numpy()).max()
    numbers, document = last_round.index.to_numpy(np.int64), study.document[last_round.index]
    order = np.lexsort((numbers, document, last_round.groupby(document).transform("min")))
    position = pd.Index(numbers[order])

    coders = study.coders["coder"][study.coders["coder"].isin(readings["coder"].unique())].tolist()
    keys = (
        position.get_indexer(readings["sentence"]),
        pd.Index(coders).get_indexer(readings["coder"]),
        pd.Index(rounds).get_indexer(readings["round"]),
    )
    rows = Readings(*keys, _labels(study, readings)).take(np.lexsort(keys[::-1]))
    by_round = _merge(rows, rows.sentence, rows.coder, rows.round)
    # A decision with no round of its own dates from its sentence's latest one.
    decided = position.get_indexer(decisions["sentence"])
    sentence_round = last_round.to_numpy()[order]
    implied = np.array(rounds, object)[sentence_round[decided]]
    decisions = decisions.assign(round=decisions["round"].where(decisions["round"] != "", implied))
    return Coding(
        study=study,
        sentences=numbers[order],
        document=pd.factorize(document[order])[0],
        round=sentence_round,
        rounds=rounds,
        coders=coders,
        by_round=by_round,
        latest=_merge(by_round, by_round.sentence, by_round.coder),
        adjudicated=_last_known(decided, _labels(study, decisions), len(order)),
    )


def _labels(study: Study, rows: pd.DataFrame) -> Array:
    """[row, code] for readings or decisions. A code is missing outside its variable and its rounds."""
    book, column = study.codebook, {code: i for i, code in enumerate(study.codes)}
    cell, cells = pd.factorize(rows["codes"])
    applied = np.zeros((len(cells), len(book)), np.int8)
    for i, text in enumerate(cells):
        applied[i, [column[code] for code in split_codes(text)]] = 1

    variable, variables = pd.factorize(rows["variable"])
    judged = (variables.to_numpy(object)[:, None] == book["variable"].to_numpy(object))[variable]
    # A blank is not a category of an exactly-one variable.
    judged &= applied.max(1, keepdims=True, initial=0)[cell].astype(bool) | (book["kind"] == ANY).to_numpy()
    if "decides" in rows:
        decides = pd.Index(study.codes).get_indexer(rows["decides"])[:, None]
        judged &= (decides < 0) | (decides == np.arange(len(book)))
    round_of_row, rounds = pd.factorize(rows["round"])
    spans = list(zip(book["first_round"], book["last_round"], strict=True))
    active = np.array([[_within(name, *span) for span in spans] for name in rounds], bool)
    judged &= active.reshape(len(rounds), len(book))[round_of_row]
    return np.where(judged, applied[cell], np.int8(MISSING))


def _within(name: str, first: str, last: str) -> bool:
    return (not first or natural_order(first) <= natural_order(name)) and (
        not last or natural_order(name) <= natural_order(last)
    )


def _merge(rows: Readings, *keys: Array) -> Readings:
    """Make one row of each run of rows with the same keys."""
    ends = np.ones(len(rows.sentence), bool)
    ends[:-1] = np.any([np.diff(key) != 0 for key in keys], axis=0)
    if ends.all():
        return rows
    labels = _last_known(np.cumsum(ends) - ends, rows.labels, int(ends.sum()))
    return Readings(rows.sentence[ends], rows.coder[ends], rows.round[ends], labels)


def _last_known(target: Array, labels: Array, targets: int) -> Array:
    """[target, code]: the last label that is not missing among each target's rows."""
    merged = np.full((targets, labels.shape[1]), MISSING, np.int8)
    turn = pd.Series(target).groupby(target).cumcount().to_numpy()
    for i in range(turn.max(initial=-1) + 1):
        rows = np.flatnonzero(turn == i)
        merged[target[rows]] = np.where(labels[rows] != MISSING, labels[rows], merged[target[rows]])
    return merged
