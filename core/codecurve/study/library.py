"""The studies in a home folder. Every write passes through here, so this is where permission is checked."""

import re
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock, Timeout

from codecurve import paths
from codecurve.arrays import digest
from codecurve.errors import CodecurveError, NotAllowed
from codecurve.study import store
from codecurve.study.adjudication import carry_over
from codecurve.study.model import Study

SUFFIX = ".duckdb"
_PATIENCE_SECONDS = 120
_LONGEST_NAME_BYTES = 200
_STUDIES_KEPT = 6

_loaded: OrderedDict[Path, Study] = OrderedDict()
_loaded_lock = threading.Lock()


@dataclass(frozen=True)
class Library:
    home: Path = field(default_factory=paths.home)
    can_edit: bool = True

    def names(self) -> list[str]:
        return sorted((unquote(path.stem) for path in (self.home / "studies").glob(f"*{SUFFIX}")), key=str.casefold)

    def open(self, name: str) -> Study:
        """The study as it is now. While it has not changed, the same object is returned."""
        with self._file(name) as path:
            study = store.load(path, name, _loaded.get(path))
        with _loaded_lock:
            _loaded[path] = study
            _loaded.move_to_end(path)
            if len(_loaded) > _STUDIES_KEPT:
                _loaded.popitem(last=False)
        return study

    def create(self, study: Study) -> None:
        with self._editing(study.name):
            store.create(self._free_path(study.name), study)

    def edit(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Apply a change to the study as it is now, all or nothing. Edits take turns, so none is overwritten."""
        with self._editing(name):
            return self._apply(name, change, undo_point=None)

    def add(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Like `edit`, for an import: it creates the study if need be, and can be undone."""
        with self._editing(name):
            if name in self.names():
                return self._apply(name, change, undo_point=True)
            path, empty = self._free_path(name), Study(name)
            store.create(path, change(empty), undo_point=empty)
            return self.open(name)

    def can_undo_import(self, name: str) -> bool:
        with self._file(name) as path:
            return store.has_undo_point(path)

    def undo_import(self, name: str) -> Study:
        """Go back to before the last import. Decisions made in the app since then are kept."""
        with self._editing(name):
            if not self.can_undo_import(name):
                raise CodecurveError(f'"{name}" has no import to undo.')
            with self._file(name) as path:
                before, imported = store.load_undo_point(path, name)
            return self._apply(name, lambda now: carry_over(now, imported, before), undo_point=False)

    def freeze(self, name: str, frozen_name: str) -> None:
        self.create(replace(self.open(name).with_settings(frozen=True), name=frozen_name))

    def back_up(self, name: str, target: Path) -> None:
        if target.exists():
            raise CodecurveError(f"{target} exists already. Choose a new name for the backup.")
        store.create(target, self.open(name))

    def restore(self, backup: Path, name: str) -> None:
        """Make a backup the study `name`. A study that has the name now goes to the trash."""
        with self._editing(name):
            if not backup.is_file():
                raise CodecurveError(f"There is no file {backup}.")
            study = store.load(backup, name)
            with self._lock(name, "file"):
                if name in self.names():
                    _move(self._path(name), self._trash_path(name))
                store.create(self._free_path(name), study)

    def rename(self, name: str, new_name: str) -> None:
        with self._editing(name):
            self._unfrozen(name)
            with self._file(name) as path:
                _move(path, self._free_path(new_name, replacing=name))

    def delete(self, name: str) -> None:
        """Move a study to the trash, from where `recover` brings it back."""
        with self._editing(name), self._file(name) as path:
            _move(path, self._trash_path(name))

    def trash(self) -> list[tuple[str, str]]:
        """The time of deletion and the name of each deleted study, newest first."""
        files = sorted((self.home / "trash").glob(f"*/*{SUFFIX}"), reverse=True)
        return [(path.parent.name, unquote(path.stem)) for path in files]

    def recover(self, name: str, deleted_at: str | None = None) -> None:
        with self._editing(name):
            times = [time for time, found in self.trash() if found == name and deleted_at in (None, time)]
            if not times:
                raise CodecurveError(f'There is no "{name}" in the trash.')
            _move(self.home / "trash" / times[0] / self._path(name).name, self._free_path(name))

    def _apply(self, name: str, change: Callable[[Study], Study], undo_point: bool | None) -> Study:
        old = self._unfrozen(name)
        new = change(old)
        if store.differ(old, new) or undo_point is False:
            with self._file(name) as path:
                store.save(path, old, new, undo_point=undo_point)
        return self.open(name)

    def _unfrozen(self, name: str) -> Study:
        study = self.open(name)
        if study.settings.frozen:
            raise NotAllowed(f'"{name}" is frozen, so that its links and numbers hold. Change the original instead.')
        return study

    def _path(self, name: str) -> Path:
        # Escaping leaves no path syntax in a name, and unquote reverses it.
        stem = re.sub(r"[^\w\- \x80-\U0010ffff]", lambda found: f"%{ord(found[0]):02X}", name)
        return self.home / "studies" / (stem + SUFFIX)

    def _free_path(self, name: str, replacing: str = "") -> Path:
        path = self._path(name)
        if not name.strip() or name != name.strip() or len(path.stem.encode()) > _LONGEST_NAME_BYTES:
            raise CodecurveError(f'"{name}" cannot name a study. Use a short name with no space at either end.')
        if taken := [other for other in self.names() if other.casefold() == name.casefold() and other != replacing]:
            raise CodecurveError(f'A study named "{taken[0]}" exists already. Choose another name.')
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _trash_path(self, name: str) -> Path:
        return self.home / "trash" / f"{datetime.now(UTC):%Y-%m-%d %H.%M.%S.%f}" / self._path(name).name

    @contextmanager
    def _editing(self, name: str) -> Iterator[None]:
        if not self.can_edit:
            raise NotAllowed("This is a view link, which cannot change anything. Ask for the edit link.")
        with self._lock(name, "edit"):
            yield

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        with self._lock(name, "file"):
            if name not in (names := self.names()):
                raise CodecurveError(f'There is no study "{name}". The studies are: {", ".join(names) or "none"}.')
            yield self._path(name)

    @contextmanager
    def _lock(self, name: str, purpose: str) -> Iterator[None]:
        lock = self.home / "locks" / f"{digest(name.casefold())}.{purpose}"
        try:
            with FileLock(lock).acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.005):
                yield
        except Timeout as error:
            raise CodecurveError(f'"{name}" is busy with another change. Try again in a moment.') from error


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if store.log_of(source).exists():
        store.log_of(target).write_bytes(store.log_of(source).read_bytes())
    source.replace(target)
    store.log_of(source).unlink(missing_ok=True)
