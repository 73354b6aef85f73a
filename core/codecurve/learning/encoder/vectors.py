"""Each distinct text's vector, made once and kept on disk. The texts themselves are not kept here."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.learning.encoder import OnProgress
from codecurve.learning.encoder.conversion import install
from codecurve.learning.encoder.models import PretrainedModel

if TYPE_CHECKING:
    from codecurve.learning.encoder.network import Network

_AT_ONCE = 1000  # texts, which is the most that an interrupted run loses
_CHARACTERS_AT_ONCE = 150_000
_encoding = threading.Lock()


def encode(model: PretrainedModel, texts: pd.Series, report: OnProgress) -> None:
    """Give a vector to each of these texts that has none yet. The model is fetched only if there is such a text."""
    known = np.zeros(len(texts), bool)
    with _table(model) as table:
        for start in range(0, len(texts), _AT_ONCE):
            keys = _keys(texts.iloc[start : start + _AT_ONCE].tolist())
            known[start : start + _AT_ONCE] = _has(table, keys)
    if known.all():
        return
    install(model, report)
    new = texts[~known]
    work = (new.str.len().to_numpy() + 1).cumsum()
    step = np.arange(len(new)) // _AT_ONCE + work // _CHARACTERS_AT_ONCE
    title, starts = f"Encoding {len(new):,} sentences", np.flatnonzero(np.diff(step, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(new)], strict=True):
        report(title, work[start - 1] / work[-1] if start else 0.0)
        _add(model, new.iloc[start:end].unique().tolist())
    report(title, 1.0)


def vectors_of(model: PretrainedModel, texts: pd.Series) -> Array:
    """[text, dimension], of texts that have been encoded."""
    keys = _keys(texts.tolist())
    found: dict[bytes, bytes] = {}
    with _table(model) as table:
        for start in range(0, len(keys), _AT_ONCE):
            found.update(_select(table, "key, vector", keys[start : start + _AT_ONCE]))
    if len(found) < len(set(keys)):
        raise CodecurveError(f"The vectors in {model.home} were deleted while they were in use. Try again.")
    return np.frombuffer(b"".join(found[key] for key in keys), np.float16).reshape(len(keys), -1)


def _add(model: PretrainedModel, texts: list[str]) -> None:
    keys = _keys(texts)
    # Experiments that start together want the same texts, so each looks again when it is its turn.
    with _encoding, _table(model) as table:
        if (lacking := ~_has(table, keys)).any():
            made = _network(model.network).encode(list(compress(texts, lacking))).astype(np.float16)
            rows = zip(compress(keys, lacking), map(np.ndarray.tobytes, made), strict=True)
            table.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


@lru_cache(maxsize=2)
def _network(folder: Path) -> "Network":
    from codecurve.learning.encoder.network import Network

    return Network(folder)


def _keys(texts: list[str]) -> list[bytes]:
    return [hashlib.sha256(text.encode()).digest()[:16] for text in texts]


def _has(table: sqlite3.Connection, keys: list[bytes]) -> Array:
    there = {key for (key,) in _select(table, "key", keys)}
    return np.array([key in there for key in keys], bool)


def _select(table: sqlite3.Connection, columns: str, keys: list[bytes]) -> sqlite3.Cursor:
    return table.execute(f"SELECT {columns} FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys)


@contextmanager
def _table(model: PretrainedModel) -> Iterator[sqlite3.Connection]:
    """SQLite, unlike DuckDB, lets the app and a command add to one file at the same time."""
    path = model.home / "vectors.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield connection
    except (OSError, sqlite3.Error) as error:
        raise CodecurveError(
            f"The encoder's vectors cannot be kept in {path} ({error}). If the disk has room and the folder can be "
            "written, delete that file: it is made again."
        ) from error
