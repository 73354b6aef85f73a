"""Add readings and decisions to a study. Nothing that it holds is replaced without an answer that says so."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each
from codecurve.conventions.wording import count
from codecurve.importing.incoming import as_set
from codecurve.importing.receipt import Receipt
from codecurve.study import writing
from codecurve.study.terms import split_codes
from codecurve.study.view import Study

READING = ["sentence", "variable", "round", "coder"]


@dataclass(frozen=True)
class Repeated:
    """What the files say that the study holds already."""

    readings: pd.DataFrame
    decisions: Array  # their ids


class _Compared(NamedTuple):
    new: pd.DataFrame  # the incoming decisions that the study lacks
    known: Array  # the ids of those that it has
    overruled: pd.DataFrame  # each pair of an incoming one and one of the study's that contradict each other


def add_labels(
    study: Study, readings: pd.DataFrame, decisions: pd.DataFrame, receipt: Receipt
) -> tuple[Study, Repeated]:
    pairs = _against_readings(study, readings)
    differs = each(pairs["codes"] + "\x1f" + pairs["codes_held"] + "\x1f" + pairs["unread_held"], _differ, "bool")
    decisions, known, overruled = _against_decisions(study, decisions)
    conflicts = pd.concat([pairs[differs], overruled]) if len(overruled) else pairs[differs]
    replacing = len(conflicts) > 0 and _ask_about(study, conflicts, receipt) == "replace"

    # The same codes may come with a note, or with a word on a code that was unread. Such a reading keeps its date.
    noted = (pairs["note"] != "") & (pairs["note"] != pairs["note_held"]) & (replacing | (pairs["note_held"] == ""))
    amended = noted | ((pairs["unread_held"] != "") & (pairs["unread"] == ""))
    pairs = pairs.assign(note=pairs["note"].where(noted, pairs["note_held"]), since=pairs["since"].mask(differs, 0))
    unheld = readings.drop(pairs["index"]) if len(pairs) else readings
    new = [unheld.assign(since=0), pairs[differs & replacing], pairs[~differs & amended]]
    study = writing.with_readings(study, pd.concat([rows for rows in new if len(rows)] or new))

    if replacing and len(overruled):
        # A decision on one code leaves the rest of an earlier, whole decision standing.
        gone = overruled[(overruled["decides"] == "") | (overruled["decides_held"] != "")]
        codes = study.codebook.groupby("variable")["code"].agg(list)
        study = writing.with_reopenings(study, gone["id"].tolist(), codes[gone["variable"]].tolist())
    elif len(overruled):
        decisions = decisions.drop(overruled["index"].unique())
    return writing.with_decisions(study, decisions), Repeated(pairs[~differs & ~amended], known)


def _differ(cells: str) -> bool:
    """A yes to a code that was unread until now contradicts nothing."""
    new, held, unread = (set(split_codes(cell)) for cell in cells.split("\x1f", 2))
    return new - unread != held


def _against_readings(study: Study, readings: pd.DataFrame) -> pd.DataFrame:
    """Each incoming reading that the study has too, beside the study's."""
    held = study.readings_of(readings["sentence"].unique())
    return (
        readings[readings["sentence"].isin(held["sentence"])]
        .reset_index()
        .merge(held, on=READING, suffixes=("", "_held"))
    )


def _against_decisions(study: Study, decisions: pd.DataFrame) -> _Compared:
    if decisions.empty or not len(study.record["decisions"]):
        return _Compared(decisions, np.zeros(0, int), decisions.iloc[:0])
    held = study.decisions_on(decisions["sentence"].unique()).reset_index(names="id")
    pairs = decisions.reset_index().merge(held, on=["sentence", "variable", "round"], suffixes=("", "_held"))
    same = (pairs["decides"] == pairs["decides_held"]) & (as_set(pairs["codes"]) == as_set(pairs["codes_held"]))
    present = pairs[same & ((pairs["time"] == "") | (pairs["time"] == pairs["time_held"]))]
    pairs = pairs[~pairs["index"].isin(present["index"])]

    def contradicts(ours: str, theirs: str, cell: str, held_cell: str) -> bool:
        differing = set(split_codes(cell)) ^ set(split_codes(held_cell))
        return any(ours in ("", code) and theirs in ("", code) for code in differing)

    cases = pairs[["decides", "decides_held", "codes", "codes_held"]].to_numpy()
    overruled = pairs[np.array([contradicts(*case) for case in cases], bool)]
    return _Compared(decisions.drop(present["index"].unique()), present["id"].to_numpy(), overruled)


def _ask_about(study: Study, conflicts: pd.DataFrame, receipt: Receipt) -> str:
    sentences = study.sentences.take(conflicts["sentence"]).reset_index(drop=True)
    receipt.conflicts = pd.DataFrame(
        {
            "document": sentences["document"],
            "sentence": sentences["name"],
            **{name: conflicts[name].to_numpy() for name in ("round", "coder")},
            "in the study": conflicts["codes_held"].to_numpy(),
            "in the file": conflicts["codes"].to_numpy(),
            "text": sentences["text"],
        }
    )
    examples = [
        f'{coder} on "{f"{document} {name}".strip()}" has "{new}" for "{old}"'
        for document, name, _, coder, old, new, _ in receipt.conflicts.head(3).to_numpy()
    ]
    labels = count(len(conflicts), "label")
    answer = receipt.ask(
        "conflicts",
        f"The files conflict with the study in {labels} of the same coder, sentence and round: {'; '.join(examples)}. "
        "If this is another coder or a new round, name that instead. Otherwise, which should stand?",
        keep="Keep what the study has",
        replace="Replace it with the files",
    )
    receipt.note(f"{'Replaced' if answer == 'replace' else 'Skipped, as the study has other codes'}: {labels}.")
    return answer
