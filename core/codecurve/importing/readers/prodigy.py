"""What Prodigy's `db-out` writes."""

from collections import defaultdict
from collections.abc import Iterator

from codecurve.conventions.cells import tidy
from codecurve.conventions.wording import count, listed
from codecurve.importing.readers.grids import cell_text
from codecurve.importing.readers.projects import Coded, Document, JsonObject, Project, Reading, attributes
from codecurve.study.terms import ADJUDICATED, DEFAULT_VARIABLE


def read(source: str, files: list[tuple[str, list[JsonObject]]]) -> Project:
    """Several files are read as one, since a lab may keep a dataset per coder or per question."""
    answers = [answer for name, records in files for record in records for answer in _answers(record, name)]
    project = Project(source, "", [], tasks=True)
    documents = dict[str, Document]()
    coders = _coders(answers) | {name: name for name, _ in files}
    choices = [answer for answer in answers if answer.get("options")]
    asked = {_question(answer) for answer in choices}
    several = list(filter(_takes_several, choices))
    names = {question: question if len(asked) > 1 else "choice" for question in asked}
    project.exclusive = {names[question] for question in asked - set(map(_question, several))}
    for answer in sorted(answers, key=lambda answer: answer.get("_timestamp") or 0):
        name = cell_text(answer["_input_hash"])
        meta = answer.get("meta") or {}
        document = documents.setdefault(name, Document(name, str(answer.get("text") or ""), attributes(meta)))
        reading = _reading(answer, names, project.exclusive)
        if isinstance(reading, str):
            project.skipped[f"answer {reading}"] += 1
            continue
        earlier = document.readings.setdefault(coders[answer["by"]], {})
        if any(earlier.get(variable, codes) != codes for variable, codes in reading.items()):
            project.skipped["answer that the same coder replaced later"] += 1
        earlier |= reading
    if renamed := [f'"{session}" as "{coder}"' for session, coder in coders.items() if session != coder]:
        project.notes.append(f"Read {listed(renamed, 6)}. If one person has several names, merge them.")
    project.documents = list(documents.values())
    project.summary = f"{count(len(documents), 'text')}, {count(len(answers), 'answer')}"
    return project


def _takes_several(answer: JsonObject) -> bool:
    return answer.get("config", {}).get("choice_style") == "multiple" or len(answer.get("accept", [])) > 1


def _answers(record: JsonObject, unnamed: str) -> Iterator[JsonObject]:
    """The record with its session under `by`. A review is the agreed label, and holds what each session had said."""
    for version in record.get("versions") or []:
        for session in version.get("sessions") or [version.get("_annotator_id")]:
            yield from _answers(version | {"_annotator_id": session}, unnamed)
    if record.get("_view_id") == "review":
        yield record | {"by": ADJUDICATED, "_view_id": record.get("view_id")}
    else:
        yield record | {"by": str(record.get("_annotator_id") or record.get("_session_id") or unnamed)}


def _coders(answers: list[JsonObject]) -> dict[str, str]:
    """Prodigy writes `dataset-name`. Two ids with one name are one person, unless both answered the same task."""
    tasks = defaultdict(set)
    sessions = defaultdict(list)
    for answer in answers:
        tasks[answer["by"]].add((answer["_input_hash"], answer.get("_task_hash")))
    for session in tasks:
        name = session.rpartition("-")[2]
        sessions[session if name.isdigit() else name].append(session)
    coders: dict[str, str] = {}
    for name, ids in sessions.items():
        apart = len(set().union(*(tasks[session] for session in ids))) == sum(len(tasks[session]) for session in ids)
        coders |= {session: name if apart else session for session in ids}
    return coders


def _options(answer: JsonObject) -> JsonObject:
    return {option["id"]: cell_text(option.get("text") or option["id"]) for option in answer["options"]}


def _question(answer: JsonObject) -> str:
    """A choice has no name, so it is known by its heading and its options, in whatever order they were shown."""
    return tidy(f"{cell_text(answer.get('label'))} {' / '.join(sorted(_options(answer).values()))}")


def _reading(answer: JsonObject, names: dict[str, str], exclusive: set[str]) -> Reading | str:
    """What an answer says about each variable, or why it says nothing."""
    verdict = answer["answer"].strip().lower()
    view = answer.get("_view_id")
    if verdict not in ("accept", "reject", "ignore"):
        raise ValueError(f"{verdict[:60]} is no answer")
    if verdict == "ignore":
        return "that the coder ignored"
    if view in ("ner", "spans"):
        return "on a single suggested span, which says nothing of the rest of the text"
    if "label" in answer and not answer.get("options"):  # a yes/no task judges its one label
        label = tidy(cell_text(answer["label"]))
        return {label: [Coded(label)] if verdict == "accept" else []}
    if verdict == "reject":
        return "that the coder rejected"
    reading: Reading = {}
    if answer.get("options"):
        name = names[_question(answer)]
        options = _options(answer)
        reading[name] = [Coded(cell_text(options.get(chosen, chosen))) for chosen in answer.get("accept", [])]
        if name in exclusive and not reading[name]:  # it was read, which a blank in a one-of-several cannot say
            reading[name] = [Coded("no option" if len(names) == 1 else f"no option of {name}")]
    # A span with no label, or in a view that cannot edit it, is a pattern's highlight.
    spans = [span for span in answer.get("spans") or [] if span.get("label")]
    if view != "choice" and (spans or "tokens" in answer or answer.get("spans") == [] or str(view).endswith("manual")):
        reading[DEFAULT_VARIABLE] = [
            Coded(cell_text(span["label"]), int(span["start"]), int(span["end"])) for span in spans
        ]
    return reading or "with no label, option or span"
