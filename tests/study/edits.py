"""A lab that does things in any order, for the property tests of the record."""

import contextlib
from functools import cache

import pandas as pd
from hypothesis import strategies as st

from codecurve.basics.errors import CodecurveError
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.study import checks, editing, history
from codecurve.study.adjudication import decide, reopen
from codecurve.study.view import Study
from importing.helpers import planned, text_file

BOOK = "code,variable,kind,within\nA,codes,any,\nB,codes,any,\nC,inner,any,A\nlow,tone,one,\nhigh,tone,one,\n"
CODERS, ROUNDS = ["ann", "bo", "cy"], ["", "1", "2", "10"]
ANSWERS = {"conflicts": "replace", "repeats": "last", "new_codes": "looked-for", "within": "no"}

names = st.sampled_from(["A", "B", "C", "D", "low", "high"])
some_codes, tones = st.lists(st.sampled_from("ABCD"), unique=True), st.sampled_from([[], ["low"], ["high"]])
cells = st.builds(lambda some, tone: ";".join([*some, *tone]), some_codes, tones)
rows = st.tuples(st.integers(0, 4), st.sampled_from(ROUNDS), st.sampled_from([*CODERS, "adjudicated"]), cells)


def importing(rows):
    lines = [f"d{n // 2},{n},Sentence {n}.,{round},{coder},{codes}\n" for n, round, coder, codes in rows]
    file = text_file("coding.csv", "document,sentence,text,round,coder,codes\n" + "".join(lines))

    def add(study):
        changed, receipt = planned(file, into=study, language="none", **ANSWERS)
        return study if receipt.unanswered else changed

    return add


def in_codebook(code, column, value):
    def edit(study):
        book = study.codebook
        return editing.revise_codebook(study, book.assign(**{column: book[column].mask(book["code"] == code, value)}))

    return edit


def doing(verb, *arguments, **options):
    return st.builds(lambda *values: lambda study: verb(study, *values, **options), *arguments)


imports = st.builds(importing, st.lists(rows, min_size=1, max_size=12))
edits = st.one_of(
    imports,
    doing(decide, st.integers(0, 4), names, st.booleans()),
    doing(reopen, st.integers(0, 4), names),
    doing(editing.rename_code, names, names),
    doing(editing.rename_coder, st.sampled_from(CODERS), st.sampled_from([*CODERS, "di"])),
    doing(editing.mark_machines, st.lists(st.sampled_from(CODERS), max_size=1)),
    doing(editing.leave_out, *(st.lists(st.sampled_from(own), max_size=1) for own in (CODERS, ROUNDS))),
    st.builds(
        in_codebook, names, st.sampled_from(["definition", "first_round", "last_round"]), st.sampled_from(ROUNDS)
    ),
    st.builds(in_codebook, names, st.just("variable"), st.sampled_from(["codes", "other"])),
    doing(draw, st.just(DrawRequest(coders=("ann",), again="all"))),
    doing(history.take_back, st.integers(1, 6)),
    doing(history.put_back, st.integers(1, 6)),
)


@cache
def with_codebook():
    return planned(text_file("book.csv", BOOK), into=Study("lab"), language="none")[0]


@st.composite
def lives(draw, most=8):
    """A study after each thing that was done to it. What it refused is passed over."""
    states = [with_codebook()]
    for edit in [draw(imports), *draw(st.lists(edits, min_size=2, max_size=most))]:
        with contextlib.suppress(CodecurveError):
            changed = edit(states[-1])
            checks.check(states[-1].record, changed)
            states.append(changed)
    return states


def as_set(table: pd.DataFrame):
    return set(map(tuple, table.to_numpy().tolist()))
