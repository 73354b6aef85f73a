"""A study's machine coders: how each was made, and those of its labels that are its own work."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from codecurve.basics import memory
from codecurve.basics.arrays import MISSING, Array
from codecurve.basics.errors import CodecurveError
from codecurve.study import catalogue
from codecurve.study.counted import machine_labels
from codecurve.study.origins import hand_coded
from codecurve.study.terms import MACHINE
from codecurve.study.view import Study

NOTES = "notes"  # the key, in a coder's stored settings, of what its next run needs to know
_SHORTEST_WITHIN_A_LINE = 20  # characters: a shorter sentence may be part of the prompt's own words by chance
# What can set off such a sentence, which may hold any of the later marks itself.
_ENDS = r"\n", r'[\n"“”„«»「」]', r'[\n"“”„«»「」;|]', r'[\n"“”„«»「」;|:：；]', r"\n|(?<=[.!?。！？])"


@dataclass(frozen=True)
class MachineCoder:
    """An imported machine has only its name."""

    name: str
    left_out: bool
    model: str
    prompt: str
    settings: dict[str, Any]  # as they were sent; `dates` lists the days on which it ran
    notes: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def unread(self) -> dict[str, int]:
        """How many sentences got no answer that could be read, by cause."""
        return {cause: len(sentences) for cause, sentences in self.notes.get("unread", {}).items()}


def machine_coders(study: Study) -> list[MachineCoder]:
    found = catalogue.coders(study.record)
    columns = (found.values(name) for name in ("kind", "left_out", "model", "prompt", "settings"))
    machines = []
    for name, kind, left_out, model, prompt, stored in zip(found.names, *columns, strict=True):
        if kind == MACHINE:
            settings = json.loads(stored or "{}")
            notes = settings.pop(NOTES, {})
            machines.append(MachineCoder(name, bool(left_out), model or "", prompt or "", settings, notes))
    return machines


def machine_coder(study: Study, name: str) -> MachineCoder:
    known = {machine.name: machine for machine in machine_coders(study)}
    if name not in known:
        raise CodecurveError(f'There is no machine coder "{name}". This study has: {", ".join(known) or "none"}.')
    return known[name]


def examples(study: Study, name: str) -> Array:
    """The numbers of the hand-coded sentences that this machine's prompt quotes."""
    prompt = machine_coder(study, name).prompt
    return memory.recall((examples, study, prompt), lambda: _quoted_in(prompt, study), study)


def _quoted_in(prompt: str, study: Study) -> Array:
    if not prompt:
        return np.zeros(0, int)
    whole = _words(prompt)
    pieces = {_words(piece) for ends in _ENDS for piece in re.split(ends, prompt)} - {""}
    coded = np.flatnonzero(hand_coded(study))
    texts = map(_words, study.sentences["text"].take(coded).tolist())
    return coded[[text in pieces or (len(text) >= _SHORTEST_WITHIN_A_LINE and text in whole) for text in texts]]


def failures(study: Study, name: str) -> Array:
    """The numbers of the sentences that this machine was asked about, and gave no readable answer for."""
    ids = [id for own in machine_coder(study, name).notes.get("unread", {}).values() for id in own]
    return np.flatnonzero(np.isin(study.ids, ids))


def unprompted_labels(study: Study, name: str) -> Array:
    """[sentence of the study, code]: a machine's labels, but missing where its prompt gave the answer away."""

    def make() -> Array:
        quoted = examples(study, name)
        labels = machine_labels(study, name)
        labels[quoted] = MISSING
        return labels

    return memory.recall((unprompted_labels, study, name), make, study)


def _words(text: str) -> str:
    """Without the case, spacing and punctuation that change when a sentence is copied."""
    return " ".join(re.findall(r"\w+", text.casefold()))
