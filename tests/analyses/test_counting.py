"""Agreement, prevalence and the queue of disagreements, on studies small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest

import codecurve
from builders import study_of
from codecurve.basics.errors import CodecurveError
from codecurve.coding.disagreements import confusions, queue
from codecurve.study.adjudication import decide
from codecurve.study.labels import hand_labels
from nans import assert_same
from tests.support.studies import rebuilt


def pairs(*said, round=1, coders="ab", start=0):
    return [
        (f"d{i // 2}", i, round, c, codes)
        for i, pair in enumerate(said, start)
        for c, codes in zip(coders, pair, strict=True)
    ]


CHANCE = pairs(("x", "x"), ("", ""), ("x", ""), ("", "x"))


def test_rows_that_nobody_read_are_not_agreement():
    row = codecurve.agreement(study_of(CHANCE + [("u", i, "", "", "") for i in range(6)])).iloc[0]
    assert (row["sentences"], row["kappa"], row["coefficient"]) == (4, 0, "kappa")


def test_adjudicating_does_not_move_reliability():
    study = study_of(CHANCE)
    assert_same(codecurve.agreement(decide(study, 2, "x", True)), codecurve.agreement(study), ["weighted_kappa"])


def test_an_unused_code_is_undefined_and_left_out_of_means():
    study = study_of(
        pairs(("x", "x"), ("", "")) + pairs(("", ""), ("", ""), round=2, start=2), codebook={"code": ["x", "y"]}
    )
    unused = codecurve.agreement(study).iloc[1]
    assert np.isnan(unused["kappa"])
    assert unused["note"] == "Nobody applied the code"
    wide = codecurve.agreement(study, by="round", table="heat-map").set_index("code")
    assert wide.loc["x"].tolist() == pytest.approx([1, np.nan, 1], nan_ok=True)


def test_coders_who_share_no_sentence():
    with pytest.raises(CodecurveError, match="No sentence was read by two coders"):
        codecurve.agreement(study_of([("d", 1, "", "a", "x"), ("d", 2, "", "b", "x")]))


def test_changing_pairs_lead_with_alpha_and_each_pair_has_its_kappa():
    study = study_of(CHANCE + pairs(("x", "x"), ("", ""), coders="bc", start=4))
    assert codecurve.agreement(study)["coefficient"][0] == "alpha"
    by_pair = codecurve.agreement(study, by="pair").query("code == 'x'")
    assert dict(zip(by_pair["pair"], by_pair["kappa"], strict=True)) == {"a & b": 0, "b & c": 1}


def test_an_ordered_variable_gets_ordinal_alpha():
    said = pairs(("l", "l"), ("l", "m"), ("m", "h"), ("h", "h"), ("m", "m"))
    book = {"code": ["l", "m", "h"]}
    nominal, ordinal = (
        codecurve.agreement(study_of(said, codebook=book | {"kind": kind})).iloc[-1] for kind in ("one", "ordered")
    )
    assert (nominal["code"], nominal["coefficient"], ordinal["coefficient"]) == ("(codes)", "kappa", "alpha")
    # Observed: four pairs one rank apart, 3.5 units each. Expected: 2 * (12 + 12) * 3.5² + 2 * 9 * 7².
    assert ordinal["alpha"] == pytest.approx(1 - 9 * 4 * 3.5**2 / (48 * 3.5**2 + 18 * 7**2))


def test_prevalence_goes_from_the_coders_mean_to_the_agreed_share_as_splits_are_settled():
    partly = decide(study_of(CHANCE), 2, "x", True)
    before, during, after = (
        codecurve.prevalence(study).iloc[0] for study in (study_of(CHANCE), partly, decide(partly, 3, "x", True))
    )
    assert (before["source"], before["prevalence"]) == ("mean of coders", 0.5)
    # The open split counts as one yes and two pseudo-decisions at a half, of three.
    assert (during["source"], during["prevalence"]) == ("partly adjudicated", pytest.approx((2 + 2 / 3) / 4))
    assert during[["coders_mean", "adjudicated_prevalence", "adjudicated_coverage"]].tolist() == pytest.approx(
        [0.5, 2 / 3, 0.75]
    )
    assert after[["source", "prevalence", "sentences", "documents"]].tolist() == ["agreed labels", 0.75, 3, 2]


def test_one_single_coded_sentence_hardly_moves_a_settled_prevalence():
    rows = pairs(*[("x", ""), ("x", "x"), ("", "")] * 100)
    rows += [(f"d{i // 2}", i, 1, "adjudicated", "x") for i in range(0, 300, 3)]
    settled, more = (codecurve.prevalence(study_of(rows + extra)).iloc[0] for extra in ([], [("e", 1, 1, "a", "")]))
    assert (settled["prevalence"], more["prevalence"]) == pytest.approx((200 / 300, 200 / 301))
    assert more["coders_mean"] == pytest.approx(150 / 301)


def test_each_round_has_the_prevalence_of_its_own_readings():
    study = study_of(pairs(("x", "x"), ("x", ""), ("", "")) + pairs(("", ""), ("", ""), round=2))
    rows = codecurve.prevalence(study, by="round").query("code == 'x'")
    assert rows[["round", "of_sentences", "prevalence"]].to_numpy().tolist() == [["1", 3, 0.5], ["2", 2, 0]]


def test_an_open_dispute_is_not_counted_as_no_code():
    study = study_of(pairs(("x", "x"), ("", ""), ("x", "y"), ("x", ""), ("x;y", "x")))
    study = decide(study, 3, "x", False)
    row = codecurve.prevalence(study, by="coder").query("code == '(any code)' and coder == 'adjudicated'").iloc[0]
    assert (row["sentences"], row["of_sentences"]) == (2, 4)


def test_any_code_means_the_same_in_agreement_and_prevalence():
    book = {"code": ["x", "good", "bad"], "variable": ["codes", "tone", "tone"], "kind": ["any", "one", "one"]}
    study = study_of(pairs(("x", "x"), ("", "x"), ("", "")), codebook=book)
    tones = study.readings.assign(variable="tone", codes="good")
    study = rebuilt(study, readings=pd.concat([study.readings, tones]))
    assert codecurve.agreement(study).set_index("code")["percent_agreement"]["(any code)"] == pytest.approx(2 / 3)
    assert codecurve.prevalence(study).set_index("code")["prevalence"]["(any code)"] == 0.5


def test_the_figures_of_the_shared_cases(shared):
    def case(name):
        return codecurve.read(shared / "cases" / "studies" / f"{name}.csv", language="none")

    first = codecurve.prevalence(case("recoded"), by="round").query("round == '1'").set_index("code")
    assert first["of_sentences"]["Justice"] == 20
    assert first["prevalence"][["Justice", "Safety"]].tolist() == pytest.approx([0.3, 0.325])
    assert "1" in set(codecurve.prevalence(case("redo"), by="round")["round"])

    for name in "ac1-lone", "ac1-lone-plus-one":
        row = codecurve.agreement(case(name)).iloc[0]
        assert (row["scott_fleiss"], row["gwet_ac1"]) == pytest.approx((0.6, 0.6), abs=0.08)

    study = case("small")
    coded, wealth = hand_labels(study), study.codes.index("Wealth")
    disputed = coded.sentences[coded.open[:, wealth] & (coded.round == 1)]
    for i, sentence in enumerate(disputed):
        study = decide(study, sentence, "Wealth", i > 0)
    row = codecurve.prevalence(study, by="coder").query("code == '(any code)' and coder == 'adjudicated'").iloc[0]
    assert (len(disputed), row["sentences"], row["of_sentences"]) == (10, 28, 29)


@pytest.mark.parametrize(
    ("by", "expected"),
    [("coder", {"a": 0.75, "b": 0.25}), ("round", {"2": 0.75, "10": 0.25}), ("Year", {"999": 0.25, "2011": 0.75})],
)
def test_prevalence_by_group(by, expected):
    study = study_of(pairs(("x", "x"), ("x", ""), round=2) + pairs(("x", ""), ("", ""), round=10, start=2))
    study = rebuilt(study, attributes=pd.DataFrame({"year": ["2011", "2011", "999", "999"]}))
    table = codecurve.prevalence(study, by=by).query("code == 'x'")
    assert list(zip(table[by], table["prevalence"], strict=True)) == list(expected.items())


def test_codes_together():
    study = study_of(pairs(("x;y", "x;y"), ("x", "x"), ("x", "x"), ("x;y", "x")))
    assert codecurve.prevalence(study, together=True)["share"].tolist() == [1.5 / 4, 1]


def test_the_queue_filters_and_confusions():
    said = pairs(("x", "y"), ("x", "")) + pairs(("x", "y"), coders="bc", round=2, start=2)
    coded = hand_labels(decide(study_of(said), 0, "x", True))

    def places(**filters):
        found = queue(coded, **filters)
        return list(zip(found.sentence, found.code, found.open, strict=True))

    assert places(codes=[0]) == [(0, 0, False), (1, 0, True), (2, 0, True)]
    assert places(round=1) == places(coders=(2,)) == places(coders=(1, 2)) == [(2, 0, True), (2, 1, True)]
    assert places(coders=(0, 2)) == []
    assert confusions(coded, coded.latest).to_numpy().tolist() == [["x", "y", 2], ["x", "(no code)", 1]]
    assert len(queue(hand_labels(study_of(said, codebook={"code": ["x", "y"], "kind": "one"}))).sentence) == 2
