"""A machine coder's labels as evidence on a corpus, and as a feature for the classifier, against a known truth."""

from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import codecurve
from codecurve.analyses.base import MACRO, Trained
from codecurve.analyses.estimate import Estimate
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.guiding import guide_for
from codecurve.basics.errors import CodecurveError
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.experiments.runner import Runner
from codecurve.study import catalogue, origins, writing
from codecurve.study.batches import batches
from codecurve.study.record import IMPORT
from codecurve.study.terms import MACHINE, cells_of, table

CODES = [f"Code {number}" for number in range(10)]
LEFT, DIFFERENCE = np.linspace(0.08, 0.4, len(CODES)), 0.1


class Lab:
    """Documents of 8 sentences, on the left and the right in turn. The words of a text hint at its first two codes."""

    def __init__(self, seed=0, documents=150, codes=CODES, has_text=False):
        self.rng, self.seed, self.codes = np.random.default_rng(seed), seed, codes
        self.document = np.repeat(np.arange(documents), 8)
        self.is_right = self.document % 2 > 0
        rate = LEFT[-len(codes) :] * self.rng.uniform(0.3, 1.7, (documents, len(codes)))
        self.truth = self.luck() < rate[self.document] + DIFFERENCE * self.is_right[:, None]
        hints = enumerate(self.erring(0.3)[:, :2])
        texts = [" ".join([*compress(["tax", "risk"], own), f"w{n % 31} n{n}"]) * has_text for n, own in hints]
        sentences = {"document": self.document.astype(str), "name": np.arange(len(texts)).astype(str), "text": texts}
        self.study = writing.assembled(
            "lab",
            sentences=table("sentences", sentences),
            attributes=pd.DataFrame(
                {"side": np.where(self.is_right, "right", "left"), "year": self.document // 16}
            ).astype("str"),
            codebook=table("codebook", {"code": codes}),
        ).closed(IMPORT, "Texts")

    def luck(self):
        return self.rng.random((len(self.document), len(self.codes)))

    def erring(self, missed):
        return np.where(self.truth, self.luck() > missed, self.luck() < missed / 2)

    def add(self, name, labels, read=slice(None), **columns):
        rows = pd.DataFrame({"sentence": range(len(labels)), "coder": name, "codes": cells_of(labels, self.codes)})
        study = (
            self.study if columns else writing.with_coders(self.study, pd.DataFrame({"coder": [name], "kind": MACHINE}))
        )
        self.study = writing.with_readings(study, rows[read].assign(**columns)).closed(IMPORT, "Labels")
        return self

    def code(self, machine="", **size):
        request = DrawRequest(coders=("ann",), twice=0, seed=self.seed, **size)
        self.study = draw(self.study, request, guide_for(self.study, request, Correcting(machine=machine), Runner()))
        batch = batches(self.study)[-1]
        return self.add("ann", self.truth, np.isin(range(len(self.truth)), batch.sentences), round=batch.round)

    @property
    def by_hand(self):
        return origins.hand_coded(self.study)

    def intervals(self, machine):
        found = Estimate(by="side", machine=machine).run(self.study, Runner())
        compared = codecurve.compare(self.study, by="side", machine=machine).rename(
            columns={"difference": "prevalence", "prevalence": "of_group"}
        )
        by_side = np.append(self.truth[~self.is_right].mean(0), self.truth[self.is_right].mean(0))
        tables = {
            "estimate": found.tables["overall"].assign(truth=self.truth.mean(0)),
            "by": found.table.assign(truth=by_side),
            "compare": compared.assign(truth=DIFFERENCE),
        }
        return pd.concat(tables, names=["figure"]).reset_index("figure").assign(machine=machine)


def summed_up(tables):
    """By machine and figure: how often the interval held, its width against no machine's, and the mean error."""
    found = pd.concat(tables).eval("held = low <= truth <= high\nwidth = high - low\nerror = prevalence - truth")
    means = found.groupby(["machine", "figure"])[["held", "width", "error"]].mean()
    return means.assign(width=means["width"] / means.loc["none", "width"])


@pytest.mark.parametrize("size", [{"documents": 14}, {"sentences": 200}], ids=str)
def test_a_bad_machine_neither_shifts_an_interval_nor_widens_it_much(size):
    tables = []
    for seed in range(8):
        lab = Lab(seed).code(**size)
        good, right = lab.erring(0.05), lab.is_right[:, None]
        machines = {
            "noise": lab.luck() < 0.2 + 0.3 * right,
            "biased": np.where(right, lab.luck() < 0.7, good),
            "good": good,
        }
        for name, labels in machines.items():
            lab.add(name, labels)
        tables += [lab.intervals(name) for name in ("none", *machines)]
    found = summed_up(tables)
    assert found["held"].groupby("machine").mean().min() >= 0.93
    assert found["width"].max() <= 1.1
    assert found["error"].abs().max() < 0.015
    assert found.loc["good", "width"].max() < 0.8


def test_a_draw_that_a_bad_machine_weighted_is_as_good_as_a_plain_one():
    tables = []
    for seed in range(8):
        for machine, choose in ("none", "random"), ("biased", "weighted"):
            lab = Lab(seed).code(sentences=100)
            lab.add("biased", np.where(lab.is_right[:, None], lab.luck() < 0.7, lab.erring(0.05)))
            tables.append(lab.code(machine, sentences=200, choose=choose).intervals(machine))
    found = summed_up(tables).loc["biased"]
    assert found["held"].mean() >= 0.93
    assert found["width"].max() <= 1.1


def test_a_machine_that_runs_wild_in_documents_that_a_sample_may_miss_is_not_trusted():
    held = []
    for seed in range(15):
        lab = Lab(seed).code(documents=10)
        lab.add("wild", lab.erring(0.02) | (lab.rng.random((150, len(CODES))) < 0.1)[lab.document])
        found, truth = codecurve.estimate(lab.study, machine="wild"), lab.truth.mean(0)
        held.append((found["low"] <= truth) & (truth <= found["high"]))
    assert np.mean(held) >= 0.93


def test_a_sentences_chance_comes_from_other_documents():
    lab = Lab().code(documents=30)
    lab.add("model", labels := lab.erring(0.1))
    own = lab.document == lab.document[lab.by_hand][0]

    def contrast():
        chance = codecurve.compare(lab.study, by="side", machine="model", table="data")[f"machine_{CODES[-1]}"]
        return np.ptp(chance[own]), np.ptp(chance[~lab.by_hand & (lab.is_right == lab.is_right[own][0])])

    before = contrast()
    lab.add("ann", ~labels, own, round="1")
    assert contrast()[0] == pytest.approx(before[0], abs=1e-5) and before[0] > 0.5
    assert contrast()[1] < before[1] - 0.05


@pytest.mark.parametrize("part", ["none", "random half", "one side"])
def test_a_machine_that_read_the_sample_and_not_the_rest_changes_nothing(part):
    lab = Lab().code(documents=30)
    rest = {"none": False, "random half": lab.luck()[:, 0] < 0.5, "one side": lab.is_right}[part]
    lab.add("model", lab.truth, lab.by_hand | rest)
    figures = ["prevalence", "low", "high"]
    assert lab.intervals("model")[figures].to_numpy() == pytest.approx(lab.intervals("none")[figures].to_numpy())
    for analyse in codecurve.estimate, codecurve.compare:
        assert "Its labels are not used" in " ".join(analyse(lab.study, machine="model").attrs["notes"])
    plan = codecurve.plan(lab.study, margin=3, machine="model")
    assert "Its labels are not used" in " ".join(plan.attrs["notes"])
    assert plan["hours"].equals(codecurve.plan(lab.study, margin=3, machine="none")["hours"])
    with pytest.raises(CodecurveError, match="of the 960 uncoded sentences"):
        lab.code("model", sentences=50, choose="weighted")


def test_a_machine_helps_as_far_as_it_has_read():
    tables = []
    for seed in range(5):
        lab = Lab(seed).code(sentences=200)
        good, luck = lab.erring(0.05), lab.luck()[:, 0] < 0.5
        reads = {
            "stopped": lab.by_hand | (lab.document < 90),
            "by code": luck | ~lab.truth[:, -1],
            "by side": luck | lab.is_right,
        }
        for name, read in reads.items():
            lab.add(name, good, read)
        tables += [lab.intervals(name) for name in ("none", *reads)]
    found = summed_up(tables).drop("none")
    assert found["held"].groupby("machine").mean().min() >= 0.93
    assert found["width"].max() < 0.9
    assert found["error"].abs().max() < 0.015
    assert "It adds nothing on the others" in " ".join(codecurve.estimate(lab.study, machine="stopped").attrs["notes"])


def test_a_small_group_that_the_machine_did_not_reach_goes_without_it():
    lab = Lab(documents=800, codes=CODES[-1:]).code(documents=50)
    year = np.bincount(lab.document[lab.by_hand] // 16).argmax()
    lab.add("model", lab.truth, lab.by_hand | (lab.document // 16 != year))
    found, alone = (
        codecurve.compare(lab.study, by="year", baseline=str(year), machine=name) for name in ("model", "none")
    )
    assert f"In {year}, model has read" in " ".join(found.attrs["notes"])
    assert found["baseline_prevalence"][0] == pytest.approx(alone["baseline_prevalence"][0])
    assert (found["prevalence"] - alone["prevalence"]).abs().max(skipna=True) > 0.02  # NaN: no sample in a year


def test_examples_in_the_prompt_do_not_raise_the_estimate():
    lab = Lab(codes=CODES[:1], has_text=True).code(sentences=150)
    examples, study = np.flatnonzero(lab.by_hand & lab.truth[:, 0])[:30], lab.add("model", lab.truth).study
    coders = catalogue.coders(study.record)
    model = coders.ids[coders.names.index("model")]
    version = coders.things[model] | {"coder": model, "prompt": "\n".join(study.sentences["text"][examples])}
    study = study.holding(study.record.setting("coders", [version])).closed(IMPORT, "With a prompt")
    found = codecurve.estimate(study, machine="model").iloc[0]
    assert found["raw_count"] < lab.truth.mean()  # the examples have no label
    assert found["prevalence"] == pytest.approx(lab.truth.mean(), abs=0.02)


def test_no_machine_is_the_sample_alone_and_trains_nothing():
    lab = Lab(has_text=True).code(documents=20)
    found = Estimate(machine="none").run(lab.study, None)
    assert found.table["prevalence"].to_numpy() == pytest.approx(lab.truth[lab.by_hand].mean(0))
    assert found.method.startswith("With no machine")
    with pytest.raises(CodecurveError, match="With no machine"):
        lab.code("none", sentences=50, choose="weighted")


@pytest.fixture(scope="module")
def texts():
    lab = Lab(codes=CODES[:2], has_text=True, documents=400).code(documents=60)
    lab.labels = {"noise": lab.luck() < 0.3, "fair": lab.erring(0.3), "good": lab.erring(0.05)}
    for name, labels in lab.labels.items():
        lab.add(name, labels)
    return lab.add("begun", lab.labels["good"], lab.by_hand)


def test_the_pair_does_as_well_as_the_better_of_the_two_and_keeps_its_promise(texts):
    def score(labels):
        return f1_score(texts.truth[~texts.by_hand], labels, average="macro")

    @cache
    def measured(features):
        return score(codecurve.autocode(texts.study, features=features)["applied"].to_numpy().reshape(-1, 2))

    alone = {name: score(labels[~texts.by_hand]) for name, labels in texts.labels.items()}
    assert measured("noise") > measured("") - 0.01
    assert measured("fair") > max(measured(""), alone["fair"]) + 0.03
    assert measured("good") > alone["good"] - 0.005
    promised = codecurve.autocode(texts.study, features="fair", table="quality").query(f"code == '{MACRO}'")
    assert promised["f1"].iloc[0] == pytest.approx(measured("fair"), abs=0.05)


def test_each_code_gets_its_own_label_in_curves_and_estimates():
    lab = Lab(has_text=True, documents=80).code(documents=40)
    lab.add("model", np.where(np.arange(len(CODES)) == 9, lab.truth, lab.luck() < 0.3))
    curve = codecurve.curve(lab.study, features="model", sizes=[1, 20], repeats=1).query("documents >= 20")
    assert set(curve["code"][curve["f1"] > 0.9]) == {CODES[9]}
    found = codecurve.estimate(lab.study, features="model", by="side", table="overall").iloc[9]
    assert found["high"] - found["low"] < 0.6 * (found["hand_high"] - found["hand_low"])


def test_the_cache_knows_the_machines_labels():
    lab = Lab(codes=CODES[:2], has_text=True, documents=40).code(documents=20).add("model", np.zeros((320, 2), bool))
    before = codecurve.autocode(lab.study, features="model")
    after = codecurve.autocode(lab.add("model", lab.truth).study, features="model")
    assert after["applied"].tolist() == lab.truth[~lab.by_hand].ravel().tolist() != before["applied"].tolist()


def test_a_pair_is_judged_before_its_machine_has_read_the_rest_but_codes_nothing(texts):
    judged = codecurve.judge(texts.study, features="begun", machine="classifier")
    assert set(judged["machine"]) == {"(classifier + begun)"} and judged["kappa"].min() > 0.8
    for analyse in codecurve.autocode, codecurve.estimate, codecurve.compare:
        with pytest.raises(CodecurveError, match="begun has read none of the 2,720 uncoded sentences"):
            analyse(texts.study, features="begun")
    request = DrawRequest(coders=("ann",), sentences=10, choose="uncertain")
    with pytest.raises(CodecurveError, match="begun has read none"):
        guide_for(texts.study, request, Correcting(features="begun"), Runner())


def test_features_are_named_and_only_our_learners_take_them(texts):
    pair = Trained(features="good")
    assert Trained().classifier_name(texts.study) == "(classifier)"
    assert "the machine coder good" in pair.learner_method(texts.study)
    with pytest.raises(CodecurveError, match="The learner svm reads the text alone"):
        replace(pair, learner="svm").training(texts.study)
    with pytest.raises(CodecurveError, match='no machine coder "ann"'):
        Trained(features="ann").training(texts.study)
