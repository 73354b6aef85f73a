"""The released version, from git history, to measure against."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "95fb570"


@contextmanager
def released() -> Iterator[Path]:
    """A folder with that version's `core` and `data`."""
    archive = subprocess.run(["git", "archive", RELEASED, "core", "data"], cwd=ROOT, capture_output=True, check=True)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)
