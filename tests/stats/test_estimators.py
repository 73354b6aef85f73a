import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from codecurve.stats.accuracy import against_single_coders, f1_limits, with_averages
from codecurve.stats.calibration import fit_sigmoids, probabilities
from codecurve.stats.forecast import extend, first_reaching, three_models
from codecurve.stats.hand_values import HandValues
from codecurve.stats.intervals import jackknife_groups, jackknife_variance
from codecurve.stats.paired import Replicates, interpolation
from codecurve.stats.prevalence import adjusted_count, share
from codecurve.stats.strategies import SECOND, SINGLE, Holdings, purchases
from tests.support import intervals

# Paper 1's Tables IV and V: F1 at 10, 20, 30, 50 and 101 documents.
PAPER = np.array(
    [
        [0.620, 0.673, 0.689, 0.716, 0.742],
        [0.680, 0.727, 0.746, 0.766, 0.784],
        [0.449, 0.518, 0.546, 0.592, 0.645],
        [0.576, 0.611, 0.640, 0.670, 0.700],
        [0.572, 0.589, 0.600, 0.615, 0.645],
        [0.045, 0.093, 0.135, 0.189, 0.267],
        [0.630, 0.653, 0.659, 0.666, 0.674],
        [0.716, 0.743, 0.750, 0.762, 0.770],
        [0.485, 0.512, 0.519, 0.523, 0.541],
        [0.565, 0.587, 0.595, 0.600, 0.603],
        [0.517, 0.531, 0.545, 0.555, 0.581],
        [0.118, 0.171, 0.195, 0.206, 0.222],
    ]
)


@pytest.mark.parametrize("statistic", ["kappa", "alpha", "prevalence"])
def test_intervals_cover_the_truth(statistic):
    found = intervals.coverage(statistic, documents=20, studies=100)
    assert len(found) == 100 * 4  # no interval is missing
    assert 0.9 <= found["held"].mean() < 0.995


def test_the_jackknife_of_a_mean_is_its_textbook_variance():
    values = np.random.default_rng(0).normal(size=30)
    assert jackknife_variance((values.sum() - values) / 29) == pytest.approx(stats.sem(values) ** 2)


def test_many_documents_are_dealt_whole_into_even_groups():
    group, groups = jackknife_groups(np.repeat(np.arange(600), 2))
    assert (group[::2] == group[1::2]).all()
    assert set(np.bincount(group)) == {1200 // groups}


def test_independent_sentences_give_wilsons_interval_and_clustered_ones_a_wider():
    values, rows = (np.arange(4000) % 5 == 0) * 1.0, np.arange(4000)
    found = share(HandValues.exactly(values, rows // 40), rows)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(800, 4000).proportion_ci(method="wilson"), abs=3e-4)
    assert share(HandValues.exactly(np.sort(values), rows // 40), rows).high > 0.28


def test_a_code_never_seen_still_has_an_upper_bound():
    found = share(HandValues.exactly(np.zeros(300), np.arange(300) // 10), np.arange(300))
    assert found.low == 0 < found.high < 0.02


def test_the_adjusted_count_undoes_known_error_rates():
    truth, says = np.repeat([1.0, 1, 0, 0], [8, 2, 1, 9]), np.repeat([1, 0, 1, 0], [8, 2, 1, 9])
    assert adjusted_count(truth, says, 0.3 * 0.8 + 0.7 * 0.1) == pytest.approx(0.3)


def test_averages_leave_out_codes_with_nothing_to_find():
    found = with_averages(np.array([8, 1, 0]), np.array([10, 4, 2]), np.array([10, 6, 0]))
    assert found == pytest.approx([0.8, 0.2, np.nan, 18 / 32, 0.5], nan_ok=True)


def test_a_human_and_a_machine_face_the_same_test():
    one, other = np.array([[1, 1, 0, 0, 1]]).T, np.array([[1, 0, 1, 0, 0]]).T
    readers = np.array([[2, 2, 2, 2, 1]]).T
    assert against_single_coders(one + other, readers)[0] == 0.5
    assert against_single_coders(one + other, readers, one)[0] == 0.75


@pytest.mark.parametrize(("known", "error"), [(3, 0.012), (4, 0.007)])
def test_the_ensemble_predicts_paper_1s_last_column(known, error):
    sizes = np.array([10, 20, 30, 50])[:known]
    forecasts = three_models(sizes, PAPER.T[:known], np.array([101])).mean(0)[0]
    assert abs(forecasts - PAPER[:, -1]).mean() == pytest.approx(error, abs=0.0005)


def test_a_forecast_follows_a_power_law_and_widens_with_distance():
    sizes, at = np.arange(1, 51), np.array([2, 50, 100, 200])
    found, truth = extend(sizes, 0.8 - 0.6 * sizes[:, None] ** -0.5, at), 0.8 - 0.6 * at[:, None] ** -0.5
    assert found.f1 == pytest.approx(truth, abs=0.01)
    assert (np.diff(found.high - found.low, axis=0) > 0).all()


def test_a_falling_curve_is_not_forecast_to_fall():
    found = extend(np.arange(1, 11), np.linspace(0.6, 0.5, 10)[:, None], np.array([10, 40]))
    assert found.f1[1] == pytest.approx(found.f1[0])


def test_reaching_a_target():
    sizes, values = np.array([1, 10, 100]), np.array([0.2, 0.4, 0.6])
    assert [first_reaching(sizes, values, t) for t in (0.1, 0.5, 0.7)] == pytest.approx(
        [1, 1000**0.5, np.nan], nan_ok=True
    )


def test_calibration_is_logistic_regression():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 1))
    labels = (rng.logistic(size=scores.shape) < 3 * scores - 4).astype(np.int8)
    expected = LogisticRegression(C=1e6).fit(scores, labels[:, 0]).predict_proba(scores)[:, 1:]
    assert probabilities(scores, fit_sigmoids(scores, labels)) == pytest.approx(expected, abs=0.005)


def test_scores_that_run_backwards_give_the_base_rate():
    scores, labels = -np.arange(100.0)[:, None], (np.arange(100) >= 80).astype(np.int8)[:, None]
    assert probabilities(scores, fit_sigmoids(scores, labels)) == pytest.approx(0.2, abs=0.01)


def test_the_three_sources_of_error_add_as_defined():
    found = Replicates(np.array([1.0, 3]), np.array([1.0, 2, 3]), np.array([0.0, 4]), np.array([1.0, 3]))
    assert found.error**2 == pytest.approx(4 / 3 + (8 - 2) + 2 / 2)
    assert interpolation(np.array([10, 20]), np.array([5, 15])) @ [0.4, 0.6] == pytest.approx([0.2, 0.5])


def test_an_interval_allows_for_the_doubt_in_its_own_error():
    rng = np.random.default_rng(0)
    studies, evaluation, training, shuffling = 20_000, 1.0, 3.0, 2.0  # the last three are variances

    def spread(count, variance):
        return rng.normal(0, variance**0.5, (count, studies))

    runs = spread(1, evaluation + training) + spread(10, shuffling)
    found = Replicates(runs, spread(60, evaluation * 60 / 59**2), spread(30, training + shuffling), runs)
    low, high = found.interval
    assert 0.945 <= ((low < 0) & (high > 0)).mean() <= 0.965
    assert (abs(found.estimate) < 2.001 * found.error).mean() < 0.94  # with the jackknife's 59 degrees of freedom


@given(*[st.floats(0, 1e5)] * 2, st.floats(1, 1e5), st.floats(0, 10))
def test_every_strategy_spends_the_whole_budget(once, twice, budget, meeting):
    for name, options in purchases(Holdings(once, 0, twice), once, twice, budget, meeting).items():
        for bought in options:
            assert bought.single + bought.checked + 2 * bought.either + (2 + meeting) * bought.double == pytest.approx(
                budget
            )
            assert bought.single >= (-once if name == SECOND else 0)


def test_single_coding_keeps_a_tenth_for_reliability():
    (bought,) = purchases(Holdings(single=1000), 1000, 0, 2000, 0)[SINGLE]
    assert bought.checked == pytest.approx((1000 + bought.single) / 10)


def test_f1_from_one_hit_is_not_sure_and_from_many_holds_the_truth():
    assert np.concatenate(f1_limits(*np.ones((3, 1)))) == pytest.approx([2 * 0.2065 / 1.2065, 1], abs=0.001)
    hits, missed, false, _ = np.random.default_rng(0).multinomial(300, [0.03, 0.01, 0.02, 0.94], 2000).T
    low, high = f1_limits(hits, hits + false, hits + missed)
    assert 0.94 < ((low <= 2 / 3) & (high >= 2 / 3)).mean() < 0.975
