"""Changes to a study's names, codebook and settings. None invents or loses a label."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import MISSING
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each, fold, tidy
from codecurve.conventions.wording import count, listed, round_named
from codecurve.study import answers, catalogue, checks, writing
from codecurve.study.labels import hand_labels
from codecurve.study.record import EDIT
from codecurve.study.terms import (
    ADJUDICATED,
    ANY,
    DEFAULT_VARIABLE,
    HUMAN,
    MACHINE,
    WORDING,
    in_force,
    join_codes,
    natural_order,
    table,
)
from codecurve.study.view import Study

_SETTINGS = {
    "language": "language",
    "learner": "classifier",
    "reliability_threshold": "reliability threshold",
    "margin": "margin in points",
    "lone_sentence_cost": "cost of a lone sentence",
    "f1_bar": "least F1 fit to use",
}


def change_setting(study: Study, name: str, value: Any) -> Study:
    return study.with_settings(**{name: value}).closed(EDIT, f"Set the {_SETTINGS[name]} to {value}")


def mark_machines(study: Study, machines: Collection[str]) -> Study:
    """Make exactly these coders machines."""
    coders = study.coders.assign(kind=np.where(study.coders["coder"].isin(machines), MACHINE, HUMAN))
    marked = [f"{name} as a {kind}" for name, kind, _ in coders[coders["kind"] != study.coders["kind"]].to_numpy()]
    return writing.with_coders(study, coders).closed(EDIT, f"Marked {listed(marked)}")


def leave_out(study: Study, coders: Collection[str], rounds: Collection[str]) -> Study:
    """Leave exactly these coders and rounds out of every analysis that does not ask for them."""
    changed = writing.with_coders(study, study.coders.assign(left_out=study.coders["coder"].isin(coders)))
    changed = changed.with_settings(left_out_rounds=tuple(name for name in study.rounds if name in rounds))
    before = left_out(study)
    after = left_out(changed)
    out = [name for name in after if name not in before]
    back = [name for name in before if name not in after]
    return changed.closed(EDIT, f"Left out {listed(out)}" if out else f"Brought back {listed(back)}")


def left_out(study: Study) -> list[str]:
    rounds = [round_named(name) for name in study.settings.left_out_rounds if name in study.rounds]
    return [*study.coders["coder"][study.coders["left_out"]], *rounds]


def rename_coder(study: Study, old: str, new: str) -> Study:
    """Rename a coder. If another has the new name, the two become one."""
    coders = catalogue.coders(study.record)
    new = _new_name("coder", old, new, coders.names)
    if new == old:
        return study
    if fold(new) == ADJUDICATED:
        raise CodecurveError(f'"{ADJUDICATED}" stands for the agreed label, and cannot name a coder.')
    version: dict[str, str | int] = {"name": new}
    what = f'Renamed the coder "{old}" to "{new}"'
    if new in coders.names:
        if prompted := [name for name in (old, new) if coders.things[coders.id_of[name]]["prompt"]]:
            raise CodecurveError(f'"{prompted[0]}" is a language model with its own prompt, so it cannot be merged.')
        both = study.readings[study.readings["coder"].isin([old, new])]
        key = ["sentence", "variable", "round"]
        if clashes := int(both.drop_duplicates([*key, "codes"]).duplicated(key).sum()):
            raise CodecurveError(
                f'"{old}" and "{new}" differ in {count(clashes, "reading")} of the same sentence and round, '
                "so they cannot be one coder."
            )
        version = {"merged_into": coders.id_of[new]}
        what = f'Merged the coder "{old}" into "{new}"'
    renamed = study.holding(study.record.setting("coders", [{"coder": coders.id_of[old], **version}]))
    return _remember(renamed, "rename_coders", old, new).closed(EDIT, what)


def rename_code(study: Study, old: str, new: str) -> Study:
    """Rename a code. If another has the new name, the two become one, which applies wherever either did."""
    new = _new_name("code", old, new, study.codes)
    if new == old:
        return study
    if new in study.codes:
        return _merged(study, old, new).closed(EDIT, f'Merged the code "{old}" into "{new}"')
    return _renamed(study, old, new).closed(EDIT, f'Renamed the code "{old}" to "{new}"')


def with_renaming(renames: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """Add to a table of old and new names, so that each name still leads to its last in one step."""
    added = {**{name: new if now == old else now for name, now in renames.items()}, old: new}
    return {name: now for name, now in added.items() if name != now}


def revise_codebook(study: Study, edited: pd.DataFrame) -> Study:
    """Take an edited copy of the codebook. Its index tells a renamed code from a new one."""
    names = each(edited["code"].fillna(""), tidy).rename("new")
    renames = {old: new for old, new in study.codebook[["code"]].join(names, how="inner").to_numpy() if old != new}
    edited = _tidied(table("codebook", edited.fillna("")).replace({"within": renames}))
    for old, new in renames.items():
        if fold(new) != fold(old) and fold(new) in map(fold, study.codes):
            raise CodecurveError(f'"{old}" cannot become "{new}", which is taken. To make them one, merge them.')
        study = _renamed(study, old, new)
    revised = set_codebook(study, edited)
    edits = [f'renamed "{old}" to "{new}"' for old, new in renames.items()] + _edits(study.codebook, revised.codebook)
    return revised.closed(EDIT, f"Edited the codebook: {'; '.join(edits)}")


def set_codebook(study: Study, codebook: pd.DataFrame, unread: Collection[str] = ()) -> Study:
    """Make this the codebook, as part of the change under way. Readings follow a code to another variable."""
    book = _tidied(table("codebook", codebook.fillna("")))
    changed = writing.with_codebook(study, book, unread)
    kept = set(book["code"])
    if used := [code for code in changed.codes if code not in kept]:
        raise CodecurveError(
            f'The code "{used[0]}" is in use, so it cannot be removed. Rename it, merge it, or give it a last round.'
        )
    if changed is not study:
        checks.check_codebook(changed)
    return changed


def _tidied(book: pd.DataFrame) -> pd.DataFrame:
    for column in "code", "variable", "first_round", "last_round", "within":
        book[column] = each(book[column], tidy)
    book = book.replace({"variable": {"": DEFAULT_VARIABLE}, "kind": {"": ANY}})
    book["variable"] = book["variable"].groupby(each(book["variable"], fold)).transform("first")
    checks.check_entries(book)
    book = _with_stages(book) if (book["within"] != "").any() else book
    for column, differ in ("kind", "in kind"), ("within", "in the code that they apply within"):
        values = book.groupby("variable")[column].nunique()
        mixed = values.index[values > 1]
        if len(mixed):
            raise CodecurveError(f'The codes of the variable "{mixed[0]}" differ {differ}. Give them all the same.')
    return book


def _with_stages(book: pd.DataFrame) -> pd.DataFrame:
    """`within` belongs to a variable. It may be written on one of its rows, or on codes that have no variable yet."""
    spelling = {fold(code): code for code in book["code"]} | {"": ""}
    for code, within in zip(book["code"], book["within"], strict=True):
        if fold(within) not in spelling:
            raise CodecurveError(f'"{code}" is said to apply within "{within}", which is not a code. Name one that is.')
    within = each(book["within"], lambda name: spelling[fold(name)])
    parents_variable = within.map(dict(zip(book["code"], book["variable"], strict=True)))
    loose = (book["variable"] == parents_variable).groupby(book["variable"]).transform("any")
    loose |= (book["variable"] == DEFAULT_VARIABLE) & (within.groupby(book["variable"]).transform("nunique") > 1)
    variable = book["variable"].mask(loose & (within != ""), book["variable"] + " within " + within)
    return book.assign(variable=variable, within=within.mask(within == "", within.groupby(variable).transform("max")))


def _edits(before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    was = before.set_index("code")
    now = after.set_index("code")
    kept = now.index.intersection(was.index, sort=False)
    changed = {"added": now.index.difference(kept, sort=False), "removed": was.index.difference(kept, sort=False)}
    for column in now:
        words = {"within": "stage"}.get(column, column.replace("_", " "))
        changed[f"changed the {words} of"] = kept[now.loc[kept, column] != was.loc[kept, column]]
    edits = [f"{what} {listed(codes.tolist())}" for what, codes in changed.items() if len(codes)]
    return edits if was.index[was.index.isin(kept)].equals(kept) else [*edits, "changed the order"]


def _renamed(study: Study, old: str, new: str) -> Study:
    version = {"code": catalogue.codes(study.record).id_of[old], "name": new}
    return _remember(study.holding(study.record.setting("codes", [version])), "rename_codes", old, new)


def _merged(study: Study, old: str, new: str) -> Study:
    """The merged code is in force wherever either was, and its wording holds that of both."""
    ids = catalogue.codes(study.record).id_of
    both = study.codebook.set_index("code").loc[[new, old]]
    first = both["first_round"].tolist()
    last = both["last_round"].tolist()
    span = {
        "first_round": min(first, key=natural_order),
        "last_round": "" if "" in last else max(last, key=natural_order),
    }
    for name in study.rounds:
        if in_force(pd.DataFrame([span]), name)[0] and not in_force(both, name).any():
            raise CodecurveError(
                f'Neither "{old}" nor "{new}" was looked for in {round_named(name)}, so they cannot be one.'
            )
    wording = {}
    for name in WORDING:
        absorbed = f"{old}: {both.at[old, name]}" if both.at[old, name] else ""
        wording[name] = "\n".join(filter(None, [both.at[new, name], absorbed]))
    record = study.record.setting("codes", [{"code": ids[old], "merged_into": ids[new]}, {"code": ids[new], **span}])
    merged = study.holding(record.setting("definitions", [{"code": ids[new], **wording}]))
    checks.check_codebook(merged)
    return _remember(_with_decisions_on_both(study, merged, old, new), "rename_codes", old, new)


def _with_decisions_on_both(study: Study, merged: Study, old: str, new: str) -> Study:
    """A no to one of two merged codes is not a no to both, and settles nothing while the other is in dispute."""
    scope = tuple(study.rounds), (*study.coders_of_kind(HUMAN), ADJUDICATED)
    was = hand_labels(study, *scope)
    now = hand_labels(merged, *scope)
    parts = [study.codes.index(old), study.codes.index(new)]
    column = merged.codes.index(new)
    alone = np.where(was.readers[:, parts] == 1, was.yes[:, parts], MISSING)
    agreed = np.where(was.agreed[:, parts] == MISSING, alone, was.agreed[:, parts])
    wanted = np.where((agreed != 1).all(1) & was.open[:, parts].any(1), MISSING, agreed.max(1))
    rows = np.flatnonzero((now.adjudicated[:, column] != MISSING) & (now.adjudicated[:, column] != wanted))

    held = answers.decisions(merged.record, merged.ids[now.sentences[rows]])
    ids = held.stored["decision"].to_numpy()[held.labels[:, column] != MISSING]
    rows = rows[wanted[rows] != MISSING]
    restated = {
        "sentence": now.sentences[rows],
        "variable": merged.codebook["variable"][column],
        "round": [now.rounds[i] for i in now.round[rows]],
        "decides": new,
        "codes": np.where(wanted[rows] == 1, join_codes([new]), ""),
    }
    reopened = writing.with_reopenings(merged, ids.tolist(), [[new]] * len(ids))
    return writing.with_decisions(reopened, pd.DataFrame(restated))


def _new_name(what: str, old: str, new: str, names: list[str]) -> str:
    if old not in names:
        raise CodecurveError(f'The study has no {what} "{old}".')
    if not tidy(new):
        raise CodecurveError(f'Give the {what} "{old}" a new name that is not empty.')
    return next((name for name in names if name != old and fold(name) == fold(new)), tidy(new))


def _remember(study: Study, field: str, old: str, new: str) -> Study:
    """Note a renaming in the saved mapping, so that later files that use the old name still land in the right place."""
    mapping = json.loads(study.settings.mapping or "{}")
    mapping[field] = with_renaming(mapping.get(field, {}), old, new)
    return study.with_settings(mapping=json.dumps(mapping, ensure_ascii=False))
