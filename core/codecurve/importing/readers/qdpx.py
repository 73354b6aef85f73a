"""REFI-QDA projects (.qdpx), as NVivo, ATLAS.ti, MAXQDA and QualCoder export them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml import DefusedXmlException, ElementTree

from codecurve.cells import fold, tidy
from codecurve.errors import CodecurveError
from codecurve.importing.readers.files import File
from codecurve.importing.readers.offsets import Counting, best_counting
from codecurve.importing.readers.projects import Coded, Document, Project
from codecurve.study.terms import table
from codecurve.wording import count, listed


def read_qdpx(file: File) -> Project:
    archive = file.archive()
    with file.read_as("a REFI-QDA project"):
        return _Reader(file, archive).project()


def _guid(element: Element | None, attribute: str = "guid") -> str:
    return "" if element is None else element.get(attribute, "").strip("{}").lower()


def _base_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name


class _Reader:
    def __init__(self, file: File, archive: ZipFile) -> None:
        self.file, self.archive = file, archive
        self.members = {_base_name(name).lower(): name for name in archive.namelist()}
        self.root = self._xml()
        self.users = {_guid(user): tidy(user.get("name", "")) for user in self.root.iterfind("Users/User")}
        self.codes = self._code_names()
        self.codings = 0

    def project(self) -> Project:
        texts = self._texts()
        origin = self.root.get("origin", "").lower()
        expected = Counting(utf16="nvivo" in origin, crlf=1 if "atlas" in origin else 2)
        counting = best_counting([(text, self._offsets(holder)) for _, holder, text in texts], expected)
        # MAXQDA has each coder work on a copy of their own.
        by_text: dict[str, Document] = {}
        for source, holder, text in texts:
            taken = {document.name for document in by_text.values()}
            name = tidy(source.get("name", "")) or _guid(source)
            name = f"{name} ({_guid(source)[:8]})" if name in taken else name
            document = by_text.setdefault(text, Document(name, text))
            document.attributes |= self._attributes(source)
            self._add_codings(document, source, holder, counting)

        notes = []
        if copies := len(texts) - len(by_text):
            notes.append(f"Merged {count(copies, 'document')} with another that has the same text.")
        if skipped := len(self.root.findall(".//Coding")) - self.codings:
            notes.append(f"Skipped {count(skipped, 'coding')} on pictures, sound, video, notes or areas of a PDF.")
        entries = [(self.codes[_guid(code)], code.findtext("Description", "").strip()) for code, _ in self._all_codes()]
        codes = table("codebook", {"code": [e[0] for e in entries], "definition": [e[1] for e in entries]})
        summary = f"{count(len(by_text), 'document')}, {count(len(codes), 'code')}, {count(self.codings, 'coding')}"
        documents = list(by_text.values())
        return Project(self.file.name, summary, documents, notes, codes.assign(variable=""), readers_assumed=True)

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
            yield code, (own := (*path, tidy(code.get("name", "")) or "(unnamed)"))
            yield from self._tree(code, own)

    def _all_codes(self) -> list[tuple[Element, tuple[str, ...]]]:
        return [entry for top in self.root.iterfind("CodeBook/Codes") for entry in self._tree(top)]

    def _code_names(self) -> dict[str, str]:
        """A code's own name; its path if the name repeats; and a number too if the path does."""
        codes = self._all_codes()
        repeats, seen = Counter(fold(path[-1]) for _, path in codes), Counter[str]()
        names = {}
        for code, path in codes:
            name = " > ".join(path) if repeats[fold(path[-1])] > 1 else path[-1]
            seen[fold(name)] += 1
            names[_guid(code)] = name if seen[fold(name)] == 1 else f"{name} ({seen[fold(name)]})"
        return names

    def _texts(self) -> list[tuple[Element, Element, str]]:
        """Each source that has a text, the element that holds the text, and the text."""
        texts, missing = [], []
        for source in self.root.iterfind("Sources/*"):
            holder = source if source.tag == "TextSource" else source.find("Representation")
            if holder is None:
                continue
            path = _base_name(holder.get("plainTextPath", ""))
            if path.lower() in self.members:
                data = self.archive.read(self.members[path.lower()])
                texts.append((source, holder, File(path, data).text() if data else ""))
            elif (inline := holder.findtext("PlainTextContent")) is not None:
                texts.append((source, holder, inline))
            elif path:
                missing.append(f'"{source.get("name")}" ({path})')
        if missing:
            raise CodecurveError(
                f"{self.file.name} lacks the text of {count(len(missing), 'document')}: {listed(missing, 12)}. "
                "Export the project again, with its documents included."
            )
        if not any(text.strip() for _, _, text in texts):
            raise CodecurveError(
                f"{self.file.name} holds no text documents, and only text can be split into sentences."
            )
        return [entry for entry in texts if entry[2].strip()]

    def _offsets(self, holder: Element) -> list[int]:
        selections = holder.findall("PlainTextSelection")
        return [int(selection.attrib[end]) for selection in selections for end in ("startPosition", "endPosition")]

    def _add_codings(self, document: Document, source: Element, holder: Element, counting: Counting) -> None:
        indices = counting.indices(document.text, self._offsets(holder))
        selections = zip(holder.findall("PlainTextSelection"), indices[::2], indices[1::2], strict=True)
        for selection, start, end in [*selections, (source, None, None)]:
            if start is not None and start > len(document.text):
                raise CodecurveError(
                    f'{self.file.name} codes a passage beyond the end of "{document.name}", so the text is not the '
                    "one that was coded. Export the project again."
                )
            for coding in selection.iterfind("Coding"):
                if (code := self.codes.get(_guid(coding.find("CodeRef"), "targetGUID"))) is None:
                    raise CodecurveError(f'{self.file.name} uses a code in "{document.name}" that its codebook lacks.')
                # Someone else may have made the selection, so its user is only the last resort.
                user = _guid(coding, "creatingUser") or _guid(selection, "creatingUser")
                coder = self.users.get(user) or user or self.file.stem
                document.readings.setdefault(coder, {"": []})[""].append(Coded(code, start, end))
                self.codings += 1

    def _attributes(self, source: Element) -> dict[str, str]:
        names = {_guid(variable): variable.get("name", "") for variable in self.root.iterfind("Variables/Variable")}
        cases = [
            case
            for case in self.root.iterfind("Cases/Case")
            if _guid(source) in (_guid(reference, "targetGUID") for reference in case.iterfind("SourceRef"))
        ]
        values = [value for owner in (*cases, source) for value in owner.iterfind("VariableValue")]
        found = {
            names.get(_guid(v.find("VariableRef"), "targetGUID"), ""): "".join(v.itertext()).strip() for v in values
        }
        return {tidy(name): value for name, value in found.items() if tidy(name) and value}
