"""Attributes as a study holds them, whichever version stored them."""

import pandas as pd
import pytest

from codecurve.analyses.groups import attribute_groups
from codecurve.study.values import matching
from codecurve.study.writing import assembled


def groups(cells, name="x"):
    names = [str(i) for i in range(len(cells))]
    study = assembled("s", sentences=pd.DataFrame({"name": names}), attributes=pd.DataFrame({name: cells}))
    return [(value, len(rows)) for value, rows in attribute_groups(study, name, study.ids).items()]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["1,5", "10", "1.5", "1.50", "-2", "1.25", "2.0", "2"],
            [("-2", 1), ("1.25", 1), ("1.5", 3), ("2", 2), ("10", 1)],
        ),
        (["unknown", "−1", "", "0,5", ".5"], [("(none)", 1), ("-1", 1), (".5", 2), ("unknown", 1)]),
        (["1,234,567", "1,500", "1500", "950"], [("950", 1), ("1500", 2), ("1234567", 1)]),
        (["1.234,5", "1 234,50", "2,5"], [("2.5", 1), ("1234.5", 2)]),
        (["1.10", "1.1", "2.25", "1.5"], [("1.1", 2), ("1.5", 1), ("2.25", 1)]),
        (["1.500", "1.5", "1.125"], [("1.125", 1), ("1.5", 2)]),
    ],
)
def test_a_number_is_one_value_and_sorts_by_size(cells, expected):
    assert groups(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7", "12"],
        ["1396726460237373441", "1396726460237373442"],
        ["1.1", "1.9", "1.10", "1.11", "2.0"],
        ["1.2.3", "1.2.10", "1.13.10"],
        ["1.5", "950", "1,500", "1500", "12,000"],
        ["950", "1.500", "12.000"],
        ["01/02/2024", "02/01/2024"],
        ["1999/00", "2009/10", "2010/11", "2011/12"],
        ["22/11/28", "22/12/05", "23/01/17"],
    ],
)
def test_what_only_looks_like_a_number_or_a_date_stays_as_it_is(cells):
    assert groups(cells) == [(cell, 1) for cell in cells]


def test_a_header_can_say_that_numbers_are_labels():
    assert groups(["1.20", "1.2", "1.3"], "app_version") == [("1.2", 1), ("1.3", 1), ("1.20", 1)]


def test_a_date_is_one_value_and_sorts_by_time():
    spellings = [
        *("28/11/2022", "28.11.22", "28.11.2022", "Nov 28, 2022", "Monday, 28th November 2022", "28-Nov-22"),
        *("2022-11-28", "2022/11/28", "2022-11-28T09:30:00Z", "28/11/2022 2:30 PM", "2022年11月28日"),
        *("28. November 2022", "28 de noviembre de 2022", "Mon Nov 28 14:30:00 +0000 2022"),
    ]
    assert groups(["02/02/2023", "n.d.", "05/12/2022", "3 août 2021", *spellings]) == [
        *[("2021-08-03", 1), ("2022-11-28", len(spellings)), ("2022-12-05", 1), ("2023-02-02", 1), ("n.d.", 1)]
    ]
    assert groups(["Jan 2023", "11/2022", "2022-11"]) == [("2022-11", 2), ("2023-01", 1)]


def test_a_typed_value_finds_every_spelling():
    cells = pd.Series(["28/11/2022", "2022-11-28 10:00", "05/12/2022", ""], dtype="str")
    assert matching("date", cells, "Nov 28, 2022").tolist() == [True, True, False, False]
    assert matching("date", cells, "").tolist() == [False, False, False, True]
