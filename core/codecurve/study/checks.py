"""What must hold of a study after every write, whoever makes it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.study import answers, catalogue, stages
from codecurve.study.record import NONE, TABLES, Record, RowsByTable
from codecurve.study.terms import ADJUDICATED, ANY, HUMAN, MACHINE, ONE, ORDERED, join_codes, natural_order
from codecurve.study.view import Study

MOST_STAGES = 8
# The table that each column of ids refers to.
_REFERS_TO = {
    **dict.fromkeys(["sentence", "first", "last"], "sentences"),
    **dict.fromkeys(["code", "within"], "codes"),
    **{name: f"{name}s" for name in ("attribute", "variable", "coder", "question", "answer", "decision")},
    "batch": "batches",
}


def check(earlier: Record, study: Study) -> None:
    """Raise unless what was added to `earlier` leaves a sound study. It costs what the addition does."""
    added = study.record.since(earlier)
    if study.record.under_way:
        raise CodecurveError("A change cannot be saved before it is finished.")
    _check_rows(study.record, added)
    reverses = "log" in added and added["log"]["kind"].null_count > 0
    if reverses and len(study.ids) > len(Study("", earlier).ids):
        _check_sentences(study)
    if reverses or "coders" in added:
        _check_coders(study)
    if reverses or added.keys() & set(catalogue.CODE_TABLES):
        check_codebook(study)
    elif coded := [added[name]["sentence"].to_numpy() for name in ("readings", "decisions") if name in added]:
        _check_categories(study, np.concatenate(coded))


def check_codebook(study: Study) -> None:
    check_entries(study.codebook)
    for code in stages.children(study.parents):
        line = stages.lineage(study.parents, code)
        if len(set(line)) < len(line):
            raise CodecurveError(
                f'"{study.codes[line[0]]}" cannot apply within itself, or within a code that is in it.'
            )
        if len(line) > MOST_STAGES:
            raise CodecurveError(f'"{study.codes[code]}" is at stage {len(line)}, and the limit is {MOST_STAGES}.')
    _check_categories(study, None)


def check_entries(book: pd.DataFrame) -> None:
    _check_names("code", book["code"].tolist())
    for code, kind, first, last in book[["code", "kind", "first_round", "last_round"]].to_numpy():
        if kind not in (ANY, ONE, ORDERED):
            raise CodecurveError(f'The code "{code}" has the kind "{kind}". Use {ANY}, {ONE} or {ORDERED}.')
        if first and last and natural_order(first) > natural_order(last):
            raise CodecurveError(f'The code "{code}" has its first round, {first}, after its last, {last}.')


def _check_rows(record: Record, added: RowsByTable) -> None:
    for name, rows in added.items():
        if _repeats(rows.select(TABLES[name].key)):
            raise CodecurveError(f"The change holds one of its {name} twice.")
        for column in _REFERS_TO.keys() & set(rows.column_names):
            least, most = (end.as_py() for end in pc.min_max(rows[column]).values())
            if most is not None and not NONE <= least <= most < record.next_id(_REFERS_TO[column]):
                raise CodecurveError(f"The change's {name} refer to {_REFERS_TO[column]} that the study lacks.")
    if "assignments" in added:
        chances = added["assignments"]["probability"].drop_null().to_numpy()
        if ((chances <= 0) | (chances > 1)).any():
            raise CodecurveError("The probability of being drawn must be above 0, and at most 1.")
    for name in added.keys() & {"readings", "decisions"}:
        question = added[name]["question"].to_numpy().astype(np.int64)
        answer = added[name]["answer"].to_numpy().astype(np.int64)
        distinct_pairs = pd.unique(question << 32 | answer)
        question, answer = np.divmod(distinct_pairs, 1 << 32)
        asked = record["questions"]["codes"].take(question).to_pylist()
        said = record["answers"]["codes"].take(answer).to_pylist()
        later = set(record["looked_for"]["code"].to_pylist())
        if any(set(given) - set(offered) - later for offered, given in zip(asked, said, strict=True)):
            raise CodecurveError(f"One of the change's {name} gives a code that its variable does not have.")


def _repeats(keys: pa.Table) -> bool:
    mixed = np.zeros(len(keys), np.uint64)
    for column in keys.columns:
        values = column if pa.types.is_integer(column.type) else pc.index_in(column, pc.unique(column))
        mixed = mixed * np.uint64(1_000_003) + values.to_numpy().astype(np.uint64)
    # Distinct numbers prove distinct keys, and sorting them is far quicker than grouping the rows.
    if (np.diff(np.sort(mixed)) != 0).all():
        return False
    distinct = keys.group_by(keys.column_names).aggregate([])
    return len(distinct) < len(keys)


def _check_sentences(study: Study) -> None:
    twice = study.sentences.duplicated(["document", "name"])
    if twice.any():
        document, name = study.sentences.loc[twice.idxmax(), ["document", "name"]]
        raise CodecurveError(f'Two sentences would have the id "{f"{document} {name}".strip()}".')


def _check_coders(study: Study) -> None:
    names = study.coders["coder"].tolist()
    _check_names("coder", names)
    if ADJUDICATED in map(fold, names):
        raise CodecurveError(f'"{ADJUDICATED}" stands for the agreed label, and cannot name a coder.')
    if not study.coders["kind"].isin([HUMAN, MACHINE]).all():
        raise CodecurveError(f"A coder is a {HUMAN} or a {MACHINE}.")


def _check_names(what: str, names: list[str]) -> None:
    if "" in names:
        raise CodecurveError(f"A row has no {what}. Name it or remove it.")
    twice = pd.Index(list(map(fold, names))).duplicated()
    if twice.any():
        raise CodecurveError(
            f'The study would have the {what} "{names[twice.argmax()]}" twice. Give each its own name.'
        )


def _check_categories(study: Study, sentences: Array | None) -> None:
    """An exactly-one variable has at most one code, on all sentences or on those with these ids."""
    if all(variable["kind"] == ANY for variable in catalogue.variables(study.record).values()):
        return
    book = study.codebook
    exclusive = book["variable"][book["kind"] != ANY].unique()
    for found in answers.readings(study.record, sentences=sentences), answers.decisions(study.record, sentences):
        for variable in exclusive:
            own = book["code"][book["variable"] == variable]
            applied = found.labels[:, own.index] == 1
            several = applied.sum(1) > 1
            if several.any():
                cell = join_codes(own[applied[several.argmax()]])
                raise CodecurveError(f'"{variable}" cannot take exactly one code: a sentence was coded "{cell}".')
