"""Every analysis on the shapes that real studies have."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import codecurve
from codecurve.experiments.arms import ArmsExperiment
from codecurve.simulation import many_codes, simulate
from codecurve.study.labels import hand_labels
from tests.support.every_analysis import check_every_analysis
from tests.support.studies import LAB, rebuilt

SMALL = replace(LAB, codes=many_codes(2), documents=24, sentences=10, rounds=0)
SHAPES = {
    "changing pairs": replace(SMALL, coders=5, double_coded=12),
    "three readers and no documents": replace(SMALL, coders=4, readers=3, adjudicated=False, has_documents=False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_analysis_works(shape):
    check_every_analysis(simulate(SHAPES[shape]).study, has_coders=True)


def test_with_only_agreed_labels_every_analysis_works_or_says_what_is_missing():
    study = simulate(SMALL).study
    check_every_analysis(rebuilt(study, readings=study.readings[:0], coders=study.coders[:0]), has_coders=False)


def test_lone_sentences_with_one_text_are_one_document_of_the_pool():
    study = simulate(replace(SMALL, has_documents=False)).study
    texts = [f"Text {number % 100}." for number in range(len(study.ids))]
    repeated = rebuilt(study, sentences=study.sentences.assign(text=texts))
    assert len(ArmsExperiment(learner="svm", language="en", c=1, seed=0).pool(hand_labels(repeated)).round) == 100


def test_copies_of_documents_cannot_make_noise_fit_to_use(tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(f"word{n}" for n in random.integers(1000, size=8)) for _ in range(120)]
    rows = pd.DataFrame({"sentence": np.arange(120) % 10, "text": texts, "codes": random.choice(["x", ""], 120)})
    copies = [rows.assign(document=[f"{copy}{n // 10}" for n in range(120)], coder="ann") for copy in "abc"]
    pd.concat(copies).to_csv(tmp_path / "copies.csv", index=False)
    found = codecurve.autocode(codecurve.read(tmp_path / "copies.csv", language="none"), table="quality").iloc[0]
    assert found["f1"] < 0.7 and not found["fit_to_use"]
