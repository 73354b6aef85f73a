"""From readings and decisions to labels: what counts as yes, no, unread or not applicable, and which label is ours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array, digest, positions
from codecurve.basics.errors import CodecurveError
from codecurve.study import answers, stages
from codecurve.study.answers import Answers
from codecurve.study.batches import batches
from codecurve.study.counted import dated_decisions, exclusive_variables, human_readings
from codecurve.study.readings import Readings, last_words, within_stages
from codecurve.study.record import Record, derived
from codecurve.study.settled import standing_decisions
from codecurve.study.terms import ADJUDICATED, ANY, CHOSEN, DRAWN, HUMAN
from codecurve.study.view import Study

# A code counts as read on a set of sentences if this share of them has it, since coders skip a row now and then.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class _Read:
    """The part of HandLabels that a decision does not change."""

    sentences: Array  # their numbers in the study
    document: Array  # numbered from 0 in coding order; a document's sentences are adjacent
    first_round: Array  # each sentence's earliest round
    round: Array  # and its latest
    rounds: list[str]
    coders: list[str]
    by_round: Readings  # a row per sentence, coder and round
    latest: Readings  # a row per sentence and coder
    yes: Array  # [sentence, code]: how many humans applied the code
    readers: Array  # how many judged it
    judges: Array  # how many judged it, or said no to its parent


@dataclass(frozen=True, eq=False)
class HandLabels(_Read):
    """The sentences that a human read or adjudicated, in coding order. Machines are not in it."""

    study: Study
    adjudicated: Array  # [sentence, code]: the decision that stands
    contradicted: Array  # the decision that no longer does, because a later reading differs from it

    def __len__(self) -> int:
        return len(self.sentences)

    @property
    def codes(self) -> list[str]:
        return self.study.codes

    @property
    def parents(self) -> Array:
        return self.study.parents

    @property
    def documents(self) -> int:
        return int(self.document.max(initial=-1)) + 1

    def positions(self) -> Array:
        """For each sentence of the study, its position here, or -1."""
        return positions(self.sentences, len(self.study.ids))

    @cached_property
    def texts(self) -> pd.Series:
        return self.study.sentences["text"].take(self.sentences).reset_index(drop=True)

    @cached_property
    def disputed(self) -> Array:
        """[sentence, code]: the humans differed, whether or not it has been adjudicated since."""
        return (self.yes > 0) & (self.yes < self.readers)

    @cached_property
    def questions(self) -> Array:
        """[sentence, code]: what there is to adjudicate, or was. Nothing is asked within a parent that is a no."""
        asked = self.disputed | (self.contradicted != MISSING)
        for code in stages.children(self.parents):
            parent = self.parents[code]
            # A meeting can find a parent that no coder did, and then nobody has judged what is within it.
            asked[:, code] |= (self.adjudicated[:, parent] == 1) & (self.readers < self.judges.clip(max=1))[:, code]
            asked[:, code] &= self.agreed[:, parent] != 0
        return asked

    @cached_property
    def open(self) -> Array:
        return self.questions & (self.adjudicated == MISSING)

    @cached_property
    def agreed(self) -> Array:
        """[sentence, code]: the adjudicated label, else that of two or more unanimous humans, else missing."""
        unanimous = np.where((self.readers >= 2) & ~self.disputed, self.yes > 0, np.int8(MISSING))
        agreed = np.where(self.adjudicated != MISSING, self.adjudicated, unanimous)
        for code in stages.children(self.parents):
            in_doubt = self.disputed[:, self.parents[code]] & (agreed[:, self.parents[code]] == MISSING)
            agreed[in_doubt & (agreed[:, code] == 1), code] = MISSING
        return stages.of_all(agreed, self.parents)

    def reference(self, seed: int = 0) -> Array:
        """[sentence, code]: adjudicated, else the majority; a tie goes to one coder, chosen per document.

        A staged code is a no wherever its parent is.
        """
        rows = self.latest
        rank = self._ranks_in_a_tie(seed)[:, None]
        top_yes = rows.per_sentence((rows.labels == 1) * rank, len(self), np.maximum)
        top_no = rows.per_sentence((rows.labels == 0) * rank, len(self), np.maximum)
        vote = np.where(2 * self.yes == self.readers, top_yes > top_no, 2 * self.yes > self.readers)
        for columns in exclusive_variables(self.study).values():
            support = self.yes[:, columns] + top_yes[:, columns] / (len(self.coders) + 1)
            vote[:, columns] = (support == support.max(1, keepdims=True)) & (support > 0)
        voted = np.where(self.readers > 0, vote, np.int8(MISSING))
        return stages.of_all(np.where(self.adjudicated != MISSING, self.adjudicated, voted), self.parents)

    def _ranks_in_a_tie(self, seed: int) -> Array:
        """For each of the latest readings, its place from 1 among its sentence's, in an order drawn per document."""
        rows = self.latest
        pairs = pd.factorize(self.document[rows.sentence] * len(self.coders) + rows.coder)[0]
        luck = np.random.default_rng(seed).random(len(pairs))[pairs]
        first_of_sentence = rows.sentence.searchsorted(rows.sentence)
        rank = np.empty(len(luck), np.int16)
        rank[np.lexsort((luck, rows.sentence))] = 1 + np.arange(len(luck)) - first_of_sentence
        return rank

    def for_training(self, seed: int) -> Array:
        """The reference labels as a classifier learns them: a staged code only within its parent."""
        return np.where(self.of_documents, np.int8(MISSING), stages.within_parents(self.reference(seed), self.parents))

    def softened(self, seed: int) -> Array:
        """The training labels as chances of a yes: half the reference label, and half the share of coders' yeses."""
        labels = self.for_training(seed)
        differs = (labels != MISSING) & (self.yes != labels * self.readers)
        if not differs.any():
            return labels
        soft = labels.astype(np.float32)
        soft[differs] = (labels[differs] + self.yes[differs] / self.readers[differs]) / 2
        soft[(soft == 0.5) & (labels == 1)] += 0.001  # so that each still rounds to its label
        return soft

    def for_testing(self, seed: int) -> Array:
        """The reference labels that a classifier is scored against: end to end."""
        return np.where(self.of_documents, np.int8(MISSING), self.reference(seed))

    @cached_property
    def judged(self) -> Array:
        """[sentence, code]: a human judged it, or said no to its parent."""
        return (self.judges > 0) | (stages.of_all(self.adjudicated, self.parents) != MISSING)

    @cached_property
    def chosen(self) -> Array:
        """Whether each sentence was coded because a search or a classifier chose it."""
        chosen = np.zeros(len(self.study.ids), bool)
        for batch in batches(self.study):
            if batch.chosen in CHOSEN or batch.is_sample:
                chosen[batch.sentences] = batch.chosen in CHOSEN
        return chosen[self.sentences]

    @cached_property
    def typical(self) -> Array:
        """The sentences that stand for others: all but the chosen ones, unless no text is left uncoded."""
        if not self.chosen.any():
            return ~self.chosen
        has_text = (self.study.sentences["text"] != "").to_numpy()
        return ~self.chosen | (has_text[self.sentences].sum() == has_text.sum())

    @cached_property
    def tilt(self) -> Array:
        """What each sentence weighs in its own batch: 1, unless the draw was weighted and some text is left uncoded."""
        tilt = np.ones(len(self.study.ids))
        if len(self) == len(tilt):
            return tilt
        for batch in batches(self.study):
            if batch.chosen in CHOSEN or batch.is_sample:
                tilt[batch.sentences] = batch.tilt
        return tilt[self.sentences]

    @cached_property
    def stands_for(self) -> Array:
        """Its tilt, or 0 if it was chosen."""
        return np.where(self.chosen, 0, self.tilt)

    @cached_property
    def plain(self) -> Array:
        """The sentences that were neither chosen nor drawn with weights, and so count once each."""
        return self.typical & (self.tilt == 1)

    @cached_property
    def read_throughout(self) -> Array:
        """[sentence, code]: the code was read on nearly all of this sentence's batch, or else of its first round."""
        cohort = np.full(len(self.study.ids), -1)
        for batch in batches(self.study)[::-1]:
            if batch.chosen in (*DRAWN, *CHOSEN):
                cohort[batch.sentences] = len(self.rounds) + batch.number
        cohort = pd.factorize(np.where(cohort[self.sentences] < 0, self.first_round, cohort[self.sentences]))[0]
        judged = [self.judged[cohort == own].mean(0) for own in range(cohort.max(initial=-1) + 1)]
        return (np.reshape(judged, (len(judged), len(self.codes))) >= _NEARLY_ALL)[cohort]

    @cached_property
    def selective(self) -> Array:
        """For each code, whether it was read on a selected part only, with no parent to say which."""
        found = 2 * (self.judged & self.read_throughout).sum(0) < self.judged.sum(0)
        for code in stages.children(self.parents):
            found[code] = found[self.parents[code]]
        return found

    @cached_property
    def of_documents(self) -> Array:
        """For each code, whether it is on whole documents. Its labels stand on first sentences, and are not theirs."""
        later = np.flatnonzero(np.diff(self.document) == 0) + 1
        return self.selective & self.judged[later - 1].any(0) & ~self.judged[later].any(0)


def any_code(coded: HandLabels, labels: Array, open_questions: Array | None = None) -> Array | None:
    """[row]: whether any code of the any-of-several variables applies; None if there is no such code.

    With none that does, a question that is still open leaves it unknown.
    """
    free = (coded.study.codebook["kind"] == ANY).to_numpy()
    if not free.any():
        return None
    free = free & ~coded.of_documents
    found = labels[:, free].max(1, initial=MISSING)
    if open_questions is None:
        return found
    return np.where((found < 1) & open_questions[:, free].any(1), MISSING, found)


def hand_labels(study: Study, rounds: tuple[str, ...] = (), coders: tuple[str, ...] = ()) -> HandLabels:
    """Select rounds and human coders. With none named, take all that the study has not left out."""
    return memory.recall((HandLabels, study, rounds, coders), lambda: _build(study, rounds, coders), study)


def _build(study: Study, rounds: tuple[str, ...], coders: tuple[str, ...]) -> HandLabels:
    _check_known(study, "round", rounds, study.rounds)
    _check_known(study, "human coder", coders, study.coders_of_kind(HUMAN))
    wanted_rounds = rounds or set(study.rounds) - set(study.settings.left_out_rounds)
    round_counts = np.array([name in wanted_rounds for name in study.rounds], bool)
    if coders:
        coder_counts = study.coders["coder"].isin(coders).to_numpy()
    else:
        coder_counts = ((study.coders["kind"] == HUMAN) & ~study.coders["left_out"]).to_numpy()
    read = human_readings(study)
    counts = round_counts[read.round] & coder_counts[read.coder]

    decisions = dated_decisions(study)
    decided = decisions.rows
    first_of_coder = np.diff((read.sentence * len(coder_counts) + read.coder)[counts], prepend=-1) != 0
    readers = np.bincount(read.sentence[counts][first_of_coder], minlength=len(study.ids))[decided.sentence]
    # A decision with no round of its own follows its sentence's readings.
    has_no_round = (pd.Series(decided.stored["round"], dtype="str") == "").to_numpy()
    follows = has_no_round & np.isin(decided.sentence, read.sentence)
    in_scope = round_counts[decided.round] & (~follows | (readers > 0))
    if coders and ADJUDICATED not in coders:  # asking for one coder means that coder's own labels
        in_scope &= readers >= 2

    alone = in_scope & (readers == 0)
    unread = decided.sentence[alone]
    their_rounds = decided.round[alone]
    key = _state_of_readings(study.record), digest(study.rounds, round_counts, coder_counts, unread, their_rounds)
    part = memory.recall(key, lambda: _read_part(study, read, counts, unread, their_rounds))
    settled = standing_decisions(study, part.sentences, read, counts, decisions, in_scope)
    return HandLabels(**vars(part), study=study, adjudicated=settled.adjudicated, contradicted=settled.contradicted)


def _check_known(study: Study, what: str, asked: tuple[str, ...], known: list[str]) -> None:
    if unknown := [name for name in asked if name not in known and name != ADJUDICATED]:
        there = ", ".join(filter(None, known)) or "none"
        raise CodecurveError(f'"{study.name}" has no {what} "{unknown[0]}". It has: {there}.')


@derived(*answers.READING_TABLES)
def _state_of_readings(record: Record) -> object:
    """The same object for as long as only decisions are added."""
    return object()


def _read_part(study: Study, read: Answers, counts: Array, unread: Array, their_rounds: Array) -> _Read:
    """Of the readings that count, and of the sentences that have only a decision."""
    rounds, round = np.unique(np.concatenate([read.round[counts], their_rounds]), return_inverse=True)
    spans = pd.Series(round).groupby(np.concatenate([read.sentence[counts], unread])).agg(["min", "max"])
    numbers = spans.index.to_numpy(np.int64)
    document = study.document[spans.index]
    order = np.lexsort((numbers, document, spans["max"].groupby(document).transform("min")))
    coders, coder = np.unique(read.coder[counts], return_inverse=True)
    sentence = positions(numbers[order], len(study.ids))[read.sentence[counts]]
    labels = read.labels if counts.all() else read.labels[counts]
    rows = Readings(sentence, coder, round[: len(coder)], labels, labels)
    if (np.diff(sentence) < 0).any():
        rows = rows.take(np.argsort(sentence, kind="stable"))
    by_round = within_stages(rows, study.parents)
    latest = last_words(rows, study.parents)
    readers = latest.per_sentence(latest.labels != MISSING, len(order))
    return _Read(
        sentences=numbers[order],
        document=pd.factorize(document[order])[0],
        first_round=spans["min"].to_numpy()[order],
        round=spans["max"].to_numpy()[order],
        rounds=[study.rounds[i] for i in rounds],
        coders=study.coders["coder"].take(coders).tolist(),
        by_round=by_round,
        latest=latest,
        yes=latest.per_sentence(latest.labels == 1, len(order)),
        readers=readers,
        judges=readers if latest.overall is latest.labels else latest.per_sentence(latest.overall >= 0, len(order)),
    )
