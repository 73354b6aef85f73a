"""Imports, from the file on disk to the stored study, against pandas reading the same file."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Rows, seconds
from codecurve import importing
from codecurve.study.library import Library

CODERS = ("ann", "bo", "cy")
CODES = ("Safety", "Wealth", "Order", "Welfare", "Intention", "Consequence")
RUNS = 3


def sentences(size: int, chance: np.random.Generator) -> pd.DataFrame:
    """Sentences of 20 words, 50 to a document."""
    words = np.array(["".join(chance.choice(list("etaoinshrdlu"), 2 + i % 7)) for i in range(5000)], object)
    phrases = np.array([" ".join(row) for row in chance.choice(words, (20_000, 10))], object)
    text = chance.choice(phrases, size) + ", " + chance.choice(phrases, size) + "."
    numbers = np.arange(size)
    return pd.DataFrame(
        {"document": numbers // 50, "sentence": numbers % 50, "text": text, "year": 2000 + numbers // 50 % 20}
    )


def layouts(size: int) -> Iterator[tuple[str, pd.DataFrame]]:
    chance = np.random.default_rng(0)
    texts = sentences(size, chance)
    truth = chance.random((size, len(CODES))) < 0.15
    marks = {coder: truth ^ (chance.random(truth.shape) < 0.03) for coder in CODERS}
    names = np.array(CODES)
    own = [texts.assign(coder=coder, codes=[";".join(names[row]) for row in marks[coder]]) for coder in CODERS]
    yield f"{size:,} sentences, 3 coders, long format", pd.concat(own).sort_index(kind="stable")
    columns = {f"{coder}_{code}": marks[coder][:, i].astype(int) for coder in CODERS for i, code in enumerate(CODES)}
    yield "The same, a column per coder and code", texts.assign(**columns)
    yield f"{10 * size:,} uncoded sentences", sentences(10 * size, chance)


def store(path: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        importing.add(Library(Path(home)), "timed", importing.open_paths([path], {}), {}, None)


def imports() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "timed.csv"
        # Only reading every cell as text keeps "NA" and "007" as they are. By default, pandas reads in parallel.
        as_text = partial(pd.read_csv, path, dtype=str, keep_default_na=False)
        for title, table in layouts(100_000):
            table.to_csv(path, index=False)
            works = partial(store, path), as_text, partial(pd.read_csv, path)
            ours, text, default = np.median([[seconds(work) for work in works] for _ in range(RUNS)], axis=0)
            yield {
                "File": f"{title}, {path.stat().st_size / 1e6:.0f} MB",
                "Import": f"{ours:.1f} s",
                "pandas, as text": f"{text:.2f} s: {ours / text:.1f}x",
                "pandas, by default": f"{default:.2f} s: {ours / default:.0f}x",
            }
