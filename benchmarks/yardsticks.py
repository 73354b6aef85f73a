"""Whole commands, against the same work in plain scikit-learn."""

import statistics
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.timing import Rows, process
from codecurve import demos
from codecurve.basics import paths
from codecurve.simulation import simulate
from codecurve.study.labels import hand_labels
from tests.support.studies import SHARED, sized

_EXPERIMENTS = {"curve": ("disapere-102", "en", 10), "advantage": ("parlasent-120", "none", 100)}


def papers() -> Rows:
    for learner in "svm", "recommended":
        for command, (name, language, repeats) in _EXPERIMENTS.items():
            file = SHARED / "corpora" / f"{name}.csv"
            options = command, file, "--learner", learner, "--language", language, "--repeats", repeats
            runs = [process("-m", "codecurve", *options, "--no-cache") for _ in range(3)]
            ours, peak = map(statistics.median, zip(*runs, strict=True))
            row: dict[str, object] = {"Command": f"`{command}`, `{learner}`"}
            row["codecurve"] = f"{ours:.1f} s, {peak:.2f} GB"
            for title, more in ("scikit-learn", ()), ("With `--tol 0.1`", ("--tol", 0.1)):
                theirs = process(SHARED / "reference" / "plain_sklearn.py", *options, *more)[0]
                row[title] = f"{theirs:.0f} s: **{theirs / ours:.0f}x**"
            yield row


def million() -> Rows:
    """Train on 10,000 sentences, code 1,000,000, and write the codes to a CSV."""
    study = simulate(replace(sized(10_000), uncoded=10_000)).study
    demos.library().create(study)
    coded, folder = hand_labels(study), paths.home().parent
    pd.DataFrame(coded.reference(), columns=study.codes).assign(text=coded.texts).to_parquet(folder / "coded")
    study.sentences.drop(coded.sentences)[["document", "name", "text"]].to_parquet(folder / "uncoded")
    ours = process("-m", "codecurve", "autocode", "lab", "-o", folder / "ours.csv")
    theirs = process(Path(__file__).with_name("plain_autocode.py"), folder)
    for name, (taken, peak) in ("codecurve", ours), ("scikit-learn", theirs):
        yield {"Program": name, "Seconds": f"{taken:.0f}", "GB": f"{peak:.2f}", "Ratio": f"{taken / ours[0]:.1f}"}
