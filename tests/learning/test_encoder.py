import shutil
import subprocess
import sys
from dataclasses import replace

import ctranslate2
import numpy as np
import pandas as pd
import pytest

import codecurve
import tiny_bert
from builders import study_of
from codecurve.analyses.base import MACRO
from codecurve.basics.errors import CodecurveError
from codecurve.experiments.waiting import TimedStep
from codecurve.learning.encoder import models, network, vectors
from codecurve.learning.encoder.conversion import install
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study import writing
from codecurve.study.editing import change_setting
from codecurve.study.library import Library
from nans import assert_same

LAB = Recipe("lab", many_codes(2), documents=24, uncoded=4, sentences=6, rounds=3, adjudicated=True, random=True)


def quietly(title, share):
    pass


def encoded(texts, report=quietly):
    model, texts = models.model_for("en"), pd.Series(texts, dtype="str")
    vectors.encode(model, texts, report)
    return vectors.vectors_of(model, texts)


@pytest.fixture
def read(monkeypatch):
    """The texts that reach the network."""
    texts, encode = [], network.Network.encode
    monkeypatch.setattr(network.Network, "encode", lambda self, own: texts.extend(own) or encode(self, own))
    return texts


def test_a_vector_is_the_mean_state_in_the_middle_and_a_long_text_is_read_whole(tiny_encoder, monkeypatch):
    exact = ctranslate2.Encoder  # how much 8 bits lose on random weights depends on the processor
    monkeypatch.setattr(ctranslate2, "Encoder", lambda folder, **options: exact(folder, compute_type="float32"))
    words = ["ab", "cd"] * 50 + ["xy", "z9"] * 50  # 400 tokens, which make four windows
    short, long = encoded(["A tax rise", " ".join(words)])
    assert short == pytest.approx(tiny_bert.states(tiny_encoder, ["a", "tax", "rise"], 2).mean(0), abs=0.05)
    assert short != pytest.approx(tiny_bert.states(tiny_encoder, ["a", "tax", "rise"], 3).mean(0), abs=0.2)
    windows = [tiny_bert.states(tiny_encoder, words[start : start + 50], 2) for start in range(0, 200, 50)]
    assert long == pytest.approx(np.vstack(windows).mean(0), abs=0.05)


def test_a_vector_does_not_depend_on_what_is_encoded_with_it(tiny_encoder):
    install(model := models.model_for("en"), quietly)
    net, texts = network.Network(model.network), ["abc", "xyz", "a longer one", "", "字", "a b " * 99]
    assert np.array_equal(net.encode(texts), np.vstack([net.encode([text]) for text in texts]))


def test_each_distinct_text_is_encoded_once_and_an_interrupted_run_goes_on(tiny_encoder, read, monkeypatch):
    def stop_half_way(title, share):
        if share > 0.4:
            raise KeyboardInterrupt

    monkeypatch.setattr(vectors, "_AT_ONCE", 10)
    texts = [f"text {i % 30}" for i in range(40)]
    with pytest.raises(KeyboardInterrupt):
        encoded(texts, stop_half_way)
    assert len(read) == 20
    found = encoded([*texts, "new"])
    assert sorted(read) == sorted({*texts, "new"})
    assert np.array_equal(found[:10], found[30:40])


def test_every_analysis_that_trains_uses_the_studys_learner_and_new_text_moves_no_code(tiny_encoder, read):
    study = change_setting(simulate(LAB).study, "learner", "encoder")
    quick = {"repeats": 2}
    for command, settings in {"curve": quick, "forecast": quick, "advantage": quick, "estimate": {}}.items():
        assert "tiny-bert (revision " in getattr(codecurve, command)(study, **settings).attrs["method"]
    assert list(codecurve.saving(study, **quick))[1:3] == ["recommended_f1", "encoder_f1"]
    codes = codecurve.autocode(study)
    assert not codes["probability"].equals(codecurve.autocode(study, learner="recommended")["probability"])

    read.clear()
    later = study.sentences[:3].assign(document="later", text=["One.", "Two.", "One."])
    grown = codecurve.autocode(writing.with_sentences(study, later)[0])
    assert read == ["One.", "Two."]
    assert_same(grown[: len(codes)], codes)


def test_other_weights_in_the_folder_give_other_vectors_and_a_bad_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(folder := tiny_bert.write(tmp_path / "model")))
    before = encoded(["tax"])
    tiny_bert.write(folder, seed=1)
    assert not np.allclose(encoded(["tax"]), before, atol=0.1)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CodecurveError, match="are damaged"):
        encoded(["tax"])
    shutil.rmtree(folder)
    with pytest.raises(CodecurveError, match=r"has no config\.json"):
        encoded(["tax"])


def test_the_model_suits_the_language():
    assert models.model_for("en") is models.ENGLISH
    assert {models.model_for(language) for language in ("ja", "de", "none")} == {models.MULTILINGUAL}


def test_a_cut_download_changes_nothing_and_only_the_models_files_are_asked_for(hub):
    def command(*words):
        return subprocess.run([sys.executable, "-m", "codecurve", *words], capture_output=True, text=True)

    Library().create(simulate(replace(LAB, documents=6)).study)
    hub.is_cutting = True
    failed = command("learner", "lab", "encoder")
    assert "could not be downloaded" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert Library().open("lab").settings.learner == "recommended"
    hub.is_cutting = False
    assert command("learner", "lab", "encoder").stdout == "encoder\n"
    at = f"/{models.ENGLISH.name}/resolve/{models.ENGLISH.revision}"
    assert set(hub.asked) == {f"{at}/{name}" for name in models.FILES}


def test_the_time_left_follows_the_pace():
    step = TimedStep("Encoding", 0.25)
    step.began -= 60
    assert str(step) == "Encoding (25%, about 3 minutes left)"
    step.move_to("Downloading", 0.5)
    assert str(step) == "Downloading (50%)"


def test_the_real_english_model_knows_words_that_it_was_not_trained_on():
    try:
        install(models.ENGLISH, quietly)
    except CodecurveError as error:
        pytest.skip(f"The real model needs a network. {error}")
    animals = "dog cat horse cow sheep goat pig lion tiger bear wolf fox deer rabbit mouse zebra camel monkey otter hen"
    tools = "hammer saw drill wrench chisel spade axe knife rake ladder shovel crowbar clamp needle pump brush hoe "
    kinds = {"animal": animals, "tool": tools + "screwdriver trowel mallet"}
    rows = [(word, f"We saw the {word}.", 1, "a", kind) for kind, words in kinds.items() for word in words.split()]
    study = change_setting(study_of(rows), "language", "en")
    f1 = {
        learner: codecurve.autocode(study, learner=learner, table="quality").set_index("code")["f1"][MACRO]
        for learner in ("recommended", "encoder")
    }
    assert f1["encoder"] > 0.85 > 0.7 > f1["recommended"]
