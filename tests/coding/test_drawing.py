from collections import Counter
from itertools import chain

import pytest
from scipy import stats

import codecurve
from codecurve.basics.errors import CodecurveError
from codecurve.coding import progress, revisions
from codecurve.coding.eligible import free_sentences
from codecurve.study import editing
from codecurve.study.batches import batches, withdraw
from codecurve.study.history import described, take_back
from coding.labs import drawn, lists, returned, texts, uncoded
from importing.helpers import imported, judged, text_file


@pytest.fixture(scope="module")
def blank():
    return uncoded()


@pytest.fixture(scope="module")
def piloted(blank):
    return returned(drawn(blank, documents=2))


def documents(study, batch=-1):
    return {name for own in lists(study, batch).values() for name in own}


def test_the_first_pilot_is_round_1_and_everyone_gets_all_of_it(blank):
    study = drawn(blank, documents=3, coders=("ann", "bo", "cy"))
    assert batches(study)[0].round == "1"
    assert list(lists(study).values()) == [lists(study)["ann"]] * 3
    assert Counter(map(len, lists(drawn(blank, documents=4, twice=0)).values())) == {2: 2}


def test_a_later_batch_is_shared_out_and_some_go_to_two(piloted):
    study = drawn(piloted, documents=9, twice=3, coders=("ann", "BO", "cy"))
    assert {coder: len(own) for coder, own in lists(study).items()} == {"ann": 4, "bo": 4, "cy": 4}
    assert Counter(Counter(name for own in lists(study).values() for name in own).values()) == {1: 6, 2: 3}
    assert (batches(study)[-1].round, set(batches(study)[-1].dealt["probability"])) == ("2", {0.9})


def test_every_document_is_as_likely_to_come_first(blank):
    first = Counter(lists(drawn(blank, documents=6, seed=seed))["ann"][0] for seed in range(120))
    assert len(first) == 12
    assert stats.chisquare(list(first.values())).pvalue > 0.01


def test_what_is_out_is_not_dealt_again_until_it_is_withdrawn(blank):
    both = drawn(drawn(blank, documents=8), documents=4)
    assert len(documents(both, 0) | documents(both, 1)) == 12
    with pytest.raises(CodecurveError, match="Nothing is left"):
        drawn(both, sentences=1)
    withdrawn = withdraw(returned(both, 0, rows=8), 1)
    assert documents(drawn(withdrawn, documents=7)) == documents(both, 0) - {lists(both, 0)["ann"][0]}
    assert free_sentences(take_back(both, both.record.next_change - 1)).sum() == 16


def test_who_holds_what_and_how_much_is_back(blank):
    study = returned(drawn(blank, documents=3, twice=0), rows=10)
    assert progress.progress(study)[
        ["batch", "chosen", "coder", "sentences", "read", "status"]
    ].to_numpy().tolist() == [
        [1, "random", "ann", 8, 6, "out"],
        [1, "random", "bo", 4, 4, "back"],
    ]
    assert progress.summary(study) == "Batch 1 is out: 2 readings to come, from ann."


def test_the_rest_of_a_partly_coded_document_can_still_be_drawn(blank):
    rows = "".join(f"d{d},0,1,ann,text\n" for d in range(12))
    study = drawn(
        imported(text_file("a.csv", "document,sentence,round,coder,codes\n" + rows), into=blank), documents=12
    )
    assert Counter(progress.to_code(study, batches(study)[0])["sentence"]) == {"1": 12, "2": 12, "3": 12}


def test_a_search_and_a_part(blank, piloted):
    hunt = drawn(blank, sentences=50, matching="TAX d1, d11 sentence")
    found = progress.to_code(hunt, batches(hunt)[0]).drop_duplicates("text")
    assert sorted(found["document"] + "/" + found["sentence"]) == ["d1/1", "d10/0", "d11/0", "d11/1", "d11/2", "d11/3"]
    assert not batches(hunt)[0].is_sample
    assert documents(drawn(blank, documents=6, among="Year=2002")) == {f"d{d}" for d in range(1, 12, 2)}
    assert documents(drawn(imported(texts(range(20, 22)), into=piloted), documents=2, rest=True)) == {"d20", "d21"}


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"documents": 13}, "from 1 to 12 documents"),
        ({"documents": 3, "twice": 4}, "4 cannot go to two coders"),
        ({"documents": 3, "twice": 1, "coders": ("ann",)}, "two coders"),
        ({"documents": 3, "coders": ()}, "Name the coders"),
        ({"documents": 3, "coders": ("ann", "Ann")}, "each of them once"),
        ({"documents": 3, "sentences": 3}, "one of the two"),
        ({"sentences": 3, "matching": "zebra"}, "matches"),
        ({"again": "7"}, 'no round "7"'),
        ({"documents": 1, "among": "place=here"}, 'no attribute "place"'),
    ],
)
def test_a_draw_that_cannot_be_made_says_why(blank, request_, cause):
    with pytest.raises(CodecurveError, match=cause):
        drawn(blank, **request_)


def redefined(study):
    book = study.codebook
    return editing.revise_codebook(
        study, book.assign(definition=book["definition"].mask(book["code"] == "text", "New."))
    )


def test_what_was_coded_under_an_older_definition_goes_out_again_and_both_readings_are_kept(piloted):
    assert revisions.summary(piloted) == []
    study = redefined(piloted)
    assert revisions.summary(study) == ["8 sentences (round 1) were coded under an older definition of text."]
    assert revisions.versions(study).query("code == 'text'")["definition"].tolist() == ["=Named like a column.", "New."]
    again = drawn(study, again="1")
    assert documents(again) == documents(piloted) and progress.progress(again)["read"].tolist() == [8, 8, 0, 0]
    recoded = returned(again, codes="Relevant;good")
    assert revisions.summary(recoded) == []
    assert set(judged(recoded).values()) == {"-007 +Relevant +good -text"}
    by_round = codecurve.prevalence(recoded, by="round").query("code == 'text'")
    assert by_round["prevalence"].tolist() == [1, 0]
    assert "A new definition holds from round 2 for text." in codecurve.agreement(recoded, by="round").attrs["notes"]
    marked = codecurve.agreement(recoded, by="round").query("definition_changed")
    assert marked[["code", "round"]].to_numpy().tolist() == [["text", "2"]]


def test_sending_out_again_says_what_is_still_out(blank):
    study = drawn(redefined(returned(drawn(blank, documents=1), rows=5)), again="1")
    assert described(study, batches(study)[-1].change).endswith("without 1 sentence still out in another")
    with pytest.raises(CodecurveError, match="Coders hold 3 sentences"):
        drawn(study, again="1")


def test_a_batch_is_coded_under_the_definitions_that_went_out_with_it(blank):
    study = returned(redefined(drawn(blank, documents=1)))
    assert len(revisions.outdated(study)["text"]) == 4


def test_double_coding_is_dealt_as_the_history_says_or_refused(blank):
    with pytest.raises(CodecurveError, match="50 cannot go to two coders, of a batch of 10 documents"):
        drawn(blank, documents=10, twice=50)
    with pytest.raises(CodecurveError, match='Name another beside "ann"'):
        drawn(blank, documents=10, twice=5, coders=("ann",))
    found = drawn(blank, documents=100, twice=50, matching="tax")
    assert described(found, batches(found)[0].change).endswith("for ann and bo, with two coders on 10")
    assert [len(own) for own in lists(found).values()] == [10, 10]


@pytest.mark.parametrize("team", [("ann", "bo"), ("ann", "bo", "cy"), ("cy", "di")])
def test_what_was_read_once_goes_to_a_second_coder(blank, team):
    study = returned(drawn(blank, documents=8, twice=2))
    again = drawn(study, again="once", coders=team)
    first, second = lists(study), lists(again)
    assert sorted(chain(*second.values())) == sorted(set(first["ann"]) ^ set(first["bo"]))
    assert not any(set(second[coder]) & set(first.get(coder, [])) for coder in team)
    back = returned(again)
    assert progress.summary(back) == "Nothing is out with a coder."
    assert codecurve.agreement(back).set_index("code")["sentences"]["text"] == 8 * 4
    with pytest.raises(CodecurveError, match="Nothing is waiting for a second coder"):
        drawn(back, again="once")


def test_nobody_is_their_own_second_coder(blank):
    study = returned(drawn(blank, documents=3, coders=("ann",)))
    with pytest.raises(CodecurveError, match=r'was read by "ann"\. Name another'):
        drawn(study, again="once", coders=())
