import weakref
from dataclasses import replace

import numpy as np
import pytest
from cachetools import LRUCache

import codecurve
from builders import tones
from codecurve.basics import memory
from codecurve.study.adjudication import decide
from codecurve.study.library import Library


@pytest.fixture(autouse=True)
def small_memory(monkeypatch):
    monkeypatch.setattr(memory, "_entries", LRUCache(15 * memory._LEAST, memory._entries.getsizeof))


def test_however_many_studies_are_viewed_only_the_latest_stay():
    viewed = []
    for name in "abcdefgh":
        Library().create(replace(tones(), name=name))
        codecurve.agreement(name)
        viewed.append(weakref.ref(Library().open(name)))
    assert [study() is not None for study in viewed] == [False] * 5 + [True] * 3


def test_an_earlier_state_of_a_study_goes_at_once():
    Library().create(tones())
    codecurve.agreement("tones")
    earlier = weakref.ref(Library().open("tones"))
    Library().edit("tones", lambda study: decide(study, 0, "Relevant", True))
    assert earlier() is None


def test_large_values_count_by_their_size_and_use_keeps_one():
    third = 5 * memory._LEAST
    for key in "abc":
        memory.keep(key, {"values": np.zeros(third, np.int8)})
    memory.find("a")
    memory.keep("d", np.zeros(third, np.int8))
    assert [memory.find(key) is not None for key in "abcd"] == [True, False, True, True]
