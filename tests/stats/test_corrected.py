"""Hand values and corrected values, against sums done by hand and against every draw that could be made."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from codecurve.stats.corrected import Draw, corrected
from codecurve.stats.hand_values import HandValues, hand_values
from codecurve.stats.intervals import wilson

# Applied by, read by, and decided.
SENTENCES = np.array([(2, 2, -1), (0, 2, -1), (1, 2, 1), (1, 2, 1), (1, 2, -1), (1, 3, -1), (1, 1, -1), (0, 0, -1)])


def values(rows, adjudicating=True):
    return hand_values(*rows.T, np.arange(len(rows)), adjudicating).value


def test_each_kind_of_sentence_has_the_value_that_the_method_gives_it():
    split = (2 + 2 * 0.5) / (2 + 2)
    single = (3 + split + 1 / 3 + 1) / (2.5 + 1 / 3 + 1)
    assert values(SENTENCES) == pytest.approx([1, 0, 1, 1, split, 1 / 3, single, np.nan], nan_ok=True)


@pytest.mark.parametrize("adjudicating", [False, True])
def test_with_nothing_adjudicated_they_are_the_coders_means(adjudicating):
    rows = SENTENCES[:-1] * [1, 1, 0] - [0, 0, 1]
    assert values(rows, adjudicating) == pytest.approx(rows[:, 0] / rows[:, 1])


def estimated(truth, expected, known, draws):
    """Each draw is its frame and its sample, of single sentences."""
    everything = np.arange(len(truth))
    coded = np.isin(everything, np.concatenate([known, *(sample for _, sample in draws)]))
    made = []
    for frame, sample in draws:
        drawable = np.isin(everything, frame)
        made.append(
            Draw(
                drawable,
                np.isin(everything, known) & (everything < min(frame)),
                np.isin(everything, sample) * len(sample) / len(frame),
                everything,
            )
        )
    return corrected(HandValues.exactly(np.where(coded, truth, np.nan), everything), everything, expected, made)


def test_over_all_possible_draws_the_mean_is_the_truth_whatever_was_picked_before():
    truth, expected = np.array([1.0, 1, 1, 0, 0, 1, 0, 0, 0]), np.linspace(0.9, 0.4, 9)
    frame = np.arange(2, 9)
    found = [estimated(truth, expected, [0, 1], [(frame, sample)]) for sample in combinations(frame, 3)]
    assert np.mean([own.values.mean() for own in found]) == pytest.approx(truth.mean())
    assert min(own.values.min() for own in found) < 0 and max(own.values.max() for own in found) > 1


def test_sentences_picked_after_a_draw_change_nothing():
    truth, expected, draws = np.arange(40) % 4 // 3.0, np.full(40, 0.3), [(np.arange(40), np.arange(10))]
    assert estimated(truth, expected, [15, 19, 23], draws).share == estimated(truth, expected, [], draws).share == 0.2


def test_sentences_outside_every_frame_have_no_value():
    found = estimated(np.arange(40) % 2.0, np.full(40, 0.9), [30], [(np.arange(20), np.arange(10))])
    assert (found.share, np.isnan(found.values).tolist()) == (pytest.approx(0.5), [False] * 20 + [True] * 20)


def test_a_simple_random_sample_has_the_textbook_interval():
    truth = (np.arange(5000) % 5 == 0) * 1.0
    found = estimated(truth, np.full(5000, 0.2), [], [(np.arange(5000), np.arange(1000))])
    # The finite-population correction makes 1,000 of 5,000 worth 1,250.
    assert (found.low, found.high) == pytest.approx(stats.binomtest(250, 1250).proportion_ci(method="wilson"), abs=1e-4)


def test_a_sample_that_holds_none_of_the_machines_errors_does_not_prove_it_perfect():
    expected = np.tile([0.1, 0.9], 500)
    found = estimated(expected, expected, [], [(np.arange(1000), np.arange(100))])
    assert (found.high - found.low) / 2 == pytest.approx(1.98 * np.sqrt(0.09 * 9 / 1000), rel=0.02)


def test_an_interval_from_a_few_cases_still_holds():
    cases = np.arange(30)
    low, high = wilson(cases / 600, np.full(30, np.nan), 600, 600, few_cases=True)
    for truth in np.linspace(0.1, 8, 80) / 600:
        assert stats.binom.pmf(cases, 600, truth) @ ((low <= truth) & (truth <= high)) > 0.93
