"""What the standing readings and decisions of a record say about each of today's codes.

A row keeps the question that was asked. Moving, merging and renaming codes or coders is worked out here, on reading,
so no edit rewrites a row and any of them can be taken back.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import MISSING, Array
from codecurve.study import catalogue, corpus
from codecurve.study.record import NONE, Record, derived
from codecurve.study.terms import cells_of, natural_order, table

_MEANING = (*corpus.SENTENCE_TABLES, *catalogue.CODE_TABLES, "looked_for")
READING_TABLES = (*_MEANING, "coders", "readings")
DECISION_TABLES = (*_MEANING, "decisions", "reopenings")


@dataclass(frozen=True, eq=False)
class Answers:
    """A row per sentence, coder and round, sorted so; or a row per decision, oldest first."""

    sentence: Array  # its number
    coder: Array  # a position among the study's coders; NONE for a decision
    round: Array  # a position in `rounds`
    rounds: list[str]
    labels: Array  # [row, code]
    stored: pa.Table  # the record's rows behind these, oldest first
    row: Array  # for each of those, its row here
    variables: Array  # [question, variable]: which of today's variables each question has become

    def latest(self, column: str) -> pa.ChunkedArray:
        """For each row, the value in the last of its stored rows."""
        last = np.zeros(len(self.sentence), int)
        last[self.row] = np.arange(len(self.row))
        return self.stored[column].take(last)

    @cached_property
    def since(self) -> Array:
        return self.latest("since").to_numpy()

    @cached_property
    def first_since(self) -> Array:
        """For each row, the change that first said any of it. A later one may have added to it."""
        first = self.since.copy()
        np.minimum.at(first, self.row, self.stored["since"].to_numpy())
        return first


@derived("readings", "decisions")
def rounds(record: Record) -> list[str]:
    names = {
        name for rows in ("readings", "decisions") for name in pc.unique(record.standing(rows)["round"]).to_pylist()
    }
    return sorted(names, key=natural_order)


def readings(record: Record, coders: Array | None = None, sentences: Array | None = None) -> Answers:
    """Of all coders or those at these positions, on all sentences or those with these ids."""
    stored = record.standing("readings", sentences)
    position = catalogue.coders(record).position
    if coders is not None:
        wanted = np.isin(position, coders)[stored["coder"].to_numpy()]
        stored = stored if wanted.all() else stored.filter(wanted)
    since = stored["since"].to_numpy()
    if (np.diff(since) < 0).any():
        order = np.argsort(since, kind="stable")
        stored = stored.take(order)
        since = since[order]
    sentence = corpus.numbers(record)[stored["sentence"].to_numpy()]
    coder = position[stored["coder"].to_numpy()]
    round, names = _rounds_of(stored)
    key = (sentence * len(position) + coder) * len(names) + round
    _, first, row = np.unique(key, return_index=True, return_inverse=True)
    labels = _merged(record, _labels(record, stored, row, len(first), since))
    return Answers(sentence[first], coder[first], round[first], names, labels, stored, row, _variables(record))


def decisions(record: Record, sentences: Array | None = None) -> Answers:
    stored = record.standing("decisions", sentences)
    ids = stored["decision"].to_numpy()
    if (np.diff(ids) <= 0).any():  # some were said again, or made out of turn
        ids, first = np.unique(ids, return_index=True)
        stored = stored.take(first)
    row = np.arange(len(stored))
    round, names = _rounds_of(stored)
    # Decisions differ in what they judge only if a code was added between them.
    additions = np.unique([0, *record.standing("looked_for")["change"].to_pylist()])
    era = additions[additions.searchsorted(stored["since"].to_numpy(), "right") - 1]
    labels = _labels(record, stored, row, len(row), era)
    reopenings = record.standing("reopenings")
    decision = reopenings["decision"].to_numpy()
    code = reopenings["code"].to_numpy()
    held = np.isin(decision, ids)
    labels[ids.searchsorted(decision[held]), code[held]] = MISSING
    sentence = corpus.numbers(record)[stored["sentence"].to_numpy()]
    nobody = np.full(len(row), NONE)
    return Answers(sentence, nobody, round, names, _merged(record, labels), stored, row, _variables(record))


@derived(*READING_TABLES)
def all_readings(record: Record) -> pd.DataFrame:
    return reading_table(record, readings(record))


@derived(*DECISION_TABLES)
def all_decisions(record: Record) -> pd.DataFrame:
    return decision_table(record, decisions(record))


def reading_table(record: Record, found: Answers) -> pd.DataFrame:
    if not len(found.stored):
        return table("readings")
    stored, columns = _by_variable(record, found)
    coders = pd.array(catalogue.coders(record).names, "str")
    return table("readings", columns | {"coder": coders.take(found.coder[found.row[stored]])})


def decision_table(record: Record, found: Answers) -> pd.DataFrame:
    """Indexed by the decisions' ids. One that was made on a variable since divided has a row for each part."""
    if not len(found.stored):
        return table("decisions").set_axis(found.stored["decision"].to_numpy())
    stored, columns = _by_variable(record, found)
    rows = found.stored.select(["decision", "question", "time"]).take(stored)
    codes = catalogue.codes(record)
    names = [*codes.names, ""]
    asked = record["questions"].select(["whole", "codes"]).to_pylist()
    named = ["" if question["whole"] else names[codes.position[question["codes"][0]]] for question in asked]
    decides = pd.Series(pd.array(named, "str").take(rows["question"].to_numpy()))
    columns |= {"decides": decides, "unread": columns["unread"].where(decides == "", "")}
    whole = table("decisions", columns | {"time": pd.Series(rows["time"], dtype="str")})
    reopened = np.isin(rows["decision"].to_numpy(), record.standing("reopenings")["decision"].to_numpy())
    return whole.set_axis(rows["decision"].to_numpy())[columns["judges"] | ~reopened]


def _rounds_of(stored: pa.Table) -> tuple[Array, list[str]]:
    names = sorted(pc.unique(stored["round"]).to_pylist(), key=natural_order)
    return pc.index_in(stored["round"], pa.array(names, pa.large_string())).to_numpy(), names


def judged_codes(record: Record, question: int, since: int) -> list[int]:
    """The ids of the codes that an answer to a question judges, if it dates from this change."""
    asked = _questions(record)[question]
    things = catalogue.codes(record).things
    absorbed = [code for code in asked["absorbed"] if things[code]["merged_into"] != NONE]
    return [*asked["codes"], *absorbed, *(code for code, change in asked["added"] if since < change)]


@derived("questions", "looked_for")
def _questions(record: Record) -> list[dict[str, Any]]:
    questions = [question | {"added": []} for question in record["questions"].to_pylist()]
    for row in record.standing("looked_for").to_pylist():
        questions[row["question"]]["added"].append((row["code"], row["change"]))
    return questions


def _labels(record: Record, stored: pa.Table, row: Array, rows: int, since: Array) -> Array:
    """[row, code's id]. Where stored rows share a row here, the later overrules the earlier, code by code."""
    ids = len(catalogue.codes(record).things)
    questions = len(record["questions"])
    answer, distinct = pd.factorize(stored["answer"].to_numpy())
    lists = record["answers"]["codes"].take(distinct)
    applied = np.zeros((len(distinct), ids), np.int8)
    applied[pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists).to_numpy()] = 1

    labels = np.full((rows, ids), MISSING, np.int8)
    if not len(stored):
        return labels
    asked = since.astype(np.int64) * questions + stored["question"].to_numpy()
    order = np.argsort(asked, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(asked[order])) + 1):
        when, question = divmod(int(asked[alike[0]]), questions)
        judged = np.unique(judged_codes(record, question, when)).astype(int)
        if len(judged) == ids:
            labels[row[alike]] = applied[answer[alike]]
        else:
            labels[np.ix_(row[alike], judged)] = applied[np.ix_(answer[alike], judged)]
    return labels


def _merged(record: Record, by_id: Array) -> Array:
    """[row, code]: a merged code applies wherever one of its parts did."""
    codes = catalogue.codes(record)
    labels = by_id if codes.ids == list(range(by_id.shape[1])) else by_id[:, codes.ids]
    for id, code in codes.things.items():
        column = codes.position[id]
        if code["merged_into"] != NONE and column != NONE:
            labels[:, column] = np.maximum(labels[:, column], by_id[:, id])
    return labels


@derived(*catalogue.CODE_TABLES, "questions", "looked_for")
def _variables(record: Record) -> Array:
    codes = catalogue.codes(record)
    home = np.array(codes.values("variable"), int)
    found = np.zeros((len(record["questions"]), len(record["variables"])), bool)
    for question, variable in enumerate(record.column("questions", "variable")):
        judged = judged_codes(record, question, 0)
        columns = codes.position[judged]
        found[question, home[columns[columns != NONE]] if judged else variable] = True
    return found


def _by_variable(record: Record, found: Answers) -> tuple[Array, dict[str, pd.Series]]:
    """For each row and variable that it answers: its last stored row, and the columns that both tables have."""
    codes = catalogue.codes(record)
    variables = catalogue.variables(record)
    stored, variable = np.nonzero(found.variables[found.stored["question"].to_numpy()])
    last = ~pd.Index(found.row[stored] * len(variables) + variable).duplicated("last")
    stored = stored[last]
    variable = variable[last]
    row = found.row[stored]
    home = np.array(codes.values("variable"), int)

    applied = [cells_of(np.zeros((0, 0)), [])]
    unread = [cells_of(np.zeros((0, 0)), [])]
    judges = [np.zeros(0, bool)]
    for id in np.unique(variable):
        own = np.flatnonzero(home == id)
        labels = found.labels[np.ix_(row[variable == id], own)]
        names = [codes.names[i] for i in own]
        applied.append(cells_of(labels == 1, names))
        unread.append(cells_of(labels == MISSING, names))
        judges.append((labels != MISSING).any(1))
    back = np.argsort(np.argsort(variable, kind="stable"))
    rows = found.stored.select(["round", "note", "since"]).take(stored)
    return stored, {
        "sentence": pd.Series(found.sentence[row]),
        "variable": pd.Series(pd.array([variables[id]["name"] for id in range(len(variables))], "str").take(variable)),
        "codes": pd.Series(pd.concat(applied).array.take(back)),
        "unread": pd.Series(pd.concat(unread).array.take(back)),
        "judges": np.concatenate(judges)[back],
        "round": pd.Series(rows["round"], dtype="str"),
        "note": pd.Series(rows["note"], dtype="str"),
        "since": pd.Series(rows["since"].to_numpy()),
    }
