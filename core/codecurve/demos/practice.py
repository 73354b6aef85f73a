"""Simulated documents to practise on, and simulated coders to code them."""

import io
import zipfile
from dataclasses import replace

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.coding import progress
from codecurve.coding.dealing import working_coders
from codecurve.outputs.exporting import csv_bytes
from codecurve.simulation import recipe, simulate
from codecurve.study.batches import Batch
from codecurve.study.terms import join_codes, split_codes
from codecurve.study.view import Study


def files() -> dict[str, bytes]:
    """What a lab starts with, by the name of the file: documents, a codebook, and a table about the documents."""
    world = _world()
    sentences = world.sentences
    texts = sentences.groupby("document")["text"].agg("\n\n".join)
    about = sentences[["document"]].join(world.attributes).drop_duplicates()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as folder:
        for name, text in texts.items():
            folder.writestr(f"{name}.txt", text)
    return {
        "documents.zip": archive.getvalue(),
        "codebook.csv": csv_bytes(world.codebook[["code", "definition", "within"]]),
        "outlets.csv": csv_bytes(about),
    }


def coded(study: Study, batch: Batch) -> pd.DataFrame:
    """A batch of the practice documents as its coders would return it, in the long format."""
    world = _world()
    dealt = progress.to_code(study, batch).drop(columns="batch")
    sentence_with = dict(zip(world.sentences["text"], range(len(world.ids)), strict=True))
    if not dealt["text"].isin(sentence_with).all():
        raise CodecurveError(f'"{study.name}" is not made of the practice documents, and only those can be simulated.')
    simulated = working_coders(world)
    played_by = {name: simulated[place % len(simulated)] for place, name in enumerate(working_coders(study))}
    said: dict[tuple[int, str], list[str]] = {}
    for sentence, coder, cell in world.readings[["sentence", "coder", "codes"]].to_numpy():
        said.setdefault((sentence, coder), []).extend(split_codes(cell))
    readers = zip(dealt["text"].map(sentence_with), dealt["coder"].map(played_by), strict=True)
    return dealt.assign(codes=[join_codes(said[reader]) for reader in readers])


def _world() -> Study:
    """Both coders' readings of every sentence."""
    return simulate(replace(recipe("coverage"), name="simulated", documents=200, machine=None), seed=1).study
