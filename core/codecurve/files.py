"""The one way to write a file: a draft beside it takes its place, so it is replaced whole or not at all."""

import os
import re
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from codecurve import interrupts
from codecurve.errors import CodecurveError

_ABANDONED_SECONDS = 24 * 3600
# By their words, since DuckDB passes on the system's errors only as text.
_CAUSES = {
    r"set lock|another process|already open in|WinError 3[23]\b": (
        "Another program has the file open. Close it there and try again."
    ),
    r"WinError 5\b": "The file is read-only, or another program has it open. Close it there and try again.",
    r"No space left|not enough space|quota exceeded|File too large": "The disk is full. Free some space and try again.",
    r"Permission denied|not permitted|Read-only file system|Access is denied": (
        "The file or its folder is read-only, or another account's. Change its permissions, or work on a copy."
    ),
}


@contextmanager
def writing(target: Path, mode: int | None = None, saving: str = "") -> Iterator[BinaryIO]:
    """An open file that becomes `target` if the block succeeds. Without a `mode`, it keeps the target's permissions.

    `saving` is its name in the message for Ctrl-C. A failure is an OSError, which `explained` puts in plain words.
    """
    if is_stream(target):
        with target.open("ab") as file:
            yield file
        return
    old = target.stat() if target.exists() else None
    if old and mode is None:
        mode = stat.S_IMODE(old.st_mode)

    def create(path: str, flags: int) -> int:
        return os.open(path, flags, 0o666 if mode is None else 0o600)

    with drafted(target, saving) as draft, open(draft, "xb", opener=create) as file:
        yield file
        if old and hasattr(os, "chown"):
            with suppress(OSError):  # anyone may keep the group, but only root the owner
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
        if mode is not None:
            with suppress(PermissionError):  # some file systems have no modes
                draft.chmod(mode)


@contextmanager
def drafted(target: Path, saving: str = "") -> Iterator[Path]:
    """A free path, for a writer that opens its own files. What it leaves there becomes `target`, through any link."""
    target = Path(os.path.realpath(target))
    draft = target.with_name(f".codecurve-{secrets.token_hex(8)}.draft")
    _sweep(target.parent)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with interrupts.held(saving):
            draft.replace(target)
            _sync_folder(target.parent)
    finally:
        with interrupts.held(), suppress(OSError):
            draft.unlink()


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which is written to and never replaced."""
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path))
    return bool(is_descriptor) or (path.exists() and not path.is_file() and not path.is_dir())


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn the system's error into one for users: `failure`, then the cause and its fix."""
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, as `head` does
        raise
    except OSError as error:
        raise CodecurveError(f"{failure} {cause(error) or f'{error.strerror or error}.'}") from error


def cause(error: Exception) -> str:
    """Why the system refused and what to do about it, if it is one of the usual reasons."""
    return next((words for pattern, words in _CAUSES.items() if re.search(pattern, str(error), re.IGNORECASE)), "")


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sweep(folder: Path) -> None:
    """Remove the drafts that a crash left."""
    for draft in folder.glob(".codecurve-*.draft*"):
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                draft.unlink()
