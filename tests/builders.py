"""Small studies written out by hand."""

import pandas as pd

from codecurve.study import store
from codecurve.study.model import Study
from codecurve.study.record import START
from codecurve.study.terms import ADJUDICATED, split_codes, table
from codecurve.study.writing import assembled


def study_of(rows, name="small", codebook=None, machines=()):
    """A study from (document, sentence, round, coder, codes) rows. A sentence's text is its name."""
    rows = pd.DataFrame(rows, columns=["document", "name", "round", "coder", "codes"]).astype(str)
    sentences = rows[["document", "name"]].drop_duplicates()
    rows["sentence"] = rows.groupby(["document", "name"], sort=False).ngroup()
    decided = rows["coder"] == ADJUDICATED
    readings = rows[~decided & (rows["coder"] != "")]
    coders = readings["coder"].unique().tolist()
    codes = sorted({code for cell in rows["codes"] for code in split_codes(cell)})
    return assembled(
        name,
        sentences=table("sentences", sentences.assign(text=sentences["name"])),
        codebook=table("codebook", codebook or {"code": codes}),
        coders=table("coders", {"coder": coders, "kind": ["machine" if c in machines else "human" for c in coders]}),
        readings=table("readings", readings),
        decisions=table("decisions", rows[decided]),
    ).closed(START, "Written by hand")


def contents(study):
    """All that a study says, with nothing of when it said it."""
    readings = study.readings.drop(columns="since").sort_values(["sentence", "variable", "round", "coder"])
    tables = study.sentences, study.attributes, study.codebook, study.coders, readings
    return study.settings, [own.to_dict("records") for own in (*tables, study.decisions.drop(columns="since"))]


def from_disk(library, name):
    """The study as another process would read it."""
    with store.opened(library.home / "studies" / f"{name}.duckdb") as file:
        return Study(name, file.read())
