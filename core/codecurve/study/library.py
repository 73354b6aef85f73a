"""The studies in a home folder. Every write passes through here, so this is where permission is checked."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from codecurve.access.sharing import EDIT as EDITOR
from codecurve.access.sharing import OWNER, Access, Keys
from codecurve.basics import files, memory, paths
from codecurve.basics.errors import CodecurveError, NotAllowed
from codecurve.study import store
from codecurve.study.checks import check
from codecurve.study.history import has_former_coder_names, history
from codecurve.study.record import EDIT, IMPORT, START, Record
from codecurve.study.shelf import SUFFIX as SUFFIX
from codecurve.study.shelf import Shelf, moved, spelling
from codecurve.study.view import Study

_NOT_SAVED = "The change could not be saved, and the study is as it was."
_NOT_MADE = "The new study could not be saved."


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
        return sorted(filter(self._may_open, self._shelf.names()), key=str.casefold)

    def __contains__(self, name: str) -> bool:
        return self._stored(name) in self.names()

    def stamp(self, name: str) -> object:
        """Changes whenever the study does, and costs no reading. None if there is no such study."""
        with self._shelf.touching(name), suppress(FileNotFoundError):
            return store.stamp(self._shelf.path(name))
        return None

    def open(self, name: str) -> Study:
        """The study as it is now. While it has not changed, the same object is returned."""
        name = self._stored(name)
        with files.explained(f'"{name}" cannot be read.'), self._file(name) as path:
            known, stamp = memory.find(path) or (None, None)
            if known and stamp == store.stamp(path):
                return known
            with store.opened(path) as file:
                record = file.read(known.record if known else None)
                outdated = file.format < store.FORMAT
            if outdated and store.is_writable(path):
                store.migrate(path, record)
            return _kept(path, known if known and known.record is record else Study(name, record), store.stamp(path))

    def query(self, name: str, sql: str, values: Sequence[Any] = ()) -> pd.DataFrame:
        """Ask the SQL views of a study that has been opened."""
        with self._file(self._stored(name)) as path, store.opened(path) as file:
            if file.format == store.FORMAT:
                return file.query(sql, values).to_pandas()
        with store.in_memory(self.open(name).record) as file:  # a read-only file keeps its older format
            return file.query(sql, values).to_pandas()

    def create(self, study: Study, what: str = "Started the study") -> None:
        """`what` describes the change that is under way, if there is one."""
        with self._managing(study.name, failure=_NOT_MADE):
            self._create(study.closed(START, what))

    def edit(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Add to the study as it is now, all or nothing. Edits take turns, so none is overwritten."""
        with self._editing(self._stored(name)):
            return self._apply(name, change)

    def add(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Like `edit`, but it starts the study if need be."""
        with self._editing(self._stored(name)) if name in self else self._managing(name, failure=_NOT_MADE):
            is_new = self.can_manage and name not in self
            return self._create(change(Study(name))) if is_new else self._apply(name, change)

    def freeze(self, name: str, frozen_name: str) -> None:
        frozen = self.open(name).with_settings(frozen=True).closed(EDIT, "Frozen as a copy")
        self.create(replace(frozen, name=frozen_name))

    def can_back_up(self, name: str) -> bool:
        """A backup holds imports that were taken back and coders' former names, which are not a viewer's to see."""
        study = self.open(name)
        changes = history(study)
        has_undone_import = ((changes["kind"] == IMPORT) & (changes["taken_back"] != "")).any()
        return self.can_edit(study.name) or not (has_undone_import or has_former_coder_names(study))

    def back_up(self, name: str, target: Path) -> None:
        """To a new file. A backup replaces nothing."""

        def check_free() -> None:
            if os.path.lexists(target):
                raise CodecurveError(f"{target} exists already. Choose a new name for the backup.")

        if not self.can_back_up(name):
            raise NotAllowed("A backup of this study holds what was taken back or renamed, so it needs the edit link.")
        failure = f"The backup {target} could not be written."
        with files.explained(failure):
            check_free()
            if files.is_among_our_own(target, self.home):
                raise CodecurveError(f"{target} is among codecurve's own files. Keep the backup in another folder.")
            files.check_writable(target)
            with store.creating(target, self.open(name).record, failure, saving=str(target), for_others=True):
                check_free()

    def restore(self, backup: Path, name: str) -> None:
        """Make a backup the study `name`. One that has the name now goes to the trash, unless it is frozen."""
        with self._managing(name):
            record = store.read_backup(backup)
            name = self._stored(name)
            if replaces := name in self:
                with suppress(store.Damaged):  # which is what a backup is for
                    self._unfrozen(name)
            path = self._shelf.free_path(name, replacing=name)
            saving = f'"{name}"'
            # The old study leaves only once the new one is whole, and comes back if that cannot take its place.
            with self._shelf.touching(name), ExitStack() as swap, store.creating(path, record, _NOT_SAVED, saving):
                if replaces:
                    swap.enter_context(moved(path, self._shelf.trash_path(name)))
                Keys(self.home).end(name)

    def rename(self, name: str, new_name: str) -> None:
        with self._managing(name, new_name):
            name = self._unfrozen(name).name
            if new_name != name:
                source = self._shelf.path(name)
                target = self._claim(new_name, replacing=name)
                with self._shelf.touching(name, new_name), moved(source, target, f'The new name "{new_name}"'):
                    Keys(self.home).move(name, new_name)

    def delete(self, name: str) -> None:
        """Move a study to the trash, from where `recover` brings it back."""
        name = self._stored(name)
        saving = f'The move of "{name}" to the trash'
        with self._managing(name), self._file(name) as path, moved(path, self._shelf.trash_path(name), saving):
            Keys(self.home).end(name)

    def trash(self) -> list[tuple[str, str]]:
        """The time of deletion and the name of each deleted study, newest first."""
        return self._shelf.trash() if self.can_manage else []

    def recover(self, name: str, deleted_at: str | None = None, new_name: str | None = None) -> None:
        """Bring back the study of this name that was deleted then, or last. A name that is taken is a Conflict."""
        new_name = new_name or name
        with self._managing(name, new_name):
            deleted = {found: time for time, found in reversed(self.trash()) if deleted_at in (None, time)}
            name = spelling(name, list(deleted))
            if name not in deleted:
                raise CodecurveError(f'There is no "{name}" in the trash.')
            source = self._shelf.trash_path(name, deleted[name])
            target = self._claim(new_name)
            with self._shelf.touching(new_name), moved(source, target, f'"{new_name}"'), suppress(OSError):
                source.parent.rmdir()

    @property
    def _shelf(self) -> Shelf:
        return Shelf(self.home)

    def _stored(self, name: str) -> str:
        return spelling(name, self.names())

    def _claim(self, name: str, replacing: str = "") -> Path:
        """The place for a study that takes this name. It inherits no link."""
        path = self._shelf.free_path(name, replacing)
        Keys(self.home).end(name)
        return path

    def _create(self, study: Study) -> Study:
        path = self._claim(study.name)
        check(Record(), study)
        with self._shelf.touching(study.name):
            store.create(path, study.record, _NOT_MADE, saving=f'"{study.name}"')
            return _kept(path, study, store.stamp(path))

    def _apply(self, name: str, change: Callable[[Study], Study]) -> Study:
        old = self._unfrozen(name)
        new = change(old)
        rows = new.record.since(old.record)
        if not rows:
            return old
        check(old.record, new)
        with self._file(old.name) as path:
            with store.opened(path, write=True, failure=_NOT_SAVED) as file:
                file.append(rows, f'The change to "{old.name}"')
            return _kept(path, new, store.stamp(path))

    def _may_open(self, name: str) -> bool:
        return bool(self.access.role(name)) or (self.access.frozen and self._is_frozen(name))

    def _is_frozen(self, name: str) -> bool:
        try:
            key = self._is_frozen.__name__, self._shelf.path(name), self.stamp(name)
            return memory.recall(key, lambda: Library(self.home).open(name).settings.frozen)
        except CodecurveError:
            return False

    def _unfrozen(self, name: str) -> Study:
        study = self.open(name)
        if study.settings.frozen:
            raise NotAllowed(f'"{name}" is frozen, so that its links and numbers hold. Change the original instead.')
        return study

    @contextmanager
    def _editing(self, *names: str, failure: str = _NOT_SAVED) -> Iterator[None]:
        if refused := [name for name in names if not self.can_edit(name)]:
            if refused[0] not in self:
                raise NotAllowed(f'Your link opens no study "{refused[0]}". It may have been renamed or deleted.')
            raise NotAllowed("This is a view link, which cannot change anything. Ask for the edit link.")
        if self._shelf.is_read_only():
            raise NotAllowed(
                "The folder of studies is read-only, so nothing was changed. To work on a study, back it up, "
                "set CODECURVE_HOME to a folder of your own, and restore it there."
            )
        with files.explained(failure), self._shelf.turn(*names):
            yield

    @contextmanager
    def _managing(self, *names: str, failure: str = _NOT_SAVED) -> Iterator[None]:
        if not self.can_manage:
            raise NotAllowed("This link cannot make, name or delete a study. Ask whoever runs codecurve.")
        with self._editing(*names, failure=failure):
            yield

    @contextmanager
    def _file(self, name: str) -> Iterator[Path]:
        names = self.names()
        if name in names:
            with self._shelf.touching(name):
                path = self._shelf.path(name)
                if path.exists():
                    yield path
                    return
        others = ", ".join(other for other in names if other != name)
        raise CodecurveError(f'There is no study "{name}". The studies are: {others or "none"}.')


def _kept(path: Path, study: Study, stamp: object) -> Study:
    earlier, _ = memory.find(path) or (study, None)
    if earlier is not study:
        memory.forget(earlier)
    memory.keep(path, (study, stamp), owner=study)
    return study
