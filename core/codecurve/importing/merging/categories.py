"""Find the variable of categories that a codebook lists without one, or that come in under another name."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from codecurve.conventions.cells import each, fold
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import UNNAMED_VARIABLE, Incoming, code_uses
from codecurve.importing.receipt import Receipt
from codecurve.study.editing import set_codebook
from codecurve.study.terms import ANY, DEFAULT_VARIABLE, ONE, bare
from codecurve.study.view import Study


def placed(entries: pd.DataFrame, uses: Iterable[tuple[str, str]], receipt: Receipt) -> pd.DataFrame:
    """A codebook's entries, once for each variable that has them as a category. The others' variable is blank."""
    homes: dict[str, dict[str, None]] = defaultdict(dict)
    for variable, code in uses:
        homes[fold(code)][variable] = None
    names = each(entries["code"], fold)
    is_variable = names.isin([fold(variable) for own in homes.values() for variable in own]) & ~names.isin(homes)
    if is_variable.any():
        receipt.note(
            f"Left out of the codebook, as variables and not codes: {listed(list(entries['code'][is_variable]))}."
        )
    found = [tuple(homes.get(name, ())) for name in names[~is_variable]]
    # A category that nobody chose belongs with the rest, if they all belong together.
    rest = set(filter(None, found))
    otherwise = rest.pop() if len(rest) == 1 else ("",)
    entries = entries[~is_variable].assign(variable=[own or otherwise for own in found])
    return entries.explode("variable").astype({"variable": "str"})


def with_variable_in_front(entries: pd.DataFrame) -> pd.Series:
    """The codes' names, as `variable: code` in the variables that share one."""
    sharing = set(entries["variable"][each(entries["code"], fold).duplicated(keep=False)]) - {""}
    return entries["code"].mask(entries["variable"].isin(sharing), entries["variable"] + ": " + entries["code"])


def with_codes_placed(study: Study, incoming: Incoming, receipt: Receipt) -> Study:
    """Codes that have neither a variable nor a reading yet join the columns that hold them as categories."""
    book = study.codebook
    loose = book["variable"] == DEFAULT_VARIABLE
    if not loose.any() or not incoming.exclusive or DEFAULT_VARIABLE in read_variables(study):
        return study
    uses = [(variable if variable in incoming.exclusive else "", code) for variable, code in code_uses(incoming.labels)]
    entries = placed(book[loose], uses, receipt).reset_index(drop=True)
    kinds = entries["kind"].mask((entries["variable"] != "") & (entries["kind"] == ANY), ONE)
    entries = entries.assign(code=with_variable_in_front(entries), kind=kinds)
    entries = entries.iloc[pd.factorize(entries["variable"])[0].argsort(kind="stable")]
    return set_codebook(study, pd.concat([book[~loose], entries], ignore_index=True))


def same_variables(study: Study, incoming: Incoming, receipt: Receipt) -> dict[str, str]:
    """The study's name for each new variable that has the categories of one which the files leave out."""
    book = study.codebook
    came = set(map(fold, incoming.exclusive))
    new = came - set(map(fold, book["variable"]))
    absent = book[~each(book["variable"], fold).isin(came)]
    if not new or absent.empty:
        return {}
    categories = defaultdict(set)
    for variable, code in code_uses(incoming.labels):
        categories[variable].add(fold(code))
    same = {}
    for variable, own in categories.items():
        shared = absent["variable"][each(absent["code"], lambda code: fold(bare(code))).isin(own)].value_counts()
        alike = shared.index[2 * shared > len(own)].tolist()
        is_worded = not all(map(lexicon.needs_its_variable, own))
        if fold(variable) not in new or not alike or not (is_worded or variable == UNNAMED_VARIABLE):
            continue
        if variable == UNNAMED_VARIABLE and is_worded and len(alike) == 1:
            same[variable] = alike[0]
            continue
        place = incoming.place(incoming.labels["unit"][incoming.labels["variable"] == variable].iloc[0])
        question = f'"{variable}" ({place}) has the same categories as {listed(alike)} in the codebook. What is it?'
        options = {name: f"The same variable as {name}" for name in alike} | {variable: "Another variable"}
        same[variable] = receipt.ask_about("same", variable, question, options)
    return same


def read_variables(study: Study) -> set[str]:
    return {*study.readings["variable"].unique(), *study.decisions["variable"].unique()}
