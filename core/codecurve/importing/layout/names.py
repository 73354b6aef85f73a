"""Guess what the names of folders, files and sheets stand for: by their words, and by what varies with them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import PurePath

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.excerpt import Excerpt
from codecurve.importing.likeness import CHANCE, agreement, differing, together
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.sheets import Sheet

# These name a round only beside a coder's name, since "R1" alone may be a rater.
_SHORT_ROUND = re.compile(r"(?<![^\W_])(?:r|week|wk|woche|semaine)[ _.-]*(\d+)(?![^\W_])|第(\d+)[回轮週周]", re.I)
_QUESTION = re.compile(r"(q|question|frage|問)[ _.-]*\d", re.IGNORECASE)
_BREAK = re.compile(r"[\s_.()\[\]-]+")


@dataclass(frozen=True, eq=False)
class _NamePart:
    """One part of the names, such as the first word of each sheet's."""

    source: str
    values: list[str]


def guess_names(excerpt: Excerpt, mapping: Mapping, known_coders: Collection[str]) -> Mapping:
    """The mapping with all that the names say, for each sheet."""
    sheets = excerpt.sheets
    coding = excerpt.named(*mapping.coding_columns)
    coded = np.array([any(map(sheet.has, mapping.coding_columns)) for sheet in sheets])
    have_a_coder_column = all(sheet.has(mapping.coder) for sheet in compress(sheets, coded))
    by_name = mapping.coders not in ("headers", "rows") and not have_a_coder_column
    about, parts = _said_outright(sheets, coded, mapping, by_name, set(map(fold, known_coders)))
    sentence = excerpt.sentences(mapping)
    labels = excerpt.labels(coding)
    reader = excerpt.groups(mapping.coder)
    rows = coded[excerpt.sheet]

    def varies(part: _NamePart) -> bool:
        return bool(coded.any()) and len(set(part.values)) > 1

    def alike(part: _NamePart, *fixed: Array) -> float:
        """How far the sheets that differ in this part agree on a sentence. NaN if they have none in common."""
        group = together(sentence, reader, *fixed)[rows]
        return agreement(group, labels[rows]) if differing(group, excerpt.by_sheet(part.values)[rows]) else np.nan

    def as_coder(part: _NamePart) -> tuple[object, ...]:
        others = [excerpt.by_sheet(other.values) for other in parts if other is not part and other.source != "folder"]
        return (
            f"{part.source}s" == mapping.coders and any(part.values),
            any(fold(value) in map(fold, known_coders) for value in part.values),
            varies(part) and any(map(lexicon.names_a_coder, part.values)),
            np.fmax(np.fmax(alike(part, *others), alike(part) - 1), -3),
            varies(part) and not all(re.search(r"\d", value) for value in part.values),
            part.source == "file",
        )

    if by_name and parts and "coder" not in mapping.names.values():
        coder = max(parts, key=as_coder)
        parts.remove(coder)
        for own, value, sheet in compress(zip(about, coder.values, sheets, strict=True), coded):
            stem = PurePath(sheet.file).stem
            own["coder"] = lexicon.coder_named(value or lexicon.in_name(stem)[0] or stem)
        if not mapping.coder:
            mapping = replace(mapping, coders="sheets" if coder.source == "sheet" else "files")
    coders = excerpt.by_sheet([own.get("coder", "") for own in about])
    one_thing = not mapping.variable and not mapping.headers and (len(coding) == 1 or mapping.coders == "headers")
    for part in filter(varies, list(parts)):
        is_code = one_thing and mapping.text and alike(part, coders) < CHANCE
        if is_code or (all(map(_QUESTION.match, part.values)) and np.isnan(alike(part, coders))):
            parts.remove(part)
            for own, value in zip(about, part.values, strict=True):
                own["code" if is_code else "question"] = value
    about = [own | mapping.about(sheet.path) for own, sheet in zip(about, sheets, strict=True)]
    mapping = _with_prefixes(excerpt, mapping, about, parts)
    return replace(mapping, sheets={sheet.path: own for sheet, own in zip(sheets, about, strict=True) if own})


def _said_outright(
    sheets: Collection[Sheet], coded: Array, mapping: Mapping, by_name: bool, known: set[str]
) -> tuple[list[dict[str, str]], list[_NamePart]]:
    """What the mapping or the names' own words say of each sheet, and the parts of the names that are left."""
    about: list[dict[str, str]] = [{} for _ in sheets]
    parts = []
    for source in "folder", "file", "sheet":
        names = [
            {"folder": sheet.folder, "file": PurePath(sheet.file).stem, "sheet": sheet.name}[source] for sheet in sheets
        ]
        meaning = mapping.names.get(source)
        rests = []
        for own, name in zip(about, names, strict=True):
            rest, said = lexicon.in_name(name)
            if meaning and meaning != "nothing" and name:
                said[meaning] = lexicon.coder_named(rest or name) if meaning == "coder" else said.get(meaning, name)
            if meaning != "nothing":
                own |= said
            rests.append(rest)
        if coded.any():  # the name of a file of texts says nothing of the others' names
            rests = [rest if has_codes else rests[coded.argmax()] for rest, has_codes in zip(rests, coded, strict=True)]
        short = [_SHORT_ROUND.sub("", rest).strip(" _.-") for rest in rests]
        if by_name and all(short) and known.isdisjoint(map(fold, rests)) and len(set(short)) >= min(2, len(set(rests))):
            for own, rest in zip(about, rests, strict=True):
                if found := _SHORT_ROUND.search(rest):
                    own.setdefault("round", str(int(found[1] or found[2])))
            rests = short
        if not meaning and (any(rests) or source == "file"):
            parts += [_NamePart(source, values) for values in _halves(rests)]
    return about, parts


def _halves(names: list[str]) -> list[list[str]]:
    """`Q1 (ann)`, `Q1 (bo)` and `Q2 (ann)` have two parts, since each varies while the other stays."""
    split = [list(filter(None, _BREAK.split(name))) for name in names]
    for cut in 1, -1:
        halves = [[" ".join(own[:cut]) for own in split], [" ".join(own[cut:]) for own in split]]
        if all(all(half) and 1 < len(set(half)) < len(set(names)) for half in halves):
            return halves
    return [names]


def _with_prefixes(excerpt: Excerpt, mapping: Mapping, about: list[dict[str, str]], parts: list[_NamePart]) -> Mapping:
    """Where ids start again, each sheet's are set apart by what is left of its names."""
    lots = []
    for place, sheet in enumerate(excerpt.sheets):
        coders = sheet[mapping.coder].head(99).tolist()
        names = [part.values[place] for part in parts]
        lots.append(" ".join(name for name in names if name and name not in coders))
    texts = excerpt.named(mapping.text)
    if not mapping.ids and mapping.sentence and texts and texts[0].present.all():
        told = excerpt.by_sheet([own.get("document", "") + own.get("question", "") for own in about])
        ids = together(excerpt.groups(mapping.document, *mapping.sentence), told)
        lot = together(excerpt.by_sheet(lots), excerpt.by_sheet([own.get("round", "") for own in about]))
        clashes = differing(ids, texts[0].numbers)
        if 2 * clashes > max(2, differing(ids, lot)) and not differing(together(ids, lot), texts[0].numbers):
            mapping = replace(mapping, ids="restart")
    if mapping.ids == "restart":
        for own, name in zip(about, lots, strict=True):
            own.setdefault("prefix", name)
    return mapping
