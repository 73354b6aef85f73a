"""Tell which coding tool wrote a file, and hand it to that tool's reader or refuse it by name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.readers import doccano, label_studio, prodigy, qdpx
from codecurve.importing.readers.files import File
from codecurve.importing.readers.projects import OWN_TABLE, JsonObject, Project
from codecurve.importing.readers.sheets import Sheet

JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".qdpx", ".ann")  # that only these tools write
_PASSAGES = (
    "lists only the coded passages. Without the uncoded text, agreement, prevalence and learning curves would be "
    "wrong. Export the project as REFI-QDA (.qdpx) and import that."
)
# Exports that are not read, by their keys or headers as `lexicon.plain` spells them.
_REFUSED = {
    "id document tag content": f"from Taguette {_PASSAGES}",
    "mediatitle excerptcopy": f"from Dedoose {_PASSAGES}",
    "documentname code segment": f"from MAXQDA {_PASSAGES}",
    "dokumentname code segment": f"from MAXQDA {_PASSAGES}",
    "collection document layer feature position": f"is an export of INCEpTION or WebAnno. {OWN_TABLE}",
    "fields responses": f"is an export of Argilla. {OWN_TABLE}",
    "labelannotations spanannotations": f"is an export of Potato. {OWN_TABLE}",
    "instanceidtolabeltovalue": f"is an export of Potato. {OWN_TABLE}",
    "user instanceid displayedtext": f"is an export of Potato. {OWN_TABLE}",
    "annotations annotationapprover": f"is from an early doccano, with numbers for labels. {OWN_TABLE}",
}


def from_files(files: Sequence[File], encoding: str) -> tuple[list[Project], list[tuple[File, list[JsonObject]]]]:
    """The tools' exports among the files, and the files that are left for other readers, with any JSON in them."""
    projects = []
    others = []
    together = defaultdict(list)
    for file in files:
        if file.suffix == ".ann" or b"#FORMAT=WebAnno" in file.data[:20]:
            tool = "brat" if file.suffix == ".ann" else "INCEpTION or WebAnno"
            raise CodecurveError(f"{file.name} is an export of {tool}. {OWN_TABLE}")
        records = file.records(encoding) if file.suffix in JSON else []
        keys = {key for record in records for key in record}
        _refuse(file.name, keys)
        listing = any(isinstance(record.get(key), list) for record in records for key in doccano.LABELS)
        if file.suffix == ".qdpx":
            projects.append(qdpx.read(file))
        elif {"data", "annotations"} <= keys and isinstance(records[0].get("data"), dict):
            with file.read_as("a Label Studio export"):
                projects.append(label_studio.read(file.name, records))
        elif {"annotation_id", "annotator"} <= keys:
            raise CodecurveError(f"{file.name} is Label Studio's JSON-MIN, which omits skipped tasks. Export as JSON.")
        elif {"_input_hash", "answer"} <= keys:
            together[prodigy.read, "a Prodigy export"].append((file, records))
        elif listing and keys & {"text", "data"} and set(map(lexicon.plain, keys)).isdisjoint(lexicon.HEADERS["coder"]):
            together[doccano.read, "a doccano export"].append((file, records))
        else:
            others.append((file, records))
    for (read, what), own in together.items():
        alike = len(own) > 1 and len({file.name for file, _ in own}) == 1  # so only their folders can name the coders
        source = listed([file.name for file, _ in own], 6)
        with File(source, b"").read_as(what):
            projects.append(read(source, [((alike and file.folder) or file.stem, records) for file, records in own]))
    return projects, others


def from_sheet(sheet: Sheet) -> Project | None:
    """The project in a table that a tool exported, or None if it is a plain table."""
    headers = list(sheet.rows)
    file = File(sheet.file, b"")
    _refuse(str(sheet), headers)
    if {"id", "annotationid", "annotator"} <= set(map(lexicon.plain, headers)):
        with file.read_as("a Label Studio export"):
            return label_studio.from_sheet(sheet)
    if file.suffix == ".csv" and headers[:2] + headers[-2:] == ["id", "text", "label", "Comments"]:
        examples = sheet.rows.iloc[:, :-1].assign(label=sheet["label"].str.findall("[^#]+")).to_dict("records")
        return doccano.read(file.name, [(file.stem, examples)])
    return None


def _refuse(source: str, keys: Iterable[str]) -> None:
    present = set(map(lexicon.plain, keys))
    for known, reason in _REFUSED.items():
        if present.issuperset(known.split()):
            raise CodecurveError(f"{source} {reason}")
    if any(key.endswith(".responses.users") for key in keys):
        raise CodecurveError(f"{source} is an export of Argilla. {OWN_TABLE}")
