"""What a whole-corpus figure may claim follows from how each sentence came to be coded."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import codecurve
from codecurve.basics.errors import NeedsSample
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.simulation import simulate
from codecurve.study import origins, writing
from codecurve.study.batches import batches, withdraw
from codecurve.study.history import put_back, take_back
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from codecurve.study.record import IMPORT
from tests.support import courses, decisions
from tests.support.labs import World, exported
from tests.support.studies import LAB, rebuilt

WORLD = World.of(simulate(replace(LAB, documents=120, sentences=12).with_every_code(clustering=1)).study).drifting()
HALF = 720


def first_row(study, **options):
    return codecurve.estimate(study, learner="nb", **options).iloc[0]


@pytest.mark.parametrize("course", courses.COURSES.values(), ids=lambda course: course.__name__)
def test_intervals_hold_the_truth_and_an_export_changes_none(course):
    found = courses.trials(course, courses.SIMULATED, range(4), learner="nb")
    direct, again = (found[found["reimported"] == own].set_index(["seed", "code"]) for own in (False, True))
    assert direct["held"].mean() >= 0.84
    figures = ["prevalence", "low", "high", "sentences"]
    assert again[figures].to_numpy() == pytest.approx(direct.loc[again.index, figures].to_numpy(), abs=0.002)


def test_an_answer_names_the_part_that_could_be_drawn():
    early = WORLD.coded(WORLD.blank(HALF), documents=30)
    grown = WORLD.grown(early)
    found, row = codecurve.estimate(grown, learner="nb"), first_row(grown)
    assert row[["prevalence", "low", "high"]].tolist() == first_row(early)[["prevalence", "low", "high"]].tolist()
    assert row["low"] < WORLD.agreed[:HALF, 0].mean() < row["high"] < WORLD.agreed[:, 0].mean()
    assert row[["sentences", "of_sentences", "basis"]].tolist() == [HALF, 2 * HALF, "random sample of a part"]
    assert "of the sentences that could be drawn" in found.attrs["headline"]
    assert "for the 720 sentences that could be drawn" in " ".join(found.attrs["notes"])
    assert "draw --rest" in " ".join(found.attrs["notes"])
    whole = first_row(WORLD.coded(grown, documents=20, rest=True))
    assert whole["sentences"] == 2 * HALF and whole["low"] < WORLD.agreed[:, 0].mean() < whole["high"]


def test_the_top_of_a_list_is_the_sample_and_rows_picked_further_down_are_not():
    study = WORLD.coded(WORLD.blank(), 1 / 3, documents=90)
    row = first_row(study)
    assert row["random_documents"] == 30 and row["low"] < WORLD.agreed[:, 0].mean() < row["high"]
    rest = batches(study)[0].dealt[500:]
    picked = rest[WORLD.agreed[rest["sentence"], 0]].assign(codes="Code 1", round="1")
    more = first_row(writing.with_readings(study, picked).closed(IMPORT, "Only the easy ones"))
    assert more[["hand_only", "random_documents"]].tolist() == pytest.approx([row["hand_only"], 30])


def test_what_a_search_found_is_no_sample_and_is_not_counted():
    words = courses.telling_words(WORLD, 0)
    with pytest.raises(NeedsSample):
        first_row(WORLD.coded(WORLD.blank(), sentences=100, matching=words))
    sampled = WORLD.coded(WORLD.blank(), sentences=300)
    hunted = WORLD.coded(sampled, sentences=100, matching=words)
    assert codecurve.prevalence(hunted)["prevalence"].equals(codecurve.prevalence(sampled)["prevalence"])
    assert codecurve.autocode(hunted, table="quality", learner="nb")["sentences"][0] == 300


def test_a_draw_after_a_hunt_gives_an_unbiased_share_of_the_hand_coding():
    hunted = WORLD.coded(WORLD.blank(), sentences=200, matching=courses.telling_words(WORLD, 0))
    found = pd.concat([codecurve.prevalence(WORLD.coded(hunted, sentences=400, seed=seed))[:1] for seed in range(12)])
    truth, rest = WORLD.agreed[:, 0].mean(), np.delete(WORLD.agreed[:, 0], batches(hunted)[0].sentences).mean()
    assert found["prevalence"].mean() == pytest.approx(truth, abs=0.012)
    assert abs(rest - truth) > 0.012


@pytest.mark.parametrize(("forgotten", "is_sample"), [(0.004, True), (0.1, False)])
def test_a_coder_who_leaves_rows_empty_where_no_code_applies_cannot_bias_an_interval(forgotten, is_sample):
    study = draw(WORLD.blank(), DrawRequest(coders=("first",), sentences=900))
    dealt = batches(study)[0].dealt
    applies = WORLD.agreed[dealt["sentence"], 0]
    rows = dealt.assign(codes=np.where(applies, "Code 1", ""))[
        applies | (np.random.default_rng(0).random(900) > forgotten)
    ]
    found = codecurve.estimate(writing.with_readings(study, rows).closed(IMPORT, "With gaps"), learner="nb")
    assert len(rows) < 900 and (found["random_documents"][0] > 100) == is_sample
    assert ("--blank no" in " ".join(found.attrs["notes"])) != is_sample
    assert found["low"][0] <= WORLD.agreed[:, 0].mean()


def test_what_was_out_during_a_draw_can_be_drawn_as_the_rest_once_it_is_withdrawn():
    hunt = draw(WORLD.blank(), DrawRequest(coders=("first",), sentences=50, matching=courses.telling_words(WORLD, 0)))
    study = WORLD.coded(hunt, sentences=300)
    assert "import the batches that are out" in " ".join(codecurve.estimate(study, learner="nb").attrs["notes"])
    assert first_row(WORLD.coded(withdraw(study, 1), sentences=20, rest=True))["sentences"] == 2 * HALF


def test_a_code_that_one_batch_went_out_without_is_not_taken_for_a_selected_part():
    study = WORLD.coded(WORLD.coded(WORLD.blank(), documents=10), documents=10)
    rows = study.readings.assign(round="1", since=0)
    rows["unread"] = np.where(rows["sentence"].isin(batches(study)[0].sentences), "Code 4", "")
    rows["codes"] = ""
    drawn = take_back(take_back(study, study.record.next_change - 1), study.record.next_change - 3)
    assert not hand_labels(writing.with_readings(drawn, rows).closed(IMPORT, "Both batches")).selective.any()


def test_a_mark_of_random_needs_one_answer_which_is_kept():
    coded = WORLD.coded(WORLD.blank(), documents=30)
    drawn = np.isin(np.arange(2 * HALF), batches(coded)[0].sentences)
    Library().create(rebuilt(coded, sentences=coded.sentences.assign(random=drawn)))
    assert np.isnan(first_row("lab")["low"])
    assert "Was that draw from all 1,440 sentences" in " ".join(codecurve.estimate("lab", learner="nb").attrs["notes"])
    answered = first_row("lab", sample="random")
    for study in "lab", exported(Library().open("lab")), coded:
        assert first_row(study)[["prevalence", "low"]].tolist() == pytest.approx(
            [answered["prevalence"], answered["low"]]
        )


def test_a_sample_drawn_before_the_last_import_can_be_declared_with_that_import_taken_back():
    early = WORLD.coded(WORLD.blank(HALF), documents=30)
    grown = WORLD.grown(rebuilt(early))
    without = take_back(grown, 2)
    declared = put_back(origins.declare(without, origins.to_declare(without)), 2)
    assert first_row(declared)[["low", "sentences"]].tolist() == pytest.approx([first_row(early)["low"], HALF])


def test_an_export_keeps_its_batches_when_another_program_has_saved_it(tmp_path):
    study = WORLD.grown(WORLD.coded(WORLD.blank(HALF), documents=30))
    pd.read_csv(io.BytesIO(csv_bytes(long_table(study)))).to_csv(tmp_path / "saved.csv", index=False)
    assert first_row(tmp_path / "saved.csv")[["low", "sentences"]].tolist() == [first_row(study)["low"], HALF]


def test_a_group_with_no_hand_coding_has_the_machines_figure_marked_unchecked():
    years = pd.Series(np.where(np.arange(2 * HALF) < HALF, "2001", "2002"))
    blank = writing.with_attribute(WORLD.blank(), "year", np.arange(2 * HALF), years).closed(IMPORT, "Years")
    found = codecurve.estimate(WORLD.coded(blank, documents=40, among="year=2001"), by="year")
    row = found.set_index(["year", "code"]).loc["2002", "Code 2"]
    assert row["basis"] == "unchecked: the machine's figure" and np.isnan(row["low"])
    assert row["prevalence"] == pytest.approx(WORLD.agreed[HALF:, 1].mean(), abs=0.1)
    assert 'draw --among "year=2002"' in " ".join(found.attrs["notes"])


def test_a_plan_costs_what_is_left_of_partly_coded_documents():
    study = WORLD.coded(WORLD.blank(), documents=60)
    others = np.setdiff1d(np.arange(0, 2 * HALF, 12), batches(study)[0].sentences)
    begun = writing.with_readings(study, pd.DataFrame({"sentence": others, "coder": "first", "round": "2"}))
    plan = codecurve.plan(begun.closed(IMPORT, "A sentence of each"), hours=2, learner="nb").iloc[0]
    assert (plan["new_documents"] + plan["reliability_check"]) * 11 * 20 / 3600 == pytest.approx(2, rel=0.03)
    assert "needs more texts" not in " ".join(plan.attrs["notes"])


def test_repeated_texts_do_not_flatter_the_classifier():
    made = simulate(replace(LAB, documents=40, sentences=20, has_documents=False).with_every_code(clarity=0.3)).study
    copies = np.r_[np.arange(800), np.tile(np.arange(0, 800, 5), 2)]

    def copied(rows):
        return pd.DataFrame({"sentence": copies}).reset_index().merge(rows).assign(sentence=lambda own: own["index"])

    sentences = made.sentences.take(copies).assign(name=np.arange(len(copies)).astype(str))
    retweeted = rebuilt(made, sentences=sentences, readings=copied(made.readings), decisions=copied(made.decisions))
    plain, repeated = (codecurve.autocode(own, table="quality") for own in (made, retweeted))
    assert repeated["f1"].iloc[-1] == pytest.approx(plain["f1"].iloc[-1], abs=0.05)
    plain, repeated = (codecurve.curve(own, repeats=3)["f1"].iloc[-1] for own in (made, retweeted))
    assert repeated == pytest.approx(plain, abs=0.05)


def test_the_forecast_benchmark_keeps_labels_with_their_texts_when_one_repeats():
    made = simulate(replace(LAB, documents=20, sentences=30, has_documents=False)).study
    texts = made.sentences["text"]
    copied = rebuilt(made, sentences=made.sentences.assign(text=texts.mask(texts.index == 599, texts[0])))
    plain, repeated = (decisions.forecast(own, 1)["truth"].iloc[-1] for own in (made, copied))
    assert repeated == pytest.approx(plain, abs=0.05)


def test_duplicate_documents_cannot_make_noise_fit_to_use(shared):
    found = codecurve.autocode(shared / "cases" / "studies" / "duplicate-documents.csv", table="quality")
    assert not found["fit_to_use"].any()
