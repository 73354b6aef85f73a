"""REFI-QDA projects (.qdpx), as NVivo, ATLAS.ti, MAXQDA and QualCoder export them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException, ElementTree

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold, tidy
from codecurve.conventions.wording import count, listed
from codecurve.importing.readers.files import File
from codecurve.importing.readers.offsets import Counting, best_counting
from codecurve.importing.readers.projects import Coded, Document, Project
from codecurve.study.terms import table

_LONG = 200  # two texts of this many characters are not the same by chance
_KINDS = {"TextSource": "document", "Representation": "document", "Transcript": "transcript"}


class _Text(NamedTuple):
    source: Element
    holder: Element  # the source itself, or the part of it that has the text
    text: str


def read(file: File) -> Project:
    with file.read_as("a REFI-QDA project"):
        return _ProjectReader(file).project()


def _guid(element: Element | None, attribute: str = "guid") -> str:
    return "" if element is None else element.get(attribute, "").strip("{}").lower()


def _spans(holder: Element) -> dict[Element, list[int]]:
    """The start and end of each selection. Those of a transcript are kept in its sync points."""
    points = {_guid(point): point.attrib["position"] for point in holder.iterfind("SyncPoint[@position]")}
    spans = {}
    for selection in holder.iterfind("PlainTextSelection"):
        spans[selection] = [selection.attrib["startPosition"], selection.attrib["endPosition"]]
    for selection in holder.iterfind("TranscriptSelection"):
        spans[selection] = [points.get(_guid(selection, end), "") for end in ("fromSyncPoint", "toSyncPoint")]
    return {selection: [*map(int, span)] for selection, span in spans.items() if all(span)}


class _ProjectReader:
    def __init__(self, file: File) -> None:
        self.file = file
        self.archive = file.archive()
        self.members = {PureWindowsPath(name).name.lower(): name for name in self.archive.namelist()}
        self.root = self._xml()
        self.users = {_guid(user): tidy(user.get("name", "")) for user in self.root.iterfind("Users/User")}
        self.codes = self._code_names()
        self.unread = set(self.root.iter("Coding"))
        # Beside named coders, codings with no user could be anyone's.
        self.users[""] = "" if self.root.find(".//Coding[@creatingUser]") is not None else file.stem

    def project(self) -> Project:
        texts = self._texts()
        origin = self.root.get("origin", "").lower()
        expected = Counting(utf16="nvivo" in origin, crlf=1 if re.search("atlas|qualcoder", origin) else 2)
        counting = best_counting([(text, list(chain(*_spans(holder).values()))) for _, holder, text in texts], expected)
        documents = dict[str, Document]()
        facts = self._facts()
        alike: dict[tuple[str, str], list[Document]] = defaultdict(list)
        for source, holder, text in texts:
            name = tidy(source.get("name", "")) or _guid(source)
            readings = self._readings(source, holder, text, counting)
            # MAXQDA has each coder work on a copy of their own. But two people may also give the same short answer.
            same = alike[text, "" if len(text) >= _LONG else re.sub(r"\W*(copy|\(\d+\))$", "", fold(name))]
            document = next((own for own in same if len(text) >= _LONG or not own.readings.keys() & readings), None)
            if not document:
                names = name, f"{name} ({_guid(source)[:8]})", f"{name} ({len(documents)})"
                document = Document(next(own for own in names if own not in documents), text)
                same.append(documents.setdefault(document.name, document))
            document.attributes |= facts[_guid(source)]
            for coder, applied in readings.items():
                document.readings.setdefault(coder, {"": []})[""] += applied

        every_reading = [reading for document in documents.values() for reading in document.readings.values()]
        used = Counter(coded.code for reading in every_reading for coded in reading[""])
        # A code that cannot be applied is a folder. Those of NVivo stay in the codebook, unused.
        folders = [] if "nvivo" in origin else self.root.findall(".//Code[@isCodable='false']")
        entries = [
            (self.codes[_guid(code)], code.findtext("Description", "").strip())
            for code in self.root.iterfind("CodeBook//Code")
            if self.codes[_guid(code)] in used or code not in folders
        ]
        skipped = Counter({"coding on pictures, sound, video, notes or areas of a PDF, or by nobody": len(self.unread)})
        skipped["document with the same text as another, which got its codings"] = len(texts) - len(documents)
        codes = table("codebook", pd.DataFrame(entries, columns=["code", "definition"])).assign(variable="")
        summary = f"{count(len(documents), 'document')}, {count(len(codes), 'code')}, {count(used.total(), 'coding')}"
        return Project(self.file.name, summary, [*documents.values()], [], skipped, codes, readers_assumed=True)

    def _xml(self) -> Element:
        found = [name for base, name in self.members.items() if base.endswith(".qde")]
        if not found:
            raise CodecurveError(f"{self.file.name} has no project.qde. Export it again as a REFI-QDA project.")
        try:
            root = ElementTree.fromstring(self.archive.read(found[0]))
        except DefusedXmlException as error:
            raise CodecurveError(f"{self.file.name} defines XML entities, which no REFI-QDA export does.") from error
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    def _tree(self, parent: Element, path: tuple[str, ...] = ()) -> Iterator[tuple[Element, tuple[str, ...]]]:
        for code in parent.iterfind("Code"):
            own = (*path, tidy(code.get("name", "")) or "(unnamed)")
            yield code, own
            yield from self._tree(code, own)

    def _code_names(self) -> dict[str, str]:
        """A code's own name; its path if the name repeats; and a number too if the path does."""
        codes = [entry for top in self.root.iterfind("CodeBook/Codes") for entry in self._tree(top)]
        repeats = Counter(fold(path[-1]) for _, path in codes)
        seen = Counter[str]()
        names = {}
        for code, path in codes:
            name = " > ".join(path) if repeats[fold(path[-1])] > 1 else path[-1]
            seen[fold(name)] += 1
            names[_guid(code)] = name if seen[fold(name)] == 1 else f"{name} ({seen[fold(name)]})"
        return names

    def _texts(self) -> list[_Text]:
        texts = []
        missing = defaultdict(list)
        holders = {
            own: source for source in self.root.iterfind("Sources/*") for own in (source, *source) if own.tag in _KINDS
        }
        for holder, source in holders.items():
            path = PureWindowsPath(holder.get("plainTextPath", "").rpartition("/")[2]).name
            inline = holder.findtext("PlainTextContent")
            if path.lower() in self.members:
                data = self.archive.read(self.members[path.lower()])
                texts.append(_Text(source, holder, File(path, data).text() if data else ""))
            elif inline is not None:
                texts.append(_Text(source, holder, inline))
            elif path:
                missing[_KINDS[holder.tag]].append(f'"{source.get("name")}" ({path})')
        if lacks := [f"{count(len(names), kind)}: {listed(names, 12)}" for kind, names in sorted(missing.items())]:
            raise CodecurveError(
                f"{self.file.name} lacks the text of {'; and of '.join(lacks)}. Export it again, with its documents."
            )
        if not any(text.strip() for _, _, text in texts):
            raise CodecurveError(f"{self.file.name} holds no text documents or transcripts, and only text is read.")
        return [entry for entry in texts if entry.text.strip()]

    def _readings(self, source: Element, holder: Element, text: str, counting: Counting) -> dict[str, list[Coded]]:
        """What each coder applied."""
        spans = _spans(holder)
        readings = defaultdict(list)
        indices = np.reshape(counting.indices(text, chain(*spans.values())), (-1, 2)).tolist()
        # A passage of a PDF is written twice under one GUID, as an area and as text. Either may hold its codings.
        areas = {_guid(area): area.findall("Coding") for area in source.iterfind("PDFSelection[@guid]")}
        spans = dict(zip(spans, indices, strict=True)) | {source: [], holder: []}
        for selection, span in spans.items():
            twin = areas.get(_guid(selection), [])
            for coding in selection.findall("Coding") or twin:
                code = self.codes.get(_guid(coding.find("CodeRef"), "targetGUID"))
                if code is None:
                    raise CodecurveError(f'{self.file.name}: "{source.get("name")}" has a code that is not listed.')
                # Someone else may have made the selection, so its user is only the last resort.
                user = _guid(coding, "creatingUser") or _guid(selection, "creatingUser")
                if coder := self.users.get(user) or user:
                    readings[coder].append(Coded(code, *span))
                    self.unread -= {coding, *twin}
        return readings

    def _facts(self) -> dict[str, dict[str, str]]:
        """The attributes of each source: those of its cases, and then its own."""
        names = {_guid(own): tidy(own.get("name", "")) for own in self.root.iterfind("Variables/Variable")}
        facts: dict[str, dict[str, str]] = defaultdict(dict)
        for owner in [*self.root.iterfind("Cases/Case"), *self.root.iterfind("Sources/*")]:
            for value in owner.iterfind("VariableValue"):
                name = names.get(_guid(value.find("VariableRef"), "targetGUID"))
                text = "".join(value.itertext()).strip()
                for source in [_guid(owner), *(_guid(ref, "targetGUID") for ref in owner.iterfind("SourceRef"))]:
                    if name and text:
                        facts[source] |= {name: text}
        return facts
