"""From readings and decisions to labels: what counts as yes, no, unread or not applicable, and which label is ours."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array, digest
from codecurve.basics.errors import CodecurveError
from codecurve.study import answers, stages
from codecurve.study.answers import Answers
from codecurve.study.batches import batches
from codecurve.study.record import Record, derived
from codecurve.study.terms import ADJUDICATED, ANY, CHOSEN, DRAWN, HUMAN, in_force
from codecurve.study.view import Study

# A code counts as read on a set of sentences if this share of them has it, since coders skip a row now and then.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows of labels sorted by sentence. `sentence`, `coder` and `round` are positions in HandLabels's lists."""

    sentence: Array
    coder: Array
    round: Array
    labels: Array  # [row, code]; missing where the code was not read, and where this coder said no to its parent
    overall: Array  # the same among all sentences: no where this coder said no to its parent

    def take(self, rows: Array) -> "Readings":
        labels = self.labels[rows]
        overall = labels if self.overall is self.labels else self.overall[rows]
        return Readings(self.sentence[rows], self.coder[rows], self.round[rows], labels, overall)

    def per_sentence(self, values: Array, sentences: int, combine: np.ufunc = np.add) -> Array:
        """Combine each sentence's rows of `values`; 0 for a sentence that has none."""
        combined = np.zeros((sentences, *values.shape[1:]), np.int16)
        for rows in _turns(self.sentence):
            own = combined[self.sentence[rows]]
            combined[self.sentence[rows]] = combine(own, values[rows], out=own, casting="unsafe")
        return combined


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
        voted = np.where(self.readers > 0, vote, np.int8(MISSING))
        return stages.of_all(np.where(self.adjudicated != MISSING, self.adjudicated, voted), self.parents)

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
        for batch in batches(self.study) if len(self) < len(tilt) else []:
            if batch.chosen in CHOSEN or batch.is_sample:
                tilt[batch.sentences] = batch.tilt
        return tilt[self.sentences]

    @cached_property
    def stands_for(self) -> Array:
        """Its tilt, or 0 if it was chosen."""
        return ~self.chosen * self.tilt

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


def exclusive_variables(study: Study) -> dict[str, Array]:
    """The columns of each variable that takes exactly one of its codes."""
    book = study.codebook
    return {name: np.flatnonzero(book["variable"] == name) for name in book["variable"][book["kind"] != ANY].unique()}


def any_code(coded: HandLabels, labels: Array, open_questions: Array | None = None) -> Array | None:
    """[row]: whether any code of the any-of-several variables applies; None if there is no such code.

    With none that does, a question that is still open leaves it unknown.
    """
    if not (free := (coded.study.codebook["kind"] == ANY).to_numpy()).any():
        return None
    free = free & ~coded.of_documents
    found = labels[:, free].max(1, initial=MISSING)
    return found if open_questions is None else np.where((found < 1) & open_questions[:, free].any(1), MISSING, found)


def hand_labels(study: Study, rounds: tuple[str, ...] = (), coders: tuple[str, ...] = ()) -> HandLabels:
    """Select rounds and human coders. With none named, take all that the study has not left out."""
    return memory.recall((HandLabels, study, rounds, coders), lambda: _build(study, rounds, coders), study)


def machine_labels(study: Study, coder: str) -> Array:
    """[sentence of the study, code]: one machine coder's latest labels."""
    rows = _counted(study, answers.readings(study.record, np.flatnonzero(study.coders["coder"] == coder)))
    return stages.of_all(_last_known(rows.sentence, rows.labels, len(study.ids)), study.parents)


def human_readings(study: Study) -> Answers:
    """Those of every human and round, with a code missing outside its rounds."""
    return _in_study_rounds(study, _human_readings(study.record))


def dated_decisions(study: Study) -> tuple[Answers, Array]:
    """The decisions, with `round` as a position in the study's. One that came with no round has that of the latest
    readings that it could have known. Also, for each, whether a later reading of the same round could unseat it.
    """
    rows = _in_study_rounds(study, _counted(study, answers.decisions(study.record)))
    read = human_readings(study)
    round = rows.round.copy()
    if len(study.rounds) > 1 and study.rounds[0] == "":
        decision, reading = _pairs(rows.sentence, read.sentence, round == 0)
        earliest = pd.Series(read.since[reading]).groupby(decision).transform("min").to_numpy()
        known = read.since[reading] <= np.maximum(rows.since[decision], earliest)
        np.maximum.at(round, decision[known], read.round[reading[known]])
    # Files come in any order. Only of a decision made here do we know which readings it was made on.
    return replace(rows, round=round), (pd.Series(rows.stored["time"], dtype="str") != "").to_numpy()


@derived(*answers.READING_TABLES)
def _human_readings(record: Record) -> Answers:
    study = Study("", record)
    return _counted(study, answers.readings(record, np.flatnonzero(study.coders["kind"] == HUMAN)))


def _in_study_rounds(study: Study, rows: Answers) -> Answers:
    if rows.rounds == study.rounds:
        return rows
    return replace(rows, round=pd.Index(study.rounds).get_indexer(rows.rounds)[rows.round], rounds=study.rounds)


def _counted(study: Study, rows: Answers) -> Answers:
    """A code is missing outside its rounds, and a blank is not a category of an exactly-one variable."""
    book, labels = study.codebook, rows.labels
    for columns in exclusive_variables(study).values():
        labels[np.ix_(labels[:, columns].max(1) < 1, columns)] = MISSING
    active = np.array([in_force(book, name) for name in rows.rounds], bool).reshape(len(rows.rounds), len(book))
    return rows if active.all() else replace(rows, labels=np.where(active[rows.round], labels, np.int8(MISSING)))


def _build(study: Study, rounds: tuple[str, ...], coders: tuple[str, ...]) -> HandLabels:
    humans = study.coders["kind"] == HUMAN
    for what, asked, known in ("round", rounds, study.rounds), ("human coder", coders, study.coders_of_kind(HUMAN)):
        if unknown := [name for name in asked if name not in known and name != ADJUDICATED]:
            there = ", ".join(filter(None, known)) or "none"
            raise CodecurveError(f'"{study.name}" has no {what} "{unknown[0]}". It has: {there}.')
    left_out = study.settings.left_out_rounds
    round_counts = np.array([name in rounds if rounds else name not in left_out for name in study.rounds], bool)
    coder_counts = (study.coders["coder"].isin(coders) if coders else humans & ~study.coders["left_out"]).to_numpy()

    read, (decided, made_here) = human_readings(study), dated_decisions(study)
    counts = round_counts[read.round] & coder_counts[read.coder]
    first_of_coder = np.diff((read.sentence * len(coder_counts) + read.coder)[counts], prepend=-1) != 0
    readers = np.bincount(read.sentence[counts][first_of_coder], minlength=len(study.ids))[decided.sentence]
    # A decision with no round of its own follows its sentence's readings.
    follows = (pd.Series(decided.stored["round"], dtype="str") == "").to_numpy() & np.isin(
        decided.sentence, read.sentence
    )
    in_scope = round_counts[decided.round] & (~follows | (readers > 0))
    if coders and ADJUDICATED not in coders:  # asking for one coder means that coder's own labels
        in_scope &= readers >= 2

    alone = in_scope & (readers == 0)
    unread = decided.sentence[alone], decided.round[alone]
    key = _state_of_readings(study.record), digest(study.rounds, round_counts, coder_counts, *unread)
    part = memory.recall(key, lambda: _read_part(study, read, counts, *unread))
    adjudicated, contradicted = _standing(study, part, read, counts, decided, in_scope, made_here)
    return HandLabels(**vars(part), study=study, adjudicated=adjudicated, contradicted=contradicted)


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
    sentence = _positions(study, numbers[order])[read.sentence[counts]]
    labels = read.labels if counts.all() else read.labels[counts]
    rows = Readings(sentence, coder, round[: len(coder)], labels, labels)
    rows = rows.take(np.argsort(sentence, kind="stable")) if (np.diff(sentence) < 0).any() else rows
    by_round = _by_round(rows, study.parents)
    latest = _latest(rows, study.parents)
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


def _by_round(rows: Readings, parents: Array) -> Readings:
    """Where a coder said no to the parent, the child is not applicable: neither a no nor unread."""
    return replace(
        rows, labels=stages.within_parents(rows.labels, parents), overall=stages.of_all(rows.labels, parents)
    )


def _latest(rows: Readings, parents: Array) -> Readings:
    """Each coder's last word on each code. A no to a parent ends what they had said within it."""
    ends = np.ones(len(rows.sentence), bool)
    ends[:-1] = (np.diff(rows.sentence) != 0) | (np.diff(rows.coder) != 0)
    marked = _by_round(rows, parents)
    if ends.all():
        return marked
    outside = np.int8(2)
    labels = np.where(marked.labels != marked.overall, outside, marked.labels)
    labels = _last_known(np.cumsum(ends) - ends, labels, int(ends.sum()))
    labels[labels == outside] = MISSING
    return _by_round(Readings(rows.sentence[ends], rows.coder[ends], rows.round[ends], labels, labels), parents)


def _standing(
    study: Study, part: _Read, read: Answers, counts: Array, decided: Answers, in_scope: Array, made_here: Array
) -> tuple[Array, Array]:
    """[sentence, code] twice: the last decision where no later reading contradicts it, and where one does."""
    last_round, last_change = np.full((2, len(study.ids)), -1)
    np.maximum.at(last_round, read.sentence[counts], read.round[counts])
    np.maximum.at(last_change, read.sentence[counts], read.since[counts].astype(int))
    since = np.where(made_here, decided.since, study.record.next_change)
    followed = (last_round[decided.sentence] > decided.round) | (last_change[decided.sentence] > since)
    decision, reading = _pairs(decided.sentence, read.sentence, in_scope & followed)
    same_round = read.round[reading] == decided.round[decision]
    later = np.where(same_round, read.since[reading] > since[decision], read.round[reading] > decided.round[decision])
    decision, reading = (rows[later & counts[reading]] for rows in (decision, reading))

    said = stages.within_parents(read.labels[reading], study.parents)
    differs = (said != MISSING) & (decided.labels[decision] != MISSING) & (said != decided.labels[decision])
    for columns in exclusive_variables(study).values():
        differs[:, columns] = differs[:, columns].any(1, keepdims=True) & (decided.labels[decision][:, columns] >= 0)
    pair, code = np.nonzero(differs)
    labels = decided.labels.copy()
    labels[decision[pair], code] += 2  # a label that is carried along, but no longer stands
    order = np.flatnonzero(in_scope)[np.argsort(decided.round[in_scope], kind="stable")]
    last = _last_known(_positions(study, part.sentences)[decided.sentence[order]], labels[order], len(part.sentences))
    return np.where(last < 2, last, np.int8(MISSING)), np.where(last < 2, np.int8(MISSING), last - 2)


def _pairs(decided: Array, read: Array, wanted: Array) -> tuple[Array, Array]:
    """Each wanted row of `decided` with each row of `read`, which is sorted, that has the same sentence."""
    rows = np.flatnonzero(wanted)
    starts, ends = (read.searchsorted(decided[rows], side) for side in ("left", "right"))
    lengths = ends - starts
    return rows.repeat(lengths), np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)


def _positions(study: Study, sentences: Array) -> Array:
    positions = np.full(len(study.ids), -1)
    positions[sentences] = np.arange(len(sentences))
    return positions


def _last_known(target: Array, labels: Array, targets: int) -> Array:
    """[target, code]: the last label that is not missing among each target's rows."""
    merged = np.full((targets, labels.shape[1]), MISSING, np.int8)
    for rows in _turns(target):
        own = labels[rows]
        merged[target[rows]] = np.where(own != MISSING, own, merged[target[rows]])
    return merged


def _turns(target: Array) -> list[Array]:
    """The first row of every target, then the second of those that have one, and so on."""
    turn = pd.Series(target).groupby(target).cumcount().to_numpy()
    return np.split(np.argsort(turn, kind="stable"), np.bincount(turn).cumsum()[:-1])
