"""A study: the read-only view of a record, in the tables that analyses and pages use."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import Conflict
from codecurve.study import answers, catalogue, corpus
from codecurve.study.record import Record, derived
from codecurve.study.terms import Settings


@dataclass(frozen=True, eq=False)
class Study:
    """`terms.COLUMNS` describes its tables. Each is made when it is first needed, and must not be changed."""

    name: str
    record: Record = field(default_factory=Record)

    def __repr__(self) -> str:
        return f"<Study {self.name!r}: {len(self.ids):,} sentences, {len(self.codes)} codes>"

    @property
    def settings(self) -> Settings:
        return _settings(self.record)

    def with_settings(self, **values: Any) -> "Study":
        """As part of the change that is under way."""
        changed = {name: value for name, value in values.items() if value != getattr(self.settings, name)}
        versions = [
            {"setting": name, "json": json.dumps(value), "items": value if isinstance(value, tuple | list) else None}
            for name, value in changed.items()
        ]
        return self.holding(self.record.setting("settings", versions))

    def holding(self, record: Record) -> "Study":
        return self if record is self.record else replace(self, record=record)

    def closed(self, kind: str, what: str, token: str = "") -> "Study":
        """End the change that is under way, if any, with the words that the history gives it."""
        record = self.record
        if not record.under_way:
            return self
        return self.holding(record.logging(record.next_change, True, kind, what, token=token))

    @property
    def sentences(self) -> pd.DataFrame:
        return corpus.sentences(self.record)

    @property
    def ids(self) -> Array:
        """Each sentence's id in the record. Its number changes when an import is taken back, and its id never does."""
        return corpus.ids(self.record)

    def numbers(self, ids: Array) -> Array:
        """The numbers of the sentences with these ids; -1 for one that is gone."""
        return corpus.numbers(self.record)[ids]

    @property
    def attributes(self) -> pd.DataFrame:
        """A text column per attribute and a row per sentence, "" where it has none."""
        return corpus.attributes(self.record)

    @property
    def attribute_types(self) -> dict[str, str]:
        return {found["name"]: found["type"] for found in self.record.current("attributes").values() if found["stands"]}

    @property
    def document(self) -> Array:
        """Each sentence's document, numbered in order of first appearance."""
        return corpus.document(self.record)

    @property
    def previous(self) -> Array:
        """The number of the sentence before each one in its document, or -1."""
        return corpus.previous(self.record)

    @property
    def following(self) -> Array:
        """The same for the sentence after it."""
        return corpus.following(self.record)

    @property
    def corpus_fingerprint(self) -> str:
        return corpus.fingerprint(self.record)

    @property
    def codebook(self) -> pd.DataFrame:
        return catalogue.codebook(self.record)

    @property
    def codes(self) -> list[str]:
        return catalogue.codes(self.record).names

    @cached_property
    def parents(self) -> Array:
        """For each code, the position of the code that it applies within, or -1."""
        return pd.Index(self.codes, dtype="str").get_indexer(self.codebook["within"])

    @property
    def coders(self) -> pd.DataFrame:
        return catalogue.coder_table(self.record)

    def coders_of_kind(self, kind: str) -> list[str]:
        found = catalogue.coders(self.record)
        return [name for name, own in zip(found.names, found.values("kind"), strict=True) if own == kind]

    @property
    def rounds(self) -> list[str]:
        """Every round in order. Readings with no round come first, under the name ""."""
        return answers.rounds(self.record)

    @property
    def readings(self) -> pd.DataFrame:
        return answers.all_readings(self.record)

    def readings_of(self, sentences: Array) -> pd.DataFrame:
        return answers.reading_table(self.record, answers.readings(self.record, sentences=self.ids[sentences]))

    @property
    def decisions(self) -> pd.DataFrame:
        """Those that have not been taken back or reopened, oldest first, indexed by their ids."""
        return answers.all_decisions(self.record)

    def decisions_on(self, sentences: Array) -> pd.DataFrame:
        return answers.decision_table(self.record, answers.decisions(self.record, self.ids[np.asarray(sentences)]))

    @property
    def nbytes(self) -> int:
        """About the memory that it takes: its record, and as much again for the tables made from that."""
        return 2 * sum(rows.get_total_buffer_size() for rows in self.record.tables.values())

    def follows(self, token: str) -> bool:
        """Whether this is the study that once had this `token`, and not another in its place."""
        return self.record.change_with(token) is not None

    def as_seen(self, token: str) -> "Study":
        """This study, for an edit by someone who was shown it with this token."""
        if not self.follows(token):
            raise Conflict(f'Another study has taken the name "{self.name}", so nothing was changed.')
        return self

    @property
    def token(self) -> str:
        """Names this state of this study."""
        return self.record["log"]["token"][-1].as_py()


@derived("settings")
def _settings(record: Record) -> Settings:
    values = {row["setting"]: json.loads(row["json"]) for row in record.standing("settings").to_pylist()}
    lists: dict[str, Any] = {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
    return Settings(**values | lists)
