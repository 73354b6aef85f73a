"""Guess a mapping from the sheets' headers and a sample of their rows."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from codecurve.cells import LONG_COLUMNS, fold
from codecurve.importing import words
from codecurve.importing.layout.coding import guess_coding
from codecurve.importing.layout.identity import guess_identity
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.layout.sample import Sample, is_prose, separator_in
from codecurve.importing.readers.sheets import Sheet

_ROLES = ("document", "sentence", "text", "round", "coder", "variable", "note")
_OWN_NAMES = {
    "document": {"doc", "docid", "documentid"},
    "sentence": {"id", "sentid", "sentenceid"},
    "round": {"iteration"},
}


def guess(sheets: Sequence[Sheet], known_codes: Collection[str] = (), given: dict[str, Any] | None = None) -> Mapping:
    """The rest of the guess builds on the roles that are `given`."""
    if not sheets:
        return Mapping()
    if long := _long_format(sheets, known_codes):
        return long
    given = given or {}
    sample = Sample(sheets, mapping := Mapping().updated(given))
    if not any(sheet.has_header for sheet in sheets) and not given.get("coder"):
        return _bare_ratings(sample)
    mapping = guess_identity(sample, mapping, settled=set(given))
    return guess_coding(sample, mapping, known_codes, given.get("coders", ""))


def _long_format(sheets: Sequence[Sheet], known_codes: Collection[str]) -> Mapping | None:
    long = [sheet for sheet in sheets if sheet.has("coder") and sheet.has("codes")]
    found = {fold(header): header for sheet in long for header in sheet.rows if fold(header) in LONG_COLUMNS}
    headers = {words.plain(header) for sheet in long for header in sheet.rows}
    # A header such as `doc_id` or `sentence_id` says that this is a lab's own layout after all.
    near = any(role not in found and headers & names for role, names in _OWN_NAMES.items())
    if not long or near or ("text" not in found and ("sentence" not in found or is_prose(long[0]["sentence"]))):
        return None
    separator = separator_in(pd.concat([sheet["codes"] for sheet in long]), known_codes)
    roles = {role: found[role] for role in _ROLES if role in found}
    return Mapping(lists=(found["codes"],), missing=(), separator=separator).updated(roles)


def _bare_ratings(sample: Sample) -> Mapping:
    first, *rest = sample.columns
    cells = sample.filled(first)
    # A first column that never repeats, beside ratings that do, is the units' id.
    is_id = len(rest) > 1 and len(cells) > 3 and cells.is_unique and not sample.filled(rest[0]).is_unique
    return Mapping(sentence=(first,) * is_id, coders="headers", categories=tuple(sample.columns[is_id:]))
