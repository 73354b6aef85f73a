"""The simulated studies that a new home starts with, so that the first visit shows results."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from codecurve.access.sharing import OWNER, Access
from codecurve.basics.errors import CodecurveError
from codecurve.study.library import Library

RECIPES = {"demo-coverage": "coverage", "demo-testimony": "testimony", "demo-editorials": "editorials"}


def library(access: Access = OWNER) -> Library:
    """The studies in the current home. Each demo is added once, so one that is deleted or renamed stays gone."""
    studies = Library()
    for name in RECIPES:
        if not _receipt(studies, name).exists():
            with suppress(CodecurveError, OSError):  # a home that is read-only or full does without, for now
                _add(studies, name)
    return replace(studies, access=access)


def _add(studies: Library, name: str) -> None:
    receipt = _receipt(studies, name)
    with FileLock(receipt.with_suffix(".lock")):
        from codecurve.demos.making import demo  # only a first visit pays for importing the simulator

        if not receipt.exists() and name not in map(str.casefold, studies.names()):
            studies.create(demo(name, RECIPES[name]))
        receipt.touch()


def _receipt(studies: Library, name: str) -> Path:
    return studies.home / "demos" / f"{name}.added"
