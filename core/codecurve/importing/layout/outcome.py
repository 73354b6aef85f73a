"""Judge what an import would make of a study, whatever made it, and ask about what is implausible."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from codecurve.cells import fold
from codecurve.importing import words
from codecurve.importing.incoming import as_set, code_uses
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.layout.sample import CHANCE, CODERS_AGREE, ENOUGH, agreement, differing
from codecurve.importing.merging.matching import ID_ANSWERS
from codecurve.importing.merging.merge import Merged
from codecurve.importing.readers.sheets import Sheet
from codecurve.importing.receipt import Receipt
from codecurve.study.model import Study
from codecurve.study.terms import ADJUDICATED, HUMAN
from codecurve.wording import count, listed

_SENTENCES, _CODERS = 5_000, 12
_CELLS = 100_000  # sentences times variables, which is what the sample's memory grows with
_CASES = 5  # fewer than this show nothing


def check_outcome(before: Study, merged: Merged, sheets: list[Sheet], receipt: Receipt) -> Mapping:
    """The mapping that follows from the answers."""
    mapping = receipt.mapping
    _check_join(before, merged, sheets, receipt)
    _check_twins(before, merged, receipt)
    _check_rounds(merged, receipt)
    if mapping.is_long_format or not sheets:  # these say outright what is coding, and whose
        return mapping
    _check_spellings(before, merged, receipt)
    chosen = _choices(before, merged.study)
    checked = _without_checks(before, merged, chosen, receipt)
    return (
        checked
        if checked != mapping or ("checks" in receipt.questions and not mapping.checks)
        else _without_referee(before, merged, chosen, receipt)
    )


def _check_join(before: Study, merged: Merged, sheets: list[Sheet], receipt: Receipt) -> None:
    """Coded sentences with no text, beside texts with no codes."""
    units, textless = merged.incoming.units, (merged.study.sentences["text"] == "").to_numpy()
    if not textless.any():
        return
    coded = np.zeros(len(textless), bool)
    coded[merged.study.readings["sentence"]] = coded[merged.study.decisions["sentence"]] = True
    bare, spare = coded & textless, ~coded & ~textless
    sources = [set(units["source"][rows[merged.number]].unique()) for rows in (bare, spare)]
    own = coded[merged.number]
    mostly = bare[merged.number][own].mean() > 0.5 if own.any() else 2 * bare.sum() > coded.sum()
    if not mostly or not spare.any() or sources[0] & sources[1] or not sources[0] | sources[1]:
        return
    codes, texts = ([sheet for sheet in sheets if str(sheet) in own] for own in sources)
    options = {"apart": "They are different sentences"}
    if codes and texts:
        keys = [name for name in texts[0].rows if codes[0].has(name) and texts[0][name].is_unique]
        options |= {key: f'They are joined by "{key}"' for key in keys} | {"position": "They are in the same order"}
    where = [listed(sorted(own)) or "the study" for own in sources]
    ids = [merged.study.sentences["name"].iat[rows.argmax()] for rows in (bare, spare)]
    question = (
        f'{count(bare.sum(), "coded sentence")} of {where[0]} have no text, such as "{ids[0]}", and '
        f'{count(spare.sum(), "text")} of {where[1]} have no codes, such as "{ids[1]}". '
        "If one column holds the id in both, choose it as the id. How do they belong together?"
    )
    receipt.ask_about("join", "", question, options)


def _check_twins(before: Study, merged: Merged, receipt: Receipt) -> None:
    """Coders, or the files and the study, that share no sentence although their texts are the same."""
    texts, rows = merged.study.sentences["text"], merged.rows
    if rows.empty or not receipt.new_sentences:
        return
    some = texts.take(rows["sentence"].head(_SENTENCES).unique())
    twins = np.flatnonzero(texts.isin(some[some != ""]))
    if len(twins) - some.nunique() < _CASES:
        return
    read = rows.loc[rows["sentence"].isin(twins), ["coder", "sentence"]].drop_duplicates()
    unread = np.setdiff1d(twins, read["sentence"])
    holds = {f'"{name}"': set(read["sentence"][read["coder"] == name]) for name in read["coder"].unique()[:_CODERS]}
    holds["the study" if len(before.ids) else "the uncoded text"] = set(unread)
    for (one, first), (other, second) in combinations(holds.items(), 2):
        own, theirs = (set(texts.take(list(numbers))) for numbers in (first, second))
        if len(own & theirs) >= max(_CASES, len(own) / 2) and first.isdisjoint(second):
            unit = rows["unit"][rows["sentence"] == texts.take(list(first)).isin(theirs).idxmax()].iloc[0]
            question = (
                f"{one} and {other} share no sentence, though {count(len(own & theirs), 'text')} are the same, such "
                f"as that in {merged.incoming.place(unit)}. Their ids or documents differ. Which should count?"
            )
            receipt.ask_about("ids", "", question, {name: ID_ANSWERS[name] for name in ("text", "run-on")})
            return


def _check_rounds(merged: Merged, receipt: Receipt) -> None:
    """With no text, nothing shows whether an id means the same sentence in two rounds."""
    study, numbers = merged.study, merged.rows["sentence"].head(_SENTENCES).unique()
    if len(study.rounds) < 2:
        return
    read = study.readings_of(numbers[study.sentences["text"].take(numbers) == ""])
    read = read[read["variable"] == read["variable"].iloc[0]] if len(read) else read
    sentence, since = read["sentence"].to_numpy(), read["since"].to_numpy()
    if (
        not len(read)
        or since.max() < study.record.next_change
        or (again := differing(sentence, read["round"].to_numpy())) < _CASES
    ):
        return
    read = read.drop_duplicates(["sentence", "round"])
    by_chance = again >= ENOUGH and agreement(read["sentence"].to_numpy(), read["codes"].to_numpy()) < CHANCE
    if by_chance or not receipt.mapping.is_long_format:
        twice = read["sentence"][read["sentence"].duplicated()].iloc[0]
        name, place = study.sentences["name"].iat[twice], merged.incoming.place(int(np.argmax(merged.number == twice)))
        question = (
            f'{count(again, "id")} with no text stand in more than one round, such as "{name}" in {place}. '
            "Are they the same sentences, or new ones?"
        )
        receipt.ask_about("ids", "", question, {name: ID_ANSWERS[name] for name in ("run-on", "restart")})


def _check_spellings(before: Study, merged: Merged, receipt: Receipt) -> None:
    """A new code that is hardly used, and nearly spelled as a common one."""
    uses = Counter[str]()
    for (_, code), times in code_uses(merged.rows.assign(covers="")).items():
        uses[code] += times
    rare = [code for code in uses if uses[code] <= 2 and code not in (*before.codes, *merged.incoming.codes["code"])]
    for code in rare[:ENOUGH]:
        common = {
            name.rpartition(": ")[2]: name
            for name in uses
            if uses[name] >= _CASES * uses[code] and name.rpartition(": ")[0] == code.rpartition(": ")[0]
        }
        if other := common.get(words.misspelt(code.rpartition(": ")[2], common)):
            unit = merged.rows["unit"][merged.rows["codes"].str.contains(code, regex=False).idxmax()]
            question = f'{merged.incoming.place(unit)} has the code "{code}", which is hardly used. Is it "{other}"?'
            receipt.ask_about("rename_codes", code, question, {other: "Yes, it is a slip", code: "No, it is its own"})


def _without_checks(before: Study, merged: Merged, chosen: pd.DataFrame, receipt: Receipt) -> Mapping:
    """A column that says whether the coders agreed, or an empty template, is unrelated to what they chose."""
    pairs = [chosen[list(pair)].dropna() for pair in combinations(chosen.columns.drop(ADJUDICATED, errors="ignore"), 2)]
    pairs = [pair for pair in pairs if _agreement(pair) > CODERS_AGREE]
    if not pairs:
        return receipt.mapping
    pair = max(pairs, key=lambda pair: len(pair) * _agreement(pair))
    agreed = pair.iloc[:, 0][pair.iloc[:, 0] == pair.iloc[:, 1]]
    checks = []
    for name in chosen.columns.difference([*pair, *before.coders["coder"]], sort=False):
        both = pd.concat([agreed, chosen[name]], axis=1).dropna()
        never_varies = both.iloc[:, 1].nunique() == 1  # which takes fewer cases to show
        if _variety(both.iloc[:, 0]) >= (_CASES if never_varies else 3 * _CASES) and _agreement(both) < CHANCE:
            checks.append(name)
    if not checks:
        return receipt.mapping
    shown = [_whose(merged, name, receipt.mapping) for name in checks]
    answer = receipt.ask(
        "checks",
        f'Where "{pair.columns[0]}" and "{pair.columns[1]}" chose the same, {listed(shown)} matched them no better '
        "than chance. Is that coding, or something else, such as a template or a mark of whether the coders agreed?",
        keep="It is coding, however unreliable",
        skip="Something else: skip it",
    )
    return _renamed(receipt.mapping, checks * (answer == "skip"), "")


def _without_referee(before: Study, merged: Merged, chosen: pd.DataFrame, receipt: Receipt) -> Mapping:
    """An agreed label or a copy that counts as a coder inflates the agreement. It hardly ever stands alone."""
    chosen = chosen.drop(columns=ADJUDICATED, errors="ignore")
    votes = chosen.stack().dropna().rename("choice").reset_index()
    by_sentence = votes.groupby("sentence")["choice"]
    readers = by_sentence.transform("size")
    alone = (votes.groupby(["sentence", "choice"])["choice"].transform("size") == 1) & (readers > 2)
    alone &= by_sentence.transform("nunique") == 2
    fair_share = (alone.groupby(votes["sentence"]).transform("any") / readers).groupby(votes["coder"]).sum()
    rarely = 10 * alone.groupby(votes["coder"]).sum() <= fair_share - _CASES
    suspects = [name for name in chosen.columns.difference(before.coders["coder"], sort=False) if rarely[name]]
    if not suspects:
        return receipt.mapping
    answer = receipt.ask(
        "referee",
        f"{_whose(merged, suspects[-1], receipt.mapping)} hardly ever differs from all the other coders, though they "
        "often do. What is it?",
        coder="A coder who worked independently",
        agreed="The agreed label",
        skip="A copy or a vote: skip it",
    )
    return _renamed(receipt.mapping, suspects[-1:] * (answer != "coder"), ADJUDICATED if answer == "agreed" else "")


def _choices(before: Study, after: Study) -> pd.DataFrame:
    """For some of the import's sentences, the busiest coders' choices and the new agreed label, on one variable."""
    stored, variables = after.record.standing("readings"), after.codebook["variable"].nunique()
    most = min(_SENTENCES, _CELLS // max(variables, 1))
    sentences = stored["sentence"].to_numpy()[stored["since"].to_numpy() >= before.record.next_change]
    readings = after.readings_of(after.numbers(pd.unique(sentences)[:most]))
    readings = readings[readings["coder"].isin(after.coders_of_kind(HUMAN))]
    decisions = after.decisions[after.decisions["since"] >= before.record.next_change].assign(coder=ADJUDICATED)
    new = readings["sentence"][readings["since"] >= before.record.next_change]
    new = pd.concat([new, decisions["sentence"]]).unique()[:most]
    readings = readings[readings["sentence"].isin(new)]
    busiest = readings["coder"].isin(readings["coder"].value_counts().index[:_CODERS])
    rows = pd.concat([readings[busiest], decisions[decisions["sentence"].isin(new)]], ignore_index=True)
    rows["choice"] = pd.factorize(as_set(rows["codes"]))[0]
    if len(rows):
        rows = rows[rows["variable"] == rows.groupby("variable")["choice"].agg(_variety).idxmax()]
    rows = rows.drop_duplicates(["sentence", "coder"], keep="last")
    return rows.pivot(index="sentence", columns="coder", values="choice")[rows["coder"].unique()]


def _variety(choices: pd.Series) -> int:
    """How many choices differ from the commonest."""
    return int(choices.value_counts().iloc[1:].sum())


def _agreement(pair: pd.DataFrame) -> float:
    return agreement(np.arange(len(pair)).repeat(2), pair.to_numpy().ravel()) if len(pair) else 0.0


def _whose(merged: Merged, name: str, mapping: Mapping) -> str:
    """A coder as the files show them."""
    shown = f'"{mapping.agreed}"' if name == ADJUDICATED and mapping.agreed else f'"{name}"'
    units = merged.rows["unit"][merged.rows["coder"] == name]
    return f"{shown} ({merged.incoming.place(units.iloc[0])})" if len(units) else shown


def _renamed(mapping: Mapping, names: list[str], new: str) -> Mapping:
    """The names are as the study spells them, so some may be the outcome of a renaming."""
    renames = {old: new if fold(to) in map(fold, names) else to for old, to in mapping.rename_coders.items()}
    return replace(mapping, rename_coders=renames | dict.fromkeys(names, new))
