"""The studies in a home folder. Every write passes through here, so this is where permission is checked."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
from filelock import FileLock, Timeout

from codecurve import memory, paths
from codecurve.arrays import digest
from codecurve.errors import CodecurveError, NotAllowed
from codecurve.sharing import EDIT as EDITOR
from codecurve.sharing import OWNER, Access, Keys
from codecurve.study import store
from codecurve.study.checks import check
from codecurve.study.history import history
from codecurve.study.model import Study
from codecurve.study.record import EDIT, IMPORT, START, Record

SUFFIX = ".duckdb"
_PATIENCE_SECONDS = 120
_LONGEST_NAME_BYTES = 200
_NOT_SAVED = "The change could not be saved, and the study is as it was."


@dataclass(frozen=True)
class Library:
    home: Path = field(default_factory=paths.home)
    access: Access = OWNER

    @property
    def can_manage(self) -> bool:
        """Whether studies may be made, named and deleted. That would tell which names are taken."""
        return self.access.everything == EDITOR

    def can_edit(self, name: str) -> bool:
        return self.access.role(name) == EDITOR

    def names(self) -> list[str]:
        """Those that this visitor may open. To them, there are no others."""
        stored = (unquote(path.stem) for path in (self.home / "studies").glob(f"*{SUFFIX}"))
        return sorted(filter(self._may_open, stored), key=str.casefold)

    def stamp(self, name: str) -> object:
        """Changes whenever the study does, and costs no reading. None if there is no such study."""
        with self._lock(name, "file"), suppress(FileNotFoundError):
            return store.stamp(self._path(name))
        return None

    def open(self, name: str) -> Study:
        """The study as it is now. While it has not changed, the same object is returned."""
        with self._file(name) as path:
            known, stamp = memory.find(path) or (None, None)
            if known and stamp == store.stamp(path):
                return known
            with store.opened(path) as file:
                record, outdated = file.read(known.record if known else None), file.format < store.FORMAT
            if outdated:
                store.migrate(path, record)
            return _kept(path, known if known and known.record is record else Study(name, record), store.stamp(path))

    def query(self, name: str, sql: str, values: Sequence[Any] = ()) -> pd.DataFrame:
        """Ask the SQL views of a study that has been opened."""
        with self._file(name) as path, store.opened(path) as file:
            return file.query(sql, values).to_pandas()

    def create(self, study: Study, what: str = "Started the study") -> None:
        """`what` describes the change that is under way, if there is one."""
        with self._managing(study.name):
            self._create(study.closed(START, what))

    def edit(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Add to the study as it is now, all or nothing. Edits take turns, so none is overwritten."""
        with self._editing(name):
            return self._apply(name, change)

    def add(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Like `edit`, but it starts the study if need be."""
        with self._editing(name) if name in self.names() else self._managing(name):
            return self._apply(name, change) if name in self.names() else self._create(change(Study(name)))

    def freeze(self, name: str, frozen_name: str) -> None:
        frozen = self.open(name).with_settings(frozen=True).closed(EDIT, "Frozen as a copy")
        self.create(replace(frozen, name=frozen_name))

    def can_back_up(self, name: str) -> bool:
        """A backup holds the imports that were taken back, which are not a viewer's to see."""
        changes = history(self.open(name))
        return self.can_edit(name) or not ((changes["kind"] == IMPORT) & (changes["taken_back"] != "")).any()

    def back_up(self, name: str, target: Path) -> None:
        if not self.can_back_up(name):
            raise NotAllowed("A backup of this study holds an import that was taken back, so it needs the edit link.")
        if target.exists():
            raise CodecurveError(f"{target} exists already. Choose a new name for the backup.")
        store.create(target, self.open(name).record, f"The backup {target} could not be written.", for_others=True)

    def restore(self, backup: Path, name: str) -> None:
        """Make a backup the study `name`. A study that has the name now goes to the trash."""
        with self._managing(name):
            if not backup.is_file():
                raise CodecurveError(f"There is no file {backup}.")
            with store.opened(backup) as file:
                record = file.read()
            with self._lock(name, "file"):
                if name in self.names():
                    _move(self._path(name), self._trash_path(name))
                store.create(self._free_path(name), record, _NOT_SAVED)

    def rename(self, name: str, new_name: str) -> None:
        with self._managing(name):
            self._unfrozen(name)
            with self._file(name) as path:
                _move(path, self._free_path(new_name, replacing=name))
            Keys(self.home).move(name, new_name)

    def delete(self, name: str) -> None:
        """Move a study to the trash, from where `recover` brings it back."""
        with self._managing(name), self._file(name) as path:
            _move(path, self._trash_path(name))
            Keys(self.home).end(name)

    def trash(self) -> list[tuple[str, str]]:
        """The time of deletion and the name of each deleted study, newest first."""
        files = sorted((self.home / "trash").glob(f"*/*{SUFFIX}"), reverse=True) if self.can_manage else []
        return [(path.parent.name, unquote(path.stem)) for path in files]

    def recover(self, name: str, deleted_at: str | None = None) -> None:
        with self._managing(name):
            times = [time for time, found in self.trash() if found == name and deleted_at in (None, time)]
            if not times:
                raise CodecurveError(f'There is no "{name}" in the trash.')
            _move(self.home / "trash" / times[0] / self._path(name).name, self._free_path(name))

    def _create(self, study: Study) -> Study:
        path = self._free_path(study.name)
        check(Record(), study)
        with self._lock(study.name, "file"):
            store.create(path, study.record, _NOT_SAVED)
            return _kept(path, study, store.stamp(path))

    def _apply(self, name: str, change: Callable[[Study], Study]) -> Study:
        old = self._unfrozen(name)
        new = change(old)
        if not (rows := new.record.since(old.record)):
            return old
        check(old.record, new)
        with self._file(name) as path:
            with store.opened(path, write=True, failure=_NOT_SAVED) as file:
                file.append(rows)
            return _kept(path, new, store.stamp(path))

    def _may_open(self, name: str) -> bool:
        return bool(self.access.role(name)) or (self.access.frozen and self._is_frozen(name))

    def _is_frozen(self, name: str) -> bool:
        try:
            key = self._is_frozen.__name__, self._path(name), self.stamp(name)
            return memory.recall(key, lambda: Library(self.home).open(name).settings.frozen)
        except CodecurveError:
            return False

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
        if name != replacing:
            Keys(self.home).end(name)
        return path

    def _trash_path(self, name: str) -> Path:
        return self.home / "trash" / f"{datetime.now(UTC):%Y-%m-%d %H.%M.%S.%f}" / self._path(name).name

    @contextmanager
    def _editing(self, name: str) -> Iterator[None]:
        if not self.can_edit(name):
            raise NotAllowed("This is a view link, which cannot change anything. Ask for the edit link.")
        with self._lock(name, "edit"):
            yield

    @contextmanager
    def _managing(self, name: str) -> Iterator[None]:
        if not self.can_manage:
            raise NotAllowed("This link cannot make, name or delete a study. Ask whoever runs codecurve.")
        with self._editing(name):
            yield

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        if name in (names := self.names()):
            with self._lock(name, "file"):
                if self._path(name).exists():
                    yield self._path(name)
                    return
        others = ", ".join(other for other in names if other != name)
        raise CodecurveError(f'There is no study "{name}". The studies are: {others or "none"}.')

    @contextmanager
    def _lock(self, name: str, purpose: str) -> Iterator[None]:
        lock = self.home / "locks" / f"{digest(name.casefold())}.{purpose}"
        try:
            with FileLock(lock).acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.005):
                yield
        except Timeout as error:
            raise CodecurveError(f'"{name}" is busy with another change. Try again in a moment.') from error


def _kept(path: Path, study: Study, stamp: object) -> Study:
    earlier, _ = memory.find(path) or (study, None)
    if earlier is not study:
        memory.forget(earlier)
    memory.keep(path, (study, stamp), owner=study)
    return study


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if store.log_of(source).exists():
        store.log_of(target).write_bytes(store.log_of(source).read_bytes())
    source.replace(target)
    store.log_of(source).unlink(missing_ok=True)
