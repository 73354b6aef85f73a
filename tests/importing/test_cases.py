"""Small files that once gave a wrong figure. Each gives the right one, at most after the question that is named."""

import pytest

import codecurve
from codecurve.importing.readers.files import File
from importing.helpers import asked, imported, planned

# The files, the answers to their questions, and what must be found.
CASES = [
    ("layouts/stats-*", {}, "1 coder (E1), 2 codes, 12 sentences"),
    ("layouts/side-*", {}, "2 coders (ann, bo), 3 codes, 10 sentences"),
    ("layouts/question-*", {"blank": "unread"}, "2 coders (primary, secondary), 3 codes, 20 sentences"),
    ("layouts/metadata-*", {"columns": {"topic": "attributes"}}, "2 coders (1, 2), 3 codes, 12 sentences"),
    ("layouts/qualtrics.csv", {"columns": {"Tone": "coding"}}, "2 coders (ann, bo), 5 codes, 12 sentences"),
    ("layouts/join-*", {}, "3 codes, 12 sentences"),
    ("layouts/text-header-*", {}, "16 sentences"),
    ("layouts/ids-restart-*", {}, "16 sentences"),
    ("layouts/item-by-*", {}, "2 coders (ann@example.org, bo@example.org), 5 codes, 12 sentences"),
    ("layouts/zero-*", {"values": {"reconciliation_hard: 0": "unread"}}, "20 agreed labels"),
    ("layouts/forms-*", {}, "3 codes"),
    ("layouts/one-row-*", {}, "12 sentences, 12 read by both, 1 bad row skipped"),
    ("layouts/excerpt-*", {}, "1 coder (E1), 2 codes"),
    ("workbooks/doubtful-mark/*", {"blank": "no", "values": {"x?": "yes"}}, "5 codes"),
    ("workbooks/times-sign/*", {"blank": "no"}, "4 codes, 60 sentences, 60 read by both"),
    ("workbooks/file-names/*第*", {"blank": "no"}, "2 coders (佐藤, 山田)"),
    ("workbooks/folder-*", {"blank": "no"}, "2 coders (Ann, Bo)"),
]
FIGURES = [
    ("layouts/sheet-per-*", {"blank": "no", "blank_agreed": "no"}, "Cost", "alpha", 0.6406),
    ("layouts/coders-named-*", {"coders": "headers"}, "(label)", "alpha", 0.072),
    ("values/decimal-*", {}, "(grade)", "kappa", 0.615),
    ("values/na-is-*", {}, "(quality)", "kappa", 0.627),
    ("workbooks/two-spellings/*", {"blank": "no", "same": {"Saftey": "Safety"}}, "Safety", "kappa", 0.71),
]


def files(shared, pattern):
    return [File.at(path) for path in sorted((shared / "cases").glob(pattern))]


@pytest.mark.parametrize(("pattern", "answers", "found"), CASES, ids=[case[0] for case in CASES])
def test_what_is_found(shared, pattern, answers, found):
    _, receipt = planned(*files(shared, pattern), **answers)
    assert (found in receipt.summary, receipt.unanswered) == (True, [])
    assert not answers or set(asked(*files(shared, pattern))) == set(answers)


@pytest.mark.parametrize(("pattern", "answers", "code", "column", "value"), FIGURES, ids=[case[0] for case in FIGURES])
def test_the_figure(shared, pattern, answers, code, column, value):
    table = codecurve.agreement(imported(*files(shared, pattern), **answers)).set_index("code")
    assert round(table.at[code, column], len(str(value)) - 2) == value
