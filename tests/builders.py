"""Small studies written out by hand."""

import pandas as pd

from codecurve.study import store
from codecurve.study.record import START
from codecurve.study.terms import ADJUDICATED, split_codes, table
from codecurve.study.view import Study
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


def tones(sentences=2):
    """Two coders who differ on everything: whether a sentence is relevant, and within that on its tone and a topic."""
    book = {"code": ["Relevant", "calm", "angry", "Cost"], "definition": ["On the subject.", "No heat.", "", ""]}
    book |= {"variable": ["Gate", "Tone", "Tone", "Topic"], "kind": ["any", "one", "one", "any"]}
    book["within"] = ["", "Relevant", "Relevant", "Relevant"]
    said = {"a": ["Relevant", "calm", "Cost"], "b": ["Relevant", "angry", ""], "c": [""]}
    readings = [
        {"sentence": sentence, "round": "1", "coder": coder, "variable": variable, "codes": codes}
        | {"note": "Irony?" * (coder == "b" and variable == "Tone")}
        for sentence in range(sentences)
        for coder, own in said.items()
        for variable, codes in zip(["Gate", "Tone", "Topic"], own, strict=False)
    ]
    names = [str(number + 1) for number in range(sentences)]
    return assembled(
        "tones",
        sentences=table("sentences", {"document": "d", "name": names, "text": [f"Text {name}." for name in names]}),
        codebook=table("codebook", book),
        coders=table("coders", {"coder": list(said)}),
        readings=table("readings", pd.DataFrame(readings)),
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
