"""A study in format 1, as a record. That format kept a snapshot of tables, and one from before the last import."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each
from codecurve.study import writing
from codecurve.study.origins import declare, marked_random
from codecurve.study.record import DECISION, EDIT, IMPORT, START, Record
from codecurve.study.terms import WORDING, join_codes, split_codes, table
from codecurve.study.view import Study

Query = Callable[[str], pa.Table]
_UNDO = "before_import"
_READING = ["sentence", "variable", "round", "coder"]


@dataclass(frozen=True)
class _Snapshot:
    settings: dict[str, object]
    sentences: pd.DataFrame
    attributes: dict[str, pd.Series]
    codebook: pd.DataFrame
    coders: pd.DataFrame
    readings: pd.DataFrame
    # In the order made. A row that `retracts` another, by its position, takes it back and decides nothing.
    adjudications: pd.DataFrame


def converted(query: Query) -> Record:
    """Everything that the study holds now is written as it is. The older snapshot only divides it into changes."""
    now = _snapshot(query, "main")
    decisions = _decisions(now)
    if not len(query(f"FROM duckdb_schemas() WHERE database_name = 'study' AND schema_name = '{_UNDO}'")):
        study = _with_state(Study(""), now)
        study = _with_decisions(study, decisions, START, "The study as it was before it kept a history")
        # The demos were drawn from all that they hold, unless something was imported into them.
        if study.settings.simulated:
            study = declare(study, marked_random(study))
        return study.record

    before = _snapshot(query, _UNDO)
    first = len(before.adjudications)
    end = query(f"FROM {_UNDO}.imported")[0][0].as_py()
    earlier = decisions.loc[: first - 1]
    imported = decisions.loc[first : end - 1]
    replaced = earlier["retracted_by"].between(first, end - 1)
    study = _with_state(Study(""), _in_todays_names(before, now))
    known = earlier["variable"].isin(study.codebook["variable"]) | (not study.codes)
    known &= each(earlier["codes"] + ";" + each(earlier["decides"], _as_cell), _among(study.codes), "bool")
    known &= earlier["sentence"] < len(study.ids)
    earlier = earlier.assign(taken_back=earlier["taken_back"].mask(replaced, ""))
    study = _with_decisions(study, earlier[known], START, "The study as it was before its last import")

    grew = len(now.sentences) > len(study.ids) or len(now.readings) > len(before.readings) or end > first
    # If the import brought coding or texts, what else differs was probably edited since, and must outlast an undo.
    study = _with_state(study, _without_edits(now, study, before) if grew else now)
    gone = earlier.index[known & replaced]
    study = writing.with_reopenings(study, gone.tolist(), [study.codes] * len(gone))
    study = _with_decisions(study, imported.assign(made_here=False), IMPORT, "The last import before it kept a history")
    study = _with_state(study, now).closed(EDIT, "Definitions and settings, as they stood after that import")
    rest = pd.concat([decisions.loc[earlier.index[~known]], decisions.loc[end:]])
    return _with_decisions(study, rest, DECISION, "Agreed labels").record


def _snapshot(query: Query, schema: str) -> _Snapshot:
    def rows(name: str) -> pd.DataFrame:
        found = query(f"FROM {schema}.{name}").to_pandas()
        return found if found["number"].is_monotonic_increasing else found.sort_values("number", ignore_index=True)

    settings = json.loads(query(f"SELECT json FROM {schema}.settings")[0][0].as_py())
    attributes = rows("attributes").groupby("name", sort=False)["value"]
    return _Snapshot(
        {name: tuple(value) if isinstance(value, list) else value for name, value in settings.items()},
        table("sentences", rows("sentences")),
        {str(name): values.reset_index(drop=True) for name, values in attributes},
        table("codebook", rows("codebook")),
        table("coders", rows("coders")),
        table("readings", rows("readings")),
        rows("adjudications"),
    )


def _decisions(now: _Snapshot) -> pd.DataFrame:
    """Indexed by position. `taken_back` is when, and is empty for those that stand."""
    rows = now.adjudications
    codes = set(now.codebook["code"])
    retractions = rows[rows["retracts"] >= 0].reset_index().drop_duplicates("retracts").set_index("retracts")
    rows = rows[(rows["retracts"] < 0) & rows["decides"].isin(["", *codes])]
    return rows.assign(
        # One that was taken back may name a code that has since been removed.
        codes=each(rows["codes"], lambda cell: join_codes(code for code in split_codes(cell) if code in codes)),
        made_here=rows["time"] != "",
        taken_back=retractions["time"].replace("", "unknown").reindex(rows.index, fill_value=""),
        retracted_by=retractions["index"].reindex(rows.index, fill_value=-1),
    )


def _with_state(study: Study, state: _Snapshot) -> Study:
    """Add what differs in a later state, but for its decisions."""
    known = len(study.ids)
    sentences = state.sentences
    filled = np.flatnonzero(sentences["text"][:known] != study.sentences["text"])
    study = writing.with_mentions(study.with_settings(**state.settings), filled, sentences["text"].take(filled))
    study, _ = writing.with_sentences(study, sentences[known:])
    for random in True, False:
        marked = (sentences["random"] == random) & (study.sentences["random"] != random)
        study = writing.with_random_marks(study, np.flatnonzero(marked), random)
    for name, values in state.attributes.items():
        differs = np.flatnonzero(values != study.attributes.get(name, ""))
        if len(differs) or name not in study.attributes:
            study = writing.with_attribute(study, name, differs, values.take(differs))
    study = writing.with_coders(writing.with_codebook(study, state.codebook), state.coders)
    same = [*_READING, "codes", "note", "unread"]
    held = study.readings.assign(codes=each(study.readings["codes"], _sorted))[same]
    compared = state.readings.assign(codes=each(state.readings["codes"], _sorted)).merge(
        held, "left", same, indicator=True
    )
    return writing.with_readings(study, state.readings[(compared["_merge"] == "left_only").to_numpy()])


def _in_todays_names(before: _Snapshot, now: _Snapshot) -> _Snapshot:
    """The older snapshot after any renaming since, with the readings that today's study still has a place for."""
    mapping = json.loads(str(now.settings["mapping"]) or "{}")
    codes = _names_now(before.codebook["code"], set(now.codebook["code"]), mapping.get("rename_codes", {}))
    coders = _names_now(before.coders["coder"], set(now.coders["coder"]), mapping.get("rename_coders", {}))
    book = before.codebook.assign(code=before.codebook["code"].map(codes)).drop_duplicates("code")
    # Codes keep today's variables, and the readings of a variable that has been regrouped are taken from today's.
    today = now.codebook.set_index("code")
    book = book[book["code"].isin(today.index)]
    moved = book["variable"][book["variable"] != book["code"].map(today["variable"])]
    moved = {*moved, *book["code"].map(today["variable"])[moved.index]}
    book = book.assign(variable=book["code"].map(today["variable"]), kind=book["code"].map(today["kind"]))

    readings = before.readings.assign(coder=before.readings["coder"].map(coders).astype("str"))
    readings["codes"] = each(
        readings["codes"], lambda cell: _sorted(join_codes({codes[code] or code for code in split_codes(cell)}))
    )
    read = now.readings.merge(readings[["sentence", "round", "coder"]].drop_duplicates())
    readings = pd.concat([readings[~readings["variable"].isin(moved)], read[read["variable"].isin(moved)]])
    readings = readings.merge(now.readings[_READING]).drop_duplicates(_READING)
    home = dict(zip(book["code"], book["variable"], strict=True))
    fits = [
        all(home.get(code) == variable for code in split_codes(cell))
        for variable, cell in zip(readings["variable"].tolist(), readings["codes"].tolist(), strict=True)
    ]
    people = before.coders.assign(coder=before.coders["coder"].map(coders)).drop_duplicates("coder")
    people = people[people["coder"].isin(now.coders["coder"])]
    kept = readings[np.array(fits, bool)].reset_index(drop=True)
    return _Snapshot(before.settings, before.sentences, before.attributes, book, people, kept, before.adjudications)


def _names_now(held: pd.Series, today: set[str], renames: dict[str, str]) -> dict[str, str | None]:
    return {name: name if name in today else renames.get(name) for name in held}


def _without_edits(now: _Snapshot, study: Study, before: _Snapshot) -> _Snapshot:
    """Today's state, with the wording and settings of the study before the import."""
    held = study.codebook.set_index("code")
    wording = {name: now.codebook["code"].map(held[name]).fillna("") for name in (*WORDING, "difficulty")}
    settings = before.settings | {name: now.settings[name] for name in ("language", "mapping")}
    left_out = now.coders["coder"].isin(study.coders["coder"][study.coders["left_out"]])
    book = now.codebook.assign(**wording)
    coders = now.coders.assign(left_out=left_out)
    return _Snapshot(settings, now.sentences, now.attributes, book, coders, now.readings, now.adjudications)


def _with_decisions(study: Study, rows: pd.DataFrame, kind: str, what: str) -> Study:
    """End the change under way with the imported ones that stand. Each made in the app is a change itself."""
    stands = rows["taken_back"] == ""
    for which, words in (stands, (kind, what)), (~stands, (DECISION, "Agreed labels that were replaced or reopened")):
        part = rows[which & ~rows["made_here"]]
        study = writing.with_decisions(study, part, decision=part.index.to_numpy()).closed(*words)
    if (~stands & ~rows["made_here"]).any():
        study = study.holding(study.record.logging([study.record.next_change - 1], False))
    own = rows[rows["made_here"]]
    if own.empty:
        return study
    changes: Array = study.record.next_change + np.arange(len(own))
    record = writing.with_decisions(
        study, own.assign(since=changes), decision=own.index.to_numpy(), change=changes
    ).record
    where = study.sentences.take(own["sentence"])
    what_each = [
        f'Decided that "{decides or cell}" {"applies" if cell else "does not apply"} to sentence {name}'
        + (f" of {document}" if document else "")
        for decides, cell, document, name in zip(
            own["decides"], own["codes"], where["document"], where["name"], strict=True
        )
    ]
    record = record.logging(changes, True, DECISION, what_each, own["time"])
    gone = (own["taken_back"] != "").to_numpy()
    if gone.any():
        order = np.argsort(own["retracted_by"].to_numpy()[gone])
        record = record.logging(changes[gone][order], False, time=own["taken_back"][gone].take(order))
    return study.holding(record)


def _as_cell(code: str) -> str:
    return join_codes([code] if code else [])


def _among(codes: list[str]) -> Callable[[str], bool]:
    return lambda cell: set(split_codes(cell)) <= set(codes)


def _sorted(cell: str) -> str:
    return join_codes(sorted(split_codes(cell)))
