"""Files as researchers and their tools saved them give the figures known for them."""

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from codecurve.basics.errors import CodecurveError
from codecurve.importing import read, read_with_receipt
from importing.helpers import judged, nominal_alpha


@pytest.fixture
def real(shared):
    return lambda name, **mapping: read_with_receipt(shared / "imports" / name, mapping=mapping, language="none")


def test_a_workbook_per_coder_and_round(shared):
    def readings(study):
        rows = study.readings.assign(text=study.sentences["text"].take(study.readings["sentence"]).array)
        rows = rows[rows["round"].isin(["3", "10"])][["round", "coder", "text", "codes"]].to_numpy()
        return sorted((*row[:3], sorted(row[3].split(";"))) for row in rows)

    study = read(*(shared / "imports" / "app-emotions").glob("*.xlsx"), language="en")
    assert len(study.sentences) == 200
    assert readings(study) == readings(read(shared / "corpora" / "app-emotions.csv", language="en"))


def test_ecosent(real):
    study, receipt = real("ecosent.csv")
    assert (len(study.sentences), len(study.coders), receipt.readings) == (492, 26, 2859)
    assert (study.readings["variable"] == "Toon_Kop").sum() == 2859 - 1836


def test_sentimp(real):
    study, _ = real("sentimp-uk.csv")
    assert (len(study.sentences), len(study.coders), len(study.decisions)) == (500, 3, 480)
    assert study.sentences["name"][0] == "1396726460237373441"
    assert nominal_alpha(study, "label") == pytest.approx(0.6238, abs=5e-5)


def test_sight(real):
    with pytest.raises(CodecurveError, match="What does a blank mean"):
        real("sight.csv")
    study, _ = real("sight.csv", blank="unread")
    assert (len(study.sentences), study.coders_of_kind("human")) == (289, ["H1", "H2"])
    labels = {who: "+gratitude" in labels for who, labels in judged(study).items() if "gratitude" in labels}
    pairs = pd.Series(labels).unstack().dropna().astype(bool)
    assert cohen_kappa_score(pairs["H1"], pairs["H2"]) == pytest.approx(0.9215, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "sentences", "coders", "variable", "alpha"),
    [
        ("fbposts.csv", 45, 6, "pop_elite", 0.3391),
        ("k-alpha.csv", 12, 4, "label", 0.7434),
        ("prodigy.jsonl", 593, 3, "choice", 0.6808),
    ],
)
def test_published_alphas(real, name, sentences, coders, variable, alpha):
    study, _ = real(name)
    assert (len(study.sentences), len(study.coders)) == (sentences, coders)
    assert nominal_alpha(study, variable) == pytest.approx(alpha, abs=5e-5)


def test_label_studio(real):
    study, receipt = real("label-studio-masked.json")
    assert "22 tasks, 61 readings out of 65 annotations" in receipt.sources[0]
    assert len(set(zip(study.document[study.readings["sentence"]], study.readings["coder"], strict=True))) == 61
    assert (receipt.documents, len(study.coders)) == (22, 3)


def test_nvivo(real):
    study, receipt = real("nvivo12-masked.qdpx")
    assert "152 codes, 303 codings" in receipt.sources[0]
    assert (len(study.codes), study.coders["coder"].tolist()) == (152, ["coder1"])
    passage = receipt.quotes[0]["passage"]
    assert passage.startswith("Nleiot eti") and passage.endswith("ros mmadm.")


def test_atlas_without_its_texts(real):
    with pytest.raises(CodecurveError, match=r"lacks the text of 8 documents.*Simon\.docx"):
        real("atlasti-missing-sources.qdpx")
