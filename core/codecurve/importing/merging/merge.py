"""Add what came in to a study. It is all one change."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import Incoming, as_set, distinct, numbered
from codecurve.importing.merging.attributes import attribute_values
from codecurve.importing.merging.categories import with_codes_placed
from codecurve.importing.merging.conflicts import READING, add_labels
from codecurve.importing.merging.matching import add_sentences
from codecurve.importing.merging.naming import LIMITS, check_limit, settle_names
from codecurve.importing.merging.own_export import with_design
from codecurve.importing.merging.stages import note_strays
from codecurve.importing.merging.variables import add_codes
from codecurve.importing.receipt import Receipt
from codecurve.study import writing
from codecurve.study.batches import batches
from codecurve.study.origins import hand_coded
from codecurve.study.terms import (
    ADJUDICATED,
    ANY,
    HUMAN,
    MACHINE,
    in_force,
    join_codes,
    natural_order,
    split_codes,
    table,
)
from codecurve.study.view import Study

_PREVIEW_SENTENCES = 12


@dataclass(frozen=True, eq=False)
class Merged:
    study: Study
    incoming: Incoming
    number: Array  # each unit's sentence
    rows: pd.DataFrame  # the labels, with their sentences and one row for each variable


def merge(before: Study, incoming: Incoming, receipt: Receipt) -> Merged:
    study = with_codes_placed(before, incoming, receipt)
    incoming = settle_names(study, incoming, receipt)
    study, number = add_sentences(study, incoming, receipt)
    attributes = attribute_values(study, incoming, number, receipt)
    study = _add_coders(study, incoming, receipt)
    _check_size(study, incoming, number)
    incoming = _in_their_batches_rounds(study, incoming, number)
    study, rows = add_codes(study, incoming, receipt)
    rows["sentence"] = number[rows["unit"]]
    rows = _without_repeats(study, _without_undecided(study, rows, incoming, receipt), incoming, receipt)
    _check_codes(study, rows, incoming, receipt)
    agreed = (rows["coder"] == ADJUDICATED).to_numpy()
    stray = rows[~agreed & (rows["decides"] != "")]
    if len(stray):
        raise CodecurveError(f'{incoming.place(stray["unit"].iloc[0])}: only "{ADJUDICATED}" rows can fill "decides".')
    _describe(study, rows, number, receipt)
    receipt.new_sentences = len(study.ids) - len(before.ids)

    rows = _with_unread_settled(study, rows)
    study, repeated = add_labels(study, rows[~agreed], rows[agreed], receipt)
    study = with_design(before, study, incoming, number, receipt)
    note_strays(study, rows["sentence"].unique(), receipt)
    held = study.attributes
    news = (name not in held or (held[name].take(own.index) != own).any() for name, own in attributes.items())
    if not study.record.under_way and not any(news):
        return Merged(study, incoming, number, rows)
    # An import holds all that its files say, known or not. It then stays whole if an earlier one is taken back.
    for name, values in attributes.items():
        study = writing.with_attribute(study, name, values.index.to_numpy(), values)
    study = writing.with_decisions_again(writing.with_readings(study, repeated.readings), repeated.decisions)
    if len(before.ids):
        study = writing.with_mentions(study, np.setdiff1d(number, rows["sentence"]))
    return Merged(study, incoming, number, rows)


def _in_their_batches_rounds(study: Study, incoming: Incoming, number: Array) -> Incoming:
    """A reading that names no round, of a sentence that was dealt to its coder, is of that batch's round."""
    labels = incoming.labels
    undated = (labels["round"] == "").to_numpy()
    if not batches(study) or not undated.any():
        return incoming
    dealt = pd.concat([batch.dealt.assign(round=batch.round) for batch in batches(study)])
    rows = pd.DataFrame({"sentence": number[labels["unit"]], "coder": labels["coder"]})[undated].reset_index()
    rows = rows.merge(dealt.drop_duplicates(["sentence", "coder"], keep="last"))
    # Sentences that were sent out again have readings already, and the file that those came in may be given again.
    held = study.readings_of(rows["sentence"].unique()).query("round == ''")
    given = rows.assign(codes=as_set(labels["codes"].take(rows["index"])).array).merge(held, on=["sentence", "coder"])
    if len(rows) and (given["codes_x"] == as_set(given["codes_y"])).groupby(given["index"]).any().sum() == len(rows):
        return incoming
    round = rows.set_index("index")["round"].reindex(labels.index).fillna(labels["round"])
    return replace(incoming, labels=labels.assign(round=round))


def _with_unread_settled(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """A row need not say of a code that it is unread where the codebook does. If it must, the code is not applied."""
    if not (rows["unread"] != "").any():
        return rows

    def beyond_the_codebook(key: str) -> str:
        round, cell = key.split("\x1f", 1)
        active = set(study.codebook["code"][in_force(study.codebook, round)])
        return join_codes(code for code in split_codes(cell) if code in active)

    def judged(key: str) -> str:
        applied, unread = map(split_codes, key.split("\x1f", 1))
        return join_codes(code for code in applied if code not in unread)

    unread = each(rows["round"] + "\x1f" + rows["unread"], beyond_the_codebook)
    return rows.assign(unread=unread, codes=each(rows["codes"] + "\x1f" + unread, judged))


def _add_coders(study: Study, incoming: Incoming, receipt: Receipt) -> Study:
    receipt.coders = sorted(set(incoming.labels["coder"].unique()) - {ADJUDICATED}, key=natural_order)
    new = table("coders", {"coder": [name for name in receipt.coders if name not in set(study.coders["coder"])]})
    coders = pd.concat([study.coders, new], ignore_index=True)
    machine = coders["coder"].isin(incoming.machines) & coders["coder"].isin(receipt.coders)
    receipt.machines = [
        name for name in coders["coder"][machine | (coders["kind"] == MACHINE)] if name in receipt.coders
    ]
    if machine.any():
        receipt.note(f"Machines, which never count toward agreement: {listed(coders['coder'][machine].tolist(), 6)}.")
    for name in new["coder"]:
        if name not in incoming.machines and (lexicon.names_a_machine(name) or lexicon.agreed_rank(name)):
            receipt.note(
                f'"{name}" counts as a human coder. If it is not, mark it as a machine or name it {ADJUDICATED}.'
            )
    return writing.with_coders(study, coders.assign(kind=coders["kind"].mask(machine, MACHINE)))


def _check_size(study: Study, incoming: Incoming, number: Array) -> None:
    if len(study.ids) <= min(LIMITS["hand-coded sentences"], LIMITS["uncoded sentences"]):
        return
    by_hand = hand_coded(study)
    people = [*study.coders_of_kind(HUMAN), ADJUDICATED]
    by_hand[number[incoming.labels["unit"][incoming.labels["coder"].isin(people)]]] = True
    check_limit("hand-coded sentences", int(by_hand.sum()))
    check_limit("uncoded sentences", int((~by_hand).sum()))


def _without_undecided(study: Study, rows: pd.DataFrame, incoming: Incoming, receipt: Receipt) -> pd.DataFrame:
    """A blank agreed label decides nothing where the coders agree. Elsewhere it may mean that no code applies."""
    if not rows["blank"].any():
        return rows
    readings = pd.concat([study.readings, rows[rows["coder"] != ADJUDICATED]])
    readings = readings[readings["coder"].isin(study.coders_of_kind(HUMAN))]
    versions = readings.groupby(["sentence", "round", "variable"])["codes"].nunique()
    disputed = versions[versions > 1].index.droplevel("round")
    question = pd.MultiIndex.from_frame(rows[["sentence", "variable"]])
    decided = question[(rows["coder"] == ADJUDICATED) & ~rows["blank"]]
    in_doubt = rows["blank"] & ~question.isin(decided) & (question.isin(disputed) | readings.empty)
    if in_doubt.any():
        answer = receipt.ask(
            "blank_agreed",
            f"The agreed label is blank for {count(rows['sentence'][in_doubt].nunique(), 'sentence')} whose coders "
            f"are not unanimous, the first in {incoming.place(rows['unit'][in_doubt].iloc[0])}. What does that mean?",
            open="It has not been decided",
            no="It was decided that no code applies",
        )
        in_doubt &= answer == "no"
    return rows[~rows["blank"] | in_doubt]


def _without_repeats(study: Study, rows: pd.DataFrame, incoming: Incoming, receipt: Receipt) -> pd.DataFrame:
    key = pd.Series(numbered(rows, *READING, "decides", "time"), rows.index)
    if np.diff(np.sort(key)).all():
        return rows
    unlike = ~pd.DataFrame({"key": key, "codes": rows["codes"]}).duplicated()
    readings = [rows["unit"], rows["coder"]]
    if repeated := int((~unlike & (rows["coder"] != ADJUDICATED)).groupby(readings).all().sum()):
        receipt.note(f"Counted once: {count(repeated, 'reading')} given again with the same codes.")
    differs = key.isin(key[unlike][key[unlike].duplicated()])
    if differs.any():
        first, second = (row for _, row in rows[unlike & (key == key[differs].iloc[0])].head(2).iterrows())
        answer = receipt.ask(
            "repeats",
            f'{incoming.place(second["unit"])} contradicts {incoming.place(first["unit"])}: "{first["coder"]}" coded '
            f'one sentence twice in a round, as "{first["codes"]}" and as "{second["codes"]}". '
            "If a column tells these rows apart, map it as the coder, round, variable or part of the id. "
            "Otherwise, which is right?",
            last="The later row corrects the earlier one",
            combine="Both: each row gives one of the sentence's codes",
        )

        def combined(cells: pd.Series) -> str:
            return join_codes(sorted({code for cell in cells for code in split_codes(cell)}, key=study.codes.index))

        settled = rows["codes"][differs].groupby(key).transform(combined if answer == "combine" else "last")
        rows = rows.assign(codes=rows["codes"].mask(differs, settled))
    return rows[~key.duplicated()]


def _check_codes(study: Study, rows: pd.DataFrame, incoming: Incoming, receipt: Receipt) -> None:
    book = study.codebook
    exclusive = rows.loc[distinct(rows, "variable", "codes")[1].index]
    exclusive = exclusive[exclusive["variable"].isin(book["variable"][book["kind"] != ANY])]
    for unit, variable, cell in exclusive[["unit", "variable", "codes"]].to_numpy():
        if len(split_codes(cell)) > 1:
            raise CodecurveError(
                f'{incoming.place(unit)} has "{cell}", but "{variable}" takes exactly one code. '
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
    receipt.sentences = len(numbers)
    receipt.documents = documents[documents != ""].nunique()
    by_whom = distinct(rows, "sentence", "round", "coder")[1]
    receipt.decisions = int((by_whom["coder"] == ADJUDICATED).sum())
    receipt.readings = len(by_whom) - receipt.decisions
    readers = distinct(by_whom[by_whom["coder"].isin(study.coders_of_kind(HUMAN))], "sentence", "coder")[1]["sentence"]
    receipt.read_twice = int((np.bincount(readers) > 1).sum())
    receipt.rounds = sorted(filter(None, rows["round"].unique()), key=natural_order)
    alone = int((documents == "").sum())
    if receipt.documents and alone:
        receipt.note(f"With no document named, each of {count(alone, 'sentence')} is a document of its own.")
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
