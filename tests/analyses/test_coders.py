"""Each coder's misses and false alarms: by hand on small studies, and against a planted coder."""

import numpy as np
import pytest

import codecurve
from builders import study_of, tones
from codecurve.stats.coder_errors import Team, error_rates
from codecurve.stats.yardsticks import Votes, by_decisions, by_the_others
from codecurve.study.adjudication import decide


def by_coder(study, **more):
    return codecurve.agreement(study, by="coder", **more)


def written(*sentences, coders="abc"):
    """Each sentence as who said yes; `+` or `-` at its end is a decision."""
    rows = [(f"d{i % 3}", i, "", coder, "x" * (coder in yes)) for i, yes in enumerate(sentences) for coder in coders]
    rows += [
        (f"d{i % 3}", i, "", "adjudicated", "x" * ("+" in yes)) for i, yes in enumerate(sentences) if {*yes} & {*"+-"}
    ]
    return study_of(rows)


def planted(rng, coders, readers, miss=0.15, false_alarm=0.03, documents=60):
    """Rows of sentence, coder, answer and truth. Coder 0 has these rates, and all have good and bad documents."""
    sentence = np.arange(documents * 20).repeat(readers)
    document, seat = sentence // 20, np.arange(len(sentence)) % readers
    truth = (rng.random(documents * 20) < rng.beta(1.2, 6.8, documents).repeat(20))[sentence]
    coder = rng.random((documents, coders)).argsort(1)[document, seat]
    rate = np.where(truth, np.where(coder, 0.15, miss), np.where(coder, 0.03, false_alarm))
    slips = rng.random(len(sentence)) < rate * rng.uniform(0.4, 1.6, (documents, readers))[document, seat]
    return sentence, coder, truth ^ slips, truth


def planted_study(*design, **rates):
    sentence, coder, said, _ = planted(np.random.default_rng(0), *design, **rates)
    return study_of(
        [(s // 20, s, "", f"c{c}", "x" * yes) for s, c, yes in zip(sentence, coder, said.tolist(), strict=True)]
    )


def rates_of(rng, coders, readers, settled=0.0, **more):
    sentence, coder, said, truth = planted(rng, coders, readers, **more)
    split = np.bincount(sentence, said)[sentence] % readers > 0
    decided = np.where(split & (rng.random(sentence[-1])[sentence // 20] < settled), truth, -1)
    votes = Votes(sentence, coder, coders, said.astype(np.int8), decided)
    team = Team.of(coder, coders, 0 * coder, sentence // 20)
    return error_rates(team, said, by_decisions(votes) if settled else by_the_others(votes))


def test_a_coder_is_held_against_the_others_and_a_tie_is_no_verdict():
    study = written("abc", "abc", "bc", "a", "ab", "", "", "")
    found = by_coder(study)
    assert list(found)[:4] == ["code", "coder", "missed", "false_alarms"]
    assert found["missed"].tolist() == pytest.approx([1 / 3, 0, 1 / 3])
    assert found["false_alarms"].tolist() == pytest.approx([1 / 4, 0, 0])
    examples = by_coder(study, table="examples")[["coder", "mistake", "text", "others_yes"]]
    assert examples.to_numpy().tolist() == [["a", "miss", "2", 2], ["a", "false alarm", "3", 0], ["c", "miss", "4", 2]]


def test_between_two_coders_a_miss_is_the_others_false_alarm():
    found = by_coder(written("ab", "b", "b", "b", "a", "", coders="ab"))
    assert found[["times_missed", "times_marked", "against"]].to_numpy().tolist() == [[3, 1, "b"], [1, 3, "a"]]
    assert "only decisions can show" in found.attrs["headline"]


def test_settled_disagreements_stand_for_the_open_ones():
    study = written(*["ab"] * 4, "b+", "b+", "b+", "b-", "b", "b", "b", "b", *[""] * 8, coders="ab")
    found = by_coder(study)
    assert found["missed"].tolist() == pytest.approx([6 / 10, 0])
    assert found["false_alarms"].tolist() == pytest.approx([0, 2 / 10])
    assert set(found["against"]) == {"decisions so far"}
    assert sorted(by_coder(study, table="examples")["text"]) == ["4", "5", "6", "7"]


def test_a_staged_code_counts_where_its_parent_was_found_and_not_ruled_out():
    found = by_coder(decide(tones(3), 0, "Relevant", False)).set_index(["code", "coder"])
    assert found.loc["calm"].index.tolist() == ["a", "b"]
    assert found.loc[("calm", "b"), ["missed", "applies"]].tolist() == [1, 2]
    assert found.loc[("Relevant", "c"), ["missed", "applies"]].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("design", "rates", "finding"),
    [
        ((3, 3), {"miss": 0.5}, "misses"),
        ((3, 2), {"false_alarm": 0.2}, "false alarms"),
        ((12, 5), {"miss": 0.6}, "misses"),
    ],
)
def test_the_planted_coder_alone_is_named(design, rates, finding):
    found = by_coder(planted_study(*design, **rates))
    assert found.attrs["headline"].startswith("Talk to c0 about x:")
    assert found.query("stands_out != ''")[["coder", "stands_out"]].to_numpy().tolist() == [["c0", finding]]


def test_of_two_coders_with_no_decisions_both_are_named():
    assert "c1 marks it where c0 does not" in by_coder(planted_study(2, 2, miss=0.6)).attrs["headline"]


def test_a_coder_of_the_hard_pilot_is_compared_within_it():
    rng, rows = np.random.default_rng(0), []
    for round, coders, miss in (1, "abc", 0.5), (2, "cde", 0.05):
        for sentence in range(round * 1000, round * 1000 + 900):
            said = {coder: sentence % 2 and rng.random() > miss for coder in coders}
            rows += [(sentence // 10, sentence, round, coder, "x" * yes) for coder, yes in said.items()]
    assert by_coder(study_of(rows)).attrs["headline"].startswith("Nobody stands out")


@pytest.mark.parametrize(
    ("design", "truth"),
    # Five readers nearly see the truth. Decisions never see the misses that two coders share, of 0.45 * 0.15.
    [((5, 5), [0.45, 0.03]), ((2, 2, 0.3), [0.45 * 0.85 / (1 - 0.45 * 0.15), 0.0288])],
)
def test_intervals_cover_the_truth(design, truth):
    rng = np.random.default_rng(1)
    trials = [rates_of(rng, *design, miss=0.45) for _ in range(200)]
    assert np.mean([own.rate[0] for own in trials], 0) == pytest.approx(truth, rel=0.05)
    assert 0.92 <= np.mean([(own.low[0] <= truth) & (own.high[0] >= truth) for own in trials]) <= 0.98


@pytest.mark.parametrize("design", [(2, 2), (2, 2, 0.15), (4, 2), (3, 3)])
def test_equal_coders_are_rarely_named(design):
    rng = np.random.default_rng(2)
    assert np.mean([rates_of(rng, *design).standing_out(0.05 / 2 / design[0]).any() for _ in range(100)]) <= 0.06
