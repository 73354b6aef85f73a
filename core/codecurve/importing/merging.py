"""Add a batch to a study. Nothing that the study holds is replaced without an answer that says so."""

from dataclasses import replace

import numpy as np
import pandas as pd

from codecurve.arrays import Array
from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.batch import Batch, as_set
from codecurve.importing.matching import add_sentences
from codecurve.importing.naming import check_limit, settle_names
from codecurve.importing.receipt import Receipt
from codecurve.importing.variables import add_codes
from codecurve.study.editing import in_force
from codecurve.study.model import ADJUDICATED, ANY, HUMAN, MACHINE, Study, join_codes, natural_order, split_codes, table
from codecurve.wording import count, listed

_READING = ["sentence", "variable", "round", "coder"]
_PREVIEW_SENTENCES = 12


def merge(study: Study, batch: Batch, receipt: Receipt) -> Study:
    known = len(study.sentences)
    batch = settle_names(study, batch, receipt)
    study, number = add_sentences(study, batch, receipt)
    study = _add_coders(study, batch, receipt)
    _check_size(study, batch, number)
    study, rows = add_codes(study, batch, receipt)
    rows["sentence"] = number[rows["unit"]]
    rows = _without_repeats(study, _without_undecided(study, rows, batch, receipt), batch, receipt)
    _check_codes(study, rows, batch, receipt)
    agreed = (rows["coder"] == ADJUDICATED).to_numpy()
    if len(stray := rows[~agreed & (rows["decides"] != "")]):
        raise CodecurveError(f'{batch.place(stray["unit"].iloc[0])}: only "{ADJUDICATED}" rows can fill "decides".')
    _describe(study, rows, number, receipt)
    receipt.new_sentences = len(study.sentences) - known
    return _add_labels(study, rows[~agreed], rows[agreed], receipt)


def _add_coders(study: Study, batch: Batch, receipt: Receipt) -> Study:
    receipt.coders = sorted(set(batch.labels["coder"].unique()) - {ADJUDICATED}, key=natural_order)
    new = table("coders", {"coder": [name for name in receipt.coders if name not in set(study.coders["coder"])]})
    coders = pd.concat([study.coders, new], ignore_index=True)
    machine = coders["coder"].isin(batch.machines) & coders["coder"].isin(receipt.coders)
    if machine.any():
        receipt.note(f"Machines, which never count toward agreement: {listed(coders['coder'][machine].tolist(), 6)}.")
    for name in new["coder"]:
        if name not in batch.machines and (words.names_a_machine(name) or words.agreed_rank(name)):
            receipt.note(
                f'"{name}" counts as a human coder. If it is not, mark it as a machine or name it {ADJUDICATED}.'
            )
    return replace(study, coders=coders.assign(kind=coders["kind"].mask(machine, MACHINE)))


def _check_size(study: Study, batch: Batch, number: Array) -> None:
    by_hand, people = np.zeros(len(study.sentences), bool), [*study.coders_of_kind(HUMAN), ADJUDICATED]
    by_hand[study.readings["sentence"][study.readings["coder"].isin(people)]] = True
    by_hand[study.decisions["sentence"]] = True
    by_hand[number[batch.labels["unit"][batch.labels["coder"].isin(people)]]] = True
    check_limit("hand-coded sentences", int(by_hand.sum()))
    check_limit("uncoded sentences", int((~by_hand).sum()))


def _without_undecided(study: Study, rows: pd.DataFrame, batch: Batch, receipt: Receipt) -> pd.DataFrame:
    """A blank agreed label decides nothing where the coders agree. Elsewhere it may mean that no code applies."""
    if not rows["blank"].any():
        return rows
    readings = pd.concat([study.readings, rows[rows["coder"] != ADJUDICATED]])
    readings = readings[readings["coder"].isin(study.coders_of_kind(HUMAN))]
    versions = readings.groupby(["sentence", "round", "variable"])["codes"].nunique()
    disputed = versions[versions > 1].index.get_level_values("sentence")
    decided = rows["sentence"][(rows["coder"] == ADJUDICATED) & ~rows["blank"]]
    in_doubt = rows["blank"] & ~rows["sentence"].isin(decided) & (rows["sentence"].isin(disputed) | readings.empty)
    if in_doubt.any():
        answer = receipt.ask(
            "blank_agreed",
            f"The agreed label is blank for {count(rows['sentence'][in_doubt].nunique(), 'sentence')} that no two "
            f"coders agree on, the first in {batch.place(rows['unit'][in_doubt].iloc[0])}. What does that mean?",
            open="It has not been decided",
            no="It was decided that no code applies",
        )
        in_doubt &= answer == "no"
    return rows[~rows["blank"] | in_doubt]


def _without_repeats(study: Study, rows: pd.DataFrame, batch: Batch, receipt: Receipt) -> pd.DataFrame:
    key = rows.groupby([*_READING, "decides", "time"], sort=False).ngroup()
    if not key.duplicated().any():
        return rows
    distinct = ~pd.DataFrame({"key": key, "codes": rows["codes"]}).duplicated()
    if repeated := int((~distinct & (rows["coder"] != ADJUDICATED)).sum()):
        receipt.note(f"Counted once: {count(repeated, 'reading')} given again with the same codes.")
    differs = key.isin(key[distinct][key[distinct].duplicated()])
    if differs.any():
        first, second = (row for _, row in rows[distinct & (key == key[differs].iloc[0])].head(2).iterrows())
        answer = receipt.ask(
            "repeats",
            f'{batch.place(second["unit"])} contradicts {batch.place(first["unit"])}: "{first["coder"]}" coded one '
            f'sentence twice in a round, as "{first["codes"]}" and as "{second["codes"]}". '
            "If a column tells these rows apart, map it as the coder, document or round. Otherwise, which is right?",
            last="The later row corrects the earlier one",
            combine="Both: each row gives one of the sentence's codes",
        )

        def combined(cells: pd.Series) -> str:
            return join_codes(sorted({code for cell in cells for code in split_codes(cell)}, key=study.codes.index))

        settled = rows["codes"][differs].groupby(key).transform(combined if answer == "combine" else "last")
        rows = rows.assign(codes=rows["codes"].mask(differs, settled))
    return rows[~key.duplicated()]


def _check_codes(study: Study, rows: pd.DataFrame, batch: Batch, receipt: Receipt) -> None:
    book = study.codebook
    exclusive = rows[rows["variable"].isin(book["variable"][book["kind"] != ANY])].drop_duplicates("codes")
    for unit, variable, cell in exclusive[["unit", "variable", "codes"]].to_numpy():
        if len(split_codes(cell)) > 1:
            raise CodecurveError(
                f'{batch.place(unit)} has "{cell}", but "{variable}" takes exactly one code. '
                f'Keep one, or set the variable\'s kind to "{ANY}" in the codebook.'
            )
    if (book[["first_round", "last_round"]] != "").any(axis=None):
        for name, cells in rows.groupby("round")["codes"]:
            used = {code for cell in cells.unique() for code in split_codes(cell)}
            if outside := [code for code in book["code"][~in_force(book, str(name))] if code in used]:
                receipt.note(f'Not counted in round "{name}", as the codebook has other rounds: {listed(outside)}.')


def _describe(study: Study, rows: pd.DataFrame, number: Array, receipt: Receipt) -> None:
    numbers = pd.unique(number)
    sentences = study.sentences[["document", "name", "text"]]
    documents = sentences["document"].take(numbers)
    receipt.sentences, receipt.documents = len(numbers), documents[documents != ""].nunique()
    by_whom = rows[["sentence", "round", "coder"]].drop_duplicates()
    receipt.decisions = int((by_whom["coder"] == ADJUDICATED).sum())
    receipt.readings = len(by_whom) - receipt.decisions
    receipt.rounds = sorted(filter(None, rows["round"].unique()), key=natural_order)
    if receipt.documents and (alone := int((documents == "").sum())):
        receipt.note(f"With no document named, {count(alone, 'sentence')} became documents of their own.")
    elif not receipt.documents:
        receipt.note("No documents are named, so intervals take the sentences as unrelated to one another.")
    if textless := int((sentences["text"].take(numbers) == "").sum()):
        receipt.note(f"No text for {count(textless, 'sentence')}: they serve agreement and prevalence only.")

    first = (np.sort(rows["sentence"].unique()) if len(rows) else numbers)[:_PREVIEW_SENTENCES]
    shown = rows[rows["sentence"].isin(first)].groupby(["sentence", "round", "coder"], sort=False)["codes"]
    cells = shown.agg(lambda cells: "; ".join(code for cell in cells for code in split_codes(cell)) or "(no code)")
    preview = sentences.take(first).join(cells.reset_index(["round", "coder"])).fillna("")
    preview = preview.rename(columns={"name": "sentence"})[["document", "sentence", "round", "coder", "codes", "text"]]
    receipt.preview = preview.loc[:, (preview != "").any()].reset_index(drop=True)


def _add_labels(study: Study, readings: pd.DataFrame, decisions: pd.DataFrame, receipt: Receipt) -> Study:
    held = study.readings.reset_index(names="number")
    pairs = readings.reset_index().merge(held, on=_READING, suffixes=("", "_held")) if len(held) else None
    changed = held.iloc[:0] if pairs is None else pairs[as_set(pairs["codes"]) != as_set(pairs["codes_held"])]
    decisions, overruled = _against_decisions(study, decisions)
    conflicts = pd.concat([changed, overruled]) if len(changed) or len(overruled) else changed
    replacing = len(conflicts) > 0 and _ask_about(study, conflicts, receipt) == "replace"

    kept = study.readings.copy()
    if pairs is not None:
        readings = readings.drop(pairs["index"])
        noted = pairs[
            (pairs["note"] != "") & (replacing | (~pairs.index.isin(changed.index) & (pairs["note_held"] == "")))
        ]
        kept.loc[noted["number"], "note"] = noted["note"].to_numpy()
    past = [study.adjudications]
    if replacing and len(changed):
        kept.loc[changed["number"], "codes"] = changed["codes"].to_numpy()
    if replacing and len(overruled):
        # A decision on one code leaves the rest of an earlier, whole decision standing.
        gone = overruled[(overruled["decides"] == "") | (overruled["decides_held"] != "")].drop_duplicates("number")
        past.append(table("adjudications", gone[["sentence", "variable"]].assign(retracts=gone["number"])))
    elif len(overruled):
        decisions = decisions.drop(overruled["index"].unique())
    return replace(
        study,
        readings=pd.concat([kept, table("readings", readings)], ignore_index=True),
        adjudications=pd.concat([*past, table("adjudications", decisions)], ignore_index=True),
    )


def _against_decisions(study: Study, decisions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The incoming decisions that the study lacks, and each pair in which one contradicts a standing decision."""
    held = study.decisions.reset_index(names="number")
    if held.empty or decisions.empty:
        return decisions, decisions.iloc[:0]
    pairs = decisions.reset_index().merge(held, on=["sentence", "variable", "round"], suffixes=("", "_held"))
    same = (pairs["decides"] == pairs["decides_held"]) & (as_set(pairs["codes"]) == as_set(pairs["codes_held"]))
    present = pairs["index"][same & ((pairs["time"] == "") | (pairs["time"] == pairs["time_held"]))].unique()
    pairs = pairs[~pairs["index"].isin(present)]

    def contradicts(ours: str, theirs: str, cell: str, held_cell: str) -> bool:
        differing = set(split_codes(cell)) ^ set(split_codes(held_cell))
        return any(ours in ("", code) and theirs in ("", code) for code in differing)

    cases = pairs[["decides", "decides_held", "codes", "codes_held"]].to_numpy()
    return decisions.drop(present), pairs[np.array([contradicts(*case) for case in cases], bool)]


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
        "If this is a new round of coding, name the round instead. Otherwise, which should stand?",
        keep="Keep what the study has",
        replace="Replace it with the files",
    )
    receipt.note(f"{'Replaced' if answer == 'replace' else 'Skipped, as the study has other codes'}: {labels}.")
    return answer
