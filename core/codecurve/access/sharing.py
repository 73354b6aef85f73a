"""Who may view and edit which study: the secrets, and the links that carry them.

Two secrets open every study, and are for whoever runs the server. Each study has two more of its own.
"""

import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from codecurve.basics import files

VIEW, EDIT = ROLES = ("view", "edit")
# A file named "view" may hold a secret that is in addresses copied from 0.1.0. That one must open nothing.
_FILES = {VIEW: "view-everything", EDIT: "edit"}

_Secrets = dict[str, dict[str, str]]  # by study, then by role


@dataclass(frozen=True)
class Access:
    """What a visitor may do."""

    everything: str = ""  # their role in every study
    links: tuple[tuple[str, str], ...] = ()  # a study and a role, for each link to one study
    frozen: bool = False  # whether they may view every frozen study

    def __bool__(self) -> bool:
        return bool(self.everything or self.links or self.frozen)

    def role(self, study: str) -> str:
        """By their links. Empty for none."""
        held = {self.everything, *(role for name, role in self.links if name == study)}
        return next((role for role in (EDIT, VIEW) if role in held), "")

    @property
    def edits(self) -> bool:
        """Whether they may edit any study."""
        return EDIT in (self.everything, *(role for _, role in self.links))


OWNER = Access(EDIT)


@dataclass(frozen=True)
class Keys:
    """The secrets of one home. They are kept there, so that links outlive a restart."""

    home: Path

    def secret(self, role: str, study: str | None = None) -> str:
        """Of one study, or of everything. It is made when first asked for."""
        if study is None:
            return _read(self._file(role)) or _write(self._file(role), _fresh())
        if found := self._of_studies().get(study, {}).get(role):
            return found
        with self._changing() as held:
            return held.setdefault(study, {}).setdefault(role, _fresh())

    def renew(self, role: str, study: str | None = None) -> str:
        """End a study's link, or every link with this role, and give the secret that takes its place."""
        with self._changing() as held:
            for name in held if study is None else held.keys() & {study}:
                held[name].pop(role, None)
        return _write(self._file(role), _fresh()) if study is None else self.secret(role, study)

    def end(self, study: str) -> None:
        """End a name's links, before another study takes it."""
        if study in self._of_studies():
            with self._changing() as held:
                held.pop(study, None)

    def move(self, study: str, new_name: str) -> None:
        if study in self._of_studies():
            with self._changing() as held:
                held[new_name] = held.pop(study, {})

    def access(self, keys: Iterable[str]) -> Access:
        """What these keys open."""
        brought = [key.encode() for key in keys if key]

        def is_brought(secret: str) -> bool:
            return any(secrets.compare_digest(key, secret.encode()) for key in brought)

        everything = next((role for role in (EDIT, VIEW) if is_brought(_read(self._file(role)))), "")
        studies = self._of_studies().items()
        # Of two links to one study, the edit link comes last and counts.
        links = {name: role for role in ROLES for name, own in studies if is_brought(own.get(role, ""))}
        return Access(everything, tuple(sorted(links.items())))

    def _file(self, role: str) -> Path:
        return self.home / "secrets" / _FILES[role]

    @property
    def _studies_file(self) -> Path:
        return self.home / "secrets" / "studies.json"

    def _of_studies(self) -> _Secrets:
        return json.loads(_read(self._studies_file) or "{}")

    @contextmanager
    def _changing(self) -> Iterator[_Secrets]:
        with FileLock(self._studies_file.with_suffix(".lock")):
            held = self._of_studies()
            yield held
            _write(self._studies_file, json.dumps(held))


def _fresh() -> str:
    return secrets.token_urlsafe(24)


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except (FileNotFoundError, PermissionError):
        return ""


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.writing(path, 0o600) as file:
        file.write(text.encode())
    return text
