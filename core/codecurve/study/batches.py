"""The batches of a study: how each was chosen, from what, and who holds which sentence."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.study import catalogue, corpus
from codecurve.study.record import BATCH, NONE, Record, derived
from codecurve.study.terms import CHOSEN, DECLARED, SAMPLES, UNCERTAIN, WEIGHTED
from codecurve.study.view import Study

# What a random draw has to do with a sentence. It speaks for those that it could have drawn, and for those that it
# passed over only because they were coded or out already.
OUTSIDE, DRAWABLE, PASSED_OVER = range(3)
_SHARE_OF_AN_IMPORT = 0.2


@dataclass(frozen=True, eq=False)
class Batch:
    key: str  # tells it from any other, in an export too
    chosen: str
    unit: str
    round: str
    seed: int
    about: str  # the words searched for, or the part of the study that was drawn from
    # `sentence`, `coder`, `place` and `probability`, in the order to be coded. The sentences of a unit share a place.
    dealt: pd.DataFrame
    # For a random draw, its runs of sentences: `first`, `last` and `status`.
    runs: pd.DataFrame = field(default_factory=lambda: runs_of(np.zeros(0, np.int8)))
    withdrawn: bool = False
    number: int = 0  # these two are given when it is added to a study
    change: int = 0

    @property
    def is_sample(self) -> bool:
        return self.chosen in SAMPLES

    @property
    def is_unassigned(self) -> bool:
        """It only says how some coding came about, and nobody holds it."""
        return bool((self.dealt["coder"] == "").all())

    @cached_property
    def sentences(self) -> Array:
        return self.dealt["sentence"].unique()

    @cached_property
    def tilt(self) -> Array:
        """For each of its `sentences`, how many times likelier an even draw of as many would have been to take it."""
        if self.chosen != WEIGHTED:
            return np.ones(len(self.sentences))
        drawable = (self.runs["last"] - self.runs["first"] + 1)[self.runs["status"] == DRAWABLE].sum()
        odds = 1 / self.dealt.drop_duplicates("sentence")["probability"].to_numpy()
        # A frame of which an import was taken back is no longer the one that was drawn from.
        return (odds * len(odds) / drawable if drawable > len(odds) else odds / odds.mean()).round(12)

    def frame(self, sentences: int) -> Array:
        """OUTSIDE, DRAWABLE or PASSED_OVER, for each of the study's sentences."""
        return _frame_of(self.runs, sentences)


def runs_of(frame: Array) -> pd.DataFrame:
    edges = np.flatnonzero(np.diff(frame, prepend=NONE, append=NONE))
    runs = pd.DataFrame({"first": edges[:-1], "last": edges[1:] - 1, "status": frame[edges[:-1]].astype(int)})
    return runs[runs["status"] != OUTSIDE]


def _frame_of(runs: pd.DataFrame, sentences: int) -> Array:
    first, last, status = runs.to_numpy(int).T
    steps = np.zeros(sentences + 1, np.int8)
    steps[first] += status.astype(np.int8)
    steps[last + 1] -= status.astype(np.int8)
    return steps.cumsum(dtype=np.int8)[:-1]


def batches(study: Study) -> list[Batch]:
    """Oldest first. A chosen batch that was taken back is among them if it has been coded all the same."""
    return sorted([*_batches(study.record), *_coded_anyway(study.record)], key=lambda batch: batch.number)


def numbered(study: Study, number: int) -> Batch:
    if found := [batch for batch in batches(study) if batch.number == number]:
        return found[0]
    there = ", ".join(str(batch.number) for batch in batches(study)) or "none"
    raise CodecurveError(f'"{study.name}" has no batch {number}. It has: {there}.')


def next_number(study: Study) -> int:
    return max(study.record.next_id("batches"), 1)


def with_batch(study: Study, batch: Batch) -> Study:
    """As part of the change that is under way. Its coders must be in the study."""
    number = next_number(study)
    dealt = batch.dealt
    about = {name: getattr(batch, name) for name in ("key", "chosen", "unit", "round", "seed", "about", "withdrawn")}
    by_id = np.zeros(len(study.record["sentences"]), np.int8)
    by_id[study.ids] = batch.frame(len(study.ids))
    runs = runs_of(by_id)
    record = study.record.setting("batches", [{"batch": number, **about}])
    record = record.adding(
        "frames", batch=number, first=runs["first"], last=runs["last"], drawable=runs["status"] == DRAWABLE
    )
    coder = dealt["coder"].map(catalogue.coders(record).id_of | {"": NONE})
    columns = {"sentence": study.ids[dealt["sentence"]], "place": dealt["place"], "probability": dealt["probability"]}
    return study.holding(record.adding("assignments", batch=number, coder=coder, **columns))


def withdraw(study: Study, number: int) -> Study:
    """Let what is not back be dealt again. What is back stays, and counts as it did."""
    batch = numbered(study, number)
    if batch.withdrawn or batch.chosen == DECLARED:
        raise CodecurveError(f"Batch {number} is not out, so it cannot be withdrawn.")
    changed = study.holding(study.record.setting("batches", [{"batch": number, "withdrawn": True}]))
    return changed.closed(BATCH, f"Withdrew batch {number}")


@derived(*corpus.SENTENCE_TABLES, "coders", "batches", "frames", "assignments")
def _batches(record: Record) -> list[Batch]:
    if not len(record["batches"]):
        return []
    coders = catalogue.coders(record)
    numbers = corpus.numbers(record)
    rows = record.standing("assignments").to_pandas()
    runs = record.standing("frames").to_pandas()
    names = np.array([*coders.names, ""], object)[coders.position[rows["coder"]]]
    rows = rows.assign(sentence=numbers[rows["sentence"]], coder=pd.array(names, "str"))
    rows = rows.drop_duplicates(["batch", "sentence", "coder"]).sort_values(["place", "sentence"], kind="stable")
    found = []
    for number, batch in record.current("batches").items():
        if record.stands[batch["change"]]:
            dealt = rows.loc[rows["batch"] == number, ["sentence", "coder", "place", "probability"]]
            about = {name: value for name, value in batch.items() if name not in ("batch", "stands")}
            own = _runs_now(record, runs[runs["batch"] == number])
            found.append(Batch(**about, number=number, dealt=dealt.reset_index(drop=True), runs=own))
    return found


@derived(*corpus.SENTENCE_TABLES, "batches", "assignments", "readings")
def _coded_anyway(record: Record) -> list[Batch]:
    """What has come back of the chosen batches that no longer stand. Their sentences must not pass for typical ones.

    A weighted batch without its frame and probabilities is just a choice of uncertain sentences.
    """
    found = []
    for number, batch in record.current("batches").items():
        if batch["chosen"] not in (*CHOSEN, WEIGHTED) or record.stands[batch["change"]]:
            continue
        sentences = _back_from(record, number)
        if len(sentences):
            rows = {"sentence": sentences, "coder": "", "place": range(len(sentences)), "probability": np.nan}
            about = {name: value for name, value in batch.items() if name not in ("batch", "stands", "withdrawn")}
            if about["chosen"] == WEIGHTED:
                about["chosen"] = UNCERTAIN
            found.append(Batch(**about, withdrawn=True, number=number, dealt=pd.DataFrame(rows)))
    return found


def _back_from(record: Record, number: int) -> Array:
    """The numbers of a batch's sentences that have been read, and that no later batch has taken."""
    dealt = record.column("assignments", "sentence")[record.column("assignments", "batch") == number]
    standing = record.standing("assignments").to_pandas()
    dealt = np.setdiff1d(dealt, standing["sentence"][standing["batch"] > number])
    read = record.standing("readings").select(["sentence", "change"]).to_pandas()
    is_dealt = read["sentence"].isin(dealt)
    # An import of other coding may happen to hold a few of them.
    share_of_import = is_dealt.groupby(read["change"]).transform("mean")
    back = read["sentence"][is_dealt & (share_of_import >= _SHARE_OF_AN_IMPORT)]
    return corpus.numbers(record)[back.unique()]


def _runs_now(record: Record, stored: pd.DataFrame) -> pd.DataFrame:
    """The stored runs of ids, as runs of today's numbers."""
    runs = stored[["first", "last"]].assign(status=np.where(stored["drawable"], DRAWABLE, PASSED_OVER))
    numbers = corpus.numbers(record)
    if len(corpus.ids(record)) == len(numbers):
        return runs
    frame = _frame_of(runs, len(numbers))
    # Of an import that was taken back, only what was dealt remains. It no longer stands for anything else.
    brought_by = record.column("sentences", "change")
    thinned = np.isin(brought_by, brought_by[(frame == DRAWABLE) & (numbers == NONE)])
    frame[thinned & (frame == DRAWABLE)] = PASSED_OVER
    return runs_of(frame[corpus.ids(record)])
