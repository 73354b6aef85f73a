"""Which readings were made under a definition that has since been changed."""

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING, Array
from codecurve.conventions.wording import count, listed, rounds_named
from codecurve.study import catalogue
from codecurve.study.batches import batches
from codecurve.study.counted import human_readings
from codecurve.study.history import history
from codecurve.study.terms import WORDING
from codecurve.study.view import Study


def versions(study: Study) -> pd.DataFrame:
    """Every wording of every code with its date, oldest first."""
    dated = catalogue.definitions(study.record).merge(history(study)[["change", "time"]], "left")
    return dated.assign(date=dated["time"].fillna("").str[:10])[["code", "date", *WORDING, "change"]]


def outdated(study: Study) -> dict[str, Array]:
    """For each code whose wording has changed, the sentences that were read for it only before the last change."""
    changes = _changes(study)
    if changes.empty:
        return {}
    read = human_readings(study)
    worded_at = _worded_at(study)
    found = {}
    for code, change in changes.groupby("code", sort=False)["change"].max().items():
        judged = _in_scope(study) & (read.labels[:, study.codes.index(str(code))] != MISSING)
        found[str(code)] = np.setdiff1d(read.sentence[judged], read.sentence[judged & (worded_at >= change)])
    return {code: sentences for code, sentences in found.items() if len(sentences)}


def summary(study: Study) -> list[str]:
    """A sentence that says how much was coded under an older definition, if anything was."""
    found = outdated(study)
    if not found:
        return []
    sentences = np.unique(np.concatenate(list(found.values())))
    read = human_readings(study)
    rounds = [read.rounds[i] for i in np.unique(read.round[np.isin(read.sentence, sentences) & _in_scope(study)])]
    where = f" ({rounds_named(rounds, 8)})" if all(rounds) else ""
    codes = [f"{code} ({len(own):,})" if len(found) > 1 else code for code, own in found.items()]
    was = "was" if len(sentences) == 1 else "were"
    return [f"{count(len(sentences), 'sentence')}{where} {was} coded under an older definition of {listed(codes, 6)}."]


def first_rounds(study: Study) -> pd.DataFrame:
    """For each change of wording that followed some coding: its `code`, and any first `round` coded under it."""
    changes = _changes(study)
    if changes.empty:
        return pd.DataFrame(columns=["code", "round"], dtype="str")
    read = human_readings(study)
    worded_at = _worded_at(study)
    rows = []
    for code, change in zip(changes["code"], changes["change"], strict=True):
        under = worded_at >= change
        if not under.all():
            rows.append((code, read.rounds[read.round[under].min()] if under.any() else None))
    return pd.DataFrame(rows, columns=["code", "round"], dtype="str").drop_duplicates()


def _changes(study: Study) -> pd.DataFrame:
    found = catalogue.definitions(study.record)
    return found[found["revises"]]


def _in_scope(study: Study) -> Array:
    read = human_readings(study)
    left_out = np.isin(read.rounds, study.settings.left_out_rounds)[read.round]
    return ~left_out & ~study.coders["left_out"].to_numpy()[read.coder]


def _worded_at(study: Study) -> Array:
    """For each human reading, the change whose codebook its coder had: its batch's draw, or else its import."""
    read = human_readings(study)
    coders = pd.Index(study.coders["coder"])
    changes = read.since.copy()
    for batch in batches(study):
        dealt = batch.dealt["sentence"].to_numpy() * len(coders) + coders.get_indexer(batch.dealt["coder"])
        theirs = np.isin(read.sentence * len(coders) + read.coder, dealt[batch.dealt["coder"] != ""])
        changes[theirs & (read.since > batch.change)] = batch.change
    return changes
