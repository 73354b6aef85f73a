"""Where each study's file lies in a home folder, the locks on its name, and moving it. The Library says who may."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from filelock import FileLock, Timeout

from codecurve.basics import interrupts
from codecurve.basics.arrays import digest
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study import store

SUFFIX = ".duckdb"
_PATIENCE_SECONDS = 120
_LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class Shelf:
    home: Path

    def names(self) -> list[str]:
        return [unquote(path.stem) for path in (self.home / "studies").glob(f"*{SUFFIX}")]

    def path(self, name: str) -> Path:
        # Escaping leaves no path syntax in a name, and unquote reverses it.
        stem = re.sub(r"[^\w\- \x80-\U0010ffff]", lambda found: f"%{ord(found[0]):02X}", name)
        return self.home / "studies" / (stem + SUFFIX)

    def free_path(self, name: str, replacing: str = "") -> Path:
        """For a study that is to take this name. It stays free while the name's turn is held."""
        path = self.path(name)
        if not name.strip() or name != name.strip() or len(path.stem.encode()) > _LONGEST_NAME_BYTES:
            raise CodecurveError(f'"{name}" cannot name a study. Use a short name with no space at either end.')
        if taken := [other for other in self.names() if _folded(other) == _folded(name) and other != replacing]:
            raise Conflict(f'A study named "{taken[0]}" exists already. Choose another name.')
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def trash(self) -> list[tuple[str, str]]:
        deleted = sorted((self.home / "trash").glob(f"*/*{SUFFIX}"), reverse=True)
        return [(path.parent.name, unquote(path.stem)) for path in deleted]

    def trash_path(self, name: str, deleted_at: str = "") -> Path:
        return self.home / "trash" / (deleted_at or f"{datetime.now(UTC):%Y-%m-%d %H.%M.%S.%f}") / self.path(name).name

    def is_read_only(self) -> bool:
        folders = self.home, self.home / "studies", self.home / "locks"
        return any(folder.exists() and not os.access(folder, os.W_OK) for folder in folders)

    @contextmanager
    def turn(self, *names: str) -> Iterator[None]:
        """Be the only one to change the studies of these names, however long it takes."""
        with self._locked("edit", names):
            yield

    @contextmanager
    def touching(self, *names: str) -> Iterator[None]:
        """Be the only one to open or move their files, briefly."""
        with ExitStack() as locks:
            with suppress(OSError):  # a read-only home has no locks, and can still be read
                locks.enter_context(self._locked("file", names))
            yield

    @contextmanager
    def _locked(self, purpose: str, names: tuple[str, ...]) -> Iterator[None]:
        with ExitStack() as locks:
            # In one order for everybody, so that two renamings cannot wait for each other.
            for folded, name in sorted({_folded(name): name for name in names}.items()):
                lock = FileLock(self.home / "locks" / f"{digest(folded)}.{purpose}")
                try:
                    locks.enter_context(lock.acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.005))
                except Timeout as error:
                    raise CodecurveError(f'"{name}" is busy with another change. Try again in a moment.') from error
            yield


def spelling(name: str, names: list[str]) -> str:
    """The name as it is spelt among these, where its accents may be composed in another way."""
    alike = (other for other in names if normalize("NFC", other) == normalize("NFC", name))
    return name if name in names else next(alike, name)


@contextmanager
def moved(source: Path, target: Path, saving: str = "") -> Iterator[None]:
    """Move a study's file, and move it back if the block fails. Ctrl-C waits for both."""
    with suppress(store.Damaged):  # then its log goes along as it is
        store.fold_in_log(source)
    with interrupts.held(saving), ExitStack() as undo:
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            store.log_of(target).unlink(missing_ok=True)
        for old, new in (source, target), (store.log_of(source), store.log_of(target)):
            if os.path.lexists(old):
                old.replace(new)
                undo.callback(new.replace, old)
        yield
        undo.pop_all()


def _folded(name: str) -> str:
    """Names that share this are one file on macOS, so they are one name everywhere."""
    return normalize("NFC", normalize("NFD", name).casefold())
