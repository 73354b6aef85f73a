"""The one way to write a file: a draft beside it takes its place, so it is replaced whole or not at all."""

import os
import re
import secrets
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from codecurve.basics import interrupts
from codecurve.basics.errors import CodecurveError

IN_USE = "Another program has the file open. Close it there and try again."
_ABANDONED_SECONDS = 24 * 3600
_OWN_FOLDERS = "studies", "trash", "cache", "secrets", "locks", "receipts", "demos", "encoder", "runs"
# By their words, since DuckDB passes on the system's errors only as text.
_CAUSES = {
    r"set lock|used by another process|already open in|WinError 3[23]\b": IN_USE,
    r"Out of Memory Error|Cannot allocate memory": "The memory is full. Close other programs and try again.",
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
    target = Path(os.path.realpath(target))
    at_first = 0o666 if mode is None and not target.exists() else 0o600  # nobody reads a private file's draft
    with (
        drafted(target, saving, mode) as draft,
        open(draft, "xb", opener=lambda path, flags: os.open(path, flags, at_first)) as file,
    ):
        yield file


@contextmanager
def drafted(target: Path, saving: str = "", mode: int | None = None, sole_writer: bool = False) -> Iterator[Path]:
    """A free path, for a writer that opens its own files. What it leaves there becomes `target`.

    Drafts that a crash left are removed after a day, or at once by the target's `sole_writer`.
    """
    own = f".codecurve-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.with_name(f"{own}{secrets.token_hex(6)}.draft")
    _remove(target.parent, ".codecurve-*.draft*", older_than=_ABANDONED_SECONDS)
    if sole_writer:
        _remove(target.parent, f"{own}*")
    old = target.stat() if target.exists() else None
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        _set_permissions(draft, old, mode)
        with interrupts.held(saving):
            draft.replace(target)
            _sync_folder(target.parent)
    finally:
        with interrupts.held():
            _remove(target.parent, f"{draft.name}*")


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which is written to and never replaced."""
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path))
    return bool(is_descriptor) or (path.exists() and not path.is_file() and not path.is_dir())


def is_among_our_own(path: Path, home: Path) -> bool:
    """However it is spelt or linked to. The home itself may be a lab's working folder."""
    above = [folder for folder in Path(os.path.realpath(path)).parents if folder.exists()]
    return any(folder.samefile(home / own) for own in _OWN_FOLDERS if (home / own).exists() for folder in above)


def is_database(head: bytes) -> bool:
    """Whether a file that starts with these bytes is DuckDB's, as a study and a backup are."""
    return head[8:12] == b"DUCK" and b"\0" in head[12:20]


def check_writable(target: Path) -> None:
    """Refuse now what `writing` would fail at later, and a file that has been made read-only."""
    folder = Path(os.path.realpath(target)).parent
    if not folder.is_dir():
        raise CodecurveError(f"There is no folder {folder} to write {target.name} in.")
    if not os.access(folder, os.W_OK):
        raise CodecurveError(f"{target} cannot be written: its folder is read-only for you. Choose another folder.")
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise CodecurveError(f"{target} is read-only, so it was not replaced. Choose another name.")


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


def _set_permissions(draft: Path, old: os.stat_result | None, mode: int | None) -> None:
    if old and hasattr(os, "chown"):
        with suppress(OSError):  # anyone may keep the group, but only root the owner
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    with suppress(OSError):  # some file systems have no modes
        if mode is not None:
            draft.chmod(mode)
        elif old:
            draft.chmod(stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(folder: Path, pattern: str, older_than: int = 0) -> None:
    for path in folder.glob(pattern):
        with suppress(OSError):
            if not older_than or path.stat().st_mtime < time.time() - older_than:
                path.unlink()
