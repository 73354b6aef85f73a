"""Judge what an import would make of a study, whatever made it, and ask about what is implausible."""

from itertools import combinations

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.conventions.wording import count, listed
from codecurve.importing.layout.checks.coders import check_coders
from codecurve.importing.layout.checks.codes import check_codes
from codecurve.importing.layout.excerpt import ENOUGH, FEW
from codecurve.importing.likeness import CHANCE, agreement, differing
from codecurve.importing.mapping import Mapping
from codecurve.importing.merging.matching import ID_ANSWERS
from codecurve.importing.merging.merge import Merged
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.view import Study

_SENTENCES, _CODERS = 5_000, 12


def check_outcome(before: Study, merged: Merged, sheets: list[Sheet], receipt: Receipt) -> Mapping:
    """The mapping that follows from the answers."""
    mapping = receipt.mapping
    _check_join(before, merged, sheets, receipt)
    _check_twins(before, merged, receipt)
    _check_rounds(merged, receipt)
    if mapping.is_long_format or not sheets:  # these say outright what is coding, and whose
        return mapping
    check_codes(before, merged, receipt)
    return check_coders(before, merged, receipt)


def _check_join(before: Study, merged: Merged, sheets: list[Sheet], receipt: Receipt) -> None:
    """Coded sentences with no text, beside texts with no codes."""
    units = merged.incoming.units
    textless = (merged.study.sentences["text"] == "").to_numpy()
    if not textless.any():
        return
    coded = np.zeros(len(textless), bool)
    coded[merged.study.readings["sentence"]] = coded[merged.study.decisions["sentence"]] = True
    bare = coded & textless
    spare = ~coded & ~textless
    bare_sources = set(units["source"][bare[merged.number]].unique())
    spare_sources = set(units["source"][spare[merged.number]].unique())
    own = coded[merged.number]
    mostly = bare[merged.number][own].mean() > 0.5 if own.any() else 2 * bare.sum() > coded.sum()
    if not mostly or not spare.any() or bare_sources & spare_sources or not (bare_sources or spare_sources):
        return
    codes = [sheet for sheet in sheets if str(sheet) in bare_sources]
    texts = [sheet for sheet in sheets if str(sheet) in spare_sources]
    options = {"apart": "They are different sentences"}
    if codes and texts:
        keys = [name for name in texts[0].rows if codes[0].has(name) and texts[0][name].is_unique]
        options |= {key: f'They are joined by "{key}"' for key in keys} | {"position": "They are in the same order"}

    def lacking(rows: Array, noun: str, sources: set[str], what: str) -> str:
        where = listed(sorted(sources)) or "the study"
        example = merged.study.sentences["name"].iat[rows.argmax()]
        return f'{count(rows.sum(), noun)} of {where} have no {what}, such as "{example}"'

    question = (
        f"{lacking(bare, 'coded sentence', bare_sources, 'text')}, and "
        f"{lacking(spare, 'text', spare_sources, 'codes')}. "
        "If one column holds the id in both, choose it as the id. How do they belong together?"
    )
    receipt.ask_about("join", "", question, options)


def _check_twins(before: Study, merged: Merged, receipt: Receipt) -> None:
    """Coders, or the files and the study, that share no sentence although their texts are the same."""
    texts = merged.study.sentences["text"]
    rows = merged.rows
    if rows.empty or not receipt.new_sentences:
        return
    some = texts.take(rows["sentence"].head(_SENTENCES).unique())
    twins = np.flatnonzero(texts.isin(some[some != ""]))
    if len(twins) - some.nunique() < FEW:
        return
    read = rows.loc[rows["sentence"].isin(twins), ["coder", "sentence"]].drop_duplicates()
    unread = np.setdiff1d(twins, read["sentence"])
    holds = {f'"{name}"': set(read["sentence"][read["coder"] == name]) for name in read["coder"].unique()[:_CODERS]}
    holds["the study" if len(before.ids) else "the uncoded text"] = set(unread)
    for (one, first), (other, second) in combinations(holds.items(), 2):
        own = set(texts.take(list(first)))
        theirs = set(texts.take(list(second)))
        if len(own & theirs) >= max(FEW, len(own) / 2) and first.isdisjoint(second):
            unit = rows["unit"][rows["sentence"] == texts.take(list(first)).isin(theirs).idxmax()].iloc[0]
            question = (
                f"{one} and {other} share no sentence, though {count(len(own & theirs), 'text')} are the same, such "
                f"as that in {merged.incoming.place(unit)}. Their ids or documents differ. Which should count?"
            )
            receipt.ask_about("ids", "", question, {name: ID_ANSWERS[name] for name in ("text", "run-on")})
            return


def _check_rounds(merged: Merged, receipt: Receipt) -> None:
    """With no text, nothing shows whether an id means the same sentence in two rounds."""
    study = merged.study
    numbers = merged.rows["sentence"].head(_SENTENCES).unique()
    if len(study.rounds) < 2:
        return
    read = study.readings_of(numbers[study.sentences["text"].take(numbers) == ""])
    if read.empty:
        return
    read = read[read["variable"] == read["variable"].iloc[0]]
    again = differing(read["sentence"].to_numpy(), read["round"].to_numpy())
    if again < FEW or read["since"].max() < study.record.next_change:
        return
    read = read.drop_duplicates(["sentence", "round"])
    by_chance = again >= ENOUGH and agreement(read["sentence"].to_numpy(), read["codes"].to_numpy()) < CHANCE
    if by_chance or not receipt.mapping.is_long_format:
        twice = read["sentence"][read["sentence"].duplicated()].iloc[0]
        name = study.sentences["name"].iat[twice]
        place = merged.incoming.place(int(np.argmax(merged.number == twice)))
        question = (
            f'{count(again, "id")} with no text stand in more than one round, such as "{name}" in {place}. '
            "Are they the same sentences, or new ones?"
        )
        receipt.ask_about("ids", "", question, {name: ID_ANSWERS[name] for name in ("run-on", "restart")})
