"""doccano's exports: a file for each member of a project, with every example in it."""

from collections import Counter
from typing import Any

from codecurve.basics.arrays import digest
from codecurve.conventions.wording import count
from codecurve.importing import lexicon
from codecurve.importing.readers.grids import cell_text
from codecurve.importing.readers.offsets import Counting, best_counting
from codecurve.importing.readers.projects import Coded, Document, JsonObject, Project, attributes

LABELS = ("label", "labels", "cats", "entities")


def read(source: str, files: list[tuple[str, list[JsonObject]]]) -> Project:
    project = Project(source, count(max(len(own) for _, own in files), "example"), [], tasks=True, file_each=True)
    for name, examples in files:
        coder = lexicon.coder_named(lexicon.in_name(name)[0] or name)
        seen = Counter[str]()
        texts = [str(example.get("text", example.get("data")) or "") for example in examples]
        applied = [[_label(item) for key in LABELS for item in example.get(key) or []] for example in examples]
        offsets = [[offset for _, *span in labels for offset in span] for labels in applied]
        counting = best_counting([pair for pair in zip(texts, offsets, strict=True) if pair[1]], Counting())
        if not any(applied):
            project.skipped[f'file of "{coder}", who labelled nothing'] += 1
        for example, text, labels in zip(examples, texts, applied, strict=True):
            seen[text] += 1
            key = cell_text(example["id"]) if "id" in example else digest(text, seen[text])[:12]
            placed = [Coded(code, *(span and counting.indices(text, span))) for code, *span in labels]
            readings = {coder: {"": placed}} if any(applied) else {}
            project.documents.append(Document(key, text, attributes(example, "id", "text", "data", *LABELS), readings))
    return project


def _label(item: Any) -> list[Any]:
    """A code, and the start and end of its passage if it has one."""
    match item:
        case [start, end, label] | {"start_offset": start, "end_offset": end, "label": label}:
            return [cell_text(label), int(start), int(end)]
        case str() | int():
            return [cell_text(item)]
    raise ValueError(f"{str(item)[:60]} is no label")
