"""Label Studio's JSON and CSV exports."""

import json
import re
from collections import Counter
from dataclasses import replace

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each
from codecurve.conventions.wording import count
from codecurve.importing import lexicon
from codecurve.importing.readers.grids import cell_text
from codecurve.importing.readers.offsets import place_of
from codecurve.importing.readers.projects import OWN_TABLE, Coded, Document, JsonObject, Project, Reading, attributes
from codecurve.importing.readers.sheets import Sheet
from codecurve.study.terms import ADJUDICATED

_CODES = ("labels", "choices", "taxonomy", "rating")
_LINK = re.compile(r"(\w+:/)?/\S+")
_RESULT = r'\[?\{.*"(\w*labels|choices|taxonomy|rating)": ?[\[\d]'
_BOOKKEEPING = ["id", "annotation_id", "annotator", "created_at", "updated_at", "agreement", "history"]


def read(source: str, tasks: list[JsonObject]) -> Project:
    every = [annotation for task in tasks for annotation in task["annotations"]]
    results = [result for own in every if not own.get("was_cancelled") for result in own["result"]]
    for result in results:
        result["type"] = result["type"].lower()
    coders = {_user(own) for own in every if not own.get("was_cancelled") and not own.get("ground_truth")}
    questions = {result["from_name"]: result for result in results if result["type"] in _CODES}
    field = _text_field(source, tasks, results)
    project = Project(source, "", [], tasks=True)
    for task in tasks:
        document = Document(cell_text(task["id"]), str(task["data"].get(field) or ""), attributes(task["data"], field))
        for coder, own in _latest(task["annotations"], coders, project.skipped).items():
            # Whoever submitted a task saw every question.
            document.readings[coder] = {name: [] for name in questions or [""]} | _reading(source, document, own)
        for own in filter(lambda own: isinstance(own, dict), task.get("predictions") or []):  # or else it is an id
            machine = own.get("model_version") or "predictions"
            project.machines.add(machine)
            found = _reading(source, document, own)
            document.readings[machine] = {name: found[name] for name in found if name in questions or not questions}
        project.documents.append(document)

    readings = [reading for document in project.documents for reading in document.readings.values()]
    for name, result in questions.items():
        single = result["type"] == "choices" and all(len(own[name]) == 1 for own in readings if name in own)
        if (single or result["type"] == "rating") and "start" not in result["value"]:
            project.exclusive.add(name)
    project.skipped.update(f'result of the type "{own["type"]}"' for own in results if own["type"] not in _CODES)
    by_hand = sum(len(document.readings.keys() - {ADJUDICATED, *project.machines}) for document in project.documents)
    annotations = count(len(every), "annotation")
    project.summary = f"{count(len(tasks), 'task')}, {count(by_hand, 'reading')} out of {annotations}"
    return project


def _text_field(source: str, tasks: list[JsonObject], results: list[JsonObject]) -> str:
    """The key of the tasks' text. A result names only the tag that showed it, which may be called anything."""
    tags = {result.get("to_name") for result in results}
    lengths = Counter[str]()
    for key, value in (item for task in tasks for item in task["data"].items()):
        lengths[key] += len(value) if isinstance(value, str) and not _LINK.fullmatch(value) else 0
    field = max(lengths, key=lambda key: (key in tags, key == "text", lengths[key]))
    passages = [result for result in results if "start" in result.get("value", {})]
    texts = {result.get("to_name") for result in passages}
    if len(texts) > 1 or any("startOffset" in result["value"] for result in passages):
        raise CodecurveError(f"{source} has Label Studio's passages in HTML, paragraphs or several texts. {OWN_TABLE}")
    if passages and not lengths[field]:
        raise CodecurveError(
            f'{source}: Label Studio\'s tasks hold links, not text, such as "{tasks[0]["data"].get(field)}". '
            f'Put each text in the place of its link, under "{field}", and import the file again.'
        )
    return field if lengths[field] else ""


def _user(annotation: JsonObject) -> str:
    user = annotation.get("completed_by")
    return str(user.get("email") or user["id"]) if isinstance(user, dict) else cell_text(user)


def _latest(annotations: list[JsonObject], coders: set[str], skipped: Counter[str]) -> dict[str, JsonObject]:
    """Each coder's last annotation. Ground truth is the agreed label, and a coder's own too if they made no other."""
    latest = dict[str, JsonObject]()
    truth = dict[str, JsonObject]()
    deleted = 0
    for annotation in sorted(annotations, key=lambda own: own.get("updated_at") or own.get("created_at") or ""):
        user = _user(annotation)
        if annotation.get("was_cancelled"):  # it may still hold results
            skipped["annotation that the coder cancelled"] += 1
        elif annotation.get("ground_truth"):
            truth |= dict.fromkeys([ADJUDICATED, user] if user and user in coders else [ADJUDICATED], annotation)
        else:
            if user in latest:
                skipped["annotation that the same coder replaced later"] += 1
            if not user:
                deleted += 1
            latest[user or f"deleted user {deleted}"] = annotation
    return truth | latest


def _reading(source: str, document: Document, annotation: JsonObject) -> Reading:
    reading: Reading = {}
    for result in filter(lambda result: result["type"] in _CODES, annotation["result"]):
        value = result["value"]
        given = value.get(result["type"]) or []
        span = place_of(document.text, value["start"], value["end"], value.get("text")) if "start" in value else ()
        if span is None:
            raise CodecurveError(
                f'{source}, task {document.name}: the passage "{value.get("text", value["start"])}" is not in the '
                "task's text. Export it again, with the text that was coded."
            )
        for item in given if isinstance(given, list) else [given]:
            code = " > ".join(map(cell_text, item)) if isinstance(item, list) else cell_text(item)
            reading.setdefault(result["from_name"], []).append(Coded(code, *span))
    return reading


def from_sheet(sheet: Sheet) -> Project:
    """The CSV has a single choice as it is, and all else as JSON."""
    spelling = {lexicon.plain(name): name for name in (*_BOOKKEEPING, "lead_time")}
    sheet = replace(sheet, rows=sheet.rows.rename(columns=lambda header: spelling.get(lexicon.plain(header), header)))
    sheet.refuse(
        ~each(sheet["id"], lexicon.is_number, "bool"), "is no id of Label Studio's. Remove the row.", sheet["id"]
    )
    rows = sheet.rows.drop(columns=_BOOKKEEPING, errors="ignore")
    # Unlike a comment, a choice recurs. Unlike a task's data, it differs between coders.
    recurring = rows.columns[2 * rows[rows != ""].nunique() <= (rows != "").sum()].difference(["lead_time"]).tolist()
    differing = [column for column in recurring if rows[column].groupby(sheet["id"]).nunique().max() > 1]
    questions = [column for column in rows if column in differing or rows[column].str.match(_RESULT).any()]
    if not questions and len(recurring) == 1:
        questions = recurring
    if not questions:
        raise CodecurveError(f"{sheet} from Label Studio does not show which columns are codes. Export as JSON.")
    tasks: dict[str, JsonObject] = {}
    for row in sheet.rows.to_dict("records"):
        data = {column: row[column] for column in rows if column not in questions}
        task = tasks.setdefault(row["id"], {"id": row["id"], "data": data, "annotations": []})
        if row["annotation_id"]:
            results = [result for name in questions for result in _results(name, row[name])]
            task["annotations"].append({**row, "completed_by": lexicon.value_of(row["annotator"]), "result": results})
    return read(str(sheet), list(tasks.values()))


def _results(name: str, cell: str) -> list[JsonObject]:
    if not cell:
        return []
    values = json.loads(cell) if re.match(_RESULT, cell) else [{"choices": [cell]}]
    return [
        {"from_name": name, "type": next((kind for kind in _CODES if kind in value), "other"), "value": value}
        for value in (values if isinstance(values, list) else [values])
    ]
