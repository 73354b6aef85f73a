"""A study's batches as three cells per sentence, so that an export carries them and an import brings them back."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.study import writing
from codecurve.study.batches import DRAWABLE, PASSED_OVER, Batch, batches, runs_of, with_batch
from codecurve.study.terms import AGAIN, CHOSEN, DOCUMENTS, SAMPLES, SENTENCES, cells_of
from codecurve.study.view import Study

_FRAMES = {"in_frames": DRAWABLE, "passed_over_in": PASSED_OVER}
_ABOUT = {"key": str, "chosen": str, "unit": str, "round": str, "seed": int, "about": str, "withdrawn": bool}


def batch_cells(study: Study) -> pd.DataFrame:
    """A row per sentence. Two columns list batches by number, and `dealt_in` is JSON."""
    found = batches(study)
    sentences = len(study.ids)
    frames = np.array([batch.frame(sentences) for batch in found], np.int8).reshape(len(found), sentences).T
    cells = {
        name: cells_of(frames == status, [str(batch.number) for batch in found]) for name, status in _FRAMES.items()
    }
    entries: dict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
    for batch in found:
        about = {"batch": batch.number, **{name: getattr(batch, name) for name in _ABOUT}}
        columns = [batch.dealt[name].tolist() for name in ("sentence", "coder", "place", "probability")]
        for sentence, coder, place, probability in zip(*columns, strict=True):
            own = {"place": place, "probability": probability if batch.is_sample else None, "coders": []}
            entry = entries[sentence].setdefault(batch.number, about | own)
            if coder:
                entry["coders"].append(coder)
    dealt = {sentence: json.dumps(list(own.values()), ensure_ascii=False) for sentence, own in entries.items()}
    return pd.DataFrame(cells | {"dealt_in": pd.Series(dealt, dtype="str").reindex(range(sentences), fill_value="")})


def with_batches(study: Study, cells: pd.DataFrame, sentences: Array, renames: dict[str, str]) -> Study:
    """Add the batches that these cells of one file describe, unless the study has them. `renames` is for coders."""
    cells = cells.set_axis(sentences)
    cells = cells[~cells.index.duplicated()]
    known = {batch.key for batch in batches(study)}
    for number, (about, dealt) in sorted(_described(cells["dealt_in"]).items()):
        if about["key"] in known:
            continue
        frame = np.zeros(len(study.ids), np.int8)
        for column, status in _FRAMES.items():
            # A program that took the column for numbers may have saved 1 as 1.0.
            frame[cells.index[cells[column].str.contains(rf"(?:^|;){number}(?:[.,]0+)?(?:;|$)")]] = status
        spelling = {fold(name): name for name in study.coders["coder"]}
        spelling |= {fold(old): new for old, new in renames.items()}
        dealt["coder"] = [spelling.setdefault(fold(name), name) for name in dealt["coder"]]
        new = dealt["coder"][~dealt["coder"].isin(["", *study.coders["coder"]])].unique()
        study = writing.with_coders(study, pd.DataFrame({"coder": new}))
        batch = Batch(**about, dealt=dealt.drop_duplicates(["sentence", "coder"]), runs=runs_of(frame))
        study = with_batch(study, batch)
    return study


def _described(dealt_in: pd.Series) -> dict[int, tuple[dict[str, Any], pd.DataFrame]]:
    about: dict[int, dict[str, Any]] = {}
    rows: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    for sentence, cell in dealt_in[dealt_in != ""].items():
        try:
            for entry in json.loads(cell):
                own = about.setdefault(int(entry["batch"]), {name: kind(entry[name]) for name, kind in _ABOUT.items()})
                if own["chosen"] not in (*SAMPLES, AGAIN, *CHOSEN) or own["unit"] not in (DOCUMENTS, SENTENCES):
                    raise ValueError
                probability = float(entry["probability"]) if own["chosen"] in SAMPLES else np.nan
                if own["chosen"] in SAMPLES and not 0 < probability <= 1:
                    raise ValueError
                coders = map(str, entry["coders"] or [""])
                rows[int(entry["batch"])] += [(sentence, coder, int(entry["place"]), probability) for coder in coders]
        except (ValueError, KeyError, TypeError) as error:
            raise CodecurveError(
                f'"{cell[:60]}" under "dealt_in" is not as codecurve exports it. Export the study again, or remove the '
                "column to import the coding without its batches."
            ) from error
    columns = ["sentence", "coder", "place", "probability"]
    return {number: (about[number], pd.DataFrame(rows[number], columns=columns)) for number in about}
