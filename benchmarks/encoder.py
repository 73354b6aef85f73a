"""What the encoder and soft labels gain, and what the encoder costs."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import codecurve
from benchmarks.timing import Rows, process, seconds
from codecurve import demos
from codecurve.analyses.base import MACRO
from codecurve.basics import memory, paths
from codecurve.basics.arrays import Array
from codecurve.learning.encoder.conversion import install
from codecurve.learning.encoder.models import model_for
from codecurve.learning.encoder.network import Network
from codecurve.simulation import simulate
from codecurve.stats.forecast import first_reaching
from codecurve.study.labels import hand_labels
from codecurve.study.terms import cells_of, table
from codecurve.study.view import Study
from tests.support.studies import SHARED, corpus, rebuilt, sized

_LEAST_SIZE = 250


def macro_f1(study: Study, learner: str, sentences: Array) -> Array:
    """The learning curve at these numbers of sentences."""
    curve = codecurve.curve(study, learner=learner).query(f"code == '{MACRO}' and not reference")
    return np.interp(np.log(sentences), np.log(curve["sentences"]), curve["f1"])


def encoder() -> Rows:
    sketch = pd.read_csv(SHARED / "reference" / "encoder-curves.csv").query(f"sentences >= {_LEAST_SIZE}")
    for name, theirs in sketch.groupby("corpus", sort=False):
        study, sizes = corpus(str(name)), theirs["sentences"].to_numpy()
        without, with_it = (macro_f1(study, learner, sizes) for learner in ("recommended", "encoder"))
        steps = np.geomspace(20, sizes[-1], 200)
        needed = first_reaching(steps, macro_f1(study, "encoder", steps), without[-1])
        yield {
            "Corpus": name,
            "Half of it": f"{sizes[-1]:,}",
            "`recommended`": f"{without[-1]:.3f}",
            "`encoder`": f"{with_it[-1]:.3f}",
            "Times fewer sentences": f"{sizes[-1] / needed:.1f}",
            "Mean gain": f"{(with_it - without).mean():.3f}",
            "The plainer recipe's": f"{(theirs['encoder'] - theirs['recommended']).mean():.3f}",
        }


def soft_labels() -> Rows:
    for name in "popbert", "parlasent-120", "app-emotions", "disapere":
        study = corpus(name)
        half = len(hand_labels(study)) // 2
        sizes = np.append(125 * 2 ** np.arange(int(np.log2(half / 125)) + 1), half)
        row: dict[str, object] = {"Corpus": name}
        for learner in "recommended", "encoder":
            gain = macro_f1(study, learner, sizes) - macro_f1(_with_final_labels_only(study), learner, sizes)
            row |= {f"`{learner}`: mean": f"{gain.mean():+.3f}", f"`{learner}`: least": f"{gain.min():+.3f}"}
        yield row


def _with_final_labels_only(study: Study) -> Study:
    """One coder's readings say what the reference labels do."""
    coded, parts = hand_labels(study), []
    for variable, codes in study.codebook.groupby("variable"):
        labels, names = coded.reference()[:, codes.index], codes["code"].tolist()
        cells = {"codes": cells_of(labels == 1, names), "unread": cells_of(labels < 0, names)}
        rounds = np.array(coded.rounds)[coded.round]
        parts.append(pd.DataFrame({"sentence": coded.sentences, "variable": variable, "round": rounds, **cells}))
    readings = table("readings", pd.concat(parts).assign(coder=study.coders["coder"].iat[0]))
    return rebuilt(study, readings=readings, decisions=study.decisions[:0])


def encoding() -> Rows:
    """sentence-transformers needs an older tokenizers, so YARDSTICK_PYTHON names a Python that has it."""
    plain = os.environ.get("YARDSTICK_PYTHON", sys.executable), Path(__file__).with_name("plain_encoding.py")
    for name in "f1000rd", "claudette", "popbert":
        study = corpus(name)
        model, texts = model_for(study.settings.language), study.sentences["text"].drop_duplicates()
        install(model, lambda title, share: None)
        network, ours, theirs = Network(model.network), 0.0, 0.0
        for part in np.split(texts.sample(2000, random_state=0).to_numpy(), 2):
            ours += seconds(partial(network.encode, part.tolist()))
            given = json.dumps(part.tolist()).encode()
            theirs += float(subprocess.check_output([*plain, model.name, model.revision], input=given))
        yield {
            "Corpus": name,
            "codecurve": f"{2000 / ours:.0f} a second",
            "sentence-transformers": f"{2000 / theirs:.0f} a second",
            "Ratio": f"**{theirs / ours:.1f}x**",
        }


def encoded_curve() -> Rows:
    for name, study in ("disapere-102", corpus("disapere-102")), ("simulated", simulate(sized(10_000)).study):
        codecurve.curve(study, learner="encoder", repeats=1)
        taken = []
        for learner in ["recommended", "encoder"] * 3:
            memory.clear()
            taken.append(seconds(partial(codecurve.curve, study, learner=learner, cache=False)))
        without, with_it = np.median(taken[::2]), np.median(taken[1::2])
        yield {
            "Study": name,
            "`recommended`": f"{without:.1f} s",
            "`encoder`": f"{with_it:.1f} s",
            "Ratio": f"{with_it / without:.1f}",
        }


def encoded_corpus() -> Rows:
    """Whole commands that encode and auto-code more and more simulated sentences, after training on 1,000."""
    for seed, uncoded in enumerate([25_000, 50_000, 100_000]):
        recipe = replace(sized(1000), uncoded=uncoded // 10, name=f"lab-{uncoded}")
        demos.library().create(simulate(recipe, seed).study)
        output = paths.home().parent / f"{recipe.name}.csv"
        taken, peak = process("-m", "codecurve", "autocode", recipe.name, "--learner", "encoder", "-o", output)
        yield {"Uncoded sentences": f"{uncoded:,}", "Seconds": f"{taken:.0f}", "GB": f"{peak:.2f}"}
