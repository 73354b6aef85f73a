"""Public coded corpora: where each is, how it is checked, and how it is read."""

import hashlib
import json
import tomllib
from dataclasses import dataclass, field
from http.client import HTTPException, IncompleteRead
from pathlib import PurePosixPath
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from codecurve.basics import paths
from codecurve.basics.errors import CodecurveError
from codecurve.importing.layout.guess import propose
from codecurve.importing.pipeline import prepare_import
from codecurve.importing.readers.contents import open_files
from codecurve.importing.readers.files import LARGEST_FILE, File
from codecurve.importing.receipt import Receipt
from codecurve.study.library import Library
from codecurve.study.record import START
from codecurve.study.view import Study

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class PublicCorpus:
    name: str
    title: str
    about: str
    credit: str
    licence: str
    language: str
    url: str
    sha256: str
    mapping: dict[str, Any] = field(default_factory=dict)
    # For a zip of JSON files, one per document and coder: the keys of its sentences and of its shared fields.
    nested: dict[str, str] = field(default_factory=dict)


def corpora() -> dict[str, PublicCorpus]:
    entries = tomllib.loads((paths.DATA / "corpora.toml").read_text("utf-8"))
    return {name: PublicCorpus(name, **entry) for name, entry in entries.items()}


def download(corpus: PublicCorpus, library: Library, name: str) -> Receipt:
    """Fetch a corpus, check it, and store it as a new study."""
    if name in library.names():
        raise CodecurveError(f'A study named "{name}" exists already. Rename or delete it first.')
    file = _fetch(corpus)
    contents = open_files([_flat(file, **corpus.nested) if corpus.nested else file])
    study = Study(name).with_settings(credit=f"{corpus.credit} {corpus.licence}.")
    study = study.closed(START, f"Downloaded {corpus.title}")
    study, receipt = prepare_import(study, contents, propose(study, contents, corpus.mapping), corpus.language)
    library.create(study)
    return receipt


def _fetch(corpus: PublicCorpus) -> File:
    failed = f"{corpus.title} could not be downloaded:"
    try:
        with urlopen(corpus.url, timeout=_PATIENCE_SECONDS) as response:
            data = response.read(LARGEST_FILE + 1)
            if response.length:  # bytes that were promised and did not come
                raise IncompleteRead(data)
    except HTTPError as error:
        raise CodecurveError(f"{failed} {error.url} answered {error.code}. Try again later.") from error
    except URLError as error:
        raise CodecurveError(f"{failed} this computer seems to be offline or blocked ({error.reason}).") from error
    except (OSError, HTTPException) as error:
        raise CodecurveError(f"{failed} the connection broke off before the end. Try again.") from error
    if hashlib.sha256(data).hexdigest() != corpus.sha256:
        raise CodecurveError(f"{failed} {response.url} gave something else: its SHA-256 differs. Try again.")
    return File(PurePosixPath(corpus.url).name, data)


def _flat(file: File, sentences: str, shared: str) -> File:
    archive = file.archive()
    parts = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
    records = [{**part[shared], **sentence} for part in parts for sentence in part[sentences]]
    return File(f"{file.stem}.json", json.dumps(records).encode())
