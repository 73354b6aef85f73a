import os
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import codecurve
from codecurve.analyses.advantage import Advantage
from codecurve.analyses.autocode import Autocode
from codecurve.analyses.curve import Curve
from codecurve.basics import memory
from codecurve.experiments import cache
from codecurve.experiments.base import Progress
from codecurve.experiments.cache import Cache, key_of
from codecurve.experiments.curve import CurveExperiment
from codecurve.experiments.runner import Runner
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.adjudication import decide
from codecurve.study.labels import hand_labels
from nans import assert_same
from tests.support.studies import rebuilt

STUDY = simulate(Recipe("small", many_codes(9), documents=24, sentences=15, uncoded=10, adjudicated=True)).study
CODED = hand_labels(STUDY)
SETTINGS = {"learner": "svm", "language": "en", "c": 1.0, "seed": 0}
CURVE = CurveExperiment(**SETTINGS, repeats=2)
ANALYSES = [Curve(repeats=3), Advantage(repeats=10, learner="svm"), Autocode()]
UNDEFINED = ["crosses_at"]  # where the curves do not cross


def output(analysis, runner):
    return pd.concat(analysis.run(STUDY, runner).output())


@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.command)
def test_a_seed_gives_the_same_result_on_any_number_of_threads(analysis):
    one = output(analysis, Runner(cache=False, threads=1))
    assert_same(one, output(analysis, Runner(cache=False, threads=5)), UNDEFINED)
    other = output(replace(analysis, seed=1), Runner(cache=False))
    assert not one.drop(columns=UNDEFINED, errors="ignore").equals(other.drop(columns=UNDEFINED, errors="ignore"))


def test_a_cluster_gives_the_same_results_though_a_worker_is_lost():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        lost = []

        def lose_a_worker(title, share):
            if share > 0.3 and not lost:
                lost.append(cluster.workers[0].pid)
                os.kill(lost[0], 9)

        for analysis in ANALYSES:
            found = output(analysis, Runner(False, cluster.scheduler_address, report=lose_a_worker))
            assert_same(found, output(analysis, Runner(cache=False)), UNDEFINED)
        assert lost
        assert cluster.scheduler.n_tasks > 10


def test_the_key_follows_content_and_settings_and_not_names():
    key = key_of(CURVE, CODED)
    assert key == key_of(CURVE, hand_labels(replace(STUDY, name="copy")))
    edited = decide(STUDY, 0, "Code 1", not CODED.agreed[0, 0])
    retyped = rebuilt(STUDY, sentences=STUDY.sentences.assign(text=STUDY.sentences["text"] + "!"))
    others = [
        key_of(replace(CURVE, seed=1), CODED),
        *(key_of(CURVE, hand_labels(study)) for study in (edited, retyped)),
    ]
    assert len({key, *others}) == 4


@pytest.mark.parametrize("changed", ["smart-stop-list.txt", "arrays.py", "scikit-learn"])
def test_the_key_follows_the_stop_list_all_source_and_the_libraries(changed, monkeypatch):
    key, read, version = key_of(CURVE, CODED), Path.read_bytes, metadata.version
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"!" * (path.name == changed))
    monkeypatch.setattr(metadata, "version", lambda name: version(name) + ".1" * (name == changed))
    monkeypatch.setattr(cache, "_engine", cache._engine.__wrapped__)
    assert key_of(CURVE, CODED) != key


def test_a_result_outlives_a_restart_and_a_damaged_one_is_recomputed():
    steps = []
    run = Runner(report=lambda title, share: steps.append(share))
    first, computed = run(CURVE, CODED), len(steps)
    memory.clear()
    assert np.array_equal(run(CURVE, CODED)["by_run"], first["by_run"])
    assert len(steps) == computed > 0
    (path,) = Cache().folder.iterdir()
    whole = path.read_bytes()
    for times, damaged in enumerate([whole[:100], whole[:3000] + b"\xff" * 8 + whole[3008:]], 2):
        path.write_bytes(damaged)
        memory.clear()
        assert np.array_equal(run(CURVE, CODED)["by_run"], first["by_run"])
        assert len(steps) == times * computed


def test_the_cache_keeps_the_latest_within_its_bound(tmp_path):
    small = Cache(tmp_path, most_bytes=25_000)
    for age, key in enumerate("ab"):
        small.put(key, {"values": np.zeros(1000)})
        os.utime(tmp_path / f"{key}.npz", (age, age))
    small.get("a")
    for key in "cd":
        small.put(key, {"values": np.zeros(1000)})
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "c", "d"]


def test_cost_settings_fit_nothing():
    codecurve.advantage(STUDY, repeats=10)
    codecurve.plan(STUDY)
    entries = set(Cache().folder.iterdir())
    codecurve.advantage(STUDY, repeats=10, discussion_cost=3)
    codecurve.plan(STUDY, hours=3, minutes_per_disagreement=9, seconds_per_sentence=5, codes=["Code 1"])
    codecurve.forecast(STUDY, target=0.4)
    assert set(Cache().folder.iterdir()) == entries


def test_previews_start_with_early_sizes_and_end_at_the_result():
    previews = []
    found = CURVE.run(CODED, Progress(preview=previews.append))
    assert previews[0]["sizes"].max() < found["sizes"].max()
    assert np.array_equal(previews[-1]["by_run"], found["by_run"])
    assert np.array_equal(CURVE.run(CODED, Progress())["by_run"], found["by_run"])
