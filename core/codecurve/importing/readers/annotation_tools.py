"""The JSON exports of Label Studio, Prodigy and doccano."""

import re
from collections import Counter, defaultdict
from typing import Any

from codecurve.arrays import digest
from codecurve.cells import tidy
from codecurve.errors import CodecurveError
from codecurve.importing import words
from codecurve.importing.readers.files import File
from codecurve.importing.readers.offsets import COUNTINGS, Counting, best_counting
from codecurve.importing.readers.projects import Coded, Document, Project
from codecurve.importing.readers.sheets import cell_text
from codecurve.study.terms import ADJUDICATED, DEFAULT_VARIABLE
from codecurve.wording import count, listed

Record = dict[str, Any]
Reading = dict[str, list[Coded]]
_NO_OPTION = "no option"
_DOCCANO_LABELS = ("label", "labels", "cats", "entities")


def read_export(file: File, records: list[Record]) -> Project | None:
    """The project in a tool's export, or None if the records are a plain table."""
    keys = {key for record in records for key in record}
    if {"data", "annotations"} <= keys and isinstance(records[0].get("data"), dict):
        with file.read_as("a Label Studio export"):
            return _label_studio(file, records)
    if {"_input_hash", "answer"} <= keys:
        with file.read_as("a Prodigy export"):
            return _prodigy(file, records)
    if {"annotation_id", "annotator"} <= keys:
        raise CodecurveError(f"{file.name} is Label Studio's JSON-MIN, which omits skipped tasks. Export as JSON.")
    listing = any(isinstance(record.get(key), list) for record in records for key in _DOCCANO_LABELS)
    if listing and "text" in keys and not any(words.plain(key) in words.HEADERS["coder"] for key in keys):
        with file.read_as("a doccano export"):
            return _doccano(file, records)
    return None


def _attributes(values: Record, *leave: str) -> dict[str, str]:
    simple = {key: value for key, value in values.items() if not isinstance(value, list | dict)}
    return {tidy(key): cell_text(value) for key, value in simple.items() if key not in leave and tidy(key)}


def _skipped(source: str, reasons: Counter[str], noun: str) -> list[str]:
    return [f"{source}: skipped {count(number, noun)} {reason}." for reason, number in reasons.items() if number]


def _label_studio(file: File, tasks: list[Record]) -> Project:
    skipped, unused, kinds = Counter[str](), Counter[str](), dict[str, str]()
    fields = Counter(r["to_name"] for task in tasks for a in task["annotations"] for r in a["result"] if "to_name" in r)
    documents = []
    for task in tasks:
        data = task["data"]
        texts = [key for key in (*fields, "text") if isinstance(data.get(key), str)]
        text_field = texts[0] if texts else max(data, key=lambda key: len(str(data[key])))
        text = str(data[text_field] or "")
        document = Document(cell_text(task["id"]), text, _attributes(data, text_field))
        for annotation in sorted(task["annotations"], key=lambda a: a.get("updated_at") or a.get("created_at") or ""):
            if annotation.get("was_cancelled"):  # it may still hold results
                skipped["that the coder cancelled"] += 1
                continue
            user = annotation["completed_by"]
            coder = str(user.get("email") or user["id"]) if isinstance(user, dict) else cell_text(user)
            skipped["that the same coder replaced later"] += coder in document.readings
            reading = document.readings[coder] = {}
            for result in annotation["result"]:
                if (applied := _label_studio_result(file, document, result)) is None:
                    unused[f'of the type "{result["type"]}", which is not a code'] += 1
                else:
                    variable = cell_text(result["from_name"])
                    reading.setdefault(variable, []).extend(applied)
                    kinds[variable] = words.plain(result["type"])
        documents.append(document)

    readings = [reading for document in documents for reading in document.readings.values()]
    for reading in readings:  # whoever submitted a task saw every question
        reading |= {variable: [] for variable in kinds or [""] if variable not in reading}
    single = [v for v, kind in kinds.items() if kind == "choices" and all(len(r[v]) == 1 for r in readings)]
    exclusive = frozenset([*single, *(variable for variable, kind in kinds.items() if kind == "rating")])
    annotations = count(len(readings) + skipped.total(), "annotation")
    summary = f"{count(len(tasks), 'task')}, {count(len(readings), 'reading')} out of {annotations}"
    notes = _skipped(file.name, skipped, "annotation") + _skipped(file.name, unused, "result")
    return Project(file.name, summary, documents, notes, exclusive=exclusive, tasks=True)


def _label_studio_result(file: File, document: Document, result: Record) -> list[Coded] | None:
    kind, value = words.plain(result["type"]), result.get("value", {})
    if kind not in ("labels", "choices", "taxonomy", "rating"):
        return None
    given = value.get(kind) or []
    paths = [item if isinstance(item, list) else [item] for item in (given if isinstance(given, list) else [given])]
    span = _checked_span(file, document, value) if "start" in value else (None, None)
    return [Coded(" > ".join(map(cell_text, path)), *span) for path in paths]


def _checked_span(file: File, document: Document, value: Record) -> tuple[int, int]:
    """The offsets at which the quoted text really stands."""
    text, quote, offsets = document.text, value.get("text"), (int(value["start"]), int(value["end"]))
    if quote is None or text[slice(*offsets)] == quote:
        return offsets
    quote = quote.replace("\\n", "\n")
    for counting in COUNTINGS:
        start, end = counting.indices(text, offsets)
        if tidy(text[start:end]) == tidy(quote):
            return start, end
    if places := [found.span() for found in re.finditer(r"\s+".join(map(re.escape, quote.split())), text)]:
        return min(places, key=lambda span: abs(span[0] - offsets[0]))
    raise CodecurveError(
        f'{file.name}, task {document.name}: the coded passage "{quote[:60]}" is not in the task\'s text. '
        "If the task holds only a link to its text, export with the text itself."
    )


def _prodigy(file: File, answers: list[Record]) -> Project:
    skipped = Counter[str]()
    coders = _prodigy_coders(answers)
    documents: dict[str, Document] = {}
    for answer in sorted(answers, key=lambda answer: answer.get("_timestamp") or 0):
        name, meta = cell_text(answer["_input_hash"]), answer.get("meta") or {}
        document = documents.setdefault(name, Document(name, str(answer.get("text") or ""), _attributes(meta)))
        if isinstance(reading := _prodigy_reading(answer), str):
            skipped[reading] += 1
            continue
        coder = ADJUDICATED if answer.get("_view_id") == "review" else coders[_session(answer)] or file.stem
        earlier = document.readings.setdefault(coder, {})
        skipped["that the same coder replaced later"] += bool(earlier.keys() & reading.keys())
        earlier |= reading
    choices = [answer for answer in answers if "options" in answer]
    several = any(
        a.get("config", {}).get("choice_style") == "multiple" or len(a.get("accept", [])) > 1 for a in choices
    )
    notes = _skipped(file.name, skipped, "answer")
    if renamed := [f'"{session}" as "{coder}"' for session, coder in coders.items() if session != coder]:
        notes.append(f"Read {listed(renamed, 6)}. If one person has several names, merge them.")
    empty = [r for d in documents.values() for r in d.readings.values() if r.get("choice") == [] and not several]
    for reading in empty:  # it was read and no option applied, which a blank in a one-of-several cannot say
        reading["choice"] = [Coded(_NO_OPTION)]
    if empty:
        notes.append(f'{count(len(empty), "answer")} accepted with nothing chosen got the code "{_NO_OPTION}".')
    summary = f"{count(len(documents), 'text')}, {count(len(answers), 'answer')}"
    exclusive = frozenset(["choice"] if choices and not several else [])
    return Project(file.name, summary, list(documents.values()), notes, exclusive=exclusive, tasks=True)


def _session(answer: Record) -> str:
    return str(answer.get("_annotator_id") or answer.get("_session_id") or "")


def _prodigy_coders(answers: list[Record]) -> dict[str, str]:
    """Prodigy writes `dataset-name`. Two ids with one name are one person, unless both answered the same task."""
    tasks, sessions = defaultdict(set), defaultdict(list)
    for answer in answers:
        tasks[_session(answer)].add((answer["_input_hash"], answer.get("_task_hash")))
    for session in tasks:
        name = session.rpartition("-")[2]
        sessions[session if name.isdigit() else name].append(session)
    coders: dict[str, str] = {}
    for name, ids in sessions.items():
        apart = len(set().union(*(tasks[session] for session in ids))) == sum(len(tasks[session]) for session in ids)
        coders |= {session: name if apart else session for session in ids}
    return coders


def _prodigy_reading(answer: Record) -> Reading | str:
    """What an answer says about each variable, or why it says nothing."""
    if (verdict := words.plain(answer["answer"])) not in ("accept", "reject", "ignore"):
        raise ValueError(f"{verdict[:60]} is no answer")
    if verdict == "ignore":
        return "that the coder ignored"
    if "label" in answer and "options" not in answer:  # a yes/no task judges its one label
        label = tidy(cell_text(answer["label"]))
        return {label: [Coded(label)] if verdict == "accept" else []}
    if answer.get("_view_id") == "ner":
        return "on a single suggested span, which says nothing of the rest of the text"
    if verdict == "reject":
        return "that the coder rejected"
    reading: Reading = {}
    if "options" in answer:
        names = {option["id"]: option.get("text") or option["id"] for option in answer["options"]}
        reading["choice"] = [Coded(cell_text(names.get(chosen, chosen))) for chosen in answer.get("accept", [])]
    if "spans" in answer or answer.get("_view_id") in ("ner_manual", "spans_manual"):
        spans = answer.get("spans") or []
        reading[DEFAULT_VARIABLE] = [Coded(cell_text(s["label"]), int(s["start"]), int(s["end"])) for s in spans]
    return reading or "with no label, option or span"


def _doccano(file: File, examples: list[Record]) -> Project:
    coder = words.coder_and_round(file.stem)[0] or file.stem
    texts = [str(example["text"] or "") for example in examples]
    applied = [[_doccano_label(item) for key in _DOCCANO_LABELS for item in e.get(key) or []] for e in examples]
    offsets = [[i for _, *span in labels for i in span if i is not None] for labels in applied]
    counting = best_counting([pair for pair in zip(texts, offsets, strict=True) if pair[1]], Counting())
    seen, documents = Counter[str](), []
    for example, text, labels in zip(examples, texts, applied, strict=True):
        seen[text] += 1
        name = cell_text(example["id"]) if "id" in example else digest(text, seen[text])[:12]
        if any(start is not None and not 0 <= start <= len(text) * 2 for _, start, _ in labels):
            raise CodecurveError(f"{file.name}, example {name}: a span lies outside the text. Export it again.")
        placed = [Coded(code, *counting.indices(text, [i for i in span if i is not None])) for code, *span in labels]
        attributes = _attributes(example, "id", "text", *_DOCCANO_LABELS)
        documents.append(Document(name, text, attributes, {words.coder_named(coder): {"": placed}}))
    return Project(
        file.name,
        f'{count(len(examples), "example")} by "{coder}"',
        documents,
        tasks=True,
        lists_unopened=True,
        one_coder=True,
    )


def _doccano_label(item: Any) -> Coded:
    match item:
        case [start, end, label] | {"start_offset": start, "end_offset": end, "label": label}:
            return Coded(cell_text(label), int(start), int(end))
        case str() | int():
            return Coded(cell_text(item))
    raise ValueError(f"{str(item)[:60]} is no label")
