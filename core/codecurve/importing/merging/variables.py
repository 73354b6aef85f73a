"""Fit incoming labels to the study's variables, so that a code nobody looked for is never taken for a no."""

from collections import defaultdict

import numpy as np
import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.wording import count, listed
from codecurve.importing.incoming import Incoming, code_uses, distinct
from codecurve.importing.merging.categories import read_variables
from codecurve.importing.receipt import Receipt
from codecurve.study import catalogue, scales
from codecurve.study.editing import set_codebook
from codecurve.study.terms import ANY, DEFAULT_VARIABLE, ONE, in_force, join_codes, natural_order, split_codes, table
from codecurve.study.view import Study


def add_codes(study: Study, incoming: Incoming, receipt: Receipt) -> tuple[Study, pd.DataFrame]:
    """The study with the import's new codes, and the import's labels as one row per variable."""
    labels = incoming.labels
    mentioned = _mentioned(incoming)
    new = _new_codes(study, mentioned, incoming.exclusive)
    if len(new):
        book, doubts = scales.arranged(study.codebook, pd.concat([study.codebook, new], ignore_index=True))
        study = with_codes(study, with_sure_order(book, doubts, "A new category", receipt), receipt)
    # A code that is set apart is still judged by the rows that name the variable it came with.
    judged_with = dict(zip(study.codes, study.codebook["variable"], strict=True))
    if receipt.mapping.new_codes != "looked-for":
        study = _from_now_on(study, min(labels["round"].unique(), key=natural_order, default=""))
    if partly_read := _partly_read(study.codebook, labels):
        study = set_codebook(study, _set_apart(study.codebook, partly_read))
        receipt.note(f"Judged apart from the other codes, so each is a variable of its own: {listed(partly_read, 6)}.")
    receipt.codes = study.codebook["code"][study.codebook["code"].isin(mentioned["code"])].tolist()
    return study, _per_variable(study.codebook, incoming, judged_with, receipt)


def _mentioned(incoming: Incoming) -> pd.DataFrame:
    """The incoming's codes and their variables: those it lists in their order, then the others in natural order."""
    found = [(code, variable) for variable, code in code_uses(incoming.labels)]
    place = {variable: i for i, variable in enumerate(incoming.labels["variable"].unique())}
    ordered = sorted(found, key=lambda pair: (place[pair[1]], scales.by_size(pair[0]), pair[0]))
    used = table("codebook", pd.DataFrame(ordered, columns=["code", "variable"]))
    codes = pd.concat([incoming.codes, used], ignore_index=True)
    codes["variable"] = codes.groupby("code")["variable"].transform("max")
    return codes.drop_duplicates("code")


def _new_codes(study: Study, mentioned: pd.DataFrame, exclusive: frozenset[str]) -> pd.DataFrame:
    book = study.codebook
    new = mentioned[~mentioned["code"].isin(study.codes)].reset_index(drop=True)
    if new.empty:
        return new
    # A new code with no variable joins that of the known codes it came with, if they have just one.
    unplaced = mentioned["code"][mentioned["variable"] == ""]
    beside = book["variable"][book["code"].isin(unplaced)].unique()
    if len(beside) != 1:
        beside = book["variable"][book["kind"] == ANY].unique()
    new["variable"] = new["variable"].replace("", beside[0] if len(beside) == 1 else DEFAULT_VARIABLE)
    kinds = dict.fromkeys(exclusive, ONE) | dict(zip(book["variable"], book["kind"], strict=True))
    return table("codebook", new.assign(kind=[kinds.get(variable, ANY) for variable in new["variable"]]))


def with_codes(study: Study, book: pd.DataFrame, receipt: Receipt) -> Study:
    """Make this the codebook, having asked about the codes that earlier readings do not know."""
    changed = set_codebook(study, book)
    late = [code for code in _late(changed) if code not in study.codes]
    if not late:
        return changed
    answer = receipt.ask(
        "new_codes",
        f"These files bring {count(len(late), 'code')} that the study does not have: {listed(late, 6)}. "
        "Did the coding that is already in the study look for them?",
        new="No, they are new: earlier readings say nothing about them",
        looked_for="Yes, and never found them: earlier readings count as no",
    )
    return set_codebook(study, book, unread=late) if answer == "new" else changed


def _late(study: Study) -> list[str]:
    """The codes that this import adds, with no first round, to variables that have been read."""
    book = study.codebook
    new = book[book["code"].isin(catalogue.just_added(study.record)) & (book["kind"] == ANY)]
    new = new[new["first_round"] == ""]
    return new["code"][new["variable"].isin(read_variables(study))].tolist() if len(new) else []


def _from_now_on(study: Study, round: str) -> Study:
    """Late codes start with this round if it follows all others. If not, each becomes a variable of its own."""
    late = _late(study)
    if not late:
        return study
    book = study.codebook
    if round and all(natural_order(name) < natural_order(round) for name in study.rounds):
        return set_codebook(study, book.assign(first_round=book["first_round"].mask(book["code"].isin(late), round)))
    return set_codebook(study, _set_apart(book, late))


def with_sure_order(book: pd.DataFrame, doubts: scales.Doubts, source: str, receipt: Receipt) -> pd.DataFrame:
    """The codebook once it has been said what the order of these variables is."""
    if not doubts:
        return book
    found = [f'"{variable}" the order {scales.written(scales.scales(book)[variable])}' for variable in doubts]
    usual = [scales.written(codes) for codes in doubts.values() if codes]
    options = {"usual": f"No, it is {listed(usual)}"} if usual else {}
    options |= {"listed": "Yes", "none": "No: leave it unordered, until I give the order in the codebook"}
    answer = receipt.ask("order", f"{source} gives {listed(found)}. Is that right?", True, **options)
    for variable, codes in doubts.items():
        if answer == "usual" and codes:
            book = scales.in_order(book, codes)
        elif answer != "listed":
            book = book.assign(kind=book["kind"].mask(book["variable"] == variable, ONE))
            receipt.note(f'"{variable}" has no order yet. Give it one in the codebook.')
    return book


def _set_apart(book: pd.DataFrame, codes: list[str]) -> pd.DataFrame:
    """Give each of these codes a variable of its own."""
    book = book.copy()
    for row in book.index[book["code"].isin(codes)]:
        name = book.at[row, "code"]
        others = set(book["variable"].drop(row).str.casefold())
        while name.casefold() in others:
            name += " (alone)"
        book.at[row, "variable"] = name
    return book


def _partly_read(book: pd.DataFrame, labels: pd.DataFrame) -> list[str]:
    """The codes that must leave their variable, because some readings judged them and not the rest, or the reverse."""
    cases = labels.loc[(labels["covers"] != "") & ~labels["as_dealt"], ["covers", "round"]].drop_duplicates()
    if cases.empty:
        return []
    active = {name: in_force(book, name) for name in cases["round"].unique()}
    codes = book["code"].tolist()
    judged = np.array([np.isin(codes, split_codes(cell)) for cell in cases["covers"]])
    skipped = ~judged & np.array([active[name] for name in cases["round"]])
    apart = []
    for columns in book[book["kind"] == ANY].groupby("variable", sort=False).groups.values():
        if (judged[:, columns].any(1) & skipped[:, columns].any(1)).any():
            alike = defaultdict(list)
            for column in columns:
                alike[judged[:, column].tobytes()].append(codes[column])
            staying = max(alike.values(), key=len)
            apart += [codes[column] for column in columns if len(staying) == 1 or codes[column] not in staying]
    return apart


def _per_variable(
    book: pd.DataFrame, incoming: Incoming, judged_with: dict[str, str], receipt: Receipt
) -> pd.DataFrame:
    labels = incoming.labels
    home = dict(zip(book["code"], book["variable"], strict=True))
    place = {code: i for i, code in enumerate(home)}
    exclusive = set(book["variable"][book["kind"] != ANY])
    everything = list(dict.fromkeys(home.values())) or [DEFAULT_VARIABLE]
    family: dict[str, dict[str, None]] = defaultdict(dict)
    for code, variable in judged_with.items():
        family[variable][home[code]] = None

    keys = ["variable", "covers", "decides", "codes", "unread", "as_dealt"]
    case, cases = distinct(labels, *keys)
    parts = []
    examples = labels.loc[cases.index, ["unit", *keys]].to_numpy()
    for number, (unit, variable, covers, decides, cell, unread, as_dealt) in enumerate(examples):
        codes = sorted(split_codes(cell), key=place.__getitem__)
        if decides and set(codes) - {decides}:
            raise CodecurveError(
                f'{incoming.place(unit)} decides "{decides}", but its codes are "{cell}". Correct one.'
            )
        skipped = set(home) - set(split_codes(covers)) if as_dealt and covers else set(split_codes(unread))
        judged = [home[code] for code in ([decides] if decides else split_codes(covers))]
        judged = judged or (list(family.get(variable, [variable])) if variable else everything)
        for target in dict.fromkeys([*judged, *(home[code] for code in codes)]):
            applied = [code for code in codes if home[code] == target]
            # A blank is not a category. It is kept only where the file names the variable, as our export does.
            if applied or target not in exclusive or variable or len(everything) == 1:
                own = sorted((code for code in skipped if home[code] == target), key=place.__getitem__)
                parts.append((number, target, join_codes(applied), join_codes(own)))
    if len(set(everything) - exclusive) > 1 and ((labels["variable"] == "") & (labels["covers"] == "")).any():
        receipt.note("These files name no variable, so each reading counts for every variable of the codebook.")
    by_case = pd.DataFrame(parts, columns=["case", "variable", "codes", "unread"]).astype(
        {"case": int, "variable": "str", "codes": "str", "unread": "str"}
    )
    rows = labels.drop(columns="covers").reset_index(drop=True)
    if not np.array_equal(by_case["case"], np.arange(len(cases))):
        return rows.drop(columns=["variable", "codes", "unread"]).assign(case=case).merge(by_case, on="case")
    # Each label gives one row, so only the columns that change are made anew.
    changed = [name for name in ("variable", "codes", "unread") if by_case[name].tolist() != cases[name].tolist()]
    return rows.assign(**{name: by_case[name].array.take(case) for name in changed})
