import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import codecurve
from codecurve import demos
from codecurve.access.sharing import VIEW, Access
from codecurve.basics.errors import CodecurveError, NotAllowed
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.demos import practice
from codecurve.study.batches import batches
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from codecurve.study.view import Study

ALL = ["demo-coverage", "demo-editorials", "demo-testimony"]


@pytest.fixture
def added(home, home_with_demos):
    shutil.copytree(home_with_demos, home)


def kappas(coded, sentences):
    """Each code's kappa over the chosen sentences, which two coders read."""
    pairs = coded.latest.labels[sentences[coded.latest.sentence]]
    return np.array([cohen_kappa_score(code[::2], code[1::2]) for code in pairs.T])


def test_a_viewer_gets_the_demos_and_cannot_change_them():
    library = demos.library(Access(VIEW))
    assert library.names() == ALL
    assert all(library.open(name).settings.simulated for name in ALL)
    with pytest.raises(NotAllowed):
        library.delete("demo-testimony")


def test_a_deleted_or_renamed_demo_stays_gone(added):
    demos.library().delete("demo-testimony")
    demos.library().rename("demo-editorials", "mine")
    assert demos.library().names() == ["demo-coverage", "mine"]


def test_a_study_that_has_a_demos_name_is_kept():
    Library().create(Study("Demo-Testimony"))
    assert demos.library().names() == ["demo-coverage", "demo-editorials", "Demo-Testimony"]
    assert demos.library().open("Demo-Testimony").sentences.empty


def test_threads_and_processes_can_start_at_once():
    script = "from codecurve import demos; print(*demos.library().names())"
    processes = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    with ThreadPoolExecutor(3) as pool:
        seen = list(pool.map(lambda _: demos.library().names(), range(3)))
    assert seen + [process.communicate()[0].split() for process in processes] == [ALL] * 5


def test_a_later_start_does_not_load_the_simulator(added):
    demos.library()
    script = "import sys; from codecurve import demos; demos.library(); print('codecurve.simulation' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_testimony_is_near_the_first_papers_table_2(added):
    coded = hand_labels(demos.library().open("demo-testimony"))
    twice = coded.readers[:, 0] == 2
    assert (coded.documents, len(np.unique(coded.document[twice]))) == (102, 20)
    assert np.array_equal(coded.open, coded.disputed)
    assert coded.reference().mean(0) == pytest.approx(np.array([3156, 2503, 2267, 2155, 1018, 317]) / 8660, abs=0.02)
    assert kappas(coded, twice) == pytest.approx([0.621, 0.688, 0.423, 0.628, 0.714, 0.437], abs=0.09)


def test_editorials_are_near_the_second_papers_tables_3_and_4(added):
    coded = hand_labels(demos.library().open("demo-editorials"))
    common = ~np.isin(coded.codes, ["Freedom", "Personal Welfare"])
    by_round = np.array([kappas(coded, coded.round == i)[common] for i in range(6)])
    assert by_round.mean(0) == pytest.approx([0.16, 0.42, 0.43, 0.57, 0.61, 0.40], abs=0.06)
    assert (by_round[3:].mean(0) > by_round[:3].mean(0)).all()

    agreed = coded.agreed[coded.round > 0]
    assert agreed.mean(0)[common] == pytest.approx(np.array([1229, 271, 2001, 968, 407, 297]) / 2728, abs=0.03)
    assert (agreed.mean(0) > coded.latest.labels.mean(0))[common].all()
    assert (agreed.sum(0)[~common] < 50).all()


def test_editorials_have_work_left_to_do(added):
    study = demos.library().open("demo-editorials")
    coded = hand_labels(study)
    assert (coded.documents, study.document.max() + 1) == (120, 600)
    assert study.attributes.nunique().to_dict() == {"year": 6, "outlet": 3}
    (declared,) = batches(study)
    assert np.array_equal(np.sort(declared.sentences), coded.sentences)
    assert 24 <= coded.open.sum() <= 60 and not coded.open[coded.round > 0].any()


def test_testimony_curves_rise_as_in_the_first_papers_table_4(added):
    table = codecurve.curve("demo-testimony", learner="svm", sizes=(10, 50), repeats=3)
    f1 = table.pivot(index="documents", columns="code", values="f1")
    f1 = f1[["wealth", "social order", "justice", "freedom", "innovation", "honor"]]
    assert f1.loc[10].tolist() == pytest.approx([0.620, 0.680, 0.449, 0.576, 0.572, 0.045], abs=0.12)
    assert f1.loc[101].tolist() == pytest.approx([0.742, 0.784, 0.645, 0.700, 0.645, 0.267], abs=0.06)
    assert (f1.loc[10] < f1.loc[50]).all() and f1.loc[50].mean() < f1.loc[101].mean()


@pytest.mark.parametrize("learner", ["svm", "recommended"])
def test_editorials_have_a_code_for_each_verdict(learner, added):
    table = codecurve.advantage("demo-editorials", learner=learner, repeats=20).set_index("code")
    assert table.loc[["Consequence", "Wealth"], "verdict"].tolist() == ["adjudicated", "hybrid"]
    assert (table.loc[["Consequence", "Wealth"], "net_advantage"].abs() > 0.06).all()


def test_coverage_has_gone_the_whole_way(added):
    study = demos.library().open("demo-coverage")
    assert len(batches(study)) == 3 and (study.parents >= 0).sum() == 2
    assert codecurve.agreement(study)["low"].min() > study.settings.reliability_threshold
    assert codecurve.judge(study, machine="Simulated machine")["fit_to_use"].all()
    found = codecurve.compare(study, by="outlet", machine="Simulated machine")
    assert found.query("verdict != 'unclear'")[["code", "verdict"]].to_numpy().tolist() == [["Wealth", "higher"]]


def test_simulated_coders_refuse_other_documents(added):
    study = draw(demos.library().open("demo-editorials"), DrawRequest(documents=2))
    with pytest.raises(CodecurveError, match="not made of the practice documents"):
        practice.coded(study, batches(study)[-1])
