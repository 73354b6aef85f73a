"""A lab that starts with uncoded text, and whose coders give the labels that a finished study has."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from codecurve.analyses.evidence import Correcting
from codecurve.analyses.guiding import guide_for
from codecurve.basics.arrays import Array
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.experiments.runner import Runner
from codecurve.importing import read
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.study import writing
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels
from codecurve.study.record import IMPORT
from codecurve.study.terms import MACHINE, cells_of, table
from codecurve.study.view import Study

CODERS = "first", "second"
MACHINE_NAME = "model"


@dataclass(frozen=True)
class World:
    """Every sentence, with what each of two coders would say of it and what they would agree on."""

    sentences: pd.DataFrame
    codebook: pd.DataFrame
    language: str
    said: tuple[Array, Array]  # [sentence, code]
    agreed: Array
    attributes: pd.DataFrame | None = None

    @classmethod
    def of(cls, study: Study, two_coders: bool = False) -> "World":
        """Unless `two_coders`, both say what the reference labels do."""
        coded = hand_labels(study)
        agreed = coded.reference() == 1
        said = agreed, agreed
        if two_coders:
            first = coded.latest.sentence.searchsorted(np.arange(len(coded)))
            said = coded.latest.labels[first] == 1, coded.latest.labels[first + 1] == 1
            agreed = np.where(said[0] == said[1], said[0], agreed)  # coders meet only about what they differ on
        sentences = study.sentences.take(coded.sentences).reset_index(drop=True)
        return cls(sentences, table("codebook", {"code": study.codes}), study.settings.language, said, agreed)

    def take(self, rows: Array) -> "World":
        said = self.said[0][rows], self.said[1][rows]
        return replace(
            self, sentences=self.sentences.take(rows).reset_index(drop=True), said=said, agreed=self.agreed[rows]
        )

    def drifting(self) -> "World":
        """With its documents in order of how common the first code is, so that later ones differ from earlier ones."""
        document = self.blank().document
        share = np.bincount(document, self.agreed[:, 0]) / np.bincount(document)
        share += np.random.default_rng(0).normal(size=len(share)) * share.std()
        return self.take(np.argsort(share[document], kind="stable"))

    def staged(self) -> "World":
        """With its rarer codes judged only within a new one, which applies wherever one of them does."""
        order = np.argsort(self.agreed.mean(0))
        inside = order[: max(int((np.logical_or.accumulate(self.agreed[:, order], 1).mean(0) < 0.5).sum()), 1)]

        def with_parent(labels: Array) -> Array:
            return np.column_stack([labels[:, inside].any(1), labels[:, inside]])

        children = self.codebook.take(inside).assign(variable="second stage", within="Parent")
        book = pd.concat([table("codebook", {"code": ["Parent"]}), children], ignore_index=True)
        said = with_parent(self.said[0]), with_parent(self.said[1])
        return replace(self, codebook=book, said=said, agreed=with_parent(self.agreed))

    def blank(self, sentences: int | None = None) -> Study:
        """A study of the first so many sentences, which nobody has read."""
        attributes = None if self.attributes is None else self.attributes[:sentences].astype("str")
        texts = self.sentences[:sentences].assign(random=False)
        study = writing.assembled("lab", sentences=texts, attributes=attributes, codebook=self.codebook)
        return study.with_settings(language=self.language).closed(IMPORT, "Imported the texts")

    def with_machine(self, study: Study, says_yes: Array, name: str = MACHINE_NAME, read: Array | None = None) -> Study:
        """With an imported machine's labels [sentence, code], on the sentences that it `read`, or on all."""
        study = writing.with_coders(study, pd.DataFrame({"coder": [name], "kind": MACHINE}))
        rows = pd.DataFrame({"sentence": range(len(says_yes)), "coder": name, "codes": cells_of(says_yes, study.codes)})
        return writing.with_readings(study, rows if read is None else rows[read]).closed(IMPORT, "Imported its labels")

    def grown(self, study: Study) -> Study:
        return writing.with_sentences(study, self.sentences[len(study.ids) :])[0].closed(IMPORT, "Imported more texts")

    def coded(self, study: Study, part: float = 1, twice: int = 0, **request: Any) -> Study:
        """Draw a batch, and have each coder finish this top part of their list."""
        machine = request.pop("machine", "")
        return self.carried_out(study, DrawRequest(twice=twice, **request), part, machine)

    def carried_out(self, study: Study, request: DrawRequest, part: float = 1, machine: str = "") -> Study:
        asked, settings = replace(request, coders=CODERS), Correcting(seed=request.seed, machine=machine)
        study = draw(study, asked, guide_for(study, asked, settings, Runner(cache=False)))
        batch, rows = batches(study)[-1], []
        for coder, own in batch.dealt.groupby("coder")["sentence"]:
            sentences, said = own.to_numpy()[: round(part * len(own))], self.said[CODERS.index(str(coder))]
            for variable, codes in self.codebook.groupby("variable"):
                read = sentences[said[sentences, 0]] if codes["within"].iat[0] else sentences
                cells = cells_of(said[np.ix_(read, codes.index)], codes["code"].tolist())
                rows.append(pd.DataFrame({"sentence": read, "variable": variable, "coder": coder, "codes": cells}))
        return writing.with_readings(study, pd.concat(rows).assign(round=batch.round)).closed(
            IMPORT, "Imported a batch"
        )

    def adjudicated(self, study: Study, part: float, seed: int) -> Study:
        """Settle the disagreements of this part of the coded documents."""
        coded = hand_labels(study)
        chosen = np.random.default_rng(seed).random(coded.documents) < part
        row, code = np.nonzero(coded.disputed & chosen[coded.document, None])
        sentence, names = coded.sentences[row], np.array(coded.codes)[code]
        rows = {"sentence": sentence, "decides": names, "codes": np.where(self.agreed[sentence, code], names, "")}
        decisions = pd.DataFrame(rows).assign(round=np.array(coded.rounds)[coded.round[row]])
        return writing.with_decisions(study, decisions).closed(IMPORT, "Imported decisions")


def exported(study: Study) -> Study:
    """After an export as one CSV, without the codebook, and a new import."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "lab.csv").write_bytes(csv_bytes(long_table(study)))
        return read(path, language=study.settings.language)
