"""Who holds what, and how much of it is back. A reading is matched to its batch by sentence and coder."""

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.wording import count, listed
from codecurve.study.batches import Batch, batches
from codecurve.study.counted import human_readings
from codecurve.study.terms import AGAIN, natural_order
from codecurve.study.view import Study

COLUMNS = ["batch", "chosen", "coder", "sentences", "read", "documents", "round", "status", "about"]


def is_back(study: Study, batch: Batch) -> Array:
    """For each row that was dealt, whether its coder has read it."""
    read = human_readings(study)
    dealt = batch.dealt
    if batch.is_unassigned:
        return np.ones(len(dealt), bool)
    # What was sent out again had a reading already, which is not the one that is waited for.
    counts = [batch.chosen != AGAIN or natural_order(name) >= natural_order(batch.round) for name in read.rounds]
    coders = pd.Index(study.coders["coder"])
    known = (read.sentence * len(coders) + read.coder)[np.array(counts, bool)[read.round]]
    return np.isin(dealt["sentence"].to_numpy() * len(coders) + coders.get_indexer(dealt["coder"]), known)


def batches_out(study: Study) -> list[Batch]:
    """Those of which a coder still holds something."""
    return [batch for batch in batches(study) if not batch.withdrawn and not is_back(study, batch).all()]


def held(study: Study) -> Array:
    """Whether each sentence is out with a coder."""
    out = np.zeros(len(study.ids), bool)
    for batch in batches(study):
        if not batch.withdrawn:
            out[batch.dealt["sentence"][~is_back(study, batch)]] = True
    return out


def progress(study: Study) -> pd.DataFrame:
    """A row per batch and coder."""
    parts = []
    for batch in batches(study):
        rows = batch.dealt.assign(read=is_back(study, batch), document=study.document[batch.dealt["sentence"]])
        counts = rows.groupby("coder").agg(
            sentences=("read", "size"), read=("read", "sum"), documents=("document", "nunique")
        )
        status = np.where(counts["read"] == counts["sentences"], "back", "withdrawn" if batch.withdrawn else "out")
        about = {"batch": batch.number, "chosen": batch.chosen, "round": batch.round, "about": batch.about}
        parts.append(counts.reset_index().assign(**about, status=status))
    return pd.concat(parts, ignore_index=True)[COLUMNS] if parts else pd.DataFrame(columns=COLUMNS)


def summary(study: Study) -> str:
    out = progress(study).query("status == 'out'")
    if out.empty:
        return "Nothing is out with a coder." if batches(study) else "No batch has been drawn yet."
    numbers = out["batch"].astype(str).unique().tolist()
    waiting = (out["sentences"] - out["read"]).sum()
    which = f"Batch {numbers[0]} is" if len(numbers) == 1 else f"Batches {listed(numbers)} are"
    return f"{which} out: {count(waiting, 'reading')} to come, from {listed(out['coder'].unique().tolist())}."


def to_code(study: Study, batch: Batch) -> pd.DataFrame:
    """What a batch dealt, in the order to be coded."""
    sentences = study.sentences.take(batch.dealt["sentence"]).reset_index(drop=True)
    return pd.DataFrame(
        {
            "batch": batch.number,
            "document": sentences["document"],
            "sentence": sentences["name"],
            "coder": batch.dealt["coder"],
            "text": sentences["text"],
            "round": batch.round,
        }
    )
