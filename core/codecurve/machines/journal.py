"""A run's answers on disk, a line each as they come, until they become one change to the study.

A journal knows its study by the tokens in that one's history. So it follows a renaming, waits while the study is in the
trash, and means nothing to another that takes the name. Its own token is the one that its change will have, so it
cannot be saved twice.
"""

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from codecurve.basics import files
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.machines.answers import Outcome
from codecurve.machines.coders import ModelCoder
from codecurve.machines.recipe import ModelRecipe
from codecurve.study.library import Library
from codecurve.study.record import now
from codecurve.study.view import Study

_SYNC_SECONDS = 2.0  # the most that a power cut can lose; a killed process loses no line


@dataclass(eq=False)
class Journal:
    """Its first line is its fields. Each other is [sentence, outcome], or a new day or the coder's first answer."""

    path: Path
    study: str  # its name and token when the run began
    study_token: str
    coder: ModelCoder
    sentences: str  # as the request gave these two
    limit: int | None
    round: str
    _file: BinaryIO | None = field(default=None, repr=False)
    _synced: float = 0.0

    @classmethod
    def new(cls, home: Path, study: Study, **about: Any) -> "Journal":
        return cls(_folder(home, study) / f"{secrets.token_hex(8)}.jsonl", study.name, study.token, **about)

    @property
    def token(self) -> str:
        return self.path.stem

    @cached_property
    def outcomes(self) -> dict[int, Outcome]:
        """By the sentence's id. Reading them also brings `coder` up to date."""
        found: dict[int, Outcome] = {}
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            next(file)
            for line in file:
                with suppress(ValueError, TypeError):  # a crash can leave half a line
                    entry = json.loads(line)
                    if isinstance(entry, dict):
                        self.coder = replace(self.coder, **entry)
                    else:
                        sentence, outcome = entry
                        found[sentence] = outcome if isinstance(outcome, str) else tuple(outcome)
        return found

    @contextmanager
    def writing(self) -> Iterator[None]:
        if not self.path.exists():
            about = {name: getattr(self, name) for name in ("study", "study_token", "sentences", "limit", "round")}
            with files.writing(self.path) as file:
                file.write(json.dumps(about | {"coder": asdict(self.coder)}).encode())
        _ = self.outcomes
        with self.path.open("ab", buffering=0) as self._file:
            yield

    def settle(self, model: str, sent: dict[str, Any]) -> None:
        self._update(model=model, sent=sent)

    def add(self, sentence: int, outcome: Outcome) -> None:
        today = now()[:10]
        if today not in self.coder.dates:
            self._update(dates=[*self.coder.dates, today])
        self._write([sentence, outcome])
        self.outcomes[sentence] = outcome

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _update(self, **values: Any) -> None:
        self._write(values)
        self.coder = replace(self.coder, **values)

    def _write(self, entry: object) -> None:
        assert self._file
        self._file.write(b"\n" + json.dumps(entry).encode())  # the break comes first, to end any half line
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()


def unsaved(library: Library, study: Study) -> list[Journal]:
    """The journals of this study's runs that were killed, or are under way."""
    found = []
    for path in sorted(_folder(library.home, study).glob("*.jsonl")):
        with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
            about = json.loads(file.readline())
            coder = ModelCoder(**about["coder"] | {"recipe": ModelRecipe.of(about["coder"]["recipe"])})
            journal = Journal(path, **about | {"coder": coder})
            if not study.follows(journal.token) and is_of(library, study, journal.study, journal.study_token):
                found.append(journal)
    return found


def is_of(library: Library, study: Study, name: str, token: str) -> bool:
    """Whether this is the study that had that name and token. A copy has its history too, but then it has the name."""
    if study.settings.frozen or not study.follows(token):
        return False
    with suppress(CodecurveError):
        return study.name == name or not Library(library.home).open(name).follows(token)
    return True


def sole_run(home: Path, study: Study) -> FileLock:
    """A lock, taken, that lets one run at a time pay for a study. It ends with its process, however that ends."""
    lock = FileLock(_folder(home, study) / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0.2)  # a page may be looking
    except Timeout:
        raise Conflict(f'A language model is coding "{study.name}" already. Wait for it, or cancel it.') from None
    return lock


def is_running(home: Path, study: Study) -> bool:
    """In any process."""
    try:
        if _folder(home, study).exists():
            sole_run(home, study).release()
    except Conflict:
        return True
    except OSError:  # a read-only home
        pass
    return False


def _folder(home: Path, study: Study) -> Path:
    # The token comes from a file that anyone may have made, so it is not trusted as a path.
    return home / "runs" / study.record["log"]["token"][0].as_py().encode().hex()[:64]
