"""The verbs that add to a study. Each takes tables of names, and adds only its own rows to the change under way."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array, first_seen
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.study import answers, catalogue
from codecurve.study.catalogue import Catalogue
from codecurve.study.record import NONE, Record, derived
from codecurve.study.terms import ANY, COLUMNS, DATE, NUMBER, TEXT, WORDING, Settings, split_codes, table
from codecurve.study.view import Study

Columns = dict[str, list[Any]]
_FORMS = {NUMBER: r"[-+]?\d+(\.\d+)?", DATE: r"\d{4}-\d\d(-\d\d)?([T ].+)?"}


def assembled(name: str, settings: Settings | None = None, **tables: pd.DataFrame | None) -> Study:
    """A new study from whole tables, named as Study's are."""
    study = Study(name).with_settings(**vars(settings or Settings()))
    sentences = table("sentences", tables.get("sentences"))
    study, numbers = with_sentences(study, sentences)
    study = with_random_marks(study, numbers[sentences["random"]], True)
    for attribute, values in pd.DataFrame(tables.get("attributes")).items():
        study = with_attribute(study, str(attribute), numbers, values)
    study = with_coders(with_codebook(study, table("codebook", tables.get("codebook"))), tables.get("coders"))
    return with_decisions(with_readings(study, tables.get("readings")), tables.get("decisions"))


def with_sentences(study: Study, rows: pd.DataFrame) -> tuple[Study, Array]:
    """Add sentences that the study lacks, and give their ids. Those of an import that was taken back return."""
    record = study.record
    returning = _returning(study, rows)
    textless = pd.Series(record["sentences"]["text"].take(returning), dtype="str") == ""
    given = rows["text"].iloc[: len(returning)].reset_index(drop=True)
    record = record.adding("mentions", sentence=returning, text=given.where(textless))
    new = rows.iloc[len(returning) :]
    ids = len(record["sentences"]) + np.arange(len(new))
    record = record.adding("sentences", sentence=ids, document=new["document"], name=new["name"], text=new["text"])
    return study.holding(record), np.concatenate([returning, ids])


def _returning(study: Study, rows: pd.DataFrame) -> Array:
    """The ids that the first rows had before. Only an unbroken run returns, so the rows keep their order."""
    held = study.record["sentences"]
    if len(held) == len(study.ids) or rows.empty:
        return np.zeros(0, int)
    gone = held.filter(study.numbers(held["sentence"].to_numpy()) == NONE).to_pandas()
    found = rows[["document", "name", "text"]].merge(
        gone.drop_duplicates(["document", "name"], keep="last"), "left", ["document", "name"], suffixes=("", "_held")
    )
    same = ((found["text"] == found["text_held"]) | (found["text_held"] == "")) & ~(found["sentence"].diff() <= 0)
    return found["sentence"][same.cummin()].to_numpy(int)


def with_mentions(study: Study, sentences: Array, texts: pd.Series | None = None) -> Study:
    """Say that this change holds these sentences too, and give the texts that they lacked."""
    record = study.record
    ids = study.ids[sentences]
    own = [
        record[name].filter(record.column(name, "change") == record.next_change) for name in ("sentences", "mentions")
    ]
    fresh = ~np.isin(ids, np.concatenate([rows["sentence"].to_numpy() for rows in own]))
    return study.holding(record.adding("mentions", sentence=ids[fresh], text=None if texts is None else texts[fresh]))


def with_random_marks(study: Study, sentences: Array, random: bool) -> Study:
    return study.holding(study.record.adding("random_marks", sentence=study.ids[sentences], random=random))


def with_attribute(study: Study, name: str, sentences: Array, values: pd.Series) -> Study:
    record = study.record
    values = values.astype("str")
    ids = {attribute["name"]: id for id, attribute in record.current("attributes").items()}
    id = ids.get(name, len(ids))
    held = study.attribute_types.get(name)
    distinct = pd.Series(values[values != ""].unique(), dtype="str")
    fitting = [kind for kind, form in _FORMS.items() if held in (None, kind) and distinct.str.fullmatch(form).all()]
    record = record.setting("attributes", [{"attribute": id, "name": name, "type": next(iter(fitting), TEXT)}])
    return study.holding(record.adding("attribute_values", attribute=id, sentence=study.ids[sentences], value=values))


def with_coders(study: Study, rows: pd.DataFrame | None) -> Study:
    """Add these coders, or give them this kind and this standing."""
    known = catalogue.coders(study.record)
    versions = []
    rows = table("coders", rows).rename(columns={"coder": "name"})
    for id, row in zip(_ids(known, rows["name"].tolist()), rows.to_dict("records"), strict=True):
        versions += _version("coder", id, row | {"merged_into": NONE}, known.things[id] if id in known.ids else {})
    return study.holding(study.record.setting("coders", versions))


def with_codebook(study: Study, book: pd.DataFrame, unread: Collection[str] = ()) -> Study:
    """Make this the codebook. A new code counts as no in its variable's earlier readings, unless it is `unread`."""
    known = catalogue.codes(study.record)
    rows = book.to_dict("records")
    ids = _ids(known, book["code"].tolist())
    id_of = dict(zip(book["code"], ids, strict=True))
    present = set(known.ids)

    record = _with_variables(study.record, rows, id_of)
    variable_of = {variable["name"]: id for id, variable in catalogue.variables(record).items()}

    staying = [id for id in known.ids if id in id_of.values()]
    last = max((code["position"] for code in known.things.values()), default=NONE)
    codes = [{"code": id, "removed": True} for id in known.ids if id not in staying]
    wording = []
    worded = study.codebook.set_index("code")[WORDING].to_dict("index")
    for place, (id, row) in enumerate(zip(ids, rows, strict=True)):
        values = {name: row[name] for name in ("difficulty", "first_round", "last_round")}
        values |= {"name": row["code"], "variable": variable_of[row["variable"]], "merged_into": NONE}
        if id not in present:
            values["removed"] = False
        if id not in present or ids[: len(staying)] != staying:
            values["position"] = last + 1 + place
        codes += _version("code", id, values, known.things[id] if id in present else {})
        blank = {} if id in known.things else dict.fromkeys(WORDING, "")
        wording += _version("code", id, {name: row[name] for name in WORDING}, worded.get(row["code"], blank))
    record = record.setting("codes", codes).setting("definitions", wording)
    looked_for = [id for code, id in id_of.items() if id not in present and code not in unread]
    return study.holding(_with_looked_for(record, looked_for))


def _with_variables(record: Record, rows: list[dict[Any, Any]], id_of: dict[str, int]) -> Record:
    """Give each variable of a codebook's rows its kind, and the code that it applies within."""
    in_use = set(catalogue.codes(record).values("variable"))
    for name, row in {row["variable"]: row for row in rows}.items():
        record, id = _variable(record, name)
        held = catalogue.variables(record)[id] if id in in_use else {}
        values = {"kind": row["kind"], "within": id_of.get(row["within"], NONE)}
        record = record.setting("variables", _version("variable", id, values, held))
    return record


def _with_looked_for(record: Record, new: list[int]) -> Record:
    if not new:
        return record
    things = catalogue.codes(record).things
    questions, codes = [], []
    for question in record["questions"].to_pylist():
        judged = answers.judged_codes(record, question["question"], 0)
        homes = {things[code]["variable"] for code in judged} or {question["variable"]}
        if question["whole"]:
            added = [id for id in new if things[id]["variable"] in homes and id not in judged]
            questions += [question["question"]] * len(added)
            codes += added
    return record.adding("looked_for", question=questions, code=codes)


def with_readings(study: Study, rows: pd.DataFrame | None, is_final: bool = False) -> Study:
    """Add readings. One of the same sentence, variable, coder and round as an earlier one takes its place.

    One that `is_final` judges only today's codes: a code that is added later is unread in it, and never a no.
    """
    if rows is None or rows.empty:
        return study
    given = _as_arrow("readings", rows)
    which, names = _distinct(given, "coder")
    record, columns = _as_stored(study, given.append_column("decides", pa.repeat(_arrow(""), len(given))), is_final)
    coders = np.array(_known(catalogue.coders(record), [name for (name,) in names], "coder"), np.int32)
    return study.holding(record.adding("readings", coder=coders[which], **columns))


def with_decisions(study: Study, rows: pd.DataFrame | Columns | None, **stored: Array) -> Study:
    """Add decisions. A migration gives their `decision` ids and their `change` itself."""
    if rows is None or not len(rows):
        return study
    given = _as_arrow("decisions", rows)
    record, columns = _as_stored(study, given)
    columns |= {"decision": record.next_id("decisions") + np.arange(len(given)), "time": given["time"]}
    return study.holding(record.adding("decisions", **columns | stored))


def with_decisions_again(study: Study, ids: Array) -> Study:
    """Say that this change holds these decisions too, so that they outlast the one that brought them."""
    stored = study.record["decisions"]
    record = study.record
    known, first = np.unique(stored["decision"].to_numpy(), return_index=True)
    rows = stored.take(first[known.searchsorted(np.unique(ids))]).drop_columns("change")
    return study.holding(record.adding("decisions", **{name: rows[name] for name in rows.column_names}))


def with_reopenings(study: Study, decisions: Sequence[int], codes: Sequence[Sequence[str]]) -> Study:
    """Have each of these decisions say nothing about its own list of codes."""
    known = catalogue.codes(study.record)
    parts = {name: np.flatnonzero(known.position == place).tolist() for place, name in enumerate(known.names)}
    pairs = {
        (decision, id) for decision, own in zip(decisions, codes, strict=True) for code in own for id in parts[code]
    }
    decision, code = np.array(sorted(pairs), int).reshape(-1, 2).T
    return study.holding(study.record.adding("reopenings", decision=decision, code=code))


def _as_arrow(name: str, rows: pd.DataFrame | Columns) -> pa.Table:
    """`terms.table` without pandas, which would take longer than all else that one decision needs."""
    length = len(rows["sentence"])
    return pa.table(
        {
            column: pa.array(rows[column]).cast(default.type) if column in rows else pa.repeat(default, length)
            for column, default in zip(COLUMNS[name], map(_arrow, COLUMNS[name].values()), strict=True)
        }
    )


def _arrow(value: str | int) -> pa.Scalar:
    return pa.scalar(value, pa.large_string() if isinstance(value, str) else pa.int64())


def _as_stored(study: Study, rows: pa.Table, is_final: bool = False) -> tuple[Record, dict[str, Any]]:
    """The columns that readings and decisions share, and the record with any question or answer that is new."""
    record = study.record
    codes = catalogue.codes(study.record)
    sentence = rows["sentence"].to_numpy()
    since = rows["since"].to_numpy()
    if not 0 <= sentence.min() <= sentence.max() < len(study.ids):
        raise CodecurveError("A sentence that was coded is not in this study.")
    asked, kinds = _distinct(rows, "variable", "decides", "unread")
    questions = []
    for variable, decides, unread in kinds:
        record, id = _variable(record, variable)
        skipped = _known(codes, split_codes(unread), "code")
        own = [code for code in codes.ids if codes.things[code]["variable"] == id and code not in skipped]
        own = _known(codes, [decides], "code") if decides else sorted(own)
        absorbed = np.setdiff1d(np.flatnonzero(np.isin(codes.position, codes.position[own])), own).tolist()
        questions.append((id, not (decides or is_final), tuple(own), tuple(absorbed)))
    record, question = _interned(record, "questions", questions)
    said, cells = _distinct(rows, "codes")
    applied = [(tuple(sorted(_known(codes, split_codes(cell), "code"))),) for (cell,) in cells]
    record, answer = _interned(record, "answers", applied)
    return record, {
        "sentence": study.ids[sentence],
        "question": question[asked],
        "answer": answer[said],
        "round": rows["round"],
        "note": rows["note"],
        "since": np.where(since == 0, np.int32(record.next_change), since.astype(np.int32)),
    }


def _distinct(rows: pa.Table, *columns: str) -> tuple[Array, list[list[str]]]:
    """Each row's position among the distinct values of these columns, and those values."""
    which = np.zeros(len(rows), np.int32)
    first = np.zeros(1, int)
    for column in columns:
        values = pc.unique(rows[column])
        if len(values) > 1:
            which, first = first_seen(which * np.int64(len(values)) + pc.index_in(rows[column], values).to_numpy())
    return which, [list(row.values()) for row in rows.select(columns).take(first).to_pylist()]


def _interned(record: Record, name: str, wanted: list[tuple[Any, ...]]) -> tuple[Record, Array]:
    """The ids of these questions or answers, each of which is stored once."""
    known = _question_ids(record) if name == "questions" else _answer_ids(record)
    unknown = dict.fromkeys(row for row in wanted if row not in known)
    new = {row: id for id, row in enumerate(unknown, len(known))}
    if new:
        columns = [list(new.values()), *map(list, zip(*new, strict=True))]
        record = record.adding(name, **dict(zip(record[name].column_names[1:], columns, strict=True)))
    return record, np.array([new[row] if row in new else known[row] for row in wanted], np.int32)


@derived("questions")
def _question_ids(record: Record) -> dict[tuple[Any, ...], int]:
    return _by_content(record["questions"])


@derived("answers")
def _answer_ids(record: Record) -> dict[tuple[Any, ...], int]:
    return _by_content(record["answers"])


def _by_content(rows: pa.Table) -> dict[tuple[Any, ...], int]:
    columns = [
        map(tuple, column.to_pylist()) if pa.types.is_list(column.type) else column.to_pylist()
        for column in rows.columns[2:]
    ]
    return {content: id for id, content in enumerate(zip(*columns, strict=True))}


def _variable(record: Record, name: str) -> tuple[Record, int]:
    ids = {variable["name"]: id for id, variable in catalogue.variables(record).items()}
    if name in ids:
        return record, ids[name]
    new = {"variable": len(ids), "name": name, "kind": ANY, "within": NONE, "unit": "sentence"}
    return record.setting("variables", [new]), len(ids)


def _known(known: Catalogue, names: list[str], what: str) -> list[int]:
    if unknown := [name for name in names if name not in known.id_of]:
        raise CodecurveError(f'The study has no {what} "{unknown[0]}".')
    return [known.id_of[name] for name in names]


def _ids(known: Catalogue, names: list[str]) -> list[int]:
    """An id for each name. One that a change since taken back had used returns, so that it can be put back.

    A language model's does not, since another coder would inherit its prompt.
    """
    gone = {
        fold(thing["name"]): id
        for id, thing in known.things.items()
        if known.position[id] == NONE and not thing.get("prompt")
    }
    fresh = itertools.count(len(known.things))

    def id_for(name: str) -> int:
        if name in known.id_of:
            return known.id_of[name]
        return gone.pop(fold(name)) if fold(name) in gone else next(fresh)

    return [id_for(name) for name in names]


def _version(key: str, id: int, values: dict[Any, Any], held: dict[Any, Any]) -> list[dict[str, Any]]:
    """A row with the values that differ from those held, if any do."""
    changed = {name: value for name, value in values.items() if name not in held or held[name] != value}
    return [{key: id, **changed}] if changed else []
