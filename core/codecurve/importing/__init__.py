"""Files in, a study out. Each reader ends in the same long table, which `merging` adds to a study."""

from pathlib import Path
from typing import Any

from codecurve.importing.files import File
from codecurve.importing.pipeline import open_files, plan, propose
from codecurve.study.model import Study


def read(*files: str | Path, mapping: dict[str, Any] | None = None, language: str | None = None) -> Study:
    """A study from files, which is not stored."""
    contents, empty = open_files([File.at(path) for path in files]), Study(Path(files[0]).stem)
    study, receipt = plan(empty, contents, propose(empty, contents, mapping), language)
    for question in receipt.unanswered:
        raise question.refusal()
    return study
