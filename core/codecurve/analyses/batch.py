"""The next documents to code: drawn at random from those that nobody has read, and dealt out to coders."""

import io
import re
import zipfile
from collections.abc import Sequence

import numpy as np

from codecurve.arrays import Array
from codecurve.errors import CodecurveError, NotEnoughData
from codecurve.exporting import batch_workbook
from codecurve.study.model import ADJUDICATED, HUMAN, Study
from codecurve.wording import count, file_stem


def uncoded_documents(study: Study) -> Array:
    by_hand = study.readings["sentence"][study.readings["coder"].isin(study.coders_of_kind(HUMAN))]
    read = study.document[np.concatenate([by_hand, study.decisions["sentence"]])]
    return np.flatnonzero(np.bincount(read, minlength=study.document.max(initial=-1) + 1) == 0)


def drawable_documents(study: Study) -> Array:
    if not len(uncoded := uncoded_documents(study)):
        raise NotEnoughData("Every document has been coded. Import uncoded documents to draw a batch from.")
    return uncoded


def next_round(study: Study) -> str:
    last = study.rounds[-1] if study.rounds else ""
    return re.sub(r"\d*$", lambda number: str(int(number[0] or 1) + 1), last, count=1)


def draw(study: Study, documents: int, twice: int, coders: Sequence[str], seed: int = 0) -> dict[str, Array]:
    """Each coder's sentences. The first `twice` documents go to two coders, in rotating pairs."""
    available = drawable_documents(study)
    if not 1 <= documents <= len(available):
        raise CodecurveError(f"Draw from 1 to {count(len(available), 'document')}: that many are uncoded.")
    if len(set(coders) - {"", ADJUDICATED}) < max(len(coders), 2 if twice else 1):
        raise CodecurveError("Name each coder once: one at least, and two for double coding.")
    drawn = np.random.default_rng(seed).permutation(available)[:documents]
    turn, batches = np.arange(documents), {}
    for i, coder in enumerate(coders):
        theirs = drawn[(turn % len(coders) == i) | (((turn + 1) % len(coders) == i) & (turn < twice))]
        if len(theirs):
            sentences = np.flatnonzero(np.isin(study.document, theirs))
            batches[coder] = sentences[np.argsort(study.document[sentences], kind="stable")]
    return batches


def workbooks(study: Study, batches: dict[str, Array], round_name: str) -> bytes:
    """A zip file with a workbook for each coder."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for number, (coder, sentences) in enumerate(batches.items(), 1):
            files.writestr(f"{number}-{file_stem(coder)}.xlsx", batch_workbook(study, sentences, coder, round_name))
    return archive.getvalue()
