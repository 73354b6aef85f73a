"""Changes to a study's names, codebook and scope. Each returns a new Study, and none invents or loses a label."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from codecurve.arrays import Array
from codecurve.cells import each, fold, tidy
from codecurve.errors import CodecurveError
from codecurve.study.adjudication import retract
from codecurve.study.coding import coding
from codecurve.study.model import (
    ADJUDICATED,
    ANY,
    DEFAULT_VARIABLE,
    HUMAN,
    MACHINE,
    ONE,
    ORDERED,
    Study,
    join_codes,
    natural_order,
    split_codes,
    table,
)
from codecurve.wording import count

_READING = ["sentence", "variable", "round", "coder"]


def in_force(codebook: pd.DataFrame, round: str) -> Array:
    """Which codes were looked for in a round."""
    now = natural_order(round)
    spans = zip(codebook["first_round"], codebook["last_round"], strict=True)
    return np.array(
        [natural_order(first or round) <= now <= natural_order(last or round) for first, last in spans], bool
    )


def mark_machines(study: Study, machines: Collection[str]) -> Study:
    """Make exactly these coders machines."""
    kind = np.where(study.coders["coder"].isin(machines), MACHINE, HUMAN)
    return replace(study, coders=table("coders", study.coders.assign(kind=kind)))


def leave_out(study: Study, coders: Collection[str], rounds: Collection[str]) -> Study:
    """Leave exactly these coders and rounds out of every analysis that does not ask for them."""
    settings = replace(study.settings, left_out_rounds=tuple(name for name in study.rounds if name in rounds))
    return replace(study, settings=settings, coders=study.coders.assign(left_out=study.coders["coder"].isin(coders)))


def mark_random(study: Study, sentences: Array, random: bool = True) -> Study:
    """Say whether the documents that hold these sentences were drawn at random for coding."""
    chosen = np.isin(study.document, study.document[sentences])
    return replace(study, sentences=study.sentences.assign(random=study.sentences["random"].mask(chosen, random)))


def rename_coder(study: Study, old: str, new: str) -> Study:
    """Rename a coder. If another has the new name, the two become one."""
    new = _new_name("coder", old, new, study.coders["coder"].tolist())
    if fold(new) == ADJUDICATED:
        raise CodecurveError(f'"{ADJUDICATED}" stands for the agreed label, and cannot name a coder.')
    readings = study.readings.assign(coder=study.readings["coder"].replace(old, new))
    readings = readings.drop_duplicates([*_READING, "codes"], ignore_index=True)
    if clashes := int(readings.duplicated(_READING).sum()):
        raise CodecurveError(
            f'"{old}" and "{new}" differ in {count(clashes, "reading")} of the same sentence and round, '
            "so they cannot be one coder."
        )
    coders = _renamed_rows(study.coders, "coder", old, new)
    return _remember(replace(study, readings=readings, coders=coders), "rename_coders", old, new)


def rename_code(study: Study, old: str, new: str) -> Study:
    """Rename a code. If another has the new name, the two become one, which applies wherever either did."""
    new = _new_name("code", old, new, study.codes)
    if new != old and new in study.codes:
        study = _ready_to_merge(study, old, new)
    codebook = _renamed_rows(study.codebook, "code", old, new)
    place = {code: i for i, code in enumerate(codebook["code"])}

    def renamed(cell: str) -> str:
        return join_codes(sorted({new if code == old else code for code in split_codes(cell)}, key=place.__getitem__))

    past = study.adjudications
    changed = replace(
        study,
        codebook=codebook,
        readings=study.readings.assign(codes=each(study.readings["codes"], renamed)),
        adjudications=past.assign(
            codes=each(past["codes"], lambda cell: renamed(_only(cell, study.codes))),
            decides=past["decides"].replace(old, new),
        ),
    )
    return _remember(changed, "rename_codes", old, new)


def with_renaming(renames: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """Add to a table of old and new names, so that each name still leads to its last in one step."""
    added = {**{name: new if now == old else now for name, now in renames.items()}, old: new}
    return {name: now for name, now in added.items() if name != now}


def revise_codebook(study: Study, edited: pd.DataFrame) -> Study:
    """Take an edited copy of the codebook. Its index tells a renamed code from a new one."""
    edited = _checked(edited).set_axis(edited.index)
    for old, new in study.codebook[["code"]].join(edited["code"].rename("new"), how="inner").to_numpy():
        if fold(new) != fold(old) and fold(new) in map(fold, study.codes):
            raise CodecurveError(f'"{old}" cannot become "{new}", which is taken. To make them one, merge them.')
        study = study if old == new else rename_code(study, old, new)
    return set_codebook(study, edited)


def set_codebook(study: Study, codebook: pd.DataFrame) -> Study:
    """Replace the codebook. Readings and decisions follow a code that moves to another variable."""
    book = _checked(codebook)
    cells = {*study.readings["codes"].unique(), *study.decisions["codes"].unique(), *study.decisions["decides"]}
    gone = set(study.codes) - set(book["code"])
    if used := sorted(gone & ({code for cell in cells for code in split_codes(cell)} | cells)):
        raise CodecurveError(
            f'The code "{used[0]}" is in use, so it cannot be removed. Rename it, merge it, or give it a last round.'
        )
    was, now = study.codebook.set_index("code")["variable"], book.set_index("code")["variable"]
    # A variable that keeps its name needs no change, unless it lost every code.
    if (was.drop(list(gone)) != now.reindex(was.index).drop(list(gone))).any() or not was.isin(now).all():
        moves = pd.DataFrame({"variable": was, "target": now}).dropna().rename_axis("code").reset_index()
        study = replace(study, readings=_moved_readings(study, moves), adjudications=_moved_adjudications(study, moves))
    study = replace(study, codebook=book)
    exclusive = book.loc[book["kind"] != ANY, "variable"].unique()
    for rows in study.readings, study.decisions:
        rows = rows[rows["variable"].isin(exclusive)].drop_duplicates("codes")
        for variable, cell in zip(rows["variable"], rows["codes"], strict=True):
            if len(split_codes(cell)) > 1:
                raise CodecurveError(f'"{variable}" cannot take exactly one code: a sentence was coded "{cell}".')
    return study


def _checked(codebook: pd.DataFrame) -> pd.DataFrame:
    book = table("codebook", codebook.fillna(""))
    for column in "code", "variable", "first_round", "last_round":
        book[column] = each(book[column], tidy)
    book = book.replace({"variable": {"": DEFAULT_VARIABLE}, "kind": {"": ANY}})
    book["variable"] = book["variable"].groupby(each(book["variable"], fold)).transform("first")
    if (book["code"] == "").any():
        raise CodecurveError("A row of the codebook has no code. Name it or remove it.")
    if len(twice := book["code"][each(book["code"], fold).duplicated()]):
        raise CodecurveError(f'The codebook has the code "{twice.iloc[0]}" twice. Give each code its own name.')
    for code, kind, first, last in book[["code", "kind", "first_round", "last_round"]].to_numpy():
        if kind not in (ANY, ONE, ORDERED):
            raise CodecurveError(f'The code "{code}" has the kind "{kind}". Use {ANY}, {ONE} or {ORDERED}.')
        if first and last and natural_order(first) > natural_order(last):
            raise CodecurveError(f'The code "{code}" has its first round, {first}, after its last, {last}.')
    kinds = book.groupby("variable")["kind"].nunique()
    if len(mixed := kinds.index[kinds > 1]):
        raise CodecurveError(f'The codes of the variable "{mixed[0]}" differ in kind. Give them all the same.')
    return book


def _only(cell: str, codes: Collection[str]) -> str:
    return join_codes(code for code in split_codes(cell) if code in codes)


def _moved_readings(study: Study, moves: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for target, move in moves.groupby("target", sort=False):
        sources, codes = move["variable"].unique(), set(move["code"])
        rows = study.readings[study.readings["variable"].isin(sources)].assign(variable=target)
        rows["codes"] = each(rows["codes"], lambda cell, codes=codes: _only(cell, codes))  # type: ignore[misc]
        if len(sources) > 1 and len(rows):
            together = rows.groupby(_READING, sort=False)
            if (together.size() < len(sources)).any():
                raise CodecurveError(
                    f'The codes of "{target}" cannot share a variable: some coders judged only part of them, '
                    'and the rest would turn from "not read" into "no".'
                )
            rows["codes"] = together["codes"].transform(lambda cells: ";".join(filter(None, cells)))
            rows["note"] = together["note"].transform("max")
            rows = rows.drop_duplicates(_READING)
        parts.append(rows)
    return table("readings", pd.concat(parts).sort_index(kind="stable") if parts else None)


def _moved_adjudications(study: Study, moves: pd.DataFrame) -> pd.DataFrame:
    # What a decision on each variable, or on one code of it, becomes. A decision on part of a variable names its codes.
    becomes = [(variable, code, target, code) for code, variable, target in moves.to_numpy()]
    for (variable, target), move in moves.groupby(["variable", "target"], sort=False):
        whole = len(move) == (moves["target"] == target).sum()
        becomes += [(variable, "", target, code) for code in ([""] if whole else move["code"])]
    plan = pd.DataFrame(becomes, columns=["variable", "decides", "target", "part"], dtype="str")
    past = study.adjudications
    rows = past[past["retracts"] < 0].reset_index(names="number").merge(plan, on=["variable", "decides"])
    members = moves.groupby("target")["code"].agg(set)
    cells = zip(rows["codes"], rows["target"], rows["part"], strict=True)
    codes = [_only(cell, {part} if part else members[target]) for cell, target, part in cells]
    rows = rows.assign(variable=rows["target"], decides=rows["part"], codes=codes)
    retractions = past[past["retracts"] >= 0].reset_index(names="number")
    retractions = retractions.merge(rows["number"].rename("retracts").reset_index(), on="retracts")
    retractions["variable"] = rows["variable"].to_numpy()[retractions["index"]]
    retractions.index += len(rows)
    merged = pd.concat([rows, retractions]).sort_values("number", kind="stable")
    merged["retracts"] = merged.index.get_indexer(merged["index"].fillna(-1).astype(int))
    return table("adjudications", merged)


def _ready_to_merge(study: Study, old: str, new: str) -> Study:
    """Put two codes in one variable and span of rounds, and restate decisions on either as decisions on both."""
    book = study.codebook.copy()
    both = book["code"].isin([old, new])
    if book.loc[both, ["first_round", "last_round"]].drop_duplicates().shape[0] > 1:
        raise CodecurveError(f'"{old}" and "{new}" were in force in different rounds. Give them the same ones first.')
    book.loc[both, ["variable", "kind"]] = book.loc[book["code"] == new, ["variable", "kind"]].to_numpy()[0]
    study = set_codebook(study, book)
    single = study.decisions[study.decisions["decides"].isin([old, new])]
    if single.empty:
        return study
    coded = coding(study, tuple(study.rounds))
    agreed = pd.DataFrame(coded.agreed[:, both.to_numpy()], coded.sentences).reindex(single["sentence"])
    applies = (agreed == 1).any(axis=1).to_numpy()
    past = study.adjudications.copy()
    past.loc[single.index, "codes"] = np.where(applies, join_codes([new]), "")
    study = replace(study, adjudications=past)
    # "No" to one code settles nothing while the other is still in dispute.
    for number in single.index[~applies & ~(agreed == 0).all(axis=1).to_numpy()]:
        study = retract(study, single.at[number, "sentence"], number)
    return study


def _new_name(what: str, old: str, new: str, names: list[str]) -> str:
    if old not in names:
        raise CodecurveError(f'The study has no {what} "{old}".')
    if not tidy(new):
        raise CodecurveError(f'Give the {what} "{old}" a new name that is not empty.')
    return next((name for name in names if name != old and fold(name) == fold(new)), tidy(new))


def _renamed_rows(rows: pd.DataFrame, column: str, old: str, new: str) -> pd.DataFrame:
    if old != new and (rows[column] == new).any():
        return rows[rows[column] != old].reset_index(drop=True)
    return rows.assign(**{column: rows[column].replace(old, new)})


def _remember(study: Study, field: str, old: str, new: str) -> Study:
    """Note a renaming in the saved mapping, so that later files that use the old name still land in the right place."""
    mapping = json.loads(study.settings.mapping or "{}")
    mapping[field] = with_renaming(mapping.get(field, {}), old, new)
    return study.with_settings(mapping=json.dumps(mapping, ensure_ascii=False))
