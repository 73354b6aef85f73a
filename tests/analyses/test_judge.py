"""Machines against the humans: by published figures, by other libraries' and by known truth."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import codecurve
from codecurve.analyses import code_steps
from codecurve.analyses.judge import Judge
from codecurve.analyses.report import Report
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.charts import results as charts
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.conventions.columns import number_form
from codecurve.experiments.runner import Runner
from codecurve.reporting.methods import methods_section
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.stats.intervals import Clusters
from codecurve.stats.judging import Panel, kappas, margins, times_as_many
from codecurve.study import catalogue
from codecurve.study.editing import leave_out
from codecurve.study.record import EDIT, START
from codecurve.study.terms import table
from codecurve.study.writing import assembled, with_coders, with_readings

LEADING = ["machine", "code", "sentences", "kappa", "human_kappa", "difference", "low", "high", "verdict"]


def lab(said, book=None, length=10, attributes=None, texts=""):
    """From each coder's cells, with None for unread. A coder whose name starts with `m` is a machine."""
    said = pd.DataFrame(said)
    readings = said.rename_axis("sentence").reset_index().melt("sentence", var_name="coder", value_name="codes")
    sentences = {"document": (said.index // length).astype(str), "name": said.index.astype(str), "text": texts}
    return assembled(
        "lab",
        sentences=table("sentences", sentences),
        attributes=attributes,
        codebook=table("codebook", book or {"code": ["x"]}),
        coders=table("coders", {"coder": list(said), "kind": ["machine" if c[0] == "m" else "human" for c in said]}),
        readings=table("readings", readings.dropna()),
    ).closed(START, "Simulated")


def noisy(sentences=600, seed=0, **errors):
    """Each coder's cells, from a truth that they get wrong this often."""
    random = np.random.default_rng(seed)
    truth = random.random(sentences) < 0.3
    flipped = {name: truth ^ (random.random(sentences) < rate) for name, rate in errors.items()}
    return pd.DataFrame({name: np.where(own, "x", "") for name, own in flipped.items()}, dtype=object)


def pairs(said, machine="m"):
    """A row per ordered pair of the humans who read a sentence."""
    humans = said[[name for name in said if name[0] != "m"]].stack().dropna().reset_index()
    both = humans.merge(humans, on="level_0").query("level_1_x != level_1_y")
    return pd.DataFrame({"a": both["0_x"], "b": both["0_y"], "m": both["level_0"].map(said[machine])}).assign(
        sentence=both["level_0"]
    )


def with_prompt(study, name, prompt, model="small-model", failed=()):
    row = {"coder": catalogue.coders(study.record).id_of[name], "model": model, "prompt": prompt}
    row["settings"] = json.dumps(
        {"temperature": 0, "dates": ["2026-03-04"], "notes": {"unread": {"refused": [*failed]}}}
    )
    return study.holding(study.record.setting("coders", [row])).closed(EDIT, "Simulated")


def test_the_published_figures(shared):
    files = [shared / "corpora" / f"cebab-machines{part}.csv" for part in ("-codebook", "")]
    study = codecurve.read(*files)
    found = codecurve.judge(study).query("code == '(sentiment)'").set_index("machine")
    tested = codecurve.judge(study, table="alt-test", epsilon=0.1).query("code == '(sentiment)'").set_index("machine")
    order = ["gemini_pro", "gpt-4o", "gemini_flash", "gpt-4o-mini", "llama-31", "mistral-v03"]
    assert found["human_kappa"].tolist() == pytest.approx([0.742] * 6, abs=0.0005)
    assert found["kappa"][order].tolist() == pytest.approx([0.755, 0.751, 0.723, 0.705, 0.6865, 0.562], abs=0.0005)
    assert tested["winning_rate"][order].tolist() == [0.9, 0.9, 0.7, 0.5, 0.6, 0.1]
    assert tested["advantage_probability"][order].round(2).tolist() == [0.94, 0.93, 0.91, 0.90, 0.89, 0.81]
    assert (
        "gemini_pro, is fit to use for sentiment: kappa 0.76, against the humans' 0.74. Take care with Negative"
        in codecurve.judge(study).attrs["headline"]
    )
    assert tested["passed"][order].tolist() == [True] * 5 + [False]


@pytest.mark.parametrize(("kind", "weights"), [("one", None), ("ordered", "quadratic")])
def test_kappas_are_those_of_the_pooled_pairs_on_the_sentences_that_the_machine_read(kind, weights):
    random = np.random.default_rng(1)
    truth = random.integers(1, 5, 300)
    steps = {name: (truth + random.choice([-1, 0, 0, 0, 0, 2], 300)).clip(1, 4) for name in "abcdm"}
    said = pd.DataFrame(steps).astype(str).mask(random.random((300, 5)) < 0.35)
    found = codecurve.judge(lab(said, {"code": list("1234"), "kind": kind})).set_index("code")
    pooled = pairs(said).dropna()
    whole = found.iloc[-1]
    assert whole["kappa"] == pytest.approx(cohen_kappa_score(pooled["m"], pooled["b"], weights=weights))
    assert whole["human_kappa"] == pytest.approx(cohen_kappa_score(pooled["a"], pooled["b"], weights=weights))
    assert whole["sentences"] == pooled["sentence"].nunique()
    assert found["kappa"]["2"] == pytest.approx(cohen_kappa_score(pooled["m"] == "2", pooled["b"] == "2"))
    assert kind == "one" or set(found["why_not"]) == {whole["why_not"]}


def test_the_interval_is_the_jackknife_over_documents_and_a_little_more():
    said = noisy(1000, a=0.08, b=0.08, m=0.12)
    found, pooled = codecurve.judge(lab(said, length=50)), pairs(said)
    rest = [pooled[pooled["sentence"] // 50 != document] for document in range(20)]
    left_out = [cohen_kappa_score(own["m"], own["b"]) - cohen_kappa_score(own["a"], own["b"]) for own in rest]
    plain = stats.t.ppf(0.975, 19) * np.sqrt(19 * np.var(left_out))
    assert list(found)[:9] == LEADING
    assert plain < (found["high"] - found["difference"]).item() < 1.03 * plain
    assert 1.3 * plain < (found["difference"] - found["low"]).item() < 1.36 * plain
    assert number_form(found, "low") == (1, 3, "")


def test_a_weight_counts_as_that_many_sentences():
    given, said, weight = (np.random.default_rng(n).integers(2, size=size) for n, size in enumerate([80, 40, 40]))
    sentence, times = np.arange(40), 1 + 2 * weight
    weighted = kappas(Panel(sentence.repeat(2), given * 0, given, times), said, Clusters.of(sentence, sentence * 0, 1))
    first, second = given.reshape(-1, 2).T
    by_machine = cohen_kappa_score(np.tile(said, 2), np.append(first, second), sample_weight=np.tile(times, 2))
    assert weighted.machine[0] == pytest.approx(by_machine)


@pytest.mark.parametrize(("sentences", "prevalence", "human_miss"), [(400, 0.03, 0), (400, 0.1, 0), (1000, 0.3, 0.1)])
def test_a_machine_that_is_worse_by_a_tenth_seldom_matches(sentences, prevalence, human_miss):
    # With as many false alarms as misses, two coders' kappa is the product of each one's against the truth.
    human = 1 - human_miss / (1 - prevalence)
    miss = (1 - (human - 0.1 / human)) * (1 - prevalence)
    random, studies = np.random.default_rng(0), 500
    sentence = np.arange(studies * sentences)
    truth = random.random(len(sentence)) < prevalence
    chance = np.where(truth, 1, prevalence / (1 - prevalence))
    a, b, said = (truth ^ (random.random(len(truth)) < rate * chance) for rate in (human_miss, human_miss, miss))
    panel = Panel(sentence.repeat(2), sentence.repeat(2) * 0, np.column_stack([a, b]).ravel() * 1, np.ones(len(truth)))
    found = kappas(panel, said * 1, Clusters.of(sentence % sentences // 10, sentence // sentences, studies))
    difference = found.machine - found.human
    assert difference.mean() == pytest.approx(-0.1, abs=0.015)
    assert (difference - margins(found.difference_error, found.documents)[0] > -0.1).mean() <= 0.05


def test_fit_to_use_takes_a_match_and_humans_who_agree():
    found = codecurve.judge(lab(noisy(a=0.03, b=0.03, m_good=0.02, m_bad=0.2)))
    assert found[["verdict", "fit_to_use"]].to_numpy().tolist() == [["matches", True], ["worse", False]]
    assert found.attrs["headline"].startswith("The best of 2 machines, m_good, is fit to use for x: kappa 0.")

    apart = lab(noisy(a=0.2, b=0.2, m=0))
    assert codecurve.judge(apart)[["verdict", "why_not"]].iloc[0].tolist() == ["matches", "the humans do not agree"]
    assert codecurve.judge(apart, threshold=0.2)["fit_to_use"].item()
    assert codecurve.judge(apart, threshold=0.2, bar=0.9)["why_not"].item() == "below 0.9"


@pytest.mark.parametrize("humans", [{"a": 0.02, "b": 0.02}, {"a": 0.5, "b": 0.5}, {"a": 0.02}])
@pytest.mark.parametrize("answer", ["", "x"])
def test_a_constant_answer_is_never_fit_to_use(humans, answer):
    assert not codecurve.judge(lab(noisy(2000, **humans).assign(m=answer)), threshold=0)["fit_to_use"].item()


def test_a_few_lucky_hits_prove_nothing():
    said = ["x"] * 3 + [""] * 197
    assert codecurve.judge(lab({"a": said, "b": said, "m": said}, length=1))["verdict"].item() == "unclear"
    assert codecurve.judge(lab({"a": said, "m": said}, length=1))["why_not"].item() == "too few hand labels to be sure"


def test_copies_of_a_document_are_one_piece_of_evidence():
    said, texts = noisy(200, a=0.05, b=0.05, m=0.1), [f"Sentence {n}." for n in range(200)]
    once = codecurve.judge(lab(said, texts=texts), machine="m")
    thrice = codecurve.judge(lab(pd.concat([said] * 3, ignore_index=True), texts=texts * 3), machine="m")
    assert (thrice["high"] - thrice["low"]).item() > 0.85 * (once["high"] - once["low"]).item()  # else 0.58 times


def test_without_double_coding_its_own_kappa_must_reach_the_threshold():
    said = noisy(a=0, m_good=0.05, m_bad=0.2)
    found = codecurve.judge(lab(said))
    assert found["kappa"].tolist() == pytest.approx([cohen_kappa_score(said["a"], said[m]) for m in found["machine"]])
    assert found["why_not"].tolist() == ["", "kappa under 0.667"]
    assert found["human_kappa"].isna().all() and set(found["verdict"]) == {"unclear"}
    assert (found["more_sentences"] > 0).all()
    assert any("no two coders" in note for note in found.attrs["notes"])
    unused = codecurve.judge(lab(said[["m_good"]].assign(a="", b="")))
    assert not any("no two coders" in note for note in unused.attrs["notes"])


def test_where_it_cannot_tell_it_says_how_many_more_to_read():
    said = noisy(3000, a=0.04, b=0.04, m=0.04)
    found = codecurve.judge(lab(said[:100]))
    more = found["more_sentences"].item()
    assert found["verdict"].item() == "unclear"
    assert f"Have two coders read about {more} more sentences" in found.attrs["headline"]
    assert codecurve.judge(lab(said[: 100 + more]))["verdict"].item() == "matches"
    # An interval of 0.05 to each side always gives a verdict.
    assert times_as_many(0.05, 0.1, 1000) < times_as_many(-0.05, 0.1, 1000) <= 1.07 * (1.96 * 0.1 / 0.05) ** 2


def test_machines_that_read_different_sentences_are_compared_on_those_in_common():
    said = noisy(1200, a=0.02, b=0.02, m_whole=0.02)
    said["m_part"] = said["a"][:400]
    study = lab(said)
    found, common = codecurve.judge(study), pairs(said[:400], "m_whole")
    assert found["fit_to_use"].all() and found["kappa"].is_monotonic_increasing
    assert found["kappa_in_common"][0] == pytest.approx(cohen_kappa_score(common["m"], common["b"]))
    assert found["sentences_in_common"].tolist() == [400, 400]
    assert "machines, m_whole, is" in found.attrs["headline"]
    assert codecurve.judge(study, table="best")["machine"].item() == "m_whole"
    codes = codecurve.judge(study, machine="m_part", table="codes")
    assert codes["applied"].tolist() == (said["m_part"][:400] == "x").tolist() and codes["fit_to_use"].all()


def test_what_a_machine_has_not_read_comes_before_more_hand_coding():
    said = noisy(600, a=0.03, b=0.03, m=0.03)
    found = codecurve.judge(lab(said.assign(m=said["m"][:40])))
    assert "Let it read the other hand-coded sentences" in found.attrs["headline"]
    assert found["more_sentences"].isna().all()
    refusing = with_prompt(lab(said.assign(m=said["m"][:500])), "m", "Mark x.", failed=range(500, 600))
    found = codecurve.judge(refusing)
    assert found[["verdict", "why_not"]].iloc[0].tolist() == ["matches", "too many answers could not be read"]
    assert "m gave no readable answer for 100 of the 600 hand-coded sentences." in found.attrs["notes"]


def test_the_alternative_annotator_test_is_scipys():
    said = noisy(150, a=0.02, b=0.05, c=0.2, d=0.3, e=0.1, m=0.12)
    said.loc[29:, "e"] = None
    p, advantage = [], []
    for human in "abcd":
        others = said.drop(columns=[human, "m"])
        own, machine = (others.eq(said[name], axis=0).sum(axis=1) for name in (human, "m"))
        p.append(stats.ttest_1samp((own >= machine) * 1 - (machine >= own), 0.1, alternative="less").pvalue)
        advantage.append((machine >= own).mean())
    found = codecurve.judge(lab(said), table="alt-test").iloc[0]
    assert 0 < found["winning_rate"] == (stats.false_discovery_control(p, method="by") <= 0.05).mean() < 1
    assert (found["advantage_probability"], found["coders"]) == (pytest.approx(np.mean(advantage)), 4)


def test_that_test_is_marked_where_always_saying_no_passes_it():
    random = np.random.default_rng(0)
    said = {name: np.where(random.random(300) < 0.05, "x", "") for name in "abc"}
    found = codecurve.judge(lab(said | {"m": ""}), table="alt-test")
    assert found[["passed", "uninformative"]].iloc[0].tolist() == [True, True]
    assert not codecurve.judge(lab(noisy(a=0.02, b=0.02, m=0.02)), table="alt-test")["uninformative"].item()


def test_a_machine_that_errs_more_in_one_group_is_found_out():
    said = noisy(1500, a=0.02, b=0.02, m=0.04)
    outlets = pd.DataFrame({"outlet": np.repeat(["Left", "Mid", "Right"], 500)})
    even = codecurve.judge(lab(said, attributes=outlets), by="Outlet")
    assert set(even["errs_more"]) == {""} and "No value of outlet stands out" in even.attrs["headline"]

    said.loc[said.index[1000::2], "m"] = ""
    study, right = lab(said, attributes=outlets), said[1000:]
    found = codecurve.judge(study, by="outlet").set_index("group")
    assert found["errs_more"].to_dict() == {"Left": "", "Mid": "", "Right": "misses"}
    assert found["missed"]["Right"] == pytest.approx((right.query("a == b == 'x'")["m"] == "").mean())
    assert found["kappa"]["Right"] == pytest.approx(cohen_kappa_score(pairs(right)["m"], pairs(right)["b"]))
    assert "m errs more where outlet is Right: it misses x" in found.attrs["headline"]
    assert "Right" in str(charts.judge(Judge(by="outlet").run(study, Runner())).to_dict())


def test_the_differences_are_the_sentences_where_it_stands_alone():
    said = noisy(200, a=0.1, b=0.1, m=0.1)
    found, alone = codecurve.judge(lab(said), table="differences"), said.query("a == b != m")
    assert found["sentence"].astype(int).tolist() == alone.index.tolist()
    assert found["machine_said"].tolist() == alone["m"].map({"x": "yes", "": "no"}).tolist()
    assert (found["coders_said"] != found["machine_said"]).all()


def test_a_staged_code_is_judged_within_its_parent_which_must_be_fit_too():
    cells = pd.Series(["", "Gate", "Gate;x"] * 200)
    sentences = cells.index.repeat(3)
    said = pd.concat([cells, cells, cells.mask(cells.index % 5 < 2, "")], keys=list("abm")).swaplevel().sort_index()
    gate = {"sentence": sentences, "coder": list("abm") * 600, "variable": "gate", "codes": said.str[:4].to_numpy()}
    inner = pd.DataFrame(gate | {"variable": "inner", "codes": said.str[5:].to_numpy()})[said.to_numpy() != ""]
    study = assembled(
        "staged",
        sentences=table("sentences", {"name": cells.index.astype(str)}),
        codebook=table("codebook", {"code": ["Gate", "x"], "variable": ["gate", "inner"], "within": ["", "Gate"]}),
        coders=table("coders", {"coder": list("abm"), "kind": ["human", "human", "machine"]}),
        readings=table("readings", pd.concat([pd.DataFrame(gate), inner])),
    ).closed(START, "Simulated")
    found = codecurve.judge(study).set_index("code")
    assert found.loc["x", ["sentences", "kappa", "verdict"]].tolist() == [240, 1, "matches"]
    assert found["why_not"].tolist() == ["worse than the humans", "its parent code is not fit to use"]


def test_chosen_sentences_judge_nothing():
    said = noisy(400, a=0.03, b=0.03, m=0.03)
    texts = [f"Number {n}{' on tax' * (n >= 300)}." for n in range(400)]
    study = lab(said.assign(a=said["a"][:200], b=said["b"][:200]), texts=texts)
    study = draw(study, DrawRequest(coders=("a", "b"), matching="tax", sentences=100, twice=100))
    back = pd.DataFrame({"sentence": np.arange(300, 400).repeat(2), "coder": ["a", "b"] * 100, "codes": "x"})
    study = with_readings(study, table("readings", back)).closed(EDIT, "Simulated")
    found = codecurve.judge(study, machine="m")
    assert found["sentences"].item() == 200
    assert any("100 sentences were chosen" in note for note in found.attrs["notes"])


def test_examples_are_left_out_and_many_prompts_are_pointed_out():
    texts = [f"This is what sentence {n} has to say." for n in range(100)]
    study = lab(noisy(100, a=0.03, b=0.03, m1=0.03, m2=0.03, m3=0.03), texts=texts)
    study = with_prompt(study, "m1", f"Mark x, as in “{texts[7]}” and {texts[8].upper()}")
    study = with_prompt(study, "m2", "Mark x.")
    found = codecurve.judge(study, machine=["m1", "m2"])
    assert found["sentences"].tolist() == [98, 100]
    assert not any("have been tried" in note for note in found.attrs["notes"])
    study = leave_out(with_prompt(study, "m3", "Do mark x."), ["m3"], [])
    assert codecurve.judge(study, machine="m1").attrs["notes"][0].startswith("3 prompts or models have been tried")

    methods = methods_section(study, Report(learner="nb"), lambda part: part.run(study, Runner()))
    assert "The language model small-model coded sentences on 2026-03-04" in methods.paragraph
    assert "three prompts or models were tried" in methods.paragraph
    tables = {own.title: own for own in methods.tables.values()}
    assert {("Prompt", "Mark x."), ("Settings", "temperature: 0")} <= set(tables["Language models"].rows)
    assert [row[0] for row in tables["Machines against the humans"].rows] == ["m1", "m2"]
    named = methods_section(study, Report(learner="nb", machine="m2"), lambda part: part.run(study, Runner()))
    assert "the machine coder “m2” was" in named.paragraph and "“m1”" not in named.paragraph
    assert "Calderon et al., 2025" in [work.cited for work in methods.references]


def test_every_page_means_the_same_by_fit_to_use():
    made = simulate(Recipe("lab", many_codes(2), documents=30, sentences=20).with_every_code(miss=0.05))
    cells = [";".join(np.array(made.study.codes)[row == 1]) for row in made.truth]
    study = with_coders(made.study, pd.DataFrame({"coder": ["truth"], "kind": "machine"}))
    readings = pd.DataFrame({"sentence": range(len(cells)), "coder": "truth", "codes": cells})
    study = with_readings(study, table("readings", readings)).closed(EDIT, "Simulated")
    judged = codecurve.judge(study, learner="nb", threshold=0.5)
    quality = codecurve.autocode(study, learner="nb", threshold=0.5, table="quality").query("code in @study.codes")
    assert judged["machine"].tolist() == ["(classifier)"] * 2 + ["truth"] * 2
    for column in "kappa", "fit_to_use", "why_not":
        assert quality[column].tolist() == judged[column].tolist()
    steps = codecurve.overview(study, learner="nb", threshold=0.5)
    assert steps["fit_to_use"].tolist() == judged["fit_to_use"][:2].tolist()
    assert set(steps["next_step"]) == {code_steps.DELEGATE} and set(steps["fit_machine"]) == {"truth"}


def test_what_cannot_be_judged_says_why():
    said = noisy(50, a=0, b=0, m=0)
    with pytest.raises(CodecurveError, match=r'no machine coder "a"\. This study has: m'):
        codecurve.judge(lab(said), machine="a")
    with pytest.raises(NotEnoughData, match="There is no machine to judge"):
        codecurve.judge(lab(said[["a", "b"]]))
    with pytest.raises(NotEnoughData, match="no typical hand-coded sentence was read by m"):
        codecurve.judge(lab({"a": said["a"][:25], "m": said["m"][25:]}))
    assert codecurve.judge(lab(said, length=50))[["verdict", "fit_to_use"]].iloc[0].tolist() == ["unclear", False]
