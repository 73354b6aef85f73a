"""A file's bytes, its text and its archive members, within the limits on size."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import chardet

from codecurve.basics import files
from codecurve.basics.errors import CodecurveError

LARGEST_FILE, LARGEST_UNPACKED = 500 * 10**6, 2 * 10**9
# What spreadsheets save. With every other candidate in play, a file with few accents is too often misjudged.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "mac_roman"),
    *("cp874", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
)


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)
    folder: str = ""  # the name of the one that it is in, on disk or in a zip

    def __post_init__(self) -> None:
        _check_size(self.name, len(self.data))

    @classmethod
    def at(cls, path: str | Path) -> "File":
        path = Path(path)
        try:
            with path.open("rb") as file:
                refuse_backup(path.name, file.peek())  # whatever its size
                _check_size(path.name, path.stat().st_size)
                return cls(path.name, file.read(), path.absolute().parent.name)
        except OSError as error:
            raise CodecurveError(f"{path} cannot be read: {error.strerror}. Check the name.") from error

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    @cached_property
    def encoding(self) -> str | None:
        found = chardet.detect(self.data, max_bytes=len(self.data) + 1, include_encodings=ENCODINGS, compat_names=False)
        return found["encoding"]

    def text(self, encoding: str = "") -> str:
        found = encoding or self.encoding
        if not found:
            raise CodecurveError(f"{self.name} is binary, not text. Save it as CSV or .xlsx.")
        with self.read_as(f"{found} text"):
            text = self.data.decode(found).removeprefix("\ufeff")
        if "\0" in text:
            raise CodecurveError(f"{self.name} is binary or damaged: it holds NUL bytes. Save it as CSV or .xlsx.")
        return text

    def records(self, encoding: str = "") -> list[dict[str, Any]]:
        """The objects of a JSON list or of JSON Lines."""
        text = self.text(encoding).strip()
        records: list[Any] = []
        decoder = json.JSONDecoder()
        position = 0
        with self.read_as("JSON"):
            while position < len(text):
                value, position = decoder.raw_decode(text, position)
                records += value if isinstance(value, list) else [value]
                while position < len(text) and text[position].isspace():
                    position += 1
            if "\\ud" in text or "\\uD" in text:  # half an emoji, left by a tool that cut a text, cannot be stored
                whole = json.dumps(records, ensure_ascii=False).encode("utf-16", "surrogatepass")
                records = json.loads(whole.decode("utf-16", "replace"))
        if not records or not all(isinstance(record, dict) for record in records):
            raise CodecurveError(f"{self.name} holds no list of JSON objects. Give one object per row.")
        return records

    def archive(self) -> zipfile.ZipFile:
        """Open a zip in memory. A member never yields more than its stated size, so the total can be trusted."""
        with self.read_as(f"a {self.suffix} file"):
            archive = zipfile.ZipFile(io.BytesIO(self.data))
        self.check_unpacked(sum(member.file_size for member in archive.infolist()))
        return archive

    def check_unpacked(self, size: int) -> None:
        if size > LARGEST_UNPACKED:
            raise CodecurveError(f"{self.name} unpacks to {size / 1e9:.1f} GB, over the limit of 2 GB. Split it.")

    @contextmanager
    def read_as(self, what: str) -> Iterator[None]:
        """Turn whatever a parser raises on a malformed file into a refusal."""
        try:
            yield
        except (CodecurveError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in a Rust parser is no Exception
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()[:200]
            raise CodecurveError(
                f"{self.name} cannot be read as {what}: it is cut off, damaged or of another kind ({cause}). "
                "Save or export it again."
            ) from error


def refuse_backup(name: str, head: bytes) -> None:
    if files.is_database(head):
        raise CodecurveError(
            f"{name} is a backup, which is restored and not imported. "
            "Use `codecurve restore STUDY FILE`, or Data → Study → Restore."
        )


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise CodecurveError(f"{name} has {size / 1e6:,.0f} MB, over the limit of 500 MB. Split it into several files.")
