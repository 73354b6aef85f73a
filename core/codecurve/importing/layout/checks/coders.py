"""Ask about columns and sheets that pass for coders, but do not behave like them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.conventions.wording import listed
from codecurve.importing.incoming import as_set
from codecurve.importing.layout.excerpt import ENOUGH, FEW
from codecurve.importing.likeness import CHANCE, CODERS_AGREE, agreement
from codecurve.importing.mapping import Mapping
from codecurve.importing.merging.merge import Merged
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import ADJUDICATED, HUMAN
from codecurve.study.view import Study

_SENTENCES, _CODERS = 5_000, 12
_CELLS = 100_000  # sentences times variables, which is what the memory grows with


def check_coders(before: Study, merged: Merged, receipt: Receipt) -> Mapping:
    """The mapping that follows from the answers."""
    chosen = _choices(before, merged.study)
    mapping = _without_checks(before, merged, chosen, receipt)
    if mapping != receipt.mapping or any(question.field == "checks" for question in receipt.open):
        return mapping  # one doubt may be the cause of the next
    return _without_referee(before, merged, chosen, receipt)


def _without_checks(before: Study, merged: Merged, chosen: pd.DataFrame, receipt: Receipt) -> Mapping:
    """A column that says whether the coders agreed, or an empty template, is unrelated to what they chose."""
    coders = {name: chosen[name].to_numpy(float) for name in chosen if name != ADJUDICATED}
    pairs = {(one, other): _both(coders[one], coders[other]) for one, other in combinations(coders, 2)}
    alike = {pair: _agreement(both) for pair, both in pairs.items()}
    evidence = {pair: len(both) * alike[pair] for pair, both in pairs.items() if alike[pair] > CODERS_AGREE}
    if not evidence:
        return receipt.mapping
    one, other = max(evidence, key=evidence.__getitem__)
    agreed = np.where(coders[one] == coders[other], coders[one], np.nan)
    checks = []
    for name in chosen.columns.difference([one, other, *before.coders["coder"]], sort=False):
        both = _both(agreed, chosen[name].to_numpy(float))
        enough = 3 * FEW if _variety(both[:, 1]) else FEW  # that a column never varies takes fewer cases to show
        if _variety(both[:, 0]) >= enough and _agreement(both) < CHANCE:
            checks.append(name)
    if not checks:
        return receipt.mapping
    shown = [_whose(merged, name, receipt.mapping) for name in checks]
    answer = receipt.ask(
        "checks",
        f'Where "{one}" and "{other}" chose the same, {listed(shown)} matched them no better '
        "than chance. Is that coding, or something else, such as a template or a mark of whether the coders agreed?",
        keep="It is coding, however unreliable",
        skip="Something else: skip it",
    )
    return _renamed(receipt.mapping, checks, "") if answer == "skip" else receipt.mapping


def _without_referee(before: Study, merged: Merged, chosen: pd.DataFrame, receipt: Receipt) -> Mapping:
    """An agreed label or a copy that counts as a coder inflates the agreement. It hardly ever stands alone."""
    chosen = chosen.drop(columns=ADJUDICATED, errors="ignore")
    votes = chosen.stack().dropna().rename("choice").reset_index()
    by_sentence = votes.groupby("sentence")["choice"]
    readers = by_sentence.transform("size")
    alone = (votes.groupby(["sentence", "choice"])["choice"].transform("size") == 1) & (readers > 2)
    alone &= by_sentence.transform("nunique") == 2
    fair_share = (alone.groupby(votes["sentence"]).transform("any") / readers).groupby(votes["coder"]).sum()
    rarely = 10 * alone.groupby(votes["coder"]).sum() <= fair_share - FEW
    suspects = [name for name in chosen.columns.difference(before.coders["coder"], sort=False) if rarely[name]]
    both = chosen.dropna().to_numpy()
    if chosen.shape[1] == 2 and _variety(both[:, 0]) >= ENOUGH and _agreement(both) == 1:
        suspects = list(chosen.columns.difference(before.coders["coder"], sort=False))  # two who never differ
    if not suspects:
        return receipt.mapping
    answer = receipt.ask(
        "referee",
        f"{_whose(merged, suspects[-1], receipt.mapping)} sides with another coder far too often "
        "for one who worked independently. What is it?",
        coder="A coder who worked independently",
        agreed="The agreed label",
        skip="A copy or a vote: skip it",
    )
    if answer == "coder":
        return receipt.mapping
    return _renamed(receipt.mapping, suspects[-1:], ADJUDICATED if answer == "agreed" else "")


def _choices(before: Study, after: Study) -> pd.DataFrame:
    """For some of the import's sentences, the busiest coders' choices and the new agreed label, on one variable."""
    stored = after.record.standing("readings")
    variables = after.codebook["variable"].nunique()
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


def _both(one: Array, other: Array) -> Array:
    """Two coders' choices side by side, where both made one."""
    return np.column_stack([one, other])[~np.isnan(one + other)]


def _variety(choices: Array | pd.Series) -> int:
    """How many choices differ from the commonest."""
    return len(choices) - int(np.unique(choices, return_counts=True)[1].max(initial=0))


def _agreement(pair: Array) -> float:
    return agreement(np.arange(len(pair)).repeat(2), pair.ravel()) if len(pair) else 0.0


def _whose(merged: Merged, name: str, mapping: Mapping) -> str:
    """A coder as the files show them."""
    shown = f'"{mapping.agreed}"' if name == ADJUDICATED and mapping.agreed else f'"{name}"'
    units = merged.rows["unit"][merged.rows["coder"] == name]
    return f"{shown} ({merged.incoming.place(units.iloc[0])})" if len(units) else shown


def _renamed(mapping: Mapping, names: list[str], new: str) -> Mapping:
    """The names are as the study spells them, so some may be the outcome of a renaming."""
    renames = {old: new if fold(to) in map(fold, names) else to for old, to in mapping.rename_coders.items()}
    return replace(mapping, rename_coders=renames | dict.fromkeys(names, new))
