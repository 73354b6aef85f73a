"""Large codebooks: whole commands on a file, import included."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.importing import CODERS, sentences
from benchmarks.timing import Rows, process
from codecurve.study.terms import ANY, ONE, ORDERED


@dataclass(frozen=True)
class Codebook:
    variables: int
    codes: int  # of each variable
    kind: str
    sentences: int = 20_000

    def __str__(self) -> str:
        if self.kind == ANY:
            return f"{self.codes:,} codes in one list"
        which = "One variable" if self.variables == 1 else f"{self.variables} variables"
        return f"{which} of {self.codes} {'ordered ' * (self.kind == ORDERED)}categories"

    def readings(self) -> pd.DataFrame:
        """Two of three coders read each document of 10 sentences, in one of four rounds."""
        size = self.sentences
        chance, sentence = np.random.default_rng(0), np.arange(size).repeat(2)
        document = sentence // 10
        rows = pd.DataFrame(
            {
                "document": document,
                "sentence": sentence % 10,
                "round": 1 + document * 40 // size,
                "coder": np.array(CODERS)[(document + np.arange(2 * size) % 2) % 3],
            }
        )
        rows["text"] = sentences(size, chance)["text"].to_numpy()[sentence]
        cells, names = {}, np.array([f"Code {code + 1}" for code in range(self.codes)], object)
        for variable in range(1, self.variables + 1):
            truth = chance.integers(self.codes, size=(size, 3 if self.kind == ANY else 1))[sentence]
            said = np.where(chance.random(truth.shape) < 0.15, chance.integers(self.codes, size=truth.shape), truth)
            cells[f"Variable {variable}"] = [";".join(row) for row in names[said]]
        if self.variables > 1:
            return rows.join(pd.DataFrame(cells))
        return rows.assign(codes=cells["Variable 1"], variable_kind=self.kind)


CASES = {
    Codebook(1, 600, ANY): ["agreement"],
    Codebook(1, 600, ONE): ["agreement", "agreement --by pair"],
    Codebook(1, 600, ORDERED): ["agreement", "agreement --by round"],
    Codebook(100, 6, ONE, 10_000): ["agreement"],
    Codebook(1, 1000, ANY): ["prevalence", "prevalence --together"],
}


def codebooks() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "coded.csv"
        for book, commands in CASES.items():
            book.readings().to_csv(file, index=False)
            for command in commands:
                seconds, peak = process("-m", "codecurve", *command.split(), file)
                shape = {"Codebook": book, "Sentences": f"{book.sentences:,}", "Command": f"`{command}`"}
                yield shape | {"Seconds": f"{seconds:.0f}", "GB": f"{peak:.2f}"}
