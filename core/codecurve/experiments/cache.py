"""Experiments' results on disk, by the content of their data, their settings and the code that computed them."""

import contextlib
import os
import re
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np

from codecurve.basics import files, memory, paths
from codecurve.basics.arrays import digest
from codecurve.experiments.base import Arrays, Experiment
from codecurve.study.labels import HandLabels

_DEFAULT_MEGABYTES = 2000


def key_of(experiment: Experiment, coded: HandLabels) -> str:
    data = experiment.data_fingerprint(coded), experiment.features_fingerprint(coded.study)
    return digest(_engine(), experiment, *data)


@dataclass(frozen=True)
class Cache:
    """It can be deleted at any time, and never fails: what cannot be read or written is computed again."""

    folder: Path = field(default_factory=lambda: paths.home() / "cache")
    most_bytes: int = field(
        default_factory=lambda: int(os.environ.get("CODECURVE_CACHE_MB", _DEFAULT_MEGABYTES)) * 10**6
    )

    def get(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}.npz"
        try:
            found = memory.recall(path, lambda: _read(path))
        except Exception:  # absent, or damaged in any of the many ways that a zip file can be
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return found

    def put(self, key: str, arrays: Arrays) -> None:
        path = self.folder / f"{key}.npz"
        memory.keep(path, arrays)  # so that it is found even where it cannot be written
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with files.writing(path) as file:
                np.savez(file, allow_pickle=False, **arrays)
            self._trim()

    def _trim(self) -> None:
        """Keep the files used most recently. Drafts left by a crash age out with the rest."""
        kept = 0
        entries = [(path.stat(), path) for path in self.folder.iterdir()]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            if kept + status.st_size > self.most_bytes:
                path.unlink(missing_ok=True)
            else:
                kept += status.st_size


def _read(path: Path) -> Arrays:
    with np.load(path) as stored:  # checks each array's CRC
        return dict(stored)


@cache
def _engine() -> str:
    """All of our code and data, Python's version, and that of every library that we ask for."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.rglob("*.py"), *paths.DATA.glob("*.txt")])
    libraries = {re.split(r"[^\w.-]", requirement)[0] for requirement in metadata.requires("codecurve") or []}
    return digest(*(path.read_bytes() for path in sources), sys.version, *map(_version, sorted(libraries)))


def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # an extra that is not installed
        return ""
